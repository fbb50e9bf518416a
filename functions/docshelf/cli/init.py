"""docshelf init."""

import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import click

from docshelf.building import open_runtime
from docshelf.cli import MISUSED, output
from docshelf.cli.builds import Builds
from docshelf.cli.init_clients import chosen_clients, offer_clients, offer_notes
from docshelf.cli.options import defaults_option
from docshelf.cli.proposals import Proposals
from docshelf.clients import CLIENTS
from docshelf.setup.config_file import ConfigFile
from docshelf.setup.defaults import settle_defaults
from docshelf.setup.matching import Pick, pick_docsets
from docshelf_core.config.loading import FILE_NAME, config_file
from docshelf_core.project.manifests.base import Project, version_in
from docshelf_core.project.manifests.survey import uses_of
from docshelf_core.runtime import Runtime
from docshelf_core.settings import Settings
from docshelf_core.sources.devdocs.catalog import Docset, match, resolve

_CLIENT_IDS = [client.id for client in CLIENTS]


@click.command("init")
@click.option("--yes", "-y", is_flag=True, help="Make every change without asking.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option(
    "--client",
    "client_ids",
    multiple=True,
    type=click.Choice([*_CLIENT_IDS, "none"], case_sensitive=False),
    help="Register with this client. Repeatable. Default: those in use here.",
)
@click.option("--docset", "extra", multiple=True, metavar="SLUG", help="Add this docset too. Repeatable.")
@click.option("--agents-md/--no-agents-md", default=True, help="Whether to offer the block for AGENTS.md.")
@defaults_option
def init_command(
    yes: bool,
    dry_run: bool,
    client_ids: tuple[str, ...],
    extra: tuple[str, ...],
    agents_md: bool,
    keep_defaults: bool | None,
) -> None:
    """Set up the project in this folder: docsets, clients and AGENTS.md.

    Picks the docsets for the versions in its manifests and lock files. Each change is shown before it is made.
    """
    settings = Settings.load()
    project = (settings.project or Path.cwd()).resolve()
    proposals = Proposals(yes=yes, dry_run=dry_run)
    file = ConfigFile(settings.config_file or project / FILE_NAME)
    about_defaults = settle_defaults(file, settings, keep_defaults)
    survey = Builds(Runtime(settings, cache(file.config)), settings.fresh_seconds)
    if file.config().devdocs:
        _choose_docsets(file, Project(project), extra, survey, proposals)
    if about_defaults:
        output.say(about_defaults)
    if (in_force := config_file(settings)) not in (None, file.path):
        output.say(f"In this folder the file takes the place of {in_force}. To add to that one, run init beside it.")
    if not proposals.offer(file.saved, file.text, f"Write {file.path.name}?") and proposals.can_write:
        if not file.saved.exists:
            output.say("Nothing was changed.")
            return
        file = ConfigFile(file.path)

    clients = chosen_clients(project, client_ids)
    offer_clients(project, clients, settings, proposals)
    if agents_md:
        offer_notes(project, clients, file.config(), proposals)
    if not proposals.can_write:
        sys.exit(max(survey.exit_code, _report_preview(proposals, _pending(file, settings), dry_run)))
    sys.exit(max(survey.exit_code, _install(file, settings, proposals)))


def _choose_docsets(
    file: ConfigFile, project: Project, extra: Sequence[str], builds: Builds, proposals: Proposals
) -> None:
    uses = uses_of(project)
    for warning in project.warnings:
        output.complain(warning)
    if not uses and not extra:
        output.say("Found no Python, npm, Cargo or Go dependencies here. Add documentation with `docshelf add`.")
        return
    if (catalog := builds.attempt("the DevDocs catalog", builds.runtime.docsets.catalog)) is None:
        return
    if catalog.stale:
        output.complain(f"Using a stale copy of the DevDocs catalog: {catalog.stale}")
    listed = [docset for name in file.config().docsets if (docset := match(catalog.docsets, name))]
    chosen = [resolve(catalog.docsets, name) for name in extra]
    picks = pick_docsets(uses, catalog.docsets)
    if uses and not picks:
        output.say("DevDocs has no docset for what this project uses. Add documentation with `docshelf add`.")
    for pick in picks:
        output.say(_described(pick, listed + chosen), fg=None if pick.fits else "yellow")
        is_open = proposals.can_ask and pick.docset not in listed + chosen
        if pick.fits or (is_open and proposals.agreed(f"  Use {pick.docset.slug} anyway?", default=False)):
            chosen.append(pick.docset)
    for docset in dict.fromkeys(chosen):
        if docset not in listed:
            file.add_to("docsets", docset.slug)
    for old in listed:
        if old not in chosen and any(pick.fits and pick.docset.product == old.product for pick in picks):
            output.say(f"{old.slug} is listed too, but is not the version in use: `docshelf remove {old.slug}`.")


def _described(pick: Pick, wanted: Sequence[Docset]) -> str:
    use, docset = pick.use, pick.docset
    used, offered = f"{use.name} {'.'.join(map(str, use.version))}".strip(), f"{docset.slug} ({docset.label})"
    if not pick.fits:
        only = "another version" if pick.is_sure else "another version, or another project of that name"
        advice = "" if docset in wanted else f" To use it anyway: --docset {docset.slug}"
        return f"{used}: DevDocs has only {only}: {offered}.{advice}"
    if not use.version and docset.release:
        return f"{used}: {offered}, the newest, since no version is fixed"
    release = version_in(docset.release)[:2]
    is_same = release[: len(use.version)] == use.version[: len(release)]
    return f"{used}: {offered}" + ("" if is_same else ", which is another minor version")


def _pending(file: ConfigFile, settings: Settings) -> list[str]:
    return Runtime(settings, cache(file.config)).docsets.pending()


def _report_preview(proposals: Proposals, pending: list[str], dry_run: bool) -> int:
    if pending:
        output.say(f"\nInstall: {', '.join(pending)}")
    if not (proposals.offered or pending or proposals.left_to_user):
        output.say("\nEverything is already set up.")
    elif dry_run:
        output.say("\nNothing was changed, since this is a dry run.")
    else:
        output.complain("Nothing was changed, since there is no terminal to ask on. Add --yes to make these changes.")
        return MISUSED
    return 0


def _install(file: ConfigFile, settings: Settings, proposals: Proposals) -> int:
    builds = Builds(open_runtime(), settings.fresh_seconds)
    output.say()
    if pending := _pending(file, settings):
        builds.embed_later(list(map(builds.build, builds.install(pending))))
    if proposals.made:
        output.say(f"Changed {output.counted(proposals.made, 'file')}. Restart any client that is running.")
    elif not (pending or proposals.offered or proposals.left_to_user or builds.exit_code):
        output.say("Everything is already set up.")
    return builds.exit_code
