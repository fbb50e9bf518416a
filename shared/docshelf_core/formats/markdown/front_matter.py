"""The `key: value` block at the top of a page.

Generators often write blocks that are not valid YAML (`title: Setup: the basics`), and only a few plain values are
wanted, so they are read line by line. TOML between `+++` lines reads the same way.
"""

import json
import re
from contextlib import suppress

_KEY = r"[\"']?(?P<key>[\w$@][\w.:@-]*?(?: [\w-]+){0,2})[\"']?[ \t]*+(?::(?=\s)|=)"
_FIELD = re.compile(rf"(?P<indent>[ \t]*+){_KEY}[ \t]*+(?P<value>.*)")
_BLOCK = re.compile(
    r"(?P<marks>-{3,}+|\+\+\+)[ \t]*+\n"
    r"(?P<lines>(?:(?!(?P=marks)|\.\.\.)(?:[ \t#\[\]}-].*+|[^\n:=]{1,80}+[:=].*+)?\n){0,400}+)"
    r"(?:(?P=marks)|\.\.\.)[ \t]*+(?:\n|\Z)"
)
_BLOCK_SCALAR = re.compile(r"[>|][-+\d]{0,2}")


def front_matter_at(text: str, position: int = 0) -> tuple[dict[str, str], int]:
    """The fields of the block that starts here, and where it ends; no fields and the same position if there is none.

    Keys lose case and punctuation (`last_updated` is `lastupdated`); a nested one is `parent.key`.
    """
    block = _BLOCK.match(text, position)
    if not block:
        return {}, position
    values: dict[str, list[str]] = {}
    parent = key = ""
    for line in block["lines"].split("\n"):
        field = _FIELD.match(line[:4000] + " ")
        if field and not field["indent"]:
            parent = key = _plain_key(field["key"])
            values[key] = [field["value"]]
        elif field and parent and not values[parent][0]:
            key = f"{parent}.{_plain_key(field['key'])}"
            values[key] = [field["value"]]
        elif line[:1] in {" ", "\t"} and key:
            values[key].append(line)
        elif line.strip() and not key and line[0] != "#":
            return {}, position
    if not values:
        return {}, position
    return {key: _scalar(lines) for key, lines in values.items()}, block.end()


def _plain_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _scalar(lines: list[str]) -> str:
    if _BLOCK_SCALAR.fullmatch(lines[0].strip()):
        return " ".join(" ".join(lines[1:]).split())
    value = " ".join(" ".join(lines).split())
    quoted = re.fullmatch(r"""("(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')(?: #.*)?""", value)
    if quoted:
        if value[0] == "'":
            return quoted[1][1:-1].replace("''", "'")
        with suppress(ValueError):
            return " ".join(json.loads(quoted[1]).encode(errors="replace").decode().split())
        return quoted[1][1:-1]
    return value.partition(" # ")[0]
