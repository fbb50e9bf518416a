"""A pack's symbols: the names that its source documents, and where each is explained."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from docshelf_core.sources.base import Symbol

if TYPE_CHECKING:
    from docshelf_core.packs.names import NameIndex

_TABLES = """
create table symbols (
    number integer primary key, name text, page text, anchor text, kind text, signature text,
    aliases text, parameters text
);
create table names (name text, last_part text, symbol integer, is_alias integer);
"""
_INDEXES = "create index by_page on symbols (page); create index by_last_part on names (last_part);"
_COLUMNS = "symbols.name, page, anchor, kind, signature, aliases, parameters"
_DECORATION = re.compile(r"\(\)| \([^()]*\)$")  # As in "join()" and "draggable (attribute)".
_SEPARATOR = re.compile(r"::|->|[.#/ ]")


def _plain(name: str) -> str:
    """A name without decoration, and with a dot between its parts."""
    return _SEPARATOR.sub(".", _DECORATION.sub("", name.strip()))


def _last_part(name: str) -> str:
    return _plain(name).rpartition(".")[2].lower()


def write_symbols(database: sqlite3.Connection, symbols: Iterable[Symbol]) -> int:
    """Add the tables to a pack's database. Returns the number of symbols."""
    database.executescript(_TABLES)
    count = 0
    for symbol in symbols:
        names = [" ".join(name.split()) for name in (symbol.name, *symbol.aliases)]
        row = (count, names[0], *symbol[1:5], "\n".join(names[1:]), "\n".join(symbol.parameters))
        database.execute("insert into symbols values (?,?,?,?,?,?,?,?)", row)
        rows = [(name, _last_part(name), count, position > 0) for position, name in enumerate(names)]
        database.executemany("insert into names values (?,?,?,?)", rows)
        count += 1
    database.executescript(_INDEXES)
    return count


def _symbol(row: Any) -> Symbol:
    name, page, anchor, kind, signature, aliases, parameters = row
    return Symbol(name, page, anchor, kind, signature, tuple(aliases.splitlines()), tuple(parameters.splitlines()))


def _paths(query: Callable[..., list[Any]], root: str) -> list[str]:
    """Where each name is explained, in the order of the names."""
    rows = query("select page, anchor from names join symbols on symbol = number order by names.rowid")
    return [f"{page.removeprefix(root)}#{anchor}".rstrip("#") for page, anchor in rows]


class SymbolTable:
    """Reads the symbols of one pack. Only `fuzzy_index` and iterating load them all."""

    def __init__(self, query: Callable[..., list[Any]], count: int) -> None:
        self._query, self._count = query, count
        self._fuzzy_index: NameIndex | None = None

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Symbol]:
        return map(_symbol, self._query(f"select {_COLUMNS} from symbols order by number"))

    def on_page(self, url: str) -> list[Symbol]:
        return list(map(_symbol, self._query(f"select {_COLUMNS} from symbols where page = ? order by number", url)))

    def subject_of(self, url: str) -> tuple[str, str] | None:
        """The name and kind of the symbol that a whole page is about, if its first symbol is one."""
        rows = self._query("select anchor, name, kind from symbols where page = ? order by number limit 1", url)
        return next(((name, kind) for anchor, name, kind in rows if not anchor), None)

    def named(self, name: str) -> list[Symbol]:
        """Those with this name or alias, or with one that ends in it, as `os.path.join` ends in `path.join`.

        Whole names come first, then those in the same letter case, then the shortest.
        """
        if not self._count:
            return []
        wanted = _plain(name)
        query = f"""select names.name, is_alias, {_COLUMNS} from names join symbols on symbol = number
            where last_part = ? order by number"""
        ranked = []
        for known, is_alias, *row in self._query(query, _last_part(name)):
            plain = _plain(known)
            if f".{plain}".lower().endswith(f".{wanted}".lower()):
                rank = (len(plain) != len(wanted), not plain.endswith(wanted), plain.count("."), is_alias)
                ranked.append((rank, _symbol(row)))
        ranked.sort(key=lambda each: each[0])
        return list(dict.fromkeys(symbol for _, symbol in ranked))

    def fuzzy_index(self, root: str) -> "NameIndex":
        """Every name and alias, for a search that forgives typos. `root` is the start of the source's addresses."""
        if self._fuzzy_index is None:
            from docshelf_core.packs.names import NameIndex

            names = [name for (name,) in self._query("select name from names order by rowid")]
            self._fuzzy_index = NameIndex(names, partial(_paths, self._query, root))
        return self._fuzzy_index

    def matched(self, position: int) -> Symbol:
        """The symbol at a position of `fuzzy_index`, under the name or alias that stands there."""
        query = f"select names.name, {_COLUMNS} from names join symbols on symbol = number where names.rowid = ?"
        name, *row = self._query(query, position + 1)[0]
        return _symbol(row)._replace(name=name)
