"""Choosing what to embed of a pack, and writing the files that `Vectors` reads."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from docshelf_core.digests import number_digest
from docshelf_core.formats.markdown.fences import opening_fence, split_at_fences
from docshelf_core.job import Job
from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.terms import identifier_words, without_markup
from docshelf_core.search.likeness import WHOLE_PAGE
from docshelf_core.search.vectors import MEMBER_SHIFT, MEMBERS_FILE, SCALE
from docshelf_core.sources.base import PageInfo

if TYPE_CHECKING:
    from docshelf_core.search.embedder import Embedder

MAX_VECTORS = 9000  # About four minutes of CPU.
_CHUNK_CHARS = 700  # The model reads no further.
_OPENING_CHARS = 250
_MOST_HEADINGS = 12
_DECORATION = re.compile(r"^#+ .*|[*`|#>\[\]\\]+|-{3,}", re.MULTILINE)

Texts = Mapping[int, str]  # What to embed, by the id of its vector, in order.


def page_texts(pack: Pack) -> Texts:
    """One text for each page: its title, description, opening and headings."""
    texts = {}
    for number, info in _current_pages(pack)[:MAX_VECTORS]:
        opening = " ".join(_prose(chunk) for _, chunk in islice(pack.chunks(number), 3))[:_OPENING_CHARS]
        titles = dict.fromkeys(heading.title for heading in pack.document(number).headings if heading.level > 1)
        parts = [info.title, info.description, opening, *islice(titles, _MOST_HEADINGS)]
        texts[(number << PAGE_SHIFT) + WHOLE_PAGE] = ". ".join(filter(None, parts))
    return texts


def chunk_texts(pack: Pack) -> Texts:
    """One text for each chunk with prose, and for each symbol's entry.

    Past the cap, every page's first chunk comes first, then the entries, then each page's later chunks in turn.
    """
    most_on_a_page = max(3, 8 * MAX_VECTORS // pack.page_count)
    ranked = []
    for number, info in _current_pages(pack):
        most = 1 if number in pack.traits.link_lists else most_on_a_page
        names = {symbol.anchor: symbol.name for symbol in pack.symbols.on_page(info.url) if " " not in symbol.name}
        taken = 0
        # A page with no text of its own is still found by its title and description.
        for chunk_id, chunk in list(pack.chunks(number)) or [(number << PAGE_SHIFT, Chunk())]:
            name = names.pop(chunk.anchor, "")
            if not name and taken >= most:
                continue
            prose = _prose(chunk)
            if name:
                ranked.append((min(taken, 1 if prose else 3), chunk_id, f"{_in_words(name)}. {prose}"))
                taken = max(taken, 1)
            elif prose or not taken:
                ranked.append((taken, chunk_id, f"{info.title}. {chunk.heading}. {prose or info.description}"))
                taken += 1
    return dict(sorted((chunk_id, text) for _, chunk_id, text in sorted(ranked)[:MAX_VECTORS]))


def _in_words(name: str) -> str:
    """The last two parts of a dotted name as words, which the model reads far better than an identifier."""
    return " ".join(identifier_words(" ".join(name.split(".")[-2:])))


def _current_pages(pack: Pack) -> list[tuple[int, PageInfo]]:
    return [(number, info) for number, info in enumerate(pack.pages) if number not in pack.traits.other_versions]


def _prose(chunk: Chunk) -> str:
    stretches = split_at_fences(chunk.text, opening_fence(chunk.opening))
    text = " \n".join(stretch.text for stretch in stretches if not stretch.fence)
    return " ".join(_DECORATION.sub(" ", without_markup(text)).split())[:_CHUNK_CHARS]


def write_vectors(texts: Texts, embedder: "Embedder", earlier: Path | None, folder: Path, job: Job) -> None:
    """Embed the texts. Those that the `earlier` vectors were made from are not embedded again."""
    hashes = [number_digest(text) for text in texts.values()]
    known = {}
    if earlier:
        known = dict(zip(np.load(earlier / "hashes.npy").tolist(), np.load(earlier / "chunks.npy"), strict=True))
    for done, (digest, text) in enumerate(zip(hashes, texts.values(), strict=True), 1):
        if digest not in known:
            job.check()
            known[digest] = np.clip(np.rint(embedder.embed(text) * SCALE), -127, 127).astype(np.int8)
        job.progress(done, len(texts), "embedding")
    np.save(folder / "hashes.npy", np.array(hashes))
    _save(np.array([known[digest] for digest in hashes]), np.array(list(texts), dtype=np.int64), folder)


def merge_vectors(copies: Iterable[tuple[str, Path]], folder: Path) -> None:
    """Write the vectors of several blobs as one. Each blob's folder is read before the next is asked for."""
    members: dict[str, int] = {}
    chunks, ids = [], []
    for member, (blob, copy) in enumerate(copies):
        members[blob] = member
        chunks.append(np.load(copy / "chunks.npy"))
        ids.append(np.load(copy / "ids.npy") + (member << MEMBER_SHIFT))
    folder.mkdir()
    (folder / MEMBERS_FILE).write_text(json.dumps(members), encoding="utf-8")
    _save(np.concatenate(chunks), np.concatenate(ids), folder)


def _save(chunks: NDArray[Any], ids: NDArray[Any], folder: Path) -> None:
    _, starts = np.unique(ids >> PAGE_SHIFT, return_index=True)
    sums = np.add.reduceat(chunks, starts, dtype=np.float32)
    pages = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    for name, array in {"chunks": chunks, "ids": ids, "starts": starts, "pages": pages}.items():
        np.save(folder / f"{name}.npy", array)
