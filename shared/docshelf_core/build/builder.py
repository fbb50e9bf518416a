"""The one builder: it collects a source, writes its pack, records its history, moves its head and adds vectors."""

import logging
import time
from contextlib import suppress
from dataclasses import replace

from docshelf_core.errors import SourceError, StoreError
from docshelf_core.history.recorder import History
from docshelf_core.job import Job
from docshelf_core.packs.heads import Head, vectors_lock
from docshelf_core.packs.store import IndexedSource, PackStore
from docshelf_core.search.semantic import SemanticSearch
from docshelf_core.sources.base import Snapshot, Source
from docshelf_core.store.base import Stores
from docshelf_core.store.locking import locked
from docshelf_core.store.sweep import sweep

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 600
_LEAST_UPDATED_PAGES = 50  # A smaller pack is as quickly built anew.


def can_update(old: IndexedSource) -> bool:
    """Whether the source's next pack should reuse the unchanged pages of this one."""
    return old.source.is_watched and not old.head.partial and old.pack.page_count >= _LEAST_UPDATED_PAGES


class Builder:
    """Builds any kind of source, here and now. `PackCache` decides when that is needed."""

    def __init__(self, stores: Stores, pack_store: PackStore, history: History, semantic: SemanticSearch) -> None:
        self._stores, self._pack_store, self._history, self._semantic = stores, pack_store, history, semantic
        self._sweep_at = 0.0

    def build(
        self, source: Source, old: IndexedSource | None, job: Job, *, partial: bool = False
    ) -> IndexedSource | None:
        """Build the source as it stands, and make that current. None if `partial` asks for an outline that it lacks."""
        from docshelf_core.packs.writer import pack_name

        fingerprint, began = source.fingerprint(), time.time()
        earlier = old.pack if old and can_update(old) and not partial else None
        if earlier:
            snapshot: Snapshot | None = source.recollect(earlier, job)
        else:
            snapshot = source.outline(job) if partial else source.collect(job)
        if snapshot is None:
            return None
        name = pack_name(source, fingerprint, snapshot, partial=partial)
        pack, unsaved = self._pack_store.save(source, name, snapshot, job, earlier)
        if old and old.pack.characters and not pack.characters and pack.missing:
            raise SourceError(pack.missing[0].reason, pack.missing[0].kind)
        head = Head(name, fingerprint, snapshot.checked_at, partial)
        if not partial:
            head = replace(head, succeeded_at=time.time())
        if old and not old.head.partial and old.head.pack != name:
            head = replace(head, changed_at=began)
        new = IndexedSource(source, pack, head, snapshot.stale, unsaved)
        if unsaved:
            return new
        try:
            return self._make_current(new, old)
        except StoreError as error:
            log.warning("Could not record the new pack of %s: %s", source.id, error)
            return replace(new, unsaved=str(error))

    def _make_current(self, new: IndexedSource, old: IndexedSource | None) -> IndexedSource:
        """Point the head at a new pack, unless another writer has since put a complete one there."""
        source, heads = new.source, self._pack_store.heads

        def move(current: Head | None) -> Head | None:
            has_moved = current and current.pack != (old.head.pack if old else None)
            if current and has_moved and not current.partial and self._pack_store.open(current.pack):
                return None
            if not new.head.partial:
                # History goes first. If the head's write then fails, the next build finds its work done.
                self._history.record(source, old.pack if old and not old.head.partial else None, new.pack)
            return replace(new.head, vectors=current.vectors if current else {})

        if written := heads.update(source, move):
            if old:
                self._pack_store.release_replaced(old.head, written)
            self._sweep_locally()
            return replace(new, head=written)
        theirs = self._pack_store.load(source)
        return theirs if theirs and theirs.head.fingerprint == new.head.fingerprint else new

    def _sweep_locally(self) -> None:
        """A laptop has no warm-up, and may never run `sync`, so now and then a build sweeps."""
        if not self._stores.remote and time.monotonic() >= self._sweep_at:
            self._sweep_at = time.monotonic() + _SWEEP_SECONDS
            with suppress(StoreError):
                sweep(self._stores)

    def add_vectors(self, indexed: IndexedSource, job: Job, *, pages_only: bool = False) -> IndexedSource:
        """Embed a complete pack, unless that is done or the model is off. `pages_only` asks for one vector a page."""
        semantic = self._semantic
        is_due = semantic.is_due if pages_only else semantic.is_unfinished
        if not is_due(indexed, verify=True):
            return indexed
        with locked(self._stores.locks, vectors_lock(indexed.source), job):
            indexed = self._pack_store.load(indexed.source) or indexed
            if not is_due(indexed, verify=True):
                return indexed
            made = {semantic.model_name: [indexed.head.pack, semantic.embed(indexed, job, pages_only=pages_only)]}
            embedded = self._pack_store.amend(indexed, lambda head: replace(head, vectors=head.vectors | made))
            if embedded.head.version != indexed.head.version:
                self._pack_store.release_replaced(indexed.head, embedded.head)
            return embedded
