"""The app on a socket: dropping connections that stall, and finishing calls at a signal."""

import asyncio
import logging
import os
import socket
import time
from types import FrameType

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from docshelf.web.settings import HttpSettings
from docshelf.web.traffic import Traffic
from docshelf_core.errors import DocshelfError, one_line

log = logging.getLogger(__name__)

DRAIN_SECONDS = 8
STALL_SECONDS = 15


def listen(settings: HttpSettings) -> tuple[socket.socket, str]:
    """A listening socket, and its URL."""
    host = settings.host.strip("[]")
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        bound = socket.create_server((host, settings.port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError, TypeError) as error:
        advice = "choose another --host or --port"
        raise DocshelfError(
            f"Cannot listen on {one_line(shown)}:{settings.port}: {one_line(error)}; {advice}."
        ) from None
    # asyncio turns Nagle's algorithm off only on sockets that it made; accepted ones inherit this.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if host in ("0.0.0.0", "::"):
        shown = "localhost"
    return bound, f"http://{shown}:{bound.getsockname()[1]}"


def run(app: FastAPI, bound: socket.socket) -> None:
    """Serve until SIGTERM or SIGINT, then end the process: with 0 if every request was answered."""
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="off",
        proxy_headers=False,  # The gate decides which proxies to believe.
        server_header=False,
        access_log=False,  # Queries stay out of logs.
        log_config=None,
        timeout_graceful_shutdown=1,
    )
    _Server(config, app.state.traffic).run([bound])


class _Server(uvicorn.Server):
    """Keeps listening while it drains, so that probes and new calls hear why they are refused."""

    def __init__(self, config: uvicorn.Config, traffic: Traffic) -> None:
        super().__init__(config)
        self._traffic, self._stop_at = traffic, float("inf")

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self._traffic.draining:
            self._stop_at = 0  # A second signal ends the wait.
        else:
            self._stop_at = time.monotonic() + DRAIN_SECONDS
        self._traffic.draining = True

    async def on_tick(self, counter: int) -> bool:
        await super().on_tick(counter)
        return self._traffic.draining and (not self._traffic.open_requests or time.monotonic() >= self._stop_at)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        cut = self._traffic.open_requests
        if cut:
            log.warning("Stopped with requests still running: %d", cut)
        else:
            await super().shutdown(sockets)
        os._exit(1 if cut else 0)  # An ordinary exit would wait for threads that are waiting on a site.


class _Connection(H11Protocol):
    """Drops a client that sends half its headers, or stops reading. uvicorn would wait for it for ever."""

    _no_request: asyncio.TimerHandle | None = None
    _not_reading: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._not_reading = self.loop.call_later(STALL_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        _cancel(self._not_reading)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        _cancel(self._no_request, self._not_reading)

    def _expect_request(self) -> None:
        _cancel(self._no_request)
        self._no_request = self.loop.call_later(STALL_SECONDS, self._drop_if_still_on, self.cycle)

    def _drop_if_still_on(self, cycle: object) -> None:
        if self.cycle is cycle:
            self.transport.abort()


def _cancel(*timers: asyncio.TimerHandle | None) -> None:
    for timer in filter(None, timers):
        timer.cancel()
