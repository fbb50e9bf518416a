"""The only way out to a docs site: allow-list, redirects, retry and size caps."""

import io
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import urljoin

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.access import Access, origin_of
from docshelf_core.fetch.body import Interrupted, decoded, too_large
from docshelf_core.fetch.response import Response, Validators
from docshelf_core.fetch.slots import Slots
from docshelf_core.job import Job

if TYPE_CHECKING:
    import httpx

    from docshelf_core.fetch.wire import Wire

MAX_REDIRECTS = 3
RETRY_SECONDS = 0.25
_REDIRECTS = {301, 302, 303, 307, 308}
_LONGEST_VALIDATOR = 500
_PROGRESS_SECONDS = 0.2
_HEADERS = {
    "User-Agent": "docshelf (documentation server for coding agents)",
    "Accept": "text/markdown, text/plain;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip",
}
_ADVICE = {
    401: "; if it needs credentials, set `headers_from_env`",
    407: "; the proxy needs credentials in HTTP_PROXY",
}


@dataclass(frozen=True)
class _Transfer:
    access: Access
    job: Job
    into: BinaryIO
    max_bytes: int
    validators: Validators | None = None
    reports_progress: bool = False


class Fetcher:
    """Methods raise SourceError, OutOfTime at the job's deadline, and Busy when an origin's queue is full."""

    def __init__(self) -> None:
        self._slots = Slots()

    def load(self) -> dict[str, int]:
        return self._slots.load()

    def get(
        self,
        url: str,
        access: Access,
        job: Job,
        max_bytes: int,
        validators: Validators | None = None,
        redirects: int = 0,
    ) -> Response:
        """A file, in memory. `redirects` counts those that led to `url`."""
        body = io.BytesIO()
        response = self._follow(url, _Transfer(access, job, body, max_bytes, validators), redirects)
        return replace(response, body=body.getvalue())

    def download(self, url: str, access: Access, job: Job, into: BinaryIO, max_bytes: int) -> Response:
        """A large file, streamed into an empty, seekable one."""
        return self._follow(url, _Transfer(access, job, into, max_bytes, reports_progress=True), 0)

    @cached_property
    def _wire(self) -> "Wire":
        from docshelf_core.fetch.wire import Wire

        return Wire()

    def _follow(self, first_url: str, transfer: _Transfer, redirects: int) -> Response:
        transfer.access.require(first_url)
        url, retried = first_url.partition("#")[0], False
        while redirects <= MAX_REDIRECTS:
            try:
                answer = self._attempt(url, transfer)
            except Interrupted:
                if retried or transfer.job.remaining() < 2 * RETRY_SECONDS:
                    raise
                retried = True
                time.sleep(RETRY_SECONDS)
                continue
            if isinstance(answer, Response):
                return replace(answer, redirects=redirects)
            url, redirects = redirected(url, answer, transfer.access), redirects + 1
        raise SourceError(f"{one_line(first_url)} redirects in a loop, or more than {MAX_REDIRECTS} times", "file")

    def _attempt(self, url: str, transfer: _Transfer) -> Response | str:
        """The answer, or where it redirects to."""
        transfer.job.check()
        conditions = transfer.validators.headers_for(url) if transfer.validators else {}
        headers = _HEADERS | conditions | transfer.access.headers_for(url)
        with (
            self._slots.hold(origin_of(url), transfer.job),
            self._wire.get(url, headers, transfer.job) as (answer, pieces),
        ):
            if answer.status_code in _REDIRECTS and "Location" in answer.headers:
                return answer.headers["Location"]
            not_modified = answer.status_code == 304 and bool(conditions)
            if answer.status_code in {200, 203}:
                _receive(url, answer, pieces, transfer)
            elif not not_modified:
                raise self._refusal(url, answer)
            return Response(
                url,
                content_type=answer.headers.get("Content-Type", "").partition(";")[0].strip().lower(),
                charset=answer.encoding or "utf-8",
                etag=_validator(answer.headers.get("ETag", "")),
                last_modified=_validator(answer.headers.get("Last-Modified", "")),
                not_modified=not_modified,
            )

    def _refusal(self, url: str, answer: "httpx.Response") -> SourceError:
        status = answer.status_code
        message = f"{one_line(url, 200)} answered HTTP {status}"
        if status < 500 and status not in {407, 408, 429}:
            return SourceError(message + _ADVICE.get(status, ""), "file", status)
        message += _ADVICE.get(status, "; try again later")
        if (pause := _seconds_until(answer.headers.get("Retry-After", ""))) is not None:
            self._slots.pause(origin_of(url), pause, status)
        elif status in {407, 429}:
            return SourceError(message, "unreachable", status)
        return Interrupted(message, status)


def redirected(url: str, location: str, access: Access) -> str:
    """Where a redirect leads, if it may be followed."""
    try:
        target = urljoin(url, location.strip()).partition("#")[0]
    except ValueError:
        target = ""
    try:
        access.require(target)
    except SourceError as refusal:
        raise SourceError(f"{one_line(url)} redirects elsewhere. {refusal}", "file") from None
    return target


def _receive(url: str, answer: "httpx.Response", pieces: Iterator[bytes], transfer: _Transfer) -> None:
    length = answer.headers.get("Content-Length", "")
    total = int(length) if length.isdecimal() else None
    if total and total > transfer.max_bytes:
        raise too_large(url, transfer.max_bytes)
    if transfer.into.tell():  # the first attempt's part
        transfer.into.seek(0)
        transfer.into.truncate()
    if transfer.reports_progress:
        pieces = _reported(pieces, total, transfer.job)
    encoding = answer.headers.get("Content-Encoding", "").strip().lower()
    for piece in decoded(pieces, encoding, url, transfer.max_bytes):
        transfer.into.write(piece)


def _reported(pieces: Iterator[bytes], total: int | None, job: Job) -> Iterator[bytes]:
    done, due = 0, 0.0
    for piece in pieces:
        done += len(piece)
        if done == total or time.monotonic() >= due:
            job.progress(done, total, "Downloading")
            due = time.monotonic() + _PROGRESS_SECONDS
        yield piece


def _validator(value: str) -> str:
    """Only one that can be stored and sent back."""
    return value if len(value) <= _LONGEST_VALIDATOR and value.isascii() and value.isprintable() else ""


def _seconds_until(retry_after: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return mktime_tz(date) - time.time() if (date := parsedate_tz(retry_after)) else None
    except (ValueError, OverflowError):
        return None
