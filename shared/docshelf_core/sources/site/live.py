"""Reading one page from its site."""

import time
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.errors import AccessDenied, BadInput, OutOfTime, SourceError, one_line
from docshelf_core.fetch.cache import PAGE_BYTES, Cached
from docshelf_core.formats.markdown.article import read_file
from docshelf_core.formats.markdown.document import Document
from docshelf_core.job import Job
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import ABSENT, UNREACHED, LivePage, PackView, Page, PageInfo, listing_in
from docshelf_core.sources.site.converted import ConvertedPage
from docshelf_core.sources.site.decoding import EmptyPage
from docshelf_core.sources.site.discovery import robots
from docshelf_core.sources.site.files import SiteFiles, forms
from docshelf_core.sources.site.inputs import attempt
from docshelf_core.sources.site.losses import is_stand_in
from docshelf_core.sources.site.newer_pages import NewerPages, says_something_else
from docshelf_core.sources.site.urls import SiteUrls, file_name, is_full_text, is_markdown


def refuse_full_text(urls: SiteUrls, url: str, size: int = 0) -> None:
    if is_full_text(url) or url == urls.full_text_url or (size > PAGE_BYTES and urls.is_listing(url)):
        raise BadInput(f"{one_line(url)} is the whole site in one file; use search_docs, then read the pages")


class LiveRead:
    """One read of a page, which also notices when the page is newer than the pack."""

    def __init__(
        self,
        urls: SiteUrls,
        files: SiteFiles,
        newer: NewerPages,
        prepared: BoundedCache[Page],
        pack: PackView | None,
        job: Job,
    ) -> None:
        self._urls, self._files, self._newer, self._prepared = urls, files, newer, prepared
        self._pack, self._job = pack, job

    def page(self, address: str) -> LivePage | None:
        """None where the pack's copy is the one to read."""
        listed, packed = listing_in(self._pack, address)
        if self._urls.is_inner(address):
            return None
        if not listed:
            address = address.partition("?")[0]  # Only the site's own listings choose a query to send.
            self._refuse_unlisted(address)
        refuse_full_text(self._urls, address)
        upstream = listed.upstream if listed else ""
        if upstream and not is_markdown(upstream) and (packed or self._urls.routes.get("crawled")):
            tried = [upstream]
        else:
            tried = forms(upstream or address, html=not packed)
        try:
            file, copy = self._files.first(tried, self._job, partial(self._files.get, job=self._job))
            info, document = self._prepare(copy)
        except SourceError as error:
            self._raise_if_denied(error)
            if packed and error.kind == "file":
                return None
            raise
        if packed and self._is_outage_notice(address, file, document):
            return None
        if listed and page_key(listed.url.partition("?")[0]) == page_key(info.url.partition("?")[0]):
            info = listed._replace(date=info.date or listed.date)
        stale = str(copy.stale or "")
        if copy.stale and copy.stale.status in {404, 410}:
            stale = f"it now answers HTTP {copy.stale.status}, and may have been removed"
        page = Page(info, document)
        outdates_pack = (
            packed and not stale and info.url == (listed and listed.url) and self._is_newer(page, file, copy)
        )
        return LivePage(page, copy.checked_at, stale, copy.changed_at, outdates_pack)

    def _refuse_unlisted(self, address: str) -> None:
        urls = self._urls
        is_under_root = any(f"{urls.key(address)}/".startswith(f"{urls.key(top)}/") for top in (urls.root, urls.base))
        if urls.access.has_secrets and not is_under_root:
            raise BadInput(f"This source is private, and reads only its listed pages and those under {urls.root}")
        if urls.routes.get("crawled"):
            rules = self._files.stored(robots.robots_url(address), self._job)
            if rules and not robots.Robots(rules.text).allows(address):
                raise robots.disallowed(address)

    def _raise_if_denied(self, error: SourceError) -> None:
        """When a page is refused, the entrance is asked at once, so that no check takes its copy for still accepted."""
        is_refusal = isinstance(error, AccessDenied) or (error.status == 403 and self._urls.access.has_secrets)
        entrance = self._urls.routes.get("entrance")
        if is_refusal and entrance:
            answer = attempt(partial(self._files.get, job=replace(self._job, fresh_after=time.time())), entrance)
            if isinstance(answer, AccessDenied):
                raise answer
        if isinstance(error, AccessDenied):
            raise error

    def _is_outage_notice(self, address: str, file: str, fetched: Document) -> bool:
        """The page cache doubts a loss only against its own copy, which a page of a full text may never have had."""
        number = self._pack.find(address) if self._pack else None
        if self._pack is None or number is None or self._pack.inputs.get(file, ABSENT) not in {ABSENT, UNREACHED}:
            return False
        return is_stand_in(self._pack.document(number).text, fetched.text)

    def _prepare(self, copy: Cached) -> Page:
        url = self._urls.address(copy.url)
        page = self._prepared.get((url, copy.url, copy.digest))
        if page is None:
            refuse_full_text(self._urls, copy.url, len(copy.text))
            markdown = ConvertedPage.from_text(copy.text).markdown
            if not markdown:
                raise EmptyPage(copy.url)
            article = read_file(markdown, partial(self._urls.link, copy.url))
            title = article.title or file_name(url.rstrip("/"))
            info = PageInfo(url, urlsplit(copy.url).path, title, article.description, "", article.date, copy.url)
            page = Page(info, article.document)
            self._prepared.put((url, copy.url, copy.digest), page, len(page.document.text))
        return page

    def _is_newer(self, page: Page, file: str, copy: Cached) -> bool:
        """Whether the pack holds older text for a page. If so, the source's next check will say that it changed."""
        number = self._pack.find(page.info.url) if self._pack else None
        if self._pack is None or number is None:
            return False
        state = self._pack.inputs.get(file, ABSENT)
        if state not in {ABSENT, UNREACHED}:
            return not state.startswith(copy.digest)
        packed = self._pack.document(number)
        if not is_markdown(file) or not says_something_else(packed, page.document, page.info.description):
            return False
        if self._is_older_than_full_text(file, copy, self._pack):
            return False
        self._newer.add(page.info.url, file, packed)
        return True

    def _is_older_than_full_text(self, file: str, copy: Cached, pack: PackView) -> bool:
        listings = [url for url in pack.inputs if is_full_text(url) or url == self._urls.full_text_url]
        full_texts = filter(None, (self._files.stored(url, self._job) for url in listings if "?" not in url))
        for full_text in full_texts:
            if copy.changed_at is None and 0 < (copy.modified_at or 0) < (full_text.modified_at or 0):
                return True
            if (full_text.changed_at or 0) > copy.checked_at:
                # Our copy of the page is from before the full text changed, so the site may have a later one.
                try:
                    return self._files.get(file, replace(self._job, fresh_after=time.time())).digest != copy.digest
                except OutOfTime:
                    return True
        return False
