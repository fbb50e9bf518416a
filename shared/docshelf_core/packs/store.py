"""Making packs, and moving heads to them. A store that fails costs sharing, never the answer."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary, WeakValueDictionary

from docshelf_core.errors import SourceError, StoreError
from docshelf_core.job import Job
from docshelf_core.packs.heads import Head, Heads
from docshelf_core.packs.pack import Pack, PackDamaged
from docshelf_core.sources.base import Snapshot, Source
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.manifest import Watch

log = logging.getLogger(__name__)

# Told of each complete pack before its head is written: the source, the pack that it replaces, the new pack.
Observer = Callable[[Source, Pack | None, Pack], None]


@dataclass(frozen=True)
class IndexedSource:
    """A source with its pack, open."""

    source: Source
    pack: Pack
    head: Head
    stale: str = ""  # why it could not be confirmed
    unsaved: str = ""  # why the store does not have it
    loaded_at: float = field(default_factory=time.time)


class PackStore:
    def __init__(self, heads: Heads, blob_cache: BlobCache, observer: Observer) -> None:
        self.heads, self._blob_cache, self._observer = heads, blob_cache, observer
        self._open: WeakValueDictionary[str, Pack] = WeakValueDictionary()
        self._watches: WeakKeyDictionary[Pack, dict[str, Watch]] = WeakKeyDictionary()

    def load(self, source: Source) -> IndexedSource | None:
        """What the store has. None where there is no head, or its pack is missing or corrupt."""
        head = self.heads.read(source)
        pack = self._pack(head.pack) if head else None
        return IndexedSource(source, pack, head) if head and pack else None

    def is_intact(self, indexed: IndexedSource) -> bool:
        """Whether its files are as they were. Damaged ones give wrong answers, or end the process."""
        watches = self._watches.setdefault(indexed.pack, {})
        for name in indexed.head.blobs:
            if name not in watches:
                watches[name] = self._blob_cache.watch(name)
        return all(watches[name].holds() for name in indexed.head.blobs)

    def forget(self, name: str) -> None:
        self._open.pop(name, None)

    def remove(self, source: Source) -> None:
        head = self.heads.read(source)
        self.heads.delete(source)
        for name in head.blobs if head else ():
            self._blob_cache.release(name)

    def _pack(self, name: str) -> Pack | None:
        if (pack := self._open.get(name)) and self._watches[pack][name].holds():
            return pack
        try:
            if folder := self._blob_cache.folder(name):
                pack = Pack(name, folder)
                self._watches[pack] = {name: self._blob_cache.watch(name)}
                self._open[name] = pack
                return pack
        except PackDamaged:
            self._blob_cache.discard(name)
        return None

    def compile(
        self, source: Source, old: IndexedSource | None, job: Job, *, partial: bool = False
    ) -> IndexedSource | None:
        """Build the source as it stands and make it current. None if it has no outline to be `partial` with."""
        from docshelf_core.packs.writer import pack_name

        fingerprint, began = source.fingerprint(), time.time()
        snapshot = source.outline(job) if partial else source.collect(job)
        if snapshot is None:
            return None
        name = pack_name(source, fingerprint, snapshot, partial=partial)
        pack, unsaved = self._build(name, snapshot, job)
        if old and old.pack.characters and not pack.characters and pack.missing:
            raise SourceError(pack.missing[0].reason, pack.missing[0].kind)
        is_change = old and not old.head.partial and old.head.pack != name
        head = Head(name, fingerprint, snapshot.checked_at, partial, began if is_change else 0)
        indexed = IndexedSource(source, pack, head, snapshot.stale, unsaved)
        return indexed if unsaved else self._advance(indexed, old)

    def _build(self, name: str, snapshot: Snapshot, job: Job) -> tuple[Pack, str]:
        from docshelf_core.packs.writer import write_pack

        unsaved = ""
        with self._blob_cache.workspace() as folder:
            write_pack(snapshot, folder, job)
            try:
                self._blob_cache.publish(name, folder)
            except StoreError as error:
                unsaved = str(error)
        self.forget(name)
        if (pack := self._pack(name)) is None:
            raise StoreError(unsaved or "The cache lost a pack as it was written; check the cache folder's disk")
        return pack, unsaved

    def _advance(self, new: IndexedSource, old: IndexedSource | None) -> IndexedSource:
        """Point the head at a new pack, unless another writer has since put a complete one there."""
        try:
            while True:
                current = self.heads.read(new.source)
                moved = current and current.pack != (old.head.pack if old else None)
                if current and moved and not current.partial and (theirs := self._pack(current.pack)):
                    return (
                        IndexedSource(new.source, theirs, current)
                        if current.fingerprint == new.head.fingerprint
                        else new
                    )
                if not new.head.partial:
                    self._observer(new.source, old.pack if old and not old.head.partial else None, new.pack)
                head = replace(new.head, version=current.version, vectors=current.vectors) if current else new.head
                if written := self.heads.write(new.source, head):
                    return replace(new, head=written)
        except StoreError as error:
            log.warning("Could not record the new pack of %s: %s", new.source.id, error)
            return replace(new, unsaved=str(error))

    def amend(self, indexed: IndexedSource, change: Callable[[Head], Head]) -> IndexedSource:
        """Change the head, for as long as it names this volume's pack."""
        try:
            while (current := self.heads.read(indexed.source)) and current.pack == indexed.head.pack:
                if written := self.heads.write(indexed.source, change(current)):
                    return IndexedSource(indexed.source, indexed.pack, written)
        except StoreError as error:
            log.warning("Could not update the head of %s: %s", indexed.source.id, error)
        return IndexedSource(indexed.source, indexed.pack, change(indexed.head), unsaved=indexed.unsaved)
