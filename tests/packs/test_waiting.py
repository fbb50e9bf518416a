"""How long a caller is kept waiting, and what it is told meanwhile."""

import threading
import time
from dataclasses import replace

import pytest

from docshelf.tools.search_docs import TOOL
from docshelf_core.errors import OutOfTime
from docshelf_core.status import source_statuses
from tests.builders import dispatching
from tests.harness import Docshelf, run, write_folder
from tests.origin import Reply

FERRY = {"ferry": "# Ferry\n\nThe ferry carries one goat at dawn.\n"}


@pytest.fixture
def hang():
    """A reply that never comes."""
    over = threading.Event()
    yield lambda handler: over.wait(60)
    over.set()


def test_a_hanging_source_is_waited_for_once_and_then_left_to_the_builder(origin, other_origin, hang, monkeypatch):
    options = f"up={other_origin.publish(FERRY)}", f"down={origin.publish(FERRY)}"
    Docshelf(*options).ok("search_docs", query="ferry")
    origin.files["*"] = hang
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    docshelf, orders = Docshelf(*options), []
    dispatching(docshelf, orders.extend)
    text = docshelf.ok("search_docs", query="ferry").text
    assert "stale copy of down" in text and "being indexed" not in text and "goat" in text
    assert [order.spec.id for order in orders] == ["down"]

    origin.log.clear()
    for caller in (docshelf, Docshelf(*options)):
        assert "stale copy of down" in caller.ok("search_docs", query="ferry").text
    assert origin.log == []

    del origin.files["*"]
    assert run("sync", "--background", input=orders[0].encode()).returncode == 0
    assert "stale" not in Docshelf(*options).ok("search_docs", query="ferry").text


def test_a_hanging_source_with_no_copy_holds_up_the_others_only_once(origin, other_origin, hang):
    origin.files["*"] = hang
    runtime = Docshelf(f"up={other_origin.publish(FERRY)}", f"down={origin.url}/llms.txt").runtime
    assert "goat" in TOOL.call(runtime, {"query": "ferry"}, runtime.job(3)).text
    origin.log.clear()
    answer = TOOL.call(runtime, {"query": "ferry"}, runtime.job(25))
    assert "goat" in answer.text and answer.data["failedSources"][0]["source"] == "down"
    assert origin.log == []


def test_a_slow_failure_to_install_a_listed_docset_is_not_repeated_each_minute(devdocs, monkeypatch):
    devdocs.files["*"] = Reply("Down", 503, delay=0.6)
    write_folder({"ferry.md": FERRY["ferry"]})
    docshelf, now = Docshelf(config='docsets = ["git"]\n[[sources]]\npath = "docs"'), time.monotonic
    docshelf.ok("search_docs", query="ferry")
    devdocs.origin.log.clear()
    monkeypatch.setattr(time, "monotonic", lambda: now() + 120)
    assert "not loaded, in whole or in part: git" in docshelf.ok("search_docs", query="ferry").text
    assert devdocs.origin.log == []


def test_a_first_build_that_outlasts_its_call_is_finished_by_the_builder():
    docshelf, orders = Docshelf(write_folder({"ferry.md": FERRY["ferry"]})), []
    runtime = dispatching(docshelf, orders.extend)
    slow = replace(runtime.job(0.3), progress=lambda *_: time.sleep(0.3))
    write_folder({"more.md": "# More"})
    assert "retry shortly" in TOOL.call(runtime, {"query": "ferry"}, slow).text
    assert source_statuses(runtime)[0].state == "indexing"
    assert run("sync", "--background", input=orders[0].encode()).returncode == 0
    assert source_statuses(runtime)[0].state == "fresh"


def test_a_caller_who_retries_at_once_leaves_the_first_build_to_the_builder():
    builders = []

    def start_builder(orders):
        builders.append(threading.Thread(target=lambda: run("sync", "--background", input=orders[0].encode())))
        builders[-1].start()

    def too_slow(*_):
        time.sleep(0.1)
        raise OutOfTime

    runtime = dispatching(Docshelf(write_folder({"ferry.md": FERRY["ferry"], "more.md": "# More"})), start_builder)
    for _call in range(4):
        answer = TOOL.call(runtime, {"query": "ferry"}, replace(runtime.job(25), progress=too_slow))
    builders[0].join()
    assert "goat" in answer.text


