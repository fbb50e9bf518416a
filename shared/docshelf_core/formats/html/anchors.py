"""What each id on a page stands for: a heading's section, a term with its definition, a row or a block."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docshelf_core.formats.html.dom import ancestors, first_text, is_text, last_text, next_element, text_after, words_of
from docshelf_core.formats.html.render import HEADINGS, retag

_LEVELS = {f"h{level}": level for level in range(1, 7)}
_INDIVISIBLE = {*_LEVELS, "dt", "tr", "pre"}  # An id inside one of these names all of it.
_CONTAINERS = {"article", "aside", "blockquote", "body", "dd", "details", "div", "dl", "figure", "header", "main"}
_CONTAINERS |= {"nav", "ol", "section", "table", "tbody", "thead", "ul"}
_BLOCKS = {*_INDIVISIBLE, *_CONTAINERS, "p", "li", "caption", "figcaption"}
_FOOTNOTE_LABEL = re.compile(r"\[?\d+\]?")
_MARKDOWN_SIGNS = re.compile(r"[<*_\[\\]")
_TITLE_CHARS = 200

# A section goes on to the next heading of its rank. A lead-in takes the next block too, if it says little itself.
Extent = Literal["section", "exact", "lead-in"]


@dataclass(eq=False)
class PagePart:
    """A stretch of the page, from the first text of one node to the last text of another."""

    first: LexborNode
    last: LexborNode
    extent: Extent
    ids: list[str] = field(default_factory=list)


@dataclass(eq=False)
class PartHeading:
    """A heading, or a term or signature that becomes one."""

    node: LexborNode
    level: int
    text: str
    part: PagePart
    anchors: list[str]  # The ids that could cite it, best first.


class PageOutline:
    """Finds a page's parts, and turns the terms and signatures among them into headings."""

    def __init__(self, tree: LexborHTMLParser, entry_names: Mapping[str, str]) -> None:
        self.titles: list[PartHeading] = []
        self._tree, self._entry_names = tree, entry_names
        self._parts: dict[int, PagePart] = {}
        self._wrappers: dict[int, list[PagePart]] = {}  # The containers that each heading opens, outermost first.
        self._signatures: set[int] = set()  # The headings that were made for signatures.
        self._listed: set[PagePart] = set()  # The parts that the docset's index names.
        self._texts_after: dict[int, LexborNode | None] = {}
        self._has_text: dict[int, bool] = {}  # One block may hold thousands of empty anchors.
        seen: set[str] = set()
        for node in tree.css("body :is([id],a[name])"):
            for name in (node.id, node.attrs.get("name") if node.tag == "a" else None):
                if name and name not in seen:
                    seen.add(name)
                    self._place(name, node)
        self._rank_titles()
        self.parts = list(dict.fromkeys([*self._parts.values(), *(title.part for title in self.titles)]))

    def _part(self, node: LexborNode, extent: Extent) -> PagePart:
        return self._parts.setdefault(node.mem_id, PagePart(node, node, extent))

    def _place(self, name: str, node: LexborNode) -> None:
        block = _block_of(node)
        opening = first_text(node)
        if opening is None and not self._annotates(node, block):
            if (opening := text_after(node, self._texts_after)) is None:
                return
            block = _block_of(opening)
        if block.tag in _CONTAINERS and block.mem_id != node.mem_id:
            block = opening or node.prev or node  # It is text that stands in no paragraph.
        head = _block_of(opening) if opening and block.tag in _CONTAINERS else block
        if head.mem_id != block.mem_id and (head.tag in _LEVELS or head.tag == "dt"):
            closing = last_text(block)
            if block.tag != "header" and closing and _block_of(closing).mem_id != head.mem_id:
                part = self._part(block, "exact")
                part.ids.append(name)
                self._wrappers.setdefault(head.mem_id, []).append(part)
                return
            block = head
        is_whole = block.tag in {"tr", "li"} or (block.tag in _CONTAINERS and block.css_first("p,li,tr"))
        part = self._part(block, "exact" if is_whole else "lead-in")
        part.ids.append(name)
        if name in self._entry_names and part not in self._listed:
            self._listed.add(part)
            if _is_signature(block, head, self._entry_names[name]):
                self._give_heading(part, self._entry_names[name])

    def _annotates(self, anchor: LexborNode, block: LexborNode) -> bool:
        """Whether an empty anchor belongs to the text around it, rather than to what follows."""
        if block.tag in _INDIVISIBLE or block.tag == "p":
            if block.mem_id not in self._has_text:
                self._has_text[block.mem_id] = first_text(block) is not None
            return block.mem_id in self._parts or self._has_text[block.mem_id]
        return anchor.tag not in _BLOCKS and anchor.prev is not None and is_text(anchor.prev)

    def _give_heading(self, part: PagePart, name: str) -> None:
        heading = self._tree.create_node("h6")
        heading.insert_child(name)
        part.first.insert_before(heading, move=True)
        part.first = heading
        part.extent = "section" if part.extent == "lead-in" else part.extent
        self._parts[heading.mem_id] = part
        self._signatures.add(heading.mem_id)

    def _rank_titles(self) -> None:
        section_level = 1
        definitions: dict[int, int] = {}  # The level of the term that each <dd> defines.
        grouped: set[int] = set()
        for node in self._tree.css(f"{HEADINGS},dt"):
            above = list(ancestors(node))
            if node.mem_id in grouped or any(each.tag in _INDIVISIBLE for each in above) or not first_text(node):
                continue
            entry_level = next((definitions[each.mem_id] for each in above if each.mem_id in definitions), 0)
            level = min(6, (entry_level or section_level) + 1)
            if node.tag == "dt":
                terms, bodies = _definition(node)
                grouped.update(term.mem_id for term in terms)
                if self._title_terms(terms, bodies, level):
                    definitions.update({body.mem_id: level for body in bodies})
            elif node.mem_id in self._signatures:
                self._add_title(node, level, words_of(node), self._parts[node.mem_id], as_code=True)
            else:
                level = max(_LEVELS[node.tag or ""], level if entry_level else 1)
                section_level = section_level if entry_level else level
                part = self._part(node, "section")
                part.extent = "section"
                self._add_title(node, level, words_of(node), part, as_code=False)

    def _title_terms(self, terms: list[LexborNode], bodies: list[LexborNode], level: int) -> bool:
        """Terms that share a definition are one entry, if any of them can be linked to."""
        named = [term for term in terms if term.mem_id in self._parts]
        if not named:
            return False
        ids = [name for term in named for name in self._parts.pop(term.mem_id).ids]
        part = self._parts[terms[0].mem_id] = PagePart(terms[0], (terms + bodies)[-1], "exact", ids)
        text = ", ".join(map(words_of, named))
        if _FOOTNOTE_LABEL.fullmatch(text):
            return False
        for term in terms[1:]:
            self._set_as_code(term)
        self._add_title(terms[0], level, text, part, as_code=True)
        return True

    def _add_title(self, node: LexborNode, level: int, text: str, part: PagePart, *, as_code: bool) -> None:
        wrappers = self._wrappers.get(node.mem_id, [])
        anchors = [*part.ids, *(name for wrapper in reversed(wrappers) for name in wrapper.ids)]
        nearest = (node.id, node.parent and node.parent.id)
        anchors.sort(key=lambda name: (name != node.id, name not in nearest, name not in self._entry_names))
        for link in node.css("a[href]"):
            del link.attrs["href"]
        if as_code:
            self._set_as_code(node)
        if node.tag != f"h{level}":
            old, node = node.mem_id, retag(self._tree, node, f"h{level}")
            part.first = node
            part.last = node if part.last.mem_id == old else part.last
        self.titles.append(PartHeading(node, level, text[:_TITLE_CHARS], part, anchors))

    def _set_as_code(self, term: LexborNode) -> None:
        """A signature is full of signs that Markdown would take for markup."""
        if term.css_first("pre") or (_MARKDOWN_SIGNS.search(term.text()) and not term.css_first("code")):
            set_code(self._tree, term)


