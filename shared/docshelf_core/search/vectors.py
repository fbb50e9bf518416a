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
MEMBER_SHIFT = 48
MEMBERS_FILE = "members.json"
_WITHIN_MEMBER = (1 << MEMBER_SHIFT) - 1
_NEAREST_PAGES = 15
_FEW_SOURCES = 2

Vector = NDArray[np.float32]


class Vectors:
    """The vectors of a pack or of a merged pack. Each page has a row, with the mean of its vectors."""

    OPEN_FILES = 2

    def __init__(self, folder: Path) -> None:
        self.chunks = np.asarray(np.load(folder / "chunks.npy", mmap_mode="r"))
        self.pages = np.asarray(np.load(folder / "pages.npy", mmap_mode="r"))
        self._ids = np.load(folder / "ids.npy")
        self._starts = np.load(folder / "starts.npy")
        self._lengths = np.diff(self._starts, append=len(self._ids))
        self.row_members = self._ids[self._starts] >> MEMBER_SHIFT
        numbers = (self._ids[self._starts] & _WITHIN_MEMBER) >> PAGE_SHIFT
        self.row_pages: list[tuple[int, int]] = list(zip(self.row_members.tolist(), numbers.tolist(), strict=True))
        self.rows = {page: row for row, page in enumerate(self.row_pages)}
        self.members: dict[str, int] = {}  # In a merged pack, by the blob that each was copied from.
        if (folder / MEMBERS_FILE).exists():
            self.members = json.loads((folder / MEMBERS_FILE).read_bytes())

    def likenesses(self, rows: list[int], by_mean: Vector, query: Vector) -> list[Likeness]:
        """Those of these pages, not yet scaled. One product for them all costs far less than one for each."""
        chosen = np.array(rows)
        lengths = self._lengths[chosen]
        ends = lengths.cumsum()  # Of each page's vectors, among those that are compared.
        offsets = self._starts[chosen] - (ends - lengths)  # From a page's place among those to where it is stored.
        places = np.arange(ends[-1]) + offsets.repeat(lengths)
        cosines = self.chunks.take(places, axis=0).dot(query / SCALE).tolist()
        ids = (self._ids[places] & _WITHIN_MEMBER).tolist()
        found, start = [], 0
        for end, page_cosine in zip(ends.tolist(), by_mean[chosen].tolist(), strict=True):
            own = cosines[start:end]
            nearest = max(own)
            found.append(Likeness(ids[start:end], own, nearest, (page_cosine + nearest) / 2))
            start = end
        return found

    def rows_with_nearest_chunks(self, query: Vector) -> list[int]:
        """This compares every chunk, so it finds the one that a long page's mean hides."""
        nearest = np.maximum.reduceat(self.chunks.dot(query), self._starts)
        rows: list[int] = np.argsort(nearest)[-_NEAREST_PAGES:].tolist()
        return rows


class SearchedVectors(NamedTuple):
    """Some vectors, with the position in the search of each member that takes part. A pack's own are member 0."""

    vectors: Vectors
    positions: Mapping[int, int]

    def rows(self) -> NDArray[np.intp]:
        if len(self.positions) >= len(self.vectors.members):
            return np.arange(len(self.vectors.pages))
        return np.flatnonzero(np.isin(self.vectors.row_members, list(self.positions)))


def similarities(searched: Sequence[SearchedVectors], query: Vector, candidates: Sequence[tuple[int, int]]) -> Similar:
    """Half a page's mean vector and half its nearest chunk.

    Among many sources, chunks are compared only for the candidates and for the pages with the nearest means.
    """
    by_mean = [each.vectors.pages.dot(query) for each in searched]
    searched_rows = [each.rows() for each in searched]
    every = np.concatenate([scores[rows] for scores, rows in zip(by_mean, searched_rows, strict=True)])
    least, mean = -1.0, 0.0
    if len(every) > _NEAREST_PAGES:
        least, mean = np.partition(every, -_NEAREST_PAGES)[-_NEAREST_PAGES], float(every.sum()) / len(every)
    is_narrow = sum(len(each.positions) for each in searched) <= _FEW_SOURCES
    found: Similar = {}
    for (vectors, positions), scores, rows in zip(searched, by_mean, searched_rows, strict=True):
        members = {position: member for member, position in positions.items()}
        pages = [(members[position], number) for position, number in candidates if position in members]
        wanted = {vectors.rows[page] for page in pages if page in vectors.rows}
        wanted.update(rows[scores[rows] >= least].tolist())
        if is_narrow:
            wanted.update(vectors.rows_with_nearest_chunks(query))
        if not wanted:
            continue
        in_order = sorted(wanted)
        for row, likeness in zip(in_order, vectors.likenesses(in_order, scores, query), strict=True):
            member, number = vectors.row_pages[row]
            found[positions[member], number] = likeness
    page_spread = max(max([each.scaled for each in found.values()]) - mean, 1e-6)
    chunk_scale = mean, max(max([each.nearest for each in found.values()]) - mean, 1e-6)
    for likeness in found.values():
        likeness.scaled, likeness.chunk_scale = max(0, (likeness.scaled - mean) / page_spread), chunk_scale
    return found
