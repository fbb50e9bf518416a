"""A source's head, which is the small record that names its current pack, and its last failure."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from docshelf_core.digests import hex_digest
from docshelf_core.errors import FailureKind, StoreError
from docshelf_core.packs.layout import PACK_FORMAT
from docshelf_core.settings import RETENTION_SECONDS
from docshelf_core.sources.base import Source
from docshelf_core.store.base import ROOT, Record, Records
from docshelf_core.store.updating import update_record

HEAD_PREFIX = f"{ROOT}head/"
FAILURE_PREFIX = "error/"
CLOCK_SLACK_SECONDS = 60  # What is dated further ahead was noted with a wrong clock.
# How an attempt ended: it failed at once, it failed after a wait, or its caller could not wait for the end.
Ending = Literal["quick", "slow", "unfinished"]


@dataclass(frozen=True)
class Head:
    """Names a source's current pack, and says how far it can be relied on."""

    pack: str
    fingerprint: str
    checked_at: float  # When the oldest input was last confirmed.
    partial: bool = False  # The pack is only the source's outline.
    changed_at: float = 0  # When it replaced a complete pack. Copies of pages from before then may be out of date.
    succeeded_at: float = 0  # When the last build or check ended well. Failures before then are over.
    outdated: bool = False  # A newer page was seen, so it must be checked before it counts as fresh again.
    refused: str = ""  # Why the site refuses the credential that fetched it. It is not served until that ends.
    vectors: dict[str, list[str]] = field(default_factory=dict)  # By model: the pack they are for, and their blob.
    version: str | None = None  # Of the record that this was read from.
    keep_until: float = 0

    @property
    def blobs(self) -> list[str]:
        return [self.pack, *(blob for _, blob in self.vectors.values())]


@dataclass(frozen=True)
class FailedAttempt:
    """The last time that a source could not be refreshed, and why."""

    at: float
    message: str
    kind: FailureKind = "unreachable"
    ending: Ending = "quick"


class Heads:
    """The heads and failures of all sources, in the shared records."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def read(self, source: Source) -> Head | None:
        return _parse(self._records.get(head_key(source)))

    def read_many(self, keys: Sequence[str]) -> dict[str, Head]:
        """The heads under these keys, by key."""
        heads = {key: _parse(record) for key, record in self._records.get_many(keys).items()}
        return {key: head for key, head in heads.items() if head}

    def update(self, source: Source, change: Callable[[Head | None], Head | None]) -> Head | None:
        """Store `change(the current head)`. None, with nothing stored, if that gives None."""

        def encode(record: Record | None) -> bytes | None:
            head = change(_parse(record))
            if head is None:
                return None
            return json.dumps({"head": asdict(head), "blobs": head.blobs, "family": family(source)}).encode()

        return _parse(update_record(self._records, head_key(source), encode, time.time() + RETENTION_SECONDS))

    def delete(self, source: Source) -> None:
        self._records.delete(head_key(source))

    def note_failure(self, source: Source, failure: FailedAttempt) -> None:
        with suppress(StoreError):
            value = json.dumps(asdict(failure)).encode()
            self._records.put(failure_key(source), value, time.time() + RETENTION_SECONDS)

    def last_failure(self, source: Source, head: Head | None) -> FailedAttempt | None:
        """None if the source has been built or confirmed since."""
        record = self._records.get(failure_key(source))
        try:
            failure = FailedAttempt(**json.loads(record.value)) if record else None
        except (ValueError, TypeError):
            return None
        latest = time.time() + CLOCK_SLACK_SECONDS
        if failure is None or failure.at > latest or (head and failure.at < head.succeeded_at <= latest):
            return None
        return failure


def _parse(record: Record | None) -> Head | None:
    """A damaged head reads as none, so that the source is built again."""
    if record is None:
        return None
    try:
        head = Head(**json.loads(record.value)["head"])
    except (ValueError, TypeError, KeyError):
        return None
    return replace(head, version=record.version, keep_until=record.keep_until or 0)


def key_digest(key: str) -> str:
    return hex_digest(key, 32)


def family(source: Source) -> str:
    """What a source shares with itself under any id and settings. Its records state it, so that all can be found."""
    return key_digest(source.location or source.root)


def build_lock(source: Source) -> str:
    return f"build/{key_digest(source.key)}"


def vectors_lock(source: Source) -> str:
    return f"vectors/{key_digest(source.key)}"


def head_key(source: Source) -> str:
    return f"{HEAD_PREFIX}{PACK_FORMAT}/{key_digest(source.key)}"


def failure_key(source: Source) -> str:
    return f"{FAILURE_PREFIX}{key_digest(source.key)}"
