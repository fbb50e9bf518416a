import math
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from docshelf_core import metrics
from docshelf_core.errors import Busy, OutOfTime, SourceError
from docshelf_core.fetch import cache as cache_module
from docshelf_core.fetch import policy
from docshelf_core.fetch.access import Access
from docshelf_core.fetch.cache import Moved, PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.job import Job
from docshelf_core.settings import RETENTION_SECONDS, Settings
from docshelf_core.store.opening import open_stores
from tests.fetch.faults import Gate, Hang, eventually, redirect
from tests.origin import Reply

LARGE = random.Random(0).randbytes(500_000).hex()  # over 400 KB however it is compressed


class Shell(SourceError):
    def __init__(self):
        super().__init__("Not Markdown", "file")


def decode(response):
    if response.text.startswith("go to "):
        raise Moved(response.text.removeprefix("go to "))
    if not response.text or response.text.startswith("<html"):
        raise Shell
    return response.text


class Logged:
    def __init__(self, store, calls):
        self._store, self._calls = store, calls

    def __getattr__(self, method):
        def call(*arguments):
            self._calls.append((method, *arguments))
            return getattr(self._store, method)(*arguments)

        return call


class Instance:
    """A process's cache, with a log of its calls to the store."""

    def __init__(self, origin, remote=False):
        self.origin, self.calls, self.stores = origin, [], open_stores(Settings.load())
        logged = {name: Logged(getattr(self.stores, name), self.calls) for name in ("records", "locks")}
        self.cache = PageCache(replace(self.stores, remote=remote or self.stores.remote, **logged), Fetcher())

    def get(self, path="/a.md", fresh=3600, seconds=30, access=None, **job):
        access = access or Access(frozenset({self.origin.url}))
        return self.cache.get(self.origin.url + path, access, replace(Job.lasting(seconds, fresh), **job), decode)

    def puts(self):
        return {call[1]: call[2] for call in self.calls if call[0] == "put"}


@pytest.fixture
def start(origin):
    origin.files["/a.md"] = "first → 一"
    return lambda **options: Instance(origin, **options)


def pass_time(monkeypatch, clock, seconds):
    real = getattr(time, clock)
    monkeypatch.setattr(time, clock, lambda: real() + seconds)


def test_fresh_needs_no_request_and_expired_only_a_304(backend, start, origin):
    before = metrics.counts.copy()
    first = start().get()
    assert start().get("/a.md#part").text == first.text == "first → 一"
    assert origin.statuses() == [200]
    again = start().get(fresh=0)
    assert origin.statuses() == [200, 304]
    assert (again.text, again.digest, again.changed_at, again.stale) == (first.text, first.digest, None, None)
    assert start().get().checked_at == again.checked_at > first.checked_at
    assert metrics.counts - before == {"Download": 1, "Hit": 2, "NotModified": 1}


def test_a_warm_read_makes_no_call_to_a_remote_store(start):
    start().get()
    warm = start(remote=True)
    assert warm.get().text
    with pytest.raises(SourceError):
        warm.get("/missing.md")
    warm.calls.clear()
    assert warm.get().text == "first → 一"
    with pytest.raises(SourceError):
        warm.get("/missing.md")
    assert warm.calls == []


def test_a_large_page_is_chunked_and_its_304_touches_only_the_small_record(backend, start, origin):
    origin.files["/a.md"] = LARGE
    writer, checker = start(), start()
    writer.get()
    assert sum(map(len, writer.puts().values())) > 400 * 1024
    cached = checker.get(fresh=0)
    (written,) = checker.puts().values()
    assert len(written) < 1000
    assert "get_many" not in {call[0] for call in checker.calls}
    assert cached.text == LARGE
    assert origin.statuses() == [200, 304]


def test_last_modified_alone_revalidates(start, origin):
    origin.files["/a.md"] = Reply("text", headers={"ETag": "", "Last-Modified": "Wed, 11 Mar 2026 08:00:00 GMT"})
    start().get(), start().get(fresh=0)
    assert origin.statuses() == [200, 304]


def test_a_change_arrives_after_expiry_and_is_dated(backend, start, origin):
    instance = start()
    first = instance.get()
    old_chunk = next(iter(instance.puts()))
    origin.files["/a.md"] = Reply("second", headers={"ETag": ""})
    assert instance.get().digest == first.digest
    changed = instance.get(fresh=0)
    assert (changed.text, changed.changed_at) == ("second", changed.checked_at)
    assert start().get(fresh=0).changed_at == changed.changed_at
    assert instance.stores.records.get(old_chunk) is None


def test_one_instances_refresh_serves_another(start, origin):
    one, other = start(), start()
    one.get()
    moment = time.time()
    origin.files["/a.md"] = "second"
    other.get(fresh=0)
    assert one.get(fresh_after=moment).text == "second"
    assert origin.statuses() == [200, 200]


