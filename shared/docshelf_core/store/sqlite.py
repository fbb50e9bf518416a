"""Records in SQLite."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from sqlite3 import Connection, DataError
from typing import TypeVar

from docshelf_core.store.base import ROOT, TRANSIENT, Record, new_record
from docshelf_core.store.database import Database
from docshelf_core.store.root_files import RootFiles

T = TypeVar("T")

_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, version TEXT NOT NULL, keep_until REAL, value BLOB NOT NULL);
"""


class SqliteRecords:
    """A root is also kept as a file, which is read first, so that it survives the loss of either copy."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._database = Database(file, _SCHEMA)
        self._files = RootFiles(file.with_name("roots"))

    def get(self, key: str) -> Record | None:
        return self._from_file(key) or self._database.run(lambda rows: _select(rows, "=", key).get(key))

    def get_many(self, keys: Sequence[str]) -> dict[str, Record]:
        found = {key: self.get(key) for key in keys}
        return {key: record for key, record in found.items() if record}

    def put(self, key: str, value: bytes, keep_until: float | None = None) -> Record:
        return self._transaction(lambda rows: self._write(rows, key, new_record(value, keep_until)))

    def replace(self, key: str, value: bytes, version: str | None, keep_until: float | None = None) -> Record | None:
        record = new_record(value, keep_until)

        def swap(rows: Connection) -> Record | None:
            current = self._from_file(key) or _select(rows, "=", key).get(key)
            return self._write(rows, key, record) if (current.version if current else None) == version else None

        return self._transaction(swap)

    def delete(self, key: str) -> None:
        self._transaction(lambda rows: self._delete(rows, key))

    def add(self, key: str, amount: int, keep_until: float) -> int:
        def count(rows: Connection) -> int:
            counter = _select(rows, "=", key).get(key)
            total = amount + (int(counter.value) if counter and counter.value.lstrip(b"-").isdigit() else 0)
            self._write(rows, key, new_record(b"%d" % total, keep_until))
            return total

        return self._transaction(count)

    def roots(self) -> dict[str, Record]:
        return self._database.run(lambda rows: _select(rows, "GLOB", ROOT + "*") | self._files.every())

    def keys(self, prefix: str) -> list[str]:
        def matching(rows: Connection) -> list[str]:
            found = rows.execute("SELECT key FROM records WHERE substr(key, 1, ?) = ?", (len(prefix), prefix))
            in_files = [key for key in self._files.every() if key.startswith(prefix)]
            return sorted({key for (key,) in found}.union(in_files))

        return self._database.run(matching)

    def roots_revision(self) -> bytes:
        return self._files.revision()

    def purge(self, cutoff: float) -> None:
        def drop_expired(rows: Connection) -> None:
            rows.execute(
                "DELETE FROM records WHERE keep_until < ? OR (keep_until < ? AND key GLOB ?)",
                (cutoff, time.time(), TRANSIENT + "*"),
            )
            for key, record in self._files.every().items():
                if record.keep_until is not None and record.keep_until < cutoff:
                    self._delete(rows, key)

        self._transaction(drop_expired)

    def scrub(self) -> None:
        self._database.compact()

    def file_size(self) -> int:
        try:
            return self._file.stat().st_size
        except OSError:
            return 0

    def sizes_by_retention(self) -> dict[float, int]:
        """The bytes of the records that have a retention, by when it ends."""
        query = "SELECT keep_until, sum(length(value)) FROM records WHERE keep_until IS NOT NULL GROUP BY keep_until"
        return self._database.run(lambda rows: dict(rows.execute(query)))

    def _transaction(self, change: Callable[[Connection], T]) -> T:
        """The database's write lock also puts the writers of files in order."""

        def locked(rows: Connection) -> T:
            with rows:
                rows.execute("BEGIN IMMEDIATE")
                return change(rows)

        return self._database.run(locked)

    def _from_file(self, key: str) -> Record | None:
        return self._files.read(key) if key.startswith(ROOT) else None

    def _write(self, rows: Connection, key: str, record: Record) -> Record:
        row = (key, record.version, record.keep_until, record.value)
        rows.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", row)
        if key.startswith(ROOT):
            self._files.write(key, record)
        return record

    def _delete(self, rows: Connection, key: str) -> None:
        rows.execute("DELETE FROM records WHERE key = ?", (key,))
        if key.startswith(ROOT):
            self._files.delete(key)


def _select(rows: Connection, operator: str, key: str) -> dict[str, Record]:
    found = rows.execute(f"SELECT key, value, version, keep_until FROM records WHERE key {operator} ?", (key,))
    records = {key: Record(*fields) for key, *fields in found}
    if not all(isinstance(record.value, bytes) for record in records.values()):
        raise DataError("a record has lost its value")
    return records
