"""From the folders that hold a Python package to the definitions of its public API."""

import builtins
import collections.abc
import io
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from textwrap import indent

from docshelf_core.job import Job
from docshelf_core.sources.packages.api import OVERRIDES_STANDARD, Definition
from docshelf_core.sources.packages.pypi.declarations import Class, Function, Named, Variable
from docshelf_core.sources.packages.pypi.docstrings import to_markdown
from docshelf_core.sources.packages.pypi.exports import MAX_SOURCE_BYTES, PublicName, PublicNames
from docshelf_core.sources.packages.pypi.modules import Module, Modules, Target
from docshelf_core.sources.packages.pypi.signatures import (
    class_code,
    function_code,
    parameters_of,
    shown_signatures,
    variable_code,
)

_CONSTRUCTORS = ("__init__", "__new__")
_COMPILED = "This module is compiled and has no stub, so what it offers cannot be listed in full."
# Classes of the standard library are not read, but a name that one has is not lost when a subclass drops its own.
_STANDARD_MEMBERS = {
    name: frozenset(dir(value))
    for module in (builtins, collections, collections.abc, io)
    for name, value in vars(module).items()
    if isinstance(value, type)
} | {"Dict": frozenset(dir(dict)), "List": frozenset(dir(list))}
_UNPACKED = re.compile(r"\*\*\w+: [\"']?(?:\w+\.)?Unpack\[[\"']?([\w.]+)")
_MOST_FIELDS = 60  # A class's signature shows no more fields than this.


def read_api(
    own_modules: Iterable[str], roots: Sequence[Path], add_root: Callable[[str], Path | None], job: Job
) -> tuple[list[Definition], list[str]]:
    """A package's exports, and notes on what was not read. `own_modules` are the dotted names of its files."""
    owned: set[str] = set()
    for name in own_modules:
        parts = name.split(".")
        owned.update(".".join(parts[: depth + 1]) for depth in range(len(parts)))
    modules = Modules(roots, add_root, job)
    walk = PublicNames(modules, sorted(name for name in owned if "." not in name), owned.__contains__)
    try:
        names = list(walk)
        _apply_assigned_docs(modules, owned)
        exports = _Definitions(modules, owned).exports(names)
    except RecursionError:
        return [], ["Its API is not described: a chain of imports or base classes is too long to follow."]
    notes = []
    if walk.unread:
        limit = f"{MAX_SOURCE_BYTES // 10**6} MB of code"
        notes.append(f"The API is read up to {limit}, which leaves out {_some(walk.unread)} and what is under them.")
    if modules.skipped:
        notes.append(f"Could not read {_some(modules.skipped)}.")
    return exports, notes


def _some(modules: list[str]) -> str:
    if len(modules) > 3:
        return f"{', '.join(modules[:3])} and {len(modules) - 3:,} other modules"
    return ", ".join(modules)


def _apply_assigned_docs(modules: Modules, owned: set[str]) -> None:
    """Docstrings that statements set, such as `name.__doc__ = "..."`."""
    for name in sorted(owned):
        if "newdocs" in name:  # Such a module is imported only for its effect, so no name leads to it.
            modules.module(name, may_download=False)
    for module in modules.loaded():
        for file in module.files:
            for dotted, docs in file.assigned_docs:
                target = modules.lookup(file.scope, dotted)
                if isinstance(target, Named):
                    target.docs = target.docs or docs


