"""A cache in memory, within a size."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class BoundedCache(Generic[V]):
    """A cache that threads share. The least recently used value goes first. The newest stays, however large."""

    def __init__(self, capacity: int) -> None:
        self.size = 0
        self._capacity = capacity
        self._values: OrderedDict[Hashable, tuple[V, int]] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            held = self._values.get(key)
            if held is None:
                return None
            self._values.move_to_end(key)
            return held[0]

    def put(self, key: Hashable, value: V, size: int = 1) -> None:
        with self._lock:
            _, replaced_size = self._values.pop(key, (None, 0))
            self._values[key] = (value, size)
            self.size += size - replaced_size
            while self.size > self._capacity and len(self._values) > 1:
                _, (_, oldest_size) = self._values.popitem(last=False)
                self.size -= oldest_size

    def drop(self, key: Hashable) -> None:
        with self._lock:
            if key in self._values:
                self.size -= self._values.pop(key)[1]

    def drop_where(self, condition: Callable[[V], bool]) -> None:
        with self._lock:
            for key in [key for key, (value, _) in self._values.items() if condition(value)]:
                self.drop(key)

    def values(self) -> list[V]:
        with self._lock:
            return [value for value, _ in self._values.values()]
