"""Compiling a snapshot into a pack's folder, from nothing or as an update of the source's last pack."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from docshelf_core.digests import hex_digest, number_digest
from docshelf_core.errors import StoreError
from docshelf_core.job import Job
from docshelf_core.packs import layout
from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.index_writer import IndexWriter
from docshelf_core.packs.indexing import PageIndexer
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.symbols import write_symbols
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import Page, Snapshot, Source

# Deleted documents still count in an index's statistics, so past this share of them everything is indexed again.
_MOST_DELETED = 0.2


class _PageRow(NamedTuple):
    """A page, with what the database stores of it besides its text."""

    page: Page
    key: str
    structure: str
    digest: str  # It differs if anything about the page does.


class _EarlierPage(NamedTuple):
    """Where an unchanged page is in the earlier pack."""

    number: int
    slot: int


class _PackUpdate(NamedTuple):
    """The earlier pack, and the pages that can be taken from it."""

    pack: Pack
    folder: Path
    unchanged: dict[str, _EarlierPage]  # By `_PageRow.digest`.
    deleted_slots: list[int]


def pack_name(source: Source, fingerprint: str, snapshot: Snapshot, *, partial: bool) -> str:
    identity = [layout.PACK_FORMAT, source.key, fingerprint, partial, sorted(snapshot.inputs.items()), snapshot.missing]
    return layout.PACK_PREFIX + hex_digest(json.dumps(identity), 32)


def write_pack(source: Source, snapshot: Snapshot, folder: Path, job: Job, earlier: Pack | None = None) -> bool:
    """Returns whether it was written as an update of `earlier`, for which only the changed pages are indexed."""
    pages, rows, update = snapshot.pages, [], None
    if earlier:
        pages = list(pages)
        rows = list(_rows(pages))
        update = _plan_update(earlier, rows)
    indexer = PageIndexer(update.pack.traits if update else None)
    tag = number_digest(source.key)
    try:
        with closing(sqlite3.connect((folder / layout.DATABASE).as_uri(), uri=True)) as database:
            writer = _PackWriter(database, folder, tag, indexer, update)
            for done, row in enumerate(rows if update else _rows(indexer.read_ahead(pages)), 1):
                job.check()
                writer.add(row)
                job.progress(done, None, "indexing pages")
            writer.finish(snapshot)
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(f"Cannot write a pack in {folder.parent}: {error}") from error
    return update is not None


def write_spellings(database: sqlite3.Connection, words: Iterable[str]) -> None:
    database.execute("create table spellings (length integer primary key, words text)")
    by_length = groupby(sorted(sorted(words), key=len), key=len)
    database.executemany("insert into spellings values (?,?)", [(length, " ".join(each)) for length, each in by_length])


def _rows(pages: Iterable[Page]) -> Iterator[_PageRow]:
    """Of several pages with one address, only the first is kept."""
    keys = set()
    for page in pages:
        info, document = page
        key = page_key(info.url)
        if key not in keys:
            keys.add(key)
            parts = [document.headings, document.fences, document.targets, document.searchable]
            structure = json.dumps(parts, separators=(",", ":"))
            described = json.dumps([info, len(document.text), document.revision]) + structure
            yield _PageRow(page, key, structure, hex_digest(described, 24))


def _plan_update(earlier: Pack, rows: list[_PageRow]) -> _PackUpdate | None:
    """None if so much has changed that the indexes should be made anew."""
    digests = {row.digest for row in rows}
    unchanged, deleted_slots = {}, []
    for digest, number, slot in earlier.database().rows("select digest, number, slot from pages"):
        if digest in digests:
            unchanged[digest] = _EarlierPage(number, slot)
        else:
            deleted_slots.append(slot)
    if len(unchanged) < (1 - _MOST_DELETED) * max(earlier.slot_count, len(rows)):
        return None
    return _PackUpdate(earlier, earlier.folder(), unchanged, deleted_slots)


class _PackWriter:
    """The database is always written anew. An update copies the indexes, and changes the copies.

    An index knows a page by its slot. An unchanged page keeps its slot, whatever its new number.
    """

    def __init__(
        self, database: sqlite3.Connection, folder: Path, tag: int, indexer: PageIndexer, update: _PackUpdate | None
    ) -> None:
        self._database, self._tag, self._indexer, self._update = database, tag, indexer, update
        self._page_count = self._characters = 0
        self._numbers = [0] * update.pack.slot_count if update else []  # The number of the page in each slot.
        database.executescript("pragma journal_mode=off; pragma synchronous=off;" + layout.TABLES)
        earlier = update.folder if update else None
        self._pages = IndexWriter(folder, layout.PAGE_INDEX, tag, earlier)
        self._chunks = IndexWriter(folder, layout.CHUNK_INDEX, tag, earlier)
        if update:
            database.execute("attach ? as earlier", [f"{(update.folder / layout.DATABASE).as_uri()}?immutable=1"])
            for slot in update.deleted_slots:
                self._pages.delete(slot, slot)
                self._chunks.delete(*layout.chunk_ids(slot))

    def add(self, row: _PageRow) -> None:
        number, (info, document) = self._page_count, row.page
        self._page_count += 1
        self._characters += len(document.text)
        self._indexer.observe(number, row.page)
        unchanged = self._update.unchanged.get(row.digest) if self._update else None
        slot = self._copy(unchanged, number) if unchanged else self._index(row, number)
        values = (number, row.key, *info, len(document.text), document.revision, row.digest, slot)
        self._database.execute("insert into pages values (?,?,?,?,?,?,?,?,?,?,?,?,?)", values)

    def _copy(self, earlier: _EarlierPage, number: int) -> int:
        """Copy a page's text and chunks. Returns its slot."""
        query = "insert into documents select ?, structure, deflated_text from earlier.documents where number = ?"
        self._database.execute(query, (number, earlier.number))
        query = (
            f"insert into chunks select id + ?, {', '.join(Chunk._fields)} from earlier.chunks where id between ? and ?"
        )
        shift = (number - earlier.number) << layout.PAGE_SHIFT
        self._database.execute(query, (shift, *layout.chunk_ids(earlier.number)))
        self._numbers[earlier.slot] = number
        return earlier.slot

    def _index(self, row: _PageRow, number: int) -> int:
        """Store a page's text, and store and index its chunks. Returns its slot."""
        page, slot = row.page, len(self._numbers)
        self._numbers.append(number)
        deflated_text = zlib.compress(page.document.text.encode(), 1)
        self._database.execute("insert into documents values (?,?,?)", (number, row.structure, deflated_text))
        chunks = self._indexer.chunks(page)
        rows = [(chunk_id, *chunk) for chunk_id, chunk in enumerate(chunks, number << layout.PAGE_SHIFT)]
        self._database.executemany("insert into chunks values (?,?,?,?,?,?,?,?)", rows)
        terms = self._indexer.terms(slot, page, chunks)
        self._pages.add(slot, terms.page)
        for stored_id, texts in terms.chunks.items():
            self._chunks.add(stored_id, texts)
        return slot

    def finish(self, snapshot: Snapshot) -> None:
        symbols = write_symbols(self._database, snapshot.symbols)
        size = "select page_count * page_size from pragma_page_count(), pragma_page_size()"
        summary = {
            "title": snapshot.title,
            "missing": snapshot.missing,
            "notes": snapshot.notes,
            "tag": self._tag,
            "symbols": symbols,
            "pages": self._page_count,
            "slots": len(self._numbers),
            "traits": self._indexer.traits().as_json(),
            "characters": self._characters,
            "bytes": self._database.execute(size).fetchone()[0],
        }
        meta = {"summary": summary, "inputs": dict(snapshot.inputs), "routes": dict(snapshot.routes)}
        for key, value in meta.items():
            self._database.execute("insert into meta values (?,?)", (key, json.dumps(value)))
        earlier_spellings = self._update.pack.database().all_spellings() if self._update else []
        write_spellings(self._database, {*earlier_spellings, *self._indexer.spellings})
        self._database.commit()
        for index in (self._pages, self._chunks):
            index.finish(self._numbers if self._update else [])
