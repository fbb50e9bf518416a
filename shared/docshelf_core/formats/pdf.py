"""The PDF format: each page's text, under a heading that `#page=N` names."""

import logging
import re
import time
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError

from docshelf_core.errors import one_line
from docshelf_core.formats.base import Conversion, Surroundings, UnreadableFile
from docshelf_core.formats.markdown.anchor_table import with_anchor_table

MAX_PAGES = 3000
MAX_CPU_SECONDS = 120
MAX_PAGE_BYTES = 5_000_000  # Of drawing commands. A page with more is a map or a plot.
_MARKUP_LOOKALIKE = re.compile(r"^(?=#|```|~~~|[-=]++$)|(?=<[A-Za-z/!?])", re.MULTILINE)

# pypdf logs each flaw that it works around, which is of no use to a reader of the text.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def convert(data: bytes, surroundings: Surroundings) -> Conversion:
    try:
        reader = PdfReader(BytesIO(data))
        texts = list(_page_texts(reader))
        title = str(reader.metadata.title or "") if reader.metadata else ""
        bookmarks = dict(reversed(list(_bookmarks(reader, reader.outline))))
    except UnreadableFile:
        raise
    except FileNotDecryptedError:
        raise UnreadableFile("needs a password") from None
    except Exception as error:  # A damaged file makes pypdf raise errors of any class.
        raise UnreadableFile(f"is not a PDF that can be read ({one_line(error)})") from None
    if not any(texts):
        raise UnreadableFile("has no text; it may be a scan")
    blocks = [f"# {_plain(one_line(title, 200))}"] if title.strip() else []
    for index, text in enumerate(texts):
        if text:
            bookmark = f": {_plain(one_line(bookmarks[index]))}" if index in bookmarks else ""
            blocks += [f"## Page {index + 1}{bookmark} {{#page={index + 1}}}", text]
    return Conversion(with_anchor_table("\n\n".join(blocks) + "\n", {}))


def _page_texts(reader: PdfReader) -> Iterator[str]:
    if len(reader.pages) > MAX_PAGES:
        raise UnreadableFile(f"has more than {MAX_PAGES:,} pages")
    deadline = time.thread_time() + MAX_CPU_SECONDS
    for page in reader.pages:
        if time.thread_time() > deadline:
            raise UnreadableFile(f"takes more than {MAX_CPU_SECONDS} seconds to read")
        contents = page.get_contents()
        if contents is not None and len(contents.get_data()) > MAX_PAGE_BYTES:
            yield "[This page is too complex to read.]"
        else:
            yield _plain(page.extract_text())


def _bookmarks(reader: PdfReader, outline: list[Any]) -> Iterator[tuple[int | None, str]]:
    """Each with the index of its page."""
    for entry in outline:
        if isinstance(entry, list):
            yield from _bookmarks(reader, entry)
        elif entry.title:
            yield reader.get_destination_page_number(entry), str(entry.title)


def _plain(text: str) -> str:
    """Text that Markdown will not take for markup."""
    lines = text.replace("\0", "").encode(errors="replace").decode().splitlines()
    return _MARKUP_LOOKALIKE.sub(r"\\", "\n".join(line.strip() for line in lines).strip())
