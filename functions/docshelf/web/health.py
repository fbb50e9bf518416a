"""/health and /ready, and opening the sources so that they become so."""

import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from docshelf import __version__
from docshelf.toolkit.declaration import CALL_SECONDS
from docshelf.web.access import caller_of
from docshelf.web.traffic import Traffic
from docshelf.workers import on_worker
from docshelf_core.errors import DocshelfError, StoreError
from docshelf_core.runtime import Runtime
from docshelf_core.shelf import Shelf
from docshelf_core.status import SourceStatus, source_statuses

_REMOTE_SECONDS = 10  # between looks at a store that bills each read
_NOT_READY = ("shutting_down", "saturated", "unavailable", "starting")


class Seen(NamedTuple):
    sources: list[SourceStatus]
    failing: list[dict[str, str]]


class Health:
    def __init__(self, runtime: Runtime, traffic: Traffic) -> None:
        self._runtime, self._traffic = runtime, traffic
        self._seen = Seen([], [])
        self._keep_until = 0.0
        self._opening: threading.Thread | None = None

    def open_sources(self) -> None:
        """In the background, unless that is under way, or on Lambda, where nothing runs after the response."""
        if not self._runtime.settings.lambda_function and not (self._opening and self._opening.is_alive()):
            self._opening = threading.Thread(target=self._open, daemon=True)
            self._opening.start()

    def _open(self) -> None:
        shelf = Shelf(self._runtime, self._runtime.job(CALL_SECONDS))
        with suppress(DocshelfError):  # each source's error is stored, and reported from there
            shelf.with_vectors(shelf.open(shelf.sources()).indexed_sources)

    async def look(self) -> Seen:
        """How the sources stand, without a request to any of them."""
        if time.monotonic() >= self._keep_until:
            self._seen = await on_worker(lambda: _look(self._runtime))
            self._keep_until = time.monotonic() + (_REMOTE_SECONDS if self._runtime.stores.remote else 0)
        return self._seen

    async def probe(self, request: Request) -> Response:
        sources, failing = await self.look()
        if failing or not all(source.pages for source in sources):
            self.open_sources()
        traffic = self._traffic
        status, reasons = self._judge(sources, bool(failing))
        report: dict[str, Any] = {"status": status, **({"reasons": reasons} if reasons else {})}
        report |= {"server": "docshelf", "version": __version__}
        if caller_of(request.scope).may_read:
            whole = [source for source in sources if source.pages and source.state != "indexing"]
            report |= {
                "inFlightRequests": traffic.slots.running,
                "queuedRequests": traffic.slots.queued,
                "maxConcurrentRequests": self._runtime.config.limits.concurrent_requests,
                "inFlightBodyBytes": traffic.bodies.held,
                "outbound": self._runtime.fetcher.load(),
                "upstream": {"failing": failing},
                "cache": self._runtime.pages.stats(),
                "fullText": {"sources": len(whole), "sections": sum(source.pages for source in whole)},
            }
        is_down = traffic.draining or (request.scope["path"] == "/ready" and status in _NOT_READY)
        return JSONResponse(report, 503 if is_down else 200)

    def _judge(self, sources: list[SourceStatus], is_failing: bool) -> tuple[str, list[str]]:
        """The gravest status that applies, and the reason for each that does."""
        traffic, outbound = self._traffic, self._runtime.fetcher.load()
        is_empty = bool(sources) and not any(source.pages for source in sources)
        findings = [
            (traffic.draining, "shutting_down", "a signal to stop was received"),
            (traffic.slots.are_saturated, "saturated", "the request queue is full"),
            (is_empty and all(source.error for source in sources), "unavailable", "no source can be loaded"),
            (is_empty, "starting", "no source is indexed yet"),
            (traffic.slots.are_full, "degraded", "every request slot is in use"),
            (traffic.slots.slow > 0, "degraded", "calls are waiting on a slow site or a long build"),
            (outbound["queued"] >= outbound["maxQueued"], "degraded", "the fetch queue is full"),
            (traffic.bodies.are_full, "degraded", "the budget for request bodies is full"),
            (is_failing, "degraded", "a source is failing"),
        ]
        found = [(status, reason) for applies, status, reason in findings if applies]
        return found[0][0] if found else "ok", [reason for _, reason in found]


def _look(runtime: Runtime) -> Seen:
    try:
        sources = source_statuses(runtime)
    except StoreError as error:
        sources = [SourceStatus("docsets", "Installed docsets", "docset", "", "failed", error=str(error))]
    failing = [
        (each.id, "index", each.error, "stale copy" if each.pages else "nothing") for each in sources if each.error
    ]
    for indexed in filter(None, map(runtime.packs.held, runtime.configured)):
        gaps = [problem for problem in indexed.pack.missing if problem.kind == "unreachable"]
        failing += [(indexed.source.id, gap.part, gap.reason, "nothing") for gap in gaps]
    return Seen(sources, [dict(zip(("source", "part", "reason", "serving"), each, strict=True)) for each in failing])
