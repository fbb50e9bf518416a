"""An HTML page as a Document. Import this only to convert.

Marks planted in the text before conversion are found again in the Markdown, so every id keeps its place.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docshelf_core.formats.html.anchors import PageOutline, PagePart, set_code
from docshelf_core.formats.html.dom import first_text, last_text, words_of
from docshelf_core.formats.html.paths import LINK_SAFE, resolve_link
from docshelf_core.formats.html.render import HEADINGS, MARK_START, parse, read_tree, render, retag
from docshelf_core.formats.markdown.document import Document, Heading, Span
from docshelf_core.formats.markdown.fences import split_at_fences
from docshelf_core.formats.markdown.headings import unique_anchors

_MARK = re.compile("\ufdd0([0-9]{1,9})\ufdd1")  # These are noncharacters, which no text has a use for.
_CONTINUES_LIST = re.compile(r"[-*+] |\d{1,9}\. |  ")
_CALLOUTS = "blockquote,aside,.note,.tip,.important,.caution,.warning,.admonition"
_SHORT_BLOCK_CHARS = 100
_INDEX_LINKS, _INDEX_LINK_SHARE = 100, 0.7


class DocsetPage(NamedTuple):
    """A converted page of a docset."""

    document: Document
    title: str
    upstream: str  # The address of its original.


def is_link_index(html: str) -> bool:
    """Whether a page is a long list of links and little else."""
    links = html.count("<a ")
    if links < _INDEX_LINKS or links * 400 < len(html):
        return False
    tree = read_tree(html)
    linked = sum(len(link.text(strip=True)) for link in tree.css("a[href]"))
    return linked > _INDEX_LINK_SHARE * len(tree.text(strip=True))


def convert_page(path: str, html: str, entry_names: Mapping[str, str], root: str = "") -> DocsetPage:
    """`entry_names` gives the name of each anchor on this page that the docset's index lists. Links start at `root`."""
    tree = parse(html)
    upstream = _take_attribution(tree)
    _resolve_links(tree, path, upstream, root)
    document = convert_tree(tree, entry_names)
    return DocsetPage(document, document.title, upstream)


def convert_tree(tree: LexborHTMLParser, entry_names: Mapping[str, str]) -> Document:
    """A parsed page, with every id as an anchor."""
    _tidy_rustdoc(tree)
    for heading in reversed(tree.css(f":is({_CALLOUTS}) > :is({HEADINGS}):first-child:not([id])")):
        retag(tree, heading, "p")  # As a heading, "Note" would end the section that it stands in.
    outline = PageOutline(tree, entry_names)
    marks = _Marks()
    edges = {part: (marks.start(part.first), marks.end(part.last) or marks.end(part.first)) for part in outline.parts}
    marks.plant()
    return _document(_Markdown(render(tree)), outline, edges)


def _take_attribution(tree: LexborHTMLParser) -> str:
    """Remove the footer that DevDocs adds, since every answer gives its facts. Returns the original's address."""
    link = tree.css_first("._attribution ._attribution-link")
    address = (link.attrs.get("href") or "") if link else ""
    for footer in reversed(tree.css("._attribution")):
        footer.decompose()
    return quote(address, safe=LINK_SAFE) if address.startswith(("https://", "http://")) else ""


def _tidy_rustdoc(tree: LexborHTMLParser) -> None:
    """Leave an item's header with only its signature, as a heading."""
    for badges in reversed(tree.css(":is(section,div) > :is(.rightside,.out-of-band)")):
        if (since := badges.css_first(".since")) and words_of(since) and badges.parent:
            note = tree.create_node("p")
            note.insert_child(f"Since {words_of(since)}.")
            badges.parent.insert_after(note, move=True)
        badges.decompose()
    for tooltip in reversed(tree.css(".code-header :is(.notable-traits,.tooltip)")):
        tooltip.decompose()
    for header in reversed(tree.css(".code-header")):
        set_code(tree, header)
        if header.tag == "pre":
            retag(tree, header, "h3" if words_of(header).startswith(("impl", "unsafe impl")) else "h4")


def _resolve_links(tree: LexborHTMLParser, path: str, upstream: str, root: str) -> None:
    resolved: dict[str, str | None] = {}
    for link in tree.css("a[href]"):
        attributes = link.attrs
        written = attributes["href"] or ""
        if written not in resolved:
            resolved[written] = resolve_link(path, written, root) or _at_upstream(upstream, written)
        if target := resolved[written]:
            attributes["href"] = target
        else:
            del attributes["href"]


def _at_upstream(upstream: str, link: str) -> str | None:
    try:
        return quote(urljoin(upstream, link), safe=LINK_SAFE) if upstream else None
    except ValueError:
        return None


