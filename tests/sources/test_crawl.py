"""Sites without an llms.txt."""

import gzip
import ssl
import time
import zlib

import pytest
import trustme

from docshelf_core.errors import SourceError
from docshelf_core.fetch import access, transport
from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.settings import Settings
from docshelf_core.sources.site import crawler, inputs
from docshelf_core.sources.site.discovery.editions import other_editions
from docshelf_core.sources.site.probe import find_documentation
from docshelf_core.store.opening import open_stores
from tests.fetch.faults import in_turn, raw, redirect
from tests.harness import Docshelf
from tests.origin import Origin, Reply
from tests.sources.reading import collect, index, job, texts

SHELL = "<!doctype html><title>Docs</title><div id=root></div><script src=a.js></script>"


def page(title, *links, body=""):
    menu = "".join(f'<a href="{link}">Link</a>' for link in links)
    return f"<!doctype html><nav>{menu}</nav><main><h1>{title}</h1><p>All about {title}.</p>{body}</main>"


def sitemap(origin, dates, root="urlset", item="url"):
    items = "".join(
        f"<{item}><loc>{origin.url}{path}</loc><lastmod>{date}</lastmod></{item}>" for path, date in dates.items()
    )
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'


def asked(origin):
    return {hit.path for hit in origin.log}


@pytest.fixture
def docs(origin):
    origin.files |= {
        "/docs/": page("Home", "boats.html", "ports/", "/blog/post.html", "logo.png", "mailto:a@b.test", "#top"),
        "/docs/boats.html": page("Boats", "./", "index.html", "ports/?sort=1"),
        "/docs/ports/": page("Ports", "north.html#quay"),
        "/docs/ports/north.html": page("North"),
        "/blog/post.html": page("Post"),
    }
    return ["/docs/", "/docs/boats.html", "/docs/ports/", "/docs/ports/north.html"]


def test_links_are_followed_under_the_address(docs, origin, site):
    snapshot, pages = collect(site("/docs/"))
    assert list(pages) == docs
    assert pages["/docs/ports/north.html"].document.text == "# North\n\nAll about North.\n"
    assert (pages["/docs/ports/north.html"].info.section, snapshot.title, snapshot.missing) == ("Ports", "Home", [])
    assert [origin.statuses(path) for path in docs] == [[200]] * 4
    assert not asked(origin) & {"/blog/post.html", "/docs/logo.png", "/docs/boats.md"}


def test_a_crawled_site_through_the_tools(docs, origin, monkeypatch):
    source = f"site={origin.url}/docs/"
    assert f"{origin.url}/docs/ports/north.html" in Docshelf(source).ok("search_docs", query="north").text
    origin.log.clear()
    assert "All about Boats" in Docshelf(source).ok("read_doc", url="boats").text
    assert origin.log == []
    origin.files |= {"/docs/ports/": page("Ports", "south.html"), "/docs/ports/south.html": page("South")}
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    assert [each["title"] for each in Docshelf(source).ok("list_docs", source="site").data["pages"]] == [
        "Home",
        "Boats",
        "Ports",
        "South",
    ]


def test_an_llms_txt_above_that_is_about_something_else_is_passed_over(docs, origin, site):
    origin.files["/llms.txt"] = index(("Prices", "/prices.md"))
    assert list(texts(site("/docs/"))) == docs


def test_an_llms_txt_that_cannot_be_used_is_named(docs, origin, other_origin, site):
    origin.files["/docs/llms.txt"] = redirect(other_origin.url + "/llms.txt")
    snapshot, pages = collect(site("/docs/"))
    assert (list(pages), "allow_hosts" in snapshot.missing[0].reason) == (docs, True)


def test_an_llms_txt_above_serves_a_folder_that_cannot_be_crawled(origin, site):
    origin.publish({"a": "# A\n"})
    origin.files["/app/"] = SHELL
    assert list(texts(site("/app/"))) == ["/a"]


