"""Markdown under construction: blocks inside quotes and lists, and the stretch that each anchor names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from docshelf_core.formats.markdown.document import Span

_DEEPEST_HEADING = 6


@dataclass
class _WrittenSection:
    level: int
    start: int
    end: int | None = None  # It is None while the section is open.


class Output:
    """Collects blocks. An anchor names the heading or block that comes after it, to the end of that section."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._margin = ""  # It starts each line in the open quotes and list items.
        self._first_margin = ""  # It starts the next line, and so may hold a list item's marker.
        self._gap_margin: str | None = None  # It starts the blank line before the next block, if one is due.
        self._open_sections = [_WrittenSection(0, 0)]
        self._waiting: list[str] = []
        self._anchors: dict[str, tuple[int, _WrittenSection]] = {}

    def anchor(self, name: str) -> None:
        self._waiting.append(name)

    def block(self, markdown: str) -> None:
        if markdown.strip():
            self._place_anchors(self._write(markdown))

    def code(self, markdown: str) -> None:
        """Code stays outside the marks of an open quote, so that it can be copied as it is."""
        margin = self._margin
        if ">" not in margin or self._first_margin != margin:
            self.block(markdown)
            return
        self._margin = self._first_margin = self._gap_margin = margin.partition(">")[0]
        self.block(markdown)
        self._margin = self._first_margin = margin

    def heading(self, level: int, title: str, anchors: list[str]) -> None:
        """The first of its anchors is the one that cites it."""
        self.end_sections(level)
        start = self._write(f"{'#' * min(level, _DEEPEST_HEADING)} {title}")
        self._open_sections.append(_WrittenSection(level, start))
        self._waiting[:0] = anchors
        self._place_anchors(start)

    def end_sections(self, level: int) -> None:
        while self._open_sections[-1].level >= level:
            self._open_sections.pop().end = self._length

    def no_gap(self) -> None:
        self._gap_margin = None

    @contextmanager
    def nested(self, marker: str, margin: str) -> Iterator[None]:
        """Write inside a quote or a list item."""
        outer, outer_first, length = self._margin, self._first_margin, self._length
        self._margin, self._first_margin = outer + margin, outer_first + marker
        yield
        self._margin = outer
        if self._length == length:
            self._first_margin = outer_first
        else:
            self._first_margin = self._gap_margin = outer

    def text(self) -> str:
        return "".join(self._pieces)

    def targets(self) -> dict[str, Span]:
        return {name: Span(start, section.end or self._length) for name, (start, section) in self._anchors.items()}

    def _write(self, markdown: str) -> int:
        if self._gap_margin is not None:
            self._append(self._gap_margin.rstrip())
        start = self._length
        for line in markdown.strip("\n").split("\n"):
            self._append(self._first_margin + line if line else self._first_margin.rstrip())
            self._first_margin = self._margin
        self._gap_margin = self._margin
        return start

    def _append(self, line: str) -> None:
        self._pieces.append(line + "\n")
        self._length += len(line) + 1

    def _place_anchors(self, start: int) -> None:
        for name in self._waiting:
            self._anchors.setdefault(name, (start, self._open_sections[-1]))
        self._waiting = []
