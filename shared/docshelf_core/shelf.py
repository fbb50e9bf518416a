"""All that a tool may call. A shelf lasts one call, and knows afterwards whether the answer may be cached."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Self

from docshelf_core.errors import BadInput, SourceError, StoreError, one_line
from docshelf_core.history.recorder import SourceHistory
from docshelf_core.job import Job
from docshelf_core.packs.store import Failure, IndexedSource, Opened
from docshelf_core.reader import Reader, Reading
from docshelf_core.registry import ProjectSources, Unavailable
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source
from docshelf_core.sources.devdocs.manager import Docsets

ALL = "all"
_CHANGING_SECONDS = 60  # A cache in front may hide an edit to a folder, or an install, for this long.
_PINNED_SECONDS = 86400
_NAMES_SHOWN = 30


class Shelf:
    """Resolves names and references for one call, and opens the sources that they mean."""

    def __init__(self, runtime: Runtime, job: Job) -> None:
        self._runtime, self._registry, self._packs = runtime, runtime.registry, runtime.packs
        self.config, self.job, self.semantic = self._registry.config, job, runtime.semantic
        self.complete = True  # Nothing that was used was stale, partial or missing.
        self.fresh_until = math.inf  # When the first thing that was used expires.
        self._unavailable: list[Failure] = []
        self._admitted: set[str] = set()  # The keys of the sources whose builds this call has been charged for.

    def within(self, seconds: float) -> Self:
        """Another shelf, for a side task that may take only this long."""
        return type(self)(self._runtime, self.job.within(seconds))

    # Naming sources.

    @cached_property
    def listed(self) -> ProjectSources:
        """The project's sources. What it lists is installed on first use."""
        return self._registry.listed(self.job)

    def sources(self, names: str | Sequence[str] = ALL) -> list[Source]:
        """The sources of these names, each followed by any site that holds its guides. `all` means the project's."""
        found: list[Source] = []
        for name in ([names] if isinstance(names, str) else names) or [ALL]:
            if name.strip().lower() in {ALL, ""}:
                found += self._every_source()
            else:
                found += self._with_guides(self._registry.find(name, self.job) or self._listed_source(name))
        return list(dict.fromkeys(found))

    def namesakes(self, name: str) -> list[Source]:
        """Every source that a name fits, such as a folder and a docset that are both called `git`. It may be none."""
        source = self._registry.find(name, self.job)
        if source is None or source.configuration:
            self._registry.listed(self.job)  # This installs a listed docset of that name.
            source = source or self._registry.find(name, self.job)
        if source is None:
            return []
        hidden = self._registry.hidden_by(source, self.job)
        return [source, hidden] if hidden else [source]

    def _with_guides(self, source: Source) -> list[Source]:
        """A site that holds a package's guides often has the package's name as its id. That name means both."""
        if source.configuration and source.configuration.package:
            package = self._registry.hidden_by(source, self.job)
            if package and source in self._registry.guides_of(package):
                source = package
        return [source, *self._registry.guides_of(source)]

    def _every_source(self) -> list[Source]:
        sources, unavailable = self.listed
        self._unavailable = list(map(_as_failure, unavailable))
        if not sources and self._unavailable:
            raise _nothing_loaded(self._unavailable)
        if not sources:
            raise BadInput(
                "No documentation is set up: name a package as source, such as pypi:httpx or npm:zod; "
                "call install_docset; or run `docshelf add URL_OR_FOLDER`."
            )
        return sources

    def _listed_source(self, name: str) -> Source:
        """A source that exists once the project's list has been installed."""
        sources, unavailable = self.listed
        if source := self._registry.find(name, self.job):
            return source
        for each in unavailable:
            if each.name.lower() == name.strip().lower() or each.name.startswith("installed "):
                raise _nothing_loaded([_as_failure(each)])
        raise unknown_source(name, [ALL, *(source.id for source in sources)])

    # Opening them.

    def open(self, sources: Sequence[Source]) -> Opened:
        """The sources' packs. An error only if none can be had, so that an outage never reads as an empty answer."""
        self._admit(sources)
        opened = Opened([], list(self._unavailable))
        for source, result in zip(sources, self._packs.get_or_build(sources, self.job), strict=True):
            if isinstance(result, IndexedSource):
                opened.indexed_sources.append(self._used(result))
                opened.failures.extend(_outages(result))
            else:
                kind = result.kind if isinstance(result, SourceError) else "unreachable"
                opened.failures.append(Failure(source.id, "index", str(result), kind))
        if not opened.indexed_sources:
            raise _nothing_loaded(opened.failures)
        if opened.failures:
            self.complete = False
        return opened

    def held(self, source: Source) -> IndexedSource | None:
        """The source's pack if it has one, however old. Nothing is fetched or built."""
        return self._packs.held(source)

    def outline(self, source: Source) -> IndexedSource | None:
        """A pack with the source's titles and symbols, without waiting for its text. None if it must be opened."""
        # A source that starts with its outline may have to download that, and only `open` bounds the wait.
        if source.expires or source.is_watched or source.outline_first:
            return None
        self._admit([source])
        indexed = self._packs.outline(source, self.job)
        if indexed:
            self._note(source, indexed.checked_at, is_degraded=indexed.head.partial)
        return indexed

    def with_vectors(self, indexed_sources: list[IndexedSource]) -> list[IndexedSource]:
        """The same packs, with any vectors built since they were opened. Those still missing are ordered."""
        if not self.semantic.enabled:
            return indexed_sources
        is_unfinished = self.semantic.is_unfinished
        unfinished = [indexed.source for indexed in indexed_sources if is_unfinished(indexed)]
        if not unfinished:
            return indexed_sources
        newer = self._packs.look_for_vectors(unfinished)
        renewed = []
        for indexed in indexed_sources:
            again = newer.get(indexed.source)
            renewed.append(again if again and again.pack is indexed.pack and not indexed.stale else indexed)
        self._packs.build_later([indexed.source for indexed in renewed if is_unfinished(indexed)])
        return renewed

    def history(self, indexed: IndexedSource) -> SourceHistory:
        return self._runtime.history.of(indexed)

    def record_gap(self, query: str, source_ids: Sequence[str]) -> None:
        """Keep a search that the docs did not answer, if the configuration asks for that."""
        if self.config.record_gaps:
            from docshelf_core.gaps import GapLog

            GapLog(self._runtime.stores, self._runtime.project).record(query, source_ids)

    def _admit(self, sources: Sequence[Source]) -> None:
        """A caller needs permission to start the first build of a source that the project does not list."""
        if self.job.admit_build is None:
            return
        unlisted = [source for source in sources if not source.configuration]
        if len(unlisted) > 1:  # Asking after each one's pack would cost a request.
            listed_keys = {source.key for source in self.listed.sources}
            unlisted = [source for source in unlisted if source.key not in listed_keys]
        for source in unlisted:
            if source.key in self._admitted or self._packs.held(source):
                continue
            if all(each.key != source.key for each in self.listed.sources):
                self.job.admit_build()
                self._admitted.add(source.key)

    def _open_one(self, source: Source) -> IndexedSource:
        self._admit([source])
        (result,) = self._packs.get_or_build([source], self.job)
        if not isinstance(result, IndexedSource):
            raise result
        return self._used(result)

    def _used(self, indexed: IndexedSource) -> IndexedSource:
        self._note(indexed.source, indexed.head.checked_at, is_degraded=bool(indexed.stale) or indexed.head.partial)
        return indexed

    def _note(self, source: Source, checked_at: float, *, is_degraded: bool) -> None:
        if is_degraded:
            self.complete = False
        seconds = self._runtime.settings.fresh_seconds
        if source.expires:
            expiry = checked_at + seconds
        elif source.pinned:
            expiry = time.time() + _PINNED_SECONDS
        else:
            expiry = time.time() + min(seconds, _CHANGING_SECONDS if source.is_watched else seconds)
        self.fresh_until = min(self.fresh_until, expiry)

    # Reading pages.

    @property
    def _reader(self) -> Reader:
        return Reader(self._packs, self.job, self._open_one)

    def read(self, reference: str, sources: Sequence[Source] = ()) -> Reading:
        """The page that a reference names, in any form that a tool prints or a person would type."""
        return self._noted(self._reader.read(reference, sources or self.sources_for(reference)))

    def read_page(self, source: Source, address: str) -> Reading:
        return self._noted(self._reader.read_page(source, address))

    def sources_for(self, reference: str) -> list[Source]:
        """The sources that a page may be in: the project's, or the one that its address names."""
        address = reference.strip().strip("<>")
        if any(address.startswith(source.root) for source in self._registry.configured):
            return self._registry.configured
        if owner := self._registry.owner_of(address, self.job):
            return [owner]
        return self._every_source()

    def locate(self, reference: str, sources: Sequence[Source]) -> list[tuple[Source, str]]:
        """The sources and addresses that a reference may mean, best first."""
        return self._reader.locate(reference, sources)

    def _noted(self, reading: Reading) -> Reading:
        self._note(reading.source, reading.checked_at, is_degraded=bool(reading.stale))
        return reading

    # Installing and removing docsets.

    @property
    def docsets(self) -> Docsets:
        self.expires_soon()
        return self._runtime.docsets

    @property
    def cache_place(self) -> str:
        """Where docsets are kept, in words that this caller may see."""
        is_shared = self._runtime.stores.remote or self.job.public
        return "the shared cache" if is_shared else str(self._runtime.settings.cache_dir)

    def expires_soon(self) -> None:
        """Say that the answer depends on what is installed, which may change at any time."""
        self.fresh_until = min(self.fresh_until, time.time() + _CHANGING_SECONDS)

    def build_later(self, source: Source) -> None:
        """Have the source built in the background, unless its pack is complete."""
        indexed = self._packs.held(source)
        if indexed is None or indexed.head.partial:
            self._admit([source])
            self._packs.build_later([source])

    def remove_pack(self, source: Source) -> None:
        with suppress(StoreError):  # The sweep removes it in time.
            self._packs.remove(source)


