"""Which docsets are installed, and for which projects. It is one record, which never expires."""

import time
from collections.abc import Callable
from typing import NamedTuple

from docshelf_core.errors import StoreError
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.devdocs.catalog import Docset
from docshelf_core.store.base import ROOT
from docshelf_core.store.manifest import LOOK_AGAIN_SECONDS
from docshelf_core.store.roots import Json, parse_json, update_json

KEY = f"{ROOT}docsets"
FORMAT = 1
EVERY_PROJECT = "*"  # It stands for a deployed stack's one project, and for an install that names none.
_REMOTE_SECONDS = 60  # Where a read costs a request, the list is remembered for this long.


class Installed(NamedTuple):
    """One installed docset, and the blobs that hold it."""

    docset: Docset
    entries_blob: str
    entries: int
    pages_blob: str  # It is empty until the pages are downloaded.
    pages: int
    installed_at: float
    projects: frozenset[str] = frozenset([EVERY_PROJECT])  # The folders of the projects that use it.

    @property
    def blobs(self) -> list[str]:
        return [name for name in (self.entries_blob, self.pages_blob) if name]


BySlug = dict[str, Installed]


class InstalledDocsets:
    """Reads and changes the record of installed docsets."""

    def __init__(self, context: SourceContext) -> None:
        self._stores = context.stores
        self._known: tuple[str | None, BySlug] | None = None  # With the record's version.
        self._read_at = 0.0

    def read(self, *, fresh: bool = False) -> BySlug:
        """The same object while nothing changes, and the last one known while the store fails."""
        known = self._known
        seconds = _REMOTE_SECONDS if self._stores.remote else LOOK_AGAIN_SECONDS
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
            by_slug = _decode(stored)
            before = by_slug.pop(slug, None)
            if after := change(before):
                by_slug[slug] = after
            return _encode(by_slug)

        self._known = ("", _decode(update_json(self._stores.records, KEY, apply)))
        self._read_at = time.monotonic()
        return before


def _encode(by_slug: BySlug) -> Json:
    rows, projects = [], {}
    for slug, installed in by_slug.items():
        row = installed._asdict() | {"docset": installed.docset._asdict()}
        # They stand beside the rows, where a docshelf that knows no projects can pass over them.
        projects[slug] = sorted(row.pop("projects"))
        rows.append(row)
    blobs = [name for installed in by_slug.values() for name in installed.blobs]
    return {"format": FORMAT, "docsets": rows, "projects": projects, "blobs": blobs}


def _decode(stored: Json | None) -> BySlug:
    if stored is None:
        return {}
    if stored.get("format") != FORMAT:
        raise StoreError("The list of installed docsets was written by a newer docshelf; upgrade this one")
    by_slug = {}
    for row in stored["docsets"]:
        docset = Docset(**row["docset"])
        projects = frozenset(stored.get("projects", {}).get(docset.slug, [EVERY_PROJECT]))
        by_slug[docset.slug] = Installed(**row | {"docset": docset, "projects": projects})
    return by_slug
