import os
import threading
from unittest.mock import patch

import pytest

from benchmarks.faults.indexes import PACKAGES
from benchmarks.faults.kills import kill
from benchmarks.faults.sharing import share
from benchmarks.faults.stage import DOCSET
from docshelf_core.errors import SourceError
from tests.builders import dispatching


def test_killed_work_leaves_a_whole_edition_and_no_scratch_files(wide_stage):
    works = ("install", "site", "handbook", *PACKAGES)
    counts = kill(wide_stage, works, 1)
    assert counts["whole"] == (len(works) + 1) * len(wide_stage.questions())


def test_servers_on_one_cache_give_whole_answers_or_clear_errors(built):
    with patch.dict(os.environ, DOCSHELF_FRESH_SECONDS="1"):
        counts = share(built, processes=2, seconds=2)
    assert counts["whole"]
    assert [what for what in counts if what.startswith("WRONG")] == []


def test_a_docset_removed_elsewhere_is_not_downloaded_again(stage):
    runtime = stage.open().runtime
    source = runtime.docsets.install(DOCSET, runtime.job(30)).source
    stage.open().ok("remove_docset", slug=DOCSET)
    with pytest.raises(SourceError, match="has just been removed"):
        runtime.packs.build(source, runtime.job(30))
    assert stage.devdocs.downloads().count(f"{DOCSET}/db.json") == 1
    assert stage.blobs() == []


def test_a_large_docset_is_built_by_the_builder_while_the_caller_waits(stage, monkeypatch):
    monkeypatch.setattr("docshelf_core.sources.devdocs.source._LARGE_BYTES", 0)
    server, builder = stage.open(), stage.open().runtime
    server.ok("install_docset", slug=DOCSET)
    build = threading.Timer(0.3, builder.packs.build, [builder.docsets.find(DOCSET), builder.job(30)])
    dispatching(server, lambda orders: build.start())
    monkeypatch.setattr(server.runtime.builder, "build", lambda *_, **__: pytest.fail("the server built it"))
    assert "edition1" in server.ok("search_docs", query="ferry leaves", source=DOCSET).text
    build.join()


def test_a_caller_builds_what_no_builder_starts_on(stage, monkeypatch):
    monkeypatch.setattr("docshelf_core.sources.devdocs.source._LARGE_BYTES", 0)
    monkeypatch.setattr("docshelf_core.build.cache._BUILDER_START_SECONDS", 0.1)
    server, asked = stage.open(), []
    server.ok("install_docset", slug=DOCSET)
    dispatching(server, asked.extend)
    assert "edition1" in server.ok("search_docs", query="ferry leaves", source=DOCSET).text
    assert [order.spec.slug for order in asked] == [DOCSET]
