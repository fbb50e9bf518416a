"""The files that one build or check reads, and how each of them stood."""

import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from docshelf_core.errors import OutOfTime, SourceError
from docshelf_core.fetch.cache import Cached
from docshelf_core.job import Job
from docshelf_core.sources.base import ABSENT, UNREACHED, Check
from docshelf_core.sources.site.files import Files
from docshelf_core.sources.site.place import is_whole_site

_UNCONFIRMED = " unconfirmed"  # after a page's digest, so that a pack is made that names the page
THREADS = 4
_DOWN_AFTER = 20  # failures in a row
_GONE_AFTER_SECONDS = 86400

T = TypeVar("T")


class Inputs:
    def __init__(self, files: Files, job: Job) -> None:
        self.files, self.job = files, job
        self._states: dict[str, str] = {}
        self._copies: dict[str, Cached] = {}
        self._first: Cached | None = None
        self._unconfirmed: dict[str, SourceError] = {}

    @property
    def digests(self) -> dict[str, str]:
        return dict(sorted(self._states.items()))

    @property
    def checked_at(self) -> float:
        return min((copy.checked_at for copy in self._copies.values()), default=time.time())

    @property
    def stale(self) -> str:
        return next((str(copy.stale) for copy in self._copies.values() if copy.stale), "")

    @property
    def unconfirmed_pages(self) -> list[SourceError]:
        """Why single pages are stale on a site that is otherwise current."""
        return [error for url, error in sorted(self._unconfirmed.items()) if url in self._states]

    def load(self, url: str) -> Cached:
        try:
            copy = self.files.get(url, self.job)
            if copy.stale and self._is_gone(copy.stale, copy):
                raise copy.stale
        except OutOfTime:
            raise
        except SourceError as error:
            self._states[url] = ABSENT if error.kind == "file" else UNREACHED
            raise
        if copy.stale and self._index_is_fine() and not self.files.place.is_listing(url):
            self._states[url], self._unconfirmed[url] = copy.digest + _UNCONFIRMED, copy.stale
        else:
            self._states[url], self._copies[url] = copy.digest, copy
        self._first = self._first or copy
        return copy

    def forget(self, urls: Iterable[str]) -> None:
        """Files that were tried and do not matter, so that a check does not ask for them again."""
        for url in urls:
            self._states.pop(url, None)
            self._copies.pop(url, None)

    def each(self, urls: Iterable[str], load: Callable[[str], T], what: str) -> dict[str, T | SourceError]:
        """Load many, a few at a time. Once the site is plainly down, the rest fail without a request."""
        # Scattered, so that a run of failures says something about the site and not about one of its folders.
        scattered = sorted(urls, key=lambda url: zlib.crc32(url.encode()))
        outages: list[SourceError] = []

        def attempt(url: str) -> T | SourceError:
            self.job.check()
            if len(outages) >= _DOWN_AFTER:
                self._states[url] = UNREACHED
                return outages[0]
            try:
                result: T | SourceError = load(url)
            except OutOfTime:
                raise
            except SourceError as error:
                result = error
            if isinstance(result, SourceError) and result.kind == "unreachable":
                outages.append(result)
            elif len(outages) < _DOWN_AFTER:
                outages.clear()
            return result

        results: dict[str, T | SourceError] = {}
        with ThreadPoolExecutor(THREADS) as pool:
            for url, result in zip(scattered, pool.map(attempt, scattered), strict=True):
                results[url] = result
                self.job.progress(len(results), len(scattered), what)
        return results

    def check(self, before: Mapping[str, str]) -> Check:
        """The index goes first, as in a build; if it or a full text changed, the pages need not be asked."""
        listings = sorted(filter(self.files.place.is_listing, before), key=lambda url: (is_whole_site(url), len(url)))
        unconfirmed = ""
        for urls in (listings[:1], listings[1:], before.keys() - set(listings)):
            for url, result in self.each(urls, self.load, "Checking for changes").items():
                still_unconfirmed = self.stale and before[url] == self._states[url] + _UNCONFIRMED
                if self._states[url] not in {before[url], UNREACHED} and not still_unconfirmed:
                    return Check(True, self.checked_at, self.stale)
                if isinstance(result, SourceError) and before[url] not in {ABSENT, UNREACHED}:
                    unconfirmed = unconfirmed or str(result)
        return Check(False, self.checked_at, self.stale or unconfirmed)

    def _is_gone(self, error: SourceError, copy: Cached) -> bool:
        return error.kind == "file" and time.time() - copy.checked_at >= _GONE_AFTER_SECONDS and self._index_is_fine()

    def _index_is_fine(self) -> bool:
        """It is the first file read."""
        return self._first is not None and not self._first.stale
