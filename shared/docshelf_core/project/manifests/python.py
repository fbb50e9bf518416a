"""Python: what pyproject.toml, requirements files and a Pipfile ask for, and what their locks say."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from docshelf_core.project.environments import find_environments, installed_in, python_version_of, read_metadata
from docshelf_core.project.manifests.base import (
    Project,
    Use,
    VersionNumbers,
    items,
    lower_bound,
    table,
    version_in,
    version_wanted,
)
from docshelf_core.versions import parse_version

LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
_MARKERS = ("pyproject.toml", "Pipfile", "setup.py", "setup.cfg", ".python-version")
_NOT_FROM_AN_INDEX = {"path", "file", "directory", "editable", "virtual", "workspace", "git", "vcs", "url", "archive"}
_COMMENT_OR_OPTION = re.compile(r"(?:^|\s)(?:#|--?[a-z]).*")
_EGG_NAME = re.compile(r"[#&]egg=([\w.-]+)")


class Dependency(NamedTuple):
    """A package as a manifest asks for it, or as a lock holds it."""

    name: str  # Normalized.
    constraint: str = ""  # A lock gives the bare version.
    is_local: bool = False  # It comes from a path, Git, an address or a workspace, and not from an index.


def read(project: Project, folder: Path) -> Iterator[Use]:
    if not requirement_files(folder) and not any((folder / name).is_file() for name in _MARKERS + LOCKS):
        return
    wanted: dict[str, VersionNumbers] = {}
    for name, constraint, _ in declared(project, folder):
        wanted[name] = max(wanted.get(name, ()), version_wanted(constraint), key=len)
    environments = find_environments(
        [place for place in (folder, *folder.parents) if place.is_relative_to(project.root)]
    )
    python = python_version(project, folder, environments)
    yield Use("python", "python", python, is_language=True)

    lock = next(project.upwards(folder, *LOCKS), None)
    locked = {name: version_in(each.constraint) for name, each in locked_in(project, lock, python).items()}
    installed = installed_in(environments[0]) if environments else {}
    if lock and not (folder / "pyproject.toml").is_file() and lock.parent == folder:
        wanted = wanted or locked
    for name, version in wanted.items():
        if name in installed:
            metadata = read_metadata(installed[name])
            yield Use("python", name, version_in(metadata.version), " ".join(metadata.links.values()))
        else:
            yield Use("python", name, locked.get(name) or version)


def requirement_files(folder: Path) -> list[Path]:
    patterns = ("*requirements*.txt", "*requirements*.in", "requirements/*.txt", "requirements/*.in")
    return sorted(file for pattern in patterns for file in folder.glob(pattern))


def requirement_lines(project: Project, file: Path) -> list[str]:
    return [line.strip() for line in project.text(file).replace("\\\n", " ").splitlines()]


def declared(project: Project, folder: Path) -> Iterator[Dependency]:
    """What the manifests in one folder ask for. A name may come several times."""
    pyproject = project.toml(folder / "pyproject.toml")
    lists = [
        table(pyproject, "project").get("dependencies"),
        *table(pyproject, "project", "optional-dependencies").values(),
        *table(pyproject, "dependency-groups").values(),
        *table(pyproject, "tool", "pdm", "dev-dependencies").values(),
        table(pyproject, "tool", "uv").get("dev-dependencies"),
        *(requirement_lines(project, file) for file in requirement_files(folder)),
    ]
    local = local_names(project, folder)
    for lines in lists:
        for dependency in filter(None, map(_requirement, items(lines))):
            yield dependency._replace(is_local=dependency.is_local or dependency.name in local)
    poetry, pipfile = table(pyproject, "tool", "poetry"), project.toml(folder / "Pipfile")
    tables = [table(group, "dependencies") for group in (poetry, *table(poetry, "group").values())]
    tables += [table(poetry, "dev-dependencies"), table(pipfile, "packages"), table(pipfile, "dev-packages")]
    for each in tables:
        for name, value in each.items():
            constraint = value if isinstance(value, str) else table(value).get("version", "")
            if name.lower() != "python":
                yield Dependency(canonicalize_name(name), str(constraint), _is_local(value))


def own_name(project: Project, folder: Path) -> str:
    """The normalized name of the package that a folder is, or nothing."""
    pyproject = project.toml(folder / "pyproject.toml")
    name = table(pyproject, "project").get("name") or table(pyproject, "tool", "poetry").get("name") or ""
    return canonicalize_name(str(name))


def local_names(project: Project, folder: Path) -> set[str]:
    """The folder's own package, and those that uv is told to take from elsewhere than an index."""
    names = {own_name(project, folder)}
    for name, source in table(project.toml(folder / "pyproject.toml"), "tool", "uv", "sources").items():
        if any(map(_is_local, items(source) or [source])):
            names.add(canonicalize_name(name))
    return names


