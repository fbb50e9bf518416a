"""What part of a page a reference names."""

from typing import NamedTuple

from docshelf.toolkit.provenance import reading_notes
from docshelf_core.errors import one_line
from docshelf_core.formats.markdown.document import Span
from docshelf_core.reader import Reading


class Selection(NamedTuple):
    """What a reference names: a page, or the section of it that its anchor does."""

    address: str
    span: Span
    notes: list[str]


def selection(reading: Reading) -> Selection:
    url, notes, whole = reading.info.url, reading_notes(reading), Span(0, len(reading.document.text))
    if not reading.anchor:
        return Selection(url, whole, notes)
    if span := reading.document.section(reading.anchor):
        return Selection(f"{url}#{one_line(reading.anchor, 300)}", span, notes)
    return Selection(
        url, whole, [*notes, f"The page has no section #{one_line(reading.anchor)}, so this is the whole page."]
    )
