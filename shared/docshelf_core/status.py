"""How each source stands in the cache, found without a request to its origin."""

import time
from dataclasses import dataclass, replace
from typing import Literal

from docshelf_core.build.freshness import is_current
from docshelf_core.errors import StoreError
from docshelf_core.packs.heads import FailedAttempt
from docshelf_core.packs.store import IndexedSource
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source

# A source that is "due" is checked again at its next use. A "stale" one was checked, and could not be confirmed.
# A "failed" one has nothing to serve.
State = Literal["fresh", "due", "stale", "indexing", "not built", "failed"]


@dataclass(frozen=True)
class SourceStatus:
    """One row of `docshelf status`."""

    id: str
    name: str
    kind: str
    place: str  # An address, or a folder on this machine.
    state: State = "not built"
    pages: int = 0
    size: int = 0  # In characters of text.
    checked_at: float | None = None
    has_vectors: bool = False
    problems: tuple[str, ...] = ()  # What its pack lacks, such as dead links.
    error: str = ""  # Why the last refresh failed, unless one has succeeded since.
    error_at: float | None = None
    version: str = ""


def source_statuses(runtime: Runtime) -> list[SourceStatus]:
    """The project's sources, and then what it lists that is not a source yet."""
    sources, unavailable = runtime.registry.listed()
    held = zip(sources, runtime.packs.reload_many(sources), strict=True)
    statuses = [_status(runtime, source, indexed) for source, indexed in held]
    for name, kind, reason, _ in unavailable:
        statuses.append(SourceStatus(name, name, kind, "", problems=(reason,) if reason else ()))
    return statuses


def identity(source: Source) -> SourceStatus:
    """The part of a status that needs no look at the cache."""
    return SourceStatus(
        source.id, source.name, source.spec.kind, source.location or source.root, version=source.version
    )


def _status(runtime: Runtime, source: Source, indexed: IndexedSource | None) -> SourceStatus:
    status = identity(source)
    try:
        failure = runtime.packs.last_failure(source, indexed)
    except StoreError as error:
        failure = FailedAttempt(time.time(), str(error))
    if indexed and indexed.head.refused:
        return replace(status, state="failed", error=indexed.head.refused, error_at=failure.at if failure else None)
    is_fresh = indexed is not None and is_current(indexed, runtime.job(0))
    if failure and failure.ending == "unfinished":
        status = replace(status, state="indexing")
    elif failure and (source.expires or not is_fresh):
        status = replace(status, state="failed", error_at=failure.at, error=failure.message)
    if indexed is None:
        return status
    semantic = runtime.semantic
    return replace(
        status,
        state="stale" if status.error else _state(indexed, is_fresh),
        pages=indexed.pack.page_count,
        size=indexed.pack.characters,
        checked_at=indexed.checked_at if is_fresh else indexed.head.checked_at,
        has_vectors=semantic.enabled and bool(indexed.head.vectors) and not semantic.is_due(indexed),
        problems=tuple(missing.reason for missing in indexed.pack.missing),
    )


def _state(indexed: IndexedSource, is_fresh: bool) -> State:
    if indexed.head.partial:
        return "indexing"
    if indexed.stale:
        return "stale"
    return "fresh" if is_fresh else "due"
