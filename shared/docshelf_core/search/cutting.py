"""Choosing how much to quote around a chunk, and marking each cut."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from docshelf_core.packs.chunks import EDGE, TIED, Chunk, Cutter
from docshelf_core.search.coverage import Fragments, folded, weight_in

GAP = "…"
CUT_CODE = "… (code cut: read_doc gives all of it)"
_SHORTEST_CUT = 30
_LEAST_ROOM = 300  # Few chunks are shorter, so with less room a neighbour is not worth reading.

ChunkReader = Callable[[int], Chunk]  # Gives a page's chunks by id.


def whole_run(read: ChunkReader, chunk_id: int, most: int) -> range | None:
    """The ids of a chunk and of those that are tied to it. None if they have more than so many characters."""
    first = last = chunk_id
    room = most - len(read(chunk_id).text)
    while room >= 0 and read(first).before == TIED:
        first -= 1
        room -= len(read(first).text)
    while room >= 0 and read(last).after == TIED:
        last += 1
        room -= len(read(last).text)
    return range(first, last + 1) if room >= 0 else None


def widened(read: ChunkReader, ids: range, size: int) -> range:
    """With as much more of their section as fits. What follows comes first, since it usually explains."""
    room = size - _length_of(read, ids)
    for is_forward in (True, False):
        while room >= _LEAST_ROOM:
            seam, neighbour = (read(ids[-1]).after, ids.stop) if is_forward else (read(ids[0]).before, ids.start - 1)
            if seam == EDGE:
                break
            more = range(neighbour, neighbour + 1) if seam == TIED else whole_run(read, neighbour, room)
            if more is None or _length_of(read, more) > room:
                break
            room -= _length_of(read, more)
            ids = range(min(ids.start, more.start), max(ids.stop, more.stop))
    return ids


def _length_of(read: ChunkReader, ids: range) -> int:
    return sum([len(read(chunk_id).text) for chunk_id in ids])


def marked(parts: Sequence[Chunk]) -> str:
    """Parts of one section, in order, with a mark wherever text is left out. Code stays fenced."""
    lines: list[str] = []
    for part in parts:
        if lines and lines[-1] == GAP:
            lines.pop()
        if part.starts_in_code:
            lines += [CUT_CODE, part.opening, GAP]
        elif part.opening and part.opening not in lines:
            lines += [part.opening, GAP]
        elif part.before != EDGE:
            lines.append(GAP)
        lines.append(part.text.strip("\n"))
        if part.closing:
            lines += [GAP, part.closing, CUT_CODE]
        elif part.after != EDGE:
            lines.append(GAP)
    return "\n".join(lines)


def narrowed(chunk: Chunk, fragments: Fragments, size: int) -> Chunk:
    """The lines that fit around the one that holds the most of the query. Without fragments, the first lines."""
    lengths = [len(line) + 1 for line in chunk.text.removesuffix("\n").split("\n")]
    texts = folded(chunk.text).split("\n")[: len(lengths)]
    # A heading often matches best, but says nothing by itself.
    worth = [-1 if text.startswith("##") else weight_in(text, fragments) for text in texts]
    lines = _around(worth.index(max(worth)), lengths, size)
    starts = [0, *accumulate(lengths)]
    start, end = starts[lines.start], starts[lines.stop]
    size = max(size, _SHORTEST_CUT)
    if end - start > size:
        start += _place_in_line(chunk.text[start:end], fragments, size)
        end = start + size
    return Cutter(chunk).part(start, end)


def _around(position: int, lengths: Sequence[int], size: int) -> range:
    """A run of lines that fits: a little before the one at `position`, and mostly after it, where it is explained."""
    start, end = position, position + 1
    room = size - lengths[position]
    while start and room - lengths[start - 1] >= size * 0.6:
        start -= 1
        room -= lengths[start]
    while end < len(lengths) and lengths[end] <= room:
        room -= lengths[end]
        end += 1
    while start and lengths[start - 1] <= room:
        start -= 1
        room -= lengths[start]
    return range(start, end)


def _place_in_line(line: str, fragments: Fragments, size: int) -> int:
    """Where to start quoting an overlong line, so as to show the query's rarest word."""
    lowered = line.lower()
    rarest = max((fragment for fragment in fragments if fragment in lowered), key=fragments.__getitem__, default="")
    return max(0, min(lowered.find(rarest) - size // 3, len(line) - size))
