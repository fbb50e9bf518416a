"""The only way out to a docs site: allow-list, redirects, retry and size caps."""

import codecs
import io
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import urljoin

from docshelf_core import __version__
from docshelf_core.errors import AccessDenied, SourceError, one_line
from docshelf_core.fetch.access import Access, is_sign_in, origin_of
from docshelf_core.fetch.body import Interrupted, decoded, too_large
from docshelf_core.fetch.limiter import OriginLimiter
from docshelf_core.fetch.response import Response, Validators, http_time
from docshelf_core.job import Job

if TYPE_CHECKING:
    import httpx

    from docshelf_core.fetch.transport import Exchange, Transports

MAX_REDIRECTS = 3
RETRY_SECONDS = 0.25
_REDIRECTS = {301, 302, 303, 307, 308}
_LONGEST_VALIDATOR = 500
_PROGRESS_SECONDS = 0.2
_HEADERS = {
    "User-Agent": f"docshelf/{__version__} (documentation server for coding agents)",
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
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None  # It makes the request a POST.


class Fetcher:
    """Sends requests. `headers` are added to the usual ones and follow redirects, so secrets belong in the `Access`.

    Methods raise SourceError, AccessDenied when a credential is unset or answered with a 401, OutOfTime at the job's
    deadline, and Busy when an origin's queue is full.
    """

    def __init__(self) -> None:
        self._limiter = OriginLimiter()

    def load(self) -> dict[str, int]:
        return self._limiter.load()

    def get(
        self,
        url: str,
        access: Access,
        job: Job,
        max_bytes: int,
        validators: Validators | None = None,
        redirects: int = 0,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        """A file, in memory. `redirects` counts those that led to `url`."""
        body = io.BytesIO()
        response = self._follow(
            url, _Transfer(access, job, body, max_bytes, validators, headers=headers or {}), redirects
        )
        return replace(response, body=body.getvalue())

    def download(
        self,
        url: str,
        access: Access,
        job: Job,
        into: BinaryIO,
        max_bytes: int,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        """A large file, streamed into an empty, seekable one."""
        return self._follow(
            url, _Transfer(access, job, into, max_bytes, reports_progress=True, headers=headers or {}), 0
        )

    def post(
        self,
        url: str,
        access: Access,
        job: Job,
        body: bytes,
        into: BinaryIO,
        max_bytes: int,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        """As `download`, for a request that changes nothing: it is sent again after a redirect or a passing failure."""
        transfer = _Transfer(access, job, into, max_bytes, reports_progress=True, headers=headers or {}, body=body)
        return self._follow(url, transfer, 0)

    @cached_property
    def _transports(self) -> "Transports":
        from docshelf_core.fetch.transport import Transports

        return Transports()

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
        secrets = transfer.access.headers_for(url)
        headers = {**_HEADERS, **transfer.headers, **conditions, **secrets}
        public_only = transfer.access.must_be_public(url)
        with (
            self._limiter.hold(origin_of(url), transfer.job),
            self._transports.send(url, headers, transfer.body, transfer.job, public_only=public_only) as exchange,
        ):
            answer, private_address = exchange.response, exchange.is_from_private_address()
            if answer.status_code in _REDIRECTS and "Location" in answer.headers:
                return answer.headers["Location"]
            if answer.status_code == 401 and secrets:
                raise AccessDenied(f"{one_line(url, 200)} answered HTTP 401, so it does not accept the credential", 401)
            not_modified = answer.status_code == 304 and bool(conditions)
            if answer.status_code in {200, 203}:
                _receive(url, exchange, transfer)
            elif not not_modified:
                raise self._refusal(url, answer)
            return Response(
                url,
                content_type=answer.headers.get("Content-Type", "").partition(";")[0].strip().lower(),
                charset=_known_charset(answer.charset_encoding),
                etag=_validator(answer.headers.get("ETag", "")),
                last_modified=_validator(answer.headers.get("Last-Modified", "")),
                not_modified=not_modified,
                private_address=private_address,
            )

    def _refusal(self, url: str, answer: "httpx.Response") -> SourceError:
        status = answer.status_code
        message = f"{one_line(url, 200)} answered HTTP {status}"
        if status < 500 and status not in {407, 408, 429}:
            return SourceError(message + _ADVICE.get(status, ""), "file", status)
        message += _ADVICE.get(status, "; try again later")
        pause = _seconds_until(answer.headers.get("Retry-After", ""))
        if pause is not None:
            self._limiter.pause(origin_of(url), pause, status)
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
        if access.has_secrets and is_sign_in(target):
            raise AccessDenied(
                f"{one_line(url)} leads to a sign-in page, so it does not accept the credential"
            ) from None
        raise SourceError(f"{one_line(url)} redirects elsewhere. {refusal}", "file") from None
    return target


def _receive(url: str, exchange: "Exchange", transfer: _Transfer) -> None:
    answer, chunks = exchange.response, exchange.body()
    length = answer.headers.get("Content-Length", "")
    total = int(length) if length.isdecimal() else None
    if total and total > transfer.max_bytes:
        raise too_large(url, transfer.max_bytes)
    if transfer.into.tell():  # A failed attempt wrote part of the body.
        transfer.into.seek(0)
        transfer.into.truncate()
    if transfer.reports_progress:
        chunks = _reported(chunks, total, transfer.job)
    encoding = answer.headers.get("Content-Encoding", "").strip().lower()
    for chunk in decoded(chunks, encoding, url, transfer.max_bytes):
        transfer.into.write(chunk)


def _reported(chunks: Iterator[bytes], total: int | None, job: Job) -> Iterator[bytes]:
    done, due = 0, 0.0
    for chunk in chunks:
        done += len(chunk)
        if done == total or time.monotonic() >= due:
            job.progress(done, total, "Downloading")
            due = time.monotonic() + _PROGRESS_SECONDS
        yield chunk


def _known_charset(name: str | None) -> str:
    try:
        codecs.lookup(name or "")
    except LookupError:
        return ""
    return name or ""


def _validator(value: str) -> str:
    """The value, if it can be stored and sent back."""
    return value if len(value) <= _LONGEST_VALIDATOR and value.isascii() and value.isprintable() else ""


def _seconds_until(retry_after: str) -> float | None:
    if retry_after.isdecimal():
        return float(retry_after)
    until = http_time(retry_after)
    return None if until is None else until - time.time()
