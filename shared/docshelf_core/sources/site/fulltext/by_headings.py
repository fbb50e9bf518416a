"""Pages that only a heading marks, perhaps after a rule. The index's titles tell which headings those are."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from docshelf_core.formats.markdown.article import plain_label
from docshelf_core.formats.markdown.fences import FenceLine
from docshelf_core.sources.site.fulltext.raw_pages import RULE, CodeTracker, RawPage, lines_before, raw_page, title_key

_TOP_HEADING = re.compile(r"\n(#{1,3})[ \t]++(\S.*)")
_MOST = 0.7
_LONG_PAGE = 100_000  # Characters. A text with one H1 that is longer is cut at its H2s.


class _TitleCandidate(NamedTuple):
    start: int
    level: int
    key: str
    ruled: bool  # A rule comes before it.
    spaced: bool  # Blank lines surround it.


class HeadingSplitter:
    """Finds which level of heading holds the pages' titles, and cuts the text there."""

    def __init__(self, text: str, fence_lines: list[FenceLine], titles: Sequence[str]) -> None:
        self._text, self._fence_lines = text, fence_lines
        self._titles = [title_key(title) for title in titles]
        self._places = {key: place for place, key in enumerate(self._titles)}
        self._all = [self._describe(found) for found in _TOP_HEADING.finditer("\n" + text)]
        fences = CodeTracker(fence_lines)
        self._clear = [heading for heading in self._all if not fences.inside(heading.start) or fences.left_open()]

    def listed(self, level: int) -> int:
        """How many of the index's titles are headings of a level."""
        return len({heading.key for heading in self._clear if heading.level == level} & self._places.keys())

    def split(self) -> list[RawPage]:
        level, ruled = self._style()
        starts = self._starts(level, ruled)
        pages = [raw_page(self._text[: starts[0] if starts else None], guessed=True)]
        for start, end in zip(starts, [*starts[1:], len(self._text)], strict=False):
            pages.append(raw_page(self._text[start:end], guessed=True))
            pages[-1].ruled = ruled
        return pages

    def _describe(self, found: re.Match[str]) -> _TitleCandidate:
        start = found.start()
        before = next(lines_before(self._text, start), None)
        ruled = bool(before and RULE.fullmatch(before.text))
        spaced = (not before or before.end < start) and self._text.startswith("\n\n", found.end() - 1)
        return _TitleCandidate(start, len(found[1]), title_key(plain_label(found[2])), ruled, spaced)

    def _style(self) -> tuple[int, bool]:
        """The level of the pages' titles, and whether a rule comes before each."""
        at = {level: [heading for heading in self._clear if heading.level == level] for level in (1, 2, 3)}
        level = max(at, key=self.listed)
        if self.listed(level) >= max(len(at[1]) / 2, min(2, len(self._places)), 1):
            separated = {heading.key for heading in at[level] if heading.ruled} & self._places.keys()
            return level, len(separated) >= max(_MOST * (self.listed(level) - 1), 1)
        ruled = {level: sum(heading.ruled for heading in at[level]) for level in at}
        if len(at[1]) > 2 or (len(at[1]) == 2 and max(ruled[2], ruled[3]) < 2):
            return 1, ruled[1] >= _MOST * (len(at[1]) - 1)
        level = max((2, 3), key=lambda level: ruled[level])
        if ruled[level]:
            return level, True
        return (2 if len(self._text) > _LONG_PAGE or self._text.lstrip().startswith("## ") else 1), False

    def _starts(self, level: int, ruled: bool) -> list[int]:
        fences, starts, expected = CodeTracker(self._fence_lines), [], 0
        uses = Counter(heading.key for heading in self._all if heading.level == level and (heading.ruled or not ruled))
        opens_section = True  # The first page of the text, or of a section, has no rule before it.
        for heading in self._all:
            is_next = heading.level == level and self._titles[expected : expected + 1] == [heading.key]
            if heading.level > level:
                continue
            if fences.inside(heading.start) and not (
                (heading.ruled if ruled else heading.spaced)
                and (fences.left_open() or (is_next and uses[heading.key] == 1))
            ):
                continue
            if opens_section or heading.ruled or not ruled or (is_next and not uses[heading.key]):
                starts.append(heading.start)
                fences.close()
                opens_section = heading.level < level
                expected = expected + 1 if is_next else self._places.get(heading.key, expected - 1) + 1
        return starts
