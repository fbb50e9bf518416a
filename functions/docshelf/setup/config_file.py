"""Edits to docshelf.toml that keep its comments and layout."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import tomlkit
from tomlkit.items import Array

from docshelf.setup.text_file import TextFile, appended
from docshelf_core.config.loading import FILE_NAME, config_file, with_defaults
from docshelf_core.config.parsing import parse_text
from docshelf_core.config.schema import Config
from docshelf_core.errors import ConfigError
from docshelf_core.settings import Settings

_NEW = "# What docshelf serves. `docshelf add`, `remove` and `init` edit this file, and so can you.\nversion = 1\n"
_SOURCE_HEADER = re.compile(r"""\s*\[\[\s*["']?sources["']?\s*\]\]""")
_OTHER_HEADER = re.compile(r"""\s*+\[(?!\s*+["']?sources["']?\s*\.)""")


class ConfigFile:
    """The edits are made to `text`, and reach the disk with `save`."""

    def __init__(self, path: Path) -> None:
        self.path, self.saved = path, TextFile(path)
        self.text = self.saved.text if self.saved.exists else _NEW
        self.config()

    @classmethod
    def in_force(cls, settings: Settings) -> Self:
        """The file that docshelf would read here, else a new one."""
        return cls(config_file(settings) or (settings.project or Path.cwd()) / FILE_NAME)

    def config(self) -> Config:
        """All that the text says, whether it is trusted or not."""
        return with_defaults(parse_text(self.text, self.path), self.path)

    def save(self) -> None:
        self.config()
        self.saved.write(self.text)

    def set(self, key: str, value: object) -> None:
        """Set a top-level key, or with None remove it."""
        document = tomlkit.parse(self.text)
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
        self.text = document.as_string()

    def add_to(self, key: str, word: str) -> None:
        """Add to a top-level list."""
        document = tomlkit.parse(self.text)
        if isinstance(listed := document.get(key), Array):
            listed.append(word)
        else:
            document[key] = [listed, word] if listed else [word]
        self.text = document.as_string()

    def remove_docset(self, position: int) -> None:
        document = tomlkit.parse(self.text)
        if isinstance(listed := document["docsets"], Array):
            del listed[position]
        else:
            del document["docsets"]
        self.text = document.as_string()

    def add_source(self, keys: Mapping[str, Any]) -> None:
        document = tomlkit.parse(self.text)
        if isinstance(listed := document.get("sources"), Array):
            listed.append(keys)
            self.text = document.as_string()
        else:
            self.text = appended(self.text, tomlkit.dumps({"sources": [keys]}))

    def source_ids(self) -> list[str]:
        """Of the file's own sources, in its order."""
        return [source.id for source in parse_text(self.text, self.path).sources]

    def remove_source(self, position: int) -> None:
        document = tomlkit.parse(self.text)
        if isinstance(listed := document["sources"], Array):
            del listed[position]
            self.text = document.as_string()
            return
        expected = tomllib.loads(self.text)
        del expected["sources"][position]
        try:
            text = _without_table(self.text, position)
            is_right = {"sources": []} | tomllib.loads(text) == expected
        except (IndexError, tomllib.TOMLDecodeError):
            is_right = False
        if not is_right:
            raise ConfigError(f"Cannot edit {self.path} safely; delete that [[sources]] table by hand")
        self.text = text


def _without_table(text: str, position: int) -> str:
    """By lines, because tomlkit takes the comments above the next table for part of this one."""
    lines = re.split(r"(?<=\n)", text)
    start = [number for number, line in enumerate(lines) if _SOURCE_HEADER.match(line)][position]
    end = next((number for number in range(start + 1, len(lines)) if _OTHER_HEADER.match(lines[number])), len(lines))
    while lines[end - 1].strip()[:1] in {"", "#"}:
        end -= 1
    if start and not lines[start - 1].strip() and not "".join(lines[end : end + 1]).strip():
        start -= 1
    return "".join(lines[:start] + lines[end:])
