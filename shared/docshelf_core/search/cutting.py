"""Choosing the part of a section to quote when all of it does not fit."""

from collections.abc import Sequence
from typing import NamedTuple

from docshelf_core.search.blocks import Block, grouped
from docshelf_core.search.coverage import Fragments, folded, weight_in

GAP = "…"
CUT_CODE = "… (code cut: read_doc gives all of it)"
_GAP_BLOCK = Block("text", GAP, 0, is_cut=True)
_SHORTEST_CUT = 60
_ELSEWHERE = 0.6  # What a match is worth outside the chunk that ranked.
_TRIED = 3


class Section(NamedTuple):
    """A section's blocks, or those near the chunk that ranked."""

    blocks: list[Block]
    ranked: range  # The offsets of that chunk.
    starts_inside: bool  # The section has more before the first block.
    ends_inside: bool


class Size(NamedTuple):
    """A passage is filled up to its usual size, and grows past it only to keep its best blocks whole."""

    usual: int
    most: int
    may_cut_code: bool = True

    def within(self, space: int) -> "Size":
        return Size(min(self.usual, space), min(self.most, space), self.may_cut_code)


def joined(blocks: Sequence[Block]) -> str:
    return "\n".join([block.text for block in blocks])


def best_part(section: Section, fragments: Fragments, size: Size, quoted: set[str]) -> list[Block]:
    """The blocks that hold the most of the query, with marks where text is left out. Without fragments, the first.

    It gives nothing if the best of the section is `quoted` already.
    """
    is_all_there = not (section.starts_inside or section.ends_inside)
    texts = [block.text for block in section.blocks if block.kind != "heading"]
    if not texts:
        return []
    if is_all_there and len(joined(section.blocks)) <= size.usual and quoted.isdisjoint(texts):
        return section.blocks
    groups = grouped(section.blocks)
    is_new = [not quoted.issuperset([each.text for each in group if each.kind != "heading"]) for group in groups]
    best, run = _best_run(groups, section.ranked, fragments, is_new, size.usual - 2 * len(GAP) - 2)
    if not is_new[best]:
        return []
    blocks = [block for group in groups[run] for block in group]
    starts_cut = section.starts_inside and run.start == 0
    ends_cut = section.ends_inside and run.stop == len(groups)
    code_lacks_start = starts_cut and blocks[0].kind == "code"
    code_lacks_end = ends_cut and blocks[-1].kind == "code"
    is_too_long = len(joined(blocks)) + 2 * len(GAP) + 2 > size.most and any(each.kind == "code" for each in blocks)
    if not size.may_cut_code and (code_lacks_start or code_lacks_end or is_too_long):
        return []
    if code_lacks_start:
        blocks[0] = _with_gap(blocks[0], at_start=True)
    if code_lacks_end:
        blocks[-1] = _with_gap(blocks[-1], at_start=False)
    before = _table_header(groups, run.start)
    if run.start or starts_cut:
        before.append(_GAP_BLOCK)
    after = [_GAP_BLOCK] if run.stop < len(groups) or ends_cut else []
    return _fitted([*before, *blocks, *after], fragments, size)


def prose_at(blocks: list[Block], offset: int) -> list[Block]:
    """The paragraph or table row at an offset, between marks of a cut. It gives nothing for code or a heading."""
    position = sum(block.start <= offset for block in blocks) - 1
    if position < 0 or blocks[position].kind in ("code", "heading"):
        return []
    header = _table_header([[block] for block in blocks], position)
    return [*header, _GAP_BLOCK, blocks[position], _GAP_BLOCK]


def _best_run(
    groups: list[list[Block]], ranked: range, fragments: Fragments, is_new: list[bool], size: int
) -> tuple[int, slice]:
    """Of the runs around the groups that match best, the one that holds the most of the query, and its group."""
    texts = list(map(joined, groups))
    lengths = [len(text) + 1 if new else size + 1 for text, new in zip(texts, is_new, strict=True)]
    if not fragments or len(groups) == 1:
        return 0, _around(0, lengths, size)
    texts = list(map(folded, texts))
    ends = [group[0].start for group in groups[1:]] + [ranked.stop]
    worth = []
    for group, text, end in zip(groups, texts, ends, strict=True):
        is_ranked = group[0].start < ranked.stop and end > ranked.start
        weight = weight_in(text, fragments)
        worth.append(weight + 0.01 if is_ranked else weight * _ELSEWHERE)
    tried = sorted(range(len(groups)), key=worth.__getitem__, reverse=True)[:_TRIED]
    runs = {position: _around(position, lengths, size) for position in tried}
    best = max(runs, key=lambda at: 2 * worth[at] + weight_in("\n".join(texts[runs[at]]), fragments))
    return best, runs[best]


