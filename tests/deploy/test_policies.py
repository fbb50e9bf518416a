"""Each function's policy against the calls that it really makes. The `cloud` fixture fails on any that it denies."""

import pytest

from docshelf.toolkit import tool_list
from tests.deploy.cloud import Cloud
from tests.deploy.conftest import EXPIRED, revise
from tests.deploy.instances import Plain, event_file
from tests.deploy.template import FUNCTIONS, Resolved, function_for, listed


def arguments(site):
    page, docset_page = f"{site.url}/guide/routes", {"docset": "git", "path": "git-rebase"}
    return {
        "search_docs": {"query": "route"},
        "read_doc": {"url": page},
        "read_docs_batch": {"urls": [page]},
        "list_docs": {},
        "get_code_examples": {"url": page},
        "find_across_sdks": {"query": "route"},
        "list_recent_updates": {},
        "get_product_guide": {"product": "app"},
        "get_changes": {"source": "site"},
        "list_docsets": {"installed": False, "filter": "git"},
        "install_docset": {"slug": "git"},
        "search": {"query": "rebase"},
        "read": docset_page,
        "toc": docset_page,
        "remove_docset": {"slug": "git"},
    }


@pytest.fixture
def variables(config, site, devdocs):
    guide = f'[[guides]]\nproduct = "app"\nsections = [{{id = "a", title = "A", paths = ["{site.url}/guide/maps.md"]}}]'
    limits = "[limits]\nrate_units_per_minute = 80\nuncached_pages_per_minute = 4\n"  # so that budgets are written soon
    config.write_text(f'docsets = ["git"]\n{config.read_text()}{guide}\n{limits}')
    return devdocs.environment | EXPIRED


@pytest.mark.parametrize("tool", tool_list.NAMES)
def test_a_tool_may_do_all_that_it_does_on_an_empty_cache_and_after_a_change(tool, start, site, cloud, variables):
    if tool == "remove_docset":
        start("ReadFunction", **variables).call("read", **arguments(site)["read"])
    function = start(function_for(tool), **variables)
    function.call(tool, **arguments(site)[tool])
    revise(site)
    if tool != "remove_docset":
        function.call(tool, **arguments(site)[tool])
    for _ in range(40):
        function.get("/nothing")
    assert "dynamodb:UpdateItem" in {call.action for call in cloud.calls if call.function == function.function}


def test_mcp_may_do_all_that_its_tools_do(start, site, config, variables):
    config.write_text(config.read_text().partition("[limits]")[0])
    function = start("McpFunction", **variables)
    for tool, given in arguments(site).items():
        revise(site, f"Before {tool}.")
        function.call(tool, **given)
    assert function.get("/ready")["statusCode"] == 200


def test_a_call_outside_the_policy_would_be_caught(moto_url, config):
    with Cloud(moto_url) as cloud:
        # The warm-up's code, under a reader's name.
        variables = cloud.environment("ReadDocFunction") | {"DOCSHELF_CONFIG": str(config), "DOCSHELF_MODEL": "off"}
        with Plain("WarmUpFunction", variables) as function:
            assert "AccessDenied" in function.invoke(event_file("warm_up"))["failed"]["sweep"]
    assert [call.action for call in cloud.denied] == ["dynamodb:Query"]


def test_what_destroys_is_granted_only_where_it_is_needed():
    template = Resolved({"Table.Arn": "table", "Bucket.Arn": "bucket", "BuildQueue.Arn": "queue"})

    def who_may(*call):
        return {function for function in FUNCTIONS if template.allows(function, *call)}

    assert who_may("s3:DeleteObject", "bucket/v1/pack") == {"WarmUpFunction"}
    assert who_may("dynamodb:DeleteItem", "table", ["v1-roots"]) == {"McpFunction", "RemoveDocsetFunction"}
    assert who_may("dynamodb:UpdateItem", "table", ["v1-roots"]) == set()
    assert who_may("sqs:DeleteMessage", "queue") == {"BuildFunction"}
    for statement in (each for function in FUNCTIONS for each in template.statements(function)):
        assert "*" not in "".join(listed(statement["Action"])) and "*" not in listed(statement["Resource"])
