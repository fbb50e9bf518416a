"""Puts the pieces of one full text under the addresses that they belong to."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.site.answers import NOT_FOUND_TITLE, SHORT_PAGE
from docshelf_core.sources.site.catalog import Listing, resolve
from docshelf_core.sources.site.fulltext.pairing import by_order_alone, pair
from docshelf_core.sources.site.fulltext.pieces import Piece, cut_at_rule, title_key
from docshelf_core.sources.site.fulltext.split import split
from docshelf_core.sources.site.index import Entry
from docshelf_core.sources.site.place import Place


@dataclass
class Placed:
    pieces: list[tuple[Piece, str | None]] = field(default_factory=list)  # each with its address, if that is sure
    doubtful: set[str] = field(
        default_factory=set
    )  # addresses whose piece may be another page's, or end in the wrong place


class _Targets:
    """What the addresses and file names in a full text mean."""

    def __init__(self, place: Place, listing: Listing, entries: Sequence[Entry]) -> None:
        self.own = cache(lambda target: resolve(place, listing, target))
        self._key = place.key
        self._by_key = {self._key(entry.url): entry.url for entry in entries}
        self._by_path = {_path(key): url for key, url in self._by_key.items()}
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        for path, url in self._by_path.items():
            parts = path.split("/")
            for depth in range(1, min(len(parts), 8) + 1):
                self._by_tail["/".join(parts[-depth:])].append(url)

    def listed(self, target: str) -> list[str]:
        """The listed pages that it may be. A file name has no folder to go by, and a build may name another host."""
        if _is_address(target) and (url := self.own(target)):
            return [self._by_key[key]] if (key := self._key(url)) in self._by_key else []
        inside = (target.split("/", 3)[3:] or [""])[0] if "://" in target else target
        path = _path(page_key("//host/" + inside.partition("?")[0]))
        if "://" in target:
            return [self._by_path[path]] if path and path in self._by_path else []
        shorter = path.partition("/")[2]  # docs/guide/setup.md is published as guide/setup
        return self._by_tail.get(path) or (self._by_tail.get(shorter, []) if shorter else [])


def place_pieces(text: str, place: Place, listing: Listing, entries: Sequence[Entry]) -> Placed:
    targets = _Targets(place, listing, entries)
    pieces = split(text, [entry.title for entry in entries], lambda target: bool(targets.listed(target)))
    pieces = [piece for piece in pieces if not _is_error_page(piece)]
    pieces = _without_dividers(pieces, {title_key(entry.title) for entry in entries})
    urls = _stated_addresses(pieces, targets, has_index=bool(entries))
    claimed = set(urls.values())
    free = [entry for entry in entries if entry.url not in claimed]
    # Where pages state their addresses, the text before the first of them is the site's introduction.
    loose = [piece for piece in pieces[bool(urls and pieces[0].guessed) :] if piece not in urls]
    pairs = pair(loose, free)
    urls |= {loose[piece]: free[entry].url for piece, entry in pairs.items()}

    claimed = set(urls.values())
    following = {entry.url: after.url for entry, after in pairwise(entries)}
    placed = Placed(doubtful={entry.url for entry in by_order_alone(pairs, loose, free)})
    for piece, after in zip(pieces, [*pieces[1:], None], strict=False):
        url = urls.get(piece)
        placed.pieces.append((piece, url))
        if url and after and after.guessed and after not in urls:
            placed.doubtful.add(url)
        if url and piece.guessed and not piece.lift and following.get(url, url) not in claimed:
            # The next listed page was not found, and may be here without a title.
            placed.doubtful.add(url)
            placed.pieces += [(tail, None) for tail in cut_at_rule(piece)]
    return placed


def _stated_addresses(pieces: list[Piece], targets: _Targets, *, has_index: bool) -> dict[Piece, str]:
    listed = {piece: targets.listed(piece.target) for piece in pieces if piece.target}
    claims = Counter(url for urls in listed.values() for url in urls)
    trusts_paths = not has_index or bool(claims)
    addresses = {}
    for piece, urls in listed.items():
        own = targets.own(piece.target) if _is_address(piece.target) else None
        if len(urls) == 1 and (own or claims[urls[0]] == 1):
            addresses[piece] = urls[0]
        elif own and (trusts_paths or "://" in piece.target):
            addresses[piece] = own
    return addresses


def _without_dividers(pieces: list[Piece], listed_titles: set[str]) -> list[Piece]:
    """A heading with nothing under it names the section of the pages that follow, unless it is a listed page."""
    uses = Counter(title_key(piece.title) for piece in pieces)
    pages, section = [], ""
    for piece in pieces:
        key = title_key(piece.title)
        if piece.guessed and piece.is_bare and not (key in listed_titles and uses[key] == 1) and len(pieces) > 1:
            section = piece.title
        else:
            piece.section = section
            pages.append(piece)
    return pages


def _is_error_page(piece: Piece) -> bool:
    named = bool(re.search(r"/404(?:/|/index\.md|\.html|\.md)?$", piece.target))
    return named and len(piece.body) < SHORT_PAGE and bool(NOT_FOUND_TITLE.fullmatch(piece.title))


def _is_address(target: str) -> bool:
    return target.startswith("/") or "://" in target


def _path(key: str) -> str:
    return key.partition("/")[2]
