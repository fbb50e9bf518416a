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


class _ObjectMember(NamedTuple):
    """A key of an object, with its offset and those of its value."""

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
    uncommented, strict = _plain_forms(text)
    first_indent = re.search(r'^([ \t]++)"', uncommented, re.MULTILINE)
    step = first_indent[1] if first_indent else "  "
    start = _skip(strict, 0)
    for depth, key in enumerate(path):
        if strict[start] != "{":
            raise ValueError(f"{'.'.join(path[:depth]) or 'it'} is not a JSON object")
        members, closing = _members(strict, start)
        member = _named(members, key)
        if member is None:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            margin = _margin(uncommented, start)
            indent = margin + step
            if members and "\n" in uncommented[start : members[-1].key_start]:
                indent = _margin(uncommented, members[-1].key_start)
            added = f"\n{indent}{json.dumps(key, ensure_ascii=False)}: {_written(value, step, indent)}\n{margin}"
            return _inserted(text, uncommented, members, closing, added)
        start = member.start
    assert member is not None
    return text[:start] + _written(value, step, _margin(uncommented, member.key_start)) + text[member.end :]


def without(text: str, path: Sequence[str]) -> str:
    """Remove a member that is there, with one comma."""
    uncommented, strict = _plain_forms(text)
    start = _skip(strict, 0)
    for key in path:
        members, closing = _members(strict, start)
        member = _named(members, key)
        assert member is not None
        start = member.start
    assert member is not None
    # The line break after a comment has to stay, or the comment would run on over what follows.
    before = text[: member.key_start]
    if before.rstrip() == text[: len(uncommented[: member.key_start].rstrip())]:
        before = before.rstrip()
    comma = uncommented.find(",", member.end, closing)
    if comma >= 0:
        return before + text[member.end : comma] + text[comma + 1 :]
    if len(members) > 1:
        comma = uncommented.rindex(",", 0, member.key_start)
        before = before[:comma] + before[comma + 1 :]
    return before + text[member.end :]


def _plain_forms(text: str) -> tuple[str, str]:
    """The text without its comments, and without its trailing commas too. Both keep its offsets."""
    uncommented = _blanked(_COMMENT, text)
    return uncommented, _blanked(_TRAILING_COMMA, uncommented)


def _named(members: Sequence[_ObjectMember], key: str) -> _ObjectMember | None:
    """Of two members with one key, the last counts."""
    return next((member for member in reversed(members) if member.key == key), None)


def _members(strict: str, opening: int) -> tuple[list[_ObjectMember], int]:
    """An object's members, and where its closing brace is."""
    members, position = [], _skip(strict, opening + 1)
    while strict[position] != "}":
        key, after_key = _DECODER.raw_decode(strict, position)
        start = _skip(strict, after_key)
        members.append(_ObjectMember(key, position, start, _DECODER.raw_decode(strict, start)[1]))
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


def _inserted(text: str, uncommented: str, members: Sequence[_ObjectMember], closing: int, added: str) -> str:
    """After the last member and any comments that follow it."""
    before = text[:closing].rstrip()
    if members and "," not in uncommented[members[-1].end : closing]:
        before = f"{before[: members[-1].end]},{before[members[-1].end :]}"
    return before + added + text[closing:]
