"""Building a site's pages, and checking them for changes."""

import json
import time

import pytest

from docshelf_core.errors import OutOfTime, SourceError
from docshelf_core.job import Job
from docshelf_core.sources.site.discovery import llms_txt
from tests.fetch.faults import raw
from tests.harness import Docshelf
from tests.origin import Reply
from tests.sources.reading import collect, index, job, read, texts

SHELL = "<!doctype html><html><head><title>Docs</title></head><body><div id=root></div></body></html>"
FIVE = {name: f"# {name.title()}\n\nAbout {name}.\n" for name in ("one", "two", "three", "four", "five")}


def moved(location, status=308):
    return Reply(status=status, headers={"Location": location})


def test_pages_have_titles_sections_dates_and_absolute_links(origin, site):
    origin.files["/docs/llms.txt"] = index(
        ("Maps & 3D", "/docs/how-to/maps.md"), ("Pins", "how-to/maps/pins.md", "Add")
    )
    origin.files["/docs/llms-full.txt"] = (
        "# Site\n\n## Docs\n\n### Maps & 3D\n\nCards.\n\n---\n\n### Pins\n\nLast updated: May 1, 2026\n\n"
        '#### Add[\u200b](#adding "Direct link")\n\n'
        "[Up](../maps.md#top) [Out](https://git.test/README.md) [Here](#a)\n\n---\n"
    )
    snapshot, pages = collect(site("/docs/llms.txt"))
    info, document = pages["/docs/how-to/maps/pins"]
    url = f"{origin.url}/docs/how-to/maps/pins"
    assert info == (url, "/docs/how-to/maps/pins.md", "Pins", "Add", "How To › Maps & 3D", "2026-05-01", f"{url}.md")
    assert document.text.endswith(
        f"## Add\n\n[Up]({origin.url}/docs/how-to/maps#top) [Out](https://git.test/README.md) [Here](#a)\n"
    )
    assert [heading.anchor for heading in document.headings] == ["pins", "adding"]
    assert (snapshot.title, snapshot.missing, snapshot.stale) == ("Site", [], "")


def test_without_folders_the_headings_of_the_index_are_the_sections(origin, site):
    origin.publish(FIVE)
    origin.files["/llms.txt"] = "## Low\n- [One](one.md)\n## High\n- [Five](five.md)\n"
    pages = collect(site())[1]
    assert (pages["/one"].info.section, pages["/five"].info.section) == ("Low", "High")


@pytest.mark.parametrize("address", ["/", "/docs", "/docs/", "/docs/deep/page.html"])
def test_a_sites_address_leads_to_its_index(address, origin, site):
    origin.publish(FIVE, "/docs/")
    origin.files["/llms.txt"] = SHELL
    assert len(texts(site(address))) == 5
    assert site(address).index_file(job()).text == origin.files["/docs/llms.txt"]


def test_a_site_without_an_index_is_told_so(site):
    with pytest.raises(SourceError, match=r"No llms\.txt, sitemap or web page was found"):
        collect(site("/docs"))


def test_nested_indexes_are_followed_through_a_cycle(origin, site):
    origin.files["/llms.txt"] = index(("SDK", "sdk/llms.txt"), ("CLI", "cli/llms.txt"), ("API", "api/llms.txt"))
    origin.files["/sdk/llms.txt"] = index(("Page", "page.md"), ("Top", "../llms.txt"))
    origin.files["/sdk/page.md"] = "# Page\n\nNested.\n"
    origin.files["/cli/llms.txt"] = "# Run\n\nRuns it.\n\n# Stop\n\nStops it.\n\n# Wait\n\nWaits.\n"
    origin.publish({"call": "# Call\n\nCalls it.\n"}, "/api/")
    found = texts(site())
    assert found["/sdk/page"] == "# Page\n\nNested.\n"
    assert found["/cli/llms.txt?page=stop"] == "# Stop\n\nStops it.\n"
    assert "Calls it" in found["/api/call"]
    assert (origin.statuses("/llms.txt"), origin.statuses("/api/call.md")) == ([200], [])
    assert list(texts(site("/sdk/llms.txt"))) == ["/sdk/page"]


def test_nesting_is_bounded(origin, site, monkeypatch):
    for depth in range(12):
        origin.files["/n" * depth + "/llms.txt"] = index(("Page", "page.md"), ("More", "n/llms.txt"))
        origin.files["/n" * depth + "/page.md"] = "Text"
    snapshot, pages = collect(site())
    assert len(pages) == 9
    assert "past the limit of 8 levels" in snapshot.missing[0].reason
    monkeypatch.setattr(llms_txt, "MAX_NESTED_FILES", 1)
    assert len(texts(site())) == 2


