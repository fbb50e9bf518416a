"""Quoting the sections that answer a query. A section is whole if it fits, and every cut is marked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from docshelf_core.packs.chunking import section_chunks
from docshelf_core.packs.chunks import EDGE, LOOSE, Chunk, joined
from docshelf_core.packs.repeated import without_repeated
from docshelf_core.search.candidates import Candidate, Candidates
from docshelf_core.search.coverage import Fragments, folded, weight_in
from docshelf_core.search.cutting import marked, narrowed, whole_run, widened
from docshelf_core.search.hits import Hit
from docshelf_core.search.lines import Line, amount_lines, best_lines
from docshelf_core.search.ranking import Ranking

# The usual and the greatest size of a passage, as shares of the room. The greatest is for keeping code whole.
FIRST_SHARES = (0.36, 0.6)
LATER_SHARES = (0.2, 0.4)
IRRELEVANT = 0.65  # A chunk under this share of the best score is not worth its tokens.
_LOOK_AHEAD = 6
_MOST_LINES = 4
LINES_CHARS = 900  # Later sections leave this much room for single lines.
LINE_CHUNKS = 8  # Those are taken from so many of the chunks that are next in the queue.
REPEATED = 0.5  # A word of the query keeps this share of its weight each time that a passage has it.
LITTLE_QUOTED = 0.3  # The most that a chunk gains for having words of the query that are little quoted.
_LEAST_NEW = 0.25  # So much of a chunk must be lines that are not quoted yet.
_SMALLEST_SHARE = 700  # In a small room, one useful passage is better than several scraps.
_SMALLEST_PASSAGE, _SMALLEST_FIRST_PASSAGE = 250, 40
_INTRODUCTION_CHARS = 350  # A shorter section only introduces its subsections, so the first of them comes too.


class Passage(NamedTuple):
    """Text quoted from one section of a page."""

    hit: Hit
    heading: str  # The headings above it, joined by " › ".
    anchor: str
    text: str
    is_cut: bool


@dataclass(frozen=True)
class Room:
    """How much may be quoted."""

    characters: int
    passages: int
    cost: Callable[[Passage], int]  # The characters that a passage adds to the answer.
    saving: Callable[[Hit], int]  # Those that the answer no longer needs for a page, once it is quoted.
    is_ample: bool = False  # The caller asked for this much, so weak matches may fill it too.


@dataclass
class _QuotedSection:
    """A passage that later chunks of its section can join."""

    position: int  # Among the passages.
    cost: int = 0
    ids: set[int] = field(default_factory=set)


def quote(ranking: Ranking, hits: list[Hit], room: Room) -> list[Passage]:
    """The best sections of these pages, then the best lines of the next ones. They are given in the pages' order."""
    quoter = _Quoter(ranking.fragments, room)
    for hit in hits:
        if hit.symbol and not quoter.is_full():
            quoter.add_entry(hit)
    waiting = Candidates(hits, ranking.query, room.passages)
    best = waiting.first(1)
    least = IRRELEVANT * best[0].score if best and not room.is_ample else 0
    quoter.add_sections(waiting, least, 1)
    if best and room.passages > 1:
        if ranking.query.asks_for_amount:
            quoter.add_lines(amount_lines(hits, ranking.fragments))
        quoter.add_sections(waiting, least, room.passages, spare=LINES_CHARS)
        if not quoter.is_full():
            quoter.add_lines(best_lines(waiting.first(LINE_CHUNKS, least), ranking.fragments, best[0].score))
            quoter.add_sections(waiting, least, room.passages)  # In any room that the lines did not need.
    places = {hit: place for place, hit in enumerate(hits)}
    return sorted(quoter.passages, key=lambda passage: places[passage.hit])


