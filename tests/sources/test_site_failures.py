"""A site that refuses its credential, answers 200 with an error, hangs, or is ahead of its full text."""

import time
from dataclasses import replace

import pytest

from docshelf_core.errors import AccessDenied
from docshelf_core.fetch import policy, transport
from tests.fetch.faults import Hang, redirect
from tests.harness import Docshelf
from tests.origin import Reply
from tests.sources.reading import collect, index, job, read, texts

PAGES = {f"p{n}": f"# Page {n}\n\nAbout topic {n}.\n" for n in range(30)}
SECRET = {"headers_from_env": {"Authorization": "DOCSHELF_SECRET_DOCS"}}
LOGIN = "<!doctype html><main><h1>Welcome</h1><form><p>Your name, please.</p><input type=password></form></main>"
OUTAGES = ['{"error":"rate limit exceeded"}', "Wartungsarbeiten, bitte warten.", "# Maintenance\n\nBack soon.\n"]


def days_later(monkeypatch, days):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * 86400)


def test_a_private_pack_is_keyed_by_its_credential(origin, site, monkeypatch):
    origin.publish(PAGES)
    sources = []
    for value in ("one", "two", ""):
        monkeypatch.setenv("DOCSHELF_SECRET_DOCS", value)
        sources.append(site(**SECRET))
    assert len({source.key for source in sources}) == 3
    assert len({source.history_key for source in sources}) == 1
    with pytest.raises(AccessDenied, match="DOCSHELF_SECRET_DOCS"):
        collect(sources[-1])


@pytest.mark.parametrize("url", ["/llms.txt", "/"])
@pytest.mark.parametrize(
    "refusal", [Reply(status=401), Reply(status=403), Reply(LOGIN), redirect("https://sso.test/login")]
)
def test_a_refused_credential_gets_no_copy(url, refusal, origin, site, monkeypatch):
    monkeypatch.setenv("DOCSHELF_SECRET_DOCS", "key")
    origin.publish(PAGES)
    snapshot = collect(site(url, **SECRET))[0]
    read(site(url, **SECRET), "p1")
    origin.files["*"] = refusal
    for use in (lambda each: each.check(snapshot, job(0)), collect, lambda each: read(each, "p1", 0)):
        with pytest.raises(AccessDenied):
            use(site(url, **SECRET))


def test_a_refusal_that_a_read_meets_stops_searches_too(origin, monkeypatch):
    monkeypatch.setenv("DOCSHELF_SECRET_DOCS", "key")
    config = f'[[sources]]\nurl = "{origin.publish(PAGES)}"\nheaders_from_env.Authorization = "DOCSHELF_SECRET_DOCS"'
    assert "topic 7" in Docshelf(config=config).ok("search_docs", query="topic 7").text
    origin.files["*"] = Reply(status=401)
    assert "401" in Docshelf().error("read_doc", url="/p7")
    assert "About topic" not in Docshelf().call("search_docs", query="topic 7").text
    del origin.files["*"]
    assert "About topic 7" in Docshelf().ok("search_docs", query="topic 7").text


def test_one_closed_page_does_not_close_the_site(origin, site, monkeypatch):
    monkeypatch.setenv("DOCSHELF_SECRET_DOCS", "key")
    origin.publish(PAGES, full_text=False)
    collect(site(**SECRET))
    origin.files["/p1.md"] = Reply(status=401)
    pages = collect(site(**SECRET), 0)[1]
    assert [address for address, page in pages.items() if not page.document.text] == ["/p1"]
    origin.files |= {f"/{name}.md": Reply(status=401) for name in PAGES}
    with pytest.raises(AccessDenied):
        collect(site(**SECRET), 0)


@pytest.mark.parametrize("answer", OUTAGES)
@pytest.mark.parametrize("path", ["*", "/llms.txt", "/llms-full.txt"])
def test_an_outage_that_answers_200_leaves_the_copy(path, answer, origin, site, monkeypatch):
    origin.publish(PAGES)
    before, pages = collect(site())
    origin.files[path] = answer
    for _ in range(1 if path == "/llms-full.txt" else 2):
        check = site().check(before, job(0))
        assert (check.changed, bool(check.stale)) == (False, True)
        after, same = collect(site(), 0)
        assert (same, bool(after.stale)) == (pages, True)
        days_later(monkeypatch, 3)


@pytest.mark.parametrize("answer", OUTAGES)
def test_an_outage_does_not_replace_a_page_that_is_read(answer, origin, site):
    origin.publish(PAGES)
    read(site(), "p1")
    origin.files["*"] = answer
    live = read(site(), "p1", 0)
    assert (live.page.document.text, bool(live.stale)) == (PAGES["p1"], True)


def test_a_large_loss_that_is_well_formed_is_believed_after_a_day(origin, site, monkeypatch):
    origin.publish(PAGES)
    before = collect(site())[0]
    origin.publish({"p1": PAGES["p1"]})
    assert "lost most of its text" in site().check(before, job(0)).stale
    days_later(monkeypatch, 1)
    assert site().check(before, job(0)).changed
    assert list(texts(site())) == ["/p1"]


