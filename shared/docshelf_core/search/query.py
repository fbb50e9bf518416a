"""A query as weighted terms and phrases, with typos corrected against the sources' own spellings."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from docshelf_core.packs.page_kinds import asks_about_change
from docshelf_core.packs.terms import SIGNS, Unit, units
from docshelf_core.search.english import STOP_WORDS
from docshelf_core.search.long_queries import split_query
from docshelf_core.search.spelling import correction, is_ordinary, other_forms
from docshelf_core.search.word_index import WordIndex

MAX_WORDS = 32
PART_WEIGHT = 0.3  # Of a word inside an identifier.
BACKGROUND_WEIGHT = 0.35  # Of a word outside a long query's focus.
BOUND_WEIGHT = 0.4  # Of a word that docs state an amount with, for a question that asks for one.
PAIR_WEIGHT = 0.15  # Of two neighbouring words in their order.
QUOTE_WEIGHT = 1.5  # Of several words exactly as a page has them, as when an error message is pasted.
_QUOTE_WORDS = range(4, 40)
_MOST_QUOTES = 5
_SENTENCE_WORDS = 4
_REQUEST = re.compile(r"(?i)^(?:please )?(?:(?:show|tell|give) me|find (?:the )?(?:docs|documentation) \w+) (?=\w)")
_CLAUSE_END = re.compile(r"""[\n"`()]|: |(?<!\w)'|'(?!\w)""")
_ASKS_FOR_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|large|big|often|soon)\b"
    r"|\b(?:maximum|minimum|quotas?|largest|longest|biggest|smallest|shortest)\b"
    r"|^(?:what|is there|are there)\b.*\b(?:max|limits?|size)\b",
    re.IGNORECASE,
)
_BOUNDS = "limit quota maximum"
_ASKS_WHAT = re.compile(r"(?i)what(?:'?s| is| are) ")
_WORD = re.compile(r"\w+")


@dataclass
class Query:
    """What to look for. In a long query, `words` are those of its focus."""

    text: str  # With corrections made, and the focus first.
    words: list[Unit]  # Without the function words.
    weights: dict[str, float]  # How much each term counts, before its rarity.
    phrases: dict[tuple[str, ...], float] = field(default_factory=dict)
    corrections: dict[str, str] = field(default_factory=dict)
    unknown_names: dict[str, str] = field(default_factory=dict)  # Terms of names that no page has, and as written.
    is_long: bool = False

    @property
    def is_english_prose(self) -> bool:
        """What the model can read: not a lone identifier, and not wholly in another script."""
        is_identifier = len(self.text.split()) == 1 and any(word.is_code for word in self.words)
        return not is_identifier and any(word.spelling.isascii() for word in self.words)

    @property
    def is_sentence(self) -> bool:
        return len(self.text.split()) >= _SENTENCE_WORDS

    @cached_property
    def is_about_change(self) -> bool:
        return asks_about_change(self.text)

    @cached_property
    def asks_for_amount(self) -> bool:
        return bool(_ASKS_FOR_AMOUNT.search(self.text))

    @property
    def asks_what(self) -> bool:
        """Whether it asks what something is."""
        return bool(_ASKS_WHAT.match(self.text))

    def names_version(self, version: str) -> bool:
        """Whether it has a version's number, or the start of it: "v2" and "2.0" both name 2.0."""
        numbers = re.findall(r"(?<![\w.])v?(\d+(?:\.\d+)*)\b", self.text)
        return any(f"{version}.".startswith(f"{number}.") for number in numbers)


def content_words(text: str) -> list[Unit]:
    """A text's words without the function words, unless those are all there is."""
    every = units(text)
    return [unit for unit in every if unit.spelling not in STOP_WORDS] or every


