"""How the page cache keeps a page that was not Markdown, so that it is converted once and not at each build."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from docshelf_core.formats.base import DescribedName

VERSION = 1  # Raise it when conversion improves: stored pages are then downloaded again at their next check.
_HEADER = "\0"  # No fetched text starts with it, so no page can imitate a header.


class ConvertedPage(NamedTuple):
    """A page's Markdown, with what else its file held. A Markdown file has only the first field."""

    markdown: str  # It is empty for a web page that has links and no content.
    links: Sequence[str] = ()  # Those of a whole web page, with its navigation.
    subpages: Mapping[str, str] = {}
    names: Sequence[DescribedName] = ()

    def to_text(self) -> str:
        return _HEADER + json.dumps([list(self.links), dict(self.subpages), list(self.names)]) + "\n" + self.markdown

    @classmethod
    def from_text(cls, text: str) -> "ConvertedPage":
        if not text.startswith(_HEADER):
            return cls(text)
        header, _, markdown = text[1:].partition("\n")
        links, subpages, names = json.loads(header)
        return cls(markdown, links, subpages, [DescribedName(*name) for name in names])
