"""Which of a source's pages are about a topic. Unlike a search, it may well be none."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tantivy import Occur
from tantivy import Query as TermQuery

from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.term_index import TermIndex
from docshelf_core.packs.terms import stem, units, without_markup
from docshelf_core.search.query import content_words
from docshelf_core.sources.base import PageInfo

# A page may do without these: "add markers" is answered by "Markers".
_VAGUE = """
add apply build calculate change compute configure configuration create define display do draw enable get handle
implement implementation initialize install integrate integration make manage perform put run set setup show start
support use usage work feature functionality service
"""
_OPTIONAL = frozenset(map(stem, _VAGUE.split()))
_PAGES, _CHUNKS = 24, 24  # So many are looked at in each source.
_READ = 5  # The text of so many pages is read, beyond those asked for.
_NEAR = 6  # Two words are said of one thing if at most so many terms lie between them.
_LIST_COMMAS = 3
_MENTIONS = 2  # Fewer is a passing mention.


class Topic(NamedTuple):
    """The words that a page on a topic must, and may, have."""

    words: dict[str, str]  # Each term's spelling, in the query's order.
    required: list[str]  # Terms, the most specific first.
    specific: set[str]  # The rarest of those.


class TopicPage(NamedTuple):
    """A page that is about a topic."""

    info: PageInfo
    only_in_text: list[str]  # The topic's words that its title, section and description lack.


def make_topic(words: dict[str, str], packs: Sequence[Pack], optional: Collection[str] = ()) -> Topic:
    required = [term for term in words if term not in _OPTIONAL and term not in optional] or list(words)
    pages = {term: sum(pack.page_index.frequency(term) for pack in packs) for term in required}
    specific = {term for term in required if pages[term] == min(pages.values())}
    return Topic(words, sorted(required, key=pages.__getitem__), specific)


def pages_about(packs: Sequence[Pack], topic: Topic, limit: int) -> list[list[TopicPage]]:
    """For each pack, the pages headed with the topic or, where there are none, pages whose text treats it."""
    has_words = [bool(topic.required) and all(map(pack.page_index.frequency, topic.required)) for pack in packs]
    headed = [_headed(pack, topic, limit) if has else [] for pack, has in zip(packs, has_words, strict=True)]
    # One word has many senses. Where it is the title of a page, another source's mere use of it is no match.
    needs_heading = len(topic.required) == 1 and any(page.names_specific for pages in headed for page in pages)
    found = (
        pages or (_treated_in_text(pack, topic, limit, needs_heading) if has else [])
        for pack, has, pages in zip(packs, has_words, headed, strict=True)
    )
    return [[page.as_topic_page() for page in pages] for pages in found]


class _TopicCandidate:
    def __init__(self, pack: Pack, number: int, topic: Topic) -> None:
        self.info, self._topic = pack.info(number), topic
        self._is_link_list = number in pack.traits.link_lists
        self._is_other_version = number in pack.traits.other_versions
        self._title, self._section, self._description = map(
            _term_set, (self.info.title, self.info.section, _without_lists(self.info.description))
        )
        self._slug = _term_set(self.info.url.rstrip("/").rpartition("/")[2].replace("_", " "))
        named = self._title | self._section | self._description | self._slug
        self.names_specific = bool(topic.specific & self._title)
        self.missing = [term for term in topic.words if term in topic.required and term not in named]

    def as_topic_page(self) -> TopicPage:
        described = _term_set(self.info.description)
        return TopicPage(self.info, [self._topic.words[term] for term in self.missing if term not in described])

    def fit(self) -> tuple[int, int, bool, int, float, bool]:
        words, required = self._topic.words.keys(), set(self._topic.required)
        in_title = required & (self._title | self._slug)
        return (
            -len(self.missing),
            len(in_title),
            self.names_specific,
            len(words & self._title),
            len(words & self._title) / (len(self._title) or 1),
            not (self._is_link_list or self._is_other_version),
        )

    def is_half_headed(self) -> bool:
        """For a longer topic, a page titled with its most specific word may leave some others to its text."""
        required = self._topic.required
        return len(required) > 2 and self.names_specific and 2 * len(self.missing) <= len(required)


def _headed(pack: Pack, topic: Topic, limit: int) -> list[_TopicCandidate]:
    candidates = [
        _TopicCandidate(pack, number, topic) for number in _with_required_words(pack.page_index, topic, _PAGES)
    ]
    candidates.sort(key=_TopicCandidate.fit, reverse=True)
    return [page for page in candidates if not page.missing or page.is_half_headed()][:limit]


def _treated_in_text(pack: Pack, topic: Topic, limit: int, needs_heading: bool) -> list[_TopicCandidate]:
    """A changelog or a list of links names much that it does not document."""
    chunks: dict[int, list[int]] = {}
    for chunk_id in _with_required_words(pack.chunk_index, topic, _CHUNKS):
        if needs_heading and not _is_heading(pack.chunk(chunk_id).heading, topic):
            continue
        number = chunk_id >> PAGE_SHIFT
        if number not in pack.traits.past_pages and number not in pack.traits.link_lists:
            chunks.setdefault(number, []).append(chunk_id)
    found = []
    for number, ids in list(chunks.items())[: _READ + limit]:
        page = _TopicCandidate(pack, number, topic)
        # Only a page titled with the most specific word may have the others anywhere in its text.
        titled = _term_set(page.info.title) if page.names_specific else frozenset()
        untitled = tuple(term for term in topic.required if term not in titled)
        # A page often opens with its description, which has been judged already.
        own = (chunk._replace(text=chunk.text.replace(page.info.description, "")) for chunk in map(pack.chunk, ids))
        counts = [_mentions(chunk, untitled or tuple(topic.required)) for chunk in own]
        if sum(map(sum, counts)) >= _MENTIONS:
            found.append((sum(in_prose for in_prose, _ in counts), page))
    return [page for _, page in sorted(found, key=lambda each: (len(each[1].missing), -each[0]))[:limit]]


def _is_heading(path: str, topic: Topic) -> bool:
    """Whether the topic is at least half of what the last heading in a path says."""
    terms = {word.term for word in content_words(path.rpartition(" › ")[2])}
    return terms.issuperset(topic.required) and 2 * len(terms & topic.words.keys()) >= len(terms)


@lru_cache(512)
def _mentions(chunk: Chunk, words: tuple[str, ...]) -> tuple[int, int]:
    """How often its prose, and its code, has the first of the words with the others close by."""
    prose, code = chunk.prose_and_code()
    reach = _NEAR * max(1, len(words) - 1)

    def count(text: str) -> int:
        terms = list(terms_of(text))
        places = (at for at, term in enumerate(terms) if term == words[0])
        return sum(set(words) <= set(terms[max(0, at - reach) : at + reach + 1]) for at in places)

    return count(prose) + _MENTIONS * _term_set(chunk.heading).issuperset(words), count(code)


@lru_cache(4096)
def _without_lists(description: str) -> str:
    """A sentence that lists many things, as an introduction's does, names each only in passing."""
    return " ".join(sentence for sentence in description.split(". ") if sentence.count(",") < _LIST_COMMAS)


def _with_required_words(index: TermIndex, topic: Topic, limit: int) -> list[int]:
    """The ids of the best documents that have every required word."""
    clauses = [
        (
            Occur.Must if term in topic.required else Occur.Should,
            TermQuery.term_query(index.schema, "text", term, "freq"),
        )
        for term in topic.words
    ]
    return [found_id for _, _, found_id in index.search(TermQuery.boolean_query(clauses), limit)]


def terms_of(markdown: str) -> Iterator[str]:
    return (term for token in without_markup(markdown).split() for term in _token_terms(token[:200]))


@lru_cache(50_000)
def _token_terms(token: str) -> tuple[str, ...]:
    return tuple(term for unit in units(token) for term in (unit.term, *unit.parts))


@lru_cache(4096)
def _term_set(label: str) -> frozenset[str]:
    return frozenset(terms_of(label))
