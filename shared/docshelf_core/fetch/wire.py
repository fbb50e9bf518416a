"""One HTTP exchange, with hard time limits.

A blocking socket limits each read, so a site that drips its headers can hold it for ever. Each step therefore runs on
an event loop, where it is cancelled at its limit, while the calling thread waits for it.
"""

import asyncio
import os
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any, TypeVar, cast

import httpx

from docshelf_core.errors import OutOfTime, SourceError, one_line
from docshelf_core.fetch.access import origin_of
from docshelf_core.fetch.body import Interrupted
from docshelf_core.fetch.network import proxy_for, trusted_authorities
from docshelf_core.job import Job

T = TypeVar("T")

ANSWER_SECONDS = 15.0  # for the headers, and between two pieces of a body; twice that for a patient job
SLOWEST_BYTES_PER_SECOND = 8000
_DRAIN_SECONDS = 0.1
_starting = threading.Lock()


class Wire:
    """Bare transports: unlike a client, they keep no cookies and follow no redirects.

    Each serves one exchange at a time and is dropped after a failure, because a cancelled request can leave a dead
    connection in its pool for good.
    """

    def __init__(self) -> None:
        self._idle: defaultdict[tuple[str, str], list[httpx.AsyncHTTPTransport]] = defaultdict(list)

    @contextmanager
    def get(self, url: str, headers: dict[str, str], job: Job) -> Iterator[tuple[httpx.Response, Iterator[bytes]]]:
        """The status and headers, and the body as it was sent."""
        site, (proxy, proxy_setting) = origin_of(url), proxy_for(url)
        try:
            request = httpx.Request("GET", url, headers=headers)
        except (httpx.InvalidURL, ValueError):
            raise SourceError(f"{one_line(url)} is not a valid address", "file") from None
        with _starting:
            idle = self._idle[site, proxy]
            transport = idle.pop() if idle else self._transport(site, proxy, proxy_setting)
            exchange = _Exchange(_loop(), transport, site, proxy_setting, job)
        try:
            yield exchange.send(request), exchange.body()
        finally:
            if exchange.finish():
                idle.append(transport)

    @cached_property
    def _authorities(self) -> ssl.SSLContext:
        return trusted_authorities()

    def _transport(self, site: str, proxy: str, proxy_setting: str) -> httpx.AsyncHTTPTransport:
        # Loading the authorities is slow, and plain HTTP needs none.
        context = self._authorities if site.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        proxy_context = self._authorities if proxy.startswith("https:") else None
        try:
            via = httpx.Proxy(proxy, ssl_context=proxy_context) if proxy else None
            return httpx.AsyncHTTPTransport(verify=context, proxy=via)
        except (httpx.InvalidURL, ValueError, ImportError):
            message = f"{proxy_setting} must be the address of an HTTP proxy, such as http://proxy.example:3128"
            raise SourceError(message, "unreachable") from None


class _Exchange:
    _pieces: AsyncGenerator[bytes, None]

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        transport: httpx.AsyncHTTPTransport,
        site: str,
        proxy_setting: str,
        job: Job,
    ) -> None:
        self._loop = loop
        self._transport = transport
        self._site = site
        self._via = f" through the proxy in {proxy_setting} (NO_PROXY exempts a host)" if proxy_setting else ""
        self._job = job
        self._patience = ANSWER_SECONDS * (2 if job.patient else 1)
        self._sockets: list[Any] = []
        self._response: httpx.Response | None = None
        self._read_whole = False

    def send(self, request: httpx.Request) -> httpx.Response:
        request.extensions["trace"] = self._note_socket
        self._response = self._step(self._transport.handle_async_request(request), self._patience, "did not answer")
        self._pieces = cast(AsyncGenerator[bytes, None], self._response.aiter_raw())
        return self._response

    def body(self) -> Iterator[bytes]:
        """Each byte earns a little time, so a large body can take long and a dripped one cannot."""
        credit = self._patience
        while True:
            began = time.monotonic()
            piece = self._step(anext(self._pieces, None), credit, "sent its answer too slowly")
            if piece is None:
                self._read_whole = True
                return
            credit = min(self._patience, credit - (time.monotonic() - began) + len(piece) / SLOWEST_BYTES_PER_SECOND)
            yield piece
            self._job.check()

    def finish(self) -> bool:
        """Whether the connection can be used again: only once its body is read, even an error's or an empty one."""
        if self._response is not None and not self._response.is_success:
            self._job = self._job.within(_DRAIN_SECONDS)
            with suppress(SourceError):
                for _ in self.body():
                    pass
        if not self._read_whole:
            asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        return self._read_whole

    async def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        """The transport loses track of a socket whose TLS handshake is cancelled."""
        if event == "connection.connect_tcp.complete":
            self._sockets.append(details["return_value"])

    async def _close(self) -> None:
        if self._response is not None:
            with suppress(RuntimeError):  # still running, after Ctrl-C
                await self._pieces.aclose()
        for holder in (self._transport, *self._sockets):
            with suppress(httpx.TransportError, OSError):
                await holder.aclose()

    def _step(self, work: Awaitable[T], seconds: float, too_slow: str) -> T:
        remaining = self._job.remaining()
        running = asyncio.run_coroutine_threadsafe(_limited(work, min(seconds, remaining)), self._loop)
        try:
            return running.result()
        except TimeoutError:
            if remaining <= seconds:
                raise OutOfTime(f"The time allowed for this call ran out while waiting for {self._site}") from None
            raise SourceError(f"{self._site} {too_slow}{self._via}; try again later", "unreachable") from None
        except httpx.LocalProtocolError:  # its message would quote the header, which may be a secret
            raise SourceError(f"A header for {self._site} is not valid; check `headers_from_env`", "file") from None
        except (httpx.TransportError, OSError) as error:
            raise self._explained(error) from None
        finally:
            running.cancel()  # if the wait itself was interrupted

    def _explained(self, error: BaseException) -> SourceError:
        reason = str(error)
        cause: BaseException | None = error
        while cause:
            if isinstance(cause, ssl.SSLCertVerificationError):
                reason = one_line(getattr(cause, "verify_message", cause))
                return SourceError(
                    f"The certificate of {self._site} is not trusted ({reason})."
                    " If a company proxy or authority signs it, set SSL_CERT_FILE to that authority's PEM file",
                    "unreachable",
                )
            if isinstance(cause, ConnectionError) and cause.errno:
                reason = os.strerror(cause.errno)
            cause = cause.exceptions[0] if isinstance(cause, ExceptionGroup) else cause.__cause__ or cause.__context__
        return Interrupted(f"Cannot fetch from {self._site}{self._via}: {one_line(reason or 'the connection failed')}")


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="docshelf-fetch", daemon=True).start()
    return loop


async def _limited(work: Awaitable[T], seconds: float) -> T:
    async with asyncio.timeout(seconds):
        return await work
