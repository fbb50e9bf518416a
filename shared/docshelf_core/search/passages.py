"""Quoting the sections that answer a query. A section is whole if it fits, and every cut is marked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from docshelf_core.formats.markdown.dates import without_top_date_note
from docshelf_core.formats.markdown.fences import opening_fence
from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.repeated import without_repeated
from docshelf_core.search.amounts import AmountLine, amount_lines, asks_for_amount
from docshelf_core.search.blocks import Block, blocks_of
from docshelf_core.search.coverage import Fragments, folded, weight_in
from docshelf_core.search.cutting import Section, Size, best_part, joined, prose_at
from docshelf_core.search.hits import Hit
from docshelf_core.search.ranking import Ranking

# The usual and the greatest size of a passage, as shares of the room. The greatest is for keeping code whole.
FIRST_SHARES = (0.36, 0.6)
LATER_SHARES = (0.2, 0.4)
LATER_CHUNK = 0.95  # What a page's further chunks are worth, beside other pages' best.
WEAKEST = 0.5  # A further chunk must score this share of its page's best.
IRRELEVANT = 0.35  # A chunk under this share of the best score is not worth its tokens.
_CHUNKS_A_PAGE = 6
_LOOK_AHEAD = 6
_MOST_LINES = 4  # For a question about an amount, these follow the first section.
REPEATED = 0.5  # A word of the query keeps this share of its weight each time that a passage has it.
LITTLE_QUOTED = 0.5  # The most that a chunk gains for having words of the query that are little quoted.
_SMALLEST_SHARE = 700  # In a small room, one useful passage is better than several scraps.
_SMALLEST_PASSAGE, _SMALLEST_FIRST_PASSAGE = 250, 40
_INTRODUCTION_CHARS = 350  # A shorter section only introduces its subsections, so the first of them comes too.


class Passage(NamedTuple):
    """Text quoted from one section of a page."""

    hit: Hit
    heading: str  # The headings above it, joined by " › ".
    anchor: str
    text: str = ""
    is_cut: bool = False


@dataclass(frozen=True)
class Room:
    """How much may be quoted."""

    characters: int
    passages: int
    cost: Callable[[Passage], int]  # The characters that a passage adds to the answer.
    is_ample: bool = False  # The caller asked for this much, so weak matches may fill it too.


@dataclass(eq=False)
class _Candidate:
    hit: Hit
    chunk_id: int
    score: float

    @cached_property
    def chunk(self) -> Chunk:
        return self.hit.indexed.pack.chunk(self.chunk_id)

    @cached_property
    def folded_text(self) -> str:
        return folded(self.chunk.text)


def quote(ranking: Ranking, hits: list[Hit], room: Room) -> list[Passage]:
    """The best sections of these pages, in the pages' order. A page that is well ahead gives several."""
    quoter = _Quoter(ranking.fragments, room)
    for hit in hits:
        if hit.symbol and not quoter.is_full():
            quoter.add_entry(hit)
    waiting = _candidates(hits, room.passages)
    least = IRRELEVANT * waiting[0].score if waiting and not room.is_ample else 0
    if room.passages > 1 and asks_for_amount(ranking.query.text):
        quoter.add_sections(waiting, least, 1)
        quoter.add_lines(amount_lines(hits, ranking.fragments))
    quoter.add_sections(waiting, least, room.passages)
    places = {id(hit): place for place, hit in enumerate(hits)}
    return sorted(quoter.passages, key=lambda passage: places[id(passage.hit)])


