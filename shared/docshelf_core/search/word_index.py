"""The words of several packs, searched with BM25 as if they were one index."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from operator import itemgetter
from typing import NamedTuple

from tantivy import Occur, Query

from docshelf_core.packs.merged import MOST_LEFT_OUT, MergedPack
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.term_index import StoredIndexes, TermIndex

Weights = Mapping[str, float]  # How much each term of a query counts, before its rarity.
Phrases = Mapping[tuple[str, ...], float]  # Runs of two or more terms that count extra where they stand in order.
Scored = tuple[float, int, int]  # A score, the pack's position, and a chunk's id or page's number.


class _IndexGroup(NamedTuple):
    """The searched packs that share one pair of indexes."""

    pages: TermIndex
    chunks: TermIndex
    spellings: Callable[[int, str], list[str]]
    positions: dict[int, int]  # By tag.


class WordIndex:
    """What a search may ask of all its packs at once. Make one for each search.

    Asking each pack in turn would open all their indexes, so anything that concerns every pack belongs here.
    """

    def __init__(self, packs: Sequence[Pack]) -> None:
        self._parts = _parts(packs)
        self._frequencies: dict[str, int] = {}

    def frequency(self, term: str) -> int:
        """The number of chunks that have a term."""
        if term not in self._frequencies:
            self._frequencies[term] = sum([part.chunks.frequency(term) for part in self._parts])
        return self._frequencies[term]

    def spellings(self, length: int, start: str = "") -> list[str]:
        """Words of this length and start, in lower case. Only those with a `frequency` are sure to be in the packs."""
        words: list[str] = []
        for part in self._parts:
            words += part.spellings(length, start)
        return words

    def rarities(self, terms: Iterable[str]) -> dict[str, float]:
        """Each term's inverse document frequency among chunks."""
        size = sum([part.chunks.size() for part in self._parts])
        return {term: _idf(self.frequency(term), size) for term in terms}

    def best_chunks(self, weights: Weights, phrases: Phrases, limit: int) -> list[Scored]:
        indexes = [(part.chunks, part.positions) for part in self._parts]
        return _best(indexes, weights, phrases, self.rarities(weights), limit)

    def best_pages(self, weights: Weights, limit: int, among: Set[int] | None = None) -> list[Scored]:
        """With `among`, an index that holds none of the packs at those positions is skipped."""
        rarity = _rarities([part.pages for part in self._parts], weights)
        parts = [part for part in self._parts if among is None or not among.isdisjoint(part.positions.values())]
        return _best([(part.pages, part.positions) for part in parts], weights, {}, rarity, limit)


def _best(
    indexes: Sequence[tuple[TermIndex, dict[int, int]]], weights: Weights, phrases: Phrases, rarity: Weights, limit: int
) -> list[Scored]:
    """Each index comes with the positions of its packs, by tag."""
    found: list[Scored] = []
    for index, positions in indexes:
        clauses = _clauses(index, weights, phrases, rarity)
        if clauses:
            matches = index.search(Query.boolean_query(clauses), limit)
            found += [(score, positions[tag], found_id) for score, tag, found_id in matches]
    found.sort(key=itemgetter(0), reverse=True)
    return found[:limit]


def _parts(packs: Sequence[Pack]) -> list[_IndexGroup]:
    """One part for each merged pack that holds enough of these packs, and one for each of the others."""
    groups: dict[MergedPack | None, dict[int, int]] = defaultdict(dict)
    for position, pack in enumerate(packs):
        groups[pack.merged].setdefault(pack.tag, position)
    parts = []
    for merged, positions in groups.items():
        if merged and len(positions) > MOST_LEFT_OUT and (indexes := merged.indexes()):
            parts.append(_part(indexes, merged.spellings, positions))
            continue
        for tag, position in positions.items():
            parts.append(_part(packs[position].own_indexes(), packs[position].spellings, {tag: position}))
    return parts


def _part(indexes: StoredIndexes, spellings: Callable[[int, str], list[str]], positions: dict[int, int]) -> _IndexGroup:
    tags = frozenset(positions)
    return _IndexGroup(TermIndex(indexes.pages, tags), TermIndex(indexes.chunks, tags), spellings, positions)


def _rarities(indexes: Sequence[TermIndex], terms: Iterable[str]) -> dict[str, float]:
    size = sum([index.size() for index in indexes])
    return {term: _idf(sum([index.frequency(term) for index in indexes]), size) for term in terms}


def _idf(frequency: int, size: int) -> float:
    """As tantivy reckons it."""
    return math.log(1 + (size - frequency + 0.5) / (frequency + 0.5))


def _clauses(index: TermIndex, weights: Weights, phrases: Phrases, rarity: Weights) -> list[tuple[Occur, Query]]:
    """Tantivy weighs a term by its rarity in one index. The boosts replace that with its rarity in all of them."""
    local, boosted = {}, []
    for term, weight in weights.items():
        if frequency := index.stored.frequency(term):
            local[term] = _idf(frequency, index.stored.size)
            query = Query.term_query(index.schema, "text", term, "freq")
            boosted.append(Query.boost_query(query, weight * rarity[term] / local[term]))
    for phrase, weight in phrases.items():
        counted = [term for term in phrase if term in weights]
        if counted and local.keys() >= set(counted):
            scale = sum([rarity[term] for term in counted]) / sum([local[term] for term in counted])
            query = Query.phrase_query(index.schema, "text", list(phrase))
            boosted.append(Query.boost_query(query, weight * scale))
    return [(Occur.Should, query) for query in boosted]
