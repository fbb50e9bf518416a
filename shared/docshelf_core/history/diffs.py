"""How one page differs from its earlier self, section by section."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from docshelf_core.digests import hex_digest
from docshelf_core.formats.markdown.dates import (
    NOTE_LINES,
    differ_only_in_date_notes,
    lines_without_date_notes,
    may_hold_date_note,
)
from docshelf_core.formats.markdown.document import Document

Kind = Literal["added", "removed", "edited"]
_CONTEXT_LINES = 2
_MOST_LINE_PAIRS = 200_000_000  # Aligning lines takes a bit of memory for each pair.


class SectionChange(NamedTuple):
    """One section of a page that was added, removed or edited."""

    kind: Kind
    title: str
    anchor: str


class Difference(NamedTuple):
    """How a page changed."""

    sections: list[SectionChange]
    diff: str  # A unified diff, with a section's title in place of line numbers.


class _ComparedSection(NamedTuple):
    trail: tuple[str, ...]  # The headings above it and its own, without the page's title.
    anchor: str
    text: str

    @property
    def title(self) -> str:
        return " › ".join(self.trail[-2:]) or "(top)"


def text_digest(document: Document) -> str:
    """Equal for two texts that differ only in their date stamps and blank lines."""
    return hex_digest("\n".join(lines_without_date_notes(document.text)), 16)


def difference(old: Document, new: Document) -> Difference | None:
    """None where only date stamps or blank lines between sections differ."""
    before, after = list(_sections(old)), list(_sections(new))
    gone: defaultdict[tuple[str, ...], deque[_ComparedSection]] = defaultdict(deque)
    for section in _not_in(before, after):
        gone[section.trail].append(section)
    changes: list[tuple[Kind, _ComparedSection, list[str]]] = []
    fresh = _not_in(after, before)
    for section in fresh:
        if not gone[section.trail]:
            changes.append(("added", section, _marked("+", section.text.split("\n"))))
        elif lines := _changed_lines(gone[section.trail].popleft().text, section.text):
            changes.append(("edited", section, lines))
    for section in (section for sections in gone.values() for section in sections):
        changes.append(("removed", section, _marked("-", section.text.split("\n"))))
    if not fresh and not changes and [each.text for each in before] != [each.text for each in after]:
        return Difference([], "@@ the sections are in another order @@")
    changes = [
        change for change in changes if change[0] == "edited" or not differ_only_in_date_notes("", change[1].text)
    ]
    if not changes:
        return None
    return Difference(
        [
            SectionChange(kind, section.title, "" if kind == "removed" else section.anchor)
            for kind, section, _ in changes
        ],
        "\n".join(line for _, section, lines in changes for line in (f"@@ {section.title} @@", *lines)),
    )


def _sections(document: Document) -> Iterator[_ComparedSection]:
    start, anchor = 0, ""
    titles: tuple[str, ...] = ()
    for heading, trail in zip(document.headings, document.trails(), strict=True):
        if trail:
            yield _ComparedSection(titles, anchor, document.text[start : heading.start].rstrip())
            titles = tuple(above.title[:200] for above in trail)
            start, anchor = heading.start, heading.anchor
    yield _ComparedSection(titles, anchor, document.text[start:].rstrip())


def _not_in(sections: list[_ComparedSection], others: list[_ComparedSection]) -> list[_ComparedSection]:
    """Matched by text, so that a section is the same one wherever it has moved."""
    spare = Counter(section.text for section in others)
    left = []
    for section in sections:
        spare[section.text] -= 1
        if spare[section.text] < 0:
            left.append(section)
    return left


def _changed_lines(old: str, new: str) -> list[str]:
    before, after = old.split("\n"), new.split("\n")
    lines: list[str] = []
    shown_to = 0
    has_date_note = may_hold_date_note(old) or may_hold_date_note(new)
    for start, end, new_start, new_end in _replacements(before, after):
        # The lines above a date note may hold its label.
        above = after[max(0, new_start - NOTE_LINES) : new_start] if has_date_note else []
        if has_date_note and differ_only_in_date_notes(
            "\n".join(above + before[start:end]), "\n".join(above + after[new_start:new_end])
        ):
            continue
        between = before[shown_to:start]
        if not lines:
            between = between[-_CONTEXT_LINES:]
        elif len(between) > 2 * _CONTEXT_LINES:
            between[_CONTEXT_LINES:-_CONTEXT_LINES] = ["…"]
        lines += _marked(" ", between) + _marked("-", before[start:end]) + _marked("+", after[new_start:new_end])
        shown_to = end
    return lines + _marked(" ", before[shown_to : shown_to + _CONTEXT_LINES]) if lines else []


def _replacements(before: list[str], after: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Each run of old lines, and the run of new ones in its place."""
    from rapidfuzz.distance import Indel  # difflib takes cubic time on a long table of similar lines.

    fits = len(before) * len(after) <= _MOST_LINE_PAIRS
    same = Indel.opcodes(before, after).as_matching_blocks() if fits else []
    runs = [(run.a, run.b, run.size) for run in same] or _common_ends(before, after)
    start = new_start = 0
    for end, new_end, size in runs:
        if (start, new_start) != (end, new_end):
            yield start, end, new_start, new_end
        start, new_start = end + size, new_end + size


def _common_ends(before: list[str], after: list[str]) -> list[tuple[int, int, int]]:
    from rapidfuzz.distance import Postfix, Prefix

    head = Prefix.similarity(before, after)
    tail = Postfix.similarity(before[head:], after[head:])
    return [(0, 0, head), (len(before) - tail, len(after) - tail, tail)]


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [mark + line for line in lines]
