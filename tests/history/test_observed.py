"""What get_changes says after a site is published again."""

import re
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from docshelf_core.errors import StoreError
from docshelf_core.history import ledger, recorder
from docshelf_core.packs import heads, layout
from docshelf_core.store.sweep import GRACE_SECONDS, sweep
from tests.harness import Docshelf, write_folder
from tests.origin import Reply

PAGES = {
    "kept": "# Kept\n\nNever touched.\n",
    "guide/deep/edited": "# Edited\n\nIntro.\n\n## Limits\n\nAt most 10 stops.\n\n## Other\n\nThe same.\n",
    "removed": "# Removed\n\nSoon gone.\n",
}
EDITED = {"guide/deep/edited": PAGES["guide/deep/edited"].replace("10", "25")}
ADDED = {"added": "# Added\n\nBrand new.\n"}
LATER = {"kept": PAGES["kept"]} | EDITED | ADDED
ALL_THREE = {"added": ["Added"], "removed": ["Removed"], "edited": ["Edited"]}


@pytest.fixture(autouse=True)
def always_revalidate(isolated, monkeypatch):
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")


def changes(docshelf, **arguments):
    """The titles under each kind of change."""
    groups = re.findall(
        r"^## (Added|Removed|Edited)\n((?:[- ] .*\n)+)", docshelf.ok("get_changes", **arguments).text, re.M
    )
    return {kind.lower(): re.findall(r"\*\*(.*)\*\*", lines) for kind, lines in groups}


def watching(origin, pages=PAGES, **options):
    docshelf = Docshelf(origin.publish(pages, **options))
    assert changes(docshelf) == {}
    return docshelf


def restarted(origin):
    return Docshelf(f"{origin.url}/llms.txt")


def without_fetched_files(origin):
    """A restart after the fetched files have expired, so that no last good copy hides a failure."""
    docshelf = restarted(origin)
    (file,) = docshelf.runtime.settings.cache_dir.rglob("records.sqlite")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("delete from records where key not like 'root/%'")
    return docshelf


@pytest.mark.parametrize("full_text", [True, False])
def test_an_edit_an_addition_and_a_removal_come_back_exactly_after_a_restart(backend, origin, monkeypatch, full_text):
    first = watching(origin, full_text=full_text)
    origin.publish(LATER, full_text=full_text)
    del origin.files["/removed.md"]
    first.ok("list_docs")
    for moment in (time.time(), time.time() + 2 * GRACE_SECONDS):
        sweep(first.runtime.stores, moment)
    shutil.rmtree(first.runtime.settings.cache_dir / "copies")

    docshelf = restarted(origin)
    assert changes(docshelf) == ALL_THREE
    text = docshelf.ok("get_changes", days=1).text
    assert f"{origin.url}/guide/deep/edited\n  Sections: Limits (#limits)\n" in text
    assert "Observation began" in text and "Gap" not in text and "kept" not in text
    assert "25 stops" in docshelf.ok("read_doc", url=f"{origin.url}/guide/deep/edited#limits").text
    diff = docshelf.ok("get_changes", url="/guide/deep/edited.md").text
    assert "@@ Limits @@\n ## Limits\n \n-At most 10 stops.\n+At most 25 stops.\n</page" in diff
    assert "## Removed, seen" in docshelf.ok("get_changes", url=f"{origin.url}/removed").text
    assert "No change seen" in docshelf.ok("get_changes", url="/kept").text


def test_a_warm_call_asks_the_store_nothing(aws_env, origin, monkeypatch):
    watching(origin)
    origin.publish(LATER)
    restarted(origin).ok("list_docs")
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "3600")
    docshelf = restarted(origin)
    assert changes(docshelf) == ALL_THREE
    for store, method in [("records", "get"), ("records", "get_many"), ("blobs", "local_file")]:
        monkeypatch.setattr(getattr(docshelf.runtime.stores, store), method, None)
    assert changes(docshelf, days=3) == ALL_THREE
    assert docshelf.ok("list_recent_updates").data["total"] == 2


def test_the_window_and_the_query(origin):
    docshelf = watching(origin)
    origin.publish(LATER)
    today = datetime.now(UTC)
    assert changes(docshelf, since=f"{today:%Y-%m-%d}") == changes(docshelf, since=f"{today:%B %d, %Y}") == ALL_THREE
    assert changes(docshelf, since=(today + timedelta(hours=1)).isoformat()) == {}
    assert changes(docshelf, query="LIMITS") == {"edited": ["Edited"]}
    assert "No change seen" in docshelf.ok("get_changes", url="/guide/deep/edited", query="ferries").text
    assert "2026-03-11" in docshelf.error("get_changes", since="soon")
    assert "not both" in docshelf.error("get_changes", since="2026-01-01", days=3)
    assert "404" in docshelf.error("get_changes", url="/never")


