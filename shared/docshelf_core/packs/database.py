"""Reading a SQLite file that never changes, such as a pack's or a ledger's."""

import sqlite3
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any


class ReadOnlyDatabase:
    """One connection, which threads share. It is closed once nothing refers to it.

    `damaged` makes the error to raise for one of SQLite's.
    """

    def __init__(self, file: Path, damaged: Callable[[BaseException], Exception]) -> None:
        self._damaged, self._lock = damaged, threading.Lock()
        try:
            self._connection = sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        except sqlite3.Error as error:
            raise damaged(error) from error
        weakref.finalize(self, self._connection.close)

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error
