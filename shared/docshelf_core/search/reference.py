"""Scoring the entries of an API reference for a question.

A page there can be a class with hundreds of members, and thousands of entries are a bare signature that happens to
share a word with the question. So each chunk is scored by itself, and those that explain little count for less.
"""

from collections.abc import Mapping

from docshelf_core.packs.pack import Pack
from docshelf_core.sources.packages.api import NOT_EXPORTED

MODEL_SHARE = 0.6
FULL_CHARS = 900  # A shorter chunk counts for less, by this power of its share of the length.
LENGTH_POWER = 0.2
# What the entries of a page are multiplied by.
UNEXPORTED = 0.8
TYPE = 0.93
NESTED = 0.95  # For each level of modules below the first.
_MOST_LEVELS = 3
_NEAREST_CHUNKS = 3


def entry_scores(
    pack: Pack, number: int, by_words: Mapping[int, float], unmatched: float, by_model: Mapping[int, float]
) -> dict[int, float]:
    """The scores of a page's best chunks, by id. `unmatched` is the score by words of one that is not in `by_words`."""
    nearest = sorted(by_model, key=by_model.__getitem__, reverse=True)[:_NEAREST_CHUNKS]
    share = MODEL_SHARE if by_model else 0
    usual = sum(by_model.values()) / (len(by_model) or 1)  # This stands in for a chunk that has no vector.
    weight = _page_weight(pack, number)
    scores = {}
    for chunk_id in dict.fromkeys([*by_words, *nearest]):
        score = (1 - share) * by_words.get(chunk_id, unmatched) + share * by_model.get(chunk_id, usual)
        fullness = min(1, len(pack.chunk(chunk_id).text) / FULL_CHARS)
        scores[chunk_id] = score * weight * fullness**LENGTH_POWER
    return scores


def _page_weight(pack: Pack, number: int) -> float:
    subject = pack.symbols.subject_of(pack.info(number).url)
    if subject is None:
        return 1
    name, kind = subject
    levels = name.count("/") + max(0, name.count(".") - 1)
    weight = NESTED ** min(levels, _MOST_LEVELS)
    if kind.endswith(NOT_EXPORTED):
        return weight * UNEXPORTED
    return weight * TYPE if kind in ("type", "interface") else weight
