"""How each source stands in the cache, found without a request to its site."""

import time
from dataclasses import dataclass, replace
from typing import Literal

from docshelf_core.errors import StoreError
from docshelf_core.packs.store import IndexedSource
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source

# "due" is checked again at its next use; "stale" was, and could not be confirmed; "failed" has nothing to serve.
State = Literal["fresh", "due", "stale", "indexing", "not built", "failed"]


@dataclass(frozen=True)
class SourceStatus:
    id: str
    name: str
    kind: str
    place: str  # an address, or a folder on this machine
    state: State = "not built"
    pages: int = 0
    size: int = 0  # characters of text
    checked_at: float | None = None
    has_vectors: bool = False
    problems: tuple[str, ...] = ()  # what its pack lacks
    error: str = ""  # why the last refresh failed, unless one has succeeded since
    error_at: float | None = None


def source_statuses(runtime: Runtime) -> list[SourceStatus]:
    """The sources, then the docsets that the configuration lists and that are not installed yet."""
    try:
        sources, pending = runtime.sources(), runtime.docsets.pending()
    except StoreError:
        if not runtime.configured:
            raise
        sources, pending = runtime.configured, []  # each of them reports the store's error
    statuses = [_status(runtime, source) for source in sources]
    return statuses + [SourceStatus(name, name, "docset", "") for name in pending]


def _status(runtime: Runtime, source: Source) -> SourceStatus:
    status = identity(source)
    indexed = runtime.packs.reload(source)
    try:
        failure = runtime.packs.pack_store.heads.last_error(source)
    except StoreError as error:
        failure = time.time(), str(error)
    if failure and (indexed is None or not _has_recovered(indexed, failure[0])):
        status = replace(status, state="failed", error_at=failure[0], error=failure[1])
    if indexed is None:
        return status
    semantic = runtime.semantic
    return replace(
        status,
        state="stale" if status.error or indexed.stale else _state(indexed, runtime.settings.fresh_seconds),
        pages=indexed.pack.page_count,
        size=indexed.pack.characters,
        checked_at=time.time() if source.is_watched and _is_unchanged(indexed) else indexed.head.checked_at,
        has_vectors=semantic.enabled and bool(indexed.head.vectors) and not semantic.is_due(indexed),
        problems=tuple(problem.reason for problem in indexed.pack.missing),
    )


def identity(source: Source) -> SourceStatus:
    kind = source.configuration.kind if source.configuration else "docset"
    return SourceStatus(source.id, source.name, kind, source.location or source.root)


def _is_unchanged(indexed: IndexedSource) -> bool:
    return indexed.head.fingerprint == indexed.source.fingerprint()


def _has_recovered(indexed: IndexedSource, failed_at: float) -> bool:
    if indexed.source.expires or indexed.head.partial:
        return indexed.head.checked_at > failed_at
    return indexed.head.checked_at > failed_at or _is_unchanged(indexed)


def _state(indexed: IndexedSource, fresh_seconds: int) -> State:
    if indexed.head.partial:
        return "indexing"
    expired = indexed.source.expires and indexed.head.checked_at < time.time() - fresh_seconds
    return "due" if expired or not _is_unchanged(indexed) else "fresh"
