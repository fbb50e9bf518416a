"""The migration guides and changelog entries in a pack, each with the version that it leads to."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from docshelf_core.formats.markdown.document import Document, Heading
from docshelf_core.history.announcements import CHANGE_WORDS, announced
from docshelf_core.packs.derived import per_pack
from docshelf_core.packs.pack import Pack
from docshelf_core.search.topics import terms_of
from docshelf_core.sources.base import PageInfo
from docshelf_core.versions import Version

_CARD_CHARS = 800
_LINK = re.compile(r"\]\((\w++://[^()\[\]\s]++)")


@dataclass
class ReleaseNotes:
    """A page or a section about the changes in one version."""

    version: Version
    page: PageInfo
    anchor: str  # It is empty for a whole page.
    parts: list[str]  # Its text, cut at each heading.

    @cached_property
    def _terms(self) -> list[frozenset[str]]:
        return [frozenset(terms_of(part)) for part in self.parts]

    def about(self, terms: set[str]) -> str:
        """The parts that hold all these terms, under the first part's heading. Empty if none does."""
        if not terms:
            return "".join(self.parts)
        kept = [part for part, held in zip(self.parts, self._terms, strict=True) if terms <= held]
        if kept and kept[0] is not self.parts[0]:
            kept.insert(0, self.parts[0].partition("\n")[0] + "\n\n")
        return "".join(kept)


@per_pack
def releases(pack: Pack) -> list[ReleaseNotes]:
    """Oldest first; of one version, its guide before its changelog entry."""
    found = [release for number, page in enumerate(pack.pages) for release in _on_page(pack, number, page)]
    return sorted(found, key=lambda release: (release.version, bool(release.anchor)))


def _on_page(pack: Pack, number: int, page: PageInfo) -> Iterator[ReleaseNotes]:
    among_changes = bool(CHANGE_WORDS.search(f"{page.title} {page.section} {page.path}"))
    document = pack.document(number)
    titles = [page.title, document.title] if _has_title(document) else []
    versions = (announced(title, among_changes=among_changes, is_page=True) for title in titles)
    whole = next(filter(None, versions), None)
    entries = list(_entries(document, among_changes))
    # "Changelog for 3.x" holds many releases, while a guide to 3.0 may name other products' versions.
    own = [entry for entry in entries if whole and entry[0].text.startswith(whole.text.rstrip("x*").rstrip(".") + ".")]
    if whole and not document.text:
        yield ReleaseNotes(whole, page, "", [f"# {page.title}\n\n(Its text is not loaded; try read_doc.)\n"])
    elif whole and (len(own) < 2 or len(own) < len(entries)):
        yield ReleaseNotes(whole, page, "", _parts(document, 0, len(document.text)))
    else:
        for version, heading, end in entries:
            parts = _parts(document, heading.start, end)
            if not (len(parts) == 1 and _is_card(pack, parts[0], number)):
                yield ReleaseNotes(version, page, heading.anchor, parts)


def _has_title(document: Document) -> bool:
    """False for a changelog whose every entry is a top heading, so that the first does not stand for the page."""
    tops = [heading.title for heading in document.headings if heading.level == 1]
    return sum(announced(title, among_changes=True) is not None for title in tops[:2]) < 2


def _is_card(pack: Pack, section: str, number: int) -> bool:
    """A heading that links to the page which has the text."""
    link = _LINK.search(section.partition("\n")[0])
    return link is not None and len(section) < _CARD_CHARS and pack.find(link[1]) not in {None, number}


def _entries(document: Document, among_changes: bool) -> Iterator[tuple[Version, Heading, int]]:
    """Each heading that announces a version, with the end of its section."""
    current: tuple[Version, Heading] | None = None
    changes_level = 0 if among_changes else 7  # Headings deeper than this level are among changes.
    for position, heading in enumerate(document.headings):
        if heading.level <= changes_level:
            changes_level = heading.level if CHANGE_WORDS.search(heading.title) else 7
        version = announced(heading.title, among_changes=heading.level > changes_level)
        if position == 0 and heading.level == 1 and _has_title(document):
            continue
        # Some changelogs put patch releases a level below the others.
        is_entry = version and (not current or heading.level <= current[1].level or _is_related(version, current[0]))
        if current and (is_entry or heading.level <= current[1].level):
            yield *current, heading.start
            current = None
        if version and is_entry:
            current = version, heading
    if current:
        yield *current, len(document.text)


def _is_related(inner: Version, outer: Version) -> bool:
    """A release of the same product, and not a dependency's version named inside an entry."""
    return inner != outer and inner.text.count(".") > 1 and abs(inner.numbers[0] - outer.numbers[0]) <= 1


def _parts(document: Document, start: int, end: int) -> list[str]:
    headings, place = document.headings, attrgetter("start")
    inside = headings[bisect_right(headings, start, key=place) : bisect_left(headings, end, key=place)]
    cuts = [start, *map(place, inside), end]
    return [document.text[first:last] for first, last in pairwise(cuts)]
