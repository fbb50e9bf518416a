"""npm: package.json, the workspaces that it names, and what is in node_modules."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from docshelf_core.project.manifests.base import Project, Use, items, lower_bound, table, version_in, version_wanted
from docshelf_core.project.manifests.npm_locks import LOCK_FILES, Lock, is_local, read_lock, read_yaml

PACKAGE_NAME = re.compile(r"(?:@[A-Za-z0-9_-][\w.-]{0,212}/)?[A-Za-z0-9_-][\w.-]{0,213}", re.ASCII)
_GROUPS = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")  # The last one wins.
_WORKSPACE_DEPTH = 4  # How many folders a `**` stands for.


def read(project: Project, folder: Path) -> Iterator[Use]:
    if not (folder / "package.json").is_file():
        return
    manifest = project.json(folder / "package.json")
    declared = requirements(project, folder)
    node = (
        project.pinned(folder, "nodejs", ".nvmrc", ".node-version")
        or version_in(table(manifest, "volta").get("node"))
        or lower_bound(table(manifest, "engines").get("node"))
        or lower_bound(declared.get("@types/node"))
    )
    if node:
        yield Use("npm", "node", node[:1], is_language=True)
    lock_file = next(project.upwards(folder, *LOCK_FILES), None)
    for name, requirement in declared.items():
        if is_local(requirement):
            continue
        file = next(project.upwards(folder, f"node_modules/{name}/package.json"), None)
        installed = project.json(file) if file else {}
        version = version_in(installed.get("version"))
        if lock_file and not version:
            workspace = folder.relative_to(lock_file.parent).as_posix()
            locked = _lock_of(project, lock_file).entry(name, workspace, requirement)
            version = version_in(locked and locked.version)
        repository = table(installed, "repository").get("url") or installed.get("repository") or ""
        links = f"{installed.get('homepage') or ''} {repository}"
        yield Use("npm", name, version or version_wanted(requirement), links)


def requirements(project: Project, folder: Path) -> dict[str, str]:
    """What a folder's package.json asks for, by the name that code imports."""
    manifest = project.json(folder / "package.json")
    declared = {name: str(wanted) for group in _GROUPS for name, wanted in table(manifest, group).items()}
    return {name: wanted.strip() for name, wanted in declared.items() if PACKAGE_NAME.fullmatch(name)}


def workspace_patterns(project: Project) -> list[str]:
    declared = project.json(project.root / "package.json").get("workspaces")
    patterns = items(declared) or items(table(declared).get("packages"))
    file = project.root / "pnpm-workspace.yaml"
    if project.text(file):
        patterns = patterns + items(read_yaml(project, file, project.text(file)).get("packages"))
    return [each.removeprefix("./").rstrip("/") for each in patterns if isinstance(each, str)]


def workspaces(project: Project) -> list[Path]:
    """The folders that the root's package.json or pnpm-workspace.yaml names, as far as they are in the project."""
    found: dict[Path, None] = {}
    for pattern in workspace_patterns(project):
        matches = _matching(project.root, pattern.removeprefix("!").removeprefix("./"))
        if pattern.startswith("!"):
            found = {folder: None for folder in found if folder not in matches}
        else:
            found |= dict.fromkeys(sorted(matches))
    root = project.root.resolve()
    return [each for each in found if each.resolve().is_relative_to(root) and os.path.isfile(each / "package.json")]  # noqa: PTH113


def _matching(root: Path, pattern: str) -> set[Path]:
    """The folders that a pattern matches. Unlike `Path.glob`, this never enters node_modules."""
    folders = {root}
    for part in filter(None, pattern.split("/")):
        if part == "**":
            for _ in range(_WORKSPACE_DEPTH):
                folders |= _children(folders, "*")
        else:
            folders = _children(folders, part)
    return folders


def _children(folders: set[Path], pattern: str) -> set[Path]:
    found: set[Path] = set()
    if pattern.startswith("."):
        return found
    for folder in folders:
        with suppress(OSError, ValueError):
            found.update(each for each in folder.glob(pattern) if each.is_dir())
    return {each for each in found if each.name != "node_modules" and not each.name.startswith(".")}


@lru_cache(maxsize=1)
def _lock_of(project: Project, file: Path) -> Lock:
    """The workspaces of one survey share a lock."""
    return read_lock(project, file)
