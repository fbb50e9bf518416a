"""The chunks that search ranks and quotes. Each is stored as it is quoted, so that a search need not parse it."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from docshelf_core.errors import one_line
from docshelf_core.formats.markdown.fences import opening_fence, split_at_fences

# What lies at each end of a chunk.
EDGE = 0  # Its section ends there.
LOOSE = 1  # Its section goes on, and may be cut there.
TIED = 2  # What belongs together goes on, such as a block of code. A cut there is the last resort.

_MOST_FRAME_CHARS = 400  # A header or a fence is copied into every part that needs it.
_TABLE = re.compile(r"^(?P<header>\|.*)\n(?:\|.*\n)++", re.MULTILINE)


class Chunk(NamedTuple):
    """A run of a page's text under one heading, without what only costs tokens."""

    anchor: str = ""
    heading: str = ""  # The headings above it, joined by " › ", without the page's title.
    text: str = ""  # It ends with a newline, unless it is cut inside a line.
    opening: str = ""  # The first line of the code block or table that it starts inside, if any.
    closing: str = ""  # The last line of the code block that it ends inside, if any.
    before: int = EDGE  # What lies at its start, and at its end.
    after: int = EDGE

    @property
    def starts_in_code(self) -> bool:
        return bool(self.opening) and not self.opening.startswith("|")

    @property
    def cuts_code(self) -> bool:
        return self.starts_in_code or bool(self.closing)

    def prose_and_code(self) -> tuple[str, str]:
        stretches = list(split_at_fences(self.text, opening_fence(self.opening)))
        prose = "".join(stretch.text for stretch in stretches if not stretch.fence)
        return prose, "".join(stretch.text for stretch in stretches if stretch.fence)


def joined(chunks: Sequence[Chunk]) -> Chunk:
    """Neighbouring chunks as one."""
    first, last = chunks[0], chunks[-1]
    if len(chunks) == 1:
        return first
    text = "".join([chunk.text for chunk in chunks])
    return Chunk(first.anchor, first.heading, text, first.opening, last.closing, first.before, last.after)


class _Frame(NamedTuple):
    """A block of code or a table, and the lines that a part of it needs around it."""

    start: int
    end: int
    opening: str
    closing: str


_NO_FRAME = _Frame(0, 0, "", "")


class Cutter:
    """Makes parts of a chunk, each of which knows the code or table that it starts or ends inside."""

    def __init__(self, whole: Chunk) -> None:
        self._whole = whole
        self._frames: list[_Frame] = []
        for stretch in split_at_fences(whole.text, opening_fence(whole.opening)):
            fence, start = stretch.fence, stretch.start
            if fence:
                marks = fence.marks[:_MOST_FRAME_CHARS]
                self._frames.append(_Frame(start, stretch.end, (marks + fence.info)[:_MOST_FRAME_CHARS], marks))
                continue
            for table in _TABLE.finditer(stretch.text):
                began_earlier = whole.opening and start + table.start() == 0
                header = whole.opening if began_earlier else one_line(table["header"], _MOST_FRAME_CHARS)
                self._frames.append(_Frame(start + table.start(), start + table.end(), header, ""))

    def part(self, start: int, end: int) -> Chunk:
        part = self._whole._replace(text=self._whole.text[start:end])
        if start > 0:
            part = part._replace(opening=self._around(start).opening, before=LOOSE)
        if end < len(self._whole.text):
            part = part._replace(closing=self._around(end).closing, after=LOOSE)
        return part

    def _around(self, offset: int) -> _Frame:
        position = bisect_left(self._frames, (offset,)) - 1
        if position >= 0 and offset < self._frames[position].end:
            return self._frames[position]
        return _NO_FRAME
