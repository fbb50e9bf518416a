"""The configuration in force: finding its file, reading it, and applying the defaults and `--source`."""

import os
import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from docshelf_core.config.schema import Config, Guide
from docshelf_core.errors import ConfigError, one_line
from docshelf_core.settings import Settings
from docshelf_core.sources.spec import ID_PATTERN, ConfiguredSpec
from docshelf_core.validation import describe

FILE_NAME = "docshelf.toml"
DEFAULTS = Path(__file__).with_name("default.toml")


def source_from_option(option: str) -> dict[str, Any]:
    """`[ID=]URL_OR_FOLDER` as the keys of a source."""
    named = re.fullmatch(rf"({ID_PATTERN})=(.+)", option, re.DOTALL)
    keys, place = ({"id": named[1]}, named[2]) if named else ({}, option)
    if "://" in place:
        return keys | {"url": place}
    if not Path(place).exists() and re.match(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/|$)", place, re.IGNORECASE):
        return keys | {"url": f"https://{place}"}
    return keys | {"path": place}


def find_config(chosen: Path | None, start: Path | None = None) -> Path | None:
    """DOCSHELF_CONFIG, else the nearest file from the working folder up to the top of its Git repository."""
    if chosen:
        return chosen
    here = start.resolve() if start else Path.cwd()
    folders = [here, *here.parents]
    top = next((depth for depth, folder in enumerate(folders) if os.path.lexists(folder / ".git")), 0)
    return next((folder / FILE_NAME for folder in folders[: top + 1] if (folder / FILE_NAME).is_file()), None)


def config_file(settings: Settings) -> Path | None:
    """The docshelf.toml in force."""
    return find_config(settings.config_file, settings.project)


def parse_config(data: dict[str, Any], origin: str, folder: Path) -> Config:
    """Validate a configuration whose relative paths start at `folder`."""
    try:
        config = Config.model_validate(data, context=folder)
    except ValidationError as error:
        from docshelf_core.config.advice import advice

        raise ConfigError(f"{origin}: {describe(error)}{advice(error)}") from None
    return _with_defaults(config, origin) if config.include_defaults else config


def _with_defaults(config: Config, origin: str) -> Config:
    """A source or guide of the file's own takes the place of the default one with its name."""
    defaults = _read(DEFAULTS)
    ids, excluded = [source.id for source in defaults.sources], {name.lower() for name in config.exclude_defaults}
    if unknown := sorted(excluded.difference(ids)):
        raise ConfigError(f'{origin}: exclude_defaults: "{one_line(unknown[0])}" is not one of {", ".join(ids)}')
    own = {source.id: source for source in config.sources}
    kept = tuple(own.pop(source.id, source) for source in defaults.sources if source.id not in excluded)
    products = {guide.product for guide in config.guides}
    guides = tuple(guide for guide in _guides_in(kept, defaults.guides) if guide.product not in products)
    instructions = config.instructions or (defaults.instructions if kept else "")
    return config.model_copy(
        update={"sources": (*kept, *own.values()), "guides": guides + config.guides, "instructions": instructions}
    )


def _guides_in(sources: Sequence[ConfiguredSpec], guides: Sequence[Guide]) -> tuple[Guide, ...]:
    roots = tuple(url.rpartition("/")[0] + "/" for source in sources for url in source.reach().addresses[:1])
    return tuple(guide for guide in guides if guide.sections[0].paths[0].startswith(roots))


def parse_text(text: str, file: Path) -> Config:
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        pasted = "; it has no-break spaces, which TOML does not count as spaces" if "\xa0" in text else ""
        raise ConfigError(f"{file} is not valid TOML: {one_line(error, 200)}{pasted}") from None
    return parse_config(data, str(file), file.parent)


def _read(file: Path) -> Config:
    try:
        return parse_text(file.read_text(encoding="utf-8-sig"), file)
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8; save it as UTF-8") from None


def load_config(chosen: Path | None = None, source_options: Sequence[str] = ()) -> Config:
    """The configuration in force. `--source` options replace its sources, and what it says about them."""
    config = _read(find_config(chosen) or DEFAULTS)
    if not source_options:
        return config
    keys = [_configured(option, config) or source_from_option(option) for option in source_options]
    given = parse_config({"sources": keys}, "--source", Path.cwd())
    return config.model_copy(update={"sources": given.sources, "guides": (), "instructions": ""})


def follow_config(settings: Settings, source_options: Sequence[str] = ()) -> Callable[[], Config]:
    """A function that gives the configuration in force. It gives the same object for as long as that is unchanged."""
    config = load_config(config_file(settings) or DEFAULTS, source_options)
    return lambda: config


def project_folder(settings: Settings) -> Path:
    """The folder of the docshelf.toml in force, else the working folder's Git root, else the working folder."""
    file = config_file(settings)
    if settings.project and (settings.config_file or not file):
        return settings.project.resolve()
    if file:
        return file.parent.resolve()
    here = Path.cwd()
    return next((folder for folder in [here, *here.parents] if os.path.lexists(folder / ".git")), here)


def _configured(option: str, config: Config) -> dict[str, Any] | None:
    """A bare word that is no folder or host can only mean one of the configured sources."""
    if not re.fullmatch(r"\w[\w.~-]{0,99}", option) or Path(option).is_dir():
        return None
    for source in config.sources:
        if source.id == option.lower():
            return source.model_dump(mode="json")
    if "url" in source_from_option(option) or Path(option).exists():
        return None
    ids = ", ".join(source.id for source in config.sources) or "none"
    raise ConfigError(
        f'--source: "{option}" is not a folder, an address or a configured source ({ids}); '
        "to look in one docset, use --in"
    )
