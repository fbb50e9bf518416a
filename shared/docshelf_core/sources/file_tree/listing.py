"""Finding a tree's documents, and the other files that they may reach."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from docshelf_core.errors import SourceError
from docshelf_core.formats.table import (
    FORMATS,
    HEAD_BYTES,
    MARKDOWN,
    SUFFIXES,
    UNREAD_SUFFIXES,
    Format,
    format_of,
    suffix_of,
)
from docshelf_core.sources.base import ABSENT
from docshelf_core.sources.file_tree.addresses import page_path
from docshelf_core.sources.file_tree.ignoring import (
    IGNORE_FILE,
    Patterns,
    folder_path,
    is_hidden,
    is_ignored,
    outer_rules,
    patterns_in,
    rules_above,
)

MAX_FILES = 20_000
MAX_ENTRIES = 500_000  # Files and folders of any kind.
MAX_TOTAL_BYTES = 200_000_000
_NOTICED_SUFFIXES = SUFFIXES + UNREAD_SUFFIXES

_MOSTLY_PICTURES = (".pdf", ".ipynb")  # Their size says little about their text.
_FIGURES_FOLDER = re.compile(r"(?:^|/)_?(?:images?|img|figures?|figs|logos?|icons)/", re.IGNORECASE)


class DocumentFile(NamedTuple):
    """A file that has a format."""

    path: str  # From the tree's folder, with forward slashes.
    size: int
    state: str  # It changes whenever the file does.
    format: Format


@dataclass
class FileListing:
    """What one walk through a tree found."""

    files: list[DocumentFile] = field(default_factory=list)  # In no order.
    unread_suffixes: Counter[str] = field(default_factory=Counter)  # Of files that look like docs and have no format.
    closed_folders: dict[str, str] = field(default_factory=dict)  # Why each could not be read.

    def in_reading_order(self) -> list[DocumentFile]:
        """A folder's own page comes before the pages in it."""
        return sorted(self.files, key=lambda file: (page_path(file.path).split("/"), FORMATS.index(file.format), file))


@dataclass(frozen=True)
class TreeBounds:
    """Which files belong to a tree. Its paths are absolute and hold no links."""

    served: Path  # A folder, or a single file.
    boundary: Path  # Includes may reach the files under it.
    exclude: tuple[str, ...]
    ignore_top: Path  # The outermost folder whose `.gitignore` counts.

    @property
    def folder(self) -> Path:
        """Where the pages' paths start."""
        return self.served.parent if self.served.is_file() else self.served

    def allows(self, file: Path) -> bool:
        """Whether a file, given by its real path, is inside the boundary and neither hidden nor ignored."""
        try:
            if file == self.served or not file.is_relative_to(self.boundary):
                return file == self.served
            if not file.is_relative_to(self.served):
                hidden = any(map(is_hidden, file.relative_to(self.boundary).parts))
                return not hidden and rules_above(file, self.ignore_top) is not None
            rules = outer_rules(self.served, self.ignore_top)
            current = self.served
            for name in file.relative_to(self.served).parts:
                rules += patterns_in(current)
                current = current / name
                if self.skips(name, file.as_posix() if current == file else folder_path(current), rules):
                    return False
        except OSError:
            return False
        return True

    def skips(self, name: str, path: str, rules: list[Patterns]) -> bool:
        """Whether an entry of the served folder is left out. `path` is absolute, and a folder's ends in a slash."""
        if is_hidden(name) or is_ignored(path, rules):
            return True
        return bool(self.exclude and Patterns(folder_path(self.served), self.exclude).verdict(path))


def file_state(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def current_state(location: str) -> str:
    """A file's state, or `ABSENT` if it is not a regular file."""
    try:
        status = os.stat(location)  # noqa: PTH116
    except (OSError, ValueError):
        return ABSENT
    return file_state(status) if stat.S_ISREG(status.st_mode) else ABSENT


def list_files(bounds: TreeBounds) -> FileListing:
    """Raises SourceError if the tree cannot be read at all, or is past a limit."""
    listing = FileListing()
    if bounds.served.is_file():
        _add_file(listing, bounds.served.name, str(bounds.served), is_named=True)
        return listing
    for path, entry in _walk(bounds, listing):
        if path.endswith((".pdf", ".PDF")) and _FIGURES_FOLDER.search(path):
            continue
        if not entry.is_symlink() or _leads_to_document(entry, bounds):
            _add_file(listing, path, entry.path)
        if len(listing.files) > MAX_FILES:
            raise _too_large(bounds, f"{MAX_FILES:,} documents")
    text_files = (file for file in listing.files if not file.path.lower().endswith(_MOSTLY_PICTURES))
    if sum(file.size for file in text_files if file.size <= file.format.max_bytes) > MAX_TOTAL_BYTES:
        raise _too_large(bounds, f"{MAX_TOTAL_BYTES // 10**6} MB of documents")
    return listing


def _walk(bounds: TreeBounds, listing: FileListing) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Links to folders are not followed: what lies inside the tree is met anyway, and the rest is out of bounds."""
    top = folder_path(bounds.served)
    waiting: list[tuple[str, list[Patterns]]] = [("", [])]
    seen = 0
    while waiting:
        prefix, rules = waiting.pop()
        try:
            with os.scandir(bounds.served / prefix) as found:
                entries = list(found)
            if not prefix:
                rules = outer_rules(bounds.served, bounds.ignore_top)
            if any(entry.name == IGNORE_FILE for entry in entries):
                rules = rules + patterns_in(bounds.served / prefix)
        except OSError as error:
            reason = f"Cannot read the folder {bounds.served / prefix}: {error.strerror}"
            if not prefix:
                raise SourceError(reason, "file") from None
            listing.closed_folders[prefix] = reason
            continue
        seen += len(entries)
        if seen > MAX_ENTRIES:
            raise _too_large(bounds, f"{MAX_ENTRIES:,} entries")
        for entry in entries:
            path = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                if not bounds.skips(entry.name, f"{top}{path}/", rules):
                    waiting.append((path + "/", rules))
            elif path.lower().endswith(_NOTICED_SUFFIXES) and not bounds.skips(entry.name, top + path, rules):
                yield path, entry


def _leads_to_document(link: os.DirEntry[str], bounds: TreeBounds) -> bool:
    target = Path(os.path.realpath(link))
    return format_of(target.name) is not None and bounds.allows(target)


def _add_file(listing: FileListing, path: str, location: str, is_named: bool = False) -> None:
    try:
        status = os.stat(location)  # noqa: PTH116 - A Path for each file would double the cost of a walk.
    except OSError:
        return
    if not stat.S_ISREG(status.st_mode):
        return
    found, state = format_of(path), file_state(status)
    if found is None:
        listing.unread_suffixes[Path(path).suffix.lower()] += 1
        return
    if found.signature and not _has_signature(location, state):
        if not is_named:
            return
        if suffix_of(path) == ".txt":
            found = MARKDOWN
    listing.files.append(DocumentFile(path, status.st_size, state, found))


@lru_cache(2 * MAX_FILES)
def _has_signature(location: str, state: str) -> bool:
    """The state is an argument so that a changed file is read again."""
    try:
        with Path(location).open("rb") as file:
            return format_of(location, file.read(HEAD_BYTES)) is not None
    except OSError:
        return False


def _too_large(bounds: TreeBounds, limit: str) -> SourceError:
    return SourceError(f"The folder {bounds.served} has more than {limit}; choose a smaller one", "file")
