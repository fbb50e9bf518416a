"""docshelf sync."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.builds import Builds
from docshelf.cli.options import source_option
from docshelf_core.build.cache import FIRST_BUILD_SECONDS
from docshelf_core.build.orders import AnyOrder, MergeOrder, decode_order
from docshelf_core.build.turns import Turn
from docshelf_core.errors import DocshelfError, StoreError
from docshelf_core.packs.heads import build_lock, head_key, vectors_lock
from docshelf_core.runtime import Runtime
from docshelf_core.shelf import unknown_source
from docshelf_core.sources.base import Source
from docshelf_core.store.files import FileLocks
from docshelf_core.store.locking import locked
from docshelf_core.store.sweep import sweep


@click.command("sync")
@click.argument("ids", nargs=-1)
@source_option
@click.option("--background", is_flag=True, hidden=True)
def sync_command(ids: tuple[str, ...], source_options: tuple[str, ...], background: bool) -> None:
    """Fetch and build every source completely, or those named.

    Exits with 1 if a source failed, is stale, or lacks pages because of an outage. Dead links are only reported.
    """
    runtime = open_runtime(source_options, builds_elsewhere=False)
    builds = Builds(runtime, runtime.settings.fresh_seconds if background else 0)
    if background:
        _fill_orders(builds, list(map(decode_order, sys.stdin)))
    else:
        _sync(builds, ids)
    builds.attempt("cache", lambda _: sweep(runtime.stores))
    sys.exit(builds.exit_code)


def _sync(builds: Builds, ids: Sequence[str]) -> None:
    sources = _named(builds, ids) if ids else _everything(builds)
    built = list(filter(None, map(builds.build, sources)))
    if ids:
        with suppress(StoreError):
            sources = builds.runtime.registry.listed().sources
    heads = list(map(head_key, sources))
    builds.merge(heads)  # Searches need not wait for the vectors to be quick.
    if builds.runtime.semantic.enabled:
        builds.embed(built)
        builds.merge(heads)


def _everything(builds: Builds) -> list[Source]:
    runtime = builds.runtime
    for warning in runtime.config.warnings:
        output.complain(warning)
    outcomes = builds.attempt("docsets", runtime.docsets.update_all) or []
    builds.report_installs(outcomes)
    listed = builds.attempt("sources", runtime.registry.listed)
    if listed is None:
        return runtime.configured
    reported = {outcome.name for outcome in outcomes}
    for name, _, reason, _ in listed.unavailable:
        if name not in reported:
            builds.fail(name, reason)
    if not (listed.sources or builds.exit_code):
        output.say("There is nothing to sync. Add documentation with `docshelf add` or `docshelf init`.")
    return listed.sources


def _named(builds: Builds, ids: Sequence[str]) -> list[Source]:
    runtime = builds.runtime
    sources, docsets = [], []
    for name in dict.fromkeys(ids):
        source, docset = runtime.registry.find(name, builds.job), runtime.docsets.find(name)
        if docset and source and source.key == docset.key:
            docsets.append(docset.id)  # Installing it again updates it.
        elif source:
            sources.append(source)
        elif name.lower() in runtime.docsets.pending():
            docsets.append(name)
        else:
            listed = runtime.registry.listed()
            valid = [*(each.id for each in listed.sources), *(each.name for each in listed.unavailable)]
            raise unknown_source(name, valid)
    return [*sources, *builds.install(docsets)]


def _fill_orders(builds: Builds, orders: list[AnyOrder]) -> None:
    """Finish what a call had no time for. Several calls may order the same work, and one process does it."""
    _lower_priority()
    runtime, built = builds.runtime, []
    _wait_for_calls(runtime, orders)
    with Turn(FileLocks(runtime.settings.cache_dir / "turns"), builds.job) as turn:
        builds.job = turn.job
        for order in orders:
            if isinstance(order, MergeOrder):
                builds.merge(order.heads)
                continue
            with suppress(DocshelfError):  # A docset may have been removed since.
                source = order.spec.open(runtime.registry.context)
                if _is_free(runtime, build_lock(source)) and (indexed := builds.build(source)):
                    built.append(indexed)
        heads = [head_key(indexed.source) for indexed in built]
        builds.merge(heads)
        if runtime.semantic.enabled:
            builds.embed(built, lambda indexed: _is_free(runtime, vectors_lock(indexed.source)))
            builds.merge(heads)


def _wait_for_calls(runtime: Runtime, orders: list[AnyOrder]) -> None:
    """A call that holds a source's lock will soon give up, and must not be taken for another builder."""
    job = runtime.job(FIRST_BUILD_SECONDS)
    for order in orders:
        if isinstance(order, MergeOrder):
            continue
        with suppress(DocshelfError):
            lock = build_lock(order.spec.open(runtime.registry.context))
            with locked(runtime.stores.locks, lock, job):
                pass


def _lower_priority() -> None:
    if sys.platform == "win32":
        import ctypes
        import subprocess

        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, subprocess.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
        # Linux shares the processor between sessions first, so a session of its own must be lowered too.
        if os.getsid(0) == os.getpid():
            with suppress(OSError):
                Path("/proc/self/autogroup").write_text("10")


def _is_free(runtime: Runtime, lock: str) -> bool:
    with suppress(StoreError), runtime.stores.locks.attempt(lock, 5) as free:
        return free
    return True
