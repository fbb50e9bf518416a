"""DevDocs' two hosts: the catalog on one, the docsets' files on the other."""

import os
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.access import Access, origin_of
from docshelf_core.fetch.cache import Cached
from docshelf_core.fetch.response import Response
from docshelf_core.formats.html.paths import url_path
from docshelf_core.job import Job
from docshelf_core.options import WebAddress
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.devdocs.catalog import Docset, parse_catalog
from docshelf_core.validation import from_environment

CATALOG_SECONDS = 86400
MAX_DB_BYTES = 500_000_000
MAX_INDEX_BYTES = 50_000_000
MISSING = {403, 404}  # The documents host answers 403 for a file that it does not have.


class _Hosts(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    site: WebAddress = Field("https://devdocs.io", alias="DOCSHELF_DEVDOCS_URL")
    documents: WebAddress = Field("https://documents.devdocs.io", alias="DOCSHELF_DEVDOCS_DOCUMENTS_URL")


class DocsetCatalog(NamedTuple):
    """The docsets that DevDocs offers."""

    docsets: list[Docset]
    stale: str  # Why this is only the last good copy.


class DevDocs:
    """Fetches the catalog, and the files and pages of docsets."""

    def __init__(self, context: SourceContext) -> None:
        self._pages, self._fetcher = context.pages, context.fetcher
        self._parsed: tuple[str, list[Docset]] = ("", [])

    @cached_property
    def _hosts(self) -> _Hosts:
        return from_environment(_Hosts, os.environ)

    @cached_property
    def _access(self) -> Access:
        return Access(frozenset(map(origin_of, (self._hosts.site, self._hosts.documents))), setting="")

    def catalog(self, job: Job, max_age: float) -> DocsetCatalog:
        url = f"{self._hosts.site.rstrip('/')}/docs.json"
        cached = self._pages.get(url, self._access, replace(job, fresh_after=time.time() - max_age), _catalog_text)
        digest, docsets = self._parsed
        if digest != cached.digest:
            docsets = parse_catalog(cached.text)
            self._parsed = (cached.digest, docsets)
        return DocsetCatalog(docsets, str(cached.stale or ""))

    def download(self, docset: Docset, name: str, into: Path, job: Job, max_bytes: int) -> Path:
        def progress(done: float, total: float | None, _: str) -> None:
            job.progress(done, total, f"downloading {docset.slug}/{name}")

        with into.open("wb") as file:
            url = self._url(docset, name)
            self._fetcher.download(url, self._access, replace(job, progress=progress), file, max_bytes)
        return into

    def page(self, docset: Docset, path: str, job: Job) -> Cached | None:
        """One page's HTML, or None if there is no such page."""
        if {"", ".", ".."} & set(unquote(path).split("/")) or not path.isprintable():
            return None
        url = self._url(docset, url_path(path).removesuffix(".html") + ".html")
        try:
            # The address holds the docset's mtime, so a copy of any age is current.
            return self._pages.get(url, self._access, replace(job, fresh_after=0), _page_text)
        except SourceError as error:
            if error.status in MISSING:
                return None
            raise

    def _url(self, docset: Docset, name: str) -> str:
        # Without the mtime, the CDN may answer with an older release.
        return f"{self._hosts.documents.rstrip('/')}/{docset.slug}/{name}?{docset.mtime}"


def require_size(docset: Docset, size: int) -> None:
    if size > MAX_DB_BYTES:
        limit = MAX_DB_BYTES // 1_000_000
        raise SourceError(f"{docset.slug} has {size // 1_000_000} MB of pages, above the limit of {limit} MB", "file")


def _catalog_text(response: Response) -> str:
    try:
        parse_catalog(response.text)
    except ValueError as error:
        raise SourceError(
            f"{one_line(response.url)} is not DevDocs' catalog: {error}; try again later", "file"
        ) from None
    return response.text


def _page_text(response: Response) -> str:
    # A docset's page is a fragment, so a whole document comes from something in between, such as a login page.
    if not response.text.strip() or response.text[:200].lstrip().lower().startswith(("<!doctype", "<html")):
        raise SourceError(f"{one_line(response.url)} did not give the page; try again later", "unreachable")
    return response.text