class _Quoter:
    """Gathers passages until the room is used up, and says nothing twice."""

    def __init__(self, fragments: Fragments, room: Room) -> None:
        self.passages: list[Passage] = []
        self._fragments, self._room = fragments, room
        self._left = room.characters
        self._lines: set[str] = set()  # Those that are quoted.
        self._sections: dict[tuple[Hit, str], _QuotedSection] = {}  # By the page and the anchor.
        self._quoted_hits: set[Hit] = set()
        self._unseen = dict(fragments)  # Those that no passage has yet.
        self._wanted = dict(fragments)  # Each counts less the more passages have it.

    def is_full(self) -> bool:
        if not self.passages:
            return False
        return len(self.passages) >= self._room.passages or self._left < 2 * _SMALLEST_PASSAGE

    def add_sections(self, waiting: Candidates, least: float, count: int, spare: int = 0) -> None:
        """Take candidates that score at least this out of the queue, until there are so many passages.

        They leave `spare` characters of the room.
        """
        self._left -= spare
        while len(self.passages) < count and not self.is_full():
            lacks_words = len(self.passages) >= 2 and self._unseen
            candidates = waiting.first(_LOOK_AHEAD if lacks_words else 1, least)
            if not candidates:
                break
            candidate = self._most_useful(candidates)
            waiting.remove(candidate)
            self._add_chunk(candidate.hit, candidate.chunk_id)
        self._left += spare

    def add_lines(self, lines: list[Line]) -> None:
        """Quote the first few that fit, and that no passage has yet."""
        count = min(self._room.passages, len(self.passages) + _MOST_LINES)
        for line in lines:
            if len(self.passages) < count and len(line.text) < self._left and line.text not in self._lines:
                part = line.as_chunk()
                if not _is_cut_code(part):
                    self._add_apart(line.hit, part)

    def add_entry(self, hit: Hit) -> None:
        """Quote the entry of a hit's symbol, from its start."""
        usual, most = self._sizes()
        chunks = _entry_chunks(hit, most)
        if chunks:
            ids = whole_run(chunks.__getitem__, 0, most) or range(1)
            entry = joined(chunks[: widened(chunks.__getitem__, ids, usual).stop])
            if not self._lines.issuperset(entry.text.split("\n")):
                self._add_narrowed(hit, entry, {}, may_cut_code=True)

    def _most_useful(self, candidates: list[Candidate]) -> Candidate:
        """The best, unless another has words of the query that few passages have. A question can have several parts."""
        if len(candidates) == 1:
            return candidates[0]
        weights = {each: weight_in(each.hit.folded_text(each.chunk_id), self._wanted) for each in candidates}
        most = max(weights.values()) or 1
        return max(candidates, key=lambda each: each.score * (1 + LITTLE_QUOTED * weights[each] / most))

    def _sizes(self) -> tuple[int, int]:
        usual, most = LATER_SHARES if self.passages else FIRST_SHARES
        characters = self._room.characters
        return max(_SMALLEST_SHARE, int(usual * characters)), max(_SMALLEST_SHARE, int(most * characters))

    def _is_new(self, chunk: Chunk) -> bool:
        """Whether what is not quoted of it yet, headings aside, is much or has a word that no passage has."""
        lines = [line for line in chunk.text.split("\n") if line not in self._lines and not line.startswith("#")]
        new = " ".join(lines)
        return len(new) > _LEAST_NEW * len(chunk.text) or weight_in(folded(new), self._unseen) > 0

    def _add_chunk(self, hit: Hit, chunk_id: int) -> None:
        """Quote a chunk with what belongs to it if that fits, or else what fits of the chunk."""
        chunk = hit.chunk(chunk_id)
        if not self._is_new(chunk):
            return
        usual, most = self._sizes()
        # Part of a long block of code is worth its room only for a word of the query that nothing quoted has.
        may_cut_code = not self.passages or bool(self._unseen and weight_in(hit.folded_text(chunk_id), self._unseen))
        ids = whole_run(hit.chunk, chunk_id, min(most, self._left))
        if ids is None and not may_cut_code and _is_cut_code(chunk):
            return
        ids = ids or range(chunk_id, chunk_id + 1)
        wider = _with_surroundings(hit, ids, min(usual, self._left))
        if self._add_to_section(hit, wider) or (wider != ids and self._add_to_section(hit, ids)):
            return
        self._add_narrowed(hit, chunk, _placing_fragments(self._fragments, hit, chunk), may_cut_code=may_cut_code)

    def _add_to_section(self, hit: Hit, ids: range) -> bool:
        """Returns whether they fit."""
        chunks = list(map(hit.chunk, ids))
        if sum([len(chunk.text) for chunk in chunks]) > self._left:
            return False
        key = hit, chunks[0].anchor
        section = self._sections.get(key) or _QuotedSection(len(self.passages))
        passage = _passage(hit, _runs(hit, section.ids.union(ids)) if section.ids else [joined(chunks)])
        cost = self._room.cost(passage)
        added = cost - section.cost - self._saving(hit)
        if added > self._left:
            return False
        self._left -= added
        self.passages[section.position : section.position + 1] = [passage]
        self._sections[key] = _QuotedSection(section.position, cost, section.ids.union(ids))
        for chunk in chunks:
            self._note_quoted(hit, chunk)
        return True

    def _add_narrowed(self, hit: Hit, chunk: Chunk, fragments: Fragments, *, may_cut_code: bool) -> None:
        """Quote as much of a chunk as fits."""
        size = self._left
        while size >= (_SMALLEST_PASSAGE if self.passages else _SMALLEST_FIRST_PASSAGE):
            part = chunk if len(chunk.text) <= size else narrowed(chunk, fragments, size)
            if _is_cut_code(part) and not may_cut_code:
                return
            excess = self._add_apart(hit, part)
            if excess <= 0:
                return
            size = min(size, len(part.text)) - excess  # Its address and its marks take room too.

    def _add_apart(self, hit: Hit, part: Chunk) -> int:
        """Quote a part as a passage of its own if it fits. Returns how much more room it needs than there is."""
        passage = _passage(hit, [part])
        excess = self._room.cost(passage) - self._saving(hit) - self._left
        if excess <= 0:
            self._left = -excess
            self.passages.append(passage)
            self._note_quoted(hit, part)
        return excess

    def _saving(self, hit: Hit) -> int:
        return 0 if hit in self._quoted_hits else self._room.saving(hit)

    def _note_quoted(self, hit: Hit, chunk: Chunk) -> None:
        self._quoted_hits.add(hit)
        self._lines.update(chunk.text.split("\n"))
        if self._unseen:
            text = folded(chunk.text)
            for fragment in self._wanted:
                if fragment in text:
                    self._wanted[fragment] *= REPEATED
                    self._unseen.pop(fragment, None)


