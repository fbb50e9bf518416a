"""Keeping each source's history: one small record, which names the last pack seen and the ledger's blob."""

import hashlib
import json
import logging
import os
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from docshelf_core.errors import StoreError
from docshelf_core.history.ledger import FILE_NAME, Change, Held, Ledger, LedgerDamaged, append
from docshelf_core.packs.heads import source_digest
from docshelf_core.packs.layout import PACK_FORMAT
from docshelf_core.packs.pack import Pack, PackDamaged
from docshelf_core.packs.store import IndexedSource
from docshelf_core.sources.base import Source
from docshelf_core.sources.devdocs.source import CONVERSION, DocsetSource
from docshelf_core.store.base import ROOT, Record, Records
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.disk import reporting
from docshelf_core.store.manifest import Watch

log = logging.getLogger(__name__)

HISTORY_FORMAT = 1
_MOST_GAPS = 20
_ATTEMPTS = 5


class Gap(NamedTuple):
    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class Observation:
    began: float
    pack: str  # the last one seen
    builder: str  # packs of different builders differ where their sources do not
    inputs: str  # a digest of that pack's
    seen_at: float
    kept_since: float = 0  # when the newest revision that is no longer kept was seen
    gaps: list[Gap] = field(default_factory=list)
    blobs: list[str] = field(default_factory=list)  # the ledger, once there is one

    def with_gap(self, start: float, reason: str) -> "Observation":
        return replace(self, gaps=[*self.gaps, Gap(start, time.time(), reason)][-_MOST_GAPS:])


class Observed(NamedTuple):
    observation: Observation | None  # None before the first complete pack
    ledger: Ledger | None


class History:
    def __init__(self, records: Records, blob_cache: BlobCache) -> None:
        self._records, self._blob_cache = records, blob_cache
        self._known: dict[str, tuple[object, Observed, list[Watch]]] = {}

    def of(self, indexed: IndexedSource) -> Observed:
        """History changes only with the head, so the store is asked once for each version of that."""
        state = indexed.head.pack, indexed.head.version
        known_at, known, watches = self._known.get(indexed.source.key, (None, None, []))
        if known is None or known_at != state or not all(watch.holds() for watch in watches):
            observation = _parse(self._records.get(_key(indexed.source)))
            known = Observed(observation, self._ledger(observation))
            watches = [self._blob_cache.watch(name) for name in (observation.blobs if observation else [])]
            self._known[indexed.source.key] = state, known, watches
        return known

    def record(self, source: Source, old: Pack | None, new: Pack) -> None:
        """The Depot's observer. A StoreError leaves history and head as they were, for a later build to redo."""
        for _ in range(_ATTEMPTS):
            stored = self._records.get(_key(source))
            last = _parse(stored)
            if last and last.pack == new.name:
                return
            if last is None:
                first = old or new
                last = Observation(time.time(), first.name, _builder(source), _digest(first), time.time())
                last = last.with_gap(0, "the cache's record of earlier history was damaged") if stored else last
            observation = replace(
                self._advance(source, last, old, new),
                pack=new.name,
                builder=_builder(source),
                inputs=_digest(new),
                seen_at=time.time(),
            )
            value = json.dumps(asdict(observation)).encode()
            if self._records.replace(_key(source), value, stored.version if stored else None):
                return
        raise StoreError(f"Too many writers are recording the history of {source.id}; try again")

    def _advance(self, source: Source, last: Observation, old: Pack | None, new: Pack) -> Observation:
        from docshelf_core.history.comparison import Comparison

        ledger, held = self._ledger(last), {}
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
                if baseline := old if old and old.name == last.pack else self._pack(last.pack):
                    comparison = Comparison(baseline, new, held)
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
        name = f"history-{os.urandom(12).hex()}"
        with self._blob_cache.workspace() as folder:
            if ledger:
                with reporting(folder):
                    shutil.copyfile(ledger.file, folder / FILE_NAME)
            dropped_at = append(folder / FILE_NAME, time.time(), changes, held)
            self._blob_cache.publish(name, folder)
        return replace(last, blobs=[name], kept_since=max(last.kept_since, dropped_at))

    def _pack(self, name: str) -> Pack | None:
        """After a crash or a failure of the store, the last pack seen is not the one that the head names."""
        folder = self._blob_cache.folder(name)
        return Pack(name, folder) if folder else None

    def _ledger(self, observation: Observation | None) -> Ledger | None:
        for name in (observation.blobs if observation else []) * 2:  # a damaged copy is unpacked once more
            try:
                return Ledger(folder) if (folder := self._blob_cache.folder(name)) else None
            except LedgerDamaged:
                self._blob_cache.discard(name)
        return None


def _key(source: Source) -> str:
    return f"{ROOT}history/{HISTORY_FORMAT}/{source_digest(source)}"


def _parse(record: Record | None) -> Observation | None:
    try:
        stored = json.loads(record.value) if record else None
        return Observation(**stored | {"gaps": list(map(Gap._make, stored["gaps"]))}) if stored else None
    except (ValueError, TypeError, KeyError):
        return None


def _builder(source: Source) -> str:
    """A site's stamp is its configuration. That of any other source follows its content."""
    conversion = CONVERSION if isinstance(source, DocsetSource) else ""
    return f"{PACK_FORMAT}/{source.fingerprint() if source.expires else conversion}"


def _digest(pack: Pack) -> str:
    return hashlib.sha256(json.dumps(sorted(pack.inputs.items())).encode()).hexdigest()[:32]