def test_several_revisions_are_told_as_their_sum(origin):
    docshelf = watching(origin)
    for pages in (PAGES | ADDED | {"brief": "# Brief\n\nHere.\n"}, PAGES | EDITED | {"added": "# Added\n\nMended.\n"}):
        origin.publish(pages)
        docshelf.ok("list_docs")
    assert changes(docshelf) == {"added": ["Added"], "edited": ["Edited"]}
    assert re.findall(r"## (\w+), seen", docshelf.ok("get_changes", url="/added").text) == ["Edited", "Added"]


def test_a_new_date_stamp_is_not_a_change(origin):
    docshelf = watching(origin, {"a": "# A\n\nLast updated: March 11, 2026 | 2 minutes read\n\nText.\n"})
    origin.publish({"a": "# A\n\nLast updated: April 2, 2026 | 3 minutes read\n\nText.\n"})
    assert changes(docshelf) == {}


def test_a_failed_fetch_is_not_a_change_and_hides_no_edit(origin):
    watching(origin, full_text=False)
    origin.publish({name: text for name, text in (PAGES | ADDED).items() if name != "removed"}, full_text=False)
    for name in ("kept", "guide/deep/edited", "added"):
        origin.files[f"/{name}.md"] = Reply("Down", 404 if name == "kept" else 500)
    origin.files["/llms.txt"] += "- [Fine](/fine.md)\n"
    origin.files["/fine.md"] = "# Fine\n\nIt loads.\n"
    assert changes(without_fetched_files(origin)) == {"added": ["Fine"], "removed": ["Removed"]}
    origin.publish(LATER | {"fine": "# Fine\n\nIt loads.\n"}, full_text=False)
    docshelf = without_fetched_files(origin)
    assert changes(docshelf) == ALL_THREE | {"added": ["Added", "Fine"]}
    assert "-At most 10 stops." in docshelf.ok("get_changes", url="/guide/deep/edited").text


def test_pages_behind_an_index_that_fails_are_neither_removed_nor_added(origin):
    def publish(pages, status=200):
        origin.publish({"top": "# Top\n\nText.\n"}, full_text=False)
        origin.files["/llms.txt"] += "- [SDK](/sdk/llms.txt)\n"
        origin.publish(pages, "/sdk/", full_text=False)
        if status != 200:
            origin.files["/sdk/llms.txt"] = Reply("Down", status)

    publish(PAGES, 503)
    assert changes(restarted(origin)) == {}
    for status in (200, 503):
        publish(PAGES, status)
        assert changes(without_fetched_files(origin)) == {}
    publish(LATER)
    assert changes(without_fetched_files(origin)) == ALL_THREE


def test_a_switch_to_crawled_pages_and_back_is_not_a_change_and_hides_no_edit(origin):
    watching(origin, PAGES | ADDED)
    origin.publish({name: text + "\nWas this page helpful?\n" for name, text in PAGES.items()})
    origin.files["/added.md"] = ADDED["added"]
    origin.files["/llms.txt"] += "- [Added](/added.md)\n"
    del origin.files["/llms-full.txt"]
    docshelf = without_fetched_files(origin)
    assert changes(docshelf) == {}
    assert re.search(r"Gap from .*: 3 of its pages came from another kind of file", docshelf.ok("get_changes").text)
    origin.publish(PAGES | ADDED | EDITED)
    assert changes(without_fetched_files(origin)) == {"edited": ["Edited"]}


def test_a_file_that_cannot_be_read_is_not_removed():
    folder = write_folder({f"{name}.md": text for name, text in PAGES.items()})
    docshelf = Docshelf(folder)
    assert changes(docshelf) == {}
    (folder / "guide/deep/edited.md").write_bytes(b"# Edited \xff\xfe")
    (folder / "removed.md").unlink()
    assert changes(Docshelf(folder)) == {"removed": ["Removed"]}
    write_folder({f"{name}.md": text for name, text in LATER.items()})
    assert changes(Docshelf(folder)) == ALL_THREE


