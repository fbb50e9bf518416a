"""Merged packs. One holds many packs' databases, and one pair of indexes for all of them.

With it, a search of 200 sources downloads one blob and asks one index. It is only ever a copy: a pack that it lacks,
such as a newer one, is searched beside it, and what it holds of packs that are not being searched is left out.
"""

import json
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from docshelf_core.packs.pack_database import DatabaseLoader, PackDatabase
from docshelf_core.packs.term_index import StoredIndexes
from docshelf_core.store.base import MAX_VALUE_BYTES, ROOT, Record, Records
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.updating import update_record

MOST_UNMERGED = 4  # This many packs are searched one by one, with no merged pack.
MOST_LEFT_OUT = 4  # Once more packs than this are missing from a merged pack, a new one is due.
MERGED_PREFIX = "merged-"
MERGE_LOCK = "merge"
CATALOG_KEY = f"{ROOT}merged/1"
_MOST_CATALOGUED = 8


class Member(NamedTuple):
    """What a merged pack holds of one source."""

    head: str  # The key of its head.
    vectors: str  # The blob that its vectors were copied from, if it had any.


Members = Mapping[str, Member]  # By the name of the pack.
Catalog = dict[str, Members]  # By the name of the merged pack, oldest first.


class MergedPack:
    """Opens a merged pack's files as they are needed. Each method gives None if its blob is missing or corrupt."""

    def __init__(self, name: str, members: Members, blob_cache: BlobCache) -> None:
        self.name, self.members = name, members
        self.is_lost = False
        self._blob_cache = blob_cache

    def has(self, pack: str, vectors: str) -> bool:
        """Whether it holds a pack, and these vectors of it if any are named."""
        member = self.members.get(pack)
        return member is not None and vectors in ("", member.vectors)

    def indexes(self) -> StoredIndexes | None:
        if self.is_lost:
            return None
        indexes = self._blob_cache.open(self.name, StoredIndexes, has_threads=True)
        self.is_lost = indexes is None
        return indexes

    def database(self, pack: str = "") -> PackDatabase | None:
        """A member's database, or the one that has the spellings and summaries of them all."""
        if self.is_lost:
            return None
        database = self._blob_cache.open(self.name, DatabaseLoader(self.name, pack))
        self.is_lost = database is None
        return database

    def summary(self, pack: str) -> Any:
        """A member's summary, which saves opening its database until something is read from it."""
        database = self.database()
        if database is None:
            return None
        return json.loads(database.rows("select value from summaries where pack = ?", pack)[0][0])

    def spellings(self, length: int, start: str = "") -> list[str]:
        database = self.database()
        return database.spellings(length, start) if database else []


class MergedPacks:
    """The catalog of merged packs, as this process last read it. Projects that share a cache share these too."""

    def __init__(self, records: Records, blob_cache: BlobCache) -> None:
        self._records, self._blob_cache = records, blob_cache
        self._known: dict[str, MergedPack] = {}
        self._version: str | None = None

    def refresh(self) -> None:
        record = self._records.get(CATALOG_KEY)
        version = record.version if record else None
        if version == self._version:
            return
        known = {}
        for name, members in _parse(record).items():
            merged = self._known.get(name) or MergedPack(name, members, self._blob_cache)
            merged.is_lost = False  # It may have been made again.
            known[name] = merged
        self._known, self._version = known, version

    def best_for(self, packs: Collection[str]) -> MergedPack | None:
        """The newest of those that hold the most of these packs, if that is enough to be worth opening."""
        best, most = None, MOST_LEFT_OUT + 1
        for merged in self._known.values():
            count = sum(pack in merged.members for pack in packs)
            if count >= most and not merged.is_lost:
                best, most = merged, count
        return best

    def mark_lost(self, name: str) -> None:
        """Stop using a merged pack until it has been made again. Any other name is ignored."""
        if name in self._known:
            self._known[name].is_lost = True

    def change_catalog(self, change: Callable[[Catalog], Catalog]) -> None:
        """Store `change(the catalog)`, and give back the room of the merged packs that are no longer in it."""
        before: Catalog = {}

        def encode(record: Record | None) -> bytes:
            before.update(_parse(record))
            entries = list(change(_parse(record)).items())[-_MOST_CATALOGUED:]
            while True:
                value = json.dumps({"merged": dict(entries), "blobs": [name for name, _ in entries]}).encode()
                if len(value) <= MAX_VALUE_BYTES:
                    return value
                del entries[0]

        after = _parse(update_record(self._records, CATALOG_KEY, encode))
        for name in before.keys() - after.keys():
            self._blob_cache.release(name)
        self.refresh()


def _parse(record: Record | None) -> Catalog:
    """A damaged catalog reads as an empty one, so that the packs are merged again."""
    if record is None:
        return {}
    try:
        stored = json.loads(record.value)["merged"]
        return {name: {pack: Member(*row) for pack, row in members.items()} for name, members in stored.items()}
    except (ValueError, TypeError, KeyError, AttributeError):
        return {}
