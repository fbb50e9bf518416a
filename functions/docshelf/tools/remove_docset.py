"""remove_docset: delete an installed docset."""

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.named_pages import serves_docsets
from docshelf_core.shelf import Shelf


class RemoveDocset(Arguments):
    """The arguments of `remove_docset`."""

    slug: str = Field(min_length=1, max_length=100)


def remove_docset(shelf: Shelf, arguments: RemoveDocset) -> Result:
    docsets = shelf.docsets
    pending = docsets.pending()
    source, is_deleted = docsets.remove(arguments.slug)
    notes = []
    if is_deleted:
        shelf.remove_pack(source)
    else:
        notes.append("Another project uses it, so its files stay in the cache.")
    if docsets.pending() != pending or source in docsets.sources():
        notes.append(f"docshelf.toml lists {source.id}, so it will be installed again on its next use.")
    return Result(f"Removed {source.id}.", notes=notes)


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
