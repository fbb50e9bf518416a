"""How answers say where their text is from, how fresh it is, and what is missing."""

import time
from collections.abc import Sequence
from functools import lru_cache

from typing_extensions import TypedDict

from docshelf_core.errors import FailureKind, one_line
from docshelf_core.packs.store import Failure, IndexedSource
from docshelf_core.reader import Reading
from docshelf_core.sources.base import PageInfo, Part, Source

_FAILURES_SHOWN = 5
_REASON_CHARS = 240


class PageEntry(TypedDict):
    """A page, in a structured answer."""

    title: str
    url: str
    path: str
    description: str
    source: str
    section: str


class FailedSource(TypedDict):
    """A source that a structured answer lacks."""

    source: str
    part: Part
    reason: str
    kind: FailureKind


def page_entry(info: PageInfo, source: str) -> PageEntry:
    return {
        "title": info.title,
        "url": info.url,
        "path": info.path,
        "description": info.description,
        "source": source,
        "section": info.section,
    }


def failed_sources(failures: Sequence[Failure]) -> list[FailedSource]:
    """The first few. Of many, the last entry stands for all the others."""
    shown = list(failures)
    if len(failures) > _FAILURES_SHOWN:
        first, second, *_ = failures
        shown = [
            first,
            second._replace(source=some_names([each.source for each in failures[1:]]), reason="also failed"),
        ]
    return [
        {"source": each.source, "part": each.part, "reason": one_line(each.reason, _REASON_CHARS), "kind": each.kind}
        for each in shown
    ]


def not_loaded(failures: Sequence[Failure]) -> str:
    """One closing line for the text, however many sources failed; or nothing."""
    if not failures:
        return ""
    first = failures[0]
    advice = "; retry shortly" if any(failure.kind == "unreachable" for failure in failures) else ""
    names = some_names([failure.source for failure in failures])
    reason = one_line(first.reason, _REASON_CHARS)
    if len({failure.source for failure in failures}) > 1:
        reason = f"{first.source}: {reason}"
    return f"\nSources not loaded, in whole or in part: {names} ({reason}). That is no gap in the docs{advice}."


def some_names(names: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _FAILURES_SHOWN
    return ", ".join(one_line(name, 64) for name in distinct[:_FAILURES_SHOWN]) + (
        f" and {more} more" if more > 0 else ""
    )


@lru_cache(64)  # Most answers give one of a few times.
def moment(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(timestamp))


def checked(indexed_sources: Sequence[IndexedSource]) -> str:
    """When the least recently confirmed of them was."""
    return moment(min(indexed.checked_at for indexed in indexed_sources))


def stale_notes(indexed_sources: Sequence[IndexedSource]) -> list[str]:
    stale = [indexed for indexed in indexed_sources if indexed.stale]
    if not stale:
        return []
    return [_stale(some_names([indexed.source.id for indexed in stale]), checked(stale), stale[0].stale)]


def reading_notes(reading: Reading) -> list[str]:
    return [_stale(reading.info.url, moment(reading.checked_at), reading.stale)] if reading.stale else []


def _stale(what: str, when: str, reason: str) -> str:
    return f"This is a stale copy of {what}, last confirmed {when}: {one_line(reason, 300)}"


def chosen_version(source: Source) -> str:
    """Which version of a package is served, and why, since its id does not say. Empty for other sources."""
    return source.credit if source.has_releases or (source.is_watched and source.version) else ""


def source_line(reading: Reading) -> str:
    source, info = reading.source, reading.info
    when = moment(reading.checked_at)
    credit = f" · {source.credit} · {info.upstream}".removesuffix(" · ") if source.credit else ""
    return f"Source: {source.id} · checked {when}{credit}"


def set_apart(text: str, revision: str) -> str:
    """Page text between markers that it cannot hold, since they carry its own hash."""
    return f"<page-{revision}>\n{text}\n</page-{revision}>"
