"""The page cache: memory, then the shared store, then the origin, with one refresh of a file at a time."""

import sys
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

from docshelf_core import metrics
from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.digests import hex_digest
from docshelf_core.errors import AccessDenied, Busy, DocshelfError, OutOfTime, SourceError, one_line
from docshelf_core.fetch import policy
from docshelf_core.fetch.access import Access
from docshelf_core.fetch.cached import Cached, FileCopy
from docshelf_core.fetch.client import Fetcher, redirected
from docshelf_core.fetch.limiter import wait_limit
from docshelf_core.fetch.policy import FileRecord, RecentFailure
from docshelf_core.fetch.response import Moved, Response
from docshelf_core.fetch.stored import FileStore
from docshelf_core.job import Job
from docshelf_core.store.base import Stores

__all__ = ["FULL_TEXT_BYTES", "PAGE_BYTES", "Cached", "FileRules", "Moved", "PageCache"]

PAGE_BYTES = 10_000_000
FULL_TEXT_BYTES = 100_000_000
MEMORY_BYTES = 32 << 20
MOST_FAILURES = 5000
LEASE_SECONDS = 30
CATCH_UP_SECONDS = 120
_RECORD_BYTES = 1000
_MOST_REVISIONS = 5000

Decode = Callable[[Response], str]


class FileRules(NamedTuple):
    """What a caller knows about when a file has really changed."""

    # Given the stored text and a different one, it says why that must last before it is believed, or nothing.
    find_loss: Callable[[str, str], str] | None = None
    version: int = 0  # Of the decoder. A text that another version made is replaced at its next check.
    listed_date: str = ""  # Its date in a sitemap. While that stays the same, the file is seldom asked for.


_NO_RULES = FileRules()


class _Request(NamedTuple):
    key: str
    url: str
    access: Access
    job: Job
    decode: Decode
    max_bytes: int
    rules: FileRules = _NO_RULES
    needs_text: bool = False  # A record whose text is lost does not count as a copy.

    @property
    def failure_key(self) -> Hashable:
        return self.key, self.access, self.max_bytes


