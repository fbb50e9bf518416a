"""Chooses how a full text marks its pages, from what it and its index show."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence

from docshelf_core.sources.site.fulltext.by_headings import HeadingSplitter
from docshelf_core.sources.site.fulltext.by_labels import (
    labellings,
    listed_address_lines,
    outside_code,
    split_at_marks,
)
from docshelf_core.sources.site.fulltext.by_wrappers import split_by_wrappers
from docshelf_core.sources.site.fulltext.headers import ListedTitles, PageHeader, opens_page
from docshelf_core.sources.site.fulltext.raw_pages import (
    H1,
    CodeTracker,
    RawPage,
    code_lines,
    commonest,
    raw_page,
    title_key,
    trim,
)

_SOME = 0.3
_UNDERLINE = re.compile(r"\n={3,}+[ \t]*+(?=\n)")
_UNDERLINED = re.compile(r"(?:\A\n?|\n\n)(\w(?:(?!://).){0,100})\Z")
_SUBHEADING = re.compile(r"\n(#{2,6}) ")
_SITE_NAME = re.compile(r" [·|–—-] [^·|–—]{1,60}$")
_FRONT_PAGE_LINE = re.compile(r"\s*+(?:$|#|>|<SYSTEM>|---|(?:[-*+]|\d++\.) ++\[)")


def split(text: str, titles: Sequence[str] = (), listed: ListedTitles = lambda _: ()) -> list[RawPage]:
    """`titles` are the index's, in order, and `listed` gives those that an address or file name has there."""
    pages = split_by_wrappers(text) or _split_unwrapped(text, titles, listed)
    pages = [page for page in pages if page.body or page.target or page.title]
    if pages and pages[0].guessed and _only_introduces(pages[0], titles):
        del pages[0]
    _settle_lifts(pages)
    _drop_site_name(pages)
    return pages


def _split_unwrapped(text: str, titles: Sequence[str], listed: ListedTitles) -> list[RawPage]:
    lines, keys = code_lines(text), set(map(title_key, titles))
    h1s, underlined = _h1s(text, CodeTracker(lines)), _underlined_titles(text, CodeTracker(lines), keys)
    if len(underlined) > len(h1s):
        text = _with_h1s(text, underlined)
        lines = code_lines(text)
        h1s = _h1s(text, CodeTracker(lines))

    def best_of(ways: Iterable[list[PageHeader]]) -> tuple[list[PageHeader], bool]:
        """The labels that name the most listed pages, or else the most pages, and whether any of them is listed."""
        best: list[PageHeader] = []
        best_merit = (0, 0, 0)
        for way in ways:
            marks = outside_code(way, CodeTracker(lines), lambda name: title_key(name) in keys or bool(listed(name)))
            targets = {mark.target for mark in marks if mark.target}
            count = sum(bool(listed(target)) for target in targets)
            merit = (count, len(marks) + len(targets), sum(len(mark.fields) for mark in marks))
            confirmed = count >= max(_SOME * min(max(len(marks), len(h1s)), len(titles)), 1)
            if merit > best_merit and (confirmed or _look_like_pages(text, marks, h1s)):
                best, best_merit = marks, merit
        return best, best_merit[0] > 0

    marks, are_listed = best_of(labellings(text, listed))
    if not are_listed:
        headings = HeadingSplitter(text, lines, titles)
        titled = max(map(headings.listed, (1, 2, 3)))
        if titles:
            # A full text may hold only some of the listed pages, and its H1s then tell how many.
            page_count = max(titled, min(len(titles), len(h1s))) if len(h1s) > 2 else len(titles)
            ways = listed_address_lines(text, listed, page_count)
            marks, are_listed = best_of([marks, *(way for way in ways if _fit_titles(text, way, listed, keys, titled))])
        if not are_listed and (not marks or titled > len(marks)):
            return headings.split()
    return _with_unlabelled(split_at_marks(text, marks), titles)


