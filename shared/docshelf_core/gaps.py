"""The searches that the docs could not answer, kept without who asked."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from docshelf_core.digests import hex_digest
from docshelf_core.errors import StoreError, one_line
from docshelf_core.store.base import TRANSIENT, Stores
from docshelf_core.store.roots import Json, parse_json, update_json

KEPT_DAYS = 30
MOST_A_DAY = 200  # Different searches. The record stays well within a DynamoDB item, in any script.
MOST_CHARACTERS = 120
ALL_SOURCES = "all"

_FORMAT = 1
_MOST_SOURCES = 5  # A search of more counts as one of all sources.
_DAY = 86400


class UnansweredQuery(NamedTuple):
    """One query that a source did not cover."""

    query: str
    searches: int
    last_day: str  # yyyy-mm-dd, in UTC. The time of day is not kept, since it could tell who asked.


class SourceGaps(NamedTuple):
    """A source's gaps, the most frequent first."""

    source: str
    searches: int
    gaps: list[UnansweredQuery]

    def as_json(self) -> Json:
        gaps = [{"query": gap.query, "searches": gap.searches, "lastDay": gap.last_day} for gap in self.gaps]
        return {"source": self.source, "searches": self.searches, "gaps": gaps}


class GapLog:
    """A project's gaps: one record for each day, which maps "SOURCE QUERY" to a count, and expires."""

    def __init__(self, stores: Stores, project: Path) -> None:
        self._records = stores.records
        # Projects share a laptop's cache. A table on AWS belongs to one stack, wherever it is read from.
        self._owner = "stack"
        if not stores.remote:
            self._owner = hex_digest(bytes(project), 16)

    def record(self, query: str, sources: Sequence[str] = ()) -> None:
        """Count a search under each source that it was limited to. If the store fails, the search still answers."""
        if not 0 < len(sources) <= _MOST_SOURCES:
            sources = [ALL_SOURCES]
        words = one_line(query.lower(), MOST_CHARACTERS)

        def add(stored: Json | None) -> Json:
            counts = dict(stored or {})
            for source in sources:
                name = f"{one_line(source).replace(' ', '-')} {words}"
                count = counts.pop(name, 0) + 1
                if len(counts) >= MOST_A_DAY:
                    del counts[min(counts, key=counts.__getitem__)]  # The oldest of the rarest makes room.
                counts[name] = count
            return counts

        today = int(time.time() // _DAY)
        with suppress(StoreError):
            counts = update_json(self._records, self._key(today), add, keep_until=(today + KEPT_DAYS) * _DAY)
            if sum(counts.values()) <= len(sources):
                self._records.purge(0)  # The day's first gap deletes the days that have expired, and nothing else.

    def by_source(self) -> list[SourceGaps]:
        """The source with the most unanswered searches comes first."""
        today = int(time.time() // _DAY)
        days = {self._key(day): day for day in range(today - KEPT_DAYS + 1, today + 1)}
        records = self._records.get_many(list(days))
        counts: Counter[str] = Counter()
        last_days = {}
        for key in sorted(records, key=days.__getitem__):
            for name, count in parse_json(key, records[key]).items():
                counts[name] += count
                last_days[name] = time.strftime("%Y-%m-%d", time.gmtime(days[key] * _DAY))
        grouped: dict[str, list[UnansweredQuery]] = {}
        for name, count in counts.most_common():
            source, _, query = name.partition(" ")
            grouped.setdefault(source, []).append(UnansweredQuery(query, count, last_days[name]))
        groups = [SourceGaps(source, sum(gap.searches for gap in gaps), gaps) for source, gaps in grouped.items()]
        return sorted(groups, key=lambda group: -group.searches)

    def _key(self, day: int) -> str:
        return f"{TRANSIENT}gaps/{_FORMAT}/{self._owner}/{day}"
