import json
import re
import subprocess
from pathlib import Path

import pytest

from docshelf.toolkit import tool_list
from tests.deploy.instances import TOOLS, event_file
from tests.deploy.template import FUNCTIONS, GLOBALS, RESOURCES, TEMPLATE, function_for
from tests.needs import PROJECT, missing


def test_every_function_has_an_event():
    assert FUNCTIONS.keys() == {function_for(file.stem) for file in (PROJECT / "events").iterdir()}


@pytest.mark.parametrize("tool", tool_list.NAMES)
def test_every_tool_has_its_function_and_route(tool):
    function = FUNCTIONS[function_for(tool)]
    assert function["Handler"] == f"docshelf.lambdas.tools.{tool}"
    assert function["Events"]["Tool"]["Properties"]["Path"] == event_file(tool)["rawPath"] == f"/tools/{tool}"


def test_every_parameter_that_reaches_mcp_publishes_a_version():
    """Otherwise a deploy with PublicAccess=false would leave the public version live."""
    python = TOOLS / "sam" / "bin" / "python"
    if not python.exists():
        missing("the SAM CLI is not installed; `bash .ci/install` installs it")
    text = json.dumps([GLOBALS, FUNCTIONS["McpFunction"], TEMPLATE["Conditions"]])
    reaching = [name for name in TEMPLATE["Parameters"] if re.search(rf'"Ref": "{name}"|\{{{name}\}}', text)]
    base = {name: parameter["Default"] for name, parameter in TEMPLATE["Parameters"].items()} | {"OAuthIssuer": "a"}
    changed = {name: "true" if base[name] != "true" else "false" for name in reaching if name != "AlarmEmail"}
    cases = [base, *(base | {name: value} for name, value in changed.items()), base | {"TokenGeneration": 2}]
    script = Path(__file__).with_name("published_versions.py")
    found = subprocess.run(
        [python, script, PROJECT / "template.yaml"], input=json.dumps(cases).encode(), stdout=subprocess.PIPE
    )
    versions = found.stdout.splitlines()
    assert len(set(versions)) == len(cases), dict(zip(["", *changed, "TokenGeneration"], versions, strict=True))


def test_the_timeouts_fit_each_other():
    assert GLOBALS["Timeout"] < 30
    assert RESOURCES["BuildQueue"]["Properties"]["VisibilityTimeout"] > FUNCTIONS["BuildFunction"]["Timeout"] + 5


def test_a_tools_function_does_not_import_mcp(start):
    function = start("SearchDocsFunction", "import sys; sys.modules['mcp'] = sys.modules['mcp_types'] = None\n")
    assert "axle load" in function.call("search_docs", query="axle")
    assert function.get("/tools/read_doc")["statusCode"] == 404
