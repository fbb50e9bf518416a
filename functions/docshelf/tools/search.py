"""search: symbols by name, or else sections whose text matches."""

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.named_pages import FIRST_USE_SECONDS, serves_docsets, source_ids, symbol_path, unavailable_notes
from docshelf.toolkit.provenance import chosen_version, not_loaded, stale_notes
from docshelf_core.errors import NotFound, SourceError, one_line
from docshelf_core.packs.names import Fit, search_names
from docshelf_core.packs.store import IndexedSource, Opened
from docshelf_core.search.hits import Hit
from docshelf_core.search.ranking import rank
from docshelf_core.shelf import Shelf
from docshelf_core.sources.base import Source, Symbol

_TEXT_ROWS = 10  # Past these, passages only share a word with the query.
_ROWS_PER_PAGE = 4
_PAGE_SHARE, _API_FAVOUR = 0.25, 1.2
_FAILURES_SHOWN = 3
_FEW_SOURCES = 8


class SearchArguments(Arguments):
    """The arguments of `search`."""

    query: str = Field(min_length=1, max_length=300)
    docsets: list[str] = Field([], max_length=50, description="Or any sources. Default: all")
    limit: int = Field(20, ge=1, le=100)


def search(shelf: Shelf, arguments: SearchArguments) -> Result:
    notes, query, limit = unavailable_notes(shelf), arguments.query, arguments.limit
    sources = _chosen(shelf, arguments.docsets, notes)
    named = [indexed for indexed in _with_names(shelf, sources, notes) if indexed.pack.symbols]
    if len(named) > _FEW_SOURCES:
        # Forgiving search loads all of a source's names, which is not worth it beside one that has this very name.
        named = [indexed for indexed in named if indexed.pack.symbols.named(query)] or named
    matches = search_names([indexed.pack.symbols.fuzzy_index(indexed.source.root) for indexed in named], query)
    rows = []
    for match, position in matches[: 2 * limit + 1]:  # A source can list a name twice.
        rows.append(_row(named[position].source, named[position].pack.symbols.matched(match.entry)))
    notes += stale_notes(named)

    best, remarks = matches[0][0].fit if matches else None, []
    if best is Fit.TYPO:
        remarks.append("[no name is spelt that way — these are the nearest]")
    elif (best is None or best >= Fit.INSIDE) and (from_text := _text_rows(shelf, sources, query, notes)):
        rows = rows + from_text if best is not None and best < Fit.ABBREVIATION else from_text + rows
        remarks.append(f"[{'no' if best is None else 'no close'} name matches, so page text was searched]")
    rows, notes = list(dict.fromkeys(rows)), list(dict.fromkeys(notes))
    if not rows and shelf.complete:
        shelf.record_gap(query, [source.id for source in sources] if arguments.docsets else ())
    if not rows:
        ids = one_line(", ".join(chosen_version(source) or source.id for source in sources), 1000)
        message = f'No matches for "{one_line(query)}" in: {ids}. Try a shorter query or another docset.'
        return Result(message, notes=notes)
    if len(rows) > limit:
        remarks.append(f"[showing {limit} — call search again with a higher limit for more]")
    shown = {row.partition("\t")[0] for row in rows[:limit]}
    remarks += [f"[{chosen_version(each)}]" for each in sources if each.id in shown and chosen_version(each)]
    return Result("\n".join(["slug\ttype\tname\tpath", *rows[:limit], *remarks]), notes=notes)


def _chosen(shelf: Shelf, names: list[str], problems: list[str]) -> list[Source]:
    found = {name: shelf.namesakes(name) for name in names if name}
    if missing := ", ".join(one_line(name) for name, sources in found.items() if not sources):
        raise NotFound(" ".join([f"Not installed: {missing}. Installed: {source_ids(shelf)}.", *problems]))
    if sources := [source for sources in found.values() for source in sources] or shelf.listed.sources:
        return list(dict.fromkeys(sources))
    refusal = f"No docsets installed in {shelf.cache_place} for this project. Install one first with install_docset."
    raise NotFound(" ".join([refusal, *problems]))


