"""Turns a project's docshelf.toml into the one that is deployed, which cannot rely on the project's files."""

from functools import cache
from pathlib import Path
from typing import Any

import tomlkit

from docshelf_core.config.loading import DEFAULTS, FILE_NAME, config_file, follow_config, project_folder
from docshelf_core.config.schema import Config
from docshelf_core.errors import ConfigError
from docshelf_core.settings import Settings
from docshelf_core.sources.folder import FolderSource, FolderSpec
from docshelf_core.sources.packages.ecosystem import ECOSYSTEMS, Ecosystem, ecosystem_named


def deploy_config(settings: Settings, target: Path) -> list[str]:
    """Write the file, and copies of the folders that it names, into `target`. Returns notes for the deployer."""
    file, project = config_file(settings) or DEFAULTS, project_folder(settings)
    # Whoever deploys a file vouches for it, so nothing in it waits for trust.
    config = follow_config(settings.model_copy(update={"config_file": file}))()
    document: Any = tomlkit.parse(file.read_text(encoding="utf-8-sig")).unwrap()
    notes: list[str] = []
    _copy_folders(config, project, document, target)
    _pin_packages(config, project, document, notes)
    _name_indexes(config, document, notes)
    target.mkdir(parents=True, exist_ok=True)
    (target / FILE_NAME).write_text(tomlkit.dumps(document), encoding="utf-8")
    secrets = _secret_names(config)
    if secrets:
        notes.append(f"The secret that the parameter Secret names must have these keys: {', '.join(secrets)}.")
    return notes


def _copy_folders(config: Config, project: Path, document: Any, target: Path) -> None:
    folders = []
    for source in config.sources:
        if isinstance(source, FolderSpec):
            folders.append(source)
        elif source.reach().paths:
            raise ConfigError(f"Source {source.id} is read from this machine, so it cannot be deployed; give it a URL")
    # Only the file's own sources can be folders, since the default ones are sites.
    tables = [table for table in document.get("sources", ()) if "path" in table]
    for table, source in zip(tables, folders, strict=True):
        copy = FolderSource(source, project).copy_to(target / "folders" / source.id)
        table["id"], table["path"] = source.id, copy.relative_to(target).as_posix()


def _pin_packages(config: Config, project: Path, document: Any, notes: list[str]) -> None:
    """List each package at the version that the project uses, which a function could not find out."""
    listed = []
    for ecosystem, name, version in _wanted_packages(config, project):
        package = f"{ecosystem.name}:{name}"
        in_use = ecosystem.installed(project, name) or ecosystem.locked(project, name)
        if in_use and in_use.is_local:
            notes.append(f"{package} is left out, since it comes from a path, Git or a workspace.")
        elif not config.registry(ecosystem.name) and _has_own_index(ecosystem, project, name):
            # Asking another index would tell it the name, and might bring a stranger's package.
            raise ConfigError(
                f"{package} may come from an index that the stack would not ask. "
                f"In {FILE_NAME}, set `{ecosystem.name}` under [registries] to one index that has all the packages."
            )
        elif version:
            listed.append(f"{package}@{version}")
        elif in_use and in_use.version:
            listed.append(f"{package}@{in_use.version}")
        else:
            listed.append(package)
    if config.packages:
        document["packages"] = listed


def _wanted_packages(config: Config, project: Path) -> list[tuple[Ecosystem, str, str]]:
    """The ecosystem and name of each, and its version if the configuration gives one."""
    ecosystems = [ecosystem_named(name) for name in ECOSYSTEMS]
    wanted = {}
    if config.serves_dependencies:
        wanted = {(each, name): "" for each in ecosystems for name in each.direct_dependencies(project)}
    for entry in config.named_packages:
        prefix, _, rest = entry.rpartition(":")
        unscoped, _, version = rest[1:].partition("@")  # An npm scope starts with an @ too.
        names = [(each, each.normalize(rest[0] + unscoped) or "") for each in ecosystems]
        if prefix:
            found = [(each, name) for each, name in names if name and each.name == prefix.lower()]
        else:
            found = [(each, name) for each, name in names if name and _is_used(each, project, name)]
        if len(found) != 1:
            raise ConfigError(f'packages: "{entry}" is not one package; write pypi:NAME or npm:NAME')
        wanted[found[0]] = version
    return [(ecosystem, name, version) for (ecosystem, name), version in wanted.items()]


def _is_used(ecosystem: Ecosystem, project: Path, name: str) -> bool:
    return name in ecosystem.direct_dependencies(project) or ecosystem.installed(project, name) is not None


def _has_own_index(ecosystem: Ecosystem, project: Path, name: str) -> bool:
    return [index.url for index in ecosystem.indexes(project, name)] != [_deployers_index(ecosystem)]


@cache
def _deployers_index(ecosystem: Ecosystem) -> str | None:
    """The first HTTPS index in the deployer's own settings."""
    addresses = (index.url for index in ecosystem.indexes(None, ""))
    return next((address for address in addresses if address.startswith("https://")), None)


def _name_indexes(config: Config, document: Any, notes: list[str]) -> None:
    """A function has no pip or npm to ask, so it gets the deployer's indexes, without their credentials."""
    if not config.package_downloads:
        return
    for name in ECOSYSTEMS:
        registry = config.registry(name)
        address = _deployers_index(ecosystem_named(name))
        parameter = f"{name.title()}Registry"
        if registry:
            table = registry.model_dump(exclude_none=True)
        elif address:
            table = {"url": address}
        else:
            notes.append(
                f"No HTTPS index of {name} is set here. To serve {name} packages, set the parameter {parameter}."
            )
            continue
        document.setdefault("registries", {})[name] = table
        notes.append(f"{name} packages come from {table['url']}, unless the parameter {parameter} is set.")


def _secret_names(config: Config) -> list[str]:
    names = {name for source in config.sources for name in source.reach().secret_headers.values()}
    for _, registry in config.registries:
        if registry and registry.authorization_from_env:
            names.add(registry.authorization_from_env)
    return sorted(names)
