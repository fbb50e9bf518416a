"""Where a page's code and headings are, by CommonMark's rules, also inside MDX components."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pyromark

from docshelf_core.formats.markdown.document import Span

FENCE = re.compile(r"(?P<indent>[ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?)(?P<marks>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)")
_CONTAINER = re.compile(r"\n[ \t]*+(?:<[A-Za-z!]|!!! |\?\?\?|=== )")
_TAG = re.compile(r"</?([A-Za-z][\w.-]*+)(?=[\s/>]|$)")
_RAW = re.compile(r" {0,3}<(?:!--|(pre|script|style|textarea)(?=[\s>]|$))")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w.-]*+)>")
_ADMONITION = re.compile(r"(?:!!!|\?\?\?\+?|===) [\w\"]")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t]")
_HEADING_MARKS = re.compile(r"#{1,6}(?=[ \t])")


@dataclass
class Structure:
    headings: list[tuple[int, Span]] = field(default_factory=list)  # level and extent
    fences: list[Span] = field(default_factory=list)  # in whole lines
    code: list[Span] = field(default_factory=list)  # fenced, indented and inline, in order

    def code_at(self, position: int) -> Span | None:
        before = bisect_right(self.code, position, key=lambda span: span.start)
        return self.code[before - 1] if before and position < self.code[before - 1].end else None


def find_structure(text: str) -> Structure:
    # One byte for each character, so that the parser's byte offsets are code points.
    view = text.encode("ascii", "replace").decode()
    if _CONTAINER.search("\n" + view):
        view = "\n".join(_Flattener(view).lines())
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


def closes(opening: re.Match[str], line: str) -> bool:
    """Whether a line ends the block that a FENCE match began."""
    marks = line.strip()
    return (
        marks.startswith(opening["marks"])
        and not marks.strip(marks[0])
        and line.index(marks) < len(opening["indent"]) + 4
    )


def _whole_lines(text: str, start: int, end: int) -> Span:
    return Span(text.rfind("\n", 0, start) + 1, text.find("\n", end - 1) + 1 or len(text))


class _Flattener:
    """Rewrites each line, at the same length, so that a CommonMark parser sees what MDX would.

    CommonMark takes the lines after a tag for raw HTML, and the indented children of a component for code.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._last = cache(text.rfind)
        self._closed = set(_CLOSING_TAG.findall(text))
        self._open: Counter[str] = Counter()
        self._elements = self._components = 0
        self._after_tag = self._in_list = self._in_admonition = False

    def lines(self) -> list[str]:
        flat: list[str] = []
        fence, lifted, raw_end, position = None, False, "", 0
        for line in self._text.split("\n"):
            if not (fence or raw_end) and (raw := _RAW.match(line)):
                raw_end = f"</{raw[1]}>" if raw[1] else "-->"
                if self._last(raw_end) < position:  # never closed, so it would swallow the rest of the page
                    raw_end, line = "", line.replace("<", "x", 1)
            position += len(line) + 1
            if raw_end:
                flat.append(line)
                raw_end = "" if raw_end in line else raw_end
            elif fence:
                ends = closes(fence, line)
                flat.append((fence["marks"] if ends else "").ljust(len(line)) if lifted else line)
                fence = None if ends else fence
            elif not line.strip():
                self._after_tag = False
                flat.append(line)
            else:
                self._in_admonition &= line[0] in " \t"
                lifted = bool(self._elements or self._after_tag or self._in_admonition)
                fence = FENCE.match(line)
                if fence and not (lifted or self._in_list or len(fence["indent"].expandtabs(4)) < 4):
                    fence = None
                flat.append(fence["marks"].ljust(len(line)) if fence and lifted else self._prose(line))
        return flat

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
        self._components += step * name[0].isupper()
