import gzip
import io
import logging
import math
import random
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import pytest

import docshelf
from docshelf_core.errors import Busy, OutOfTime, SourceError
from docshelf_core.fetch import limiter, transport
from docshelf_core.fetch.access import Access
from docshelf_core.fetch.client import Fetcher
from docshelf_core.job import Job
from tests.fetch.faults import Gate, Hang, endless, eventually, in_turn, raw, redirect
from tests.origin import Reply

GZIP = {"Content-Encoding": "gzip"}
NOISE = random.Random(0).randbytes(600_000)


@pytest.fixture
def fetcher():
    return Fetcher()


@pytest.fixture
def get(fetcher, origin):
    def get(path="/a.md", seconds=30, max_bytes=10_000_000, access=None):
        access = access or Access(frozenset({origin.url}))
        return fetcher.get(origin.url + path, access, Job.lasting(seconds, 0), max_bytes)

    return get


def failure(call, *arguments, **options):
    with pytest.raises(SourceError) as caught:
        call(*arguments, **options)
    assert "\n" not in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("café".encode(), "text/markdown"),
        ("café".encode("utf-8-sig"), "text/markdown; charset=UTF-8"),
        ("café".encode("latin-1"), 'Text/Markdown; charset="ISO-8859-1"'),
        ("café".encode("utf-16"), "text/markdown;charset=utf-16"),
        ("café".encode(), "text/markdown; charset=unheard-of"),
    ],
)
def test_text_is_in_the_declared_charset_or_else_utf8(get, origin, body, content_type):
    origin.files["/a.md"] = Reply(body, headers={"Content-Type": content_type})
    response = get()
    assert (response.text, response.content_type) == ("café", "text/markdown")


def test_it_says_who_it_is_and_keeps_no_cookies(get, origin):
    origin.files["/a.md"] = Reply("text", headers={"Set-Cookie": "visitor=1"})
    get(), get()
    assert origin.log[1].headers["User-Agent"].startswith("docshelf")
    assert "Cookie" not in origin.log[1].headers


def test_one_connection_serves_pages_errors_and_redirects(get, origin, monkeypatch):
    monkeypatch.setattr(transport, "_DRAIN_SECONDS", 10)
    connections, accept = [], origin.get_request
    origin.get_request = lambda: connections.append(1) or accept()
    origin.files |= {"/a.md": redirect("b.md"), "/b.md": "text"}
    get(), failure(get, "/missing.md"), get()
    assert len(connections) == 1


def test_three_redirects_are_followed_and_no_more(get, origin):
    origin.files |= {f"/{hop}": redirect(f"{hop + 1}#top", status) for hop, status in enumerate((301, 302, 307, 308))}
    origin.files |= {"/4": "arrived", "/loop": redirect("/loop")}
    assert (get("/1").url, get("/1").text) == (origin.url + "/4", "arrived")
    for path in ("/0", "/loop"):
        error = failure(get, path)
        assert (error.kind, "more than 3 times" in str(error)) == ("file", True)
    assert len(origin.statuses("/loop")) == 4


def test_a_redirect_cannot_leave_the_allowed_origins(get, origin, other_origin):
    origin.files["/a.md"] = redirect(other_origin.url + "/b.md")
    assert "allow_hosts" in str(failure(get))
    for location in ("file:///notes.md", "http://[broken", origin.url.replace("//", "//user:word@")):
        origin.files["/a.md"] = redirect(location)
        assert "Only http" in str(failure(get))
    assert other_origin.log == []


def test_an_address_that_cannot_be_sent_is_refused(get, origin):
    assert failure(get, "/a\x00.md").kind == failure(get, "/a\ud800.md").kind == "file"
    assert origin.log == []


def test_credentials_go_to_one_origin_and_into_no_log(get, origin, other_origin, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    access = Access(frozenset({origin.url, other_origin.url}), {"X-Key": "DOCSHELF_SECRET_KEY"}, origin.url)
    origin.files["/a.md"], other_origin.files["/b.md"] = redirect(other_origin.url + "/b.md"), "text"
    assert "Set the environment variable DOCSHELF_SECRET_KEY" in str(failure(get, access=access))
    monkeypatch.setenv("DOCSHELF_SECRET_KEY", "hunter2\nInjected: yes")
    assert "hunter2" not in str(failure(get, access=access))
    monkeypatch.setenv("DOCSHELF_SECRET_KEY", "hunter2\n")
    assert "hunter2" not in str(failure(get, access=replace(access, secret_headers={"a b": "DOCSHELF_SECRET_KEY"})))
    get(access=access)
    assert [hit.headers["X-Key"] for hit in origin.log] == ["hunter2"]
    assert "X-Key" not in other_origin.log[0].headers
    assert "hunter2" not in caplog.text + repr(access)


@pytest.mark.parametrize(
    ("status", "kind", "requests"),
    [(404, "file", 1), (403, "file", 1), (206, "file", 1), (304, "file", 1), (429, "unreachable", 1)]
    + [(status, "unreachable", 2) for status in (500, 503)],
)
def test_only_a_server_error_is_retried_and_only_once(get, origin, status, kind, requests):
    origin.files["/a.md"] = Reply(status=status)
    error = failure(get)
    assert (error.kind, error.status, len(origin.log)) == (kind, status, requests)


@pytest.mark.parametrize(
    "first",
    [
        raw(502),
        b"",
        b"not HTTP\r\n\r\n",
        raw(body=NOISE)[:-10],
        raw(body=gzip.compress(NOISE)[:-4], headers=GZIP),
        raw(body=b"not gzip", headers=GZIP),
    ],
    ids=["502", "dropped", "garbage", "cut", "cut gzip", "bad gzip"],
)
def test_a_broken_answer_is_tried_again_from_the_start(get, origin, first):
    origin.files["/a.md"] = in_turn(first, raw(body=b"whole"), first, first)
    assert get().body == b"whole"
    assert failure(get).kind == "unreachable"


def test_a_refused_connection_is_named(get, origin):
    origin.__exit__()
    error = failure(get)
    assert (error.kind, "refused" in str(error), origin.url in str(error)) == ("unreachable", True, True)


def test_a_short_retry_after_is_waited_for(get, origin):
    origin.files["/a.md"] = in_turn(raw(429, headers={"Retry-After": 1}), raw(body=b"now"))
    began = time.monotonic()
    assert get().text == "now"
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize("spelling", [lambda: "600", lambda: formatdate(time.time() + 600, usegmt=True)])
def test_a_long_retry_after_stops_every_request_to_that_origin(get, origin, spelling):
    origin.files |= {"/a.md": Reply(status=503, headers={"Retry-After": spelling()}), "/b.md": "text"}
    for path in ("/a.md", "/b.md"):
        error = failure(get, path)
        assert (error.kind, error.status, "asked for a pause" in str(error)) == ("unreachable", 503, True)
    assert len(origin.log) == 1


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(bytes(1_000_000)) + gzip.compress(NOISE)),
        ("deflate", zlib.compress(bytes(10**6) + NOISE)),
    ],
    ids=["two gzip streams", "deflate"],
)
def test_a_compressed_body_arrives_whole_up_to_the_cap(get, origin, encoding, body):
    origin.files["/a.md"] = Reply(body, headers={"Content-Encoding": encoding})
    assert get(max_bytes=1_600_000).body == bytes(1_000_000) + NOISE
    assert "larger than the limit" in str(failure(get, max_bytes=1_599_999))