def test_a_site_that_gains_an_llms_txt_uses_it(docs, origin, site):
    snapshot = collect(site("/docs/"))[0]
    assert site("/docs/").check(snapshot, job(0))[::2] == (False, "")
    origin.publish({"boats": "# Boats\n"}, "/docs/")
    assert site("/docs/").check(snapshot, job(0)).changed


@pytest.mark.parametrize("url", ["/docs", "/docs/boats.html", "/docs/intro", "/old/"])
def test_the_address_may_be_a_page_or_a_redirect(url, docs, origin, site):
    origin.files |= {"/docs": redirect("/docs/"), "/old/": redirect("/docs/"), "/docs/intro": page("Intro", "./")}
    assert set(texts(site(url))) - {"/docs/intro"} == set(docs)


def test_sitemaps_bring_pages_that_no_link_leads_to(docs, origin, site):
    origin.files |= {
        "/robots.txt": f"Sitemap: {origin.url}/maps/sitemap-index.xml",
        "/maps/sitemap-index.xml": sitemap(origin, {"/maps/sitemap-0.xml.gz": ""}, "sitemapindex", "sitemap"),
        "/maps/sitemap-0.xml.gz": gzip.compress(sitemap(origin, {"/docs/lone": "", "/blog/post.html": ""}).encode()),
        "/docs/lone": page("Lone"),
    }
    assert set(texts(site("/docs/"))) == {*docs, "/docs/lone"}
    assert "Lone" in [each.info.title for each in site("/docs/").outline(job()).pages]


@pytest.mark.parametrize("answer", [SHELL, '<!DOCTYPE a [<!ENTITY b "c">]><urlset>&b;</urlset>', b"\x1f\x8bcut", ""])
def test_a_bad_sitemap_or_inventory_is_passed_over(answer, docs, origin, site):
    origin.files |= dict.fromkeys(["/docs/sitemap.xml", "/docs/objects.inv", "/robots.txt"], answer)
    assert list(texts(site("/docs/"))) == docs


def test_a_sitemaps_dates_decide_which_pages_are_asked(docs, origin, site, monkeypatch):
    dates = dict.fromkeys(docs, "2024-01-01") | {"/docs/ports/": time.strftime("%Y-%m-%d", time.gmtime())}
    origin.files["/docs/sitemap.xml"] = sitemap(origin, dates)
    snapshot, began = collect(site("/docs/"))[0], time.time()
    origin.log.clear()
    check = site("/docs/").check(snapshot, job(0))
    assert (check.changed, check.checked_at >= began) == (False, True)
    assert asked(origin) & set(docs) == {"/docs/", "/docs/ports/"}

    origin.files["/docs/sitemap.xml"] = sitemap(origin, dates | {"/docs/boats.html": "2024-01-02T10:00:00Z"})
    origin.files |= {
        "/docs/boats.html": page("Boats", body="Pelican"),
        "/docs/ports/north.html": page("North", body="Otter"),
    }
    assert site("/docs/").check(snapshot, job(0)).changed
    snapshot, pages = collect(site("/docs/"), 0)
    assert "Pelican" in pages["/docs/boats.html"].document.text
    assert "Otter" not in pages["/docs/ports/north.html"].document.text
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 8 * 86400)
    assert site("/docs/").check(snapshot, job(0)).changed


def test_each_inventory_entry_is_a_symbol(docs, origin, site):
    entries = "ferry.sail py:function 1 api.html#$ -\nhigh tide std:term -1 boats.html#term-tide -\n"
    entries += "genindex std:label -1 genindex.html Index\n"
    header = b"# Sphinx inventory version 2\n# Project: Ferry\n# Version: 1\n# Compressed.\n"
    api = '<dl><dt id="ferry.sail">ferry.sail(port)</dt><dd><p>Leaves the quay.</p></dd></dl>'
    origin.files |= {
        "/docs/objects.inv": header + zlib.compress(entries.encode()),
        "/docs/api.html": page("API", body=api),
    }
    snapshot = collect(site("/docs/"))[0]
    assert [symbol[:5] for symbol in snapshot.symbols] == [
        ("ferry.sail", f"{origin.url}/docs/api.html", "ferry.sail", "function", "ferry.sail(port)"),
        ("high tide", f"{origin.url}/docs/boats.html", "term-tide", "term", ""),
    ]
    assert snapshot.title == "Ferry"
    assert "Leaves the quay" in Docshelf(f"site={origin.url}/docs/").ok("read_doc", url="api.html#ferry.sail").text


