"""docshelf add."""

import re
from pathlib import Path
from typing import Any

import click

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.add_by_name import add_by_name, is_name
from docshelf.cli.builds import Builds
from docshelf.cli.editing import build_first, report_added, update_notes
from docshelf.cli.options import defaults_option
from docshelf.setup.config_file import ConfigFile
from docshelf.setup.defaults import settle_defaults
from docshelf.setup.naming import free_id, id_of_folder, id_of_site, product_of_site
from docshelf_core.config.grants import as_trusted, source_grants
from docshelf_core.config.parsing import parse_config, source_from_option
from docshelf_core.errors import BadInput, one_line
from docshelf_core.packs.store import IndexedSource
from docshelf_core.project.trust import Trust
from docshelf_core.runtime import Runtime
from docshelf_core.settings import Settings
from docshelf_core.sources.spec import ConfiguredSpec


@click.command("add")
@click.argument("place", metavar="NAME_URL_OR_PATH")
@click.option("--id", help="What tools call it. Default: its product's name.")
@click.option("--name", help="What people call it. Default: the site's title.")
@click.option("--package", metavar="pypi:NAME|npm:NAME", help="It holds this package's guides.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out files, as .gitignore does. Repeatable.")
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
    """Add a package, docset, site, repository, folder or file.

    It is built first, and docshelf.toml is changed only if it holds documentation.
    """
    settings = Settings.load()
    file = ConfigFile.in_force(settings)
    about_defaults = settle_defaults(file, settings, keep_defaults)
    options["headers_from_env"] = dict(map(_header, headers))
    keys = {key: value for key, value in options.items() if value}
    runtime = file.runtime(settings)

    if not is_name(place, runtime):
        indexed = _add_source(source_from_option(place) | keys, file, runtime, settings)
    elif keys:
        raise BadInput(f"There is no folder or file {one_line(place)}, and a package or docset takes no options.")
    else:
        indexed = add_by_name(place, file, runtime)
    if file.saved.exists:
        if about_defaults:
            output.say(about_defaults)
        update_notes(file)
    if indexed:
        Builds(open_runtime(), settings.fresh_seconds).embed_later([indexed])


def _add_source(keys: dict[str, Any], file: ConfigFile, runtime: Runtime, settings: Settings) -> IndexedSource | None:
    """Build a source, and then write it to the file. Returns None if it has that source already."""
    sources = file.config().sources
    spec = parse_config({"sources": [keys]}, "add", Path.cwd()).sources[0]
    # The user typed this source, so it is trusted now. Later runs find it in the file, where it needs a grant.
    trust = Trust(settings, file.path.parent)
    grants = [] if settings.config_file else source_grants(spec, trust.project, resolve=True)
    for twin in sources:
        if _place(twin) == _place(spec):
            if any(getattr(twin, key, None) != getattr(spec, key, None) for key in keys):
                raise BadInput(
                    f"That is already the source {twin.id}. To change it, run `docshelf remove {twin.id}` first."
                )
            trust.give(grants)
            output.say(f"That is already the source {twin.id}; nothing changed.")
            return None

    taken = {source.id for source in sources}
    if "id" in keys and spec.id in taken:
        raise BadInput(f'There is already a source "{spec.id}". Choose another --id, or remove that one first.')
    if "id" not in keys:
        wanted = id_of_folder(Path(_place(spec)), trust.project) if "path" in keys else None
        spec = spec.model_copy(update={"id": free_id(wanted or spec.id, taken)})
    as_loaded = spec if settings.config_file else as_trusted(spec, trust, grants)
    indexed = build_first(as_loaded.open(runtime.registry.context), runtime, fresh_seconds=0)

    table = spec.model_dump(mode="json", exclude_defaults=True)
    if "path" in table:
        table["path"] = _portable(Path(table["path"]), trust.project)
    elif spec.kind == "site":
        table = _named_after_product(table, one_line(output.plain(indexed.pack.title), 60), taken, "id" in keys)
    file.add_source(table)
    trust.give(grants)
    report_added(table["id"], indexed, file)
    if indexed.pack.title and spec.kind == "site":
        output.say(f"Its title: {one_line(indexed.pack.title)}")
    return indexed


def _place(spec: ConfiguredSpec) -> str:
    table = spec.model_dump(mode="json")
    return str(table.get("url") or table.get("path"))


def _header(option: str) -> tuple[str, str]:
    name, is_pair, variable = option.partition("=")
    if not is_pair or not re.fullmatch(r"[\w-]+", name):  # It is not quoted back, since it may be the secret itself.
        raise BadInput("--header takes a name and a variable, such as Authorization=DOCSHELF_SECRET_DOCS")
    return name, variable


def _portable(path: Path, project: Path) -> str:
    """A path inside the project is written from there, so that the file works in every clone."""
    return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()


def _named_after_product(table: dict[str, Any], title: str, taken: set[str], has_chosen_id: bool) -> dict[str, Any]:
    named = {"id": table["id"], "name": title} if title else {}
    named |= table
    product = product_of_site(table["url"], title)
    if not product:
        return named
    product_id = id_of_site(table["url"], product)
    if not has_chosen_id:
        named["id"] = free_id(product_id, taken, table["url"])
    if product.lower() != named["id"] and product_id not in taken:
        named["aliases"] = [product]
    return named
