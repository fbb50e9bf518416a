"""The pages that a search finds."""

from dataclasses import dataclass, field

from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.store import IndexedSource
from docshelf_core.sources.base import PageInfo, Symbol


@dataclass(slots=True)
class Hit:
    """A page that a search found."""

    indexed: IndexedSource
    number: int  # Of the page, in its pack.
    score: float = 0
    chunks: dict[int, float] = field(default_factory=dict)  # How well each fits, by id.
    symbol: Symbol | None = None  # The entry on this page that the query names exactly.
    is_other_version: bool = False  # A better version of the same page is listed.

    @property
    def info(self) -> PageInfo:
        return self.indexed.pack.info(self.number)

    def best_text(self) -> str:
        """Its chunk that matches best, with the title and headings above it."""
        chunk = self.indexed.pack.chunk(next(iter(self.chunks), self.number << PAGE_SHIFT))
        return f"{self.info.title} {chunk.heading} {chunk.text}"


Hits = dict[tuple[int, int], Hit]  # By the source's position and the page's number.