class PageCache:
    """Gives a file's text while it is fresh, revalidates it after that, and falls back on it when the site fails."""

    def __init__(self, stores: Stores, fetcher: Fetcher) -> None:
        self._stored = FileStore(stores)
        self._fetcher, self._is_remote = fetcher, stores.remote
        self._copies: BoundedCache[FileCopy] = BoundedCache(MEMORY_BYTES)
        self._failures: BoundedCache[RecentFailure] = BoundedCache(MOST_FAILURES)
        self._roots_revision = stores.records.roots_revision
        self._read_at: BoundedCache[bytes] = BoundedCache(_MOST_REVISIONS)  # That revision at each record's last read.
        self._guard = threading.Lock()
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        # Nothing runs on Lambda after the response.
        self._catching_up = threading.Semaphore(0 if stores.remote else 2)

    def get(
        self,
        url: str,
        access: Access,
        job: Job,
        decode: Decode,
        max_bytes: int = PAGE_BYTES,
        rules: FileRules = _NO_RULES,
    ) -> Cached:
        """A file's text as `decode` makes it. One address has one stored text, whichever decoder made it.

        Raises AccessDenied, and gives no stale copy, from when the site refuses a credential until it takes it again.
        """
        access.require(url)
        url = url.partition("#")[0]
        request = _Request(_key(url, access), url, access, job, decode, max_bytes, rules)
        return Cached(self._obtain(request), lambda copy: self._with_text(request, copy))

    def stored(self, url: str, access: Access, job: Job, decode: Decode, max_bytes: int = PAGE_BYTES) -> Cached | None:
        """The copy that there is, however old, without a request. `decode` is needed only if its text is lost."""
        request = _Request(_key(url, access), url, access, job, decode, max_bytes)
        copy = self._latest(request) if access.allows(url) else None
        if copy is None or copy.record.denied:
            return None
        return Cached(copy, lambda copy: self._with_text(request, copy))

    def forget(self, owns: Callable[[str], bool]) -> int:
        """Delete every stored file whose address `owns` accepts, whatever credential fetched it. Returns how many."""
        self._copies, self._failures = BoundedCache(MEMORY_BYTES), BoundedCache(MOST_FAILURES)
        return self._stored.forget(lambda record: owns(record.url) or owns(record.asked_url or record.url))

    def stats(self) -> dict[str, int]:
        failures = sum(failure.until > time.monotonic() for failure in self._failures.values())
        return {"entries": len(self._copies.values()), "bytes": self._copies.size, "failures": failures}

    def _obtain(self, request: _Request) -> FileCopy:
        # Another process may have forgotten the file, or seen its credential refused. On AWS a look costs a request.
        if self._is_remote and not request.access.has_secrets:
            answer = self._without_request(request, self._in_memory(request))
            if answer:
                return answer
        copy = self._latest_since_roots_changed(request)
        if copy and _is_fresh(request, copy):
            metrics.count("Hit")
            return self._renewed(request, copy)
        answer = self._without_request(request, copy)
        if answer:
            return answer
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

    def _without_request(self, request: _Request, copy: FileCopy | None) -> FileCopy | None:
        """A fresh copy, or the outcome of a failure that is still remembered."""
        if copy and _is_fresh(request, copy):
            metrics.count("Hit")
            return copy
        failure = self._failures.get(request.failure_key)
        if not failure or not policy.still_applies(failure, time.monotonic(), patient=request.job.patient):
            return None
        if copy is None and failure.had_copy:
            copy = self._latest(request)
        if copy:
            return _stale(copy, _detached(failure.error))
        if failure.only_slow:
            return None
        raise _detached(failure.error)

    def _in_turn(self, request: _Request) -> FileCopy:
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

    def _refresh(self, request: _Request, copy: FileCopy | None) -> FileCopy:
        if copy is None:
            request.job.admit_download()
        try:
            response, text = self._fetch(request, copy.record if copy else None)
            digest = _digest(text or "")
            if copy and text is not None and digest != copy.record.digest:
                self._refuse_sudden_loss(request, copy, text)
        except SourceError as error:
            if copy and request.access.has_secrets and (isinstance(error, AccessDenied) or error.status == 403):
                self._save(request, copy._replace(record=copy.record._replace(denied=True, checked_at=time.time())))
                error = AccessDenied(str(error), error.status)
            if not isinstance(error, OutOfTime):
                self._remember_failure(request, error, had_copy=copy is not None)
            raise error from None
        self._failures.drop(request.failure_key)
        if copy and text is None:
            metrics.count("NotModified")
            record = policy.confirmed(copy.record, response, time.time())
            record = record._replace(listed_date=request.rules.listed_date or record.listed_date)
            return self._save(request, FileCopy(record, copy.text))
        metrics.count("Download")
        previous = copy.record if copy else self._lost_record(request)
        record = policy.downloaded(previous, request.url, response, digest, time.time())
        record = record._replace(version=request.rules.version, listed_date=request.rules.listed_date)
        return self._save(request, FileCopy(record, text), previous)

    def _refuse_sudden_loss(self, request: _Request, copy: FileCopy, text: str) -> None:
        """An outage may answer 200, so a large loss replaces a copy only once it has lasted."""
        find_loss, now = request.rules.find_loss, time.time()
        old = find_loss and (copy.text or self._stored.text(request.key, copy.record))
        loss = find_loss(old, text) if find_loss and old else ""
        seen_at = min(copy.record.loss_seen_at or now, now)
        if loss and now - seen_at < policy.LOSS_SECONDS:
            self._save(request, copy._replace(record=copy.record._replace(loss_seen_at=seen_at)))
            advice = "that is taken as a real change if it lasts for a day, or after `docshelf forget`"
            raise SourceError(f"{one_line(request.url, 300)} {loss}; {advice}", "unreachable", 200)

    def _fetch(self, request: _Request, record: FileRecord | None) -> tuple[Response, str | None]:
        """The last answer and its text; None after a 304."""
        url, redirects = request.url, 0
        is_reusable = record is not None and record.version == request.rules.version
        validators = policy.validators(record, time.time()) if record and is_reusable else None
        while True:
            response = self._fetcher.get(url, request.access, request.job, request.max_bytes, validators, redirects)
            if response.not_modified and validators and validators.are_contradicted_by(response):
                validators = None
                continue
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

    def _with_text(self, request: _Request, copy: FileCopy) -> FileCopy:
        held = self._copies.get(request.key)
        if held and held.record.digest == copy.record.digest and held.text is not None:
            return copy._replace(text=held.text)
        text = self._stored.text(request.key, copy.record)
        if text is None:
            return self._obtain(request._replace(needs_text=True))
        self._hold(request, FileCopy(copy.record, text))
        return copy._replace(text=text)

    def _in_memory(self, request: _Request) -> FileCopy | None:
        return _usable(request, self._copies.get(request.key))

    def _latest_since_roots_changed(self, request: _Request) -> FileCopy | None:
        """As `_latest`, but a fresh public copy in memory will do until `sync`, `forget` or a build writes a root."""
        revision, copy = self._roots_revision(), self._in_memory(request)
        is_current = not request.access.has_secrets and self._read_at.get(request.key) == revision
        if is_current and copy and _is_fresh(request, copy) and not policy.needs_renewal(copy.record, time.time()):
            return copy
        copy = self._latest(request)
        self._read_at.put(request.key, revision)
        return copy

    def _latest(self, request: _Request) -> FileCopy | None:
        stored, held = self._stored.record(request.key), self._copies.get(request.key)
        if held and stored is None and self._stored.was_deleted(request.key, held.record):
            self._copies.drop(request.key)
            return None
        record = policy.newer(stored, held.record if held else None, time.time())
        if record is None:
            return None
        text = held.text if held and held.record.digest == record.digest else None
        if text is None and request.needs_text:
            text = self._stored.text(request.key, record)
        return _usable(request, self._hold(request, FileCopy(record, text)))

    def _lost_record(self, request: _Request) -> FileRecord | None:
        """The record of a copy that could not be used: it still tells whether the text has changed."""
        held = self._copies.get(request.key)
        return held.record._replace(kept_until=0) if held else None

    def _renewed(self, request: _Request, copy: FileCopy) -> FileCopy:
        return self._save(request, copy) if policy.needs_renewal(copy.record, time.time()) else copy

    def _save(self, request: _Request, copy: FileCopy, replacing: FileRecord | None = None) -> FileCopy:
        return self._hold(
            request, FileCopy(self._stored.save(request.key, copy.record, copy.text, replacing), copy.text)
        )

    def _hold(self, request: _Request, copy: FileCopy) -> FileCopy:
        size = sys.getsizeof(copy.text)
        kept, size = (copy, size) if size <= MEMORY_BYTES // 4 else (FileCopy(copy.record), 0)
        with self._guard:
            held = self._copies.get(request.key)
            if not held or policy.newer(copy.record, held.record, time.time()) is copy.record:
                self._copies.put(request.key, kept, size + _RECORD_BYTES)
        return copy

    def _remember_failure(self, request: _Request, error: SourceError, had_copy: bool, only_slow: bool = False) -> None:
        until = policy.remembered_until(error, time.monotonic())
        self._failures.put(request.failure_key, RecentFailure(_detached(error), until, had_copy, only_slow))