class _Marks:
    """A mark goes at the end of a line of text, where it changes nothing about how the text is converted."""

    def __init__(self) -> None:
        self._texts: dict[int, tuple[int, LexborNode]] = {}

    def start(self, node: LexborNode) -> int:
        return self._number(first_text(node))

    def end(self, node: LexborNode) -> int:
        number = self._number(last_text(node))
        return number and number + 1

    def _number(self, text: LexborNode | None) -> int:
        return self._texts.setdefault(text.mem_id, (2 * len(self._texts) + 2, text))[0] if text else 0

    def plant(self) -> None:
        for number, node in self._texts.values():
            text = node.text_content or ""
            start, end = len(text) - len(text.lstrip()), len(text.rstrip())
            line_end = start + len(text[start:end].partition("\n")[0].rstrip())
            first, last = f"\ufdd0{number}\ufdd1", f"\ufdd0{number + 1}\ufdd1"
            node.replace_with(text[:line_end] + first + text[line_end:end] + last + text[end:])


class _Markdown:
    """DocsetPage text in lines, with the line of each mark."""

    def __init__(self, marked: str) -> None:
        self.lines = marked.removesuffix("\n").split("\n") if marked else []
        self.line_of: dict[int, int] = {}
        self.fences: list[tuple[int, int]] = []
        self._fence_at: dict[int, tuple[int, int]] = {}
        for number, line in enumerate(self.lines):
            if MARK_START in line:
                self.line_of.update((int(mark), number) for mark in _MARK.findall(line))
                self.lines[number] = _MARK.sub("", line)
        self.text = "".join(f"{line}\n" for line in self.lines)
        self.offsets = list(accumulate((len(line) + 1 for line in self.lines), initial=0))
        for stretch in split_at_fences(self.text):
            if stretch.fence:
                first, end = bisect_left(self.offsets, stretch.start), bisect_left(self.offsets, stretch.end)
                self.fences.append((first, end))
                self._fence_at.update(dict.fromkeys(range(first, end), (first, end)))
        self._block_ends = [number for number in range(len(self.lines)) if self._ends_block(number)]
        self._block_ends.append(len(self.lines))

    def _ends_block(self, line: int) -> bool:
        following = self.lines[line + 1] if line + 1 < len(self.lines) else ""
        return not (self.lines[line] or line in self._fence_at or _CONTINUES_LIST.match(following))

    def whole(self, first: int, last: int) -> tuple[int, int]:
        """Lines from `first` through `last`, widened so that no code block is cut."""
        return self._fence_at.get(first, (first, 0))[0], self._fence_at.get(last, (0, last + 1))[1]

    def with_next_block(self, start: int, end: int) -> int:
        """Where a block ends, with the next one if it only leads in to that."""
        is_short = self.offsets[end] - self.offsets[start] < _SHORT_BLOCK_CHARS
        if not (is_short or end - 1 in self._fence_at or self.lines[end - 1].endswith(":")):
            return end
        return self._block_ends[min(bisect_left(self._block_ends, end + 1), len(self._block_ends) - 1)]

    def span(self, start: int, end: int) -> Span:
        return Span(self.offsets[start], self.offsets[end])


def _document(page: _Markdown, outline: PageOutline, edges: dict[PagePart, tuple[int, int]]) -> Document:
    extents = {
        part: page.whole(first := page.line_of[start], max(first, page.line_of.get(end, first)))
        for part, (start, end) in edges.items()
        if start in page.line_of
    }
    # Headings inside a link end up on one line, which the first of them stands for.
    by_line = {extents[title.part][0]: title for title in reversed(outline.titles) if title.part in extents}
    starts = sorted(by_line)
    titles = [by_line[start] for start in starts]
    ends_by_level = [len(page.lines)] * 7
    section_ends: dict[PagePart, int] = {}
    for title, start in zip(reversed(titles), reversed(starts), strict=True):
        section_ends[title.part] = ends_by_level[title.level]
        ends_by_level[title.level :] = [start] * (7 - title.level)

    targets: dict[str, Span] = {}
    limits = [*starts, len(page.lines)]
    for part, (start, end) in extents.items():
        if part.extent == "section":
            end = max(end, section_ends.get(part, end))
        elif part.extent == "lead-in":
            end = max(end, min(page.with_next_block(start, end), limits[bisect_left(starts, end)]))
        targets.update(dict.fromkeys(part.ids, page.span(start, end)))

    given = [next((name for name in title.anchors if name in targets and name.isprintable()), "") for title in titles]
    # Every id is passed as taken, so that a heading without one is not given another part's name.
    others = list(targets.keys() - given)
    anchors = unique_anchors([title.text for title in titles] + others, given + others)
    return Document(
        page.text,
        [
            Heading(title.level, title.text, anchor, page.offsets[start])
            for title, anchor, start in zip(titles, anchors, starts, strict=False)
        ],
        [page.span(*fence) for fence in page.fences],
        targets,
    )