def test_a_smaller_full_text_adds_only_what_the_main_one_lacks(origin, site):
    origin.files["/llms.txt"] = index(("All", "llms-full.txt"), ("CLI", "cli/llms.txt"))
    origin.files["/llms-full.txt"] = "# Intro\n\nThe library.\n\n# Run\n\nRuns it.\n"
    origin.files["/cli/llms.txt"] = "# Intro\n\nThe command.\n\n# Run\n\nRuns it.\n\n# Stop\n\nStops it.\n"
    assert [text.split("\n")[2] for text in texts(site()).values()] == [
        *("The library.", "Runs it.", "The command.", "Stops it.")
    ]


def test_an_llms_txt_that_lists_no_pages_is_itself_the_documentation(origin, site):
    origin.files["/llms.txt"] = "# Tool\n\n" + "Call it twice. " * 10 + "\n\n- [Code](https://git.test/tool)\n"
    assert "Call it twice" in texts(site())["/llms.txt?page=tool"]


def test_abridgements_are_left_alone(origin, site):
    origin.files["/llms.txt"] = index(("Short", "llms-small.txt"), ("All", "llms-full.txt"))
    origin.files["/llms-full.txt"] = "# Run\n\nRuns it.\n\n# Stop\n\nStops it.\n"
    assert len(texts(site())) == 2
    assert not origin.statuses("/llms-small.txt")


def test_a_configured_full_text_may_have_any_name(origin, site):
    origin.publish(FIVE, full_text=False)
    origin.files["/all.md"] = "".join(FIVE.values()) + "# Six\n\nSix.\n\n# Seven\n\nSeven.\n"
    source = site(full_text_url=f"{origin.url}/all.md")
    assert list(texts(source))[-3:] == ["/five", "/all.md?page=six", "/all.md?page=seven"]
    assert source.locate("/all.md?page=six", {}) == [f"{origin.url}/all.md?page=six"]


def test_the_index_beside_a_full_text_is_not_crawled(origin, site):
    origin.publish(FIVE)
    origin.files["/llms-full.txt"] = FIVE["one"] + FIVE["two"]
    assert list(texts(site("/llms-full.txt"))) == ["/one", "/two"]
    assert len(origin.log) == 2


def test_relative_links_start_at_the_final_address_of_the_index(origin, site):
    origin.files["/llms.txt"] = moved("/v2/llms.txt")
    origin.files["/v2/llms.txt"] = "- [Start](start.md)\n- [FAQ](../faq.md)\n- [API](/v2/api.md)\n"
    origin.files |= {"/v2/start.md": "Start", "/faq.md": "FAQ", "/v2/api.md": "API"}
    assert texts(site()) == {"/v2/start": "Start\n", "/faq": "FAQ\n", "/v2/api": "API\n"}
    Docshelf(f"site={origin.url}/llms.txt").ok("list_docs")
    for reference, text in {"start.md": "Start", "../faq.md": "FAQ", "/v2/api.md": "API"}.items():
        assert text in Docshelf(f"site={origin.url}/llms.txt").ok("read_doc", url=reference).text


def test_links_that_leave_out_the_sites_folder(origin, site):
    origin.files |= {"/ja/llms.txt": index(("頁", "/page.md")), "/ja/page.md": "日本語", "/page.md": "English"}
    assert texts(site("/ja/llms.txt")) == {"/ja/page": "日本語\n"}


def test_bad_pages_are_reported_and_only_they_are_retried(origin, site):
    origin.publish(FIVE, full_text=False)
    good = dict(origin.files)
    origin.files |= {"/one.md": Reply(status=404), "/two.md": Reply(status=403), "/three.md": Reply(status=500)}
    snapshot, pages = collect(site())
    assert [address for address, page in pages.items() if page.document.text] == ["/four", "/five"]
    assert len(pages) == 5
    outage, dead = snapshot.missing
    assert (outage.kind, outage.addresses) == ("unreachable", (f"{origin.url}/three",))
    assert (dead.kind, dead.addresses) == ("file", (f"{origin.url}/one", f"{origin.url}/two"))
    assert all(words in outage.reason + dead.reason for words in ("2 of 5 pages", "HTTP 404", "HTTP 403", "HTTP 500"))
    assert not site().check(snapshot, job()).changed

    origin.files, origin.log[:] = good, []
    assert site().check(snapshot, job()).changed
    assert not collect(site())[0].missing
    assert {hit.path for hit in origin.log if hit.status == 200} == {"/one.md", "/two.md", "/three.md"}


