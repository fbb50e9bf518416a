"""A SQLite file that threads and processes share."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from docshelf_core.errors import StoreError
from docshelf_core.store.disk import make_private, reporting, unusable

T = TypeVar("T")
log = logging.getLogger(__name__)

BUSY_SECONDS = 5
_SETTINGS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000;"
# Failures of the disk or of timing. Any other means that the file is not as it was written.
_NOT_DAMAGE = tuple(
    f"SQLITE_{name}"
    for name in ("BUSY", "LOCKED", "PROTOCOL", "FULL", "IOERR", "CANTOPEN", "READONLY", "PERM", "NOMEM")
)


class Database:
    """One connection, opened at first use. The file holds only copies, so a damaged one is replaced."""

    def __init__(self, file: Path, schema: str) -> None:
        self._file, self._schema = file, schema
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._opened_inode: int | None = None

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """`work` runs once more, on an empty database, if it finds this one damaged."""
        with self._lock, reporting(self._file.parent):
            try:
                try:
                    return work(self._current())
                except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                    if getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
                        raise
                    log.warning("The cache's database is damaged (%s); starting a new one", error)
                self._discard()
                return work(self._current())
            except sqlite3.DatabaseError as error:
                raise unusable(self._file.parent, error) from error

    def compact(self) -> None:
        """Rewrite the file without its free pages, and empty the write-ahead log. Both keep deleted rows."""

        def rewrite(connection: sqlite3.Connection) -> bool:
            connection.execute("VACUUM")
            is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not is_blocked

        if not self.run(rewrite):
            raise StoreError("Another process is reading the cache's database, so it was not compacted; try again")

    def _current(self) -> sqlite3.Connection:
        """Another process may have replaced the file, or a person deleted it."""
        if self._connection is None or self._opened_inode != self._inode():
            self._close()
            self._connection = self._connect()
        return self._connection

    def _inode(self) -> int | None:
        try:
            return self._file.stat().st_ino
        except FileNotFoundError:
            return None

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _discard(self) -> None:
        is_replaced = self._opened_inode != self._inode()
        self._close()
        if not is_replaced:
            for suffix in ("-wal", "-shm", ""):
                Path(f"{self._file}{suffix}").unlink(missing_ok=True)

    def _connect(self) -> sqlite3.Connection:
        make_private(self._file.parent)
        give_up = time.monotonic() + BUSY_SECONDS
        while True:
            connection = sqlite3.connect(
                self._file, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._opened_inode = self._inode()
            try:
                connection.executescript(_SETTINGS + self._schema)
                return connection
            except sqlite3.Error as error:
                connection.close()
                # Processes that switch a new file to WAL at the same moment are refused without SQLite's own wait.
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)
