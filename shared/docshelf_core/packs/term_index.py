"""Reading a tantivy index of pages or of chunks. It holds the documents of one pack, or of several when merged."""

import json
import os
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tantivy
from tantivy import Occur, Query

from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.packs import layout

_REMEMBERED_COUNTS = 4096


Match = tuple[float, int, int]  # A document's score, its pack's tag, and its page's number or its chunk's id.


class StoredIndex:
    """An open index with all that it holds. Tantivy's scores go by its `size` and `frequency`.

    Those count deleted documents, and those of every pack in it.
    """

    def __init__(self, folder: Path, page_shift: int) -> None:
        self._page_shift = page_shift
        self._numbers = layout.read_slots(folder)
        self.tags = frozenset(self._numbers)
        self.is_renumbered = any(self._numbers.values())
        segments = json.loads((folder / layout.INDEX_META).read_bytes())["segments"]
        self.size: int = sum(segment["max_doc"] for segment in segments)
        index = tantivy.Index.open(str(self._writable(folder)))
        index.config_reader("manual")
        self.schema = index.schema
        self.searcher = index.searcher()
        self.has_deleted = self.size != self.searcher.num_docs
        self.frequency = lru_cache(_REMEMBERED_COUNTS)(partial(self.searcher.doc_freq, "text"))
        self.counts: BoundedCache[int] = BoundedCache(_REMEMBERED_COUNTS)  # Those among some of its packs.

    def _writable(self, folder: Path) -> Path:
        """Tantivy locks a file in the folder even to read, so a read-only one is opened through links."""
        if os.access(folder, os.W_OK):
            return folder
        self._links = TemporaryDirectory(prefix="docshelf-index-")  # It is removed with this object.
        for file in folder.iterdir():
            if file.suffix != ".lock":
                Path(self._links.name, file.name).symlink_to(file)
        return Path(self._links.name)

    def current_id(self, tag: int, stored_id: int) -> int:
        """A stored id holds its page's slot, which stays the same when an update renumbers the pages."""
        numbers = self._numbers[tag]
        if not numbers:
            return stored_id
        slot, place_on_page = divmod(stored_id, 1 << self._page_shift)
        return (numbers[slot] << self._page_shift) + place_on_page


class TermIndex:
    """The current documents of some of an index's packs, which are given by `Pack.tag`."""

    def __init__(self, stored: StoredIndex, tags: frozenset[int]) -> None:
        self.stored, self.schema = stored, stored.schema
        self._tags = tags
        self._has_all = len(tags) == len(stored.tags)
        self._is_whole = self._has_all and not stored.has_deleted

    def size(self) -> int:
        """The number of documents."""
        return self.stored.searcher.num_docs if self._has_all else self._count(None)

    def frequency(self, term: str) -> int:
        """The number of documents that have a term."""
        count = self.stored.frequency(term)
        if self._is_whole or not count:
            return count
        return self._count(term)

    def search(self, query: Query, limit: int) -> list[Match]:
        """The best documents, best first."""
        searcher = self.stored.searcher
        hits = searcher.search(self._restricted(query), limit, False).hits
        if not hits:
            return []
        scores, addresses = zip(*hits, strict=True)
        tags: list[Any] = searcher.fast_field_values("tag", addresses)
        ids: list[Any] = searcher.fast_field_values("id", addresses)
        if self.stored.is_renumbered:
            ids = list(map(self.stored.current_id, tags, ids))
        return list(zip(scores, tags, ids, strict=True))

    def _count(self, term: str | None) -> int:
        key = term, self._filter
        count = self.stored.counts.get(key)
        if count is None:
            query = Query.all_query() if term is None else Query.term_query(self.schema, "text", term, "basic")
            result: Any = self.stored.searcher.search(self._restricted(query), 1, True)
            count = int(result.count)
            self.stored.counts.put(key, count)
        return count

    @cached_property
    def _filter(self) -> tuple[bool, frozenset[int]]:
        """Whether to name the packs that are wanted or the others, and those packs. The shorter list is quicker."""
        if 2 * len(self._tags) < len(self.stored.tags):
            return True, self._tags
        return False, self.stored.tags - self._tags

    def _restricted(self, query: Query) -> Query:
        if self._has_all:
            return query
        are_wanted, tags = self._filter
        packs = Query.const_score_query(Query.term_set_query(self.schema, "tag", list(tags)), 0)
        return Query.boolean_query([(Occur.Must, query), (Occur.Must if are_wanted else Occur.MustNot, packs)])


class StoredIndexes:
    """The two indexes in the folder of a pack or of a merged pack. Each keeps a thread while it is open."""

    def __init__(self, folder: Path) -> None:
        self.pages = StoredIndex(folder / layout.PAGE_INDEX, 0)
        self.chunks = StoredIndex(folder / layout.CHUNK_INDEX, layout.PAGE_SHIFT)
