"""Tool arguments: flat schemas that every client accepts, and patience with how models write values."""

import json
import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from docshelf_core.errors import BadInput, one_line
from docshelf_core.validation import describe

Schema = dict[str, Any]
_EXAMPLES = {"integer": 5, "boolean": True, "array": ["…"], "string": "…"}


class Arguments(BaseModel):
    """Fields are snake_case here and camelCase for callers. A number outside its `ge` and `le` is brought inside."""

    model_config = ConfigDict(
        alias_generator=to_camel, str_strip_whitespace=True, coerce_numbers_to_str=True, frozen=True, defer_build=True
    )

    _notes: tuple[str, ...] = PrivateAttr(())

    @property
    def notes(self) -> tuple[str, ...]:
        """What the answer will say about arguments that were changed, for a tool that must leave room for it."""
        return self._notes

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> tuple[Self, list[str]]:
        """The arguments, and a note on each that was changed."""
        properties = input_schema(cls)["properties"]
        unknown = [name for name in given if name not in properties]
        if unknown:
            raise BadInput(f'Unknown argument "{one_line(unknown[0])}". Valid arguments: {", ".join(properties)}.')
        notes: list[str] = []
        values = {name: _mended(name, value, properties[name], notes) for name, value in given.items()}
        try:
            arguments = cls.model_validate({name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            wrong = {found["loc"][0] for found in error.errors() if found["loc"]}
            example = {
                name: schema.get("enum", [schema.get("default") or _EXAMPLES[schema["type"]]])[0]
                for name, schema in properties.items()
                if name in wrong or name in input_schema(cls).get("required", ())
            }
            raise BadInput(f"{describe(error)}. Example: {json.dumps(example, ensure_ascii=False)}") from None
        arguments._notes = tuple(notes)
        return arguments, notes


def _mended(name: str, value: Any, schema: Schema, notes: list[str]) -> Any:
    if isinstance(value, str):
        value = value.encode(errors="replace").decode()  # JSON can carry half a surrogate pair.
        if not value.strip() and (schema["type"] != "string" or "enum" in schema):
            return None
        if "enum" in schema:
            return value.strip().lower()
        if schema["type"] == "array":
            try:
                return json.loads(value) if value.lstrip().startswith("[") else [value]
            except (ValueError, RecursionError):
                return [value]
    if schema["type"] == "integer" and isinstance(value, str | int | float):
        try:
            number = int(float(str(value)))  # Through text, so that true is not 1.
        except (ValueError, OverflowError):
            return str(value) if isinstance(value, bool) else value
        allowed = max(min(number, schema.get("maximum", number)), schema.get("minimum", -math.inf))
        if allowed != number:
            notes.append(f"{name} {one_line(number)} is out of range; used {allowed}.")
        return min(allowed, 2**53)
    return value


def _input_schema(arguments: type[Arguments]) -> Schema:
    return _flat(arguments.model_json_schema(), {})


input_schema: Callable[[type[Arguments]], Schema] = cache(_input_schema)


@cache
def output_schema(shape: type) -> Schema:
    schema = TypeAdapter(shape).json_schema()
    return _flat(schema, schema.get("$defs", {}))


def _flat(schema: Schema, definitions: Schema) -> Schema:
    """Without the unions, references and titles that some clients refuse and all pay tokens for."""
    if "$ref" in schema:
        return _flat(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:  # This is an optional value. Null is taken as left out.
        schema = {**schema["anyOf"][0], **schema}
    flat = {
        key: value for key, value in schema.items() if key not in {"title", "anyOf", "$defs", "format", "minLength"}
    }
    if "const" in flat:
        flat["enum"] = [flat.pop("const")]
    if flat.get("default") in (None, "", [], ()):
        flat.pop("default", None)
    if "items" in flat:
        flat["items"] = _flat(flat["items"], definitions)
    if "properties" in flat:
        flat.pop("description", None)
        flat["properties"] = {name: _flat(each, definitions) for name, each in flat["properties"].items()}
    return flat
