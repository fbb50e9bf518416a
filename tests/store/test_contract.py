"""What both back ends promise."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from docshelf_core.errors import StoreError
from docshelf_core.settings import Settings
from docshelf_core.store.base import MAX_VALUE_BYTES
from docshelf_core.store.opening import open_stores
from docshelf_core.store.roots import update_json
from docshelf_core.store.sweep import sweep

DAY = 86400


def instances(count):
    return [open_stores(Settings.load()) for _ in range(count)]


def at_once(work, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


def test_the_environment_selects_the_back_end(stores, backend):
    assert stores.remote == (backend == "aws")


@pytest.mark.parametrize("key", ["plain", "root/a", "日本語 '\"%*?/../", "long" * 700, "root/" + "long" * 700], ids=len)
def test_a_record_is_written_read_and_deleted(stores, key):
    assert stores.records.get(key) is None
    written = stores.records.put(key, b"\x00\xff", keep_until=4_000_000_000)
    assert instances(1)[0].records.get(key) == written
    assert stores.records.get_many([key, "missing", key]) == {key: written}
    assert stores.records.put(key, b"\x00\xff").version != written.version
    assert stores.records.get(key).keep_until is None
    stores.records.delete(key)
    stores.records.delete(key)
    assert stores.records.get(key) is None


def test_values_from_empty_to_the_limit(stores):
    for value in (b"", random.Random(0).randbytes(MAX_VALUE_BYTES)):
        stores.records.put("key", value)
        assert stores.records.get("key").value == value
    with pytest.raises(StoreError, match="over the limit"):
        stores.records.put("key", bytes(MAX_VALUE_BYTES + 1))


def test_more_keys_than_one_batch_takes(stores):
    written = {f"key/{number}": stores.records.put(f"key/{number}", b"x") for number in (0, 99, 100, 249)}
    assert stores.records.get_many([f"key/{number}" for number in range(250)]) == written
    assert stores.records.get_many([]) == {}


def test_more_bytes_than_one_batch_returns(stores):
    """DynamoDB stops at 16 MB, and names the rest in UnprocessedKeys."""
    values = {f"chunk/{number}": bytes([number]) * MAX_VALUE_BYTES for number in range(52)}
    for key, value in values.items():
        stores.records.put(key, value)
    assert {key: record.value for key, record in stores.records.get_many(list(values)).items()} == values


def test_a_record_past_its_retention_is_still_readable(stores):
    stores.records.put("old", b"kept", keep_until=time.time() - DAY)
    assert stores.records.get("old").value == b"kept"


def test_replace_writes_only_over_the_version_that_was_read(stores):
    assert stores.records.replace("key", b"0", "no such version") is None
    first = stores.records.replace("key", b"1", None)
    assert stores.records.replace("key", b"2", None) is None
    second = stores.records.replace("key", b"3", first.version)
    assert stores.records.replace("key", b"4", first.version) is None
    assert stores.records.get("key") == second


def test_one_of_the_racing_writers_wins(stores):
    writers, version = instances(4), None
    for _round in range(5):
        results = at_once(lambda writer, read=version: writer.records.replace("root/head", b"{}", read), writers)
        (winner,) = filter(None, results)
        assert stores.records.get("root/head") == winner
        version = winner.version


def test_no_update_is_lost(stores):
    def append(number):
        update_json(instances(1)[0].records, "root/list", lambda old: {"all": [*(old or {"all": []})["all"], number]})

    assert stores.records.get("root/list") is None
    at_once(append, range(6))
    assert sorted(json.loads(stores.records.get("root/list").value)["all"]) == list(range(6))


def test_counters_count_each_caller_once(stores):
    later = time.time() + 60
    assert sorted(at_once(lambda one: one.records.add("count", 5, later), instances(6))) == [5, 10, 15, 20, 25, 30]
    assert stores.records.add("count", -1, later) == 29
    assert stores.records.get("count").value == b"29"


def test_roots_lists_every_root_and_nothing_else(stores):
    written = {f"root/{number}": stores.records.put(f"root/{number}", bytes(300_000)) for number in range(5)}
    for other in ("roots", "ROOT/a", "page/root/1"):
        stores.records.put(other, b"")
    with stores.locks.attempt("root/0", 60):
        assert stores.records.roots() == written


def test_keys_are_listed_by_their_exact_prefix(stores):
    wanted = ["page/*_%/1", "page/*_%/" + "long" * 700, "page/*_%/日本語"]
    for key in (*wanted, "page/other", "PAGE/*_%/1", "root/a", "root/b"):
        stores.records.put(key, b"{}")
    with stores.locks.attempt("page/*_%/lock", 60):
        assert stores.records.keys("page/*_%/") == wanted
    assert stores.records.keys("root/b") == ["root/b"]
    assert stores.records.keys("none") == []


def test_a_blob_is_written_read_replaced_and_deleted(stores, file):
    assert stores.blobs.names() == []
    for content in (file.read_bytes(), b"other"):
        file.write_bytes(content)
        stores.blobs.put("pack-1.zip", file)
        with instances(1)[0].blobs.local_file("pack-1.zip") as copy:
            assert copy.read_bytes() == content
    assert stores.blobs.names() == ["pack-1.zip"]
    stores.blobs.delete("pack-1.zip")
    stores.blobs.delete("pack-1.zip")
    with stores.blobs.local_file("pack-1.zip") as copy:
        assert copy is None


def test_a_lock_has_one_holder_and_is_released_after_an_error(stores):
    def can_take(name):
        with stores.locks.attempt(name, 60) as taken:
            return taken

    with pytest.raises(KeyError), stores.locks.attempt("https://a/b", 60) as held:
        assert held
        assert not can_take("https://a/b")
        assert at_once(can_take, ["https://a/b", "another"]) == [False, True]
        raise KeyError
    assert can_take("https://a/b")


def test_sweep_deletes_a_blob_a_day_after_it_was_last_named(stores, file):
    now = time.time()
    for name in ("live", "orphan", "adopted", "expired"):
        stores.blobs.put(name, file)
    update_json(stores.records, "root/a", lambda _: {"blobs": ["live"]})
    update_json(stores.records, "root/b", lambda _: {"blobs": ["expired"]}, keep_until=now + DAY / 2)
    assert sweep(stores, now) == 0
    update_json(stores.records, "root/c", lambda _: {"blobs": ["adopted"]})
    assert sweep(stores, now + DAY - 1) == 0
    update_json(stores.records, "root/c", lambda _: {"blobs": []})
    assert sweep(stores, now + DAY) == 1
    assert stores.blobs.names() == ["adopted", "expired", "live"]
    stores.blobs.put("orphan", file)
    sweep(stores, now + 2 * DAY)
    assert stores.blobs.names() == (["live", "orphan"] if stores.remote else ["expired", "live", "orphan"])


def test_sweep_deletes_nothing_while_a_root_cannot_be_read(stores, file):
    stores.blobs.put("pack", file)
    sweep(stores, 0)
    stores.records.put("root/a", b"{cut")
    with pytest.raises(StoreError, match="root/a is damaged"):
        sweep(stores)
    assert stores.blobs.names() == ["pack"]
