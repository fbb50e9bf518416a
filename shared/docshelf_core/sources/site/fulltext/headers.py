"""Where a page starts, given the line that states its address. That label may stand above, below or at its foot."""

import re
from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from docshelf_core.sources.site.fulltext.raw_pages import (
    HEADING,
    RULE,
    TextLine,
    commonest,
    is_target,
    lines_after,
    lines_before,
    title_key,
    titles_in,
    trim,
)

LABEL = (
    r"(?P<style>(?:<!--|#{1,3}+|[-=*_>/ ]){0,8}+"
    r"(?:(?:source|page|canonical|original|url)[ _-]?)?(?:url|source|file|path|link|permalink|page))"
    r"[*_]{0,2}+:[*_ \t]*+"
    r"(?:\[[^\[\]\n]*+\]\((?P<link>[^\n()]++)\)"
    r"|[<`\"']?(?P<bare>[^\s<>`\"'*]++(?: (?![-=]{2})[^\s<>`\"*]++){0,15}+)[>`\"']?)[-=*_> \t]*+"
)
_ANY_LABEL = re.compile(LABEL, re.IGNORECASE)
_FIELD_LABEL = re.compile(
    r"[*_]{0,2}(title|description|published time|markdown content)[*_]{0,2}:[*_]{0,2} *+(.*)", re.IGNORECASE
)
# These may stand between a label and its title: imports, comments, a quoted summary and the tags of components.
_PREAMBLE = re.compile(r"(?:import|export) \S| ++\w++,$|\} from |<!--|\{/\*|>|</?[A-Z]")
_LONGEST_PREAMBLE = 30  # Lines.
_MOST = 0.6

ListedTitles = Callable[[str], Sequence[str]]  # The titles of the listed pages that an address or file name may be.


class PageHeader(NamedTuple):
    """The lines that open a page and say where it is from."""

    start: int
    end: int
    target: str
    fields: dict[str, str]
    kept: str = ""  # The part of the header that belongs to the page's text.


def headers_around(text: str, lines: list[PageHeader], listed: ListedTitles) -> list[PageHeader]:
    """The header that each of these labels of one style is part of. They all stand where most of them do."""
    every_label = [_with_neighbours(text, line) for line in lines]
    host = commonest(_host(label.target) for label in every_label)
    labels = [label for label in every_label if _host(label.target) == host]  # The others are citations.
    edges = zip([0, *(label.end for label in labels)], [*(label.start for label in labels), len(text)], strict=True)
    titles = [titles_in(text, start, end) for start, end in edges]  # Those before each label, and after the last.
    side = _side_of_titles(text, labels, titles, listed)
    if side == "after":
        return [
            label
            for label, later in zip(labels, titles[1:], strict=True)
            if later or listed(label.target) or opens_page(text, label)
        ]

    below_title = [_with_title_above(text, label, reach=0) for label in every_label]
    is_below_title = _most(below_title)
    if not trim(text[labels[-1].end :]) and (
        not is_below_title or _most([_precedes_title(text, each) for each in labels[:-1]])
    ):
        first = titles[0][-1].start if len(titles[0]) > 1 else 0  # The site's introduction may come first.
        starts = [first, *(label.end for label in labels[:-1])]
        return [_from(text, start, label) for start, label in zip(starts, labels, strict=True)]
    if side == "before" and not all(below_title) and _most([listed(label.target) for label in labels]):
        pairs = zip(labels, titles, strict=False)
        return [
            _from(text, earlier[-1].start if earlier else label.start, label)
            for label, earlier in pairs
            if earlier or listed(label.target)
        ]
    if is_below_title:
        return _at_one_level(below_title)
    opening = [label for label in labels if opens_page(text, label)]
    if side != "before" and len(opening) >= _MOST * len(labels):
        return opening
    near_title = [_with_title_above(text, label, reach=3) for label in labels]
    return _at_one_level(near_title) if _most(near_title) else labels


def opens_page(text: str, header: PageHeader) -> bool:
    before, after = next(lines_before(text, header.start), None), next(lines_after(text, header.end), None)
    return (
        before is None
        or bool(header.fields)
        or text.startswith(("# ", "<!--", "==", "--"), header.start)
        or header.kept.lstrip().startswith("# ")
        or any(line and RULE.fullmatch(line.text) for line in (before, after))
        or _precedes_title(text, header)
    )


def _side_of_titles(
    text: str, labels: list[PageHeader], titles: list[list[TextLine]], listed: ListedTitles
) -> Literal["before", "after", "unknown"]:
    """The title between two labels may be either's. The index tells whose it is, or else the text's two ends do."""
    before = after = 0
    for label, earlier, later in zip(labels, titles, titles[1:], strict=False):
        wanted = set(map(title_key, listed(label.target)))
        before += any(title_key(title.text) in wanted for title in earlier[-1:])
        after += any(title_key(title.text) in wanted for title in later[:1])
    if max(before, after) > max(2 * min(before, after), len(labels) / 3):
        return "before" if before > after else "after"
    if not _most(titles) or sum(len(each) > 1 for each in titles) > len(titles) / 2:
        return "unknown"
    if not titles[-1]:
        return "before"
    # With titles at both ends, one is a stray: the site's name at the start, or a second title in the last page.
    follow = [_with_title_above(text, label, reach=0) is not None for label in labels]
    precede = sum(_precedes_title(text, label) for label in labels)
    return "unknown" if follow[0] and sum(follow) > max(precede + 1, _MOST * len(labels)) else "after"


def _most(values: Sequence[object]) -> bool:
    return sum(map(bool, values)) >= _MOST * len(values)


def _host(target: str) -> str:
    return target.partition("://")[2].partition("/")[0]


def _from(text: str, start: int, label: PageHeader) -> PageHeader:
    return label._replace(start=start, kept=text[start : label.start].rstrip() + "\n")


def _precedes_title(text: str, label: PageHeader) -> bool:
    lines = islice(lines_after(text, label.end), _LONGEST_PREAMBLE)
    return next((line.text for line in lines if not _PREAMBLE.match(line.text)), "").startswith("# ")


def _with_neighbours(text: str, label: PageHeader) -> PageHeader:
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
    return PageHeader(start, end, label.target, fields)


def _with_title_above(text: str, label: PageHeader, reach: int) -> PageHeader | None:
    """`reach` is how many lines of prose may stand between the label and a heading that may be a title."""
    lines = [TextLine(label.start, label.end, ""), *islice(lines_before(text, label.start), _LONGEST_PREAMBLE)]
    for lower, line in pairwise(lines):
        if HEADING.match(line.text):
            return None if line.text.startswith("####") else _from(text, line.start, label)
        is_field = line.end == lower.start and ":" in line.text
        if not (is_field or _PREAMBLE.match(line.text)):
            reach -= 1
        if reach < 0 or RULE.fullmatch(line.text) or line.text.startswith("```") or _ANY_LABEL.fullmatch(line.text):
            break
    return None


def _at_one_level(headers: list[PageHeader | None]) -> list[PageHeader]:
    """A label under a deeper heading is a page's own text."""
    level = commonest(header.kept.split()[0] for header in headers if header)
    return [header for header in headers if header and len(header.kept.split()[0]) <= len(level)]
