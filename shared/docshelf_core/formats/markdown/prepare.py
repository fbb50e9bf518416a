"""From Markdown as it was published to the Document that tools show."""

import re
from bisect import bisect_right
from collections.abc import Callable, Container, Iterator

from docshelf_core.formats.markdown.anchor_table import split_anchor_table
from docshelf_core.formats.markdown.document import Document, Heading, Span
from docshelf_core.formats.markdown.edits import Edit, EditedText
from docshelf_core.formats.markdown.headings import own_anchor, plain_title, unique_anchors
from docshelf_core.formats.markdown.prose import ProseEdits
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
    prose = ProseEdits(text, structure, link)
    written_headings, heading_edits = _written_headings(text, structure, lift)
    edited = EditedText(text, [*prose.edits, *_fence_noise(text, structure), *heading_edits])
    clean = edited.text

    headings, ends = [], []
    for level, span, anchor in written_headings:
        start, end = edited.offset(span.start), edited.offset(span.end)
        words = plain_title(clean[start:end])
        if words:
            headings.append(Heading(level, words, anchor, clean.rfind("\n", 0, start) + 1))
            ends.append(end)
    fences = [Span(*map(edited.offset, fence)) for fence in structure.fences if not edited.removed(*fence)]
    targets = _attach([(edited.offset(at), name) for at, name in prose.anchors], headings, ends, clean)
    if listed:
        targets |= {name: Span(*map(edited.offset, span)) for name, span in listed.items()}
        first_names = {targets[name].start: name for name in reversed(listed)}
        headings = [each._replace(anchor=first_names.get(each.start, each.anchor)) for each in headings]

    document = Document(clean, headings, fences, targets)
    if title and not document.title:
        document = _with_title(document, title)
    return _with_unique_anchors(document, listed)


def _written_headings(text: str, structure: Structure, lift: int) -> tuple[list[tuple[int, Span, str]], list[Edit]]:
    """Each heading's level, extent and own anchor, and the edits that clean and raise them."""
    headings, edits = [], []
    for level, span in structure.headings:
        anchor, noise = own_anchor(text, span, structure)
        edits += noise
        marks = _HEADING_MARKS.match(text, span.start) if lift and level > 2 else None
        if marks:
            level = max(level - lift, 2)
            edits.append(Edit(*marks.span(1), "#" * level))
        headings.append((level, span, anchor))
    return headings, edits


def _with_title(document: Document, title: str) -> Document:
    top = f"# {title}\n"
    if document.text and not document.text.startswith("\n"):
        top += "\n"
    shift = len(top)
    return Document(
        top + document.text,
        [Heading(1, plain_title(top), "", 0), *(each._replace(start=each.start + shift) for each in document.headings)],
        [Span(start + shift, end + shift) for start, end in document.fences],
        {name: Span(start + shift, end + shift) for name, (start, end) in document.targets.items()},
    )


def _with_unique_anchors(document: Document, listed: Container[str]) -> Document:
    """A heading's anchor names its section, unless an anchor table gave it an extent of its own."""
    old = document.headings
    anchors = unique_anchors([each.title for each in old], [each.anchor for each in old])
    headings = [Heading(each.level, each.title, anchor, each.start) for each, anchor in zip(old, anchors, strict=True)]
    taken = set(anchors)
    targets = {name: span for name, span in document.targets.items() if name in listed or name not in taken}
    return Document(document.text, headings, document.fences, targets)


def _fence_noise(text: str, structure: Structure) -> Iterator[Edit]:
    for fence in structure.fences:
        info = _FENCE_INFO.match(text, fence.start)
        if info and (" " in info[1] or "=" in info[1]):
            yield Edit(*info.span(1), _FENCE_NOISE.sub(lambda match: match[0] if match["kept"] else "", info[1]))


def _attach(anchors: list[tuple[int, str]], headings: list[Heading], ends: list[int], text: str) -> dict[str, Span]:
    """Give each HTML anchor to the heading that it stands in or just above. The others name the rest of a section."""
    starts = [*(heading.start for heading in headings), len(text)]
    targets: dict[str, Span] = {}
    for position, name in anchors:
        owner = bisect_right(starts, position, hi=len(headings)) - 1
        is_in_heading = owner >= 0 and position < ends[owner]
        if owner >= 0 and position == ends[owner]:
            is_in_heading = not text.endswith("\n", 0, position)
        if not is_in_heading:
            owner += 1
            if owner == len(headings) or starts[owner] - position > 8 or text[position : starts[owner]].strip():
                targets.setdefault(name, Span(position, starts[owner]))
                continue
        if headings[owner].anchor:
            targets.setdefault(name, Span(starts[owner], starts[owner + 1]))
        else:
            headings[owner] = headings[owner]._replace(anchor=name)
    return targets
