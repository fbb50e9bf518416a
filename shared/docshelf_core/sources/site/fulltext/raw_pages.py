"""What a full text is cut into, and what the ways of cutting share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from docshelf_core.formats.markdown.article import plain_label
from docshelf_core.formats.markdown.fences import Fence, FenceLine, fence_lines
from docshelf_core.formats.markdown.front_matter import front_matter_at

URL_FIELDS = (
    *("url", "sourceurl.md", "sourceurl.html", "sourceurl", "canonicalurl", "canonical", "pageurl"),
    *("source", "href", "src", "permalink", "link", "path", "filepath", "file"),
)
H1 = re.compile(r"\n# ++(\S.*)")
HEADING = re.compile(r"(#{1,6})[ \t]++(\S.*)")
_END_OF_FILE = r"(?:<!--|[-=]{2,}+) (?i:end(?: of)?(?: file| page)?):? \S+\.mdx? [-=>]++"
RULE = re.compile(rf"(?:-{{3,}}+|={{3,}}+|\*{{3,}}+|_{{3,}}+|\* \* \*|<\|[^|]*+\|>|{_END_OF_FILE})[ \t]*+")
_TARGET = re.compile(r"https?://\S.*+|/.*+|[\w.][^\n:]*\.(?:md|mdx|markdown|rst|html)", re.IGNORECASE)
_LONGEST_PREAMBLE = 3000  # Characters between a page's label and its title.
_LOOK_AHEAD = 100  # Fence lines.


class TextLine(NamedTuple):
    """A line that is not blank."""

    start: int
    end: int  # Past its newline.
    text: str


@dataclass(eq=False)
class RawPage:
    """One page's part of a full text."""

    body: str  # Without separators, wrappers, labels and front matter.
    title: str = ""
    target: str = ""  # Its address or file name, as written.
    fields: dict[str, str] = field(default_factory=dict)
    lift: int = 0  # How many levels its headings were pushed down.
    section: str = ""
    guessed: bool = False  # Only a heading or a rule says that a page starts here.
    ruled: bool = False  # In its full text, rules separate the pages.

    @property
    def is_bare(self) -> bool:
        return not self.body.partition("\n")[2] and (not self.body or bool(HEADING.match(self.body)))


def raw_page(text: str, fields: dict[str, str] | None = None, *, guessed: bool = False) -> RawPage:
    """Take the front matter and separators off, and find the title."""
    text, fields = text.lstrip("\n"), dict(fields or {})
    own, end = front_matter_at(text)
    body, fields = trim(text[end:]), own | fields
    title = plain_label(fields.get("title", ""))
    lift = 0
    heading = HEADING.match(body)
    if not (heading or title or guessed):
        title = next((line.text for line in titles_in(body, 0, _LONGEST_PREAMBLE)), "")
    if heading:
        words = plain_label(heading[2])
        if heading[1] == "#" or not title or title_key(words) == title_key(title):
            after = body[heading.end() :].lstrip("\n")
            own, end = front_matter_at(after)
            if "title" in own:
                body, fields = f"{heading[0]}\n\n{trim(after[end:])}".rstrip(), own | fields
            title, lift = title or words, len(heading[1]) - 1
    target = next((fields[name] for name in URL_FIELDS if is_target(fields.get(name, ""))), "")
    return RawPage(body, title, target, fields, lift, guessed=guessed)


def titles_in(text: str, start: int = 0, end: int | None = None) -> list[TextLine]:
    """Each H1 outside code in a part of a text, with its plain words."""
    part = text[start:end]
    found = list(H1.finditer("\n" + part))
    code = CodeTracker(code_lines(part) if found else [])
    outside = [title for title in found if not code.inside(title.start())]
    return [TextLine(start + title.start(), start + title.end(), plain_label(title[1])) for title in outside]


def cut_at_rule(page: RawPage) -> list[RawPage]:
    """Shorten a page to its first rule, if rules separate the pages, and return what was cut off."""
    fences = CodeTracker(code_lines(page.body))
    for rule in re.finditer(r"\n\n(?=-{3,}+\n)", page.body) if page.ruled else ():
        if not fences.inside(rule.end()):
            page.body, tail = page.body[: rule.start()].rstrip(), trim(page.body[rule.end() :])
            return [RawPage(tail, guessed=True)]
    return []


def is_target(value: str) -> bool:
    return bool(value and _TARGET.fullmatch(value, 0, 2000))


def title_key(title: str) -> str:
    """Without letter case, punctuation and a chapter's number."""
    folded = title.casefold()
    return re.sub(r"^(?:\d++[.)])++ |[^\w+#]|_", "", folded) or folded


def lines_after(text: str, position: int) -> Iterator[TextLine]:
    """The lines that are not blank, from the one that starts at a position."""
    while position < len(text):
        end = text.find("\n", position) + 1 or len(text)
        line = text[position:end].rstrip()
        if line:
            yield TextLine(position, end, line)
        position = end


def lines_before(text: str, position: int) -> Iterator[TextLine]:
    while position > 0:
        start = text.rfind("\n", 0, position - 1) + 1
        line = text[start:position].rstrip()
        if line:
            yield TextLine(start, position, line)
        position = start


def trim(text: str) -> str:
    """Without the blank lines and rules at either end."""
    first = next((line for line in lines_after(text, 0) if not RULE.fullmatch(line.text)), None)
    last = next((line for line in lines_before(text, len(text)) if not RULE.fullmatch(line.text)), None)
    return text[first.start : last.end].rstrip() if first and last else ""


def commonest(values: Iterable[str]) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), "")


def code_lines(text: str) -> list[FenceLine]:
    """The fences that may hide a page's start. One in a quote ends with the quote, and hides none."""
    return [line for line in fence_lines(text) if ">" not in line.fence.margin]


class CodeTracker:
    """Walks forward through a text's fences, and knows whether a position is in code.

    A page may leave a fence open, so the caller can `close` it where it finds that the next page starts.
    """

    def __init__(self, lines: list[FenceLine]) -> None:
        self._lines = lines
        self._next = 0
        self._open: Fence | None = None

    def inside(self, position: int) -> bool:
        while self._next < len(self._lines) and self._lines[self._next].start < position:
            line = self._lines[self._next]
            self._next += 1
            if self._open is None:
                self._open = line.fence
            elif self._open.is_closed_by(line.text):
                self._open = None
        return self._open is not None

    def left_open(self) -> bool:
        """Whether the present block lacks its end: the next fence of its kind opens another, or none is near."""
        if self._open is None or self._open.info.strip().startswith(("md", "markdown")):
            return False
        for line in self._lines[self._next : self._next + _LOOK_AHEAD]:
            if line.fence.marks.startswith(self._open.marks):
                return bool(line.fence.info.strip())
        return True

    def close(self) -> None:
        self._open = None
