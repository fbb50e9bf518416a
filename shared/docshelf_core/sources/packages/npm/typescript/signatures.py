"""Declarations as a reader wants to see them: without bodies, under their public names."""

import re
import textwrap
from collections.abc import Iterator

from tree_sitter import Node

from docshelf_core.sources.packages.npm.typescript import members
from docshelf_core.sources.packages.npm.typescript.bindings import Declaration
from docshelf_core.sources.packages.npm.typescript.syntax import FUNCTION_VALUES, child, first_part, parts

_MAX_VALUE_CHARS = 120
_NOISE = re.compile(r"""import\(["'][^()\n]{1,300}\)\.|(?<=[a-z])\$\d+\b""")  # Import paths, and a bundler's `$1`.
_FUNCTIONS = {"function_signature", "function_declaration", "generator_function_declaration", *FUNCTION_VALUES}
_METHODS = {"method_signature", "abstract_method_signature", "method_definition"}
_KINDS = {
    **dict.fromkeys(_FUNCTIONS, "function"),
    **dict.fromkeys(_METHODS, "method"),
    **dict.fromkeys(members.CLASSES, "class"),
    **dict.fromkeys(members.PROPERTIES, "property"),
    **dict.fromkeys(("module", "internal_module"), "namespace"),
    **dict.fromkeys(("enum_assignment", "property_identifier"), "member"),
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "object_type": "type",
    "enum_declaration": "enum",
}


def kind_of(declaration: Declaration) -> str:
    node = members.shape_of(declaration)
    if node.type in _METHODS and any(each.type in {"get", "set"} for each in node.children):
        return "property"
    if node.type not in members.PROPERTIES and node.type != "type_alias_declaration" and callable_part(declaration):
        return _KINDS.get(node.type, "function")
    return _KINDS.get(node.type, "constant")


def callable_part(declaration: Declaration) -> Node | None:
    """The node that holds its parameters, if it has any."""
    node = declaration.node
    written = child(node, "value") if node.type == "type_alias_declaration" else first_part(child(node, "type"))
    for candidate in (node, written, declaration.value):
        if child(candidate, "parameters") or child(candidate, "parameter"):
            return candidate
    return None


def parameters_of(declaration: Declaration) -> Iterator[str]:
    """A destructured parameter gives the names of its properties."""
    function = callable_part(declaration)
    file = declaration.file
    for parameter in parts(child(function, "parameters")) or filter(None, [child(function, "parameter")]):
        pattern = child(parameter, "pattern") or parameter
        if pattern.type == "object_pattern":
            names = [child(each, "key") or child(each, "left") or each for each in parts(pattern)]
        else:
            names = [pattern] if pattern.type in {"identifier", "rest_pattern"} else []
        yield from (file.name(name).removeprefix("...") for name in names)


def signature_of(declaration: Declaration, name: str) -> str:
    node, value, file = declaration.node, declaration.value, declaration.file
    is_member = node.type in members.PROPERTIES or node.type in _METHODS or node.type == "pair"
    if node.type in {"module", "internal_module"}:
        return f"namespace {name}"
    if value is None or child(node, "type") or node.type == "enum_assignment":
        text = _head(node, declaration, name)
        if node.type == "variable_declarator":
            text = f"const {text}"
    elif value.type == "class":
        heritage = "".join(f" {file.text(part)}" for part in parts(value) if part.type == "class_heritage")
        text = f"class {name}{heritage}"
    elif value.type in FUNCTION_VALUES or value.type in _METHODS:
        text = _function(value, declaration, name if is_member else f"function {name}")
    else:
        written = file.text(value) if value.end_byte - value.start_byte <= _MAX_VALUE_CHARS else "…"
        text = f"{name} = {written}" if is_member else f"const {name} = {written}"
    return _tidied(text)


def call_signature_of(declaration: Declaration, name: str) -> str:
    """How to call `name`, whose type has this call signature or is this function."""
    if declaration.node.type == "construct_signature":
        return f"new {name}" + signature_of(declaration, "").removeprefix("new").lstrip()
    return _tidied(_function(callable_part(declaration) or declaration.node, declaration, name))


def _head(node: Node, declaration: Declaration, name: str) -> str:
    """A declaration's own text, with its public name, and without its body or its members."""
    edits: list[tuple[Node, str]] = [(part, "") for part in node.named_children if part.type == "decorator"]
    declared_name = child(node, "name")
    if name and declared_name and declared_name.type in {"identifier", "type_identifier"}:
        edits.append((declared_name, name))
    body = child(node, "body")
    if body:
        edits.append((body, ""))
    else:
        edits += [(each, "{ … }") for each in members.bodies(declaration)]
    end = node.end_byte
    annotation = child(node, "type")
    if annotation and declaration.value:
        end = annotation.end_byte
    pieces, position = [], node.start_byte
    for replaced, text in sorted(edits, key=lambda edit: edit[0].start_byte):
        pieces += [declaration.file.between(position, replaced.start_byte), text]
        position = replaced.end_byte
    return ("".join(pieces) + declaration.file.between(position, end)).strip()


def _function(function: Node, declaration: Declaration, start: str) -> str:
    file = declaration.file
    if any(each.type == "async" for each in function.children):
        start = f"async {start}"
    parameters = file.text(child(function, "parameters")) or f"({file.text(child(function, 'parameter'))})"
    result = file.text(child(function, "return_type")).lstrip(": ")
    text = start + file.text(child(function, "type_parameters")) + parameters
    return f"{text}: {result}" if result else text


def _tidied(text: str) -> str:
    """Without noise, and without the indentation of the block that it stood in."""
    first, newline, rest = _NOISE.sub("", text).rstrip("; \n").partition("\n")
    rest = textwrap.dedent(rest)
    if not rest.rpartition("\n")[2].startswith(("}", ")", "]", ">")):
        rest = textwrap.indent(rest, "  ")
    return first + newline + rest
