from pathlib import Path

import pytest

from docshelf_core.errors import ConfigError
from tests.harness import run
from tests.serving import Server
from tests.web.conftest import BEARER, PAGES, TOKEN, rpc, set_limits, tool_call

READ = "/docs/docs/guide/trains"
ELSEWHERE = {"MCP_HTTP_HOST": "192.0.2.1"}  # only a setting: these apps listen on nothing


@pytest.mark.usefixtures("devdocs")
@pytest.mark.parametrize(
    ("variables", "headers", "reads", "changes"),
    [
        ({}, {}, True, True),
        ({"DOCSHELF_TOKEN": TOKEN}, {}, False, False),
        ({"DOCSHELF_TOKEN": TOKEN}, {"Authorization": f"bearer  {TOKEN}"}, True, True),
        ({"DOCSHELF_TOKEN": TOKEN, **ELSEWHERE}, {"Authorization": f"Bearer {TOKEN}x"}, False, False),
        ({"DOCSHELF_TOKEN": TOKEN, **ELSEWHERE}, {"Authorization": "Bearer é".encode()}, False, False),
        ({"DOCSHELF_TOKEN": TOKEN, **ELSEWHERE}, BEARER, True, True),
        ({"DOCSHELF_PUBLIC": "true"}, {}, True, False),
        ({"DOCSHELF_PUBLIC": "true", **ELSEWHERE}, {"Authorization": "Bearer "}, True, False),
        ({"DOCSHELF_PUBLIC": "true", "DOCSHELF_TOKEN": TOKEN, **ELSEWHERE}, {}, True, False),
        ({"DOCSHELF_PUBLIC": "true", "DOCSHELF_TOKEN": TOKEN, **ELSEWHERE}, BEARER, True, True),
        ({"MCP_CORS_ORIGIN": "*"}, {"Origin": "https://any.example"}, True, False),
        ({"MCP_TRUSTED_PROXIES": "127.0.0.1"}, {}, True, False),
    ],
)
def test_who_may_call(web, variables, headers, reads, changes):
    http = web(**variables)
    assert http.get(READ, headers=headers).status_code == (200 if reads else 401)
    installed = http.post("/tools/install_docset", json={"slug": "git"}, headers=headers)
    assert installed.status_code == (200 if changes else 401)
    removed = http.post("/mcp", json=tool_call("remove_docset", slug="git"), headers=headers)
    if reads:
        assert removed.json()["result"]["isError"] is not changes
        assert ("needs this server's token" in removed.text) is not changes
    else:
        assert (removed.status_code, removed.headers["www-authenticate"]) == (401, 'Bearer realm="docshelf"')


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "docs.example"])
def test_another_address_needs_a_token_or_a_decision(web, monkeypatch, host):
    monkeypatch.setenv("AWS_SAM_LOCAL", "true")  # means nothing outside Lambda
    with pytest.raises(ConfigError, match="set DOCSHELF_TOKEN, or DOCSHELF_PUBLIC"):
        web(MCP_HTTP_HOST=host)


PRIVATE = {
    "wiki": '[[sources]]\nid = "wiki"\nurl = "{}/llms.txt"\nheaders_from_env.Authorization = "DOCSHELF_SECRET_A"',
    "pypi:inner": '[registries.pypi]\nurl = "{}/simple"\nauthorization_from_env = "DOCSHELF_SECRET_A"',
}


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("source", PRIVATE)
def test_what_needs_credentials_cannot_be_public_from_the_start_or_by_an_edit(origin, monkeypatch, source):
    monkeypatch.setenv("DOCSHELF_SECRET_A", "Bearer abc")
    monkeypatch.setenv("DOCSHELF_PUBLIC", "1")
    origin.publish(PAGES)
    config, public = Path("docshelf.toml"), '[[sources]]\npath = "docs"\n'
    config.write_text(f'{public}[registries]\npypi = "{origin.url}/open"\n')
    with Server() as server:
        config.write_text(public + PRIVATE[source].format(origin.url))
        assert server.http.get(f"/tools/search_docs?query=ferry&source={source}").status_code in (400, 404)
        assert server.http.get(READ).status_code == 200
        assert "cannot be public" in server.log()
    assert not any("Authorization" in hit.headers for hit in origin.log)
    refused = run("serve", "--port", "0")
    assert refused.returncode == 2 and "cannot be public" in refused.stderr


