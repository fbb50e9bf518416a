"""From the text of a Python file to its declarations.

tree-sitter does the parsing, because `ast` reads only the syntax of the Python that runs it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from inspect import cleandoc

import tree_sitter_python
from tree_sitter import Language, Node

from docshelf_core.sources.packages.pypi.declarations import (
    Class,
    Declaration,
    ExportsOf,
    Function,
    Import,
    ModuleFile,
    Scope,
    Variable,
)
from docshelf_core.sources.packages.pypi.expressions import (
    annotation_of,
    children_of,
    code_of,
    docstring_in,
    leading_name,
    short_code_of,
    signature_of,
    string_of,
    text_of,
)
from docshelf_core.sources.packages.syntax_trees import syntax_tree

_PYTHON = Language(tree_sitter_python.language())
_COMPOUND = {"if_statement", "try_statement", "with_statement", "ERROR"}
_CLAUSES = {"block", "elif_clause", "else_clause", "except_clause", "finally_clause"}
_SEQUENCES = {"list", "tuple", "set", "expression_list", "parenthesized_expression", "list_splat", "binary_operator"}
_WORD = re.compile(rb"\w+")
_PROPERTY = re.compile(r"property|memoized_attribute|reify", re.IGNORECASE)
_MODIFIERS = re.compile(r"^(?:\w+\.)?(?:Final|ClassVar)\[")


def parse_module(source: bytes, module: str, *, is_package: bool) -> ModuleFile:
    source = source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    root = syntax_tree(source, _PYTHON)
    file = ModuleFile(Scope(module), docs=_docstring_of(root))
    package = module if is_package else module.rpartition(".")[0]
    _FileReader(file, package).read_block(root, file.scope)
    if file.all is None:
        uses = Counter(_WORD.findall(source))
        for name, declarations in file.scope.names.items():
            if isinstance(declarations[0], Import) and uses[name.encode()] == 1:
                file.unused_imports.add(name)
    return file


class _FileReader:
    """Fills in a file's declarations. Every branch of an `if` or a `try` counts, as a type checker may take any."""

    def __init__(self, file: ModuleFile, package: str) -> None:
        self._file = file
        self._package = package

    def read_block(self, block: Node, scope: Scope, *, in_method: bool = False) -> None:
        """Read the statements of a module or a class. With `in_method`, read only what is assigned to `self`."""
        comments: list[str] = []
        assigned: list[Variable] = []
        for statement, is_conditional in _statements(block):
            if statement.type == "comment":
                _attach_comment(statement, assigned, comments)
                continue
            for variable in assigned:
                variable.docs = variable.docs or docstring_in(statement)
            assigned = []
            if statement.type == "expression_statement":
                assigned = self._read_expression(statement.named_children[0], scope, in_method)
            elif not in_method:
                assigned = self._read_statement(statement, scope, is_conditional)
            for variable in assigned:
                variable.docs = variable.docs or "\n".join(comments)
            comments = []

    def _read_statement(self, node: Node, scope: Scope, is_conditional: bool) -> list[Variable]:
        decorators = []
        if node.type == "decorated_definition":
            decorators = [short_code_of(child.named_child(0)) for child in node.children if child.type == "decorator"]
            node = node.child_by_field_name("definition") or node
        if node.type == "function_definition":
            self._read_function(node, decorators, scope, is_conditional)
        elif node.type == "class_definition":
            self._read_class(node, decorators, scope, is_conditional)
        elif node.type in {"import_statement", "import_from_statement"}:
            self._read_import(node, scope, is_conditional)
        elif node.type == "type_alias_statement":
            name = leading_name(text_of(node.child_by_field_name("left")))
            alias = Variable(
                name, scope, annotation="TypeAlias", value=short_code_of(node.child_by_field_name("right"))
            )
            scope.names.setdefault(name, []).append(alias)
            return [alias]
        elif node.type == "delete_statement":
            for name in re.findall(r"(?<![.\w\[])\w++(?![.\[])", text_of(node))[1:]:
                _hide(scope, name)
        return []

    def _read_function(self, node: Node, decorators: list[str], scope: Scope, is_conditional: bool) -> None:
        name = text_of(node.child_by_field_name("name"))
        kinds = [leading_name(decorator).rpartition(".")[2] for decorator in decorators]
        if name in scope.names and any(decorator.startswith(f"{name}.") for decorator in decorators):
            return  # It is a property's setter, or the like.
        earlier = scope.names.get(name, [None])[-1]
        if isinstance(earlier, Function) and earlier.implementation is None:
            function = earlier
        else:
            function = Function(name, scope, is_property=scope.is_class and any(map(_PROPERTY.search, kinds)))
            _declare(scope, name, function, is_conditional)
        signature, parameter_docs = signature_of(node, decorators)
        body = node.child_by_field_name("body")
        function.parameter_docs |= parameter_docs
        if "overload" in kinds:
            function.overloads.append(signature)
            function.docs = function.docs or _docstring_of(body)
        else:
            function.implementation = signature
            function.docs = _docstring_of(body) or function.docs
        if name == "__init__" and scope.is_class:
            self.read_block(node, scope, in_method=True)

    def _read_class(self, node: Node, decorators: list[str], scope: Scope, is_conditional: bool) -> None:
        name = text_of(node.child_by_field_name("name"))
        arguments = node.child_by_field_name("superclasses")
        bases = [leading_name(text_of(base)) for base in children_of(arguments) if base.type != "keyword_argument"]
        line = f"class {name}{code_of(node.child_by_field_name('type_parameters'))}{short_code_of(arguments)}"
        header = "\n".join([*(f"@{decorator}" for decorator in decorators), line])
        docs = _docstring_of(node.child_by_field_name("body"))
        declared = Class(name, scope, docs, header=header, bases=bases, body=Scope(scope.module, is_class=True))
        self.read_block(node, declared.body)
        _declare(scope, name, declared, is_conditional)

    def _read_import(self, node: Node, scope: Scope, is_conditional: bool) -> None:
        origin = self._absolute(text_of(node.child_by_field_name("module_name")))
        if any(child.type == "wildcard_import" for child in node.children):
            self._file.star_imports.append(origin)
        for imported in node.children_by_field_name("name"):
            alias = text_of(imported.child_by_field_name("alias"))
            name = text_of(imported.child_by_field_name("name") or imported)
            if origin and name == "__all__":
                self._add_to_all([ExportsOf(self._module_alias(origin))])
            elif origin:
                _declare(scope, alias or name, Import(origin, name, alias == name), is_conditional)
            elif alias:
                _declare(scope, alias, Import(name, is_explicit=alias == name), is_conditional)
            else:
                top = name.partition(".")[0]
                _declare(scope, top, Import(top), is_conditional)

    def _module_alias(self, module: str) -> str:
        """A private name for a module that the file draws on without binding it."""
        alias = "_" + module.replace(".", "_")
        self._file.scope.names.setdefault(alias, [Import(module)])
        return alias

    def _absolute(self, module: str) -> str:
        name = module.lstrip(". ")
        levels = module[: len(module) - len(name)].count(".")
        if not levels:
            return name
        parent = self._package.rsplit(".", levels - 1)[0]
        return f"{parent}.{name}" if name else parent

    def _read_expression(self, node: Node, scope: Scope, in_method: bool) -> list[Variable]:
        if node.type == "call" and not scope.is_class:
            self._read_call(node)
        if node.type not in {"assignment", "augmented_assignment"}:
            return []
        target, value = text_of(node.child_by_field_name("left")), node.child_by_field_name("right")
        if target == "__all__" and not scope.is_class:
            self._read_all(value)
        elif target.endswith(".__doc__") and not scope.is_class:
            self._assign_docs(target.removesuffix(".__doc__"), value)
        elif node.type == "assignment":
            return _read_assignment(node, scope, in_method)
        return []

    def _read_call(self, call: Node) -> None:
        called = text_of(call.child_by_field_name("function"))
        arguments = children_of(call.child_by_field_name("arguments"))
        if called in {"__all__.extend", "__all__.append"} and arguments:
            self._read_all(arguments[0])
        elif called.endswith("add_newdoc") and len(arguments) >= 3:
            # Scientific packages document compiled code with add_newdoc(module, name, docs or (member, docs)).
            name = f"{self._module_alias(string_of(arguments[0]) or '')}.{string_of(arguments[1])}"
            pair = children_of(arguments[2])
            if arguments[2].type == "tuple" and len(pair) == 2:
                self._assign_docs(f"{name}.{string_of(pair[0])}", pair[1])
            else:
                self._assign_docs(name, arguments[2])

    def _assign_docs(self, name: str, value: Node | None) -> None:
        if docs := string_of(value):
            self._file.assigned_docs.append((name, cleandoc(docs)))

    def _read_all(self, node: Node | None) -> None:
        if node is None:
            return
        self._add_to_all([])
        name = string_of(node)
        if name is not None:
            self._add_to_all([name])
        elif node.type in _SEQUENCES:
            for child in children_of(node):
                self._read_all(child)
        elif node.type == "attribute" and text_of(node).endswith(".__all__"):
            self._add_to_all([ExportsOf(text_of(node).removesuffix(".__all__"))])
        elif text_of(node) != "__all__":
            self._file.all_is_computed = True

    def _add_to_all(self, entries: list[str | ExportsOf]) -> None:
        if self._file.all is None:
            self._file.all = []
        self._file.all += entries


