"""The packs that this process holds, kept in step with the store."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from docshelf_core.errors import StoreError
from docshelf_core.packs.heads import Head, head_key
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.store import IndexedSource, PackStore
from docshelf_core.settings import RETENTION_SECONDS
from docshelf_core.sources.base import Source
from docshelf_core.store.base import Stores

# A head's retention is renewed once it is this old. A laptop deletes by it when full, so there it follows use closely.
_RENEW_SECONDS, _RENEW_SECONDS_ON_AWS = 86400, RETENTION_SECONDS / 2


class HeldPacks:
    """Each source's last known pack, by the source's key. Nothing here asks anything of a source's origin."""

    def __init__(self, stores: Stores, pack_store: PackStore) -> None:
        self._records, self._pack_store = stores.records, pack_store
        self._renew_seconds = _RENEW_SECONDS_ON_AWS if stores.remote else _RENEW_SECONDS
        self.revision = b""  # Of the store's roots, when the sources of a call were last looked at.
        self._held: dict[str, IndexedSource] = {}
        self._read_at: dict[str, bytes] = {}  # The revision of the roots when each head was last read.

    def latest(self, sources: Sequence[Source]) -> list[IndexedSource | None]:
        """Each source's pack. On a laptop a `sync` in another process shows at once; on AWS only `reload` shows it."""
        revision = self.revision = self._records.roots_revision()
        unread = [source for source in sources if self._read_at.get(source.key) != revision]
        if unread:
            with suppress(StoreError):
                self.reload_many(unread)
        return list(map(self.in_memory, sources))

    def reload(self, source: Source) -> IndexedSource | None:
        """Take up what other processes have done. If the store fails, the pack in memory stays."""
        try:
            head = self._pack_store.heads.read(source)
            return self._take_up(source, head, self._pack_store.open(head.pack) if head else None)
        except StoreError:
            return self.readable(source)

    def reload_many(self, sources: Sequence[Source]) -> None:
        """As `reload`, in a few requests however many there are. Raises StoreError."""
        keys, revision = [head_key(source) for source in sources], self._records.roots_revision()
        heads = self._pack_store.heads.read_many(keys)
        changed = {}
        for source, key in zip(sources, keys, strict=True):
            held = self._held.get(source.key)
            if not (held and key in heads and held.head.version == heads[key].version):
                changed[source] = heads.get(key)
        packs = self._pack_store.open_many([head.pack for head in changed.values() if head])
        for source, head in changed.items():
            self._take_up(source, head, packs.get(head.pack) if head else None)
        self._read_at.update((source.key, revision) for source in sources)

    def _take_up(self, source: Source, head: Head | None, pack: Pack | None) -> IndexedSource | None:
        known = self.readable(source)
        if known and known.unsaved and (head is None or known.head.checked_at >= head.checked_at):
            return known
        if head is None:  # The source was removed or forgotten.
            self.drop(source)
            return None
        if pack is None:
            return known
        stored = IndexedSource(source, pack, head)
        if known and known.stale and _is_same_check(known.head, stored.head):
            stored = replace(stored, stale=known.stale, loaded_at=known.loaded_at)
        if stored.head.keep_until < time.time() + RETENTION_SECONDS - self._renew_seconds:
            renewed = self._pack_store.amend(stored, lambda head: head)
            stored = replace(stored, head=renewed.head)
        return self.keep(stored)

    def readable(self, source: Source) -> IndexedSource | None:
        """The pack in memory, unless its files are gone."""
        indexed = self.in_memory(source)
        if indexed and not self._pack_store.is_readable(indexed.pack):
            self.drop(source)
            return None
        return indexed

    def in_memory(self, source: Source) -> IndexedSource | None:
        """Two sources with one key share a pack, and each is given it under its own id."""
        indexed = self._held.get(source.key)
        if indexed and indexed.source is not source:
            return self.keep(replace(indexed, source=source))
        return indexed

    def keep(self, indexed: IndexedSource) -> IndexedSource:
        self._held[indexed.source.key] = indexed
        return indexed

    def drop(self, source: Source) -> None:
        self._held.pop(source.key, None)

    def drop_damaged(self, blob: str) -> None:
        """Forget a damaged pack, and any other that cannot be read, since damage seldom comes alone."""
        for indexed in list(self._held.values()):
            if indexed.pack.name == blob or not self._pack_store.is_readable(indexed.pack):
                self.drop(indexed.source)
        self._read_at.clear()


def _is_same_check(one: Head, other: Head) -> bool:
    return (one.pack, one.checked_at) == (other.pack, other.checked_at)