def set_code(tree: LexborHTMLParser, node: LexborNode) -> None:
    code = tree.create_node("code")
    code.insert_child(words_of(node))
    while child := node.first_child:
        child.remove(recursive=False)
    node.insert_child(code, move=True)


def _block_of(node: LexborNode) -> LexborNode:
    nearest = whole = None
    for each in (node, *ancestors(node)):
        tag = each.tag
        if tag in _INDIVISIBLE:
            whole = each
        elif nearest is None and tag in _BLOCKS:
            nearest = each
    return whole or nearest or node


def _definition(term: LexborNode) -> tuple[list[LexborNode], list[LexborNode]]:
    terms, bodies = [term], []
    sibling = next_element(term)
    while sibling and sibling.tag == "dt":
        terms.append(sibling)
        sibling = next_element(sibling)
    while sibling and sibling.tag == "dd":
        bodies.append(sibling)
        sibling = next_element(sibling)
    return terms, bodies


def _is_signature(block: LexborNode, head: LexborNode, entry_name: str) -> bool:
    """Whether a block that is no heading declares an entry, rather than mentions it in a sentence."""
    words = re.findall(r"\w+", entry_name.partition("(")[0])
    if not words or block.tag not in {"pre", "p", "div", "section"} or head.tag in {"tr", "li", "dt", *_LEVELS}:
        return False
    text = words_of(head)
    return words[-1] in text[:300] and (head.tag == "pre" or (len(text) < 300 and not text.endswith((".", ":"))))
