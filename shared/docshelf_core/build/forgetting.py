"""Deleting all that the store holds of one source."""

import json
from contextlib import suppress
from typing import NamedTuple

from docshelf_core.errors import StoreError
from docshelf_core.fetch.cache import PageCache
from docshelf_core.history.recorder import HISTORY_BLOB_PREFIX, HISTORY_PREFIX
from docshelf_core.job import Job
from docshelf_core.packs.heads import FAILURE_PREFIX, HEAD_PREFIX, build_lock, family, key_digest, vectors_lock
from docshelf_core.packs.layout import PACK_PREFIX
from docshelf_core.packs.merged import MERGE_LOCK, MERGED_PREFIX, Catalog, MergedPacks
from docshelf_core.packs.pack_database import DatabaseLoader
from docshelf_core.search.semantic import VECTORS_PREFIX
from docshelf_core.sources.base import Source
from docshelf_core.store.base import Stores
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.locking import locked
from docshelf_core.store.roots import Json, parse_json
from docshelf_core.store.sweep import referenced_blobs

_BUILT_BLOBS = (PACK_PREFIX, VECTORS_PREFIX, MERGED_PREFIX, HISTORY_BLOB_PREFIX)


class Forgotten(NamedTuple):
    """How much was deleted."""

    files: int
    packs: int
    had_history: bool


def forget(source: Source, stores: Stores, blob_cache: BlobCache, pages: PageCache, job: Job) -> Forgotten:
    """Delete a source's fetched files, packs, vectors and history, also those made under other settings.

    It waits for any build of the source to end. If it fails with a StoreError, it can be run again.
    """
    locks, records = stores.locks, stores.records
    with locked(locks, build_lock(source), job), locked(locks, vectors_lock(source), job):
        roots = _roots_of(source, stores)
        digests = {key_digest(source.key), *map(_digest_in, roots)}
        packs = {name for root in roots.values() for name in root.get("blobs", ()) if name.startswith(PACK_PREFIX)}
        inputs = {address for pack in packs for address in _inputs(pack, blob_cache)}
        files = pages.forget(lambda url: url in inputs or source.owns_file(url))
        source.delete_records()
        for key in (*roots, *(FAILURE_PREFIX + digest for digest in digests)):
            records.delete(key)
    with locked(locks, MERGE_LOCK, job):
        MergedPacks(records, blob_cache).change_catalog(lambda catalog: _without(catalog, digests))
        _delete_unreferenced(stores, blob_cache)
    records.scrub()
    return Forgotten(files, len(packs), any(key.startswith(HISTORY_PREFIX) for key in roots))


def _roots_of(source: Source, stores: Stores) -> dict[str, Json]:
    """The heads and histories of a source, of any format and under any settings."""
    roots: dict[str, Json] = {}
    for key, record in stores.records.roots().items():
        if key.startswith((HEAD_PREFIX, HISTORY_PREFIX)):
            roots[key] = {}
            with suppress(StoreError):
                roots[key] = parse_json(key, record)
    digests = {key_digest(source.key), key_digest(source.history_key or source.key)}
    digests |= {_digest_in(key) for key, root in roots.items() if root.get("family") == family(source)}
    return {key: root for key, root in roots.items() if _digest_in(key) in digests}


def _digest_in(key: str) -> str:
    """The keys of heads and histories end with the digest of their source's key."""
    return key.rpartition("/")[2]


def _inputs(pack: str, blob_cache: BlobCache) -> list[str]:
    """The files that a pack of any format was made from."""
    database = blob_cache.open(pack, DatabaseLoader(pack))
    if database is None:
        return []
    return list(json.loads(database.rows("select value from meta where key = 'inputs'")[0][0]))


def _without(catalog: Catalog, digests: set[str]) -> Catalog:
    return {
        name: members
        for name, members in catalog.items()
        if all(_digest_in(member.head) not in digests for member in members.values())
    }


def _delete_unreferenced(stores: Stores, blob_cache: BlobCache) -> None:
    """A blob that was replaced no longer says whose it was, so all of those go now, and not at the next sweep."""
    referenced = referenced_blobs(stores)
    for name in {*stores.blobs.names(), *blob_cache.names()} - referenced:
        if name.startswith(_BUILT_BLOBS):
            stores.blobs.delete(name)
            blob_cache.discard(name)
    blob_cache.evict()  # This also removes what killed builds left behind.
    if any(name.startswith(_BUILT_BLOBS) and name not in referenced for name in blob_cache.names()):
        raise StoreError("Some unpacked copies could not be deleted; stop any running docshelf, and try again")
