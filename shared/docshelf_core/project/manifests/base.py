"""What the readers of every ecosystem share."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from docshelf_core.errors import one_line
from docshelf_core.project import jsonc

Ecosystem = Literal["python", "npm", "cargo", "go"]
VersionNumbers = tuple[int, ...]  # It is empty where no version is stated.
_MAX_BYTES = 50_000_000
_NUMBERS = r"\d{1,9}(?:\.\d{1,9}){0,3}"


class Use(NamedTuple):
    """A language, tool or library that a project uses, and its version if that is stated."""

    ecosystem: Ecosystem
    name: str
    version: VersionNumbers = ()
    links: str = ""  # The package's own addresses, where it is installed.
    is_language: bool = False  # If true, `name` is the name of a docset.


def version_in(text: object) -> VersionNumbers:
    found = re.search(_NUMBERS, str(text or "")[:200])
    return tuple(map(int, found[0].split("."))) if found else ()


def lower_bound(constraint: object) -> VersionNumbers:
    """Of a range in any ecosystem's syntax. Of several alternatives, the last."""
    last = str(constraint or "")[:200].rpartition("||")[2]
    return version_in(re.sub(rf"(?:<=?|!=)\s*v?{_NUMBERS}", "", last))


def version_wanted(constraint: object) -> VersionNumbers:
    """What a range holds a package to. With no upper bound an installer takes the newest, so that says nothing."""
    text = str(constraint or "").strip()
    is_open = text.startswith(">") and "<" not in text
    return () if is_open or re.search(r"[:/]", text) else lower_bound(text)


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table under these keys; empty if something else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


class Project:
    """Reads a project's files. One that is missing reads as empty, and so does one that is broken, with a warning."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.warnings: list[str] = []
        self._parsed: dict[Path, Any] = {}

    def upwards(self, folder: Path, *names: str) -> Iterator[Path]:
        """The files of these names in a folder and those above it in the project, nearest first."""
        for place in (folder, *folder.parents):
            if place.is_relative_to(self.root):
                yield from (place / name for name in names if os.path.isfile(place / name))  # noqa: PTH113 (never raises)

    def text(self, file: Path) -> str:
        return self._read(file, str) or ""

    def toml(self, file: Path) -> dict[str, Any]:
        return table(self._read(file, tomllib.loads))

    def json(self, file: Path) -> dict[str, Any]:
        return table(self._read(file, jsonc.loads))

    def pinned(self, folder: Path, tool: str, *names: str) -> VersionNumbers:
        """The version that a version manager holds a language to, in a file of its own or in .tool-versions."""
        for file in self.upwards(folder, *names, ".tool-versions"):
            prefix = f"{tool}[ \t]+" if file.name == ".tool-versions" else ""
            if found := re.search(rf"^{prefix}[ \t]*+[a-z-]*+(\d.*)", self.text(file), re.MULTILINE):
                return version_in(found[1])
        return ()

    def _read(self, file: Path, parse: Callable[[str], Any]) -> Any:
        if file not in self._parsed:
            self._parsed[file] = None
            try:
                if file.is_file() and file.stat().st_size > _MAX_BYTES:
                    raise ValueError(f"it is larger than {_MAX_BYTES // 10**6} MB")
                if file.is_file():
                    self._parsed[file] = parse(file.read_text(encoding="utf-8-sig"))
            except UnicodeDecodeError:
                self.warnings.append(f"Skipped {file.relative_to(self.root)}: it is not UTF-8")
            except (OSError, ValueError, RecursionError) as error:
                self.warnings.append(f"Skipped {file.relative_to(self.root)}: {one_line(error)}")
        return self._parsed[file]
