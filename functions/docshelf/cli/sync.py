"""docshelf sync."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.builds import Builds
from docshelf.cli.options import source_option
from docshelf_core.errors import BadInput, StoreError, one_line
from docshelf_core.packs.heads import build_lock, vectors_lock
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source
from docshelf_core.store.sweep import sweep


@click.command("sync")
@click.argument("ids", nargs=-1)
@source_option
@click.option("--background", is_flag=True, hidden=True)
def sync_command(ids: tuple[str, ...], source_options: tuple[str, ...], background: bool) -> None:
    """Fetch and build every source completely, or those named.

    Exits with 1 if a source failed, is stale, or has pages that could not be loaded.
    """
    runtime = open_runtime(source_options, builds_elsewhere=False)
    builds = Builds(runtime, runtime.settings.fresh_seconds if background else 0)
    if background:
        _in_background(builds, ids)
    else:
        sources = _named(builds, ids) if ids else _everything(builds)
        builds.embed([indexed for indexed in map(builds.build, sources) if indexed])
    builds.attempt("cache", lambda _: sweep(runtime.stores))
    sys.exit(builds.exit_code)


def _everything(builds: Builds) -> list[Source]:
    runtime = builds.runtime
    docsets = builds.report_installs(builds.attempt("docsets", runtime.docsets.update_all) or ())
    if not (runtime.configured or docsets or builds.exit_code):
        output.say("There is nothing to sync. Add documentation with `docshelf add` or `docshelf init`.")
    taken = {source.id for source in runtime.configured}
    return [*runtime.configured, *(docset for docset in docsets if docset.id not in taken)]


def _named(builds: Builds, ids: Sequence[str]) -> list[Source]:
    runtime = builds.runtime
    sources, docsets = [], []
    for name in dict.fromkeys(name.lower() for name in ids):
        source = _find(runtime, name)
        if source and source.configuration:
            sources.append(source)
        elif source or name in runtime.docsets.pending():
            docsets.append(source.id if source else name)
        else:
            valid = [*(each.id for each in runtime.sources()), *runtime.docsets.pending()]
            raise BadInput(f'Unknown source "{one_line(name)}". Valid sources: {", ".join(valid) or "none"}.')
    return [*sources, *builds.install(docsets)]


def _find(runtime: Runtime, name: str) -> Source | None:
    return next((source for source in runtime.configured if source.id == name), None) or runtime.docsets.find(name)


def _in_background(builds: Builds, ids: Sequence[str]) -> None:
    """Finish what a call had no time for. Several calls may ask for the same work, and one process does it."""
    if hasattr(os, "nice"):
        os.nice(10)
    runtime = builds.runtime
    sources = filter(None, (_find(runtime, name) for name in ids))
    indexed_sources = [builds.build(source) for source in sources if _is_free(runtime, build_lock(source))]
    builds.embed(list(filter(None, indexed_sources)), lambda indexed: _is_free(runtime, vectors_lock(indexed.source)))


def _is_free(runtime: Runtime, lock: str) -> bool:
    with suppress(StoreError), runtime.stores.locks.attempt(lock, 5) as free:
        return free
    return True
