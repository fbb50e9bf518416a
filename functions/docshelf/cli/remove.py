"""docshelf remove."""

import click

from docshelf.cli import output
from docshelf.setup.config_file import ConfigFile
from docshelf_core.errors import NotFound, one_line
from docshelf_core.settings import Settings


@click.command("remove")
@click.argument("names", metavar="ID...", nargs=-1, required=True)
def remove_command(names: tuple[str, ...]) -> None:
    """Remove sources or docsets from docshelf.toml."""
    settings = Settings.load()
    file = ConfigFile.in_force(settings)
    if not file.saved.exists:
        file.set("include_defaults", True)
    config, wanted = file.config(), dict.fromkeys(name.strip().lower() for name in names)
    listed = [*(source.id for source in config.sources), *map(str.lower, config.docsets)]
    if unknown := [name for name in wanted if name not in listed]:
        raise NotFound(
            f'"{one_line(unknown[0])}" is not in the configuration, so nothing was removed. '
            f"It has: {', '.join(listed) or 'nothing'}. For an installed docset, use `docshelf uninstall`."
        )
    reports = [_remove(file, name) for name in wanted]
    file.save()
    output.say("\n".join(reports))
    if not file.saved.exists:
        output.say(f"Created {file.path}, which keeps the other default sources.")


def _remove(file: ConfigFile, name: str) -> str:
    config, own = file.config(), file.source_ids()
    if all(source.id != name for source in config.sources):
        file.remove_docset([docset.lower() for docset in config.docsets].index(name))
        return f"Removed {name}. If it is installed, it is served until `docshelf uninstall {name}`."
    if name in own:
        file.remove_source(own.index(name))
    if any(source.id == name for source in file.config().sources):
        file.add_to("exclude_defaults", name)
    return f"Removed {name}."
