"""The command line. A command's module is imported only when it runs, since start-up time counts."""

import gc
import logging
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from docshelf import __version__
from docshelf.cli import output
from docshelf.cli.exit_codes import INTERRUPTED, PIPE_CLOSED, exit_code
from docshelf.cli.options import project_option
from docshelf_core.errors import DocshelfError

# Each command that is a tool, and that tool.
DOCS_TOOLS = {
    "search": "search_docs",
    "read": "read_doc",
    "read-batch": "read_docs_batch",
    "list": "list_docs",
    "examples": "get_code_examples",
    "compare": "find_across_sdks",
    "updates": "list_recent_updates",
    "guide": "get_product_guide",
    "changes": "get_changes",
}
DOCSET_TOOLS = {
    "docsets": "list_docsets",
    "install": "install_docset",
    "uninstall": "remove_docset",
    "lookup": "search",
    "entry": "read",
    "toc": "toc",
}
TOOLS = DOCS_TOOLS | DOCSET_TOOLS
# Each other command, and the module of this package that defines it as `<command>_command`.
COMMANDS = {
    "mcp": "stdio",
    "serve": "serve",
    "stack": "stack",
    "init": "init",
    "add": "add",
    "remove": "remove",
    "forget": "forget",
    "trust": "trust",
    "sources": "sources",
    "sync": "sync",
    "status": "status",
    "gaps": "gaps",
    "import": "adopt",
    "call": "calls",
}
_HELP_SECTIONS = {
    "Serve": ["mcp", "serve", "stack"],
    "Set up": ["init", "add", "remove", "forget", "trust", "sources", "sync", "status", "gaps"],
    "Look up": [*DOCS_TOOLS, "call"],
    "DevDocs": [*DOCSET_TOOLS, "import"],
}


class _Commands(click.Group):
    """Loads each command when it is needed, and turns an expected failure into a message and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *TOOLS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in TOOLS:
            from docshelf.cli.calls import tool_command

            command = tool_command(cmd_name, TOOLS[cmd_name])
        elif cmd_name in COMMANDS:
            module = import_module(f"docshelf.cli.{COMMANDS[cmd_name]}")
            command = getattr(module, f"{cmd_name}_command")
        else:
            return None
        if all(parameter.name != "project" for parameter in command.params):
            project_option(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _HELP_SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:10}", each.get_short_help_str(66)) for name, each in commands.items() if each]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoSuchCommand as error:
            known = self.list_commands(ctx)
            raise click.exceptions.NoSuchCommand(error.command_name, possibilities=known, ctx=ctx) from None
        except DocshelfError as error:
            output.complain(error)
            sys.exit(exit_code(error))
        except BrokenPipeError:
            os._exit(PIPE_CLOSED)  # An ordinary exit would flush the pipe again, and complain.


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="docshelf", message="%(prog)s %(version)s")
@project_option
def docshelf() -> None:
    """Documentation for coding agents: packages, sites, repositories, folders and DevDocs docsets."""


def _interrupted(*_: object) -> None:
    """Stop without waiting for downloads on other threads. The cache and the files that we edit change atomically."""
    output.clear_line()
    os._exit(INTERRUPTED)


def main() -> None:
    gc.set_threshold(50_000)  # Imports make many objects and little garbage.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupted)
    output.use_utf8()
    logging.basicConfig(format="[docshelf] %(message)s", level=logging.WARNING)
    logging.getLogger("docshelf").setLevel(logging.INFO)
    docshelf(prog_name="docshelf", windows_expand_args=False)
