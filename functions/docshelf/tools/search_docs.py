"""search_docs: the best pages for a query, with the passages that answer it."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.provenance import (
    FailedSource,
    PageEntry,
    checked,
    failed_sources,
    not_loaded,
    page_entry,
    stale_notes,
)
from docshelf.toolkit.search_listing import fitted
from docshelf_core.errors import SourceError, one_line
from docshelf_core.packs.store import IndexedSource, Opened
from docshelf_core.search.coverage import plain
from docshelf_core.search.engine import Ranking, rank
from docshelf_core.search.passages import PASSAGE_CHARS, Passage, passages
from docshelf_core.search.platforms import Scope, scope
from docshelf_core.shelf import ALL, Shelf

MAX_EXCERPTS = 5
_DEFAULT_CHARS = 5000


class SearchDocs(Arguments):
    query: str = Field(min_length=1, max_length=300, description="A question, keywords or an identifier")
    source: str = Field(ALL, description="A source id or installed docset")
    limit: int = Field(8, ge=1, le=25)
    include_full_text: bool = Field(True, description="Add excerpts")
    max_chars: int | None = Field(None, ge=500, le=50_000, description="Bounds the whole answer")


class Excerpt(TypedDict):
    title: str
    url: str
    path: str
    source: str
    heading: str
    anchor: str
    excerpt: str


class Searched(TypedDict):
    query: str
    sources: list[str]


class Unverified(TypedDict):
    word: str
    source: str


class Found(TypedDict):
    results: list[PageEntry]
    excerpts: list[Excerpt]
    failedSources: list[FailedSource]
    checked: str
    searched: NotRequired[Searched]
    preferred: NotRequired[list[str]]
    unverified: NotRequired[Unverified]
    elsewhere: NotRequired[list[str]]
    notes: NotRequired[list[str]]


def search_docs(shelf: Shelf, arguments: SearchDocs) -> Result:
    sources = shelf.sources(arguments.source)
    opened = shelf.open(sources)
    scoped = scope(arguments.query, sources, opened.indexed_sources)
    indexed_sources = shelf.with_vectors(_in_scope(opened, scoped))
    ranking = rank(indexed_sources, scoped.topic, arguments.limit, shelf.semantic, scoped.favoured)

    budget = arguments.max_chars or _DEFAULT_CHARS + 250 * max(0, arguments.limit - 8)
    size = min(PASSAGE_CHARS, (budget - 300) // 5 + 40) if budget < _DEFAULT_CHARS else PASSAGE_CHARS
    count = min(arguments.limit, MAX_EXCERPTS) if arguments.include_full_text else 0
    found = passages(ranking, count, size)
    data: Found = {
        "results": [],
        "excerpts": [],
        "failedSources": failed_sources(opened.failures),
        "checked": checked(indexed_sources),
    }
    notes = stale_notes(indexed_sources) + _ranking_notes(shelf, indexed_sources, ranking)
    missed = len(indexed_sources) < len(opened.indexed_sources) and _may_be_elsewhere(ranking)
    notes += _describe_scope(data, scoped, arguments.query, indexed_sources, opened, missed)

    ending = f"\n\nChecked {data['checked']}.{_credits(ranking)}{not_loaded(opened.failures)}"
    room = budget - len(ending) - sum(len(note) + 8 for note in notes) - 60  # the 60 is for a note on an argument
    text, hits, shown = fitted(ranking.hits, found, room, len(indexed_sources) > 1)
    data["results"] = [page_entry(hit.info, hit.indexed.source.id) for hit in hits]
    data["excerpts"] = list(map(_excerpt, shown))
    if not hits:
        missing = " in the sources that loaded" if opened.failures else ""
        text = f'No page{missing} matches "{one_line(arguments.query)}". Try other words, or browse with list_docs.'
    return Result(text + ending, data, notes)


def _in_scope(opened: Opened, scoped: Scope) -> list[IndexedSource]:
    if not scoped.named:
        return opened.indexed_sources
    if not any(indexed.source.id in scoped.named for indexed in opened.indexed_sources):
        failure = next(failure for failure in opened.failures if failure.source in scoped.named)
        if not scoped.unverified:
            message = f"The query names {failure.source}, which could not be loaded: {failure.reason}. "
            raise SourceError(message + "This is an outage, not a gap in the docs.", failure.kind)
        scoped.named = []
        return opened.indexed_sources
    return [indexed for indexed in opened.indexed_sources if indexed.source.id in scoped.named + scoped.companions]


def _ranking_notes(shelf: Shelf, indexed_sources: list[IndexedSource], ranking: Ranking) -> list[str]:
    notes = []
    if corrections := ranking.query.corrections:
        notes.append("Corrected " + ", ".join(f'"{old}" to "{new}"' for old, new in corrections.items()) + ".")
    if ranking.seems_absent and ranking.hits:
        notes.append(
            "The docs may not cover this: no passage matches much of the query. These are only the nearest pages."
        )
    semantic = shelf.semantic
    if not semantic.enabled:
        notes.append("Lexical search only: the embedding model is off.")
    elif waiting := [indexed.source.id for indexed in indexed_sources if semantic.is_due(indexed)]:
        notes.append(f"Lexical search only in {', '.join(waiting)}: the model or its vectors are not ready.")
    shelf.complete &= not ranking.lacked_meaning
    return notes


def _describe_scope(
    data: Found, scoped: Scope, query: str, searched: list[IndexedSource], opened: Opened, missed: bool
) -> list[str]:
    """Record in the data how platform words changed the search, and return the same as notes."""
    notes, ids = [], [indexed.source.id for indexed in searched]
    if scoped.topic != query or len(searched) < len(opened.indexed_sources):
        data["searched"] = {"query": scoped.topic, "sources": ids}
        if len(opened.indexed_sources) > 1:
            notes.append(f'The query names a platform: searched {", ".join(ids)} for "{one_line(scoped.topic)}".')
    if scoped.favoured and len(searched) > 1:
        data["preferred"] = scoped.favoured
        notes.append(f"Ranked {', '.join(scoped.favoured)} higher, for a word in the query.")
    for word, source in scoped.unverified[:1]:
        data["unverified"] = {"word": word, "source": source}
        notes.append(
            f'Left out "{word}" as a platform, but {source} did not load, so it may be part of a feature name.'
        )
    others = [indexed for indexed in opened.indexed_sources if indexed.source.id not in ids]
    if missed and (elsewhere := _titled_with(others, scoped.topic)):
        data["elsewhere"] = elsewhere
        notes.append(f"These sources have a page on the topic: {', '.join(elsewhere)}.")
    return notes


def _may_be_elsewhere(ranking: Ranking) -> bool:
    """Nothing matched well, or the topic is a short name that none of the best pages is titled or described with."""
    if ranking.seems_absent or not ranking.hits:
        return True
    abouts = [plain(f"{hit.info.title} {hit.info.description}") for hit in ranking.hits[:3]]
    return len(ranking.query.spoken) <= 2 and not any(
        all(word in about for word in ranking.needles) for about in abouts
    )


def _titled_with(indexed_sources: list[IndexedSource], topic: str) -> list[str]:
    """The sources whose best page for a topic has its rarest word in the title."""
    ranking = rank(indexed_sources, topic, 25)
    rarest = max(ranking.needles, key=ranking.needles.__getitem__, default="")
    best = {hit.indexed.source.id: hit for hit in reversed(ranking.hits)}
    ids = [indexed.source.id for indexed in indexed_sources]
    return [source for source in ids if source in best and rarest in plain(best[source].info.title)]


def _credits(ranking: Ranking) -> str:
    credits = dict.fromkeys(hit.indexed.source.credit for hit in ranking.hits)
    return "".join(f" {credit.rstrip('.')}." for credit in credits if credit)


def _excerpt(passage: Passage) -> Excerpt:
    info = passage.hit.info
    return {
        "title": info.title,
        "url": info.url,
        "path": info.path,
        "source": passage.hit.indexed.source.id,
        "heading": passage.heading,
        "anchor": passage.anchor,
        "excerpt": passage.text,
    }


TOOL = Tool(
    name="search_docs",
    title="Search the docs",
    description=(
        "Search the documentation; start here. Returns the best pages with the passages that answer, "
        "and URLs with anchors for read_doc. A platform named in the query narrows the search."
    ),
    arguments=SearchDocs,
    run=search_docs,
    output=Found,
    cost=5,
)
