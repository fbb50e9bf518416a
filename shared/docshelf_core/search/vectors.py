"""Stored vectors, and how near each page is to a query.

A vector's id is its chunk's id. In a merged pack, the bits above that say which member it comes from.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.search.likeness import Likeness, Similar

SCALE = 127 / 0.4  # Vectors are stored as int8. No component of a unit vector this long comes near 0.4.
WHOLE_PAGE = (1 << PAGE_SHIFT) - 1  # In place of a chunk's place on its page, for a vector of the whole page.
MEMBER_SHIFT = 48
MEMBERS_FILE = "members.json"
_NEAREST_PAGES = 15

Vector = NDArray[np.float32]


class Vectors:
    """The vectors of a pack or of a merged pack. Each page has a row, with the mean of its vectors."""

    OPEN_FILES = 2

    def __init__(self, folder: Path) -> None:
        self.chunks = np.asarray(np.load(folder / "chunks.npy", mmap_mode="r"))
        self.pages = np.asarray(np.load(folder / "pages.npy", mmap_mode="r"))
        self._ids = np.load(folder / "ids.npy")
        starts = np.load(folder / "starts.npy")
        self._bounds: list[int] = [*starts.tolist(), len(self._ids)]
        self.row_members = self._ids[starts] >> MEMBER_SHIFT
        numbers = (self._ids[starts] & ((1 << MEMBER_SHIFT) - 1)) >> PAGE_SHIFT
        self.row_pages: list[tuple[int, int]] = list(zip(self.row_members.tolist(), numbers.tolist(), strict=True))
        self.rows = {page: row for row, page in enumerate(self.row_pages)}
        self.members: dict[str, int] = {}  # In a merged pack, by the blob that each was copied from.
        if (folder / MEMBERS_FILE).exists():
            self.members = json.loads((folder / MEMBERS_FILE).read_bytes())

    def nearest_chunk(self, row: int, query: Vector) -> tuple[float, int | None]:
        start = self._bounds[row]
        scores = self.chunks[start : self._bounds[row + 1]].dot(query)
        best = scores.argmax()
        cosine, chunk_id = scores.item(best) / SCALE, self._ids.item(start + best) % (1 << MEMBER_SHIFT)
        if chunk_id & WHOLE_PAGE == WHOLE_PAGE:
            return cosine, None
        return cosine, chunk_id


class SearchedVectors(NamedTuple):
    """Some vectors, with the position in the search of each member that takes part. A pack's own are member 0."""

    vectors: Vectors
    positions: Mapping[int, int]

    def rows(self) -> NDArray[np.intp]:
        if len(self.positions) >= len(self.vectors.members):
            return np.arange(len(self.vectors.pages))
        return np.flatnonzero(np.isin(self.vectors.row_members, list(self.positions)))


def similarities(searched: Sequence[SearchedVectors], query: Vector, candidates: Sequence[tuple[int, int]]) -> Similar:
    """Half a page's mean vector and half its nearest chunk. Chunks are compared only for pages that may be listed."""
    by_mean = [each.vectors.pages.dot(query) for each in searched]
    searched_rows = [each.rows() for each in searched]
    every = np.concatenate([scores[rows] for scores, rows in zip(by_mean, searched_rows, strict=True)])
    least, mean = -1.0, 0.0
    if len(every) > _NEAREST_PAGES:
        least, mean = np.partition(every, -_NEAREST_PAGES)[-_NEAREST_PAGES], float(every.mean())
    found = {}
    for (vectors, positions), scores, rows in zip(searched, by_mean, searched_rows, strict=True):
        members = {position: member for member, position in positions.items()}
        pages = [(members[position], number) for position, number in candidates if position in members]
        wanted = {vectors.rows[page] for page in pages if page in vectors.rows}
        for row in sorted(wanted.union(rows[scores[rows] >= least].tolist())):
            member, number = vectors.row_pages[row]
            cosine, chunk_id = vectors.nearest_chunk(row, query)
            found[positions[member], number] = Likeness((scores.item(row) + cosine) / 2, cosine, chunk_id)
    spread = max(max(each.scaled for each in found.values()) - mean, 1e-6)
    return {key: each._replace(scaled=max(0, (each.scaled - mean) / spread)) for key, each in found.items()}
