"""A project's Python dependencies: those that it asks for, locks and has installed."""

import os
import re
from functools import cached_property
from pathlib import Path

from docshelf_core.project.environments import (
    active_environments,
    distributions_in,
    find_environments,
    modified,
    site_folders,
)
from docshelf_core.project.manifests import python
from docshelf_core.project.manifests.base import Project
from docshelf_core.project.manifests.python import Dependency
from docshelf_core.project.manifests.survey import part_folders
from docshelf_core.sources.packages.ecosystem import LockedPackage

_EXACT_PIN = re.compile(r"(?:===?)? *(\d[\w.!+-]*)")
_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")
_SETTINGS_FILES = ("pyproject.toml", "Pipfile", "uv.toml", ".python-version", *python.LOCKS)


class PythonProject:
    """A project at one moment. Each part is read when it is first needed."""

    def __init__(self, root: Path) -> None:
        self.files = Project(_workspace_of(root))
        self.root = root
        self.folders = list(part_folders(root))
        above = [folder for folder in root.parents if folder.is_relative_to(self.files.root)]
        self.own_environments = find_environments([*self.folders, *above])
        self._own_sites = [site for each in self.own_environments for site in site_folders(each)]
        self._active_sites = [site for each in active_environments() for site in site_folders(each)]
        self._distributions: dict[Path, dict[str, Path]] = {}
        watched = [*self.folders, *above, *self._own_sites, *self._active_sites]
        # A folder that is about to become an environment gains its files after it was seen.
        watched += [folder / name for folder in self.folders[:1] for name in (".venv", ".venv/lib", "venv")]
        watched += [library for each in self.own_environments for library in (each, *each.glob("lib*/py*"))]
        watched += [each / name for each in self.own_environments for name in ("pip.conf", "pip.ini")]
        for folder in (*self.folders, *above):
            watched += (folder / name for name in _SETTINGS_FILES if modified(folder / name))
            watched += python.requirement_files(folder)
        self._watched = list(map(str, watched))
        self.state = self.current_state()

    def current_state(self) -> object:
        return [*map(modified, self._watched), *map(os.environ.get, _VARIABLES)]

    @cached_property
    def declared(self) -> dict[str, list[Dependency]]:
        by_name: dict[str, list[Dependency]] = {}
        for folder in self.folders:
            for dependency in python.declared(self.files, folder):
                # A package names itself to include its own extras.
                if dependency.name != python.own_name(self.files, folder):
                    by_name.setdefault(dependency.name, []).append(dependency)
        return by_name

    def installed(self, name: str) -> Path | None:
        """A distribution's metadata folder.

        The project's own environment comes first. One that is merely active may be a tool's, so it does not count
        for a package that the project locks and has an environment for.
        """
        own = self._first_in(self._own_sites, name)
        if own:
            return own
        active = self._first_in(self._active_sites, name)
        return None if active and self._own_sites and self.locked(name) else active

    def locked(self, name: str) -> LockedPackage | None:
        declared = self.declared.get(name, [])
        locked = self._locked.get(name)
        if name in self._local_names or any(each.is_local for each in declared) or (locked and locked.is_local):
            return LockedPackage(locked.constraint if locked else "", is_local=True)
        if locked and locked.constraint:
            return LockedPackage(locked.constraint)
        pins = (_EXACT_PIN.fullmatch(each.constraint) for each in declared)
        return next((LockedPackage(pin[1]) for pin in pins if pin), None)

    def _first_in(self, sites: list[Path], name: str) -> Path | None:
        for site in sites:
            if site not in self._distributions:
                self._distributions[site] = distributions_in(site)
            if name in self._distributions[site]:
                return self._distributions[site][name]
        return None

    @cached_property
    def _local_names(self) -> set[str]:
        return {name for folder in self.folders for name in python.local_names(self.files, folder)}

    @cached_property
    def _locked(self) -> dict[str, Dependency]:
        version = python.python_version(self.files, self.root, self.own_environments)
        locks = dict.fromkeys(next(self.files.upwards(folder, *python.LOCKS), None) for folder in self.folders)
        locked: dict[str, Dependency] = {}
        for lock in locks:
            locked = python.locked_in(self.files, lock, version) | locked
        return locked


def _workspace_of(root: Path) -> Path:
    """The repository that a project is a part of, whose environment and lock it may share."""
    for folder in (root, *root.parents):
        if folder == Path(os.path.expanduser("~")):  # noqa: PTH111 - It never raises.
            break
        if modified(folder / ".git"):
            return folder
    return root
