"""Releases in a simple index (PEP 503 and PEP 691), and downloading one with the dependencies that it draws on."""

import json
from collections import defaultdict
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import (
    InvalidSdistFilename,
    InvalidWheelFilename,
    canonicalize_name,
    parse_sdist_filename,
    parse_wheel_filename,
)
from unearth.collector import IndexPage, parse_html_page, parse_json_response
from unearth.link import Link

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.response import Response
from docshelf_core.sources.packages.archives import top_folder
from docshelf_core.sources.packages.downloads import Downloads, newest
from docshelf_core.sources.packages.ecosystem import Archive, PackageIndex, Release
from docshelf_core.sources.packages.indexes import is_outage
from docshelf_core.sources.packages.pypi.distribution import Distribution
from docshelf_core.versions import Version, parse_version

_ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_WANTED = (".py", ".pyi", ".md", ".mdx", ".rst", "/METADATA", "/RECORD", "/PKG-INFO", "/top_level.txt")


def list_releases(name: str, index: PackageIndex, downloads: Downloads) -> list[Release]:
    response = downloads.get(f"{index.url}{name}/", index, _ACCEPT)
    try:
        return [_release(name, version, links, index) for version, links in _files_in(response, name).items()]
    except (ValueError, TypeError, AttributeError, KeyError):
        # A proxy or a rate limit may answer in the index's place.
        raise SourceError(f"{one_line(response.url)} is not a page of a simple index", "unreachable") from None


def _files_in(response: Response, name: str) -> dict[Version, list[Link]]:
    page = IndexPage(Link(response.url), response.body, "utf-8", response.content_type)
    is_json = response.content_type.endswith("json")
    links = list(parse_json_response(page) if is_json else parse_html_page(page))
    if is_json and not links and "files" not in json.loads(response.body):
        raise KeyError("files")
    files: dict[Version, list[Link]] = defaultdict(list)
    for link in links:
        if version := _version_of(link.filename, name):
            files[version].append(link)
    return files


def _release(name: str, version: Version, links: list[Link], index: PackageIndex) -> Release:
    sdists = [_archive(link, index) for link in links if not link.is_wheel]
    is_yanked = all(link.yank_reason is not None for link in links)
    return Release(name, version, _archive(max(links, key=_preference), index), next(iter(sdists), None), is_yanked)


class ReleaseFiles:
    """A release, unpacked, which fetches a dependency when the API reader meets an import that leads there."""

    def __init__(self, release: Release, downloads: Downloads) -> None:
        self.dependencies: dict[str, str] = {}
        self.notes: list[str] = []
        self._downloads = downloads
        self._seen = {release.name}
        self._waiting: dict[str, Requirement] = {}
        self.distribution = self._unpack(release)

    def root_for(self, module: str) -> Path | None:
        """The folder of a requirement whose name resembles the module's. Only its files could say for certain."""
        likeness = {name: _likeness(name, module) for name in self._waiting}
        name = max(likeness, key=likeness.__getitem__, default="")
        if not name or not likeness[name]:
            return None
        requirement = self._waiting.pop(name)
        try:
            releases = self._downloads.releases(name)
            allowed = [each for each in releases if requirement.specifier.contains(str(each.version), prereleases=True)]
            release = newest(allowed)
            if release is None:
                raise SourceError(f"its index has no {one_line(requirement)}", "file")
            root = self._unpack(release).roots[0]
        except SourceError as error:
            if is_outage(error):
                raise  # The pack is never built again, so it must not lack a part by accident.
            self.notes.append(f"What it takes from {name} is not described: {error}.")
            return None
        self.dependencies[name] = str(release.version)
        return root

    def _unpack(self, release: Release) -> Distribution:
        folder = self._downloads.unpack(release.archive, lambda path: path.endswith(_WANTED))
        distribution = Distribution(next(folder.glob("*.dist-info"), None) or top_folder(folder))
        for line in distribution.metadata.requirements:
            try:
                requirement = Requirement(line)
            except InvalidRequirement:
                continue
            name = canonicalize_name(requirement.name)
            if name not in self._seen and not requirement.url and "extra" not in str(requirement.marker):
                self._seen.add(name)
                self._waiting[name] = requirement
        return distribution


def _likeness(distribution: str, module: str) -> int:
    """How much of a module's name a distribution's name explains: all of `google.api_core`, or `yaml` in PyYAML."""
    spelled = canonicalize_name(module)
    if f"{spelled}-".startswith(f"{distribution}-"):
        return 100 + len(distribution)
    top, *rest = spelled.split("-")
    return sum(len(part) for part in (top, *rest[:1]) if len(part) > 2 and part in distribution)


def _version_of(filename: str, name: str) -> Version | None:
    try:
        parsed = parse_wheel_filename(filename) if filename.endswith(".whl") else parse_sdist_filename(filename)
    except (InvalidWheelFilename, InvalidSdistFilename, ValueError):
        return None
    return parse_version(str(parsed[1])) if parsed[0] == name else None


def _preference(link: Link) -> tuple[bool, ...]:
    """Any wheel has the same API. Take a pure one, or else the one that most installs would get."""
    name = link.filename
    is_usual = "linux" in name and "x86_64" in name
    return link.yank_reason is None, link.is_wheel, "-any." in name, "py2-" not in name, "-cp3" in name, is_usual


def _archive(link: Link, index: PackageIndex) -> Archive:
    hashes = {algorithm: str(value) for algorithm, value in (link.hashes or {}).items()}
    if link.hash_name and link.hash:
        hashes[link.hash_name] = link.hash
    return Archive(link.url_without_fragment, index, hashes)
