"""docshelf remove."""

import click

from docshelf.cli import output
from docshelf.cli.editing import update_notes
from docshelf.setup.config_file import ConfigFile
from docshelf_core.errors import NotFound, one_line
from docshelf_core.options import PACKAGE_NAME
from docshelf_core.settings import Settings


@click.command("remove")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def remove_command(names: tuple[str, ...]) -> None:
    """Remove sources, packages or docsets from docshelf.toml."""
    file = ConfigFile.in_force(Settings.load())
    is_new = not file.saved.exists
    if is_new:
        file.set("include_defaults", True)
    config = file.config()
    listed = [*(source.id for source in config.sources), *config.docsets, *config.named_packages]

    reports = []
    for name in dict.fromkeys(name.strip().lower() for name in names):
        removed = _remove(file, name)
        if not removed:
            message = (
                f'"{one_line(name)}" is not in the configuration, so nothing was removed. '
                f"It has: {', '.join(dict.fromkeys(listed)) or 'nothing'}. "
                "For an installed docset, use `docshelf uninstall`."
            )
            if config.serves_dependencies:
                message += " To serve only some dependencies, list those in `packages`."
            raise NotFound(message)
        reports += removed
    file.save()
    output.say("\n".join(reports))
    if is_new:
        output.say(f"Created {file.path}, which keeps the other default sources.")
    update_notes(file)


def _remove(file: ConfigFile, name: str) -> list[str]:
    """Remove what a name means, and say what that was. A package and its site go together, as `add` brought them."""
    config = file.config()
    packages = [listed for listed in config.named_packages if name in _names_of(listed)]
    named = [source for source in config.sources if name == source.id or name == source.package.lower()]
    if not named and name in map(str.lower, config.docsets):
        file.remove_from("docsets", name)
        return [f"Removed {name}. If it is installed, it is served until `docshelf uninstall {name}`."]
    for package in packages:
        file.remove_package(package)
    for source in named:
        file.remove_source(source.id)
    return [f"Removed {each}." for each in (*packages, *(source.id for source in named))]


def _names_of(package: str) -> set[str]:
    """A listed package may be named without its ecosystem, its version, or both."""
    parts = PACKAGE_NAME.fullmatch(package.lower())
    assert parts is not None  # The configuration has been validated.
    return {parts[0], parts[0].rpartition(":")[2], parts["name"], f"{parts['ecosystem']}:{parts['name']}"}
