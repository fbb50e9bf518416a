"""What the stores need from the local disk: private folders, file locks, scratch space and clear errors."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from docshelf_core.errors import StoreError, one_line

_RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)  # In seconds.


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


def replace_file(draft: Path, target: Path) -> None:
    """Move a finished file over one that others may be reading."""
    _retry_while_held(lambda: draft.replace(target))


def delete_file(file: Path) -> None:
    """Delete a file that others may be reading, if it is there."""
    _retry_while_held(lambda: file.unlink(missing_ok=True))


def _retry_while_held(change: Callable[[], object]) -> None:
    """Windows refuses to replace or delete a file for as long as a reader has it open."""
    for pause in _RETRY_PAUSES:
        try:
            change()
        except PermissionError as error:
            if getattr(error, "winerror", None) is None:
                raise
            time.sleep(pause)
        else:
            return
    change()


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
            if not mine:  # Another process's cleaning got to the new lock file first.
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
