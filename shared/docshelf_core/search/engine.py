"""Ranking pages: by their best chunk, by their whole text and, where the words leave doubt, by meaning."""

from bisect import insort
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.coverage import Needles, coverage, needles_of
from docshelf_core.search.likeness import Similar
from docshelf_core.search.query import Query, parse_query
from docshelf_core.search.semantic import SemanticSearch
from docshelf_core.search.word_index import Scored, WordIndex
from docshelf_core.sources.base import PageInfo

CHUNK_SHARE = 0.5
LITTLE, MOST = 0.5, 0.8  # shares of a query's weight, as its best chunk may hold them
DECISIVE = 0.8  # the words have chosen a page when the runner-up scores under this share of the best
SENTENCE = 5  # words
UNKNOWN = 0.35  # a query with this share in names that no page has is about something else
MEANING_SHARES = (0.4, 0.75)  # the less of the query the best chunk holds, the nearer the second
MEANING_IN_CHUNKS = 0.3
NEAR = 0.39  # the similarity of a chunk that is on the query's topic
FAR = 0.3  # and below which it is not worth showing on meaning alone
FAVOUR = 1.25
REPEAT = 0.92  # a page whose namesake in another source is already listed; far less after several
SIGNPOST = 0.85  # a page that mostly points to others
PAST = 0.88  # a changelog or a legacy page, unless the query asks about change
_CANDIDATES = 20

Hits = dict[tuple[int, int], "Hit"]  # by a volume's position and a page's number


@dataclass(slots=True)
class Hit:
    indexed: IndexedSource
    number: int  # of the page, in the volume's pack
    score: float = 0
    chunks: dict[int, float] = field(default_factory=dict)  # how well each fits, by id

    @property
    def info(self) -> PageInfo:
        return self.indexed.pack.info(self.number)


@dataclass
class Ranking:
    hits: list[Hit]
    query: Query
    needles: Needles
    seems_absent: bool = False  # the docs may not cover the query
    lacked_meaning: bool = False  # it would have helped, but some source has no vectors to use


def rank(
    indexed_sources: Sequence[IndexedSource],
    text: str,
    limit: int,
    meaning: SemanticSearch | None = None,
    favour: Collection[str] = (),
) -> Ranking:
    """The best pages for a query. Without `meaning`, by words alone. Sources in `favour` rank higher."""
    index = WordIndex([indexed.pack for indexed in indexed_sources])
    query = parse_query(text, index)
    weights = query.weights
    by_chunk = index.rarities(weights)
    rarity = {term: by_chunk[term] * weight for term, weight in weights.items()}
    ranking = Ranking([], query, needles_of(rarity))
    if not weights:
        return ranking
    hits = _by_words(indexed_sources, query, index, limit)
    leaders = _best_first(hits.values())[:3]
    covered = _coverage(ranking.needles, leaders[:1])
    unknown = sum(rarity[word.term] for word in query.unknown_names) / sum(rarity[word.term] for word in query.words)
    nearest = None
    if meaning and unknown < UNKNOWN and _in_doubt(query, covered, leaders):
        similar = meaning.similar(indexed_sources, query.text, list(hits))
        ranking.lacked_meaning = any(map(meaning.is_due, indexed_sources))
        nearest = max((each.nearest for each in similar.values()), default=None)
        if nearest is not None and (hits or nearest >= FAR):
            _add_meaning(hits, indexed_sources, similar, covered)
    for hit in hits.values():
        hit.score *= _standing(hit, query) * (FAVOUR if favour and hit.indexed.source.id in favour else 1)
    ordered = _best_first(hits.values())
    ranking.hits = _varied(ordered, limit) if len(indexed_sources) > 1 else ordered[:limit]
    if covered < LITTLE:
        covered = _coverage(ranking.needles, [*leaders, *ranking.hits[:1]])
    ranking.seems_absent = _seems_absent(unknown, covered, nearest)
    return ranking


def _best_first(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=attrgetter("score"), reverse=True)


