"""The page at /, in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from docshelf.web.rendering import rendered
from tests import needs
from tests.harness import write_folder
from tests.origin import Reply
from tests.serving import Server
from tests.web.conftest import PAGES, TOKEN, set_limits

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--no-proxy-server"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = needs.program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the page's policy, or a request to another server."""
    problems, hosts = [], set()
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script("delete URL.parse")  # Safari lacks it before version 18.
        page.on("pageerror", problems.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
        page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        yield page
    assert (problems, len(hosts)) == ([], 1)


def test_search_and_read_by_keyboard(page, site):
    with Server("--source", site) as server:
        page.goto(server.ready().url)
        expect(page.locator("#sources")).to_contain_text("2 pages · checked just now")
        page.keyboard.press("/")
        page.keyboard.type("buy a ticket\n")
        expect(page.locator("#hits")).to_contain_text("Buy a ticket on board.")
        for_agents = server.http.get("/tools/search_docs?query=buy a ticket").json()["text"]
        assert page.locator("#answer").text_content() == for_agents
        assert page.title() == "buy a ticket · docshelf"
        for key in ["Tab"] * 3 + ["Enter"]:  # past the source and the button, to the page's title
            page.keyboard.press(key)
        expect(page.locator("#reader-title")).to_be_focused()
        expect(page.locator("#document")).not_to_contain_text("leaves at dawn")
        page.get_by_role("link", name="Whole page").press("Enter")
        expect(page.locator("#document")).to_contain_text("leaves at dawn")
        page.get_by_role("link", name="Back").press("Enter")
        expect(page.locator("#hits")).to_be_visible()


def test_it_asks_for_the_token_and_shows_how_to_connect(page, folder):
    with Server("--source", folder, DOCSHELF_TOKEN=TOKEN) as server:
        page.goto(f"{server.url}/#q=train")
        expect(page.locator("#token")).to_be_focused()
        page.get_by_label("Codex").check()
        expect(page.locator("#snippet")).to_contain_text(f'url = "{server.url}/mcp?output=text"')
        expect(page.locator("#snippet")).to_contain_text("bearer_token_env_var")
        page.locator("#token").press_sequentially("wröng\n")
        expect(page.get_by_role("alert")).to_contain_text("not this server’s token")
        page.locator("#token").press_sequentially(f"{TOKEN}\n")
        expect(page.locator("#hits")).to_contain_text("leaves at noon")
        page.reload()
        expect(page.locator("#hits")).to_contain_text("leaves at noon")
        assert TOKEN not in page.url + page.content() and str(folder) not in page.content()


def test_recent_changes_and_a_failing_source(page, site, origin, other_origin):
    options = "--source", site, "--source", f"gone={other_origin.url}/llms.txt"
    with Server(*options, DOCSHELF_FRESH_SECONDS="0") as server:
        server.ready().http.get("/tools/search_docs?query=ferry")
        origin.publish(
            {"guide/ferries": PAGES["guide/ferries"].replace("on board", "ashore"), "buses": "# Buses\n\nNew."}
        )
        page.goto(server.url)
        changes = page.locator("#changes li")
        expect(changes).to_have_count(3)
        for title, kind in [("Buses", "added"), ("Trains", "removed"), ("Ferries", "edited")]:
            expect(changes.filter(has_text=title)).to_contain_text(kind)
        expect(page.locator("#sources li").filter(has_text="gone")).to_contain_text("404")
        changes.get_by_role("link", name="Ferries").click()
        expect(page.locator("#document")).to_contain_text("ashore")


def test_docs_text_stays_text(page, other_origin):
    away = other_origin.url
    text = (
        f"# `<img src=x onerror=alert(1)>` markup\n\nA `List<String>` of markup. ![A chart]({away}/chart.png)\n\n"
        f'<a id="query" href="javascript:alert(1)" onclick="alert(1)">Script link</a> <img src="{away}/a.png">\n\n'
        f"<script>document.title = 'ran'</script>\n\n[Away]({away}/page) and [Other](other.md)\n"
    )
    folder = write_folder({"markup.md": text, "other.md": "# Other page\n\nReached by a link."})
    with Server("--source", folder) as server:
        assert "script-src 'self';" in page.goto(f"{server.url}/#q=markup").headers["content-security-policy"]
        page.get_by_role("link", name="<img src=x onerror=alert(1)> markup").first.click()
        document = page.locator("#document")
        expect(document.get_by_role("link", name="Away")).to_have_attribute("target", "_blank")
        assert document.locator("script, [src], [id], [onclick], [href^=javascript]").count() == 0
        document.get_by_role("link", name="Other").click()
        expect(document).to_contain_text("Reached by a link.")
        assert (page.title(), other_origin.log) == ("Other page · docshelf", [])


def test_on_a_phone_and_in_the_dark(page):
    wide = "# Wide\n\n```\n" + "x" * 300 + "\n```\n\n" + "|column" * 30 + "\n" + "|-" * 30 + "\n\n" + "y" * 300
    with Server("--source", write_folder({"wide.md": wide})) as server:
        page.set_viewport_size({"width": 360, "height": 700})
        for place, shown in [("", "#snippet"), ("q=wide", "#hits li"), ("read=wide.md", "#document table")]:
            page.goto(f"{server.url}/#{place}")
            expect(page.locator(shown)).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).not_to_have_css("background-color", light)


