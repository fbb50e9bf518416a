"""The passages of an answer so far, and the room that they leave."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from docshelf_core.packs.chunks import EDGE, Chunk
from docshelf_core.search.coverage import Fragments, folded, weight_in
from docshelf_core.search.hits import Hit
from docshelf_core.search.pieces import ChunkReader, Piece, marked, parts_of

REPEATED = 0.5  # A word of the query keeps this share of its weight each time that it is quoted.
_LEAST_NEW = 0.25  # So much of a chunk must be lines that are not quoted yet.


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
    """A passage that later pieces of its section join."""

    position: int  # Among the passages.
    cost: int = 0
    pieces: list[Piece] = field(default_factory=list)


class Quotes:
    """Keeps one passage for each section, so that no piece of it is quoted twice."""

    def __init__(self, fragments: Fragments, room: Room) -> None:
        self.passages: list[Passage] = []
        self.left = room.characters
        self.lines: set[str] = set()  # Those that are quoted.
        self.unseen = dict(fragments)  # Those that no passage has yet.
        self.wanted = dict(fragments)  # Each counts less the more often it is quoted.
        self._room = room
        self._sections: dict[tuple[ChunkReader, str], _QuotedSection] = {}  # By the page's reader and the anchor.
        self._hits: set[Hit] = set()

    def is_new(self, chunk: Chunk) -> bool:
        """Whether what is not quoted of it yet, headings aside, is much or has a word that no passage has."""
        new, enough = "", _LEAST_NEW * len(chunk.text)
        for line in chunk.text.split("\n"):
            if line not in self.lines and not line.startswith("#"):
                new += line
                if len(new) > enough:
                    return True
                new += " "
        return weight_in(folded(new), self.unseen) > 0

    def has_section(self, read: ChunkReader, anchor: str) -> bool:
        return (read, anchor) in self._sections

    def add(self, hit: Hit, read: ChunkReader, pieces: list[Piece], room: int) -> int:
        """Quote the pieces if they fit in this much of the room. Returns how much more they need, or 0."""
        anchors = [read(piece.chunk_id).anchor for piece in pieces]
        section = self._sections.get((read, anchors[0])) or _QuotedSection(len(self.passages))
        passage = _passage(hit, parts_of(read, section.pieces + pieces))
        cost = self._room.cost(passage)
        added = cost - section.cost - (0 if hit in self._hits else self._room.saving(hit))
        if added > room:
            return added - room
        self.left -= added
        self.passages[section.position : section.position + 1] = [passage]
        self._hits.add(hit)
        section.cost = cost
        section.pieces += pieces
        for anchor, (chunk_id, start, end) in zip(anchors, pieces, strict=True):
            self._sections[read, anchor] = section
            self._note(read(chunk_id).text[start:end])
        return 0

    def _note(self, text: str) -> None:
        self.lines.update(text.split("\n"))
        if self.unseen:
            text = folded(text)
            for fragment in self.wanted:
                if fragment in text:
                    self.wanted[fragment] *= REPEATED
                    self.unseen.pop(fragment, None)


def _passage(hit: Hit, parts: list[Chunk]) -> Passage:
    first = parts[0]
    is_whole = len(parts) == 1 and first.before == first.after == EDGE
    return Passage(hit, first.heading, first.anchor, marked(parts), not is_whole)
