"""Finding one page of a site and reading it from its origin."""

from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.errors import BadInput, SourceError
from docshelf_core.sources.site.spec import SiteSpec
from docshelf_core.sources.site.urls import SiteUrls
from tests.origin import Reply
from tests.sources.reading import OnePage, collect, index, job, read, texts

URLS = SiteUrls(SiteSpec(url="https://a.test/docs/sdk/llms.txt", fold_case=True), {})
ARTICLE = (
    "<!doctype html><title>Boats | Site</title><nav>Menu</nav><main><article><h1>Boats</h1>"
    "<h2 id='_my_own_'>Sails<a href='#_my_own_'>¶</a></h2><p>Hoist <a href='rope.html'>it</a>.</p>"
    "<p hidden>Orders</p><p style='display:none'>Orders</p><!-- Orders -->"
    "<pre><code class='language-py'>up()</code></pre></article></main><footer>Legal</footer>"
)


@pytest.mark.parametrize(
    "reference",
    [
        *("https://a.test/docs/sdk/maps/pin", "http://a.test/docs/sdk/maps/pin.md", "a.test/docs/sdk/maps/pin.html"),
        *("HTTPS://A.TEST:443/Docs/SDK/Maps/Pin.MD", "//a.test/docs/sdk/maps/pin/", "/docs/sdk/maps/pin?page=x&y=1"),
        *("/sdk/maps/pin", "docs/sdk/maps/pin", "maps/pin", "./maps/x/../pin", " /docs//sdk/%6Daps/pin "),
    ],
)
def test_reference_forms(reference):
    assert URLS.key(URLS.locate(reference)[0]) == "a.test/docs/sdk/maps/pin"


@pytest.mark.parametrize(
    "reference",
    [
        *("https://b.test/docs/sdk/a", "b.test/docs/a", "//b.test/docs/a", "https://a.test.b.test/a", "http://["),
        *("https://a.test:8443/a", "a.test:8443/a", "https://me:pw@a.test/a", "https://a.test@b.test/a"),
        *("ftp://a.test/a", "file:///docs/sdk/a", "folder://docs/a", "/docs/a%00", "/docs/..\\a"),
    ],
)
def test_references_to_anywhere_else(reference):
    assert URLS.locate(reference) == []


def test_letter_case_counts_unless_it_is_folded():
    assert SiteUrls(SiteSpec(url="https://a.test/llms.txt"), {}).locate("/useRouter") == ["https://a.test/useRouter"]


@given(
    st.lists(st.text("abé日_- ", min_size=1).map(lambda name: f"x{name}x"), min_size=1, max_size=4),
    st.sampled_from(["https://a.test/docs/sdk/", "http://A.test//docs/sdk/", "a.test/docs/sdk/", "/sdk/", ""]),
    st.sampled_from(["", ".md", ".html", "/", "/index.md", "?a=1"]),
    st.sampled_from([str, str.upper, lambda path: "".join(f"%{byte:02x}" for byte in path.encode())]),
)
def test_every_spelling_gives_one_page(folders, start, ending, spell):
    address = URLS.locate(start + "/".join(map(spell, folders)) + ending)[0]
    assert URLS.key(address) == "a.test/docs/sdk/" + "/".join(folders)
    assert URLS.locate(address)[0] == address


@given(st.lists(st.sampled_from([*"/.:@?%\\[ \ud800", "..", "%2e", "%ff", "a.test", "b.test", "https://", "docs"])))
def test_no_reference_leaves_the_site(scraps):
    for address in URLS.locate("".join(scraps)):
        assert urlsplit(address)[:2] == ("https", "a.test")
        assert ".." not in urlsplit(address).path.split("/")


@pytest.mark.parametrize("file", ["/boats.md", "/boats/index.md"])
def test_markdown_forms_come_before_html(file, origin, site):
    origin.files |= {file: "# Boats\n\nMarkdown.\n", "/boats": ARTICLE}
    assert read(site(), "/boats").page.document.text == "# Boats\n\nMarkdown.\n"
    assert not origin.statuses("/boats")


def test_a_page_that_exists_only_as_html(origin, site):
    origin.files |= {"/llms.txt": index(("Boats", "/boats.html")), "/boats.html": ARTICLE}
    expected = f"# Boats\n\n## Sails\n\nHoist [it]({origin.url}/rope.html).\n\n```py\nup()\n```\n"
    assert texts(site()) == {"/boats.html": expected}
    document = read(site(), "/boats.html").page.document
    assert document.text == expected
    assert document.headings[1].anchor == "_my_own_"


def test_the_pack_is_better_than_html(origin, site):
    origin.publish({"boats": "# Boats\n\nPacked.\n"})
    listed, document = collect(site())[1]["/boats"]
    assert site().live(listed.url, OnePage(listed, document), job()).page.info == listed
    origin.files = {"/other": ARTICLE}
    other = listed._replace(url=f"{origin.url}/other", upstream=f"{origin.url}/other.md")
    assert site().live(other.url, OnePage(other, document), job()) is None
    assert not origin.statuses("/other")


