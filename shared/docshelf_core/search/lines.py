"""Finding the single lines that may answer a question, in sections that are not quoted whole.

"How many layers can I use?" is answered by one line, such as a row of a table of quotas. Its section is mostly about
other things, so it seldom ranks first. A line costs so little room that several can be quoted in place of one section.
"""

import re
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from docshelf_core.search.candidates import Candidate
from docshelf_core.search.coverage import Fragments, folded
from docshelf_core.search.hits import Hit
from docshelf_core.search.pieces import Piece

# A whole sentence, paragraph or row of a table. Few lines of code end like one.
_STATEMENT = re.compile(r"^[^#\n].{25,}[.|] *$", re.MULTILINE)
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


class Line(NamedTuple):
    """A line of a chunk, and about the share of the query that it holds."""

    worth: float
    hit: Hit
    chunk_id: int
    start: int  # In the chunk.
    text: str

    @property
    def piece(self) -> Piece:
        return Piece(self.chunk_id, self.start, self.start + len(self.text) + 1)


def best_lines(candidates: Sequence[Candidate], fragments: Fragments, best_score: float) -> list[Line]:
    """The best line of each of these chunks, if it holds enough of the query. The best come first."""
    lines = []
    for candidate in candidates:
        chunk = candidate.hit.chunk(candidate.chunk_id)
        places = [(found.start(), found[0]) for found in _STATEMENT.finditer(chunk.text)]
        if places:
            line = max(_weighed(candidate.hit, candidate.chunk_id, places, fragments), key=attrgetter("worth"))
            lines.append(line._replace(worth=line.worth * candidate.score / (best_score or 1)))
    return _best_first(lines)


def amount_lines(hits: Sequence[Hit], fragments: Fragments) -> list[Line]:
    """The lines with a number, in the best chunks of the first pages, that hold enough of the query."""
    lines = []
    for hit in hits[:_PAGES]:
        if not hit.is_other_version:
            scale = hit.score / (hits[0].score or 1)
            lines += [line._replace(worth=scale * line.worth) for line in _amounts_of(hit, fragments)]
    return _best_first(lines)


def best_amount_worth(hit: Hit, fragments: Fragments) -> float:
    """The worth of a page's best line with a number."""
    return max([line.worth for line in _amounts_of(hit, fragments)], default=0)


def _best_first(lines: list[Line]) -> list[Line]:
    good = [line for line in lines if line.worth >= _LEAST_WORTH and len(line.text) <= _MOST_CHARS]
    return sorted(good, key=attrgetter("worth"), reverse=True)[:_MOST_TRIED]


def _amounts_of(hit: Hit, fragments: Fragments) -> Iterator[Line]:
    for chunk_id in hit.top_chunks(_CHUNKS_A_PAGE):
        for line in _weighed(hit, chunk_id, list(_lines_with_numbers(hit.chunk(chunk_id).text)), fragments):
            yield line._replace(worth=_BOUND_WORTH * line.worth) if _BOUND.search(line.text.lower()) else line


def _lines_with_numbers(text: str) -> Iterator[tuple[int, str]]:
    end = 0
    while number := _NUMBER.search(text, end):
        start = text.rfind("\n", 0, number.start()) + 1
        line = text[start:].partition("\n")[0]
        end = start + len(line)
        yield start, line


def _weighed(hit: Hit, chunk_id: int, places: list[tuple[int, str]], fragments: Fragments) -> Iterator[Line]:
    """Each line is given with its offset."""
    above = hit.folded_headings(chunk_id)
    total = sum(fragments.values()) or 1
    for start, text in places:
        share = _weight_with_headings(folded(text), above, fragments) / total
        yield Line(share * min(1, _USUAL_CHARS / len(text)) ** _LENGTH_POWER, hit, chunk_id, start, text)


def _weight_with_headings(line: str, above: str, fragments: Fragments) -> float:
    found = 0.0
    for fragment, weight in fragments.items():
        if fragment in line:
            found += weight
        elif fragment in above:
            found += _ABOVE_WORTH * weight
    return found
