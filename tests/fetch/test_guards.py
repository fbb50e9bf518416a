"""Credentials, private addresses, wrong clocks and forgetting."""

import io
import socket

import pytest

from docshelf_core.errors import AccessDenied, SourceError
from docshelf_core.fetch import access as access_module
from docshelf_core.fetch import policy, transport
from docshelf_core.fetch.access import Access, is_private_host
from docshelf_core.fetch.client import Fetcher
from docshelf_core.job import Job
from tests.fetch.faults import raw, redirect
from tests.fetch.test_cache import LARGE, Instance, pass_time
from tests.origin import Reply


def get(url, access, **options):
    return Fetcher().get(url, access, Job.lasting(30, 0), 1000, **options)


def with_token(origin, token="Bearer one", also=()):
    return Access(frozenset({origin.url, *also}), secret_origin=origin.url, secret_values={"Authorization": token})


@pytest.fixture
def named(origin, monkeypatch):
    """The origin under a host name."""
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: resolve("127.0.0.1", *rest, **options))
    monkeypatch.setenv("no_proxy", "127.0.0.1,docs.test")
    origin.files["/a.md"] = "inside"
    return origin.url.replace("127.0.0.1", "docs.test")


def test_a_post_sends_its_body_and_headers(origin):
    def repeat(handler):
        handler.wfile.write(raw(body=handler.rfile.read(int(handler.headers["Content-Length"]))))

    origin.files["/pack"], answer = repeat, io.BytesIO()
    Fetcher().post(origin.url + "/pack", with_token(origin), Job.lasting(30, 0), b"want", answer, 99, {"Accept": "a/b"})
    assert answer.getvalue() == b"want"
    assert origin.log[0].headers.items() >= {"Accept": "a/b", "Authorization": "Bearer one"}.items()


def test_a_literal_secret_goes_only_to_its_origin(origin, other_origin):
    origin.files["/a.md"], other_origin.files["/b.md"] = redirect(other_origin.url + "/b.md"), "moved"
    access = with_token(origin, also=[other_origin.url])
    assert get(origin.url + "/a.md", access, headers={"Accept": "a/b"}).text == "moved"
    assert origin.log[0].headers["Authorization"] == "Bearer one"
    assert "Authorization" not in other_origin.log[0].headers
    assert "Bearer" not in repr(access)


@pytest.mark.parametrize(
    "host",
    ["127.0.0.1", "127.1", "2130706433", "localhost.", "a.localhost", "::1", "::ffff:127.0.0.1", "10.1.2.3", "fe80::1"],
)
def test_the_spellings_of_a_private_host(host):
    assert is_private_host(host)


def test_names_and_public_addresses_are_not_private():
    assert not any(map(is_private_host, ["docs.example", "1.2.3.4", "2600::1", "127.example"]))


def test_public_only_refuses_a_literal_address_and_a_name_before_connecting(origin, named):
    fetcher = Fetcher()
    for url in (origin.url, named):
        assert fetcher.get(url + "/a.md", Access(frozenset({url})), Job.lasting(30, 0), 99).text == "inside"
        origin.log.clear()
        with pytest.raises(SourceError, match="private address") as refusal:
            fetcher.get(url + "/a.md", Access(frozenset({url}), public_only=True), Job.lasting(30, 0), 99)
        assert (refusal.value.kind, origin.log) == ("file", [])


def test_public_only_connects_to_an_address_that_is_public(named, monkeypatch):
    for module in (access_module, transport):
        monkeypatch.setattr(module, "is_private_host", lambda _: False)
    assert get(named + "/a.md", Access(frozenset({named}), public_only=True)).text == "inside"


def test_a_redirect_beyond_the_listed_origins_must_be_public_https(origin, other_origin, named):
    access = Access(frozenset({other_origin.url}), any_public_https=True)
    for target, reason in [(named, "not a host"), (named.replace("http:", "https:"), "private address")]:
        other_origin.files["/a.md"] = redirect(target + "/a.md")
        with pytest.raises(SourceError, match=reason):
            get(other_origin.url + "/a.md", access)
    assert origin.log == []


def test_behind_a_proxy_only_literal_addresses_are_judged(origin, other_origin, monkeypatch):
    other_origin.files["/a.md"] = "from the proxy"
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("http_proxy", other_origin.url)
    access = Access(frozenset({"http://docs.test", origin.url}), public_only=True)
    assert get("http://docs.test/a.md", access).text == "from the proxy"
    other_origin.files["/a.md"] = redirect(origin.url + "/a.md")
    with pytest.raises(SourceError, match="private address"):
        get("http://docs.test/a.md", access)


def test_a_copy_from_a_private_address_is_not_given_to_a_public_only_source(origin, named):
    origin.url = named
    assert Instance(origin).get().text == "inside"
    with pytest.raises(SourceError, match="private address"):
        Instance(origin).get(access=Access(frozenset({named}), public_only=True))


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_credential_gets_no_copy_until_it_is_accepted_again(origin, status):
    origin.files["/a.md"], access = "secret", with_token(origin)
    Instance(origin).get(access=access)
    for reply, fresh in [(Reply(status=status), 0), (Reply(status=503), 3600)]:
        origin.files["/a.md"], instance = reply, Instance(origin)
        for _ in range(2):
            with pytest.raises(AccessDenied):
                instance.get(access=access, fresh=fresh)
    origin.files["/a.md"] = "secret"
    assert Instance(origin).get(access=access).text == "secret"


def test_a_check_with_the_clock_ahead_does_not_stay_fresh(origin, monkeypatch):
    origin.files["/a.md"], instance = "old", Instance(origin)
    with monkeypatch.context() as ahead:
        pass_time(ahead, "time", 400 * 86400)
        instance.get()
    origin.files["/a.md"] = "new"
    assert instance.get().text == instance.get().text == Instance(origin).get().text == "new"
    assert origin.statuses() == [200, 200]


@pytest.mark.parametrize("tells_date", [True, False])
def test_a_rollback_is_seen_on_a_server_that_compares_dates(origin, monkeypatch, tells_date):
    def rolled_back(handler):
        date = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
        unchanged = raw(304, headers=date if tells_date else {})
        handler.wfile.write(unchanged if handler.headers["If-Modified-Since"] else raw(body=b"old", headers=date))

    origin.files["/a.md"] = Reply("new", headers={"ETag": "", "Last-Modified": "Wed, 01 Jan 2025 00:00:00 GMT"})
    Instance(origin).get()
    origin.files["/a.md"] = rolled_back
    if not tells_date:
        assert Instance(origin).get(fresh=0).text == "new"
        pass_time(monkeypatch, "time", policy.TRUST_DATE_SECONDS)
    assert Instance(origin).get(fresh=0).text == "old"


def test_forget_deletes_a_sources_files_under_any_credential(backend, origin):
    origin.files |= {"/docs/a.md": LARGE, "/docs/b.md": redirect("/c.md"), "/c.md": "moved", "/other.md": "kept"}
    instance = Instance(origin)
    instance.get("/other.md")
    kept = instance.stores.records.keys("page/")
    instance.get("/docs/a.md")
    instance.get("/docs/b.md", access=with_token(origin))
    assert instance.cache.forget(lambda url: url.startswith(origin.url + "/docs/")) == 2
    assert instance.stores.records.keys("page/") == kept
    origin.files["/docs/a.md"] = Reply(status=404)
    with pytest.raises(SourceError):
        instance.get("/docs/a.md")
