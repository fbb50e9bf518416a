"""Unpacking wheels, sdists and tarballs, within limits and without leaving the folder."""

import gzip
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from docshelf_core.errors import SourceError, one_line
from docshelf_core.job import Job

MAX_ARCHIVE_BYTES = 300_000_000
MAX_UNPACKED_BYTES = 1_500_000_000  # This counts all entries, wanted or not.
MAX_KEPT_BYTES = 400_000_000
MAX_ENTRIES = 100_000
_MAX_READ_BYTES = 4_000_000
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, ValueError)


class _ArchiveEntry(NamedTuple):
    path: str
    size: int
    open: Callable[[], IO[bytes] | None] | None  # It is None for a folder, a link or a device.


def unpack(archive: IO[bytes], name: str, into: Path, wanted: Callable[[str], bool], job: Job) -> None:
    """Write the regular files of a zip or a gzipped tar whose paths are `wanted`. Links are never made."""
    unpacked = kept = 0
    try:
        for count, entry in enumerate(_entries(archive), start=1):
            job.check()
            parts = entry.path.replace("\\", "/").split("/")
            if ".." in parts or not parts[0] or ":" in parts[0]:
                raise SourceError(
                    f"{one_line(name)} holds a path that leads outside it: {one_line(entry.path)}", "file"
                )
            is_kept = entry.open is not None and wanted("/".join(parts))
            unpacked += entry.size
            if is_kept:
                kept += entry.size
            _check_limits(name, count, unpacked, kept)
            if is_kept:
                _write(entry, into.joinpath(*parts))
    except _DAMAGE as error:
        raise SourceError(f"{one_line(name)} is not a readable archive: {one_line(error)}", "file") from None
    except OSError as error:
        raise SourceError(f"Cannot unpack {one_line(name)}: {error.strerror or one_line(error)}", "file") from None


def top_folder(unpacked: Path) -> Path:
    """The one folder that an sdist or a tarball wraps its files in, whatever its name."""
    children = list(unpacked.iterdir())
    if len(children) == 1 and children[0].is_dir():
        return children[0]
    return unpacked


def _check_limits(name: str, count: int, unpacked: int, kept: int) -> None:
    if count > MAX_ENTRIES:
        limit = f"{MAX_ENTRIES:,} entries"
    elif unpacked > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES // 10**6:,} MB unpacked"
    elif kept > MAX_KEPT_BYTES:
        limit = f"{MAX_KEPT_BYTES // 10**6} MB of code and documents"
    else:
        return
    raise SourceError(f"{one_line(name)} is larger than the limit of {limit}", "file")


def _entries(archive: IO[bytes]) -> Iterator[_ArchiveEntry]:
    archive.seek(0)
    is_zip = archive.read(2) == b"PK"
    archive.seek(0)
    if is_zip:
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                is_file = not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16)
                yield _ArchiveEntry(info.filename, info.file_size, partial(zipped.open, info) if is_file else None)
    else:
        with _BoundedGzipFile(fileobj=archive, mode="rb") as plain, tarfile.open(fileobj=plain, mode="r:") as tar:
            for member in tar:
                opener = partial(tar.extractfile, member) if member.isfile() else None
                yield _ArchiveEntry(member.name, member.size, opener)


class _BoundedGzipFile(gzip.GzipFile):
    """Refuses one huge read. `tarfile` loads an extended header whole, at whatever size the archive declares."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= _MAX_READ_BYTES:
            raise tarfile.ReadError("a header is too large")
        return super().read(size)


def _write(entry: _ArchiveEntry, target: Path) -> None:
    content = entry.open and entry.open()
    if content:
        target.parent.mkdir(parents=True, exist_ok=True)
        with content, target.open("wb") as file:
            shutil.copyfileobj(content, file)
