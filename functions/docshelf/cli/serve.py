"""docshelf serve."""

import gc
from functools import partial

import click

from docshelf.cli.options import source_option, tools_option
from docshelf.cli.stdio import output_option


@click.command("serve")
@source_option
@tools_option
@output_option
@click.option("--host", metavar="ADDRESS", help="Listen here, instead of on MCP_HTTP_HOST or 127.0.0.1.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="Instead of MCP_HTTP_PORT, PORT or 3000. 0 takes any free port."
)
def serve_command(
    source_options: tuple[str, ...], tools: str | None, output: str, host: str | None, port: int | None
) -> None:
    """Serve MCP, the tools and a page over HTTP."""
    from docshelf.building import open_runtime
    from docshelf.toolkit.tool_list import select
    from docshelf.web.access import check_publishable
    from docshelf.web.app import create_app
    from docshelf.web.env_file import load_env_file
    from docshelf.web.listener import listen, run
    from docshelf.web.settings import HttpSettings

    options = {"MCP_HTTP_HOST": host, "MCP_HTTP_PORT": port}
    environ = load_env_file() | {name: str(value) for name, value in options.items() if value is not None}
    settings = HttpSettings.load(environ)
    runtime = open_runtime(source_options, guard=partial(check_publishable, settings))
    app = create_app(runtime, settings, select(tools), output=output)
    socket, url = listen(settings)
    gc.freeze()
    # At the commands' high threshold, the garbage of finished requests would wait minutes for a full collection.
    gc.set_threshold(2000)
    app.state.health.open_sources()
    click.echo(f"docshelf is at {url}/ and its MCP endpoint at {url}{settings.path}")
    run(app, socket)
