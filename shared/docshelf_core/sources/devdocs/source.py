"""An installed docset as a source of pages."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from urllib.parse import unquote

from docshelf_core.errors import SourceError
from docshelf_core.formats.html.paths import spellings, url_path
from docshelf_core.formats.markdown.document import Document
from docshelf_core.job import Job
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import LivePage, PackView, Page, PageInfo, Routes, Snapshot, Source, listing_in
from docshelf_core.sources.devdocs.archive import Entries, Entry, Pages, store_pages
from docshelf_core.sources.devdocs.client import MAX_DB_BYTES, DevDocs
from docshelf_core.sources.devdocs.installed import Installed, Registry
from docshelf_core.store.blob_cache import BlobCache, Opened

CONVERSION = 2  # raise it when the same HTML would give another Document, so that packs are rebuilt
_SITE = "https://devdocs.io/"
_LARGE_BYTES = 2_000_000  # of HTML


class DocsetSource(Source):
    def __init__(
        self, installed: Installed, registry: Registry, blob_cache: BlobCache, devdocs: DevDocs, remote: bool
    ) -> None:
        self.installed, self.docset = installed, installed.docset
        self.spec = None  # type: ignore[assignment]
        self.id, self.name = self.docset.slug, self.docset.label
        self.key = self.root = f"{_SITE}{self.id}/"
        self.credit = f"{self.name}, via DevDocs. {self.docset.attribution}".strip()
        self._registry, self._blob_cache, self._devdocs, self._remote = registry, blob_cache, devdocs, remote
        self._entries = Opened(blob_cache, installed.entries_blob, Entries)
        self._pages = installed.pages_blob, Opened(blob_cache, installed.pages_blob, Pages)
        self._recent = lru_cache(8)(self._convert)  # for reading on while there is no pack yet

    def fingerprint(self) -> str:
        return f"{CONVERSION}/{self.docset.mtime}/{self.installed.entries_blob}"

    @property
    def index(self) -> Entries:
        if (entries := self._entries.get()) is None:
            self._require_installed()
            raise SourceError(f"The cache has lost {self.id}; call install_docset to download it again", "file")
        return entries

    def entries(self) -> list[Entry]:
        return list(self.index)

    def url(self, path: str) -> str:
        return self.root + url_path(path)

    def paths(self, reference: str) -> list[str]:
        """The pages that an address, `slug/path` or a bare path may mean, best first."""
        if "://" in reference:
            written, top = reference.strip().partition("://")[2].partition("?")[0], self.root.partition("://")[2]
            # A link may keep a percent sign that is part of the page's name.
            forms = [form for form in dict.fromkeys([unquote(written), written]) if f"{form}/".lower().startswith(top)]
            return [path for form in forms for path in spellings(form[len(top) :])]
        first, _, rest = reference.strip().lstrip("/").partition("/")
        return spellings(reference) + (spellings(rest) if first.lower() == self.id else [])

    def locate(self, reference: str, routes: Routes) -> list[str]:
        addresses: dict[str, str] = {}
        for address in map(self.url, self.paths(reference)):
            addresses.setdefault(page_key(address), address)
        return list(addresses.values())

    def known_path(self, paths: list[str]) -> str | None:
        """The first of these that is a page, as far as can be told without a request."""
        pages = self._local_pages()
        known = pages.places if pages else self.index.by_page
        return next((path for path in paths if path in known), None)

    def is_large(self) -> bool:
        pages = self._local_pages()
        return pages is None or sum(length for _, length in pages.places.values()) > _LARGE_BYTES

    def outline(self, job: Job) -> Snapshot:
        pages = (Page(self._info(path), Document("")) for path in self.index.by_page)
        return Snapshot({self.key: self.fingerprint()}, pages, time.time(), self.name)

    def collect(self, job: Job) -> Snapshot:
        pages = self._stored_pages() or self._download_pages(job)
        return Snapshot({self.key: self.fingerprint()}, self._every_page(pages), time.time(), self.name)

    def live(self, address: str, pack: PackView | None, job: Job) -> LivePage | None:
        listed, packed = listing_in(pack, address)
        paths = self.paths(address)
        # A pack has one place for `option` and `option/index`, which a docset can have as two pages.
        if packed and listed and (paths[:1] == [listed.path] or self.known_path(paths) in {None, listed.path}):
            return None
        page = self.page(paths, job)
        return LivePage(page, time.time()) if page else None

    def page(self, paths: list[str], job: Job) -> Page | None:
        """A page converted now, from the stored HTML or else from DevDocs. None if there is no such page."""
        path = self.known_path(paths)
        if pages := self._local_pages():
            return self._recent(path, pages.html(path)) if path else None
        # Not every page is an entry, so only DevDocs can tell. It writes paths in lower case.
        path = path or next((each for each in paths if each == each.lower() and not each.endswith(".html")), None)
        fetched = self._devdocs.page(self.docset, path, job) if path else None
        return self._recent(path, fetched.text) if path and fetched else None

    def _every_page(self, pages: Pages) -> Iterator[Page]:
        from docshelf_core.formats.html.convert import is_link_index

        for path in sorted(pages.places, key=lambda path: path.endswith("/index") and path[:-6] in pages.places):
            html = pages.html(path)
            info, document = self._convert(path, html)
            yield Page(info, replace(document, searchable=not is_link_index(html)))
        self._require_installed()  # or its pack would take up room for a month

    def _convert(self, path: str, html: str) -> Page:
        from docshelf_core.formats.html.convert import convert_page

        names = {unquote(entry.path.partition("#")[2]): entry.name for entry in reversed(self.index.on(path))}
        document, title, upstream = convert_page(path, html, names, self.root)
        info = self._info(path)
        return Page(info._replace(title=title or info.title, upstream=upstream), document)

    def _info(self, path: str) -> PageInfo:
        entries = self.index.on(path)
        main = next((entry for entry in entries if entry.path == path), None)
        title = main.name if main else self.name if path == "index" else path
        return PageInfo(self.url(path), path, title, section=(main or entries[0]).type if entries else "")

    def _local_pages(self) -> Pages | None:
        """On AWS, one page is had sooner from DevDocs than by unpacking them all."""
        return None if self._remote else self._stored_pages()

    def _stored_pages(self) -> Pages | None:
        if self._pages[0] != (blob := self.installed.pages_blob):
            self._pages = blob, Opened(self._blob_cache, blob, Pages)
        return self._pages[1].get()

    def _require_installed(self) -> None:
        now = self._registry.read(fresh=True).get(self.id)
        if not (now and self.is_of(now)):
            raise SourceError(f"{self.id} has just been {'updated' if now else 'removed'}; call again", "unreachable")

    def _download_pages(self, job: Job) -> Pages:
        self._require_installed()
        download = partial(self._devdocs.download, self.docset, "db.json", job=job, max_bytes=MAX_DB_BYTES)
        blob, count = store_pages(self._blob_cache, self.id, download, job)
        complete = self.installed._replace(pages_blob=blob, pages=count)
        self._registry.change(self.id, lambda now: complete if now and self.is_of(now) else now)
        self.installed = complete
        if (pages := self._stored_pages()) is None:
            raise SourceError(f"The cache lost the pages of {self.id} as they were stored; check its disk", "file")
        return pages

    def is_of(self, installed: Installed) -> bool:
        """Whether this source stands for that install, with or without its pages."""
        return installed.entries_blob == self.installed.entries_blob
