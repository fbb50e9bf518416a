"""find_across_sdks: the page on one topic in every source, side by side."""

import json
from typing import Literal, NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import closing, page_link, shortened, source_title
from docshelf.toolkit.provenance import (
    FailedSource,
    PageEntry,
    checked,
    failed_sources,
    page_entry,
    stale_notes,
)
from docshelf.toolkit.search_listing import NOTICE, Unverified, outage_advice
from docshelf.tools.search_docs import unverified_note
from docshelf_core.errors import counted, one_line
from docshelf_core.packs.store import Opened
from docshelf_core.search.comparison import compare
from docshelf_core.search.topics import TopicPage
from docshelf_core.shelf import Shelf
from docshelf_core.sources.base import Source

_ROWS_CHARS = 28_000  # Of the data, which is the longer form. Some clients cut an answer past 32,000.


class FindAcrossSdks(Arguments):
    """The arguments of `find_across_sdks`."""

    query: str = Field(min_length=1, description='A topic, such as "retry requests"')
    limit_per_source: int = Field(1, ge=1, le=5)


class MatchingPage(PageEntry):
    """A page on the topic."""

    onlyInText: NotRequired[list[str]]


class SourceMatches(TypedDict):
    """What one source has on the topic."""

    source: str
    name: str
    status: Literal["matched", "no match", "index not loaded"]
    reason: NotRequired[str]
    credit: NotRequired[str]
    matches: list[MatchingPage]


class Compared(TypedDict):
    """The data of the answer."""

    query: str
    topic: str
    message: str
    sources: list[SourceMatches]
    unverified: list[Unverified]
    failedSources: list[FailedSource]
    checked: str
    notes: NotRequired[list[str]]


def find_across_sdks(shelf: Shelf, arguments: FindAcrossSdks) -> Result:
    sources = shelf.sources()
    opened = shelf.open(sources)
    found = compare(arguments.query, sources, opened.indexed_sources, arguments.limit_per_source)
    reasons = _reasons(opened)
    rows = {source: _row(source, found.pages.get(source.id, []), reasons.get(source.id)) for source in sources}
    shown = _fitting(rows)

    matched = sum(row["status"] == "matched" for row in rows.values())
    message = f'"{one_line(found.topic)}" has a page in {matched} of {counted(len(rows), "source")}.'
    if not matched:
        message += " Try other words, or search_docs for passing mentions."
        if not opened.failures:
            shelf.record_gap(arguments.query, ())
    if len(shown) < len(rows):
        message += f" {counted(len(rows) - len(shown), 'source')} did not fit, those with no match first."
    data: Compared = {
        "query": one_line(arguments.query, 300),
        "topic": found.topic,
        "message": " ".join([message, NOTICE, *outage_advice(opened.failures)]),
        "sources": [rows[source] for source in shown],
        "unverified": [{"word": word, "source": source} for word, source in found.unverified],
        "failedSources": failed_sources(opened.failures),
        "checked": checked(opened.indexed_sources),
    }
    notes = stale_notes(opened.indexed_sources)
    notes += [f'Corrected "{old}" to "{new}".' for old, new in found.corrections.items()]
    notes += [unverified_note(word, source) for word, source in found.unverified]
    lines = [message]
    if matched:
        blocks = [_block(source, rows[source], found.pages.get(source.id, [])) for source in shown]
        lines = [f'# "{one_line(arguments.query)}" in each source', message, *blocks]
    return Result("\n".join(lines) + closing(opened), data, notes)


def _reasons(opened: Opened) -> dict[str, str]:
    """Why each source that has no pack did not load."""
    loaded = {indexed.source.id for indexed in opened.indexed_sources}
    return {each.source: one_line(each.reason, 200) for each in opened.failures if each.source not in loaded}


def _row(source: Source, pages: list[TopicPage], reason: str | None) -> SourceMatches:
    row: SourceMatches = {"source": source.id, "name": source.name, "status": "no match", "matches": []}
    if reason is not None:
        row["status"] = "index not loaded"
        row["reason"] = reason
    for info, only_in_text in pages:
        page = cast(MatchingPage, page_entry(info._replace(description=shortened(info.description)), source.id))
        if only_in_text:
            page["onlyInText"] = only_in_text
        row["status"] = "matched"
        row["matches"].append(page)
    if pages and source.credit:
        row["credit"] = source.credit
    return row


def _fitting(rows: dict[Source, SourceMatches]) -> list[Source]:
    """The sources whose rows fit, in their order. Those with a match get room first."""
    kept, room = set(), _ROWS_CHARS
    for source in sorted(rows, key=lambda source: not rows[source]["matches"]):
        room -= len(json.dumps(rows[source], ensure_ascii=False)) + 2
        if room < 0:
            break
        kept.add(source)
    return [source for source in rows if source in kept]


def _block(source: Source, row: SourceMatches, pages: list[TopicPage]) -> str:
    lines = [f"\n## {source_title(source)}"]
    for info, words in pages:
        lines.append(f"- {page_link(info)}" + (f" (only in its text: {', '.join(words)})" if words else ""))
    if "credit" in row:
        lines.append(row["credit"])
    if "reason" in row:
        lines.append(f"({row['status']}: {row['reason']})")
    elif not pages:
        lines.append(f"({row['status']})")
    return "\n".join(lines)


TOOL = Tool(
    name="find_across_sdks",
    title="Find a topic in every source",
    description="Find the page on one topic in each source (SDK, platform), side by side, and see which have none.",
    arguments=FindAcrossSdks,
    run=find_across_sdks,
    output=Compared,
    cost=5,
)
