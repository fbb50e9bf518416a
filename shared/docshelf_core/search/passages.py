"""Choosing the lines of a page that answer a query."""

from collections.abc import Sequence
from typing import NamedTuple

from docshelf_core.search.coverage import Needles, plain
from docshelf_core.search.engine import Hit, Ranking
from docshelf_core.search.lines import Line, joined, lines_of, with_header

PASSAGE_CHARS = 700
FIRST_BONUS = 1.75  # the best page's first passage may be this much longer
LATER_CHUNK = 0.95  # what a page's further chunks are worth, beside other pages' best
WEAKEST = 0.5  # a further chunk must fit at least this well, beside its page's best
SHORT = 0.5  # a passage under this share of its size runs on into the next chunk
_CHUNKS_A_PAGE = 3
_SEEDS = 3


class Passage(NamedTuple):
    hit: Hit
    heading: str
    anchor: str
    text: str


def passages(ranking: Ranking, count: int, size: int = PASSAGE_CHARS) -> list[Passage]:
    """The best chunks of the best pages, in the pages' order. A page well ahead gives several."""
    offers = []
    for place, hit in enumerate(ranking.hits[:count]):
        fits = sorted(hit.chunks.items(), key=lambda item: -item[1])[:_CHUNKS_A_PAGE]
        for turn, (chunk_id, fit) in enumerate(each for each in fits if each[1] >= WEAKEST * fits[0][1]):
            offers.append((-hit.score * fit / fits[0][1] * LATER_CHUNK**turn, place, chunk_id))
    found: dict[str, tuple[int, int, Passage]] = {}
    used: set[tuple[int, int]] = set()
    for _, place, chunk_id in sorted(offers):
        hit = ranking.hits[place]
        passage = _passage(hit, chunk_id, ranking.needles, size if found else int(size * FIRST_BONUS), used)
        if passage.text:
            found.setdefault(passage.text, (place, chunk_id, passage))
        if len(found) == count:
            break
    # A page's sections come best first, and one section's passages in reading order.
    sections = list(dict.fromkeys((place, passage.anchor) for place, _, passage in found.values()))
    ordered = sorted(found.values(), key=lambda each: (each[0], sections.index((each[0], each[2].anchor)), each[1]))
    return [passage for _, _, passage in ordered]


def _passage(hit: Hit, chunk_id: int, needles: Needles, size: int, used: set[tuple[int, int]]) -> Passage:
    """`used` has the chunks that earlier passages drew on, by their hit's identity and their id."""
    pack = hit.indexed.pack
    chunk = pack.chunk(chunk_id)
    lines = [] if (id(hit), chunk_id) in used else lines_of(chunk)
    body = "\n".join([text for text, _ in lines])
    if len(body) > size:
        body = plain(body)
        # A word of the heading says less about where in the chunk the answer is.
        context = plain(f"{hit.info.title} {chunk.heading}")
        weights = {word: weight / (3 if word in context else 1) for word, weight in needles.items() if word in body}
        lines = _best_run(lines, body.split("\n"), weights, size)
    elif lines and len(body) < size * SHORT and (id(hit), chunk_id + 1) not in used:
        # A short chunk often only introduces what follows in its section.
        following = pack.chunk(chunk_id + 1)
        if following.heading.startswith(chunk.heading):
            more, room = lines_of(following), size - len(body)
            taken = [line for line in more if (room := room - len(line[0]) - 1) >= 0]
            if len(taken) > 1:
                lines += taken
            if len(taken) > max(1, len(more) // 2):
                used.add((id(hit), chunk_id + 1))
    used.add((id(hit), chunk_id))
    return Passage(hit, chunk.heading, chunk.anchor, joined(lines))


def _best_run(lines: list[Line], texts: list[str], weights: dict[str, float], size: int) -> list[Line]:
    """Of the runs around the lines that match best, the one that holds the most of the query."""
    worth = [0.0] * len(lines)
    for needle, weight in weights.items():
        for position, text in enumerate(texts):
            if needle in text:
                worth[position] += weight
    for position, (text, block) in enumerate(lines[:-1]):
        if block is None and text.startswith("#"):  # a heading alone answers nothing; what follows it does
            worth[position], worth[position + 1] = -1, worth[position + 1] + worth[position]
    seeds = sorted(range(len(lines)), key=worth.__getitem__, reverse=True)[:_SEEDS]
    lengths = [len(text) + 1 for text, _ in lines]

    def merit(seed: int) -> float:
        text = "\n".join(texts[_around(seed, lengths, size)])
        return worth[seed] + sum([weight for needle, weight in weights.items() if needle in text])

    run = with_header(lines, _around(max(seeds, key=merit), lengths, size))
    return [_shortened(line, weights, size) if len(line[0]) > size * 2 else line for line in run]


def _around(seed: int, lengths: Sequence[int], size: int) -> slice:
    """Whole lines: a little before the seed, and mostly after it, where what it introduces stands."""
    start, end, room = seed, seed + 1, size - lengths[seed]
    while start and room - lengths[start - 1] >= size * 0.6:
        start -= 1
        room -= lengths[start]
    while end < len(lengths) and lengths[end] <= room:
        room -= lengths[end]
        end += 1
    while start and lengths[start - 1] <= room:
        start -= 1
        room -= lengths[start]
    return slice(start, end)


def _shortened(line: Line, weights: dict[str, float], size: int) -> Line:
    """One line far over the size is the only thing ever cut inside."""
    text, block = line
    lowered = text.lower()
    rarest = max((needle for needle in weights if needle in lowered), key=weights.__getitem__, default="")
    start = max(0, lowered.find(rarest) - size // 3)
    return "…" * bool(start) + text[start : start + size] + "…" * (start + size < len(text)), block
