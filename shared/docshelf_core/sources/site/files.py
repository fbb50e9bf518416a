"""A site's files, through the page cache."""

import re
from collections.abc import Callable
from functools import partial

from docshelf_core.errors import AccessDenied, OutOfTime, SourceError
from docshelf_core.fetch.cache import FULL_TEXT_BYTES, PAGE_BYTES, Cached, FileRules, PageCache
from docshelf_core.fetch.response import Response
from docshelf_core.formats.table import format_of
from docshelf_core.job import Job
from docshelf_core.sources.addresses import web_url
from docshelf_core.sources.site import converted, decoding, losses
from docshelf_core.sources.site.discovery import inventory, robots, sitemap
from docshelf_core.sources.site.urls import INDEX_NAME, SiteUrls, file_name, folder_of, is_document, is_markdown

_NO_SUCH_PAGE = "docshelf-no-such-page"
_HTML_SUFFIX = re.compile(r"\.html?$", re.IGNORECASE)
_PLAIN_FILE = re.compile(r"\.(?:txt|toml|xml|py|adoc)$", re.IGNORECASE)


def is_absent(error: SourceError) -> bool:
    """Whether the site has no such file, whichever way it says so."""
    return error.kind == "file" and error.status in {decoding.ANSWERED, 400, 403, 404, 410}


def forms(url: str, *, html: bool) -> list[str]:
    """The files that may hold a page, best first."""
    file, mark, query = url.partition("?")
    if _PLAIN_FILE.search(file) or is_document(file):
        return [url]
    page = web_url(file)
    stem = _HTML_SUFFIX.sub("", page).rstrip("/")
    if is_markdown(url):
        files = [file]
    elif stem.count("/") == 2:
        files = [f"{stem}/index.md"]
    elif _HTML_SUFFIX.search(page):
        files = [f"{stem}.md", f"{page}.md"]
    elif page.endswith("/"):
        files = [f"{stem}/index.md", f"{stem}.md"]
    else:
        files = [f"{stem}.md", f"{stem}/index.md"]
    if html:
        files.append(page if is_markdown(url) else file)
    return [each + mark + query for each in files]


class SiteFiles:
    """Fetches each of a site's files, and decodes it as what its address says that it is."""

    def __init__(self, urls: SiteUrls, cache: PageCache) -> None:
        self._urls, self._cache = urls, cache

    def is_page(self, url: str) -> bool:
        """False for the files that tell which pages there are."""
        is_for_crawlers = robots.is_robots_file(url) or sitemap.is_sitemap(url) or inventory.is_inventory(url)
        return not (is_for_crawlers or self._urls.is_listing(url))

    def get(self, url: str, job: Job, listed_date: str = "") -> Cached:
        decode, max_bytes, rules = self._reading(url, job)
        rules = rules._replace(listed_date=listed_date)
        cached = self._cache.get(url, self._urls.access, job, partial(self._decode, decode), max_bytes, rules)
        is_entrance = url in {self._urls.url, self._urls.root + INDEX_NAME}
        if cached.stale and cached.stale.status == 404 and is_entrance and self._urls.access.has_secrets:
            # Some hosts hide a private site from a credential that they no longer accept.
            raise AccessDenied(f"{url} now answers HTTP 404, so the site may no longer accept the credential", 404)
        return cached

    def stored(self, url: str, job: Job) -> Cached | None:
        """The copy that there is, however old, without a request."""
        decode, max_bytes, _ = self._reading(url, job)
        return self._cache.stored(url, self._urls.access, job, partial(self._decode, decode), max_bytes)

    def first(self, urls: list[str], job: Job, get: Callable[[str], Cached]) -> tuple[str, Cached]:
        """The first of a page's forms that the site has, or that it had when it could last be reached."""
        errors: list[SourceError] = []
        for position, url in enumerate(urls):
            try:
                cached = get(url)
            except (OutOfTime, AccessDenied):
                raise
            except SourceError as error:
                if error.kind == "file":
                    errors.append(error)
                    continue
                for later in urls[position + 1 :]:
                    if self.stored(later, job):
                        return later, get(later)
                raise
            answers_anything = any(error.status == decoding.ANSWERED for error in errors)
            if answers_anything and not is_markdown(url) and self._is_catch_all(url, cached, job):
                raise decoding.not_a_page(url, "the site gives this answer for any address")
            return url, cached
        raise next((error for error in reversed(errors) if error.status not in {404, 410}), errors[0])

    def _reading(self, url: str, job: Job) -> tuple[Callable[[Response], str], int, FileRules]:
        """How a file is decoded, how large it may be, and when a change in it is doubted."""
        if self._urls.is_listing(url):
            return partial(decoding.listing_text, url), FULL_TEXT_BYTES, FileRules(partial(losses.listing_loss, url))
        if robots.is_robots_file(url):
            return robots.robots_text, PAGE_BYTES, FileRules()
        if sitemap.is_sitemap(url):
            return sitemap.sitemap_text, sitemap.MAX_BYTES, FileRules(partial(losses.listing_loss, url))
        if inventory.is_inventory(url):
            return inventory.inventory_text, PAGE_BYTES, FileRules()
        decode = partial(decoding.page_text, url, has_real_404s=partial(self._has_real_404s, url, job))
        document_format = format_of(file_name(url)) if is_document(url) else None
        rules = FileRules(partial(losses.page_loss, url), version=0 if is_markdown(url) else converted.VERSION)
        return decode, document_format.max_bytes if document_format else PAGE_BYTES, rules

    def _decode(self, decode: Callable[[Response], str], response: Response) -> str:
        try:
            return decode(response)
        except decoding.SignInPage as error:
            if self._urls.access.has_secrets:
                raise AccessDenied(str(error), error.status) from None
            raise

    def _has_real_404s(self, url: str, job: Job) -> bool:
        made_up = f"{folder_of(url)}{_NO_SUCH_PAGE}.md"
        try:
            if url != made_up:
                self.get(made_up, job)
        except SourceError as error:
            if error.kind == "unreachable":
                raise
            return error.status != decoding.ANSWERED
        return False

    def _is_catch_all(self, url: str, cached: Cached, job: Job) -> bool:
        if url.rstrip("/") + "/" == self._urls.root or (url.count("/") == 3 and not file_name(url)):
            return False
        try:
            return self.get(folder_of(url.rstrip("/")) + _NO_SUCH_PAGE, job).digest == cached.digest
        except OutOfTime:
            raise
        except SourceError:
            return False
