"""From a package's name to a source: which ecosystem, which version, and from where."""

import re
import time
from typing import NamedTuple
from urllib.parse import unquote

from docshelf_core.errors import BadInput, DocshelfError, SourceError, one_line
from docshelf_core.job import Job
from docshelf_core.sources.base import Finder, Listed, Source
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.packages.ecosystem import ECOSYSTEMS, Ecosystem, InstalledPackage, ecosystem_named
from docshelf_core.sources.packages.indexes import Indexes, KnownVersions, is_outage, origin_key
from docshelf_core.sources.packages.source import Choice, PackageSource, PackageSpec, unknown_version
from docshelf_core.versions import parse_version

_PREFIXES = "|".join(ECOSYSTEMS)
_NAME = re.compile(rf"(?:(?P<ecosystem>{_PREFIXES}): *)?(?P<name>@?[^@]*?)(?:(?:@|==)(?P<version>.*))?", re.IGNORECASE)
_ADDRESS = re.compile(rf"({_PREFIXES})://((?:@[^/@]+/)?[^/@]+)(?:@([^/#]+))?(?:[/#]|$)", re.IGNORECASE)
_RECHECK_SECONDS = 60  # An index is asked again this soon about a version that it did not have.
_REFRESH_SECONDS = 2  # A caller waits this long for the newest version, if an older answer is at hand.
_LISTING_SECONDS = 8  # It waits this long for that of a dependency that is neither installed nor locked.
_REST_PER_FAILURE = 10  # After an outage an index is left alone for this many times what the failure took.
_LONGEST_REST_SECONDS = 30
_MORE_RESTS_WITH_ANSWER = 20  # A caller who has an older answer leaves it alone this many times as long.
_MOST_SOURCES = 2000


class _Wanted(NamedTuple):
    ecosystem: Ecosystem
    name: str
    version: str = ""

    def __str__(self) -> str:
        return f"{self.ecosystem.name}:{self.name}" + (f"@{self.version}" if self.version else "")


