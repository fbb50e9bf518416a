"""The configuration in force: finding its file, following its edits, and applying trust and `--source`."""

import logging
import os
import re
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from docshelf_core.config.grants import without_untrusted
from docshelf_core.config.parsing import merge_defaults, parse_config, parse_text, read_text, source_from_option
from docshelf_core.config.schema import Config
from docshelf_core.errors import ConfigError
from docshelf_core.options import SECRET_PREFIX
from docshelf_core.project.trust import Trust
from docshelf_core.settings import Settings

FILE_NAME = "docshelf.toml"
DEFAULTS = Path(__file__).with_name("default.toml")
Guard = Callable[[Config], None]  # It raises ConfigError for a configuration that this server must not serve.

log = logging.getLogger(__name__)


def find_config(chosen: Path | None, start: Path | None = None) -> Path | None:
    """The chosen file, else the nearest from `start` or the working folder up to the top of its Git repository."""
    return chosen or _ConfigSearch(start or Path.cwd()).nearest()


class _ConfigSearch:
    """The places to look, from a folder upwards. Every call looks, and making the paths costs more than looking."""

    def __init__(self, start: Path) -> None:
        here = start.resolve()
        self._files = [folder / FILE_NAME for folder in [here, *here.parents]]
        self._git_marks = [file.with_name(".git") for file in self._files]

    def nearest(self) -> Path | None:
        top = next((height for height, mark in enumerate(self._git_marks) if os.path.lexists(mark)), 0)
        # Path.is_file raises for a folder that cannot be read.
        return next(filter(os.path.isfile, self._files[: top + 1]), None)


def config_file(settings: Settings) -> Path | None:
    """The docshelf.toml in force."""
    return find_config(settings.config_file, settings.project)


def project_folder(settings: Settings) -> Path:
    """The folder of the docshelf.toml in force, else the working folder's Git root, else the working folder.

    `--project` names it where it finds no file, and where DOCSHELF_CONFIG names one.
    """
    file = config_file(settings)
    if settings.project and (settings.config_file or not file):
        return settings.project.resolve()
    if file:
        return file.parent.resolve()
    return _git_root(Path.cwd()) or Path.cwd()


def _git_root(start: Path) -> Path | None:
    return next((folder for folder in [start, *start.parents] if os.path.lexists(folder / ".git")), None)


def load_config(chosen: Path | None = None, source_options: Sequence[str] = ()) -> Config:
    """The configuration now. A chosen file is taken at its word, and a found one as far as it is trusted."""
    settings = Settings.load().model_copy(update={"config_file": chosen})
    return follow_config(settings, source_options)()


def follow_config(
    settings: Settings, source_options: Sequence[str] = (), guard: Guard | None = None
) -> Callable[[], Config]:
    """A function that gives the configuration in force. It gives the same object for as long as that is unchanged.

    A mistake in the file raises ConfigError now. After a later one, the last good file stays in force, with a warning.
    """
    return _FollowedConfig(settings, source_options, guard).current


def with_defaults(config: Config, file: Path) -> Config:
    """A file's configuration, with the default sources if it includes them."""
    if not config.include_defaults:
        return config
    return merge_defaults(config, parse_text(read_text(DEFAULTS), DEFAULTS), str(file))


class _Saved(NamedTuple):
    """A configuration file as it was read. Comparing texts, unlike file times, misses no edit."""

    path: Path
    text: str


@cache
def _saved_defaults(path: Path) -> _Saved:
    """They are part of the program, so they do not change while it runs."""
    return _Saved(path, read_text(path))


