"""Keeping each source's history: one small record, which names the last pack seen and the ledger's blob."""

import json
import logging
import os
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from docshelf_core.digests import hex_digest
from docshelf_core.history.ledger import FILE_NAME, Change, Held, Ledger, LedgerDamaged, append
from docshelf_core.packs.heads import family, key_digest
from docshelf_core.packs.layout import PACK_FORMAT
from docshelf_core.packs.pack import Pack, PackDamaged
from docshelf_core.packs.store import IndexedSource, PackStore
from docshelf_core.sources.base import Source
from docshelf_core.store.base import ROOT, Record, Records
from docshelf_core.store.blob_cache import BlobCache, OpenBlob
from docshelf_core.store.disk import reporting
from docshelf_core.store.updating import update_record

log = logging.getLogger(__name__)

HISTORY_FORMAT = 1
HISTORY_PREFIX, HISTORY_BLOB_PREFIX = f"{ROOT}history/", "history-"
_MOST_GAPS = 20


class Gap(NamedTuple):
    """A time during which changes may have gone unrecorded."""

    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class Observation:
    """The record of how far a source's history reaches. Its fields are a stored format."""

    began: float
    pack: str  # The last one seen.
    builder: str  # Packs of different builders differ where their sources do not, so they are not compared.
    inputs: str  # A digest of that pack's inputs.
    seen_at: float
    kept_since: float = 0  # When the newest revision that is no longer kept was seen.
    gaps: list[Gap] = field(default_factory=list)
    blobs: list[str] = field(default_factory=list)  # The ledger, once there is one.
    family: str = ""  # See `heads.family`.

    def with_gap(self, start: float, reason: str) -> "Observation":
        return replace(self, gaps=[*self.gaps, Gap(start, time.time(), reason)][-_MOST_GAPS:])


class SourceHistory(NamedTuple):
    """What is on record for one source."""

    observation: Observation | None  # None before the first complete pack.
    ledger: Ledger | None  # None before the first change.


class History:
    """Records what changed between each source's packs.

    Each key has a history of its own. The newest is also filed under the source's `history_key`, where a source
    that differs only in its settings finds one to start from.
    """

    def __init__(self, records: Records, blob_cache: BlobCache, pack_store: PackStore) -> None:
        self._records, self._blob_cache, self._pack_store = records, blob_cache, pack_store
        self._known: dict[str, tuple[object, Observation | None, OpenBlob[Ledger]]] = {}

    def of(self, indexed: IndexedSource) -> SourceHistory:
        """History changes only with the head, so the store is asked once for each version of that."""
        source, state = indexed.source, (indexed.head.pack, indexed.head.version)
        if source.key not in self._known or self._known[source.key][0] != state:
            observation = _parse(self._records.get(history_record(source.key)) or self._inherited(source))
            self._known[source.key] = state, observation, self._ledger(observation)
        _, observation, ledger = self._known[source.key]
        return SourceHistory(observation, ledger.get())

    def record(self, source: Source, old: Pack | None, new: Pack) -> None:
        """Add what changed in a new pack. A StoreError leaves the history as it was, for a later build to redo."""

        def advanced(stored: Record | None) -> bytes | None:
            stored = stored or self._inherited(source)
            last = _parse(stored)
            if last and last.pack == new.name:
                return None
            if last is None:
                first = old or new
                last = Observation(time.time(), first.name, _builder(source), _digest(first), time.time())
                if stored:
                    last = last.with_gap(0, "the cache's record of earlier history was damaged")
            seen = {"pack": new.name, "builder": _builder(source), "inputs": _digest(new), "seen_at": time.time()}
            return json.dumps(asdict(self._advance(source, last, new)) | seen | {"family": family(source)}).encode()

        written = update_record(self._records, history_record(source.key), advanced)
        if written and source.history_key not in {"", source.key}:
            self._records.put(history_record(source.history_key), written.value)

    def _inherited(self, source: Source) -> Record | None:
        return self._records.get(history_record(source.history_key)) if source.history_key else None

    def _advance(self, source: Source, last: Observation, new: Pack) -> Observation:
        from docshelf_core.history.comparison import PackComparison

        ledger, held = self._ledger(last).get(), {}
        try:
            held = ledger.held() if ledger else {}
        except LedgerDamaged:
            ledger = None
        if last.blobs and ledger is None:
            log.warning("The cache has lost the change history of %s", source.id)
            last = replace(last, blobs=[]).with_gap(last.began, "the cache lost the recorded revisions")
        comparison, reason = None, "docshelf's builder or the source's configuration changed"
        if last.builder == _builder(source):
            if last.inputs == _digest(new):
                return last
            reason = "the earlier copy was no longer in the cache"
            with suppress(PackDamaged):
                # After a crash or a failure of the store, the last pack seen is not the one that the head names.
                if baseline := self._pack_store.open(last.pack):
                    comparison = PackComparison(baseline, new, held)
        if comparison is None:
            last = last if last.inputs == _digest(new) else last.with_gap(last.seen_at, reason)
            return self._write(last, ledger, [], dict.fromkeys(held))
        if count := comparison.uncompared:
            reason = f"{count} of its pages came from another kind of file than before, and could not be compared"
            last = last.with_gap(last.seen_at, reason)
        return self._write(last, ledger, comparison.changes, comparison.held)

    def _write(
        self, last: Observation, ledger: Ledger | None, changes: list[Change], held: dict[str, Held | None]
    ) -> Observation:
        if not changes and not held:
            return last
        name = f"{HISTORY_BLOB_PREFIX}{os.urandom(12).hex()}"
        with self._blob_cache.workspace() as folder:
            if ledger:
                with reporting(folder):
                    shutil.copyfile(ledger.file, folder / FILE_NAME)
            dropped_at = append(folder / FILE_NAME, time.time(), changes, held)
            self._blob_cache.publish(name, folder)
        return replace(last, blobs=[name], kept_since=max(last.kept_since, dropped_at))

    def _ledger(self, observation: Observation | None) -> OpenBlob[Ledger]:
        return OpenBlob(self._blob_cache, observation.blobs[0] if observation and observation.blobs else "", Ledger)


def history_record(key: str) -> str:
    """The name of the record that holds the history under a source's `key` or `history_key`."""
    return f"{HISTORY_PREFIX}{HISTORY_FORMAT}/{key_digest(key)}"


def _parse(record: Record | None) -> Observation | None:
    try:
        stored = json.loads(record.value) if record else None
        return Observation(**stored | {"gaps": list(map(Gap._make, stored["gaps"]))}) if stored else None
    except (ValueError, TypeError, KeyError):
        return None


def _builder(source: Source) -> str:
    return f"{PACK_FORMAT}/{key_digest(source.key)}"


def _digest(pack: Pack) -> str:
    return hex_digest(json.dumps(sorted(pack.inputs.items())), 32)
