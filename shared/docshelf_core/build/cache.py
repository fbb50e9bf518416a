"""Deciding when a pack is good enough, and how long a caller waits for a better one."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from docshelf_core.errors import Busy, OutOfTime, SourceError, StoreError
from docshelf_core.job import Job
from docshelf_core.packs.heads import build_lock
from docshelf_core.packs.store import IndexedSource, PackStore
from docshelf_core.settings import RETENTION_SECONDS
from docshelf_core.sources.base import Source
from docshelf_core.store.base import Stores
from docshelf_core.store.locking import locked
from docshelf_core.store.manifest import LOOK_AGAIN_SECONDS

REBUILDING = "a newer version is being indexed"
_FIRST_BUILD_SECONDS = 18  # a caller with no pack at all waits this long, then takes titles only
_REFRESH_SECONDS = 11  # a caller with an older pack waits this long
_RETRY_SECONDS = 30  # how soon what failed is tried again
_BUILDER_START_SECONDS = 10  # a builder that has not begun by then has died
_LOOK_SECONDS = 0.1


def needs_builder(indexed: IndexedSource) -> bool:
    return indexed.head.partial or indexed.stale == REBUILDING


class PackCache:
    def __init__(self, pack_store: PackStore, stores: Stores) -> None:
        self.pack_store, self._locks, self._remote = pack_store, stores.locks, stores.remote
        self._looked_at: dict[str, float] = {}
        self._indexed_sources: dict[str, IndexedSource] = {}
        # Has a process on this machine build a source, so that the memory which that takes is given back afterwards.
        self.hand_off: Callable[[Source], None] | None = None

    def ready(self, source: Source, job: Job) -> IndexedSource | None:
        """The volume in memory, if it can be used as it is."""
        indexed = self._latest(source)
        return indexed if indexed and _is_current(indexed, job) else None

    def state(self, source: Source) -> object:
        """A value that differs whenever the source or its known pack does."""
        indexed = self._indexed_sources.get(source.id)
        return source.fingerprint(), indexed and (indexed.head.pack, indexed.stale)

    def held(self, source: Source) -> IndexedSource | None:
        """The last pack made, however old. Asks nothing of the source's origin."""
        indexed = self._latest(source)
        if indexed is None or indexed.head.partial or indexed.head.fingerprint != source.fingerprint():
            indexed = self.reload(source)
        return indexed if indexed and indexed.head.fingerprint == source.fingerprint() else None

    def reload(self, source: Source) -> IndexedSource | None:
        """Take up what other processes have done."""
        known = self._known(source)
        try:
            stored = self.pack_store.load(source)
        except StoreError:
            stored = None
        if stored is None or (known and known.unsaved and known.head.checked_at >= stored.head.checked_at):
            return known and self._keep(replace(known, source=source))
        if (
            known
            and known.stale
            and (known.head.pack, known.head.checked_at) == (stored.head.pack, stored.head.checked_at)
        ):
            stored = replace(stored, stale=known.stale, loaded_at=known.loaded_at)
        if stored.head.keep_until < time.time() + RETENTION_SECONDS / 2:
            stored = self.pack_store.amend(stored, lambda head: head)
        return self._keep(stored)

    def forget(self, pack: str) -> None:
        self.pack_store.forget(pack)
        self._indexed_sources = {
            key: indexed for key, indexed in self._indexed_sources.copy().items() if indexed.head.pack != pack
        }

    def remove(self, source: Source) -> None:
        """Give back the room of a source that is gone."""
        self._indexed_sources.pop(source.id, None)
        self.pack_store.remove(source)

    def current(self, source: Source, job: Job) -> IndexedSource:
        """For a caller: the current pack if it can be had soon, else the best there is, marked."""
        old = self.ready(source, job) or self.reload(source)
        if old and (_is_current(old, job) or _is_settled(old, job)):
            return old
        try:
            seconds = min(_REFRESH_SECONDS if old else _FIRST_BUILD_SECONDS, job.remaining() * 0.8)
            soon = replace(job.within(seconds), admit_download=lambda: None)
            return self._from_builder(source, soon) or self._refresh(source, soon)
        except OutOfTime as error:
            if old:
                return self._keep(replace(old, stale=REBUILDING, loaded_at=time.time()))
            if outline := self.pack_store.compile(source, None, job, partial=True):
                return self._keep(outline)
            raise _StillBuilding(source) from error
        except (SourceError, StoreError, Busy) as error:
            self.pack_store.heads.note_error(source, str(error))
            is_gone = not source.expires and isinstance(error, SourceError) and error.kind == "file"
            if old is None or is_gone:
                raise
            return self._keep(replace(old, stale=str(error), loaded_at=time.time()))

    def build(self, source: Source, job: Job) -> IndexedSource:
        """For a builder: the complete, current pack, or an error."""
        try:
            return self._refresh(source, replace(job, patient=True))
        except (SourceError, StoreError) as error:
            self.pack_store.heads.note_error(source, str(error))
            raise

    def confirm(self, source: Source, job: Job) -> IndexedSource | None:
        """Revalidate without building. None if a build is due."""
        old = self.reload(source)
        if old is None or old.head.partial or old.head.fingerprint != source.fingerprint():
            return None
        if _is_current(old, job):
            return old
        check = source.check(old.pack, job)
        if check.changed:
            return None
        if check.stale:
            self.pack_store.heads.note_error(source, check.stale)
            return self._keep(replace(old, stale=check.stale, loaded_at=time.time()))
        return self._keep(self.pack_store.amend(old, lambda head: replace(head, checked_at=check.checked_at)))

    def _from_builder(self, source: Source, job: Job) -> IndexedSource | None:
        """Give a builder time to start. From then on it has the lock, and a caller waits for that."""
        if not (self.hand_off and source.is_large()):
            return None
        self.hand_off(source)
        wait = job.within(_BUILDER_START_SECONDS)
        while (indexed := self.confirm(source, job)) is None and wait.remaining():
            time.sleep(_LOOK_SECONDS)
        return indexed

    def _refresh(self, source: Source, job: Job) -> IndexedSource:
        with locked(self._locks, build_lock(source), job):
            indexed = self.confirm(source, job) or self.pack_store.compile(source, self._known(source), job)
            assert indexed is not None
            return self._keep(indexed)

    def _latest(self, source: Source) -> IndexedSource | None:
        """Where a look at the head is nearly free, a `sync` in another process shows at once."""
        now = time.monotonic()
        if now < self._looked_at.get(source.id, 0) + LOOK_AGAIN_SECONDS:
            return self._indexed_sources.get(source.id)
        self._looked_at[source.id] = now
        indexed = self._known(source)
        if indexed is None or self._remote:
            return indexed
        with suppress(StoreError):
            if (head := self.pack_store.heads.read(source)) and head.version != indexed.head.version:
                return self.reload(source)
        return indexed

    def _known(self, source: Source) -> IndexedSource | None:
        indexed = self._indexed_sources.get(source.id)
        if indexed and not self.pack_store.is_intact(indexed):
            self.forget(indexed.head.pack)
            return None
        return indexed

    def _keep(self, indexed: IndexedSource) -> IndexedSource:
        self._indexed_sources[indexed.source.id] = indexed
        return indexed


class _StillBuilding(OutOfTime):
    def __init__(self, source: Source) -> None:
        super().__init__(f"{source.id} is still being indexed; retry shortly")


def _is_current(indexed: IndexedSource, job: Job) -> bool:
    head, source = indexed.head, indexed.source
    if head.partial or head.fingerprint != source.fingerprint():
        return False
    if not source.expires:
        return True
    has_gaps = any(problem.kind == "unreachable" for problem in indexed.pack.missing)
    return head.checked_at >= job.fresh_after and not (has_gaps and _is_due(indexed))


def _is_settled(indexed: IndexedSource, job: Job) -> bool:
    """Not current, but waiting again so soon would only end the same way."""
    if indexed.head.partial:
        return indexed.head.fingerprint == indexed.source.fingerprint()
    return bool(indexed.stale) and indexed.loaded_at >= job.fresh_after and not _is_due(indexed)


def _is_due(indexed: IndexedSource) -> bool:
    return time.time() - indexed.loaded_at > _RETRY_SECONDS
