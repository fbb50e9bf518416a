"""Ranking pages: by their best chunk and their whole text, and by the model where the words leave doubt."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.adjustments import FAVOURED, diversified, weigh_kinds, weigh_sources, weight_of_kind
from docshelf_core.search.close_reading import read_closely
from docshelf_core.search.coverage import Fragments, fragments_of, share_in
from docshelf_core.search.exact_names import exact_entries
from docshelf_core.search.hits import Hit, Hits, best_first
from docshelf_core.search.likeness import Similar
from docshelf_core.search.query import Query, parse_query
from docshelf_core.search.reference import entry_scores
from docshelf_core.search.semantic import SemanticSearch
from docshelf_core.search.word_index import Scored, WordIndex

CHUNK_SHARE = 0.5  # Of a page's score by words, for its best chunk.
PAGE_SHARE = 1 - CHUNK_SHARE  # For its whole text.
LITTLE, MOST = 0.5, 0.8  # Shares of a query's weight that its best chunk may hold.
DECISIVE = 0.85  # The words have chosen a page when the runner-up scores under this share of the best.
UNKNOWN = 0.35  # A query with this share of its weight in names that no page has is about something else.
MODEL_SHARES = (0.4, 0.75)  # The less of the query the best chunk holds, the nearer the model's share is to the second.
WIDE_MODEL_SHARES = (0.5, 0.8)  # Among many sources, words more often match by chance.
MODEL_IN_CHUNKS = 0.15
NEAR = 0.39  # The similarity of a chunk that is on the query's topic.
WIDE_NEAR = 0.55  # Among many sources, one that only mentions the topic is often that near.
FAR = 0.3  # Below this, a page is not worth showing on similarity alone.

_CANDIDATES = 16
_MOST_COPIES = 10
_FEW_SOURCES = 4


@dataclass
class Ranking:
    """The best pages for a query, and how well they match it."""

    hits: list[Hit]
    query: Query
    fragments: Fragments
    covered: float = 0  # The share of the query's weight that one of the best chunks holds.
    seems_absent: bool = False  # The docs may not cover the query.
    lacked_vectors: bool = False  # The model would have helped, but some source has no vectors yet.


def rank(
    indexed_sources: Sequence[IndexedSource],
    text: str,
    limit: int,
    semantic: SemanticSearch | None = None,
    favoured: Collection[str] = (),
    original: str = "",
) -> Ranking:
    """The best pages for a query. Without `semantic`, by words alone. `favoured` are ids of sources.

    `original` is the query before names were taken out of it, which a page may have word for word.
    """
    index = WordIndex([indexed.pack for indexed in indexed_sources])
    languages = {name for indexed in indexed_sources for name in indexed.pack.traits.languages}
    query = parse_query(text, index, languages, original)
    rarity = index.rarities(query.weights)
    terms = {term for word in query.words for term in (word.term, *word.parts)}
    weights = {term: rarity[term] * weight for term, weight in query.weights.items() if term in terms}
    ranking = Ranking([], query, fragments_of(weights))

    hits = _retrieve(indexed_sources, index, query, limit)
    leaders = best_first(hits.values())[:3]
    ranking.covered = _coverage(leaders[:1], ranking.fragments)
    unknown = sum(rarity[term] for term in query.unknown_names) / (sum(rarity[word.term] for word in query.words) or 1)
    entries = _entries(indexed_sources, hits, text, query)
    nearest = None
    if not entries and unknown < UNKNOWN and _in_doubt(query, ranking.covered, leaders):
        similar = semantic.similar(indexed_sources, query.text, list(hits)) if semantic else {}
        ranking.lacked_vectors = bool(semantic and any(map(semantic.is_due, indexed_sources)))
        nearest = max((each.nearest for each in similar.values()), default=None)
        _fuse(hits, indexed_sources, similar if hits or (nearest or 0) >= FAR else {}, ranking.covered)

    weigh_kinds(hits.values(), query, favoured)
    if len(indexed_sources) > _FEW_SOURCES:
        weigh_sources(hits.values())
    others = best_first(hits.values())
    if entries:
        others = [hit for hit in others if not hit.symbol]
        for hit in entries:
            hit.score = others[0].score * FAVOURED if others else 1
    else:
        read_closely(others, query, ranking.fragments)
        others = best_first(others)
    ranking.hits = diversified(entries + others, limit)

    if entries:
        ranking.covered = 1
        query.unknown_names.clear()
        return ranking
    if ranking.covered < LITTLE:
        ranking.covered = _coverage([*leaders, *ranking.hits[:1]], ranking.fragments)
    near = NEAR if len(indexed_sources) <= _FEW_SOURCES else WIDE_NEAR
    ranking.seems_absent = _seems_absent(query, unknown, ranking.covered, nearest, near)
    return ranking


def _coverage(hits: list[Hit], fragments: Fragments) -> float:
    return max([share_in(hit.best_text(), fragments) for hit in hits], default=0)


def _retrieve(indexed_sources: Sequence[IndexedSource], index: WordIndex, query: Query, limit: int) -> Hits:
    if not query.weights:
        return {}
    depth = max(_CANDIDATES, limit * 2) * _versions_of_a_page(indexed_sources)
    chunks = index.best_chunks(query.weights, query.phrases, depth * 2)
    if not chunks:
        return {}
    # A source with no good chunk has no good page.
    pages = index.best_pages(query.weights, depth, {position for _, position, _ in chunks})
    top_chunk_score = chunks[0][0]
    top_page_score = pages[0][0] if pages else 1
    chunk_floor, page_floor = _floor(chunks, depth * 2), _floor(pages, depth)
    by_page = {(position, number): score / top_page_score for score, position, number in pages}
    hits: Hits = {}
    for score, position, chunk_id in chunks:
        key, fit = (position, chunk_id >> PAGE_SHIFT), score / top_chunk_score
        if key in hits:
            hits[key].chunks[chunk_id] = fit
        else:
            page_score = CHUNK_SHARE * fit + PAGE_SHARE * by_page.pop(key, page_floor)
            hits[key] = Hit(indexed_sources[position], key[1], page_score, {chunk_id: fit})
    for key, fit in by_page.items():  # What is left are the pages that have none of those chunks.
        hits[key] = Hit(indexed_sources[key[0]], key[1], CHUNK_SHARE * chunk_floor + PAGE_SHARE * fit)
    return hits


def _versions_of_a_page(indexed_sources: Sequence[IndexedSource]) -> int:
    """How many copies a page may have. So many more candidates are needed to find as many different pages."""
    most = 1
    for indexed in indexed_sources:
        copies = indexed.pack.traits.other_versions
        if copies:
            most = max(most, 1 + round(len(copies) / len(set(copies.values()))))
    return min(most, _MOST_COPIES)


def _floor(found: list[Scored], depth: int) -> float:
    """A fair guess at the score of what fell just off the end of a full list, where the best is 1."""
    return 0.8 * (found[-1][0] / found[0][0]) if len(found) >= depth else 0


def _entries(indexed_sources: Sequence[IndexedSource], hits: Hits, text: str, query: Query) -> list[Hit]:
    """The pages with the entries that the query names. Of many sources, only those whose text matches are asked."""
    is_narrow = len(indexed_sources) <= _FEW_SOURCES
    positions = range(len(indexed_sources)) if is_narrow else dict.fromkeys(position for position, _ in hits)
    packs = {position: indexed_sources[position].pack for position in positions}
    found = exact_entries(text, packs, is_narrow=is_narrow)
    if found:
        query.corrections.clear()
    elif query.corrections:
        found = exact_entries(query.text, packs, is_narrow=is_narrow)
    for key, symbol in found.items():
        hits.setdefault(key, Hit(indexed_sources[key[0]], key[1])).symbol = symbol
    return [hits[key] for key in found]


def _in_doubt(query: Query, covered: float, leaders: list[Hit]) -> bool:
    """The best chunk lacks much of the query; or several pages match alike, and it lacks some or is a sentence."""
    # In an API reference, some bare signature often has most of the words by chance.
    is_reference = bool(leaders and leaders[0].indexed.pack.is_reference)
    lacks_much = covered < (MOST if is_reference else LITTLE)
    is_loose = covered < MOST or query.is_sentence
    return (lacks_much or (is_loose and _are_close(leaders, query))) and query.is_english_prose


def _are_close(leaders: list[Hit], query: Query) -> bool:
    scores = [hit.score * weight_of_kind(hit, query) for hit in leaders if not _is_copy(hit, leaders[0])]
    return len(scores) > 1 and max(scores[1:]) > DECISIVE * scores[0]


def _is_copy(hit: Hit, first: Hit) -> bool:
    """The same page, as another SDK has it. The model cannot tell the two apart."""
    return hit.indexed is not first.indexed and hit.info.title == first.info.title


def _fuse(hits: Hits, indexed_sources: Sequence[IndexedSource], similar: Similar, covered: float) -> None:
    """Mix each page's similarity into its score, and add the pages that only the model found."""
    least, most = MODEL_SHARES if len(indexed_sources) <= _FEW_SOURCES else WIDE_MODEL_SHARES
    share = min(most, max(least, 0.9 - covered))
    floor = 0.8 * min(hit.score for hit in hits.values()) if len(hits) >= _CANDIDATES else 0
    chunk_floor = 0.8 * min([fit for hit in hits.values() for fit in hit.chunks.values()], default=0)
    for position, number in similar:
        if (position, number) not in hits:
            hits[position, number] = Hit(indexed_sources[position], number, floor)
    for key, hit in hits.items():
        likeness = similar.get(key)
        if hit.indexed.pack.is_reference:
            _score_entries(hit, chunk_floor, likeness.of_chunks() if likeness else {})
        elif likeness:
            hit.score = (1 - share) * hit.score + share * likeness.scaled
            chunk_id = likeness.nearest_chunk()
            if chunk_id is not None:
                best = max(hit.chunks.values(), default=1)
                hit.chunks[chunk_id] = hit.chunks.get(chunk_id, 0.7 * best) + MODEL_IN_CHUNKS * best


def _score_entries(hit: Hit, chunk_floor: float, by_model: dict[int, float]) -> None:
    """In an API reference, a page is as good as its best entry."""
    page_part = max(0, hit.score - CHUNK_SHARE * max(hit.chunks.values(), default=chunk_floor))
    fits = hit.chunks or {hit.number << PAGE_SHIFT: chunk_floor}
    by_words = {chunk_id: page_part + CHUNK_SHARE * fit for chunk_id, fit in fits.items()}
    hit.chunks = entry_scores(hit.indexed.pack, hit.number, by_words, page_part + CHUNK_SHARE * chunk_floor, by_model)
    hit.score = max(hit.chunks.values())


def _seems_absent(query: Query, unknown: float, covered: float, nearest: float | None, near: float) -> bool:
    """Much of the query is a name that no page has; or few of its words match, and nothing is near in meaning.

    No chunk holds much of a long query, and the names in it are often the caller's own, so less is asked of it.
    """
    if query.is_long:
        return covered < 0.15 and (nearest is None or nearest < NEAR)
    if unknown >= UNKNOWN:
        return True
    if nearest is None:
        return covered < 0.3
    return covered < 0.4 and nearest < near
