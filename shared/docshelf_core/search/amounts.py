"""Finding the lines that state an amount, for a question that asks for one.

"How many layers can I use?" is answered by one line, such as a row of a table of quotas. That line shares few words
with the question, so its section seldom ranks first, but it has a number.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from docshelf_core.packs.chunks import Chunk, Cutter
from docshelf_core.search.coverage import Fragments, folded
from docshelf_core.search.hits import Hit

# A number that stands by itself: neither part of a name nor the number of a step.
_NUMBER = re.compile(r"[ (|*`](?:\d[\d,]*\b(?!\. )|(?:two|three|four|five|six|seven|eight|nine|ten)\b)")
_BOUND = re.compile(r"maximum|minimum|limit|quota|up to|at most|at least|default|exceed")
_BOUND_WORTH = 1.3
_ABOVE_WORTH = 0.5  # Of a word that is not in the line, but in the title or a heading above it.
_USUAL_CHARS, _MOST_CHARS = 400, 900
_LENGTH_POWER = 0.3  # A line past the usual length has more words by chance, and counts less by this power.
_CHUNKS_A_PAGE = 4
_PAGES = 8
_LEAST_WORTH = 0.3
_MOST_TRIED = 8


class AmountLine(NamedTuple):
    """A line with a number in it."""

    worth: float
    hit: Hit
    chunk: Chunk
    start: int  # In the chunk.
    text: str

    def as_chunk(self) -> Chunk:
        return Cutter(self.chunk).part(self.start, self.start + len(self.text) + 1)


def amount_lines(hits: Sequence[Hit], fragments: Fragments) -> list[AmountLine]:
    """Those in the best chunks of the first pages that hold enough of the query, best first."""
    lines = []
    for hit in hits[:_PAGES]:
        if not hit.is_other_version:
            scale = hit.score / (hits[0].score or 1)
            lines += [line._replace(worth=scale * line.worth) for line in _lines_of(hit, fragments)]
    return sorted([line for line in lines if line.worth >= _LEAST_WORTH], key=lambda line: -line.worth)[:_MOST_TRIED]


def best_amount_worth(hit: Hit, fragments: Fragments) -> float:
    """About the share of the query that a page's best line with a number holds."""
    return max([line.worth for line in _lines_of(hit, fragments)], default=0)


def _lines_of(hit: Hit, fragments: Fragments) -> Iterator[AmountLine]:
    total = sum(fragments.values()) or 1
    ids = sorted(hit.chunks, key=hit.chunks.__getitem__, reverse=True)[:_CHUNKS_A_PAGE]
    for chunk in map(hit.chunk, ids):
        above = folded(f"{hit.info.title} {chunk.heading}")
        for start, line in _lines_with_numbers(chunk.text):
            yield AmountLine(_worth(folded(line), above, fragments) / total, hit, chunk, start, line)


def _lines_with_numbers(text: str) -> Iterator[tuple[int, str]]:
    """Each with its offset."""
    end = 0
    while number := _NUMBER.search(text, end):
        start = text.rfind("\n", 0, number.start()) + 1
        line = text[start:].partition("\n")[0]
        end = start + len(line)
        if len(line) <= _MOST_CHARS:
            yield start, line


def _worth(line: str, above: str, fragments: Fragments) -> float:
    worth = 0.0
    for fragment, weight in fragments.items():
        if fragment in line:
            worth += weight
        elif fragment in above:
            worth += _ABOVE_WORTH * weight
    if _BOUND.search(line):
        worth *= _BOUND_WORTH
    return float(worth * min(1, _USUAL_CHARS / len(line)) ** _LENGTH_POWER)
