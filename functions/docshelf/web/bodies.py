"""Reading request bodies, within limits of size, time and memory. Used on the event loop only."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request

from docshelf.web.refusal import INVALID_REQUEST, Refusal

BODY_SECONDS = 15
# How many bodies of the largest size may be in memory at once.
_HELD_IN_ALL, _HELD_BY_CLIENT = 64, 4
_CLOSE = {"Connection": "close"}  # The rest of the body will not be read.


class Bodies:
    """Reads bodies, and counts the bytes that are in memory, in all and for each client."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._by_client: Counter[str] = Counter()
        self.held = 0

    @property
    def are_full(self) -> bool:
        return self.held > (_HELD_IN_ALL - 1) * self._max_bytes

    @asynccontextmanager
    async def read(self, request: Request, client: str) -> AsyncIterator[bytes]:
        """The request's JSON, unparsed. It counts as held until the block ends."""
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise Refusal(415, "Send the body as Content-Type: application/json.")
        declared = request.headers.get("content-length", "")
        if declared.isdecimal():
            self._check_size(float(declared))
        body = bytearray()
        try:
            await self._receive(request, client, body)
            yield bytes(body)
        finally:
            self._count(client, -len(body))

    async def _receive(self, request: Request, client: str, body: bytearray) -> None:
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    size = len(body) + len(chunk)
                    self._check_size(size)
                    self._check_room(client, len(chunk))
                    self._count(client, len(chunk))
                    body += chunk
        except (TimeoutError, ClientDisconnect):
            raise Refusal(408, f"The body did not arrive within {BODY_SECONDS} s.", _CLOSE, INVALID_REQUEST) from None

    def _check_size(self, size: float) -> None:
        if size > self._max_bytes:
            raise Refusal(413, f"The body is over the limit of {self._max_bytes} bytes.", _CLOSE, INVALID_REQUEST)

    def _check_room(self, client: str, size: int) -> None:
        server_is_full = self.held + size > _HELD_IN_ALL * self._max_bytes
        client_is_full = self._by_client[client] + size > _HELD_BY_CLIENT * self._max_bytes
        if server_is_full or client_is_full:
            raise Refusal(503, "Too many bodies are being read; retry in a second.", _CLOSE | {"Retry-After": "1"})

    def _count(self, client: str, size: int) -> None:
        self.held += size
        self._by_client[client] += size
        if not self._by_client[client]:
            del self._by_client[client]
