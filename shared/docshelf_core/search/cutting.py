"""Choosing how much to quote around a chunk."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from docshelf_core.formats.markdown.blocks import starts_with_remark
from docshelf_core.formats.markdown.document import Span
from docshelf_core.formats.markdown.fences import Stretch, opening_fence, split_at_fences
from docshelf_core.packs.chunking import best_cut
from docshelf_core.packs.chunks import EDGE, TIED, joined
from docshelf_core.search.coverage import Fragments, folded, weight_in
from docshelf_core.search.pieces import ChunkReader, Piece

_SHORTEST_CUT = 30
_LEAST_ROOM = 300  # Few chunks are shorter, so with less room a neighbour is not worth reading.
_AFTER_SHARE = 0.6  # Of the room, for the lines after the best one.
_BESIDE_CHARS = 400  # The most that is quoted of the lead-in of cut code, and of its warning.
_FARTHEST = 100_000  # They are not looked for around a longer block.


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


class Narrower:
    """Cuts a chunk down to the lines around the one that holds the most of the query. Without fragments, its first."""

    def __init__(self, read: ChunkReader, chunk_id: int, fragments: Fragments) -> None:
        self._read, self._fragments = read, fragments
        self._ids = whole_run(read, chunk_id, _FARTHEST) or range(chunk_id, chunk_id + 1)
        run = joined(list(map(read, self._ids)))
        self._text = run.text
        self._stretches = list(split_at_fences(run.text, opening_fence(run.opening)))
        self._lengths = [len(line) + 1 for line in run.text.removesuffix("\n").split("\n")]
        self._starts = [0, *accumulate(self._lengths)]
        place = _length_of(read, range(self._ids.start, chunk_id)) + _best_place(read(chunk_id).text, fragments)
        self._best_line = bisect_right(self._starts, place) - 1

    def pieces(self, size: int) -> list[Piece]:
        """What fits in so many characters. Code that is cut keeps its lead-in and its warning."""
        window = self._window(size)
        beside = _beside_code(self._stretches, window, min(_BESIDE_CHARS, size // 3))
        if any(span.start < window.start or span.end > window.end for span in beside):
            window = self._window(size - sum([span.end - span.start for span in beside]))
        return [piece for span in (window, *beside) for piece in _pieces_at(self._read, self._ids, span)]

    def _window(self, size: int) -> Span:
        """Whole lines around the best one, or part of it if it is too long."""
        lines = _around(self._best_line, self._lengths, size)
        start, end = self._starts[lines.start], self._starts[lines.stop]
        size = max(size, _SHORTEST_CUT)
        if end - start > size:
            start += _place_in_line(self._text[start:end], self._fragments, size)
            end = start + size
        return Span(start, end)


def _best_place(text: str, fragments: Fragments) -> int:
    """The offset of the line that matches best. A heading often would, but says nothing by itself."""
    lines = text.removesuffix("\n").split("\n")
    folded_lines = folded(text).split("\n")[: len(lines)]
    worth = [-1 if line.startswith("##") else weight_in(line, fragments) for line in folded_lines]
    return sum([len(line) + 1 for line in lines[: worth.index(max(worth))]])


def _beside_code(stretches: list[Stretch], window: Span, size: int) -> list[Span]:
    """For the first block of code in a window: the end of the prose before it, and the start of a remark after it."""
    blocks = [each for each in stretches if each.fence and window.start < each.end and each.start < window.end]
    if not blocks:
        return []
    code, spans = blocks[0], []
    for prose in [each for each in stretches if not each.fence]:
        if prose.end == code.start:
            spans.append(Span(prose.start + _start_of_last_lines(prose.text, size), prose.end))
        elif prose.start == code.end and starts_with_remark(prose.text):
            spans.append(Span(prose.start, prose.start + _end_of_first_lines(prose.text, size)))
    return spans


def _start_of_last_lines(text: str, size: int) -> int:
    """Where the last whole lines that fit begin, or else the last sentences or words."""
    earliest = len(text) - size
    if earliest <= 0:
        return 0
    for separator in ("\n", ". ", " "):
        found = text.find(separator, earliest - 1, len(text) - 1)
        if found >= 0:
            return found + len(separator)
    return earliest


def _end_of_first_lines(text: str, size: int) -> int:
    """Where the first whole lines that fit end, or else the first sentences or words. A label alone is too little."""
    return len(text) if len(text) <= size else best_cut(text, size // 4, size)


def _pieces_at(read: ChunkReader, ids: range, span: Span) -> Iterator[Piece]:
    """The span is one of these chunks' joined text."""
    offset = 0
    for chunk_id in ids:
        length = len(read(chunk_id).text)
        start, end = max(0, span.start - offset), min(length, span.end - offset)
        if start < end:
            yield Piece(chunk_id, start, end)
        offset += length


def _around(position: int, lengths: Sequence[int], size: int) -> range:
    """A run of lines that fits: a little before the one at `position`, and mostly after it, where it is explained."""
    start, end = position, position + 1
    room = size - lengths[position]
    while start and room - lengths[start - 1] >= size * _AFTER_SHARE:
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
