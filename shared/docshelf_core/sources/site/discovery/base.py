"""What discovery gives to a build."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from docshelf_core.fetch.cache import Cached
from docshelf_core.sources.base import Missing, Symbol
from docshelf_core.sources.site.index import ListedPage
from docshelf_core.sources.site.urls import SiteUrls


@dataclass
class IndexFile:
    """One llms.txt with the pages that it lists, or with none for a full text that stands alone."""

    url: str
    pages: list[ListedPage] = field(default_factory=list)
    full_texts: list[str] = field(default_factory=list)  # The first that the site has is the one to read.
    promised: bool = False  # The full text was named, and is not only a guess.
    prefix: str = ""  # What the index's root-relative links leave out.


class Discovery:
    """The pages that a site is known to have, and how fetching one leads to more. This class knows no links."""

    fetches_pages = True  # Listed pages that no full text has belong to the source.
    lists_pages = True  # The site's authors chose its pages, so one that cannot be fetched is still listed.

    def __init__(self, urls: SiteUrls, pages: Iterable[ListedPage] = ()) -> None:
        self.urls = urls
        self.title = ""
        self.pages = list(pages)
        self.indexes: list[IndexFile] = []
        self.symbols: list[Symbol] = []  # Each has the address of its page's file.
        self.missing: list[Missing] = []

    def files_of(self, url: str) -> list[str]:
        """The files that may hold a page, best first."""
        return [url]

    def pages_linked_from(self, copy: Cached) -> list[ListedPage]:
        return []

    def unwanted(self, urls: Iterable[str], *, is_final: bool) -> set[str]:
        """Those of all the known pages that do not belong to the source. It is asked again as more become known."""
        return set()
