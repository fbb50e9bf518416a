"""Telling a typo from a word that the docs lack, and finding the spellings that they have instead."""

from collections.abc import Collection

from docshelf_core.packs.terms import identifier_words, stem, stemmer
from docshelf_core.search.english import is_compound, is_english
from docshelf_core.search.word_index import WordIndex

_SHORTEST = 4
_TWO_EDITS_FROM = 8
_RARE_SLIP = 0.1
_LONGEST_ENDING = 4  # How many letters two forms of a word may differ by.


def is_ordinary(word: str) -> bool:
    """An English word in lower case, or too short to tell. The docs may lack it, but it is no typo and no name."""
    return len(word) < _SHORTEST or is_english(word)


def correction(written: str, index: WordIndex) -> str | None:
    """The likeliest of the nearest spellings of a word that no page has, or None if it does not look like a typo.

    An identifier is a typo only where one of its words is, and the correction must keep the other words.
    """
    word = written.lower()
    if not (word.isascii() and word.replace("_", "").isalpha()) or is_ordinary(word):
        return None
    parts = identifier_words(written)
    sound = [part for part in parts if is_english(part) or is_compound(part) or index.frequency(stem(part))]
    if len(sound) == len(parts):
        return None
    for edits in (1, 2) if len(word) >= _TWO_EDITS_FROM else (1,):
        near = [spelling for spelling in _near(word, edits, index) if all(part in spelling for part in sound)]
        counts = {spelling: index.frequency(stem(spelling.replace("_", ""))) for spelling in sorted(near)}
        if any(counts.values()):
            return max(counts, key=lambda spelling: counts[spelling] * _likelihood(word, spelling))
    return None


def _likelihood(typed: str, meant: str) -> float:
    """People drop and swap letters far more often than they replace them, and they seldom miss the first one."""
    is_replacement = len(typed) == len(meant) and sorted(typed) != sorted(meant)
    return (_RARE_SLIP if is_replacement else 1) * (_RARE_SLIP if typed[0] != meant[0] else 1)


def _near(word: str, edits: int, index: WordIndex) -> set[str]:
    """The spellings within so many edits. A swap of two letters is one edit."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    # Two edits that also change the first letter make another word more often than they mend one.
    start = word[0] if edits > 1 else ""
    known: list[str] = []
    for length in range(len(word) - edits, len(word) + edits + 1):
        known += index.spellings(length, start)
    return {found for found, _, _ in process.extract(word, known, scorer=OSA.distance, score_cutoff=edits, limit=50)}


def other_forms(word: str, languages: Collection[str], index: WordIndex) -> list[str]:
    """The terms of the spellings that are forms of a word in one of these languages. The index has English stems."""
    if not languages or len(word) < _SHORTEST or not word.isalpha():
        return []
    start = word[: max(_SHORTEST - 1, len(word) - _LONGEST_ENDING)]
    known: set[str] = set()
    for length in range(len(start), len(word) + _LONGEST_ENDING + 1):
        known.update(index.spellings(length, start))
    terms = set()
    for language in languages:
        analyze = stemmer(language).analyze
        root = analyze(word)
        terms |= {stem(spelling) for spelling in known if analyze(spelling) == root}
    return sorted(filter(index.frequency, terms))
