"""Gives each page of one full text the address that it belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.site.decoding import NOT_FOUND_TITLE, SHORT_PAGE
from docshelf_core.sources.site.fulltext.pairing import by_order_alone, pair
from docshelf_core.sources.site.fulltext.raw_pages import RawPage, cut_at_rule, title_key
from docshelf_core.sources.site.fulltext.split import split
from docshelf_core.sources.site.index import ListedPage

Resolve = Callable[[str], str | None]  # From a link to the site's own address, if it is one.


@dataclass
class AddressedPages:
    """A full text's pages in order, each with its address if that is sure."""

    pages: list[tuple[RawPage, str | None]] = field(default_factory=list)
    doubtful: set[str] = field(default_factory=set)  # Addresses whose text may be another page's, or end too early.


class _Targets:
    """What the addresses and file names in a full text mean."""

    def __init__(self, entries: Sequence[ListedPage], resolve: Resolve, key: Callable[[str], str]) -> None:
        self.own, self.listed, self._key = cache(resolve), cache(self._listed), key
        self._by_key = {key(entry.url): entry for entry in entries}
        self._by_path = {_path(entry_key): entry for entry_key, entry in self._by_key.items()}
        self._by_tail: dict[str, list[ListedPage]] = defaultdict(list)
        for path, entry in self._by_path.items():
            parts = path.split("/")
            for depth in range(1, min(len(parts), 8) + 1):
                self._by_tail["/".join(parts[-depth:])].append(entry)

    def listed_titles(self, target: str) -> list[str]:
        return [entry.title for entry in self.listed(target)]

    def _listed(self, target: str) -> list[ListedPage]:
        """The listed pages that it may be. A file name has no folder to go by, and a build may name another host."""
        url = self.own(target) if _is_address(target) else None
        if url:
            return [self._by_key[self._key(url)]] if self._key(url) in self._by_key else []
        inside = target.partition("://")[2].partition("/")[2] if "://" in target else target
        path = _path(page_key("//host/" + inside.partition("?")[0]))
        if "://" in target:
            return [self._by_path[path]] if path and path in self._by_path else []
        shorter = path.partition("/")[2]  # The file docs/guide/setup.md is published as guide/setup.
        return self._by_tail.get(path) or (self._by_tail.get(shorter, []) if shorter else [])


def address_pages(
    text: str, entries: Sequence[ListedPage], resolve: Resolve, key: Callable[[str], str]
) -> AddressedPages:
    targets = _Targets(entries, resolve, key)
    pages = split(text, [entry.title for entry in entries], targets.listed_titles)
    pages = [page for page in pages if not _is_error_page(page)]
    pages = _without_dividers(pages, {title_key(entry.title) for entry in entries})
    urls = _stated_addresses(pages, targets, has_index=bool(entries))
    claimed = set(urls.values())
    free = [entry for entry in entries if entry.url not in claimed]
    # Where pages state their addresses, the text before the first of them is the site's introduction.
    has_introduction = bool(urls) and pages[0].guessed
    loose = [page for page in (pages[1:] if has_introduction else pages) if page not in urls]
    pairs = pair(loose, free)
    urls |= {loose[page]: free[entry].url for page, entry in pairs.items()}

    claimed = set(urls.values())
    following = {entry.url: after.url for entry, after in pairwise(entries)}
    result = AddressedPages(doubtful={entry.url for entry in by_order_alone(pairs, loose, free)})
    for page, after in zip(pages, [*pages[1:], None], strict=False):
        url = urls.get(page)
        result.pages.append((page, url))
        if url and after and after.guessed and after not in urls:
            result.doubtful.add(url)
        if url and page.guessed and not page.lift and following.get(url, url) not in claimed:
            # The next listed page was not found, and may be here without a title.
            result.doubtful.add(url)
            result.pages += [(tail, None) for tail in cut_at_rule(page)]
    return result


def _stated_addresses(pages: list[RawPage], targets: _Targets, *, has_index: bool) -> dict[RawPage, str]:
    listed = {page: [entry.url for entry in targets.listed(page.target)] for page in pages if page.target}
    claims = Counter(url for urls in listed.values() for url in urls)
    trusts_paths = not has_index or bool(claims)
    addresses = {}
    for page, urls in listed.items():
        own = targets.own(page.target) if _is_address(page.target) else None
        if len(urls) == 1 and (own or claims[urls[0]] == 1):
            addresses[page] = urls[0]
        elif own and (trusts_paths or "://" in page.target):
            addresses[page] = own
    return addresses


def _without_dividers(pages: list[RawPage], listed_titles: set[str]) -> list[RawPage]:
    """A heading with nothing under it names the section of the pages that follow, unless it is a listed page."""
    uses = Counter(title_key(page.title) for page in pages)
    kept, section = [], ""
    for page in pages:
        key = title_key(page.title)
        if page.guessed and page.is_bare and not (key in listed_titles and uses[key] == 1) and len(pages) > 1:
            section = page.title
        else:
            page.section = section
            kept.append(page)
    return kept


def _is_error_page(page: RawPage) -> bool:
    named = bool(re.search(r"/404(?:/|/index\.md|\.html|\.md)?$", page.target))
    return named and len(page.body) < SHORT_PAGE and bool(NOT_FOUND_TITLE.fullmatch(page.title))


def _is_address(target: str) -> bool:
    return target.startswith("/") or "://" in target


def _path(key: str) -> str:
    return key.partition("/")[2]
