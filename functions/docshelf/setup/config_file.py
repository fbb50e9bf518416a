"""Edits to docshelf.toml that keep its comments and layout."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import tomlkit
from tomlkit.items import Array

from docshelf.setup.text_file import TextFile, appended
from docshelf_core.config.grants import without_untrusted
from docshelf_core.config.loading import FILE_NAME, config_file, project_folder, with_defaults, with_registry_variables
from docshelf_core.config.parsing import parse_text
from docshelf_core.config.schema import Config
from docshelf_core.errors import ConfigError
from docshelf_core.options import DEPENDENCIES
from docshelf_core.project.trust import Trust
from docshelf_core.runtime import Runtime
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
        self.saved = TextFile(self.path)

    def runtime(self, settings: Settings) -> Runtime:
        """One for finding and building what is to be added. It has the file's trusted options, and no source."""
        config = parse_text(self.text, self.path)
        if not settings.config_file:
            config = without_untrusted(config, Trust(settings, self.path.parent))
        config = with_registry_variables(config.model_copy(update={"sources": ()}), settings)
        # The file's folder is the project, even before the file is there.
        project = project_folder(settings) if self.saved.exists else self.path.parent
        return Runtime(settings.model_copy(update={"project": project, "config_file": self.path}), lambda: config)

    def set(self, key: str, value: object) -> None:
        """Set a top-level key, or with None remove it."""
        document = tomlkit.parse(self.text)
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
        self.text = document.as_string()

    def add_to(self, key: str, word: str) -> None:
        """Add to a top-level list, which may have been written as one string."""
        document = tomlkit.parse(self.text)
        listed = document.get(key)
        if isinstance(listed, Array):
            listed.append(word)
        else:
            document[key] = [listed, word] if listed else [word]
        self.text = document.as_string()

    def remove_from(self, key: str, word: str) -> None:
        """Remove from a top-level list, whatever the letter case."""
        document = tomlkit.parse(self.text)
        listed = document[key]
        if isinstance(listed, Array):
            del listed[[each.strip().lower() for each in listed].index(word.lower())]
        else:
            del document[key]
        self.text = document.as_string()

    def add_package(self, name: str) -> None:
        if self.config().packages is True:
            self.set("packages", [DEPENDENCIES])
        self.add_to("packages", name)

    def remove_package(self, name: str) -> None:
        self.remove_from("packages", name)
        if self.config().packages == (DEPENDENCIES,):
            self.set("packages", True)
        elif self.config().packages == ():
            self.set("packages", None)

    def add_source(self, keys: Mapping[str, Any]) -> None:
        # Parsing the whole text for each of many new sources would take long, and only an inline list needs it.
        if isinstance(tomllib.loads(self.text).get("sources"), list) and not _has_source_tables(self.text):
            document: Any = tomlkit.parse(self.text)
            document["sources"].append(keys)
            self.text = document.as_string()
        else:
            self.text = appended(self.text, tomlkit.dumps({"sources": [keys]}))

    def remove_source(self, source_id: str) -> None:
        """One of the file's own, or else a default one."""
        own = [source.id for source in parse_text(self.text, self.path).sources]
        if source_id in own:
            self._remove_own_source(own.index(source_id))
        if any(source.id == source_id for source in self.config().sources):
            self.add_to("exclude_defaults", source_id)

    def _remove_own_source(self, position: int) -> None:
        document = tomlkit.parse(self.text)
        listed = document["sources"]
        if isinstance(listed, Array):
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


def _has_source_tables(text: str) -> bool:
    return any(map(_SOURCE_HEADER.match, text.split("\n")))


def _without_table(text: str, position: int) -> str:
    """By lines, because tomlkit takes the comments above the next table for part of this one."""
    lines = re.split(r"(?<=\n)", text)
    start = [number for number, line in enumerate(lines) if _SOURCE_HEADER.match(line)][position]
    end = next((number for number in range(start + 1, len(lines)) if _OTHER_HEADER.match(lines[number])), len(lines))
    while lines[end - 1].strip()[:1] in {"", "#"}:  # These lines belong to what follows.
        end -= 1
    if start and not lines[start - 1].strip() and not "".join(lines[end : end + 1]).strip():
        start -= 1
    return "".join(lines[:start] + lines[end:])
