"""The seam between docshelf and where it keeps things. Every method may raise StoreError."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

# Records with this prefix are cheap to list. Their values are JSON objects whose "blobs" names the blobs to keep.
ROOT = "root/"
MAX_VALUE_BYTES = 350_000


@dataclass(frozen=True, slots=True)
class Record:
    value: bytes
    version: str  # different after every write
    keep_until: float | None  # retention, not freshness: a record past it may still be read


class Records(Protocol):
    def get(self, key: str) -> Record | None: ...

    def get_many(self, keys: Sequence[str]) -> dict[str, Record]: ...

    def put(self, key: str, value: bytes, keep_until: float | None = None) -> Record: ...

    def replace(self, key: str, value: bytes, version: str | None, keep_until: float | None = None) -> Record | None:
        """Write only over `version` (None: only where there is no record). None if another writer came first."""

    def delete(self, key: str) -> None: ...

    def add(self, key: str, amount: int, keep_until: float) -> int:
        """Add to a counter atomically, and return its new value."""

    def roots(self) -> dict[str, Record]: ...

    def keys(self, prefix: str) -> list[str]:
        """Every key with this prefix, in order. On AWS it reads the whole table, so it is for commands, not calls."""

    def purge(self) -> None:
        """Drop records past their retention, where the back end does not do so itself."""


class Blobs(Protocol):
    """Immutable files. A name is lower-case letters, digits, dots and dashes."""

    def put(self, name: str, file: Path) -> None:
        """Copy a file in. Readers see all of it or none."""

    def local_file(self, name: str) -> AbstractContextManager[Path | None]:
        """The blob as a file to read inside the block, or None if there is none."""

    def delete(self, name: str) -> None: ...

    def release(self, name: str) -> None:
        """Delete a blob that no root names any more, unless other machines may still want it: then the sweep does."""

    def names(self) -> list[str]: ...


class Locks(Protocol):
    def attempt(self, name: str, seconds: float) -> AbstractContextManager[bool]:
        """Take a lock without waiting; False if another thread or process has it.

        A holder that dies loses it after `seconds` at the latest.
        """


@dataclass(frozen=True, slots=True)
class Stores:
    records: Records
    blobs: Blobs
    locks: Locks
    remote: bool  # a read costs a request, so warm calls rely on memory
