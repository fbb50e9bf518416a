"""Whether a pack can be served as it is."""

import time

from docshelf_core.job import Job
from docshelf_core.packs.heads import CLOCK_SLACK_SECONDS
from docshelf_core.packs.store import IndexedSource

RETRY_SECONDS = 30  # A caller repeats a failed attempt after this long.


def is_current(indexed: IndexedSource, job: Job) -> bool:
    """Whether a pack can be served without a look at its source's origin."""
    head = indexed.head
    if head.partial or head.refused or not fits(indexed):
        return False
    if not indexed.source.expires:
        return True
    if head.outdated or not job.fresh_after <= head.checked_at <= time.time() + CLOCK_SLACK_SECONDS:
        return False
    for missing in indexed.pack.missing:
        if missing.kind == "unreachable":
            return not _is_retry_due(indexed)
    return True


def fits(indexed: IndexedSource) -> bool:
    """Whether a pack agrees with all that can be known of its source without a request."""
    source = indexed.source
    return indexed.head.fingerprint == source.fingerprint() and not source.has_changed(indexed.pack)


def was_just_tried(indexed: IndexedSource, job: Job) -> bool:
    """It is stale, but another attempt so soon would end the same way."""
    is_recent = indexed.loaded_at >= job.fresh_after and not _is_retry_due(indexed)
    return bool(indexed.stale) and is_recent and indexed.source.expires and not indexed.head.refused


def _is_retry_due(indexed: IndexedSource) -> bool:
    return not 0 <= time.time() - indexed.loaded_at <= RETRY_SECONDS
