import errno
import os
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from docshelf_core.errors import StoreError
from docshelf_core.store import blob_cache as blob_cache_module
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.files import FileBlobs

FILES = {"pages.bin": b"page " * 180, "index/meta.json": b"{}" * 50}


def publish(blob_cache, name):
    with blob_cache.workspace() as folder:
        assert not list(folder.iterdir())
        (folder / "index").mkdir()
        (folder / "index/.tantivy-writer.lock").touch()
        for path, content in FILES.items():
            (folder / path).write_bytes(content)
        return blob_cache.publish(name, folder)


def read(folder):
    return {path: (folder / path).read_bytes() for path in FILES}


def fill_disk(monkeypatch, target, method, times=1):
    real, failures = getattr(target, method), iter(range(times))

    def failing(*arguments):
        if next(failures, None) is not None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(*arguments)

    monkeypatch.setattr(target, method, failing)


@pytest.fixture
def blob_cache(embedded, tmp_path):
    """Room for two packs."""
    return BlobCache(embedded.blobs, tmp_path / "copies", 2500)


def test_another_machine_unpacks_what_was_published(stores, tmp_path):
    here, there = (BlobCache(stores.blobs, tmp_path / name, 10**6) for name in ("here", "there"))
    assert there.folder("pack.zip") is None
    assert read(publish(here, "pack.zip")) == read(there.folder("pack.zip")) == FILES
    assert not list(tmp_path.glob("**/*scratch/*"))


def test_instances_that_unpack_at_once_agree(blob_cache, embedded, tmp_path):
    publish(blob_cache, "pack")
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda _: read(BlobCache(embedded.blobs, tmp_path / "shared", 10**6).folder("pack")), range(8))
    assert list(found) == [FILES] * 8


def test_a_whole_copy_needs_no_blob_and_lock_files_do_not_count(blob_cache, embedded):
    folder = publish(blob_cache, "pack")
    embedded.blobs.delete("pack")
    (folder / "index/.tantivy-writer.lock").unlink()
    (folder / "index/.tantivy-meta.lock").touch()
    assert blob_cache.folder("pack") == folder
    blob_cache.discard("pack")
    assert blob_cache.folder("pack") is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "pages.bin").unlink(),
        lambda folder: (folder / "pages.bin").write_bytes(b"cut"),
        lambda folder: os.utime(folder / "pages.bin", (1, 1)),
        lambda folder: next(folder.glob(".manifest*")).write_text("["),
    ],
)
def test_a_damaged_copy_is_unpacked_again(blob_cache, damage):
    damage(publish(blob_cache, "pack"))
    assert read(blob_cache.folder("pack")) == FILES


def test_a_corrupt_blob_never_gives_wrong_bytes_and_can_be_replaced(blob_cache, embedded, file):
    publish(blob_cache, "pack")
    with embedded.blobs.local_file("pack") as blob:
        whole = blob.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in range(len(whole))]
    for corrupt in (b"", whole[:-30], *flipped):
        blob.write_bytes(corrupt)
        blob_cache.discard("pack")
        folder = blob_cache.folder("pack")
        assert folder is None or read(folder) == FILES
    blob.write_bytes(b"")
    publish(blob_cache, "pack")
    blob_cache.discard("pack")
    assert read(blob_cache.folder("pack")) == FILES


def test_the_copy_serves_when_the_blob_cannot_be_stored(tmp_path, file):
    blob_cache = BlobCache(FileBlobs(file / "blobs", tmp_path / "scratch"), tmp_path / "copies", 10**6)
    with pytest.raises(StoreError):
        publish(blob_cache, "pack")
    assert read(blob_cache.folder("pack")) == FILES


def test_the_least_recently_used_copy_goes_first(blob_cache):
    publish(blob_cache, "a")
    b = publish(blob_cache, "b")
    blob_cache.folder("a")
    publish(blob_cache, "c")
    assert sorted(blob_cache.names()) == ["a", "c"]
    assert not b.exists()
    assert read(blob_cache.folder("b")) == FILES


class Files:
    def __init__(self, folder):
        self.content = read(folder)


def test_what_is_open_is_reused_until_its_copy_is_evicted(blob_cache):
    publish(blob_cache, "a")
    opened = weakref.ref(blob_cache.open("a", Files))
    assert blob_cache.open("a", Files) is opened() is not None
    publish(blob_cache, "b")
    publish(blob_cache, "c")
    assert opened() is None
    assert blob_cache.open("a", Files).content == FILES
    assert blob_cache.open("missing", Files) is None


def test_the_least_recently_used_is_closed_when_too_much_is_open(blob_cache):
    publish(blob_cache, "a")
    publish(blob_cache, "b")
    weight = blob_cache_module.MOST_OPEN_FILES // 2 + 1
    first, second = (weakref.ref(blob_cache.open(name, Files, weight)) for name in "ab")
    assert (first(), second().content) == (None, FILES)


def test_a_copy_over_the_limit_is_still_usable(embedded, tmp_path):
    assert read(publish(BlobCache(embedded.blobs, tmp_path / "copies", 1), "pack")) == FILES


def test_a_nearly_full_disk_evicts_idle_copies(blob_cache, monkeypatch):
    publish(blob_cache, "a")
    publish(blob_cache, "b")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    blob_cache.evict()
    assert sorted(blob_cache.names()) == ["a", "b"]
    monkeypatch.setattr(blob_cache_module, "IN_USE_SECONDS", -1)
    blob_cache.evict()
    assert blob_cache.names() == ["b"]


def test_a_full_disk_evicts_and_tries_once_more(blob_cache, monkeypatch):
    publish(blob_cache, "a")
    fill_disk(monkeypatch, shutil, "copyfileobj")
    publish(blob_cache, "b")
    fill_disk(monkeypatch, shutil, "copyfileobj")
    assert read(blob_cache.folder("a")) == FILES
    assert blob_cache.names() == ["a"]
    fill_disk(monkeypatch, shutil, "copyfileobj", times=2)
    with pytest.raises(StoreError, match="No space left"):
        blob_cache.folder("b")


def test_a_build_that_fills_the_disk_makes_room_for_the_next(blob_cache):
    publish(blob_cache, "a")
    with pytest.raises(StoreError, match="No space left"), blob_cache.workspace() as folder:
        raise OSError(errno.ENOSPC, "No space left on device")
    assert blob_cache.names() == []
    assert not folder.exists()


def test_scratch_is_cleared_only_once_its_process_is_dead(blob_cache, tmp_path):
    code = """
import pathlib, sys
from docshelf_core.store.blob_cache import BlobCache
with BlobCache(None, pathlib.Path(sys.argv[1]), 1).workspace() as folder:
    print(folder, flush=True)
    sys.stdin.read()
"""
    command = [sys.executable, "-c", code, tmp_path / "copies"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as builder:
        folder = tmp_path / builder.stdout.readline().strip()
        blob_cache.evict()
        assert folder.exists()
        builder.kill()
    blob_cache.evict()
    assert not list(folder.parent.iterdir())