def locked_in(project: Project, lock: Path | None, python: VersionNumbers) -> dict[str, Dependency]:
    """Where a lock has a version for each Python, the one for the project's Python, and else the newest."""
    if lock is None:
        return {}
    if lock.name == "Pipfile.lock":
        data = project.json(lock)
        named = table(data, "develop") | table(data, "default")
        packages = [table(each) | {"name": name} for name, each in named.items()]
    else:
        data = project.toml(lock)
        packages = list(map(table, items(data.get("package") or data.get("packages"))))
    by_name: dict[str, list[dict[str, Any]]] = {}
    for package in packages:
        by_name.setdefault(canonicalize_name(str(package.get("name"))), []).append(package)
    locked = {}
    for name, versions in by_name.items():
        chosen = versions[0] if len(versions) == 1 else max(versions, key=lambda each: _preference(each, python))
        source = table(chosen, "source")
        # Poetry gives every source a type and an address, also where it is an index.
        is_local = source["type"] != "legacy" if "type" in source else _is_local(chosen) or _is_local(source)
        locked[name] = Dependency(name, str(chosen.get("version", "")).lstrip("="), is_local)
    return locked


def python_version(project: Project, folder: Path, environments: list[Path]) -> VersionNumbers:
    pyproject = project.toml(folder / "pyproject.toml")
    return (
        project.pinned(folder, "python", ".python-version")
        or version_in(python_version_of(environments[0]) if environments else "")
        or lower_bound(table(pyproject, "project").get("requires-python"))
        or lower_bound(table(pyproject, "tool", "poetry", "dependencies").get("python"))
        or version_in(table(project.toml(folder / "Pipfile"), "requires").get("python_version"))
    )


def _requirement(line: object) -> Dependency | None:
    """None for a comment, an option, or a path that does not say which package it is."""
    egg = _EGG_NAME.search(str(line))
    if egg and not str(line).startswith("#"):
        return Dependency(canonicalize_name(egg[1]), is_local=True)
    try:
        requirement = Requirement(_COMMENT_OR_OPTION.sub("", str(line).removeprefix("-e ")))
    except InvalidRequirement:
        return None
    if requirement.name.endswith((".whl", ".tar.gz", ".zip")):
        return None
    # Lower bounds first, as people write them.
    specifiers = sorted(map(str, requirement.specifier), key=lambda specifier: specifier.startswith(("<", "!")))
    is_local = bool(requirement.url) or str(line).startswith("-e ")
    return Dependency(canonicalize_name(requirement.name), ",".join(specifiers), is_local)


def _is_local(source: object) -> bool:
    return not _NOT_FROM_AN_INDEX.isdisjoint(table(source))


def _preference(package: dict[str, Any], python: VersionNumbers) -> tuple[object, ...]:
    markers = items(package.get("resolution-markers")) or [package.get("marker") or package.get("markers")]
    version = parse_version(str(package.get("version", "")).lstrip("="))
    return any(_holds(marker, python) for marker in markers), version is not None, version


def _holds(marker: object, python: VersionNumbers) -> bool:
    if not isinstance(marker, str) or len(python) < 2:
        return False
    environment = {"python_version": f"{python[0]}.{python[1]}", "python_full_version": ".".join(map(str, python))}
    try:
        return Marker(marker).evaluate(environment)
    except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName, KeyError):
        return False
