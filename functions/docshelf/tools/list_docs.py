"""list_docs: the sections of the documentation, or the pages in some of them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import (
    LIST_CHARS,
    closing,
    fitting,
    page_link,
    progress,
    require_offset,
    shortened,
    source_title,
)
from docshelf.toolkit.provenance import FailedSource, PageEntry, checked, failed_sources, page_entry, stale_notes
from docshelf_core.errors import counted, one_line
from docshelf_core.packs.derived import per_pack
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.store import IndexedSource
from docshelf_core.shelf import ALL, Shelf
from docshelf_core.sources.base import PageInfo, Source

_LEFT_OUT_SHOWN = 4
TOP_LEVEL = "(top level)"
Mode = Literal["sections", "pages"]


class ListDocs(Arguments):
    """The arguments of `list_docs`."""

    source: str = ALL
    section: str = Field("", max_length=64, description="Part of a section's name")
    mode: Mode | None = Field(None, description="Default: sections, or pages once source or section is given")
    offset: int = Field(0, ge=0)
    limit: int = Field(50, ge=1, le=100)


class SectionEntry(TypedDict):
    """One section, in the structured answer."""

    source: str
    section: str
    pages: int


class DocsListing(TypedDict):
    """The structured answer of `list_docs`."""

    mode: Mode
    total: int
    message: str
    sections: list[SectionEntry]
    pages: list[PageEntry]
    offset: int
    nextOffset: NotRequired[int]
    failedSources: list[FailedSource]
    checked: str
    notes: NotRequired[list[str]]


class _SourceSection(NamedTuple):
    source: Source
    name: str
    pages: list[PageInfo]


def list_docs(shelf: Shelf, arguments: ListDocs) -> Result:
    opened = shelf.open(shelf.sources(arguments.source))
    wanted = _comparable(arguments.section)
    sections = [
        _SourceSection(indexed.source, name, pages)
        for indexed in opened.indexed_sources
        for name, comparable, pages in _sections(indexed.pack)
        if wanted in comparable
    ]
    is_narrowed = wanted or arguments.source.lower() not in {ALL, ""}
    data: DocsListing = {
        "mode": arguments.mode or ("pages" if is_narrowed else "sections"),
        "total": sum(len(section.pages) for section in sections),
        "message": f'No section\'s name contains "{one_line(arguments.section)}". See them all with mode: "sections".',
        "sections": [],
        "pages": [],
        "offset": 0,
        "failedSources": failed_sources(opened.failures),
        "checked": checked(opened.indexed_sources),
    }
    ending = closing(opened)
    fill = _list_pages if data["mode"] == "pages" else _list_sections
    lines = fill(data, sections, arguments, LIST_CHARS - len(ending)) if sections else []
    notes = stale_notes(opened.indexed_sources) + _left_out(opened.indexed_sources)
    return Result("\n".join([data["message"], *lines]) + ending, data, notes)


def _left_out(indexed_sources: list[IndexedSource]) -> list[str]:
    """What the list lacks for good, such as dead links and files of a kind that cannot be read."""
    notes = [
        f"{indexed.source.id}: {one_line(missing.reason, 240)}"
        for indexed in indexed_sources
        for missing in indexed.pack.missing
        if missing.kind == "file"
    ]
    return notes[:_LEFT_OUT_SHOWN]


@per_pack
def _sections(pack: Pack) -> list[tuple[str, str, list[PageInfo]]]:
    grouped: dict[str, list[PageInfo]] = {}
    for page in pack.pages:
        grouped.setdefault(page.section, []).append(page)
    return [(name, _comparable(name or TOP_LEVEL), pages) for name, pages in grouped.items()]


def _comparable(name: str) -> str:
    return re.sub(" ?[>›] ?", "›", " ".join(name.casefold().split()))


def _list_sections(data: DocsListing, sections: list[_SourceSection], arguments: ListDocs, room: int) -> list[str]:
    def lines(start: int) -> Iterator[str]:
        source = None
        for section in sections[start:]:
            above = "" if section.source is source else f"\n# {source_title(section.source)}\n"
            yield f"{above}- {_shown(section.name)} — {counted(len(section.pages), 'page')}"
            source = section.source

    offset, shown = 0, fitting(lines(0), room)
    if len(shown) < len(sections) and arguments.offset:  # The offset counts only if the table is too long.
        require_offset(offset := arguments.offset, len(sections), "section")
        shown = fitting(lines(offset), room)
    data["sections"] = [
        {"source": section.source.id, "section": section.name, "pages": len(section.pages)}
        for section in sections[offset : offset + len(shown)]
    ]
    where = _place(data, offset, len(shown), len(sections), "section")
    data["message"] = f"{where} They hold {counted(data['total'], 'page')}: pass a source or a section to list those."
    return shown


def _list_pages(data: DocsListing, sections: list[_SourceSection], arguments: ListDocs, room: int) -> list[str]:
    offset = arguments.offset
    require_offset(offset, data["total"], "page")
    every = ((section, page) for section in sections for page in section.pages)
    chosen = list(islice(every, offset, offset + arguments.limit))
    lines, previous = [], None
    for section, page in chosen:
        above = "" if previous and previous.source is section.source else f"\n# {source_title(section.source)}\n"
        above += "" if previous is section else f"## {_shown(section.name)}\n"
        lines.append(f"{above}- {page_link(page)}")
        previous = section
    shown = fitting(lines, room)
    data["pages"] = [
        page_entry(page._replace(description=shortened(page.description)), section.source.id)
        for section, page in chosen[: len(shown)]
    ]
    data["message"] = _place(data, offset, len(shown), data["total"], "page")
    return shown


def _place(data: DocsListing, offset: int, shown: int, total: int, what: str) -> str:
    data["offset"] = offset
    if offset + shown < total:
        data["nextOffset"] = offset + shown
    return progress(offset, shown, total, what)


def _shown(section: str) -> str:
    return one_line(section, 300) or TOP_LEVEL


TOOL = Tool(
    name="list_docs",
    title="Browse the docs",
    description="Browse the documentation: its sections with page counts, or the pages of a source or section.",
    arguments=ListDocs,
    run=list_docs,
    output=DocsListing,
)
