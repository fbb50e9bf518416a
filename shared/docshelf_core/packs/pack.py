"""Reading a pack. Opening one parses nothing; its parts are loaded as they are asked for."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import tantivy

from docshelf_core.errors import StoreError
from docshelf_core.formats.markdown.document import Document, Heading, Span
from docshelf_core.memory import Memory
from docshelf_core.packs import layout
from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.database import ReadOnlyDatabase
from docshelf_core.packs.indexing import Traits
from docshelf_core.packs.symbols import SymbolTable
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import Missing, PageInfo, Routes

_DOCUMENT_CHARACTERS = 3_000_000  # kept for a caller who pages through documents, or reads their sections
_INFO = ", ".join(PageInfo._fields)


class PackDamaged(StoreError):
    def __init__(self, name: str, cause: BaseException) -> None:
        super().__init__(f"A cached index is damaged ({cause}); call again to have it rebuilt")
        self.name = name


class TermIndex:
    def __init__(self, folder: Path) -> None:
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")  # it never changes, so no thread need watch it
        self.schema = index.schema
        self.searcher = index.searcher()
        self.size = self.searcher.num_docs
        self.frequency = lru_cache(4096)(partial(self.searcher.doc_freq, "text"))


class Pack:
    """Pages are numbered from 0, in the source's order."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        self._spellings: dict[int, list[str]] = {}
        self._infos: dict[int, PageInfo] = {}
        self._documents: Memory[Document] = Memory(_DOCUMENT_CHARACTERS)
        self._rows = ReadOnlyDatabase(folder / layout.DATABASE, partial(PackDamaged, name)).rows
        summary = self._meta("summary")
        self.title: str = summary["title"]
        self.page_count: int = summary["pages"]
        self.characters: int = summary["characters"]
        self.traits = Traits.from_json(summary["traits"])
        self.missing = [Missing._make([*row[:3], tuple(row[3])]) for row in summary["missing"]]
        self.symbols = SymbolTable(self._rows, summary["symbols"])
        self.notes: list[str] = summary["notes"]

    def _meta(self, key: str) -> Any:
        return json.loads(self._rows("select value from meta where key = ?", key)[0][0])

    def _index(self, name: str) -> TermIndex:
        try:
            return TermIndex(self.folder / name)
        except (ValueError, OSError) as error:
            raise PackDamaged(self.name, error) from error

    @cached_property
    def page_index(self) -> TermIndex:
        return self._index(layout.PAGE_INDEX)

    @cached_property
    def chunk_index(self) -> TermIndex:
        return self._index(layout.CHUNK_INDEX)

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
        return [row[1] if row[0] else None for row in self._rows("select length, revision from pages order by number")]

    def find(self, address: str) -> int | None:
        rows = self._rows("select number from pages where key = ?", page_key(address))
        return rows[0][0] if rows else None

    def info(self, number: int) -> PageInfo:
        if number not in self._infos:
            self._infos[number] = PageInfo._make(self._rows(f"select {_INFO} from pages where number = ?", number)[0])
        return self._infos[number]

    def has_text(self, number: int) -> bool:
        return bool(self._rows("select length from pages where number = ?", number)[0][0])

    def document(self, number: int) -> Document:
        if (document := self._documents.get(number)) is None:
            headings, fences, targets = json.loads(
                self._rows("select json from structures where number = ?", number)[0][0]
            )
            texts = self._rows("select text from chunks where id >= ? and id < ?", *_chunk_ids(number))
            document = Document(
                "".join(text for (text,) in texts),
                list(map(Heading._make, headings)),
                list(map(Span._make, fences)),
                dict(zip(targets, map(Span._make, targets.values()), strict=True)),
            )
            self._documents.put(number, document, len(document.text))
        return document

    def chunk(self, chunk_id: int) -> Chunk:
        """Empty past the end of its page."""
        rows = self._rows("select anchor, heading, opening, text from chunks where id = ?", chunk_id)
        return Chunk._make(rows[0]) if rows else Chunk("", "", "", "")

    def chunks(self, number: int) -> Iterator[tuple[int, Chunk]]:
        query = "select id, anchor, heading, opening, text from chunks where id >= ? and id < ?"
        return ((row[0], Chunk._make(row[1:])) for row in self._rows(query, *_chunk_ids(number)))

    def spellings(self, length: int, start: str = "") -> list[str]:
        """The source's words of this length and start, as written but in lower case."""
        if length not in self._spellings:
            rows = self._rows("select words from spellings where length = ?", length)
            self._spellings[length] = rows[0][0].split() if rows else []
        words = self._spellings[length]
        return words[bisect_left(words, start) : bisect_left(words, start + "\uffff")] if start else words


def _chunk_ids(number: int) -> tuple[int, int]:
    return number << layout.PAGE_SHIFT, (number + 1) << layout.PAGE_SHIFT
