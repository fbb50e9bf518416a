"""Which chunks of the best pages are the likeliest to hold the answer."""

from bisect import insort
from dataclasses import dataclass

from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.search.hits import Hit
from docshelf_core.search.query import Query

# A chunk starts with its page's score. Each of these is the power of a share that the score is multiplied by.
FIT_POWER = 0.7  # Its fit, beside the best on its page.
PLACE_POWER = 0.025  # One over its place on the page, since pages say the essentials first.
LENGTH_POWER = 0.05  # Its length, beside a full chunk's. A short one fits well by having few other words.
WEAKEST = 0.5  # A chunk must fit this share as well as its page's best.
_FULL_CHARS = 1000
_CHUNKS_A_PAGE = 6


@dataclass(slots=True, eq=False)
class Candidate:
    """A chunk that may be quoted."""

    hit: Hit
    chunk_id: int
    score: float
    is_read: bool = False  # Its text has been taken into account.


class Candidates:
    """A queue of chunks, best first. A chunk scores no more than its page, and reading it can only lower its score.

    So only the first few pages and chunks have to be looked at.
    """

    def __init__(self, hits: list[Hit], query: Query, passages: int) -> None:
        self._query, self._count = query, max(_CHUNKS_A_PAGE, passages // 3)
        self._pages = [hit for hit in reversed(hits) if not hit.is_other_version]  # The best is last.
        self._waiting: list[Candidate] = []

    def first(self, count: int, least: float = 0) -> list[Candidate]:
        """Up to so many, of those that score at least this."""
        waiting, position = self._waiting, 0
        while position < count:
            score = waiting[position].score if position < len(waiting) else -1
            if self._pages and self._pages[-1].score >= max(score, least):
                waiting += _of_page(self._pages.pop(), self._query, self._count)
                waiting.sort(key=_order)
                position = 0
            elif score < least:
                break
            elif waiting[position].is_read:
                position += 1
            else:
                self._read(waiting.pop(position))
        return waiting[:position]

    def _read(self, candidate: Candidate) -> None:
        text = candidate.hit.chunk(candidate.chunk_id).text
        if not candidate.hit.indexed.pack.is_reference:
            candidate.score *= min(1, len(text) / _FULL_CHARS) ** LENGTH_POWER
        candidate.is_read = True
        if text:
            insort(self._waiting, candidate, key=_order)

    def remove(self, candidate: Candidate) -> None:
        self._waiting.remove(candidate)


def _order(candidate: Candidate) -> float:
    return -candidate.score


def _of_page(hit: Hit, query: Query, count: int) -> list[Candidate]:
    first_id = hit.number << PAGE_SHIFT
    best = max(hit.chunks.values(), default=0)
    if not best:
        return [Candidate(hit, first_id, hit.score * WEAKEST**FIT_POWER)]
    fits = {chunk_id: hit.chunks[chunk_id] / best for chunk_id in hit.top_chunks(count)}
    place_power = 0.0
    # In an API reference each entry stands by itself, and has its whole score already.
    if not hit.indexed.pack.is_reference:
        place_power = PLACE_POWER
        if query.asks_what:  # A page starts by saying what its subject is.
            fits[first_id] = 1
    return [
        Candidate(hit, chunk_id, hit.score * fit**FIT_POWER / (chunk_id - first_id + 1) ** place_power)
        for chunk_id, fit in fits.items()
        if fit >= WEAKEST
    ]
