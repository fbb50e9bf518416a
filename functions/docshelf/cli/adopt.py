"""docshelf import."""

import sys
from functools import partial
from pathlib import Path

import click

from docshelf.building import open_runtime
from docshelf.cli.builds import Builds
from docshelf.cli.progress import shown
from docshelf_core.errors import ConfigError


@click.command("import")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def import_command(folder: Path | None) -> None:
    """Adopt the docsets in a devdocs-mcp cache.

    DIR defaults to DEVDOCS_CACHE_DIR, else ~/.cache/devdocs-mcp. Nothing is downloaded, and its files are left alone.
    """
    runtime = open_runtime()
    if not runtime.config.devdocs:
        raise ConfigError("Docsets are turned off: remove `devdocs = false` from docshelf.toml")
    builds = Builds(runtime, runtime.settings.fresh_seconds)
    with shown(builds.job) as job:
        outcomes = runtime.docsets.adopt(folder, job)
    # The packs are built here, since a background build would also download the model to make vectors.
    for source in builds.report_installs(outcomes):
        builds.attempt(source.id, partial(runtime.packs.build, source))
    sys.exit(builds.exit_code)
