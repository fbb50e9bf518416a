"""get_changes: what changed since a date, or between two versions."""

import time
from datetime import UTC, datetime

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.changes_between import between_versions
from docshelf.toolkit.changes_since import DAY_SECONDS, Report, page_changes, source_changes
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import cut
from docshelf.toolkit.provenance import moment, set_apart
from docshelf_core.digests import hex_digest
from docshelf_core.errors import BadInput, one_line
from docshelf_core.formats.markdown.dates import page_date
from docshelf_core.formats.markdown.document import Document
from docshelf_core.shelf import ALL, Shelf
from docshelf_core.versions import Version, parse_version

_DEFAULT_DAYS = 30


class GetChanges(Arguments):
    """The arguments of `get_changes`."""

    source: str = ALL
    since: str = Field("", max_length=64, description="yyyy-mm-dd")
    days: int | None = Field(None, ge=1, le=3650, description="Default 30")
    url: str = Field("", max_length=500)
    from_version: str = Field("", max_length=64, description="Excluded. Default: the one in use")
    to_version: str = Field("", max_length=64)
    query: str = Field("", max_length=300, description="Keeps what has these words")
    offset: int = Field(0, ge=0)
    max_chars: int = Field(24_000, ge=1000, le=50_000)


def get_changes(shelf: Shelf, arguments: GetChanges) -> Result:
    source, url, query = arguments.source, arguments.url, arguments.query
    start = _start(arguments)
    if arguments.from_version or arguments.to_version:
        if start is not None:
            raise BadInput("Pass either versions (fromVersion, toVersion) or a time (since, days), not both.")
        first, last = _version("fromVersion", arguments.from_version), _version("toVersion", arguments.to_version)
        if first and last and first >= last:
            raise BadInput(f"fromVersion {first.text} must be older than toVersion {last.text}.")
        report = between_versions(shelf, source, url, first, last, query)
    elif start is None and not url and _has_releases(shelf, source):
        report = between_versions(shelf, source, url, None, None, query)
    elif url:
        report = page_changes(shelf, source, url, start or 0, query)
    else:
        report = source_changes(shelf, source, _days_ago(_DEFAULT_DAYS) if start is None else start, query)
    return _part(report, arguments.offset, arguments.max_chars)


def _has_releases(shelf: Shelf, source: str) -> bool:
    """A released package's pages never change, so what is asked of it is what the newest version would change."""
    return source.strip().lower() not in {ALL, ""} and shelf.sources(source)[0].has_releases


def _start(arguments: GetChanges) -> float | None:
    if not arguments.since:
        return _days_ago(arguments.days) if arguments.days else None
    if arguments.days:
        raise BadInput("Pass either since or days, not both.")
    try:
        since = datetime.fromisoformat(arguments.since.upper().removesuffix(" UTC"))
    except ValueError:
        if not (date := page_date({"date": arguments.since}, Document(""))):
            raise BadInput(f'since "{one_line(arguments.since)}" is not a date; write it as 2026-03-11.') from None
        since = datetime.fromisoformat(date)
    start = (since if since.tzinfo else since.replace(tzinfo=UTC)).timestamp()
    if start > time.time() + DAY_SECONDS:  # The caller's date may be a day ahead of UTC's.
        now = moment(time.time())
        raise BadInput(
            f'since "{one_line(arguments.since)}" is in the future: it is {now}. Pass an earlier date, or days.'
        )
    return max(0, start)


def _days_ago(days: int) -> float:
    """Whole days in UTC: 1 is yesterday and today."""
    return (time.time() // DAY_SECONDS - days) * DAY_SECONDS


def _version(name: str, text: str) -> Version | None:
    if not text or (name == "toVersion" and text.lower() == "latest"):
        return None
    if version := parse_version(text):
        return version
    raise BadInput(f'{name} "{one_line(text)}" is not a version number such as "3.1" or "2.0.0-rc.1".')


def _part(report: Report, offset: int, budget: int) -> Result:
    body = report.body
    if offset and offset >= len(body):
        raise BadInput(f"offset {offset} is beyond the end of the answer ({len(body)} characters).")
    end = cut(body, offset, budget)
    lines = [report.heading]
    if offset or end < len(body):
        rest = (
            f"{len(body) - end} remain: call again with offset: {end}" if end < len(body) else "This is the last part"
        )
        lines.append(f"(Showing characters {offset}–{end} of {len(body)}. {rest}.)")
    if part := body[offset:end]:
        lines.append(set_apart(part, hex_digest(part, 8)))
    return Result("\n".join(lines) + report.ending, notes=report.notes)


TOOL = Tool(
    name="get_changes",
    title="What changed",
    description=(
        "What changed in the docs. With since or days: pages added, removed and edited; with url: that page's diff. "
        "With versions: the API differences of a package or docset, and the changelog between them."
    ),
    arguments=GetChanges,
    run=get_changes,
)
