import json
import time
from pathlib import Path

import pytest

from docshelf_core import gaps
from docshelf_core.gaps import GapLog
from docshelf_core.settings import Settings
from docshelf_core.store.opening import open_stores
from tests.harness import run
from tests.web.conftest import BEARER, TOKEN


@pytest.fixture
def log(backend):
    return GapLog(open_stores(Settings.load()), Path.cwd())


def counts(log):
    return {group.source: {gap.query: gap.searches for gap in group.gaps} for group in log.by_source()}


def test_gaps_are_grouped_and_counted(log):
    log.record("Night  Buses\n", ["city"])
    log.record("night buses", ["city", "coast"])
    log.record("trams", ["city"])
    log.record("airships")
    assert counts(log) == {"city": {"night buses": 2, "trams": 1}, "coast": {"night buses": 1}, "all": {"airships": 1}}
    assert log.by_source()[0][:2] == ("city", 3)


def test_a_full_day_keeps_the_frequent_and_the_new(log, monkeypatch):
    monkeypatch.setattr(gaps, "MOST_A_DAY", 3)
    for query in ["often", "often", "one", "two", "three", "x" * 5000]:
        log.record(query)
    assert counts(log) == {"all": {"often": 2, "three": 1, "x" * 120 + "…": 1}}


def test_old_days_are_deleted(monkeypatch):
    stores, now = open_stores(Settings.load()), time.time
    log = GapLog(stores, Path.cwd())
    for days, query in [(0, "old"), (20, "new"), (31, "new")]:
        monkeypatch.setattr(time, "time", lambda days=days: now() + days * 86400)
        log.record(query)
    assert counts(log) == {"all": {"new": 2}}
    assert len(stores.records.keys("transient/gaps/")) == 2
    assert GapLog(stores, Path("another project")).by_source() == []


def test_unanswered_searches_are_kept_only_when_asked_for_and_shown_only_to_the_operator(web):
    def search(query):
        assert http.get("/tools/search_docs", params={"query": query, "source": "docs"}).status_code == 200

    http = web(DOCSHELF_PUBLIC="true", DOCSHELF_TOKEN=TOKEN)
    search("submarine periscope")
    assert http.get("/gaps", headers=BEARER).json() == {"recording": False, "sources": []}
    assert "record_gaps = true" in run("gaps").stdout

    Path("docshelf.toml").write_text("record_gaps = true")
    for query in ("airship mooring", "Airship  mooring", "ferry tickets", "ferry helipad refuelling"):
        search(query)
    assert http.get("/gaps").status_code == 401
    (group,) = http.get("/gaps", headers=BEARER).json()["sources"]
    assert (group["source"], group["searches"]) == ("docs", 3)
    assert [gap["query"] for gap in group["gaps"]] == ["airship mooring", "ferry helipad refuelling"]
    assert json.loads(run("gaps", "--json").stdout)["sources"] == [group]
    assert "docs: 3 unanswered" in run("gaps").stdout
