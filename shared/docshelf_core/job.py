"""What one call, build or warm-up brings with it to every layer."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from docshelf_core.errors import OutOfTime

Progress = Callable[[float, float | None, str], None]  # It takes the amount done, the total and a label.


def _nothing(*_: object) -> None:
    pass


@dataclass(frozen=True, slots=True)
class Job:
    """A piece of work's deadline, how fresh its copies must be, and what its caller is allowed."""

    deadline: float  # On time.monotonic().
    fresh_after: float  # On time.time(). A copy that was checked since then needs no request.
    progress: Progress = _nothing
    admit_download: Callable[[], None] = _nothing  # It raises Busy once the caller's budget of uncached pages is spent.
    admit_build: Callable[[], None] | None = None  # It raises if the caller may not have an unlisted source built.
    patient: bool = False  # A build waits for a slow site, where a caller takes the stale copy.
    public: bool = False  # Strangers may read the answer.

    @classmethod
    def lasting(cls, seconds: float, fresh_seconds: float) -> Self:
        return cls(time.monotonic() + seconds, time.time() - fresh_seconds)

    def remaining(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    def check(self) -> None:
        if time.monotonic() >= self.deadline:
            raise OutOfTime

    def within(self, seconds: float) -> Self:
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))
