"""Describing bindings as the definitions that pages are made of."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from docshelf_core.sources.packages.api import Definition
from docshelf_core.sources.packages.npm.folder import PackageFolder
from docshelf_core.sources.packages.npm.typescript import jsdoc, members, signatures
from docshelf_core.sources.packages.npm.typescript.bindings import Binding, Declaration
from docshelf_core.sources.packages.npm.typescript.program import Program
from docshelf_core.sources.packages.npm.typescript.syntax import child, parts

MAX_SIGNATURE_CHARS = 4000  # This counts all the overloads of one name.
_MAX_COMMENTS = 4  # Overloads often repeat one comment with small changes.
_MAX_MEMBER_CALLS = 3
_USES_DEPTH = 2  # This reaches an options type, and the types of its options.
_PATH_DEPTH = 3  # How many properties may lie between a client and a method.
_MOST_PATHS = 20_000
_FUNCTION_KEYWORD = re.compile(r"(?:^|(?<=^async ))function ", re.MULTILINE)
_MAIN_KINDS = ("class", "function", "enum", "interface", "constant", "type")


class ExportedName(NamedTuple):
    """One way to reach an export."""

    module: str  # The import specifier.
    name: str  # It includes the specifier, unless that is the main entry point's.


class Describer:
    """Makes one definition for each binding."""

    def __init__(
        self, program: Program, exported: Mapping[Binding, list[ExportedName]], package: PackageFolder
    ) -> None:
        self._program = program
        self._exported = exported
        self._package = package
        self._paths_left = _MOST_PATHS
        self._definitions: dict[Binding, Definition] = {}
        self._members: dict[tuple[Binding, str], Definition] = {}
        # Many members may have one large interface as their type.
        self._calls = cache(lambda binding: list(members.calls(binding)))

    def exports(self) -> dict[Binding, Definition]:
        definitions = {binding: self._definition(binding) for binding in self._exported}
        self._add_used_types()
        for binding, definition in definitions.items():
            if definition.kind == "function":
                definition.options = [definitions[each] for each in self._option_types(binding) if each in definitions]
        for binding, names in self._exported.items():
            if any(each.name == "default" for each in names):
                self._add_paths([binding], names[0].name)
        return definitions

    def _add_paths(self, owners: list[Binding], path: str) -> None:
        """People name a client's methods as they call them, such as `Client.chat.messages.create`."""
        for name, member in self._program.own_members(owners[-1]).items():
            described = self._members.get((member, name))
            self._paths_left -= 1
            if described is None or name.startswith("_") or self._paths_left < 0:
                continue
            if described.kind == "method" and len(owners) > 1:
                described.aliases.append(f"{path}.{name}")
            elif described.kind == "property" and len(owners) <= _PATH_DEPTH:
                for part in self._classes_of(member):
                    if part not in owners:
                        self._add_paths([*owners, part], f"{path}.{name}")

    def _classes_of(self, member: Binding) -> list[Binding]:
        if any(self._program.is_from_dependency(*each) for each in members.base_types(member)):
            return []
        return [each for each in self._program.bases(member) if members.is_class(each)]

    def _definition(self, binding: Binding) -> Definition:
        if binding in self._definitions:
            return self._definitions[binding]
        first, *others = self._exported.get(binding) or [ExportedName("", binding.name)]
        definition = self._definitions[binding] = self._describe(binding, first.name.rpartition(".")[2])
        definition.name = first.name
        definition.module = first.module
        definition.aliases = [other.name for other in others]
        for name, member in self._program.own_members(binding).items():
            member = self._program.follow(member)
            if member in self._exported:
                self._definition(member).aliases.append(f"{definition.name}.{name}")
            else:
                definition.members.append(self._member(member, name))
        definition.bases = [self._definition(base) for base in self._program.bases(binding)]
        return definition

    def _member(self, binding: Binding, name: str) -> Definition:
        if (binding, name) not in self._members:
            member = self._members[binding, name] = self._describe(binding, name, is_member=True)
            member.kind = {"function": "method", "constant": "property"}.get(member.kind, member.kind)
            member.signature = _FUNCTION_KEYWORD.sub("", member.signature)
            if any(each.node.type in members.PROPERTIES for each in binding.declarations):
                member.members = [self._member(each, key) for key, each in self._program.own_members(binding).items()]
        return self._members[binding, name]

    def _describe(self, binding: Binding, name: str, *, is_member: bool = False) -> Definition:
        declarations = _without_implementation(binding.declarations)
        if not declarations:
            return _undeclared(binding, name)
        kinds = [signatures.kind_of(each) for each in declarations]
        kind = next((each for each in _MAIN_KINDS if each in kinds), kinds[0])
        if kind == "method" and not is_member:
            kind = "function"
        lines = [_marked(each, signatures.signature_of(each, name), declarations) for each in declarations]
        if kind in {"constant", "property"}:
            calls = self._calls_of_type(binding, is_member=is_member)
            lines += [_marked(each, signatures.call_signature_of(each, name), calls) for each in calls]
        else:
            calls = self._own_calls(binding, kind)
            lines += [_marked(each, signatures.signature_of(each, ""), calls) for each in calls]
        parameters = [parameter for each in declarations + calls for parameter in signatures.parameters_of(each)]
        docs = _docs(declarations)
        if not (is_member and docs):
            docs = "\n\n".join(dict.fromkeys(filter(None, (docs, _docs(calls)))))
        return Definition(name, kind, _joined(lines), docs, list(dict.fromkeys(parameters)))

    def _own_calls(self, binding: Binding, kind: str) -> list[Declaration]:
        """Its constructors and call signatures. A class without a constructor has that of its base."""
        owners = self._program.lineage(binding) if kind == "class" else [binding]
        found = map(self._calls, owners)
        return _without_implementation(next(filter(None, found), []))

    def _calls_of_type(self, binding: Binding, *, is_member: bool) -> list[Declaration]:
        """The signatures of a value whose type can be called. A member's type is not worth loading a package for."""
        if is_member and any(self._program.is_from_dependency(*each) for each in members.base_types(binding)):
            return []
        for owner in self._program.lineage(binding):
            found = [each for each in self._calls(owner) if each.node.type in members.CALLS]
            if not found and owner is not binding:
                found = [each for each in owner.declarations if signatures.callable_part(each)]
            if found:
                return _without_implementation(found)[: _MAX_MEMBER_CALLS if is_member else None]
        return []

    def _add_used_types(self) -> None:
        """Users must pass and read the types that signatures name, even those that the package does not export."""
        described = list(self._definitions)
        for _ in range(_USES_DEPTH):
            known = set(self._definitions)
            for binding in described:
                self._definitions[binding].uses = [self._definition(each) for each in self._private_types(binding)]
            described = [binding for binding in self._definitions if binding not in known]

    def _option_types(self, function: Binding) -> list[Binding]:
        """The types of its last parameter if that is optional, which is where a function takes its options."""
        found: dict[Binding, None] = {}
        for declaration in function.declarations:
            parameters = parts(child(signatures.callable_part(declaration), "parameters"))
            if not parameters or parameters[-1].type != "optional_parameter":
                continue
            for node in declaration.file.type_names(parameters[-1]):
                reference = declaration.scope.reference(node)
                if reference is None or self._program.is_from_dependency(node, declaration.scope):
                    continue
                used = self._program.resolve(reference)
                if used:
                    found[used] = None
        return list(found)

    def _private_types(self, binding: Binding) -> list[Binding]:
        found: dict[Binding, None] = {}
        for declaration in binding.declarations:
            is_own = declaration.file.package is self._package and declaration.file.is_typed
            if not is_own or signatures.kind_of(declaration) == "namespace":
                continue
            for node in declaration.file.type_names(declaration.node):
                reference = declaration.scope.reference(node)
                if reference is None or self._program.is_from_dependency(node, declaration.scope):
                    continue
                used = self._program.resolve(reference)
                if used and used.declarations and used is not binding and used not in self._exported:
                    found[used] = None
        return [each for each in found if each.declarations[0].file.package is self._package]


