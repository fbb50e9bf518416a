"""search: entries of the installed docsets by name, or else passages of their pages."""

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.docset_access import FIRST_USE_SECONDS, cache_place, installed_slugs, prepare, serves_docsets
from docshelf_core.errors import NotFound, SourceError, one_line
from docshelf_core.packs.names import Fit, search_names
from docshelf_core.search.engine import Hit, rank
from docshelf_core.shelf import Shelf
from docshelf_core.sources.devdocs.archive import Entry
from docshelf_core.sources.devdocs.source import DocsetSource

_TEXT_ROWS = 10  # past these, passages only share a word with the query
_ROWS_PER_PAGE = 4
_PAGE_SHARE, _API_FAVOUR = 0.25, 1.2


class Search(Arguments):
    query: str = Field(min_length=1, max_length=300)
    docsets: list[str] = Field([], max_length=50, description="Default: all installed")
    limit: int = Field(20, ge=1, le=100)


def search(shelf: Shelf, arguments: Search) -> Result:
    notes, query, limit = prepare(shelf), arguments.query, arguments.limit
    sources = _chosen(shelf, arguments.docsets, notes)
    matches = search_names([source.index.names for source in sources], query)
    wanted = matches[: 2 * limit + 1]  # an index can list an entry twice
    rows = [_row(sources[position], sources[position].index[match.entry]) for match, position in wanted]
    best, remarks = matches[0][0].fit if matches else None, []
    if best is Fit.TYPO:
        remarks.append("[no name is spelt that way — these are the nearest]")
    elif (best is None or best >= Fit.INSIDE) and (from_text := _text_rows(shelf, sources, query, notes)):
        rows = rows + from_text if best is not None and best < Fit.ABBREVIATION else from_text + rows
        remarks.append(f"[{'no' if best is None else 'no close'} name matches, so page text was searched]")
    rows = list(dict.fromkeys(rows))
    if not rows:
        slugs = ", ".join(source.id for source in sources)
        return Result(
            f'No matches for "{one_line(query)}" in: {slugs}. Try a shorter query or another docset.', notes=notes
        )
    if len(rows) > limit:
        remarks.append(f"[showing {limit} — call search again with a higher limit for more]")
    return Result("\n".join(["slug\ttype\tname\tpath", *rows[:limit], *remarks]), notes=notes)


def _chosen(shelf: Shelf, names: list[str], problems: list[str]) -> list[DocsetSource]:
    docsets = shelf.runtime.docsets
    found = {name: docsets.find(name) for name in names if name}
    if missing := ", ".join(one_line(name) for name, source in found.items() if source is None):
        raise NotFound(" ".join([f"Not installed: {missing}. Installed: {installed_slugs(shelf)}.", *problems]))
    if sources := list(dict.fromkeys(filter(None, found.values()))) or docsets.sources():
        return sources
    refusal = f"No docsets installed in {cache_place(shelf)}. Install one first with install_docset."
    raise NotFound(" ".join([refusal, *problems]))


def _text_rows(shelf: Shelf, sources: list[DocsetSource], query: str, notes: list[str]) -> list[str]:
    try:
        opened = shelf.open(list(sources))
    except SourceError as error:
        shelf.complete = False
        notes.append(f"Only names were searched. {error}")
        return []
    notes += [f"Only names were searched in {failure.source}: {failure.reason}" for failure in opened.failures]
    ranking = rank(shelf.with_vectors(opened.indexed_sources), query, 2 * _TEXT_ROWS, shelf.runtime.semantic)
    if ranking.seems_absent:
        return []
    by_id = {source.id: source for source in sources}
    scored = [row for hit in ranking.hits for row in _scored_rows(by_id[hit.indexed.source.id], hit)]
    return list(dict.fromkeys(row for _, row in sorted(scored, key=lambda each: -each[0])))[:_TEXT_ROWS]


def _scored_rows(source: DocsetSource, hit: Hit) -> list[tuple[float, str]]:
    """A page's best sections. Who searches for names wants API entries more than prose about them."""
    info, rows = hit.info, []
    entries = {entry.path: entry for entry in source.index.on(info.path)}
    for chunk_id, fit in hit.chunks.items():
        chunk = hit.indexed.pack.chunk(chunk_id)
        path = f"{info.path}#{chunk.anchor}" if chunk.anchor else info.path
        score = (1 - _PAGE_SHARE) * fit + _PAGE_SHARE * hit.score
        if (entry := entries.get(path)) and " " not in entry.name:
            rows.append((score * _API_FAVOUR, _row(source, entry)))
        else:
            name = " › ".join(filter(None, [info.title, one_line(chunk.heading.rpartition(" › ")[2], 80)]))
            rows.append((score, _row(source, Entry(name, path, info.section))))
    return sorted(rows, reverse=True)[:_ROWS_PER_PAGE]


def _row(source: DocsetSource, entry: Entry) -> str:
    return f"{source.id}\t{entry.type or '-'}\t{entry.name}\t{entry.path}"


TOOL = Tool(
    name="search",
    title="Search docsets by name",
    description=(
        "Find an API name in the installed DevDocs docsets. Forgives typos, and searches page text if no name matches. "
        "Pass a row's slug and path to read."
    ),
    arguments=Search,
    run=search,
    available=serves_docsets,
    cost=2,
    local_seconds=FIRST_USE_SECONDS,
)
