"""An installed docset as a source of pages and symbols."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import ClassVar
from urllib.parse import unquote

from docshelf_core.errors import NotFound, SourceError, one_line
from docshelf_core.formats.html.paths import spellings, url_path
from docshelf_core.formats.markdown.document import Document
from docshelf_core.job import Job
from docshelf_core.sources.base import (
    LivePage,
    PackView,
    Page,
    PageInfo,
    Routes,
    Snapshot,
    Source,
    Symbol,
    listing_in,
)
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.devdocs.archive import StoredEntries, StoredHtml, store_pages
from docshelf_core.sources.devdocs.catalog import at_version, newest_first
from docshelf_core.sources.devdocs.client import MAX_DB_BYTES, DevDocs
from docshelf_core.sources.devdocs.installed import Installed, InstalledDocsets
from docshelf_core.sources.spec import SourceSpec
from docshelf_core.store.blob_cache import OpenBlob

SITE = "https://devdocs.io/"
_LARGE_BYTES = 2_000_000  # Of HTML.


class DocsetSpec(SourceSpec):
    """A docset that is installed, by its slug."""

    kind: ClassVar[str] = "docset"

    slug: str

    def open(self, context: SourceContext) -> Source:
        installed = context.shared(InstalledDocsets).read(fresh=True).get(self.slug)
        if installed is None:
            raise SourceError(f"{one_line(self.slug)} is not installed", "file")
        return DocsetSource(installed, context)


class DocsetSource(Source):
    """One install of a DevDocs docset. Its pages can be read before its pack is built."""

    def __init__(self, installed: Installed, context: SourceContext) -> None:
        self.docset = docset = installed.docset
        self.spec, self.id, self.name = DocsetSpec(slug=docset.slug), docset.slug, docset.label
        self.key = self.root = f"{SITE}{docset.slug}/"
        self.version = docset.release
        self.product_names = tuple(dict.fromkeys(filter(None, [docset.product, docset.name.lower(), docset.alias])))
        self.credit = f"{self.name}, via DevDocs. {docset.attribution}".strip()
        self._context, self._as_opened = context, installed
        self._all_installed, self._devdocs = context.shared(InstalledDocsets), context.shared(DevDocs)
        self._entries = OpenBlob(context.blob_cache, installed.entries_blob, StoredEntries)
        self._html = installed.pages_blob, OpenBlob(context.blob_cache, installed.pages_blob, StoredHtml)
        self._recent = lru_cache(8)(self._convert)  # For reading on while there is no pack yet.

    @property
    def installed(self) -> Installed:
        """This install as it stands now, since its pages may have been downloaded after its names."""
        now = self._all_installed.read().get(self.docset.slug)
        return now if now and self.is_of(now) else self._as_opened

    def is_of(self, installed: Installed) -> bool:
        """Whether this source stands for that install, with or without its pages."""
        return installed.entries_blob == self._as_opened.entries_blob

    @property
    def entries(self) -> StoredEntries:
        entries = self._entries.get()
        if entries is None:
            self._require_installed()
            raise SourceError(f"The cache has lost {self.id}; call install_docset to download it again", "file")
        return entries

    def fingerprint(self) -> str:
        return f"{self.docset.mtime}/{self._as_opened.entries_blob}"

    def url(self, path: str) -> str:
        return self.root + url_path(path)

    def short_path(self, url: str) -> str:
        return unquote(url.removeprefix(self.root))

    def locate(self, reference: str, routes: Routes) -> list[str]:
        paths = self._paths(reference)
        if not paths:
            return []
        known = None
        with suppress(SourceError):  # Reading the page says what is wrong.
            known = self._known_path(paths)
        return [self.url(known or _as_devdocs_writes_it(paths) or paths[0])]

    def is_large(self) -> bool:
        html = self._local_html()
        return html is None or sum(length for _, length in html.extents.values()) > _LARGE_BYTES

    def outline(self, job: Job) -> Snapshot:
        return self._snapshot(Page(self._info(path), Document("")) for path in self.entries.by_page)

    def collect(self, job: Job) -> Snapshot:
        return self._snapshot(self._every_page(self._stored_html() or self._download_html(job)))

    def live(self, address: str, pack: PackView | None, job: Job) -> LivePage | None:
        """A page that the pack lacks is converted now, from the stored HTML or else from DevDocs."""
        paths = self._paths(address)
        listed, has_text = listing_in(pack, address)
        # A pack has one place for `option` and `option/index`, which a docset can have as two pages.
        if listed and has_text and (paths[:1] == [listed.path] or self._known_path(paths) in {None, listed.path}):
            return None
        path = self._known_path(paths)
        if stored := self._local_html():
            html = stored.html(path) if path else None
        else:
            # Not every page is an entry, so only DevDocs can tell whether there is one.
            path = path or _as_devdocs_writes_it(paths)
            fetched = self._devdocs.page(self.docset, path, job) if path else None
            html = fetched.text if fetched else None
        if path is None or html is None:
            raise NotFound(f"No page {one_line(address, 300)} in {self.id}")
        return LivePage(self._recent(path, html), time.time())

    def at_version(self, version: str, job: Job) -> Source:
        product, installed = self.docset.product, self._all_installed.read()
        versions = newest_first([each.docset for each in installed.values() if each.docset.product == product])
        if docset := at_version(versions, version):
            return DocsetSource(installed[docset.slug], self._context)
        held = ", ".join(f"{each.slug} ({each.release})" if each.release else each.slug for each in versions)
        raise NotFound(
            f"{product} {version} is not installed, so entries cannot be compared. Installed: {held}. "
            f'Add a version with install_docset, as "{product}~{version}".'
        )

    def _snapshot(self, pages: Iterator[Page]) -> Snapshot:
        return Snapshot({self.key: self.fingerprint()}, pages, time.time(), self.name, symbols=self._symbols())

    def _symbols(self) -> Iterator[Symbol]:
        for entry in self.entries:
            page, _, anchor = entry.path.partition("#")
            yield Symbol(entry.name, self.url(page), anchor, entry.type)

    def _paths(self, reference: str) -> list[str]:
        """The pages that an address, `slug/path` or a bare path may mean, best first."""
        if "://" in reference:
            written, top = reference.strip().partition("://")[2].partition("?")[0], self.root.partition("://")[2]
            # A link may keep a percent sign that is part of the page's name.
            forms = [form for form in dict.fromkeys([unquote(written), written]) if f"{form}/".lower().startswith(top)]
            return [path for form in forms for path in spellings(form[len(top) :])]
        first, slash, rest = reference.strip().lstrip("/").partition("/")
        if first.lower() not in {self.id, self.docset.slug}:
            return spellings(reference)
        return spellings(rest) + spellings(reference) if slash else spellings(reference) + spellings(rest)

    def _known_path(self, paths: list[str]) -> str | None:
        """The first of these that is a page, as far as can be told without a request."""
        html = self._local_html()
        known = html.extents if html else self.entries.by_page
        return next((path for path in paths if path in known), None)

    def _every_page(self, stored: StoredHtml) -> Iterator[Page]:
        from docshelf_core.formats.html.convert import is_link_index

        # Of `option` and `option/index` a pack keeps the first, so such an index goes last.
        paths = sorted(stored.extents, key=lambda path: path.endswith("/index") and path[:-6] in stored.extents)
        for path in paths:
            html = stored.html(path)
            info, document = self._convert(path, html)
            yield Page(info, replace(document, searchable=not is_link_index(html)))
        self._require_installed()  # The pack of a docset that was removed meanwhile would only take up room.

    def _convert(self, path: str, html: str) -> Page:
        from docshelf_core.formats.html.convert import convert_page

        names = {unquote(entry.path.partition("#")[2]): entry.name for entry in reversed(self.entries.on(path))}
        document, title, upstream = convert_page(path, html, names, self.root)
        info = self._info(path)
        return Page(info._replace(title=title or info.title, upstream=upstream), document)

    def _info(self, path: str) -> PageInfo:
        entries = self.entries.on(path)
        for entry in entries:
            if entry.path == path:
                return PageInfo(self.url(path), path, entry.name, section=entry.type)
        title = self.name if path == "index" else path
        return PageInfo(self.url(path), path, title, section=entries[0].type if entries else "")

    def _local_html(self) -> StoredHtml | None:
        """On AWS, one page is had sooner from DevDocs than by unpacking them all."""
        return None if self._context.stores.remote else self._stored_html()

    def _stored_html(self) -> StoredHtml | None:
        blob = self.installed.pages_blob
        if self._html[0] != blob:
            self._html = blob, OpenBlob(self._context.blob_cache, blob, StoredHtml)
        return self._html[1].get()

    def _require_installed(self) -> None:
        now = self._all_installed.read(fresh=True).get(self.docset.slug)
        if not (now and self.is_of(now)):
            raise SourceError(f"{self.id} has just been {'updated' if now else 'removed'}; call again", "unreachable")

    def _download_html(self, job: Job) -> StoredHtml:
        self._require_installed()
        download = partial(self._devdocs.download, self.docset, "db.json", job=job, max_bytes=MAX_DB_BYTES)
        blob, count = store_pages(self._context.blob_cache, self.docset.slug, download, job)

        def with_pages(now: Installed | None) -> Installed | None:
            return now._replace(pages_blob=blob, pages=count) if now and self.is_of(now) else now

        self._all_installed.change(self.docset.slug, with_pages)
        stored = self._stored_html()
        if stored is None:
            self._require_installed()
            raise SourceError(f"The cache lost the pages of {self.id} as they were stored; check its disk", "file")
        return stored


def _as_devdocs_writes_it(paths: list[str]) -> str | None:
    return next((path for path in paths if path == path.lower() and not path.endswith(".html")), None)
