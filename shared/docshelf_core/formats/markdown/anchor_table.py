"""A comment at the end of converted Markdown, which says what stretch of the text each anchor names.

Markdown itself cannot say where an API entry ends, or give a table's row an id. With this table, a converted page can
be stored as plain text and lose neither. Offsets count back from the comment, so text may be put before the page.
"""

import json
from collections.abc import Mapping

from docshelf_core.formats.markdown.document import Span

_OPENING = "\n<!-- docshelf anchors v1 "
_CLOSING = " -->\n"


def with_anchor_table(markdown: str, targets: Mapping[str, Span]) -> str:
    """Of the anchors that start at a heading, the first becomes the heading's own."""
    table = {name: [len(markdown) - start, len(markdown) - end] for name, (start, end) in targets.items()}
    return markdown + _OPENING + json.dumps(table, separators=(",", ":")).replace(">", "\\u003e") + _CLOSING


def has_anchor_table(markdown: str) -> bool:
    return markdown.endswith(_CLOSING) and _OPENING in markdown


def split_anchor_table(markdown: str) -> tuple[str, dict[str, Span]]:
    """The text without its table, and the table's anchors."""
    if not has_anchor_table(markdown):
        return markdown, {}
    text, _, table = markdown.removesuffix(_CLOSING).rpartition(_OPENING)
    try:
        distances = {name: (int(start), int(end)) for name, (start, end) in json.loads(table).items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return markdown, {}  # A page only imitates the table, so it is a comment like any other.
    return text, {
        name.encode(errors="replace").decode(): Span(len(text) - start, len(text) - end)
        for name, (start, end) in distances.items()
        if 0 <= end <= start <= len(text)
    }
