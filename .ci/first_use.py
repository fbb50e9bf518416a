"""Makes a new project, and asks an installed docshelf about its docs and about one of its dependencies.

    first_use.py PROJECT COMMAND...

COMMAND serves that project over MCP on stdio.
"""

import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

DEPENDENCY, VERSION = "tomlkit", "0.13.2"  # docshelf itself uses a later one, which must not answer.


def make_project(project):
    (project / "docs").mkdir(parents=True)
    (project / "docs/kettle.md").write_text("# Kettle\n\n## Descaling\n\nBoil vinegar, then rinse twice.\n")
    (project / "docs/toaster.md").write_text("# Toaster\n\nEmpty the crumb tray.\n")
    (project / "pyproject.toml").write_text(
        f'[project]\nname = "new"\nversion = "1"\ndependencies = ["{DEPENDENCY}"]\n'
    )
    (project / "docshelf.toml").write_text('packages = true\npackage_downloads = false\nsources = [{path = "docs"}]\n')
    subprocess.run(["uv", "venv", "--quiet", "--no-project", project / ".venv"], check=True)
    install = ["uv", "pip", "install", "--quiet", "--python", project / ".venv", f"{DEPENDENCY}=={VERSION}"]
    subprocess.run(install, check=True)


async def ask(project, command):
    env = os.environ | {"DOCSHELF_CACHE_DIR": f"{project}-cache", "DOCSHELF_MODEL": "off"}
    server = StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=project.parent)
    async with Client(server) as client:

        async def call(tool, **arguments):
            answer = await client.call_tool(tool, arguments)
            assert not answer.is_error, answer
            return answer.content[0].text

        assert {"search_docs", "read_doc"} <= {tool.name for tool in (await client.list_tools()).tools}
        found = await call("search_docs", query="descale the kettle", source="docs")
        assert "Boil vinegar" in await call("read_doc", url=re.search(r"\w+://[^\s)>]+", found)[0])
        found = await call("search_docs", query="dumps", source=f"pypi:{DEPENDENCY}")
        assert "sort_keys" in found and VERSION in found, found


make_project(Path(sys.argv[1]))
asyncio.run(ask(Path(sys.argv[1]), sys.argv[2:]))
