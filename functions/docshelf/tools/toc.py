"""toc: a page's headings and API entries, each with an anchor for `read`; or, with no path, a source's pages."""

import re
from bisect import bisect_right
from urllib.parse import unquote

from pydantic import Field

from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import LIST_CHARS, fitting, require_offset
from docshelf.toolkit.named_pages import (
    FIRST_USE_SECONDS,
    PageArguments,
    credit_line,
    names_of,
    open_page,
    page_path,
    serves_docsets,
    sources_named,
)
from docshelf.toolkit.provenance import checked, reading_notes, stale_notes
from docshelf_core.errors import one_line
from docshelf_core.formats.markdown.document import Document, Heading
from docshelf_core.shelf import Shelf
from docshelf_core.sources.base import Symbol

_TITLE_CHARS = 100
_PAGES_CHARS = 24_000
_WORD = re.compile(r"[^\W\d_]{2,}")


class TocArguments(PageArguments):
    """The arguments of `toc`."""

    path: str = Field("", max_length=1000)
    offset: int = Field(0, ge=0)


def toc(shelf: Shelf, arguments: TocArguments) -> Result:
    return _headings(shelf, arguments) if arguments.path else _pages(shelf, arguments)


def _pages(shelf: Shelf, arguments: TocArguments) -> Result:
    indexed = names_of(shelf, sources_named(shelf, arguments.docset)[0])
    source, pages, offset = indexed.source, indexed.pack.pages, arguments.offset
    require_offset(offset, len(pages), "page")
    rows = (
        f"{one_line(page.section) or '-'}\t{one_line(page.title, _TITLE_CHARS)}\t{source.short_path(page.url)}"
        for page in pages[offset:]
    )
    shown = fitting(rows, _PAGES_CHARS)
    lines = ["section\ttitle\tpath", *shown, f"[{source.credit or source.name} · checked {checked([indexed])}]"]
    end = offset + len(shown)
    if end < len(pages):
        lines.append(f"[{len(pages) - end} more — call toc again with offset={end}]")
    return Result("\n".join(lines), notes=stale_notes([indexed]))


def _headings(shelf: Shelf, arguments: TocArguments) -> Result:
    reading = open_page(shelf, arguments)
    path, notes = page_path(reading), reading_notes(reading)
    indexed = shelf.outline(reading.source) or shelf.held(reading.source)
    entries = _other_entries(reading.document, indexed.pack.symbols.on_page(reading.info.url)) if indexed else []
    headings = sorted([*reading.document.headings, *entries], key=lambda heading: heading.start)
    if not headings:
        return Result(f"No headings on {reading.source.id}/{path} — read it directly.", notes=notes)
    rows = [f"h{level}\t{one_line(title, _TITLE_CHARS)}\t#{anchor}" for level, title, anchor, _ in headings]
    first = arguments.offset
    require_offset(first, len(rows), "heading")
    if reading.anchor and len(fitting(rows, LIST_CHARS)) < len(rows):
        first = next((number for number, heading in enumerate(headings) if heading.anchor == reading.anchor), first)
    end = first + len(fitting(rows[first:], LIST_CHARS))
    lines = [f'level\ttitle\tanchor (read "{path}#anchor" for one section)', *rows[first:end], credit_line(reading)]
    if end < len(rows):
        lines.append(f'[{len(rows) - end} more — call toc again with path "{path}#{headings[end].anchor}"]')
    return Result("\n".join(lines), notes=notes)


def _other_entries(document: Document, symbols: list[Symbol]) -> list[Heading]:
    """Symbols that have no heading of their own, such as a table's rows, or a name that shares its definition."""
    headings = document.headings
    shown, starts = {heading.anchor for heading in headings}, [heading.start for heading in headings]
    others = []
    for symbol in symbols:
        anchor = unquote(symbol.anchor)
        if anchor in shown or anchor not in document.targets:
            continue
        # An API entry's anchor is made of its name. One like "index-12" only marks where a word is mentioned.
        words = _WORD.findall(anchor.lower())
        if not words or words[-1] not in symbol.name.lower():
            continue
        shown.add(anchor)
        start, level = document.targets[anchor].start, 2
        if position := bisect_right(starts, start):
            above = headings[position - 1]
            level = above.level if above.start == start else min(6, above.level + 1)
        others.append(Heading(level, symbol.name, anchor, start))
    return others


TOOL = Tool(
    name="toc",
    title="Outline a page or a source",
    description="List a page's headings and API entries, with anchors for read. With no path, the source's pages.",
    arguments=TocArguments,
    run=toc,
    positional=("path",),
    available=serves_docsets,
    local_seconds=FIRST_USE_SECONDS,
)
