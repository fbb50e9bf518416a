"""docshelf mcp."""

import gc
import os

import click

from docshelf.cli.options import source_option, tools_option


@click.command("mcp")
@source_option
@tools_option
def mcp_command(source_options: tuple[str, ...], tools: str | None) -> None:
    """Serve MCP on stdin and stdout."""
    gc.disable()  # until the imports are done, which make many objects and no garbage
    wire = _claim_stdout()
    import asyncio

    from docshelf.building import open_runtime
    from docshelf.mcp_server.server import create_server
    from docshelf.mcp_server.stdio import serve
    from docshelf.toolkit.tool_list import select

    server = create_server(open_runtime(source_options), select(tools))
    gc.freeze()
    gc.enable()
    answered = asyncio.run(serve(server, os.fdopen(wire, "wb")))
    os._exit(0 if answered else 1)  # without waiting for the threads of calls that were cancelled


def _claim_stdout() -> int:
    """Keep the real stdout for the protocol. Whatever else is printed, by any library, goes to stderr."""
    wire = os.dup(1)
    os.dup2(2, 1)
    return wire
