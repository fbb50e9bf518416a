"""A chunk as the lines that an excerpt may show, and any run of them as Markdown again."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from docshelf_core.formats.markdown.dates import without_stamp
from docshelf_core.packs.chunks import Chunk

# A line's text, and for code its block: a number, the opening fence and the closing one.
Block = tuple[int, str, str]
Line = tuple[str, Block | None]

_FENCE = re.compile(r"[\s>]*+(?:[-*+] |\d+\. )?(`{3,}+(?=[^`]*$)|~{3,}+)")
_LINK = re.compile(r"!\[[^\[\]\n]*\]\([^()\n]*\)|\[([^\[\]\n]*)\]\([^()\s]*(?: \"[^\"\n]*\")?\)")
_PADDING = re.compile(r"(?<= ) +|(?<=---)-+")
_LONE_TAG = re.compile(r"\s*</?[A-Za-z]\w*/?>\s*$")


def lines_of(chunk: Chunk) -> list[Line]:
    """Without what only costs tokens: the page's title and date, link targets, table padding and blank lines."""
    lines: list[Line] = []
    block = _block(chunk.opening, 0)
    markdown = chunk.text if chunk.anchor or block else without_stamp(chunk.text)
    for text in (markdown if block else f"{chunk.opening}\n{markdown}").split("\n"):
        if "```" in text or "~~~" in text:
            if block is None and (block := _block(text, len(lines) + 1)):
                continue
            if block and (bare := text.strip(" \t>")).startswith(block[2]) and not bare.strip(block[2][0]):
                block = None
                continue
        if block is None and text:
            if "](" in text:
                text = _LINK.sub(r"\1", text)
            if text.startswith("|"):
                text = _PADDING.sub("", text)
            elif text.startswith("# ") or (text.endswith(">") and _LONE_TAG.match(text)):
                continue
        if text and not text.isspace():
            lines.append((text, block))
    return lines


def _block(line: str, number: int) -> Block | None:
    marker = _FENCE.match(line)
    return (number, line[marker.start(1) :], marker[1]) if marker else None


def with_header(lines: list[Line], run: slice) -> list[Line]:
    """A run of lines. Rows come under their table's first row, without which their cells mean little."""
    first = run.start
    while first and _is_row(lines[first]) and _is_row(lines[first - 1]):
        first -= 1
    return lines[run] if first == run.start else [lines[first], *lines[run]]


def _is_row(line: Line) -> bool:
    return line[1] is None and line[0].startswith("|")


def joined(lines: Sequence[Line]) -> str:
    """Code is fenced on both sides, wherever the run starts and ends."""
    parts: list[str] = []
    for block, run in groupby(lines, itemgetter(1)):
        texts = [text for text, _ in run]
        if block:
            indent = min(len(text) - len(text.lstrip(" ")) for text in texts)
            texts = [block[1], *(text[indent:] for text in texts), block[2]]
        parts += texts
    return "\n".join(parts)
