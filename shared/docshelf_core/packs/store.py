"""Packs in the store: opening the one that a head names, saving a new one, and changing a head."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from docshelf_core.errors import FailureKind, StoreError
from docshelf_core.job import Job
from docshelf_core.packs.heads import Head, Heads
from docshelf_core.packs.pack import Pack, PackDamaged
from docshelf_core.sources.base import Part, Snapshot, Source
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.manifest import Watch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IndexedSource:
    """A source together with its pack, open."""

    source: Source
    pack: Pack
    head: Head
    stale: str = ""  # Why the pack could not be confirmed.
    unsaved: str = ""  # Why the store does not have it.
    loaded_at: float = field(default_factory=time.time)

    @property
    def checked_at(self) -> float:
        """When the pack was last known to agree with its source."""
        if self.source.is_watched and not self.stale:
            return max(self.head.checked_at, self.source.fingerprint_time())
        return self.head.checked_at


class Failure(NamedTuple):
    """A source, or a part of one, that an answer lacks."""

    source: str
    part: Part
    reason: str
    kind: FailureKind


class Opened(NamedTuple):
    """The packs of some sources, and the outages that keep them from being complete."""

    indexed_sources: list[IndexedSource]
    failures: list[Failure]


class PackStore:
    """Gives the stored packs, opening each once however many sources and calls use it."""

    def __init__(self, heads: Heads, blob_cache: BlobCache) -> None:
        self.heads, self._blob_cache = heads, blob_cache
        self._open: WeakValueDictionary[str, Pack] = WeakValueDictionary()
        self._watches: WeakKeyDictionary[Pack, dict[str, Watch]] = WeakKeyDictionary()

    def load(self, source: Source) -> IndexedSource | None:
        """What the store has. None where there is no head, or its pack is missing or corrupt."""
        head = self.heads.read(source)
        pack = self.open(head.pack) if head else None
        return IndexedSource(source, pack, head) if head and pack else None

    def open(self, name: str) -> Pack | None:
        """None if it is missing or corrupt."""
        pack = self._open.get(name)
        if pack and self._watches[pack][name].holds():
            return pack
        try:
            if folder := self._blob_cache.folder(name):
                pack = Pack(name, folder)
                self._watches[pack] = {name: self._blob_cache.watch(name)}
                self._open[name] = pack
                return pack
        except PackDamaged:
            self.discard(name)
        return None

    def is_intact(self, indexed: IndexedSource) -> bool:
        """Whether its files are as they were. Damaged ones give wrong answers, or end the process."""
        watches = self._watches.setdefault(indexed.pack, {})
        for name in indexed.head.blobs:
            if name not in watches:
                watches[name] = self._blob_cache.watch(name)
        if all(watches[name].holds() for name in indexed.head.blobs):
            return True
        self._open.pop(indexed.pack.name, None)
        return False

    def save(self, name: str, snapshot: Snapshot, job: Job) -> tuple[Pack, str]:
        """Write a pack. If the store fails, the local copy is still returned, with the reason."""
        from docshelf_core.packs.writer import write_pack

        unsaved = ""
        with self._blob_cache.workspace() as folder:
            write_pack(snapshot, folder, job)
            try:
                self._blob_cache.publish(name, folder)
            except StoreError as error:
                unsaved = str(error)
        self._open.pop(name, None)
        pack = self.open(name)
        if pack is None:
            raise StoreError(unsaved or "The cache lost a pack as it was written; check the cache folder's disk")
        return pack, unsaved

    def amend(self, indexed: IndexedSource, change: Callable[[Head], Head]) -> IndexedSource:
        """Change the head, unless it has moved on to another pack. If the store fails, change it in memory only."""

        def if_same_pack(current: Head | None) -> Head | None:
            return change(current) if current and current.pack == indexed.head.pack else None

        try:
            if written := self.heads.update(indexed.source, if_same_pack):
                return IndexedSource(indexed.source, indexed.pack, written)
        except StoreError as error:
            log.warning("Could not update the head of %s: %s", indexed.source.id, error)
        return IndexedSource(indexed.source, indexed.pack, change(indexed.head), unsaved=indexed.unsaved)

    def discard(self, name: str) -> None:
        """Drop a damaged local copy, so that it is unpacked or built again."""
        self._open.pop(name, None)
        self._blob_cache.discard(name)

    def remove(self, source: Source) -> None:
        """Delete a source's head, and give back the room of its pack."""
        head = self.heads.read(source)
        self.heads.delete(source)
        for name in head.blobs if head else ():
            self._blob_cache.release(name)
