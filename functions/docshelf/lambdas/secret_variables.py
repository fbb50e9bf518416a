"""The operator's own variables, which a stack passes as one secret so that its template needs no edit."""

import json
import os

from docshelf_core.errors import ConfigError

_VARIABLE = "DOCSHELF_STACK_SECRET"
_PREFIXES = ("DOCSHELF_", "MCP_", "VERBOSE")


def export_secret_variables() -> None:
    """Make each key of the secret's JSON object an environment variable. One that the template sets is kept."""
    text = os.environ.get(_VARIABLE, "").strip()
    if not text or text.startswith("{{resolve:"):  # `sam local invoke` cannot look a secret up.
        return
    try:
        variables = json.loads(text)
    except ValueError:
        variables = None
    if not isinstance(variables, dict) or not all(map(_is_own_variable, variables, variables.values())):
        raise ConfigError(
            "The stack's Secret must be a JSON object of docshelf's variables, "
            'such as {"DOCSHELF_SECRET_WIKI": "Bearer ..."}'
        )
    for name, value in variables.items():
        if not os.environ.get(name):
            os.environ[name] = value


def _is_own_variable(name: str, value: object) -> bool:
    return name.startswith(_PREFIXES) and name.isidentifier() and isinstance(value, str)
