"""Letting one background process on a machine work at a time."""

import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from docshelf_core.job import Job
from docshelf_core.store.base import Locks
from docshelf_core.store.locking import locked

TURN_SECONDS = 10  # After this long a process lets the next one go first, so that a short build waits for no long one.
_WORKING, _NEXT = "background/working", "background/next"


class Turn:
    """Entering waits until no other process has the turn. Work done under `job` hands it on now and then.

    Work may be paused while it holds other locks, so a process that has the turn must not wait for those.
    """

    def __init__(self, locks: Locks, job: Job) -> None:
        self._locks, self._waiting_job = locks, job
        self.job = replace(job, progress=self._give_way)
        self._held = ExitStack()
        self._guard = threading.Lock()
        self._ends_at = 0.0

    def __enter__(self) -> Self:
        # Only the holder of the second lock asks for the first, so a process that has just let go cannot jump ahead.
        with locked(self._locks, _NEXT, self._waiting_job):
            self._held.enter_context(locked(self._locks, _WORKING, self._waiting_job))
        self._ends_at = time.monotonic() + TURN_SECONDS
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _give_way(self, *_progress: object) -> None:
        with self._guard:
            if time.monotonic() >= self._ends_at:
                self._held.close()
                self.__enter__()
