import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.serving import Server
from tests.web.conftest import BEARER, TOKEN, rpc, tool_call

JSON = {"Content-Type": "application/json"}


@pytest.mark.usefixtures("devdocs")
@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_client(site, mode, revision):
    reports = []

    async def note(_done, _total, message):
        reports.append(message)

    async def use(url):
        async with (
            httpx2.AsyncClient(headers=BEARER, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            assert client.protocol_version == revision
            assert (await client.list_tools()).tools[0].name == "search_docs"
            found = await client.call_tool("search_docs", {"query": "ferry"})
            read = await client.call_tool("read_doc", {"url": found.structured_content["results"][0]["url"]})
            assert "leaves at dawn" in read.content[0].text
            index = await client.read_resource((await client.list_resources()).resources[0].uri)
            assert "[Ferries]" in index.contents[0].text
            assert mode == "legacy" or 0 < index.ttl_ms <= 3600_000
            installed = await client.call_tool("install_docset", {"slug": "git"}, progress_callback=note)
            assert not installed.is_error

    with Server("--source", site, DOCSHELF_TOKEN=TOKEN, MCP_HTTP_PATH="/docs-mcp") as server:
        asyncio.run(use(f"{server.url}/docs-mcp"))
        assert reports
        assert server.log() == ""


@pytest.mark.parametrize("revision", ["2025-03-26", "2025-06-18", "2025-11-25"])
def test_handshakes_keep_no_session(web, revision):
    http, me = web(), {"name": "test", "version": "1"}
    hello = http.post("/mcp", json=rpc("initialize", protocolVersion=revision, capabilities={}, clientInfo=me))
    assert hello.json()["result"]["protocolVersion"] == revision
    assert "mcp-session-id" not in hello.headers
    assert http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"}).status_code == 202
    read = web().post(
        "/mcp", json=tool_call("read_doc", url="guide/trains"), headers={"MCP-Protocol-Version": revision}
    )
    assert "at noon" in read.json()["result"]["content"][0]["text"]


def modern(http, method, **params):
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method}
    return http.post("/mcp", json=rpc(method, _meta=meta, **params), headers=headers)


def test_lists_carry_cache_hints(web):
    for variables, scope in [({}, "private"), ({"DOCSHELF_PUBLIC": "1"}, "public")]:
        result = modern(web(**variables), "tools/list").json()["result"]
        assert (result["cacheScope"], result["ttlMs"]) == (scope, 3600_000)


def test_nothing_holds_a_stream_open(web):
    http = web()
    for method in ("GET", "DELETE"):
        refused = http.request(method, "/mcp", headers={"Accept": "text/event-stream"})
        assert (refused.status_code, refused.headers["allow"], refused.content) == (405, "POST", b"")
    assert modern(http, "subscriptions/listen", notifications={}).json()["error"]["code"] == -32601


def test_the_address_or_the_command_asks_for_text_alone(web, folder):
    def is_structured(http, path):
        tools = http.post(path, json=rpc("tools/list")).json()["result"]["tools"]
        found = http.post(path, json=tool_call("search_docs", query="ferry")).json()["result"]
        assert "leaves at dawn" in found["content"][0]["text"]
        assert any("outputSchema" in tool for tool in tools) == ("structuredContent" in found)
        return "structuredContent" in found

    assert is_structured(web(), "/mcp")
    assert not is_structured(web(), "/mcp?output=text")
    assert not is_structured(web(), "/mcp?tools=core&output=TEXT")
    assert "must be structured or text" in web().post("/mcp?output=txt", json=rpc("tools/list")).text
    with Server("--source", folder, "--output", "text") as server:
        assert not is_structured(server.http, "/mcp")
        assert is_structured(server.http, "/mcp?output=structured")


def test_the_address_narrows_the_tools(web):
    http = web()
    listed = http.post("/mcp?tools=read_doc,toc", json=rpc("tools/list")).json()["result"]["tools"]
    assert [tool["name"] for tool in listed] == ["read_doc", "toc"]
    assert http.post("/mcp?tools=toc", json=tool_call("read_doc", url="guide/trains")).json()["result"]["isError"]
    assert "Unknown tool or group" in http.post("/mcp?tools=cor", json=rpc("tools/list")).json()["error"]["message"]


@pytest.mark.parametrize(
    ("body", "headers", "status", "code"),
    [
        ("{", {}, 400, -32700),
        ("", {}, 400, -32700),
        ('[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]', {}, 400, -32600),
        ('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', {"Accept": "text/html"}, 406, -32000),
        ('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', {"Content-Type": "text/plain"}, 415, -32000),
        ('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', {"MCP-Protocol-Version": "1999-01-01"}, 400, -32602),
        ('{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": [{}]}}', {}, 200, -32602),
        ('{"jsonrpc": "2.0", "id": 1, "method": "prompts/list"}', {}, 200, -32601),
    ],
)
def test_bad_requests(web, body, headers, status, code):
    response = web().post("/mcp", content=body, headers=JSON | headers)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
