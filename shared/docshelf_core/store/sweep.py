"""Deleting what nothing refers to any more."""

import time

from docshelf_core.store.base import Stores
from docshelf_core.store.roots import Json, parse_json, update_json

GRACE_SECONDS = 86400  # A blob is written before the root that names it, and read for a while after.
_KEY = "sweep/1"
_MOST_WATCHED = 2000  # This many fit in a record. The others wait for a later sweep.


def sweep(stores: Stores, now: float | None = None) -> int:
    """Delete the records that need not be kept, and the blobs that no root has named for a day.

    Returns the number of blobs.
    """
    moment = time.time() if now is None else now
    cutoff = stores.size_limit.cutoff() if stores.size_limit else moment
    unreferenced = set(stores.blobs.names()) - referenced_blobs(stores, cutoff)

    def note_first_seen(first_seen: Json | None) -> Json:
        oldest_first = sorted(((first_seen or {}).get(name, moment), name) for name in unreferenced)
        return {name: since for since, name in oldest_first[:_MOST_WATCHED]}

    watched = update_json(stores.records, _KEY, note_first_seen)
    due = {name for name, since in watched.items() if since <= moment - GRACE_SECONDS}
    if due:
        for name in due:
            stores.blobs.delete(name)
        unreferenced -= due
        # A blob that is written again under one of these names gets a new day.
        update_json(stores.records, _KEY, note_first_seen)
    stores.records.purge(cutoff)
    return len(due)


def referenced_blobs(stores: Stores, cutoff: float = 0) -> set[str]:
    """The blobs named by the roots that are retained until `cutoff` or later."""
    names: set[str] = set()
    for key, record in stores.records.roots().items():
        if record.keep_until is None or record.keep_until >= cutoff:
            names.update(parse_json(key, record).get("blobs", ()))
    return names
