"""How answers say where their text is from, how fresh it is, and what is missing."""

import time
from collections.abc import Sequence

from typing_extensions import TypedDict

from docshelf_core.errors import FailureKind, one_line
from docshelf_core.packs.store import IndexedSource
from docshelf_core.reader import Reading
from docshelf_core.shelf import Failure
from docshelf_core.sources.base import PageInfo, Part


class PageEntry(TypedDict):
    title: str
    url: str
    path: str
    description: str
    source: str
    section: str


class FailedSource(TypedDict):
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
    return [{"source": each.source, "part": each.part, "reason": each.reason, "kind": each.kind} for each in failures]


def not_loaded(failures: Sequence[Failure]) -> str:
    """A closing section for the text, or nothing."""
    if not failures:
        return ""
    advice = "; retry shortly" if any(failure.kind == "unreachable" for failure in failures) else ""
    lines = "".join(f"\n- {each.source} ({each.part}): {one_line(each.reason, 300)}" for each in failures)
    return f"\n\n## Sources not loaded\nWhat these hold is missing above, which is no gap in the docs{advice}.{lines}"


def moment(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(timestamp))


def checked(indexed_sources: Sequence[IndexedSource]) -> str:
    """When the least recently confirmed of them was. A folder is looked at on every call."""
    return moment(min(time.time() if each.source.is_watched else each.head.checked_at for each in indexed_sources))


def stale_notes(indexed_sources: Sequence[IndexedSource]) -> list[str]:
    stale = [indexed for indexed in indexed_sources if indexed.stale]
    if not stale:
        return []
    return [_stale(", ".join(indexed.source.id for indexed in stale), checked(stale), stale[0].stale)]


def reading_notes(reading: Reading) -> list[str]:
    return [_stale(reading.info.url, moment(reading.checked_at), reading.stale)] if reading.stale else []


def _stale(what: str, when: str, reason: str) -> str:
    return f"This is a stale copy of {what}, last confirmed {when}: {one_line(reason, 300)}"


def source_line(reading: Reading) -> str:
    source, info = reading.source, reading.info
    when = moment(time.time() if source.is_watched else reading.checked_at)
    credit = f" · {source.credit} · {info.upstream}".removesuffix(" · ") if source.credit else ""
    return f"Source: {source.id} · checked {when}{credit}"


def set_apart(text: str, revision: str) -> str:
    """Page text between markers that it cannot hold, since they carry its own hash."""
    return f"<page-{revision}>\n{text}\n</page-{revision}>"
