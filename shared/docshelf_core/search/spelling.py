"""Telling a typo from a word that the docs lack, and correcting it against the sources' own spellings."""

from bisect import bisect
from functools import cache
from itertools import chain
from pathlib import Path

from docshelf_core.packs.terms import stem
from docshelf_core.search.word_index import WordIndex

_SHORTEST = 4
_TWO_EDITS_FROM = 8


@cache
def _english() -> list[str]:
    """Lines of words in alphabetical order, each with a space on both sides."""
    return Path(__file__).with_name("english.txt").read_text(encoding="ascii").split("\n")[:-1]


def is_ordinary(word: str) -> bool:
    """An English word in lower case, or too short to tell. The docs may lack it, but it is no typo and no name."""
    return len(word) < _SHORTEST or f" {word} " in _english()[bisect(_english(), f" {word}!") - 1]


def correction(word: str, index: WordIndex) -> str | None:
    """The commonest of the nearest spellings of a word in lower case. A swap of two letters is one edit."""
    if not (word.isascii() and word.replace("_", "").isalpha()) or is_ordinary(word):
        return None
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    for edits in (1, 2) if len(word) >= _TWO_EDITS_FROM else (1,):
        sizes = range(len(word) - edits, len(word) + edits + 1)
        # Two edits that also change the first letter make another word more often than they mend one.
        known = list(chain.from_iterable(index.spellings(size, word[0] * (edits - 1)) for size in sizes))
        near = {each for each, _, _ in process.extract(word, known, scorer=OSA.distance, score_cutoff=edits, limit=50)}
        counts = {spelling: index.frequency(stem(spelling.replace("_", ""))) for spelling in sorted(near)}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
    return None
