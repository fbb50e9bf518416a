"""What all kinds of include share: choosing a part of a file, and saying that one is missing."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from textwrap import dedent

from docshelf_core.errors import one_line

MAX_NESTING = 10
_RANGE = re.compile(r"\s*+(\d{0,9}+)\s*+(?:([-:])\s*+(\d{0,9}+))?\s*+")
# The comments that mark a named part for MkDocs, mdBook, VitePress and others.
_PART_MARK = re.compile(
    r"-8<-++ \[(?:start:\s*+(?P<start_a>[\w-]++)|end:\s*+(?P<end_a>[\w-]++))\]"
    r"|\bANCHOR(?::\s*+(?P<start_b>[\w-]++)|_END:\s*+(?P<end_b>[\w-]++))"
    r"|^\W*#\s?(?:region\s++(?P<start_c>[\w-]++)|endregion\b\s*+(?P<end_c>[\w-]*+))"
)


def missing_note(target: str) -> str:
    return f"[Missing include: {one_line(target)}]"


def language_of(path: str) -> str:
    """A code fence's language for a file."""
    file = PurePosixPath(path)
    return (file.suffix[1:] or file.name).lower()


def numbered_lines(text: str, ranges: str) -> str | None:
    """The lines that ranges such as `1,4-7,12-` or `4:7` name, counting from 1. None if they name none."""
    lines = text.splitlines(keepends=True)
    chosen: list[str] = []
    for written in ranges.split(",")[:100]:
        found = _RANGE.fullmatch(written)
        if found is None:
            return None
        first = max(1, int(found[1] or 1))
        last = int(found[3] or len(lines)) if found[2] else first
        chosen += lines[first - 1 : last]
    return "".join(chosen) or None


def named_part(text: str, name: str) -> str | None:
    """The lines between the marks of a named part, or None if the file has no such part."""
    chosen: list[str] | None = None
    unnamed_ends_to_pass = 0
    for line in text.splitlines(keepends=True):
        mark = _PART_MARK.search(line[:300])
        if mark is None:
            if chosen is not None:
                chosen.append(line)
            continue
        kind = mark.lastgroup or ""
        if chosen is None:
            if kind.startswith("start") and mark[kind] == name:
                chosen = []
        elif kind == "start_c":
            unnamed_ends_to_pass += 1
        elif kind == "end_c" and mark[kind] != name and unnamed_ends_to_pass:
            unnamed_ends_to_pass -= 1
        elif kind.startswith("end") and mark[kind] in {name, ""}:
            break
    return None if chosen is None else dedent("".join(chosen))


def without_part_marks(text: str) -> str:
    if "8<" not in text and "ANCHOR" not in text:
        return text
    lines = text.splitlines(keepends=True)
    return "".join(line for line in lines if not _PART_MARK.search(line[:300]))


def part_by_options(text: str, options: Mapping[str, str]) -> str | None:
    """The part that the options of Sphinx's and MyST's includes choose, or None if it is not there."""
    part = _python_object(text, options["pyobject"]) if "pyobject" in options else text
    if part is not None and ("start-line" in options or "end-line" in options):
        first, last = _number(options.get("start-line")), _number(options.get("end-line"))
        part = "".join(part.splitlines(keepends=True)[first:last])
    for option in ("start-after", "start-at", "end-before", "end-at"):
        if part is not None and options.get(option):
            part = _cut_at(part, option, options[option])
    if part is not None and "lines" in options:
        part = numbered_lines(part, options["lines"])
    return part


def _number(written: str | None) -> int | None:
    return int(written) if written and re.fullmatch(r"-?\d{1,9}", written) else None


def _cut_at(text: str, option: str, marker: str) -> str | None:
    position = text.find(marker)
    if position < 0:
        return None
    line_start = text.rfind("\n", 0, position) + 1
    line_end = text.find("\n", position + len(marker) - 1) + 1 or len(text)
    cut = line_end if option in {"start-after", "end-at"} else line_start
    return text[cut:] if option.startswith("start") else text[:cut]


def _python_object(text: str, dotted_name: str) -> str | None:
    """By indentation, because the file may have a newer syntax than this Python reads."""
    for name in dotted_name.split("."):
        header = re.search(rf"^([ \t]*+)(?:async def|def|class) {re.escape(name)}\b.*+\n", text, re.MULTILINE)
        if header is None:
            return None
        above = text[: header.start()].splitlines(keepends=True)
        decorators = ""
        while above and above[-1].startswith(header[1] + "@"):
            decorators = above.pop() + decorators
        following = re.compile(rf"^[ \t]{{0,{len(header[1])}}}[\w@]", re.MULTILINE).search(text, header.end())
        text = decorators + text[header.start() : following.start() if following else len(text)]
    return dedent(text)
