"""A new kind of source takes one module and one row."""

from types import SimpleNamespace

import pytest

from docshelf.lambdas import builder
from docshelf_core.build.orders import Order
from docshelf_core.sources.kinds import KINDS, Kind
from docshelf_core.status import source_statuses
from tests.harness import Docshelf

CONFIG = """
[[sources]]
id = "tides"
terms = { neapTide = "The smallest range, at the quarter moons.", ebb = "The water falls." }
"""


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setitem(KINDS, "toy", Kind("tests.seam.toy:ToySpec", key="terms"))


def test_it_is_searched_read_looked_up_and_shown(backend):
    docshelf = Docshelf(config=CONFIG)
    assert docshelf.ok("search_docs", query="quarter moons").data["results"][0]["url"] == "toy://tides/neapTide"
    assert "The water falls." in docshelf.ok("read_doc", url="toy://tides/ebb").text
    assert docshelf.ok("search", query="neap_tide").text.split("\n")[1] == "tides\tterm\tneapTide\tneapTide"
    assert "The water falls." in docshelf.ok("read", docset="tides", path="ebb").text
    assert "-\tebb\tebb" in docshelf.ok("toc", docset="tides").text
    (status,) = source_statuses(docshelf.runtime)
    assert (status.kind, status.state, status.pages) == ("toy", "fresh", 2)


def test_the_lambda_builder_builds_it_from_the_order_alone(aws_env):
    order = Order(Docshelf(config=CONFIG).runtime.configured[0].spec)
    Docshelf(config="")  # The builder's own configuration knows nothing of it.
    context = SimpleNamespace(aws_request_id="1", get_remaining_time_in_millis=lambda: 60_000)
    assert builder.handler({"Records": [{"body": order.encode()}]}, context) == {"tides": "2 pages"}
    assert source_statuses(Docshelf(config=CONFIG).runtime)[0].state == "fresh"
