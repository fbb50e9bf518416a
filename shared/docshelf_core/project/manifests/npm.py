"""npm: package.json, with the locks of npm, pnpm, Yarn and Bun, and what is in node_modules."""

import re
from collections.abc import Iterator
from pathlib import Path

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

_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")
_NAME = re.compile(r"(?:@\w[\w.-]*/)?\w[\w.-]*")
_PNPM_ENTRY = re.compile(r"^ ++'?([^\s']+)'?:\n ++specifier: '?([^'\n]*+)'?\n ++version: '?(\d.*)", re.MULTILINE)
_YARN_ENTRY = re.compile(r"^(\S.*):\n ++version:? (.*)", re.MULTILINE)


def read(project: Project, folder: Path) -> Iterator[Use]:
    if not (folder / "package.json").is_file():
        return
    manifest = project.json(folder / "package.json")
    declared = (
        table(manifest, "peerDependencies") | table(manifest, "devDependencies") | table(manifest, "dependencies")
    )
    lock = next(project.upwards(folder, *_LOCKS), None)
    locked = _locked(project, lock, folder) if lock else {}

    node = (
        project.pinned(folder, "nodejs", ".nvmrc", ".node-version")
        or version_in(table(manifest, "volta").get("node"))
        or lower_bound(table(manifest, "engines").get("node"))
        or lower_bound(declared.get("@types/node"))
    )
    if node:
        yield Use("npm", "node", node[:1], is_language=True)
    for name, constraint in declared.items():
        if not _NAME.fullmatch(name) or str(constraint).startswith(("workspace:", "file:", "link:", "npm:")):
            continue
        file = next(project.upwards(folder, f"node_modules/{name}/package.json"), None)
        installed = project.json(file) if file else {}
        repository = table(installed, "repository").get("url") or installed.get("repository") or ""
        version = locked.get(f"{name}@{constraint}") or locked.get(name) or version_in(installed.get("version"))
        yield Use("npm", name, version or version_wanted(constraint), f"{installed.get('homepage') or ''} {repository}")


def _locked(project: Project, lock: Path, folder: Path) -> dict[str, Version]:
    """By `name@range` where the lock says which range a version is for, else by name."""
    if lock.name == "pnpm-lock.yaml":
        entries = _PNPM_ENTRY.findall(project.text(lock))
        return {f"{name}@{constraint}": version_in(version) for name, constraint, version in entries}
    if lock.name == "yarn.lock":
        return {
            key.strip(' "').replace("@npm:", "@"): version_in(version)
            for keys, version in _YARN_ENTRY.findall(project.text(lock))
            for key in keys.split(",")
        }
    data = project.json(lock)
    if lock.name == "bun.lock":
        packages = table(data, "packages").items()
        return {name: version_in(str(each[0]).rpartition("@")[2]) for name, each in packages if items(each)}
    found = dict(table(data, "dependencies"))
    for prefix in ("node_modules/", f"{folder.relative_to(lock.parent).as_posix()}/node_modules/"):
        found |= {
            key.removeprefix(prefix): each for key, each in table(data, "packages").items() if key.startswith(prefix)
        }
    return {name: version_in(table(each).get("version")) for name, each in found.items()}
