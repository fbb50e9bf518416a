"""A whole Markdown file: its document, and what it says about itself."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from docshelf_core.formats.markdown.anchor_table import has_anchor_table
from docshelf_core.formats.markdown.dates import page_date
from docshelf_core.formats.markdown.document import Document
from docshelf_core.formats.markdown.front_matter import front_matter_at
from docshelf_core.formats.markdown.headings import plain_title
from docshelf_core.formats.markdown.prepare import plain_newlines, prepare
from docshelf_core.formats.markdown.wrappers import without_wrappers

_LONGEST_LABEL = 1000


class Article(NamedTuple):
    """A page's document, and what the page says about itself."""

    document: Document
    title: str = ""
    description: str = ""
    date: str = ""


def read_file(markdown: str, link: Callable[[str], str]) -> Article:
    """A whole file, with its front matter. `link` rewrites each link's target."""
    text = plain_newlines(markdown).lstrip("\n")
    fields, end = front_matter_at(text)
    return read_body(text[end:], fields, link)


def read_body(body: str, fields: Mapping[str, str], link: Callable[[str], str], lift: int = 0) -> Article:
    """A page whose front matter is already apart."""
    if not has_anchor_table(body):  # A converter's Markdown is plain already.
        body = without_wrappers(body)
    body = body.lstrip("\n").rstrip()
    document = prepare(body and body + "\n", link, title=label(fields.get("title", "")), lift=lift)
    description = label(fields.get("description") or fields.get("summary") or "")
    return Article(document, document.title, description, page_date(fields, document))


def label(markdown: str) -> str:
    """A title or description on one line, without hidden text."""
    line = " ".join(markdown.split())
    if not line.isascii() or "<" in line or "{" in line:
        line = " ".join(prepare(line).text.split())
    return line[:_LONGEST_LABEL]


def plain_label(markdown: str) -> str:
    return plain_title("# " + label(markdown))
