"""Replacements in a text, and where its offsets end up after them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

_LINE_END = re.compile(r"[ \t]*+(?:\n|\Z)")
_BLANK_LINES = re.compile(r"(?:[ \t]*+\n)*+")
_DEEPEST_INDENT = 64


class Edit(NamedTuple):
    """Text to put in the place of a stretch of the original."""

    start: int
    end: int
    text: str = ""


def indent_before(text: str, position: int) -> int | None:
    """The blanks between the start of a line and a position, or None if anything else stands there."""
    before = text[max(0, position - _DEEPEST_INDENT) : position]
    without_blanks = before.rstrip(" \t")
    indent = len(before) - len(without_blanks)
    if without_blanks.endswith("\n") or position == indent:
        return indent
    return None


def removal(text: str, start: int, end: int) -> Edit:
    """Take something out, with its line if it stood alone there, and leave no pile of blank lines."""
    indent, rest = indent_before(text, start), _LINE_END.match(text, end)
    if indent is None or rest is None:
        return Edit(start, end)
    start, end = start - indent, rest.end()
    if (start == 0 or text.endswith("\n\n", 0, start)) and (blanks := _BLANK_LINES.match(text, end)):
        end = blanks.end()
    return Edit(start, end)


class EditedText:
    """A text after its edits. Of two that overlap, the one that starts first is made."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        pieces: list[str] = []
        self._made = [Edit(-1, 0)]
        self._new_ends = [0]
        for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            done = self._made[-1].end
            if edit.start >= done:
                pieces += original[done : edit.start], edit.text
                self._new_ends.append(self._new_ends[-1] + edit.start - done + len(edit.text))
                self._made.append(edit)
        self.text = "".join(pieces) + original[self._made[-1].end :]
        self._starts = [edit.start for edit in self._made]

    def offset(self, original: int) -> int:
        """Where an offset of the original is now."""
        last = bisect_right(self._starts, original) - 1
        edit = self._made[last]
        if original < edit.end:  # It was inside the replaced text.
            return self._new_ends[last] - len(edit.text)
        return self._new_ends[last] + original - edit.end

    def removed(self, start: int, end: int) -> bool:
        return self.offset(start) == self.offset(end)
