"""Pages whose own file says something else than the site's full text, which is often generated later."""

import json
import re
import time
from contextlib import suppress
from typing import NamedTuple

from docshelf_core.digests import digest
from docshelf_core.errors import StoreError
from docshelf_core.formats.markdown.document import Document
from docshelf_core.settings import RETENTION_SECONDS
from docshelf_core.sources.base import PackView
from docshelf_core.store.base import Record, Records
from docshelf_core.store.updating import update_record

_PREFIX = "newer-pages/1/"
_MOST_PAGES = 500
_MOST_LINES_SOUGHT = 500  # Each costs a pass over the other text.
_LONGEST_FOOTER = 1500
_MARKUP = re.compile(r"\]\([^()\n]*+\)|<[^<>\n]*+>|\{%[^{}\n]*+%\}|&#?\w++;|^[ \t>]*+(?:\d++[.)] |```.*|:::.*)", re.M)
_NOT_WORDS = re.compile(r"[^\w\n]++|_")
_QUOTE_AT_TOP = re.compile(r"(?:\s*+>.*+)++")
_RULE = re.compile(r"^(?:-{3,}+|\*{3,}+)[ \t]*+$", re.MULTILINE)


def says_something_else(packed: Document, fetched: Document, description: str) -> bool:
    """Whether the words differ, apart from markup and from what sites put around a page's own file."""
    if _body(packed).strip() == _body(fetched).strip():
        return False
    old, new = _lines(_body(packed)), _lines(_body(fetched))
    old_words, new_words = "".join(old), "".join(new)
    if old_words == new_words:
        return False
    # A summary under the title, and a note after the last rule, may be in either text alone. In both, they count.
    pairs = zip(_extras(packed), _extras(fetched), strict=True)
    extras = "".join(_lines("\n".join([description, *(one + other for one, other in pairs if not (one and other))])))
    for lines, other_words in ((set(old) - set(new), new_words), (set(new) - set(old), old_words)):
        # A line may only be wrapped differently, or point agents to the llms.txt.
        sample = sorted(lines)[:_MOST_LINES_SOUGHT]
        if any(line not in other_words and line not in extras and "llmstxt" not in line for line in sample):
            return True
    return False


def words_digest(document: Document) -> str:
    return digest("".join(_lines(_body(document))))


def _body(document: Document) -> str:
    """What follows the title."""
    title = next((heading for heading in document.headings if heading.level == 1), None)
    return document.text[title.start :].partition("\n")[2] if title else document.text


def _extras(document: Document) -> tuple[str, str]:
    """The quote under its title, and the short text after its last rule."""
    body = _body(document)
    quote, parts = _QUOTE_AT_TOP.match(body), _RULE.split(body)
    has_footer = len(parts) > 1 and len(parts[-1]) < _LONGEST_FOOTER
    return quote[0] if quote else "", parts[-1] if has_footer else ""


def _lines(markdown: str) -> list[str]:
    """The letters and digits of each line that has any."""
    return _NOT_WORDS.sub("", _MARKUP.sub("", markdown)).lower().split()


class NewerPage(NamedTuple):
    """A page's file, to be read in place of its part of the full text for as long as that part stays the same."""

    file: str
    old_words: str  # The `words_digest` of that part.


class NewerPages:
    """One source's newer pages by their address, in a record that all processes share."""

    def __init__(self, records: Records, source_key: str) -> None:
        self._records, self._key = records, _PREFIX + digest(source_key)

    def read(self) -> dict[str, NewerPage]:
        with suppress(StoreError):
            return _parse(self._records.get(self._key))
        return {}

    def add(self, address: str, file: str, packed: Document) -> None:
        def change(record: Record | None) -> bytes | None:
            pages, page = _parse(record), NewerPage(file, words_digest(packed))
            if pages.pop(address, None) == page:
                return None
            pages[address] = page
            newest = list(pages.items())[-_MOST_PAGES:]
            return json.dumps(dict(newest)).encode()

        with suppress(StoreError):
            update_record(self._records, self._key, change, time.time() + RETENTION_SECONDS)

    def delete(self) -> None:
        self._records.delete(self._key)

    def outdate(self, pack: PackView) -> bool:
        """Whether a pack has the older text of one of them, and was built without a look at its file."""
        for address, page in self.read().items():
            number = pack.find(address) if page.file not in pack.inputs else None
            if number is not None and words_digest(pack.document(number)) == page.old_words:
                return True
        return False


def _parse(record: Record | None) -> dict[str, NewerPage]:
    with suppress(ValueError, TypeError, AttributeError):
        return {address: NewerPage(*page) for address, page in json.loads(record.value).items()} if record else {}
    return {}