class _FollowedConfig:
    """Reads the file at each use, and parses it again only when it, the trust or the way to a folder has changed."""

    def __init__(self, settings: Settings, source_options: Sequence[str], guard: Guard | None) -> None:
        self._settings = settings
        self._source_options = source_options
        self._guard = guard
        self._search = _ConfigSearch(settings.project or Path.cwd())
        self._lock = threading.Lock()
        # What the configuration in force depends on, besides its file. `_load` sets them for a found file.
        self._trust: Trust | None = None
        self._grants: dict[str, str] = {}
        self._path_targets: dict[str, tuple[int, int] | None] = {}

        self._good = self._read(DEFAULTS)
        self._last_read: _Saved | str = self._good  # The file, or why it could not be read.
        self._config = self._load(self._good)

    def current(self) -> Config:
        with self._lock:
            read: _Saved | str
            try:
                # A file that has gone, as during a checkout, counts as a mistake and does not bring the defaults back.
                read = self._read(self._good.path)
            except ConfigError as error:
                read = str(error)
            if read != self._last_read or self._has_trust_changed():
                self._last_read = read
                config = self._reload(read)
                if config != self._config:
                    self._config = config
            return self._config

    def _read(self, fallback: Path) -> _Saved:
        path = self._settings.config_file or self._search.nearest() or fallback
        return _saved_defaults(path) if path is DEFAULTS else _Saved(path, read_text(path))

    def _has_trust_changed(self) -> bool:
        if self._trust and self._trust.given() != self._grants:
            return True
        # A checkout can turn a folder of the project into a link that leads out of it.
        return any(_target_of(path) != target for path, target in self._path_targets.items())

    def _reload(self, read: _Saved | str) -> Config:
        if isinstance(read, str):
            return self._last_good(read)
        try:
            config = self._load(read)
        except ConfigError as error:
            return self._last_good(str(error))
        self._good = read
        return config

    def _last_good(self, mistake: str) -> Config:
        """The last good file is loaded again, so that trust that has been taken back ends all the same."""
        try:
            config = self._load(self._good)
        except ConfigError:
            config = self._config.model_copy(update={"sources": ()})
            warning = f"No configured source is served until this is mended: {mistake}"
        else:
            warning = f"The last good configuration stays in force until this is mended: {mistake}"
        log.warning("%s", warning)
        config._warnings = (*config.warnings, warning)
        return config

    def _load(self, saved: _Saved) -> Config:
        config = parse_text(saved.text, saved.path)
        if not self._settings.config_file and saved.path != DEFAULTS:
            self._trust = Trust(self._settings, saved.path.parent)
            self._grants = self._trust.given()
            paths = [str(path) for spec in config.sources for path in spec.reach().paths]
            self._path_targets = {path: _target_of(path) for path in paths}
            config = without_untrusted(config, self._trust)
        config = with_registry_variables(with_defaults(config, saved.path), self._settings)
        if self._source_options:
            config = _with_source_options(config, self._source_options)
        if self._guard:
            self._guard(config)
        return config


def _target_of(path: str) -> tuple[int, int] | None:
    """Which file a path leads to. This takes one system call, where resolving it takes one for each of its parts."""
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return found.st_dev, found.st_ino


def with_registry_variables(config: Config, settings: Settings) -> Config:
    """An index that the environment names takes the place of the file's."""
    for ecosystem, url in {"pypi": settings.pypi_registry, "npm": settings.npm_registry}.items():
        if not url:
            continue
        table = {"url": url}
        secret = SECRET_PREFIX + ecosystem.upper()
        if os.environ.get(secret, "").strip():
            table["authorization_from_env"] = secret
        variable = f"DOCSHELF_{ecosystem.upper()}_REGISTRY"
        registry = parse_config({"registries": {ecosystem: table}}, variable, Path()).registry(ecosystem)
        config = config.model_copy(update={"registries": config.registries.model_copy(update={ecosystem: registry})})
        config._untrusted_registries.pop(ecosystem, None)
    return config


def _with_source_options(config: Config, options: Sequence[str]) -> Config:
    """`--source` options replace the file's sources and packages, and what it says about them."""
    packages = [option for option in options if option.lower().startswith(("pypi:", "npm:"))]
    places = [option for option in options if option not in packages]
    tables = [_configured_table(option, config) or source_from_option(option) for option in places]
    given = parse_config({"sources": tables, "packages": packages}, "--source", Path.cwd())
    replaced = {"sources": given.sources, "packages": given.packages, "guides": (), "instructions": ""}
    config = config.model_copy(update=replaced)
    config._left_out = {}
    return config


def _configured_table(option: str, config: Config) -> dict[str, Any] | None:
    """A bare word that is no folder or host can only mean one of the configured sources."""
    if not re.fullmatch(r"\w[\w.~-]{0,99}", option) or Path(option).is_dir():
        return None
    if option.lower() in config.left_out:
        raise ConfigError(f'--source: "{option}": {config.left_out[option.lower()]}')
    for source in config.sources:
        if source.id == option.lower():
            return source.model_dump(mode="json")
    if "url" in source_from_option(option) or Path(option).exists():
        return None
    ids = ", ".join(source.id for source in config.sources) or "none"
    raise ConfigError(
        f'--source: "{option}" is not a folder, an address or a configured source ({ids}); '
        "to look in one docset or package, use --in"
    )
