"""What the first release stored opens whole, offline, on both back ends."""

import time
from pathlib import Path

import pytest

from docshelf_core.store.sweep import sweep
from tests.harness import Docshelf, run
from tests.store.traces import places_with
from tests.upgrade.make_fixture import PRIVATE_PORT, SITE_PORT, write_handbook

pytestmark = pytest.mark.usefixtures("released")

# For each source: a page, its sentence with the number that changed, and a sentence of another page.
SOURCES = {
    "garden": (f"http://127.0.0.1:{SITE_PORT}/Watering", "Give tomatoes {} litres", "Cut roses in March"),
    "staff": (f"http://127.0.0.1:{PRIVATE_PORT}/leave", "Staff get {} holidays", "Book a desk on Monday"),
    "handbook": ("folder://handbook/deploy", "Wait {} minutes", "Indent with spaces"),
    "git": ("https://devdocs.io/git/git-status", "Lists up to {} untracked files", "Replay commits on another base"),
}


def diff_of(docshelf, source):
    return docshelf.ok("get_changes", source=source, url=SOURCES[source][0], since="2020-01-01").text


def assert_whole(docshelf):
    for source, (url, sentence, other) in SOURCES.items():
        assert other in docshelf.ok("search_docs", query=other).text
        assert sentence.format(20) in docshelf.ok("read_doc", url=url).text
        diff = diff_of(docshelf, source)
        assert f"-{sentence.format(10)}" in diff
        assert f"+{sentence.format(20)}" in diff
    assert "git-rebase" in docshelf.ok("search", query="git rebase").text


def test_every_source_is_served_with_its_history_before_and_after_a_sweep():
    docshelf = Docshelf()
    assert_whole(docshelf)
    for days in (0, 2):
        sweep(docshelf.runtime.stores, time.time() + days * 86400)
    assert_whole(Docshelf())


def test_a_new_change_joins_the_old_history():
    diff_of(Docshelf(), "handbook")
    write_handbook(Path(), 30)
    diff = diff_of(Docshelf(), "handbook")
    assert all(line in diff for line in ("-Wait 10 minutes", "+Wait 30 minutes"))


@pytest.mark.parametrize("secret", ["", "Bearer another"])
def test_the_private_site_stays_private(monkeypatch, secret):
    monkeypatch.setenv("DOCSHELF_SECRET_STAFF", secret)
    docshelf = Docshelf()
    assert "20 holidays" not in docshelf.ok("search_docs", query="staff holidays").text
    assert "20 holidays" not in docshelf.call("get_changes", url=SOURCES["staff"][0], since="2020-01-01").text


def test_forgetting_a_source_deletes_what_that_release_stored_of_it():
    assert run("forget", "garden").returncode == 0
    assert places_with("tomatoes") == []
    assert places_with("holidays")


def test_until_the_project_is_trusted_only_its_loopback_sites_wait(monkeypatch):
    with monkeypatch.context() as untrusted:
        untrusted.delenv("DOCSHELF_TRUSTED")
        untrusted.setenv("XDG_CONFIG_HOME", str(Path("no grants").absolute()))
        docshelf = Docshelf()
        assert "docshelf trust" in docshelf.error("search_docs", query="roses", source="garden")
        for source in ("handbook", "git"):
            assert f"+{SOURCES[source][1].format(20)}" in diff_of(docshelf, source)
    assert "+Give tomatoes 20 litres" in diff_of(Docshelf(), "garden")
