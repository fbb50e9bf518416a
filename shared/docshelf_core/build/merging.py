"""Deciding when many packs should be merged, and merging them."""

import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from docshelf_core.build.orders import MergeOrder
from docshelf_core.digests import digest
from docshelf_core.errors import StoreError
from docshelf_core.job import Job
from docshelf_core.packs import layout
from docshelf_core.packs.heads import Head, head_key
from docshelf_core.packs.merged import MERGE_LOCK, MERGED_PREFIX, MOST_LEFT_OUT, MOST_UNMERGED, Catalog, Member, Members
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.store import IndexedSource, PackStore
from docshelf_core.search.semantic import SemanticSearch
from docshelf_core.store.base import Stores
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.locking import locked

# A merged pack takes the smallest packs first, until their databases have this size. On Lambda, /tmp is small.
_MOST_BYTES, _MOST_BYTES_ON_AWS = 600_000_000, 150_000_000
_MOST_MEMBERS = 1500  # Their list must fit in one record.
_LOOK_AGAIN_SECONDS, _LOOK_AGAIN_SECONDS_WHEN_DUE = 300, 5

Candidates = Mapping[str, tuple[Head, Pack]]  # By the head's key.


class Merger:
    """Makes merged packs. It works from heads alone, so a builder needs no source's configuration or credential."""

    def __init__(self, stores: Stores, pack_store: PackStore, blob_cache: BlobCache, semantic: SemanticSearch) -> None:
        self._stores, self._pack_store, self._blob_cache, self._semantic = stores, pack_store, blob_cache, semantic
        self._last_state: object = None
        self._look_again_at = 0.0

    def use_merged(self, indexed_sources: list[IndexedSource], roots_revision: bytes) -> MergeOrder | None:
        """Have the packs of a call read from a merged pack. Returns the order for a new one, if that is due."""
        if len(indexed_sources) <= MOST_UNMERGED:
            return None
        state = roots_revision, indexed_sources
        if state == self._last_state and time.monotonic() < self._look_again_at:
            return None
        with suppress(StoreError):
            self._pack_store.use_merged([indexed.pack for indexed in indexed_sources])
        saved = {head_key(each.source): (each.head, each.pack) for each in indexed_sources if not each.unsaved}
        members = self.members_due(saved)
        self._last_state = state
        self._look_again_at = time.monotonic() + (_LOOK_AGAIN_SECONDS_WHEN_DUE if members else _LOOK_AGAIN_SECONDS)
        return MergeOrder(tuple(saved), digest(sorted(members.items()))) if members else None

    def members_due(self, candidates: Candidates) -> Members:
        """What a new merged pack of these packs should hold. It is empty if none is needed."""
        room = _MOST_BYTES_ON_AWS if self._stores.remote else _MOST_BYTES
        members = {}
        for key, (head, pack) in sorted(candidates.items(), key=lambda item: item[1][1].database_bytes)[:_MOST_MEMBERS]:
            if not head.partial and not head.refused and pack.database_bytes <= room:
                room -= pack.database_bytes
                members[pack.name] = Member(key, self._semantic.blob_of(head))
        if len(members) <= MOST_UNMERGED:
            return {}
        merged = self._pack_store.merged.best_for(members)
        left_out = [name for name, member in members.items() if not (merged and merged.has(name, member.vectors))]
        return members if len(left_out) > MOST_LEFT_OUT else {}

    def merge(self, head_keys: Sequence[str], job: Job) -> int:
        """Merge the packs that these heads name, if that is due. Returns how many were merged."""
        if len(head_keys) <= MOST_UNMERGED:
            return 0
        with locked(self._stores.locks, MERGE_LOCK, job):
            members = self.members_due(self._candidates(head_keys))
            if not members:
                return 0
            name = MERGED_PREFIX + digest(sorted(members.items()))
            with self._blob_cache.workspace() as folder:
                try:
                    self._write(members, folder, job)
                except (OSError, sqlite3.Error) as error:
                    raise StoreError(f"Cannot write a merged pack in {folder.parent}: {error}") from error
                self._blob_cache.publish(name, folder)
            self._pack_store.merged.change_catalog(lambda catalog: self._still_used(catalog, members) | {name: members})
            return len(members)

    def _candidates(self, head_keys: Sequence[str]) -> Candidates:
        heads = self._pack_store.heads.read_many(head_keys)
        packs = self._pack_store.open_many([head.pack for head in heads.values()])
        merged = self._pack_store.merged.best_for(packs)
        if merged:
            merged.database()  # This finds out whether its blob is lost.
        return {key: (head, packs[head.pack]) for key, head in heads.items() if head.pack in packs}

    def _still_used(self, catalog: Catalog, new_members: Members) -> Catalog:
        """The older merged packs that have enough current packs that the new one lacks, as another project's does."""
        kept = {}
        for name, members in catalog.items():
            others = {pack: member.head for pack, member in members.items() if pack not in new_members}
            heads = self._pack_store.heads.read_many(list(others.values()))
            if sum(head.pack in others for head in heads.values()) > MOST_LEFT_OUT:
                kept[name] = members
        return kept

    def _write(self, members: Members, folder: Path, job: Job) -> None:
        from docshelf_core.packs.index_writer import IndexMerger
        from docshelf_core.packs.pack_database import PackDatabase
        from docshelf_core.packs.writer import write_spellings

        indexes = {name: IndexMerger(folder / name) for name in (layout.PAGE_INDEX, layout.CHUNK_INDEX)}
        spellings: set[str] = set()
        summaries = []
        for pack, copy in self._copies(members, job):
            (folder / pack).mkdir()
            shutil.copyfile(copy / layout.DATABASE, folder / pack / layout.DATABASE)
            member = PackDatabase(copy, pack)
            spellings.update(member.all_spellings())
            summaries += member.rows("select ?, value from meta where key = 'summary'", pack)
            for name, index in indexes.items():
                index.add(copy / name)
        for index in indexes.values():
            index.finish()
        with closing(sqlite3.connect(folder / layout.DATABASE)) as database, database:
            write_spellings(database, spellings)
            database.execute("create table summaries (pack text primary key, value text)")
            database.executemany("insert into summaries values (?,?)", summaries)
        if vectors := [member.vectors for member in members.values() if member.vectors]:
            self._semantic.merge(self._copies(vectors, job), folder)

    def _copies(self, blobs: Iterable[str], job: Job) -> Iterator[tuple[str, Path]]:
        """One at a time, because fetching a blob may evict an earlier one."""
        for blob in blobs:
            job.check()
            copy = self._blob_cache.folder(blob)
            if copy is None:
                raise StoreError("A pack was replaced or lost while it was being merged; try again")
            yield blob, copy
