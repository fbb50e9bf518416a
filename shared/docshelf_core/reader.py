"""From a page reference to its text: the live page where there is one, else the pack's copy."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from docshelf_core.build.cache import PackCache
from docshelf_core.errors import BadInput, NotFound, SourceError, one_line
from docshelf_core.formats.markdown.document import Document
from docshelf_core.job import Job
from docshelf_core.packs.store import IndexedSource
from docshelf_core.sources.base import PageInfo, Source

Place = tuple[Source, str]
_LIVE_SECONDS_WITH_COPY = 5.5  # just longer than the page cache waits before it gives its own stale copy
_LIVE_SHARE = 0.7  # of the time left, so that the pack's copy can still be fetched after a slow page


class Reading(NamedTuple):
    source: Source
    info: PageInfo
    document: Document
    checked_at: float
    stale: str = ""  # why it could not be confirmed
    changed_at: float | None = None  # when its text was last seen to change
    anchor: str = ""  # what the reference had after "#"


class Reader:
    def __init__(self, packs: PackCache, job: Job, open_source: Callable[[Source], IndexedSource]) -> None:
        self._packs, self._job, self._open = packs, job, open_source

    def read(self, reference: str, sources: list[Source]) -> Reading:
        page, _, anchor = reference.strip().strip("<>").partition("#")
        found = places(page, sources)
        if not found:
            raise BadInput(_refusal(page, sources))
        place = found[0] if len(found) == 1 else self._choose(page, found)
        return self.read_page(*place)._replace(anchor=anchor)

    def _choose(self, reference: str, candidates: list[Place]) -> Place:
        """Of the pages that a partial reference may mean, the one that a source lists."""
        for indexed_of in (self._packs.held, self._open):
            listed: dict[str, Place] = {}
            for source, address in candidates:
                with suppress(SourceError):
                    if (indexed := indexed_of(source)) and indexed.pack.find(address) is not None:
                        listed.setdefault(source.id, (source, address))
            addresses = list(dict.fromkeys(address for _, address in listed.values()))
            if len(addresses) > 1:
                raise BadInput(f'"{one_line(reference)}" fits several pages; pass one of: {" or ".join(addresses[:8])}')
            if listed:
                return next(iter(listed.values()))
        return candidates[0]

    def read_page(self, source: Source, address: str) -> Reading:
        held = self._packs.held(source)
        failure = None
        try:
            if live := self._live(source, address, held):
                return live
        except SourceError as error:
            failure = error
        try:
            indexed = self._open(source)
        except SourceError as error:
            raise failure or error from None
        number = indexed.pack.find(address)
        if number is not None and indexed.pack.has_text(number):
            pack = indexed.pack
            return Reading(source, pack.info(number), pack.document(number), indexed.head.checked_at, indexed.stale)
        now_listed, _ = _entry(indexed, address)
        try:
            if now_listed != _entry(held, address)[0] and (live := self._live(source, address, indexed)):
                return live
        except SourceError as error:
            failure = error
        if failure and failure.kind == "unreachable":
            raise failure
        if failure and now_listed:
            advice = "The index lists it, but the site does not serve it; search_docs may find the topic elsewhere."
            raise SourceError(f"{str(failure).rstrip('.')}. {advice}", failure.kind, failure.status)
        raise NotFound(_not_found(indexed, address, failure, empty=now_listed is not None))

    def _live(self, source: Source, address: str, indexed: IndexedSource | None) -> Reading | None:
        _, packed = _entry(indexed, address)
        job = self._job.within(_LIVE_SECONDS_WITH_COPY if packed else self._job.remaining() * _LIVE_SHARE)
        if indexed and indexed.head.changed_at > job.fresh_after:
            job = replace(job, fresh_after=indexed.head.changed_at)
        live = source.live(address, indexed.pack if indexed else None, job)
        return live and Reading(source, *live.page, live.checked_at, live.stale, live.changed_at)


def _entry(indexed: IndexedSource | None, address: str) -> tuple[PageInfo | None, bool]:
    number = indexed.pack.find(address) if indexed else None
    return (
        (indexed.pack.info(number), indexed.pack.has_text(number)) if indexed and number is not None else (None, False)
    )


def places(reference: str, sources: list[Source]) -> list[Place]:
    """Where a reference may point, best first. An address under some sources' roots is the deepest one's."""
    if owners := [source for source in sources if reference.startswith(source.root)]:
        owner = max(owners, key=lambda source: len(source.root))
        if own := [(owner, address) for address in owner.locate(reference, {}) if address.startswith(owner.root)]:
            return own
    found: dict[str, list[Source]] = {}
    for source in sources:
        try:
            for address in source.locate(reference, {}):
                found.setdefault(address, []).append(source)
        except ValueError:  # not a URL at all
            return []
    rooted, outside = [], []
    for address, claimants in found.items():
        if owners := [source for source in claimants if address.startswith(source.root)]:
            rooted.append((max(owners, key=lambda source: len(source.root)), address))
        else:
            outside += [(source, address) for source in claimants]
    return rooted + outside


def _refusal(reference: str, sources: list[Source]) -> str:
    roots = dict.fromkeys(f"{parts.scheme}://{parts.netloc}" for parts in (urlsplit(each.root) for each in sources))
    # Whatever stands before an @ may be a password, which is not repeated.
    shown = one_line(reference.rpartition("@")[2])
    return (
        f'Cannot read "{shown}": only pages of the configured sources can be read ({", ".join(list(roots)[:10])}), '
        "without credentials or another port. The operator can allow another host with `allow_hosts` in docshelf.toml."
    )


def _not_found(indexed: IndexedSource, address: str, failure: SourceError | None, *, empty: bool) -> str:
    if empty:
        return f"{one_line(address, 300)} is listed, but has no text. Use search_docs to find another page."
    from rapidfuzz import fuzz, process

    urls = [page.url for page in indexed.pack.pages]
    skip = len(indexed.source.root)
    near = process.extract(address[skip:], [url[skip:] for url in urls], scorer=fuzz.ratio, limit=3, score_cutoff=60)
    nearest = f" Nearest pages: {' or '.join(urls[position] for _, _, position in near)}" if near else ""
    reason = str(failure).rstrip(".") if failure else f"No page {one_line(address, 300)} in {indexed.source.id}"
    return f"{reason}. Find addresses with search_docs or list_docs.{nearest}"
