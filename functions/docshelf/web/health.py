"""/health and /ready, and opening the sources in the background."""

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

_REMOTE_SECONDS = 10  # A store that bills each read is looked at only this often.
_NOT_READY = ("shutting_down", "saturated", "unavailable", "starting")


class SourceReport(NamedTuple):
    """Each source's status, and what is failing, as the probes print it."""

    sources: list[SourceStatus]
    failing: list[dict[str, str]]


class Health:
    """Answers the probes. It reads what the store knows, and never waits for a site."""

    def __init__(self, runtime: Runtime, traffic: Traffic) -> None:
        self._runtime, self._traffic = runtime, traffic
        self._report = SourceReport([], [])
        self._keep_until = 0.0
        self._opening: threading.Thread | None = None

    def open_sources(self) -> None:
        """Start opening them on a thread, unless that is under way."""
        if self._runtime.settings.lambda_function:
            return  # Nothing runs there after the response.
        if self._opening is None or not self._opening.is_alive():
            self._opening = threading.Thread(target=self._open, daemon=True)
            self._opening.start()

    def _open(self) -> None:
        shelf = Shelf(self._runtime, self._runtime.job(CALL_SECONDS))
        with suppress(DocshelfError):  # Each source's error is stored, and reported from there.
            shelf.with_vectors(shelf.open(shelf.sources()).indexed_sources)

    async def look(self) -> SourceReport:
        """The state of the sources, without a request to any of them."""
        if time.monotonic() >= self._keep_until:
            self._report = await on_worker(lambda: _look(self._runtime))
            if self._runtime.stores.remote:
                self._keep_until = time.monotonic() + _REMOTE_SECONDS
        return self._report

    async def probe(self, request: Request) -> Response:
        sources, failing = await self.look()
        if failing or not all(source.pages for source in sources):
            self.open_sources()
        traffic = self._traffic
        status, reasons = self._judge(sources, bool(failing))
        report: dict[str, Any] = {"status": status}
        if reasons:
            report["reasons"] = reasons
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
        if not found:
            return "ok", []
        return found[0][0], [reason for _, reason in found]


def _look(runtime: Runtime) -> SourceReport:
    try:
        sources = source_statuses(runtime)
    except StoreError as error:
        sources = [SourceStatus("docsets", "Installed docsets", "docset", "", "failed", error=str(error))]
    failing = []
    for status in sources:
        if status.error:
            serving = "stale copy" if status.pages else "nothing"
            failing.append({"source": status.id, "part": "index", "reason": status.error, "serving": serving})
    for indexed in filter(None, map(runtime.packs.held, runtime.configured)):
        for missing in indexed.pack.missing:
            if missing.kind == "unreachable":
                source = indexed.source.id
                failing.append({"source": source, "part": missing.part, "reason": missing.reason, "serving": "nothing"})
    return SourceReport(sources, failing)