def test_robots_txt_is_obeyed(docs, origin, site):
    origin.files["/robots.txt"] = "User-agent: *\nDisallow: /\n\nUser-agent: docshelf\nDisallow: /*/ports/\n"
    snapshot, pages = collect(site("/docs/"))
    assert list(pages) == docs[:2]
    assert "robots.txt" in snapshot.missing[0].reason
    with pytest.raises(SourceError, match=r"robots\.txt"):
        site("/docs/").live(f"{origin.url}/docs/ports/", Unlisted(snapshot), job())
    with pytest.raises(SourceError, match=r"robots\.txt does not allow"):
        collect(site("/docs/ports/"))
    assert not origin.statuses("/docs/ports/")


class Unlisted:
    def __init__(self, snapshot):
        self.routes = snapshot.routes

    def find(self, address):
        return None


def test_nothing_is_crawled_while_robots_txt_cannot_be_read(docs, origin, site):
    origin.files["/robots.txt"] = Reply(status=503)
    with pytest.raises(SourceError, match=r"robots\.txt answered HTTP 503"):
        collect(site("/docs/"))
    assert not asked(origin) & set(docs)


def test_crawl_delay_and_retry_after_are_waited_for(docs, origin, site):
    origin.files["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.05\n"
    origin.files["/docs/boats.html"] = in_turn(raw(429, headers={"Retry-After": "1"}), raw(body=page("Boats").encode()))
    began = time.monotonic()
    assert list(texts(site("/docs/"))) == docs
    assert time.monotonic() - began > 1 + 4 * 0.05


def test_generated_listings_and_other_editions_are_left_out(docs, origin, site):
    generated = ["genindex.html", "search.html", "_modules/a.html", "py-modindex.html", "print.html", "page/2/"]
    editions = ["fr/", "v1/", "next/boats.html"]
    origin.files |= {f"/docs/{path}": page(f"Other {path}", "boats.html") for path in [*generated, *editions]}
    origin.files["/docs/v1/boats.html"] = page("Old boats")
    origin.files["/docs/ports/north.html"] = page("North", *(f"../{path}" for path in [*generated, *editions]))
    snapshot, pages = collect(site("/docs/"))
    assert list(pages) == docs
    assert "fr/, next/, v1/" in snapshot.missing[0].reason
    assert not asked(origin) & {f"/docs/{path}" for path in [*generated, "fr/", "v1/boats.html"]}


@pytest.mark.parametrize(
    ("paths", "start", "others"),
    [
        ("en/stable en/stable/a en/2.0/b de/stable/a", "en/stable", "de/ en/2.0/"),
        ("v1/a v2/b v10/c", "", "v1/ v2/"),
        ("latest/a stable/a 3.1/a", "", "3.1/ latest/"),
        ("a b ja/c pt-br/a it/a", "", "it/ ja/ pt-br/"),
        ("a b dev/contributing api api/v1 api/v1/users it/laptops v2.html", "", ""),
        ("releases releases/1.1 releases/1.2/notes releases/1.3/notes", "", ""),
        ("de/a de/b", "", ""),
    ],
)
def test_which_folders_are_other_editions(paths, start, others):
    assert other_editions({"", *paths.split()}, start, is_final=True) == others.split()


def test_endless_sites_end(origin, site, monkeypatch):
    def endless(handler):
        path, _, query = handler.path.partition("?")
        last = path.rstrip("/").rpartition("/")[2]
        following = f"../{int(last) + 1}/" if last.isdigit() else "deeper/"
        links = ["/calendar/2030/", "/step/1/", "/maze/"] if path == "/" else [following, f"?n={query}1"]
        handler.wfile.write(raw(body=page(path, *links).encode()) if path.endswith("/") else raw(404))

    origin.files["*"] = endless
    monkeypatch.setattr(crawler, "MAX_DEPTH", 6)
    snapshot, pages = collect(site("/"))
    assert {path for path in pages if "step" not in path} == {
        "/",
        "/calendar/2030/",
        "/maze/",
        "/maze/deeper/",
        "/maze/deeper/deeper/",
    }
    assert len(pages) == 11
    assert "more than 6 links deep" in snapshot.missing[0].reason
    assert len(texts(site("/", site_pages=3))) == 3


def test_a_crawl_past_its_time_keeps_what_it_has_and_goes_on_later(docs, origin, site, monkeypatch):
    origin.files["/docs/ports/"] = Reply(origin.files["/docs/ports/"], delay=1)
    with monkeypatch.context() as patch:
        patch.setattr(inputs, "MAX_SECONDS", 1)
        snapshot, pages = collect(site("/docs/"))
    assert (len(pages) < 4, snapshot.missing[0].kind) == (True, "unreachable")
    assert site("/docs/").check(snapshot, job()).changed
    assert list(texts(site("/docs/"))) == docs


def test_dead_links_and_duplicates_are_no_pages(docs, origin, site):
    origin.files["/docs/ports/north.html"] = page("North", "gone.html", "copy.html", "moved.html", "out.html")
    origin.files["/docs/ports/copy.html"] = page("Boats")
    origin.files |= {
        "/docs/ports/moved.html": redirect("../boats.html"),
        "/docs/ports/out.html": redirect("/blog/post.html"),
    }
    snapshot, pages = collect(site("/docs/"))
    assert list(pages) == docs
    assert [(each.kind, each.addresses) for each in snapshot.missing] == [
        ("file", (f"{origin.url}/docs/ports/gone.html",))
    ]


@pytest.mark.parametrize("shell", [SHELL, SHELL + '<nav><a href="/a">A</a></nav>'])
def test_a_site_that_needs_javascript_is_told_so(shell, origin, site):
    origin.files["*"] = shell
    with pytest.raises(SourceError, match="without JavaScript"):
        collect(site("/"))


def test_a_front_page_that_is_only_a_menu_still_leads_on(docs, origin, site):
    origin.files["/docs/"] = '<!doctype html><nav><a href="boats.html">Boats</a></nav>'
    assert list(texts(site("/docs/"))) == docs[1:]


@pytest.mark.parametrize("outage", [Reply(status=503), SHELL, "<!doctype html><h1>Maintenance</h1><p>Back soon.</p>"])
def test_an_outage_leaves_a_crawled_site_whole(outage, docs, origin, site):
    before, pages = collect(site("/docs/"))
    origin.files["*"] = outage
    check = site("/docs/").check(before, job(0))
    assert (check.changed, bool(check.stale)) == (False, True)
    assert collect(site("/docs/"), 0)[1] == pages


def test_the_probe_finds_an_llms_txt_or_a_site_on_public_https_only(docs, origin, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    def probe(path):
        return find_documentation(secure.url + path, PageCache(open_stores(Settings.load()), Fetcher()), job())

    with Origin(origin.files | {"/app/": SHELL, "/plain/": redirect(origin.url + "/docs/")}, tls=context) as secure:
        listing = secure.publish({"a": "# A\n"}, "/listed/")
        assert (probe("/docs/"), secure.log) == (None, [])
        for module in (access, transport):
            monkeypatch.setattr(module, "is_private_host", lambda _: False)
        assert [probe(path) for path in ("/docs/#top", "/listed/")] == [secure.url + "/docs/", listing]
        assert [probe(path) for path in ("/app/", "/plain/", "/blog/post.html", "/nothing/")] == [None] * 4
    assert origin.log == []
