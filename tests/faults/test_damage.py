import os
import shutil
import subprocess
import sys
import time

import pytest

from benchmarks.faults.damage import HARMS, harm, trial
from benchmarks.faults.stage import DOCSET
from docshelf_core.packs.heads import head_key
from docshelf_core.settings import Settings
from docshelf_core.store.opening import open_stores
from docshelf_core.store.sweep import GRACE_SECONDS, sweep
from tests.needs import PROJECT


@pytest.mark.parametrize("part", ["pack copies", "docset copies", "docset blobs", "root files"])
@pytest.mark.parametrize("how", ["spattered", "deleted"])
def test_one_damaged_copy_costs_no_download(built, part, how):
    running = built.open()
    built.ask(running)
    assert harm(built, part, how)
    with built.offline():
        assert set(built.ask(running) + built.ask(built.open())) == {"whole"}


@pytest.mark.parametrize("how", HARMS)
def test_a_damaged_database_loses_nothing_installed_or_built(built, how):
    moved = shutil.move(built.cache, built.folder / "moved")  # away from this process's open connections
    shutil.copytree(moved, built.cache)
    assert harm(built, "database", how)
    docshelf = built.open()
    with built.offline():
        assert set(built.ask(docshelf)) == {"whole"}
    docshelf.ok("remove_docset", slug=DOCSET)


def test_a_server_survives_a_pack_that_is_cut_while_mapped(built):
    assert set(trial(built, "pack copies and blobs", "cut", running=True)) == {"whole"}


@pytest.mark.parametrize("how", ["spattered", "deleted"])
def test_the_packs_stand_in_for_a_merged_pack_that_is_lost(wide_stage, how):
    wide_stage.build()
    running = wide_stage.open()
    wide_stage.ask(running)
    assert harm(wide_stage, "merged copies and blobs", how)
    with wide_stage.offline():
        assert set(wide_stage.ask(running) + wide_stage.ask(wide_stage.open())) == {"whole"}


def test_a_docset_with_no_good_copy_stays_listed_and_says_how_to_mend_it(built):
    docshelf = built.open()
    built.ask(docshelf)
    harm(built, "docset copies and blobs", "overwritten")
    docshelf.runtime.packs.remove(docshelf.runtime.docsets.find(DOCSET))  # Its pack would still have the names.
    assert "call install_docset" in docshelf.error("search", query="p1")
    docshelf.ok("install_docset", slug=DOCSET)
    assert set(built.ask(docshelf)) == {"whole"}


def test_processes_follow_a_database_that_was_replaced(stage):
    first, second = (open_stores(Settings.load()).records for _ in range(2))
    first.put("key", b"old")
    shutil.rmtree(stage.cache)
    second.put("key", b"new")
    assert first.get("key").value == b"new"


def test_a_removed_docset_gives_back_its_room_at_once(built):
    packs = len(built.blobs("pack"))
    built.open().ok("remove_docset", slug=DOCSET)
    assert (built.blobs("docset"), len(built.blobs("pack"))) == ([], packs - 1)
    assert {copy.name for copy in built.cache.glob("copies/[!.]*")} == {blob.name for blob in built.blobs()}


def test_a_replaced_pack_gives_back_its_room_at_once(built):
    before = len(built.blobs("pack"))
    built.advance()
    built.ask(built.open())
    assert len(built.blobs("pack")) == len(list(built.cache.glob("copies/pack*"))) == before


def test_the_copies_of_swept_packs_go_after_their_blobs(built):
    runtime, before = built.open().runtime, len(built.blobs())
    runtime.stores.records.delete(head_key(runtime.configured[0]))
    sweep(runtime.stores)
    sweep(runtime.stores, time.time() + GRACE_SECONDS)
    for manifest in built.cache.glob("copies/*/.manifest*"):
        os.utime(manifest, (1, 1))
    runtime.blob_cache.evict()
    assert len(built.blobs()) < before
    assert {copy.name for copy in built.cache.glob("copies/[!.]*")} == {blob.name for blob in built.blobs()}


@pytest.mark.skipif(os.name != "posix", reason="Windows has no mode bits")
def test_a_read_only_cache_serves_what_it_has_and_is_not_called_damaged():
    script = """
import os, pathlib, tempfile
from tests.harness import Docshelf, write_folder

os.chdir(tempfile.mkdtemp())
os.environ["DOCSHELF_CACHE_DIR"] = "cache"
write_folder({"a.md": "# Ferry\\n\\nIt takes one goat."})
write_folder({"a.md": "# Bridge"}, "new")
Docshelf("docs").ok("search_docs", query="ferry")  # This also imports all that is needed.
for path in [pathlib.Path(), *pathlib.Path().rglob("*")]:
    path.chmod(0o555)
if os.getuid() == 0:  # Root may write anywhere.
    os.setuid(65534)
print(Docshelf("docs").ok("search_docs", query="ferry").text)
print(Docshelf("new").error("search_docs", query="bridge"))
"""
    environment = os.environ | {"PYTHONPATH": str(PROJECT)}
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert "one goat" in finished.stdout, finished.stderr
    assert "a folder that you can write to" in finished.stdout, finished.stderr
    assert "damaged" not in finished.stdout + finished.stderr
