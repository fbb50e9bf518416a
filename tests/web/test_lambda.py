"""The app as Lambda calls it, through Mangum."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from mangum import Mangum

from docshelf.building import open_runtime
from docshelf.web.app import create_app
from docshelf.web.settings import HttpSettings
from docshelf_core.errors import ConfigError
from tests.aws import client
from tests.origin import Reply
from tests.web.conftest import TOKEN, set_limits

GATEWAY = "abc.execute-api.example"
READ = "/docs/docs/guide/trains"


@pytest.fixture
def function(monkeypatch, folder):
    """Makes an instance, as a function from a path to the response."""
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "test")
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)

    def make(source=folder, **variables):
        app = create_app(open_runtime([str(source)], builds_elsewhere=False), HttpSettings.load(variables))

        def invoke(path, headers=(), address="192.0.2.1", seconds_left=30):
            request = {"domainName": GATEWAY, "http": {"method": "GET", "path": path, "sourceIp": address}}
            event = {"version": "2.0", "headers": {"host": GATEWAY, **dict(headers)}, "requestContext": request}
            context = SimpleNamespace(get_remaining_time_in_millis=lambda: seconds_left * 1000)
            return Mangum(app, lifespan="off")(event, context)

        return invoke

    yield make
    asyncio.set_event_loop(None)
    loop.close()


@pytest.fixture
def one_window(monkeypatch):
    start = time.time()
    monkeypatch.setattr("docshelf.web.budget.time", SimpleNamespace(time=lambda: start))


def test_a_deployment_needs_a_token_except_under_sam_local(function, monkeypatch):
    with pytest.raises(ConfigError, match="A deployed function"):
        function()
    invoke = function(DOCSHELF_TOKEN=TOKEN)
    assert invoke(READ)["statusCode"] == 401
    assert "at noon" in invoke(READ, {"authorization": f"Bearer {TOKEN}"})["body"]
    assert invoke("/health", {"host": "other.example"})["statusCode"] == 403
    monkeypatch.setenv("AWS_SAM_LOCAL", "true")
    assert function(DOCSHELF_TOKEN="{{resolve:secretsmanager:Token}}")(READ)["statusCode"] == 200


def test_a_call_ends_before_the_function_does(function, site, origin):
    origin.files["*"] = Reply("Too late", delay=5)
    assert function(site, DOCSHELF_PUBLIC="1")("/docs/site/guide/trains", seconds_left=2)["statusCode"] == 503


def test_a_probe_starts_nothing(function, site, origin):
    before = set(threading.enumerate())
    assert json.loads(function(site, DOCSHELF_PUBLIC="1")("/ready")["body"])["status"] == "starting"
    assert all(thread.name.startswith("tool") for thread in set(threading.enumerate()) - before)
    assert origin.log == []


def test_the_viewers_address_is_believed_only_from_our_edge(function):
    set_limits(rate_units_per_minute=1)
    invoke = function(DOCSHELF_PUBLIC="1", DOCSHELF_EDGE_SECRET="ours")

    def status(secret, viewer):
        return invoke("/openapi.json", {"x-docshelf-edge": secret, "cloudfront-viewer-address": viewer})["statusCode"]

    assert [status("ours", viewer) for viewer in ("192.0.2.5:1", "2001:db8::1:1", "192.0.2.5:2")] == [200, 200, 429]
    assert [status("guess", viewer) for viewer in ("192.0.2.6:1", "192.0.2.7:1")] == [200, 429]


def test_instances_share_a_budget_in_batches(function, aws_env, moto_url, one_window):
    set_limits(rate_units_per_minute=20)
    first, second = function(DOCSHELF_PUBLIC="1"), function(DOCSHELF_PUBLIC="1")

    def stored():
        return client("dynamodb", moto_url).scan(TableName=aws_env["DOCSHELF_TABLE"])["Items"]

    assert [first("/openapi.json")["statusCode"] for _ in range(4)] == [200] * 4
    assert stored() == []
    assert [first("/openapi.json")["statusCode"] for _ in range(16)] == [200] * 16
    assert [second("/openapi.json")["statusCode"] for _ in range(6)] == [200] * 4 + [429] * 2
    assert second("/openapi.json", address="192.0.2.2")["statusCode"] == 200
    assert len(stored()) == 1 and "192.0.2" not in str(stored())


def test_without_the_store_each_instance_counts_alone(function, aws_env, moto_url, one_window):
    set_limits(rate_units_per_minute=8)
    invoke = function(DOCSHELF_PUBLIC="1")
    client("dynamodb", moto_url).delete_table(TableName=aws_env["DOCSHELF_TABLE"])
    assert [invoke("/openapi.json")["statusCode"] for _ in range(9)] == [200] * 8 + [429]


def test_a_tools_own_app_has_only_its_routes_and_imports(folder):
    script = """
import sys
from starlette.testclient import TestClient
from docshelf.building import open_runtime
from docshelf.web.app import create_app
from docshelf.web.settings import HttpSettings

app = create_app(open_runtime(["docs"], builds_elsewhere=False), HttpSettings.load(), ["read_doc"], mcp=False)
http = TestClient(app, "http://localhost")
paths = ["/docs/docs/guide/trains", "/tools/read_doc?url=guide/trains", "/tools/search_docs?query=a", "/mcp", "/"]
print([http.get(path).status_code for path in paths])
print([name for name in ("mcp", "mcp_types", "nh3", "uvicorn", "docshelf.tools.search_docs") if name in sys.modules])
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.splitlines() == ["[200, 200, 404, 404, 404]", "[]"]
