"""Cutting a page into the pieces that search ranks. Joined in order, they are the page again."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from docshelf_core.formats.markdown.document import Document, Heading, Span

CHUNK_CHARS = 1200


class Chunk(NamedTuple):
    anchor: str
    heading: str  # the headings above it, joined by " › ", without the page's title
    opening: str  # the first line of the code block or table that it starts inside, if any
    text: str

    @property
    def starts_in_code(self) -> bool:
        return bool(self.opening) and not self.opening.startswith("|")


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
            start, header = end, _table_header(chunk) if text.startswith("\n|", end - 1) else ""


def _table_header(chunk: Chunk) -> str:
    """The first row of the table that a chunk ends inside."""
    lines = f"{chunk.opening}\n{chunk.text}".split("\n")[:-1]
    rows = list(takewhile(lambda line: line.startswith("|"), reversed(lines)))
    return rows[-1] if rows else ""


def _sections(document: Document) -> Iterator[tuple[list[Heading], Span]]:
    """Each run of text under one heading. A heading with no text of its own joins the next."""
    text, start = document.text, 0
    trail: list[Heading] = []
    body_start = 0
    for position, heading in enumerate(document.headings):
        if text[body_start : heading.start].strip():
            yield from _by_owner(document, trail, Span(start, heading.start))
            start = heading.start
        body_start = text.find("\n", heading.start) + 1 or len(text)
        if position or heading.level > 1:
            trail = [*(above for above in trail if above.level < heading.level), heading]
    yield from _by_owner(document, trail, Span(start, len(text)))


def _by_owner(document: Document, trail: list[Heading], span: Span) -> Iterator[tuple[list[Heading], Span]]:
    """An API entry can end before the next heading. What follows it belongs to the heading above."""
    start = span.start
    while trail and (own := document.targets.get(trail[-1].anchor)) and document.text[own.end : span.end].strip():
        if own.end > start:
            yield trail, Span(start, own.end)
            start = own.end
        trail = trail[:-1]
    yield trail, Span(start, span.end)


def _cut(text: str, start: int, fences: "_Fences") -> int:
    """The best place to end a chunk: between blocks, else between lines, sentences or words."""
    earliest, latest = start + CHUNK_CHARS // 3, start + CHUNK_CHARS
    if (fence := fences.around(latest)) and fence.start > earliest:
        return fence.start
    for separator in ("\n\n", "\n", ". ", " "):
        if (found := text.rfind(separator, earliest, latest)) >= 0:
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
