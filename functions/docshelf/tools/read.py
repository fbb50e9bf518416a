"""read: a page of one source, or one entry on it with its explanation."""

from pydantic import Field

from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import cut
from docshelf.toolkit.named_pages import (
    FIRST_USE_SECONDS,
    PageArguments,
    credit_line,
    open_page,
    page_path,
    serves_docsets,
)
from docshelf.toolkit.provenance import reading_notes
from docshelf_core.errors import BadInput, one_line
from docshelf_core.shelf import Shelf

PART_CHARS = 8000


class ReadArguments(PageArguments):
    """The arguments of `read`."""

    offset: int = Field(0, ge=0)


def read(shelf: Shelf, arguments: ReadArguments) -> Result:
    reading, offset = open_page(shelf, arguments), arguments.offset
    document, notes = reading.document, reading_notes(reading)
    label = f"{reading.source.id}/{page_path(reading)}"
    span = document.section(reading.anchor) if reading.anchor else None
    if reading.anchor and span is None:
        notes.append(
            f'No anchor "{one_line(reading.anchor)}" on {label}, so this is the whole page. toc lists anchors.'
        )
    text = document.text_of(span) if span else document.text
    text = text.replace(f"]({reading.source.root}", "](").rstrip()  # The call names the source, so a path is enough.
    if offset and offset >= len(text):
        raise BadInput(f"offset {offset} is past the end of {label} ({len(text)} chars).")
    end = cut(text, offset, PART_CHARS)
    part = text[offset:end].rstrip() if text else f"(empty page: {label})"
    answer = f"{part}\n\n{credit_line(reading)}"
    if end < len(text):
        answer += f"\n[truncated — call read again with offset={end} for more ({len(text)} chars total)]"
    return Result(answer, notes=notes)


TOOL = Tool(
    name="read",
    title="Read a page by its path",
    description="Read a page as Markdown, in parts of 8,000 characters. path#anchor gives only that entry.",
    arguments=ReadArguments,
    run=read,
    available=serves_docsets,
    local_seconds=FIRST_USE_SECONDS,
)
