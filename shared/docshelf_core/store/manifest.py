"""The list of a folder's files with their sizes and times, by which damage is noticed without reading them."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

NAME = ".manifest-v1.json"
LOOK_AGAIN_SECONDS = 0.15  # Calls in a burst share one look at the files.

_Listing = dict[str, list[int]]  # Each file's size and modification time, by its path in the folder.


class Usage(NamedTuple):
    """When a folder was last used, and its size in bytes."""

    used_at: float
    size: int


def contents(folder: Path) -> list[Path]:
    """The files that count. Lock files come and go as an index is opened."""
    return sorted(file for file in folder.rglob("*") if file.is_file() and file.suffix != ".lock" and file.name != NAME)


def write(folder: Path) -> None:
    listing = {file.relative_to(folder).as_posix(): _size_and_time(file) for file in contents(folder)}
    (folder / NAME).write_text(json.dumps(listing), encoding="utf-8")


def holds(folder: Path) -> bool:
    """Whether a folder has a manifest, and its files are as that lists them."""
    return Watch(folder).holds()


class Watch:
    """Whether a folder is still the one that was first seen there. Files held open do not show a change themselves."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        self._listing = _read(folder)
        self._trusted_until = 0.0

    def holds(self) -> bool:
        if time.monotonic() < self._trusted_until:
            return True
        if self._listing is None:
            return False
        try:
            if any(_size_and_time(f"{self._folder}/{name}") != listed for name, listed in self._listing.items()):
                return False
        except (OSError, ValueError):
            return False
        self._trusted_until = time.monotonic() + LOOK_AGAIN_SECONDS
        return True


def usage(folder: Path) -> Usage:
    """A folder without a manifest counts as the oldest."""
    try:
        return Usage((folder / NAME).stat().st_mtime, sum(size for size, _ in (_read(folder) or {}).values()))
    except (OSError, ValueError, TypeError):
        return Usage(0, 0)


def mark_used(folder: Path) -> None:
    now = time.time()  # This is finer than the file system's own clock.
    with suppress(OSError):
        os.utime(folder / NAME, (now, now))


def _read(folder: Path) -> _Listing | None:
    try:
        listing = json.loads((folder / NAME).read_bytes())
    except (OSError, ValueError):
        return None
    return listing if isinstance(listing, dict) else None


def _size_and_time(file: Path | str) -> list[int]:
    status = os.stat(file)  # noqa: PTH116 (making a Path costs more than the call)
    return [status.st_size, status.st_mtime_ns]
