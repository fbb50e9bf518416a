"""What the names in a file stand for. Nothing here is resolved yet: `Program` does that."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from docshelf_core.sources.packages.npm.typescript.syntax import SourceFile, child, first_part, parts, unwrapped

_IMPORT_TYPE = re.compile(r"""import\(["']([^"']+)""")
_NAMES = {"identifier", "type_identifier", "shorthand_property_identifier"}
_DOTTED_NAMES = {"member_expression", "nested_identifier", "nested_type_identifier"}


class Reference(NamedTuple):
    """A dotted name as it is written, such as `React.Component`, or a name in another module."""

    scope: NameScope
    specifier: str  # The module that the path starts in. It is empty if it starts in the scope.
    path: tuple[str, ...] = ()


class Declaration(NamedTuple):
    """One place that declares a name. Overloads and merged interfaces have several."""

    node: Node
    scope: NameScope
    statement: Node  # The outermost node around it, which its comment stands before.
    value: Node | None = None  # The expression that is assigned to it.

    @property
    def file(self) -> SourceFile:
        return self.scope.file

    @property
    def comment(self) -> str:
        return self.file.comment_before(self.statement)


@dataclass(eq=False)
class Binding:
    """All that one name stands for: a value, a type and a namespace may share it."""

    name: str
    declarations: list[Declaration] = field(default_factory=list)
    target: Reference | None = None  # What it is another name for.
    namespace: Namespace | None = None
    # Those assigned by `name.x =` or `name.prototype.x =`.
    assigned_members: dict[str, Binding] = field(default_factory=dict)

    def opened(self) -> Namespace:
        """Its namespace, which is made at the first use."""
        if self.namespace is None:
            self.namespace = Namespace()
        return self.namespace


@dataclass(eq=False)
class Namespace:
    """The names of a module, or of all the blocks of one TypeScript namespace."""

    local: dict[str, Binding] = field(default_factory=dict)
    exports: dict[str, Binding] = field(default_factory=dict)
    stars: list[Reference] = field(default_factory=list)  # `export * from`
    assigned: Binding | None = None  # `export =` or `module.exports =`
    augments: Binding | None = None  # The module that a `declare module` block adds to.

    def binding(self, name: str) -> Binding:
        """A local name, which is made at the first use."""
        if name not in self.local:
            self.local[name] = Binding(name)
        return self.local[name]


@dataclass(eq=False)
class NameScope:
    """A file, or a block in it."""

    file: SourceFile
    namespace: Namespace
    parent: NameScope | None = None

    def reference(self, node: Node | None) -> Reference | None:
        """What an expression or a type names, if it is only a dotted name, an import type or a `require` call."""
        path: list[str] = []
        node = unwrapped(node)
        while node and node.type in _DOTTED_NAMES:
            pieces = parts(node)
            path.insert(0, self.file.text(pieces[-1]))
            node = unwrapped(pieces[0])
        if node and node.type in _NAMES:
            text = self.file.text(node)
            imported = _IMPORT_TYPE.match(text)
            return Reference(self, imported[1], tuple(path)) if imported else Reference(self, "", (text, *path))
        specifier = self._required(node)
        return Reference(self, specifier, tuple(path)) if specifier else None

    def _required(self, node: Node | None) -> str:
        """Compilers wrap `require` in helpers whose names start with an underscore."""
        while node and node.type == "call_expression":
            function = self.file.text(child(node, "function"))
            node = first_part(child(node, "arguments"))
            if function == "require" and node and node.type == "string":
                return self.file.name(node)
            if not function.rpartition(".")[2].startswith("_"):
                break
        return ""
