"""A pack's chunks as int8 vectors, and how near each page is to a query."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from docshelf_core.job import Job
from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.terms import without_markup
from docshelf_core.search.embedder import Embedder, Vector
from docshelf_core.search.likeness import Likeness, Similar

MAX_VECTORS = 9000  # about four minutes of CPU
_SCALE = 127 / 0.4  # no component of a unit vector of this many dimensions comes near 0.4
_NEAREST_PAGES = 15
_CODE = re.compile(r"^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_DECORATION = re.compile(r"^#+ .*|[*`|#>\[\]\\]+|-{3,}", re.MULTILINE)


def _prose(chunk: Chunk) -> str:
    text = _CODE.sub(" ", f"{chunk.opening}\n{chunk.text}")
    return " ".join(_DECORATION.sub(" ", without_markup(text)).split())[:700]


def _texts(pack: Pack) -> dict[int, str]:
    """What to embed, by chunk id. Past the cap, every page's first chunks come before any page's later ones."""
    depth = max(3, 8 * MAX_VECTORS // pack.page_count)
    ranked = []
    for number, info in enumerate(pack.pages):
        turn = 0
        for chunk_id, chunk in pack.chunks(number):
            if (prose := _prose(chunk)) or not turn:
                ranked.append((turn, chunk_id, f"{info.title}. {chunk.heading}. {prose or info.description}"))
                if (turn := turn + 1) == depth or number in pack.traits.link_lists:
                    break
    return dict(sorted((chunk_id, text) for _, chunk_id, text in sorted(ranked)[:MAX_VECTORS]))


def write_vectors(pack: Pack, embedder: Embedder, earlier: Path | None, folder: Path, job: Job) -> None:
    texts = _texts(pack)
    hashes = [int.from_bytes(hashlib.sha256(text.encode()).digest()[:7]) for text in texts.values()]
    known = (
        dict(zip(np.load(earlier / "hashes.npy").tolist(), np.load(earlier / "chunks.npy"), strict=True))
        if earlier
        else {}
    )
    for done, (digest, text) in enumerate(zip(hashes, texts.values(), strict=True), 1):
        if digest not in known:
            job.check()
            known[digest] = np.clip(np.rint(embedder.embed(text) * _SCALE), -127, 127).astype(np.int8)
        job.progress(done, len(texts), "embedding")
    chunks, ids = np.array([known[digest] for digest in hashes]), np.array(list(texts), dtype=np.int64)
    _, starts = np.unique(ids >> PAGE_SHIFT, return_index=True)
    sums = np.add.reduceat(chunks.astype(np.float32), starts)
    arrays = {"chunks": chunks, "ids": ids, "hashes": np.array(hashes), "starts": starts}
    for name, array in (arrays | {"pages": sums / np.linalg.norm(sums, axis=1, keepdims=True)}).items():
        np.save(folder / f"{name}.npy", array)


class Vectors:
    def __init__(self, folder: Path) -> None:
        self.chunks = np.asarray(np.load(folder / "chunks.npy", mmap_mode="r"))
        self.pages = np.asarray(np.load(folder / "pages.npy", mmap_mode="r"))
        self.ids = np.load(folder / "ids.npy")
        starts = np.load(folder / "starts.npy")
        self.bounds: list[int] = [*starts.tolist(), len(self.ids)]
        self.numbers: list[int] = (self.ids[starts] >> PAGE_SHIFT).tolist()
        self.rows = {number: row for row, number in enumerate(self.numbers)}

    def best_chunk(self, row: int, query: Vector) -> tuple[float, int]:
        start = self.bounds[row]
        scores = self.chunks[start : self.bounds[row + 1]].dot(query)
        best = scores.argmax()
        return scores.item(best) / _SCALE, self.ids.item(start + best)


def similarities(opened: Sequence[Vectors | None], query: Vector, candidates: Sequence[tuple[int, int]]) -> Similar:
    """Half a page's mean vector and half its best chunk. Chunks are compared only for pages that may be listed."""
    packs = {position: vectors for position, vectors in enumerate(opened) if vectors}
    by_mean = {position: vectors.pages.dot(query) for position, vectors in packs.items()}
    every = np.concatenate(list(by_mean.values()))
    least = np.partition(every, -_NEAREST_PAGES)[-_NEAREST_PAGES] if len(every) > _NEAREST_PAGES else -1
    rows = {(position, row) for position, scores in by_mean.items() for row in np.flatnonzero(scores >= least).tolist()}
    rows |= {(at, packs[at].rows[number]) for at, number in candidates if at in packs and number in packs[at].rows}
    found = {}
    for position, row in sorted(rows):
        by_chunk, chunk_id = packs[position].best_chunk(row, query)
        found[position, packs[position].numbers[row]] = (
            (by_mean[position].item(row) + by_chunk) / 2,
            by_chunk,
            chunk_id,
        )
    mean = float(every.mean()) if len(every) > _NEAREST_PAGES else 0
    spread = max(max(score for score, _, _ in found.values()) - mean, 1e-6)
    return {key: Likeness(max(0, (score - mean) / spread), cosine, at) for key, (score, cosine, at) in found.items()}
