"""Where a page's code and headings are, by CommonMark's rules, also inside MDX components."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pyromark

from docshelf_core.formats.markdown.document import Span
from docshelf_core.formats.markdown.fences import Fence, opening_fence

_CONTAINER = re.compile(r"\n[ \t]*+(?:<[A-Za-z!]|!!! |\?\?\?|=== )")
_TAG = re.compile(r"</?([A-Za-z][\w.-]*+)(?=[\s/>]|$)")
_RAW = re.compile(r" {0,3}<(?:!--|(pre|script|style|textarea)(?=[\s>]|$))")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w.-]*+)>")
_ADMONITION = re.compile(r"(?:!!!|\?\?\?\+?|===) [\w\"]")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t]")
_HEADING_MARKS = re.compile(r"#{1,6}(?=[ \t])")


@dataclass
class Structure:
    """Where a page's headings and code are."""

    headings: list[tuple[int, Span]] = field(default_factory=list)  # Each with its level.
    fences: list[Span] = field(default_factory=list)  # In whole lines.
    code: list[Span] = field(default_factory=list)  # Fenced, indented and inline, in order.

    def code_at(self, position: int) -> Span | None:
        before = bisect_right(self.code, position, key=lambda span: span.start)
        return self.code[before - 1] if before and position < self.code[before - 1].end else None


def find_structure(text: str) -> Structure:
    # One byte for each character, so that the parser's byte offsets are code points.
    view = text.encode("ascii", "replace").decode()
    if _CONTAINER.search("\n" + view):
        view = "\n".join(_MdxView(view).lines())
    found = Structure()
    events: Any = pyromark.events_with_range(view, options=pyromark.Options.ENABLE_TABLES, merge_text=True)
    for event, where in events:
        if "Start" in event:
            tag = event["Start"]
            if tag.__class__ is str:
                continue
            if "Heading" in tag:
                found.headings.append((int(tag["Heading"]["level"][1]), Span(where["start"], where["end"])))
            elif "CodeBlock" in tag:
                found.code.append(_whole_lines(view, where["start"], where["end"]))
                if "Fenced" in tag["CodeBlock"]:
                    found.fences.append(found.code[-1])
        elif "Code" in event:
            found.code.append(Span(where["start"], where["end"]))
    return found


def _whole_lines(text: str, start: int, end: int) -> Span:
    return Span(text.rfind("\n", 0, start) + 1, text.find("\n", end - 1) + 1 or len(text))


class _MdxView:
    """Rewrites each line, at the same length, so that a CommonMark parser sees what MDX would.

    CommonMark takes the lines after a tag for raw HTML, and the indented children of a component for code.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._last = cache(text.rfind)
        self._closed = set(_CLOSING_TAG.findall(text))
        self._open: Counter[str] = Counter()
        self._elements = self._components = 0
        self._after_tag = self._in_list = self._in_admonition = self._is_nested_fence = False
        self._fence: Fence | None = None
        self._raw_end = ""  # What ends the open comment or `<pre>`.

    def lines(self) -> list[str]:
        view: list[str] = []
        position = 0
        for line in self._text.split("\n"):
            if not (self._fence or self._raw_end):
                line = self._start_raw_html(line, position)
            position += len(line) + 1
            view.append(self._line(line))
        return view

    def _start_raw_html(self, line: str, position: int) -> str:
        raw = _RAW.match(line)
        if raw is None:
            return line
        end = f"</{raw[1]}>" if raw[1] else "-->"
        if self._last(end) < position:  # It is never closed, so it would swallow the rest of the page.
            return line.replace("<", "x", 1)
        self._raw_end = end
        return line

    def _line(self, line: str) -> str:
        if self._raw_end:
            if self._raw_end in line:
                self._raw_end = ""
            return line
        if self._fence:
            return self._code(line, self._fence)
        if not line.strip():
            self._after_tag = False
            return line
        self._in_admonition &= line[0] in " \t"
        self._is_nested_fence = bool(self._elements or self._after_tag or self._in_admonition)
        fence = opening_fence(line)
        if fence and ">" not in fence.margin:
            if self._is_nested_fence:
                self._fence = fence
                return fence.marks.ljust(len(line))
            if self._in_list or len(fence.margin.expandtabs(4)) < 4:
                self._fence = fence
        return self._prose(line)

    def _code(self, line: str, fence: Fence) -> str:
        """A nested block is shown to the parser with its fences at the margin, and nothing between them."""
        shown = ""
        if fence.marks in line and fence.is_closed_by(line):
            self._fence, shown = None, fence.marks
        return shown.ljust(len(line)) if self._is_nested_fence else line

    def _prose(self, line: str) -> str:
        content = line.lstrip(" \t")
        indent = len(line) - len(content)
        shallow = len(line[:indent].expandtabs(4)) < 4
        nested = bool(self._components or self._after_tag or self._in_admonition)
        if _LIST_ITEM.match(content) and shallow:
            self._in_list = True
        elif not indent:
            self._in_list = False
        if not (shallow or nested or (self._in_list and content[1:2].isupper())):
            return line
        tag = _TAG.match(content)
        if tag and content[1] != "/" and tag[1] in self._closed and not content.rstrip().endswith("/>"):
            self._count(tag[1], 1)
        for name in _CLOSING_TAG.findall(content):
            if self._open[name]:
                self._count(name, -1)
        if tag:
            self._after_tag = True
            return " " * len(line) if "`" not in line else "x" * (indent + 1) + content[1:]
        self._in_admonition |= bool(_ADMONITION.match(content))
        if not (nested and indent):
            return line
        if marks := _HEADING_MARKS.match(content):
            return marks[0] + " " * indent + content[marks.end() :]
        return "x" * indent + content

    def _count(self, name: str, step: int) -> None:
        self._open[name] += step
        self._elements += step
        if name[0].isupper():
            self._components += step
