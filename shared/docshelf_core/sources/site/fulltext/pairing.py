"""Which listed page each page without an address is. When unsure, it is none."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from docshelf_core.sources.addresses import last_name
from docshelf_core.sources.site.fulltext.raw_pages import RawPage, title_key
from docshelf_core.sources.site.index import ListedPage

_IN_ORDER = 0.9  # When this share of the titles is in the index's order, one out of order is suspect.
_LINK_TARGET = re.compile(r"\]\([^()]*+\)")
_LONGEST_GAP = 50


def pair(pages: Sequence[RawPage], entries: Sequence[ListedPage]) -> dict[int, int]:
    """Positions of pages, each with the position of its entry.

    Titles that both sides have once are the landmarks. The rest is settled in the gaps between them.
    """
    page_titles = [title_key(page.title) for page in pages]
    entry_titles = [title_key(entry.title) for entry in entries]
    unique = dict(_same_titles(page_titles, entry_titles, range(len(pages)), range(len(entries)), most=1))
    pairs = _longest_ordered(unique)
    if len(pairs) < _IN_ORDER * len(unique):
        rest = sorted(set(range(len(entries))) - set(unique.values()))
        return unique | _only_fits(_described_by, pages, entries, sorted(set(range(len(pages))) - set(unique)), rest)
    for own, listed in list(_gaps(pairs, len(pages), len(entries))):
        pairs |= _longest_ordered(dict(_same_titles(page_titles, entry_titles, own, listed, most=len(pages))))
    for sign in (_described_by, _named_like):
        for own, listed in list(_gaps(pairs, len(pages), len(entries))):
            pairs |= _longest_ordered(_only_fits(sign, pages, entries, own, listed))
    taken = set(pairs.values())
    moved = {page: entry for page, entry in unique.items() if page not in pairs and entry not in taken}
    gaps = list(_gaps(pairs, len(pages), len(entries)))
    even = [(own, listed) for own, listed in gaps if len(own) == len(listed)]
    # Where titles often differ but the counts agree, the index has labels of its own, and position is evidence.
    if len(even) >= 3 * max(1, len(gaps) - len(even)) and not moved:
        pairs |= {page: entry for own, listed in even for page, entry in zip(own, listed, strict=True)}
    # A title out of place may be a heading inside another page, so it needs the description to agree.
    return pairs | {page: entry for page, entry in moved.items() if _described_by(pages[page], entries[entry])}


def by_order_alone(
    pairs: dict[int, int], pages: Sequence[RawPage], entries: Sequence[ListedPage]
) -> Iterator[ListedPage]:
    """Paired entries whose title repeats, and that neither a description nor landmarks on both sides confirm."""
    titles = [title_key(entry.title) for entry in entries]
    uses, descriptions = Counter(titles), Counter(entry.description for entry in entries)
    landmarks = {(-1, -1), (len(pages), len(entries))} | {both for both in pairs.items() if uses[titles[both[1]]] == 1}
    for page, place in pairs.items():
        entry = entries[place]
        if uses[titles[place]] == 1 or {(page - 1, place - 1), (page + 1, place + 1)} <= landmarks:
            continue
        if descriptions[entry.description] > 1 or not _described_by(pages[page], entry):
            yield entry


def _same_titles(
    page_titles: list[str], entry_titles: list[str], own: range, listed: range, most: int
) -> Iterator[tuple[int, int]]:
    places: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for page in own:
        places[page_titles[page]][0].append(page)
    for entry in listed:
        places[entry_titles[entry]][1].append(entry)
    for title, (pages, entries) in places.items():
        if title and len(pages) == len(entries) <= most:
            yield from zip(pages, entries, strict=True)


def _longest_ordered(pairs: dict[int, int]) -> dict[int, int]:
    """The largest part of the pairs in which both sides ascend."""
    tails: list[int] = []
    before: dict[int, int | None] = {}
    for page in sorted(pairs):
        length = bisect_left(tails, pairs[page], key=pairs.__getitem__)
        before[page] = tails[length - 1] if length else None
        tails[length : length + 1] = [page]
    kept, last = {}, tails[-1] if tails else None
    while last is not None:
        kept[last], last = pairs[last], before[last]
    return kept


def _gaps(pairs: dict[int, int], pages: int, entries: int) -> Iterator[tuple[range, range]]:
    for (page, entry), (next_page, next_entry) in pairwise([(-1, -1), *sorted(pairs.items()), (pages, entries)]):
        if next_page > page + 1 or next_entry > entry + 1:
            yield range(page + 1, next_page), range(entry + 1, next_entry)


def _only_fits(
    fits: Callable[[RawPage, ListedPage], bool],
    pages: Sequence[RawPage],
    entries: Sequence[ListedPage],
    own: Sequence[int],
    listed: Sequence[int],
) -> dict[int, int]:
    """The pairs in which neither side fits anything else."""
    if max(len(own), len(listed)) > _LONGEST_GAP:
        return {}
    found = [(page, entry) for page in own for entry in listed if fits(pages[page], entries[entry])]
    left, right = [page for page, _ in found], [entry for _, entry in found]
    return {page: entry for page, entry in found if left.count(page) == right.count(entry) == 1}


def _described_by(page: RawPage, entry: ListedPage) -> bool:
    described = title_key(_LINK_TARGET.sub("", entry.description))[:60]
    opening = page.fields.get("description", "") + page.body[:800]
    return len(described) >= 20 and described in title_key(_LINK_TARGET.sub("", opening))


def _named_like(page: RawPage, entry: ListedPage) -> bool:
    """The title is the listed one, or the last part of the page's address."""
    return title_key(page.title) in {title_key(entry.title), title_key(last_name(entry.url))} - {""}
