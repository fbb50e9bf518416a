"""Installing and building while a person watches: one failure is reported, and the rest goes on."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from docshelf.cli import output
from docshelf.cli.exit_codes import FAILED, exit_code
from docshelf.cli.progress import shown
from docshelf.toolkit.provenance import moment
from docshelf.tools.install_docset import describe
from docshelf_core.errors import DocshelfError, SourceError
from docshelf_core.job import Job
from docshelf_core.packs.store import IndexedSource
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source
from docshelf_core.sources.devdocs.manager import InstallOutcome

T = TypeVar("T")
_SECONDS = 6 * 3600


class Builds:
    """Installs and builds sources for a command, reports each, and keeps the exit code."""

    def __init__(self, runtime: Runtime, fresh_seconds: float) -> None:
        self.runtime = runtime
        self.job = replace(Job.lasting(_SECONDS, fresh_seconds), patient=True)
        self.exit_code = 0

    def fail(self, name: str, reason: object) -> None:
        self.exit_code = max(self.exit_code, exit_code(reason) if isinstance(reason, Exception) else FAILED)
        output.complain(f"{name}: {reason}")

    def attempt(self, name: str, work: Callable[[Job], T]) -> T | None:
        try:
            with shown(self.job, name) as job:
                return work(job)
        except DocshelfError as error:
            self.fail(name, error)
            return None

    def install(self, names: Iterable[str]) -> list[Source]:
        outcomes = (self.attempt(name, partial(self.runtime.docsets.install, name)) for name in names)
        return self.report_installs(filter(None, outcomes))

    def report_installs(self, outcomes: Iterable[InstallOutcome]) -> list[Source]:
        """Returns the docsets that can be used."""
        sources: list[Source] = []
        for outcome in outcomes:
            if outcome.source is None:
                self.fail(outcome.name, outcome.problem)
                continue
            sources.append(outcome.source)
            output.say(describe(outcome))
            if outcome.problem:
                self.fail(outcome.name, f"could not ask DevDocs for a newer release: {outcome.problem}")
        return sources

    def build(self, source: Source) -> IndexedSource | None:
        """Its lexical pack, and what that lacks."""
        if (indexed := self.attempt(source.id, partial(self.runtime.packs.build, source))) is None:
            return None
        output.say(f"{source.id}: {output.counted(indexed.pack.page_count, 'page')}")
        if indexed.stale:
            self.fail(source.id, f"stale, last confirmed {moment(indexed.head.checked_at)}: {indexed.stale}")
        if indexed.unsaved:
            self.fail(source.id, indexed.unsaved)
        for missing in indexed.pack.missing:
            if missing.kind == "unreachable":
                self.fail(source.id, missing.reason)
            else:  # A dead link is the site's to mend, and another sync would not help.
                output.complain(f"{source.id}: {missing.reason}")
        return indexed

    def merge(self, head_keys: Sequence[str]) -> None:
        """Merge many packs, if that is due."""
        if count := self.attempt("merge", partial(self.runtime.merger.merge, head_keys)):
            output.say(f"Merged {count} sources into one index.")

    def embed(self, indexed_sources: Sequence[IndexedSource], is_mine: Callable[[IndexedSource], bool] = bool) -> None:
        """One vector a page for every source, and then the vectors of their chunks."""
        is_unfinished = partial(self.runtime.semantic.is_unfinished, verify=True)
        due = [indexed for indexed in indexed_sources if not indexed.unsaved and is_unfinished(indexed)]
        if not (due and self._has_model()):
            return
        add_vectors = self.runtime.builder.add_vectors
        with_pages = [
            self.attempt(indexed.source.id, partial(add_vectors, indexed, pages_only=True))
            for indexed in filter(is_mine, due)
        ]
        for indexed in filter(is_mine, filter(None, with_pages)):
            if self.attempt(indexed.source.id, partial(add_vectors, indexed)):
                output.say(f"{indexed.source.id}: vectors built")

    def embed_later(self, indexed_sources: Iterable[IndexedSource | None]) -> None:
        if due := [indexed.source for indexed in indexed_sources if indexed and self.runtime.semantic.is_due(indexed)]:
            self.runtime.packs.build_later(due)
            output.say("Search works now. Vectors for search by meaning are being built in the background.")

    def _has_model(self) -> bool:
        if not output.is_terminal(sys.stderr):
            os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        try:
            self.runtime.semantic.files.obtain()
        except SourceError as error:
            output.complain(f"warning: {error}. Until then, search is by words only.")
            return False
        return bool(self.attempt("model", lambda _: self.runtime.semantic.files.paths()))
