"""Printing. Docs text is a stranger's, so it reaches a terminal without its control characters."""

import io
import json
import os
import re
import sys
from collections.abc import Sequence
from typing import Any

import click

from docshelf_core import errors

_CONTROL = re.compile(r"\x1b\[[0-?]*+[ -/]*+[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def use_utf8() -> None:
    """A pipe gets UTF-8 whatever the locale. A terminal keeps its own encoding."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def is_terminal(stream: Any) -> bool:
    return bool(stream and stream.isatty() and os.environ.get("TERM") != "dumb")


def plain(text: object) -> str:
    return _CONTROL.sub("", str(text))


def styled(text: object, **style: Any) -> str:
    """For stdout."""
    if style and is_terminal(sys.stdout) and not os.environ.get("NO_COLOR"):
        return click.style(plain(text), **style)
    return plain(text)


def say(text: object = "", **style: Any) -> None:
    click.echo(styled(text, **style))


def complain(text: object) -> None:
    click.echo(f"docshelf: {plain(text)}", err=True)


def clear_line() -> None:
    """Erase a progress bar. Unbuffered, so that a signal handler may call it."""
    if is_terminal(sys.stderr):
        os.write(2, b"\r\033[K")


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2 if is_terminal(sys.stdout) else None)
    click.echo(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Aligned on a terminal, and tab-separated in a pipe."""
    table = [[" ".join(plain(cell).split()) for cell in row] for row in (header, *rows)]
    if not is_terminal(sys.stdout):
        say("\n".join("\t".join(row) for row in table))
        return
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for number, row in enumerate(table):
        say("  ".join(map(str.ljust, row, widths)).rstrip(), bold=number == 0)


def print_answer(text: str) -> None:
    """A tool's Markdown. On a terminal its headings and notes stand out."""
    if not is_terminal(sys.stdout):
        say(text)
        return
    from docshelf_core.formats.markdown.fences import split_at_fences

    for stretch in split_at_fences(text):
        for line in text[stretch.start : stretch.end].removesuffix("\n").split("\n"):
            if stretch.fence is None and re.match(r"#{1,6} ", line):
                say(line, bold=True)
            elif stretch.fence is None and line.startswith("Note: "):
                say(line, fg="yellow")
            else:
                say(line)


def counted(number: int, noun: str) -> str:
    """People read the command line, so its numbers have commas."""
    return errors.counted(number, noun, ",")
