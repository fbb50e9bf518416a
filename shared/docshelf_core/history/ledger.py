"""One source's recorded revisions, as a SQLite file. A stored one is never changed: a revision makes a new copy."""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from docshelf_core.errors import StoreError
from docshelf_core.formats.markdown.document import Document, Heading
from docshelf_core.history.diffs import Kind, SectionChange
from docshelf_core.packs.database import ReadOnlyDatabase

FILE_NAME = "ledger.sqlite"
MAX_REVISIONS = 100
MAX_CHANGES = 50_000  # This counts pages over all revisions. The newest revision is kept whatever its size.
MAX_DIFF_CHARS = 100_000
MAX_DIFFS_CHARS = 10_000_000  # Beyond this the oldest changes lose their diffs, and stay listed.

_TABLES = """
pragma journal_mode=off; pragma synchronous=off; pragma auto_vacuum=full;
create table if not exists revisions (number integer primary key, at real, size integer);
create table if not exists changes (revision integer, key text, kind text, url text, title text, sections text);
create index if not exists changes_by_key on changes (key);
create table if not exists diffs (change integer primary key, length integer, diff text);
create table if not exists digests (change integer primary key, before text, after text);
create table if not exists held (key text primary key, json text);
"""


class Change(NamedTuple):
    """What happened to one page in one revision."""

    key: str  # The page's `page_key`.
    kind: Kind
    url: str
    title: str
    sections: list[SectionChange]
    diff: str = ""
    at: float = 0  # When it was seen.
    before: str = ""  # Digests of the page's text. They are empty where there is none, or it was not recorded.
    after: str = ""


class Held(NamedTuple):
    """A page as it was last seen, kept while it cannot be compared. Without text, it is a new page not yet fetched."""

    url: str
    title: str
    form: str  # The kind of file that the text came from.
    document: Document
    files: list[str]  # Those whose failure took it off the list.


class LedgerDamaged(StoreError, ValueError):
    """The ledger's file cannot be read."""

    def __init__(self, cause: BaseException) -> None:
        super().__init__(f"The recorded history cannot be read ({cause})")