class PackageFinder(Finder):
    """Finds `pypi:NAME`, `npm:NAME@VERSION`, and bare names of the project's own packages.

    A bare name may be any word, or a private package's name, so it never leads to a request unless the configuration
    lists that package.
    """

    def __init__(self, context: SourceContext) -> None:
        self._context = context
        self._project = context.project
        self._sources: dict[PackageSpec, PackageSource] = {}
        # For each `Indexes.origin` that failed: when, how long to leave it alone, and why.
        self._outages: dict[str, tuple[float, float, str]] = {}
        # Each is kept with the project's state at the time.
        self._in_use: dict[_Wanted, tuple[object, PackageSource]] = {}

    def listed(self, job: Job | None) -> Listed:
        sources: dict[str, Source] = {}
        wanted, failures = self._listed_names()
        lasting = set(failures)
        states = {
            ecosystem: ecosystem.project_state(self._project) for ecosystem in {each.ecosystem for each in wanted}
        }
        for each in wanted:
            state, source = self._in_use.get(each, (None, None))
            try:
                if source is None or state is None or state != states[each.ecosystem]:
                    source = self.package(*each, job and (job if job.patient else job.within(_LISTING_SECONDS)))
                    if source.spec.choice in {"installed", "locked"}:
                        self._in_use[each] = (states[each.ecosystem], source)
                sources[source.id] = source
            except (BadInput, SourceError) as error:
                failures[str(each)] = str(error)
                if isinstance(error, BadInput) or not is_outage(error):
                    lasting.add(str(each))
        return Listed(list(sources.values()), failures, lasting)

    def find(self, name: str, job: Job) -> Source | None:
        parts = _NAME.fullmatch(name.strip())
        if parts is None:
            return None
        wanted = _with_ecosystem(parts) if parts["ecosystem"] else self._in_project(parts)
        if wanted is None:
            return None
        # A version in the configuration is the one in use. On AWS nothing else can say which that is.
        for each in reversed(self._listed_names()[0]):
            if (each.ecosystem, each.name) == (wanted.ecosystem, wanted.name):
                return self.package(each.ecosystem, each.name, wanted.version or each.version, job)
        if parts["ecosystem"]:
            return self.package(*wanted, job)
        installed = self._installed(wanted)
        if installed is None:
            raise BadInput(f'{wanted} is not installed. Name the source "{wanted}" to let docshelf download it')
        return self._from_disk(wanted, installed, may_ask_index=False)

    def owner_of(self, address: str, job: Job) -> Source | None:
        parts = _ADDRESS.match(unquote(address.strip()))
        if parts is None:
            return None
        ecosystem = ecosystem_named(parts[1].lower())
        name = ecosystem.normalize(parts[2])
        if name is None:
            return None
        version = parts[3] or ""
        in_use = ecosystem.installed(self._project, name) or ecosystem.locked(self._project, name)
        if in_use and in_use.version == version:
            version = ""
        return self.package(ecosystem, name, version, job)

    def package(self, ecosystem: Ecosystem, name: str, version: str, job: Job | None) -> PackageSource:
        """A package at a version. Without one: the installed version, else the locked one, else the newest.

        Without a job it sends no request.
        """
        if version.lower() == "latest":
            newest, choice = self._newest(_Wanted(ecosystem, name), job)
            spec = self.package(ecosystem, name, newest, job).spec
            return self._open(spec.model_copy(update={"choice": choice}) if spec.choice == "requested" else spec)
        wanted = _Wanted(ecosystem, name, version)
        installed = self._installed(wanted)
        if installed:
            return self._from_disk(wanted, installed)
        locked = ecosystem.locked(self._project, name)
        try:
            if locked and locked.version and (not version or _is_same(ecosystem, version, locked.version)):
                return self._from_index(wanted, locked.version, "locked")
            if version:
                return self._from_index(wanted, self._listed_version(wanted, job), "requested")
            return self._from_index(wanted, *self._newest(wanted, job))
        except SourceError as error:
            raise SourceError(f"{one_line(wanted)} is not installed. {error}", error.kind, error.status) from None

    def to_compare(self, ecosystem: Ecosystem, name: str, version: str, job: Job) -> PackageSource:
        """One end of a range of versions, where a series such as "2.x" stands for its last release."""
        series = parse_version(version)
        if series and series.is_series:
            known = map(ecosystem.parse_version, self._refresh(_Wanted(ecosystem, name), job).versions)
            in_series = [each for each in known if each and series.covers(each) and not each.is_prerelease]
            version = str(max(in_series, default=version))
        spec = self.package(ecosystem, name, version, job).spec
        return self._open(spec.model_copy(update={"waits_for_manual": True}))

    def _listed_names(self) -> tuple[list[_Wanted], dict[str, str]]:
        """What `packages` in the configuration stands for, and why any name in it does not stand for a package."""
        options = self._context.options
        wanted: list[_Wanted] = []
        failures = {}
        if options.serves_dependencies:
            for ecosystem in map(ecosystem_named, ECOSYSTEMS):
                wanted += (_Wanted(ecosystem, name) for name in ecosystem.direct_dependencies(self._project))
        for name in options.named_packages:
            try:
                wanted.append(self._configured(name))
            except DocshelfError as error:
                failures[name] = str(error)
        return wanted, failures

    def _configured(self, name: str) -> _Wanted:
        parts = _NAME.fullmatch(name)
        if parts and parts["ecosystem"]:
            return _with_ecosystem(parts)
        wanted = self._used_by_project(parts) if parts else []
        if len(wanted) != 1:
            raise BadInput(f"Write {' or '.join(f'{each}:{name}' for each in ECOSYSTEMS)} in `packages`")
        return wanted[0]

    def _in_project(self, parts: re.Match[str]) -> _Wanted | None:
        """The package that a bare name means. One that the project asks for comes before a dependency's dependency."""
        used = self._used_by_project(parts)
        listed = self._listed_names()[0]
        named = [each for each in used if each.name in each.ecosystem.direct_dependencies(self._project)]
        named += [each for each in listed if each.name == each.ecosystem.normalize(parts["name"])]
        found = {each.ecosystem: each._replace(version=parts["version"] or "") for each in named or used}
        if len(found) > 1:
            raise BadInput(f"{one_line(parts[0])} could be {' or '.join(map(str, found.values()))}; name one of those")
        return next(iter(found.values()), None)

    def _used_by_project(self, parts: re.Match[str]) -> list[_Wanted]:
        used = []
        for ecosystem in map(ecosystem_named, ECOSYSTEMS):
            name = ecosystem.normalize(parts["name"])
            if name and (
                ecosystem.installed(self._project, name) or name in ecosystem.direct_dependencies(self._project)
            ):
                used.append(_Wanted(ecosystem, name, parts["version"] or ""))
        return used

    def _installed(self, wanted: _Wanted) -> InstalledPackage | None:
        installed = wanted.ecosystem.installed(self._project, wanted.name)
        if installed and wanted.version and not _is_same(wanted.ecosystem, wanted.version, installed.version):
            return None
        return installed

    def _listed_version(self, wanted: _Wanted, job: Job | None) -> str:
        """The version as its index spells it. Once an index has listed it, the index is not asked again."""
        indexes = Indexes(wanted.ecosystem, self._context)
        known = indexes.remembered(wanted.name)
        match = _spelling(wanted, known.versions) if known else None
        if match is None and job is None:
            return wanted.version
        if match is None and job and (known is None or known.checked_at < max(job.fresh_after, _recently())):
            known = self._refresh(wanted, job)
            match = _spelling(wanted, known.versions)
        if match is None:
            raise unknown_version(wanted.ecosystem, wanted.name, wanted.version, known.versions if known else [])
        return match

    def _newest(self, wanted: _Wanted, job: Job | None) -> tuple[str, Choice]:
        indexes = Indexes(wanted.ecosystem, self._context)
        known = indexes.remembered(wanted.name)
        if job and known and known.newest and known.checked_at < job.fresh_after:
            try:
                known = self._refresh(wanted, job if job.patient else job.within(_REFRESH_SECONDS), has_answer=True)
            except SourceError as error:
                if not is_outage(error):
                    raise
                return known.newest, "last known"
        elif job and (known is None or (not known.newest and known.checked_at < max(job.fresh_after, _recently()))):
            known = self._refresh(wanted, job)
        if known is None:
            raise SourceError("It is not locked either; `docshelf sync` fetches its newest version", "file")
        if not known.newest:
            raise unknown_version(wanted.ecosystem, wanted.name, "", [])
        return known.newest, "newest"

    def _refresh(self, wanted: _Wanted, job: Job, *, has_answer: bool = False) -> KnownVersions:
        """After an outage, callers get the same error for a while. A project's many packages would each wait for it."""
        indexes = Indexes(wanted.ecosystem, self._context)
        origin = indexes.origin(wanted.name)
        failed_at, rest, reason = self._outages.get(origin, (0, 0, ""))
        if has_answer:
            rest *= _MORE_RESTS_WITH_ANSWER
        began = time.monotonic()
        if began < failed_at + rest and not job.patient:
            raise SourceError(reason, "unreachable")
        try:
            known = indexes.refresh(wanted.name, job)
        except SourceError as error:
            if is_outage(error):
                rest = min((time.monotonic() - began) * _REST_PER_FAILURE, _LONGEST_REST_SECONDS)
                self._outages[origin] = (time.monotonic(), rest, str(error))
            raise
        self._outages.pop(origin, None)
        return known

    def _from_disk(self, wanted: _Wanted, installed: InstalledPackage, *, may_ask_index: bool = True) -> PackageSource:
        spec = PackageSpec(
            ecosystem=wanted.ecosystem.name,
            name=wanted.name,
            version=installed.version,
            choice="installed",
            is_pinned=bool(wanted.version),
            folder=installed.folder,
            importer=installed.importer,
            is_local=installed.is_local,
            may_ask_index=may_ask_index,
        )
        return self._open(spec)

    def _from_index(self, wanted: _Wanted, version: str, choice: Choice) -> PackageSource:
        indexes = Indexes(wanted.ecosystem, self._context).allowed_for(wanted.name)
        if wanted.ecosystem.parse_version(version) is None:
            raise BadInput(f'"{one_line(version)}" is not an exact version of {wanted.name}')
        spec = PackageSpec(
            ecosystem=wanted.ecosystem.name,
            name=wanted.name,
            version=version,
            choice=choice,
            is_pinned=bool(wanted.version),
            origin=origin_key(indexes),
            has_credential=any(index.authorization for index in indexes),
        )
        return self._open(spec)

    def _open(self, spec: PackageSpec) -> PackageSource:
        if len(self._sources) > _MOST_SOURCES:
            self._sources = {}
        return self._sources.get(spec) or self._sources.setdefault(spec, spec.open(self._context))


def _with_ecosystem(parts: re.Match[str]) -> _Wanted:
    ecosystem = ecosystem_named(parts["ecosystem"].lower())
    name = ecosystem.normalize(parts["name"].strip())
    if name is None:
        raise BadInput(f'"{one_line(parts["name"])}" is not the name of a {ecosystem.name} package')
    return _Wanted(ecosystem, name, (parts["version"] or "").strip())


def _is_same(ecosystem: Ecosystem, one: str, other: str) -> bool:
    parsed = ecosystem.parse_version(one)
    return one == other or (parsed is not None and parsed == ecosystem.parse_version(other))


def _spelling(wanted: _Wanted, known: list[str]) -> str | None:
    if wanted.version in known:
        return wanted.version
    return next((version for version in known if _is_same(wanted.ecosystem, wanted.version, version)), None)


def _recently() -> float:
    return time.time() - _RECHECK_SECONDS