def test_a_failure_noted_with_the_clock_ahead_does_not_outlast_the_outage(origin, monkeypatch):
    index, now = origin.publish(FERRY), time.time
    Docshelf(index).ok("search_docs", query="ferry")
    origin.files["*"] = Reply("Down", 503)
    with monkeypatch.context() as ahead:
        ahead.setattr(time, "time", lambda: now() + 400 * 86400)
        assert "stale" in Docshelf(index).ok("search_docs", query="ferry").text
    assert source_statuses(Docshelf(index).runtime)[0].state != "stale"


def test_a_check_made_with_the_clock_ahead_does_not_count(origin, monkeypatch):
    index, now = origin.publish(FERRY), time.time
    with monkeypatch.context() as ahead:
        ahead.setattr(time, "time", lambda: now() + 400 * 86400)
        Docshelf(index).ok("search_docs", query="ferry")
    origin.publish({"ferry": FERRY["ferry"].replace("goat", "llama")})
    assert "llama" in Docshelf(index).ok("search_docs", query="ferry").text


def test_dead_links_are_for_status_and_do_not_burden_a_search(origin):
    index = origin.publish(FERRY | {"gone": "# Gone\n\nText.\n"}, full_text=False)
    del origin.files["/gone.md"]
    docshelf = Docshelf(index)
    answer = docshelf.ok("search_docs", query="ferry")
    assert "not loaded" not in answer.text and answer.data["failedSources"] == [] and answer.fresh_until
    assert "gone.md" in source_statuses(docshelf.runtime)[0].problems[0]


def test_fifty_failing_sources_take_one_line(origin, other_origin):
    origin.files["*"] = Reply("Down", 503)
    failing = [f"down{number}={origin.url}/{number}/llms.txt" for number in range(50)]
    text = Docshelf(f"up={other_origin.publish(FERRY)}", *failing).ok("search_docs", query="ferry", maxChars=1000).text
    assert len(text) <= 1000 and "one goat" in text and "and 45 more" in text


@pytest.mark.parametrize("refusal", [401, 404])
def test_a_private_pack_is_only_for_a_credential_that_the_site_accepts(backend, origin, monkeypatch, refusal):
    config = (
        f'[[sources]]\nurl = "{origin.publish(FERRY)}"\nheaders_from_env = {{ Authorization = "DOCSHELF_SECRET_A" }}'
    )
    calls = [("search_docs", {"query": "ferry"}), ("read_doc", {"url": "ferry"}), ("get_changes", {})]

    def is_withheld():
        answers = [Docshelf(config=config).call(tool, **arguments) for tool, arguments in calls]
        return all(answer.error and "goat" not in answer.text for answer in answers)

    monkeypatch.setenv("DOCSHELF_SECRET_A", "right")
    assert "goat" in Docshelf(config=config).ok("search_docs", query="ferry").text
    origin.files["*"] = Reply("Sign in", refusal)
    for secret in ("", "wrong"):
        monkeypatch.setenv("DOCSHELF_SECRET_A", secret)
        assert is_withheld()

    monkeypatch.setenv("DOCSHELF_SECRET_A", "right")
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    assert is_withheld()
    origin.files["*"] = Reply("Down", 503)  # An outage is no sign that the credential is accepted again.
    assert is_withheld()
    del origin.files["*"]
    assert "goat" in Docshelf(config=config).ok("search_docs", query="ferry").text


def test_a_refusal_that_one_process_sees_ends_the_fresh_copies_of_all(origin, monkeypatch):
    monkeypatch.setenv("DOCSHELF_SECRET_A", "right")
    table = f'url = "{origin.publish(FERRY)}"\nheaders_from_env.Authorization = "DOCSHELF_SECRET_A"'
    running = Docshelf(config=f"[[sources]]\n{table}")
    calls = {"search_docs": {"query": "ferry"}, "read_doc": {"url": f"{origin.url}/ferry"}}
    assert all("goat" in running.ok(tool, **arguments).text for tool, arguments in calls.items())
    origin.files["*"] = Reply("Sign in", 401)
    assert run("sync").returncode == 1
    for caller in (running, Docshelf()):
        assert all("credential" in caller.error(tool, **arguments) for tool, arguments in calls.items())
