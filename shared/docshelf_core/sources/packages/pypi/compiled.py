"""Docstrings in a compiled module, for the functions and classes that its stub declares without any.

The file is only searched for text. CPython's convention, which PyO3 and Cython follow, starts such a docstring with
the call that it describes: `name(parameters)`, then a blank line, with or without a line of two dashes before it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from inspect import cleandoc
from pathlib import Path

from docshelf_core.sources.packages.pypi.declarations import Class, Function, Scope

MAX_BINARY_BYTES = 40_000_000
_END_OF_CALL = re.compile(rb"\)\n(?:--\n)? *+\n")
_LONGEST_CALL = 600
_CALL = re.compile(r"(?<!\w)(\w++)\(((?:[^()]|\([^()]*+\))*+)\)$")
_PARAMETER = re.compile(r"(?:^|,)[\s*]*+(\w++)")


def add_compiled_docs(stub: Scope, binary: Path) -> None:
    """Only where one declaration fits one docstring, so that none gets another's."""
    declared: dict[str, list[Function | Class]] = defaultdict(list)
    for declaration in _declarations(stub):
        declared[declaration.name].append(declaration)
    if all(each.docs for namesakes in declared.values() for each in namesakes):
        return
    fitting: dict[Function | Class, set[str]] = defaultdict(set)
    for called, parameters, docs in _docstrings(binary):
        # Rust puts no separator between its strings, so other text may come straight before the name.
        name = next((called[start:] for start in range(len(called)) if called[start:] in declared), "")
        namesakes = declared.get(name, [])
        if len(namesakes) > 1 or name != called:
            namesakes = [each for each in namesakes if _parameters(each) == parameters]
        if len(namesakes) == 1:
            fitting[namesakes[0]].add(docs)
    for declaration, texts in fitting.items():
        if len(texts) == 1 and not declaration.docs:
            declaration.docs = texts.pop()


def _declarations(scope: Scope) -> Iterator[Function | Class]:
    for first, *_ in scope.names.values():
        if isinstance(first, Function | Class):
            yield first
        if isinstance(first, Class):
            yield from _declarations(first.body)


def _parameters(declaration: Function | Class) -> list[str]:
    if isinstance(declaration, Class):
        constructors = (each for each in _declarations(declaration.body) if each.name in {"__init__", "__new__"})
        return next(map(_parameters, constructors), [])
    signature = declaration.implementation or declaration.overloads[0]
    return [name.lstrip("*") for name in signature.names if name not in {"self", "cls"}]


def _docstrings(binary: Path) -> Iterator[tuple[str, list[str], str]]:
    """Each one's name, parameters and text."""
    try:
        content = binary.read_bytes() if binary.is_file() and binary.stat().st_size <= MAX_BINARY_BYTES else b""
    except OSError:
        return
    end = 0
    for match in _END_OF_CALL.finditer(content):
        if match.start() < end:
            continue  # It lies inside the last string.
        head = content[max(0, match.start() - _LONGEST_CALL) : match.start() + 1].rpartition(b"\0")[2]
        end = content.find(b"\0", match.end()) % (len(content) + 1)
        text = head.decode(errors="replace").strip()
        call = _CALL.search(text)
        is_start = call is not None and (b"--" in match[0] or call.start() == 0)
        if call and is_start and end > match.end():
            parameters = [name for name in _PARAMETER.findall(call[2]) if name not in {"self", "cls"}]
            yield call[1], parameters, cleandoc("\n" + content[match.end() : end].decode(errors="replace"))