def _statements(block: Node, is_conditional: bool = False) -> Iterator[tuple[Node, bool]]:
    """A block's statements and comments, with those of its branches, and whether each is in a branch."""
    for child in block.named_children:
        if child.type in _CLAUSES:
            yield from _statements(child, is_conditional)
        elif child.type not in _COMPOUND:
            yield child, is_conditional
        elif "__main__" not in text_of(child.child_by_field_name("condition")):
            yield from _statements(child, is_conditional=True)


def _docstring_of(block: Node | None) -> str:
    first = block.named_child(0) if block is not None and block.named_child_count else None
    while first is not None and first.type == "comment":
        first = first.next_named_sibling
    return docstring_in(first)


def _attach_comment(comment: Node, assigned: list[Variable], waiting: list[str]) -> None:
    """A `#:` comment documents the variable on its own line, or else the next one."""
    text = text_of(comment)
    if not text.startswith("#:"):
        return
    text = text[2:].removeprefix(" ")
    before = comment.prev_named_sibling
    if assigned and before is not None and before.end_point.row == comment.start_point.row:
        assigned[-1].docs = text
    else:
        waiting.append(text)


def _declare(scope: Scope, name: str, declaration: Declaration, is_conditional: bool) -> None:
    """A declaration in a branch is an alternative to the earlier ones. Any other replaces them."""
    if is_conditional:
        scope.names.setdefault(name, []).append(declaration)
    else:
        scope.names[name] = [declaration]