def _key(url: str, access: Access) -> str:
    """Credentials are part of it, so a copy is found only by those who could fetch it."""
    if access.has_secrets:
        return _digest(repr((url, access.secret_origin, access.secrets())))
    return _digest(url)


def _digest(text: str) -> str:
    return hex_digest(text.encode(errors="replace"), 32)


def _is_fresh(request: _Request, copy: FileCopy) -> bool:
    return policy.is_fresh(copy.record, request.job.fresh_after, time.time(), request.rules.listed_date)


def _usable(request: _Request, copy: FileCopy | None) -> FileCopy | None:
    """Another configuration may have fetched the copy from a host or an address that this one does not allow."""
    if copy is None or (request.needs_text and copy.text is None):
        return None
    if copy.record.private_address and request.access.must_be_public(copy.record.url):
        return None
    return copy if copy.record.url == request.url or request.access.allows(copy.record.url) else None


def _stale(copy: FileCopy, reason: SourceError) -> FileCopy:
    if isinstance(reason, AccessDenied):
        raise reason
    if copy.record.denied:
        raise AccessDenied(f"The site refused the credential when it last answered. {reason}")
    metrics.count("Stale")
    return copy._replace(stale=reason)


def _detached(error: SourceError) -> SourceError:
    """The same error without its traceback, which would keep a whole body alive."""
    twin = type(error).__new__(type(error), *error.args)
    vars(twin).update(vars(error))
    return twin
