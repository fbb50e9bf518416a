"""Installed packages, found as Node finds them. That covers the layouts of npm, pnpm, Yarn and Bun."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from docshelf_core.errors import OutOfTime, SourceError
from docshelf_core.job import Job
from docshelf_core.project.manifests.npm import PACKAGE_NAME
from docshelf_core.sources.packages.npm import pnp
from docshelf_core.sources.packages.npm.folder import PackageFolder, is_readable, types_package_of


class InstalledPackages:
    """The installed packages that one package's API may draw on. `used` holds the versions of those found.

    Zipped ones are unpacked into folders that `new_folder` makes.
    """

    def __init__(self, project_folder: Path, new_folder: Callable[[], Path], job: Job) -> None:
        self.used: dict[str, str] = {}
        self._project_folder = project_folder
        self._new_folder = new_folder
        self._job = job
        self._pnp_map = pnp.map_for(project_folder)
        self._packages: dict[Path, PackageFolder | None] = {}
        self._places: dict[PackageFolder, Path] = {}

    def open(self, place: Path) -> PackageFolder:
        archive = pnp.archive_of(place)
        package = PackageFolder(self._unpack(archive) / place.relative_to(archive) if archive else place)
        self._packages[place], self._places[package] = package, place
        return package

    def find(self, name: str, importer: PackageFolder) -> PackageFolder | None:
        return self._first(name, self._places[importer], self._project_folder)

    def find_types(self, name: str, importer: PackageFolder) -> PackageFolder | None:
        """The project's own choice of declarations comes first, as it does for the compiler."""
        return self._first(types_package_of(name), self._project_folder, self._places[importer])

    def _first(self, name: str, *importers: Path) -> PackageFolder | None:
        place = next(filter(None, (find_installed(name, each, self._pnp_map) for each in importers)), None)
        if place and place not in self._packages:
            self._packages[place] = None
            try:
                package = self.open(place)
                self.used[package.name] = package.version
            except OutOfTime:
                raise
            except SourceError:
                pass  # What it would have given is listed by name only.
        return self._packages[place] if place else None

    def _unpack(self, archive: Path) -> Path:
        from docshelf_core.sources.packages.archives import unpack

        folder = self._new_folder()
        with suppress(OSError), archive.open("rb") as file:  # Reading its package.json then reports the failure.
            unpack(file, archive.name, folder, is_readable, self._job)
        return folder


def find_installed(name: str, importer: Path, pnp_map: pnp.PnpMap | None) -> Path | None:
    """The real place of the package that code in `importer` gets."""
    if not (pnp_map and pnp.archive_of(importer)):
        for place in places_of(name, importer):
            if os.path.isfile(f"{place}/package.json"):  # noqa: PTH113 (never raises)
                return Path(os.path.realpath(place))
    return pnp_map.find(name, importer) if pnp_map else None


def places_of(name: str, importer: Path) -> Iterator[str]:
    """Where Node looks for a package, in order."""
    if PACKAGE_NAME.fullmatch(name):
        for folder in (importer, *importer.parents):
            if folder.name != "node_modules":
                yield f"{folder}/node_modules/{name}"


def watched_paths(folder: Path, name: str, project_folder: Path) -> list[str]:
    """The paths that change when a package, its declarations or one of its dependencies is installed again."""
    pnp_map = pnp.map_for(project_folder)
    paths = [pnp_map and pnp_map.file, pnp.archive_of(folder), folder, folder / "package.json", folder / "README.md"]
    wanted = [(types_package_of(name), project_folder)]
    with suppress(SourceError):  # It is zipped, or broken for now.
        package = PackageFolder(folder)
        peers = package.table("peerDependencies")
        paths.append(package.module(".", typed=True))
        wanted += [(each, folder) for each in package.table("dependencies") | peers]
        wanted += [(types_package_of(each), project_folder) for each in peers]
    watched = [str(path) for path in paths if path]
    for each, importer in wanted:
        places = list(places_of(each, importer))
        found = next(filter(os.path.isdir, places), None)
        if found:
            watched.append(found)
        else:  # It would arrive in one of the node_modules folders that exist.
            watched += [place for place in places if os.path.isdir(place.removesuffix(each))]  # noqa: PTH112
    return watched


def edited_files(root: Path) -> Iterator[str]:
    """The code and documents of a package that is linked from a folder, where someone may be editing them."""
    for folder, children, names in os.walk(root):
        children[:] = sorted(name for name in children if name != "node_modules" and not name.startswith("."))
        yield from (f"{folder}/{name}" for name in sorted(names) if is_readable(name))
