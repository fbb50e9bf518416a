"""What a project's manifests and locks ask for, kept until one of those files changes."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.project.environments import modified
from docshelf_core.project.manifests import npm
from docshelf_core.project.manifests.base import Project
from docshelf_core.project.manifests.npm_locks import LOCK_FILES, Lock, LockEntry, read_lock
from docshelf_core.project.manifests.survey import part_folders
from docshelf_core.sources.packages.npm.installed import places_of

FileStates = tuple[tuple[int, ...], ...]


class Requirement(NamedTuple):
    """What one package.json asks of a package."""

    folder: Path
    wanted: str  # A range, a tag, an alias, a path or an address.


class NpmProject:
    """A project's root, with its workspaces. One that names none has the folders near its root instead."""

    def __init__(self, root: Path, locks: BoundedCache[tuple[FileStates, Lock]]) -> None:
        self.root = root
        self._locks = locks
        self._watched = [str(root / name) for name in ("", "package.json", "pnpm-workspace.yaml")]
        self._states = file_states(self._watched)
        files = Project(root)
        parts = npm.workspaces(files) or [each for each in part_folders(root) if _has_manifest(each)]
        self.folders = list(dict.fromkeys([root, *parts]))
        # A new workspace changes the folder above it, and a first install changes the workspace's own.
        others = {str(path) for each in self.folders[1:] for path in (each, each / "package.json", each.parent)}
        self._watched += others
        self._states += file_states(others)
        self.requirements: dict[str, list[Requirement]] = {}
        for folder in self.folders:
            for name, wanted in npm.requirements(files, folder).items():
                self.requirements.setdefault(name, []).append(Requirement(folder, wanted))
        self.workspace_names = {str(files.json(each / "package.json").get("name")) for each in self.folders[1:]}

    def is_current(self) -> bool:
        return file_states(self._watched) == self._states

    def installation_state(self) -> object:
        """Changes with the manifests, with any install, and when a direct dependency's package.json does."""
        return self._states, file_states(self._installed_paths)

    @cached_property
    def _installed_paths(self) -> list[str]:
        folders = dict.fromkeys([*self.folders, *self.root.parents])
        places = [f"{folder}/node_modules" for folder in folders]
        paths = places + [f"{folder}/{name}" for folder in folders for name in (*LOCK_FILES, ".pnp.cjs")]
        for name, (first, *_) in self.requirements.items():
            paths += [f"{place}/package.json" for place in places_of(name, first.folder)]
        # Nothing can be installed in a node_modules folder that is missing without that folder showing it.
        missing = tuple(f"{place}/" for place in places if not os.path.isdir(place))  # noqa: PTH112 (never raises)
        return [path for path in paths if not path.startswith(missing)]

    def importers(self, name: str) -> list[Requirement]:
        """The folders whose code may import a package: those that ask for it, or else all."""
        return self.requirements.get(name) or [Requirement(folder, "") for folder in self.folders]

    def lock_entry(self, name: str, requirement: Requirement) -> LockEntry | None:
        file = _nearest_lock(requirement.folder)
        if file is None:
            return None
        states = file_states([file])
        known = self._locks.get(file)
        if known is None or known[0] != states:
            known = states, read_lock(Project(file.parent), file)
            self._locks.put(file, known)
        return known[1].entry(name, requirement.folder.relative_to(file.parent).as_posix(), requirement.wanted)


def file_states(paths: Iterable[str | Path]) -> FileStates:
    """A value that changes when one of the files is written, replaced, made or deleted."""
    return tuple(map(modified, paths))


def _has_manifest(folder: Path) -> bool:
    return os.path.isfile(folder / "package.json")  # noqa: PTH113 (never raises)


def _nearest_lock(folder: Path) -> Path | None:
    """A project may be a workspace, with the lock above it. Of several locks, the newest is in use."""
    for place in (folder, *folder.parents):
        states = {name: modified(f"{place}/{name}") for name in LOCK_FILES}
        written = {name: state[0] for name, state in states.items() if state}
        if written:
            return place / max(written, key=written.__getitem__)
        if os.path.exists(place / ".git"):  # noqa: PTH110 (never raises)
            break
    return None