@pytest.mark.parametrize(
    "answer",
    [
        Reply(gzip.compress(bytes(50_000_000)) * 20, headers=GZIP),
        Reply("short", headers={"Content-Length": str(10**12)}),
        endless(b"HTTP/1.1 200 OK\r\n\r\n", bytes(65536)),
        endless(b"HTTP/1.1 200 OK\r\nContent-Encoding: deflate\r\n\r\n\x78\x01", b"\x00\x00\x00\xff\xff" * 10_000),
    ],
    ids=["gzip bomb", "announced", "endless", "endless empty blocks"],
)
def test_an_oversized_body_is_refused_in_bounded_memory(get, origin, answer):
    origin.files |= {"/a.md": answer, "/warm.md": "text"}
    get("/warm.md")
    tracemalloc.start()
    try:
        error = failure(get, max_bytes=2_000_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (error.kind, "limit of 2 MB" in str(error)) == ("file", True)
    assert peak < 8_000_000


@pytest.mark.parametrize(
    "answer",
    [Hang(), endless(b"HTTP/1.1 200 OK\r\nX: ", b"x", 0.01), endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x", 0.01)],
    ids=["hangs", "drips headers", "drips a body"],
)
def test_a_stalling_site_ends_at_the_deadline_or_as_an_outage(get, fetcher, origin, monkeypatch, answer):
    origin.files["/a.md"] = answer
    assert isinstance(failure(get, seconds=0.2), OutOfTime)
    monkeypatch.setattr(transport, "ANSWER_SECONDS", 0.2)
    error = failure(get, seconds=math.inf)
    assert (type(error), error.kind) == (SourceError, "unreachable")
    assert fetcher.load()["active"] == 0


def test_nothing_stays_connected_after_the_deadline(get, origin):
    origin.files |= {"/a.md": (hang := Hang()), "/warm.md": "text"}
    get("/warm.md")
    failure(get, seconds=0.5)
    assert hang.hung_up.wait(10)


def test_a_large_download_takes_as_long_as_it_flows_and_reports_progress(fetcher, origin, monkeypatch):
    def steady(handler):
        answer = raw(body=NOISE)
        for start in range(0, len(answer), 20_000):
            handler.wfile.write(answer[start : start + 20_000])
            time.sleep(0.05)

    monkeypatch.setattr(transport, "ANSWER_SECONDS", 1)
    origin.files["/db.json"], into, reports = steady, io.BytesIO(), []
    job = replace(Job.lasting(60, 0), progress=lambda done, total, _: reports.append((done, total)))
    fetcher.download(origin.url + "/db.json", Access(frozenset({origin.url})), job, into, 10**9)
    assert into.getvalue() == NOISE
    assert reports[0] < reports[-1] == (len(NOISE), len(NOISE))


def test_a_hanging_site_fills_only_its_own_slots_and_queue(get, fetcher, origin, other_origin):
    origin.files["/a.md"], other_origin.files["/b.md"] = (gate := Gate()), "other"
    callers = limiter.AT_ONCE + limiter.MAX_QUEUED
    with ThreadPoolExecutor(callers) as pool:
        waiting = [pool.submit(get) for _ in range(callers)]
        eventually(lambda: fetcher.load() == {"active": 6, "queued": 64, "maxQueued": 64} and len(origin.log) == 6)
        with pytest.raises(Busy):
            get()
        access = Access(frozenset({other_origin.url}))
        assert fetcher.get(other_origin.url + "/b.md", access, Job.lasting(30, 0), 100).text == "other"
        gate.open.set()
    assert {answer.result().text for answer in waiting} == {"text"}
    assert fetcher.load() == {"active": 0, "queued": 0, "maxQueued": 64}


def test_the_user_agent_gives_the_name_and_version(get, origin):
    origin.files["/a.md"] = "text"
    get()
    assert origin.log[0].headers["User-Agent"].startswith(f"docshelf/{docshelf.__version__} ")
