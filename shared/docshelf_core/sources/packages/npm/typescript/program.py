"""Resolving names across modules, and the members that a type or a value has."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tree_sitter import Node

from docshelf_core.job import Job
from docshelf_core.sources.packages.npm.typescript import members
from docshelf_core.sources.packages.npm.typescript.bindings import Binding, Declaration, NameScope, Namespace, Reference
from docshelf_core.sources.packages.npm.typescript.loader import Loader
from docshelf_core.sources.packages.npm.typescript.syntax import child, first_part, parts

_MAX_TYPE_DEPTH = 6  # How many generic aliases may lie inside each other.
_SAME_MEMBERS = {"Partial", "Required", "Readonly", "NonNullable"}


@dataclass(frozen=True)
class _TypeContext:
    """Where a type is written, and what its type parameters stand for."""

    scope: NameScope
    arguments: Mapping[str, tuple[Node, "_TypeContext"]] = field(default_factory=dict)
    depth: int = 0


class Program:
    """Answers questions about bindings, and loads files as the answers need them."""

    def __init__(self, loader: Loader, job: Job) -> None:
        self._loader = loader
        self._job = job
        self._exports: dict[Binding, dict[str, Binding]] = {}
        self._own_members: dict[Binding, dict[str, Binding]] = {}
        self._bases: dict[Binding, list[Binding]] = {}
        self._following: set[Binding] = set()

    def follow(self, binding: Binding) -> Binding:
        """What a name finally stands for. One whose target cannot be found stands for itself."""
        target = binding.target or members.repeated_value(binding)
        if target is None or binding in self._following:
            return binding
        # An imported value can share its name with a type that the file declares.
        if binding.target and not members.is_variable(binding):
            return binding
        self._following.add(binding)
        try:
            return self.resolve(target) or binding
        finally:
            self._following.remove(binding)

    def resolve(self, reference: Reference) -> Binding | None:
        path = reference.path
        if reference.specifier:
            found = self._loader.imported(reference.specifier, reference.scope.file)
            if found and not path:
                return self.assigned(found) or found
        else:
            found, path = self._look_up(path[0], reference.scope), path[1:]
        for name in path:
            if found:
                found = self._export_of_imported(found, name) or self._member(self.follow(found), name)
        return self.follow(found) if found else None

    def is_from_dependency(self, type_name: Node, scope: NameScope) -> bool:
        """Whether a type is imported from another package. This loads no file."""
        reference = scope.reference(child(type_name, "name") if type_name.type == "generic_type" else type_name)
        if reference and not reference.specifier:
            first = self._look_up(reference.path[0], scope)
            reference = first.target if first else None
        return reference is not None and reference.specifier[:1] not in {"", ".", "#"}

    def assigned(self, module: Binding) -> Binding | None:
        """What `export =` or `module.exports =` gives."""
        assigned = module.namespace.assigned if module.namespace else None
        return self.follow(assigned) if assigned else None

    def exports(self, module: Binding) -> dict[str, Binding]:
        """The names in a module or a namespace, not yet followed."""
        if module not in self._exports:
            self._job.check()
            found = self._exports.setdefault(module, {})
            for namespace in self._starred(module):
                names = namespace.exports
                if namespace.assigned:
                    names = self._names_in(self.follow(namespace.assigned)) | names
                for name, binding in names.items():
                    if name != "default" or namespace is module.namespace:
                        found.setdefault(name, binding)
        return self._exports[module]

    def own_members(self, binding: Binding) -> dict[str, Binding]:
        if binding not in self._own_members:
            self._own_members[binding] = members.declared_in(binding)
        return self._own_members[binding]

    def all_members(self, binding: Binding) -> dict[str, Binding]:
        found: dict[str, Binding] = {}
        for owner in self.lineage(binding):
            found |= {name: member for name, member in self.own_members(owner).items() if name not in found}
        return found

    def lineage(self, binding: Binding) -> list[Binding]:
        """A binding and all its bases, nearest first."""
        found = [binding]
        for each in found:
            found += [base for base in self.bases(each) if base not in found]
        return found

    def bases(self, binding: Binding) -> list[Binding]:
        """What it has its other members from: the types that it extends, is made of, or is declared to have."""
        if binding not in self._bases:
            self._job.check()
            self._bases[binding] = []
            found = [base for node, scope in members.base_types(binding) for base in self._named_by(node, scope)]
            if members.is_class(binding):
                found += [instance for base in found for instance in self._constructed_by(base)]
            self._bases[binding] = [base for base in dict.fromkeys(found) if binding not in self.lineage(base)]
        return self._bases[binding]

    def _constructed_by(self, base: Binding) -> list[Binding]:
        """The compiler declares the base of a class that uses a mixin as a constant with a constructor's type."""
        if members.is_class(base):
            return []
        types = [each for owner in self.lineage(base) for each in members.instance_types(owner)]
        return [instance for node, scope in types for instance in self._named_by(node, scope)]

    def merge(self, block: Binding, module: Binding) -> None:
        """Add the declarations of a `declare module` block to the module that it names."""
        block.opened().augments = module
        for name, added in block.opened().exports.items():
            existing = self._member(module, name)
            if existing is None:
                module.opened().exports[name] = added
                self._exports.pop(module, None)
                continue
            existing = self.follow(existing)
            if existing is not added:
                existing.declarations += added.declarations
                block.opened().local[name] = existing
                if added.namespace:
                    self.merge(added, existing)

    def forget(self) -> None:
        """Drop the answers that were worked out before a `merge`."""
        self._exports.clear()
        self._own_members.clear()
        self._bases.clear()

    def _look_up(self, name: str, scope: NameScope | None) -> Binding | None:
        while scope:
            namespace = scope.namespace
            found = namespace.local.get(name)
            if found is None and namespace.augments:
                found = self.exports(namespace.augments).get(name)
            if found:
                return found
            scope = scope.parent
        if name == "globalThis":
            return Binding(name, namespace=self._loader.global_names)
        return self._loader.global_names.local.get(name)

    def _export_of_imported(self, binding: Binding, name: str) -> Binding | None:
        """A module that is one value, such as a function, may export further names beside it."""
        target = binding.target
        if target is None or target.path:
            return None
        module = self._loader.imported(target.specifier, target.scope.file)
        return self.exports(module).get(name) if module else None

    def _member(self, owner: Binding, name: str) -> Binding | None:
        found = self.exports(owner).get(name) or self.all_members(owner).get(name)
        if found is None and name == "default":
            return self.assigned(owner) or owner
        return found

    def _names_in(self, assigned: Binding) -> dict[str, Binding]:
        """What users can import by name from a module that is one value. A class's methods belong to its instances."""
        names = self.exports(assigned)
        if members.is_class(assigned):
            return names
        return self.all_members(assigned) | names

    def _starred(self, module: Binding) -> Iterator[Namespace]:
        """A module's namespace, and those that it passes on with `export *`."""
        reached = [module.namespace] if module.namespace else []
        seen = set(reached)
        for namespace in reached:
            yield namespace
            for star in namespace.stars:
                other = self._loader.imported(star.specifier, star.scope.file)
                if other and other.opened() not in seen:
                    seen.add(other.opened())
                    reached.append(other.opened())

    def _named_by(self, node: Node, scope: NameScope) -> list[Binding]:
        return self._evaluate(node, _TypeContext(scope))

    def _evaluate(self, node: Node | None, context: _TypeContext) -> list[Binding]:
        """The bindings whose members a type has. Unions and conditional types have none that are certain."""
        if node is None or context.depth > _MAX_TYPE_DEPTH:
            return []
        scope = context.scope
        if node.type in {"intersection_type", "parenthesized_type", "type_query", "instantiation_expression"}:
            return [binding for part in parts(node) for binding in self._evaluate(part, context)]
        if node.type == "generic_type":
            return self._evaluate_generic(node, context)
        if node.type == "object_type":
            mapped = members.mapped_type(node)
            return self._evaluate(mapped, context) if mapped else [Binding("", [Declaration(node, scope, node)])]
        if node.type == "lookup_type":
            owners = self._evaluate(first_part(node), context)
            key = scope.file.name(parts(node)[-1])
            found = filter(None, (self.all_members(owner).get(key) for owner in owners))
            return [base for member in found for base in self.bases(member) or [member]]
        reference = scope.reference(node)
        if reference and len(reference.path) == 1 and reference.path[0] in context.arguments:
            return self._evaluate(*context.arguments[reference.path[0]])
        binding = self.resolve(reference) if reference else None
        return [binding] if binding and binding.declarations else []

    def _evaluate_generic(self, node: Node, context: _TypeContext) -> list[Binding]:
        self._job.check()
        file = context.scope.file
        name = file.text(child(node, "name"))
        arguments = parts(child(node, "type_arguments"))
        if name in _SAME_MEMBERS and arguments:
            return self._evaluate(arguments[0], context)
        if name in {"Omit", "Pick"} and len(arguments) == 2:
            keys = {key.strip().strip("\"'") for key in file.text(arguments[1]).split("|")}
            owners = self._evaluate(arguments[0], context)
            return [part for owner in owners for part in self._selected(owner, keys, keep=name == "Pick")]
        found = self._evaluate(child(node, "name"), context)
        # An alias can pass on the members of its arguments, as `type WithId<T> = T & Identified` does.
        for alias in [each for binding in found for each in binding.declarations]:
            if alias.node.type == "type_alias_declaration":
                parameters = [
                    alias.file.text(child(each, "name")) for each in parts(child(alias.node, "type_parameters"))
                ]
                bound = {key: (argument, context) for key, argument in zip(parameters, arguments, strict=False)}
                inner = _TypeContext(alias.scope, bound, context.depth + 1)
                for part in members.alias_parts(alias.node):
                    found += self._evaluate(part, inner)
        return found

    def _selected(self, owner: Binding, keys: set[str], *, keep: bool) -> list[Binding]:
        """The owner, or if `Pick` or `Omit` drops some of its members, a copy that has only the others."""
        available = self.all_members(owner)
        selected = {name: member for name, member in available.items() if (name in keys) == keep}
        if len(selected) == len(available):
            return [owner]
        return [Binding(owner.name, assigned_members=selected)]
