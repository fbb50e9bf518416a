"""Packs in the store: opening the one that a head names, saving a new one, and changing a head."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

from docshelf_core.errors import FailureKind, StoreError
from docshelf_core.job import Job
from docshelf_core.packs.heads import Head, Heads
from docshelf_core.packs.merged import MOST_UNMERGED, MergedPack, MergedPacks
from docshelf_core.packs.pack import Pack, PackDamaged
from docshelf_core.sources.base import Part, Snapshot, Source
from docshelf_core.store.base import Stores
from docshelf_core.store.blob_cache import BlobCache

log = logging.getLogger(__name__)

_DOWNLOADS = 16  # At once.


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

    def __init__(self, stores: Stores, blob_cache: BlobCache) -> None:
        self.heads, self.merged = Heads(stores.records), MergedPacks(stores.records, blob_cache)
        self._blob_cache, self._is_remote = blob_cache, stores.remote
        self._open: WeakValueDictionary[str, Pack] = WeakValueDictionary()

    def load(self, source: Source) -> IndexedSource | None:
        """What the store has. None where there is no head, or its pack is missing or corrupt."""
        head = self.heads.read(source)
        pack = self.open(head.pack) if head else None
        return IndexedSource(source, pack, head) if head and pack else None

    def open(self, name: str, merged: MergedPack | None = None) -> Pack | None:
        """None if it is missing or corrupt."""
        pack = self._open.get(name)
        if pack and self.is_readable(pack):
            return pack
        for _attempt in range(2):
            try:
                pack = self._open[name] = Pack(name, self._blob_cache, merged)
            except PackDamaged as damage:
                self.discard(damage.name)
                if damage.name == name:
                    break
            else:
                return pack
        return None

    def open_many(self, names: Sequence[str]) -> dict[str, Pack]:
        """The packs that are not missing or corrupt. Many are read from a merged pack, where there is one."""
        merged = None
        if len(names) > MOST_UNMERGED:
            self.merged.refresh()
            merged = self.merged.best_for(names)
        packs = {name: self.open(name, merged) for name in names if merged and name in merged.members}
        others = [name for name in names if name not in packs]
        if self._is_remote and len(others) > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_DOWNLOADS) as pool:
                packs.update(zip(others, pool.map(self.open, others), strict=True))
        else:
            packs.update((name, self.open(name)) for name in others)
        return {name: pack for name, pack in packs.items() if pack}

    def use_merged(self, packs: Sequence[Pack]) -> None:
        """Have these packs read from the best merged pack that there now is for them."""
        self.merged.refresh()
        merged = self.merged.best_for([pack.name for pack in packs])
        for pack in packs:
            if merged and pack.name in merged.members:
                pack.merged = merged

    def is_readable(self, pack: Pack) -> bool:
        try:
            pack.database()
        except StoreError:
            return False
        return True

    def save(self, source: Source, name: str, snapshot: Snapshot, job: Job, earlier: Pack | None) -> tuple[Pack, str]:
        """Write a pack. If the store fails, the local copy is still returned, with the reason."""
        from docshelf_core.packs.writer import write_pack

        unsaved = ""
        with self._blob_cache.workspace() as folder:
            is_update = write_pack(source, snapshot, folder, job, earlier)
            try:
                # Compressing would cost more than all the rest of an update.
                self._blob_cache.publish(name, folder, compress=self._is_remote or not is_update)
            except StoreError as error:
                unsaved = str(error)
        self._open.pop(name, None)
        pack = self.open(name)
        if pack is None:
            raise StoreError(unsaved or "The cache lost a pack as it was written; check the cache folder's disk")
        return pack, unsaved

    def release_replaced(self, old: Head, new: Head) -> None:
        """Give back the room of the blobs that a head named, and no longer does."""
        for name in set(old.blobs).difference(new.blobs):
            self._blob_cache.release(name)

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
        self.merged.mark_lost(name)
        self._blob_cache.discard(name)

    def remove(self, source: Source) -> None:
        """Delete a source's head, and give back the room of its pack."""
        head = self.heads.read(source)
        self.heads.delete(source)
        for name in head.blobs if head else ():
            self._blob_cache.release(name)
