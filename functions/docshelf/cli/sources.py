"""docshelf sources."""

import sys

import click

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.options import json_option, source_option
from docshelf_core.config.loading import FILE_NAME, config_file
from docshelf_core.status import identity


@click.command("sources")
@source_option
@json_option
def sources_command(source_options: tuple[str, ...], as_json: bool) -> None:
    """List this project's sources."""
    runtime = open_runtime(source_options, builds_elsewhere=False)
    file = config_file(runtime.settings)
    listed = runtime.registry.listed()
    rows = [(each.id, each.kind, each.name, each.place) for each in map(identity, listed.sources)]
    rows += [(name, kind, reason or "not installed yet", "") for name, kind, reason, _ in listed.unavailable]
    header = ("id", "kind", "name", "place")
    if as_json:
        sources = [dict(zip(header, row, strict=True)) for row in rows]
        output.print_json({"configuration": file and str(file), "sources": sources})
        return
    output.print_table(header, rows)
    if not source_options and output.is_terminal(sys.stdout):
        output.say(f"\nFrom {file}." if file else f"\nThese are the defaults, since there is no {FILE_NAME}.", dim=True)
