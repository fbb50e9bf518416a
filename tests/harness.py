"""Ways for tests to reach docshelf: in process, by its command, and through the official MCP client."""

import asyncio
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

from docshelf.building import open_runtime
from docshelf.toolkit import tool_list

COMMAND = [sys.executable, "-m", "docshelf"]


class Docshelf:
    """One process's worth of docshelf. A second one, on the same environment, is a restart."""

    def __init__(self, *sources, config=None):
        if config is not None:
            Path("docshelf.toml").write_text(config, encoding="utf-8")
        self.runtime = open_runtime([str(source) for source in sources], builds_elsewhere=False)

    def call(self, tool, **arguments):
        """The Answer, whether it is an error or not."""
        found = tool_list.find(tool, self.runtime)
        return found.call(self.runtime, arguments, self.runtime.job(found.local_seconds))

    def ok(self, tool, **arguments):
        answer = self.call(tool, **arguments)
        assert answer.error is None, answer.text
        return answer

    def error(self, tool, **arguments):
        answer = self.call(tool, **arguments)
        assert answer.error is not None, answer.text
        assert "fault in docshelf" not in answer.text, repr(answer.error)
        return answer.text


def write_folder(files, folder="docs"):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return Path(folder).resolve()


def run(*arguments, **options):
    """Run the docshelf command."""
    return subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8", timeout=120, **options)


@asynccontextmanager
async def stdio_client(*options, **client_options):
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp", *options], env=dict(os.environ))
    async with Client(server, **client_options) as client:
        yield client


def over_stdio(use, *options, **client_options):
    """Run `async def use(client)` against a new `docshelf mcp`, and return its result."""

    async def session():
        async with stdio_client(*options, **client_options) as client:
            return await use(client)

    return asyncio.run(session())