class Ledger:
    """Reads one source's recorded revisions."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / FILE_NAME
        self._rows = ReadOnlyDatabase(self.file, LedgerDamaged).rows
        self._times: dict[int, float] = dict(self._rows("select number, at from revisions order by number"))

    def first_since(self, moment: float) -> int:
        """The number of the first revision seen from then on, which may be one still to come."""
        return next((number for number, at in self._times.items() if at >= moment), max(self._times, default=0) + 1)

    def net_changes(self, first: int) -> list[Change]:
        """One change for each page that differs from how it was before a revision. Newest first, without diffs."""
        query = (
            "select rowid, revision, key, kind, url, title, sections from changes where revision >= ? order by rowid"
        )
        pages: dict[str, list[Change]] = {}
        for number, revision, *row in self._rows(query, first):
            before, after = self._digests.get(number, ("", ""))
            pages.setdefault(row[0], []).append(self._change(revision, *row)._replace(before=before, after=after))
        return sorted(filter(None, map(_net, pages.values())), key=lambda change: -change.at)

    def of_page(self, key: str) -> list[Change]:
        """Newest first."""
        query = """select revision, key, kind, url, title, sections, coalesce(diff, '')
            from changes left join diffs on change = changes.rowid where key = ? order by revision desc"""
        return [self._change(*row) for row in self._rows(query, key)]

    def _change(
        self, revision: int, key: str, kind: Kind, url: str, title: str, sections: str, diff: str = ""
    ) -> Change:
        named = list(map(SectionChange._make, json.loads(sections)))
        return Change(key, kind, url, title, named, diff, self._times[revision])

    @cached_property
    def _digests(self) -> dict[int, tuple[str, str]]:
        """A ledger of this format need not have the table."""
        if not self._rows("select 1 from sqlite_master where name = 'digests'"):
            return {}
        return {number: (before, after) for number, before, after in self._rows("select * from digests")}

    @cached_property
    def last_changed(self) -> dict[str, str]:
        """The day on which each page was last seen to change, by its address."""
        rows = self._rows("select url, max(revision) from changes group by url")
        return {url: day(self._times[revision]) for url, revision in rows}

    def held(self) -> dict[str, Held]:
        found = {}
        for key, stored in self._rows("select key, json from held"):
            url, title, form, text, headings, files = json.loads(stored)
            found[key] = Held(url, title, form, Document(text, list(map(Heading._make, headings))), files)
        return found


def day(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(timestamp))


def _net(changes: list[Change]) -> Change | None:
    first, last = changes[0], changes[-1]
    if len(changes) == 1:
        return last
    kind = _net_kind(first.kind, last.kind)
    if kind is None or (first.before and first.before == last.after):
        return None
    firsts = {section.title: section for change in reversed(changes) for section in change.sections}
    lasts = {section.title: section for change in changes for section in change.sections}
    kinds = {title: _net_kind(firsts[title].kind, section.kind) for title, section in lasts.items()}
    sections = [lasts[title]._replace(kind=net) for title, net in kinds.items() if net]
    return last._replace(kind=kind, sections=sections if kind == "edited" else [])


def _net_kind(first: Kind, last: Kind) -> Kind | None:
    if last == "removed":
        return None if first == "added" else "removed"
    return "added" if first == "added" else "edited"


def append(file: Path, at: float, changes: list[Change], held: Mapping[str, Held | None]) -> float:
    """Write a revision, and hold or release pages. Returns when the newest revision dropped for room was seen, or 0."""
    database = sqlite3.connect(file)
    try:
        database.executescript(_TABLES)
        if changes:
            _insert(database, at, changes)
        database.executemany("delete from held where key = ?", [(key,) for key in held])
        database.executemany("insert into held values (?,?)", _held_rows(held))
        dropped_at = _trim(database)
        database.commit()
    except sqlite3.Error as error:
        raise StoreError(f"Cannot write the change history: {error}") from error
    finally:
        database.close()
    return dropped_at


def _insert(database: sqlite3.Connection, at: float, changes: list[Change]) -> None:
    revision = database.execute("insert into revisions (at, size) values (?,?)", (at, len(changes))).lastrowid
    for key, kind, url, title, sections, diff, _, before, after in changes:
        row = (revision, key, kind, url, title, json.dumps(sections))
        change = database.execute("insert into changes values (?,?,?,?,?,?)", row).lastrowid
        if len(diff) > MAX_DIFF_CHARS:
            diff = f"{diff[:MAX_DIFF_CHARS]}\n@@ cut here: only {MAX_DIFF_CHARS:,} characters of a diff are kept @@"
        database.execute("insert into diffs values (?,?,?)", (change, len(diff), diff))
        database.execute("insert or replace into digests values (?,?,?)", (change, before, after))


def _held_rows(held: Mapping[str, Held | None]) -> Iterable[tuple[str, str]]:
    for key, page in held.items():
        if page:
            yield key, json.dumps([*page[:3], page.document.text, page.document.headings, page.files])


def _trim(database: sqlite3.Connection) -> float:
    query = """select number, at from (
        select *, count() over newer as revisions, sum(size) over newer as pages from revisions
        window newer as (order by number desc)
    ) where revisions > ? or (pages > ? and revisions > 1) order by number desc limit 1"""
    number, at = database.execute(query, (MAX_REVISIONS, MAX_CHANGES)).fetchone() or (0, 0)
    database.execute("delete from diffs where change in (select rowid from changes where revision <= ?)", (number,))
    database.execute("delete from changes where revision <= ?", (number,))
    database.execute("delete from digests where change not in (select rowid from changes)")
    database.execute("delete from revisions where number <= ?", (number,))
    query = """delete from diffs where change in (
        select change from (select change, sum(length) over (order by change desc) as total from diffs) where total > ?
    )"""
    database.execute(query, (MAX_DIFFS_CHARS,))
    return float(at)
