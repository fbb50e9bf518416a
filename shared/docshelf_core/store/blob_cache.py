"""Local, unpacked copies of blobs that are zip archives of a folder. Several processes share them."""

import errno
import math
import os
import shutil
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.errors import StoreError
from docshelf_core.store import manifest
from docshelf_core.store.base import Blobs
from docshelf_core.store.disk import clear_abandoned, make_private, reporting, scratch
from docshelf_core.store.sweep import GRACE_SECONDS

T = TypeVar("T")

SPARE_DISK_BYTES = 64 << 20
IN_USE_SECONDS = 60
MOST_OPEN_FILES = 64
MOST_OPEN_WITH_THREADS = 12
_RECOUNT_SECONDS = 60  # Other processes add copies too.
_DISK_FULL = {errno.ENOSPC, errno.EDQUOT}
_COMMENT = b"v1, %d files"  # No CRC covers a zip's directory, where damage can hide whole files.


class BlobCache:
    """The unpacked copies, within a size, and what this process has open in them, within a number."""

    def __init__(self, blobs: Blobs, folder: Path, max_bytes: int) -> None:
        self._blobs = blobs
        self._root = folder
        self._scratch = folder / ".scratch"
        self._max_bytes = max_bytes
        self._known_bytes, self._counted_at = 0, -math.inf
        self._guard = threading.Lock()
        self._unpacking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._watches: WeakValueDictionary[str, manifest.Watch] = WeakValueDictionary()
        self._open: BoundedCache[tuple[Any, manifest.Watch]] = BoundedCache(MOST_OPEN_FILES)
        self._open_with_threads: BoundedCache[tuple[Any, manifest.Watch]] = BoundedCache(MOST_OPEN_WITH_THREADS)

    def folder(self, name: str) -> Path | None:
        """The blob's files, or None if the blob is missing or corrupt."""
        copy = self._root / name
        with self._guard:
            turn = self._unpacking.setdefault(name, threading.Lock())
        with turn:
            if manifest.holds(copy):
                manifest.mark_used(copy)
                return copy
            if not self._with_room(name, lambda: self._unpack(name)):
                return None
        self._note_added(copy)
        return copy

    def open(self, name: str, load: Callable[[Path], T], weight: int = 1, *, has_threads: bool = False) -> T | None:
        """What `load` makes of a blob's files, or None if the blob is missing or corrupt.

        The result is kept for the next call with an equal `load`, until the copy is damaged or evicted, or too much
        else has been opened since. `weight` is the number of files that it holds open. `load` raises OSError or
        ValueError if it finds the files damaged.
        """
        kept = self._open_with_threads if has_threads else self._open
        held = kept.get((name, load))
        if held and held[1].holds():
            value: T = held[0]
            return value
        for _attempt in range(2):
            if (watch := self._intact(name)) is None:
                break
            try:
                value = load(self._root / name)
            except (OSError, ValueError):
                self.discard(name)
            else:
                kept.put((name, load), (value, watch), weight)
                return value
        return None

    def _intact(self, name: str) -> manifest.Watch | None:
        """The watch on a whole copy. All that is open in one copy shares it."""
        watch = self._watches.get(name)
        if watch and watch.holds():
            return watch
        self._close(name)
        if not name or self.folder(name) is None:
            return None
        watch = self._watches[name] = manifest.Watch(self._root / name)
        return watch

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """An empty folder on the copies' disk, removed afterwards."""
        self._evict_if_due()
        try:
            with scratch(self._scratch) as folder:
                yield folder
        except OSError as error:
            if error.errno not in _DISK_FULL:
                raise
            self._evict_all_but("")  # The next attempt then has room.
            with reporting(self._root):
                raise

    def publish(self, name: str, built: Path, *, compress: bool = True) -> Path:
        """Move a built folder into place as the local copy, and store it. The copy stays even if storing fails."""
        self._with_room(name, lambda: manifest.write(built))
        self.discard(name)
        copy = self._with_room(name, lambda: self._move_into_place(name, built))
        self._with_room(name, lambda: self._store(name, compress))
        self._note_added(copy)
        return copy

    def names(self) -> list[str]:
        """The blobs that have a copy here."""
        return [copy.name for copy in self._root.glob("[!.]*")]

    def discard(self, name: str) -> None:
        """Delete the local copy."""
        self._close(name)
        copy = self._root / name
        if not copy.exists():
            return
        with suppress(OSError):  # Another process was first or, on Windows, still has it open.
            make_private(self._scratch)
            shutil.rmtree(copy.rename(self._scratch / os.urandom(8).hex()), ignore_errors=True)

    def _close(self, name: str) -> None:
        """A deleted file keeps its room on the disk for as long as it is open or mapped."""
        if watch := self._watches.pop(name, None):
            for kept in (self._open, self._open_with_threads):
                kept.drop_where(lambda held: held[1] is watch)

    def release(self, name: str) -> None:
        """Give back the room of a blob that no root names any more."""
        self.discard(name)
        with suppress(StoreError):  # The sweep will delete it later.
            self._blobs.release(name)

    def _note_added(self, copy: Path) -> None:
        manifest.mark_used(copy)
        self._known_bytes += manifest.usage(copy).size
        self._evict_if_due()

    def _evict_if_due(self) -> None:
        """Counting the copies reads all their manifests, which is too slow to do for each of many new blobs."""
        is_recent = time.monotonic() < self._counted_at + _RECOUNT_SECONDS
        if not is_recent or self._known_bytes > self._max_bytes or self._is_disk_nearly_full():
            self.evict()

    def evict(self) -> None:
        """Drop the least recently used copies while they are over the limit or the disk is nearly full."""
        clear_abandoned(self._scratch)
        with suppress(OSError):
            self._discard_swept()
            copies = self._oldest_first()
            total = sum(usage.size for usage, _ in copies)
            for usage, name in copies[:-1]:
                is_idle = usage.used_at < time.time() - IN_USE_SECONDS
                if total > self._max_bytes or (is_idle and self._is_disk_nearly_full()):
                    self.discard(name)
                    total -= usage.size
            self._known_bytes, self._counted_at = total, time.monotonic()

    def _is_disk_nearly_full(self) -> bool:
        try:
            return shutil.disk_usage(self._root).free < SPARE_DISK_BYTES
        except OSError:
            return False

    def _discard_swept(self) -> None:
        """A copy whose blob is gone will not be asked for again, unless it is new and could not be stored."""
        old = {name for usage, name in self._oldest_first() if usage.used_at < time.time() - GRACE_SECONDS}
        if old:
            with suppress(StoreError):
                for name in old.difference(self._blobs.names()):
                    self.discard(name)

    def _oldest_first(self) -> list[tuple[manifest.Usage, str]]:
        return sorted((manifest.usage(self._root / name), name) for name in self.names())

    def _evict_all_but(self, spared: str) -> None:
        for name in self.names():
            if name != spared:
                self.discard(name)

    def _with_room(self, name: str, step: Callable[[], T]) -> T:
        """Run a step that writes. If the disk is full, evict every other copy and run it once more."""
        try:
            with reporting(self._root):
                return step()
        except StoreError as error:
            if getattr(error.__cause__, "errno", None) not in _DISK_FULL:
                raise
        with reporting(self._root):
            self._evict_all_but(name)
            return step()

    def _unpack(self, name: str) -> bool:
        with self._blobs.local_file(name) as archive:
            if archive is None:
                return False
            with scratch(self._scratch) as unpacked:
                if not _extract(archive, unpacked):
                    return False
                manifest.write(unpacked)
                self._move_into_place(name, unpacked)
        return True

    def _move_into_place(self, name: str, folder: Path) -> Path:
        copy = self._root / name
        make_private(self._root)
        if copy.exists() and not manifest.holds(copy):
            self.discard(name)
        try:
            folder.rename(copy)
        except OSError:
            if not manifest.holds(copy):  # If it holds, another process's copy got there first.
                raise
        return copy

    def _store(self, name: str, compress: bool) -> None:
        from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

        copy = self._root / name
        method = ZIP_DEFLATED if compress else ZIP_STORED
        with scratch(self._scratch) as staging:
            with ZipFile(staging / name, "w", method, compresslevel=1, strict_timestamps=False) as archive:
                for file in manifest.contents(copy):
                    archive.write(file, file.relative_to(copy))
                archive.comment = _COMMENT % len(archive.namelist())
            if not manifest.holds(copy):
                raise StoreError("A new pack was evicted before it could be stored; try again")
            self._blobs.put(name, staging / name)


class OpenBlob(Generic[T]):
    """A blob's name with the function that opens its files, for an owner that asks for them many times."""

    def __init__(self, blob_cache: BlobCache, name: str, load: Callable[[Path], T]) -> None:
        self._blob_cache, self._name, self._load = blob_cache, name, load

    def get(self) -> T | None:
        """None if the blob is missing or corrupt."""
        return self._blob_cache.open(self._name, self._load)


def _extract(file: Path, folder: Path) -> bool:
    """False if the archive is corrupt, or was deleted meanwhile. Extraction checks each file's CRC."""
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(file) as archive:
            if archive.comment != _COMMENT % len(archive.namelist()):
                return False
            archive.extractall(folder)
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return False
    except OSError as error:
        if error.errno not in {None, errno.EINVAL, errno.ENOENT}:  # A damaged offset is a seek before the start.
            raise
        return False
    return True
