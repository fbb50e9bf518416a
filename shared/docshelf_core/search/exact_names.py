"""The entries that a query names exactly, such as `httpx.Client.get`, from the packs' symbols."""

import re
from collections.abc import Mapping

from docshelf_core.packs.pack import Pack
from docshelf_core.sources.base import Symbol

_MOST_WORDS = 3
_MOST_ENTRIES = 3
_PROSE_KINDS = ("doc", "label", "term")
_CODE_SIGN = re.compile(r"[^\sA-Za-z]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")  # The last is for HTTPError, and not for URLs.
_LAST_PART = re.compile(r"[\w$-]+(?=\W*$)")


def exact_entries(text: str, packs: Mapping[int, Pack], *, is_narrow: bool) -> dict[tuple[int, int], Symbol]:
    """The best symbol of each page, best first, by the pack's key and the page's number.

    Plain words may end many a name by chance, so they count only in a search of few sources, or as a whole name.
    """
    name = text.strip("`'\" ")
    words = name.split()
    if not 0 < len(words) <= _MOST_WORDS:
        return {}
    symbols = _named(name, packs)
    if not symbols and len(words) == 2 and re.search(r"\w[./]\w", words[0]):
        name = words[1]  # The first word is the module that it is imported from.
        symbols = _named(name, packs)
    # A title, label or term of an inventory is made of plain words, which the text search ranks better.
    symbols = [(key, symbol) for key, symbol in symbols if symbol.kind not in _PROSE_KINDS]
    whole = [(key, symbol) for key, symbol in symbols if name in (symbol.name, *symbol.aliases)]
    if whole or not (is_narrow or _CODE_SIGN.search(name)):
        symbols = whole
    entries: dict[tuple[int, int], Symbol] = {}
    for key, symbol in symbols[:_MOST_ENTRIES]:
        number = packs[key].find(symbol.page)
        if number is not None and packs[key].has_text(number):
            entries.setdefault((key, number), _as_asked(symbol, name))
    return entries


def _named(name: str, packs: Mapping[int, Pack]) -> list[tuple[int, Symbol]]:
    return [(key, symbol) for key, pack in packs.items() for symbol in pack.symbols.named(name)]


def _as_asked(symbol: Symbol, name: str) -> Symbol:
    """A symbol that was found by an alias shows both names."""
    wanted = _last_part(name)
    if _last_part(symbol.name) == wanted:
        return symbol
    alias = next((alias for alias in symbol.aliases if _last_part(alias) == wanted), "")
    return symbol._replace(name=f"{alias}, another name for {symbol.name}") if alias else symbol


def _last_part(name: str) -> str:
    part = _LAST_PART.search(name)
    return part[0] if part else name
