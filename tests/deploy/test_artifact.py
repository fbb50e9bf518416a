"""What `sam build` made, under Lambda's emulator and runtime client, with each file in events/."""

import json
import re
import shutil

import pytest

from docshelf_core.config.loading import DEFAULTS
from tests.deploy.default_sites import default_sites
from tests.deploy.instances import BUILD, LAYER, Emulated, event_file, runtime
from tests.deploy.template import Resolved, function_for
from tests.needs import PROJECT

# In an order that a user might take, with what each answer must say.
EXPECTED = {
    "warm_up": '"due": ["',
    "build": "3 pages",
    "mcp": "Calculate a route between waypoints",
    "search_docs": "Calculate a route between waypoints",
    "read_doc": "Calculate a route between waypoints",
    "read_docs_batch": "Calculate a route between waypoints",
    "list_docs": "Offline maps",
    "get_code_examples": "calculateRoute(waypoints)",
    "find_across_sdks": "/android/routing",
    "list_recent_updates": "flutter",
    "get_product_guide": "How to use it well",
    "get_changes": "flutter",
    "list_docsets": "2.50.0",
    "install_docset": "installed git",
    "search": "git-rebase",
    "read": "Replay commits",
    "toc": "Options",
    "remove_docset": "Removed git",
}
NEED_A_DOCSET = {"search", "read", "toc"}


@pytest.fixture
def web(tmp_path, devdocs):
    """Variables that point the default sources and DevDocs at loopback, whatever docshelf.toml was built in."""
    runtime()
    with default_sites(tmp_path) as sites:
        yield (
            sites.env
            | devdocs.environment
            | {"DOCSHELF_CONFIG": str(shutil.copy(DEFAULTS, tmp_path / "defaults.toml"))}
        )


def answer(function, event):
    response = function.invoke(event)
    assert response.get("statusCode", 200) == 200 and "errorType" not in response, (response, function.log)
    return json.dumps(response)


def test_every_event_is_tried():
    assert EXPECTED.keys() == {file.stem for file in (PROJECT / "events").iterdir()}


def test_each_event_on_a_new_stack(cloud, web):
    for name, expected in EXPECTED.items():
        event = event_file(name)
        with Emulated(function_for(name), cloud.environment(function_for(name)) | web) as function:
            if "headers" in event:
                assert function.invoke(event)["statusCode"] == 401
                event["headers"]["authorization"] = f"Bearer {cloud.token}"
            assert expected in answer(function, event), name
            assert '"ERROR"' not in function.log


@pytest.mark.parametrize("name", EXPECTED)
def test_each_event_with_no_aws_as_sam_local_invoke_runs_it(name, web, tmp_path):
    config = tmp_path / "defaults.toml"
    if name in NEED_A_DOCSET:
        config.write_text('include_defaults = true\ndocsets = ["git"]\n')
    variables = Resolved({}).environment(function_for(name)) | web
    with Emulated(function_for(name), variables | {"AWS_SAM_LOCAL": "true"}) as function:
        if name == "remove_docset":  # a new container has nothing installed
            assert "git is not installed" in function.invoke(event_file(name))["body"]
        else:
            assert EXPECTED[name] in answer(function, event_file(name))


def test_the_model_runs_in_the_pruned_layer(cloud, web):
    with Emulated("BuildFunction", cloud.environment("BuildFunction") | web) as builder:
        answer(builder, event_file("build"))
    with Emulated("SearchDocsFunction", cloud.environment("SearchDocsFunction") | web) as function:
        assert function.invoke({"warm": True})["packs"].keys() == {"flutter"}
        response = function.get("/tools/search_docs", query="is a storm coming tomorrow", source="flutter")
    assert json.loads(response["body"])["results"][0]["title"] == "Weather"  # they share no word


def test_the_deployed_configuration_and_the_page_load(cloud):
    with Emulated("McpFunction", cloud.environment("McpFunction")) as function:
        for path in ("/", "/page/open/page.js", "/openapi.json", "/health"):
            assert function.get(path)["statusCode"] == 200, function.log


def test_only_code_is_in_the_artifacts_and_all_of_it_is_compiled():
    runtime()
    function, core = BUILD / "McpFunction", LAYER / "python" / "docshelf_core"
    for file in [*function.rglob("*"), *core.rglob("*")]:
        assert file.is_dir() or re.fullmatch(r"[^.].*\.(py|pyc|toml|txt|html|css|js|svg)", file.name)
    for source in [*function.rglob("*.py"), *(LAYER / "python").rglob("*.py")]:
        compiled = source.parent / "__pycache__" / f"{source.stem}.cpython-313.pyc"
        assert compiled.read_bytes()[4] == 1  # by hash, unchecked
    assert (LAYER / "python" / "httpx" / "__init__.pyc").is_file()
    assert {each.name for each in function.iterdir()} == {"docshelf"}
    assert not (LAYER / "python" / "rich").exists()  # with it, httpx imports its command line
