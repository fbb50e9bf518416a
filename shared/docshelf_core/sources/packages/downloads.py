"""Everything that is asked of a package index: lists of releases, and archives checked against their hashes."""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Self
from urllib.parse import unquote, urlsplit

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.access import Access, is_private_host, origin_of
from docshelf_core.fetch.response import Response
from docshelf_core.job import Job
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.packages.ecosystem import Archive, Ecosystem, PackageIndex, Release

MAX_ARCHIVES = 25  # One build downloads the package, and the dependencies that its API draws on.
MAX_LISTING_BYTES = 100_000_000
_HASHES = ("sha512", "sha384", "sha256", "sha224", "sha1", "md5")  # The strongest is first.


class Downloads:
    """The requests of one build. What it unpacks is deleted when it is closed.

    Methods raise SourceError. For a dependency, catch it and add a note, but let OutOfTime pass.
    """

    def __init__(
        self, ecosystem: Ecosystem, indexes_for: Callable[[str], list[PackageIndex]], context: SourceContext, job: Job
    ) -> None:
        """`indexes_for` gives the indexes that may be asked about a package, and raises if none may."""
        self.job = job
        self._ecosystem = ecosystem
        self._indexes_for = indexes_for
        self._fetcher = context.fetcher
        self._blob_cache = context.blob_cache
        self._releases: dict[str, list[Release]] = {}
        self._unpacked = 0
        self._workspaces = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workspaces.close()

    def releases(self, name: str) -> list[Release]:
        """A package's versions in the first index that has it, lowest first. Empty if none has it."""
        if name not in self._releases:
            self._releases[name] = sorted(self._first_listing(name), key=lambda release: release.version)
        return self._releases[name]

    def get(self, url: str, index: PackageIndex, accept: str) -> Response:
        """One of an index's own documents."""
        return self._fetcher.get(url, _access(index, url), self.job, MAX_LISTING_BYTES, headers={"Accept": accept})

    def new_folder(self) -> Path:
        """An empty folder in the cache's scratch space, which is cleared even if this process is killed."""
        folder = self._workspaces.enter_context(self._blob_cache.workspace()).resolve() / "files"
        folder.mkdir()
        return folder

    def unpack(self, archive: Archive, wanted: Callable[[str], bool]) -> Path:
        """A new folder with the archive's `wanted` files, which are given by their paths inside it."""
        from docshelf_core.sources.packages import archives

        name = unquote(urlsplit(archive.url).path.rpartition("/")[2])
        if self._unpacked >= MAX_ARCHIVES:
            raise SourceError(
                f"{one_line(name)} was not read: a build downloads at most {MAX_ARCHIVES} archives", "file"
            )
        self._unpacked += 1
        folder = self.new_folder()
        access = _access(archive.index, archive.url, has_hash=any(each in archive.hashes for each in _HASHES))
        with tempfile.TemporaryFile(dir=folder.parent) as file:
            self._fetcher.download(archive.url, access, self.job, file, archives.MAX_ARCHIVE_BYTES)
            _check_hash(file, archive, name)
            archives.unpack(file, name, folder, wanted, self.job)
        return folder

    def _first_listing(self, name: str) -> list[Release]:
        for index in self._indexes_for(name):
            try:
                releases = self._ecosystem.releases(name, index, self)
            except SourceError as error:
                if error.status != 404:
                    raise
            else:
                if releases:
                    return releases
        return []


def newest(releases: list[Release]) -> Release | None:
    """The release that an installer would pick from these."""

    def preference(release: Release) -> tuple[object, ...]:
        return release.is_latest, not release.is_withdrawn, not release.version.is_prerelease, release.version

    return max(releases, key=preference, default=None)


def _check_hash(file: IO[bytes], archive: Archive, name: str) -> None:
    """Some private indexes give no hashes. Installers accept their files, and so does this."""
    algorithm = next((each for each in _HASHES if each in archive.hashes), None)
    if algorithm:
        file.seek(0)
        digest = hashlib.file_digest(file, algorithm).hexdigest()  # type: ignore[call-overload]
        if digest != archive.hashes[algorithm].lower():
            raise SourceError(f"{one_line(name)} does not match the {algorithm} hash that its index gives", "file")


def _is_private(origin: str) -> bool:
    return bool(origin) and is_private_host(urlsplit(origin).hostname or "")


def _access(index: PackageIndex, url: str, *, has_hash: bool = False) -> Access:
    """What may be fetched for an index. Its credential goes only to its own origin, and redirects only to public hosts.

    An index may keep its files on another HTTPS host, whose name a company's network may resolve to a private cache.
    That is allowed for a file with a hash, because nothing else from there would be accepted. An index at a literal
    private address may name any host.
    """
    origin, file_origin = origin_of(index.url), origin_of(url)
    origins = {origin}
    is_named_host = file_origin.startswith("https:") and not _is_private(file_origin)
    if _is_private(origin) or (is_named_host and has_hash):
        origins.add(file_origin)
    secrets = {"Authorization": index.authorization} if index.authorization else {}
    return Access(frozenset(origins), secret_origin=origin, setting="", secret_values=secrets, any_public_https=True)
