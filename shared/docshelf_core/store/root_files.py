"""The embedded store's roots, a small file each, so that what is installed and built outlives its database."""

import json
import os
import zlib
from contextlib import suppress
from io import FileIO
from pathlib import Path

from docshelf_core.digests import hex_digest
from docshelf_core.store.base import Record
from docshelf_core.store.disk import delete_file, make_private, replace_file

_REVISION_BYTES = 8


class RootFiles:
    """A folder of checksummed records. Methods raise OSError.

    Writers must take turns. A reader sees a whole file or none.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._revision_file = folder / ".revision"

    def read(self, key: str) -> Record | None:
        """None if it is missing or damaged."""
        return _content(self._file(key)).get(key)

    def every(self) -> dict[str, Record]:
        return {key: record for file in self._folder.glob("[!.]*") for key, record in _content(file).items()}

    def write(self, key: str, record: Record) -> None:
        content = json.dumps([key, record.version, record.keep_until]).encode() + b"\n" + record.value
        make_private(self._folder)
        draft = self._folder / ".draft"
        with draft.open("wb") as file:
            file.write(b"%d %b" % (zlib.crc32(content), content))
            file.flush()
            os.fsync(file.fileno())
        replace_file(draft, self._file(key))
        self._note_change()

    def delete(self, key: str) -> None:
        delete_file(self._file(key))
        self._note_change()

    def revision(self) -> bytes:
        """A value that differs after each write. Reading it costs far less than reading every file."""
        try:
            with FileIO(self._revision_file) as file:  # A buffer would double the cost.
                return file.read(_REVISION_BYTES)
        except OSError:
            return b""

    def _note_change(self) -> None:
        make_private(self._folder)
        self._revision_file.write_bytes(os.urandom(_REVISION_BYTES))

    def _file(self, key: str) -> Path:
        return self._folder / hex_digest(key, 32)


def _content(file: Path) -> dict[str, Record]:
    with suppress(OSError):
        checksum, _, content = file.read_bytes().partition(b" ")
        if checksum == b"%d" % zlib.crc32(content):
            label, _, value = content.partition(b"\n")
            key, version, keep_until = json.loads(label)
            return {key: Record(value, version, keep_until)}
    return {}