@pytest.mark.parametrize(
    "damage", [lambda records, key: records.delete(key), lambda records, key: records.put(key, b"")]
)
@pytest.mark.parametrize("text", [LARGE, "second"], ids=["same", "changed"])
def test_a_lost_chunk_is_fetched_again_without_validators(start, origin, damage, text):
    origin.files["/a.md"] = LARGE
    writer = start()
    writer.get()
    damage(writer.stores.records, list(writer.puts())[1])
    origin.files["/a.md"] = text
    cached = start().get()
    assert cached.text == text
    assert "If-None-Match" not in origin.log[-1].headers
    repaired = start().get()
    assert (repaired.text, repaired.digest) == (text, cached.digest)
    assert origin.statuses() == [200, 200]


@pytest.mark.parametrize("fresh", [0, math.inf])
def test_use_renews_retention(start, monkeypatch, fresh):
    writer = start()
    writer.get()
    pass_time(monkeypatch, "time", RETENTION_SECONDS - 60)
    start().get(fresh=fresh)
    for key in writer.puts():
        assert writer.stores.records.get(key).keep_until >= time.time() + RETENTION_SECONDS


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Reply(status=500), "unreachable"),
        (Reply(status=429), "unreachable"),
        (Reply(LARGE, cut=True), "unreachable"),
        (Reply(status=404), "file"),
        (Reply("<html></html>"), "file"),
        (Reply(""), "file"),
        (redirect("/a.md"), "file"),
    ],
)
def test_a_bad_answer_never_replaces_a_good_copy(start, origin, answer, kind):
    good = start().get()
    origin.files["*"] = answer
    instance = start()
    stale = instance.get(fresh=0)
    requests = len(origin.log)
    for cached in (stale, instance.get(fresh=0)):
        assert (cached.text, cached.checked_at, cached.stale.kind) == (good.text, good.checked_at, kind)
    assert len(origin.log) == requests
    assert start().get().text == good.text
    with pytest.raises(SourceError) as caught:
        instance.get("/new.md")
    assert caught.value.kind == kind


@pytest.mark.parametrize(
    ("answer", "error", "seconds"),
    [(Reply(status=404), SourceError, 60), (Reply("<html>"), Shell, 60), (Reply(status=500), SourceError, 30)],
)
def test_a_failure_is_remembered_for_a_while(start, origin, monkeypatch, answer, error, seconds):
    instance = start()
    for wait, file in ((0, answer), (seconds - 10, "back")):
        origin.files["/a.md"] = file
        pass_time(monkeypatch, "monotonic", wait)
        with pytest.raises(error):
            instance.get()
    assert instance.cache.stats()["failures"] == 1
    pass_time(monkeypatch, "monotonic", 10)
    assert instance.get().text == "back"


def test_the_callers_own_deadline_is_not_an_outage(start, origin):
    instance = start()
    origin.files["/a.md"] = Hang()
    with pytest.raises(OutOfTime):
        instance.get(seconds=0.2)
    origin.files["/a.md"] = "text"
    assert instance.get().text == "text"
    assert instance.get(fresh=0, seconds=0).stale
    assert not instance.get(fresh=0).stale


def test_a_slow_refresh_gives_the_stale_copy_unless_the_job_is_patient(start, origin, monkeypatch):
    monkeypatch.setattr(policy, "REFRESH_SECONDS", 0.1)
    instance = start(remote=True)
    instance.get()
    origin.files["/a.md"] = Reply("second", delay=0.5)
    stale = instance.get(fresh=0)
    assert (stale.text, type(stale.stale), stale.stale.kind) == ("first → 一", SourceError, "unreachable")
    assert instance.cache._fetcher.load()["active"] == 0
    assert instance.get(fresh=0, patient=True).text == "second"


def test_on_a_local_store_a_slow_refresh_finishes_in_the_background(start, origin, monkeypatch):
    monkeypatch.setattr(policy, "REFRESH_SECONDS", 0.1)
    instance = start()
    instance.get()
    origin.files["/a.md"] = gate = Gate(b"second")
    assert instance.get(fresh=0).stale
    gate.open.set()
    eventually(lambda: instance.get().text == "second")


def test_twenty_callers_on_four_instances_download_once(backend, start, origin):
    origin.files["/a.md"] = Reply("text", delay=0.2)
    admitted = []
    with ThreadPoolExecutor(20) as pool:
        answers = pool.map(
            lambda one: one.get(admit_download=lambda: admitted.append(1)), [start() for _ in "1234"] * 5
        )
    assert [cached.text for cached in answers] == ["text"] * 20
    assert (origin.statuses(), admitted) == ([200], [1])


def test_callers_share_a_failure_too(start, origin):
    origin.files["/a.md"] = Reply(status=404, delay=0.2)
    instance = start()
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(instance.get) for _ in range(8)]
    assert [call.exception().status for call in calls] == [404] * 8
    assert origin.statuses() == [404]


