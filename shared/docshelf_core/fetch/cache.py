"""The page cache: memory, then the shared store, then the origin, with one refresh of a file at a time."""

import hashlib
import sys
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

from docshelf_core import metrics
from docshelf_core.errors import Busy, DocshelfError, OutOfTime, SourceError, one_line
from docshelf_core.fetch import policy
from docshelf_core.fetch.access import Access
from docshelf_core.fetch.cached import Cached, Copy
from docshelf_core.fetch.client import Fetcher, redirected
from docshelf_core.fetch.policy import Entry, Failure
from docshelf_core.fetch.response import Moved, Response
from docshelf_core.fetch.slots import wait_limit
from docshelf_core.fetch.stored import StoredPages
from docshelf_core.job import Job
from docshelf_core.memory import Memory
from docshelf_core.store.base import Stores

__all__ = ["FULL_TEXT_BYTES", "PAGE_BYTES", "Cached", "Moved", "PageCache"]

PAGE_BYTES = 10_000_000
FULL_TEXT_BYTES = 100_000_000
MEMORY_BYTES = 32 << 20
MOST_FAILURES = 5000
LEASE_SECONDS = 30
CATCH_UP_SECONDS = 120
_ENTRY_BYTES = 1000

Decode = Callable[[Response], str]


class _Request(NamedTuple):
    key: str
    url: str
    access: Access
    job: Job
    decode: Decode
    max_bytes: int
    needs_text: bool = False  # an entry whose text is lost does not count as a copy

    @property
    def failure_key(self) -> Hashable:
        return self.key, self.access.origins, self.max_bytes


