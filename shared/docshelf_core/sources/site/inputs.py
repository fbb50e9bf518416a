"""The files that one build or check reads, and how each of them stood."""

import time
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from docshelf_core.errors import AccessDenied, OutOfTime, SourceError
from docshelf_core.fetch.cache import Cached
from docshelf_core.job import Job
from docshelf_core.sources.base import ABSENT, UNREACHED
from docshelf_core.sources.site.decoding import ANSWERED
from docshelf_core.sources.site.files import SiteFiles

UNCONFIRMED = " unconfirmed"  # It follows a stale page's digest, so that a new pack is made that names the page.
THREADS = 4
MAX_SECONDS = 600  # One build or check sends requests for this long.
_DOWN_AFTER = 12  # Failures in a row.
_GONE_AFTER_SECONDS = 86400

T = TypeVar("T")


def attempt(load: Callable[[str], T], url: str) -> T | SourceError:
    """The result or the failure. Only the end of the job's time is raised."""
    try:
        return load(url)
    except OutOfTime:
        raise
    except SourceError as error:
        return error


class Inputs:
    """Loads files and notes their digests. Once the site is plainly down, it gives only stored copies."""

    def __init__(self, files: SiteFiles, job: Job) -> None:
        self.files, self.job = files, job
        self.entrance = ""  # The index or first page, which tells whether the site as a whole is well.
        self.listed_dates: dict[str, str] = {}  # Each page's date in the sitemap.
        self.delay = 0.0  # The seconds to wait after each request, if robots.txt asks for that.
        self.states: dict[str, str] = {}
        self.unconfirmed: dict[str, SourceError] = {}  # Why single pages are stale on a site that is otherwise well.
        self.stopped: SourceError | None = None  # Why no more requests are sent.
        self._checked: dict[str, float] = {}
        self._stale: dict[str, str] = {}
        self._outages = 0
        self._stop_at = time.monotonic() + MAX_SECONDS

    @property
    def checked_at(self) -> float:
        return min(self._checked.values(), default=time.time())

    @property
    def stale(self) -> str:
        return next(iter(self._stale.values()), "")

    def enter(self, url: str, copy: Cached) -> None:
        """Take a loaded file as the entrance. If it is stale, what the site says of its other files is not trusted."""
        self.entrance = url
        if copy.stale:
            self.stop(copy.stale)

    def stop(self, reason: SourceError) -> None:
        self.stopped = self.stopped or SourceError(str(reason), "unreachable", reason.status)

    def load(self, url: str) -> Cached:
        if time.monotonic() > self._stop_at:
            self.stop(
                SourceError(f"Fetching stops after {MAX_SECONDS // 60} minutes; the next check goes on", "unreachable")
            )
        try:
            copy = self._stored(url, self.stopped) if self.stopped else self._fetch(url)
        except OutOfTime:
            raise
        except SourceError as error:
            self.states[url] = ABSENT if error.kind == "file" else UNREACHED
            raise
        self.states[url] = copy.digest
        if copy.stale and self.entrance and self.files.is_page(url):
            self.states[url] += UNCONFIRMED
            self.unconfirmed[url] = copy.stale
            return copy
        if copy.stale:
            self._stale[url] = str(copy.stale)
        if url not in self.listed_dates:  # Such a page is as fresh as the sitemap.
            self._checked[url] = copy.checked_at
        return copy

    def forget(self, urls: Iterable[str]) -> None:
        """Drop files that were tried and do not matter, so that a check does not ask for them again."""
        for url in urls:
            for notes in (self.states, self.unconfirmed, self._checked, self._stale):
                notes.pop(url, None)

    def each(self, urls: Iterable[str], load: Callable[[str], T], what: str) -> dict[str, T | SourceError]:
        """Load many files, a few at a time."""
        # They are scattered, so that a run of failures says something about the site and not about one folder.
        scattered = sorted(urls, key=lambda url: zlib.crc32(url.encode()))

        def in_time(url: str) -> T | SourceError:
            self.job.check()
            return attempt(load, url)

        results: dict[str, T | SourceError] = {}
        with ThreadPoolExecutor(1 if self.delay else THREADS) as pool:
            for url, result in zip(scattered, pool.map(in_time, scattered), strict=True):
                results[url] = result
                self.job.progress(len(results), len(scattered), what)
        return results

    def _stored(self, url: str, reason: SourceError) -> Cached:
        copy = self.files.stored(url, self.job)
        if copy is None:
            raise SourceError(str(reason), reason.kind, reason.status)
        if not copy.is_fresh(self.job):
            self._stale[url] = str(reason)
        return copy

    def _fetch(self, url: str) -> Cached:
        began = time.time()
        try:
            copy = self.files.get(url, self.job, self.listed_dates.get(url, ""))
        except SourceError as error:
            if not isinstance(error, OutOfTime | AccessDenied):
                self._after_request(error)
            raise
        if copy.stale or copy.checked_at >= began:
            self._after_request(copy.stale)
        is_gone = copy.stale and copy.stale.kind == "file" and began - copy.checked_at >= _GONE_AFTER_SECONDS
        if copy.stale and is_gone and self.entrance:
            raise copy.stale
        return copy

    def _after_request(self, failure: SourceError | None) -> None:
        is_outage = failure is not None and failure.kind == "unreachable" and failure.status != ANSWERED
        self._outages = self._outages + 1 if is_outage else 0
        if failure and self._outages >= _DOWN_AFTER:
            self.stop(failure)
        if self.delay:
            time.sleep(min(self.delay, self.job.remaining()))
