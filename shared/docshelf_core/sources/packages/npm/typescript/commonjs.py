"""Exports and members that JavaScript makes by assignment, in the forms that people and compilers write."""

import re

from tree_sitter import Node

from docshelf_core.sources.packages.npm.typescript.bindings import Binding, Declaration, NameScope
from docshelf_core.sources.packages.npm.typescript.syntax import FUNCTION_VALUES, child, first_part, parts, unwrapped

_STAR_HELPER = re.compile(r"_(?:exportStar|export|reExport)\b")


def bind(statement: Node, scope: NameScope) -> list[Node]:
    """Bind a statement's assignments. Returns the blocks in it that also run when the file is loaded."""
    if statement.type == "if_statement":
        branches = [child(statement, "consequence"), first_part(child(statement, "alternative"))]
        blocks = [branch for branch in branches if branch and branch.type == "statement_block"]
        return blocks + [block for branch in branches if branch for block in bind(branch, scope)]
    if statement.type == "return_statement" and scope.namespace.assigned is None:
        _assign(("module", "exports"), first_part(statement), statement, scope)
    if statement.type in {"lexical_declaration", "variable_declaration"}:
        for declarator in parts(statement):
            _bind_chain(child(declarator, "value"), statement, scope, child(declarator, "name"))
    if statement.type != "expression_statement":
        return []
    blocks = []
    for expression in _expressions(first_part(statement)):
        if expression.type == "assignment_expression":
            _bind_chain(expression, statement, scope, None)
        elif expression.type == "call_expression":
            _bind_call(expression, statement, scope)
            blocks += _wrapped_body(expression)
    return blocks


def binding_of(name: str, value: Node, statement: Node, scope: NameScope) -> Binding:
    """A name for an expression."""
    return Binding(name, [Declaration(value, scope, statement, unwrapped(value))], scope.reference(value))


def final_value(value: Node | None) -> Node | None:
    """The `c` of `a = b = c`."""
    while value and value.type == "assignment_expression":
        value = child(value, "right")
    return value


def _expressions(node: Node | None) -> list[Node]:
    node = unwrapped(node)
    if node and node.type in {"sequence_expression", "unary_expression"}:
        return [expression for part in parts(node) for expression in _expressions(part)]
    return [node] if node else []


def _bind_chain(node: Node | None, statement: Node, scope: NameScope, variable: Node | None) -> None:
    """In `var app = module.exports = {}`, the export is another name for the variable."""
    value = variable or final_value(node)
    while node and node.type == "assignment_expression":
        left = scope.reference(child(node, "left"))
        if left and not left.specifier:
            _assign(left.path, value, statement, scope)
        node = child(node, "right")


def _assign(path: tuple[str, ...], value: Node | None, statement: Node, scope: NameScope) -> None:
    # Compilers first set every export to `void 0`.
    if value is None or value.type == "undefined" or scope.file.text(value) == "void 0":
        return
    namespace = scope.namespace
    name = path[-1]
    owner = tuple(part for part in path[:-1] if part != "prototype")
    if path == ("module", "exports"):
        namespace.assigned = binding_of("default", value, statement, scope)
        target = namespace.assigned.target
        if target and target.specifier and not target.path:
            namespace.stars.append(target)
    elif name.startswith("_") or name in {"prototype", "constructor"}:
        return
    elif owner in {("exports",), ("module", "exports")}:
        namespace.exports[name] = binding_of(name, value, statement, scope)
    elif len(owner) == 1:
        namespace.binding(owner[0]).assigned_members[name] = binding_of(name, value, statement, scope)


def _bind_call(call: Node, statement: Node, scope: NameScope) -> None:
    function = scope.file.text(child(call, "function"))
    arguments = parts(child(call, "arguments"))
    owner = scope.reference(arguments[0]) if arguments else None
    if owner is None:
        return
    if function == "Object.defineProperty" and len(arguments) == 3 and arguments[1].type == "string":
        for entry in parts(arguments[2]):
            if scope.file.name(child(entry, "key") or child(entry, "name")) in {"get", "value"}:
                _assign((*owner.path, scope.file.name(arguments[1])), _returned(entry), statement, scope)
    elif function == "Object.assign":
        for entry in (entry for argument in arguments[1:] if argument.type == "object" for entry in parts(argument)):
            name = scope.file.name(child(entry, "key") or child(entry, "name") or entry)
            if name.isidentifier():
                _assign((*owner.path, name), child(entry, "value") or entry, entry, scope)
    elif len(function) < 100 and _STAR_HELPER.search(function):
        _bind_helper(arguments, scope)


def _bind_helper(arguments: list[Node], scope: NameScope) -> None:
    """`__exportStar(require("./x"), exports)` from TypeScript, or `__export(target, {a: () => a})` from bundlers."""
    for argument in arguments:
        reference = scope.reference(argument)
        if reference and reference.specifier:
            scope.namespace.stars.append(reference)
        elif argument.type == "object":
            for entry in parts(argument):
                _assign(("exports", scope.file.name(child(entry, "key")) or "_"), _returned(entry), entry, scope)


def _returned(entry: Node) -> Node:
    """The name that an object's entry gives, if it is a getter that only returns one. Otherwise, the entry's value."""
    value = child(entry, "value") or entry
    body = child(value, "body")
    if body and body.type == "statement_block":
        body = first_part(body)
        body = first_part(body) if body and body.type == "return_statement" else None
    return body if body and body.type in {"identifier", "member_expression"} else value


def _wrapped_body(call: Node) -> list[Node]:
    """The body of a function that is called at once. A UMD file passes its real code to it as an argument."""
    function = unwrapped(child(call, "function"))
    if function and function.type == "member_expression":  # `.call(this)`
        function = unwrapped(child(function, "object"))
    if function is None or function.type not in FUNCTION_VALUES:
        return []
    candidates = [function, *map(unwrapped, parts(child(call, "arguments")))]
    bodies = [child(each, "body") for each in candidates if each and each.type in FUNCTION_VALUES]
    return sorted(filter(None, bodies), key=lambda body: body.end_byte - body.start_byte)[-1:]
