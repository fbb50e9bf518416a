"""Cutting a page into the chunks that search ranks. Joined in order, they are the page again."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from docshelf_core.formats.markdown.document import Document, Heading, Span
from docshelf_core.formats.markdown.fences import opening_fence, split_at_fences

CHUNK_CHARS = 1200
_SHORTEST_CUT = CHUNK_CHARS // 3

Trail = tuple[Heading, ...]


class Chunk(NamedTuple):
    """A run of a page's text under one heading."""

    anchor: str
    heading: str  # The headings above it, joined by " › ", without the page's title.
    opening: str  # The first line of the code block or table that it starts inside, if any.
    text: str

    @property
    def starts_in_code(self) -> bool:
        return bool(self.opening) and not self.opening.startswith("|")

    @property
    def starts_section(self) -> bool:
        """Whether it is sure to be the first chunk under its heading. Others may be too."""
        return self.text.startswith("#") and not self.opening

    @property
    def ends_section(self) -> bool:
        """Whether it is too short to have been cut, and so is sure to be the last."""
        return len(self.text) < _SHORTEST_CUT

    def prose_and_code(self) -> tuple[str, str]:
        stretches = list(split_at_fences(self.text, opening_fence(self.opening)))
        prose = "".join(stretch.text for stretch in stretches if not stretch.fence)
        return prose, "".join(stretch.text for stretch in stretches if stretch.fence)


def chunks_of(document: Document) -> Iterator[Chunk]:
    text, fences = document.text, _Fences(document)
    for trail, section in _sections(document):
        anchor = trail[-1].anchor if trail else ""
        heading = " › ".join(above.title[:200] for above in trail)
        start, header = section.start, ""
        while start < section.end:
            end = section.end if section.end - start <= CHUNK_CHARS else _cut(text, start, fences)
            chunk = Chunk(anchor, heading, fences.opening_before(start) or header, text[start:end])
            yield chunk
            header = _table_header(chunk) if text.startswith("\n|", end - 1) else ""
            start = end


def _table_header(chunk: Chunk) -> str:
    """The first row of the table that a chunk ends inside."""
    lines = f"{chunk.opening}\n{chunk.text}".split("\n")[:-1]
    rows = list(takewhile(lambda line: line.startswith("|"), reversed(lines)))
    return rows[-1] if rows else ""


def _sections(document: Document) -> Iterator[tuple[Trail, Span]]:
    """Each run of text under one heading. A heading with no text of its own joins the next."""
    text, start = document.text, 0
    trail: Trail = ()
    body_start = 0
    for heading, own_trail in zip(document.headings, document.trails(), strict=True):
        if text[body_start : heading.start].strip():
            yield from _by_owner(document, trail, Span(start, heading.start))
            start = heading.start
        body_start = text.find("\n", heading.start) + 1 or len(text)
        trail = own_trail
    yield from _by_owner(document, trail, Span(start, len(text)))


def _by_owner(document: Document, trail: Trail, span: Span) -> Iterator[tuple[Trail, Span]]:
    """An API entry can end before the next heading. What follows it belongs to the heading above."""
    start = span.start
    while trail:
        own = document.targets.get(trail[-1].anchor)
        if own is None or not document.text[own.end : span.end].strip():
            break
        if own.end > start:
            yield trail, Span(start, own.end)
            start = own.end
        trail = trail[:-1]
    yield trail, Span(start, span.end)


def _cut(text: str, start: int, fences: "_Fences") -> int:
    """The best place to end a chunk: between blocks, else between lines, sentences or words."""
    earliest, latest = start + _SHORTEST_CUT, start + CHUNK_CHARS
    fence = fences.around(latest)
    if fence and fence.start > earliest:
        return fence.start
    for separator in ("\n\n", "\n", ". ", " "):
        found = text.rfind(separator, earliest, latest)
        if found >= 0:
            cut = found + len(separator)
            inside = fences.around(cut)
            return inside.end if inside and inside.end <= latest else cut
    return latest


class _Fences:
    def __init__(self, document: Document) -> None:
        self._text, self._spans = document.text, document.fences

    def around(self, offset: int) -> Span | None:
        position = bisect_right(self._spans, (offset, 0)) - 1
        return self._spans[position] if position >= 0 and offset < self._spans[position].end else None

    def opening_before(self, offset: int) -> str:
        fence = self.around(offset)
        return self._text[fence.start : fence.start + 200].partition("\n")[0].strip() if fence else ""
