"""docshelf forget."""

from pathlib import Path

import click

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.options import source_option
from docshelf_core.build.forgetting import forget
from docshelf_core.config.parsing import parse_config, source_from_option
from docshelf_core.errors import BadInput
from docshelf_core.job import Job
from docshelf_core.runtime import Runtime
from docshelf_core.shelf import unknown_source
from docshelf_core.sources.base import Source

_SECONDS = 3600  # A build of the source may have to end first.


@click.command("forget")
@click.argument("name", metavar="SOURCE")
@source_option
def forget_command(name: str, source_options: tuple[str, ...]) -> None:
    """Delete a source's copies and change history from the cache.

    SOURCE is an id, or the address or folder of a source that is no longer configured. A source that is still
    configured is fetched again at its next use.
    """
    runtime = open_runtime(source_options, builds_elsewhere=False)
    job = runtime.job(_SECONDS)
    source = _find(runtime, name, job)
    files, packs, had_history = forget(source, runtime.stores, runtime.blob_cache, runtime.pages, job)
    if not (files or packs or had_history):
        output.say(f"The cache holds nothing of {source.id}.")
        return
    deleted = [output.counted(files, "fetched file"), output.counted(packs, "pack")]
    if had_history:
        deleted.append("its change history")
    output.say(f"Forgot {source.id}: deleted {', '.join(deleted)}.")


def _find(runtime: Runtime, name: str, job: Job) -> Source:
    registry = runtime.registry
    if source := registry.find(name, job):
        return source
    if "://" in name or "/" in name or Path(name).is_dir():
        (spec,) = parse_config({"sources": [source_from_option(name)]}, "SOURCE", Path.cwd()).sources
        return spec.open(registry.context)
    unknown = unknown_source(name, [source.id for source in registry.listed().sources])
    raise BadInput(f"{unknown} For a source that is no longer configured, give its address or folder.")
