"""A page's clean Markdown, with its structure. Offsets count code points."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from docshelf_core.digests import hex_digest

_ROW = re.compile(r"[ >]*+\|")
_HEADER_RULE = re.compile(r"[ >]*+\|(?: :?-{3,}+:? \|)++\n")


class Heading(NamedTuple):
    """A heading of a page."""

    level: int
    title: str  # As plain text.
    anchor: str  # It is unique on its page.
    start: int  # Of its line.


class Span(NamedTuple):
    """A stretch of a text. Its end is not part of it."""

    start: int
    end: int


@dataclass(frozen=True)
class Document:
    """A page as the tools show it."""

    text: str
    headings: Sequence[Heading] = ()
    fences: Sequence[Span] = ()  # The fenced blocks of code, in whole lines, with their fences.
    targets: Mapping[str, Span] = field(default_factory=dict)  # The anchors whose extent the headings do not give.
    searchable: bool = True  # It is false for a page that is only a list of links.

    @cached_property
    def revision(self) -> str:
        return hex_digest(self.text, 8)

    @property
    def title(self) -> str:
        """Its first heading, if that is of the first level."""
        return self.headings[0].title if self.headings and self.headings[0].level == 1 else ""

    def trails(self) -> Iterator[tuple[Heading, ...]]:
        """For each heading: those that it stands under, then itself. The page's title is in no trail."""
        trail: tuple[Heading, ...] = ()
        for position, heading in enumerate(self.headings):
            if position or heading.level > 1:
                trail = (*(above for above in trail if above.level < heading.level), heading)
            yield trail

    def section(self, anchor: str) -> Span | None:
        """What an anchor names: for a heading, its section with the subsections."""
        wanted = unquote(anchor)
        for name in (wanted, anchor, wanted.lower()):
            span = self._named(name)
            if span:
                return span
        nearest = self._nearest_anchor(wanted)
        return self._named(nearest) if nearest else None

    def _named(self, name: str) -> Span | None:
        if name in self.targets:
            return self.targets[name]
        for position, heading in enumerate(self.headings):
            if heading.anchor == name:
                ends = (later.start for later in self.headings[position + 1 :] if later.level <= heading.level)
                return Span(heading.start, next(ends, len(self.text)))
        return None

    def _nearest_anchor(self, wanted: str) -> str | None:
        """Site generators make anchors by different rules, which agree only on the letters and digits."""
        letters = _letters(wanted.removeprefix("user-content-"))
        spellings = [(heading.anchor, heading.anchor) for heading in self.headings]
        spellings += [(name, name) for name in self.targets]
        spellings += [(heading.title, heading.anchor) for heading in self.headings]
        spellings += [(heading.title.replace("&", "and"), heading.anchor) for heading in self.headings]
        spellings += [(heading.title.lstrip("0123456789. "), heading.anchor) for heading in self.headings]
        return next((name for spelling, name in spellings if letters and _letters(spelling) == letters), None)

    def text_of(self, span: Span) -> str:
        """A span's text. A table's row comes under its header, without which its cells mean little."""
        text, start = self.text, span.start
        while start and _ROW.match(text, start):
            start = text.rfind("\n", 0, start - 1) + 1
            if rule := _HEADER_RULE.match(text, start):
                return text[text.rfind("\n", 0, max(0, start - 1)) + 1 : rule.end()] + text[span.start : span.end]
        return text[span.start : span.end]


def _letters(text: str) -> str:
    """In lower case, and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
