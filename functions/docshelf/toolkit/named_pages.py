"""What `search`, `read` and `toc` share. They name a source and a path in it, as devdocs-mcp's tools do."""

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.provenance import moment
from docshelf_core.config.schema import Config
from docshelf_core.errors import BadInput, NotFound, one_line
from docshelf_core.packs.store import IndexedSource
from docshelf_core.reader import Reading
from docshelf_core.shelf import Shelf
from docshelf_core.sources.base import Source, Symbol

FIRST_USE_SECONDS = 600  # A call may have to install what the configuration lists.
_SOURCES_CHARS = 1000


class PageArguments(Arguments):
    """Names one page, or a part of it."""

    docset: str = Field(min_length=1, max_length=300, description="Or any source")
    path: str = Field(max_length=1000, description="From search, toc or a link")


def serves_docsets(config: Config) -> bool:
    return config.devdocs


def unavailable_notes(shelf: Shelf) -> list[str]:
    """Install what the configuration lists, and give a note on each that failed."""
    shelf.expires_soon()
    unavailable = shelf.listed.unavailable
    if unavailable:
        shelf.complete = False
    return [
        f"{one_line(name)}, listed in docshelf.toml, could not be installed: {reason}"
        for name, _, reason, _ in unavailable[:3]
    ]


def source_ids(shelf: Shelf) -> str:
    return one_line(", ".join(source.id for source in shelf.listed.sources), _SOURCES_CHARS) or "(none)"


def sources_named(shelf: Shelf, name: str) -> list[Source]:
    shelf.expires_soon()
    if sources := shelf.namesakes(name):
        return sources
    refusal = f'Docset "{one_line(name)}" is not installed. Installed: {source_ids(shelf)}. Use install_docset.'
    raise NotFound(" ".join([refusal, *unavailable_notes(shelf)]))


def open_page(shelf: Shelf, arguments: PageArguments) -> Reading:
    """Where a folder and a docset share the name, the page is looked for in both."""
    sources = sources_named(shelf, arguments.docset)
    for source in sources:
        shelf.build_later(source)
        try:
            return shelf.read(arguments.path, [source])
        except BadInput:
            continue
    written = arguments.path.partition("#")[0]
    nearest = _nearest(names_of(shelf, sources[0]), written)
    raise NotFound(f'Unknown path "{one_line(written)}" in {sources[0].id}.{nearest} Use search to find a path.')


def names_of(shelf: Shelf, source: Source) -> IndexedSource:
    """A pack that has the source's titles and symbols, as soon as there can be one."""
    return shelf.outline(source) or shelf.open([source]).indexed_sources[0]


def page_path(reading: Reading) -> str:
    return reading.source.short_path(reading.info.url)


def symbol_path(source: Source, symbol: Symbol) -> str:
    return source.short_path(symbol.page) + (f"#{symbol.anchor}" if symbol.anchor else "")


def credit_line(reading: Reading) -> str:
    source, info = reading.source, reading.info
    if source.expires or source.is_watched:
        parts = info.url, source.credit, f"checked {moment(reading.checked_at)}"
        return f"[Source: {' · '.join(filter(None, parts))}]"
    return f"[Source: {info.upstream or info.url} · {source.credit or source.name}]"


def _nearest(indexed: IndexedSource, written: str) -> str:
    """Pages that are spelt like it. Symbols of that name come first, since a name is easily passed for a path."""
    from rapidfuzz import fuzz, process

    source, pack = indexed.source, indexed.pack
    named = [symbol_path(source, symbol) for symbol in pack.symbols.named(written)[:2]]
    known = [source.short_path(page.url) for page in pack.pages]
    alike = [path for path, _, _ in process.extract(written.lower(), known, scorer=fuzz.ratio, score_cutoff=50)]
    paths = [path for path in dict.fromkeys(named + alike) if path.partition("#")[0] != written]
    return f" Nearest paths: {', '.join(paths[:5])}." if paths else ""