class _Definitions:
    """Makes one definition of each declaration."""

    def __init__(self, modules: Modules, owned: set[str]) -> None:
        self._modules = modules
        self._owned = owned
        self._classes: dict[Class, Definition] = {}

    def exports(self, names: list[PublicName]) -> list[Definition]:
        grouped: dict[tuple[Target | None, str], list[PublicName]] = {}
        for public in names:
            spelling = "" if isinstance(public.target, Module) else public.name
            grouped.setdefault((public.target, spelling), []).append(public)
        exports = []
        for (target, _), group in grouped.items():
            # A module goes by its own path, and anything else by its shortest name.
            group.sort(key=lambda public: (bool(public.name), public.dotted.count(".")))
            first = group[0]
            definition = self._export(target, first.name)
            definition.name, definition.module = first.dotted, first.module
            definition.aliases = list(dict.fromkeys(each.dotted for each in group if each.dotted != first.dotted))
            exports.append(definition)
        return _with_values_in_modules(exports)

    def _export(self, target: Target | None, name: str) -> Definition:
        if target is None:
            return Definition(name, "value")
        if isinstance(target, Module):
            if self._modules.is_fully_read(target):
                return Definition(name, "module", docs=to_markdown(target.docs))
            return Definition(name, "compiled module", docs=f"{to_markdown(target.docs)}\n\n{_COMPILED}".strip())
        if isinstance(target, Function):
            return self._function(target, name, "function", is_bound=target.scope.is_class)
        if isinstance(target, Variable):
            return self._value(target, name)
        original = self._class(target)
        if name == target.name:
            return original
        signature = f"{name} = {target.name}\n\n{original.signature}"
        return Definition(name, "class", signature, original.docs, original.parameters, bases=[original])

    def _function(self, function: Function, name: str, kind: str, *, is_bound: bool = False) -> Definition:
        code, parameters = function_code(function, name, is_bound=is_bound), parameters_of(function)
        # With `**kwargs: Unpack[Options]`, the keys of that TypedDict are parameters too.
        for dotted in dict.fromkeys(_UNPACKED.findall(code)):
            options = self._modules.lookup(function.scope, dotted)
            if isinstance(options, Class):
                fields = self._fields(options)
                code += "\n\n" + class_code(options.header, [variable_code(field, field.name) for field in fields])
                named = {parameter.partition("=")[0] for parameter in parameters}
                parameters += (f"{field.name}=..." for field in fields if field.name not in named)
        return Definition(name, kind, code, _function_docs(function), parameters)

    def _value(self, variable: Variable, name: str) -> Definition:
        """An object such as a proxy or a callable has the members of its class, if that is the package's own."""
        definition = Definition(name, "value", variable_code(variable, name), to_markdown(variable.docs))
        declared = self._modules.class_of(variable)
        if declared is None:
            return definition
        if declared.scope.module in self._owned and not name.isupper():
            definition.bases = [self._class(declared)]
        if declared.name.startswith("_") or declared.name.lower() == name.lower():
            definition.docs = definition.docs or to_markdown(declared.docs)
        call = self._modules.attribute(declared, "__call__")
        if isinstance(call, Function) and not variable.value.endswith("]"):
            called = self._function(call, name, "function", is_bound=True)
            definition.signature += f"\n{called.signature}"
            definition.parameters = called.parameters
        return definition

    def _class(self, declared: Class) -> Definition:
        if declared in self._classes:
            return self._classes[declared]
        definition = self._classes[declared] = Definition(f"{declared.scope.module}.{declared.name}", "class")
        definition.bases = [self._class(base) for base in self._modules.bases(declared)]
        members = (self._member(declared, name) for name in list(declared.body.names))
        definition.members = [member for member in members if member]

        constructor, fields = self._constructor(declared), self._fields(declared)
        body = [variable_code(field, field.name) for field in fields[:_MOST_FIELDS]]
        if fields[_MOST_FIELDS:]:
            body.append("...")
        definition.parameters = [field.name + "=..." if field.value else field.name for field in fields]
        docs = [to_markdown(declared.docs)]
        if constructor and (not body or constructor.scope is declared.body or _names_parameters(constructor)):
            called = self._function(constructor, constructor.name, "method")
            body, definition.parameters = [called.signature], called.parameters
            if constructor.name in declared.body.names:
                docs.append(called.docs)
        definition.signature = class_code(declared.header, body)
        definition.docs = "\n\n".join(filter(None, docs))
        return definition

    def _constructor(self, declared: Class) -> Function | None:
        """The nearest one. Of `__init__` and `__new__` in one class, the one that names its parameters."""
        for ancestor in self._modules.ancestors(declared):
            own = [self._modules.member(ancestor, name) for name in _CONSTRUCTORS if name in ancestor.body.names]
            functions = [each for each in own if isinstance(each, Function)]
            if functions:
                return max(functions, key=_names_parameters)
        return None

    def _fields(self, declared: Class) -> list[Variable]:
        """The annotated attributes, from which dataclasses and their like make a constructor."""
        fields = {}
        for ancestor in reversed(self._modules.ancestors(declared)):
            for name, declarations in ancestor.body.names.items():
                first = declarations[0]
                if name.startswith("_") or not isinstance(first, Variable) or first.is_set_in_method:
                    continue
                if first.annotation and "ClassVar" not in first.annotation:
                    fields[name] = first
        return list(fields.values())

    def _member(self, owner: Class, name: str) -> Definition | None:
        is_special = name.startswith("__") and name.endswith("__") and name not in _CONSTRUCTORS
        if name.startswith("_") and not is_special:
            return None
        target = self._modules.member(owner, name)
        if is_special and not (isinstance(target, Function) and (target.docs or name == "__call__")):
            return None
        if isinstance(target, Function):
            member = self._function(target, name, "property" if target.is_property else "method")
        elif isinstance(target, Variable):
            member = Definition(name, "attribute", variable_code(target, name), to_markdown(target.docs))
        elif isinstance(target, Class) and target.scope.is_class:
            nested = self._class(target)
            member = Definition(name, "class", nested.signature, nested.docs, nested.parameters, members=nested.members)
        else:
            return Definition(name, "attribute", name)
        member.docs = member.docs or self._inherited_docs(owner, name)
        bases = {base.rpartition(".")[2] for ancestor in self._modules.ancestors(owner) for base in ancestor.bases}
        if any(name in _STANDARD_MEMBERS.get(base, ()) for base in bases):
            member.kind += OVERRIDES_STANDARD
        return member

    def _inherited_docs(self, owner: Class, name: str) -> str:
        for ancestor in self._modules.ancestors(owner)[1:]:
            inherited = self._modules.member(ancestor, name) if name in ancestor.body.names else None
            if isinstance(inherited, Named) and inherited.docs:
                return to_markdown(inherited.docs)
        return ""


def _names_parameters(function: Function) -> bool:
    return any(signature.names_parameters for signature in shown_signatures(function))


def _function_docs(function: Function) -> str:
    parts = [to_markdown(function.docs)]
    if function.parameter_docs:
        parts.append("**Parameters**")
        items = (f"- `{name}`: {indent(docs, '  ').strip()}" for name, docs in function.parameter_docs.items())
        parts.append("\n".join(items))
    return "\n\n".join(filter(None, parts))


def _with_values_in_modules(exports: list[Definition]) -> list[Definition]:
    """A constant without docs is too little for a page, so it becomes a member of its module."""
    modules = {definition.name: definition for definition in exports if definition.kind.endswith("module")}
    kept = []
    for definition in exports:
        if definition.kind == "value" and not definition.docs and not definition.bases:
            definition.name = definition.name.rpartition(".")[2]
            modules[definition.module].members.append(definition)
        else:
            kept.append(definition)
    return kept
