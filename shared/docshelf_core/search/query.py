"""A query's words as weighted terms, with typos corrected against the sources' own spellings."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from docshelf_core.packs.page_kinds import asks_about_change
from docshelf_core.packs.terms import Unit, units
from docshelf_core.search.spelling import correction, is_ordinary
from docshelf_core.search.word_index import Phrases, WordIndex

MAX_WORDS = 32
PART_WEIGHT = 0.3
PAIR_WEIGHT = 0.15
QUOTE_WEIGHT = 1.5  # The whole query word for word, as when an error message is pasted.
_SHORTEST_QUOTE = 4
_REQUEST = re.compile(r"(?i)^(?:please )?(?:(?:show|tell|give) me|find (?:the )?(?:docs|documentation) \w+) (?=\w)")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}\b")
_FUNCTION_WORDS = """
a about after again all also am an and another any anyone are as at be because been before being between both but by
can cannot could d did didn do does doesn doing don each else for from had has have having he her here him his how
i if in into is isn it its itself just let ll m many may me might more most much must my need needs no nor not of off
on once one only onto or other our out over own please re s same shall she should so some someone something such t
than that the their them then there these they this those through to too under until up us ve very via vs want wants
was wasn way we were what whats when whenever where whether which while who whom whose why will with without won would
you your
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


@dataclass
class Query:
    text: str  # with corrections made
    spoken: list[Unit]  # all of its words, in order
    words: list[Unit]  # without the function words
    corrections: dict[str, str] = field(default_factory=dict)
    unknown_names: list[Unit] = field(default_factory=list)  # in no source, and not ordinary words

    @cached_property
    def weights(self) -> dict[str, float]:
        parts = {part: PART_WEIGHT for word in self.words for part in word.parts if part not in STOP_WORDS}
        return parts | {word.term: 1.0 for word in self.words}

    @property
    def phrases(self) -> Phrases:
        """Runs of terms as the index would hold them, where an identifier's parts follow it."""
        runs: dict[tuple[str, ...], float] = {(a.term, *a.parts, b.term): PAIR_WEIGHT for a, b in pairwise(self.words)}
        if len(self.spoken) >= _SHORTEST_QUOTE:
            runs[tuple(term for unit in self.spoken for term in (unit.term, *unit.parts))] = QUOTE_WEIGHT
        return runs

    @property
    def is_english_prose(self) -> bool:
        """What the model can read: not a lone identifier, and not wholly in another script."""
        is_identifier = len(self.text.split()) == 1 and any(word.is_code for word in self.words)
        return not is_identifier and any(word.spelling.isascii() for word in self.words)

    @cached_property
    def is_about_change(self) -> bool:
        return asks_about_change(self.text)


def content_words(text: str) -> list[Unit]:
    return _content(units(text))


def _content(spoken: list[Unit]) -> list[Unit]:
    """Without the function words, unless those are all there is."""
    return ([unit for unit in spoken if unit.spelling not in STOP_WORDS] or spoken)[:MAX_WORDS]


def parse_query(text: str, index: WordIndex) -> Query:
    def unknown(words: list[Unit]) -> list[Unit]:
        return [word for word in words if not index.frequency(word.term)]

    text = _REQUEST.sub("", text)
    words = _content(spoken := units(text))
    lacking = unknown(words)
    acronyms = [] if not lacking or text.isupper() else [word.lower() for word in _ACRONYM.findall(text)]
    mended = {word.spelling: correction(word.spelling, index) for word in lacking if word.spelling not in acronyms}
    corrections = {wrong: right for wrong, right in mended.items() if right}
    if corrections:
        text = re.sub(r"\w+", lambda match: corrections.get(match[0].lower(), match[0]), text)
        words = _content(spoken := units(text))
        lacking = unknown(words)
    names = [word for word in lacking if word.spelling.isascii() and not is_ordinary(word.spelling)]
    # A dotted pair of known names, as in a path written another way, is not a name that the docs lack.
    return Query(text, spoken, words, corrections, [word for word in names if "." not in word.term])
