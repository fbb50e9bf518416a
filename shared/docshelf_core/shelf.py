"""What tools call. A shelf lasts one call, and knows afterwards whether the answer may be cached."""

import math
import time
from typing import NamedTuple

from docshelf_core.build.cache import needs_builder
from docshelf_core.errors import BadInput, Busy, FailureKind, SourceError, StoreError, one_line
from docshelf_core.job import Job
from docshelf_core.packs.store import IndexedSource
from docshelf_core.reader import Reader, Reading
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Part, Source

ALL = "all"
_DOCSETS = "installed docsets"
_WATCHED_SECONDS = 60  # how long a cache in front may hide an edit to a folder
_LOOK_FOR_VECTORS_SECONDS = 10


class Failure(NamedTuple):
    source: str
    part: Part
    reason: str
    kind: FailureKind


class Opened(NamedTuple):
    indexed_sources: list[IndexedSource]
    failures: list[Failure]  # sources with no volume, and what the volumes lack


class Shelf:
    def __init__(self, runtime: Runtime, job: Job) -> None:
        self.runtime, self.config, self.job = runtime, runtime.config, job
        self.complete = True  # nothing used was stale, partial or missing
        self.fresh_until = math.inf  # when the first thing used expires
        self._known: list[Source] = []
        self._unlisted: list[Failure] = []
        self._reader = Reader(runtime.packs, job, self._indexed)

    def sources(self, name: str = ALL) -> list[Source]:
        """The source of that name, in any letter case, or all of them."""
        wanted = name.strip().lower() or ALL
        if own := [source for source in self.runtime.configured if source.id == wanted]:
            return own
        known = self._known = self._known or self._every_source()
        if wanted == ALL:
            if not known and self._unlisted:
                raise _nothing_loaded(self._unlisted)
            if not known:
                raise BadInput("No documentation is set up: call install_docset, or run `docshelf add URL_OR_FOLDER`.")
            return known
        if self.config.devdocs and (docset := self.runtime.docsets.find(wanted)):
            self._unlisted = []
            return [docset]
        if failures := [failure for failure in self._unlisted if failure.source in (wanted, _DOCSETS)]:
            raise _nothing_loaded(failures)
        valid = ", ".join([ALL, *(source.id for source in known if source.id != wanted)])
        raise BadInput(f'Unknown source "{one_line(name)}". Valid sources: {valid}.')

    def _every_source(self) -> list[Source]:
        try:
            failed = [each for each in self.runtime.docsets.install_pending(self.job) if each.source is None]
            self._unlisted = [Failure(each.name, "index", each.problem, "unreachable") for each in failed]
            return self.runtime.sources()
        except StoreError as error:
            if not self.runtime.configured:
                raise
            self.complete = False
            self._unlisted = [Failure(_DOCSETS, "index", str(error), "unreachable")]
            return self.runtime.configured

    def open(self, sources: list[Source]) -> Opened:
        """The sources' packs. An error only if none can be had, so that an outage never reads as an empty answer."""
        packs = self.runtime.packs
        outcomes: list[IndexedSource | Failure | None] = [packs.ready(source, self.job) for source in sources]
        waiting = [source for source, outcome in zip(sources, outcomes, strict=True) if outcome is None]
        attempts = iter(self._attempt_all(waiting))
        indexed_sources, failures = [], list(self._unlisted)
        for outcome in (outcome or next(attempts) for outcome in outcomes):
            if isinstance(outcome, Failure):
                failures.append(outcome)
                continue
            indexed_sources.append(outcome)
            failures += [Failure(outcome.source.id, *problem[:3]) for problem in outcome.pack.missing]
            if outcome.head.partial:
                reason = "only its titles are indexed so far; retry shortly"
                failures.append(Failure(outcome.source.id, "full-text", reason, "unreachable"))
        if not indexed_sources:
            raise _nothing_loaded(failures)
        self._use(indexed_sources)
        self.complete &= len(indexed_sources) == len(sources) and all(failure.kind == "file" for failure in failures)
        return Opened(indexed_sources, failures)

    def _attempt_all(self, sources: list[Source]) -> list[IndexedSource | Failure]:
        if len(sources) < 2:
            return list(map(self._attempt, sources))
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(len(sources), 16)) as pool:
            return list(pool.map(self._attempt, sources))

    def _attempt(self, source: Source) -> IndexedSource | Failure:
        try:
            return self.runtime.packs.current(source, self.job)
        except (SourceError, StoreError, Busy) as error:
            kind = error.kind if isinstance(error, SourceError) else "unreachable"
            return Failure(source.id, "index", str(error), kind)

    def _indexed(self, source: Source) -> IndexedSource:
        indexed = self.runtime.packs.current(source, self.job)
        self._use([indexed])
        return indexed

    def _use(self, indexed_sources: list[IndexedSource]) -> None:
        for indexed in indexed_sources:
            self._note(indexed.source, indexed.head.checked_at, bool(indexed.stale) or indexed.head.partial)
        if unfinished := [indexed.source for indexed in indexed_sources if needs_builder(indexed)]:
            self.runtime.builder.request(*unfinished)

    def _note(self, source: Source, checked_at: float, degraded: bool) -> None:
        self.complete &= not degraded
        since = checked_at if source.expires else time.time()
        seconds = min(self.runtime.settings.fresh_seconds, _WATCHED_SECONDS if source.is_watched else math.inf)
        self.fresh_until = min(self.fresh_until, since + seconds)

    def with_vectors(self, indexed_sources: list[IndexedSource]) -> list[IndexedSource]:
        """The same volumes, with any vectors built since they were opened. Those still missing are asked for."""
        is_due = self.runtime.semantic.is_due
        renewed = [self._look_again(indexed) if is_due(indexed) else indexed for indexed in indexed_sources]
        if due := [indexed.source for indexed in renewed if is_due(indexed)]:
            self.runtime.builder.request(*due)
        return renewed

    def _look_again(self, indexed: IndexedSource) -> IndexedSource:
        if indexed.stale or time.time() - indexed.loaded_at < _LOOK_FOR_VECTORS_SECONDS:
            return indexed
        again = self.runtime.packs.reload(indexed.source)
        return again if again and again.pack is indexed.pack else indexed

    def read(self, reference: str) -> Reading:
        """The page that a reference names, in any form that a tool prints or a person would type."""
        return self._noted(self._reader.read(reference, self.sources()))

    def read_page(self, source: Source, address: str) -> Reading:
        return self._noted(self._reader.read_page(source, address))

    def _noted(self, reading: Reading) -> Reading:
        self._note(reading.source, reading.checked_at, bool(reading.stale))
        return reading


def _nothing_loaded(failures: list[Failure]) -> SourceError:
    passing = any(failure.kind == "unreachable" for failure in failures)
    reasons = "; ".join(f"{failure.source}: {failure.reason}" for failure in failures[:3])
    more = f"; and {len(failures) - 3} more" if len(failures) > 3 else ""
    advice = "This is an outage, not a gap in the docs: retry shortly."
    if not passing:
        advice = "This is no gap in the docs, but a retry will not help until the source or its configuration changes."
    message = f"Could not load any requested source ({reasons}{more}). {advice}"
    return SourceError(message, "unreachable" if passing else "file")
