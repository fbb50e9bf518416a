"""search_docs: the best pages for a query, with the passages that answer it."""

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.provenance import some_names, stale_notes
from docshelf.toolkit.search_listing import Budget, Found, Routing, SearchListing
from docshelf_core.errors import one_line
from docshelf_core.search.pipeline import Search, search
from docshelf_core.search.semantic import SemanticSearch
from docshelf_core.shelf import ALL, Shelf

_DEFAULT_CHARS, _DEFAULT_LIMIT, _DEFAULT_PASSAGES = 6000, 8, 5
_CHARS_FOR_A_RESULT = 250  # For each one past the default limit.
_CHARS_FOR_A_PASSAGE = 1800  # A larger budget has one more passage for each of these.
_NOT_COVERED_CHARS = 1800
_MOST_SOURCE_NOTES = 3


class SearchDocs(Arguments):
    """The arguments of `search_docs`."""

    query: str = Field(min_length=1, description="A question, keywords, an exact name or a pasted error")
    source: list[str] = Field(
        default_factory=list, max_length=50, description="Source ids, docsets or packages. Default: all"
    )
    limit: int = Field(_DEFAULT_LIMIT, ge=1, le=25)
    include_full_text: bool = Field(True, description="Add excerpts")
    max_chars: int | None = Field(None, ge=500, le=50_000, description="Bounds the whole answer")


def search_docs(shelf: Shelf, arguments: SearchDocs) -> Result:
    names = [name.strip() for listed in arguments.source for name in listed.split(",") if name.strip()]
    found = search(shelf, arguments.query, [] if [name.lower() for name in names] == [ALL] else names, arguments.limit)
    notes = stale_notes(found.searched) + _match_notes(found) + _source_notes(found)
    hints = _routing_hints(found) + _model_hints(found, shelf.semantic)
    listing = SearchListing(found, _routing(found), notes, hints)
    text = listing.fit(_budget(arguments, found))
    return Result(text, listing.data(), listing.notes + listing.hints)


def _budget(arguments: SearchDocs, found: Search) -> Budget:
    characters = arguments.max_chars or _DEFAULT_CHARS + _CHARS_FOR_A_RESULT * max(0, arguments.limit - _DEFAULT_LIMIT)
    passages = min(arguments.limit, _DEFAULT_PASSAGES)
    if arguments.max_chars:
        passages = max(passages, characters // _CHARS_FOR_A_PASSAGE)
    elif found.ranking.seems_absent:
        characters, passages = _NOT_COVERED_CHARS, 1
    characters -= sum(len(f"Note: {note}\n") for note in arguments.notes)
    return Budget(characters, passages if arguments.include_full_text else 0, arguments.max_chars is not None)


def _match_notes(found: Search) -> list[str]:
    """What the docs lack of the query."""
    ranking, notes = found.ranking, []
    corrections = [f'"{one_line(old, 60)}" to "{new}"' for old, new in ranking.query.corrections.items()]
    if corrections:
        notes.append(f"Corrected {', '.join(corrections[:5])}.")
    if ranking.query.unknown_names and ranking.hits:
        names = [f'"{one_line(name, 60)}"' for name in ranking.query.unknown_names.values()]
        notes.append(f"No page that was searched has {some_names(names)}.")
    if ranking.seems_absent and ranking.hits:
        notes.append("The docs may not cover this. These are only the nearest pages.")
    if found.not_covering:
        notes.append(f"{some_names(found.not_covering)} may not cover this, so all sources were searched.")
    if found.elsewhere:
        notes.append(f"These sources have a page on the topic: {some_names(found.elsewhere)}.")
    for word, source in found.route.platforms.unverified[:1]:
        notes.append(unverified_note(word, source))
    return notes


def unverified_note(word: str, source: str) -> str:
    return f'Left out "{word}" as a platform, but {source} did not load, so it may be part of a feature name.'


def _source_notes(found: Search) -> list[str]:
    """What the source of the best page says of itself, and so do those of a narrow search."""
    speaking = [hit.indexed for hit in found.ranking.hits[:1]]
    if len(found.searched) <= _MOST_SOURCE_NOTES:
        speaking += found.searched
    notes = [one_line(note, 300) for indexed in speaking for note in indexed.pack.notes]
    return list(dict.fromkeys(notes))[:_MOST_SOURCE_NOTES]


def _routing(found: Search) -> Routing:
    route = found.route
    routing: Routing = {}
    if route.topic != found.query or (route.is_chosen or route.platforms.others):
        ids = [indexed.source.id for indexed in found.searched]
        routing["searched"] = {"query": one_line(route.topic, 300), "sources": ids}
    if route.favoured and len(found.searched) > 1:
        routing["preferred"] = sorted(route.favoured)
    for word, source in route.platforms.unverified[:1]:
        routing["unverified"] = {"word": word, "source": source}
    if found.elsewhere:
        routing["elsewhere"] = found.elsewhere
    return routing


def _routing_hints(found: Search) -> list[str]:
    route, hints = found.route, []
    ids = [indexed.source.id for indexed in found.searched]
    is_narrowed = found.is_named and len(ids) < len(found.sources)
    if is_narrowed and not route.preferred:
        hints.append(f"Searched only {some_names(ids)}, going by the names in the query.")
    if route.favoured and len(ids) > 1:
        narrowing = ", and left out the other platforms" if is_narrowed and route.preferred else ""
        hints.append(f"Ranked {some_names(sorted(route.favoured))} higher, which the query seems to mean{narrowing}.")
    if not found.is_named and (found.ranking.seems_absent or not found.ranking.hits):
        hints.append("For a library that was not searched, pass source pypi:NAME or npm:NAME.")
    return hints


def _model_hints(found: Search, semantic: SemanticSearch) -> list[str]:
    if not semantic.enabled:
        return [f"Lexical search only: {semantic.why_off}."]
    waiting = [indexed.source.id for indexed in found.searched if semantic.is_due(indexed)]
    return [f"Lexical search only in {some_names(waiting)}: the model or its vectors are not ready."] if waiting else []


TOOL = Tool(
    name="search_docs",
    title="Search the docs",
    description=(
        "Search the documentation; start here. Returns the sections that answer, with URLs for read_doc. "
        "A product named in the query chooses its docs. source can be any package, at the version in use: "
        "pypi:httpx, npm:zod, or npm:zod@3.23.8 for another."
    ),
    arguments=SearchDocs,
    run=search_docs,
    output=Found,
    cost=5,
)
