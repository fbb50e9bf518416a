"""Reading names, strings and signatures from the nodes of a Python syntax tree."""

import re
from collections.abc import Iterator
from inspect import cleandoc

from tree_sitter import Node

from docshelf_core.sources.packages.pypi.declarations import Signature

_LONGEST_VALUE = 300
_DOTTED_NAME = re.compile(r"[^\W\d]\w*+(?:\.[^\W\d]\w*+)*+")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"\n": "", "\\": "\\", '"': '"', "'": "'", "n": "\n", "t": "\t", "b": "", "f": ""}
_LINE_BREAK = re.compile(r"(?<=[(\[{])\n *+|,?\n *+(?=[)\]}])")
_PARAMETER_NAME = re.compile(r"\*{0,2}\w+")


def text_of(node: Node | None) -> str:
    if node is None:
        return ""
    return (node.text or b"").decode(errors="replace")


def children_of(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type != "comment"]


def code_of(node: Node | None) -> str:
    """An expression on one line, without its comments."""
    text = text_of(node)
    if node is None or "\n" not in text:
        return text
    if "#" in text:
        for comment in _descendants(node, "comment"):
            text = re.sub(rf" *{re.escape(text_of(comment))}$", "", text, count=1, flags=re.MULTILINE)
    return " ".join(_LINE_BREAK.sub("", text).split())


def short_code_of(node: Node | None) -> str:
    """As `code_of`, but a table of data or a long text is cut."""
    if node is not None and node.end_byte - node.start_byte > 10 * _LONGEST_VALUE:
        return "..."
    code = code_of(node)
    if len(code) > _LONGEST_VALUE:
        return code[:_LONGEST_VALUE] + "..."
    return code


def leading_name(code: str) -> str:
    """The dotted name that an expression starts with: `a.B` of `a.B[int]`, also in quotes."""
    match = _DOTTED_NAME.match(code.lstrip("\"'"))
    return match[0] if match else ""


def string_of(node: Node | None) -> str | None:
    """The value of a string literal. None for any other expression."""
    if node is None:
        return None
    if node.type in {"concatenated_string", "parenthesized_expression"}:
        parts = [string_of(part) for part in children_of(node)]
        return None if None in parts else "".join(filter(None, parts))
    if node.type != "string":
        return None
    opening = text_of(node.child(0))
    quotes = opening.lstrip("rRuUbBfFtT")
    content = text_of(node)[len(opening) : -len(quotes)]
    if "r" in opening.lower():
        return content
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[0]), content)


def docstring_in(statement: Node | None) -> str:
    """The text of a statement that is only a string."""
    if statement is None or statement.type != "expression_statement":
        return ""
    return cleandoc(string_of(statement.child(0)) or "")


def annotation_of(node: Node | None) -> tuple[str, str]:
    """An annotation's code, and the text of the `Doc()` in it, if it is an `Annotated[...]` with one."""
    text = text_of(node)
    if node is None or "Doc(" not in text or not leading_name(text).endswith("Annotated"):
        return code_of(node), ""
    subscripted = children_of(node)[0]
    if subscripted.type == "generic_type":
        arguments = children_of(children_of(subscripted)[-1])
    else:
        arguments = subscripted.children_by_field_name("subscript")
    if not arguments:
        return code_of(node), ""
    docs = []
    for argument in arguments[1:]:
        for call in _descendants(argument, "call"):
            called = text_of(call.child_by_field_name("function")).rpartition(".")[2]
            given = children_of(call.child_by_field_name("arguments"))
            said = cleandoc(string_of(given[0]) or "") if given else ""
            if called == "Doc":
                docs.append(said)
            elif called == "deprecated":
                docs.append(f"Deprecated: {said}")
    return code_of(arguments[0]), "\n\n".join(docs)


def signature_of(function: Node, decorators: list[str]) -> tuple[Signature, dict[str, str]]:
    """A function's signature, and the docs that its parameters' annotations hold."""
    written, names, defaults, docs = [], [], [], {}
    for parameter in children_of(function.child_by_field_name("parameters")):
        text = text_of(parameter)
        name = _PARAMETER_NAME.match(text)
        if name:
            names.append(name[0])
            defaults.append(short_code_of(parameter.child_by_field_name("value")))
        if name and ("\n" in text or "Doc(" in text):
            text, said = _long_parameter(name[0], parameter)
            if said:
                docs[name[0]] = said
        written.append(text)
    signature = Signature(
        tuple(written),
        tuple(names),
        tuple(defaults),
        returns=annotation_of(function.child_by_field_name("return_type"))[0],
        decorators=tuple(decorators),
        is_async=text_of(function.child(0)) == "async",
        type_parameters=code_of(function.child_by_field_name("type_parameters")),
    )
    return signature, docs


def _long_parameter(name: str, parameter: Node) -> tuple[str, str]:
    annotation, docs = annotation_of(parameter.child_by_field_name("type"))
    default = short_code_of(parameter.child_by_field_name("value"))
    code = name
    if annotation:
        code += f": {annotation}"
    if default:
        code += f" = {default}"
    return code, docs


def _descendants(node: Node, kind: str) -> Iterator[Node]:
    """The outermost nodes of a kind, in order."""
    if node.type == kind:
        yield node
    else:
        for child in node.named_children:
            yield from _descendants(child, kind)
