"""Markdown as the blocks that a passage is made of, and which of them belong together."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from docshelf_core.errors import one_line
from docshelf_core.formats.markdown.document import Document
from docshelf_core.formats.markdown.fences import Fence, split_at_fences

Kind = Literal["heading", "text", "row", "warning", "note", "code"]

_NEARBY_CHARS = 1500
_SENTENCE_CHARS = 15
_LEAD_IN_CHARS = 300
_WARNING_CHARS = 600
_PARAGRAPH = re.compile(r"^[ \t]*+(?:[#|].*|\S.*(?:\n(?![ \t]*+(?:[#|]|[-*+] |\d{1,9}[.)] |$)).*)*+)", re.MULTILINE)
# Inline code is matched so that it is kept. Brackets straight after a name are an index, as in `table[key](value)`.
_LINK = re.compile(
    r"(?P<code>`[^`\n]*`)"
    r"|!\[\[?[^\[\]\n]*\]\]?\([^()\n]*\)"
    r"|(?<![A-Za-z0-9])\[(?P<label>[^\[\]\n]*)\]\([^()\s]*(?: \"[^\"\n]*\")?\)"
)
_RULE_UNDER_HEADER = re.compile(r"\n[ \t]*+\|[ :]*+-[-|: \t]*+$", re.MULTILINE)
_PADDING = re.compile(r"(?<= ) +|(?<=---)-+")
_DECORATION = re.compile(r"\s*+(?:</?[A-Za-z]\w*/?>|[-*_:>]+|\{% ?end\w+ ?%\})?\s*")
_REMARK = re.compile(
    r"\W{0,12}(?:(?:hint|callout|aside|admonition) \w+=\W)?"
    r"(?:(?P<warning>warn(?:ing)?|caution|danger|important|attention|deprecated)|note|info|tip)"
    r"(?=[^\w ]| [^\w(]|$)(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)


class Block(NamedTuple):
    """A heading, paragraph, list item, table row, remark or block of code, without what only costs tokens."""

    kind: Kind
    text: str  # Code comes with its fences.


def blocks_of(markdown: str) -> list[Block]:
    blocks: list[Block] = []
    for stretch in split_at_fences(markdown):
        if stretch.fence is None:
            blocks += _prose_blocks(stretch.text)
        elif stretch.text.strip():
            blocks.append(Block("code", _code(stretch.text, stretch.fence)))
    return blocks


def _code(code: str, fence: Fence) -> str:
    """Without the margin of the list or quote that it stands in."""
    if fence.margin:
        signs = " \t>" if ">" in fence.margin else " \t"
        code = re.sub(rf"(?m)^[{signs}]{{1,{len(fence.margin)}}}", "", code)
    lines = code.rstrip().lstrip("\n")
    return f"{fence.marks}{fence.info}\n{lines}\n{fence.marks}"


def _prose_blocks(prose: str) -> Iterator[Block]:
    label: Block | None = None  # A remark's label, such as "Warning", when its text is the next paragraph.
    is_row = False
    for paragraph in _PARAGRAPH.finditer(prose):
        text = paragraph[0].rstrip()
        if "](" in text:
            text = _LINK.sub(r"\g<code>\g<label>", text)
        follows_row, is_row = is_row, text.lstrip().startswith("|")
        if label and (is_row or text.startswith("#")):
            yield label
            label = None
        if text.startswith("#"):
            yield Block("heading", text)
        elif is_row:
            # Without a blank line, two tables would read as one.
            starts_another = follows_row and _RULE_UNDER_HEADER.match(prose, paragraph.end())
            yield Block("row", ("\n" if starts_another else "") + _PADDING.sub("", text.lstrip()))
        elif label:
            yield label._replace(text=f"{label.text}\n{text}")
            label = None
        elif remark := _REMARK.match(text):
            block = Block("warning" if remark["warning"] else "note", text)
            if any(map(str.isalpha, remark["rest"])):
                yield block
            else:
                label = block
        elif not _DECORATION.fullmatch(text):
            yield Block("text", text)
    if label:
        yield label


def starts_with_remark(text: str) -> bool:
    """Whether it starts with a warning or a note."""
    return bool(_REMARK.match(text.partition("\n")[0]))


def grouped(blocks: Sequence[Block]) -> list[list[Block]]:
    """The runs of blocks that are quoted together or not at all.

    A heading comes with what follows it. Code comes with the sentence that introduces it and the remarks beside it.
    """
    groups: list[list[Block]] = []
    for position, block in enumerate(blocks):
        if groups and _joins(groups[-1], block, blocks[position + 1 : position + 2]):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def _joins(group: list[Block], block: Block, following: Sequence[Block]) -> bool:
    last = group[-1].kind
    if last == "heading":
        return True
    if block.kind == "code":
        return last != "row" and not _has_code(group)
    if block.kind in ("warning", "note"):
        return last in ("code", "text")
    return last == "warning" and block.kind == "text" and _has_code(following) and not _has_code(group)


def _has_code(blocks: Sequence[Block]) -> bool:
    return any(block.kind == "code" for block in blocks)


def prose_beside(document: Document, start: int) -> tuple[str, str]:
    """For the fenced code at an offset: the sentence or warning that leads into it, and any warning after it."""
    text, fences = document.text, document.fences
    position = bisect_left(fences, (start, 0))
    if position == len(fences) or fences[position].start != start:
        return "", ""
    end = fences[position].end
    earliest = max(fences[position - 1].end if position else 0, start - _NEARBY_CHARS)
    latest = min(fences[position + 1].start if position + 1 < len(fences) else len(text), end + _NEARBY_CHARS)
    before, after = blocks_of(text[earliest:start]), blocks_of(text[end:latest])
    if position and before and before[0].kind == "warning" and earliest == fences[position - 1].end:
        before.pop(0)  # It belongs to the code before it.
    leading = grouped([*before[-2:], Block("code", "")])[-1]
    lines = [_briefly(block) for block in leading if block.kind == "warning" or _is_sentence(block)]
    return "\n".join(lines), _briefly(after[0]) if after and after[0].kind == "warning" else ""


def _is_sentence(block: Block) -> bool:
    """Neither a label nor the markup of a tab."""
    return (
        block.kind == "text" and len(block.text) >= _SENTENCE_CHARS and not block.text.lstrip().startswith(("<", "{"))
    )


def _briefly(block: Block) -> str:
    """A warning's start, or the end of a paragraph, on one line."""
    if block.kind == "warning":
        return one_line(block.text, _WARNING_CHARS)
    text = " ".join(block.text.split())
    if len(text) > _LEAD_IN_CHARS:
        text = text.rpartition(". ")[2]
    return one_line(text, _LEAD_IN_CHARS)
