"""What the page shows. Each view is declared as a tool, so it has the same limits and errors as one."""

import heapq
import re
import time
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.changes_since import DAY_SECONDS, observed
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import cut
from docshelf.toolkit.provenance import reading_notes, source_line
from docshelf.tools import get_changes, list_docs, search_docs
from docshelf.web.rendering import rendered
from docshelf_core.errors import one_line
from docshelf_core.formats.markdown.document import Document, Span
from docshelf_core.shelf import ALL, Shelf

_PART_CHARS = 120_000
_MOST_HEADINGS = 1000
_RECENT_DAYS = 30
_TABLE_END = re.compile(r"\|\n(?!\|)")  # An excerpt may lack blank lines, and its next line would join the table.
_PAGE_MARKER = re.compile(r"^</?page-\w+>$", re.MULTILINE)
_NEXT_PART = re.compile(r"^\(Showing characters .*?(?:offset: (\d+))?\.\)$", re.MULTILINE)
_ADDRESS = re.compile(r"(?<=— )[a-z]+://[^\s<>]+")


class SearchView(Arguments):
    """A query, and where to search."""

    query: str
    source: str = ALL


def search(shelf: Shelf, arguments: SearchView) -> Result:
    """The answer that an agent gets, with its excerpts rendered too."""
    answer = search_docs.TOOL.answer(shelf, arguments.model_dump())
    data = answer.data or {}
    excerpts = [
        each | {"html": _html(_TABLE_END.sub("\\g<0>\n", each["excerpt"]), each["url"])} for each in data["excerpts"]
    ]
    credits = {source.id: source.credit for source in shelf.sources(arguments.source) if source.credit}
    return Result("", data | {"excerpts": excerpts, "text": answer.text, "creditOf": credits})


class ReaderView(Arguments):
    """A page or one of its sections, from an offset."""

    url: str = Field(min_length=1, max_length=500)
    offset: int = Field(0, ge=0)


def read(shelf: Shelf, arguments: ReaderView) -> Result:
    reading = shelf.read(arguments.url)
    document, notes, url = reading.document, reading_notes(reading), reading.info.url
    section = document.section(reading.anchor) if reading.anchor else None
    if reading.anchor and section is None:
        notes.append(f"The page has no section #{one_line(reading.anchor)}, so this is the whole page.")
    whole = section or Span(0, len(document.text))
    start = min(whole.start + arguments.offset, whole.end)
    part = Span(start, _end_of_part(document, start, whole.end))
    indexed = shelf.held(reading.source)
    symbols = indexed.pack.symbols.on_page(url) if indexed else []
    entry = next((symbol for symbol in symbols if symbol.anchor == reading.anchor), None)
    data = {
        "title": reading.info.title,
        "url": url,
        "source": reading.source.id,
        "isSection": section is not None,
        "entry": {"name": entry.name, "kind": entry.kind} if entry else None,
        "provenance": source_line(reading),
        "headings": [heading._asdict() for heading in document.headings if heading.level > 1][:_MOST_HEADINGS],
        "html": _html(document.text_of(part), url),
        "nextOffset": part.end - whole.start if part.end < whole.end else None,
    }
    return Result("", data, notes)


def _end_of_part(document: Document, start: int, end: int) -> int:
    """A long page is shown in parts. One ends before a heading if it can, and else outside a code block."""
    limit = start + _PART_CHARS
    if limit >= end:
        return end
    if headings := [each.start for each in document.headings if start + _PART_CHARS // 2 < each.start <= limit]:
        return headings[-1]
    stop = cut(document.text, start, _PART_CHARS)
    return next((fence.start for fence in document.fences if start < fence.start < stop < fence.end), stop)


class ContentsView(Arguments):
    """A source's pages, from an offset."""

    source: str
    offset: int = Field(0, ge=0)


def contents(shelf: Shelf, arguments: ContentsView) -> Result:
    data = list_docs.TOOL.answer(shelf, arguments.model_dump() | {"mode": "pages", "limit": 100}).data or {}
    source = shelf.sources(arguments.source)[0]
    return Result("", data | {"name": source.name, "version": source.version, "credit": source.credit})


class ChangesView(Arguments):
    """With versions or a page's address, their differences. Else the pages that changed last."""

    source: str = ALL
    from_version: str = ""
    to_version: str = ""
    url: str = ""
    offset: int = Field(0, ge=0)
    limit: int = Field(12, ge=1, le=10_000)


def changes(shelf: Shelf, arguments: ChangesView) -> Result:
    if arguments.from_version or arguments.to_version or arguments.url:
        return _differences(shelf, arguments)
    start = time.time() - _RECENT_DAYS * DAY_SECONDS
    notes: list[str] = []
    # Opening the page is no reason to build every package.
    sources = [each for each in shelf.sources() if each.expires or each.is_watched or shelf.held(each)]
    found, began = [], []
    for indexed in shelf.open(sources).indexed_sources if sources else ():
        history = observed(shelf, indexed, notes)
        if history.observation:
            began.append(history.observation.began)
        if ledger := history.ledger:
            found += [(change, indexed.source.id) for change in ledger.net_changes(ledger.first_since(start))]
    newest = []
    for change, source in heapq.nlargest(arguments.limit, found, key=lambda each: each[0].at):
        page = {"source": source, "title": change.title, "url": change.url}
        sections = [section.title for section in change.sections[:3]]
        newest.append(page | {"kind": change.kind, "at": change.at, "sections": sections})
    since = max(start, min(began, default=time.time()))
    return Result("", {"changes": newest, "total": len(found), "since": since // DAY_SECONDS * DAY_SECONDS}, notes)


def _differences(shelf: Shelf, arguments: ChangesView) -> Result:
    text = get_changes.TOOL.answer(shelf, arguments.model_dump(by_alias=True, exclude={"limit"})).text
    going_on = _NEXT_PART.search(text)
    text = _PAGE_MARKER.sub("", _NEXT_PART.sub("", text, count=1))
    data: dict[str, Any] = {"nextOffset": int(going_on[1]) if going_on and going_on[1] else None}
    if arguments.url:
        return Result("", data | {"text": text})
    root = shelf.sources(arguments.source)[0].root
    return Result("", data | {"html": _html(_ADDRESS.sub(r"[read](<\g<0>>)", text), root)})


def _html(markdown: str, address: str) -> str:
    """A page may link to the web, and to pages of its own kind."""
    return rendered(markdown, {urlsplit(address).scheme})


# By the tool whose answer each shows. A server that does not offer that tool has no such view.
VIEWS: dict[str, Tool[Any]] = {
    "search_docs": Tool("search", "Search", "What an agent gets.", SearchView, search, cost=search_docs.TOOL.cost),
    "read_doc": Tool("reader", "Reader", "A page or a section.", ReaderView, read),
    "list_docs": Tool("contents", "Contents", "A source's pages.", ContentsView, contents),
    "get_changes": Tool("changes", "Changes", "Recent changes, or differences.", ChangesView, changes),
}