def test_only_what_the_full_text_lacks_is_fetched(origin, site):
    origin.publish(FIVE)
    origin.files["/llms-full.txt"] = origin.files["/llms-full.txt"].partition("# Five")[0]
    assert texts(site())["/five"] == FIVE["five"]
    assert [hit.path for hit in origin.log] == ["/llms.txt", "/llms-full.txt", "/five.md"]


def test_a_crawl_stops_at_its_limit_and_shows_progress(origin, site):
    origin.publish(FIVE, full_text=False)
    steps = []
    snapshot = site(site_pages=3).collect(Job(time.monotonic() + 30, 0, progress=lambda *step: steps.append(step)))
    assert sum(bool(page.document.text) for page in snapshot.pages) == 3
    assert "limits.site_pages" in snapshot.missing[0].reason
    assert steps[-1][:2] == (3, 3)


def test_a_crawl_gives_up_on_a_site_that_is_down(origin, site):
    origin.publish({f"p{n}": f"# P{n}\n" for n in range(200)}, full_text=False)
    origin.files |= {f"/p{n}.md": Reply(status=503, headers={"Retry-After": "0"}) for n in range(200)}
    snapshot, pages = collect(site())
    assert len(pages) == 200
    assert len(origin.log) < 60
    assert snapshot.missing[0].kind == "unreachable"


def test_a_crawl_that_runs_out_of_time_keeps_its_pages(origin, site):
    origin.publish(FIVE, full_text=False)
    origin.files["/one.md"] = Reply(FIVE["one"], delay=3)
    with pytest.raises(OutOfTime):
        site().collect(Job.lasting(1, 3600))
    assert [page.info.title for page in site().outline(job()).pages] == [name.title() for name in FIVE]
    assert read(site(), "two").page.document.text == FIVE["two"]
    assert origin.statuses("/two.md") == [200]


def test_an_unreachable_full_text_gives_titles_and_no_crawl(origin, site):
    origin.publish(FIVE)
    full, origin.files["/llms-full.txt"] = origin.files["/llms-full.txt"], Reply(status=500)
    snapshot, pages = collect(site())
    assert [page.document.text for page in pages.values()] == [""] * 5
    assert [(problem.part, problem.kind) for problem in snapshot.missing] == [("full-text", "unreachable")]
    assert not origin.statuses("/one.md")
    origin.files["/llms-full.txt"] = full
    assert site().check(snapshot, job()).changed


def test_a_check_revalidates_every_input(origin, site):
    origin.publish(FIVE, full_text=False)
    snapshot = collect(site())[0]
    origin.log.clear()
    assert not site().check(snapshot, job(0)).changed
    assert sorted(origin.statuses()) == [304] * 6 + [404]
    origin.files["/two.md"] += "More."
    assert site().check(snapshot, job(0)).changed


@pytest.mark.parametrize(
    "fault", [Reply(status=500), Reply(SHELL, headers={"Content-Type": "text/markdown"}), Reply("")]
)
def test_a_bad_answer_leaves_the_good_copy_marked_stale(fault, origin, site):
    origin.publish(FIVE)
    before, pages = collect(site())
    origin.files["*"] = fault
    check = site().check(before, job(0))
    assert (check.changed, bool(check.stale)) == (False, True)
    after, same = collect(site(), 0)
    assert (after.inputs, same, bool(after.stale)) == (before.inputs, pages, True)


def test_a_full_text_that_stays_missing_is_dropped(origin, site, monkeypatch):
    origin.publish(FIVE)
    before = collect(site())[0]
    del origin.files["/llms-full.txt"]
    assert site().check(before, job(0)).stale
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 2 * 86400)
    assert site().check(before, job()).changed
    after = collect(site())[0]
    assert (after.stale, after.missing, origin.statuses("/one.md")) == ("", [], [200])


def test_an_index_that_now_leads_to_a_web_page_is_gone(origin, site):
    origin.files |= {
        "/llms.txt": moved("/welcome"),
        "/welcome": "<html><body><h1>Hello</h1><p>New home</p></body></html>",
    }
    with pytest.raises(SourceError, match=f"is gone: it leads to the web page {origin.url}/welcome"):
        collect(site())


def test_a_moved_page_is_listed_once_at_its_final_address(origin, site):
    origin.files["/llms.txt"] = index(("Old", "old.md"), ("Twin", "twin.md"), ("Kept", "kept.md"))
    origin.files |= {"/old.md": moved("/new.md"), "/twin.md": moved("/kept.md"), "/new.md": "New", "/kept.md": "Kept"}
    assert texts(site()) == {"/new": "New\n", "/kept": "Kept\n"}


