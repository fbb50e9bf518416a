"""JSON with comments and trailing commas, as editors keep their settings: read, and edited in place."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*+|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str
    key_start: int
    start: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """With spaces for what the pattern's group matches, so that every offset stays the same."""
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def loads(text: str) -> Any:
    """Raises ValueError."""
    return json.loads(_blanked(_TRAILING_COMMA, _blanked(_COMMENT, text)))


def with_value(text: str, path: Sequence[str], value: Any) -> str:
    """Set one member, creating the objects above it. Raises ValueError if something else is in their place."""
    loads(text)
    bare = _blanked(_COMMENT, text)
    strict = _blanked(_TRAILING_COMMA, bare)
    start = len(strict) - len(strict.lstrip())
    step = found[1] if (found := re.search(r'^([ \t]++)"', bare, re.MULTILINE)) else "  "
    for depth, key in enumerate(path):
        if strict[start] != "{":
            raise ValueError(f"{'.'.join(path[:depth]) or 'it'} is not a JSON object")
        members, closing = _members(strict, start)
        if (member := next((each for each in reversed(members) if each.key == key), None)) is None:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            margin = _margin(bare, start)
            is_on_own_line = members and "\n" in bare[start : members[-1].key_start]
            indent = _margin(bare, members[-1].key_start) if is_on_own_line else margin + step
            added = f"\n{indent}{json.dumps(key, ensure_ascii=False)}: {_written(value, step, indent)}"
            return _inserted(text, bare, members[-1].end if members else None, closing, f"{added}\n{margin}")
        start = member.start
    assert member is not None
    return text[:start] + _written(value, step, _margin(bare, member.key_start)) + text[member.end :]


def _members(strict: str, opening: int) -> tuple[list[_Member], int]:
    """An object's members, and where its closing brace is."""
    members, position = [], _skip(strict, opening + 1)
    while strict[position] != "}":
        key, after_key = _DECODER.raw_decode(strict, position)
        start = _skip(strict, after_key)
        members.append(_Member(key, position, start, _DECODER.raw_decode(strict, start)[1]))
        position = _skip(strict, members[-1].end)
    return members, position


def _skip(strict: str, position: int) -> int:
    found = _BETWEEN.match(strict, position)
    return found.end() if found else position


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _written(value: Any, step: str, margin: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{margin}")


def _inserted(text: str, bare: str, last_end: int | None, closing: int, added: str) -> str:
    """After the last member and any comments that follow it."""
    before = text[:closing].rstrip()
    if last_end is not None and "," not in bare[last_end:closing]:
        before = f"{before[:last_end]},{before[last_end:]}"
    return before + added + text[closing:]
