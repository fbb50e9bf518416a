"""What each client may spend in a minute."""

import math
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass

from docshelf.web.refusal import OverBudget
from docshelf_core.digests import hex_digest
from docshelf_core.errors import StoreError
from docshelf_core.store.base import Records

WINDOW_SECONDS = 60
_BATCHES = 4  # Spending a whole budget takes this many writes to the store.
_MAX_CLIENTS = 50_000


@dataclass(slots=True)
class _Window:
    """One client's minute."""

    ends_at: float
    spent: int = 0
    unshared: int = 0  # What is spent here, and not yet added to the count in the store.


class ClientBudget:
    """A limit for each client and minute.

    With `shared`, instances add up their counts in the store, in batches so that most calls write nothing.
    """

    def __init__(self, what: str, per_minute: int, shared: Records | None = None) -> None:
        self._what, self._limit, self._shared = what, per_minute, shared
        self._windows: OrderedDict[str, _Window] = OrderedDict()  # The oldest comes first.
        self._lock = threading.Lock()

    def spend(self, client: str, units: int = 1) -> None:
        with self._lock:
            now = time.time()
            window = self._window(client, now)
            if window.spent + units <= self._limit:
                window.spent += units
                window.unshared += units
                self._share(client, window)
                if window.spent <= self._limit:
                    return
        seconds = math.ceil(window.ends_at - now)
        raise OverBudget(
            f"This client has used its {self._limit} {self._what} a minute; retry in {seconds} s.", seconds
        )

    def _window(self, client: str, now: float) -> _Window:
        windows = self._windows
        while windows and (len(windows) > _MAX_CLIENTS or next(iter(windows.values())).ends_at <= now):
            windows.popitem(last=False)
        if client not in windows:
            start = now
            if self._shared:
                start -= now % WINDOW_SECONDS  # Instances can agree on a window only by the clock.
            windows[client] = _Window(start + WINDOW_SECONDS)
        return windows[client]

    def _share(self, client: str, window: _Window) -> None:
        if self._shared is None or window.unshared * _BATCHES < self._limit:
            return
        units, window.unshared = window.unshared, 0
        ends_at = round(window.ends_at)
        key = "budget/" + hex_digest(f"{self._what} {client} {ends_at}", 32)
        with suppress(StoreError):  # While the store is down, each instance counts alone.
            window.spent = max(window.spent, self._shared.add(key, units, ends_at + WINDOW_SECONDS))
