"""Fenced code, found line by line. Use it on a piece of a page; a whole page has `Document.fences`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = re.compile(
    r"(?P<margin>[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)*+)(?P<marks>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)"
)
_CANDIDATE_LINE = re.compile(r"\n([ \t>*+.)\d-]*+(?:```|~~~).*)")


class Fence(NamedTuple):
    """A line that can open a block of code."""

    margin: str  # The blanks, quote marks and list markers before it.
    marks: str  # Its backticks or tildes.
    info: str  # The language, and whatever follows it.

    def is_closed_by(self, line: str) -> bool:
        """Whether a line ends the block that this fence opened."""
        marks = line.lstrip(" \t>" if ">" in self.margin else " \t").rstrip()
        if not marks.startswith(self.marks) or marks.strip(marks[0]):
            return False
        return line.index(marks) < len(self.margin) + 4


class FenceLine(NamedTuple):
    """A line of backticks or tildes, which may open or close a block."""

    start: int
    text: str
    fence: Fence


class Stretch(NamedTuple):
    """Whole lines of prose, or the lines inside one block of code."""

    text: str
    fence: Fence | None  # It is None for prose.
    start: int  # With the opening fence.
    end: int  # With the closing fence.


def opening_fence(line: str) -> Fence | None:
    match = _OPENING.match(line)
    return Fence(*match.groups()) if match else None


def fence_lines(text: str) -> Iterator[FenceLine]:
    if "```" not in text and "~~~" not in text:
        return
    for line in _CANDIDATE_LINE.finditer("\n" + text):
        fence = opening_fence(line[1])
        if fence:
            yield FenceLine(line.start(), line[1], fence)


def split_at_fences(text: str, inside: Fence | None = None) -> Iterator[Stretch]:
    """A text's prose and code, in order. `inside` is the fence of the block in which the text starts."""
    start = content_start = 0
    for line in fence_lines(text):
        line_end = min(len(text), line.start + len(line.text) + 1)
        if inside is None:
            if line.start > start:
                yield Stretch(text[start : line.start], None, start, line.start)
            inside, start, content_start = line.fence, line.start, line_end
        elif inside.is_closed_by(line.text):
            yield Stretch(text[content_start : line.start], inside, start, line_end)
            inside, start, content_start = None, line_end, line_end
    if start < len(text):
        yield Stretch(text[content_start:], inside, start, len(text))


def fenced(code: str, info: str = "") -> str:
    """Code as a block that nothing in it can end."""
    marks = "`" * max(3, _longest_backticks(code) + 1)
    info = " ".join(info.replace("`", "").split())
    lines = code.rstrip().lstrip("\n")
    return f"{marks}{info}\n{lines}\n{marks}\n"


def inline_code(code: str) -> str:
    """Code on one line, as a span that nothing in it can end."""
    code = " ".join(code.split())
    if "`" not in code:
        return f"`{code}`" if code else ""
    marks = "`" * (_longest_backticks(code) + 1)
    return f"{marks} {code} {marks}"


def _longest_backticks(code: str) -> int:
    return max(map(len, re.findall("`+", code)), default=0)
