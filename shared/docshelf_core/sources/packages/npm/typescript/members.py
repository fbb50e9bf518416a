"""What a binding's own declarations say of its members and bases."""

from collections.abc import Iterator

from tree_sitter import Node

from docshelf_core.sources.packages.npm.typescript.bindings import Binding, Declaration, NameScope, Reference
from docshelf_core.sources.packages.npm.typescript.syntax import child, first_part, parts, unwrapped

CLASSES = {"class_declaration", "abstract_class_declaration", "class"}
PROPERTIES = {"property_signature", "public_field_definition"}
_TYPES = {*CLASSES, "interface_declaration", "type_alias_declaration", "enum_declaration"}
CALLS = {"call_signature", "construct_signature"}
_LONGEST_INLINE_TYPE = 1500  # The members of a property with a longer type get entries of their own.


def shape_of(declaration: Declaration) -> Node:
    """The node that says what it is: its value if that is a class or an object, else the declaration itself."""
    value = declaration.value
    if value and value.type in {"class", "object"} and not child(declaration.node, "type"):
        return value
    return declaration.node


def is_class(binding: Binding) -> bool:
    """In JavaScript, that includes a function whose name starts with a capital."""
    if any(shape_of(each).type in CLASSES for each in binding.declarations):
        return True
    return binding.name[:1].isupper() and any(each.node.type == "function_declaration" for each in binding.declarations)


def is_variable(binding: Binding) -> bool:
    return all(each.value for each in binding.declarations)


def repeated_value(binding: Binding) -> Reference | None:
    """The `b` of `const a: typeof b`, which is how bundlers write a second name. One with a comment is not that."""
    if len(binding.declarations) != 1:
        return None
    declaration = binding.declarations[0]
    annotation = first_part(child(declaration.node, "type"))
    if declaration.node.type != "variable_declarator" or annotation is None or annotation.type != "type_query":
        return None
    return None if declaration.comment else declaration.scope.reference(first_part(annotation))


def declared_in(binding: Binding) -> dict[str, Binding]:
    """The public members in its bodies, by name."""
    found: dict[str, Binding] = {}
    for declaration in binding.declarations:
        scope = declaration.scope
        for node in (node for body in bodies(declaration) for node in parts(body)):
            name = _public_name(node, scope)
            if name:
                value = unwrapped(node if node.type == "shorthand_property_identifier" else child(node, "value"))
                member = found.setdefault(name, Binding(name))
                member.declarations.append(Declaration(node, scope, node, value))
                if node.type in {"pair", "shorthand_property_identifier"}:
                    member.target = scope.reference(value)
    return found | binding.assigned_members


def calls(binding: Binding) -> Iterator[Declaration]:
    """The constructors and call signatures in its bodies."""
    for declaration in binding.declarations:
        for node in (node for body in bodies(declaration) for node in parts(body)):
            is_call = node.type in CALLS or declaration.file.text(child(node, "name")) == "constructor"
            if is_call and not _is_private(node, declaration.scope):
                yield Declaration(node, declaration.scope, node)


def bodies(declaration: Declaration) -> list[Node]:
    """The braces that hold its members."""
    node = shape_of(declaration)
    if node.type in {"object", "object_type"}:
        return [node]
    if node.type in _TYPES and node.type != "type_alias_declaration":
        return list(filter(None, [child(node, "body")]))
    is_long_property = node.type in PROPERTIES and node.end_byte - node.start_byte > _LONGEST_INLINE_TYPE
    if is_long_property or node.type in {"type_alias_declaration", "variable_declarator"}:
        return [part for part in _intersected(_written_type(node)) if _is_body(part)]
    return []


def base_types(binding: Binding) -> Iterator[tuple[Node, NameScope]]:
    """The types that it takes further members from."""
    # A constant that shares a type's name is its constructor, whose members are not the type's.
    types = [each for each in binding.declarations if shape_of(each).type in _TYPES]
    for declaration in types or binding.declarations:
        node = shape_of(declaration)
        if node.type in CLASSES or node.type == "interface_declaration":
            found = list(_extended(node))
        elif node.type == "object":
            found = [spread for part in parts(node) if part.type == "spread_element" for spread in parts(part)]
        elif node.type in PROPERTIES:
            found = _intersected(_written_type(node))
        else:
            found = alias_parts(node)
        if not found and declaration.value and declaration.value.type == "new_expression":
            found = list(filter(None, [child(declaration.value, "constructor")]))
        yield from ((each, declaration.scope) for each in found)


def instance_types(binding: Binding) -> Iterator[tuple[Node, NameScope]]:
    """What `new` gives for a value whose type is `new () => T`, or has a signature `new (): T`."""
    for declaration in binding.declarations:
        for node in alias_parts(declaration.node):
            if node.type == "constructor_type":
                yield parts(node)[-1], declaration.scope
    for call in calls(binding):
        instance = _written_type(call.node)
        if instance and call.node.type == "construct_signature":
            yield instance, call.scope


def alias_parts(node: Node) -> list[Node]:
    """What a type alias or a variable's type joins with `&`, apart from its own bodies."""
    if node.type not in {"type_alias_declaration", "variable_declarator"}:
        return []
    return [part for part in _intersected(_written_type(node)) if not _is_body(part)]


def mapped_type(node: Node) -> Node | None:
    """The `T` of `{ [K in keyof T]: ... }`."""
    clause = first_part(first_part(node))
    keys = child(clause, "type") if clause and clause.type == "mapped_type_clause" else None
    if keys and keys.type == "index_type_query" and not child(clause, "alias"):
        return first_part(keys)
    return None


def _written_type(node: Node) -> Node | None:
    if node.type == "type_alias_declaration":
        return child(node, "value")
    return first_part(child(node, "type"))


def _intersected(node: Node | None) -> list[Node]:
    """The types that are joined with `&`. A type that may also be null or undefined counts as itself."""
    if node and node.type in {"intersection_type", "parenthesized_type"}:
        return [each for part in parts(node) for each in _intersected(part)]
    if node and node.type == "union_type":
        *others, last = parts(node)
        if len(others) == 1 and last.type == "literal_type" and last.text in {b"undefined", b"null"}:
            return _intersected(others[0])
    return [node] if node else []


def _is_body(node: Node) -> bool:
    return node.type == "object_type" and any(part.type != "index_signature" for part in parts(node))


def _extended(node: Node) -> Iterator[Node]:
    for part in parts(node):
        if part.type == "extends_type_clause":
            yield from parts(part)
        elif part.type == "class_heritage":
            yield from filter(None, (child(clause, "value") for clause in parts(part)))


def _public_name(node: Node, scope: NameScope) -> str:
    """Empty for what is private or has no name."""
    if node.type in {"property_identifier", "shorthand_property_identifier", "string"}:
        name = scope.file.name(node)
    elif node.type == "index_signature":
        return ""
    else:
        name = scope.file.name(child(node, "name") or child(node, "key"))
    is_hidden = name.startswith("#") or (name.startswith("_") and not scope.file.is_typed)
    return "" if is_hidden or name == "constructor" or _is_private(node, scope) else name


def _is_private(node: Node, scope: NameScope) -> bool:
    first = node.named_child(0) if node.named_child_count else None
    return first is not None and first.type == "accessibility_modifier" and scope.file.text(first) == "private"
