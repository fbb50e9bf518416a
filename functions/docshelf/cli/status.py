"""docshelf status."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import asdict

import click

from docshelf import __version__
from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.exit_codes import FAILED
from docshelf.cli.options import json_option, source_option
from docshelf.toolkit.provenance import moment
from docshelf_core.config.loading import config_file
from docshelf_core.errors import DocshelfError
from docshelf_core.fetch.access import Access
from docshelf_core.fetch.network import proxy_for, trusted_authorities
from docshelf_core.runtime import Runtime
from docshelf_core.status import SourceStatus, source_statuses

_HEADER = ("source", "state", "pages", "size", "checked", "vectors")


@click.command("status")
@source_option
@json_option
def status_command(source_options: tuple[str, ...], as_json: bool) -> None:
    """Show each source's pages, size, last check and last error.

    Makes no request to any site. Exits with 1 if a source is stale or failed, or this machine's set-up has a fault.
    """
    runtime = open_runtime(source_options, builds_elsewhere=False)
    faults = _faults(runtime)
    try:
        statuses = source_statuses(runtime)
    except DocshelfError as error:
        statuses, faults = [], [*faults, str(error)]
    faults = list(dict.fromkeys([*faults, *runtime.config.warnings]))
    facts = _facts(runtime, statuses)
    if as_json:
        output.print_json(facts | {"faults": faults, "sources": list(map(asdict, statuses))})
    else:
        _print(facts, statuses, faults)
    sys.exit(FAILED if faults or any(status.state in {"stale", "failed"} for status in statuses) else 0)


def _facts(runtime: Runtime, statuses: list[SourceStatus]) -> dict[str, object]:
    settings, semantic = runtime.settings, runtime.semantic
    urls = [status.place for status in statuses if status.place.startswith(("http:", "https:"))]
    # Only the variable is named, because a proxy's address may hold a password.
    proxies = sorted({variable for url in urls if (variable := proxy_for(url)[1])})
    model = settings.model
    if semantic.enabled and not semantic.files.present():
        model += " (not here yet, so search is by words only)"
    elif not semantic.enabled and model.lower() != "off":
        model += f" (search is by words only: {semantic.why_off})"
    return {
        "version": __version__,
        "configuration": str(config_file(settings) or "the defaults (no docshelf.toml)"),
        "cache": f"table {settings.table}, bucket {settings.bucket}" if settings.uses_aws else str(settings.cache_dir),
        "model": model,
        "proxy": f"from {', '.join(proxies)}" if proxies else "none for these sources",
    }


def _faults(runtime: Runtime) -> list[str]:
    """What would make the next refresh fail, as far as can be told from here."""

    def write_to_cache() -> None:
        with runtime.blob_cache.workspace():
            pass

    checks: list[Callable[[], object]] = [write_to_cache, trusted_authorities]
    checks += [Access(frozenset(), source.reach().secret_headers).secrets for source in runtime.config.sources]
    faults = []
    for check in checks:
        try:
            check()
        except DocshelfError as error:
            faults.append(str(error))
    for source in runtime.config.sources:
        for path in (path for path in source.reach().paths if not os.access(path, os.R_OK)):
            cause = "cannot be read: permission denied" if os.path.lexists(path) else "does not exist"
            faults.append(f"{source.id}: the folder {path} {cause}")
    return faults


def _print(facts: dict[str, object], statuses: list[SourceStatus], faults: list[str]) -> None:
    output.say("\n".join(f"{name}: {value}" for name, value in facts.items()) + "\n")
    if statuses:
        output.print_table(_HEADER, list(map(_row, statuses)))
    elif not faults:
        output.say("There are no sources. Add one with `docshelf add` or `docshelf init`.")
    remarks = [(fault, "red") for fault in faults]
    for status in statuses:
        if status.error_at and status.error not in faults:
            remarks.append((f"{status.id}: failed at {moment(status.error_at)}: {status.error}", "red"))
        remarks += [(f"{status.id}: {problem}", "yellow") for problem in status.problems]
    if any(status.state == "not built" for status in statuses):
        remarks.append(("A source is built at its first use, or by `docshelf sync`.", "reset"))
    if remarks:
        output.say()
    for remark, colour in remarks:
        output.say(remark, fg=colour)


def _row(status: SourceStatus) -> list[str]:
    if status.checked_at is None:
        return [status.id, status.state, "-", "-", "never", "no"]
    size = f"{status.size / 1e6:.1f} MB" if status.size >= 1e6 else f"{status.size / 1e3:.1f} kB"
    checked = _ago(status.checked_at) if output.is_terminal(sys.stdout) else moment(status.checked_at)
    return [status.id, status.state, str(status.pages), size, checked, "yes" if status.has_vectors else "no"]


def _ago(timestamp: float) -> str:
    for seconds, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if (number := int((time.time() - timestamp) / seconds)) > 0:
            return f"{output.counted(number, unit)} ago"
    return "just now"
