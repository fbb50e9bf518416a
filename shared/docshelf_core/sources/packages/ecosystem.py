"""What each kind of package, PyPI's or npm's, provides to the code that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from docshelf_core.job import Job
from docshelf_core.sources.packages.api import Definition
from docshelf_core.versions import Version

if TYPE_CHECKING:
    from docshelf_core.sources.packages.downloads import Downloads

ECOSYSTEMS = {
    "pypi": "docshelf_core.sources.packages.pypi.ecosystem:PyPI",
    "npm": "docshelf_core.sources.packages.npm.ecosystem:Npm",
}


@dataclass(frozen=True)
class InstalledPackage:
    """A package in a project's environment."""

    name: str  # It is normalized.
    version: str
    folder: Path  # The one that holds its metadata: a `.dist-info`, or the real folder of its package.json.
    is_local: bool = False  # It came from a path, Git or a workspace, so no index may be asked about it.
    docs_url: str = ""  # The docs address in its metadata.
    importer: Path | None = None  # The project's folder that uses it, where that affects what is read with it.


@dataclass(frozen=True)
class LockedPackage:
    """What a project's lock, or else an exact pin in its manifest, says of a package."""

    version: str  # It may be empty if it is local.
    is_local: bool = False  # It comes from a path, Git or a workspace, so no index may be asked about it.


@dataclass(frozen=True)
class PackageIndex:
    """A package index that the user's settings name."""

    url: str  # It has no credentials, and ends in a slash.
    authorization: str = field(default="", repr=False)  # The value of the header, sent only to the origin of `url`.
    found_in: Path | None = None  # The project's own file that names it; it is then used only once that is trusted.
    variables: str = ""  # The variables that this file puts into the address or the header, such as "$TOKEN".


@dataclass(frozen=True)
class Archive:
    """A file that an index offers."""

    url: str
    index: PackageIndex
    hashes: Mapping[str, str] = field(default_factory=dict, hash=False)  # Hexadecimal digests, by hashlib's names.


@dataclass(frozen=True)
class Release:
    """One version of a package in an index."""

    name: str  # It is normalized.
    version: Version
    archive: Archive  # The wheel or tarball.
    source_archive: Archive | None = None  # The sdist, which may hold a manual.
    is_withdrawn: bool = False  # Yanked or deprecated: it is used only when asked for by its version.
    is_latest: bool = False  # The index marks it as the default. Without such a mark, the highest final version is.
    metadata: Mapping[str, object] = field(default_factory=dict, hash=False)  # For the ecosystem's own use.


@dataclass
class PackageContents:
    """What was read from a package's files."""

    exports: list[Definition]
    language: str  # The language of the signatures, as a code fence names it.
    readme: str = ""  # It is set only if the README is no file among the `guides`.
    readme_suffix: str = ".md"
    guides: Sequence[Path] = ()  # Folders whose documents become pages; `node_modules` inside them is skipped.
    summary: str = ""
    docs_url: str = ""
    dependencies: dict[str, str] = field(default_factory=dict)  # The versions of the other packages that were read.
    notes: list[str] = field(default_factory=list)  # Whole sentences for every search of it to show.
    # Whole sentences about what could not be read; `sync` shows them too.
    gaps: list[str] = field(default_factory=list)


class Ecosystem(ABC):
    """One instance serves a process, from many threads. No method runs a package's code or a project's programs.

    The methods that take a `project` make no request. They are called for each tool call, so they must be quick.
    Import parsers only inside the methods that read an API.
    """

    name: str  # The prefix of its sources' ids.
    has_source_archives = False  # Whether a release may have a second archive, with a manual.
    index_advice: str  # How to name an index, for when none can be found.

    @abstractmethod
    def normalize(self, name: str) -> str | None:
        """The name as the index spells it. None if no package can have this name."""

    @abstractmethod
    def parse_version(self, text: str) -> Version | None:
        """One exact version, by the ecosystem's rules."""

    @abstractmethod
    def direct_dependencies(self, project: Path) -> list[str]:
        """The normalized names that the manifests of a project and of its workspaces ask for."""

    @abstractmethod
    def installed(self, project: Path, name: str) -> InstalledPackage | None:
        """The copy that the project's code would import."""

    @abstractmethod
    def locked(self, project: Path, name: str) -> LockedPackage | None:
        """The version that installing the project would give."""

    @abstractmethod
    def fingerprint(self, package: InstalledPackage) -> str:
        """Changes when the package or one that its API may draw on is reinstalled, or an editable one is edited."""

    @abstractmethod
    def indexes(self, project: Path | None, name: str) -> list[PackageIndex]:
        """Where the user's tools would look for a package, in order. A package manager is asked outside the project."""

    def found_indexes(self, project: Path) -> list[PackageIndex]:
        """Every index that the project's own files name."""
        named = (index for name in ("", *self.direct_dependencies(project)) for index in self.indexes(project, name))
        return [index for index in dict.fromkeys(named) if index.found_in]

    def project_state(self, project: Path) -> object | None:
        """A cheap value that changes whenever the project's dependencies may have. None if there is no such value."""
        return None

    def import_names(self, package: InstalledPackage) -> list[str]:
        """What code calls the package, where that may differ from its name."""
        return []

    @abstractmethod
    def releases(self, name: str, index: PackageIndex, downloads: "Downloads") -> list[Release]:
        """Every version that an index has. Call `downloads.releases`, which picks the index, instead of this."""

    @abstractmethod
    def read_installed(self, package: InstalledPackage, new_folder: Callable[[], Path], job: Job) -> PackageContents:
        """Read an installed package, with no request. `new_folder` gives room to unpack it, until the build ends."""

    @abstractmethod
    def read_release(self, release: Release, downloads: "Downloads") -> PackageContents:
        """Download and read a release, and those of its dependencies that its API draws on."""

    @abstractmethod
    def imported_names(self, code: str, package: str) -> list[str]:
        """The names that a block of code imports, spelled as `Definition.name` would spell them in this package."""


_loaded: dict[str, Ecosystem] = {}


def ecosystem_named(name: str) -> Ecosystem:
    if name not in _loaded:
        module, _, class_name = ECOSYSTEMS[name].partition(":")
        _loaded[name] = getattr(import_module(module), class_name)()
    return _loaded[name]
