"""The one list of sources: those that the configuration describes, and those that are named at run time."""

import copy
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from docshelf_core.config.schema import Config
from docshelf_core.errors import BadInput, SourceError, StoreError
from docshelf_core.job import Job
from docshelf_core.sources.base import Finder, Listed, Source
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.kinds import KINDS, finder_class

_LEFT_OUT = "untrusted"  # In place of the kind of a source that awaits `docshelf trust`.


class Unavailable(NamedTuple):
    """Something that the project lists, and that is not a source yet."""

    name: str
    kind: str
    reason: str  # Empty if it only awaits its first use.
    is_lasting: bool = False  # It is no outage, so no retry will help.


class ProjectSources(NamedTuple):
    """What a search covers when it names no source."""

    sources: list[Source]
    unavailable: list[Unavailable]


class Registry:
    """Gives each source of one configuration under an id of its own.

    A configured source keeps its id. Another source with that id becomes `kind:id`, such as `docset:git`.
    """

    def __init__(self, config: Config, context: SourceContext) -> None:
        self.config, self.context = config, context
        self.configured = [spec.open(context) for spec in config.sources]
        self._by_id = {source.id: source for source in self.configured}
        self._renamed: WeakKeyDictionary[Source, Source] = WeakKeyDictionary()

    @cached_property
    def _finders(self) -> dict[str, Finder]:
        return {name: self.context.shared(finder_class(name)) for name, kind in KINDS.items() if kind.finder}

    def listed(self, job: Job | None = None, *, update: bool = False) -> ProjectSources:
        """With a job, it installs what is listed and missing. With `update`, it also looks for newer releases."""
        left_out = [Unavailable(name, _LEFT_OUT, reason, True) for name, reason in self.config.left_out.items()]
        found = ProjectSources(list(self.configured), left_out)
        for kind, finder in self._finders.items():
            try:
                listed = finder.update(job) if job and update else finder.listed(job)
            except StoreError as error:
                if not found.sources:
                    raise
                listed = Listed([], {f"installed {kind}s": str(error)})
            found.sources.extend(map(self._with_free_id, listed.sources))
            for name, reason in listed.failures.items():
                found.unavailable.append(Unavailable(name, kind, reason, name in listed.lasting))
        return found

    def find(self, name: str, job: Job) -> Source | None:
        """The source that a caller means by a name, in any letter case. The project's own come first."""
        if source := self._by_id.get(name.strip().lower()):
            return source
        if reason := self.config.left_out.get(name.strip().lower()):
            raise BadInput(f"{name.strip().lower()}: {reason}")
        if source := self._find_unconfigured(name, job):
            return source
        for finder in self._finders.values():
            if source := finder.find_elsewhere(name.strip()):
                return self._with_free_id(source)
        return None

    def hidden_by(self, source: Source, job: Job) -> Source | None:
        """The docset or package that a configured source's id would name if that source did not have it."""
        if source.configuration is None:
            return None
        try:
            return self._find_unconfigured(source.id, job)
        except (BadInput, SourceError):  # The name is ambiguous there, or that source cannot be had.
            return None

    def owner_of(self, address: str, job: Job) -> Source | None:
        """The source of a whole page address that no configured source has, such as a package's."""
        for finder in self._finders.values():
            if source := finder.owner_of(address, job):
                return self._with_free_id(source)
        return None

    def guides_of(self, source: Source) -> list[Source]:
        """The configured sources that hold a package's guides."""
        ecosystem, _, rest = source.id.partition(":")
        package = f"{ecosystem}:{rest[:1]}{rest[1:].partition('@')[0]}"  # An npm scope starts with an @ too.
        specs = zip(self.config.sources, self.configured, strict=True)
        return [guides for spec, guides in specs if spec.package.lower() == package.lower()]

    def _find_unconfigured(self, name: str, job: Job) -> Source | None:
        for finder in self._finders.values():
            if source := finder.find(name.strip(), job):
                return self._with_free_id(source)
        return None

    def _with_free_id(self, source: Source) -> Source:
        if source.id not in self._by_id:
            return source
        if source not in self._renamed:
            self._renamed[source] = copy.copy(source)
            self._renamed[source].id = f"{source.spec.kind}:{source.id}"
        return self._renamed[source]
