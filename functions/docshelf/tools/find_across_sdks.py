"""find_across_sdks: the page on one topic in every source, side by side."""

import re
from itertools import chain, pairwise
from typing import Literal, NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import LIST_CHARS, closing, counted, fitting, page_link, source_title
from docshelf.toolkit.provenance import FailedSource, PageEntry, checked, failed_sources, page_entry, stale_notes
from docshelf.tools.search_docs import Unverified
from docshelf_core.errors import one_line
from docshelf_core.packs.store import IndexedSource, Opened
from docshelf_core.packs.terms import stem
from docshelf_core.search.platforms import scope
from docshelf_core.search.query import STOP_WORDS, content_words, parse_query
from docshelf_core.search.topics import Topic, TopicPage, make_topic, pages_about
from docshelf_core.search.word_index import WordIndex
from docshelf_core.shelf import Shelf
from docshelf_core.sources.base import PageInfo, Source

# These frame a comparison, and name no topic unless a page's title has them next to the word before or after.
_FRAMING = """
across compare comparison cover differ difference different doc document documentation every example explain find
give guide page platform sdk sdks tell versus
"""
_FRAMING_TERMS = frozenset(map(stem, _FRAMING.split()))
_EITHER = re.compile(r"\b(\w++)(?:/| or )(\w++)")
_MANNER = re.compile(r"\b(\w++)[- ](?:by|to)[- ]\1\b", re.IGNORECASE)  # "step-by-step" says how, and not what


class FindAcrossSdks(Arguments):
    query: str = Field(min_length=1, max_length=300, description='A topic, such as "retry requests"')
    limit_per_source: int = Field(1, ge=1, le=5)


class Match(PageEntry):
    onlyInText: NotRequired[list[str]]


class SourceMatches(TypedDict):
    source: str
    name: str
    status: Literal["matched", "no match", "index not loaded"]
    reason: NotRequired[str]
    matches: list[Match]


class Compared(TypedDict):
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
    scoped = scope(arguments.query, sources, opened.indexed_sources)
    query = parse_query(scoped.topic, WordIndex([indexed.pack for indexed in opened.indexed_sources]))
    topics = _topics(query.text, sources, opened.indexed_sources)
    platforms = scoped.named + scoped.favoured
    if platforms and set(topics[0].words) <= _platform_terms(sources) | _FRAMING_TERMS:
        found = {each.source.id: _overview(each) for each in opened.indexed_sources if each.source.id in platforms}
    else:
        found = _best(opened.indexed_sources, topics, arguments.limit_per_source)

    topic = " ".join(topics[0].words.values())
    rows = [_row(source, found.get(source.id, []), opened) for source in sources]
    matched = sum(row["status"] == "matched" for row in rows)
    message = f'"{one_line(topic)}" has a page in {matched} of {counted(len(rows), "source")}.'
    message += "" if matched else " Try other words, or search_docs for passing mentions."
    data: Compared = {
        "query": arguments.query,
        "topic": topic,
        "message": message,
        "sources": rows,
        "unverified": [{"word": word, "source": source} for word, source in scoped.unverified],
        "failedSources": failed_sources(opened.failures),
        "checked": checked(opened.indexed_sources),
    }
    notes = stale_notes(opened.indexed_sources) + [
        f'Corrected "{old}" to "{new}".' for old, new in query.corrections.items()
    ]
    notes += [
        f'Left out "{word}" as a platform, but {source} did not load, so it may be part of a feature name.'
        for word, source in dict.fromkeys(scoped.unverified)
    ]
    ending = closing(opened)
    if not matched:
        return Result(message + ending, data, notes)
    blocks = [_block(source, row, found.get(source.id, [])) for source, row in zip(sources, rows, strict=True)]
    shown = fitting(blocks, LIST_CHARS - len(ending))
    if len(shown) < len(blocks):
        shown.append(f"\n{counted(len(blocks) - len(shown), 'more source')} did not fit; lower limitPerSource.")
    return Result("\n".join([f'# "{one_line(arguments.query)}" in each source', message, *shown]) + ending, data, notes)


