"""A docset's page for `read` and `toc`: from its pack, or converted now. Neither waits for a build."""

from typing import NamedTuple

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.docset_access import one_docset
from docshelf_core.errors import NotFound, one_line
from docshelf_core.formats.markdown.document import Document
from docshelf_core.shelf import Shelf
from docshelf_core.sources.base import Page, PageInfo
from docshelf_core.sources.devdocs.source import DocsetSource


class PageArguments(Arguments):
    docset: str = Field(min_length=1, max_length=100)
    path: str = Field(max_length=1000, description="From search, toc or a link")


class DocsetPage(NamedTuple):
    source: DocsetSource
    info: PageInfo
    document: Document
    anchor: str  # what the path had after "#"

    @property
    def label(self) -> str:
        return f"{self.source.id}/{self.info.path}"

    @property
    def credit(self) -> str:
        return f"[Source: {self.info.upstream or self.info.url} · {self.source.credit}]"


def open_page(shelf: Shelf, arguments: PageArguments) -> DocsetPage:
    source = one_docset(shelf, arguments.docset)
    written, _, anchor = arguments.path.partition("#")
    paths = source.paths(written)
    if page := _packed(shelf, source, paths) or source.page(paths, shelf.job):
        return DocsetPage(source, *page, anchor)
    raise NotFound(
        f'Unknown path "{one_line(written)}" in {source.id}.{_nearest(source, written)} Use search to find a path.'
    )


def _packed(shelf: Shelf, source: DocsetSource, paths: list[str]) -> Page | None:
    indexed = shelf.runtime.packs.held(source)
    if indexed is None or indexed.head.partial:
        shelf.runtime.builder.request(source)
        return None
    pack, known = indexed.pack, source.known_path(paths)
    for path in [known] if known else paths:
        number = pack.find(source.url(path))
        if number is not None and pack.has_text(number) and (info := pack.info(number)).path == path:
            return Page(info, pack.document(number))
    return None


def _nearest(source: DocsetSource, written: str) -> str:
    """Pages spelt like it, after the entries that it names: a name is easily passed for a path."""
    from rapidfuzz import fuzz, process

    named = [source.index[match.entry].path for match in sorted(source.index.names.literal(written))[:2]]
    alike = process.extract(written.lower(), list(source.index.by_page), scorer=fuzz.ratio, limit=5, score_cutoff=50)
    paths = [
        path for path in dict.fromkeys(named + [path for path, _, _ in alike]) if path.partition("#")[0] != written
    ]
    return f" Nearest paths: {', '.join(paths[:5])}." if paths else ""
