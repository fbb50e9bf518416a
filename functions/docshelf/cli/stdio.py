"""docshelf mcp."""

import gc
import os
from contextlib import suppress
from typing import BinaryIO

import click

from docshelf.cli.options import source_option, tools_option
from docshelf.mcp_server import OUTPUTS

output_option = click.option(
    "--output",
    type=click.Choice(OUTPUTS, case_sensitive=False),
    default=OUTPUTS[0],
    help="With text, MCP answers have no structured content.",
)


@click.command("mcp")
@source_option
@tools_option
@output_option
def mcp_command(source_options: tuple[str, ...], tools: str | None, output: str) -> None:
    """Serve MCP on stdin and stdout."""
    gc.disable()  # Imports make many objects and no garbage.
    stdin, stdout = _claim_standard_streams()
    import asyncio

    from mcp.os.win32.utilities import rebind_std_handle_to_fd

    from docshelf.building import open_runtime
    from docshelf.mcp_server.server import ServerOptions, create_server
    from docshelf.mcp_server.stdio import serve
    from docshelf.toolkit.tool_list import select

    # Windows keeps a second table of the standard streams, which child processes inherit. Elsewhere this does nothing.
    for descriptor in (0, 1):
        with suppress(OSError):
            rebind_std_handle_to_fd(descriptor)
    server = create_server(open_runtime(source_options), ServerOptions(select(tools), text_only=output == "text"))
    gc.freeze()
    gc.enable()
    answered = asyncio.run(serve(server, stdin, stdout))
    os._exit(0 if answered else 1)  # An ordinary exit would wait for the threads of cancelled calls.


def _claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keep the real stdin and stdout for the protocol, and point descriptors 0 and 1 elsewhere.

    Whatever a library prints then goes to stderr. On Windows, a library that inspects descriptor 0 as it loads, as
    numpy does, would otherwise hang for as long as a read of stdin is waiting.
    """
    stdin, stdout = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return os.fdopen(stdin, "rb"), os.fdopen(stdout, "wb")
