"""read: a docset's page, or one entry on it with its explanation."""

from pydantic import Field

from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.docset_access import FIRST_USE_SECONDS, serves_docsets
from docshelf.toolkit.docset_pages import PageArguments, open_page
from docshelf.toolkit.paging import cut
from docshelf_core.errors import BadInput, one_line
from docshelf_core.shelf import Shelf

PART_CHARS = 8000


class Read(PageArguments):
    offset: int = Field(0, ge=0)


def read(shelf: Shelf, arguments: Read) -> Result:
    page, offset, notes = open_page(shelf, arguments), arguments.offset, []
    text = page.document.text
    if page.anchor and (span := page.document.section(page.anchor)):
        text = page.document.text_of(span)
    elif page.anchor:
        notes.append(
            f'No anchor "{one_line(page.anchor)}" on {page.label}, so this is the whole page. toc lists anchors.'
        )
    text = text.replace(f"]({page.source.root}", "](").rstrip()  # here the docset is named, so a path is enough
    if offset and offset >= len(text):
        raise BadInput(f"offset {offset} is past the end of {page.label} ({len(text)} chars).")
    end = cut(text, offset, PART_CHARS)
    answer = f"{text[offset:end].rstrip() if text else f'(empty page: {page.label})'}\n\n{page.credit}"
    if end < len(text):
        answer += f"\n[truncated — call read again with offset={end} for more ({len(text)} chars total)]"
    return Result(answer, notes=notes)


TOOL = Tool(
    name="read",
    title="Read a docset page",
    description="Read a docset page as Markdown, in parts of 8,000 characters. path#anchor gives only that entry.",
    arguments=Read,
    run=read,
    available=serves_docsets,
    local_seconds=FIRST_USE_SECONDS,
)
