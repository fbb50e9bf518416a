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
from docshelf_core.fetch.access import is_private_host, not_public, origin_of
from docshelf_core.fetch.body import Interrupted
from docshelf_core.fetch.network import proxy_for, trusted_authorities
from docshelf_core.job import Job

T = TypeVar("T")

ANSWER_SECONDS = 15.0  # For the headers, and between two chunks of a body. A patient job waits twice as long.
SLOWEST_BYTES_PER_SECOND = 8000
_DRAIN_SECONDS = 0.1
_starting = threading.Lock()


class Transports:
    """Bare transports: unlike a client, they keep no cookies and follow no redirects.

    Each serves one exchange at a time and is dropped after a failure, because a cancelled request can leave a dead
    connection in its pool for good.
    """

    def __init__(self) -> None:
        self._idle: defaultdict[tuple[str, str, bool], list[httpx.AsyncHTTPTransport]] = defaultdict(list)

    @contextmanager
    def send(
        self, url: str, headers: dict[str, str], body: bytes | None, job: Job, *, public_only: bool
    ) -> Iterator["Exchange"]:
        """Send a GET, or a POST if there is a body, and wait for the answer's headers."""
        site, (proxy, proxy_setting) = origin_of(url), proxy_for(url)
        try:
            request = httpx.Request("GET" if body is None else "POST", url, headers=headers, content=body)
        except (httpx.InvalidURL, ValueError):
            raise SourceError(f"{one_line(url)} is not a valid address", "file") from None
        if public_only and is_private_host(request.url.raw_host.decode()):
            raise not_public(site)
        # A proxy resolves names itself, and its own address may be private.
        checks_names = public_only and not proxy
        with _starting:
            idle = self._idle[site, proxy, checks_names]
            transport = idle.pop() if idle else self._transport(site, proxy, proxy_setting)
            exchange = Exchange(_loop(checks_names), transport, site, proxy_setting, job)
        try:
            exchange.send(request)
            yield exchange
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


class Exchange:
    """One request and its answer. `response` has the status and headers, and `body` gives the bytes as sent."""

    response: httpx.Response
    _chunks: AsyncGenerator[bytes, None]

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
        self._answered = False
        self._read_whole = False

    def send(self, request: httpx.Request) -> None:
        request.extensions["trace"] = self._note_socket
        self.response = self._step(self._transport.handle_async_request(request), self._patience, "did not answer")
        self._chunks = cast(AsyncGenerator[bytes, None], self.response.aiter_raw())
        self._answered = True

    def is_from_private_address(self) -> bool:
        """Behind a proxy this cannot be known, and is False."""
        if self._via:
            return False
        peer = self.response.extensions["network_stream"].get_extra_info("server_addr")
        return not peer or is_private_host(peer[0])

    def body(self) -> Iterator[bytes]:
        """Each byte earns a little time, so a large body can take long and a dripped one cannot."""
        credit = self._patience
        while True:
            began = time.monotonic()
            chunk = self._step(anext(self._chunks, None), credit, "sent its answer too slowly")
            if chunk is None:
                self._read_whole = True
                return
            credit = min(self._patience, credit - (time.monotonic() - began) + len(chunk) / SLOWEST_BYTES_PER_SECOND)
            yield chunk
            self._job.check()

    def finish(self) -> bool:
        """Whether the connection can be used again: only once its body is read, even an error's or an empty one."""
        if self._answered and not self.response.is_success:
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
        if self._answered:
            with suppress(RuntimeError):  # After Ctrl-C it may still be running.
                await self._chunks.aclose()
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
        except _PrivateAddress:
            raise not_public(self._site) from None
        except httpx.LocalProtocolError:  # Its message would quote the header, which may be a secret.
            raise SourceError(f"A header for {self._site} is not valid; check `headers_from_env`", "file") from None
        except (httpx.TransportError, OSError) as error:
            raise self._explained(error) from None
        finally:
            running.cancel()  # The wait itself may have been interrupted.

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


class _PrivateAddress(Exception):
    """A name resolved to a loopback or private address."""


class _PublicOnlyLoop(asyncio.SelectorEventLoop):
    """Checks names where connections resolve them, so that a name cannot change between the check and its use."""

    async def getaddrinfo(self, *arguments: Any, **options: Any) -> Any:
        found = await super().getaddrinfo(*arguments, **options)
        if any(is_private_host(str(address[0])) for *_, address in found):
            raise _PrivateAddress
        return found


@cache
def _loop(public_only: bool) -> asyncio.AbstractEventLoop:
    loop = _PublicOnlyLoop() if public_only else asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="docshelf-fetch", daemon=True).start()
    return loop


async def _limited(work: Awaitable[T], seconds: float) -> T:
    async with asyncio.timeout(seconds):
        return await work