def test_a_running_server_follows_its_configuration(folder):
    hello = rpc("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "t", "version": "1"})
    Path("docshelf.toml").write_text('[[sources]]\nid = "first"\npath = "docs"\n')
    with Server() as server:
        assert "Sources: first" in server.http.post("/mcp", json=hello).text
        Path("docshelf.toml").write_text('[[sources]]\nid = "second"\npath = "docs"\n')
        assert "Sources: second" in server.http.post("/mcp", json=hello).text
        assert server.http.get("/docs/second/guide/trains").status_code == 200


def test_the_page_loads_when_the_budget_is_spent(web):
    set_limits(rate_units_per_minute=1)
    http = web()
    assert [http.get(path).status_code for path in (READ, READ, "/", "/page/open/page.js")] == [200, 429, 200, 200]


def test_without_the_token_nothing_tells_of_the_sources(web):
    http = web(DOCSHELF_TOKEN=TOKEN)
    for path in ["/openapi.json", "/page/sources", "/page/views/read_doc?url=x", "/page/open/%2e%2e/sources"]:
        assert http.get(path).status_code in (401, 404), path
    assert http.get("/health").json().keys() <= {"status", "reasons", "server", "version"}
    assert "upstream" in http.get("/health", headers=BEARER).json()
    assert TOKEN not in http.get("/page/open/clients", headers=BEARER).text


def test_host(web):
    http = web(MCP_ALLOWED_HOSTS="Docs.Example, other.example:8443", DOCSHELF_PUBLIC="1", **ELSEWHERE)
    for host in ["localhost", "127.0.0.1:9", "[::1]:3000", "DOCS.example:1", "other.example:8443", "192.0.2.1:3000"]:
        assert http.get("/health", headers={"Host": host}).status_code == 200, host
    for host in ["other.example", "localhost.example", "127.0.0.1.example", "localhost:1@a.example", "0.0.0.0", ""]:
        refused = http.get("/health", headers={"Host": host})
        assert (refused.status_code, refused.json()["error"]["code"], refused.json()["id"]) == (403, -32000, None), host


def test_only_our_own_page_passes_as_the_same_origin(web):
    def status(http, host, origin):
        return http.post("/mcp", json=rpc("ping"), headers={"Host": host, "Origin": origin}).status_code

    http = web()
    assert status(http, "localhost:3000", "http://localhost:3000") == 200
    for origin in ["http://localhost:3001", "https://a.example", "null", ""]:
        assert status(http, "localhost:3000", origin) == 403
    unchecked = web(MCP_DNS_REBINDING_PROTECTION="off")
    assert unchecked.get(READ, headers={"Host": "rebound.example"}).status_code == 200
    for each in (http, unchecked):
        assert status(each, "rebound.example", "http://rebound.example") == 403


def test_cors(web):
    http, app = web(MCP_CORS_ORIGIN="https://app.example", DOCSHELF_TOKEN=TOKEN), {"Origin": "https://app.example"}
    preflight = http.options("/mcp", headers=app)
    assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (204, "https://app.example")
    assert {"Authorization", "Mcp-Method"} <= set(preflight.headers["access-control-allow-headers"].split(", "))
    assert http.get(READ, headers=app).headers["access-control-allow-origin"] == "https://app.example"  # on a 401 too
    other = http.options("/anything", headers={"Origin": "https://b.example", "Host": "b.example"})
    assert (other.status_code, other.headers.get("access-control-allow-origin")) == (204, None)


PROXY = {"MCP_TRUSTED_PROXIES": "10.0.0.0/8", "TRUSTED_PROXY_HOPS": "1"}


@pytest.mark.parametrize(
    ("variables", "peer", "first", "second", "are_one_client"),
    [
        (PROXY, "10.0.0.1", "192.0.2.1", "192.0.2.2", False),
        (PROXY, "::ffff:10.0.0.1", "192.0.2.1", "192.0.2.2", False),
        (PROXY, "10.0.0.1", "192.0.2.7, 192.0.2.1", "192.0.2.8, 192.0.2.1:4711", True),
        (PROXY, "10.0.0.1", "2001:db8::1", "[2001:db8::2]:80", True),
        (PROXY, "10.0.0.1", "2001:db8::1", "2001:db8:0:1::1", False),
        (PROXY, "10.0.0.1", "junk", "other junk", True),
        (PROXY, "192.0.2.9", "192.0.2.1", "192.0.2.2", True),
        (PROXY | {"TRUSTED_PROXY_HOPS": "2"}, "10.0.0.1", "192.0.2.1, 10.0.0.2", "192.0.2.2, 10.0.0.2", False),
        (PROXY | {"TRUSTED_PROXY_HOPS": "2"}, "10.0.0.1", "192.0.2.1", "192.0.2.2", True),
        ({"TRUSTED_PROXY_HOPS": "1"}, "10.0.0.1", "192.0.2.1", "192.0.2.2", True),
    ],
)
def test_forwarded_addresses_count_only_from_trusted_proxies(web, variables, peer, first, second, are_one_client):
    set_limits(rate_units_per_minute=1)
    http = web(peer=peer, **variables)
    statuses = [http.get("/openapi.json", headers={"X-Forwarded-For": hops}).status_code for hops in (first, second)]
    assert statuses == [200, 429 if are_one_client else 200]


@pytest.mark.parametrize("headers", [{}, BEARER])  # an edge gives the operator's answer to everyone
def test_a_public_answer_does_not_say_where_the_cache_is(web, tmp_path, headers):
    path = "/tools/list_docsets"
    assert tmp_path.name in web().get(path).text
    answer = web(DOCSHELF_PUBLIC="1", DOCSHELF_TOKEN=TOKEN).get(path, headers=headers).text
    assert "install_docset" in answer and tmp_path.name not in answer