def unknown_source(name: str, valid: Sequence[str]) -> BadInput:
    """The error for a name that is no source. Of many sources it lists the nearest."""
    from difflib import get_close_matches

    shown = list(valid)
    if len(valid) > _NAMES_SHOWN:
        nearest = get_close_matches(name[:100].lower(), valid, 5, 0.5)
        shown = list(dict.fromkeys([*nearest, *valid]))[:_NAMES_SHOWN]
        shown.append(f"and {len(valid) - _NAMES_SHOWN} more")
    return BadInput(
        f'Unknown source "{one_line(name)}". Valid sources: {", ".join(shown) or "none"}. '
        "Any package is a source too, as pypi:NAME or npm:NAME."
    )


def _as_failure(unavailable: Unavailable) -> Failure:
    return Failure(unavailable.name, "index", unavailable.reason, "file" if unavailable.is_lasting else "unreachable")


def _outages(indexed: IndexedSource) -> list[Failure]:
    """What a pack lacks for now. Dead links and unreadable files last, so they are for `status` to show."""
    source = indexed.source
    found = [Failure(source.id, *missing[:3]) for missing in indexed.pack.missing if missing.kind == "unreachable"]
    # A source that always starts with its outline says what that lacks in its notes.
    if indexed.head.partial and not source.outline_first:
        found.append(Failure(source.id, "full-text", f"{source.outline_lacks}; retry shortly", "unreachable"))
    return found


def _nothing_loaded(failures: list[Failure]) -> SourceError:
    may_pass = any(failure.kind == "unreachable" for failure in failures)
    reasons = "; ".join(f"{failure.source}: {failure.reason}" for failure in failures[:3])
    more = f"; and {len(failures) - 3} more" if len(failures) > 3 else ""
    advice = "This is an outage, not a gap in the docs: retry shortly."
    if all(failure.reason.endswith("retry shortly") for failure in failures):
        advice = "This is no gap in the docs."  # They are only being built.
    elif not may_pass:
        advice = "This is no gap in the docs, but a retry will not help until the source or its configuration changes."
    message = f"Could not load any requested source ({reasons}{more}). {advice}"
    return SourceError(message, "unreachable" if may_pass else "file")
