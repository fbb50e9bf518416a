"""Pydantic's findings, as one line that names each key."""

import re
from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from docshelf_core.errors import ConfigError, one_line

Model = TypeVar("Model", bound=BaseModel)

_PLAINLY = {
    "missing": "must be given",
    "extra_forbidden": "unknown key",
    "string_type": "must be text",
    "string_too_long": "must have at most {max_length} characters",
    "too_long": "must have at most {max_length} items, not {actual_length}",
    **dict.fromkeys(("string_too_short", "too_short"), "must not be empty"),  # No minimum length here is above one.
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(("list_type", "tuple_type"), "must be a list"),
    **dict.fromkeys(("dict_type", "model_type"), "must be a table"),
}


def describe(error: ValidationError) -> str:
    """The first five findings."""
    findings = []
    for found in error.errors()[:5]:
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in found["loc"]).lstrip(".")
        problem = _PLAINLY.get(found["type"], "").format_map(found.get("ctx", {}))
        problem = problem or re.sub(r"^\w+ should", "must", found["msg"]).removeprefix("Value error, ")
        findings.append(f"{one_line(key)}: {problem}" if key else problem)
    return "; ".join(findings)


def from_environment(model: type[Model], environ: Mapping[str, str]) -> Model:
    """Fill a model whose aliases are variable names. A blank variable counts as unset."""
    names = {field.alias for field in model.model_fields.values()}
    values = {name: value.strip() for name, value in environ.items() if name in names and value.strip()}
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise ConfigError(describe(error)) from None
