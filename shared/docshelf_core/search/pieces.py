"""The stretches of a section that are quoted, and their text with a mark at each cut."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from docshelf_core.packs.chunks import EDGE, Chunk, Cutter, joined

GAP = "…"
CUT_CODE = "… (code cut: read_doc gives all of it)"

ChunkReader = Callable[[int], Chunk]  # Gives a page's chunks by id, and an empty one past its end.


class Piece(NamedTuple):
    """All or part of a chunk."""

    chunk_id: int
    start: int
    end: int


def whole_chunks(read: ChunkReader, ids: range) -> list[Piece]:
    return [Piece(chunk_id, 0, len(read(chunk_id).text)) for chunk_id in ids]


def parts_of(read: ChunkReader, pieces: Iterable[Piece]) -> list[Chunk]:
    """The pieces in the page's order. Those that touch or overlap become one part."""
    runs: list[list[Chunk]] = []
    adjoining = None  # The chunk whose start would continue the last run.
    for chunk_id, start, end in _merged(pieces):
        chunk = read(chunk_id)
        reaches_end = end >= len(chunk.text)
        if start or chunk_id != adjoining:
            runs.append([])
        runs[-1].append(chunk if reaches_end and not start else Cutter(chunk).part(start, end))
        adjoining = chunk_id + 1 if reaches_end else None
    return list(map(joined, runs))


def _merged(pieces: Iterable[Piece]) -> list[Piece]:
    merged: list[Piece] = []
    for piece in sorted(pieces):
        if merged and merged[-1].chunk_id == piece.chunk_id and merged[-1].end >= piece.start:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, piece.end))
        else:
            merged.append(piece)
    return merged


def marked(parts: Sequence[Chunk]) -> str:
    """Parts of one section, in order, with a mark wherever text is left out. Code stays fenced."""
    lines: list[str] = []
    header = ""  # Of the table that the last part started inside.
    for part in parts:
        if part.starts_in_code:
            _mark(lines, CUT_CODE)
            lines += [part.opening, GAP]
        elif part.opening and part.opening != header:
            if lines:
                _mark(lines, GAP)
            lines += [part.opening, GAP]
        elif lines or part.before != EDGE:
            _mark(lines, GAP)
        header = part.opening
        lines.append(part.text.strip("\n"))
        if part.closing:
            lines += [GAP, part.closing, CUT_CODE]
        elif part.after != EDGE:
            lines.append(GAP)
    return "\n".join(lines)


def _mark(lines: list[str], mark: str) -> None:
    """One mark is enough for a cut, and that of code says more."""
    if lines and lines[-1] == GAP:
        lines[-1] = mark
    elif not lines or lines[-1] != CUT_CODE:
        lines.append(mark)
