"""Changes to a person's files: each is shown, and made only with their consent."""

import difflib
import sys
from collections.abc import Callable
from pathlib import Path

import click

from docshelf.cli import output
from docshelf.setup.text_file import TextFile
from docshelf_core.errors import ConfigError, one_line

_COLOURS = {"+": "green", "-": "red"}


class Proposals:
    """Asks on a terminal, or takes `--yes` for an answer, and counts what was offered and made."""

    def __init__(self, *, yes: bool, dry_run: bool) -> None:
        self._yes = yes and not dry_run
        self.can_ask = not (yes or dry_run) and all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
        self.can_write = self._yes or self.can_ask
        self.offered = self.made = self.left_to_user = 0

    def agreed(self, question: str, *, default: bool = True) -> bool:
        return self._yes or (self.can_ask and click.confirm(output.plain(question), default=default))

    def offer(self, file: TextFile, text: str, question: str) -> bool:
        """Whether the file holds the text afterwards."""
        if file.exists and text == file.text:
            return True
        self.offered += 1
        output.say(f"\n{'Change' if file.exists else 'Create'} {file.path.resolve()}:", bold=True)
        # Little context, because a client's file may hold other servers' keys.
        for line in list(difflib.unified_diff(file.text.splitlines(), text.splitlines(), n=1, lineterm=""))[3:]:
            if line.startswith("@@"):
                output.say("  …")
            else:
                output.say(f"{line[0]} {line[1:]}".rstrip(), fg=_COLOURS.get(line[0]))
        if not self.agreed(question):
            return False
        file.write(text)
        self.made += 1
        return True

    def offer_edit(self, path: Path, edit: Callable[[str], str], question: str, snippet: str) -> None:
        """Where the edit raises ValueError, or the file cannot be read or written, print the snippet instead."""
        try:
            file = TextFile(path)
            # A cloned project's AGENTS.md could lead to a shell's start-up file.
            target = path.resolve()
            if target.suffix.lower() != path.suffix:
                raise ValueError(f"it is a link to {target}")
            text = edit(file.text)
            if text == file.text:
                output.say(f"{path} already has docshelf, and is left as it is.")
            self.offer(file, text, question)
        except (ValueError, RecursionError, ConfigError) as error:
            self.left_to_user += 1
            output.say(f"\nCannot edit {path} safely ({one_line(error, 300)}). Add this to it yourself:", fg="yellow")
            output.say(snippet)
