"""Parsing with tree-sitter, within a limit on time."""

import time

from tree_sitter import Language, Node, Parser, Point

# Real code takes a tenth of this. Recovering from some kinds of error takes quadratic time.
_SECONDS = 0.3
_SECONDS_PER_BYTE = 2e-6
_PIECE_BYTES = 4096


class TooHardToParse(Exception):
    """A file took far longer than code of its size should."""


def syntax_tree(source: bytes, language: Language) -> Node:
    deadline = time.thread_time() + _SECONDS + len(source) * _SECONDS_PER_BYTE

    def read(offset: int, _: Point) -> bytes:
        return source[offset : offset + _PIECE_BYTES] if time.thread_time() < deadline else b""

    parser = Parser(language)
    tree = parser.parse(read)
    if time.thread_time() >= deadline:
        raise TooHardToParse
    # A node's text comes from what its tree was parsed from. Parsing the bytes reuses the first tree, and is quick.
    return parser.parse(source, tree).root_node
