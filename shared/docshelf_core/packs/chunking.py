"""Cutting a page into chunks: at its headings, then between the blocks that need not be quoted together."""

from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile
from math import ceil

from docshelf_core.formats.markdown.blocks import Block, blocks_of, grouped
from docshelf_core.formats.markdown.dates import without_top_date_note
from docshelf_core.formats.markdown.document import Document, Heading, Span
from docshelf_core.packs.chunks import TIED, Chunk, Cutter
from docshelf_core.packs.repeated import without_repeated

CHUNK_CHARS = 1100
MOST_CHUNK_CHARS = 1500  # A chunk grows to this size to stay whole, or to take in a short rest of its section.
_SHORTEST = 300

Trail = tuple[Heading, ...]


def chunks_of(document: Document, repeated_lines: Collection[str] = ()) -> Iterator[Chunk]:
    for trail, span in _sections(document):
        markdown = without_repeated(document.text[span.start : span.end], repeated_lines)
        if span.start == 0:
            markdown = without_top_date_note(markdown)
        heading = " › ".join(above.title[:200] for above in trail)
        yield from section_chunks(markdown, trail[-1].anchor if trail else "", heading)


def section_chunks(markdown: str, anchor: str, heading: str) -> list[Chunk]:
    blocks = list(dropwhile(_is_title, blocks_of(markdown)))  # An answer gives the page's title already.
    if not blocks:
        return []
    text = "".join([f"{block.text}\n" for block in blocks])
    if len(text) <= MOST_CHUNK_CHARS:
        return [Chunk(anchor, heading, text)]
    cutter, chunks, start = Cutter(Chunk(anchor, heading, text)), [], 0
    for run in _runs(grouped(blocks)):
        span = Span(start, start + _length(run))
        for own in _chunk_spans(text, span):
            part = cutter.part(*own)
            before = TIED if own.start > span.start else part.before
            after = TIED if own.end < span.end else part.after
            chunks.append(part._replace(before=before, after=after))
        start = span.end
    return chunks


def _is_title(block: Block) -> bool:
    return block.kind == "heading" and block.text.startswith("# ")


def _length(blocks: Sequence[Block]) -> int:
    return sum([len(block.text) + 1 for block in blocks])


def _runs(groups: list[list[Block]]) -> Iterator[list[Block]]:
    """Whole groups, in runs of about a chunk's size. Only a long group makes a longer one."""
    lengths = list(map(_length, groups))
    run: list[Block] = []
    size, left = 0, sum(lengths)
    for group, length in zip(groups, lengths, strict=True):
        takes_rest = left < _SHORTEST and size + left <= MOST_CHUNK_CHARS
        if size >= _SHORTEST and size + length > CHUNK_CHARS and not takes_rest:
            yield run
            run, size = [], 0
        run += group
        size, left = size + length, left - length
    yield run


def _chunk_spans(text: str, span: Span) -> Iterator[Span]:
    """A long run in spans of about equal size."""
    start = span.start
    while span.end - start > MOST_CHUNK_CHARS:
        left = span.end - start
        end = best_cut(text, start + _SHORTEST, start + left // ceil(left / CHUNK_CHARS))
        yield Span(start, end)
        start = end
    yield Span(start, span.end)


def best_cut(text: str, earliest: int, latest: int) -> int:
    """At a blank line, else between lines, sentences or words."""
    for separator in ("\n\n", "\n", ". ", " "):
        found = text.rfind(separator, earliest, latest)
        if found >= 0:
            return found + len(separator)
    return latest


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
