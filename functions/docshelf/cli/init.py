"""docshelf init."""

import sys
from pathlib import Path

import click

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.builds import Builds
from docshelf.cli.exit_codes import MISUSED
from docshelf.cli.init_clients import chosen_clients, offer_clients, offer_notes
from docshelf.cli.init_docs import choose_docs
from docshelf.cli.options import defaults_option
from docshelf.cli.proposals import Proposals
from docshelf.cli.trust import offer_trust
from docshelf.clients import CLIENTS
from docshelf.setup.config_file import ConfigFile
from docshelf.setup.defaults import settle_defaults
from docshelf_core.config.loading import FILE_NAME, config_file
from docshelf_core.settings import Settings


@click.command("init")
@click.option("--yes", "-y", is_flag=True, help="Make every change without asking. It trusts nothing.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option(
    "--client",
    "client_ids",
    multiple=True,
    type=click.Choice([*(client.id for client in CLIENTS), "none"], case_sensitive=False),
    help="Register with this client. Repeatable. Default: those in use here.",
)
@click.option("--docset", "docsets", multiple=True, metavar="SLUG", help="Add this docset too. Repeatable.")
@click.option("--sites/--no-sites", default=True, help="Whether to look for each package's docs site.")
@click.option("--agents-md/--no-agents-md", default=True, help="Whether to offer the block for AGENTS.md.")
@defaults_option
def init_command(
    yes: bool,
    dry_run: bool,
    client_ids: tuple[str, ...],
    docsets: tuple[str, ...],
    sites: bool,
    agents_md: bool,
    keep_defaults: bool | None,
) -> None:
    """Set up this project's docs, clients and AGENTS.md.

    Each change is shown before it is made.
    """
    settings = Settings.load()
    project = (settings.project or Path.cwd()).resolve()
    proposals = Proposals(yes=yes, dry_run=dry_run)
    file = ConfigFile(settings.config_file or project / FILE_NAME)
    in_force = config_file(settings)

    if not file.saved.exists:
        keep_defaults = bool(keep_defaults)
    about_defaults = settle_defaults(file, settings, keep_defaults)
    survey = Builds(file.runtime(settings), settings.fresh_seconds)
    choose_docs(file, docsets, survey, proposals, sites=sites)
    if about_defaults:
        output.say(about_defaults)
    if in_force not in (None, file.path):
        output.say(f"In this folder the file takes the place of {in_force}. To add to that one, run init beside it.")
    if not proposals.offer(file.saved, file.text, f"Write {file.path.name}?") and proposals.can_write:
        if not file.saved.exists:
            output.say("Nothing was changed.")
            return
        file = ConfigFile(file.path)
    offer_trust(settings, can_ask=proposals.can_ask)

    clients = chosen_clients(project, client_ids)
    offer_clients(project, clients, settings, proposals)
    if agents_md:
        offer_notes(project, clients, file.config(), proposals)
    if proposals.can_write:
        exit_code = _install(proposals)
    else:
        exit_code = _report_preview(proposals, file.runtime(settings).docsets.pending(), dry_run)
    sys.exit(max(survey.exit_code, exit_code))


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


def _install(proposals: Proposals) -> int:
    runtime = open_runtime()
    builds = Builds(runtime, runtime.settings.fresh_seconds)
    output.say()
    pending = runtime.docsets.pending()
    builds.embed_later([builds.build(source) for source in builds.install(pending)])
    if proposals.made:
        output.say(f"Changed {output.counted(proposals.made, 'file')}. Restart any client that is running.")
        if runtime.config.packages or runtime.config.sources:
            output.say("Packages and sites are read at their first use. To read them all now, run `docshelf sync`.")
    elif not (pending or proposals.offered or proposals.left_to_user or builds.exit_code):
        output.say("Everything is already set up.")
    return builds.exit_code
