"""From the text of a docshelf.toml, or a `--source` option, to a valid configuration."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from docshelf_core.config.schema import Config, Guide
from docshelf_core.errors import ConfigError, one_line
from docshelf_core.sources.spec import ID_PATTERN, ConfiguredSpec
from docshelf_core.validation import describe

_HOST_AND_PATH = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/|$)", re.IGNORECASE)


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8; save it as UTF-8") from None


def parse_text(text: str, file: Path) -> Config:
    """What a file itself says, without the default sources that it may include."""
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = f"{file} is not valid TOML: {one_line(error, 200)}"
        if "\xa0" in text:
            message += "; it has no-break spaces, which TOML does not count as spaces"
        raise ConfigError(message) from None
    return parse_config(data, str(file), file.parent)


def parse_config(data: dict[str, Any], origin: str, folder: Path) -> Config:
    """Validate a configuration whose relative paths start at `folder`. An error's message starts with `origin`."""
    try:
        return Config.model_validate(data, context=folder)
    except ValidationError as error:
        from docshelf_core.config.advice import advice

        raise ConfigError(f"{origin}: {describe(error)}{advice(error)}") from None


def source_from_option(option: str) -> dict[str, Any]:
    """`[ID=]URL_OR_FOLDER` as the keys of a source."""
    keys, place = {}, option
    named = re.fullmatch(rf"({ID_PATTERN})=(.+)", option, re.DOTALL)
    if named:
        keys["id"], place = named.groups()
    if "://" in place:
        return keys | {"url": place}
    if _HOST_AND_PATH.match(place) and not Path(place).exists() and not is_file_name(place):
        return keys | {"url": f"https://{place}"}
    return keys | {"path": place}


def is_file_name(place: str) -> bool:
    """A mistyped `notes.md` must be reported as a missing file, and not be looked up as a host or a package."""
    from docshelf_core.formats.table import suffix_of

    return "/" not in place and bool(suffix_of(place))


def merge_defaults(config: Config, defaults: Config, origin: str) -> Config:
    """A source or guide of the file's own takes the place of the default one with its name."""
    ids = [source.id for source in defaults.sources]
    excluded = {name.lower() for name in config.exclude_defaults}
    unknown = sorted(excluded.difference(ids))
    if unknown:
        raise ConfigError(f'{origin}: exclude_defaults: "{one_line(unknown[0])}" is not one of {", ".join(ids)}')
    excluded.update(config.left_out)

    own = {source.id: source for source in config.sources}
    kept = [own.pop(source.id, source) for source in defaults.sources if source.id not in excluded]
    products = {guide.product for guide in config.guides}
    guides = [guide for guide in _guides_in(kept, defaults.guides) if guide.product not in products]
    update: dict[str, Any] = {"sources": (*kept, *own.values()), "guides": (*guides, *config.guides)}
    if kept and not config.instructions:
        update["instructions"] = defaults.instructions
    return config.model_copy(update=update)


def _guides_in(sources: Sequence[ConfiguredSpec], guides: Sequence[Guide]) -> list[Guide]:
    roots = tuple(url.rpartition("/")[0] + "/" for source in sources for url in source.reach().addresses[:1])
    return [guide for guide in guides if guide.sections[0].paths[0].startswith(roots)]
