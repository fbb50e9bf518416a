import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from docshelf_core.errors import StoreError
from docshelf_core.sources.devdocs.installed import KEY
from docshelf_core.store.sweep import GRACE_SECONDS, sweep
from tests.devdocs_site import GIT_ENTRIES, GIT_PAGES
from tests.harness import COMMAND, Docshelf, run
from tests.origin import Reply

NEW_GIT = {**GIT_PAGES, "git-status": "<h1>git-status</h1><p>Now in colour.</p>"}
STATUS = {"docset": "git", "path": "git-status"}


def build(shelf, name):
    return shelf.runtime.packs.build(shelf.runtime.docsets.find(name), shelf.runtime.job(30))


def states(outcomes):
    return [(outcome.name, outcome.state) for outcome in outcomes]


def test_install_update_and_remove(backend, start, devdocs):
    shelf = start()
    assert shelf.ok("install_docset", slug="git").text.startswith("installed git (Git 2.50.0) — 2 entries, ")
    devdocs.origin.log.clear()
    assert shelf.ok("install_docset", slug="GIT").text.startswith("git (Git 2.50.0) already up to date — 2 entries")
    assert devdocs.downloads() == []

    build(shelf, "git")
    devdocs.publish("git", NEW_GIT, GIT_ENTRIES, release="2.51.0")
    assert shelf.ok("install_docset", slug="git").text.startswith("updated git (Git 2.51.0)")
    assert "Now in colour." in shelf.ok("read", **STATUS).text
    assert "Now in colour." in start().ok("read", **STATUS).text

    assert shelf.ok("remove_docset", slug="git").text == "Removed git."
    assert shelf.error("remove_docset", slug="git") == "git is not installed — nothing removed."
    assert start().error("read", **STATUS) == 'Docset "git" is not installed. Installed: (none). Use install_docset.'


def test_a_local_install_works_offline(shelf, start, devdocs):
    shelf.ok("install_docset", slug="python")
    devdocs.go_down()
    devdocs.origin.log.clear()
    restarted = start()
    assert "Glue segments" in restarted.ok("read", docset="py", path="library/os.path#os.path.join").text
    assert "#subprocess.run" in restarted.ok("search", query="run a shell command").text
    assert devdocs.origin.log == []
    assert "could not be asked for a newer release" in restarted.ok("install_docset", slug="python").text


def test_on_aws_pages_come_singly_until_the_pack_is_built(aws_env, start, devdocs):
    start().ok("install_docset", slug="git")
    assert "git-rebase" in start().ok("search", query="rebase").text
    for path in ("git-status", "git-status", "index"):
        start().ok("read", docset="git", path=path)
    assert devdocs.downloads() == ["git/index.json", "git/git-status.html", "git/index.html"]
    for path in ("absent", "../python~3.12/index", "%2e%2e/python~3.12/index"):
        assert start().error("read", docset="git", path=path).startswith("Unknown path")
    assert not any("python" in file for file in devdocs.downloads())

    build(start(), "git")
    assert devdocs.downloads()[-1] == "git/db.json"
    devdocs.go_down()
    assert "Where the replayed" in start().ok("read", docset="git", path="git-rebase#onto").text


def test_another_instance_sees_an_install_at_once(backend, start):
    other = start()
    other.ok("list_docsets")
    start().ok("install_docset", slug="git")
    assert "working tree" in other.ok("read", **STATUS).text


def test_the_sweep_keeps_raw_data_for_a_later_release(backend, start, devdocs, monkeypatch, tmp_path):
    shelf = start()
    shelf.ok("install_docset", slug="git")
    old = build(shelf, "git").pack.name
    for days in (100, 102):
        sweep(shelf.runtime.stores, time.time() + days * GRACE_SECONDS)
    devdocs.go_down()
    for module in ("layout", "heads"):
        monkeypatch.setattr(f"docshelf_core.packs.{module}.PACK_FORMAT", 1000)
    if backend == "aws":
        monkeypatch.setenv("DOCSHELF_CACHE_DIR", str(tmp_path / "another-instance"))
    pack = build(start(), "git").pack
    assert (pack.name != old, pack.page_count) == (True, 3)


FAULTS = {
    "error": Reply("No", 500),
    "missing": Reply("No", 403),
    "html": Reply("<!doctype html><p>Unsupported browser"),
    "empty": Reply(""),
    "nothing in it": Reply("{}"),
    "half": Reply('{"index": "<h1>Git</h1>", "entries": [{"na'),
    "cut": Reply(json.dumps(NEW_GIT), cut=True),
}


