"""Quoting the sections that answer a query. A section is whole if it fits, and every cut is marked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from docshelf_core.formats.markdown.dates import without_top_date_note
from docshelf_core.formats.markdown.fences import opening_fence
from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.repeated import without_repeated
from docshelf_core.search.blocks import Block, blocks_of
from docshelf_core.search.coverage import Fragments, folded
from docshelf_core.search.cutting import Section, Size, best_part, joined
from docshelf_core.search.ranking import Hit, Ranking

# The usual and the greatest size of a passage, as shares of the room. The greatest is for keeping code whole.
FIRST_SHARES = (0.36, 0.6)
LATER_SHARES = (0.2, 0.4)
LATER_CHUNK = 0.95  # What a page's further chunks are worth, beside other pages' best.
WEAKEST = 0.5  # A further chunk must fit at least this well, beside its page's best.
_CHUNKS_A_PAGE = 3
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


def quote(ranking: Ranking, hits: list[Hit], room: Room) -> list[Passage]:
    """The best sections of these pages, in the pages' order. A page that is well ahead gives several."""
    quoter = _Quoter(ranking.fragments, room)
    for hit, chunk_id in _candidates(hits, room.passages):
        if quoter.is_full():
            break
        quoter.add(hit, chunk_id)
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
        self._unseen = list(fragments)  # Those that no passage has yet.

    def is_full(self) -> bool:
        if not self.passages:
            return False
        return len(self.passages) == self._room.passages or self._left < 2 * _SMALLEST_PASSAGE

    def add(self, hit: Hit, chunk_id: int | None) -> None:
        """Quote around a chunk, or without one, from the start of the hit's symbol."""
        shares = LATER_SHARES if self.passages else FIRST_SHARES
        usual, most = (max(_SMALLEST_SHARE, int(share * self._room.characters)) for share in shares)
        if chunk_id is None:
            chunk, section = _symbol_entry(hit, most)
            self._add_part(Passage(hit, chunk.heading, chunk.anchor), section, {}, Size(usual, most))
            return
        chunk = hit.indexed.pack.chunk(chunk_id)
        if (id(hit), chunk.anchor) in self._whole_sections:
            return
        # Part of a long block of code is worth its room only for a word of the query that nothing quoted has.
        text = folded(chunk.text)
        may_cut_code = not self.passages or any(fragment in text for fragment in self._unseen)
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
            self._unseen = [fragment for fragment in self._unseen if fragment not in text]


def _candidates(hits: list[Hit], count: int) -> Iterator[tuple[Hit, int | None]]:
    """Chunks to quote around, best first. None stands for the entry of a hit's symbol."""
    scored = []
    for place, hit in enumerate(hits):
        if hit.symbol:
            yield hit, None
        if hit.is_other_version:
            continue
        fits = hit.chunks or {hit.number << PAGE_SHIFT: 0.0}
        best = sorted(fits, key=fits.__getitem__, reverse=True)[: max(_CHUNKS_A_PAGE, count // 3)]
        for turn, chunk_id in enumerate(best):
            fit = fits[chunk_id] / fits[best[0]] if fits[best[0]] else WEAKEST
            if fit >= WEAKEST:
                scored.append((-hit.score * fit * LATER_CHUNK**turn, place, chunk_id))
    for _, place, chunk_id in sorted(scored):
        yield hits[place], chunk_id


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
    return chunk, Section(blocks, range(len(text)), starts_inside=False, ends_inside=len(text) > len(chunk.text))


def _without_title(blocks: list[Block]) -> list[Block]:
    """The answer gives the page's title already."""
    return [block for block in blocks if not (block.kind == "heading" and block.text.startswith("# "))]
