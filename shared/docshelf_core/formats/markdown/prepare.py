"""From Markdown as it was published to the Document that tools show."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from docshelf_core.formats.markdown.anchor_table import split_anchor_table
from docshelf_core.formats.markdown.document import Document, Heading, Span
from docshelf_core.formats.markdown.edits import Edit, Edited
from docshelf_core.formats.markdown.headings import own_anchor, plain_title, unique_anchors
from docshelf_core.formats.markdown.prose import Prose
from docshelf_core.formats.markdown.structure import Structure, find_structure

_FENCE_INFO = re.compile(r"[^`~\n]*+(?:`++|~++)(.{0,2000}+)$", re.MULTILINE)
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_FENCE_NOISE = re.compile(
    r"(?:^|(?<! ) ++)(?:(?P<kept>(?:title|file|filename|fileName|name|label|tab|package)=(?:\"[^\"]*+\"|'[^']*+'|\S*+))"
    rf"|[\w-]++=(?:\"[^\"]*+\"|'[^']*+'|{_BRACES}|\S*+)"
    r"|\{[\d, -]++\}|(?<= )(?:showLineNumbers|switcher|expandable|twoslash)(?!\S))"
)
_HEADING_MARKS = re.compile(r"[ \t]*+(#{1,6})[ \t]")


def plain_newlines(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def prepare(markdown: str, link: Callable[[str], str] | None = None, *, title: str = "", lift: int = 0) -> Document:
    """Drop what only costs tokens or hides from readers, pass link targets through `link`, and find the structure.

    `title` is put on top unless the first heading is an H1. `lift` raises the subheadings by so many levels.
    """
    text, listed = split_anchor_table(plain_newlines(markdown))
    structure = find_structure(text)
    prose = Prose(text, structure, link)
    edits = prose.edits + list(_fence_noise(text, structure))
    found = []
    for level, span in structure.headings:
        anchor, noise = own_anchor(text, span, structure)
        edits += noise
        if lift and level > 2 and (marks := _HEADING_MARKS.match(text, span.start)):
            level = max(level - lift, 2)
            edits.append(Edit(*marks.span(1), "#" * level))
        found.append((level, span, anchor))
    edited = Edited(text, edits)
    clean = edited.text

    headings, ends = [], []
    for level, span, anchor in found:
        start, end = edited.offset(span.start), edited.offset(span.end)
        if words := plain_title(clean[start:end]):
            headings.append(Heading(level, words, anchor, clean.rfind("\n", 0, start) + 1))
            ends.append(end)
    fences = [Span(*map(edited.offset, fence)) for fence in structure.fences if not edited.removed(*fence)]
    targets = _attach([(edited.offset(at), name) for at, name in prose.anchors], headings, ends, clean)
    if listed:
        targets |= {name: Span(*map(edited.offset, span)) for name, span in listed.items()}
        first_names = {targets[name].start: name for name in reversed(listed)}
        headings = [each._replace(anchor=first_names.get(each.start, each.anchor)) for each in headings]

    if title and not (headings and headings[0].level == 1):
        top = f"# {title}\n" if clean.startswith("\n") or not clean else f"# {title}\n\n"
        clean, shift = top + clean, len(top)
        headings = [Heading(1, plain_title(top), "", 0), *(h._replace(start=h.start + shift) for h in headings)]
        fences = [Span(start + shift, end + shift) for start, end in fences]
        targets = {name: Span(start + shift, end + shift) for name, (start, end) in targets.items()}
    anchors = unique_anchors([heading.title for heading in headings], [heading.anchor for heading in headings])
    headings = [Heading(h.level, h.title, anchor, h.start) for h, anchor in zip(headings, anchors, strict=True)]
    for anchor in anchors:
        if anchor not in listed:
            targets.pop(anchor, None)
    return Document(clean, headings, fences, targets)


def _fence_noise(text: str, structure: Structure) -> Iterator[Edit]:
    for fence in structure.fences:
        info = _FENCE_INFO.match(text, fence.start)
        if info and (" " in info[1] or "=" in info[1]):
            yield Edit(*info.span(1), _FENCE_NOISE.sub(lambda match: match[0] if match["kept"] else "", info[1]))


def _attach(anchors: list[tuple[int, str]], headings: list[Heading], ends: list[int], text: str) -> dict[str, Span]:
    """Give each HTML anchor to the heading that it stands in or just above. The others name the rest of a section."""
    starts = [heading.start for heading in headings]
    targets: dict[str, Span] = {}
    for position, name in anchors:
        owner = bisect_right(starts, position) - 1
        if owner < 0 or position >= ends[owner] + (not text.endswith("\n", 0, ends[owner])):
            owner += 1
            if owner == len(starts) or starts[owner] - position > 8 or text[position : starts[owner]].strip():
                targets.setdefault(name, Span(position, starts[owner] if owner < len(starts) else len(text)))
                continue
        if headings[owner].anchor:
            targets.setdefault(name, Span(starts[owner], starts[owner + 1] if owner + 1 < len(starts) else len(text)))
        else:
            headings[owner] = headings[owner]._replace(anchor=name)
    return targets
