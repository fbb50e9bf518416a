"""npm packages, for the code that all ecosystems share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.digests import hex_digest
from docshelf_core.errors import SourceError
from docshelf_core.job import Job
from docshelf_core.project.manifests.npm import PACKAGE_NAME
from docshelf_core.project.manifests.npm_locks import Lock, is_exact, is_local, split_name
from docshelf_core.sources.packages.ecosystem import (
    Ecosystem,
    InstalledPackage,
    LockedPackage,
    PackageContents,
    PackageIndex,
    Release,
)
from docshelf_core.sources.packages.npm import pnp
from docshelf_core.sources.packages.npm.folder import PackageFolder, public_name, split_specifier, types_package_of
from docshelf_core.sources.packages.npm.installed import InstalledPackages, edited_files, find_installed, watched_paths
from docshelf_core.sources.packages.npm.project import FileStates, NpmProject, Requirement, file_states
from docshelf_core.versions import Version, parse_version

if TYPE_CHECKING:
    from docshelf_core.sources.packages.downloads import Downloads
    from docshelf_core.sources.packages.npm.typescript.loader import Dependencies

_IMPORT = re.compile(
    r"""\bimport\s++(?:[\w$]++\s*+,?\s*+)?\{(?P<names>[^{}]*+)\}\s*+from\s*+["'](?P<specifier>[^"'\n]++)"""
)
_REQUIRE = re.compile(r"""\{(?P<names>[^{}]*+)\}\s*+=\s*+require\(\s*+["'](?P<specifier>[^"'\n]++)""")
_COMMENT = re.compile(r"//.*|/\*(?:[^*]|\*(?!/)){0,500}\*/")
_IMPORTED_NAME = re.compile(r"(?:^|,)\s*+(?:type\s++)?([A-Za-z_$][\w$]*+)")


class Npm(Ecosystem):
    """Packages of npm, whichever of npm, pnpm, Yarn and Bun installs them."""

    name = "npm"
    index_advice = "install npm, set `registry` in ~/.npmrc, or set `npm` under [registries] in docshelf.toml"

    def __init__(self) -> None:
        self._projects: BoundedCache[NpmProject] = BoundedCache(16)
        self._locks: BoundedCache[tuple[FileStates, Lock]] = BoundedCache(16)
        self._packages: BoundedCache[tuple[FileStates, PackageFolder]] = BoundedCache(2000)
        self._watched: BoundedCache[tuple[FileStates, list[str]]] = BoundedCache(2000)

    def normalize(self, name: str) -> str | None:
        """Some old packages have capitals in their names, and the registry tells them apart."""
        return name if PACKAGE_NAME.fullmatch(name) else None

    def parse_version(self, text: str) -> Version | None:
        return parse_version(text, semantic=True)

    def direct_dependencies(self, project: Path) -> list[str]:
        """An @types package is part of its subject. An alias that is not installed stands for the package it names."""
        names = set()
        for name, requirements in self._project(project).requirements.items():
            alias = _alias_target(requirements[0].wanted)
            names.add(alias[0] if alias and not self.installed(project, name) else name)
        return sorted(names - {types_package_of(name) for name in names})

    def installed(self, project: Path, name: str) -> InstalledPackage | None:
        known = self._project(project)
        for requirement in known.importers(name):
            folder = find_installed(name, requirement.folder, pnp.map_for(requirement.folder))
            package = self._package(folder) if folder else None
            if package is None or _is_stray_link(name, package, project):
                continue
            is_elsewhere = _is_linked(package.root) or package.name != name or package.manifest.get("private") is True
            if not is_elsewhere:
                locked = _locked_for(name, requirement, known)
                is_elsewhere = locked is not None and locked.is_local
            version = package.version or "0.0.0"
            return InstalledPackage(name, version, package.root, is_elsewhere, _docs_url(package), requirement.folder)
        return None

    def locked(self, project: Path, name: str) -> LockedPackage | None:
        known = self._project(project)
        for requirement in known.importers(name):
            locked = _locked_for(name, requirement, known)
            if locked:
                return locked
        for other_name, (requirement, *_) in known.requirements.items():
            alias = _alias_target(requirement.wanted)
            if alias and alias[0] == name:
                entry = known.lock_entry(other_name, requirement)
                version = entry.version if entry else alias[1]
                if is_exact(version):
                    return LockedPackage(version)
        return None

    def project_state(self, project: Path) -> object:
        return self._project(project).installation_state()

    def fingerprint(self, package: InstalledPackage) -> str:
        known = self._watched.get(package)
        if known is None or file_states(known[1]) != known[0]:
            paths = watched_paths(package.folder, package.name, package.importer or package.folder)
            known = file_states(paths), paths
            self._watched.put(package, known)
        edited = list(edited_files(package.folder)) if _is_linked(package.folder) else []
        return hex_digest(repr((known[0], edited, file_states(edited))), 32)

    def indexes(self, project: Path | None, name: str) -> list[PackageIndex]:
        from docshelf_core.sources.packages.npm.settings import registry_for

        registry = registry_for(project, name)
        return [registry] if registry else []

    def found_indexes(self, project: Path) -> list[PackageIndex]:
        from docshelf_core.sources.packages.npm.settings import found_registries

        return found_registries(project)

    def releases(self, name: str, index: PackageIndex, downloads: "Downloads") -> list[Release]:
        from docshelf_core.sources.packages.npm.registry import list_releases

        return list_releases(name, index, downloads)

    def read_installed(self, package: InstalledPackage, new_folder: Callable[[], Path], job: Job) -> PackageContents:
        dependencies = InstalledPackages(package.importer or package.folder, new_folder, job)
        contents = _read(package.name, dependencies.open(package.folder), dependencies, job)
        contents.dependencies = dependencies.used
        return contents

    def read_release(self, release: Release, downloads: "Downloads") -> PackageContents:
        from docshelf_core.sources.packages.npm.registry import RegistryPackages

        dependencies = RegistryPackages(release, downloads)
        contents = _read(release.name, dependencies.package, dependencies, downloads.job)
        contents.dependencies = dependencies.used
        contents.gaps += dependencies.gaps
        return contents

    def imported_names(self, code: str, package: str) -> list[str]:
        """Only named imports: a default import may have any name."""
        names = []
        for statement in (*_IMPORT.finditer(code), *_REQUIRE.finditer(code)):
            if split_specifier(statement["specifier"])[0] == package:
                listed = _IMPORTED_NAME.findall(_COMMENT.sub("", statement["names"]))
                names += [public_name(package, statement["specifier"], name) for name in listed if name != "default"]
        return list(dict.fromkeys(names))

    def _project(self, root: Path) -> NpmProject:
        project = self._projects.get(root)
        if project is None or not project.is_current():
            project = NpmProject(root, self._locks)
            self._projects.put(root, project)
        return project

    def _package(self, folder: Path) -> PackageFolder | None:
        """None if its package.json is broken, as it is for a moment during an install."""
        archive = pnp.archive_of(folder)
        states = file_states([archive or folder, f"{folder}/package.json"])
        known = self._packages.get(folder)
        if known is None or known[0] != states:
            try:
                known = states, PackageFolder(folder, pnp.zipped_manifest(archive, folder) if archive else None)
            except SourceError:
                return None
            self._packages.put(folder, known)
        return known[1]