def _topics(text: str, sources: list[Source], indexed_sources: list[IndexedSource]) -> list[Topic]:
    """The topic as it is put, then with either side of an "a/b" or "a or b"."""
    packs, everyday = [indexed.pack for indexed in indexed_sources], _platform_terms(sources, everyday_only=True)
    topics = []
    for wording in dict.fromkeys([text, _EITHER.sub(r"\1", text), _EITHER.sub(r"\2", text)]):
        every = {word.term: word.spelling for word in content_words(wording)}
        words = {
            term: spelling
            for term, spelling in every.items()
            if spelling not in STOP_WORDS
            and (not (term in _FRAMING_TERMS or term in everyday) or _is_in_title(spelling, wording, indexed_sources))
        }
        manner = {
            word.term: match[0].lower() for match in _MANNER.finditer(wording) for word in content_words(match[1])
        }
        words = {term: manner.get(term, spelling) for term, spelling in (words or every).items()}
        topics.append(make_topic(words, packs, {*_FRAMING_TERMS, *manner}))
    return topics


def _platform_terms(sources: list[Source], *, everyday_only: bool = False) -> set[str]:
    configs = [source.configuration for source in sources if source.configuration]
    names = [name for each in configs for name in each.everyday_words + (() if everyday_only else each.platform_words)]
    return {word.term for name in names for word in content_words(name if everyday_only else f"{name} api")}


def _is_in_title(word: str, text: str, indexed_sources: list[IndexedSource]) -> bool:
    said = re.findall(r"\w+", text.lower())
    pairs = [
        f"{first} {second}"
        for first, second in pairwise(said)
        if word in (first, second) and not {first, second} & STOP_WORDS
    ]
    return any(
        pair in page.title.lower() for pair in pairs for indexed in indexed_sources for page in indexed.pack.pages
    )


def _best(indexed_sources: list[IndexedSource], topics: list[Topic], limit: int) -> dict[str, list[TopicPage]]:
    by_topic = [pages_about([indexed.pack for indexed in indexed_sources], topic, limit) for topic in topics]
    best = {}
    for indexed, *lists in zip(indexed_sources, *by_topic, strict=True):
        found: dict[str, TopicPage] = {}
        for page in sorted(chain(*lists), key=lambda page: bool(page.only_in_text)):
            found.setdefault(page.info.url, page)
        best[indexed.source.id] = list(found.values())[:limit]
    return best


def _overview(indexed: IndexedSource) -> list[TopicPage]:
    """The page at the source's root, else the one named after it, else the first introduction nearest to the root."""
    source = indexed.source

    def distance(page: PageInfo) -> tuple[bool, bool, bool, int]:
        address = page.url.rstrip("/")
        is_introduction = address.lower().endswith(("/introduction", "/intro", "/overview", "/readme"))
        return f"{address}/" != source.root, page.title != source.name, not is_introduction, address.count("/")

    return [TopicPage(min(indexed.pack.pages, key=distance), [])]


def _row(source: Source, pages: list[TopicPage], opened: Opened) -> SourceMatches:
    row: SourceMatches = {"source": source.id, "name": source.name, "status": "no match", "matches": []}
    if not any(indexed.source.id == source.id for indexed in opened.indexed_sources):
        row["status"] = "index not loaded"
        row["reason"] = next(failure.reason for failure in opened.failures if failure.source == source.id)
    for info, only_in_text in pages:
        match = cast(Match, page_entry(info, source.id))
        if only_in_text:
            match["onlyInText"] = only_in_text
        row["status"] = "matched"
        row["matches"].append(match)
    return row


def _block(source: Source, row: SourceMatches, pages: list[TopicPage]) -> str:
    lines = [
        f"- {page_link(info)}" + (f" (only in its text: {', '.join(words)})" if words else "") for info, words in pages
    ]
    reason = f": {one_line(row['reason'], 200)}" if "reason" in row else ""
    return f"\n## {source_title(source)}\n" + ("\n".join(lines) or f"({row['status']}{reason})")


TOOL = Tool(
    name="find_across_sdks",
    title="Find a topic in every source",
    description="Find the page on one topic in each source (SDK, platform), side by side, and see which have none.",
    arguments=FindAcrossSdks,
    run=find_across_sdks,
    output=Compared,
    cost=5,
)
