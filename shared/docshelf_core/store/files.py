"""Blobs and locks as files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from docshelf_core.digests import hex_digest
from docshelf_core.store.disk import delete_file, file_lock, make_private, replace_file, reporting, scratch


class FileBlobs:
    """Each blob is one file in a folder."""

    def __init__(self, folder: Path, scratch_folder: Path) -> None:
        self._folder = folder
        self._scratch = scratch_folder

    def put(self, name: str, file: Path) -> None:
        with reporting(self._folder), scratch(self._scratch) as staging:
            with file.open("rb") as original, (staging / name).open("wb") as copy:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(copy.fileno())  # A record is about to name it.
            make_private(self._folder)
            replace_file(staging / name, self._folder / name)

    @contextmanager
    def local_file(self, name: str) -> Iterator[Path | None]:
        file = self._folder / name
        is_there = False
        with reporting(self._folder), suppress(FileNotFoundError):
            file.stat()
            is_there = True
        yield file if is_there else None

    def delete(self, name: str) -> None:
        with reporting(self._folder):
            delete_file(self._folder / name)

    def release(self, name: str) -> None:
        self.delete(name)

    def names(self) -> list[str]:
        with reporting(self._folder):
            make_private(self._folder)
            return sorted(file.name for file in self._folder.iterdir())

    def sizes(self) -> dict[str, int]:
        sizes = {}
        for name in self.names():
            with suppress(OSError):  # Another process has just deleted it.
                sizes[name] = (self._folder / name).stat().st_size
        return sizes


class FileLocks:
    """A lock lasts as long as its holder does, so it needs no expiry."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def attempt(self, name: str, seconds: float) -> AbstractContextManager[bool]:
        return file_lock(self._folder / f"{hex_digest(name, 32)}.lock")