def _passage(hit: Hit, parts: Sequence[Chunk]) -> Passage:
    first = parts[0]
    is_whole = len(parts) == 1 and first.before == first.after == EDGE
    return Passage(hit, first.heading, first.anchor, marked(parts), not is_whole)


def _runs(hit: Hit, ids: set[int]) -> list[Chunk]:
    """These chunks in order, with neighbours joined."""
    runs: list[list[Chunk]] = []
    for chunk_id in sorted(ids):
        if chunk_id - 1 not in ids:
            runs.append([])
        runs[-1].append(hit.chunk(chunk_id))
    return list(map(joined, runs))


def _is_cut_code(chunk: Chunk) -> bool:
    return chunk.starts_in_code or bool(chunk.closing)


def _with_surroundings(hit: Hit, ids: range, size: int) -> range:
    """With more of their section or, for a short introduction, with the start of its first subsection."""
    chunk = hit.chunk(ids.start)
    if chunk.before == chunk.after == EDGE and len(chunk.text) < _INTRODUCTION_CHARS:
        following = hit.chunk(ids.stop)
        if following.text and following.heading.startswith(f"{chunk.heading} › " if chunk.heading else ""):
            more = whole_run(hit.chunk, ids.stop, size - len(chunk.text))
            return range(ids.start, more.stop) if more else ids
    return widened(hit.chunk, ids, size)


def _placing_fragments(fragments: Fragments, hit: Hit, chunk: Chunk) -> Fragments:
    """A word of the title or heading says less about where in the section the answer is."""
    above = folded(f"{hit.info.title} {chunk.heading}")
    return {fragment: weight / 3 if fragment in above else weight for fragment, weight in fragments.items()}


def _entry_chunks(hit: Hit, reach: int) -> list[Chunk]:
    """The start of the entry of a hit's symbol, with its subsections."""
    assert hit.symbol
    pack = hit.indexed.pack
    document = pack.document(hit.number)
    span = document.section(hit.symbol.anchor) if hit.symbol.anchor else None
    text = document.text_of(span) if span else document.text
    markdown = without_repeated(text[: 4 * reach], pack.traits.repeated_lines)
    chunks = section_chunks(markdown, hit.symbol.anchor if span else "", hit.symbol.name)
    if chunks and len(text) > 4 * reach:
        chunks[-1] = chunks[-1]._replace(after=LOOSE)  # The entry goes on.
    return chunks
