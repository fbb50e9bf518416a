import json
import os
import sys
from pathlib import Path

import pytest
from mcp.shared.exceptions import MCPError

from tests.harness import over_stdio, run, write_folder
from tests.origin import Reply

PAGES = {"kiln": "# Kiln\n\n## Cooling\n\nOpen the lid → below 90 degrees. 窯を冷やす。\n"}


def lines(*messages, revision="2025-06-18"):
    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    opening = [{"id": 0, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    return "".join(json.dumps({"jsonrpc": "2.0", **each}, ensure_ascii=False) + "\n" for each in [*opening, *messages])


def call(number, tool, **arguments):
    return {"id": number, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def replies(finished):
    return {reply["id"]: reply for reply in map(json.loads, finished.stdout.splitlines())}


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_official_client_lists_and_calls(origin, mode):
    index = origin.publish(PAGES)

    async def use(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert "get_product_guide" not in tools
        assert tools["search_docs"].annotations.read_only_hint
        assert tools["search_docs"].annotations.idempotent_hint
        assert tools["remove_docset"].annotations.destructive_hint
        found = await client.call_tool("search_docs", {"query": "open lid"})
        page = await client.call_tool("read_doc", {"url": found.structured_content["results"][0]["url"]})
        assert "below 90 degrees" in page.content[0].text
        assert page.structured_content is None
        assert (await client.call_tool("read_doc", {})).is_error
        assert "Valid tools: search_docs" in (await client.call_tool("nope", {})).content[0].text

        (resource,) = (await client.list_resources()).resources
        assert (resource.name, resource.uri) == ("llms-txt-pottery", index)
        assert "[Kiln]" in (await client.read_resource(index)).contents[0].text
        with pytest.raises(MCPError) as unknown:
            await client.read_resource(f"{origin.url}/other.txt")
        assert unknown.value.code == -32602

    over_stdio(use, "--source", f"pottery={index}", mode=mode)


@pytest.mark.parametrize("revision", ["2025-03-26", "2025-11-25"])
def test_the_default_sources_are_named_without_any_network(revision):
    listing = [{"id": 1, "method": "resources/list"}, {"id": 2, "method": "tools/list"}]
    answers = replies(run("mcp", input=lines(*listing, revision=revision)))
    assert answers[0]["result"]["protocolVersion"] == revision
    resources = answers[1]["result"]["resources"]
    assert len(resources) == 7
    assert all(each["name"].removeprefix("llms-txt-") in answers[0]["result"]["instructions"] for each in resources)
    assert len(answers[2]["result"]["tools"]) == 15


def test_text_output_has_no_structured_content_and_no_output_schemas():
    async def use(client):
        assert not any(tool.output_schema for tool in (await client.list_tools()).tools)
        found = await client.call_tool("search_docs", {"query": "open lid"})
        assert found.structured_content is None and "below 90 degrees" in found.content[0].text

    over_stdio(use, "--source", str(write_folder({"kiln.md": PAGES["kiln"]})), "--output", "text")


def test_a_library_that_touches_descriptor_0_finds_the_null_device():
    write_folder({"kiln.md": PAGES["kiln"]})
    prying = "import os, sys\nclass Prying:\n def find_spec(self, name, *_):\n"
    prying += "  if name == 'tantivy': print('null', os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True)\n"
    write_folder({"sitecustomize.py": prying + "sys.meta_path.insert(0, Prying())\n"}, "prying")
    script = lines(call(1, "search_docs", query="lid"))
    finished = run("mcp", "--source", "docs", input=script, env=os.environ | {"PYTHONPATH": "prying"})
    assert "null True" in finished.stderr and not replies(finished)[1]["result"]["isError"]


def test_tools_can_be_narrowed():
    script = lines({"id": 1, "method": "tools/list"}, call(2, "list_docsets"))
    answers = replies(run("mcp", "--tools", "core,toc", input=script))
    listed = [tool["name"] for tool in answers[1]["result"]["tools"]]
    assert listed == ["search_docs", "read_doc", "list_docs", "get_code_examples", "toc"]
    assert answers[2]["result"]["isError"]
    assert "Unknown tool or group" in run("mcp", "--tools", "cor", input="").stderr


def test_calls_still_running_at_the_end_of_input_are_answered(origin):
    index = origin.publish(PAGES)
    origin.files["/kiln.md"] = Reply(PAGES["kiln"], delay=0.5)
    finished = run("mcp", "--source", index, input=lines(*(call(n, "read_doc", url="kiln") for n in range(1, 9))))
    assert finished.returncode == 0
    assert all("Open the lid" in replies(finished)[n]["result"]["content"][0]["text"] for n in range(1, 9))
    assert origin.statuses("/kiln.md") == [200]


def test_a_cancelled_call_does_not_hold_up_the_exit(origin):
    origin.files["*"] = Reply(delay=60)
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
    finished = run("mcp", "--source", f"{origin.url}/llms.txt", input=lines(call(1, "search_docs", query="x"), cancel))
    assert finished.returncode == 0
    assert set(replies(finished)) == {0}


def test_a_broken_line_does_not_end_the_session():
    finished = run("mcp", input=lines() + '{"jsonrpc": \n\n{"jsonrpc":"2.0","id":5,"method":"ping"}\r\n')
    assert replies(finished)[5]["result"] == {}
    assert replies(finished)[None]["error"]["code"] == -32700
    assert replies(run("mcp", input=lines({"id": 7, "method": 3})))[7]["error"]["code"] == -32600


@pytest.mark.parametrize("through", ["pipe", "file"])
def test_an_overlong_line_is_refused_and_a_last_line_needs_no_newline(through):
    messages = lines(call(1, "search_docs", query="x" * 5_000_000), {"id": 2, "method": "ping"}).rstrip()
    Path("messages").write_text(messages)
    with Path("messages").open() as file:
        answers = replies(run("mcp", **({"input": messages} if through == "pipe" else {"stdin": file})))
    assert answers.keys() == {0, None, 2}
    assert answers[None]["error"]["code"] == -32700
    assert answers[2]["result"] == {}


def test_only_protocol_reaches_stdout_in_a_bare_environment_with_a_legacy_code_page(tmp_path):
    write_folder({"kiln.md": PAGES["kiln"]})
    # A dependency that prints as it is imported.
    noisy = "import sys\nclass Noisy:\n def find_spec(self, name, *_):\n"
    noisy += "  if name == 'tantivy': print('noise', flush=True)\n"
    write_folder({"sitecustomize.py": noisy + "sys.meta_path.insert(0, Noisy())\n"}, "noisy")
    environment = {
        "PATH": str(Path(sys.executable).parent),
        "PYTHONPATH": "noisy",
        "PYTHONIOENCODING": "cp1252",
        "LC_ALL": "C",
        "VERBOSE": "Yes",
        **{name: os.environ[name] for name in ("DOCSHELF_CACHE_DIR", "DOCSHELF_MODEL")},
    }
    finished = run("mcp", "--source", "docs", input=lines(call(1, "search_docs", query="窯を冷やす")), env=environment)
    assert "lid → below" in replies(finished)[1]["result"]["content"][0]["text"]
    assert "noise" in finished.stderr
    assert "tool invoked: search_docs" in finished.stderr


@pytest.mark.parametrize("devdocs_on", [True, False])
def test_the_instructions_name_only_docsets_that_are_served(devdocs_on):
    Path("docshelf.toml").write_text(f"devdocs = {json.dumps(devdocs_on)}\ndocsets = ['zig']")
    assert ("zig" in replies(run("mcp", input=lines()))[0]["result"]["instructions"]) is devdocs_on


def test_the_instructions_offer_any_package_and_stay_short_with_200_sources():
    write_folder({"kiln.md": PAGES["kiln"]})
    tables = "".join(f'[[sources]]\nid = "product-{number}"\npath = "docs"\n' for number in range(200))
    Path("docshelf.toml").write_text(f"packages = true\n{tables}")
    answers = replies(run("mcp", input=lines({"id": 1, "method": "tools/list"})))
    text = answers[0]["result"]["instructions"]
    assert all(words in text for words in ("pypi:NAME", "npm:NAME", "@VERSION", "dependencies, product-0", " more."))
    assert len(text) < 1200
    assert max(len(tool["description"]) for tool in answers[1]["result"]["tools"]) < 1000