class PageCache:
    def __init__(self, stores: Stores, fetcher: Fetcher) -> None:
        self._stored = StoredPages(stores)
        self._fetcher = fetcher
        self._copies: Memory[Copy] = Memory(MEMORY_BYTES)
        self._failures: Memory[Failure] = Memory(MOST_FAILURES)
        self._guard = threading.Lock()
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._catching_up = threading.Semaphore(0 if stores.remote else 2)  # nothing runs on Lambda after the response

    def get(self, url: str, access: Access, job: Job, decode: Decode, max_bytes: int = PAGE_BYTES) -> Cached:
        """A file's text as `decode` makes it. One address has one stored text, whichever decoder made it."""
        access.require(url)
        url = url.partition("#")[0]
        # Credentials are part of the key, so a copy is found only by those who could fetch it.
        key = _digest(repr((url, access.secret_origin, access.secrets())) if access.secret_headers else url)
        request = _Request(key, url, access, job, decode, max_bytes)
        return Cached(self._obtain(request), lambda copy: self._with_text(request, copy))

    def stats(self) -> dict[str, int]:
        failures = sum(failure.until > time.monotonic() for failure in self._failures.values())
        return {"entries": len(self._copies.values()), "bytes": self._copies.size, "failures": failures}

    def _obtain(self, request: _Request) -> Copy:
        copy = self._in_memory(request)
        if answer := self._without_request(request, copy):
            return answer
        copy = self._latest(request)
        if copy and _is_fresh(request, copy):
            metrics.count("Hit")
            return self._renewed(request, copy)
        hurried = copy is not None and not request.job.patient
        job = request.job.within(policy.REFRESH_SECONDS) if hurried else request.job
        try:
            return self._in_turn(request._replace(job=job))
        except (SourceError, Busy) as error:
            if copy is None:
                raise
            reason = _detached(error) if isinstance(error, SourceError) else SourceError(str(error), "unreachable")
        if isinstance(reason, OutOfTime):
            reason = SourceError(f"{one_line(request.url)} did not answer in time", "unreachable")
            if job.deadline < request.job.deadline:
                self._remember_failure(request, reason, had_copy=True, only_slow=True)
                self._catch_up(request)
        return _stale(self._renewed(request, copy), reason)

    def _without_request(self, request: _Request, copy: Copy | None) -> Copy | None:
        """A fresh copy, or the outcome of a failure that is still remembered."""
        if copy and _is_fresh(request, copy):
            metrics.count("Hit")
            return copy
        failure = self._failures.get(request.failure_key)
        if not failure or not policy.still_applies(failure, time.monotonic(), patient=request.job.patient):
            return None
        if copy := copy or (self._latest(request) if failure.had_copy else None):
            return _stale(copy, _detached(failure.error))
        if failure.only_slow:
            return None
        raise _detached(failure.error)

    def _in_turn(self, request: _Request) -> Copy:
        """Wait for this process's other threads, and then for other processes: their result may do."""
        with self._guard:
            turn = self._turns.setdefault(request.key, threading.Lock())
        if not turn.acquire(timeout=wait_limit(request.job)):
            raise OutOfTime
        try:
            pause = 0.02
            answer = self._without_request(request, self._in_memory(request))
            while not answer:
                request.job.check()
                with self._stored.lease(request.key, min(LEASE_SECONDS, request.job.remaining() + 1)) as mine:
                    copy = self._latest(request)
                    if copy and _is_fresh(request, copy):
                        metrics.count("Hit")
                        return copy
                    if mine:
                        return self._refresh(request, copy)
                time.sleep(min(pause, request.job.remaining()))
                pause = min(2 * pause, 0.3)
            return answer
        finally:
            turn.release()

    def _refresh(self, request: _Request, copy: Copy | None) -> Copy:
        if copy is None:
            request.job.admit_download()
        try:
            response, text = self._fetch(request, copy.entry if copy else None)
        except SourceError as error:
            if not isinstance(error, OutOfTime):
                self._remember_failure(request, error, had_copy=copy is not None)
            raise
        self._failures.drop(request.failure_key)
        if copy and text is None:
            metrics.count("NotModified")
            return self._save(request, Copy(policy.confirmed(copy.entry, response, time.time()), copy.text))
        metrics.count("Download")
        previous = copy.entry if copy else self._lost_entry(request)
        entry = policy.downloaded(previous, response, _digest(text or ""), time.time())
        return self._save(request, Copy(entry, text), previous)

    def _fetch(self, request: _Request, entry: Entry | None) -> tuple[Response, str | None]:
        """The last answer and its text; None after a 304."""
        url, redirects, validators = request.url, 0, entry.validators if entry else None
        while True:
            response = self._fetcher.get(url, request.access, request.job, request.max_bytes, validators, redirects)
            try:
                return response, None if response.not_modified else request.decode(response)
            except Moved as moved:
                url, redirects = redirected(response.url, moved.url, request.access), response.redirects + 1

    def _catch_up(self, request: _Request) -> None:
        """Refresh in the background, or a site that always takes too long would stay stale for ever."""

        def refresh() -> None:
            job = Job(time.monotonic() + CATCH_UP_SECONDS, request.job.fresh_after, patient=True)
            try:
                with suppress(DocshelfError):
                    self._in_turn(request._replace(job=job))
            finally:
                self._catching_up.release()

        if self._catching_up.acquire(blocking=False):
            threading.Thread(target=refresh, name="docshelf-refresh", daemon=True).start()

    def _with_text(self, request: _Request, copy: Copy) -> Copy:
        held = self._copies.get(request.key)
        if held and held.entry.digest == copy.entry.digest and held.text is not None:
            return copy._replace(text=held.text)
        if (text := self._stored.text(request.key, copy.entry)) is None:
            return self._obtain(request._replace(needs_text=True))
        self._hold(request, Copy(copy.entry, text))
        return copy._replace(text=text)

    def _in_memory(self, request: _Request) -> Copy | None:
        return _usable(request, self._copies.get(request.key))

    def _latest(self, request: _Request) -> Copy | None:
        stored, held = self._stored.entry(request.key), self._copies.get(request.key)
        if not (entry := policy.newer(stored, held.entry if held else None)):
            return None
        text = held.text if held and held.entry.digest == entry.digest else None
        if text is None and request.needs_text:
            text = self._stored.text(request.key, entry)
        return _usable(request, self._hold(request, Copy(entry, text)))

    def _lost_entry(self, request: _Request) -> Entry | None:
        """The entry of a copy that could not be used: it still tells whether the text has changed."""
        held = self._copies.get(request.key)
        return held.entry._replace(kept_until=0) if held else None

    def _renewed(self, request: _Request, copy: Copy) -> Copy:
        return self._save(request, copy) if policy.needs_renewal(copy.entry, time.time()) else copy

    def _save(self, request: _Request, copy: Copy, replacing: Entry | None = None) -> Copy:
        return self._hold(request, Copy(self._stored.save(request.key, copy.entry, copy.text, replacing), copy.text))

    def _hold(self, request: _Request, copy: Copy) -> Copy:
        size = sys.getsizeof(copy.text)
        kept, size = (copy, size) if size <= MEMORY_BYTES // 4 else (Copy(copy.entry), 0)
        with self._guard:
            held = self._copies.get(request.key)
            if not held or held.entry.checked_at <= copy.entry.checked_at:
                self._copies.put(request.key, kept, size + _ENTRY_BYTES)
        return copy

    def _remember_failure(self, request: _Request, error: SourceError, had_copy: bool, only_slow: bool = False) -> None:
        until = policy.remembered_until(error, time.monotonic())
        self._failures.put(request.failure_key, Failure(_detached(error), until, had_copy, only_slow))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _is_fresh(request: _Request, copy: Copy) -> bool:
    return policy.is_fresh(copy.entry, request.job.fresh_after)


def _usable(request: _Request, copy: Copy | None) -> Copy | None:
    """Another configuration may have followed a redirect to a host that this one does not allow."""
    if copy is None or (request.needs_text and copy.text is None):
        return None
    return copy if copy.entry.url == request.url or request.access.allows(copy.entry.url) else None


def _stale(copy: Copy, reason: SourceError) -> Copy:
    metrics.count("Stale")
    return copy._replace(stale=reason)


def _detached(error: SourceError) -> SourceError:
    """The same error without its traceback, which would keep a whole body alive."""
    twin = type(error).__new__(type(error), *error.args)
    vars(twin).update(vars(error))
    return twin
