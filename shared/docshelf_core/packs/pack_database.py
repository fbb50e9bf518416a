"""The SQLite file of a pack or of a merged pack."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from docshelf_core.errors import StoreError
from docshelf_core.packs import layout
from docshelf_core.packs.database import ReadOnlyDatabase


class PackDamaged(StoreError):
    """The files of a pack or of a merged pack are gone or unreadable. They can be made again."""

    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"A cached index is damaged ({cause}); call again to have it rebuilt")
        self.name = name


class PackDatabase(ReadOnlyDatabase):
    """The database in a folder of this blob."""

    def __init__(self, folder: Path, blob: str) -> None:
        super().__init__(folder / layout.DATABASE, partial(PackDamaged, blob))
        self.blob = blob
        self._spellings: dict[int, list[str]] = {}

    def spellings(self, length: int, start: str = "") -> list[str]:
        """The words of this length and start, as written but in lower case."""
        if length not in self._spellings:
            rows = self.rows("select words from spellings where length = ?", length)
            self._spellings[length] = rows[0][0].split() if rows else []
        words = self._spellings[length]
        if not start:
            return words
        return words[bisect_left(words, start) : bisect_left(words, start + "\uffff")]

    def all_spellings(self) -> list[str]:
        return [word for (words,) in self.rows("select words from spellings") for word in words.split()]


@dataclass(frozen=True)
class DatabaseLoader:
    """Opens a database for `BlobCache.open`, where equal loaders share one connection."""

    blob: str
    subfolder: str = ""

    def __call__(self, folder: Path) -> PackDatabase:
        return PackDatabase(folder / self.subfolder, self.blob)