def test_while_another_instance_refreshes_a_caller_takes_the_stale_copy(start, origin, monkeypatch):
    monkeypatch.setattr(policy, "REFRESH_SECONDS", 0.1)
    start().get()
    origin.files["/a.md"] = gate = Gate(b"second")
    with ThreadPoolExecutor(1) as pool:
        refresh = pool.submit(start().get, fresh=0, patient=True)
        eventually(lambda: len(origin.log) == 2)
        waiting = start(remote=True).get(fresh=0)
        assert (waiting.text, bool(waiting.stale)) == ("first → 一", True)
        gate.open.set()
    assert (refresh.result().text, len(origin.log)) == ("second", 2)


def test_only_a_page_without_a_copy_spends_the_callers_budget(start, origin):
    def spent():
        raise Busy("No more for now")

    instance = start()
    with pytest.raises(Busy):
        instance.get(admit_download=spent)
    instance.get()
    instance.get(fresh=0, admit_download=spent)
    assert origin.statuses() == [200, 304]


def test_a_browser_side_redirect_is_followed_cited_and_revalidated(start, origin):
    origin.files |= {"/old.md": redirect("/stub.md"), "/stub.md": "go to a.md#top"}
    assert start().get("/old.md").url == origin.url + "/a.md"
    assert start().get("/old.md", fresh=0).text == "first → 一"
    assert origin.statuses() == [302, 200, 200, 302, 200, 304]


def test_browser_side_redirects_share_the_hop_limit_and_the_allow_list(start, origin, other_origin):
    origin.files |= {"/ping": "go to /pong", "/pong": redirect("/ping"), "/away": f"go to {other_origin.url}/"}
    with pytest.raises(SourceError, match="more than 3 times"):
        start().get("/ping")
    assert len(origin.log) == 4
    with pytest.raises(SourceError, match="allow_hosts"):
        start().get("/away")
    assert other_origin.log == []


def test_a_copy_from_a_host_is_served_only_where_that_host_is_allowed(start, origin, other_origin):
    origin.files["/a.md"], other_origin.files["/b.md"] = redirect(other_origin.url + "/b.md"), "elsewhere"
    instance, both = start(), Access(frozenset({origin.url, other_origin.url}))
    instance.get(access=both)
    with pytest.raises(SourceError, match="allow_hosts"):
        instance.get()
    assert not instance.get(access=both, fresh=0).stale


def test_a_page_fetched_with_credentials_is_served_only_with_them(start, origin, monkeypatch):
    access = Access(frozenset({origin.url}), {"Authorization": "DOCSHELF_SECRET_KEY"}, origin.url)
    monkeypatch.setenv("DOCSHELF_SECRET_KEY", "hunter2")
    instance = start()
    instance.get(access=access)
    assert "hunter2" not in repr(instance.calls)
    origin.files["/a.md"] = Reply(status=401)
    assert start().get(access=access).text == "first → 一"
    with pytest.raises(SourceError, match="401"):
        instance.get()
    for value, message in (("another", "401"), ("", "DOCSHELF_SECRET_KEY")):
        monkeypatch.setenv("DOCSHELF_SECRET_KEY", value)
        with pytest.raises(SourceError, match=message):
            instance.get(access=access)


def test_without_a_store_it_answers_from_the_origin_and_memory(backend, start, origin, monkeypatch, tmp_path):
    (tmp_path / "cache").touch()
    if backend == "aws":
        monkeypatch.setenv("DOCSHELF_TABLE", "missing")
    instance = start()
    assert [instance.get(fresh=fresh).text for fresh in (3600, 3600, 0)] == ["first → 一"] * 3
    assert origin.statuses() == [200, 304]


def test_memory_is_bounded(start, origin, monkeypatch):
    monkeypatch.setattr(cache_module, "MEMORY_BYTES", 20_000)
    monkeypatch.setattr(cache_module, "MOST_FAILURES", 3)
    instance = start()
    origin.files |= {f"/{number}.md": str(number) * 1000 * number for number in range(1, 10)}
    for _round in range(2):
        for number in range(1, 10):
            assert instance.get(f"/{number}.md").text == origin.files[f"/{number}.md"]
            assert 0 < instance.cache.stats()["bytes"] <= 20_000
    assert len(origin.log) == 9
    for number in range(5):
        with pytest.raises(SourceError):
            instance.get(f"/missing/{number}")
    assert instance.cache.stats()["failures"] == 3


def test_a_fresh_copy_is_read_without_the_heavy_libraries(start, origin):
    start().get()
    code = f"""
import sys
from docshelf_core.fetch.access import Access
from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.job import Job
from docshelf_core.settings import Settings
from docshelf_core.store import blob_cache, opening
cache = PageCache(opening.open_stores(Settings.load()), Fetcher())
assert cache.get("{origin.url}/a.md", Access(frozenset(["{origin.url}"])), Job.lasting(30, 3600), None).text
print(sorted(sys.modules.keys() & ["httpx", "boto3", "botocore", "filelock"]))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
