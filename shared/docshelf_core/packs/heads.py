"""A source's head: the small record that names its current pack."""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from docshelf_core.errors import StoreError
from docshelf_core.packs.layout import PACK_FORMAT
from docshelf_core.settings import RETENTION_SECONDS
from docshelf_core.sources.base import Source
from docshelf_core.store.base import ROOT, Records


@dataclass(frozen=True)
class Head:
    pack: str
    fingerprint: str
    checked_at: float
    partial: bool = False  # titles only, until the builder is done
    changed_at: float = 0  # when it replaced a complete pack: copies of pages from before then may be out of date
    vectors: dict[str, list[str]] = field(default_factory=dict)  # by model: the pack they are for, and their blob
    version: str | None = None  # of the record that this was read from
    keep_until: float = 0

    @property
    def blobs(self) -> list[str]:
        return [self.pack, *(blob for _, blob in self.vectors.values())]


class Heads:
    def __init__(self, records: Records) -> None:
        self._records = records

    def read(self, source: Source) -> Head | None:
        if (record := self._records.get(_head_key(source))) is None:
            return None
        try:
            stored = json.loads(record.value)["head"]
            return Head(**stored | {"version": record.version, "keep_until": record.keep_until or 0})
        except (ValueError, TypeError, KeyError):
            self.delete(source)  # damaged, so the source is built again
            return None

    def write(self, source: Source, head: Head) -> Head | None:
        """Store a head over the version that it carries. None if another writer came first."""
        value = json.dumps({"head": asdict(head), "blobs": head.blobs}).encode()
        keep_until = time.time() + RETENTION_SECONDS
        record = self._records.replace(_head_key(source), value, head.version, keep_until)
        return replace(head, version=record.version, keep_until=keep_until) if record else None

    def delete(self, source: Source) -> None:
        self._records.delete(_head_key(source))

    def note_error(self, source: Source, message: str) -> None:
        value = json.dumps({"at": time.time(), "message": message}).encode()
        with suppress(StoreError):
            self._records.put(f"error/{source_digest(source)}", value, time.time() + RETENTION_SECONDS)

    def last_error(self, source: Source) -> tuple[float, str] | None:
        """When a refresh last failed, and why."""
        record = self._records.get(f"error/{source_digest(source)}")
        with suppress(ValueError, TypeError, KeyError):
            stored = json.loads(record.value) if record else None
            return (stored["at"], stored["message"]) if stored else None
        return None


def source_digest(source: Source) -> str:
    return hashlib.sha256(source.key.encode()).hexdigest()[:32]


def build_lock(source: Source) -> str:
    return f"build/{source_digest(source)}"


def vectors_lock(source: Source) -> str:
    return f"vectors/{source_digest(source)}"


def _head_key(source: Source) -> str:
    return f"{ROOT}head/{PACK_FORMAT}/{source_digest(source)}"
