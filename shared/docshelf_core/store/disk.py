"""What the stores need from the local disk: private folders, file locks, scratch space and clear errors."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from docshelf_core.errors import StoreError, one_line


def unusable(place: Path, cause: object) -> StoreError:
    return StoreError(
        f"Cannot use the cache at {one_line(place, 300)}: {one_line(cause)}. "
        "Free some space, or set DOCSHELF_CACHE_DIR to a folder that you can write to"
    )


@contextmanager
def reporting(place: Path) -> Iterator[None]:
    """Turn a disk's failure into a StoreError, whose `__cause__` it stays."""
    try:
        yield
    except OSError as error:
        raise unusable(place, error.strerror or error) from error


def make_private(folder: Path) -> None:
    """Create a folder, and any missing above it, for this user alone."""
    if not folder.parent.exists():
        make_private(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def file_lock(file: Path) -> Iterator[bool]:
    """Take a lock without waiting. The system releases it when its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(file, mode=0o600)
    with reporting(file.parent), suppress(Timeout):
        make_private(file.parent)
        lock.acquire(blocking=False)
    if not lock.is_locked:
        yield False
        return
    try:
        yield True
    finally:
        # Safe only while it is held: filelock starts again when it has locked a file that is no longer there.
        with suppress(OSError):
            file.unlink()
        lock.release()


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """An empty folder, removed afterwards. A lock beside it shows that its process still lives."""
    clear_abandoned(parent)
    while True:
        folder = parent / os.urandom(8).hex()
        with file_lock(folder.with_suffix(".lock")) as mine:
            if not mine:  # another process's cleaning got to the new lock file first
                continue
            try:
                with reporting(parent):
                    folder.mkdir()
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
            return


def clear_abandoned(parent: Path) -> None:
    """Remove the scratch folders of processes that were killed."""
    with suppress(OSError, StoreError):
        for name in {entry.stem for entry in parent.iterdir()}:
            with file_lock(parent / f"{name}.lock") as abandoned:
                if abandoned:
                    shutil.rmtree(parent / name, ignore_errors=True)
