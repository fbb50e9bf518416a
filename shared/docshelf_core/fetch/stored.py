"""Copies in the shared store: a small record, apart from the compressed text, so that a 304 costs one small write.

The cache works without its store, so a read that fails finds nothing and a write that fails is skipped.
"""

import json
import logging
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from docshelf_core.errors import StoreError
from docshelf_core.fetch import policy
from docshelf_core.fetch.policy import FileRecord
from docshelf_core.store.base import MAX_VALUE_BYTES, Stores

PREFIX = "page/1/"  # It holds the format's version.
log = logging.getLogger(__name__)


class FileStore:
    """Fetched files in the shared store, each under the key that the page cache gives it."""

    def __init__(self, stores: Stores) -> None:
        self._records = stores.records
        self._locks = stores.locks

    def record(self, key: str) -> FileRecord | None:
        with _tolerated(), suppress(ValueError, TypeError):
            stored = self._records.get(PREFIX + key)
            return FileRecord(**json.loads(stored.value)) if stored else None
        return None

    def was_deleted(self, key: str, record: FileRecord) -> bool:
        """Whether a record that was saved is known to be gone."""
        with _tolerated():
            return record.chunks > 0 and self._records.get(PREFIX + key) is None
        return False

    def text(self, key: str, record: FileRecord) -> str | None:
        """None if any of it is missing or damaged."""
        names = _chunk_keys(key, record)
        with _tolerated(), suppress(KeyError, zlib.error):
            chunks = self._records.get_many(names)
            return zlib.decompress(b"".join(chunks[name].value for name in names)).decode()
        return None

    def save(self, key: str, record: FileRecord, text: str | None, replacing: FileRecord | None = None) -> FileRecord:
        """Write the text if it is new or near the end of its retention, and then the record that points to it."""
        with _tolerated():
            if policy.needs_renewal(record, time.time()):
                text = self.text(key, record) if text is None else text
                record = record if text is None else self._save_text(key, record, text)
            if record.chunks:
                self._records.put(PREFIX + key, json.dumps(record._asdict()).encode(), record.kept_until)
            if replacing and replacing.digest != record.digest:
                for name in _chunk_keys(key, replacing):
                    self._records.delete(name)
        return record

    def forget(self, is_unwanted: Callable[[FileRecord], bool]) -> int:
        """Delete files with all of their texts, and count them. Unlike the other methods, it raises StoreError."""
        names = self._records.keys(PREFIX)
        keys = {name: name.removeprefix(PREFIX).partition("/")[0] for name in names}
        unwanted = set()
        for name, stored in self._records.get_many([name for name in names if name == PREFIX + keys[name]]).items():
            with suppress(ValueError, TypeError):
                if is_unwanted(FileRecord(**json.loads(stored.value))):
                    unwanted.add(keys[name])
        # A record goes after its text, so that a run that is cut short can be repeated.
        for name in reversed(names):
            if keys[name] in unwanted:
                self._records.delete(name)
        return len(unwanted)

    @contextmanager
    def lease(self, key: str, seconds: float) -> Iterator[bool]:
        """False only if someone else is known to be refreshing this copy."""
        with ExitStack() as held:
            mine = True
            with _tolerated():
                mine = held.enter_context(self._locks.attempt(PREFIX + key, seconds))
            yield mine

    def _save_text(self, key: str, record: FileRecord, text: str) -> FileRecord:
        packed = zlib.compress(text.encode(errors="replace"), 3)
        starts = range(0, len(packed), MAX_VALUE_BYTES)
        record = record._replace(chunks=len(starts), kept_until=policy.retention(time.time()))
        for name, start in zip(_chunk_keys(key, record), starts, strict=True):
            self._records.put(name, packed[start : start + MAX_VALUE_BYTES], record.kept_until)
        return record


def _chunk_keys(key: str, record: FileRecord) -> list[str]:
    return [f"{PREFIX}{key}/{record.digest}/{number}" for number in range(record.chunks)]


@contextmanager
def _tolerated() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        log.info("Going on without the shared cache: %s", error)
