"""Reading a tantivy index of pages or of chunks. It holds the documents of one pack, or of several when merged."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import tantivy
from tantivy import Occur, Query

from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.packs import layout

Tags = frozenset[int]  # Packs, by `Pack.tag`.
_NO_TAGS: Tags = frozenset()
_REMEMBERED_COUNTS = 4096


class Match(NamedTuple):
    """A document that fits a query."""

    score: float
    tag: int  # Of its pack.
    id: int  # A page's number, or a chunk's id.


class TermIndex:
    """One open index. Methods that take `without` leave out the documents of those packs.

    A document's stored id holds its page's slot, which stays the same when an update renumbers the pages.
    """

    def __init__(self, folder: Path, page_shift: int) -> None:
        self._page_shift = page_shift
        self._numbers = layout.read_slots(folder)
        self.tags = frozenset(self._numbers)
        segments = json.loads((folder / layout.INDEX_META).read_bytes())["segments"]
        self.stored_size: int = sum(segment["max_doc"] for segment in segments)  # With the deleted documents.
        index = tantivy.Index.open(str(self._writable(folder)))
        index.config_reader("manual")
        self.schema = index.schema
        self._searcher = index.searcher()
        self._counts: BoundedCache[int] = BoundedCache(_REMEMBERED_COUNTS)

    def _writable(self, folder: Path) -> Path:
        """Tantivy locks a file in the folder even to read, so a read-only one is opened through links."""
        if os.access(folder, os.W_OK):
            return folder
        self._links = TemporaryDirectory(prefix="docshelf-index-")  # It is removed with this object.
        for file in folder.iterdir():
            if file.suffix != ".lock":
                Path(self._links.name, file.name).symlink_to(file)
        return Path(self._links.name)

    def size(self, without: Tags = _NO_TAGS) -> int:
        """The number of documents."""
        if not without:
            return self._searcher.num_docs
        return self._count(None, without)

    def frequency(self, term: str, without: Tags = _NO_TAGS) -> int:
        """The number of documents that have a term."""
        stored = self.stored_frequency(term)
        if not stored or (not without and self.stored_size == self._searcher.num_docs):
            return stored
        return self._count(term, without)

    def stored_frequency(self, term: str) -> int:
        """As `frequency`, with the deleted documents. Tantivy's scores go by this and by `stored_size`."""
        count = self._counts.get(term)
        if count is None:
            count = self._searcher.doc_freq("text", term)
            self._counts.put(term, count)
        return count

    def search(self, query: Query, limit: int, without: Tags = _NO_TAGS) -> list[Match]:
        """The best documents, best first."""
        hits = self._searcher.search(self._restricted(query, without), limit, False).hits
        addresses = [address for _, address in hits]
        tags: list[Any] = self._searcher.fast_field_values("tag", addresses)
        ids: list[Any] = self._searcher.fast_field_values("id", addresses)
        return [
            Match(score, tag, self._renumbered(tag, stored_id))
            for (score, _), tag, stored_id in zip(hits, tags, ids, strict=True)
        ]

    def _renumbered(self, tag: int, stored_id: int) -> int:
        numbers = self._numbers[tag]
        if not numbers:
            return stored_id
        slot, place_on_page = divmod(stored_id, 1 << self._page_shift)
        return (numbers[slot] << self._page_shift) + place_on_page

    def _count(self, term: str | None, without: Tags) -> int:
        count = self._counts.get((term, without))
        if count is None:
            query = Query.all_query() if term is None else Query.term_query(self.schema, "text", term, "basic")
            result: Any = self._searcher.search(self._restricted(query, without), 1, True)
            count = int(result.count)
            self._counts.put((term, without), count)
        return count

    def _restricted(self, query: Query, without: Tags) -> Query:
        if not without:
            return query
        unwanted = Query.term_set_query(self.schema, "tag", list(without))
        return Query.boolean_query([(Occur.Must, query), (Occur.MustNot, unwanted)])


class TermIndexes:
    """The two indexes in the folder of a pack or of a merged pack."""

    def __init__(self, folder: Path) -> None:
        self.pages = TermIndex(folder / layout.PAGE_INDEX, 0)
        self.chunks = TermIndex(folder / layout.CHUNK_INDEX, layout.PAGE_SHIFT)
