"""The pages that a search finds."""

from collections.abc import Iterable
from operator import attrgetter

from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.coverage import folded
from docshelf_core.sources.base import PageInfo, Symbol

_SCORE = attrgetter("score")


class Hit:
    """A page that a search found. It keeps what it reads, since one search both ranks and quotes by the same text."""

    def __init__(
        self, indexed: IndexedSource, number: int, score: float = 0, chunks: dict[int, float] | None = None
    ) -> None:
        self.indexed = indexed
        self.number = number  # Of the page, in its pack.
        self.score = score
        self.chunks = chunks or {}  # How well each fits, by id.
        self.symbol: Symbol | None = None  # The entry on this page that the query names exactly.
        self.is_other_version = False  # A better version of the same page is listed.
        self._info: PageInfo | None = None
        self._read: dict[int, Chunk] = {}
        self._folded: dict[int, str] = {}

    @property
    def info(self) -> PageInfo:
        if self._info is None:
            self._info = self.indexed.pack.info(self.number)
        return self._info

    @property
    def best_chunk(self) -> int:
        """The id of its chunk that matches the words best."""
        return next(iter(self.chunks), self.number << PAGE_SHIFT)

    def top_chunks(self, count: int) -> list[int]:
        """The ids of so many of the chunks that fit best, in that order."""
        return sorted(self.chunks, key=self.chunks.__getitem__, reverse=True)[:count]

    def chunk(self, chunk_id: int) -> Chunk:
        if chunk_id not in self._read:
            self._read[chunk_id] = self.indexed.pack.chunk(chunk_id)
        return self._read[chunk_id]

    def folded_text(self, chunk_id: int) -> str:
        if chunk_id not in self._folded:
            self._folded[chunk_id] = folded(self.chunk(chunk_id).text)
        return self._folded[chunk_id]

    def folded_headings(self, chunk_id: int) -> str:
        """The title and the headings above a chunk."""
        return folded(f"{self.info.title} {self.chunk(chunk_id).heading}")

    def best_text(self) -> str:
        """Its best chunk under the title and headings, folded."""
        chunk_id = self.best_chunk
        return f"{self.folded_headings(chunk_id)} {self.folded_text(chunk_id)}"


Hits = dict[tuple[int, int], Hit]  # By the source's position and the page's number.


def best_first(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=_SCORE, reverse=True)