def _around(position: int, lengths: Sequence[int], size: int) -> slice:
    """A run of items that fits: a little before the one at `position`, and mostly after it, where it is explained."""
    start, end = position, position + 1
    room = size - lengths[position]
    while start and room - lengths[start - 1] >= size * 0.6:
        start -= 1
        room -= lengths[start]
    while end < len(lengths) and lengths[end] <= room:
        room -= lengths[end]
        end += 1
    while start and lengths[start - 1] <= room:
        start -= 1
        room -= lengths[start]
    return slice(start, end)


def _table_header(groups: list[list[Block]], start: int) -> list[Block]:
    """The first row of the table that a run starts inside, without which its cells mean little."""
    first = start
    while first and groups[first][0].kind == "row" and groups[first - 1][-1].kind == "row":
        first -= 1
    return [groups[first][-1]] if first < start else []


def _fitted(blocks: list[Block], fragments: Fragments, size: Size) -> list[Block]:
    """The same blocks if they can stay whole. Otherwise the longest are cut, down to the usual size."""
    if len(joined(blocks)) <= size.most:
        return blocks
    for position in sorted(range(len(blocks)), key=lambda at: -len(blocks[at].text)):
        excess = len(joined(blocks)) - size.usual
        block = blocks[position]
        if excess > 0 and len(block.text) > _SHORTEST_CUT:
            blocks[position] = _cut(block, fragments, max(_SHORTEST_CUT, len(block.text) - excess))
    return blocks


def _with_gap(code: Block, *, at_start: bool) -> Block:
    """Code that goes on outside the text that was read."""
    opening, *lines, closing = code.text.removesuffix(f"\n{CUT_CODE}").split("\n")
    lines = [GAP, *lines] if at_start else [*lines, GAP]
    return code._replace(text="\n".join([opening, *lines, closing, CUT_CODE]), is_cut=True)


def _cut(block: Block, fragments: Fragments, size: int) -> Block:
    """The lines of a block around the one that matches best. Code stays fenced, and says that it is cut."""
    lines = block.text.removesuffix(f"\n{CUT_CODE}").split("\n")
    opening, closing = [], []
    if block.kind == "code":
        opening, lines, closing = lines[:1], lines[1:-1], [lines[-1], CUT_CODE]
    size -= len("\n".join([*opening, GAP, GAP, *closing])) + 1
    run = _around(_best_line(lines, fragments), [len(line) + 1 for line in lines], size)
    kept = [_cut_line(line, fragments, size) for line in lines[run]]
    if run.start and kept[0] != GAP:
        kept.insert(0, GAP)
    if run.stop < len(lines) and kept[-1] != GAP:
        kept.append(GAP)
    return block._replace(text="\n".join([*opening, *kept, *closing]), is_cut=True)


def _best_line(lines: list[str], fragments: Fragments) -> int:
    text = folded("\n".join(lines))
    worth = [0.0] * len(lines)
    texts = text.split("\n")
    for fragment, weight in fragments.items():
        if fragment in text:
            for position in [position for position, line in enumerate(texts) if fragment in line]:
                worth[position] += weight
    return worth.index(max(worth))


def _cut_line(line: str, fragments: Fragments, size: int) -> str:
    """The part of an overlong line around the query's rarest word."""
    size = max(size, _SHORTEST_CUT // 2)
    if len(line) <= size:
        return line
    lowered = line.lower()
    rarest = max((fragment for fragment in fragments if fragment in lowered), key=fragments.__getitem__, default="")
    start = max(0, min(lowered.find(rarest) - size // 3, len(line) - size))
    end = start + size - 2 * len(GAP)
    return (GAP if start else "") + line[start:end] + GAP
