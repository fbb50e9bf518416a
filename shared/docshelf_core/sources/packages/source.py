"""One version of a package as a source."""

import time
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from docshelf_core.digests import digest
from docshelf_core.errors import BadInput, NotFound, OutOfTime, SourceError, one_line
from docshelf_core.job import Job
from docshelf_core.sources.base import ABSENT, UNREACHED, Check, Missing, PackView, Routes, Snapshot, Source
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.file_tree.addresses import locate_in_tree
from docshelf_core.sources.kinds import finder_class
from docshelf_core.sources.packages.downloads import Downloads
from docshelf_core.sources.packages.ecosystem import (
    Ecosystem,
    InstalledPackage,
    PackageContents,
    Release,
    ecosystem_named,
)
from docshelf_core.sources.packages.indexes import Indexes, is_outage
from docshelf_core.sources.spec import SourceSpec
from docshelf_core.versions import nearest_versions, parse_version

if TYPE_CHECKING:
    from docshelf_core.sources.packages.guides import Guides

Choice = Literal["installed", "locked", "newest", "last known", "requested"]
_CHOICES = {
    "installed": "the installed version",
    "locked": "the locked version",
    "newest": "the newest version",
    "last known": "the newest version when its index last answered",
    "requested": "the version asked for",
}
_MANUAL = "manual"  # The source archive's entry in a snapshot's inputs.
_FAILED = "failed on "  # It starts that entry if the archive was listed but could not be used; it is tried once a day.
_INDEX_SECONDS = 1  # A caller waits this long to learn whether an index that was down is back.
_MANUAL_SECONDS = 300


class PackageSpec(SourceSpec):
    """A package whose version has been chosen. `PackageFinder` makes these."""

    kind: ClassVar[str] = "package"

    ecosystem: str
    name: str
    version: str
    choice: Choice
    is_pinned: bool = False  # Its id names its version.
    folder: Path | None = None  # `InstalledPackage.folder`, for one that is read where it is installed.
    importer: Path | None = None
    is_local: bool = False
    origin: str = ""  # `Indexes.origin`, for one that is downloaded.
    has_credential: bool = False
    waits_for_manual: bool = False  # Its first caller needs the changelog, so an outline will not do.
    may_ask_index: bool = True  # False for one that a caller named without its ecosystem.

    def open(self, context: SourceContext) -> "PackageSource":
        return PackageSource(self, context)


