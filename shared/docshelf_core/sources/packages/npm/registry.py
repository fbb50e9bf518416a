"""An npm registry's list of versions, and the tarballs that a package's API draws on."""

import base64
import binascii
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

import nodesemver

from docshelf_core.errors import OutOfTime, SourceError, one_line
from docshelf_core.project.manifests.base import table
from docshelf_core.project.manifests.npm import PACKAGE_NAME
from docshelf_core.project.manifests.npm_locks import is_local, split_name
from docshelf_core.sources.packages.archives import top_folder
from docshelf_core.sources.packages.downloads import Downloads
from docshelf_core.sources.packages.ecosystem import Archive, PackageIndex, Release
from docshelf_core.sources.packages.npm.folder import PackageFolder, is_readable, types_package_of
from docshelf_core.sources.packages.npm.settings import ScopeRegistry
from docshelf_core.versions import Version, parse_version

# The short form leaves out each version's README, and is often a tenth of the size.
_ACCEPT = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"
_DECLARATIONS = (".ts", ".mts", ".cts", ".tsx", "/package.json")
_MAX_RANGE_CHARS = 256


def list_releases(name: str, index: PackageIndex, downloads: Downloads) -> list[Release]:
    response = downloads.get(index.url + name.replace("/", "%2f"), index, _ACCEPT)
    try:
        document = json.loads(response.body)
    except (ValueError, RecursionError):
        raise SourceError(f"{one_line(response.url)} did not answer with an npm package's JSON", "file") from None
    latest = table(document, "dist-tags").get("latest")
    releases = []
    for text, about in table(document, "versions").items():
        version = parse_version(text, semantic=True)
        dist = table(about, "dist")
        if version and isinstance(dist.get("tarball"), str):
            with suppress(ValueError):  # An entry whose address is not valid is skipped.
                archive = Archive(urljoin(response.url, dist["tarball"]), index, dict(_hashes(dist)))
                is_deprecated = bool(about.get("deprecated"))
                releases.append(Release(name, version, archive, is_withdrawn=is_deprecated, is_latest=text == latest))
    return releases


class RegistryPackages:
    """Downloads a release, and each dependency when its API first needs it. `used` holds the dependencies' versions."""

    def __init__(self, release: Release, downloads: Downloads) -> None:
        self.used: dict[str, str] = {}
        self.gaps: list[str] = []
        self._release = release
        self._downloads = downloads
        self._unpacked: dict[tuple[str, Version], PackageFolder | None] = {}
        self._listings: dict[str, list[Release]] = {}
        self.package = self._unpack(release, is_readable)

    def find(self, name: str, importer: PackageFolder) -> PackageFolder | None:
        return self._open(self._required(name, importer))

    def find_types(self, name: str, importer: PackageFolder) -> PackageFolder | None:
        types = types_package_of(name)
        required = self._required(types, importer)
        if required:
            return self._open(required)
        is_own = importer is self.package and name == self._release.name
        subject = self._release if is_own else self._required(name, importer)
        # The name of a package in a scope's own registry must not reach the default one.
        if subject is None or isinstance(subject.archive.index, ScopeRegistry):
            return None
        return self._open(nearest_types(subject.version, self._releases(types)))

    def _required(self, name: str, importer: PackageFolder) -> Release | None:
        """The release that an installer would give `importer`. A name that it does not ask for is not looked up."""
        declared = importer.table("peerDependencies") | importer.table("optionalDependencies")
        wanted = (declared | importer.table("dependencies")).get(name)
        if not isinstance(wanted, str):
            return None
        if wanted.startswith("npm:"):
            name, wanted = split_name(wanted.removeprefix("npm:"))
        if is_local(wanted) or not PACKAGE_NAME.fullmatch(name):
            return None
        return best_in_range(wanted, self._releases(name))

    def _releases(self, name: str) -> list[Release]:
        if name not in self._listings:
            self._listings[name] = []
            try:
                self._listings[name] = self._downloads.releases(name)
            except SourceError as error:
                self._note(name, error)
        return self._listings[name]

    def _open(self, release: Release | None) -> PackageFolder | None:
        if release is None:
            return None
        key = release.name, release.version
        if key not in self._unpacked:
            self._unpacked[key] = None
            try:
                self._unpacked[key] = self._unpack(release, _is_declaration if self.package.has_types else is_readable)
                self.used[release.name] = str(release.version)
            except SourceError as error:
                self._note(release.name, error)
        return self._unpacked[key]

    def _unpack(self, release: Release, wanted: Callable[[str], bool]) -> PackageFolder:
        return PackageFolder(top_folder(self._downloads.unpack(release.archive, wanted)))

    def _note(self, name: str, error: SourceError) -> None:
        """A failure that may pass stops the build, because a release's pack is made only once."""
        if isinstance(error, OutOfTime) or error.kind == "unreachable":
            raise error
        self.gaps.append(f"What its API takes from {name} is missing: {error}.")


def best_in_range(wanted: str, releases: list[Release]) -> Release | None:
    """As npm picks: the `latest` if it fits, else the highest that fits."""
    if len(wanted) > _MAX_RANGE_CHARS:
        return None
    try:
        allowed = nodesemver.make_range("*" if wanted == "latest" else wanted, loose=True)
    except ValueError:
        return None
    for release in sorted(
        releases, key=lambda each: (each.is_latest, not each.is_withdrawn, each.version), reverse=True
    ):
        with suppress(ValueError):
            if allowed.test(str(release.version)):
                return release
    return None


def nearest_types(version: Version, releases: list[Release]) -> Release | None:
    """An @types package follows its subject's major and minor number, and counts its patches by itself."""
    major, minor = (*version.numbers, 0)[:2]

    def distance(release: Release) -> tuple[int, ...]:
        its_major, its_minor = (*release.version.numbers, 0)[:2]
        is_later = (its_major, its_minor) > (major, minor)
        minor_distance = abs(its_minor - minor) if its_major == major else 0
        return its_major != major, is_later, abs(its_major - major), minor_distance

    # A deprecated one is an empty stub, which says that the subject now has its own declarations.
    usable = [release for release in reversed(releases) if not release.is_withdrawn]
    return min(usable, key=distance, default=None)


def _is_declaration(path: str) -> bool:
    return path.endswith(_DECLARATIONS)


def _hashes(dist: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if dist.get("shasum"):
        yield "sha1", str(dist["shasum"])
    for entry in str(dist.get("integrity") or "").split():
        algorithm, _, digest = entry.partition("?")[0].partition("-")
        try:
            yield algorithm, base64.b64decode(digest).hex()
        except (binascii.Error, ValueError):
            yield algorithm, digest  # It matches no file, so the tarball is refused.
