"""remove_docset: delete an installed docset."""

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.docset_access import serves_docsets
from docshelf_core.shelf import Shelf


class RemoveDocset(Arguments):
    slug: str = Field(min_length=1, max_length=100)


def remove_docset(shelf: Shelf, arguments: RemoveDocset) -> Result:
    docsets = shelf.runtime.docsets
    pending = docsets.pending()
    source = docsets.remove(arguments.slug)
    shelf.runtime.packs.remove(source)
    listed = f"docshelf.toml lists {source.id}, so it will be installed again on its next use."
    return Result(f"Removed {source.id}.", notes=[listed] if docsets.pending() != pending else [])


TOOL = Tool(
    name="remove_docset",
    title="Remove a docset",
    description="Delete an installed docset from the cache.",
    arguments=RemoveDocset,
    run=remove_docset,
    available=serves_docsets,
    read_only=False,
    destructive=True,
)
