"""Choosing what to quote for a query. A section is whole if it fits, and every cut is marked."""

from docshelf_core.packs.chunking import section_chunks
from docshelf_core.packs.chunks import EDGE, LOOSE, Chunk
from docshelf_core.packs.repeated import without_repeated
from docshelf_core.search.candidates import Candidate, Candidates
from docshelf_core.search.coverage import Fragments, weight_in
from docshelf_core.search.cutting import Narrower, whole_run, widened
from docshelf_core.search.hits import Hit
from docshelf_core.search.lines import Line, amount_lines, best_lines
from docshelf_core.search.pieces import ChunkReader, parts_of, whole_chunks
from docshelf_core.search.quotes import Passage, Quotes, Room
from docshelf_core.search.ranking import Ranking

# The usual and the greatest size of a passage, as shares of the room. The greatest is for keeping code whole.
FIRST_SHARES = (0.36, 0.6)
LATER_SHARES = (0.2, 0.4)
IRRELEVANT = 0.65  # A chunk under this share of the best score is not worth its tokens.
LINES_CHARS = 900  # Later sections leave this much room for single lines.
LINE_CHUNKS = 8  # Those are taken from so many of the chunks that are next in the queue.
LITTLE_QUOTED = 0.3  # The most that a chunk gains for having words of the query that are little quoted.
_LOOK_AHEAD = 3
_MOST_LINES = 4
_SMALLEST_SHARE = 700  # In a small room, one useful passage is better than several scraps.
_SMALLEST_PASSAGE, _SMALLEST_FIRST_PASSAGE = 250, 40
_INTRODUCTION_CHARS = 350  # A shorter section only introduces its subsections, so the first of them comes too.
_ABOVE_WEIGHT = 1 / 3  # A word of the title or heading says less about where in the section the answer is.
_ENTRY_REACH = 4  # So many times a passage's size is read of an entry, since link targets and padding will go.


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
    if ranking.query.asks_for_amount and not quoter.is_full():
        quoter.add_lines(amount_lines(hits, ranking.fragments))
    if best and ranking.query.is_sentence:  # Keywords ask for a section, and are seldom answered by one line.
        quoter.add_sections(waiting, least, room.passages, spare=LINES_CHARS)
        if not quoter.is_full():
            quoter.add_lines(best_lines(waiting.first(LINE_CHUNKS, least), ranking.fragments, best[0].score))
    quoter.add_sections(waiting, least, room.passages)  # In any room that the lines did not need.
    places = {hit: place for place, hit in enumerate(hits)}
    return sorted(quoter.quotes.passages, key=lambda passage: places[passage.hit])


