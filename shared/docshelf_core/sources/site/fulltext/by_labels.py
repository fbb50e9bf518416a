"""Pages that say where they are from: in front matter, on a `Source:` line, or in their heading."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from docshelf_core.formats.markdown.front_matter import front_matter_at
from docshelf_core.sources.site.fulltext.pieces import (
    HEADING,
    RULE,
    URL_FIELDS,
    Fences,
    Line,
    Piece,
    commonest,
    is_target,
    lines_after,
    lines_before,
    piece_from,
)

_FRONT_MATTER = re.compile(r"\n(?=(?:-{3,}+|\+\+\+)[ \t]*+\n[\w\"'$@][^\n:=]{0,40}+[:=])")
_LABEL = (
    r"(?P<style>(?:<!--|#{1,3}+|[-=*_>/ ]){0,8}+"
    r"(?:(?:source|page|canonical|original|url)[ _-]?)?(?:url|source|file|path|link|permalink|page))"
    r"[*_]{0,2}+:[*_ \t]*+"
    r"(?:\[[^\[\]\n]*+\]\((?P<link>[^\s()]++)\)|[<`\"']?(?P<bare>[^\s<>`\"'*]++)[>`\"']?)[-=*_> \t]*+"
)
_LABEL_LINE = re.compile(rf"\n(?=[^\n:]{{3,40}}+:){_LABEL}(?=\n|\Z)", re.IGNORECASE)
_ANY_LABEL = re.compile(_LABEL, re.IGNORECASE)
_FIELD_LABEL = re.compile(
    r"[*_]{0,2}(title|description|published time|markdown content)[*_]{0,2}:[*_]{0,2} *+(.*)", re.IGNORECASE
)
_ADDRESSED_HEADING = re.compile(
    r"\n(?P<marks>#{1,2}|={2,}+|-{2,}+|<!--) ++(?:"
    r"(?i:(?:begin|start)(?: of)?(?: file| page)?:? )?(?P<name>https?://\S++|[\w./-]+\.mdx?)"
    r"(?: ++[-=>]++|(?P<banner> llms-full\.txt))?"
    r"|\[(?P<text>[^\[\]\n]++)\]\((?P<link>[^\s()]++)\)"
    r"|(?P<title>[^\n]{1,200}) \((?P<path>(?:/|https?://)[^\s()]*+)\)"
    r"|(?P<above>[^\n]{1,200}+)\n\n?<?(?P<under>https?://[^\s<>]++)>?"
    r")[ \t]*+(?=\n|\Z)"
)
_MOST = 0.6


class Mark(NamedTuple):
    start: int  # of the page's header
    end: int  # of the header
    target: str
    fields: dict[str, str]
    kept: str = ""  # the part of the header that belongs to the page's text


def labellings(text: str) -> Iterator[list[Mark]]:
    """Each way in which lines of this text might be labelling its pages."""
    padded = "\n" + text  # a match's start in it is the start of a line in `text`
    blocks = list(_front_matter(text, padded))
    yield blocks
    styles: dict[str, list[Mark]] = defaultdict(list)
    for found in _ADDRESSED_HEADING.finditer(padded):
        target = found["name"] or found["link"] or found["path"] or found["under"]
        title = found["text"] or found["title"] or found["above"]
        if is_target(target):
            mark = Mark(found.start(), found.end(), target, {}, f"# {title}\n" if title else "")
            styles[f"{found['marks']} {found.lastgroup}"].append(mark)
    # One such line alone names the whole site.
    yield from (marks for style, marks in styles.items() if len(marks) > 1 or not style.endswith(("banner", "under")))
    labels: dict[str, list[Mark]] = defaultdict(list)
    for found in _LABEL_LINE.finditer(padded):
        if is_target(target := found["link"] or found["bare"]):
            labels[found["style"].lower()].append(Mark(found.start(), found.end(), target, {}))
    for marks in labels.values():
        yield _headers(text, marks)


def outside_code(marks: list[Mark], fences: Fences, is_listed: Callable[[str], bool]) -> list[Mark]:
    """A mark in a fence is an example, unless the page before it left the fence open."""
    names = [mark.target or mark.fields["title"] for mark in marks]
    uses = Counter(names)
    real = []
    for mark, name in zip(marks, names, strict=True):
        if not fences.inside(mark.start) or (uses[name] == 1 and (fences.left_open() or is_listed(name))):
            real.append(mark)
            fences.close()
    return real


def split_at_marks(text: str, marks: list[Mark]) -> list[Piece]:
    pieces = [piece_from(text[: marks[0].start], guessed=True)]
    for mark, end in zip(marks, [*(mark.start for mark in marks[1:]), len(text)], strict=True):
        rest = text[mark.end : end].lstrip("\n")
        pieces.append(piece_from(f"{mark.kept}\n{rest}", mark.fields))
        pieces[-1].target = mark.target
    return pieces


def _front_matter(text: str, padded: str) -> Iterator[Mark]:
    end = 0
    for found in _FRONT_MATTER.finditer(padded):
        if found.start() >= end:
            fields, block_end = front_matter_at(text, found.start())
            target = next((fields[name] for name in URL_FIELDS if is_target(fields.get(name, ""))), "")
            if target or "title" in fields:
                end = block_end
                yield Mark(found.start(), end, target, fields)


def _headers(text: str, labels: list[Mark]) -> list[Mark]:
    """Labels stand below their page's title, or above it, or at the page's foot: whichever most of them do."""
    below = [_with_title_above(text, label, reach=0) for label in labels]
    if sum(map(bool, below)) >= _MOST * len(labels):
        return _at_one_level(below)
    host = commonest(_host(label.target) for label in labels)
    labels = [label for label in labels if _host(label.target) == host]  # the others are citations
    if not piece_from(text[labels[-1].end :]).body:
        starts = [0, *(label.end for label in labels[:-1])]
        return [
            Mark(start, label.end, label.target, {}, text[start : label.start])
            for start, label in zip(starts, labels, strict=True)
        ]
    above = [_with_neighbours(text, label) for label in labels]
    opening = [mark for mark in above if opens_page(text, mark)]
    if len(opening) >= _MOST * len(labels):
        return opening
    near = [_with_title_above(text, label, reach=3) for label in labels]
    return _at_one_level(near) if sum(map(bool, near)) >= _MOST * len(labels) else above


def _host(target: str) -> str:
    return target.partition("://")[2].partition("/")[0]


def _with_neighbours(text: str, label: Mark) -> Mark:
    """A label together with the other addresses that touch it, and the fields around it."""
    start, end = label.start, label.end
    fields: dict[str, str] = {}
    for lines in (lines_before(text, start), lines_after(text, end)):
        for line in islice(lines, 3):
            field, other = _FIELD_LABEL.fullmatch(line.text), _ANY_LABEL.fullmatch(line.text)
            touches = line.end == start or line.start == end
            # After a gap, a description is the page's own text.
            if field and field[1].lower() not in fields and (touches or field[1].lower() != "description"):
                fields[field[1].lower()] = field[2]
            elif not (touches and other and is_target(other["link"] or other["bare"])):
                break
            start, end = min(start, line.start), max(end, line.end)
    return Mark(start, end, label.target, fields)


def _with_title_above(text: str, label: Mark, reach: int) -> Mark | None:
    """`reach` is how many other lines may stand between, besides quoted ones and those without a gap."""
    mark = _with_neighbours(text, label)
    lines = [Line(mark.start, mark.end, ""), *islice(lines_before(text, mark.start), 6)]
    for lower, line in pairwise(lines):
        if HEADING.match(line.text):
            return mark._replace(start=line.start, kept=text[line.start : mark.start].rstrip() + "\n")
        reach -= not (line.text.startswith(">") or (line.end == lower.start and ":" in line.text))
        if reach < 0 or RULE.fullmatch(line.text) or line.text.startswith("```") or _ANY_LABEL.match(line.text):
            break
    return None


def _at_one_level(marks: list[Mark | None]) -> list[Mark]:
    """A label under a deeper heading is a page's own text."""
    level = commonest(mark.kept.split()[0] for mark in marks if mark)
    return [mark for mark in marks if mark and len(mark.kept.split()[0]) <= len(level)]


def opens_page(text: str, mark: Mark) -> bool:
    before, after = next(lines_before(text, mark.start), None), next(lines_after(text, mark.end), None)
    return (
        before is None
        or bool(mark.fields)
        or text.startswith(("# ", "<!--", "==", "--"), mark.start)
        or mark.kept.lstrip().startswith("# ")
        or bool(RULE.fullmatch(before.text))
        or (after is not None and bool(after.text.startswith("# ") or RULE.fullmatch(after.text)))
    )
