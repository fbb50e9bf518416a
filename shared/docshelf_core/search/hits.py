"""The pages that a search finds."""

from dataclasses import dataclass, field

from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.coverage import folded
from docshelf_core.sources.base import PageInfo, Symbol


@dataclass(slots=True, eq=False)
class Hit:
    """A page that a search found. It keeps what it reads, since one search both ranks and quotes by the same text."""

    indexed: IndexedSource
    number: int  # Of the page, in its pack.
    score: float = 0
    chunks: dict[int, float] = field(default_factory=dict)  # How well each fits, by id.
    symbol: Symbol | None = None  # The entry on this page that the query names exactly.
    is_other_version: bool = False  # A better version of the same page is listed.
    _info: PageInfo | None = None
    _read: dict[int, Chunk] = field(default_factory=dict)
    _folded: dict[int, str] = field(default_factory=dict)

    @property
    def info(self) -> PageInfo:
        if self._info is None:
            self._info = self.indexed.pack.info(self.number)
        return self._info

    @property
    def best_chunk(self) -> int:
        """The id of its chunk that matches the words best."""
        return next(iter(self.chunks), self.number << PAGE_SHIFT)

    def chunk(self, chunk_id: int) -> Chunk:
        if chunk_id not in self._read:
            self._read[chunk_id] = self.indexed.pack.chunk(chunk_id)
        return self._read[chunk_id]

    def folded_text(self, chunk_id: int) -> str:
        if chunk_id not in self._folded:
            self._folded[chunk_id] = folded(self.chunk(chunk_id).text)
        return self._folded[chunk_id]

    def best_text(self) -> str:
        """Its best chunk under the title and headings, folded."""
        chunk_id = self.best_chunk
        return folded(f"{self.info.title} {self.chunk(chunk_id).heading} ") + self.folded_text(chunk_id)


Hits = dict[tuple[int, int], Hit]  # By the source's position and the page's number.