@pytest.mark.parametrize("file", ["index.json", "db.json"])
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_failed_update_leaves_the_docset_whole(shelf, start, devdocs, file, fault):
    shelf.ok("install_docset", slug="git")
    blobs = shelf.runtime.stores.blobs.names()
    devdocs.publish("git", NEW_GIT, GIT_ENTRIES)
    devdocs.files[f"/documents/git/{file}"] = fault
    assert (devdocs.origin.url if fault.cut else "no files" if fault.status == 403 else file) in shelf.error(
        "install_docset", slug="git"
    )
    assert "working tree" in start().ok("read", **STATUS).text
    assert shelf.runtime.stores.blobs.names() == blobs


def test_a_killed_update_leaves_the_docset_whole(shelf, start, devdocs):
    shelf.ok("install_docset", slug="git")
    devdocs.publish("git", NEW_GIT, GIT_ENTRIES)
    downloading, killed = threading.Event(), threading.Event()
    devdocs.files["/documents/git/db.json"] = lambda handler: (downloading.set(), killed.wait(60))
    with subprocess.Popen([*COMMAND, "call", "install_docset", '{"slug": "git"}']) as process:
        try:
            assert downloading.wait(60)
        finally:
            process.kill()
    killed.set()
    assert "working tree" in start().ok("read", **STATUS).text
    devdocs.publish("git", NEW_GIT, GIT_ENTRIES)
    assert start().ok("install_docset", slug="git").text.startswith("updated")


def test_installs_at_the_same_time_download_once(start, devdocs):
    shelves = [start() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda shelf: shelf.ok("install_docset", slug="git"), shelves))
    assert devdocs.downloads() == ["git/index.json", "git/db.json"]


def test_an_oversized_docset_is_refused(shelf, devdocs, monkeypatch):
    devdocs.publish("huge", GIT_PAGES, db_size=600_000_000)
    assert shelf.error("install_docset", slug="huge") == "huge has 600 MB of pages, above the limit of 500 MB"
    assert devdocs.downloads() == []
    monkeypatch.setattr("docshelf_core.sources.devdocs.manager.MAX_DB_BYTES", 100)  # the catalog's size can be wrong
    assert "larger than the limit" in shelf.error("install_docset", slug="git")


def test_install_reports_progress(shelf):
    reports = []
    shelf.runtime.docsets.install("git", replace(shelf.runtime.job(30), progress=lambda *each: reports.append(each)))
    done, total, what = reports[-1]
    assert (done, what) == (total, "downloading git/db.json")


def test_install_mends_lost_data(shelf, start):
    shelf.ok("install_docset", slug="git")
    for name in shelf.runtime.stores.blobs.names():
        shelf.runtime.blob_cache.discard(name)
        shelf.runtime.stores.blobs.delete(name)
    assert "call install_docset" in start().error("search", query="rebase")
    start().ok("install_docset", slug="git")
    assert "git-rebase" in start().ok("search", query="rebase").text


def test_remove_frees_the_space_and_never_guesses_a_version(shelf):
    for slug in ("python~3.11", "python~3.12"):
        shelf.ok("install_docset", slug=slug)
        build(shelf, slug)
    assert "python~3.12 or python~3.11 — nothing removed" in shelf.error("remove_docset", slug="py")
    shelf.ok("remove_docset", slug="python~3.12")
    assert shelf.ok("remove_docset", slug="py").text == "Removed python~3.11."
    assert not [name for name in shelf.runtime.stores.blobs.names() if name.startswith("docset-")]


def test_configured_docsets_install_on_first_use(backend, start, devdocs):
    shelf = start('docsets = ["git", "cobol"]')
    text = shelf.ok("search", query="rebase").text
    assert text.startswith('Note: cobol, listed in docshelf.toml, could not be installed: Unknown docset "cobol".')
    assert text.endswith("git\tPatching\tgit rebase\tgit-rebase")
    devdocs.origin.log.clear()
    shelf.ok("list_docsets")
    assert devdocs.origin.log == []
    assert "will be installed again" in shelf.ok("remove_docset", slug="git").text


def test_update_all_goes_on_past_a_failure(backend, start, devdocs, monkeypatch):
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    shelf = start('docsets = ["cobol", "py"]')
    shelf.ok("install_docset", slug="git")

    def update():
        return states(shelf.runtime.docsets.update_all(shelf.runtime.job(30)))

    assert update() == [("cobol", "failed"), ("python~3.12", "installed"), ("git", "current")]
    devdocs.origin.log.clear()
    assert update() == [("cobol", "failed"), ("python~3.12", "current"), ("git", "current")]
    assert devdocs.origin.statuses() == [304]
    devdocs.publish("git", NEW_GIT, GIT_ENTRIES)
    assert update()[-1] == ("git", "updated")


