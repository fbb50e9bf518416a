"""The official client against McpFunction, through a stand-in for the gateway."""

import asyncio
import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from mcp import Client

from docshelf.toolkit import tool_list
from tests.deploy.instances import event_file


class _Gateway(BaseHTTPRequestHandler):
    def do_POST(self):
        event = event_file("mcp")
        event["headers"] = {name.lower(): value for name, value in self.headers.items()}
        event["body"] = self.rfile.read(int(self.headers["Content-Length"])).decode()
        response = self.server.function.request(event)
        body = base64.b64decode(response["body"]) if response["isBase64Encoded"] else response["body"].encode()
        self.send_response_only(response["statusCode"])
        for name, value in response["headers"].items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_client_lists_calls_and_reads(start, mode):
    async def use(url):
        async with Client(url, mode=mode) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} >= set(tool_list.GROUPS["core"])
            found = await client.call_tool("search_docs", {"query": "truck axle"})
            assert found.structured_content["results"][0]["title"] == "Routes"
            assert (await client.call_tool("read_doc", {})).is_error
            (index,) = (await client.list_resources()).resources
            assert "[Routes]" in (await client.read_resource(index.uri)).contents[0].text

    with HTTPServer(("127.0.0.1", 0), _Gateway) as gateway:
        gateway.function = start("McpFunction")
        threading.Thread(target=gateway.serve_forever, args=(0.02,), daemon=True).start()
        asyncio.run(use(f"http://127.0.0.1:{gateway.server_port}/mcp"))
        gateway.shutdown()
    assert "ERROR" not in gateway.function.log


def test_a_public_stack_lets_anyone_read_and_nobody_install(start):
    function = start("McpFunction", DOCSHELF_PUBLIC="true")
    response = function.invoke(event_file("search_docs"))
    assert "s-maxage" in response["headers"]["cache-control"]
    assert function.invoke(event_file("install_docset"))["statusCode"] == 401
