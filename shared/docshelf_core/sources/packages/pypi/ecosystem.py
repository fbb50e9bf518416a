"""Python packages, behind the seam that they share with npm's."""

import re
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name

from docshelf_core.digests import digest
from docshelf_core.job import Job
from docshelf_core.project.environments import direct_origin, distributions_in, modified, read_metadata
from docshelf_core.sources.packages.downloads import Downloads
from docshelf_core.sources.packages.ecosystem import (
    Ecosystem,
    InstalledPackage,
    LockedPackage,
    PackageContents,
    PackageIndex,
    Release,
)
from docshelf_core.sources.packages.pypi.distribution import Distribution
from docshelf_core.sources.packages.pypi.project import PythonProject
from docshelf_core.versions import Version, parse_version

_FROM_IMPORT = re.compile(r"^[ \t>.]*+from ++(\w[\w.]*+) ++import ++(\([^()]*+\)|.*+)", re.MULTILINE)
_MODULE_IMPORT = re.compile(r"^[ \t>.]*+import ++(\w[\w.]*+)(?: as \w++)? *+(?:#.*)?$", re.MULTILINE)
_REQUIREMENT_NAME = re.compile(r"[\w.-]*")
_REST_PER_WALK = 20  # The fingerprint of an editable install is reused for this many times what it cost,
_SHORT_WALK_SECONDS = 0.005  # unless it cost less than this.


class PyPI(Ecosystem):
    """Python distributions, from an environment or from a simple index."""

    name = "pypi"
    has_source_archives = True
    index_advice = "set PIP_INDEX_URL or UV_DEFAULT_INDEX, or `pypi` under `[registries]` in docshelf.toml"

    def __init__(self) -> None:
        self._projects: dict[Path, PythonProject] = {}
        self._edits: dict[Path, tuple[float, str]] = {}  # Each editable install's state, and until when it is reused.

    def normalize(self, name: str) -> str | None:
        try:
            return canonicalize_name(re.sub(r"\[[\w, -]*\]$", "", name), validate=True) if len(name) < 200 else None
        except InvalidName:
            return None

    def parse_version(self, text: str) -> Version | None:
        version = parse_version(text) if re.fullmatch(r"v?\d[\w.!+-]*", text) else None
        return None if version is None or version.is_series else version

    def project_state(self, project: Path) -> object:
        return self._project(project).state

    def direct_dependencies(self, project: Path) -> list[str]:
        return [name for name in self._project(project).declared if self.normalize(name)]

    def installed(self, project: Path, name: str) -> InstalledPackage | None:
        info = self._project(project).installed(name)
        return _installed_package(name, info, modified(info)) if info else None

    def locked(self, project: Path, name: str) -> LockedPackage | None:
        return self._project(project).locked(name)

    def fingerprint(self, package: InstalledPackage) -> str:
        installed, is_editable = _install_state(package.folder, modified(package.folder.parent))
        return installed + self._edit_state(package.folder) if is_editable else installed

    def import_names(self, package: InstalledPackage) -> list[str]:
        names = {module.partition(".")[0] for module in Distribution(package.folder).modules()}
        return sorted(name for name in names if not name.startswith("_") and len(name) > 2 and name != "tests")

    def indexes(self, project: Path | None, name: str) -> list[PackageIndex]:
        from docshelf_core.sources.packages.pypi.index_settings import indexes_for

        return indexes_for(self._project(project) if project else None, name)

    def releases(self, name: str, index: PackageIndex, downloads: Downloads) -> list[Release]:
        from docshelf_core.sources.packages.pypi.releases import list_releases

        return list_releases(name, index, downloads)

    def read_installed(self, package: InstalledPackage, new_folder: Callable[[], Path], job: Job) -> PackageContents:
        return _contents(Distribution(package.folder), lambda module: None, job)

    def read_release(self, release: Release, downloads: Downloads) -> PackageContents:
        from docshelf_core.sources.packages.pypi.releases import ReleaseFiles

        files = ReleaseFiles(release, downloads)
        contents = _contents(files.distribution, files.root_for, downloads.job)
        contents.dependencies = files.dependencies
        contents.gaps += files.notes
        return contents

    def imported_names(self, code: str, package: str) -> list[str]:
        """Those of every package, as only its files say what this one is imported as. Private ones are left out."""
        names = _MODULE_IMPORT.findall(code)
        for module, imported in _FROM_IMPORT.findall(code):
            parts = re.sub(r"#.*|;.*", "", imported).strip("()").split(",")
            names += (f"{module}.{part.split()[0]}" for part in parts if part.strip())
        return [name for name in dict.fromkeys(names) if re.fullmatch(r"[^\W_]\w*(?:\.[^\W_]\w*)*", name)]

    def _project(self, root: Path) -> PythonProject:
        project = self._projects.get(root)
        if project is None or project.state != project.current_state():
            project = self._projects[root] = PythonProject(root)
        return project

    def _edit_state(self, info: Path) -> str:
        reuse_until, state = self._edits.get(info, (0, ""))
        if time.monotonic() >= reuse_until:
            cpu_before, distribution = time.thread_time(), Distribution(info)
            files = [f"{root}/{path}" for root, path in distribution.files()]
            if distribution.project_folder:
                files += map(str, distribution.project_folder.glob("README*"))
            state = digest([(file, modified(file)) for file in files])
            cost = time.thread_time() - cpu_before
            self._edits[info] = (time.monotonic() + cost * _REST_PER_WALK if cost > _SHORT_WALK_SECONDS else 0, state)
        return state


def _contents(distribution: Distribution, add_root: Callable[[str], Path | None], job: Job) -> PackageContents:
    from docshelf_core.sources.packages.pypi.reader import read_api

    modules, roots = distribution.modules(), distribution.roots
    if not modules:
        roots = [add_root(distribution.metadata.name.replace("-", "_")) or roots[-1]]
        modules = distribution.namesake_modules(roots[0])
    exports, gaps = read_api(modules, roots, add_root, job)
    if not exports and not gaps:
        gaps.append("It has no public Python source or stubs, so its API is not described.")
    readme, suffix = distribution.readme()
    guides = distribution.guide_folders()
    return PackageContents(
        exports, "python", readme, suffix, guides, distribution.metadata.summary, distribution.docs_url(), gaps=gaps
    )


@lru_cache(2000)
def _installed_package(name: str, info: Path, state: object) -> InstalledPackage | None:
    """The state is an argument so that a reinstalled package is read again."""
    distribution = Distribution(info)
    version = distribution.metadata.version
    if not re.fullmatch(r"[\w.!+-]{1,100}", version):
        return None
    return InstalledPackage(name, version, info, bool(direct_origin(info)), distribution.docs_url())


@lru_cache(2000)
def _install_state(info: Path, site_state: object) -> tuple[str, bool]:
    """A digest of a distribution's install and those of all that it requires, and whether it is editable."""
    installed = _distributions(info.parent, site_state)
    name = read_metadata(info).name
    reached = [info, *(installed[stubs] for stubs in (f"types-{name}", f"{name}-stubs") if stubs in installed)]
    for folder in reached:
        for line in read_metadata(folder).requirements:
            required = installed.get(canonicalize_name(_REQUIREMENT_NAME.findall(line)[0]))
            if required and required not in reached and (folder == info or "extra" not in line.partition(";")[2]):
                reached.append(required)
    states = [(folder.name, modified(folder / "RECORD")) for folder in reached]
    return digest(states), Distribution(info).project_folder is not None


@lru_cache(8)
def _distributions(site: Path, state: object) -> dict[str, Path]:
    return distributions_in(site)
