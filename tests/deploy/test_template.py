import json
import re

import pytest

from docshelf.toolkit import tool_list
from tests.deploy.instances import event_file
from tests.deploy.template import FUNCTIONS, GLOBALS, RESOURCES, TEMPLATE, function_for
from tests.needs import PROJECT


def test_every_function_has_an_event():
    assert FUNCTIONS.keys() == {function_for(file.stem) for file in (PROJECT / "events").iterdir()}


@pytest.mark.parametrize("tool", tool_list.NAMES)
def test_every_tool_has_its_function_and_route(tool):
    function = FUNCTIONS[function_for(tool)]
    assert function["Handler"] == f"docshelf.lambdas.tools.{tool}"
    assert function["Events"]["Tool"]["Properties"]["Path"] == event_file(tool)["rawPath"] == f"/tools/{tool}"


def test_every_parameter_that_reaches_mcp_publishes_a_version():
    """Otherwise a deploy with PublicAccess=false would leave the public version live."""
    properties = dict(FUNCTIONS["McpFunction"])
    description = properties.pop("VersionDescription")["Fn::Sub"]
    text = json.dumps([properties, RESOURCES["Token"]])
    text += json.dumps([condition for name, condition in TEMPLATE["Conditions"].items() if name in text])
    reaching = {name for name in TEMPLATE["Parameters"] if re.search(rf'"Ref": "{name}"|\{{{name}\}}', text)}
    assert set(re.findall(r"\w+", description)) == reaching


def test_the_timeouts_fit_each_other():
    assert GLOBALS["Timeout"] < 30
    assert RESOURCES["BuildQueue"]["Properties"]["VisibilityTimeout"] > FUNCTIONS["BuildFunction"]["Timeout"] + 5


def test_a_tools_function_does_not_import_mcp(start):
    function = start("SearchDocsFunction", "import sys; sys.modules['mcp'] = sys.modules['mcp_types'] = None\n")
    assert "axle load" in function.call("search_docs", query="axle")
    assert function.get("/tools/read_doc")["statusCode"] == 404