def _hide(scope: Scope, name: str) -> None:
    """A deleted name is no export. It is kept if it was imported, because a base class may be named by it."""
    if name in scope.names and not isinstance(scope.names[name][0], Import):
        del scope.names[name]


def _read_assignment(node: Node, scope: Scope, in_method: bool) -> list[Variable]:
    annotation, docs = annotation_of(node.child_by_field_name("type"))
    targets: list[str] = []
    value: Node | None = node
    while value is not None and value.type == "assignment":
        targets += text_of(value.child_by_field_name("left")).strip("()[]").split(",")
        is_unpacked = "," in text_of(value.child_by_field_name("left"))
        value = None if is_unpacked else value.child_by_field_name("right")
    code = short_code_of(value)
    variables = []
    for target in map(str.strip, targets):
        name = target.removeprefix("self.") if in_method else target
        if not name.isidentifier() or (in_method and name == target):
            continue
        variable = Variable(name, scope, docs, annotation, is_set_in_method=in_method)
        if in_method:
            variable.value = code
        else:
            _describe_value(variable, value, code)
        scope.names.setdefault(name, []).append(variable)
        variables.append(variable)
    return variables


def _describe_value(variable: Variable, value: Node | None, code: str) -> None:
    variable.value = code
    if code and code == leading_name(code):
        variable.refers_to = code
    elif value is not None and value.type == "call":
        variable.instance_of = leading_name(code)
    variable.instance_of = leading_name(_MODIFIERS.sub("", variable.annotation)) or variable.instance_of
