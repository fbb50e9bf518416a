"""Writing a commit's files into a folder, exactly as they are stored."""

import errno
import os
import stat
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dulwich.errors import ApplyDeltaError, ChecksumMismatch, FileFormatException
from dulwich.objects import S_ISGITLINK, Commit, ObjectID, ShaFile, Tag, Tree
from dulwich.pack import UnresolvedDeltas

from docshelf_core.errors import SourceError, one_line
from docshelf_core.formats.table import SUFFIXES, UNREAD_SUFFIXES
from docshelf_core.job import Job
from docshelf_core.sources.git.repository import ObjectReader

MAX_ENTRIES = 200_000
MAX_WRITTEN_BYTES = 800_000_000
MAX_INCLUDED_BYTES = 2_000_000  # This is for a file that is no document, and so can only be included in one.
DAMAGE = (  # What dulwich raises for damaged objects.
    *(ApplyDeltaError, ChecksumMismatch, FileFormatException, UnresolvedDeltas),
    *(AssertionError, EOFError, IndexError, TypeError, ValueError, struct.error, zlib.error),
)
_BINARY_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp4", ".mov", ".zip", ".gz", ".jar", ".woff2", ".wasm")
_LFS_POINTER = b"version https://git-lfs."
_LONGEST_PATH = 1000


def too_large(limit: str) -> SourceError:
    return SourceError(f"The commit has more than {limit}, which is the limit for a Git source", "file")


class Checkout:
    """The documents under a subdirectory, and every small text file of the commit, since includes may reach those."""

    def __init__(self, read: ObjectReader, folder: Path, subdirectory: str, job: Job) -> None:
        self.left_out: list[str] = []  # The submodules and Git LFS documents under the subdirectory.
        self._read = read
        self._folder = folder
        self._prefix = f"{subdirectory}/".lstrip("/")
        self._job = job
        self._written = 0

    def write(self, object_id: str) -> None:
        links: dict[Path, str] = {}
        for path, mode, blob_id in self._entries(self._tree_of(ObjectID(object_id.encode()))):
            if S_ISGITLINK(mode):
                self._leave_out(path, "a submodule")
            elif stat.S_ISLNK(mode):
                links[self._folder / path] = self._object(blob_id).as_raw_string().decode(errors="replace")
            elif not path.lower().endswith(_BINARY_SUFFIXES):
                self._write_file(path, self._object(blob_id).as_raw_string())
        self._make_links(links)

    def _tree_of(self, object_id: ObjectID) -> ObjectID:
        found = self._object(object_id)
        while isinstance(found, Tag):
            found = self._object(found.object[1])
        if not isinstance(found, Commit):
            raise SourceError(f"{object_id.decode()} is not a commit", "file")
        return ObjectID(found.tree)

    def _entries(self, root: ObjectID) -> Iterator[tuple[str, int, ObjectID]]:
        waiting, count = [("", root)], 0
        while waiting:
            prefix, tree_id = waiting.pop()
            tree = self._object(tree_id)
            for raw_name, mode, entry_id in tree.iteritems() if isinstance(tree, Tree) else ():
                self._job.check()
                count += 1
                if count > MAX_ENTRIES:
                    raise too_large(f"{MAX_ENTRIES:,} files and folders")
                name = raw_name.decode(errors="replace")
                if not _is_safe(name) or len(prefix + name) > _LONGEST_PATH:
                    continue
                if stat.S_ISDIR(mode):
                    waiting.append((f"{prefix}{name}/", entry_id))
                else:
                    yield prefix + name, mode, entry_id

    def _object(self, object_id: ObjectID) -> ShaFile:
        try:
            return self._read(object_id)
        except KeyError:
            raise SourceError(f"The repository has no object {object_id.decode()}", "file") from None

    def _write_file(self, path: str, content: bytes) -> None:
        is_document = f"{path}/".startswith(self._prefix) and path.lower().endswith(SUFFIXES + UNREAD_SUFFIXES)
        if content.startswith(_LFS_POINTER):
            if is_document:
                self._leave_out(path, "in Git LFS")
            return
        if not is_document and (len(content) > MAX_INCLUDED_BYTES or b"\0" in content[:8000]):
            return
        self._written += len(content)
        if self._written > MAX_WRITTEN_BYTES:
            raise too_large(f"{MAX_WRITTEN_BYTES // 10**6} MB of text and documents")
        target = self._folder / path
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise SourceError(f"Cannot unpack the commit: {error.strerror}", "unreachable") from None
            if is_document:
                self._leave_out(path, str(error.strerror))

    def _make_links(self, links: dict[Path, str]) -> None:
        """Links come after all files and folders, so that nothing is written through one."""
        for link in links:
            with suppress(OSError):
                link.parent.mkdir(parents=True, exist_ok=True)
        for link, target in links.items():
            with suppress(OSError, ValueError):
                if os.path.realpath(link.parent) == str(link.parent):
                    link.symlink_to(target)
        for link in filter(os.path.islink, links):
            if not Path(os.path.realpath(link)).is_relative_to(self._folder):
                link.unlink()

    def _leave_out(self, path: str, reason: str) -> None:
        if f"{path}/".startswith(self._prefix) or self._prefix.startswith(f"{path}/"):
            self.left_out.append(f"{one_line(path)} ({reason})")


def _is_safe(name: str) -> bool:
    """Whether a tree's entry names something inside its own folder, on any system."""
    separators = "/\\:" if os.name == "nt" else "/"
    return name.rstrip(". ").lower() not in {"", ".git"} and not any(mark in name for mark in separators)
