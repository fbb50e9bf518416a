"""list_recent_updates: pages by the date that they carry, or else by the day on which they were seen to change."""

from bisect import bisect_left, bisect_right
from datetime import UTC, date, datetime, timedelta
from heapq import merge
from itertools import islice
from operator import itemgetter
from typing import NamedTuple, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.changes_since import observed
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import LIST_CHARS, closing, fitting, progress, require_offset
from docshelf.toolkit.provenance import FailedSource, checked, failed_sources, stale_notes
from docshelf_core.errors import counted, one_line
from docshelf_core.history.ledger import Ledger, day
from docshelf_core.packs.derived import per_pack
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.store import IndexedSource
from docshelf_core.shelf import ALL, Shelf
from docshelf_core.sources.base import PageInfo

_NEWEST_SHOWN = 10


class ListRecentUpdates(Arguments):
    """The arguments of `list_recent_updates`."""

    days: int = Field(30, ge=1, le=365)
    source: str = ALL
    limit: int = Field(50, ge=1, le=100)
    offset: int = Field(0, ge=0)


class Update(TypedDict):
    """One dated page, in the structured answer."""

    title: str
    source: str
    date: str
    url: str
    path: str
    observed: NotRequired[bool]


class Updates(TypedDict):
    """The structured answer of `list_recent_updates`."""

    days: int
    source: str
    message: str
    total: int
    updates: list[Update]
    offset: int
    nextOffset: NotRequired[int]
    newestDate: NotRequired[str]
    newestPages: list[Update]
    failedSources: list[FailedSource]
    checked: str
    notes: NotRequired[list[str]]


class _Dated(NamedTuple):
    age: int
    name: str
    source: str
    page: PageInfo
    date: str


def list_recent_updates(shelf: Shelf, arguments: ListRecentUpdates) -> Result:
    sources = shelf.sources(arguments.source)
    opened, offset = shelf.open(sources), arguments.offset
    notes = stale_notes(opened.indexed_sources)
    today = datetime.now(UTC).date()
    first_day = today - timedelta(arguments.days)
    lists, began, total = [], [], 0
    for indexed in opened.indexed_sources:
        history = observed(shelf, indexed, notes) if _has_undated(indexed.pack) else None
        began += [history.observation.began] if history and history.observation else []
        pages = _dated(indexed, history.ledger if history else None)
        # Tomorrow counts, since a site's time zone may be ahead of UTC.
        lists.append(pages[bisect_left(pages, _age(today) - 1, key=itemgetter(0)) :])
        total += bisect_right(lists[-1], _age(first_day), key=itemgetter(0))
    require_offset(offset, total, "page")
    newest = min((pages[0] for pages in lists if pages), default=None)
    end = min(total, offset + arguments.limit) if total else _NEWEST_SHOWN
    chosen = list(map(_update, islice(merge(*lists), offset, end)))
    ending = closing(opened)
    lines = fitting(map(_line, chosen), LIST_CHARS - len(ending))
    shown = chosen[: len(lines)]

    if total:
        message = progress(offset, len(shown), total, "page")
    else:
        message = f"No page is dated {first_day} or later." + (f" The newest is of {newest.date}." if newest else "")
    if began:
        message += f" A page without a date is listed, as observed, if it was seen to change since {day(max(began))}."
    data: Updates = {
        "days": arguments.days,
        "source": ALL if arguments.source.lower() in {ALL, ""} else sources[0].id,
        "message": message,
        "total": total,
        "updates": shown if total else [],
        "offset": offset,
        "newestPages": [] if total else shown,
        "failedSources": failed_sources(opened.failures),
        "checked": checked(opened.indexed_sources),
    }
    if offset + len(shown) < total:
        data["nextOffset"] = offset + len(shown)
    if newest:
        data["newestDate"] = newest.date
    title = f"# Pages updated in the last {counted(arguments.days, 'day')} (since {first_day}, UTC)"
    above = ["\n## Newest pages"] if shown and not total else []
    return Result("\n".join([title, message, *above, *lines]) + ending, data, notes)


@per_pack
def _has_undated(pack: Pack) -> bool:
    return not all(page.date for page in pack.pages)


@per_pack
def _orders(pack: Pack) -> dict[tuple[str, Ledger | None], list[_Dated]]:
    return {}


def _dated(indexed: IndexedSource, ledger: Ledger | None) -> list[_Dated]:
    """Newest first, and those of one day by title."""
    orders, source = _orders(indexed.pack), indexed.source.id
    if (source, ledger) not in orders:
        seen = ledger.last_changed if ledger else {}
        orders[source, ledger] = sorted(
            _Dated(_age(date.fromisoformat(when)), page.title.casefold(), source, page, when)
            for page in indexed.pack.pages
            if (when := page.date or seen.get(page.url))
        )
    return orders[source, ledger]


def _age(when: date) -> int:
    return -when.toordinal()


def _update(dated: _Dated) -> Update:
    *_, source, page, when = dated
    update: Update = {"title": page.title, "source": source, "date": when, "url": page.url, "path": page.path}
    if not page.date:
        update["observed"] = True
    return update


def _line(update: Update) -> str:
    when = update["date"] + (" (observed)" if "observed" in update else "")
    return f"- {when} — **{one_line(update['title'], 200)}** (source: {update['source']}) — {update['url']}"


TOOL = Tool(
    name="list_recent_updates",
    title="List recent updates",
    description="List the pages updated in the last days, newest first. For what changed in them, use get_changes.",
    arguments=ListRecentUpdates,
    run=list_recent_updates,
    output=Updates,
)