def test_the_sidebar_follows_edits_and_failures_without_a_reload(page, folder, origin, site):
    with Server("--source", folder, "--source", site, DOCSHELF_FRESH_SECONDS="0") as server:
        page.goto(server.ready().url)
        expect(page.locator("#changes")).to_contain_text("None seen")
        write_folder({f"new-{number}.md": f"# New {number}" for number in range(20)})
        write_folder({"guide/trains.md": "# Trains\n\nThe train leaves at midnight.\n"})
        origin.files["*"] = Reply("Down", 503)
        expect(page.locator("#changes")).to_contain_text("21 changes")
        expect(page.locator("#sources li").filter(has_text="site")).to_contain_text("stale")
        expect(page.locator("#changes li")).to_have_count(12)
        page.get_by_role("button", name="Show more").click()
        expect(page.locator("#changes li")).to_have_count(21)
        page.get_by_role("link", name="diff").click()
        expect(page.locator("#difference-list .added")).to_have_text("+The train leaves at midnight.")


def test_a_link_that_cannot_be_read_leaves_the_page_and_says_so(page, origin):
    text = "# Start\n\n" + "Words.\n\n" * 200 + "[Sign in](/login) and [a lost section](/start#nowhere)\n"
    with Server("--source", origin.publish({"start": text})) as server:
        page.goto(f"{server.url}/#read=start")
        expect(page.locator("#reader-title")).to_be_in_viewport()
        page.get_by_role("link", name="Sign in").click()
        expect(page.get_by_role("alert")).to_be_in_viewport()
        expect(page.get_by_role("link", name="new tab")).to_have_attribute("href", f"{origin.url}/login")
        expect(page.get_by_role("link", name="Sign in")).to_be_in_viewport()
        page.get_by_role("button", name="Dismiss").click()
        page.get_by_role("link", name="a lost section").click()
        expect(page.locator("#reader-notes")).to_contain_text("no section #nowhere")


def test_back_and_reload_keep_the_position_and_the_focus(page):
    text = "# Start\n\n" + "Words.\n\n" * 200 + "[Onward](other.md)\n"
    with Server("--source", write_folder({"start.md": text, "other.md": "# Other"})) as server:
        page.goto(f"{server.url}/#read=start.md")
        onward = page.get_by_role("link", name="Onward")
        onward.click()
        expect(page.locator("#reader-title")).to_have_text("Other")
        for move in (page.go_back, page.reload):
            move()
            expect(onward).to_be_in_viewport()
            expect(onward).to_be_focused()


def test_a_long_page_has_contents_and_goes_on_in_parts(page):
    sections = "".join(f"## Part {number}\n\n{'Some words. ' * 4000}\n\n" for number in range(4))
    text = f"# Long\n\nA claim.[^1]\n\n> [!WARNING]\n> Mind the gap.\n\n[^1]: Its proof.\n\n{sections}"
    with Server("--source", write_folder({"long.md": text})) as server:
        page.goto(f"{server.url}/#read=long.md")
        document = page.locator("#document")
        expect(document.locator(".footnote-definition")).to_contain_text("Its proof.")
        assert "[^1]" not in document.text_content() and "[!WARNING]" not in document.text_content()
        page.get_by_role("link", name="Next part").click()
        expect(document.locator("h2")).to_have_text(["Part 2", "Part 3"])
        page.get_by_text("On this page").click()
        page.get_by_role("link", name="Part 1").click()
        expect(document.locator("h2")).to_have_text(["Part 1"])


