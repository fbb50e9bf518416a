"""The installed docsets, and changing them. An install's last step is its one write to the registry."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from docshelf_core.errors import DocshelfError, NotFound, SourceError, one_line
from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.job import Job
from docshelf_core.options import Options
from docshelf_core.settings import Settings
from docshelf_core.sources.devdocs import adoption
from docshelf_core.sources.devdocs.archive import Obtain, Stored, store_entries, store_pages
from docshelf_core.sources.devdocs.catalog import Docset, match, newest_first, resolve
from docshelf_core.sources.devdocs.client import (
    CATALOG_SECONDS,
    MAX_DB_BYTES,
    MAX_INDEX_BYTES,
    MISSING,
    Catalog,
    DevDocs,
    require_size,
)
from docshelf_core.sources.devdocs.installed import Installed, Listing, Registry
from docshelf_core.sources.devdocs.source import DocsetSource
from docshelf_core.store.base import Stores
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.locking import locked

_RETRY_SECONDS = 60  # how soon a configured docset that could not be installed is tried again


class Outcome(NamedTuple):
    name: str  # the slug, where it is known
    state: Literal["installed", "updated", "current", "failed"]
    source: DocsetSource | None = None  # None if it failed
    problem: str = ""  # why it failed, or why DevDocs could not confirm that it is current


class Docsets:
    def __init__(
        self,
        settings: Settings,
        config: Options,
        stores: Stores,
        blob_cache: BlobCache,
        pages: PageCache,
        fetcher: Fetcher,
    ) -> None:
        self._settings, self._config, self._stores, self._blob_cache = settings, config, stores, blob_cache
        self._registry, self._devdocs = Registry(stores), DevDocs(pages, fetcher)
        self._sources: tuple[Listing, dict[str, DocsetSource]] = ({}, {})
        self._failures: dict[str, tuple[float, str]] = {}

    def sources(self) -> list[DocsetSource]:
        """By product, newest version first."""
        return list(self._by_slug().values())

    def find(self, name: str) -> DocsetSource | None:
        """An installed docset by slug, product or alias. Without a version, the newest."""
        return _named(self._by_slug(), name) or _named(self._by_slug(fresh=True), name)

    def catalog(self, job: Job) -> Catalog:
        return self._devdocs.catalog(job, CATALOG_SECONDS if self._settings.fresh_seconds else 0)

    def pending(self) -> list[str]:
        """What the configuration lists and is not installed."""
        return [name for name in self._config.docsets if self._config.devdocs and not self.find(name)]

    def install_pending(self, job: Job) -> list[Outcome]:
        """For a tool call. A failure is repeated for a while without another attempt."""
        outcomes = []
        for name in self.pending():
            retry_at, problem = self._failures.get(name, (0, ""))
            if time.monotonic() < retry_at:
                outcomes.append(Outcome(name, "failed", problem=problem))
                continue
            outcomes.append(_attempt(name, partial(self.install, name, job)))
            if outcomes[-1].state == "failed":
                self._failures[name] = (time.monotonic() + _RETRY_SECONDS, outcomes[-1].problem)
        return outcomes

    def install(self, name: str, job: Job) -> Outcome:
        """Install or update, by the catalog as it is now. Raises where other methods give a failed outcome."""
        return self._install(name, self._devdocs.catalog(job, 0), job)

    def update_all(self, job: Job) -> list[Outcome]:
        """Install what the configuration lists, and update what is installed."""
        wanted = [*self._config.docsets, *self._by_slug(fresh=True)] if self._config.devdocs else []
        try:
            catalog = self._devdocs.catalog(job, time.time() - job.fresh_after) if wanted else Catalog([], "")
        except DocshelfError as error:
            return [self._unconfirmed(name, str(error)) for name in dict.fromkeys(wanted)]
        outcomes: dict[str, Outcome] = {}
        for name in wanted:
            docset, held = match(catalog.docsets, name), self.find(name)
            if held and (docset is None or (held.id == name and docset.slug != name)):
                outcomes.setdefault(held.id, Outcome(held.id, "current", held))  # DevDocs has dropped this version
            elif (slug := docset.slug if docset else name) not in outcomes:
                outcomes[slug] = _attempt(slug, partial(self._install, slug, catalog, job))
        return list(outcomes.values())

    def adopt(self, folder: Path | None, job: Job) -> list[Outcome]:
        """Take over the docsets in a devdocs-mcp cache, by default its usual one, without a request."""
        cache = folder or adoption.usual_folder()
        catalog = adoption.saved_catalog(cache)

        def adopt_one(place: Path) -> Outcome:
            docset = adoption.describe(place, catalog)
            require_size(docset, (place / "db.json").stat().st_size)
            return self._put(docset, lambda _: place / "index.json", lambda _: place / "db.json", job)

        return [_attempt(place.name, partial(adopt_one, place)) for place in adoption.docset_folders(cache)]

    def remove(self, name: str) -> DocsetSource:
        """Returns the source that is gone. A name that could mean several versions removes none."""
        installed = self._by_slug(fresh=True)
        if (source := _named(installed, name)) is None:
            raise NotFound(f"{one_line(name)} is not installed — nothing removed.")
        others = {slug: each for slug, each in installed.items() if each is not source}
        if name.strip().lower() != source.id and (other := _named(others, name)):
            raise NotFound(
                f"{one_line(name)} could be {source.id} or {other.id} — nothing removed. Give the whole slug."
            )
        self._release(self._registry.change(source.id, lambda _: None))
        return source

    def _by_slug(self, *, fresh: bool = False) -> dict[str, DocsetSource]:
        if not self._config.devdocs:
            return {}
        listing, (built_from, old) = self._registry.read(fresh=fresh), self._sources
        if listing is built_from:
            return old
        sources = {}
        for docset in newest_first([each.docset for each in listing.values()]):
            installed, source = listing[docset.slug], old.get(docset.slug)
            if source is None or not source.is_of(installed):
                source = DocsetSource(installed, self._registry, self._blob_cache, self._devdocs, self._stores.remote)
            source.installed = installed
            sources[docset.slug] = source
        self._sources = (listing, sources)
        return sources

    def _unconfirmed(self, name: str, problem: str) -> Outcome:
        source = self.find(name)
        return Outcome(source.id, "current", source, problem) if source else Outcome(name, "failed", problem=problem)

    def _install(self, name: str, catalog: Catalog, job: Job) -> Outcome:
        docset = resolve(catalog.docsets, name)
        require_size(docset, docset.db_size)
        index = partial(self._devdocs.download, docset, "index.json", job=job, max_bytes=MAX_INDEX_BYTES)
        pages = partial(self._devdocs.download, docset, "db.json", job=job, max_bytes=MAX_DB_BYTES)
        try:
            # A function has no time for the pages: the builder fetches them.
            outcome = self._put(docset, index, None if self._stores.remote else pages, job)
        except SourceError as error:
            if error.status not in MISSING:
                raise
            others = [each.slug for each in catalog.docsets if each.product == docset.product and each != docset]
            advice = f"Try later, or another version: {', '.join(others)}" if others else "Try later"
            message = f"DevDocs lists {docset.slug}, but has no files for it (HTTP {error.status}). {advice}."
            raise SourceError(message, error.kind, error.status) from None
        return outcome._replace(problem=catalog.stale)

    def _put(self, docset: Docset, index: Obtain, pages: Obtain | None, job: Job) -> Outcome:
        slug = docset.slug
        with locked(self._stores.locks, f"install/{slug}", job):
            held = self._by_slug(fresh=True).get(slug)
            if held and held.docset.mtime >= docset.mtime and self._is_whole(held.installed):
                return Outcome(slug, "current", held)
            entries = store_entries(self._blob_cache, slug, index)
            try:
                stored = store_pages(self._blob_cache, slug, pages, job) if pages else Stored("", 0)
            except BaseException:
                self._blob_cache.release(entries.blob)
                raise
            new = Installed(docset, *entries, *stored, time.time())
            self._release(self._registry.change(slug, lambda _: new))
        if (source := self._by_slug().get(slug)) is None:
            raise NotFound(f"{slug} was removed by another call as soon as it was installed.")
        return Outcome(slug, "updated" if held else "installed", source)

    def _is_whole(self, installed: Installed) -> bool:
        needed = [installed.entries_blob] if self._stores.remote else installed.blobs
        return all(map(self._blob_cache.folder, needed))

    def _release(self, old: Installed | None) -> None:
        for name in old.blobs if old else ():
            self._blob_cache.release(name)


def _named(sources: dict[str, DocsetSource], name: str) -> DocsetSource | None:
    docset = match([source.docset for source in sources.values()], name)
    return sources[docset.slug] if docset else None


def _attempt(name: str, step: Callable[[], Outcome]) -> Outcome:
    try:
        return step()
    except DocshelfError as error:
        return Outcome(name, "failed", problem=str(error))