@pytest.mark.parametrize("site_changed", [False, True])
def test_a_new_builder_is_not_a_change_and_keeps_the_history(origin, monkeypatch, site_changed):
    docshelf = watching(origin)
    origin.publish(LATER)
    assert changes(docshelf) == ALL_THREE
    for module in (layout, heads, recorder):
        monkeypatch.setattr(module, "PACK_FORMAT", 1000)
    origin.publish(LATER | ({"kept": "# Kept\n\nUnseen.\n"} if site_changed else {}))
    docshelf = restarted(origin)
    assert changes(docshelf) == ALL_THREE
    assert ("builder" in docshelf.ok("get_changes").text) == site_changed
    origin.publish(LATER | {"kept": "# Kept\n\nSeen.\n"})
    assert changes(docshelf)["edited"] == ["Kept", "Edited"]


def test_a_lost_pack_leaves_a_gap(origin):
    runtime = watching(origin).runtime
    for name in runtime.stores.blobs.names():
        runtime.stores.blobs.delete(name)
        runtime.blob_cache.discard(name)
    origin.publish(LATER)
    docshelf = restarted(origin)
    assert changes(docshelf) == {}
    assert "no longer in the cache" in docshelf.ok("get_changes").text


@pytest.mark.parametrize("failing", ["root/history/", "root/head/"])
@pytest.mark.parametrize("published_again", [False, True])
def test_a_failed_write_is_reported_and_then_recorded_once(
    backend, origin, monkeypatch, caplog, failing, published_again
):
    docshelf = watching(origin)
    origin.publish(PAGES | ADDED)
    assert changes(docshelf) == {"added": ["Added"]}
    records = docshelf.runtime.stores.records
    replace = records.replace

    def refuse(key, *rest):
        if key.startswith(failing):
            raise StoreError("the disk is full")
        return replace(key, *rest)

    monkeypatch.setattr(records, "replace", refuse)
    origin.publish(PAGES | ADDED | EDITED)
    text = docshelf.ok("get_changes").text
    assert "the disk is full" in text and "**Added**" in text and "the disk is full" in caplog.text

    origin.publish(LATER if published_again else PAGES | ADDED | EDITED)
    docshelf = restarted(origin)
    assert changes(docshelf) == (ALL_THREE if published_again else {"added": ["Added"], "edited": ["Edited"]})
    assert docshelf.ok("get_changes", url="/guide/deep/edited").text.count("## Edited, seen") == 1


def test_a_lost_ledger_is_reported_and_recording_goes_on(origin):
    docshelf = watching(origin)
    origin.publish(PAGES | ADDED)
    docshelf.ok("list_docs")
    (name,) = (name for name in docshelf.runtime.stores.blobs.names() if name.startswith("history-"))
    docshelf.runtime.stores.blobs.delete(name)
    docshelf.runtime.blob_cache.discard(name)
    assert "was lost" in restarted(origin).ok("get_changes").text
    origin.publish(PAGES | ADDED | EDITED)
    assert changes(docshelf) == {"edited": ["Edited"]}
    assert "lost the recorded revisions" in docshelf.ok("get_changes").text


def test_history_is_bounded(origin, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_REVISIONS", 3)
    monkeypatch.setattr(ledger, "MAX_DIFFS_CHARS", 100)
    docshelf = watching(origin, {"a": "# A\n\nRevision 0.\n"})
    for number in range(1, 6):
        origin.publish({"a": f"# A\n\nRevision {number}.\n"})
        text = docshelf.ok("get_changes", url="/a").text
    assert text.count("## Edited, seen") == 3 and "are gone" in text
    assert re.findall(r"\+Revision (\d)", text) == ["5", "4"] and "no longer kept" in text


def test_a_long_list_comes_in_parts(origin):
    pages = {f"a-page-with-a-long-name-{n}": f"# Page {n}\n\n## Part\n\nOld.\n" for n in range(700)}
    docshelf = watching(origin, pages)
    origin.publish({name: text.replace("Old", "New") for name, text in pages.items()})
    seen, offset = [], "0"
    while offset:
        text = docshelf.ok("get_changes", offset=offset).text
        assert len(text) < 50_000
        seen += re.findall(r"\*\* — \S+-(\d+)\n", text)
        offset = "".join(re.findall(r"call again with offset: (\d+)", text))
    assert seen == list(map(str, range(700)))


def test_a_docset_that_is_released_anew(devdocs):
    docshelf = Docshelf(write_folder({"a.md": "# A"}))
    for words in ("old", "new"):
        devdocs.publish("tool", {"index": "<h1>Tool</h1><p>Same.</p>", "use": f"<h1>Use</h1><p>The {words} way.</p>"})
        docshelf.ok("install_docset", slug="tool")
        found = changes(docshelf, source="tool")
    assert found == {"edited": ["Use"]}