def test_many_sources_can_be_filtered_and_a_new_choice_searches_again(page):
    options = []
    for number in range(12):
        options += ["--source", write_folder({"a.md": f"# Boats {number}\n\nFerries."}, f"kit{number}")]
    with Server(*options) as server:
        page.goto(f"{server.url}/#q=ferries&source=kit3")
        expect(page.locator("#hits h2")).to_have_text(["Boats 3"])
        page.locator("#source").fill("kit4")
        page.keyboard.press("Tab")
        expect(page.locator("#hits h2")).to_have_text(["Boats 4"])
        page.get_by_label("Filter the sources").fill("kit11")
        page.locator("#sources a").click()
        expect(page.locator("#pages")).to_have_text("Boats 11")


def test_an_api_entry_and_the_differences_between_versions(page, devdocs):
    for version, names in ((1, ["open", "shut"]), (2, ["open", "close"])):
        html = "<h1>Box</h1>" + "".join(f'<h2 id="{name}">{name}()</h2><p>It can {name}.</p>' for name in names)
        entries = [(f"box.{name}", f"box#{name}", "Function") for name in names]
        devdocs.publish(f"box~{version}", {"box": html}, entries, release=f"{version}.0")
    Path("docshelf.toml").write_text('docsets = ["box~1", "box~2"]')
    with Server() as server:
        page.goto(f"{server.url}/#source=box~1")
        page.get_by_label("To version").fill("2")
        page.keyboard.press("Enter")
        expect(page.locator("#difference-list")).to_contain_text("box.shut")
        page.goto(f"{server.url}/#read=box~2/box%23close")
        expect(page.locator("#reader-title")).to_have_text("box.close")
        expect(page.locator("#provenance")).to_contain_text("Function")


def test_gaps_are_listed(page, folder):
    Path("docshelf.toml").write_text("record_gaps = true")
    with Server("--source", folder) as server:
        page.goto(f"{server.url}/#q=zeppelin")
        expect(page.locator("#gaps")).to_contain_text("zeppelin")


def test_a_rate_limited_reload_gives_the_page_and_a_message(page, folder):
    set_limits(rate_units_per_minute=5)
    with Server("--source", folder) as server:
        while server.http.get("/tools/list_docs").status_code != 429:
            pass
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_contain_text("request units")


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("A List<String> <script>x</script>", "<p>A List&lt;String&gt; &lt;script&gt;x&lt;/script&gt;</p>\n"),
        ('<b onclick="x" style="y">a</b> ![b](http://127.0.0.1/c.png)', "<p><b>a</b> <i>[Picture: b]</i></p>\n"),
        ("[a](JaVaScRiPt:x)", '<p><a rel="noopener noreferrer">a</a></p>\n'),
        ("<b>" * 20_000 + "</b>" * 20_000, f"<pre>{'&lt;b&gt;' * 20_000}{'&lt;/b&gt;' * 20_000}</pre>"),
        (
            "Wrap é in a <table> element.\n\nVec<i> *x*",
            "<p>Wrap é in a &lt;table&gt; element.</p>\n<p>Vec&lt;i&gt; <em>x</em></p>\n",
        ),
        ("<ul>\n<li>a\n<li>b\n</ul>", "<ul>\n<li>a\n</li><li>b\n</li></ul>"),
        ("<kbd>**a**</kbd>", "<p><kbd><strong>a</strong></kbd></p>\n"),
    ],
    ids=["tags", "attributes", "schemes", "depth", "unclosed", "optional ends", "nested"],
)
def test_rendering(markdown, html):
    assert rendered(markdown, set()) == html


def test_unclosed_styles_are_not_multiplied():
    markdown = "<p>" + "".join(f"<b id={number}>" for number in range(300)) + "</p>" + "<p>x</p>" * 300
    assert len(rendered(markdown, set())) < 5 * len(markdown)
