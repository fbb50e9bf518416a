"""Reading a pack. Opening one parses nothing; its parts are loaded as they are asked for."""

import json
import time
import weakref
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.formats.markdown.document import Document, Heading, Span
from docshelf_core.packs import layout
from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.indexing import Traits
from docshelf_core.packs.merged import MergedPack
from docshelf_core.packs.pack_database import DatabaseLoader, PackDamaged, PackDatabase
from docshelf_core.packs.symbols import SymbolTable
from docshelf_core.packs.term_index import StoredIndexes, TermIndex
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import Missing, PageInfo, Routes
from docshelf_core.store.blob_cache import BlobCache

__all__ = ["Pack", "PackDamaged"]

_DOCUMENT_CHARACTERS = 3_000_000  # These are kept for a caller who pages through documents, or reads their sections.
_REMEMBERED_ADDRESSES = 512  # One read asks for its page several times.
_ASK_AGAIN_SECONDS = 0.05
_INFO = ", ".join(PageInfo._fields)
_CHUNK = ", ".join(Chunk._fields)
_CHUNK_BY_ID = f"select {_CHUNK} from chunks where id = ?"
_GONE = "its files are missing or corrupt"


class Pack:
    """One source's pages, symbols and indexes. Pages are numbered from 0, in the source's order.

    It holds no file open itself: it asks the blob cache each time, which bounds what a process has open.
    Making one, and any method, may raise PackDamaged.
    """

    def __init__(self, name: str, blob_cache: BlobCache, merged: MergedPack | None = None) -> None:
        self.name = name
        self.merged = merged  # A merged pack that has a copy of this one. That copy is read in preference.
        self._blob_cache, self._loader = blob_cache, DatabaseLoader(name)
        self._last_database: Callable[[], PackDatabase | None] = lambda: None
        self._ask_again_at = 0.0
        self._listed: dict[int, tuple[PageInfo, int]] = {}  # With the page's length.
        self._numbers: BoundedCache[int] = BoundedCache(_REMEMBERED_ADDRESSES)
        self._documents: BoundedCache[Document] = BoundedCache(_DOCUMENT_CHARACTERS)
        summary = (merged.summary(name) if merged else None) or self._meta("summary")
        self.title: str = summary["title"]
        self.tag: int = summary["tag"]  # It marks the source's documents in an index.
        self.page_count: int = summary["pages"]
        self.slot_count: int = summary["slots"]  # With those of pages that updates have replaced or removed.
        self.characters: int = summary["characters"]
        self.database_bytes: int = summary["bytes"]
        self.traits = Traits.from_json(summary["traits"])
        self.missing = [Missing._make([*row[:3], tuple(row[3])]) for row in summary["missing"]]
        self.symbols = SymbolTable(self._rows, summary["symbols"])
        self.is_reference = bool(self.symbols)  # An API reference is ranked and quoted entry by entry.
        self.notes: list[str] = summary["notes"]

    def database(self) -> PackDatabase:
        database = self.merged.database(self.name) if self.merged else None
        database = database or self._blob_cache.open(self.name, self._loader)
        if database is None:
            raise PackDamaged(self.name, _GONE)
        return database

    def folder(self) -> Path:
        """Its own files."""
        folder = self._blob_cache.folder(self.name)
        if folder is None:
            raise PackDamaged(self.name, _GONE)
        return folder

    def own_indexes(self) -> StoredIndexes:
        indexes = self._blob_cache.open(self.name, StoredIndexes, has_threads=True)
        if indexes is None:
            raise PackDamaged(self.name, _GONE)
        return indexes

    @property
    def page_index(self) -> TermIndex:
        return TermIndex(self._indexes().pages, frozenset([self.tag]))

    @property
    def chunk_index(self) -> TermIndex:
        return TermIndex(self._indexes().chunks, frozenset([self.tag]))

    def _indexes(self) -> StoredIndexes:
        merged_indexes = self.merged.indexes() if self.merged else None
        return merged_indexes or self.own_indexes()

    def _rows(self, query: str, *values: object) -> list[Any]:
        """A search reads a dozen rows, and asking the blob cache costs nearly as much as reading one."""
        database = self._last_database() if time.monotonic() < self._ask_again_at else None
        if database is None:
            database = self.database()
            self._last_database, self._ask_again_at = weakref.ref(database), time.monotonic() + _ASK_AGAIN_SECONDS
        return database.rows(query, *values)

    def _meta(self, key: str) -> Any:
        return json.loads(self._rows("select value from meta where key = ?", key)[0][0])

    @cached_property
    def inputs(self) -> dict[str, str]:
        return dict(self._meta("inputs"))

    @cached_property
    def routes(self) -> Routes:
        return dict(self._meta("routes"))

    @cached_property
    def pages(self) -> list[PageInfo]:
        return list(map(PageInfo._make, self._rows(f"select {_INFO} from pages order by number")))

    def revisions(self) -> list[str | None]:
        """Each page's `Document.revision`, or None where its text could not be loaded."""
        rows = self._rows("select length, revision from pages order by number")
        return [revision if length else None for length, revision in rows]

    def find(self, address: str) -> int | None:
        number = self._numbers.get(address)
        if number is None:
            rows = self._rows("select number from pages where key = ?", page_key(address))
            if rows:
                number = rows[0][0]
                self._numbers.put(address, rows[0][0])
        return number

    def info(self, number: int) -> PageInfo:
        return (self._listed.get(number) or self._read_listing(number))[0]

    def length(self, number: int) -> int:
        """The characters of a page's text."""
        return (self._listed.get(number) or self._read_listing(number))[1]

    def has_text(self, number: int) -> bool:
        return self.length(number) > 0

    def _read_listing(self, number: int) -> tuple[PageInfo, int]:
        *info, length = self._rows(f"select {_INFO}, length from pages where number = ?", number)[0]
        self._listed[number] = PageInfo._make(info), length
        return self._listed[number]

    def document(self, number: int) -> Document:
        document = self._documents.get(number)
        if document is None:
            query = "select structure, deflated_text from documents where number = ?"
            structure, deflated = self._rows(query, number)[0]
            headings, fences, targets, searchable = json.loads(structure)
            try:
                text = zlib.decompress(deflated).decode()
            except zlib.error as error:
                raise PackDamaged(self.database().blob, error) from error
            document = Document(
                text,
                list(map(Heading._make, headings)),
                list(map(Span._make, fences)),
                {anchor: Span._make(span) for anchor, span in targets.items()},
                searchable,
            )
            self._documents.put(number, document, len(document.text))
        return document

    def chunk(self, chunk_id: int) -> Chunk:
        """Empty past the end of its page."""
        rows = self._rows(_CHUNK_BY_ID, chunk_id)
        return Chunk._make(rows[0]) if rows else Chunk()

    def chunks(self, number: int) -> Iterator[tuple[int, Chunk]]:
        query = f"select id, {_CHUNK} from chunks where id between ? and ?"
        return ((row[0], Chunk._make(row[1:])) for row in self._rows(query, *layout.chunk_ids(number)))

    def spellings(self, length: int, start: str = "") -> list[str]:
        """Words of this length and start, in lower case. After an update, some may no longer be on any page."""
        return self.database().spellings(length, start)
