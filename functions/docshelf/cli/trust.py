"""docshelf trust."""

from pathlib import Path

import click

from docshelf.cli import output
from docshelf.web.env_file import env_file_grants, env_file_of
from docshelf_core.config.grants import config_grants
from docshelf_core.config.loading import config_file, project_folder
from docshelf_core.config.parsing import parse_text, read_text
from docshelf_core.errors import BadInput
from docshelf_core.project.trust import Grant, Trust
from docshelf_core.settings import Settings
from docshelf_core.sources.packages.indexes import index_grants


@click.command("trust")
@click.option("--yes", "-y", is_flag=True, help="Allow it all without asking.")
@click.option("--dry-run", is_flag=True, help="Show what is asked for, and allow nothing.")
@click.option("--revoke", is_flag=True, help="Take back all that this project has been allowed.")
def trust_command(yes: bool, dry_run: bool, revoke: bool) -> None:
    """Allow what this project's own files ask for.

    A docshelf.toml, .env or .npmrc that is only found, as in a clone, may not reach outside until you agree.
    """
    settings = Settings.load()
    trust = Trust(settings, project_folder(settings))
    if revoke:
        output.say(f"{output.counted(len(trust.given()), 'grant')} of {trust.project} to take back.")
        if not dry_run:
            trust.revoke()
        return

    asked = _asked_by_file(settings, trust.project)
    _show("Already allowed:", {file: list(filter(trust.allows, grants)) for file, grants in asked.items()})
    waiting = _show_waiting(asked, trust)
    if not waiting:
        output.say(f"Nothing in {trust.project} awaits trust.")
    elif not dry_run and (yes or _confirmed()):
        trust.give(waiting)
        output.say(f"Allowed. This is remembered in {trust.file}; `docshelf trust --revoke` takes it back.")
    else:
        output.say("Nothing was allowed.")


def offer_trust(settings: Settings, *, can_ask: bool) -> None:
    """The same question, for `init`. Its `--yes` is consent to its own changes, and not to a stranger's file."""
    trust = Trust(settings, project_folder(settings))
    waiting = _show_waiting(_asked_by_file(settings, trust.project), trust)
    if waiting and can_ask and _confirmed():
        trust.give(waiting)
    elif waiting:
        output.say("They are left out until you run `docshelf trust`.")


def _confirmed() -> bool:
    try:
        return click.confirm("Allow all of this?", default=False)
    except click.Abort:
        raise BadInput("Nothing was allowed, since there was no answer. Add --yes to allow it all.") from None


def _show_waiting(asked: dict[str, list[Grant]], trust: Trust) -> list[Grant]:
    waiting = {file: trust.waiting(grants) for file, grants in asked.items()}
    _show(f"In {trust.project}, these await your trust:", waiting)
    return [grant for grants in waiting.values() for grant in grants]


def _asked_by_file(settings: Settings, project: Path) -> dict[str, list[Grant]]:
    asked = {".env": env_file_grants(env_file_of(settings))}
    file = config_file(settings)
    if file and not settings.config_file:
        asked[file.name] = config_grants(parse_text(read_text(file), file), project)
    asked["a package manager's settings"] = index_grants(project)
    return asked


def _show(title: str, asked: dict[str, list[Grant]]) -> None:
    lines = dict.fromkeys(f"{file}: {grant.action}" for file, grants in asked.items() for grant in grants)
    if lines:
        output.say(title, bold=True)
    for line in lines:
        # Nothing is cut or dropped, so that what is shown is what is allowed.
        output.say(f"  {line}" if line.isprintable() else f"  {line!r}")