def _undeclared(binding: Binding, name: str) -> Definition:
    """A module under a name, some members of another type, or a name whose module could not be read."""
    if binding.namespace:
        return Definition(name, "namespace", f"namespace {name}")
    if binding.target and binding.target.specifier:
        return Definition(name, "export", f'export {{ {name} }} from "{binding.target.specifier}"')
    return Definition(name, "type" if binding.assigned_members else "export")


def _without_implementation(declarations: list[Declaration]) -> list[Declaration]:
    """The body that follows a function's overloads has a signature that callers cannot use."""
    if any(each.node.type in {"function_signature", "method_signature"} for each in declarations):
        return [each for each in declarations if each.node.type not in {"function_declaration", "method_definition"}]
    return declarations


def _marked(declaration: Declaration, signature: str, overloads: list[Declaration]) -> str:
    if len(overloads) > 1 and "@deprecated" in declaration.comment:
        return f"/** @deprecated */ {signature}"
    return signature


def _joined(signatures: list[str]) -> str:
    first, *others = dict.fromkeys(signatures)
    shown = [first if len(first) <= MAX_SIGNATURE_CHARS else first[:MAX_SIGNATURE_CHARS] + " …"]
    room = MAX_SIGNATURE_CHARS - len(first)
    for signature in others:
        room -= len(signature)
        if room < 0:
            shown.append(f"// and {len(others) + 1 - len(shown)} more")
            break
        shown.append(signature)
    return "\n".join(shown)


def _docs(declarations: list[Declaration]) -> str:
    """The different comments of its declarations. One deprecated overload does not deprecate the others."""
    comments = [each.comment for each in declarations]
    current = [comment for comment in comments if "@deprecated" not in comment]
    deprecated = [comment for comment in comments if "@deprecated" in comment]
    label = "One form is deprecated" if current else "Deprecated"
    chosen = list(dict.fromkeys(filter(None, current + deprecated)))[:_MAX_COMMENTS]
    return "\n\n".join(dict.fromkeys(jsdoc.to_markdown(comment, label) for comment in chosen)).strip()
