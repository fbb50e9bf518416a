import os
import shutil
import threading
from pathlib import Path

import pytest

from docshelf.tools.search_docs import TOOL
from tests.builders import dispatching
from tests.harness import Docshelf, run
from tests.origin import Reply


def ferry(cargo):
    return {"ferry": f"# Ferry\n\nThe ferry carries one {cargo} at dawn.\n"}


def search(index):
    return Docshelf(index).ok("search_docs", query="ferry dawn")


def test_a_restart_asks_nothing_while_fresh_then_only_revalidates(origin, backend, monkeypatch):
    index = origin.publish(ferry("goat"))
    search(index)
    origin.log.clear()
    assert "goat" in search(index).text
    assert origin.log == []

    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    assert "goat" in search(index).text
    assert origin.statuses() == [304, 304]
    origin.publish(ferry("llama"))
    assert "llama" in search(index).text


@pytest.mark.parametrize(
    "fault",
    [
        Reply(status=500),
        Reply(status=404),
        Reply(""),
        Reply("<!doctype html><html><body><div id=app></div></body></html>"),
        Reply("# Site\n" + os.urandom(2000).hex(), cut=True),
    ],
)
def test_a_bad_answer_leaves_the_last_pack_marked_as_stale(origin, monkeypatch, fault):
    index = origin.publish(ferry("goat"))
    assert search(index).fresh_until > 0
    origin.files["*"] = fault
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    answer = search(index)
    assert "goat" in answer.text
    assert "stale copy" in answer.text
    assert "stale copy" in answer.data["notes"][0]
    assert answer.fresh_until == 0


def test_configurations_share_a_pack_whatever_they_call_the_source(origin):
    index = origin.publish(ferry("goat"))
    search(f"one={index}")
    origin.log.clear()
    assert search(f"two={index}").data["results"][0]["source"] == "two"
    assert origin.log == []


@pytest.mark.parametrize("damaged", [["copies"], ["copies", "blobs"]])
def test_a_corrupt_pack_is_unpacked_or_built_again(origin, damaged):
    index = origin.publish(ferry("goat"))
    search(index)
    cache = Path(os.environ["DOCSHELF_CACHE_DIR"])
    found = [file for file in cache.rglob("*") if file.is_file() and "pack-" in str(file)]
    files = [file for file in found if any(folder in file.parts for folder in damaged)]
    assert all(any(folder in file.parts for file in files) for folder in damaged)
    for file in files:
        spoilt = file.with_name("spoilt")
        spoilt.write_bytes(bytes(file.stat().st_size))
        spoilt.replace(file)
    assert "goat" in search(index).text


def test_a_cache_deleted_under_a_running_server_is_made_again(origin):
    shelf = Docshelf(origin.publish(ferry("goat")))
    shelf.ok("list_docs")
    shutil.rmtree(Path(os.environ["DOCSHELF_CACHE_DIR"], "copies"))
    assert "goat" in shelf.ok("search_docs", query="ferry").text


def test_a_build_that_outlasts_the_call_gives_titles_and_goes_to_the_builder(origin, backend):
    index = origin.publish(ferry("goat"))
    full_text, release = origin.files["/llms-full.txt"], threading.Event()
    origin.files["/llms-full.txt"] = lambda handler: release.wait(30)
    shelf, requested = Docshelf(f"boats={index}"), []
    runtime = dispatching(shelf, requested.extend)

    answer = TOOL.call(runtime, {"query": "ferry"}, runtime.job(4))
    assert answer.data["results"][0]["title"] == "Ferry"
    assert "only its titles" in answer.data["failedSources"][0]["reason"]
    assert answer.fresh_until == 0
    assert [order.spec.id for order in requested] == ["boats"]

    origin.files["/llms-full.txt"] = full_text
    release.set()
    builder = Docshelf(f"boats={index}").runtime
    builder.packs.build(builder.configured[0], builder.job(60))
    assert "goat" in shelf.ok("search_docs", query="ferry").text


def test_callers_at_once_cause_one_download_of_each_file(origin, backend):
    index = origin.publish(ferry("goat"))
    answers = []
    threads = [threading.Thread(target=lambda: answers.append(search(index).text)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert ["goat" in answer for answer in answers] == [True] * 4
    assert origin.statuses() == [200, 200]


def test_a_running_server_sees_a_sync_in_both_search_and_read(origin):
    index = origin.publish(ferry("goat"))
    shelf = Docshelf(index)
    shelf.ok("search_docs", query="ferry")
    assert "goat" in shelf.ok("read_doc", url="ferry").text
    origin.publish(ferry("llama"))
    assert run("sync", "--source", index).returncode == 0
    assert "llama" in shelf.ok("read_doc", url="ferry").text
    assert "llama" in shelf.ok("search_docs", query="ferry").text
