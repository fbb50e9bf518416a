"""What docshelf saw change: in whole sources, or on one page."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from docshelf.toolkit.listing import closing, fitting, source_title
from docshelf.toolkit.provenance import checked, moment, stale_notes
from docshelf_core.errors import NotFound, StoreError, counted, one_line
from docshelf_core.history.diffs import SectionChange
from docshelf_core.history.ledger import MAX_REVISIONS, Change, Ledger, day
from docshelf_core.history.recorder import SourceHistory
from docshelf_core.packs.store import IndexedSource
from docshelf_core.shelf import ALL, Shelf
from docshelf_core.sources.addresses import page_key

DAY_SECONDS = 86400
_KINDS = ("added", "removed", "edited")
_SECTIONS_CHARS = 600
_COVERAGE_CHARS = 6000


class Report(NamedTuple):
    """An answer of `get_changes`, before it is cut into parts."""

    heading: str
    body: str  # Text from the docs, which is set apart and comes in parts.
    ending: str
    notes: list[str]


def source_changes(shelf: Shelf, source: str, start: float, query: str) -> Report:
    opened = shelf.open(shelf.sources(source))
    notes, summaries, blocks = stale_notes(opened.indexed_sources), [], []
    for indexed in opened.indexed_sources:
        history = observed(shelf, indexed, notes)
        tally, block = _listed(history.ledger, history.ledger.first_since(start), query) if history.ledger else ("", "")
        summaries.append(f"- {indexed.source.id}: {tally or 'no change seen'}. {coverage(history, start)}")
        blocks += [f"# {source_title(indexed.source)}\n{block}"] if block else []
    narrowed = f' that name "{one_line(query)}"' if query else ""
    lines = [f"# Changes{narrowed} since {moment(start)}", *fitting(summaries, _COVERAGE_CHARS)]
    lines += ["Pass a page's URL as `url` for its diff."] if blocks else []
    return Report("\n".join(lines), "\n\n".join(blocks), closing(opened), notes)


@lru_cache(16)
def _listed(ledger: Ledger, first: int, query: str) -> tuple[str, str]:
    """The tally and the list of what changed from a revision on."""
    lines, counts = [], Counter[str]()
    changes = ledger.net_changes(first)
    for kind in _KINDS:
        entries = (_entry(change) for change in changes if change.kind == kind)
        if kept := [entry for entry in entries if has_words(entry, query)]:
            counts[kind] = len(kept)
            lines += [f"## {kind.capitalize()}", *kept]
    return ", ".join(f"{counted(count, 'page')} {kind}" for kind, count in counts.items()), "\n".join(lines)


def _section_label(section: SectionChange) -> str:
    title = one_line(section.title)
    if not section.anchor:
        return f"{title} (removed)" if section.kind == "removed" else title
    if section.kind == "edited":
        return f"{title} (#{section.anchor})"
    return f"{title} ({section.kind} #{section.anchor})"


def _entry(change: Change) -> str:
    named = [_section_label(section) for section in change.sections]
    shown = fitting(named, _SECTIONS_CHARS)
    more = [f"and {len(named) - len(shown)} more"] if len(shown) < len(named) else []
    sections = f"\n  Sections: {'; '.join(shown + more)}" if named else ""
    return f"- {day(change.at)} — **{one_line(change.title, 200)}** — {change.url}{sections}"


def page_changes(shelf: Shelf, source: str, url: str, start: float, query: str) -> Report:
    indexed, address, changes, history, notes = _page_history(shelf, source, url)
    changes = [change for change in changes if change.at >= start]
    if query:
        narrowed = (change._replace(diff=_hunks_with(change.diff, query)) for change in changes)
        changes = [change for change in narrowed if change.diff]
    window = (f" since {moment(start)}" if start else "") + (f' with "{one_line(query)}"' if query else "")
    tally = f"{counted(len(changes), 'change')} seen{window}, newest first." if changes else f"No change seen{window}."
    heading = f"# Changes to {address}\n{tally} {coverage(history, start)}"
    ending = f"\n\nSource: {indexed.source.id} · checked {checked([indexed])}"
    return Report(heading, "\n\n".join(map(_diff, changes)), ending, stale_notes([indexed]) + notes)


def _page_history(
    shelf: Shelf, source: str, url: str
) -> tuple[IndexedSource, str, list[Change], SourceHistory, list[str]]:
    """A removed page is known only to the history."""
    reference = url.partition("#")[0]
    for owner, address in shelf.locate(
        reference, shelf.sources_for(reference) if source == ALL else shelf.sources(source)
    ):
        notes: list[str] = []
        indexed = shelf.open([owner]).indexed_sources[0]
        history = observed(shelf, indexed, notes)
        if changes := history.ledger.of_page(page_key(address)) if history.ledger else []:
            return indexed, changes[0].url, changes, history, notes
        if (number := indexed.pack.find(address)) is not None:
            return indexed, indexed.pack.info(number).url, [], history, notes
    unlisted = shelf.read(reference)  # This raises a clear error if the address is wrong.
    raise NotFound(f"{unlisted.info.url} has no history: no source that was asked for lists it.")


def _hunks_with(diff: str, query: str) -> str:
    return "\n".join(hunk for hunk in re.split("\n(?=@@ )", diff) if has_words(hunk, query))


def has_words(text: str, query: str) -> bool:
    folded = text.casefold()
    return all(word in folded for word in query.casefold().split())


def _diff(change: Change) -> str:
    heading = f"## {change.kind.capitalize()}, seen {moment(change.at)}"
    if change.kind != "edited":
        return heading
    titles = one_line("; ".join(section.title for section in change.sections), _SECTIONS_CHARS)
    return f"{heading}\n{change.diff or f'Its diff is no longer kept. Sections: {titles}'}"


def observed(shelf: Shelf, indexed: IndexedSource, notes: list[str]) -> SourceHistory:
    """A source's history, with a note where it is not whole."""
    try:
        history = shelf.history(indexed)
    except StoreError as error:
        history, problem = SourceHistory(None, None), f"cannot be read: {one_line(error, 300)}"
    else:
        problem = f"lacks the newest revision: {one_line(indexed.unsaved, 300)}" if indexed.unsaved else ""
        if history.observation and history.observation.blobs and not history.ledger:
            problem = "was lost from the cache"
    if problem:
        shelf.complete = False
        notes.append(f"The history of {indexed.source.id} {problem}.")
    return history


def coverage(history: SourceHistory, start: float) -> str:
    return " ".join(_coverage(history, start))


def _coverage(history: SourceHistory, start: float) -> Iterator[str]:
    if (observation := history.observation) is None:
        yield "Nothing is on record."
        return
    unknown = "; earlier changes are unknown" if start < observation.began else ""
    yield f"Observation began {moment(observation.began)}{unknown}."
    if observation.kept_since and start <= observation.kept_since:
        yield f"At most {MAX_REVISIONS} revisions are kept: those up to {moment(observation.kept_since)} are gone."
    gaps = [gap for gap in observation.gaps if gap.end >= start]
    for gap in gaps[-3:]:
        since = f"from {moment(gap.start)} " if gap.start else ""
        yield f"Gap {since}to {moment(gap.end)}: {gap.reason}."
    earlier = len(gaps) - 3
    if earlier == 1:
        yield "There is 1 earlier gap too."
    elif earlier > 1:
        yield f"There are {earlier} earlier gaps too."
