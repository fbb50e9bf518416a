"""The locks of npm, pnpm, Yarn and Bun, in one shape."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from docshelf_core.errors import one_line
from docshelf_core.project.manifests.base import Project, items, table

LOCK_FILES = ("npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")
_EXACT_VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+][\w.+-]+)?")
_YARN_FIELD = re.compile(r"^  (version|resolution):? \"?([^\"\n]*)", re.MULTILINE)


class LockEntry(NamedTuple):
    """One resolved package."""

    version: str  # It may be empty if it is local.
    is_local: bool = False  # It is not the registry's package of this name: it is an alias, or from a path or Git.


@dataclass
class Lock:
    """A lock's entries. Workspaces are paths from the lock's folder, with "." for that folder."""

    by_workspace: dict[tuple[str, str], LockEntry] = field(default_factory=dict)  # By workspace and name.
    by_requirement: dict[tuple[str, str], LockEntry] = field(default_factory=dict)  # By name and requirement.
    by_name: dict[str, list[LockEntry]] = field(default_factory=dict)

    def entry(self, name: str, workspace: str = ".", requirement: str = "") -> LockEntry | None:
        """What a workspace gets. Of several versions that only other packages use, the highest."""
        return (
            self.by_workspace.get((workspace, name))
            or self.by_requirement.get((name, requirement.removeprefix("npm:")))
            or self.by_workspace.get((".", name))
            or max(self.by_name.get(name, ()), key=_numbers, default=None)
        )

    def add(self, name: str, entry: LockEntry, workspace: str | None = None) -> None:
        self.by_name.setdefault(name, []).append(entry)
        if workspace is not None:
            self.by_workspace[workspace, name] = entry


def read_lock(project: Project, file: Path) -> Lock:
    """A lock that is broken reads as empty, with a warning."""
    if file.name == "pnpm-lock.yaml":
        # The project's lock is the last document. Its `snapshots` are half of it, and repeat its `packages`.
        text = project.text(file).rpartition("\n---\n")[2].partition("\nsnapshots:\n")[0]
        return _pnpm_lock(read_yaml(project, file, text))
    if file.name == "yarn.lock":
        return _yarn_lock(project.text(file))
    if file.name == "bun.lock":
        return _bun_lock(project.json(file))
    return _npm_lock(project.json(file))


def read_yaml(project: Project, file: Path, text: str) -> dict[str, Any]:
    """Every scalar is a string."""
    import yaml

    from docshelf_core.formats.bounded_yaml import load_yaml

    try:
        return table(load_yaml(text))
    except yaml.YAMLError as error:
        project.warnings.append(f"Skipped {file.relative_to(project.root)}: {one_line(error)}")
        return {}


def split_name(text: str) -> tuple[str, str]:
    """`@scope/name@1.0.0` gives the name and what follows it."""
    name, _, rest = text[1:].partition("@")
    return text[:1] + name, rest


def is_exact(version: str) -> bool:
    return bool(_EXACT_VERSION.fullmatch(version))


def _entry(version: object, *, is_local: bool = False) -> LockEntry:
    """Where a package is not the registry's, locks write its origin in place of its version."""
    text = str(version or "").partition("(")[0]
    return LockEntry(text, is_local) if is_exact(text) else LockEntry("", is_local=True)


def _numbers(entry: LockEntry) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,18}", entry.version)[:3]]


def _npm_lock(data: dict[str, Any]) -> Lock:
    lock = Lock()
    packages = table(data, "packages")
    if not packages:  # npm 6 wrote another format.
        packages = {f"node_modules/{name}": each for name, each in table(data, "dependencies").items()}
    for path, each in packages.items():
        owner, found, name = path.rpartition("node_modules/")
        if found:
            about = table(each)
            is_local = str(about.get("resolved", "")).startswith(("git", "file:")) or about.get("name", name) != name
            lock.add(name, _entry(about.get("version"), is_local=is_local), owner.rstrip("/") or ".")
    return lock


def _pnpm_lock(data: dict[str, Any]) -> Lock:
    lock = Lock()
    for workspace, importer in (table(data, "importers") or {".": data}).items():
        for group in ("optionalDependencies", "devDependencies", "dependencies"):
            for name, each in table(importer, group).items():
                version = str(table(each).get("version", each)).partition("_")[0]  # pnpm 7 wrote peers after a `_`.
                lock.add(name, _entry(version), workspace)
    for key in table(data, "packages"):
        name, version = split_name(key.removeprefix("/"))
        lock.add(name, _entry(version))
    return lock


def _yarn_lock(text: str) -> Lock:
    """Yarn 1 has a format of its own, and later versions write YAML of the same layout."""
    lock = Lock()
    for block in re.split(r"\n(?=\S)", text):
        heading, _, body = block.partition("\n")
        fields = dict(_YARN_FIELD.findall(body))
        if "version" not in fields:
            continue
        for key in heading.removesuffix(":").split(","):
            name, requirement = split_name(key.strip(' "'))
            requirement = requirement.removeprefix("npm:")
            origin = split_name(fields["resolution"])[1].removeprefix("npm:") if "resolution" in fields else ""
            entry = _entry(fields["version"], is_local=is_local(requirement) or is_local(origin.partition("::")[0]))
            lock.by_requirement[name, requirement] = entry
            lock.add(name, entry)
    return lock


def _bun_lock(data: dict[str, Any]) -> Lock:
    """A key is the package's name, after the name of the workspace or package that alone uses this version."""
    lock = Lock()
    workspaces = {str(table(each).get("name")): path or "." for path, each in table(data, "workspaces").items()}
    for key, each in table(data, "packages").items():
        *owners, name = re.findall(r"(?:@[^/]++/)?[^/]++", key) or [""]
        resolved, version = split_name(str(next(iter(items(each)), "")))
        workspace = workspaces.get("/".join(owners)) if owners else "."
        lock.add(name, _entry(version, is_local=resolved != name), workspace)
    return lock


def is_local(requirement: str) -> bool:
    """Whether a requirement is anything but a range or a tag of the registry's package of the same name."""
    if requirement.startswith(("catalog:", "patch:")):
        return False
    return requirement.startswith(".") or requirement.endswith(".tgz") or any(mark in requirement for mark in ":/@")
