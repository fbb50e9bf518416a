"""A docset's data as DevDocs gave it, in two blobs: its entries, and its pages' HTML.

They are apart so that names can be searched where the pages have not been downloaded.
"""

import codecs
import json
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from docshelf_core.errors import SourceError
from docshelf_core.job import Job
from docshelf_core.sources.devdocs.catalog import load_json
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.disk import reporting

_ENTRIES, _HTML, _EXTENTS = "entries-v1.json", "pages-v1.html", "pages-v1.json"
_READ_BYTES = 4 << 20

# Gives the JSON file to read. It is passed a scratch path to download into.
Obtain = Callable[[Path], Path]


class IndexEntry(NamedTuple):
    """One row of a docset's index.json."""

    name: str
    path: str  # It may end in an anchor.
    type: str


class StoredBlob(NamedTuple):
    """A blob that was just stored, and the number of entries or pages in it."""

    blob: str
    size: int


def store_entries(blob_cache: BlobCache, slug: str, obtain: Obtain) -> StoredBlob:
    """Keep a docset's index.json."""

    def write(file: Path, folder: Path) -> int:
        entries = parse_index(file.read_bytes())
        (folder / _ENTRIES).write_text(json.dumps(list(zip(*entries, strict=True))), encoding="utf-8")
        return len(entries)

    return _store(blob_cache, f"{slug}/index.json", obtain, write)


def store_pages(blob_cache: BlobCache, slug: str, obtain: Obtain, job: Job) -> StoredBlob:
    """Keep a docset's db.json, holding one page in memory at a time."""

    def write(file: Path, folder: Path) -> int:
        extents, has_html = {}, False
        with (folder / _HTML).open("wb") as output:
            for path, html in _stream_pages(file):
                job.check()
                extents[path] = (output.tell(), output.write(html.encode(errors="replace")))
                has_html = has_html or "<" in html
        if not has_html:  # An error such as {"error": "rate limit exceeded"} has the form of one page.
            raise ValueError("it has no pages")
        (folder / _EXTENTS).write_text(json.dumps(extents), encoding="utf-8")
        return len(extents)

    return _store(blob_cache, f"{slug}/db.json", obtain, write)


def _store(blob_cache: BlobCache, what: str, obtain: Obtain, write: Callable[[Path, Path], int]) -> StoredBlob:
    name = f"docset-{os.urandom(12).hex()}"
    with blob_cache.workspace() as folder:
        with reporting(folder):
            download = folder / "download"
            file = obtain(download)
            try:
                size = write(file, folder)
            except ValueError as error:
                raise SourceError(f"{what} cannot be used: {error}", "file") from None
            download.unlink(missing_ok=True)
        blob_cache.publish(name, folder)
    return StoredBlob(name, size)


def parse_index(data: bytes) -> list[IndexEntry]:
    """Raises ValueError."""
    index = load_json(data)
    rows = index.get("entries") if isinstance(index, dict) else None
    entries = [
        IndexEntry(_cell(row["name"]), _cell(row["path"]), _cell(str(row.get("type") or "")))
        for row in (rows if isinstance(rows, list) else ())
        if isinstance(row, dict) and isinstance(row.get("name"), str) and isinstance(row.get("path"), str)
    ]
    if not entries:
        raise ValueError("it has no entries")
    return entries


def _cell(text: str) -> str:
    """Text that is safe in a tab-separated row."""
    return text if text.isprintable() else " ".join(text.encode(errors="replace").decode().split())


def _stream_pages(file: Path) -> Iterator[tuple[str, str]]:
    import ijson

    with file.open("rb") as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        try:
            for path, html in ijson.kvitems(stream, "", buf_size=_READ_BYTES):
                if isinstance(html, str):
                    yield path, html
        except (ijson.JSONError, UnicodeError):
            raise ValueError("it is not complete JSON") from None


class StoredEntries:
    """A docset's entries, read from their blob."""

    def __init__(self, folder: Path) -> None:
        self._names, self._paths, self._types = json.loads((folder / _ENTRIES).read_bytes())

    def __getitem__(self, number: int) -> IndexEntry:
        return IndexEntry(self._names[number], self._paths[number], self._types[number])

    def __iter__(self) -> Iterator[IndexEntry]:
        return map(IndexEntry, self._names, self._paths, self._types)

    @cached_property
    def by_page(self) -> dict[str, list[int]]:
        pages: dict[str, list[int]] = {}
        for number, path in enumerate(self._paths):
            pages.setdefault(path.partition("#")[0], []).append(number)
        return pages

    def on(self, page: str) -> list[IndexEntry]:
        return [self[number] for number in self.by_page.get(page, ())]


class StoredHtml:
    """A docset's pages, which lie one after another in one file. `extents` has each one's offset and length."""

    def __init__(self, folder: Path) -> None:
        self.extents: dict[str, list[int]] = json.loads((folder / _EXTENTS).read_bytes())
        # Held open, so that the copy may be evicted while it is being read.
        self._file = (folder / _HTML).open("rb")
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def html(self, path: str) -> str:
        offset, length = self.extents[path]
        with self._lock:
            self._file.seek(offset)
            return self._file.read(length).decode(errors="replace")
