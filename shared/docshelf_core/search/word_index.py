"""The words of several packs, searched with BM25 as if they were one index."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from tantivy import Occur
from tantivy import Query as Match

from docshelf_core.packs.pack import Pack, TermIndex

Weights = Mapping[str, float]  # How much each term of a query counts, before its rarity.
Phrases = Mapping[tuple[str, ...], float]  # Runs of two or more terms that count extra where they stand in order.
Scored = tuple[float, int, int]  # A score where the best is 1, the pack's position, and a chunk's id or page's number.


class WordIndex:
    """What a search may ask of all its packs at once. Make one for each search.

    Asking each pack in turn would open all of them, so anything that concerns every pack belongs here.
    """

    def __init__(self, packs: Sequence[Pack]) -> None:
        self._packs = packs

    def frequency(self, term: str) -> int:
        """The number of chunks that have a term."""
        return sum(pack.chunk_index.frequency(term) for pack in self._packs)

    def spellings(self, length: int, start: str = "") -> list[str]:
        """Words of this length and start, in lower case. Only those with a `frequency` are sure to be in the packs."""
        return list(chain.from_iterable(pack.spellings(length, start) for pack in self._packs))

    def rarities(self, terms: Iterable[str]) -> dict[str, float]:
        """Each term's inverse document frequency among chunks."""
        return _rarities([pack.chunk_index for pack in self._packs], terms)

    def best_chunks(self, weights: Weights, phrases: Phrases, limit: int) -> list[Scored]:
        return _best([pack.chunk_index for pack in self._packs], weights, phrases, limit)

    def best_pages(self, weights: Weights, limit: int) -> list[Scored]:
        return _best([pack.page_index for pack in self._packs], weights, {}, limit)


def _idf(frequency: int, size: int) -> float:
    """As tantivy reckons it."""
    return math.log(1 + (size - frequency + 0.5) / (frequency + 0.5))


def _rarities(indexes: Sequence[TermIndex], terms: Iterable[str]) -> dict[str, float]:
    size = sum(index.size for index in indexes)
    return {term: _idf(sum(index.frequency(term) for index in indexes), size) for term in terms}


def _best(indexes: Sequence[TermIndex], weights: Weights, phrases: Phrases, limit: int) -> list[Scored]:
    rarity = _rarities(indexes, weights)
    found: list[tuple[float, int, Any]] = []
    for position, index in enumerate(indexes):
        if clauses := _clauses(index, weights, phrases, rarity):
            hits = index.searcher.search(Match.boolean_query(clauses), limit, False).hits
            found += [(score, position, address) for score, address in hits]
    found.sort(key=itemgetter(0), reverse=True)
    return [
        (score / found[0][0], position, int(indexes[position].searcher.fast_field_values("id", [address])[0] or 0))
        for score, position, address in found[:limit]
    ]


def _clauses(index: TermIndex, weights: Weights, phrases: Phrases, rarity: Weights) -> list[tuple[Occur, Match]]:
    """Tantivy weighs a term by its rarity in one index. The boosts replace that with its rarity in all of them."""
    local = {term: _idf(index.frequency(term), index.size) for term in weights if index.frequency(term)}
    boosted = []
    for term in local:
        match = Match.term_query(index.schema, "text", term, "freq")
        boosted.append(Match.boost_query(match, weights[term] * rarity[term] / local[term]))
    for phrase, weight in phrases.items():
        counted = [term for term in phrase if term in weights]
        if counted and all(term in local for term in counted):
            scale = sum(rarity[term] for term in counted) / sum(local[term] for term in counted)
            boosted.append(Match.boost_query(Match.phrase_query(index.schema, "text", list(phrase)), weight * scale))
    return [(Occur.Should, match) for match in boosted]
