"""The page's search, reader and list of changes. Declared as tools, they have the same limits and errors."""

import heapq
import re
import time
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.changes_since import DAY_SECONDS, observed
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.paging import cut
from docshelf.toolkit.provenance import reading_notes, source_line
from docshelf.tools import search_docs
from docshelf.web.rendering import rendered
from docshelf_core.shelf import ALL, Shelf

_MAX_CHARS = 400_000
_RECENT_DAYS = 30
_MAX_CHANGES = 12
_TABLE_END = re.compile(r"\|\n(?!\|)")  # an excerpt has no blank lines, so its next line would join the table


class Search(Arguments):
    query: str
    source: str = ALL


def search(shelf: Shelf, arguments: Search) -> Result:
    """The answer that an agent gets, with its excerpts rendered too."""
    answer = search_docs.TOOL.answer(shelf, arguments.model_dump())
    data = answer.data or {}
    excerpts = [each | {"html": _html(_TABLE_END.sub("\\g<0>\n", each["excerpt"]), shelf)} for each in data["excerpts"]]
    return Result("", data | {"excerpts": excerpts, "text": answer.text})


class Read(Arguments):
    url: str = Field(min_length=1, max_length=500)


def read(shelf: Shelf, arguments: Read) -> Result:
    reading = shelf.read(arguments.url)
    document, notes = reading.document, reading_notes(reading)
    section = document.section(reading.anchor) if reading.anchor else None
    text = document.text_of(section) if section else document.text
    if len(text) > _MAX_CHARS:
        text = text[: cut(text, 0, _MAX_CHARS)]
        notes.append("This is only the start of a very long page. Search finds its later sections.")
    data = {
        "title": reading.info.title,
        "url": reading.info.url,
        "isSection": section is not None,
        "provenance": source_line(reading),
        "html": _html(text, shelf),
    }
    return Result("", data, notes)


def changes(shelf: Shelf, _arguments: Arguments) -> Result:
    start = time.time() - _RECENT_DAYS * DAY_SECONDS
    notes: list[str] = []
    found, began = [], []
    for indexed in shelf.open(shelf.sources()).indexed_sources:
        history = observed(shelf, indexed, notes)
        began += [history.observation.began] if history.observation else []
        if ledger := history.ledger:
            found += [(change, indexed.source.id) for change in ledger.net_changes(ledger.first_since(start))]
    newest = [
        {"source": source, "kind": change.kind, "title": change.title, "url": change.url, "at": change.at}
        | {"sections": [section.title for section in change.sections[:3]]}
        for change, source in heapq.nlargest(_MAX_CHANGES, found, key=lambda each: each[0].at)
    ]
    since = max(start, min(began, default=time.time()))
    return Result("", {"changes": newest, "total": len(found), "since": since}, notes)


def _html(markdown: str, shelf: Shelf) -> str:
    return rendered(markdown, {urlsplit(source.root).scheme for source in shelf.sources()})


# By the tool whose answer each shows: a server that does not offer that tool has no such view.
VIEWS: dict[str, Tool[Any]] = {
    "search_docs": Tool("search", "Search", "What an agent would get.", Search, search, cost=search_docs.TOOL.cost),
    "read_doc": Tool("reader", "Reader", "A page or a section.", Read, read),
    "get_changes": Tool("changes", "Recent changes", "The pages that changed last.", Arguments, changes),
}
