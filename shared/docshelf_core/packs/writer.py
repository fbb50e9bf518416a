"""Compiling a snapshot into a pack's folder."""

import hashlib
import json
import sqlite3
from contextlib import closing
from itertools import groupby
from pathlib import Path

import tantivy

from docshelf_core.errors import StoreError
from docshelf_core.job import Job
from docshelf_core.packs import layout
from docshelf_core.packs.chunks import chunks_of
from docshelf_core.packs.indexing import PageIndexer
from docshelf_core.packs.symbols import write_symbols
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import Page, Snapshot, Source

_INDEX_HEAP_BYTES = 50_000_000


def pack_name(source: Source, fingerprint: str, snapshot: Snapshot, *, partial: bool) -> str:
    identity = [layout.PACK_FORMAT, source.key, fingerprint, partial, sorted(snapshot.inputs.items()), snapshot.missing]
    return "pack-" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]


def write_pack(snapshot: Snapshot, folder: Path, job: Job) -> None:
    try:
        with closing(sqlite3.connect(folder / layout.DATABASE)) as database:
            database.executescript("pragma journal_mode=off; pragma synchronous=off;" + layout.TABLES)
            writer = _Writer(database, folder)
            for page in writer.indexer.read_ahead(snapshot.pages):
                job.check()
                writer.add(page)
                job.progress(writer.count, None, "indexing pages")
            writer.finish(snapshot)
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(f"Cannot write a pack in {folder.parent}: {error}") from error


class _Index:
    def __init__(self, folder: Path, index_option: str) -> None:
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", tokenizer_name="whitespace", index_option=index_option)
        schema.add_unsigned_field("id", fast=True)
        folder.mkdir()
        try:
            self._writer = tantivy.Index(schema.build(), str(folder)).writer(_INDEX_HEAP_BYTES, num_threads=1)
        except ValueError as error:  # how tantivy reports a failed write
            raise OSError(error) from error

    def add(self, number: int, *texts: str) -> None:
        document = tantivy.Document()
        document.add_unsigned("id", number)
        for text in texts:
            document.add_text("text", text)
        try:
            self._writer.add_document(document)
        except ValueError as error:
            raise OSError(error) from error

    def finish(self) -> None:
        try:
            self._writer.commit()
            self._writer.wait_merging_threads()
        except ValueError as error:
            raise OSError(error) from error


class _Writer:
    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self.count = 0
        self._characters = 0
        self._database = database
        self._keys: set[str] = set()
        self.indexer = PageIndexer()
        self._pages = _Index(folder / layout.PAGE_INDEX, "freq")
        self._chunks = _Index(folder / layout.CHUNK_INDEX, "position")

    def add(self, page: Page) -> None:
        info, document = page
        key, number = page_key(info.url), self.count
        if key in self._keys:
            return
        self._keys.add(key)
        self.count += 1
        self._characters += len(document.text)
        self.indexer.observe(number, page)
        chunks = list(chunks_of(document))
        structure = json.dumps([document.headings, document.fences, document.targets], separators=(",", ":"))
        row = (number, key, *info, len(document.text), document.revision)
        self._database.execute("insert into pages values (?,?,?,?,?,?,?,?,?,?,?)", row)
        self._database.execute("insert into structures values (?,?)", (number, structure))
        chunk_rows = [(chunk_id, *chunk) for chunk_id, chunk in enumerate(chunks, number << layout.PAGE_SHIFT)]
        self._database.executemany("insert into chunks values (?,?,?,?,?)", chunk_rows)

        terms = self.indexer.terms(number, page, chunks)
        for chunk_id, texts in terms.chunks.items():
            self._chunks.add(chunk_id, *texts)
        self._pages.add(number, *terms.page)

    def finish(self, snapshot: Snapshot) -> None:
        symbols = write_symbols(self._database, snapshot.symbols)
        summary = {
            "title": snapshot.title,
            "missing": snapshot.missing,
            "notes": snapshot.notes,
            "symbols": symbols,
            "pages": self.count,
            "traits": self.indexer.traits().as_json(),
            "characters": self._characters,
        }
        meta = {"summary": summary, "inputs": dict(snapshot.inputs), "routes": dict(snapshot.routes)}
        self._database.executemany("insert into meta values (?,?)", [(k, json.dumps(v)) for k, v in meta.items()])
        by_length = groupby(sorted(sorted(self.indexer.spellings), key=len), key=len)
        rows = [(length, " ".join(words)) for length, words in by_length]
        self._database.executemany("insert into spellings values (?,?)", rows)
        self._database.commit()
        self._pages.finish()
        self._chunks.finish()
