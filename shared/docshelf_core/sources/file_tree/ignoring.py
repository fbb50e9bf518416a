"""Which files of a tree are off limits: hidden ones, and those that `.gitignore` or `exclude` names."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".gitignore"
_ANY_NAME = "\ufdd0"  # No pattern names it, so only one that takes all of a folder's files matches it.


class Patterns(NamedTuple):
    """The lines of one `.gitignore`, which are relative to its folder."""

    folder: str  # An absolute path with forward slashes, ending in one.
    lines: tuple[str, ...]

    def verdict(self, path: str) -> bool | None:
        """Whether they ignore an absolute path, or None if none of them matches. A folder's path ends in a slash."""
        return _compiled(self.lines).check_file(path[len(self.folder) :], separators=()).include


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def is_ignored(path: str, rules: Sequence[Patterns]) -> bool:
    """The rules go from the outermost folder inwards, and the innermost that matches decides."""
    for patterns in reversed(rules):
        verdict = patterns.verdict(path)
        if verdict is not None:
            return verdict
    return False


def folder_path(folder: Path) -> str:
    return folder.as_posix().rstrip("/") + "/"


def patterns_in(folder: Path) -> list[Patterns]:
    """The folder's own `.gitignore`, if it has one. As in Git, a link is not followed."""
    file = folder / IGNORE_FILE
    if file.is_symlink() or not file.is_file():
        return []
    return [Patterns(folder_path(folder), tuple(file.read_text(encoding="utf-8-sig", errors="replace").splitlines()))]


def rules_above(path: Path, top: Path) -> list[Patterns] | None:
    """The rules from `top` down to a file or folder, or None if they ignore it or a folder on the way."""
    rules: list[Patterns] = []
    current = top
    for name in path.relative_to(top).parts:
        rules += patterns_in(current)
        current = current / name
        if is_ignored(folder_path(current) if current.is_dir() else current.as_posix(), rules):
            return None
    return rules


def outer_rules(folder: Path, top: Path) -> list[Patterns]:
    """The rules from above that hold in a folder that the user named. None of them may ignore all of it."""
    probe = folder_path(folder) + _ANY_NAME
    rules = []
    for patterns in rules_above(folder, top) or ():
        lines = patterns.lines
        if patterns.verdict(probe):
            lines = tuple(line for line in lines if not Patterns(patterns.folder, (line,)).verdict(probe))
        rules.append(Patterns(patterns.folder, lines))
    return rules


def invalid_patterns(lines: Iterable[str]) -> list[str]:
    from pathspec import GitIgnoreSpec

    invalid = []
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line], backend="simple")
        except (ValueError, re.error):
            invalid.append(line)
    return invalid


@lru_cache(256)
def _compiled(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    invalid = invalid_patterns(lines)  # Git skips these too.
    return GitIgnoreSpec.from_lines([line for line in lines if line not in invalid], backend="simple")
