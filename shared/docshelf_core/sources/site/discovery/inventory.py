"""A Sphinx inventory (objects.inv), which names each documented object with its page and anchor."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.body import decoded
from docshelf_core.fetch.response import Response
from docshelf_core.sources.base import Symbol
from docshelf_core.sources.site.decoding import ANSWERED
from docshelf_core.sources.site.urls import SiteUrls, folder_of

NAME = "objects.inv"
MAX_BYTES = 50_000_000  # Unpacked.
_FIRST_LINE = b"# Sphinx inventory version 2"
_HEADER_LINES = 4
_LONGEST_LINE = 2000
_ENTRY = re.compile(r"(?P<name>.+?) ++[^\s:]++:(?P<role>\S++) ++-?\d++ (?P<location>\S*+) ")


def is_inventory(url: str) -> bool:
    return url.endswith("/" + NAME)


def inventory_text(response: Response) -> str:
    """The header, then the unpacked entries."""
    *header, packed = response.body.split(b"\n", _HEADER_LINES)
    if len(header) < _HEADER_LINES or header[0].rstrip() != _FIRST_LINE:
        raise SourceError(f"{one_line(response.url, 300)} is not a Sphinx inventory", "file", ANSWERED)
    try:
        entries = b"".join(decoded([packed], "deflate", response.url, MAX_BYTES))
    except SourceError as error:
        raise SourceError(str(error), "file", ANSWERED) from None
    return b"\n".join([*header, entries]).decode(errors="replace")


def project_of(text: str) -> str:
    return one_line(text.split("\n", 2)[1].removeprefix("# Project:"))


def symbols_in(text: str, url: str, urls: SiteUrls) -> Iterator[Symbol]:
    """The entries of the inventory at `url`."""
    pages: dict[str, str | None] = {}
    for line in text.split("\n")[_HEADER_LINES:]:
        entry = _ENTRY.match(line, 0, _LONGEST_LINE)
        if entry is None:
            continue
        location = entry["location"]
        if location.endswith("$"):  # It stands for the name.
            location = location[:-1] + entry["name"]
        path, _, anchor = location.partition("#")
        if path not in pages:
            pages[path] = urls.own(folder_of(url) + path)
        page = pages[path]
        if page:
            yield Symbol(entry["name"], page, unquote(anchor), entry["role"])
