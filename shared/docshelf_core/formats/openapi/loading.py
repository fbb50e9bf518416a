"""Reading an API description's JSON or YAML, and following its references."""

import json
import re
from typing import Any
from urllib.parse import unquote

import yaml

from docshelf_core.errors import one_line
from docshelf_core.formats.base import Surroundings, UnreadableFile
from docshelf_core.formats.bounded_yaml import load_yaml

_MOST_INDIRECTIONS = 20
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9]\d{0,30})",
    "merge": r"<<",
}

JsonObject = dict[str, Any]


class _Yaml12Loader(yaml.CSafeLoader):
    """OpenAPI uses YAML 1.2, in which `no` and `12:30` are text. Fractions stay text too, so that 1.10 is not 1.1."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


for _tag, _pattern in _SCALARS.items():
    _Yaml12Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)


def load(text: str) -> Any:
    """Raises UnreadableFile."""
    try:
        if re.match(r'\s*+\{\s*+"', text):
            return json.loads(text, parse_float=str)
        return load_yaml(text, _Yaml12Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UnreadableFile(f"is not valid YAML: {one_line(error.problem)}, in line {line}") from None
    except (ValueError, yaml.YAMLError) as error:
        raise UnreadableFile(f"is not valid JSON or YAML: {one_line(error)}") from None


def as_object(value: Any) -> JsonObject:
    """A mapping with text for its keys. Anything else is empty, so that one odd value does not lose the rest."""
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text_of(value: Any) -> str:
    return str(value).strip() if isinstance(value, str | int) else ""


class References:
    """Follows `$ref`, in the description and into the files around it."""

    def __init__(self, description: JsonObject, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._files: dict[str, Any] = {"": description}
        self._paths: dict[tuple[str, str], str | None] = {}
        self._homes: dict[int, str] = {}  # The file in which each reference stands, if it is not the main one.

    def resolve(self, value: Any) -> tuple[JsonObject, str]:
        """What a value stands for, and the name under which it was referred to."""
        name, overrides = "", JsonObject()
        for _ in range(_MOST_INDIRECTIONS):
            if not (isinstance(value, dict) and isinstance(value.get("$ref"), str)):
                return as_object(value) | overrides, name
            reference = value["$ref"]
            overrides = {key: item for key, item in as_object(value).items() if key != "$ref"} | overrides
            name = name or re.sub(r"\.(?:ya?ml|json)$", "", unquote(reference).rpartition("/")[2])
            value = self._target(reference, self._homes.get(id(value), ""))
            if value is None:
                return {"description": f"[Missing reference: {one_line(reference)}]"} | overrides, name
        return overrides, name

    def _target(self, reference: str, home: str) -> Any:
        file, _, pointer = reference.partition("#")
        path = self._open(unquote(file), home) if file else home
        value = None if path is None else self._files[path]
        for step in unquote(pointer).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            if isinstance(value, list):
                value = dict(enumerate(value))
            if not isinstance(value, dict):
                return None
            value = value.get(key, value.get(int(key[:9])) if key.isdecimal() else None)
        return value

    def _open(self, target: str, home: str) -> str | None:
        if (target, home) not in self._paths:
            file = self._surroundings.include(target, home)
            self._paths[target, home] = file.path if file else None
            if file and file.path not in self._files:
                try:
                    self._files[file.path] = load(file.text)
                except UnreadableFile as error:
                    raise UnreadableFile(f"refers to {one_line(file.path)}, which {error}") from None
                self._note_home(self._files[file.path], file.path)
        return self._paths[target, home]

    def _note_home(self, value: Any, path: str) -> None:
        if isinstance(value, dict | list) and id(value) not in self._homes:
            self._homes[id(value)] = path
            for child in value.values() if isinstance(value, dict) else value:
                self._note_home(child, path)
