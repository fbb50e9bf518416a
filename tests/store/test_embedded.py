import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from docshelf_core.errors import StoreError
from docshelf_core.settings import Settings
from docshelf_core.store import size_limit
from docshelf_core.store.opening import open_stores
from docshelf_core.store.roots import update_json
from docshelf_core.store.sweep import sweep

OPEN = """
import sys
from docshelf_core.settings import Settings
from docshelf_core.store.opening import open_stores
stores = open_stores(Settings.load())
"""


def start(code):
    return subprocess.Popen([sys.executable, "-c", OPEN + code], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_processes_that_start_together_share_one_store_and_its_locks(embedded):
    code = """
print(flush=True)
sys.stdin.read()
done = 0
while done < 50:
    stores.records.add("tries", 1, 4e9)
    with stores.locks.attempt("turn", 60) as mine:
        if mine:
            record = stores.records.get("marks")
            stores.records.put("marks", (record.value if record else b"") + b"x")
            done += 1
"""
    processes = [start(code) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * 4
    assert len(embedded.records.get("marks").value) == 200
    assert not list(Settings.load().cache_dir.rglob("*.lock"))


def test_a_killed_writer_leaves_whole_values_and_no_lock(embedded, file):
    code = f"""
import itertools, pathlib
with stores.locks.attempt("build", 3600):
    for number in itertools.count():
        stores.records.put("key", bytes([number % 256]) * 300_000)
        stores.blobs.put("blob", pathlib.Path({str(file)!r}))
        print(flush=True)
"""
    with start(code) as writer:
        for _ in range(5):
            writer.stdout.readline()
        with embedded.locks.attempt("build", 1) as taken:
            writer.kill()
        assert not taken
    with embedded.locks.attempt("build", 1) as taken, embedded.blobs.local_file("blob") as blob:
        assert taken
        assert blob.read_bytes() == file.read_bytes()
    value = embedded.records.get("key").value
    assert value == value[:1] * 300_000


def test_an_unusable_folder_fails_only_when_used(monkeypatch, file):
    monkeypatch.setenv("DOCSHELF_CACHE_DIR", str(file / "cache"))
    stores = open_stores(Settings.load())
    for use in (
        lambda: stores.records.get("key"),
        lambda: stores.blobs.put("blob", file),
        stores.blobs.names,
        stores.locks.attempt("lock", 1).__enter__,
    ):
        with pytest.raises(StoreError, match="DOCSHELF_CACHE_DIR"):
            use()


def test_a_full_database_is_named_and_loses_nothing(embedded):
    embedded.records.put("key", b"old")
    embedded.records._database._connection.execute("PRAGMA max_page_count = 10")
    with pytest.raises(StoreError, match="disk is full"):
        embedded.records.put("key", bytes(300_000))
    assert embedded.records.get("key").value == b"old"


@pytest.mark.skipif(os.name != "posix", reason="Windows has no mode bits")
def test_the_folder_is_private(embedded):
    embedded.records.put("key", b"")
    cache = Settings.load().cache_dir
    assert {folder.stat().st_mode & 0o777 for folder in (cache, *cache.iterdir())} == {0o700}


def store_source(stores, file, name, days_ago):
    """A head with its pack, and a fetched file, as they are when last used so many days ago."""
    keep_until = None if days_ago is None else time.time() + (30 - days_ago) * 86400
    stores.blobs.put(name, file)
    update_json(stores.records, f"root/{name}", lambda _: {"blobs": [name]}, keep_until)
    stores.records.put(f"page/{name}", bytes(10_000), keep_until)


def sweep_twice(stores):
    sweep(stores)
    sweep(stores, time.time() + 2 * 86400)


def test_age_alone_deletes_only_transient_records(embedded, file):
    store_source(embedded, file, "old", days_ago=400)
    embedded.records.put("transient/past", b"", time.time() - 1)
    embedded.records.put("transient/future", b"", time.time() + 60)
    sweep_twice(embedded)
    assert embedded.blobs.names() == ["old"]
    assert embedded.records.keys("") == ["page/old", "root/old", "sweep/1", "transient/future"]


@pytest.mark.parametrize(("limit", "kept"), [(80_000, ["docset", "month", "today"]), (1, ["docset", "today"])])
def test_over_the_size_limit_the_least_recently_used_goes_first(embedded, file, monkeypatch, limit, kept):
    monkeypatch.setattr(size_limit, "MAX_BYTES", limit)
    for name, days_ago in {"month": 40, "docset": None, "year": 400, "today": 0}.items():
        store_source(embedded, file, name, days_ago)
    sweep_twice(embedded)
    assert embedded.blobs.names() == kept
    assert embedded.records.keys("page/") == [f"page/{name}" for name in kept]


def test_the_revision_follows_the_writes_of_every_process(embedded):
    other = open_stores(Settings.load())
    seen = [embedded.records.roots_revision()]
    assert embedded.records.roots_revision() == seen[0]
    for writer in (embedded, other, other):
        writer.records.put("root/a", b"{}")
        seen.append(embedded.records.roots_revision())
    assert len(set(seen)) == 4


def test_a_file_that_a_reader_holds_on_windows_is_replaced_once_it_is_let_go(embedded, file, monkeypatch):
    refused = []

    def as_on_windows(real):
        def change(path, *arguments, **options):
            if path.suffix != ".lock" and len(refused) % 3 < 2:
                refused.append(path)
                error = PermissionError(13, "Access is denied")
                error.winerror = 5
                raise error
            refused.clear()
            return real(path, *arguments, **options)

        return change

    monkeypatch.setattr(Path, "replace", as_on_windows(Path.replace))
    monkeypatch.setattr(Path, "unlink", as_on_windows(Path.unlink))
    embedded.records.put("root/a", b"{}")
    embedded.blobs.put("blob", file)
    assert (embedded.records.get("root/a").value, embedded.blobs.names()) == (b"{}", ["blob"])
    embedded.records.delete("root/a")
    embedded.blobs.delete("blob")
    assert (embedded.records.get("root/a"), embedded.blobs.names()) == (None, [])
