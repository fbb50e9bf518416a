"""Which listed page each piece without an address is. When unsure, it is none."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from docshelf_core.sources.addresses import last_name
from docshelf_core.sources.site.fulltext.pieces import Piece, title_key
from docshelf_core.sources.site.index import Entry

_IN_ORDER = 0.9  # the share of titles in the index's order that makes a title out of order suspect
_LINK_TARGET = re.compile(r"\]\([^()]*+\)")
_LONGEST_GAP = 50


def pair(pieces: Sequence[Piece], entries: Sequence[Entry]) -> dict[int, int]:
    """Positions of pieces, each with the position of its entry.

    Titles that both sides have once are the landmarks. The rest is settled in the gaps between them.
    """
    piece_titles = [title_key(piece.title) for piece in pieces]
    entry_titles = [title_key(entry.title) for entry in entries]
    unique = dict(_same_titles(piece_titles, entry_titles, range(len(pieces)), range(len(entries)), most=1))
    pairs = _longest_ordered(unique)
    if len(pairs) < _IN_ORDER * len(unique):
        rest = sorted(set(range(len(entries))) - set(unique.values()))
        return unique | _only_fits(_described_by, pieces, entries, sorted(set(range(len(pieces))) - set(unique)), rest)
    for own, listed in list(_gaps(pairs, len(pieces), len(entries))):
        pairs |= _longest_ordered(dict(_same_titles(piece_titles, entry_titles, own, listed, most=len(pieces))))
    for sign in (_described_by, _named_like):
        for own, listed in list(_gaps(pairs, len(pieces), len(entries))):
            pairs |= _longest_ordered(_only_fits(sign, pieces, entries, own, listed))
    taken = set(pairs.values())
    moved = {piece: entry for piece, entry in unique.items() if piece not in pairs and entry not in taken}
    gaps = list(_gaps(pairs, len(pieces), len(entries)))
    even = [(own, listed) for own, listed in gaps if len(own) == len(listed)]
    # Where titles often differ but the counts agree, the index has labels of its own, and position is evidence.
    if len(even) >= 3 * max(1, len(gaps) - len(even)) and not moved:
        pairs |= {piece: entry for own, listed in even for piece, entry in zip(own, listed, strict=True)}
    # A title out of place may be a heading inside another page, so it needs the description to agree.
    return pairs | {piece: entry for piece, entry in moved.items() if _described_by(pieces[piece], entries[entry])}


def by_order_alone(pairs: dict[int, int], pieces: Sequence[Piece], entries: Sequence[Entry]) -> Iterator[Entry]:
    """Paired entries whose title repeats, and that neither a description nor landmarks on both sides confirm."""
    titles = [title_key(entry.title) for entry in entries]
    uses, descriptions = Counter(titles), Counter(entry.description for entry in entries)
    landmarks = {(-1, -1), (len(pieces), len(entries))} | {both for both in pairs.items() if uses[titles[both[1]]] == 1}
    for piece, place in pairs.items():
        entry = entries[place]
        if uses[titles[place]] == 1 or {(piece - 1, place - 1), (piece + 1, place + 1)} <= landmarks:
            continue
        if descriptions[entry.description] > 1 or not _described_by(pieces[piece], entry):
            yield entry


def _same_titles(
    piece_titles: list[str], entry_titles: list[str], own: range, listed: range, most: int
) -> Iterator[tuple[int, int]]:
    places: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for piece in own:
        places[piece_titles[piece]][0].append(piece)
    for entry in listed:
        places[entry_titles[entry]][1].append(entry)
    for title, (pieces, entries) in places.items():
        if title and len(pieces) == len(entries) <= most:
            yield from zip(pieces, entries, strict=True)


def _longest_ordered(pairs: dict[int, int]) -> dict[int, int]:
    """The largest part of the pairs in which both sides ascend."""
    tails: list[int] = []
    before: dict[int, int | None] = {}
    for piece in sorted(pairs):
        length = bisect_left(tails, pairs[piece], key=pairs.__getitem__)
        before[piece] = tails[length - 1] if length else None
        tails[length : length + 1] = [piece]
    kept, last = {}, tails[-1] if tails else None
    while last is not None:
        kept[last], last = pairs[last], before[last]
    return kept


def _gaps(pairs: dict[int, int], pieces: int, entries: int) -> Iterator[tuple[range, range]]:
    for (piece, entry), (next_piece, next_entry) in pairwise([(-1, -1), *sorted(pairs.items()), (pieces, entries)]):
        if next_piece > piece + 1 or next_entry > entry + 1:
            yield range(piece + 1, next_piece), range(entry + 1, next_entry)


def _only_fits(
    fits: Callable[[Piece, Entry], bool],
    pieces: Sequence[Piece],
    entries: Sequence[Entry],
    own: Sequence[int],
    listed: Sequence[int],
) -> dict[int, int]:
    """The pairs in which neither side fits anything else."""
    if max(len(own), len(listed)) > _LONGEST_GAP:
        return {}
    found = [(piece, entry) for piece in own for entry in listed if fits(pieces[piece], entries[entry])]
    left, right = [piece for piece, _ in found], [entry for _, entry in found]
    return {piece: entry for piece, entry in found if left.count(piece) == right.count(entry) == 1}


def _described_by(piece: Piece, entry: Entry) -> bool:
    described = title_key(_LINK_TARGET.sub("", entry.description))[:60]
    opening = piece.fields.get("description", "") + piece.body[:800]
    return len(described) >= 20 and described in title_key(_LINK_TARGET.sub("", opening))


def _named_like(piece: Piece, entry: Entry) -> bool:
    """The title is the listed one, or the last part of the page's address."""
    return title_key(piece.title) in {title_key(entry.title), title_key(last_name(entry.url))} - {""}
