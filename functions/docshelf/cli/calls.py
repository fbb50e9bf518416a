"""The tools as commands, made from their declarations; and docshelf call."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import click
from pydantic.alias_generators import to_snake

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.exit_codes import exit_code
from docshelf.cli.options import json_option, source_option
from docshelf.cli.progress import shown
from docshelf.toolkit import tool_list
from docshelf.toolkit.arguments import Arguments, Schema, input_schema
from docshelf_core.errors import BadInput, DocshelfError

# --source says what is served, so the argument that chooses among those sources needs another flag.
_FLAGS = {"source": "--in", "sources": "--in", "docsets": "--in"}


@click.command("call")
@click.argument("name", metavar="TOOL")
@click.argument("arguments", metavar="[JSON]", default="{}")
@source_option
@json_option
def call_command(name: str, arguments: str, source_options: tuple[str, ...], as_json: bool) -> None:
    """Call any tool by its MCP name.

    JSON is an object of its arguments, or - to read one from stdin.
    """
    try:
        given = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"""The arguments are not JSON ({error}). Example: '{{"query": "routing"}}'""") from None
    if not isinstance(given, dict):
        raise BadInput("""The arguments must be a JSON object. Example: '{"query": "routing"}'""")
    _call(name, given, source_options, as_json)


def tool_command(command_name: str, tool_name: str) -> click.Command:
    """A tool's required arguments are positional, and the others are options."""
    tool = tool_list.declared(tool_name)
    arguments: type[Arguments] = tool.arguments
    schema = input_schema(arguments)
    properties, required = schema["properties"], schema.get("required", [])
    positional = [*required, *tool.positional]
    parameters: list[click.Parameter] = [
        click.Argument([to_snake(name)], nargs=-1 if name == positional[-1] else 1, required=name in required)
        for name in positional
    ]
    parameters += [_option(name, each) for name, each in properties.items() if name not in positional]

    def run(source_options: tuple[str, ...], as_json: bool, **values: Any) -> None:
        given = {name: _value(values[to_snake(name)], each) for name, each in properties.items()}
        _call(tool_name, {name: value for name, value in given.items() if value is not None}, source_options, as_json)

    described = f"{tool.description}\n\nThe MCP tool {tool_name}."
    command = click.Command(command_name, callback=run, params=parameters, help=described, short_help=f"{tool.title}.")
    return json_option(source_option(command))


def _option(name: str, schema: Schema) -> click.Option:
    """Values are left for the tool to check, so that they mean the same here as over MCP."""
    words = to_snake(name).replace("_", "-")
    flag = _FLAGS.get(name, f"--{words}")
    notes = [schema.get("description", "")]
    if schema["type"] == "array":
        notes.append("Repeatable")
    if "default" in schema:
        notes.append(f"Default: {json.dumps(schema['default'])}")
    explanation = " ".join(f"{note.rstrip('.')}." for note in notes if note)
    if schema["type"] == "boolean":
        return click.Option([f"{flag}/--no-{words}", to_snake(name)], default=None, help=explanation)
    metavar = "|".join(map(str, schema.get("enum", ()))) or ("N" if schema["type"] == "integer" else "TEXT")
    return click.Option([flag, to_snake(name)], multiple=schema["type"] == "array", metavar=metavar, help=explanation)


def _value(value: Any, schema: Schema) -> Any:
    if not isinstance(value, tuple):
        return value
    if schema["type"] == "array":
        return list(value) or None
    return " ".join(value)  # A query needs no quotes.


def _call(name: str, given: Mapping[str, Any], source_options: Sequence[str], as_json: bool) -> None:
    try:
        runtime = open_runtime(source_options)
        tool = tool_list.find(name, runtime)
    except DocshelfError as error:
        _fail(str(error), error, as_json)
    with shown(runtime.job(tool.local_seconds)) as job:
        answer = tool.call(runtime, given, job)
    if answer.error:
        _fail(answer.text, answer.error, as_json)
    if as_json:
        output.print_json({"text": answer.text} if answer.data is None else answer.data)
    else:
        output.print_answer(answer.text)


def _fail(message: str, error: Exception, as_json: bool) -> NoReturn:
    output.complain(message)
    if as_json:
        output.print_json({"error": message})
    sys.exit(exit_code(error))
