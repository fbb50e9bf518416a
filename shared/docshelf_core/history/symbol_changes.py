"""What differs between the symbols of two packs: names and parameters removed, changed and added."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from docshelf_core.sources.base import Symbol
from docshelf_core.sources.packages.api import NOT_EXPORTED, OVERRIDES_STANDARD

Verb = Literal["Removed", "Changed", "Added"]

_SPECIAL_NAME = re.compile(r"__(?!call__)\w+__")  # Such a member is listed only while it has docs.
_DEPRECATED = re.compile(r"@[\w.]*deprecated\(")
_QUALIFIER = re.compile(r"\w++\.")


class SymbolChange(NamedTuple):
    """One difference. `names` has several where classes inherit one member."""

    verb: Verb
    symbol: Symbol  # As it is in the newer pack, unless it was removed.
    names: list[str]
    parameter: str = ""
    detail: str = ""
    is_minor: bool = False  # Only types differ.


class _Names:
    """A pack's symbols by every name. A member belongs to the symbol that the start of its name leads to."""

    def __init__(self, symbols: Iterable[Symbol]) -> None:
        public = [symbol for symbol in symbols if not symbol.kind.endswith(NOT_EXPORTED)]
        self.by_name = {name: symbol for symbol in public for name in symbol.aliases}
        self.by_name |= {symbol.name: symbol for symbol in public}
        self.members: dict[str, dict[str, Symbol]] = defaultdict(dict)  # By their owner's name, then their own.
        self.top: list[Symbol] = []
        for symbol in public:
            for name in (symbol.name, *symbol.aliases):
                owner = self._owner(name, symbol)
                if owner:
                    self.members[owner.name][_last_part(name)] = symbol
            if self._owner(symbol.name, symbol) is None:
                self.top.append(symbol)

    def find(self, symbol: Symbol) -> Symbol | None:
        """The one that has any of another pack's names for it."""
        return next(filter(None, map(self.resolve, (symbol.name, *symbol.aliases))), None)

    def resolve(self, name: str) -> Symbol | None:
        """Also through an alias of the namespace that it lies in."""
        above, _, last = name.rpartition(".")
        if name not in self.by_name and above in self.by_name:
            name = f"{self.by_name[above].name}.{last}"
        return self.by_name.get(name)

    def _owner(self, name: str, symbol: Symbol) -> Symbol | None:
        """An export has a page of its own, and what a module holds is an export too."""
        owner = self.by_name.get(name.rpartition(".")[0])
        is_member = owner is not None and bool(symbol.anchor and symbol.signature) and not owner.kind.endswith("module")
        return owner if is_member else None


def symbol_changes(old: Iterable[Symbol], new: Iterable[Symbol]) -> list[SymbolChange]:
    """Removals, then changes, then additions; in each, what lies nearest the package's top first.

    Names are compared as a user would resolve them, so one that moved to a base class or another page is still there.
    The members of something that was removed or added are not listed with it.
    """
    merged: dict[tuple[object, ...], SymbolChange] = {}
    for change in _NameComparison(_Names(old), _Names(new)).changes():
        key = (change.verb, change.symbol.name, change.parameter, change.detail)
        if key in merged:
            merged[key].names.extend(change.names)
        else:
            merged[key] = change
    for change in merged.values():
        change.names.sort(key=lambda name: (name.count("."), name != change.symbol.name))
    verbs = ["Removed", "Changed", "Added"]
    return sorted(merged.values(), key=lambda change: (verbs.index(change.verb), *_depth(change)))


class _NameComparison:
    def __init__(self, old: _Names, new: _Names) -> None:
        self._old, self._new = old, new
        self._compared: set[tuple[str, str]] = set()

    def changes(self) -> Iterator[SymbolChange]:
        added = {symbol.name: symbol for symbol in self._new.top if self._old.find(symbol) is None}
        arrivals = defaultdict(list)
        for symbol in added.values():
            arrivals[_last_part(symbol.name), symbol.kind].append(symbol)
        for before in self._old.top:
            after = self._new.find(before)
            if after is None and before.signature:
                after = next(iter(arrivals[_last_part(before.name), before.kind]), None)
            if after is None:
                yield SymbolChange("Removed", before, [before.name])
                continue
            added.pop(after.name, None)
            is_gone = self._new.resolve(before.name) is None
            if _depth_of(after.name) < _depth_of(before.name) and self._old.resolve(after.name) is None:
                detail = f"moved from `{before.name}`" if is_gone else f"as `{before.name}` was"
                yield SymbolChange("Added", after, [after.name], detail=detail)
            elif is_gone:
                yield SymbolChange("Changed", after, [before.name], detail=f"moved to `{after.name}`")
            yield from self._compare(after.name, before, after)
        yield from (SymbolChange("Added", symbol, [symbol.name]) for symbol in added.values())

    def _compare(self, name: str, before: Symbol, after: Symbol) -> Iterator[SymbolChange]:
        old_members, new_members = self._old.members.get(before.name, {}), self._new.members.get(after.name, {})
        if before.kind != after.kind and bool(old_members) != bool(new_members):
            # A class that became a type alias, or the reverse, needs no line for each of its members.
            yield SymbolChange("Changed", after, [name], detail=f"it was a {before.kind}; now `{after.signature}`")
            return
        # A dataclass's field is both a member and a parameter, and needs only one line.
        told = old_members.keys() ^ new_members.keys()
        yield from (change for change in _own_changes(name, before, after) if change.parameter not in told)
        if (before.name, after.name) in self._compared:
            return
        self._compared.add((before.name, after.name))
        for member, symbol in (old_members | new_members).items():
            whole_name = f"{name}.{member}"
            if member in old_members and member in new_members:
                yield from self._compare(whole_name, old_members[member], symbol)
            elif _SPECIAL_NAME.fullmatch(member) or symbol.kind.endswith(OVERRIDES_STANDARD):
                continue
            elif member in new_members:
                yield SymbolChange("Added", symbol, [whole_name])
            elif symbol.name == f"{before.name}.{member}" and self._is_in_all_subclasses(symbol, before):
                yield SymbolChange("Changed", symbol, [whole_name], detail="moved to its subclasses")
            else:
                yield SymbolChange("Removed", symbol, [whole_name])

    def _is_in_all_subclasses(self, member: Symbol, owner: Symbol) -> bool:
        inherited = [name for name in member.aliases if self._old.by_name.get(name.rpartition(".")[0]) != owner]
        return bool(inherited) and all(map(self._new.resolve, inherited))


