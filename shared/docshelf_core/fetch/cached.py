"""What the page cache hands out."""

import time
from collections.abc import Callable
from typing import NamedTuple

from docshelf_core.errors import SourceError
from docshelf_core.fetch.policy import FileRecord, is_fresh
from docshelf_core.fetch.response import http_time
from docshelf_core.job import Job


class FileCopy(NamedTuple):
    """A fetched file, as the page cache holds it."""

    record: FileRecord
    text: str | None = None  # It is None until it is loaded.
    stale: SourceError | None = None


class Cached:
    """A file from the page cache. If the store has lost `text`, reading it fetches the file and updates the rest."""

    def __init__(self, copy: FileCopy, complete: Callable[[FileCopy], FileCopy]) -> None:
        self._copy = copy
        self._complete = complete

    @property
    def url(self) -> str:
        """After redirects."""
        return self._copy.record.url

    @property
    def digest(self) -> str:
        return self._copy.record.digest

    @property
    def checked_at(self) -> float:
        return self._copy.record.checked_at

    @property
    def changed_at(self) -> float | None:
        """When its text last replaced a different one."""
        return self._copy.record.changed_at

    @property
    def modified_at(self) -> float | None:
        """The time in its Last-Modified header."""
        return http_time(self._copy.record.last_modified)

    @property
    def stale(self) -> SourceError | None:
        """Why this is only the last good copy."""
        return self._copy.stale

    @property
    def text(self) -> str:
        if self._copy.text is None:
            self._copy = self._complete(self._copy)
        return self._copy.text or ""

    def is_fresh(self, job: Job) -> bool:
        return is_fresh(self._copy.record, job.fresh_after, time.time())

    def unload(self) -> None:
        """Give back the memory of `text`, if the store has it."""
        if self._copy.record.kept_until:
            self._copy = self._copy._replace(text=None)