def test_other_hosts_are_left_out_until_they_are_allowed(origin, other_origin, site):
    host = other_origin.url.removeprefix("http://")
    origin.files["/llms.txt"] = index(("Here", "here.md"), ("There", f"{other_origin.url}/there.md"), ("Hop", "hop.md"))
    origin.files |= {"/here.md": "Here", "/hop.md": moved(f"{other_origin.url}/hopped.md")}
    other_origin.files |= {"/there.md": "There", "/hopped.md": "Hopped"}
    snapshot, pages = collect(site())
    assert list(pages) == ["/here", "/hop"]
    assert f'allow_hosts = ["{host}"]' in snapshot.missing[0].reason
    assert "allow_hosts" in snapshot.missing[1].reason
    assert not other_origin.log
    assert texts(site(allow_hosts=[host])) == {"/here": "Here\n", "/there": "There\n", "/hopped": "Hopped\n"}


def test_credentials_go_only_to_their_own_origin(origin, other_origin, site, monkeypatch):
    monkeypatch.setenv("DOCSHELF_SECRET_DOCS", "Bearer open-sesame")
    origin.files |= {"/llms.txt": index(("Hop", "hop.md")), "/hop.md": moved(f"{other_origin.url}/page.md")}
    other_origin.files["/page.md"] = "Text"
    source = site(headers_from_env={"Authorization": "DOCSHELF_SECRET_DOCS"}, allow_hosts=[other_origin.url])
    assert texts(source) == {"/page": "Text\n"}
    assert {hit.headers.get("Authorization") for hit in origin.log} == {"Bearer open-sesame"}
    assert {hit.headers.get("Authorization") for hit in other_origin.log} == {None}
    assert source.key != site().key == site(id="other").key
    assert "sesame" not in source.key + source.fingerprint()


def test_an_index_past_the_limit_is_refused(origin, site):
    origin.files["/llms.txt"] = "- [A](a.md)\n" * (llms_txt.MAX_LINKS + 1)
    with pytest.raises(SourceError, match="50,000 links"):
        collect(site())


@pytest.mark.parametrize("status", [404, 500])
def test_a_page_that_cannot_be_confirmed_is_named_and_the_source_is_not_stale(status, origin, site):
    origin.publish(FIVE, full_text=False)
    before = collect(site())[0]
    origin.files["/two.md"], since = Reply(status=status), time.time()
    assert site().check(before, job(0)).changed
    after, pages = collect(site(), 0)
    assert (after.stale, after.checked_at >= since, pages["/two"].document.text) == ("", True, FIVE["two"])
    assert f"stale copy of 1 page: {origin.url}/two.md answered HTTP {status}" in after.missing[0].reason
    assert site().check(after, job(0))[::2] == (False, "")

    origin.files["*"] = Reply(status=500)
    check = site().check(after, job(0))
    assert (check.changed, bool(check.stale)) == (False, True)
    del origin.files["*"]
    origin.publish(FIVE, full_text=False)
    assert site().check(after, job(0)).changed
    assert not collect(site(), 0)[0].missing


def test_pages_that_share_an_address_are_reported(origin, site):
    origin.files["/llms.txt"] = index(("G", "g.md"), ("Inner", "g/index.md"), ("G again", "g.md?utm_source=a#top"))
    origin.files |= {"/g.md": "Outer", "/g/index.md": "Inner"}
    snapshot, pages = collect(site())
    assert list(pages) == ["/g"]
    assert snapshot.missing[0].reason.startswith(f"Left out 1 page: {origin.url}/g/index.md has the address of")


def test_the_title_says_when_a_parent_folders_index_is_used(origin, site):
    origin.publish(FIVE)
    assert [collect(site(url))[0].title for url in ("/", "/nothing/")] == ["Test site", "Test site (from /llms.txt)"]


@pytest.mark.parametrize("part", ["/_llms/en/a/b/part.txt", "/_llms/en/part.md", "/sections/part.md", "/llms.txt/1"])
def test_an_index_hands_over_to_indexes_of_any_name(part, origin, site):
    origin.publish(FIVE, full_text=False)
    origin.files[part], origin.files["/llms.txt"] = origin.files["/llms.txt"], index(("Part", part))
    assert texts(site()).items() >= {f"/{name}": text for name, text in FIVE.items()}.items()


