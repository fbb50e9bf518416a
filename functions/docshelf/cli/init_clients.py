"""The part of `docshelf init` that tells clients about the server, and agents how to use it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from docshelf.cli import output
from docshelf.cli.proposals import Proposals
from docshelf.clients import CLIENTS, Client
from docshelf.setup.agents_note import files_for_note, missing_imports, note, with_note
from docshelf.setup.client_files import file_of, is_in_use
from docshelf.setup.registration import is_on_path, launch_for, registered
from docshelf.setup.text_file import appended
from docshelf_core.config.loading import FILE_NAME
from docshelf_core.config.schema import Config
from docshelf_core.settings import Settings


def chosen_clients(project: Path, ids: Sequence[str]) -> list[Client]:
    """Those that are named, else those in use here."""
    if ids:
        return [client for client in CLIENTS if client.id in ids]
    clients = [client for client in CLIENTS if is_in_use(client, project)]
    if not clients:
        choices = "|".join(client.id for client in CLIENTS)
        output.say(f"\nFound no MCP client. To register with one, add --client {choices}.")
    return clients


def offer_clients(project: Path, clients: Sequence[Client], settings: Settings, proposals: Proposals) -> None:
    for client in clients:
        launch = launch_for(client, project, settings)
        edit = partial(registered, client=client, launch=launch, project=project)
        question = f"Register docshelf with {client.name}?"
        proposals.offer_edit(file_of(client, project), edit, question, client.stdio_snippet(launch))
    if not all(client.is_global for client in clients) and not is_on_path():
        output.complain(
            "So that they work for every teammate, the project's files start `docshelf` from the PATH, and it is not "
            "on yours. In docshelf's clone, run `uv tool install .`"
        )
    if clients and settings.config_file and settings.config_file.resolve() != project / FILE_NAME:
        output.complain(f"A client reads {settings.config_file} only if its own environment has DOCSHELF_CONFIG too.")


def offer_notes(project: Path, clients: Sequence[Client], config: Config, proposals: Proposals) -> None:
    block = note(config)
    for path in files_for_note(project):
        proposals.offer_edit(path, partial(with_note, block=block), f"Write {path.name}?", block)
    for path, text in missing_imports(project, [client.id for client in clients]).items():
        proposals.offer_edit(path, partial(appended, block=text), f"Write {path.name}?", text)
