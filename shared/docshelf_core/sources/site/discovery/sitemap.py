"""A site's sitemaps. Each is stored as lines of an address, a tab and a date."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.body import decoded
from docshelf_core.fetch.response import Response
from docshelf_core.sources.site.decoding import ANSWERED
from docshelf_core.sources.site.urls import SiteUrls

NAME = "sitemap.xml"
MAX_BYTES = 50 * 1024 * 1024  # The protocol's own limit.
_DAY_EVERYWHERE_SECONDS = 36 * 3600  # A date has ended in every time zone this long after it began in UTC.


def is_sitemap(url: str) -> bool:
    path = url.partition("?")[0].lower()
    return path.endswith((".xml", ".xml.gz")) and "sitemap" in path


def sitemap_text(response: Response) -> str:
    """It reads a list of pages and a list of further sitemaps alike."""
    from xml.parsers import expat

    body = response.body
    if body.startswith(b"\x1f\x8b"):
        body = b"".join(decoded([body], "gzip", response.url, MAX_BYTES))
    reader, parser = _SitemapParser(), expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = reader.text.append, reader.refuse
    try:
        parser.Parse(body.lstrip(), True)
    except (expat.ExpatError, ValueError, LookupError):
        raise SourceError(f"{one_line(response.url, 300)} is not a sitemap", "file", ANSWERED) from None
    return "".join(reader.lines) or "\n"


def entries(text: str, urls: SiteUrls) -> Iterator[tuple[str, str]]:
    """The site's own addresses in a stored sitemap, each with its date or nothing."""
    for line in text.split("\n"):
        address, _, date = line.partition("\t")
        own = urls.own(address)
        if own:
            yield own, date


def settled_dates(text: str, urls: SiteUrls) -> dict[str, str]:
    """The dates that would have changed with their page. Today's date stays the same after another edit."""
    return {url: date for url, date in entries(text, urls) if _is_settled(date) and not is_sitemap(url)}


def _is_settled(date: str) -> bool:
    try:
        moment = datetime.fromisoformat(date)
    except ValueError:
        return False
    age = time.time() - moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    has_time = moment.time() != datetime.min.time()
    return age > (0 if has_time else _DAY_EVERYWHERE_SECONDS)


class _SitemapParser:
    """Takes `<loc>` and `<lastmod>` from each child of the root, and nothing from deeper ones such as images."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.text: list[str] = []
        self._depth = 0
        self._fields: dict[str, str] = {}

    def start(self, name: str, _: object) -> None:
        if self._depth == 0 and name.rpartition(" ")[2] not in {"urlset", "sitemapindex"}:
            self.refuse()
        self._depth += 1
        self.text.clear()

    def end(self, name: str) -> None:
        self._depth -= 1
        if self._depth == 2:
            self._fields[name.rpartition(" ")[2]] = " ".join("".join(self.text).split())
        elif self._depth == 1:
            self.lines.append(f"{self._fields.get('loc', '')}\t{self._fields.get('lastmod', '')}\n")
            self._fields = {}

    def refuse(self, *_: object) -> None:
        """A sitemap has no DOCTYPE, and so no entities to expand."""
        raise ValueError