class _Quoter:
    """Adds entries, sections and lines to the quotes, until the room is used up."""

    def __init__(self, fragments: Fragments, room: Room) -> None:
        self.quotes = Quotes(fragments, room)
        self._fragments, self._room = fragments, room

    def is_full(self, spare: int = 0) -> bool:
        count = len(self.quotes.passages)
        return count > 0 and (count >= self._room.passages or self.quotes.left - spare < 2 * _SMALLEST_PASSAGE)

    def add_sections(self, waiting: Candidates, least: float, count: int, spare: int = 0) -> None:
        """Take candidates that score at least this out of the queue, until there are so many passages.

        They leave `spare` characters of the room. The first that does not fit ends it, and stays in the queue.
        """
        quotes = self.quotes
        while len(quotes.passages) < count and not self.is_full(spare):
            lacks_words = len(quotes.passages) >= 2 and quotes.unseen
            candidates = waiting.first(_LOOK_AHEAD if lacks_words else 1, least)
            if not candidates:
                return
            candidate = self._most_useful(candidates)
            hit, chunk_id = candidate.hit, candidate.chunk_id
            is_added = self._add_chunk(hit, chunk_id, quotes.left - spare)
            # A long block of code may fit in no room, so it does not show that the room is used up.
            if not is_added and not hit.chunk(chunk_id).cuts_code:
                return
            waiting.remove(candidate)

    def add_lines(self, lines: list[Line]) -> None:
        """Quote the first few that fit, and that no passage has yet."""
        quotes, added = self.quotes, 0
        for line in lines:
            if added == _MOST_LINES or len(quotes.passages) >= self._room.passages:
                return
            pieces, read = [line.piece], line.hit.chunk
            if len(line.text) >= quotes.left or line.text in quotes.lines or parts_of(read, pieces)[0].cuts_code:
                continue
            lacking = quotes.add(line.hit, read, pieces, quotes.left)
            if not lacking:
                added += 1

    def add_entry(self, hit: Hit) -> None:
        """Quote the entry of a hit's symbol, from its start."""
        chunks = _entry_chunks(hit, self._sizes()[1])
        if all(self.quotes.lines.issuperset(chunk.text.splitlines()) for chunk in chunks):
            return

        def read(position: int) -> Chunk:
            return chunks[position] if position < len(chunks) else Chunk()

        if not self._add_whole(hit, read, 0, self.quotes.left):
            self._add_narrowed(hit, read, 0, {}, self.quotes.left)

    def _most_useful(self, candidates: list[Candidate]) -> Candidate:
        """The best, unless another has words of the query that few passages have. A question can have several parts."""
        if len(candidates) == 1:
            return candidates[0]
        weights = {each: weight_in(each.hit.folded_text(each.chunk_id), self.quotes.wanted) for each in candidates}
        most = max(weights.values()) or 1
        return max(candidates, key=lambda each: each.score * (1 + LITTLE_QUOTED * weights[each] / most))

    def _sizes(self) -> tuple[int, int]:
        usual, most = LATER_SHARES if self.quotes.passages else FIRST_SHARES
        characters = self._room.characters
        return max(_SMALLEST_SHARE, int(usual * characters)), max(_SMALLEST_SHARE, int(most * characters))

    def _add_chunk(self, hit: Hit, chunk_id: int, room: int) -> bool:
        """Quote a chunk with what belongs to it. Returns False if it is left out for its size."""
        chunk = hit.chunk(chunk_id)
        if not self.quotes.is_new(chunk) or self._add_whole(hit, hit.chunk, chunk_id, room):
            return True
        # After the first passage, part of a chunk is worth its room only for a word of the query that none has.
        if self.quotes.passages and not weight_in(hit.folded_text(chunk_id), self.quotes.unseen):
            return False
        self._add_narrowed(hit, hit.chunk, chunk_id, _placing_fragments(self._fragments, hit, chunk_id), room)
        return True

    def _add_whole(self, hit: Hit, read: ChunkReader, chunk_id: int, room: int) -> bool:
        """Returns whether the chunk fits with all that is tied to it."""
        usual, most = self._sizes()
        ids = whole_run(read, chunk_id, min(most, room))
        if ids is None:
            return False
        wider = self._with_surroundings(read, ids, min(usual, room))
        lacking = self.quotes.add(hit, read, whole_chunks(read, wider), room)
        if lacking and wider != ids:
            lacking = self.quotes.add(hit, read, whole_chunks(read, ids), room)
        return not lacking

    def _add_narrowed(self, hit: Hit, read: ChunkReader, chunk_id: int, fragments: Fragments, room: int) -> None:
        size = min(room, max(self._sizes()[0], len(read(chunk_id).text)))
        smallest = _SMALLEST_PASSAGE if self.quotes.passages else _SMALLEST_FIRST_PASSAGE
        narrower = Narrower(read, chunk_id, fragments)
        while size >= smallest:
            pieces = narrower.pieces(size)
            lacking = self.quotes.add(hit, read, pieces, room)  # Its address and its marks take room too.
            if not lacking or size == smallest:
                return
            size = max(smallest, min(size, sum([piece.end - piece.start for piece in pieces])) - lacking)

    def _with_surroundings(self, read: ChunkReader, ids: range, size: int) -> range:
        """With more of their section or, for a short introduction, with the start of its first subsection."""
        chunk = read(ids.start)
        if chunk.before == chunk.after == EDGE and len(chunk.text) < _INTRODUCTION_CHARS:
            following = read(ids.stop)
            prefix = f"{chunk.heading} › " if chunk.heading else ""
            is_subsection = following.text and following.heading.startswith(prefix)
            if is_subsection and not self.quotes.has_section(read, following.anchor):
                more = whole_run(read, ids.stop, size - len(chunk.text))
                return range(ids.start, more.stop) if more else ids
        return widened(read, ids, size)


def _placing_fragments(fragments: Fragments, hit: Hit, chunk_id: int) -> Fragments:
    above = hit.folded_headings(chunk_id)
    return {fragment: weight * (_ABOVE_WEIGHT if fragment in above else 1) for fragment, weight in fragments.items()}


def _entry_chunks(hit: Hit, size: int) -> list[Chunk]:
    """The start of the entry of a hit's symbol, with its subsections."""
    assert hit.symbol
    pack = hit.indexed.pack
    document = pack.document(hit.number)
    span = document.section(hit.symbol.anchor) if hit.symbol.anchor else None
    text = document.text_of(span) if span else document.text
    markdown = without_repeated(text[: _ENTRY_REACH * size], pack.traits.repeated_lines)
    chunks = section_chunks(markdown, hit.symbol.anchor if span else "", hit.symbol.name)
    if chunks and len(text) > _ENTRY_REACH * size:
        chunks[-1] = chunks[-1]._replace(after=LOOSE)  # The entry goes on.
    return chunks
