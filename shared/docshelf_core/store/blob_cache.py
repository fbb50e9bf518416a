"""Local, unpacked copies of blobs that are zip archives of a folder. Several processes share them."""

import errno
import os
import shutil
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from docshelf_core.errors import StoreError
from docshelf_core.store import manifest
from docshelf_core.store.base import Blobs
from docshelf_core.store.disk import clear_abandoned, make_private, reporting, scratch
from docshelf_core.store.sweep import GRACE_SECONDS

T = TypeVar("T")

SPARE_DISK_BYTES = 64 << 20
IN_USE_SECONDS = 60
_DISK_FULL = {errno.ENOSPC, errno.EDQUOT}
_COMMENT = b"v1, %d files"  # no CRC covers a zip's directory, where damage can hide whole files


class BlobCache:
    def __init__(self, blobs: Blobs, folder: Path, max_bytes: int) -> None:
        # Called with a copy's name before it goes, on the thread of whichever method removes it.
        self.on_evict: Callable[[str], None] = lambda name: None
        self._blobs = blobs
        self._root = folder
        self._scratch = folder / ".scratch"
        self._max_bytes = max_bytes
        self._guard = threading.Lock()
        self._unpacking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def folder(self, name: str) -> Path | None:
        """The blob's files, or None if the blob is missing or corrupt."""
        copy = self._root / name
        with self._guard:
            turn = self._unpacking.setdefault(name, threading.Lock())
        with turn:
            if manifest.holds(copy):
                self._touch(copy)
                return copy
            if not self._with_room(name, lambda: self._unpack(name)):
                return None
        self._touch(copy)
        self.evict()
        return copy

    def watch(self, name: str) -> manifest.Watch:
        return manifest.Watch(self._root / name)

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """An empty folder on the copies' disk, removed afterwards."""
        self.evict()
        try:
            with scratch(self._scratch) as folder:
                yield folder
        except OSError as error:
            if error.errno not in _DISK_FULL:
                raise
            self._evict_all_but("")  # so that the next attempt has room
            with reporting(self._root):
                raise

    def publish(self, name: str, built: Path) -> Path:
        """Move a built folder into place as the local copy, and store it. The copy stays even if storing fails."""
        self._with_room(name, lambda: manifest.write(built))
        self.discard(name)
        copy = self._with_room(name, lambda: self._adopt(name, built))
        self._touch(copy)
        self._with_room(name, lambda: self._store(name))
        self.evict()
        return copy

    def discard(self, name: str) -> None:
        copy = self._root / name
        if not copy.exists():
            return
        self.on_evict(name)
        with suppress(OSError):  # another process was first or, on Windows, still has it open
            make_private(self._scratch)
            shutil.rmtree(copy.rename(self._scratch / os.urandom(8).hex()), ignore_errors=True)

    def release(self, name: str) -> None:
        """Give back the room of a blob that no root names any more."""
        self.discard(name)
        with suppress(StoreError):  # the sweep will
            self._blobs.release(name)

    def evict(self) -> None:
        """Drop the least recently used copies while they are over the limit or the disk is nearly full."""
        clear_abandoned(self._scratch)
        with suppress(OSError):
            self._discard_swept()
            copies = self._oldest_first()
            total = sum(size for _, size, _ in copies)
            for used_at, size, name in copies[:-1]:
                idle = used_at < time.time() - IN_USE_SECONDS
                if total > self._max_bytes or (idle and shutil.disk_usage(self._root).free < SPARE_DISK_BYTES):
                    self.discard(name)
                    total -= size

    def _discard_swept(self) -> None:
        """A copy whose blob is gone will not be asked for again, unless it is new and could not be stored."""
        if old := {name for used_at, _, name in self._oldest_first() if used_at < time.time() - GRACE_SECONDS}:
            with suppress(StoreError):
                for name in old.difference(self._blobs.names()):
                    self.discard(name)

    def _oldest_first(self) -> list[tuple[float, int, str]]:
        return sorted((*manifest.usage(copy), copy.name) for copy in self._root.glob("[!.]*"))

    def _evict_all_but(self, spared: str) -> None:
        for *_, name in self._oldest_first():
            if name != spared:
                self.discard(name)

    def _with_room(self, name: str, step: Callable[[], T]) -> T:
        try:
            with reporting(self._root):
                return step()
        except StoreError as error:
            if getattr(error.__cause__, "errno", None) not in _DISK_FULL:
                raise
        with reporting(self._root):
            self._evict_all_but(name)
            return step()

    def _touch(self, copy: Path) -> None:
        now = time.time()  # finer than the file system's own clock
        with suppress(OSError):
            os.utime(copy / manifest.NAME, (now, now))

    def _unpack(self, name: str) -> bool:
        with self._blobs.local_file(name) as archive:
            if archive is None:
                return False
            with scratch(self._scratch) as unpacked:
                if not _extract(archive, unpacked):
                    return False
                manifest.write(unpacked)
                self._adopt(name, unpacked)
        return True

    def _adopt(self, name: str, folder: Path) -> Path:
        copy = self._root / name
        make_private(self._root)
        if copy.exists() and not manifest.holds(copy):
            self.discard(name)
        try:
            folder.rename(copy)
        except OSError:
            if not manifest.holds(copy):  # else another process's copy got there first
                raise
        return copy

    def _store(self, name: str) -> None:
        from zipfile import ZIP_DEFLATED, ZipFile

        copy = self._root / name
        with scratch(self._scratch) as staging:
            with ZipFile(staging / name, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                for file in manifest.contents(copy):
                    archive.write(file, file.relative_to(copy))
                archive.comment = _COMMENT % len(archive.namelist())
            if not manifest.holds(copy):
                raise StoreError("A new pack was evicted before it could be stored; try again")
            self._blobs.put(name, staging / name)


class Opened(Generic[T]):
    """What `load` makes of a blob's files. It is made again once they are damaged, replaced or evicted."""

    def __init__(self, copies: BlobCache, name: str, load: Callable[[Path], T]) -> None:
        self._copies, self._name, self._load = copies, name, load
        self._held: tuple[T, manifest.Watch] | None = None

    def get(self) -> T | None:
        """None if the blob is missing or corrupt."""
        if (held := self._held) and held[1].holds():
            return held[0]
        for _ in range(2):
            if not self._name or (folder := self._copies.folder(self._name)) is None:
                break
            try:
                held = self._held = self._load(folder), self._copies.watch(self._name)
                return held[0]
            except (OSError, ValueError):
                self._copies.discard(self._name)
        return None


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
        if error.errno not in {None, errno.EINVAL, errno.ENOENT}:  # a damaged offset is a seek before the start
            raise
        return False
    return True