def test_a_docset_that_devdocs_dropped_is_kept_as_it_is(shelf, devdocs):
    shelf.ok("install_docset", slug="git")
    del devdocs.catalog["git"]
    devdocs.publish("git~3", NEW_GIT)
    job = replace(shelf.runtime.job(30), fresh_after=time.time())
    assert states(shelf.runtime.docsets.update_all(job)) == [("git", "current")]


def test_the_catalog_is_asked_for_once_a_day(shelf, devdocs, monkeypatch):
    def listed(hours_later):
        monkeypatch.setattr(time, "time", lambda: now + hours_later * 3600)
        return shelf.ok("list_docsets", installed=False, filter="zig").text

    now = time.time()
    listed(0)
    devdocs.publish("zig", GIT_PAGES)
    assert listed(23) == 'No catalog docsets match "zig".'
    assert listed(25).endswith("zig\tZig\t-")
    devdocs.files["/docs.json"] = Reply("<!doctype html><p>Unsupported browser")
    assert listed(50).startswith("Note: This is a stale copy of the catalog") and listed(50).endswith("zig\tZig\t-")


def test_a_newer_registry_is_not_overwritten(shelf, start):
    shelf.runtime.stores.records.put(KEY, b'{"format": 2}')
    assert "newer docshelf" in start().error("install_docset", slug="git")
    assert shelf.runtime.stores.records.get(KEY).value == b'{"format": 2}'


def test_the_last_known_docsets_outlive_the_store(shelf, monkeypatch):
    def fail(key):
        raise StoreError("down")

    shelf.ok("install_docset", slug="git")
    monkeypatch.setattr(shelf.runtime.stores.records, "get", fail)
    assert "git-rebase" in shelf.ok("search", query="rebase").text


def test_import_adopts_a_cache_without_a_request(backend, start, devdocs, tmp_path, monkeypatch):
    cache = tmp_path / "theirs"
    for slug in ("git", "python~3.11", "python~3.12"):
        (cache / slug).mkdir(parents=True)
        meta = {key: devdocs.catalog[slug][key] for key in ("slug", "name", "release", "mtime")}
        (cache / slug / "meta.json").write_text(json.dumps(meta))
        for name in ("index.json", "db.json"):
            (cache / slug / name).write_text(devdocs.files[f"/documents/{slug}/{name}"], encoding="utf-8-sig")
    (cache / "python~3.11" / "db.json").write_text('{"index": "cut')
    (cache / "failed-install").mkdir()
    (cache / "docs.json").write_text(json.dumps([devdocs.catalog["python~3.12"]]))
    before = {file: file.read_bytes() for file in cache.rglob("*.json")}
    monkeypatch.setenv("DEVDOCS_CACHE_DIR", str(cache))

    shelf = start()
    outcomes = shelf.runtime.docsets.adopt(None, shelf.runtime.job(30))
    assert states(outcomes) == [("git", "installed"), ("python~3.11", "failed"), ("python~3.12", "installed")]
    build(shelf, "py")
    assert "Glue segments" in shelf.ok("read", docset="py", path="library/os.path").text
    assert outcomes[0].source.credit == "Git 2.50.0, via DevDocs. © The authors. Licensed under the MIT License."
    assert devdocs.origin.log == []
    assert {file: file.read_bytes() for file in cache.rglob("*.json")} == before
    assert "already up to date" in shelf.ok("install_docset", slug="git").text


def test_an_outage_is_not_reported_as_up_to_date(shelf, devdocs):
    shelf.ok("install_docset", slug="git")
    devdocs.go_down()
    text = shelf.ok("install_docset", slug="git").text
    assert "could not be asked" in text and "stays as installed" in text and "up to date" not in text


@pytest.mark.parametrize("name", ["index.json", "db.json"])
def test_a_listed_version_with_no_files_names_the_others(shelf, devdocs, name):
    del devdocs.files[f"/documents/python~3.12/{name}"]
    assert shelf.error("install_docset", slug="python") == (
        "DevDocs lists python~3.12, but has no files for it (HTTP 403). Try later, or another version: python~3.11."
    )


def test_an_error_that_answers_200_does_not_replace_a_docsets_pages(devdocs):
    Docshelf(config="").ok("install_docset", slug="git")
    devdocs.publish("git", {"git-status": "<h1>Status</h1>"})
    devdocs.files["/documents/git/db.json"] = '{"error": "rate limit exceeded"}'
    assert run("sync").returncode == 1
    assert "working tree" in Docshelf().ok("read", docset="git", path="git-status").text
