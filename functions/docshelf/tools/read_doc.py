"""read_doc: one page, or one section of it."""

import time

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import cut
from docshelf.toolkit.provenance import moment, set_apart, source_line
from docshelf.toolkit.selection import selection
from docshelf_core.errors import BadInput
from docshelf_core.formats.markdown.document import Document, Span
from docshelf_core.shelf import Shelf

_OUTLINE_CHARS = 1500
_RECENTLY_SECONDS = 3600


class ReadDoc(Arguments):
    """The arguments of `read_doc`."""

    url: str = Field(min_length=1, max_length=500, description="URL or path; add #anchor for one section")
    offset: int = Field(0, ge=0)
    max_chars: int = Field(24_000, ge=1, le=50_000)
    revision: str = Field("", max_length=64, description="From the previous part, to detect a changed page")


def read_doc(shelf: Shelf, arguments: ReadDoc) -> Result:
    reading = shelf.read(arguments.url)
    address, span, notes = selection(reading)
    document, offset, what = reading.document, arguments.offset, "page" if address == reading.info.url else "section"

    if offset and arguments.revision and arguments.revision != document.revision:
        notes.append("The page changed since the part that you read, so this starts again from offset 0.")
        offset = 0
    elif offset and not arguments.revision and time.time() - (reading.changed_at or 0) < _RECENTLY_SECONDS:
        when = moment(reading.changed_at or 0)
        notes.append(f"The page changed at {when}. If you read its start before then, start again from offset 0.")

    text = document.text_of(span)
    if offset and offset >= len(text):
        raise BadInput(f"{address}: offset {offset} is beyond the end of the {what} ({len(text)} characters).")
    end = cut(text, offset, arguments.max_chars)
    lines = [f"# Document: {address}", _range_note(what, offset, end, len(text), document), source_line(reading)]
    if end < len(text) and not offset:
        lines += _outline(document, span)
    return Result("\n".join([*lines, set_apart(text[offset:end], document.revision)]), notes=notes)


def _range_note(what: str, start: int, end: int, length: int, document: Document) -> str:
    if not start and end == length:
        return f"(Complete {what}: {length} characters.)"
    rest = "This is the last part"
    if end < length:
        rest = f'{length - end} remain: call again with offset: {end}, revision: "{document.revision}"'
    return f"(Showing characters {start}–{end} of {length}. {rest}.)"


def _outline(document: Document, span: Span) -> list[str]:
    """The anchors of as many levels of headings as fit."""
    headings = [heading for heading in document.headings if span.start < heading.start < span.end]
    shown = ""
    for level in sorted({heading.level for heading in headings}):
        anchors = " ".join(f"#{heading.anchor}" for heading in headings if heading.level <= level)
        if len(anchors) > _OUTLINE_CHARS:
            shown = shown or anchors[:_OUTLINE_CHARS].rpartition(" ")[0] + " …"
            break
        shown = anchors
    return [f"Headings (add one to the URL to read only its section): {shown}"] if shown else []


TOOL = Tool(
    name="read_doc",
    title="Read a page",
    description="Read a documentation page as Markdown. A long page comes in parts, and says how to continue.",
    arguments=ReadDoc,
    run=read_doc,
)
