"""list_docsets: what is installed, or what DevDocs offers."""

from collections.abc import Sequence

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.named_pages import FIRST_USE_SECONDS, serves_docsets, unavailable_notes
from docshelf_core.errors import BadInput, one_line
from docshelf_core.shelf import Shelf
from docshelf_core.sources.devdocs.catalog import Docset, filtered

CATALOG_ROWS = 30


class ListDocsets(Arguments):
    """The arguments of `list_docsets`."""

    installed: bool = True
    filter: str = Field("", max_length=100)


def list_docsets(shelf: Shelf, arguments: ListDocsets) -> Result:
    notes, words = unavailable_notes(shelf), arguments.filter
    if arguments.installed:
        if others := ", ".join(source.id for source in shelf.docsets.others()):
            notes.append(f"Other projects have {one_line(others, 600)}, which a call can name.")
        if found := filtered([source.docset for source in shelf.docsets.sources()], words):
            return Result(_table(found), notes=notes)
        matching = f' matching "{one_line(words)}"' if words else ""
        advice = "Use list_docsets with installed=false and a filter to find one, then install_docset."
        return Result(f"No installed docsets{matching} in {shelf.cache_place}. {advice}", notes=notes)

    if not words:
        raise BadInput("filter is required when installed=false (the catalog has 800+ docsets).")
    catalog = shelf.docsets.catalog(shelf.job)
    if catalog.stale:
        shelf.complete = False
        notes.append(f"This is a stale copy of the catalog: {catalog.stale}")
    if not (found := filtered(catalog.docsets, words)):
        return Result(f'No catalog docsets match "{one_line(words)}".', notes=notes)
    more = f"\n[{len(found) - CATALOG_ROWS} more — use a narrower filter]" if len(found) > CATALOG_ROWS else ""
    return Result(_table(found[:CATALOG_ROWS]) + more, notes=notes)


def _table(docsets: Sequence[Docset]) -> str:
    return "slug\tname\trelease" + "".join(f"\n{each.slug}\t{each.name}\t{each.release or '-'}" for each in docsets)


TOOL = Tool(
    name="list_docsets",
    title="List docsets",
    description="List the installed DevDocs docsets, or with installed=false and a filter, those in the catalog.",
    arguments=ListDocsets,
    run=list_docsets,
    available=serves_docsets,
    local_seconds=FIRST_USE_SECONDS,
)