def _read(name: str, package: PackageFolder, dependencies: "Dependencies", job: Job) -> PackageContents:
    from docshelf_core.sources.packages.npm.typescript.reader import read_api

    notes = []
    if package.name and package.name != name:
        notes.append(f"This name is an alias of {package.name} {package.version}.")
    declarations = package
    if not package.has_types:
        types = dependencies.find_types(name, package)
        if types and types.has_types:
            declarations = types
            notes.append(f"Its API is read from {types.name} {types.version}.")
    exports, gaps = read_api(name, declarations, dependencies, job)
    if exports and not declarations.has_types:
        notes.append("It has no type declarations, so its API is read from its JavaScript and may be incomplete.")
    return PackageContents(
        exports,
        "ts" if declarations.has_types else "js",
        guides=[package.root],
        summary=package.text("description"),
        docs_url=_docs_url(package),
        notes=notes,
        gaps=gaps,
    )


def _locked_for(name: str, requirement: Requirement, project: NpmProject) -> LockedPackage | None:
    """What one package.json would get, by its lock or by an exact pin."""
    entry = project.lock_entry(name, requirement)
    is_elsewhere = _is_local(name, requirement.wanted)
    if entry:
        return LockedPackage(entry.version, entry.is_local or is_elsewhere)
    # npm and Yarn 1 ask for a workspace as for any package, and Yarn 1 leaves it out of the lock.
    if is_elsewhere or name in project.workspace_names:
        return LockedPackage("", is_local=True)
    pinned = requirement.wanted.lstrip("=v")
    return LockedPackage(pinned) if is_exact(pinned) else None


def _is_stray_link(name: str, package: PackageFolder, project: Path) -> bool:
    """A clone can hold a link to any folder. `npm link` makes one that leads outside, but under the package's name."""
    return package.name != name and _is_linked(package.root) and not package.root.is_relative_to(project)


def _alias_target(wanted: str) -> tuple[str, str] | None:
    """The name and the range in a requirement such as `npm:other@^2`."""
    name, versions = split_name(wanted.removeprefix("npm:"))
    is_alias = wanted.startswith("npm:") and PACKAGE_NAME.fullmatch(name) and (versions or not name[0].isdigit())
    return (name, versions) if is_alias else None


def _is_local(name: str, wanted: str) -> bool:
    alias = _alias_target(wanted)
    return alias[0] != name if alias else is_local(wanted.removeprefix("npm:"))


def _is_linked(folder: Path) -> bool:
    """Installers copy packages into node_modules. A real folder anywhere else is a workspace or a linked path."""
    return "node_modules" not in folder.parts[-3:-1]


def _docs_url(package: PackageFolder) -> str:
    return package.text("documentation") or package.text("homepage")
