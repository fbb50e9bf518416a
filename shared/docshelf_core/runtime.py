"""Everything that one process shares between calls: the stores, the caches, the sources and their packs."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from docshelf_core.build.cache import PackCache
from docshelf_core.config.loading import project_folder
from docshelf_core.config.schema import Config
from docshelf_core.errors import StoreError
from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.history.observer import History
from docshelf_core.job import Job
from docshelf_core.packs.heads import Heads, vectors_lock
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.store import IndexedSource, PackStore
from docshelf_core.search.semantic import SemanticSearch
from docshelf_core.settings import Settings
from docshelf_core.sources.base import Source
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.devdocs.manager import Docsets
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.locking import locked
from docshelf_core.store.opening import open_stores
from docshelf_core.store.sweep import sweep

# Has these sources, by id, built completely somewhere else, and returns at once.
Dispatch = Callable[[Sequence[str]], None]

_COPIES_BYTES = 4 * 2**30
_COPIES_BYTES_ON_LAMBDA = 400 * 2**20  # /tmp holds 512 MB unless the stack asks for more
_REQUEST_AGAIN_SECONDS = 300


class Builder:
    """Hands long builds away, asking for the same work only now and then."""

    def __init__(self, dispatch: Dispatch | None, packs: PackCache) -> None:
        self._dispatch, self._packs = dispatch, packs
        self._asked: dict[str, tuple[object, float]] = {}

    def request(self, *sources: Source) -> None:
        now, due = time.time(), []
        for source in sources:
            state = self._packs.state(source)
            asked_for, asked_at = self._asked.get(source.id, (None, 0))
            if asked_for != state or now - asked_at > _REQUEST_AGAIN_SECONDS:
                self._asked[source.id] = state, now
                due.append(source.id)
        if due and self._dispatch:
            self._dispatch(due)


class Runtime:
    def __init__(self, settings: Settings, config: Config, dispatch: Dispatch | None = None) -> None:
        self.settings, self.config = settings, config
        self.stores = open_stores(settings)
        room = _COPIES_BYTES_ON_LAMBDA if settings.lambda_function else _COPIES_BYTES
        self.blob_cache = BlobCache(self.stores.blobs, settings.cache_dir / "copies", room)
        self.fetcher = Fetcher()
        self.pages = PageCache(self.stores, self.fetcher)
        self.docsets = Docsets(settings, config, self.stores, self.blob_cache, self.pages, self.fetcher)
        self.history = History(self.stores.records, self.blob_cache)
        self.packs = PackCache(PackStore(Heads(self.stores.records), self.blob_cache, self._observe), self.stores)
        self.blob_cache.on_evict = self.packs.forget
        self.semantic = SemanticSearch(settings, self.blob_cache)
        self.builder = Builder(dispatch, self.packs)
        if dispatch and not (self.stores.remote or settings.lambda_function):
            self.packs.hand_off = self.builder.request
        context = SourceContext(
            settings, config, project_folder(settings), self.stores, self.blob_cache, self.fetcher, self.pages
        )
        self.configured = [spec.open(context) for spec in config.sources]

    def _observe(self, source: Source, old: Pack | None, new: Pack) -> None:
        self.history.record(source, old, new)
        if not self.stores.remote:  # where no warm-up runs, and perhaps never a sync, new packs clear away old ones
            with suppress(StoreError):
                sweep(self.stores)

    def sources(self) -> list[Source]:
        """The configured sources, then the installed docsets whose names those leave free."""
        taken = {source.id for source in self.configured}
        docsets = self.docsets.sources() if self.config.devdocs else []
        return [*self.configured, *(docset for docset in docsets if docset.id not in taken)]

    def job(self, seconds: float) -> Job:
        return Job.lasting(seconds, self.settings.fresh_seconds)

    def add_vectors(self, indexed: IndexedSource, job: Job) -> IndexedSource:
        """Embed a complete pack, unless that is done or the model is off."""
        if not self.semantic.is_due(indexed, verify=True):
            return indexed
        with locked(self.stores.locks, vectors_lock(indexed.source), job):
            indexed = self.packs.reload(indexed.source) or indexed
            if not self.semantic.is_due(indexed, verify=True):
                return indexed
            made = {self.semantic.model_name: [indexed.head.pack, self.semantic.embed(indexed, job)]}
            self.packs.pack_store.amend(indexed, lambda head: replace(head, vectors=head.vectors | made))
            return self.packs.reload(indexed.source) or indexed
