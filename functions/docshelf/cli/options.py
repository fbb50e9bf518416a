"""Options that several commands take."""

import os
from pathlib import Path

import click


def _use_project(_context: click.Context, _option: click.Parameter, folder: Path | None) -> None:
    # `Settings` reads it from the environment, which child processes inherit.
    if folder:
        os.environ["DOCSHELF_PROJECT"] = str(folder.resolve())


project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    expose_value=False,
    callback=_use_project,
    help="Look for the configuration and packages there.",
)
source_option = click.option(
    "--source",
    "source_options",
    multiple=True,
    metavar="[ID=]URL_OR_FOLDER",
    help="Use this, or a package such as pypi:httpx, instead of the configured sources. Repeatable.",
)
tools_option = click.option(
    "--tools", metavar="LIST", help="Offer only these tools: core, docs, devdocs, or names with commas between."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
defaults_option = click.option(
    "--keep-defaults/--no-defaults",
    "keep_defaults",
    default=None,
    help="Serve Magic Lane's sources too, or not. `add` keeps them in a first docshelf.toml if they have been used.",
)