class _Quoter:
    """Gathers passages until the room is used up, and says nothing twice."""

    def __init__(self, fragments: Fragments, room: Room) -> None:
        self.passages: list[Passage] = []
        self._fragments, self._room = fragments, room
        self._left = room.characters
        self._blocks: set[str] = set()
        self._whole_sections: set[tuple[int, str]] = set()  # By the hit's identity and the anchor.
        self._unseen = dict(fragments)  # Those that no passage has yet.
        self._wanted = dict(fragments)  # Each counts less the more passages have it.

    def is_full(self) -> bool:
        if not self.passages:
            return False
        return len(self.passages) >= self._room.passages or self._left < 2 * _SMALLEST_PASSAGE

    def add_sections(self, waiting: list[_Candidate], least: float, count: int) -> None:
        """Take candidates that score at least this out of the list, until there are so many passages."""
        while waiting and waiting[0].score >= least and len(self.passages) < count and not self.is_full():
            candidate = self._most_useful(waiting[:_LOOK_AHEAD])
            waiting.remove(candidate)
            self._add_section(candidate)

    def add_lines(self, lines: list[AmountLine]) -> None:
        """Quote the first few that no passage has yet, each as its paragraph or table row."""
        count = len(self.passages) + _MOST_LINES
        for _, hit, chunk, text in lines:
            if len(self.passages) == count or self._left < _SMALLEST_PASSAGE:
                return
            if len(text) > self._left or text.rstrip() in self._blocks:
                continue  # This spares parsing its chunk.
            blocks = _line_blocks(hit.indexed.pack, chunk, text)
            if not blocks or blocks[-2].text in self._blocks:
                continue
            passage = Passage(hit, chunk.heading, chunk.anchor, joined(blocks), is_cut=True)
            cost = self._room.cost(passage)
            if cost <= self._left:
                self._keep(passage, blocks)
                self._left -= cost

    def _most_useful(self, candidates: list[_Candidate]) -> _Candidate:
        """The best, unless another has words of the query that few passages have. A question can have several parts."""
        if len(self.passages) < 2 or not self._unseen:
            return candidates[0]
        weights = {each: weight_in(each.folded_text, self._wanted) for each in candidates}
        most = max(weights.values()) or 1
        return max(candidates, key=lambda each: each.score * (1 + LITTLE_QUOTED * weights[each] / most))

    def _size(self) -> tuple[int, int]:
        usual, most = LATER_SHARES if self.passages else FIRST_SHARES
        characters = self._room.characters
        return max(_SMALLEST_SHARE, int(usual * characters)), max(_SMALLEST_SHARE, int(most * characters))

    def add_entry(self, hit: Hit) -> None:
        """Quote the entry of a hit's symbol, from its start."""
        usual, most = self._size()
        chunk, section = _symbol_entry(hit, most)
        self._add_part(Passage(hit, chunk.heading, chunk.anchor), section, {}, Size(usual, most))

    def _add_section(self, candidate: _Candidate) -> None:
        hit, chunk_id, chunk = candidate.hit, candidate.chunk_id, candidate.chunk
        usual, most = self._size()
        if (id(hit), chunk.anchor) in self._whole_sections:
            return
        # Part of a long block of code is worth its room only for a word of the query that nothing quoted has.
        may_cut_code = not self.passages or bool(self._unseen and weight_in(candidate.folded_text, self._unseen))
        section = _section(hit.indexed.pack, chunk_id, chunk, most if may_cut_code else usual)
        fragments = _placing_fragments(self._fragments, hit, chunk)
        self._add_part(Passage(hit, chunk.heading, chunk.anchor), section, fragments, Size(usual, most, may_cut_code))

    def _add_part(self, passage: Passage, section: Section, fragments: Fragments, size: Size) -> None:
        space = self._left
        while space >= (_SMALLEST_PASSAGE if self.passages else _SMALLEST_FIRST_PASSAGE):
            blocks = best_part(section, fragments, size.within(space), self._blocks)
            if not blocks:
                return
            passage = passage._replace(text=joined(blocks), is_cut=any(block.is_cut for block in blocks))
            excess = self._room.cost(passage) - self._left
            if excess <= 0:
                self._keep(passage, blocks)
                self._left = -excess
                return
            space = min(space, len(passage.text)) - excess  # Its address and its quote marks take room too.

    def _keep(self, passage: Passage, blocks: list[Block]) -> None:
        self.passages.append(passage)
        self._blocks.update([block.text for block in blocks])
        if not passage.is_cut:
            self._whole_sections.add((id(passage.hit), passage.anchor))
        if self._unseen:
            text = folded(passage.text)
            self._unseen = {fragment: weight for fragment, weight in self._unseen.items() if fragment not in text}
            for fragment in self._wanted:
                if fragment in text:
                    self._wanted[fragment] *= REPEATED


