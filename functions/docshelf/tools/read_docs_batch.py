"""read_docs_batch: up to twenty pages in one answer."""

from typing import Annotated

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.bundle import DEFAULT_CHARS, MOST_CHARS, Item, bundle, read_each
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.selection import selection
from docshelf_core.errors import BadInput, one_line
from docshelf_core.reader import Reading
from docshelf_core.shelf import Shelf


class ReadDocsBatch(Arguments):
    """The arguments of `read_docs_batch`."""

    urls: list[Annotated[str, Field(min_length=1, max_length=500)]] = Field(min_length=1, max_length=20)
    max_chars: int = Field(DEFAULT_CHARS, ge=1000, le=MOST_CHARS)


def read_docs_batch(shelf: Shelf, arguments: ReadDocsBatch) -> Result:
    distinct = list(dict.fromkeys(arguments.urls))
    outcomes = dict(zip(distinct, read_each(shelf, distinct, shelf.read), strict=True))
    items = []
    numbers: dict[str, int] = {}
    for number, reference in enumerate(arguments.urls, 1):
        outcome = outcomes[reference]
        address = selection(outcome).address if isinstance(outcome, Reading) else reference
        first = numbers.setdefault(address, number)
        if not isinstance(outcome, Reading) and not address.startswith("/"):
            address = address.rpartition("@")[2]  # What stands before the @ may be a password.
            reference = address if isinstance(outcome, BadInput) else reference
        heading = f"# Document {number}: {one_line(address, 600)}"
        items.append(Item(heading, reference, outcome if first == number else f"(The same as document {first}.)"))
    return Result(bundle(items, arguments.max_chars))


TOOL = Tool(
    name="read_docs_batch",
    title="Read several pages",
    description="Read up to 20 pages or #sections at once. They share maxChars; a cut one says how to continue.",
    arguments=ReadDocsBatch,
    run=read_docs_batch,
)
