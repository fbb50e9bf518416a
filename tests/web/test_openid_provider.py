"""The whole sign-in: the official MCP client, docshelf, and npm's oidc-provider."""

import asyncio
import os
import re
import socket
import subprocess
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.needs import PROJECT, missing, program
from tests.serving import Server

TOOLS = PROJECT / ".ci" / "tools"


@pytest.fixture
def provider():
    if not (TOOLS / "npm/node_modules/oidc-provider").is_dir():
        missing("oidc-provider is not installed; `bash .ci/install` installs it")
    script = Path(__file__).with_name("openid_provider.mjs")
    command = [program("node"), script, TOOLS / "npm", "docs:read", "docs:change"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={"PATH": os.environ["PATH"]}) as process:
        try:
            yield next(line.split()[-1] for line in process.stdout if line.startswith("listening"))
        finally:
            process.kill()


async def fill_in_the_forms(url):
    """What a person does in the browser: log in, and consent."""
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False, timeout=60) as browser:
        page = await browser.get(url)
        while prompt := re.search(r'name="prompt" value="(\w+)"', page.text):
            page = await browser.post(page.url, data={"prompt": prompt[1], "login": "reader", "password": "any"})
        assert "close this tab" in page.text, page.text


@pytest.mark.usefixtures("devdocs")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_signs_in_and_asks_for_more_when_it_must(provider, folder, mode):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    endpoint = f"http://127.0.0.1:{port}/mcp"
    variables = {
        "DOCSHELF_OAUTH_ISSUER": provider,
        "DOCSHELF_OAUTH_AUDIENCE": endpoint,
        "DOCSHELF_OAUTH_READ_SCOPE": "docs:read",
        "DOCSHELF_OAUTH_CHANGE_SCOPE": "docs:change",
    }
    visits = []

    async def open_url(url):
        visits.append(asyncio.create_task(fill_in_the_forms(url)))

    async def use():
        auth = BrowserAuth("test", open_url=open_url)
        async with (
            asyncio.timeout(90),
            httpx2.AsyncClient(auth=auth, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{endpoint}?output=text", http_client=http), mode=mode) as client,
        ):
            found = await client.call_tool("search_docs", {"query": "ferry"})
            assert "leaves at dawn" in found.content[0].text and len(visits) == 1
            installed = await client.call_tool("install_docset", {"slug": "git"})
            assert not installed.is_error and len(visits) == 2
        await asyncio.gather(*visits)

    with Server("--source", folder, "--port", port, **variables) as server:
        asyncio.run(use())
        assert server.log() == ""