def _candidates(hits: list[Hit], count: int) -> list[_Candidate]:
    """The chunks to quote around, best first."""
    found = []
    for hit in hits:
        if hit.is_other_version:
            continue
        fits = hit.chunks or {hit.number << PAGE_SHIFT: 0.0}
        best = sorted(fits, key=fits.__getitem__, reverse=True)[: max(_CHUNKS_A_PAGE, count // 3)]
        for turn, chunk_id in enumerate(best):
            fit = fits[chunk_id] / fits[best[0]] if fits[best[0]] else WEAKEST
            if fit >= WEAKEST:
                found.append(_Candidate(hit, chunk_id, hit.score * fit * LATER_CHUNK**turn))
    return sorted(found, key=lambda candidate: -candidate.score)


def _placing_fragments(fragments: Fragments, hit: Hit, chunk: Chunk) -> Fragments:
    """A word of the title or heading says less about where in the section the answer is."""
    above = folded(f"{hit.info.title} {chunk.heading}")
    return {fragment: weight / 3 if fragment in above else weight for fragment, weight in fragments.items()}


def _section(pack: Pack, chunk_id: int, chunk: Chunk, reach: int) -> Section:
    """A chunk, and as much of its section as lies within reach on either side."""
    before, starts_inside = _neighbours(pack, chunk_id, chunk, -1, reach)
    after, ends_inside = _neighbours(pack, chunk_id, chunk, 1, reach)
    if not before and not after and len(chunk.text) < _INTRODUCTION_CHARS:
        following = pack.chunk(chunk_id + 1)
        if following.text and following.heading.startswith(f"{chunk.heading} › " if chunk.heading else ""):
            rest, ends_inside = _neighbours(pack, chunk_id + 1, following, 1, reach)
            after = [following, *rest]
    chunks = [*reversed(before), chunk, *after]
    texts = [without_repeated(each, pack.traits.repeated_lines).text for each in chunks]
    first = chunks[0]
    if not first.anchor and not first.opening:
        texts[0] = without_top_date_note(texts[0])
    elif first.opening and not first.starts_in_code:
        texts[0] = f"{first.opening}\n{texts[0]}"
    start = sum(map(len, texts[: len(before)]))
    blocks = _without_title(blocks_of("".join(texts), opening_fence(first.opening)))
    return Section(blocks, range(start, start + len(texts[len(before)])), starts_inside, ends_inside)


def _line_blocks(pack: Pack, chunk: Chunk, line: str) -> list[Block]:
    """A line of a chunk as it is quoted. It gives nothing for code, or for text that the source repeats."""
    text = without_repeated(chunk, pack.traits.repeated_lines).text
    if chunk.opening and not chunk.starts_in_code:
        text = f"{chunk.opening}\n{text}"
    return prose_at(blocks_of(text, opening_fence(chunk.opening)), text.find(line))


def _neighbours(pack: Pack, chunk_id: int, chunk: Chunk, step: int, reach: int) -> tuple[list[Chunk], bool]:
    """The section's chunks on one side, nearest first, and whether it has more that are out of reach."""
    found: list[Chunk] = []
    last = chunk
    while not (last.starts_section if step < 0 else last.ends_section):
        chunk_id += step
        last = pack.chunk(chunk_id)
        if not last.text or (last.anchor, last.heading) != (chunk.anchor, chunk.heading):
            break
        if reach <= 0:
            return found, True
        found.append(last)
        reach -= len(last.text)
    return found, False


def _symbol_entry(hit: Hit, reach: int) -> tuple[Chunk, Section]:
    assert hit.symbol
    document = hit.indexed.pack.document(hit.number)
    span = document.section(hit.symbol.anchor) if hit.symbol.anchor else None
    text = document.text_of(span) if span else document.text
    chunk = Chunk(hit.symbol.anchor if span else "", hit.symbol.name, "", text[: 4 * reach])
    blocks = _without_title(blocks_of(without_repeated(chunk, hit.indexed.pack.traits.repeated_lines).text))
    if all(block.kind == "heading" for block in blocks):  # An entry can be its signature alone, set as a heading.
        blocks = [block._replace(kind="text") for block in blocks]
    return chunk, Section(blocks, range(len(text)), starts_inside=False, ends_inside=len(text) > len(chunk.text))


def _without_title(blocks: list[Block]) -> list[Block]:
    """The answer gives the page's title already."""
    return [block for block in blocks if not (block.kind == "heading" and block.text.startswith("# "))]