def _with_names(shelf: Shelf, sources: list[Source], notes: list[str]) -> list[IndexedSource]:
    """Their packs, without waiting for any text that the names do not need."""
    found = {source: shelf.outline(source) for source in sources}
    # Few sites have symbols. Beside sources that do, a site is checked only if it is known to have some.
    skips_sites = any(found.values())
    unopened = [
        source
        for source, indexed in found.items()
        if indexed is None and not (skips_sites and source.expires and not _may_have_symbols(shelf, source))
    ]
    if unopened:
        try:
            opened = shelf.open(unopened)
        except SourceError as error:
            if not skips_sites:
                raise
            shelf.complete = False
            notes.append(str(error))
        else:
            found |= {indexed.source: indexed for indexed in opened.indexed_sources}
            notes += _not_loaded_notes(opened)
    return list(filter(None, found.values()))


def _not_loaded_notes(opened: Opened) -> list[str]:
    return not_loaded([failure for failure in opened.failures if failure.part == "index"]).strip().splitlines()


def _may_have_symbols(shelf: Shelf, source: Source) -> bool:
    if source.version:
        return True
    indexed = shelf.held(source)
    return indexed is not None and bool(indexed.pack.symbols)


def _text_rows(shelf: Shelf, sources: list[Source], query: str, notes: list[str]) -> list[str]:
    try:
        opened = shelf.open(sources)
    except SourceError as error:
        shelf.complete = False
        notes.append(f"Only names were searched. {error}")
        return []
    notes += _not_loaded_notes(opened)
    for failure in [each for each in opened.failures if each.part != "index"][:_FAILURES_SHOWN]:
        notes.append(f"Only names were searched in {failure.source}: {one_line(failure.reason, 300)}")
    notes += stale_notes(opened.indexed_sources)
    ranking = rank(shelf.with_vectors(opened.indexed_sources), query, 2 * _TEXT_ROWS, shelf.semantic)
    if ranking.seems_absent:
        return []
    scored = [row for hit in ranking.hits for row in _scored_rows(hit)]
    return list(dict.fromkeys(row for _, row in sorted(scored, key=lambda each: -each[0])))[:_TEXT_ROWS]


def _scored_rows(hit: Hit) -> list[tuple[float, str]]:
    """A page's best sections. Someone who searches for names wants API entries more than prose about them."""
    source, pack, info = hit.indexed.source, hit.indexed.pack, hit.info
    symbols = {symbol.anchor: symbol for symbol in pack.symbols.on_page(info.url)}
    rows = []
    for chunk_id, fit in hit.chunks.items():
        chunk = pack.chunk(chunk_id)
        score = (1 - _PAGE_SHARE) * fit + _PAGE_SHARE * hit.score
        symbol = symbols.get(chunk.anchor)
        if symbol and " " not in symbol.name:
            rows.append((score * _API_FAVOUR, _row(source, symbol)))
        else:
            name = " › ".join(filter(None, [info.title, one_line(chunk.heading.rpartition(" › ")[2], 80)]))
            rows.append((score, _row(source, Symbol(name, info.url, chunk.anchor, info.section))))
    return sorted(rows, reverse=True)[:_ROWS_PER_PAGE]


def _row(source: Source, symbol: Symbol) -> str:
    return f"{source.id}\t{one_line(symbol.kind) or '-'}\t{one_line(symbol.name, 300)}\t{symbol_path(source, symbol)}"


TOOL = Tool(
    name="search",
    title="Search by name",
    description=(
        "Find an API name in docsets, packages and other sources. Forgives typos, and searches page text if no name "
        "matches. Pass a row's slug and path to read."
    ),
    arguments=SearchArguments,
    run=search,
    available=serves_docsets,
    cost=2,
    local_seconds=FIRST_USE_SECONDS,
)
