"""A schema as a nested list of its fields."""

import json
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from docshelf_core.formats.markdown.fences import inline_code
from docshelf_core.formats.openapi.loading import JsonObject, References, as_list, as_object, text_of

MAX_FIELDS = 150  # In one list. The outermost fields are always shown, and deeper ones while there is room.
_DEEPEST = 5
_MOST_VALUES = 50
_MOST_PARTS = 100  # Of an allOf, with those of its parts.
_LONGEST_VALUE = 100
_LIMITS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern")
_FLAGS = {"nullable": "nullable", "deprecated": "deprecated", "readOnly": "read-only", "writeOnly": "write-only"}


@dataclass
class Field:
    """A parameter, property, body or alternative, with its schema as it is written."""

    label: str
    schema: Any
    facts: list[str] = field(default_factory=list)
    description: str = ""
    line: str = ""
    children: list["Field"] = field(default_factory=list)


class SchemaWriter:
    """Writes the schemas of one description, and remembers which named ones it has shown."""

    def __init__(self, references: References) -> None:
        self.shown: set[str] = set()
        self._references = references

    def lines(self, fields: list[Field], deepest: int = _DEEPEST) -> list[str]:
        """A named schema is spelled out once, where it lies least deep."""
        waiting = deque((each, 0) for each in fields)
        spelled_out: set[str] = set()
        count = len(fields)
        while waiting:
            current, depth = waiting.popleft()
            schema, name = self._merged(current.schema)
            current.line = self._line(current, schema, name)
            schema, name = self._element(schema, name)
            if name in spelled_out or depth >= deepest or (depth and count >= MAX_FIELDS):
                continue
            current.children = self._children(schema)
            count += len(current.children)
            waiting += ((child, depth + 1) for child in current.children)
            if name:
                spelled_out.add(name)
        self.shown |= spelled_out
        return _list_lines(fields, "")

    def _merged(self, written: Any) -> tuple[JsonObject, str]:
        """A schema with the parts of its allOf, and its name."""
        schema, name = self._references.resolve(written)
        parts = list(as_list(schema.get("allOf")))
        if not parts:
            return schema, name
        is_alias = len(parts) == 1 and "properties" not in schema
        properties, required = JsonObject(), list(as_list(schema.get("required")))
        for _ in range(_MOST_PARTS):
            if not parts:
                break
            part, part_name = self._references.resolve(parts.pop(0))
            parts[:0] = as_list(part.get("allOf"))
            properties |= as_object(part.get("properties"))
            required += as_list(part.get("required"))
            schema = {key: value for key, value in part.items() if key != "properties"} | schema
            if is_alias:
                name = name or part_name
        return schema | {"properties": properties | as_object(schema.get("properties")), "required": required}, name

    def _element(self, schema: JsonObject, name: str) -> tuple[JsonObject, str]:
        """What an array holds, or what an optional value is when it is not null."""
        for _ in range(_DEEPEST):
            choices = _choices(schema)
            if "items" in schema:
                schema, name = self._merged(schema["items"])
            elif len(choices) == 1 and "properties" not in schema:
                schema, name = self._merged(choices[0])
            else:
                break
        return schema, name

    def _children(self, schema: JsonObject) -> list[Field]:
        required = set(map(text_of, as_list(schema.get("required"))))
        children = []
        for name, property_schema in as_object(schema.get("properties")).items():
            children.append(Field(inline_code(name), property_schema, ["required"] if name in required else []))
        if as_object(schema.get("additionalProperties")):
            children.append(Field("any other key", schema["additionalProperties"]))
        for number, choice in enumerate(_choices(schema), 1):
            children.append(Field(f"Option {number}", choice))
        return children

    def _line(self, current: Field, schema: JsonObject, name: str) -> str:
        facts = [self._type(schema, name), *current.facts]
        facts += [word for key, word in _FLAGS.items() if schema.get(key) is True]
        for key in ("default", "const", "example", *_LIMITS):
            if key in schema:
                facts.append(f"{key} {_value(schema[key])}")
        element = self._element(schema, name)[0]
        values = [_value(each) for each in as_list(element.get("enum"))[: _MOST_VALUES + 1]]
        if values:
            facts.append("one of " + ", ".join(values[:_MOST_VALUES]) + (", …" if len(values) > _MOST_VALUES else ""))
        description = current.description or text_of(schema.get("description")) or text_of(element.get("description"))
        line = current.label
        if any(facts):
            line += f" ({'; '.join(filter(None, facts))})"
        return f"{line}: {' '.join(description.split())}" if description else line

    def _type(self, schema: JsonObject, name: str, depth: int = 0) -> str:
        kind = " or ".join(text_of(each) or "null" for each in as_list(schema.get("type"))) or text_of(
            schema.get("type")
        )
        alternatives = as_list(schema.get("oneOf") or schema.get("anyOf"))
        if depth < 2 and "items" in schema:
            return f"array of {self._type(*self._merged(schema['items']), depth + 1) or 'values'}"
        if name:
            return f"{name}, {kind}" if kind not in {"", "object"} and not depth else name
        if depth < 2 and 0 < len(alternatives) < 10:
            kinds = (self._type(*self._merged(each), depth + 1) for each in alternatives)
            return " or ".join(dict.fromkeys(filter(None, kinds)))
        return ", ".join(filter(None, (kind, text_of(schema.get("format")))))


def as_json(value: Any, most_chars: int, indent: int | None = None) -> str:
    """Written piece by piece, so that a vast value costs no more than a short one."""
    text = ""
    encoder = json.JSONEncoder(ensure_ascii=False, indent=indent, default=str, skipkeys=True, check_circular=False)
    for piece in encoder.iterencode(value):
        text += piece
        if len(text) > most_chars:
            return text[:most_chars] + "…"
    return text


def _value(value: Any) -> str:
    return inline_code(value[:_LONGEST_VALUE] if value and isinstance(value, str) else as_json(value, _LONGEST_VALUE))


def _choices(schema: JsonObject) -> list[Any]:
    """The alternatives that say more than their type."""
    alternatives = as_list(schema.get("oneOf") or schema.get("anyOf"))
    return [each for each in alternatives if as_object(each).keys() - {"type", "format", "title"}]


def _list_lines(fields: list[Field], margin: str) -> list[str]:
    lines = []
    for each in fields:
        lines += [f"{margin}- {each.line}", *_list_lines(each.children, margin + "  ")]
    return lines