@pytest.mark.parametrize(
    ("part", "line"),
    [("/llms-full.txt/{}", "---\n\n[Next Page]({path})"), ("/llms-full-{}.txt", "> Weiter: {origin}{path}")],
)
def test_a_full_text_in_parts(part, line, origin, site):
    paths = ["/llms-full.txt", *(part.format(number) for number in range(1, 5))]
    for path, text, following in zip(paths, FIVE.values(), [*paths[1:], paths[1]], strict=True):
        origin.files[path] = f"{text}\n{line.format(path=following, origin=origin.url)}\n"
    snapshot, pages = collect(site("/llms-full.txt"))
    assert [page.document.text for page in pages.values()] == list(FIVE.values())
    origin.files[paths[3]] = origin.files[paths[3]].replace("About", "All about")
    assert site("/llms-full.txt").check(snapshot, job(0)).changed


def test_slips_in_the_links_of_an_index_are_mended(origin, site):
    one_slash = origin.url.replace("//", "/")
    origin.files["/llms.txt"] = index(
        ("A", f"{one_slash}/a.md"), ("B", "/b/.md"), ("C", "/c d & e.md"), ("Top", "/.md")
    )
    origin.files |= {"/a.md": "A", "/b.md": "B", "/c d & e.md": "C", "/index.md": "Top"}
    assert texts(site()) == {"/a": "A\n", "/b": "B\n", "/c%20d%20&%20e": "C\n", "/": "Top\n"}


@pytest.mark.parametrize(("configured", "used"), [("boats.test", "www.boats.test"), ("www.boats.test", "boats.test")])
def test_a_redirect_to_the_www_twin_is_followed(configured, used, origin, monkeypatch):
    def as_proxy(handler):
        _, _, host, path = handler.path.split("/", 3)
        files = {"llms.txt": index(("One", f"http://{configured}/one.md")), "one.md": FIVE["one"]}
        if host != used:
            handler.wfile.write(raw(301, headers={"Location": f"http://{used}/{path}"}))
        else:
            handler.wfile.write(raw(200 if path in files else 404, files.get(path, "").encode()))

    origin.files["*"] = as_proxy
    monkeypatch.setenv("http_proxy", origin.url)
    source = f"site=http://{configured}/llms.txt"
    assert f"http://{used}/one" in Docshelf(source).ok("search_docs", query="about one").text
    for reference in (f"http://{configured}/one", f"http://{used}/one", "one.md"):
        assert "About one" in Docshelf(source).ok("read_doc", url=reference).text


def test_a_pages_own_declaration_of_its_encoding(origin, site):
    page = '<!doctype html><meta charset="Shift_JIS"><main><h1>港</h1><p>船は十時に出ます。</p></main>'
    origin.files |= {"/llms.txt": index(("Port", "/port.html")), "/port.html": page.encode("shift_jis")}
    assert texts(site()) == {"/port.html": "# 港\n\n船は十時に出ます。\n"}


def test_the_names_of_a_sites_product(site):
    assert site("https://docs.ferry.test/llms.txt", aliases=["Boats"], package="npm:oars").product_names == (
        "boats",
        "oars",
        "ferry",
    )
    assert site("https://pages.test/ferry/llms.txt").product_names == site().product_names == ()


API = {
    "openapi": "3.0.0",
    "info": {"title": "Ferry API", "version": "1"},
    "paths": {
        "/trips": {"post": {"operationId": "bookTrip", "summary": "Book a trip", "description": "Reserves a cabin."}}
    },
}


@pytest.mark.parametrize("url", ["/api/openapi.json", "/v3/api-docs", "/llms.txt"])
def test_an_openapi_document_gives_a_page_for_each_operation(url, origin):
    document = Reply(json.dumps(API), headers={"Content-Type": "application/json"})
    origin.files = {url: document}
    if url == "/llms.txt":
        origin.files = {url: index(("API", "/api.json")), "/api.json": document}
    source = f"site={origin.url}{url}"
    first = Docshelf(source).ok("search_docs", query="bookTrip").data["results"][0]
    assert "?page=" in first["url"]
    for reference in (first["url"], first["path"]):
        assert "Reserves a cabin" in Docshelf(source).ok("read_doc", url=reference).text


@pytest.mark.parametrize("url", ["/llms.txt", "/llms-full.txt", "/care.rst.txt"])
def test_restructured_text_is_converted(url, origin, site):
    text = ".. _care:\n\nCare\n====\n\nHull\n~~~~\n\n.. code-block:: python\n\n   scrape()\n"
    origin.files = {"/llms.txt": index(("Care", "/care.rst.txt")), "/care.rst.txt": text, "/llms-full.txt": text}
    assert list(texts(site(url)).values()) == ["# Care\n\n## Hull\n\n```python\nscrape()\n```\n"]