@pytest.mark.parametrize("label", ["text/html", "text/markdown"])
@pytest.mark.parametrize(
    "answer",
    [
        "<!doctype html><title>Docs</title><div id=root></div><script src=a.js></script>",
        "<html><body><nav>Home Docs</nav><div>Loading…</div><noscript>Turn scripts on</noscript><footer>Us</footer>",
        "<html><title>Page Not Found | Site</title><main><h1>Oops</h1><p>We looked everywhere.</p></main>",
        "<html><main><h1>Welcome</h1><p>The front page, whatever the address.</p></main>",
        "# Page Not Found\n\nTry the search.\n",
    ],
)
def test_shells_and_soft_404s_are_not_pages(answer, label, origin, site):
    origin.files["*"] = Reply(answer, headers={"Content-Type": label})
    with pytest.raises(SourceError, match="Not a documentation page") as raised:
        read(site(), "/missing.md")
    assert raised.value.kind == "file"


def test_a_shell_does_not_replace_a_good_page(origin, site):
    origin.files["/page.md"] = "Good"
    read(site(), "/page")
    origin.files["/page.md"] = "<!doctype html><div id=root></div>"
    live = read(site(), "/page", fresh_seconds=0)
    assert live.page.document.text == "Good\n"
    assert "Not a documentation page" in live.stale


def test_a_missing_page_says_404(site):
    with pytest.raises(SourceError, match=r"missing\.md.*404|404.*missing\.md"):
        read(site(), "/missing")


@pytest.mark.parametrize(
    "stub", ['<meta http-equiv="Refresh" content="0; URL=\'{}\'">', "<script>location.replace('{}')</script>"]
)
def test_a_redirect_by_the_browser_is_followed_within_limits(stub, origin, other_origin, site):
    stubs = {"/old": "/new.md", "/ping": "/pong", "/pong": "/ping", "/away": f"{other_origin.url}/a"}
    origin.files = {path: "<!doctype html>" + stub.format(target) for path, target in stubs.items()}
    origin.files["/new.md"] = "# New\n"
    assert read(site(), "/old").page.info.url == f"{origin.url}/new"
    with pytest.raises(SourceError, match="redirect"):
        read(site(), "/ping")
    with pytest.raises(SourceError, match="allow_hosts"):
        read(site(), "/away")
    assert not other_origin.log


def test_the_declared_charset_or_else_utf_8(origin, site):
    origin.files["/arrows.md"] = "a → 日本".encode()
    origin.files["/latin.md"] = Reply(
        "café".encode("latin-1"), headers={"Content-Type": "text/markdown; charset=latin-1"}
    )
    assert [read(site(), name).page.document.text for name in ("arrows", "latin")] == ["a → 日本\n", "café\n"]


def test_a_listed_code_file_stays_code(origin, site):
    origin.files["/app.py"] = Reply("import a\n# <!-- b -->\n", headers={"Content-Type": "text/plain"})
    assert read(site(), "app.py").page.document.text == "```py\nimport a\n# <!-- b -->\n```\n"


def test_the_index_can_be_read_and_the_full_text_cannot(origin, site):
    origin.publish({"a": "# A\n"})
    assert f"[A]({origin.url}/a)" in read(site(), "llms.txt").page.document.text
    assert read(site(), "llms-full.txt?page=a") is None
    with pytest.raises(BadInput, match="search_docs"):
        read(site(), "llms-full.txt")


def test_credentials_open_only_the_sources_own_pages(origin, site, monkeypatch):
    monkeypatch.setenv("DOCSHELF_SECRET_DOCS", "key")
    origin.files |= {"/docs/a.md": "Docs", "/admin.md": "Private", "/docs-admin.md": "Private"}
    source = site("/docs/llms.txt", headers_from_env={"X-Key": "DOCSHELF_SECRET_DOCS"})
    assert read(source, "a").page.document.text == "Docs\n"
    for reference in (f"{origin.url}/admin", f"{origin.url}/docs-admin", "../admin", "%2e%2e/admin"):
        with pytest.raises(BadInput, match="private"):
            read(source, reference)
    assert len(origin.log) == 1


MEANING = "The bucket does not exist. Create it first, and then send the request again."


@pytest.mark.parametrize(
    ("path", "answer", "is_page"),
    [
        ("/bucket.md", f"# Error 404\n\n{MEANING}\n", True),
        ("/errors/404.md", "# 404 Not Found\n\nNo such id.\n", True),
        ("/errors/not-found", f"<html><main><h1>Not Found</h1><p>{MEANING}</p></main>", True),
        ("/bucket.md", "# 404\n\nNothing here.\n", False),
        ("/bucket.md", "# 404\n\nThe page that you asked for is not here, so try the search.\n", False),
        ("/404.md", "# 404\n\nNothing here.\n", False),
    ],
)
def test_a_page_about_404_is_told_from_an_error_page(path, answer, is_page, origin, site):
    origin.files |= {"/llms.txt": index(("Errors", path)), path: answer}
    snapshot, pages = collect(site())
    assert [bool(page.document.text) for page in pages.values()] == [is_page]
    assert bool(snapshot.missing) != is_page


def test_a_404_text_that_any_address_gives_is_no_page(origin, site):
    origin.files["*"] = f"# Error 404\n\n{MEANING}\n"
    with pytest.raises(SourceError, match="Not a documentation page"):
        read(site(), "/bucket.md")


@pytest.mark.parametrize(("path", "answer"), [("/boats.md", "# Boats\n"), ("/boats", ARTICLE)])
def test_a_removed_page_says_so(path, answer, origin, site):
    origin.files |= {"/llms.txt": index(("Boats", path)), path: answer}
    listed, document = collect(site())[1]["/boats"]
    del origin.files[path]
    assert "now answers HTTP 404" in site().live(listed.url, OnePage(listed, document), job(0)).stale
    assert "now answers HTTP 404" in read(site(), "/boats", fresh_seconds=0).stale