def _by_words(indexed_sources: Sequence[IndexedSource], query: Query, index: WordIndex, limit: int) -> Hits:
    depth = max(_CANDIDATES, limit * 2)
    chunks = index.best_chunks(query.weights, query.phrases, depth * 2)
    pages = index.best_pages(query.weights, depth)
    hits: Hits = {}
    for score, position, chunk_id in chunks:
        key = (position, chunk_id >> PAGE_SHIFT)
        if key not in hits:
            hits[key] = Hit(indexed_sources[position], key[1], CHUNK_SHARE * score)
        hits[key].chunks[chunk_id] = score
    chunk_floor, page_floor = _floor(chunks, depth * 2), _floor(pages, depth)
    by_page = {(position, number): score for score, position, number in pages}
    for key in by_page:
        if key not in hits:
            hits[key] = Hit(indexed_sources[key[0]], key[1], CHUNK_SHARE * chunk_floor)
    for key, hit in hits.items():
        hit.score += (1 - CHUNK_SHARE) * by_page.get(key, page_floor)
    return hits


def _floor(found: list[Scored], depth: int) -> float:
    """A fair guess at the score of what fell just off the end of a full list."""
    return 0.8 * found[-1][0] if len(found) >= depth else 0


def _coverage(needles: Needles, hits: list[Hit]) -> float:
    firsts = [(hit, hit.indexed.pack.chunk(next(iter(hit.chunks), hit.number << PAGE_SHIFT))) for hit in hits]
    return max((coverage(needles, hit.info.title, chunk) for hit, chunk in firsts), default=0)


def _in_doubt(query: Query, covered: float, leaders: list[Hit]) -> bool:
    """The best chunk lacks much of the query; or several pages match alike, and it lacks some or is a sentence."""
    is_close = len(leaders) > 1 and leaders[1].score > DECISIVE * leaders[0].score
    is_loose = covered < MOST or len(query.text.split()) >= SENTENCE
    return query.is_english_prose and (covered < LITTLE or (is_close and is_loose))


def _add_meaning(hits: Hits, indexed_sources: Sequence[IndexedSource], similar: Similar, covered: float) -> None:
    least, most = MEANING_SHARES
    share = min(most, max(least, 0.9 - covered))
    floor = 0.8 * min(hit.score for hit in hits.values()) if len(hits) >= _CANDIDATES else 0
    for key, (similarity, _, chunk_id) in similar.items():
        if key not in hits:
            hits[key] = Hit(indexed_sources[key[0]], key[1], floor)
        hit = hits[key]
        hit.score = (1 - share) * hit.score + share * similarity
        best = max(hit.chunks.values(), default=1)
        if chunk_id is not None:
            hit.chunks[chunk_id] = hit.chunks.get(chunk_id, 0.7 * best) + MEANING_IN_CHUNKS * best


def _standing(hit: Hit, query: Query) -> float:
    pack = hit.indexed.pack
    is_past = hit.number in pack.traits.past_pages and not query.is_about_change
    return (SIGNPOST if hit.number in pack.traits.link_lists else 1) * (PAST if is_past else 1)


def _seems_absent(unknown: float, covered: float, nearest: float | None) -> bool:
    """Much of the query is a name that no page has; or few of its words are matched, and nothing near its meaning."""
    if unknown >= UNKNOWN:
        return True
    if nearest is None:
        return covered < 0.3
    return covered < 0.4 and nearest < NEAR


def _varied(hits: list[Hit], limit: int) -> list[Hit]:
    """Keep one page that several SDKs repeat from filling the list."""
    chosen: list[Hit] = []
    sources_by_title: dict[str, set[str]] = {}
    for hit in hits:
        if len(chosen) >= limit and hit.score <= chosen[limit - 1].score:
            break
        sources = sources_by_title.setdefault(hit.info.title.casefold(), set())
        sources.add(hit.indexed.source.id)
        hit.score *= REPEAT ** ((len(sources) - 1) ** 2)
        insort(chosen, hit, key=lambda each: -each.score)
    return chosen[:limit]
