"""From a page reference to its text: the live page where there is one, else the pack's copy."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from docshelf_core.build.cache import REFRESH_SECONDS, PackCache
from docshelf_core.errors import AccessDenied, BadInput, NotFound, SourceError, one_line
from docshelf_core.formats.markdown.document import Document
from docshelf_core.job import Job
from docshelf_core.packs.store import IndexedSource
from docshelf_core.sources.base import PageInfo, Routes, Source, listing_in

Candidate = tuple[Source, str]  # A source, and an address in it.
_LIVE_SECONDS_WITH_COPY = 5.5  # This is just longer than the page cache waits before it gives its own stale copy.
_LIVE_SHARE = 0.7  # Of the time left, so that the pack's copy can still be had after a slow page.


class Reading(NamedTuple):
    """A page as a caller gets it, with how fresh it is."""

    source: Source
    info: PageInfo
    document: Document
    checked_at: float
    stale: str = ""  # Why it could not be confirmed.
    changed_at: float | None = None  # When its text was last seen to change.
    anchor: str = ""  # What the reference had after "#".


class Reader:
    """Reads pages of any kind of source, for one call."""

    def __init__(self, packs: PackCache, job: Job, open_source: Callable[[Source], IndexedSource]) -> None:
        self._packs, self._job, self._open = packs, job, open_source

    def read(self, reference: str, sources: Sequence[Source]) -> Reading:
        page, _, anchor = reference.strip().strip("<>").partition("#")
        candidates = self.locate(page, sources)
        if not candidates:
            raise BadInput(_refusal(page, sources))
        try:
            return self.read_page(*self._choose(page, candidates))._replace(anchor=anchor)
        except NotFound:
            # That attempt may have built a source's first pack, whose routes say more.
            with_routes = self.locate(page, sources)
            if not with_routes or with_routes == candidates:
                raise
        return self.read_page(*self._choose(page, with_routes))._replace(anchor=anchor)

    def locate(self, reference: str, sources: Sequence[Source]) -> list[Candidate]:
        """Where a reference may point, best first. An address under several sources' roots is the deepest one's."""
        if owner := _deepest(reference, sources):
            own = [address for _, address in self._claims(reference, [owner]) if address.startswith(owner.root)]
            if own:
                return [(owner, address) for address in own]
        claims: dict[str, list[Source]] = {}
        for source, address in self._claims(reference, sources):
            claims.setdefault(address, []).append(source)
        rooted, outside = [], []
        for address, claimants in claims.items():
            if owner := _deepest(address, claimants):
                rooted.append((owner, address))
            else:
                outside += [(source, address) for source in claimants]
        return rooted + outside

    def _claims(self, reference: str, sources: Sequence[Source]) -> list[Candidate]:
        """Each address that each source takes a reference for."""
        if "://" in reference:
            # Routes only refine addresses, so a source that has no claim on a whole address need not be opened.
            sources = [source for source in sources if _addresses(source, reference, {})]
        return [
            (source, address)
            for source, indexed in zip(sources, self._packs.held_many(sources), strict=True)
            for address in _addresses(source, reference, indexed.pack.routes if indexed else {})
        ]

    def _choose(self, reference: str, candidates: list[Candidate]) -> Candidate:
        """Of the pages that a partial reference may mean, the one that a source lists."""
        if len(candidates) == 1:
            return candidates[0]
        for pack_of in (self._packs.held, self._open):
            listed: dict[str, Candidate] = {}
            for source in dict.fromkeys(source for source, _ in candidates):
                with suppress(SourceError):
                    if page := self._listed_page(pack_of(source), reference, candidates):
                        listed[source.id] = page
            addresses = list(dict.fromkeys(address for _, address in listed.values()))
            if len(addresses) > 1:
                raise BadInput(f'"{one_line(reference)}" fits several pages; pass one of: {" or ".join(addresses[:8])}')
            if listed:
                return next(iter(listed.values()))
        return candidates[0]

    def _listed_page(
        self, indexed: IndexedSource | None, reference: str, candidates: list[Candidate]
    ) -> Candidate | None:
        if indexed is None:
            return None
        source, pack = indexed.source, indexed.pack
        addresses = [address for claimant, address in candidates if claimant is source]
        if pack.routes:  # The pack may have been built since the candidates were found.
            addresses += source.locate(reference, pack.routes)
        return next(((source, address) for address in addresses if pack.find(address) is not None), None)

    def read_page(self, source: Source, address: str) -> Reading:
        stored = self._packs.reload(source) if source.private and source.expires else None
        if stored and stored.head.refused:
            self._open(source)  # A page's own copy may know nothing of the refusal. This raises while that lasts.
        try:
            return self._read_page(source, address)
        except AccessDenied as error:
            self._packs.mark_refused(source, error)
            raise

    def _read_page(self, source: Source, address: str) -> Reading:
        held = self._packs.held(source)
        live = self._live(source, address, held)
        if isinstance(live, Reading):
            return live
        try:
            indexed = self._open(source)
        except SourceError as error:
            raise live or error from None
        pack, number = indexed.pack, indexed.pack.find(address)
        if number is not None and pack.has_text(number):
            return Reading(source, pack.info(number), pack.document(number), indexed.checked_at, indexed.stale)
        listed, _ = listing_in(pack, address)
        if listed != listing_in(held.pack if held else None, address)[0]:
            # The new pack may know where the page's file is.
            live = self._live(source, address, indexed) or live
        if isinstance(live, Reading):
            return live
        if live and live.kind == "unreachable":
            raise live
        if live and listed:
            advice = "The index lists it, but the site does not serve it; search_docs may find the topic elsewhere."
            raise SourceError(f"{str(live).rstrip('.')}. {advice}", live.kind, live.status)
        if listed:
            raise NotFound(
                f"{one_line(address, 300)} is listed, but has no text. Use search_docs to find another page."
            )
        raise _not_found(source, address, indexed, live)

    def _live(self, source: Source, address: str, indexed: IndexedSource | None) -> Reading | SourceError | None:
        """The page from its origin, or why that failed. None where the pack's copy is the one to read."""
        pack = indexed.pack if indexed else None
        _, has_copy = listing_in(pack, address)
        seconds = _LIVE_SECONDS_WITH_COPY if has_copy else self._job.remaining() * _LIVE_SHARE
        if has_copy and indexed and indexed.stale:  # Its site is known to be in trouble.
            seconds = REFRESH_SECONDS
        job = self._job.within(seconds)
        if indexed and indexed.head.changed_at > job.fresh_after:
            job = replace(job, fresh_after=indexed.head.changed_at)
        try:
            live = source.live(address, pack, job)
        except AccessDenied:
            raise
        except SourceError as error:
            return error
        except NotFound:
            raise _not_found(source, address, indexed, None) from None
        if live is None:
            return None
        if indexed and live.outdates_pack:
            self._packs.mark_outdated(indexed)
        return Reading(source, *live.page, live.checked_at, live.stale, live.changed_at)


