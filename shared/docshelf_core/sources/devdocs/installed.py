"""Which docsets are installed: one record, which never expires."""

import time
from collections.abc import Callable
from typing import NamedTuple

from docshelf_core.errors import StoreError
from docshelf_core.sources.devdocs.catalog import Docset
from docshelf_core.store.base import ROOT, Stores
from docshelf_core.store.manifest import LOOK_AGAIN_SECONDS
from docshelf_core.store.roots import Json, parse_json, update_json

KEY = f"{ROOT}docsets"
FORMAT = 1
REMEMBERED_SECONDS = 60  # where a read costs a request


class Installed(NamedTuple):
    docset: Docset
    entries_blob: str
    entries: int
    pages_blob: str  # empty until its pages are downloaded
    pages: int
    installed_at: float

    @property
    def blobs(self) -> list[str]:
        return [name for name in (self.entries_blob, self.pages_blob) if name]


Listing = dict[str, Installed]


class Registry:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._known: tuple[str | None, Listing] | None = None  # with the record's version
        self._read_at = 0.0

    def read(self, *, fresh: bool = False) -> Listing:
        """By slug. The same object while nothing changes, and the last one known while the store fails."""
        known = self._known
        seconds = REMEMBERED_SECONDS if self._stores.remote else LOOK_AGAIN_SECONDS
        if known and not fresh and time.monotonic() < self._read_at + seconds:
            return known[1]
        try:
            record = self._stores.records.get(KEY)
            version = record.version if record else None
            if known is None or known[0] != version:
                known = self._known = (version, _decode(parse_json(KEY, record) if record else None))
        except StoreError:
            if known is None:
                raise
        self._read_at = time.monotonic()
        return known[1]

    def change(self, slug: str, change: Callable[[Installed | None], Installed | None]) -> Installed | None:
        """Replace or, with None, remove one docset. Returns what was there."""
        before: Installed | None = None

        def apply(stored: Json | None) -> Json:
            nonlocal before
            listing = _decode(stored)
            before = listing.pop(slug, None)
            if after := change(before):
                listing[slug] = after
            return _encode(listing)

        self._known = ("", _decode(update_json(self._stores.records, KEY, apply)))
        self._read_at = time.monotonic()
        return before


def _encode(listing: Listing) -> Json:
    docsets = [each._asdict() | {"docset": each.docset._asdict()} for each in listing.values()]
    return {"format": FORMAT, "docsets": docsets, "blobs": [name for each in listing.values() for name in each.blobs]}


def _decode(stored: Json | None) -> Listing:
    if stored is None:
        return {}
    if stored.get("format") != FORMAT:
        raise StoreError("The list of installed docsets was written by a newer docshelf; upgrade this one")
    return {row["docset"]["slug"]: Installed(**row | {"docset": Docset(**row["docset"])}) for row in stored["docsets"]}
