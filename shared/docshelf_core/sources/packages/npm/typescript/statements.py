"""Binding the declarations, imports and exports of one file."""

from tree_sitter import Node

from docshelf_core.sources.packages.npm.typescript import commonjs
from docshelf_core.sources.packages.npm.typescript.bindings import Binding, Declaration, NameScope, Namespace, Reference
from docshelf_core.sources.packages.npm.typescript.syntax import SourceFile, child, first_part, parts, unwrapped

_NAMED_DECLARATIONS = {
    *("function_signature", "function_declaration", "generator_function_declaration"),
    *("class_declaration", "abstract_class_declaration"),
    *("interface_declaration", "type_alias_declaration", "enum_declaration"),
}


class ScriptModule:
    """A file with its names bound. Those of a declaration file with no import or export are global."""

    def __init__(self, file: SourceFile, global_names: Namespace) -> None:
        self.file = file
        statements = file.root.named_children
        has_imports_or_exports = any(each.type in {"import_statement", "export_statement"} for each in statements)
        self.is_script = file.is_declaration and not has_imports_or_exports
        self.binding = Binding("", namespace=Namespace())
        self.declared_modules: list[tuple[Reference, Binding]] = []  # Its `declare module "name"` blocks.
        self.loaded_paths = file.referenced_paths()  # Files that it loads without naming anything in them.
        self._global_names = global_names
        scope = NameScope(file, global_names if self.is_script else self.binding.opened())
        self._bind_block(file.root, scope, is_ambient=file.is_declaration)

    def _bind_block(self, block: Node | None, scope: NameScope, *, is_ambient: bool) -> None:
        declared: list[Binding] = []
        lists_exports = False
        for statement in parts(block):
            if statement.type == "import_statement":
                self._bind_import(statement, scope)
            elif statement.type == "export_statement":
                self._bind_export(statement, scope)
                lists_exports |= child(statement, "declaration") is None and not _has(statement, "namespace")
            else:
                declared += self._declare(statement, statement, scope)
            if not self.file.is_typed:
                for body in commonjs.bind(statement, scope):
                    self._bind_block(body, scope, is_ambient=False)
        # TypeScript exports all of an ambient block, unless it has an export list, `export *` or `export =`.
        if is_ambient and not lists_exports:
            scope.namespace.exports.update({binding.name: binding for binding in declared})

    def _bind_import(self, statement: Node, scope: NameScope) -> None:
        clause = first_part(statement)
        specifier = self.file.name(child(statement, "source") or child(clause, "source"))
        if clause and clause.type == "string" and specifier.startswith("."):
            self.loaded_paths.append(specifier)
        if clause is None or clause.type == "string":
            return
        for part in parts(clause):
            if part.type == "identifier":
                path = ("default",) if clause.type == "import_clause" else ()
                scope.namespace.binding(self.file.text(part)).target = Reference(scope, specifier, path)
            elif part.type == "namespace_import":
                scope.namespace.binding(self.file.text(first_part(part))).target = Reference(scope, specifier)
            elif part.type == "named_imports":
                for name, alias in self._listed(part):
                    scope.namespace.binding(alias).target = Reference(scope, specifier, (name,))

    def _bind_export(self, statement: Node, scope: NameScope) -> None:
        exports = scope.namespace.exports
        specifier = self.file.name(child(statement, "source"))
        declaration = child(statement, "declaration")
        content = child(statement, "value") or first_part(statement)
        if declaration:
            for binding in self._declare(declaration, statement, scope):
                exports["default" if _has(statement, "default") else binding.name] = binding
        elif content is None or _has(statement, "namespace"):
            return
        elif content.type == "export_clause":
            for name, alias in self._listed(content):
                exports[alias] = Binding(alias, target=Reference(scope, specifier, (name,)))
        elif content.type == "namespace_export":
            name = self.file.name(first_part(content)) or "default"
            exports[name] = Binding(name, target=Reference(scope, specifier))
        elif specifier:
            scope.namespace.stars.append(Reference(scope, specifier))
        elif _has(statement, "default"):
            exports["default"] = commonjs.binding_of("default", content, statement, scope)
        else:
            scope.namespace.assigned = commonjs.binding_of("default", content, statement, scope)

    def _declare(self, node: Node, statement: Node, scope: NameScope) -> list[Binding]:
        """The names that a node declares."""
        if node.type in _NAMED_DECLARATIONS:
            binding = scope.namespace.binding(self.file.text(child(node, "name")))
            binding.declarations.append(Declaration(node, scope, statement))
            return [binding]
        if node.type in {"lexical_declaration", "variable_declaration"}:
            return [binding for each in parts(node) for binding in self._declare_variable(each, statement, scope)]
        if node.type in {"module", "internal_module"}:
            return self._declare_namespace(node, statement, scope)
        inner = first_part(node)
        if inner and node.type == "import_alias":
            binding = scope.namespace.binding(self.file.text(inner))
            binding.target = scope.reference(parts(node)[-1])
            return [binding] if statement.type == "export_statement" else []
        if inner and node.type == "ambient_declaration" and _has(node, "global"):
            self._bind_block(inner, NameScope(self.file, self._global_names, scope), is_ambient=True)
        elif inner and node.type in {"ambient_declaration", "expression_statement"}:
            return self._declare(inner, statement, scope)
        return []

    def _declare_variable(self, declarator: Node, statement: Node, scope: NameScope) -> list[Binding]:
        name = child(declarator, "name")
        value = commonjs.final_value(child(declarator, "value"))
        target = scope.reference(value)
        if name and name.type == "identifier":
            binding = scope.namespace.binding(self.file.text(name))
            binding.declarations.append(Declaration(declarator, scope, statement, unwrapped(value)))
            if target and not child(declarator, "type"):
                binding.target = target
            return [binding]
        unpacked = []
        for part in parts(name):
            local = child(part, "value") or part
            if local.type in {"identifier", "shorthand_property_identifier_pattern"}:
                binding = scope.namespace.binding(self.file.text(local))
                if target:
                    binding.target = target._replace(path=(*target.path, self.file.name(child(part, "key") or part)))
                unpacked.append(binding)
        return unpacked

    def _declare_namespace(self, node: Node, statement: Node, scope: NameScope) -> list[Binding]:
        name = child(node, "name")
        is_ambient = self.file.is_declaration or statement.type == "ambient_declaration"
        if name and name.type == "string":
            block = Binding(self.file.name(name))
            self.declared_modules.append((Reference(scope, block.name), block))
            self._bind_block(child(node, "body"), NameScope(self.file, block.opened(), scope), is_ambient=True)
            return []
        outermost, *nested = self.file.text(name).split(".")
        declared = binding = scope.namespace.binding(outermost)
        for part in nested:
            scope = NameScope(self.file, binding.opened(), scope)
            binding = scope.namespace.exports[part] = scope.namespace.binding(part)
        binding.declarations.append(Declaration(node, scope, statement))
        self._bind_block(child(node, "body"), NameScope(self.file, binding.opened(), scope), is_ambient=is_ambient)
        return [declared]

    def _listed(self, clause: Node) -> list[tuple[str, str]]:
        """The pairs of `{ name as alias }`."""
        pairs = [(child(each, "name"), child(each, "alias")) for each in parts(clause)]
        return [(self.file.name(name), self.file.name(alias or name)) for name, alias in pairs if name]


def _has(node: Node, keyword: str) -> bool:
    return any(each.type == keyword for each in node.children)
