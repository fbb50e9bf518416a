"""docshelf add."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.builds import Builds
from docshelf.cli.options import defaults_option
from docshelf.cli.progress import shown
from docshelf.setup.config_file import ConfigFile
from docshelf.setup.defaults import settle_defaults
from docshelf_core.config.grants import source_grants
from docshelf_core.config.parsing import parse_config, source_from_option
from docshelf_core.config.schema import Config
from docshelf_core.errors import BadInput, SourceError, one_line
from docshelf_core.packs.store import IndexedSource
from docshelf_core.project.trust import Trust
from docshelf_core.runtime import Runtime
from docshelf_core.settings import Settings
from docshelf_core.sources.spec import ConfiguredSpec


@click.command("add")
@click.argument("place", metavar="URL_OR_FOLDER")
@click.option("--id", help="What tools call it. Default: from its host or folder.")
@click.option("--name", help="What people call it. Default: the site's title.")
@click.option("--full-text-url", metavar="URL", help="Its full text, if that is not beside its llms.txt.")
@click.option("--allow-host", "allow_hosts", multiple=True, metavar="HOST", help="Fetch pages there too. Repeatable.")
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="NAME=VARIABLE",
    help="Send this header, with the value of a DOCSHELF_SECRET_* variable. Repeatable.",
)
@click.option("--fold-case", is_flag=True, help="The site's paths are all in lower case.")
@defaults_option
def add_command(place: str, headers: tuple[str, ...], keep_defaults: bool | None, **options: Any) -> None:
    """Add a site or a folder to docshelf.toml.

    The address may be an llms.txt, a full text, or just the site. The source is built first, and nothing is written
    unless it holds documentation.
    """
    settings = Settings.load()
    file = ConfigFile.in_force(settings)
    about_defaults = settle_defaults(file, settings, keep_defaults)
    config = file.config()
    options["headers_from_env"] = dict(map(_header, headers))
    keys = source_from_option(place) | {key: value for key, value in options.items() if value}
    source = parse_config({"sources": [keys]}, "add", Path.cwd()).sources[0]
    if twin := next((each for each in config.sources if _place(each) == _place(source)), None):
        if any(getattr(twin, key, None) != getattr(source, key, None) for key in keys):
            raise BadInput(
                f"That is already the source {twin.id}. To change it, run `docshelf remove {twin.id}` first."
            )
        output.say(f"That is already the source {twin.id}; nothing changed.")
        return
    source = source.model_copy(update={"id": _free_id(source, config, chosen="id" in keys)})

    alone = config.model_copy(update={"sources": (source,)})
    indexed = _build(Runtime(settings, lambda: alone))
    file.add_source(_as_written(source, indexed, file.path.parent))
    if not settings.config_file:
        trust = Trust(settings, file.path.parent)
        trust.give(source_grants(source, trust.project, resolve=True))
    file.save()
    output.say(f"Added {source.id} to {file.path}: {output.counted(indexed.pack.page_count, 'page')}.")
    if indexed.pack.title:
        output.say(f"Its title: {one_line(indexed.pack.title)}")
    for problem in indexed.pack.missing:
        output.complain(f"{source.id}: {problem.reason}")
    if about_defaults:
        output.say(about_defaults)
    Builds(open_runtime(), settings.fresh_seconds).embed_later([indexed])


def _place(source: ConfiguredSpec) -> Path | str:
    reach = source.reach()
    return reach.paths[0] if reach.paths else reach.addresses[0]


def _header(option: str) -> tuple[str, str]:
    name, is_pair, variable = option.partition("=")
    if not is_pair or not re.fullmatch(r"[\w-]+", name):  # not quoted back, since it may be the secret itself
        raise BadInput("--header takes a name and a variable, such as Authorization=DOCSHELF_SECRET_DOCS")
    return name, variable


def _free_id(source: ConfiguredSpec, config: Config, *, chosen: bool) -> str:
    taken = {each.id for each in config.sources}
    if source.id not in taken:
        return source.id
    if chosen:
        raise BadInput(f'There is already a source "{source.id}". Choose another --id, or remove that one first.')
    folders = re.findall(r"([a-z0-9-]{1,20})/", urlsplit("".join(source.reach().addresses[:1])).path.lower())
    endings = [*folders[-1:], *range(2, len(taken) + 2)]
    return next(name for ending in endings if (name := f"{source.id[:40]}-{ending}") not in taken)


def _build(runtime: Runtime) -> IndexedSource:
    source = runtime.configured[0]
    try:
        with shown(Builds(runtime, 0).job, source.id) as job:
            return runtime.packs.build(source, job)
    except SourceError as error:
        raise SourceError(f"Nothing was added: {error}", error.kind) from None


def _as_written(source: ConfiguredSpec, indexed: IndexedSource, folder: Path) -> dict[str, Any]:
    keys = source.model_dump(mode="json", exclude_defaults=True)
    if isinstance(path := _place(source), Path):
        inside = path.is_relative_to(folder.resolve())  # then the file works in every clone of the project
        keys["path"] = (path.relative_to(folder.resolve()) if inside else path).as_posix()
    elif not source.name and (title := one_line(output.plain(indexed.pack.title), 60)):
        keys = {"id": source.id, "name": title} | keys
    return keys
