"""Which package index may be asked about a name, and what it has said of that name's versions."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from docshelf_core.digests import digest
from docshelf_core.errors import AccessDenied, OutOfTime, SourceError, StoreError
from docshelf_core.job import Job
from docshelf_core.options import IndexSetting
from docshelf_core.project.trust import Grant, Trust, index_grant
from docshelf_core.settings import RETENTION_SECONDS
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.packages.downloads import Downloads, newest
from docshelf_core.sources.packages.ecosystem import ECOSYSTEMS, Ecosystem, PackageIndex, ecosystem_named

_RECORD_PREFIX = "package-versions/1/"
_CLOCK_SLACK_SECONDS = 60
_MOST_VERSIONS = 5000  # They are stored in a record, which has a limit on its size.


class KnownVersions(NamedTuple):
    """What an index last said of a package."""

    versions: list[str]  # The lowest is first. There are none if the index has no such package.
    newest: str
    checked_at: float


class Indexes:
    """The one way to an ecosystem's indexes, which keeps the rules about what may be asked."""

    def __init__(self, ecosystem: Ecosystem, context: SourceContext) -> None:
        self._ecosystem = ecosystem
        self._context = context

    def allowed_for(self, name: str) -> list[PackageIndex]:
        """Raises SourceError, with the reason, if no index may be asked about this package."""
        ecosystem, context = self._ecosystem, self._context
        if not context.options.package_downloads:
            raise SourceError("Downloads of packages are off (`package_downloads = false`)", "file")
        in_use = ecosystem.installed(context.project, name) or ecosystem.locked(context.project, name)
        if in_use and in_use.is_local:
            raise SourceError(f"{name} comes from a path, Git or a workspace, so no index is asked about it", "file")
        registry = context.options.registry(ecosystem.name)
        if registry:
            return [_configured_index(registry)]
        indexes = ecosystem.indexes(context.project, name)
        if not indexes:
            raise SourceError(f"No {ecosystem.name} index is set: {ecosystem.index_advice}", "file")
        trust = Trust(context.settings, context.project)
        for index in indexes:
            if index.authorization and context.settings.public:
                raise SourceError(f"This server is public, so it does not use its {ecosystem.name} credentials", "file")
            if index.found_in:
                trust.require(_grant(index), f"The project's {index.found_in.name}")
        return indexes

    def origin(self, name: str) -> str:
        return origin_key(self.allowed_for(name))

    def downloads(self, job: Job) -> Downloads:
        return Downloads(self._ecosystem, self.allowed_for, self._context, job)

    def remembered(self, name: str) -> KnownVersions | None:
        with suppress(StoreError, ValueError, TypeError):
            record = self._context.stores.records.get(self._record_key(name))
            known = KnownVersions(*json.loads(record.value)) if record else None
            if known and known.checked_at > time.time() + _CLOCK_SLACK_SECONDS:
                return known._replace(checked_at=0)  # It was written with a wrong clock.
            return known
        return None

    def refresh(self, name: str, job: Job) -> KnownVersions:
        """Ask the index for a package's versions."""
        job.admit_download()
        with self.downloads(job) as downloads:
            releases = downloads.releases(name)
        earlier = None if releases else self.remembered(name)
        if earlier and earlier.versions:
            raise SourceError(f"The index listed {name} before, and now lists no release of it", "unreachable")
        latest = newest(releases)
        versions = [str(release.version) for release in releases[-_MOST_VERSIONS:]]
        known = KnownVersions(versions, str(latest.version) if latest else "", time.time())
        with suppress(StoreError):
            value = json.dumps(known).encode()
            self._context.stores.records.put(self._record_key(name), value, time.time() + RETENTION_SECONDS)
        return known

    def _record_key(self, name: str) -> str:
        return _RECORD_PREFIX + digest((self._ecosystem.name, name, self.origin(name)))


def origin_key(indexes: list[PackageIndex]) -> str:
    """Stands for a package's indexes in a key. What a credential fetched is found only with that credential."""
    return digest([(index.url, index.authorization) for index in indexes])


def is_outage(error: SourceError) -> bool:
    """Whether the same request may succeed later."""
    return isinstance(error, OutOfTime) or error.kind == "unreachable"


def index_grants(project: Path) -> list[Grant]:
    """What `docshelf trust` must allow before the indexes that a project's own files name are asked."""
    return [_grant(index) for name in ECOSYSTEMS for index in ecosystem_named(name).found_indexes(project)]


def _grant(index: PackageIndex) -> Grant:
    if index.variables or not index.authorization:
        return index_grant(index.url, index.variables)
    return index_grant(index.url, "a credential")._replace(hidden=index.authorization)


def _configured_index(registry: IndexSetting) -> PackageIndex:
    variable = registry.authorization_from_env
    authorization = os.environ.get(variable, "").strip() if variable else ""
    if variable and not authorization:
        raise AccessDenied(f"Set the environment variable {variable}: it holds the index's Authorization header")
    return PackageIndex(registry.url.rstrip("/") + "/", authorization)