def _fit_titles(text: str, marks: list[PageHeader], listed: ListedTitles, keys: set[str], titled: int) -> bool:
    """Whether labels cut the text into pages of their own titles. Lines that link to other pages do not."""
    right = wrong = 0
    for page in split_at_marks(text, marks)[1:] if marks else ():
        if title_key(page.title) in map(title_key, listed(page.target)):
            right += 1
        elif title_key(page.title) in keys:
            wrong += 1
    return wrong <= len(marks) / 10 and right >= titled / 2


def _h1s(text: str, fences: CodeTracker) -> list[int]:
    return [found.start() for found in H1.finditer("\n" + text) if not fences.inside(found.start())]


def _underlined_titles(text: str, fences: CodeTracker, listed: set[str]) -> list[PageHeader]:
    marks = []
    for line in _UNDERLINE.finditer(text):
        title = _UNDERLINED.search(text, max(0, line.start() - 103), line.start())
        if title:
            marks.append(PageHeader(title.start(1), line.end(), "", {"title": title[1]}))
    return outside_code(marks, fences, lambda title: title_key(title) in listed)


def _with_h1s(text: str, underlined: list[PageHeader]) -> str:
    parts, position = [], 0
    for mark in underlined:
        parts += [text[position : mark.start], "# ", mark.fields["title"]]
        position = mark.end
    return "".join([*parts, text[position:]])


def _look_like_pages(text: str, marks: list[PageHeader], h1s: list[int]) -> bool:
    """Labels that no index confirms must begin with the text, keep pace with its H1s, and stand where pages open."""
    opening = sum(opens_page(text, mark) for mark in marks)
    only_signal = not h1s and not text[: marks[0].start].strip()
    return only_signal or (2 * opening >= max(len(h1s), len(marks)) and bisect_left(h1s, marks[0].start) < 3)


def _with_unlabelled(pages: list[RawPage], titles: Sequence[str]) -> list[RawPage]:
    """Cut off a page that lacks its label, which shows as an H1 with a listed title that no labelled page has."""
    missing = set(map(title_key, titles)) - {title_key(page.title) for page in pages}
    if not missing or len(missing) > len(pages):
        return pages
    result = []
    for page in pages:
        found = [h1.start() for h1 in H1.finditer(page.body) if title_key(h1[1]) in missing]
        fences = CodeTracker(code_lines(page.body) if found else [])
        body, starts = page.body, [start for start in found if not fences.inside(start)]
        page.body = trim(body[: starts[0]]) if starts else body
        ends = [*starts[1:], len(body)]
        result += [page, *(raw_page(body[a:b], guessed=True) for a, b in zip(starts, ends, strict=False))]
    return result


def _only_introduces(page: RawPage, titles: Sequence[str]) -> bool:
    """The site's name, its summary and a table of contents are no page."""
    is_page = titles and title_key(page.title) == title_key(titles[0])
    return not is_page and all(map(_FRONT_PAGE_LINE.match, page.body.split("\n")))


def _settle_lifts(pages: list[RawPage]) -> None:
    """Some generators push a page's headings down with its title, and some only the title. It becomes an H1."""
    pushed: Counter[bool] = Counter()
    for page in pages:
        levels = _SUBHEADING.findall(page.body) if page.lift else []
        if levels:
            pushed[min(map(len, levels)) > page.lift + 1] += 1
    usual = commonest(str(page.lift) for page in pages if not page.is_bare)
    for page in pages:
        if str(page.lift) == usual:
            page.body = page.body[page.lift :]
        if str(page.lift) != usual or pushed[False] > pushed[True]:
            page.lift = 0


def _drop_site_name(pages: list[RawPage]) -> None:
    endings = [ending for page in pages for ending in _SITE_NAME.findall(page.title)]
    ending = commonest(endings)
    if endings.count(ending) > max(2, len(pages) / 2):
        for page in pages:
            page.title = page.title.removesuffix(ending)