class PackageSource(Source):
    """A package's README, guides and API, from its installed files or else its index, and then its manual."""

    spec: PackageSpec
    outline_lacks = "its manual and changelog are still being added"

    def __init__(self, spec: PackageSpec, context: SourceContext) -> None:
        self.spec, self.version, self._context = spec, spec.version, context
        self._ecosystem = ecosystem_named(spec.ecosystem)
        self._indexes = Indexes(self._ecosystem, context)
        self._installed = spec.folder and InstalledPackage(
            spec.name, spec.version, spec.folder, spec.is_local, importer=spec.importer
        )
        self.id = f"{spec.ecosystem}:{spec.name}" + (f"@{spec.version}" if spec.is_pinned else "")
        self.name = f"{spec.name} {spec.version}"
        self.root = f"{spec.ecosystem}://{spec.name}@{spec.version}/"
        self.location = str(spec.folder or "")
        self.credit = f"{self.name}, {_CHOICES[spec.choice]}"
        self.pinned = spec.choice == "requested"
        self.private = spec.has_credential
        may_download = spec.may_ask_index and context.options.package_downloads and not spec.is_local
        self._seeks_manual = self._ecosystem.has_source_archives and may_download
        self.key = self.root + digest((spec.origin, str(spec.folder), str(spec.importer), self._seeks_manual))
        self.outline_first = self._seeks_manual and not spec.waits_for_manual
        self.has_releases = not spec.is_local
        self.is_watched = spec.is_local
        # An installed package is built without its manual while the index is out of reach. `check` tries again.
        self.expires = self._seeks_manual and self._installed is not None
        self._fingerprint_time = 0.0

    @cached_property
    def product_names(self) -> tuple[str, ...]:  # type: ignore[override]
        names = [self.spec.name, self.spec.name.rpartition("/")[2]]
        if self._installed:
            names += self._ecosystem.import_names(self._installed)
        return tuple(dict.fromkeys(names))

    def fingerprint(self) -> str:
        self._fingerprint_time = time.time()
        return self._ecosystem.fingerprint(self._installed) if self._installed else ""

    def fingerprint_time(self) -> float:
        return self._fingerprint_time

    def outline(self, job: Job) -> Snapshot | None:
        return self._snapshot(job, with_manual=False) if self._seeks_manual else None

    def collect(self, job: Job) -> Snapshot:
        return self._snapshot(job, with_manual=self._seeks_manual)

    def check(self, pack: PackView, job: Job) -> Check:
        """A version never changes, so this asks nothing unless its manual could not be fetched."""
        manual = pack.inputs.get(_MANUAL, ABSENT)
        is_due = manual == UNREACHED or (manual.startswith(_FAILED) and manual != _failed_today())
        if is_due:
            with suppress(SourceError):
                known = self._indexes.refresh(self.spec.name, job if job.patient else job.within(_INDEX_SECONDS))
                listed = map(self._ecosystem.parse_version, known.versions)
                return Check(self._ecosystem.parse_version(self.version) in listed, time.time())
        return Check(False, time.time())

    def locate(self, reference: str, routes: Routes) -> list[str]:
        addresses = locate_in_tree(self.root, reference, routes)
        if reference.strip("/ ").lower() in {"", self.root.rstrip("/").lower()}:
            return [f"{self.root}README", f"{self.root}readme", f"{self.root}Readme", *addresses]
        return addresses + [address.replace(self.root, f"{self.root}api/", 1) for address in addresses[:1]]

    def at_version(self, version: str, job: Job) -> Source:
        if not self.spec.may_ask_index:
            raise BadInput(f'Name the source "{self.id}" to let docshelf download another version of it')
        finder = self._context.shared(finder_class(self.spec.kind))
        other: Source = finder.to_compare(self._ecosystem, self.spec.name, version, job)
        return other

    def docs_url(self) -> str:
        """The docs address in an installed package's metadata."""
        installed = self._ecosystem.installed(self._context.project, self.spec.name) if self._installed else None
        return installed.docs_url if installed else ""

    def imported_names(self, code: str) -> list[str]:
        """The names that a block of code imports, spelled as this package's symbols would be."""
        return self._ecosystem.imported_names(code, self.spec.name)

    def _snapshot(self, job: Job, *, with_manual: bool) -> Snapshot:
        from docshelf_core.sources.packages.api_pages import ApiPages
        from docshelf_core.sources.packages.guides import Guides

        checked_at, guides = time.time(), Guides(self.root, job)
        with self._indexes.downloads(job) as downloads:
            job.progress(0, None, f"Reading {self.name}")
            contents, inputs = self._read(downloads)
            guides.add_bundled(contents)
            if with_manual:
                inputs[_MANUAL] = self._add_manual(guides, downloads)
        notes = [*contents.notes, *contents.gaps, *guides.notes]
        if self._seeks_manual and not with_manual:
            notes.append(f"The manual and changelog of {self.name}, if it ships any, are still being added.")
        elif not guides.has_guides:
            notes.append(self._without_guides(contents, has_read_all=not guides.notes))
        api = ApiPages(contents.exports, contents.language, self.root, (page.info.url for page in guides.pages))
        pages = chain(guides.pages, api.pages())
        missing = [Missing("files", note, "file") for note in contents.gaps]
        return Snapshot(inputs, pages, checked_at, self.name, missing, symbols=api.symbols, notes=notes)

    def _read(self, downloads: Downloads) -> tuple[PackageContents, dict[str, str]]:
        """The package's contents, and what they were made of."""
        if self._installed:
            inputs = {self.location: self.fingerprint()}
            contents = self._ecosystem.read_installed(self._installed, downloads.new_folder, downloads.job)
        else:
            releases = downloads.releases(self.spec.name)
            release = self._release_among(releases)
            if release is None:
                known = [str(each.version) for each in releases]
                raise SourceError(str(unknown_version(self._ecosystem, self.spec.name, self.version, known)), "file")
            inputs = {"archive": digest((release.archive.url, dict(release.archive.hashes)))}
            contents = self._ecosystem.read_release(release, downloads)
        return contents, inputs | {f"dependency:{name}": version for name, version in contents.dependencies.items()}

    def _release_among(self, releases: list[Release]) -> Release | None:
        wanted = self._ecosystem.parse_version(self.version)
        return next((release for release in releases if release.version == wanted), None)

    def _add_manual(self, guides: "Guides", downloads: Downloads) -> str:
        """Returns the source archive's entry for the inputs. Whatever keeps the manual out becomes a note."""
        from docshelf_core.sources.packages.archives import top_folder
        from docshelf_core.sources.packages.guides import is_wanted_from_source

        job, is_listed = downloads.job, False
        downloads.job = job.within(_MANUAL_SECONDS)
        try:
            release = self._release_among(downloads.releases(self.spec.name))
            is_listed = True
            if release is None or release.source_archive is None:
                guides.notes.append(f"Its index has no sdist of {self.name}, which is where a manual would be.")
                return ABSENT if release else UNREACHED
            guides.add_source_archive(top_folder(downloads.unpack(release.source_archive, is_wanted_from_source)))
        except SourceError as error:
            is_late = isinstance(error, OutOfTime) and not job.remaining()
            if is_late or (is_outage(error) and not self._installed):
                raise
            guides.notes.append(f"The sdist of {self.name}, which may hold a manual, was not read. {error}.")
            return _failed_today() if is_listed and not is_outage(error) else UNREACHED
        return digest((release.source_archive.url, dict(release.source_archive.hashes)))

    def _without_guides(self, contents: PackageContents, *, has_read_all: bool) -> str:
        if self._ecosystem.has_source_archives and not self.spec.may_ask_index and not self.spec.is_local:
            return f'Only its installed files were read. Name the source "{self.id}" to add its manual, if it has one.'
        note = f"{self.name} ships no guides, so this is its README and API."
        if not has_read_all:
            note = f"The files of {self.name} that were read hold no guides, so this is its README and API."
        if contents.docs_url:
            note += f" Its docs are at {contents.docs_url}, which may describe another version."
        return note


def _failed_today() -> str:
    return _FAILED + time.strftime("%Y-%m-%d", time.gmtime())


def unknown_version(ecosystem: Ecosystem, name: str, version: str, known: list[str]) -> NotFound:
    """The error for a version that an index lacks, with the nearest that it has."""
    if not known:
        return NotFound(f"The {ecosystem.name} index has no package named {name}")
    versions = [parsed for parsed in map(ecosystem.parse_version, known) if parsed]
    wanted = parse_version(version) or max(versions)
    nearest = ", ".join(map(str, nearest_versions(wanted, versions)))
    return NotFound(f"{ecosystem.name}:{name} has no version {one_line(version)}. The nearest are {nearest}")
