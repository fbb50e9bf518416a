"""What a full text is cut into, and what the ways of cutting share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from docshelf_core.formats.markdown.article import plain_label
from docshelf_core.formats.markdown.front_matter import front_matter_at
from docshelf_core.formats.markdown.structure import FENCE, closes

URL_FIELDS = (
    *("url", "sourceurl.md", "sourceurl.html", "sourceurl", "canonicalurl", "canonical", "pageurl"),
    *("source", "href", "src", "permalink", "link", "path", "filepath", "file"),
)
HEADING = re.compile(r"(#{1,6})[ \t]++(\S.*)")
_END_OF_FILE = r"(?:<!--|[-=]{2,}+) (?i:end(?: of)?(?: file| page)?):? \S+\.mdx? [-=>]++"
RULE = re.compile(rf"(?:-{{3,}}+|={{3,}}+|\*{{3,}}+|_{{3,}}+|\* \* \*|<\|[^|]*+\|>|{_END_OF_FILE})[ \t]*+")
_FENCE_LINE = re.compile(r"\n([ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?(?:```|~~~).*)")
_TARGET = re.compile(r"https?://\S++|/\S*+|[\w.][^\s:]*\.(?:md|mdx|markdown|rst|html)", re.IGNORECASE)
_LOOK_AHEAD = 100  # fence lines


class Line(NamedTuple):
    start: int
    end: int  # past its newline
    text: str


@dataclass(eq=False)
class Piece:
    """One page's part of a full text."""

    body: str  # without separators, wrappers, labels and front matter
    title: str = ""
    target: str = ""  # its address or file name, as written
    fields: dict[str, str] = field(default_factory=dict)
    lift: int = 0  # how many levels its headings were pushed down
    section: str = ""
    guessed: bool = False  # only a heading or a rule says that a page starts here
    ruled: bool = False  # in its full text, rules separate the pages

    @property
    def is_bare(self) -> bool:
        return not self.body.partition("\n")[2] and (not self.body or bool(HEADING.match(self.body)))


def piece_from(text: str, fields: dict[str, str] | None = None, *, guessed: bool = False) -> Piece:
    """Take the front matter and separators off, and find the title."""
    text, fields = text.lstrip("\n"), dict(fields or {})
    own, end = front_matter_at(text)
    body, fields = trim(text[end:]), own | fields
    title = plain_label(fields.get("title", ""))
    lift = 0
    if heading := HEADING.match(body):
        words = plain_label(heading[2])
        if heading[1] == "#" or not title or title_key(words) == title_key(title):
            after = body[heading.end() :].lstrip("\n")
            own, end = front_matter_at(after)
            if "title" in own:
                body, fields = f"{heading[0]}\n\n{trim(after[end:])}".rstrip(), own | fields
            title, lift = title or words, len(heading[1]) - 1
    target = next((fields[name] for name in URL_FIELDS if is_target(fields.get(name, ""))), "")
    return Piece(body, title, target, fields, lift, guessed=guessed)


def cut_at_rule(piece: Piece) -> list[Piece]:
    """Shorten a piece to its first rule, if rules separate the pages, and return what was cut off."""
    fences = Fences(fence_lines(piece.body))
    for rule in re.finditer(r"\n\n(?=-{3,}+\n)", piece.body) if piece.ruled else ():
        if not fences.inside(rule.end()):
            piece.body, tail = piece.body[: rule.start()].rstrip(), trim(piece.body[rule.end() :])
            return [Piece(tail, guessed=True)]
    return []


def is_target(value: str) -> bool:
    return bool(value and _TARGET.fullmatch(value, 0, 2000))


def title_key(title: str) -> str:
    """Without letter case, punctuation and a chapter's number."""
    folded = title.casefold()
    return re.sub(r"^(?:\d++[.)])++ |[^\w+#]|_", "", folded) or folded


def lines_after(text: str, position: int) -> Iterator[Line]:
    """The lines that are not blank, from the one that starts at a position."""
    while position < len(text):
        end = text.find("\n", position) + 1 or len(text)
        if line := text[position:end].rstrip():
            yield Line(position, end, line)
        position = end


def lines_before(text: str, position: int) -> Iterator[Line]:
    while position > 0:
        start = text.rfind("\n", 0, position - 1) + 1
        if line := text[start:position].rstrip():
            yield Line(start, position, line)
        position = start


def trim(text: str) -> str:
    """Without the blank lines and rules at either end."""
    first = next((line for line in lines_after(text, 0) if not RULE.fullmatch(line.text)), None)
    last = next((line for line in lines_before(text, len(text)) if not RULE.fullmatch(line.text)), None)
    return text[first.start : last.end].rstrip() if first and last else ""


def commonest(values: Iterable[str]) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), "")


def fence_lines(text: str) -> list[tuple[int, re.Match[str]]]:
    return [(line.start(), fence) for line in _FENCE_LINE.finditer("\n" + text) if (fence := FENCE.match(line[1]))]


class Fences:
    """Walks forward through a text and knows whether it is in code.

    A page may leave a fence open, so the caller can `close` it where it finds that the next page starts.
    """

    def __init__(self, lines: list[tuple[int, re.Match[str]]]) -> None:
        self._lines = lines
        self._next = 0
        self._open: re.Match[str] | None = None

    def inside(self, position: int) -> bool:
        while self._next < len(self._lines) and self._lines[self._next][0] < position:
            line = self._lines[self._next][1]
            self._next += 1
            if self._open is None:
                self._open = line
            elif closes(self._open, line.string):
                self._open = None
        return self._open is not None

    def left_open(self) -> bool:
        """Whether the present block lacks its end: the next fence of its kind opens another, or there is none."""
        if self._open is None or self._open["info"].strip().startswith(("md", "markdown")):
            return False
        for _, line in self._lines[self._next : self._next + _LOOK_AHEAD]:
            if line["marks"].startswith(self._open["marks"]):
                return bool(line["info"].strip())
        return self._next + _LOOK_AHEAD >= len(self._lines)

    def close(self) -> None:
        self._open = None
