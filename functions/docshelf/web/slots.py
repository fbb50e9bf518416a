"""How many calls run at once, in all and for one client. Used on the event loop only."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from docshelf_core.errors import Busy
from docshelf_core.options import Limits

WAIT_SECONDS = 10
SLOW_SECONDS = 2


@dataclass(eq=False, slots=True)
class _Ticket:
    """One call. Its `turn` is set once it may run."""

    client: str
    turn: asyncio.Event


class CallSlots:
    """Lets a bounded number of calls run, and queues the rest.

    A call that has run for a while is waiting on a site, not computing. It then counts as slow and frees its slot,
    so that a hanging site cannot take them all.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._quick: set[_Ticket] = set()
        self._slow: set[_Ticket] = set()
        self._by_client: Counter[str] = Counter()
        self._queue: list[_Ticket] = []

    @property
    def running(self) -> int:
        return len(self._quick) + len(self._slow)

    @property
    def slow(self) -> int:
        return len(self._slow)

    @property
    def queued(self) -> int:
        return len(self._queue)

    @property
    def are_full(self) -> bool:
        return len(self._quick) >= self._limits.concurrent_requests

    @property
    def are_saturated(self) -> bool:
        return self.are_full and len(self._queue) >= self._limits.queued_requests

    @asynccontextmanager
    async def hold(self, client: str) -> AsyncIterator[None]:
        ticket, timer = _Ticket(client, asyncio.Event()), None
        try:
            if not self._start(ticket):
                await self._wait(ticket)
            timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, self._mark_slow, ticket)
            yield
        finally:
            if timer:
                timer.cancel()
            self._leave(ticket)

    def _start(self, ticket: _Ticket) -> bool:
        if self.are_full or self._by_client[ticket.client] >= self._limits.concurrent_requests_per_client:
            return False
        self._quick.add(ticket)
        self._by_client[ticket.client] += 1
        ticket.turn.set()
        return True

    async def _wait(self, ticket: _Ticket) -> None:
        own = sum(waiting.client == ticket.client for waiting in self._queue)
        if len(self._queue) >= self._limits.queued_requests or own >= self._limits.queued_requests_per_client:
            raise Busy("Too many calls are running at once; retry in a second.")
        self._queue.append(ticket)
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await ticket.turn.wait()
        except TimeoutError:
            raise Busy(f"No call finished in {WAIT_SECONDS} s to make room for this one; retry shortly.") from None

    def _mark_slow(self, ticket: _Ticket) -> None:
        if len(self._slow) < self._limits.slow_requests:
            self._quick.remove(ticket)
            self._slow.add(ticket)
            self._advance()

    def _leave(self, ticket: _Ticket) -> None:
        if ticket.turn.is_set():
            self._quick.discard(ticket)
            self._slow.discard(ticket)
            self._by_client -= Counter([ticket.client])
        elif ticket in self._queue:
            self._queue.remove(ticket)
        self._advance()

    def _advance(self) -> None:
        for waiting in list(self._queue):
            if self._start(waiting):
                self._queue.remove(waiting)