def _addresses(source: Source, reference: str, routes: Routes) -> list[str]:
    try:
        return source.locate(reference, routes)
    except ValueError:  # It is not a URL at all.
        return []


def _deepest(address: str, sources: Sequence[Source]) -> Source | None:
    owners = [source for source in sources if address.startswith(source.root)]
    return max(owners, key=lambda source: len(source.root), default=None)


def _refusal(reference: str, sources: Sequence[Source]) -> str:
    roots = dict.fromkeys(f"{parts.scheme}://{parts.netloc}" for parts in (urlsplit(each.root) for each in sources))
    # Whatever stands before an @ may be a password, which is not repeated.
    shown = one_line(reference.rpartition("@")[2])
    return (
        f'Cannot read "{shown}": only pages of the configured sources can be read ({", ".join(list(roots)[:10])}), '
        "without credentials or another port. The operator can allow another host with `allow_hosts` in docshelf.toml."
    )


def _not_found(source: Source, address: str, indexed: IndexedSource | None, failure: SourceError | None) -> NotFound:
    from rapidfuzz import fuzz, process

    urls = [page.url for page in indexed.pack.pages] if indexed else []
    skip = len(source.root)
    near = process.extract(address[skip:], [url[skip:] for url in urls], scorer=fuzz.ratio, limit=3, score_cutoff=60)
    nearest = f" Nearest pages: {' or '.join(urls[position] for _, _, position in near)}" if near else ""
    reason = str(failure).rstrip(".") if failure else f"No page {one_line(address, 300)} in {source.id}"
    return NotFound(f"{reason}. Find addresses with search_docs or list_docs.{nearest}")
