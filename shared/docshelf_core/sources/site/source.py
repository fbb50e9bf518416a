"""A documentation site as a source. What only a build needs is imported when one starts."""

from functools import cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from docshelf_core.errors import BadInput, SourceError, one_line
from docshelf_core.fetch.cache import PAGE_BYTES, Cached, PageCache
from docshelf_core.job import Job
from docshelf_core.memory import Memory
from docshelf_core.options import Limits
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import (
    Check,
    LivePage,
    PackView,
    Page,
    PageInfo,
    Routes,
    Snapshot,
    Source,
    digest,
    listing_in,
)
from docshelf_core.sources.site.place import INDEX_NAME, Place, file_name, is_markdown, is_whole_site
from docshelf_core.sources.site.spec import SiteSpec

if TYPE_CHECKING:
    from docshelf_core.sources.site.files import Files
    from docshelf_core.sources.site.inputs import Inputs

_PREPARED_CHARACTERS = 4_000_000


class SiteSource(Source):
    expires = True

    def __init__(self, config: SiteSpec, pages: PageCache, limits: Limits) -> None:
        self.spec, self.id, self.name = config, config.id, config.name or config.id
        self._place, self._cache, self._page_limit = Place(config), pages, limits.site_pages
        place = self._place
        self.private = bool(config.headers_from_env)
        self.root = place.root
        self.location = config.url
        self.history_key = place.url + (
            f" as {digest(sorted(config.headers_from_env.items()))}" if self.private else ""
        )
        if not place.names_file:
            self.index_url = place.root + INDEX_NAME
        elif not is_whole_site(place.url):
            self.index_url = place.url
        self._fingerprint = digest(
            [config.full_text_url, sorted(config.allow_hosts), config.fold_case, limits.site_pages]
        )
        self.key = f"site {self.history_key} {self._fingerprint}"
        self._prepared: Memory[Page] = Memory(_PREPARED_CHARACTERS)

    def fingerprint(self) -> str:
        return self._fingerprint

    def locate(self, reference: str, routes: Routes) -> list[str]:
        return self._place.locate(reference)

    def collect(self, job: Job) -> Snapshot:
        from docshelf_core.sources.site.assembly import Assembly

        return Assembly(self._inputs(job)).complete(self._page_limit)

    def outline(self, job: Job) -> Snapshot | None:
        from docshelf_core.sources.site.assembly import Assembly

        return Assembly(self._inputs(job)).outline() if self.index_url else None

    def check(self, pack: PackView, job: Job) -> Check:
        return self._inputs(job).check(pack.inputs)

    def index_file(self, job: Job) -> Cached:
        from docshelf_core.sources.site.catalog import find_entrance

        url, copy = find_entrance(self._inputs(job))
        self._refuse_full_text(url, len(copy.text))
        return copy

    def live(self, address: str, pack: PackView | None, job: Job) -> LivePage | None:
        from docshelf_core.sources.site.files import forms

        listed, packed = listing_in(pack, address)
        if self._place.is_inner(address):
            return None
        if not listed:
            address = address.partition("?")[0]  # only the index chooses a query to send
        self._refuse_full_text(address)
        if self.private and not listed and not f"{page_key(address)}/".startswith(f"{page_key(self.root)}/"):
            raise BadInput(
                f'The source "{self.id}" is private, and reads only its listed pages and those under {self.root}'
            )
        files = self._files
        upstream = listed.upstream if listed else ""
        was_crawled_as_html = packed and upstream and not is_markdown(upstream)
        urls = [upstream] if was_crawled_as_html else forms(upstream or address, html=not packed)
        try:
            _, copy = files.first(urls, lambda url: files.get(url, job))
        except SourceError as error:
            if packed and error.kind == "file":
                return None
            raise
        info, document = self._page(copy)
        if listed and page_key(listed.url.partition("?")[0]) == page_key(info.url.partition("?")[0]):
            info = listed._replace(date=info.date or listed.date)
        stale = str(copy.stale or "")
        if copy.stale and copy.stale.status in {404, 410}:
            stale = f"it now answers HTTP {copy.stale.status}, and may have been removed"
        return LivePage(Page(info, document), copy.checked_at, stale, copy.changed_at)

    @cached_property
    def _files(self) -> "Files":
        from docshelf_core.sources.site.files import Files

        return Files(self._place, self._cache)

    def _inputs(self, job: Job) -> "Inputs":
        from docshelf_core.sources.site.inputs import Inputs

        return Inputs(self._files, job)

    def _refuse_full_text(self, url: str, size: int = 0) -> None:
        if size > PAGE_BYTES or is_whole_site(url) or url == self._place.full_text_url:
            raise BadInput(f"{one_line(url)} is the whole site in one file; use search_docs, then read the pages")

    def _page(self, copy: Cached) -> Page:
        key = copy.url, copy.digest
        if page := self._prepared.get(key):
            return page
        from docshelf_core.formats.markdown.article import read_file

        text = copy.text
        self._refuse_full_text(copy.url, len(text))
        article = read_file(text, partial(self._place.link, copy.url))
        url, path = self._place.address(copy.url), urlsplit(copy.url).path
        title = article.title or file_name(url.rstrip("/"))
        page = Page(PageInfo(url, path, title, article.description, "", article.date, copy.url), article.document)
        self._prepared.put(key, page, len(page.document.text))
        return page
