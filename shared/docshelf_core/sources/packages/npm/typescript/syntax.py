"""One parsed file, and the text of its nodes."""

import re
from pathlib import Path

from tree_sitter import Node

from docshelf_core.sources.packages.npm.folder import PackageFolder
from docshelf_core.sources.packages.npm.typescript import grammar

FUNCTION_VALUES = {"function_expression", "generator_function", "arrow_function"}
_WRAPPERS = {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}

_REFERENCED_PATH = re.compile(rb"""^///[ \t]*<reference[ \t]+path=["']([^"'\n]+)""", re.MULTILINE)


class SourceFile:
    """A file of TypeScript or JavaScript."""

    def __init__(self, path: Path, package: PackageFolder, content: bytes) -> None:
        self.path = path
        self.package = package
        self.is_typed = path.suffix in {".ts", ".mts", ".cts", ".tsx"}
        self.is_declaration = self.is_typed and path.stem.endswith(".d")
        self._content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        parsed = self._content
        if self.is_typed:
            self._content = grammar.rewritten(self._content)
            parsed = grammar.masked(self._content)
        self._with_jsx = not self.is_typed or path.suffix == ".tsx"
        self.root = grammar.parse(parsed, with_jsx=self._with_jsx)

    def text(self, node: Node | None) -> str:
        return self.between(node.start_byte, node.end_byte) if node else ""

    def between(self, start: int, end: int) -> str:
        return self._content[start:end].decode(errors="replace")

    def name(self, node: Node | None) -> str:
        """An identifier, or a string without its quotes."""
        return self.text(node).strip("\"'")

    def comment_before(self, node: Node) -> str:
        """The `/** */` comment of a statement or member. In JavaScript, `//` lines directly above it count too."""
        lines: list[str] = []
        row = node.start_point.row
        previous = node.prev_sibling
        if previous and previous.type == ";" and self.text(previous) != ";":  # It is one that `grammar` put in.
            previous = previous.prev_sibling
        while previous and previous.type in {"comment", "decorator"}:
            text = self.text(previous)
            if text.startswith("/**"):
                is_near = self.is_typed or row - previous.end_point.row <= 2
                return text if is_near and not re.search(r"@(license|module|packageDocumentation)\b", text) else ""
            if text.startswith("//") and previous.end_point.row == row - 1 and not self.is_typed:
                lines.append(text)
            elif lines:
                break
            row = previous.start_point.row
            previous = previous.prev_sibling
        return "\n".join(reversed(lines))

    def type_names(self, node: Node) -> list[Node]:
        """One mention of each type that a node names."""
        return list({self.text(name): name for name in grammar.type_names(node, with_jsx=self._with_jsx)}.values())

    def referenced_paths(self) -> list[str]:
        return [path.decode(errors="replace") for path in _REFERENCED_PATH.findall(self._content)]


def child(node: Node | None, field: str) -> Node | None:
    return node.child_by_field_name(field) if node else None


def parts(node: Node | None) -> list[Node]:
    """A node's named children, without comments."""
    return [each for each in node.named_children if each.type != "comment"] if node else []


def first_part(node: Node | None) -> Node | None:
    return next(iter(parts(node)), None)


def unwrapped(value: Node | None) -> Node | None:
    """An expression without the parentheses and casts around it."""
    while value and value.type in _WRAPPERS:
        value = first_part(value)
    return value