def test_a_loss_that_has_passed_does_not_count_towards_the_next(origin, site, monkeypatch):
    origin.publish(PAGES)
    before = collect(site())[0]
    for pages in ({"p1": PAGES["p1"]}, PAGES, {"p1": PAGES["p1"]}):
        origin.publish(pages)
        check = site().check(before, job(0))
        assert (check.changed, bool(check.stale)) == (False, pages is not PAGES)
        days_later(monkeypatch, 1)


@pytest.mark.parametrize("full_text", [True, False])
@pytest.mark.parametrize(
    "login", [LOGIN, "<!doctype html><main><h1>Acme</h1><p>Continue with your company.</p></main>"]
)
def test_a_sign_in_page_is_never_the_document(full_text, login, origin):
    source = "site=" + origin.publish({"a": "# A\n\nAlpaca.\n"}, full_text=full_text)
    Docshelf(source).ok("search_docs", query="alpaca")
    origin.files |= dict.fromkeys(["/a.md", "/a", "/b.md", "/b"], redirect("/login?next=a")) | {"/login": login}
    assert "Alpaca" in Docshelf(source).ok("read_doc", url="/a").text
    assert "sign-in page" in Docshelf(source).error("read_doc", url="/b")


@pytest.mark.parametrize("patient", [True, False])
def test_a_hanging_site_is_stale_after_one_request(patient, origin, site, monkeypatch):
    origin.publish(PAGES, full_text=False)
    before = collect(site())[0]
    monkeypatch.setattr(transport, "ANSWER_SECONDS", 0.1)
    monkeypatch.setattr(policy, "REFRESH_SECONDS", 0.05)
    origin.files["*"], origin.log[:] = Hang(), []
    check = site().check(before, replace(job(0), patient=patient))
    assert (check.changed, "did not answer" in check.stale) == (False, True)
    assert {hit.path for hit in origin.log} == {"/llms.txt"}


@pytest.mark.parametrize("fresh_seconds", [0, 3600])
@pytest.mark.parametrize("url", ["/docs/llms.txt", "/"])
def test_a_site_is_rebuilt_offline_from_the_forms_that_were_fetched(url, fresh_seconds, origin, site):
    origin.files["/docs/llms.txt"] = index(("A", "a"), ("B", "b.html"))
    origin.files |= {"/docs/a/index.md": "# A\n\nAlpaca.\n", "/docs/b.html": "<html><h1>B</h1><p>Bison.</p>"}
    pages = collect(site(url))[1]
    origin.files["*"] = Reply(status=503)
    snapshot, same = collect(site(url), fresh_seconds)
    assert (same, snapshot.missing, bool(snapshot.stale)) == (pages, [], not fresh_seconds)


@pytest.mark.parametrize(
    "newer", ["# Ferry\n\nIt carries one pelican.\n", "# Ferry\n\nIt carries one walrus.\n\nAnd a pelican.\n"]
)
def test_a_newer_page_reaches_search_until_the_full_text_moves_on(newer, origin, monkeypatch):
    source = "site=" + origin.publish({"ferry": "# Ferry\n\nIt carries one walrus.\n"})
    assert "walrus" in Docshelf(source).ok("search_docs", query="ferry").text
    origin.files["/ferry.md"] = newer
    assert "pelican" in Docshelf(source).ok("read_doc", url="/ferry").text
    assert "pelican" in Docshelf(source).ok("search_docs", query="ferry carries").text
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    assert "pelican" in Docshelf(source).ok("search_docs", query="ferry carries").text
    origin.publish({"ferry": "# Ferry\n\nIt carries one otter.\n"})
    assert "otter" in Docshelf(source).ok("search_docs", query="ferry carries").text


@pytest.mark.parametrize(
    "file",
    [
        "> See /llms.txt\n\n# Ferry\n\n> A summary.\n\nIt carries\n**one** [walrus](/walrus.md).\n\n* Tide\n",
        "---\ntitle: Ferry\n---\n\n<Note>It carries one walrus.</Note>\n\n1. Tide\n\n---\n\nAsk us a question.\n",
        Reply("# Ferry\n\nIt carried a seal.\n", headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}),
    ],
)
def test_other_formatting_or_an_older_file_does_not_outdate_the_pack(file, origin):
    source = "site=" + origin.publish({"ferry": "# Ferry\n\nIt carries one walrus.\n\n- Tide\n"})
    dated = {"Last-Modified": "Wed, 01 Jan 2025 00:00:00 GMT"}
    origin.files |= {"/ferry.md": file, "/llms-full.txt": Reply(origin.files["/llms-full.txt"], headers=dated)}
    docshelf = Docshelf(source)
    docshelf.ok("search_docs", query="ferry")
    docshelf.ok("read_doc", url="/ferry")
    assert docshelf.runtime.stores.records.keys("newer-pages/") == []
