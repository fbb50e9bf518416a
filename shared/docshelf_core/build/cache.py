"""Deciding when a pack is good enough, and how long a caller waits for a better one."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from docshelf_core.build.builder import Builder, can_update
from docshelf_core.build.freshness import RETRY_SECONDS, fits, is_current, was_just_tried
from docshelf_core.build.held import HeldPacks
from docshelf_core.build.merging import Merger
from docshelf_core.build.orders import MergeOrder, OrderSender
from docshelf_core.digests import digest
from docshelf_core.errors import AccessDenied, Busy, DocshelfError, OutOfTime, SourceError, StoreError
from docshelf_core.job import Job
from docshelf_core.packs.heads import FailedAttempt, Head, build_lock, head_key
from docshelf_core.packs.merged import MOST_UNMERGED
from docshelf_core.packs.store import IndexedSource, PackStore
from docshelf_core.sources.base import Source
from docshelf_core.store.base import Stores
from docshelf_core.store.locking import locked

FIRST_BUILD_SECONDS = 18  # A caller with no pack waits this long, and then takes the outline.
REFRESH_SECONDS = 2  # A caller with an older pack waits this long.
_SLOW_SECONDS = 1  # After a failure that took longer, callers leave the next attempts to a builder.
_DOWN_SECONDS = 600  # They do so for this long, which each failure of the builder renews.
_BUILDER_START_SECONDS = 10  # A builder that has not begun by then has died.
_POLL_SECONDS = 0.1
_LOOK_FOR_VECTORS_SECONDS = 10
_THREADS = 16
_QUICK_UPDATE_CHARACTERS = 40_000_000  # After an edit, a caller updates a smaller pack itself.
_UPDATE_SECONDS_WHEN_BUSY = 10
_REBUILDING = "a newer version is being indexed"


class _Attempt(NamedTuple):
    result: IndexedSource | DocshelfError
    needs_builder: bool = False


class StillBuilding(OutOfTime):
    """The source has changed, and the time ran out in the build and not in the check."""


class PackCache:
    """Gives each source's pack, and confirms or rebuilds it as callers need it."""

    def __init__(
        self, stores: Stores, pack_store: PackStore, builder: Builder, merger: Merger, orders: OrderSender | None
    ) -> None:
        self._stores, self._pack_store, self._orders = stores, pack_store, orders
        self._builder, self._merger = builder, merger
        self._held = HeldPacks(stores, pack_store)
        self._look_for_vectors_at = 0.0

    # What is there already. None of these asks anything of a source's origin.

    def held(self, source: Source) -> IndexedSource | None:
        """The last pack that fits the source's fingerprint, however long ago it was checked."""
        return self.held_many([source])[0]

    def held_many(self, sources: Sequence[Source]) -> list[IndexedSource | None]:
        """As `held`, with one look at the store for them all."""
        return list(map(self._fitting, sources, self._held.latest(sources)))

    def _fitting(self, source: Source, indexed: IndexedSource | None) -> IndexedSource | None:
        if indexed and not indexed.head.partial and fits(indexed):
            return None if indexed.head.refused else indexed
        indexed = self.reload(source)
        return indexed if indexed and fits(indexed) and not indexed.head.refused else None

    def reload(self, source: Source) -> IndexedSource | None:
        """Take up what other processes have done."""
        return self._held.reload(source)

    def reload_many(self, sources: Sequence[Source]) -> list[IndexedSource | None]:
        """As `reload`, in a few requests however many there are."""
        with suppress(StoreError):
            self._held.reload_many(sources)
        return list(map(self._held.in_memory, sources))

    def look_for_vectors(self, sources: Sequence[Source]) -> dict[Source, IndexedSource | None]:
        """Reload sources whose vectors are being built, but only now and then: on AWS it costs a request."""
        if time.monotonic() < self._look_for_vectors_at:
            return {}
        self._look_for_vectors_at = time.monotonic() + _LOOK_FOR_VECTORS_SECONDS
        return dict(zip(sources, self.reload_many(sources), strict=True))

    def last_failure(self, source: Source, indexed: IndexedSource | None) -> FailedAttempt | None:
        """Why the source could not be refreshed, unless it has been since."""
        return self._pack_store.heads.last_failure(source, indexed.head if indexed else None)

    # For callers, who cannot wait long.

    def get_or_build(self, sources: Sequence[Source], job: Job) -> list[IndexedSource | DocshelfError]:
        """For each source, its current pack if that can be had soon, else the best one there is, else the error."""
        began = time.monotonic()
        found: dict[Source, IndexedSource | DocshelfError] = {
            indexed.source: indexed for indexed in self._held.latest(sources) if indexed and is_current(indexed, job)
        }
        waiting = [source for source in sources if source not in found]
        if waiting:
            found |= self._attempt_each(waiting, job, began, is_alone=len(sources) == 1)
        results = [found[source] for source in sources]
        self.use_merged([result for result in results if isinstance(result, IndexedSource)])
        return results

    def _attempt_each(
        self, waiting: list[Source], job: Job, began: float, *, is_alone: bool
    ) -> dict[Source, IndexedSource | DocshelfError]:
        job = replace(job, admit_download=lambda: None)  # A caller's budget is for the pages that it names.

        def attempt(source: Source) -> _Attempt:
            return self._attempt(source, job, began, is_alone=is_alone)

        if len(waiting) > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(min(len(waiting), _THREADS)) as pool:
                attempts = list(pool.map(attempt, waiting))
        else:
            attempts = list(map(attempt, waiting))
        self.build_later([source for source, each in zip(waiting, attempts, strict=True) if each.needs_builder])
        return {source: each.result for source, each in zip(waiting, attempts, strict=True)}

    def use_merged(self, indexed_sources: list[IndexedSource]) -> None:
        """Have many packs read from a merged pack, and have a builder make a new one if that is due."""
        order = self._merger.use_merged(indexed_sources, self._held.revision)
        if order and self._orders:
            self._orders.send_merge(order)

    def outline(self, source: Source, job: Job) -> IndexedSource | None:
        """Any pack that fits, else the outline, without waiting for a complete build. None if it has neither."""
        indexed = self.held(source)
        if indexed is None and not source.expires:
            indexed = self._build_outline(source, job)
        if indexed and indexed.head.partial:
            self.build_later([source])
        return indexed

    def build_later(self, sources: Sequence[Source]) -> None:
        """Have a builder bring these sources and their vectors up to date, if there is one."""
        if self._orders and sources:
            self._orders.send([(source, self._situation(source)) for source in sources])

    def merge_later(self, sources: Sequence[Source]) -> None:
        """Have a builder merge these sources' packs, once it has filled the orders that were sent before."""
        if self._orders and len(sources) > MOST_UNMERGED:
            state = digest([self._situation(source) for source in sources])
            self._orders.send_merge(MergeOrder([head_key(source) for source in sources], state))

    def mark_outdated(self, indexed: IndexedSource) -> None:
        """Have every process check the source at its next use, because a newer page was seen."""
        if indexed.source.expires and not indexed.head.outdated:
            self._held.keep(self._pack_store.amend(indexed, lambda head: replace(head, outdated=True)))

    def mark_refused(self, source: Source, error: AccessDenied) -> None:
        """Stop every process from serving the source's pack, until its site accepts the credential again."""
        if indexed := self._held.readable(source):
            self._held.keep(self._pack_store.amend(indexed, lambda head: replace(head, refused=str(error))))

    # For builders, the warm-up and `sync`.

    def build(self, source: Source, job: Job) -> IndexedSource:
        """The complete, current pack, or an error."""
        began = time.monotonic()
        try:
            return self._refresh(source, replace(job, patient=True))
        except (SourceError, StoreError) as error:
            self._note_failure(source, error, began)
            raise

    def confirm(self, source: Source, job: Job) -> IndexedSource | None:
        """Revalidate without building. None if a build is due."""
        old, began = self.reload(source), time.monotonic()
        if old is None or old.head.partial or not fits(old):
            return None
        if is_current(old, job):
            return old
        try:
            check = source.check(old.pack, job) if source.expires else None
        except AccessDenied as error:
            self.mark_refused(source, error)
            raise
        if check is None or check.changed:
            return None
        if check.stale and old.head.refused:
            raise AccessDenied(old.head.refused)
        if check.stale:
            self._note_failure(source, SourceError(check.stale, "unreachable"), began)
            return self._held.keep(replace(old, stale=check.stale, loaded_at=time.time()))

        def confirmed(head: Head) -> Head:
            return replace(head, checked_at=check.checked_at, succeeded_at=time.time(), outdated=False, refused="")

        return self._held.keep(self._pack_store.amend(old, confirmed))

    def discard(self, pack: str) -> None:
        """Drop a pack that turned out to be damaged, so that it is unpacked or built again."""
        self._pack_store.discard(pack)
        self._held.drop_damaged(pack)

    def remove(self, source: Source) -> None:
        """Give back the room of a source that is gone."""
        self._held.drop(source)
        self._pack_store.remove(source)

    def _attempt(self, source: Source, job: Job, began: float, *, is_alone: bool) -> _Attempt:
        old = self.reload(source)
        if old and (is_current(old, job) or was_just_tried(old, job)):
            return _Attempt(old)
        takes_outline = source.outline_first and self._orders is not None
        if old and old.head.partial and takes_outline and fits(old):
            return _Attempt(old, needs_builder=True)
        failure = self._reason_not_to_wait(source, old)
        # A first build may be about to end, and a caller who has nothing else to answer from waits for it.
        is_under_way = failure is not None and failure.ending == "unfinished" and old is None and is_alone
        if failure and not is_under_way:
            return _Attempt(self._fall_back(source, old, SourceError(failure.message, failure.kind)), True)

        has_copy = old is not None and not old.head.partial and not old.head.refused
        seconds = REFRESH_SECONDS if has_copy else FIRST_BUILD_SECONDS
        soon = job.within(min(began + seconds - time.monotonic(), job.remaining() * 0.8))
        try:
            if takes_outline and not has_copy and (outline := self._build_outline(source, soon)):
                return _Attempt(outline, needs_builder=outline.head.partial)
            if old and can_update(old) and old.pack.characters < _QUICK_UPDATE_CHARACTERS:
                new = self._refresh(source, soon, build_job=_with_cpu_limit(job))
            elif is_under_way or source.is_large():
                new = self._from_builder(source, soon) or self._refresh(source, soon)
            else:
                new = self._refresh(source, soon)
        except OutOfTime as error:
            return _Attempt(self._after_timeout(source, old, error, job), needs_builder=True)
        except (SourceError, StoreError, Busy) as error:
            self._note_failure(source, error, began)
            return _Attempt(self._fall_back(source, self._held.readable(source), error))
        return _Attempt(new, needs_builder=bool(new.stale) and time.monotonic() - began > _SLOW_SECONDS)

    def _reason_not_to_wait(self, source: Source, old: IndexedSource | None) -> FailedAttempt | None:
        """A recent attempt that kept its caller waiting, and would do so again."""
        if old and not old.head.partial and not source.expires:
            return None  # Its fingerprint has changed, so earlier attempts say nothing about this one.
        try:
            failure = self.last_failure(source, old)
        except StoreError:
            return None
        if failure is None or failure.ending == "quick":
            return None
        lasts = _DOWN_SECONDS if self._orders else RETRY_SECONDS
        return failure if 0 <= time.time() - failure.at < lasts else None

    def _after_timeout(
        self, source: Source, old: IndexedSource | None, error: OutOfTime, job: Job
    ) -> IndexedSource | DocshelfError:
        if old and not old.head.partial:
            is_changed = isinstance(error, StillBuilding) or not fits(old)
            reason = _REBUILDING if is_changed else f"its site did not confirm it within {REFRESH_SECONDS} seconds"
        else:
            reason = f"{source.id} is still being fetched and indexed; retry shortly"
            with suppress(SourceError, StoreError, Busy):
                old = old if old and fits(old) else self._build_outline(source, job)
        self._pack_store.heads.note_failure(source, FailedAttempt(time.time(), reason, ending="unfinished"))
        return self._fall_back(source, old, OutOfTime(reason))

    def _fall_back(
        self, source: Source, old: IndexedSource | None, error: DocshelfError
    ) -> IndexedSource | DocshelfError:
        """The old pack, marked as stale, where it may be served. Else the error."""
        is_gone = not source.expires and isinstance(error, SourceError) and error.kind == "file"
        if old is None or is_gone or isinstance(error, AccessDenied):
            return error
        if old.head.refused:
            return AccessDenied(old.head.refused)
        if old.head.partial:
            return old
        return self._held.keep(replace(old, stale=str(error), loaded_at=time.time()))

    def _note_failure(self, source: Source, error: DocshelfError, began: float) -> None:
        failure = FailedAttempt(time.time(), str(error))
        if isinstance(error, SourceError):
            failure = replace(failure, kind=error.kind)
        if isinstance(error, AccessDenied):
            self.mark_refused(source, error)
        elif failure.kind == "unreachable" and time.monotonic() - began > _SLOW_SECONDS:
            failure = replace(failure, ending="slow")
        self._pack_store.heads.note_failure(source, failure)

    def _from_builder(self, source: Source, job: Job) -> IndexedSource | None:
        """Have another process build a source. It has more time than a call, and gives its memory back."""
        if self._orders is None or self._stores.remote:
            return None
        self.build_later([source])
        # Once the builder has started it holds the lock, and `_refresh` waits for that.
        wait = job.within(_BUILDER_START_SECONDS)
        indexed = self.confirm(source, job)
        while indexed is None and wait.remaining():
            time.sleep(_POLL_SECONDS)
            indexed = self.confirm(source, job)
        return indexed

    def _refresh(self, source: Source, job: Job, build_job: Job | None = None) -> IndexedSource:
        with locked(self._stores.locks, build_lock(source), job):
            if confirmed := self.confirm(source, job):
                return confirmed
            began = time.monotonic()
            try:
                built = self._builder.build(source, self._held.readable(source), build_job or job)
            except OutOfTime as error:
                raise StillBuilding(str(error)) from error
            assert built is not None
            if built.stale:
                self._note_failure(source, SourceError(built.stale, "unreachable"), began)
            return self._held.keep(built)

    def _build_outline(self, source: Source, job: Job) -> IndexedSource | None:
        # It has a lock of its own, so that it does not wait for the complete build.
        with locked(self._stores.locks, f"{build_lock(source)}/outline", job):
            indexed = self.held(source) or self._builder.build(source, self._held.readable(source), job, partial=True)
            return self._held.keep(indexed) if indexed else None

    def _situation(self, source: Source) -> object:
        indexed = self._held.in_memory(source)
        return source.fingerprint(), indexed and (indexed.head.pack, indexed.head.checked_at)


def _with_cpu_limit(job: Job) -> Job:
    """A job that ends after `REFRESH_SECONDS` of its own work.

    An update waits for no site. If a busy machine made it give up, a builder would only do the same work again.
    """
    ends_at = time.thread_time() + REFRESH_SECONDS

    def progress(done: float, total: float | None, what: str) -> None:
        if time.thread_time() > ends_at:
            raise OutOfTime
        job.progress(done, total, what)

    return replace(job.within(min(_UPDATE_SECONDS_WHEN_BUSY, job.remaining() * 0.8)), progress=progress)
