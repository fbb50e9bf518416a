"""Python: pyproject.toml, requirements files and Pipfile, with their locks and the project's virtual environment."""

import re
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from docshelf_core.project.manifests.base import (
    Project,
    Use,
    Version,
    items,
    lower_bound,
    table,
    version_in,
    version_wanted,
)

_MARKERS = ("pyproject.toml", "Pipfile", "setup.py", "setup.cfg", ".python-version")
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
_ENVIRONMENTS = (".venv/pyvenv.cfg", "venv/pyvenv.cfg")
_REQUIREMENT = re.compile(r"\s*+([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+\(?([<>=!~][^;#]*+|(?=[@;#]|$))")


def read(project: Project, folder: Path) -> Iterator[Use]:
    requirement_files = sorted([*folder.glob("*requirements*.txt"), *folder.glob("requirements/*.txt")])
    if not requirement_files and not any((folder / name).is_file() for name in _MARKERS + _LOCKS):
        return
    wanted: dict[str, Version] = {}
    for name, constraint in _declared(project, folder, requirement_files):
        wanted[_normal(name)] = max(wanted.get(_normal(name), ()), version_wanted(constraint), key=len)
    wanted.pop("python", None)
    environment = next(project.upwards(folder, *_ENVIRONMENTS), None)
    yield Use("python", "python", _language(project, folder, environment), is_language=True)

    lock = next(project.upwards(folder, *_LOCKS), None)
    locked = _locked(project, lock) if lock else {}
    installed = _installed(environment.parent) if environment else {}
    if lock and not (folder / "pyproject.toml").is_file() and lock.parent == folder:
        wanted = wanted or locked
    for name, version in wanted.items():
        present, links = installed.get(name, ((), ""))
        yield Use("python", name, locked.get(name) or (version if len(version) > 2 else present or version), links)


def _normal(name: object) -> str:
    return re.sub(r"[-_.]+", "-", str(name).lower())


def _declared(project: Project, folder: Path, requirement_files: list[Path]) -> Iterator[tuple[str, Any]]:
    pyproject, pipfile = project.toml(folder / "pyproject.toml"), project.toml(folder / "Pipfile")
    lists = [
        table(pyproject, "project").get("dependencies"),
        *table(pyproject, "project", "optional-dependencies").values(),
        *table(pyproject, "dependency-groups").values(),
        *(project.text(file).splitlines() for file in requirement_files),
    ]
    for line in (line for each in lists for line in items(each)):
        if found := _REQUIREMENT.match(str(line)):
            yield found[1], found[2].partition(" --")[0]
    poetry = table(pyproject, "tool", "poetry")
    tables = [table(group, "dependencies") for group in (poetry, *table(poetry, "group").values())]
    for each in (
        *tables,
        table(poetry, "dev-dependencies"),
        table(pipfile, "packages"),
        table(pipfile, "dev-packages"),
    ):
        yield from (
            (name, value if isinstance(value, str) else table(value).get("version")) for name, value in each.items()
        )


def _language(project: Project, folder: Path, environment: Path | None) -> Version:
    pyproject = project.toml(folder / "pyproject.toml")
    in_use = environment and re.search(r"^version(?:_info)? *=(.*)", project.text(environment), re.MULTILINE)
    return (
        project.pinned(folder, "python", ".python-version")
        or version_in(in_use and in_use[1])
        or lower_bound(table(pyproject, "project").get("requires-python"))
        or lower_bound(table(pyproject, "tool", "poetry", "dependencies").get("python"))
        or version_in(table(project.toml(folder / "Pipfile"), "requires").get("python_version"))
    )


def _locked(project: Project, lock: Path) -> dict[str, Version]:
    """Where a lock has a version for each Python, the newest."""
    if lock.name == "Pipfile.lock":
        data = project.json(lock)
        packages = [
            {"name": name, **table(each)} for name, each in (table(data, "develop") | table(data, "default")).items()
        ]
    else:
        data = project.toml(lock)
        packages = list(map(table, items(data.get("package") or data.get("packages"))))
    return dict(sorted((_normal(each.get("name")), version_in(each.get("version"))) for each in packages))


def _installed(environment: Path) -> dict[str, tuple[Version, str]]:
    folders = [*environment.glob("lib/python*/site-packages"), *environment.glob("Lib/site-packages")]
    found = {}
    for distribution in distributions(path=list(map(str, folders))):
        if metadata := distribution.metadata:
            links = " ".join([*metadata.get_all("Project-URL", []), *metadata.get_all("Home-page", [])])
            found[_normal(distribution.name)] = version_in(distribution.version), links
    return found
