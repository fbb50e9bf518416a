"""Parsing with tree-sitter, whose grammar lacks some syntax of current TypeScript.

A syntax error can cost the rest of a declaration, so the known gaps are put into forms that the grammar has.
"""

import re
from functools import cache

import tree_sitter
import tree_sitter_typescript

from docshelf_core.sources.packages.syntax_trees import syntax_tree

_REWRITES = (
    (re.compile(rb"export type \*"), b"export *"),
    (re.compile(rb"export default function ?(?=[(<])"), b"export default function _default"),
    (re.compile(rb"\n([ \t]++)global \{"), rb"\n\1declare global {"),
)
_IMPORT_TYPE = re.compile(rb"""import\(["'][^"'\n]{1,300}["'](?:, \{ with: \{[^{}\n]{1,60}\} \})?\)""")
_KEYWORD_AS_NAME = re.compile(rb"(?:abstract|using)(?=\??[:(])")
_VARIANCE = re.compile(rb"(?:in out|in|out) (?=[A-Z_]\w{0,80}(?: extends| =|,|>))")
_GENERIC_CALL = re.compile(rb"\n[ \t]++<(?=\s*+[A-Za-z])")
_LOOK_BACK = 4000


def parse(content: bytes, *, with_jsx: bool) -> tree_sitter.Node:
    return syntax_tree(content, _language(with_jsx=with_jsx))


def type_names(node: tree_sitter.Node, *, with_jsx: bool) -> list[tree_sitter.Node]:
    """The names of types anywhere in a node, in the order of the text."""
    found = tree_sitter.QueryCursor(_type_name_query(with_jsx=with_jsx)).captures(node).get("name", [])
    return sorted(found, key=lambda name: name.start_byte)


def rewritten(content: bytes) -> bytes:
    """With changes that may also show in signatures."""
    for pattern, replacement in _REWRITES:
        content = pattern.sub(replacement, content)
    return content


def masked(content: bytes) -> bytes:
    """With changes that only the parser sees. The length stays, so a node's text can be taken from the original."""
    for pattern in (_IMPORT_TYPE, _KEYWORD_AS_NAME):
        content = pattern.sub(lambda found: b"$" * len(found[0]), content)
    return _GENERIC_CALL.sub(_with_semicolon, _VARIANCE.sub(_without_variance, content))


def _without_variance(found: re.Match[bytes]) -> bytes:
    """The `in` and `out` before a type parameter become spaces."""
    return b" " * len(found[0]) if _code_before(found).endswith((b"<", b",")) else found[0]


def _with_semicolon(found: re.Match[bytes]) -> bytes:
    """Without a semicolon, the `<T>` that starts a call signature is read as part of the member above it."""
    before = _code_before(found)
    ends_a_type = before[-1:].isalnum() or (before.endswith((b">", b"]", b"}", b")")) and not before.endswith(b"=>"))
    return found[0][:-2] + b";<" if ends_a_type else found[0]


def _code_before(found: re.Match[bytes]) -> bytes:
    """The text before a match, without the comments at its end."""
    before = found.string[max(0, found.start() - _LOOK_BACK) : found.start()].rstrip()
    while True:
        above, _, line = before.rpartition(b"\n")
        if before.endswith(b"*/"):
            before = before.rpartition(b"/**")[0].rstrip()
        elif line.lstrip().startswith(b"//"):
            before = above.rstrip()
        else:
            return before


@cache
def _language(*, with_jsx: bool) -> tree_sitter.Language:
    grammar = tree_sitter_typescript.language_tsx if with_jsx else tree_sitter_typescript.language_typescript
    return tree_sitter.Language(grammar())


@cache
def _type_name_query(*, with_jsx: bool) -> tree_sitter.Query:
    return tree_sitter.Query(_language(with_jsx=with_jsx), "[(type_identifier) (nested_type_identifier)] @name")
