"""Finding the page on one topic in each of several sources."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from docshelf_core.packs.store import IndexedSource
from docshelf_core.packs.terms import stem
from docshelf_core.search.english import DOCS_WORDS, REQUEST_WORDS, STOP_WORDS
from docshelf_core.search.long_queries import bounded, split_query
from docshelf_core.search.platforms import has_title_with, platforms_in, without
from docshelf_core.search.product_names import mentions_in, name_table
from docshelf_core.search.query import MAX_WORDS, content_words, parse_query
from docshelf_core.search.topics import Topic, TopicPage, make_topic, pages_about
from docshelf_core.search.word_index import WordIndex
from docshelf_core.sources.base import PageInfo, Source

# These speak of the request or of the docs. They name no topic, unless a title has them with the word beside them.
_FRAMING_TERMS = frozenset(map(stem, REQUEST_WORDS | DOCS_WORDS))
_EITHER = re.compile(r"\b(\w++)(?:/| or )(\w++)")
_MODIFIER = re.compile(r"\b(?P<first>\w++)(?P<gap>[- ])(?P<middle>\w++)(?P=gap)(?P<last>\w++)(?= \w)")
_MANY_SOURCES = 16
_CANDIDATE_PAGES = 200


class Comparison(NamedTuple):
    """The pages that each source has on a topic."""

    topic: str
    pages: dict[str, list[TopicPage]]  # By the source's id.
    corrections: dict[str, str]
    unverified: list[tuple[str, str]]  # A platform word, and its source that did not load.


def compare(query: str, sources: Sequence[Source], opened: list[IndexedSource], limit: int) -> Comparison:
    """`opened` are those of the sources that could be loaded. A query of names alone gets their overview pages."""
    focus, background = split_query(bounded(query))
    query = focus or background
    platforms = platforms_in(query, tuple(sources), opened)
    table = name_table(tuple([each.source for each in opened]), tuple([each.pack.title for each in opened]))
    products = [each for each in mentions_in(query, table) if not (each.is_everyday or each.is_prefix)]
    index = WordIndex([indexed.pack for indexed in opened])
    text = without(query, [*platforms.cuts, *((each.start, each.end) for each in products)])
    parsed = parse_query(text, index)
    candidates = _candidates(opened, index, parsed.weights)
    topics = _topics(parsed.text, sources, candidates)

    named = {*platforms.named, *platforms.hinted} or {source.id for each in products for source in each.sources}
    names = {word.term for each in products for word in content_words(query[each.start : each.end])}
    if named and set(topics[0].words) <= names | _platform_terms(sources) | _FRAMING_TERMS:
        pages = {each.source.id: _overview(each) for each in opened if each.source.id in named}
    else:
        pages = _best(candidates, topics, limit)
    unverified = list(dict.fromkeys(platforms.unverified))
    return Comparison(" ".join(topics[0].words.values()), pages, parsed.corrections, unverified)


def _candidates(opened: list[IndexedSource], index: WordIndex, weights: dict[str, float]) -> list[IndexedSource]:
    """Of many sources, only those with one of the best pages are looked into."""
    if len(opened) <= _MANY_SOURCES:
        return opened
    positions = {position for _, position, _ in index.best_pages(weights, _CANDIDATE_PAGES)}
    return [opened[position] for position in sorted(positions)]


def _topics(text: str, sources: Sequence[Source], opened: list[IndexedSource]) -> list[Topic]:
    """The topic as it is put, then with either side of an "a/b" or "a or b"."""
    packs = [indexed.pack for indexed in opened]
    doubtful = _FRAMING_TERMS | _everyday_terms(sources)
    topics = []
    for wording in dict.fromkeys([text, _EITHER.sub(r"\1", text), _EITHER.sub(r"\2", text)]):
        every = {word.term: word.spelling for word in content_words(wording)[:MAX_WORDS]}
        words = {
            term: spelling
            for term, spelling in every.items()
            if spelling not in STOP_WORDS and (term not in doubtful or _is_in_title(spelling, wording, opened))
        }
        modifiers = _modifiers(wording.lower())
        words = {term: modifiers.get(term, spelling) for term, spelling in (words or every).items()}
        topics.append(make_topic(words, packs, {*_FRAMING_TERMS, *modifiers}))
    return topics


def _modifiers(text: str) -> dict[str, str]:
    """The terms of phrases such as "end-to-end" or "out-of-band" before a noun. They say how, and not what."""
    found: dict[str, str] = {}
    for word in re.finditer(r"\w+", text):
        phrase = _MODIFIER.match(text, word.start())
        if phrase is None:
            continue
        is_one_phrase = phrase["gap"] == "-" or phrase["first"] == phrase["last"]
        if is_one_phrase and phrase["middle"] in STOP_WORDS:
            found |= {each.term: phrase[0] for each in content_words(phrase[0])}
    return found


def _everyday_terms(sources: Sequence[Source]) -> set[str]:
    names = [name for source in sources if source.configuration for name in source.configuration.everyday_words]
    return {word.term for name in names for word in content_words(name)}


def _platform_terms(sources: Sequence[Source]) -> set[str]:
    names = [name for source in sources if source.configuration for name in source.configuration.platform_words]
    return _everyday_terms(sources) | {word.term for name in [*names, "api"] for word in content_words(name)}


def _is_in_title(word: str, text: str, opened: list[IndexedSource]) -> bool:
    pairs = [pair for pair in pairwise(re.findall(r"\w+", text.lower())) if word in pair and not STOP_WORDS & {*pair}]
    return any(has_title_with(" ".join(pair), indexed.pack) for pair in pairs for indexed in opened)


def _best(opened: list[IndexedSource], topics: list[Topic], limit: int) -> dict[str, list[TopicPage]]:
    by_topic = [pages_about([indexed.pack for indexed in opened], topic, limit) for topic in topics]
    best = {}
    for indexed, *lists in zip(opened, *by_topic, strict=True):
        found: dict[str, TopicPage] = {}
        for page in sorted(chain(*lists), key=lambda page: bool(page.only_in_text)):
            found.setdefault(page.info.url, page)
        best[indexed.source.id] = list(found.values())[:limit]
    return best


def _overview(indexed: IndexedSource) -> list[TopicPage]:
    """The page at the source's root, else the one named after it, else the first introduction nearest to the root."""
    source = indexed.source

    def distance(page: PageInfo) -> tuple[bool, bool, bool, int]:
        address = page.url.rstrip("/")
        is_introduction = address.lower().endswith(("/introduction", "/intro", "/overview", "/readme"))
        return f"{address}/" != source.root, page.title != source.name, not is_introduction, address.count("/")

    return [TopicPage(page, []) for page in sorted(indexed.pack.pages, key=distance)[:1]]
