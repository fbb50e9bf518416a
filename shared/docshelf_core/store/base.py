"""The seam between docshelf and where it keeps things. Every method may raise StoreError."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from docshelf_core.errors import StoreError

# Part of every folder's name and key, so that two releases with different layouts never read each other's data.
LAYOUT = "v1"
# Records with this prefix are cheap to list. Their values are JSON objects whose "blobs" names the blobs to keep.
ROOT = "root/"
# Records with this prefix, such as counters and logs, are deleted at their time even where there is room for them.
TRANSIENT = "transient/"
MAX_VALUE_BYTES = 350_000


@dataclass(frozen=True, slots=True)
class Record:
    """A stored value. One with no `keep_until` is never deleted to make room."""

    value: bytes
    version: str  # Different after every write.
    keep_until: float | None  # Retention, not freshness: a record past it may still be read.


def new_record(value: bytes, keep_until: float | None) -> Record:
    if len(value) > MAX_VALUE_BYTES:
        raise StoreError(f"A record of {len(value):,} bytes is over the limit of {MAX_VALUE_BYTES:,}")
    return Record(value, os.urandom(8).hex(), keep_until)


class Records(Protocol):
    """Small values by key."""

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

    def roots_revision(self) -> bytes:
        """A value that changes when any process writes a root. It never changes where that would cost a request."""

    def purge(self, cutoff: float) -> None:
        """Delete the records whose retention ends before `cutoff`, and the transient ones that are past theirs."""

    def scrub(self) -> None:
        """Remove what is left on this machine's disk of records that were deleted or replaced."""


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
    """Named locks, shared by every process that uses the store."""

    def attempt(self, name: str, seconds: float) -> AbstractContextManager[bool]:
        """Take a lock without waiting; False if another thread or process has it.

        A holder that dies loses it after `seconds` at the latest.
        """


class SizeLimit(Protocol):
    """Keeps records past their retention for as long as there is room."""

    def cutoff(self) -> float:
        """The earliest time such that what is retained until then or later fits in the limit."""


@dataclass(frozen=True, slots=True)
class Stores:
    """One back end."""

    records: Records
    blobs: Blobs
    locks: Locks
    remote: bool  # A read costs a request, so warm calls rely on memory.
    size_limit: SizeLimit | None = None  # Without one, records go when their retention ends.