def parse_query(text: str, index: WordIndex, languages: Collection[str] = (), original: str = "") -> Query:
    """`languages` are those of the pages, besides English. `original` is the text before names were taken out of it."""
    focus, background = split_query(_REQUEST.sub("", text))
    words = content_words(focus)[:MAX_WORDS]
    forms = {word.term: other_forms(word.spelling, languages, index) for word in words}

    def unknown_names() -> dict[str, str]:
        lacking = [word for word in words if not index.frequency(word.term) and not forms.get(word.term)]
        return _names_as_written(lacking, focus)

    unknown = unknown_names()
    # A long query is mostly pasted, and the names in it that the docs lack are the caller's own.
    corrections = {} if background else _corrections(unknown.values(), focus, index)
    if corrections:
        focus = _WORD.sub(lambda word: corrections.get(word[0], word[0]), focus)
        words = content_words(focus)[:MAX_WORDS]
        unknown = unknown_names()

    signs = _signs(focus, index)
    if signs:
        words = [word for word in words if word.spelling not in STOP_WORDS]
    phrases = _phrases(focus, words, "" if background else original)
    words += signs
    told = _rarest_words(background, MAX_WORDS // 2 if words else MAX_WORDS, index)
    words = words or told
    weights = {word.term: BACKGROUND_WEIGHT for word in told}
    weights |= {part: PART_WEIGHT for word in words for part in word.parts if part not in STOP_WORDS}
    if _ASKS_FOR_AMOUNT.search(focus):
        weights |= {word.term: BOUND_WEIGHT for word in units(_BOUNDS)}
    weights |= {term: 1.0 for word in words for term in (word.term, *forms.get(word.term, ()))}
    text = f"{focus} {background}".strip()
    return Query(text, words, weights, phrases, corrections, unknown, is_long=bool(background))


def _names_as_written(words: list[Unit], text: str) -> dict[str, str]:
    """Those of the words that are not ordinary ones. A dotted pair, such as a path written another way, is no name."""
    if not words:
        return {}
    written = {word.lower(): word for word in _WORD.findall(text)}
    return {
        word.term: written.get(word.spelling, word.spelling)
        for word in words
        if word.spelling.isascii() and "." not in word.term and not is_ordinary(word.spelling)
    }


def _corrections(names: Collection[str], text: str, index: WordIndex) -> dict[str, str]:
    found = {}
    for name in names:
        is_acronym = name.isupper() and len(name) <= 6 and not text.isupper()
        corrected = None if is_acronym else correction(name, index)
        if corrected:
            found[name] = corrected
    return found


def _signs(text: str, index: WordIndex) -> list[Unit]:
    """Operators that stand apart from any word. A single sign counts only in backticks, or in a query with no word."""
    has_words = bool(_WORD.search(text))
    found = []
    for token in text.split():
        signs = token.strip("`'\"")
        is_meant = len(signs) > 1 or signs != token or not has_words
        if is_meant and SIGNS.fullmatch(signs) and index.frequency(signs):
            found.append(Unit(signs, signs, is_code=True))
    return found[: MAX_WORDS // 4]


def _rarest_words(text: str, count: int, index: WordIndex) -> list[Unit]:
    """Of the words that some page has."""
    words = {word.term: word for word in units(text) if word.spelling not in STOP_WORDS and not word.term.isdigit()}
    frequencies = {term: index.frequency(term) for term in words}
    known = sorted(filter(frequencies.__getitem__, words), key=frequencies.__getitem__)
    return [words[term] for term in known[:count]]


def _phrases(text: str, words: list[Unit], original: str) -> dict[tuple[str, ...], float]:
    """Runs of terms as the index holds them, where an identifier's parts follow it.

    An error message is also tried clause by clause, since the values that it quotes are the caller's own.
    """
    phrases = {(first.term, *first.parts, second.term): PAIR_WEIGHT for first, second in pairwise(words)}
    quotes = [units(clause) for clause in dict.fromkeys([text, original or text, *_CLAUSE_END.split(text)])]
    for quote in [quote for quote in quotes if len(quote) in _QUOTE_WORDS][:_MOST_QUOTES]:
        phrases[tuple(term for unit in quote for term in (unit.term, *unit.parts))] = (
            QUOTE_WEIGHT * len(quote) / _QUOTE_WORDS.start
        )
    return phrases
