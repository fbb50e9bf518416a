"""Chooses how a full text marks its pages, from what it and its index show."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

from docshelf_core.sources.site.fulltext.by_headings import Headings
from docshelf_core.sources.site.fulltext.by_labels import Mark, labellings, opens_page, outside_code, split_at_marks
from docshelf_core.sources.site.fulltext.by_wrappers import split_by_wrappers
from docshelf_core.sources.site.fulltext.pieces import (
    Fences,
    Piece,
    commonest,
    fence_lines,
    piece_from,
    title_key,
    trim,
)

_SOME = 0.3
_H1 = re.compile(r"\n# ++(\S.*)")
_UNDERLINE = re.compile(r"\n={3,}+[ \t]*+(?=\n)")
_UNDERLINED = re.compile(r"(?:\A\n?|\n\n)(\w(?:(?!://).){0,100})\Z")
_SUBHEADING = re.compile(r"\n(#{2,6}) ")
_SITE_NAME = re.compile(r" [·|–—-] [^·|–—]{1,60}$")
_FRONT_PAGE_LINE = re.compile(r"\s*+(?:$|#|>|<SYSTEM>|---|(?:[-*+]|\d++\.) ++\[)")


def split(text: str, titles: Sequence[str] = (), is_listed: Callable[[str], bool] = lambda _: False) -> list[Piece]:
    """`titles` are the index's, in order, and `is_listed` says whether the index has an address or file name."""
    pieces = split_by_wrappers(text) or _split_unwrapped(text, titles, is_listed)
    pieces = [piece for piece in pieces if piece.body or piece.target or piece.title]
    if pieces and pieces[0].guessed and _only_introduces(pieces[0], titles):
        del pieces[0]
    _settle_lifts(pieces)
    _drop_site_name(pieces)
    return pieces


def _split_unwrapped(text: str, titles: Sequence[str], is_listed: Callable[[str], bool]) -> list[Piece]:
    lines, keys = fence_lines(text), set(map(title_key, titles))
    h1s = _h1s(text, Fences(lines))
    if len(underlined := _underlined_titles(text, Fences(lines), keys)) > len(h1s):
        text = _with_h1s(text, underlined)
        lines = fence_lines(text)
        h1s = _h1s(text, Fences(lines))
    best: list[Mark] = []
    best_merit = (0, 0, 0)
    for candidates in labellings(text):
        marks = outside_code(candidates, Fences(lines), lambda name: title_key(name) in keys or is_listed(name))
        targets = {mark.target for mark in marks if mark.target}
        listed = sum(map(is_listed, targets))
        merit = (listed, len(marks) + len(targets), sum(len(mark.fields) for mark in marks))
        confirmed = listed >= max(_SOME * min(max(len(marks), len(h1s)), len(titles)), 1)
        if merit > best_merit and (confirmed or _look_like_pages(text, marks, h1s)):
            best, best_merit = marks, merit
    if not best_merit[0]:
        headings = Headings(text, lines, titles)
        if not best or max(map(headings.listed, (1, 2, 3))) > len(best):
            return headings.split()
    return _with_unlabelled(split_at_marks(text, best), titles)


def _h1s(text: str, fences: Fences) -> list[int]:
    return [found.start() for found in _H1.finditer("\n" + text) if not fences.inside(found.start())]


def _underlined_titles(text: str, fences: Fences, listed: set[str]) -> list[Mark]:
    found = [
        (title, line.end())
        for line in _UNDERLINE.finditer(text)
        if (title := _UNDERLINED.search(text, max(0, line.start() - 103), line.start()))
    ]
    marks = [Mark(title.start(1), end, "", {"title": title[1]}) for title, end in found]
    return outside_code(marks, fences, lambda title: title_key(title) in listed)


def _with_h1s(text: str, underlined: list[Mark]) -> str:
    parts, position = [], 0
    for mark in underlined:
        parts += [text[position : mark.start], "# ", mark.fields["title"]]
        position = mark.end
    return "".join([*parts, text[position:]])


def _look_like_pages(text: str, marks: list[Mark], h1s: list[int]) -> bool:
    """Labels that no index confirms must begin with the text, keep pace with its H1s, and stand where pages open."""
    opening = sum(opens_page(text, mark) for mark in marks)
    only_signal = not h1s and not text[: marks[0].start].strip()
    return only_signal or (2 * opening >= max(len(h1s), len(marks)) and bisect_left(h1s, marks[0].start) < 3)


def _with_unlabelled(pieces: list[Piece], titles: Sequence[str]) -> list[Piece]:
    """Cut off a page that lacks its label, which shows as an H1 with a listed title that no labelled page has."""
    missing = set(map(title_key, titles)) - {title_key(piece.title) for piece in pieces}
    if not missing or len(missing) > len(pieces):
        return pieces
    result = []
    for piece in pieces:
        found = [h1.start() for h1 in _H1.finditer(piece.body) if title_key(h1[1]) in missing]
        fences = Fences(fence_lines(piece.body) if found else [])
        body, starts = piece.body, [start for start in found if not fences.inside(start)]
        piece.body = trim(body[: starts[0]]) if starts else body
        ends = [*starts[1:], len(body)]
        result += [piece, *(piece_from(body[a:b], guessed=True) for a, b in zip(starts, ends, strict=False))]
    return result


def _only_introduces(piece: Piece, titles: Sequence[str]) -> bool:
    """The site's name, its summary and a table of contents are no page."""
    is_page = titles and title_key(piece.title) == title_key(titles[0])
    return not is_page and all(map(_FRONT_PAGE_LINE.match, piece.body.split("\n")))


def _settle_lifts(pieces: list[Piece]) -> None:
    """Some generators push a page's headings down with its title, and some only the title. It becomes an H1."""
    pushed = Counter(
        min(map(len, levels)) > piece.lift + 1
        for piece in pieces
        if piece.lift and (levels := _SUBHEADING.findall(piece.body))
    )
    usual = commonest(str(piece.lift) for piece in pieces if not piece.is_bare)
    for piece in pieces:
        if str(piece.lift) == usual:
            piece.body = piece.body[piece.lift :]
        if str(piece.lift) != usual or pushed[False] > pushed[True]:
            piece.lift = 0


def _drop_site_name(pieces: list[Piece]) -> None:
    endings = [found[0] for piece in pieces if (found := _SITE_NAME.search(piece.title))]
    ending = commonest(endings)
    if endings.count(ending) > max(2, len(pieces) / 2):
        for piece in pieces:
            piece.title = piece.title.removesuffix(ending)