def _own_changes(name: str, before: Symbol, after: Symbol) -> Iterator[SymbolChange]:
    if (before.signature, before.parameters) == (after.signature, after.parameters):
        return
    changes = []
    if _DEPRECATED.search(after.signature) and not _DEPRECATED.search(before.signature):
        changes.append(SymbolChange("Changed", after, [name], detail="now deprecated"))
    if _is_callable(before) and _is_callable(after):
        changes += _parameter_changes(name, before, after)
        if ("async def" in before.signature) != ("async def" in after.signature):
            detail = "now async" if "async def" in after.signature else "no longer async"
            changes.append(SymbolChange("Changed", after, [name], detail=detail))
    if not changes and _differs_in_types(before, after):
        changes.append(SymbolChange("Changed", after, [name], detail=f"now `{after.signature}`", is_minor=True))
    yield from changes


def _parameter_changes(name: str, before: Symbol, after: Symbol) -> Iterator[SymbolChange]:
    old, new = _defaults(before), _defaults(after)
    catch_all = next((parameter for parameter in new if parameter.startswith("**")), "")
    for parameter, default in (old | new).items():
        if parameter not in new and not _has_same_stars(parameter, new):
            detail = f"`{catch_all}` may still take it" if catch_all and not parameter.startswith("*") else ""
            yield SymbolChange("Removed", after, [name], parameter, detail)
        elif parameter not in old and not _has_same_stars(parameter, old):
            yield SymbolChange("Added", after, [name], parameter)
        elif (
            parameter in old
            and parameter in new
            and old[parameter] != default
            and "..." not in (old[parameter], default)
        ):
            detail = f"its default is now `{default}`" if default else "now required"
            detail += f" (it was `{old[parameter]}`)" if old[parameter] else " (it was required)"
            yield SymbolChange("Changed", after, [name], parameter, detail)


def _defaults(symbol: Symbol) -> dict[str, str]:
    """Each parameter's default, which may follow its name after an equals sign."""
    pairs = (parameter.partition("=") for parameter in symbol.parameters)
    return {name: default.replace("'", '"') for name, _, default in pairs}


def _has_same_stars(parameter: str, others: Iterable[str]) -> bool:
    """Callers never write the name of `*args` or `**kwargs`, so renaming one changes nothing."""
    stars = parameter.count("*")
    return stars > 0 and any(other.count("*") == stars for other in others)


def _is_callable(symbol: Symbol) -> bool:
    """Whether its parameters are known. A class whose signature shows no constructor may inherit an unread one."""
    if symbol.kind.startswith(("function", "method")):
        return True
    return bool(symbol.parameters)


def _differs_in_types(before: Symbol, after: Symbol) -> bool:
    """A signature that was cut short says too little, and so does a value's."""
    if before.signature.endswith("…") or after.signature.endswith("…") or after.kind.startswith(("value", "attribute")):
        return False
    return bool(before.signature and after.signature) and _words(before.signature) != _words(after.signature)


def _words(signature: str) -> set[str]:
    """The same for two spellings of one type, such as `t.Optional[List[str]]` and `list[str] | None`."""
    words = set(re.findall(r"\w+", _QUALIFIER.sub("", signature).lower().replace("optional", "none")))
    return words - {"union"}


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def _depth_of(name: str) -> int:
    return name.count(".") + name.count("/")


def _depth(change: SymbolChange) -> tuple[int, bool]:
    """How deep the module is that it lies in, and whether it is only a part of an export. The top matters most."""
    symbol = change.symbol
    is_member = bool(symbol.anchor and symbol.signature) and symbol.kind != "value"
    if is_member:
        return _depth_of(change.names[0]) - 1, True
    return _depth_of(change.names[0]), bool(change.parameter)
