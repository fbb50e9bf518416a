"""Waiting for a lock."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from docshelf_core.errors import StoreError
from docshelf_core.job import Job
from docshelf_core.store.base import Locks

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.02, 0.5


@contextmanager
def locked(locks: Locks, name: str, job: Job) -> Iterator[None]:
    """Wait for a lock until the job's deadline. Locks only prevent repeated work, so a failing store is ignored."""
    pause = _FIRST_PAUSE_SECONDS
    while True:
        with ExitStack() as stack:
            taken = True
            with suppress(StoreError):
                taken = stack.enter_context(locks.attempt(name, job.remaining() + 5))
            if taken:
                yield
                return
        job.check()
        time.sleep(min(pause, job.remaining()))
        pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
