"""How many requests each origin gets at once, and when it has asked for none."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from docshelf_core.errors import Busy, OutOfTime, SourceError
from docshelf_core.job import Job

AT_ONCE = 6
MAX_QUEUED = 64
CALLER_WAIT_SECONDS = 3
PATIENT_WAIT_SECONDS = 60
LONGEST_PAUSE_SECONDS = 3600


class OriginLimiter:
    """Queues requests and obeys Retry-After. Every limit is per origin, so that a hanging site holds up no other."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._active: Counter[str] = Counter()
        self._queued: Counter[str] = Counter()
        self._pauses: dict[str, tuple[float, int]] = {}  # Until when, and the status that asked for it.

    def load(self) -> dict[str, int]:
        with self._changed:
            return {"active": self._active.total(), "queued": self._queued.total(), "maxQueued": MAX_QUEUED}

    def pause(self, origin: str, seconds: float, status: int) -> None:
        with self._changed:
            asked = (time.monotonic() + min(seconds, LONGEST_PAUSE_SECONDS), status)
            self._pauses[origin] = max(asked, self._pauses.get(origin, asked))

    @contextmanager
    def hold(self, origin: str, job: Job) -> Iterator[None]:
        self._take(origin, job)
        try:
            self._sit_out_pause(origin, job)
            yield
        finally:
            with self._changed:
                self._active[origin] -= 1
                self._changed.notify_all()

    def _take(self, origin: str, job: Job) -> None:
        with self._changed:
            if self._active[origin] >= AT_ONCE and self._queued[origin] >= MAX_QUEUED:
                raise Busy(f"Too many requests are waiting for {origin}; try again in a few seconds", retry_after=5)
            self._queued[origin] += 1
            try:
                if not self._changed.wait_for(lambda: self._active[origin] < AT_ONCE, wait_limit(job)):
                    raise OutOfTime(f"The time allowed for this call ran out while waiting for {origin}")
            finally:
                self._queued[origin] -= 1
            self._active[origin] += 1

    def _sit_out_pause(self, origin: str, job: Job) -> None:
        until, status = self._pauses.get(origin, (0.0, 0))
        wait = until - time.monotonic()
        if wait > min(job.remaining(), PATIENT_WAIT_SECONDS if job.patient else CALLER_WAIT_SECONDS):
            message = f"{origin} answered HTTP {status} and asked for a pause; try again in {wait + 0.5:.0f} s"
            raise SourceError(message, "unreachable", status)
        if wait > 0:
            time.sleep(wait)


def wait_limit(job: Job) -> float:
    """The job's remaining time, as a timeout that locks accept even if it has no deadline."""
    return min(job.remaining(), threading.TIMEOUT_MAX)
