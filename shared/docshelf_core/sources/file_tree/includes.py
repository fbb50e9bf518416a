"""Finding the files that pages include, and noticing when one of them changes."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from docshelf_core.formats.base import IncludedFile, UnreadableFile
from docshelf_core.sources.base import ABSENT
from docshelf_core.sources.file_tree.addresses import SCHEME
from docshelf_core.sources.file_tree.ignoring import IGNORE_FILE
from docshelf_core.sources.file_tree.listing import MAX_TOTAL_BYTES, TreeBounds, current_state

MAX_INCLUDED_BYTES = 10_000_000  # For one page, with each use of a file counted.
MAX_INCLUDES = 10_000  # For one page.
_REFUSED = "refused:"  # It comes before the state of a file that is there, but may not be included.
_SITE_ALIAS = re.compile(r"^(?:@site|@|~)/")


def was_included(state: str) -> bool:
    return state != ABSENT and not state.startswith(_REFUSED)


def any_has_changed(bounds: TreeBounds, states: Mapping[str, str]) -> bool:
    """Whether a file is no longer in the state that `PageIncludes` noted. It costs one `stat` for each."""
    boundary = str(bounds.boundary)
    return any(current_state(f"{boundary}/{path}") != state.removeprefix(_REFUSED) for path, state in states.items())


class TreeIncludes:
    """What the pages of one build share, so that each file is judged once."""

    def __init__(self, bounds: TreeBounds) -> None:
        self.bounds = bounds
        self.bytes_read = 0
        self._states: dict[Path, dict[str, str]] = {}

    def states_for(self, file: Path) -> dict[str, str]:
        """A file's state, and those of the `.gitignore` files that decide whether it may be included."""
        if file not in self._states:
            state = current_state(str(file))
            states = {}
            if state != ABSENT:
                for folder in file.parents:
                    if folder.is_relative_to(self.bounds.ignore_top):
                        states[self.path_of(folder / IGNORE_FILE)] = _REFUSED + current_state(f"{folder}/{IGNORE_FILE}")
                if not all(map(self.bounds.allows, {file, file.resolve()})):
                    state = _REFUSED + state
            self._states[file] = states | {self.path_of(file): state}
        return self._states[file]

    def path_of(self, file: Path) -> str:
        """A file's path from the boundary."""
        return os.path.relpath(file, self.bounds.boundary).replace(os.sep, "/")


class PageIncludes:
    """Reads the includes of one page, within its limits."""

    def __init__(self, tree: TreeIncludes) -> None:
        self.states: dict[str, str] = {}  # Of each file on which the page depends, by its path from the boundary.
        self._tree = tree
        self._count = self._bytes_read = 0

    def read(self, target: str, beside: Path) -> IncludedFile | None:
        """None if there is no such text file that may be included. Raises UnreadableFile past a limit."""
        self._count += 1
        if self._count > MAX_INCLUDES:
            raise UnreadableFile(f"has more than {MAX_INCLUDES:,} includes")
        for file in self._candidates(target, self._tree.bounds.boundary / beside):
            path = self._tree.path_of(file)
            self.states |= self._tree.states_for(file)
            if was_included(self.states[path]):
                try:
                    self._count_bytes(file.stat().st_size)
                    return IncludedFile(path, file.read_text(encoding="utf-8-sig"))
                except (OSError, UnicodeDecodeError):
                    return None
        return None

    def _candidates(self, target: str, beside: Path) -> Iterator[Path]:
        """Tools count from the page, the docs folder or the project, so each folder up to the boundary is tried."""
        relative = _SITE_ALIAS.sub("", target.strip().replace("\\", "/")).lstrip("/")
        if not relative or "\0" in relative or SCHEME.match(relative):
            return
        boundary = self._tree.bounds.boundary
        for folder in beside.parents:
            if not folder.is_relative_to(boundary):
                break
            candidate = Path(os.path.normpath(folder / relative))
            if candidate.is_relative_to(boundary):
                yield candidate

    def _count_bytes(self, size: int) -> None:
        self._bytes_read += size
        if self._bytes_read > MAX_INCLUDED_BYTES:
            raise UnreadableFile(f"includes more than {MAX_INCLUDED_BYTES // 10**6} MB")
        self._tree.bytes_read += size
        if self._tree.bytes_read > MAX_TOTAL_BYTES:
            raise UnreadableFile(f"takes the includes of all pages past {MAX_TOTAL_BYTES // 10**6} MB")
