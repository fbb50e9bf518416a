import json
import re

import pytest

from docshelf.toolkit import tool_list
from docshelf.toolkit.arguments import input_schema
from tests.devdocs_site import GIT_PAGES, entry
from tests.harness import over_stdio

CREDIT = (
    "[Source: https://original.example/python/library/os.path.html · "
    "Python 3.12.1, via DevDocs. © The authors. Licensed under the MIT License.]"
)
JOIN = f"## `os.path.join(path, *paths)`\n\nGlue segments together with one separator.\n\n{CREDIT}"


@pytest.fixture(params=["raw", "packed"])
def install(request, shelf):
    """Answers must be the same before and after the pack is built."""

    def installed(slug):
        shelf.ok("install_docset", slug=slug)
        if request.param == "packed":
            shelf.runtime.packs.build(shelf.runtime.docsets.find(slug), shelf.runtime.job(30))
        return lambda tool, path, **more: shelf.call(tool, docset=slug, path=path, **more).text

    return installed


def test_list_docsets(shelf, devdocs):
    assert shelf.ok("list_docsets").text.startswith("No installed docsets in ")
    assert shelf.error("list_docsets", installed=False).startswith("filter is required when installed=false")
    rows = "slug\tname\trelease\npython~3.12\tPython\t3.12.1\npython~3.11\tPython\t3.11.9"
    assert shelf.ok("list_docsets", installed=False, filter="PY").text == rows
    for slug in ("python~3.11", "git", "py"):
        shelf.ok("install_docset", slug=slug)
    assert shelf.ok("list_docsets", filter="python").text == rows
    assert shelf.ok("list_docsets", filter="zig").text.startswith('No installed docsets matching "zig" in ')


def test_the_catalog_listing_is_capped_and_knows_aliases(shelf, devdocs):
    for version in range(32):
        devdocs.publish(f"kubernetes~{version}", GIT_PAGES, alias="k8s")
    lines = shelf.ok("list_docsets", installed=False, filter="k8s").text.split("\n")
    assert (len(lines), lines[-1]) == (32, "[2 more — use a narrower filter]")


def test_search(shelf):
    assert shelf.error("search", query="join").startswith("No docsets installed in ")
    for slug in ("python", "git"):
        shelf.ok("install_docset", slug=slug)
    join = "slug\ttype\tname\tpath\npython~3.12\tFiles\tos.path.join()\tlibrary/os.path#os.path.join"
    assert shelf.ok("search", query="join").text == join
    assert shelf.ok("search", query="os.path.jion", docsets=["py"]).text.startswith(f"{join}\n[no name is spelt")
    limited = shelf.ok("search", query="os.path", limit=2).text.split("\n")
    assert (len(limited), limited[-1]) == (4, "[showing 2 — call search again with a higher limit for more]")
    nothing = 'No matches for "join" in: git. Try a shorter query or another docset.'
    assert shelf.ok("search", query="join", docsets=["git"]).text == nothing
    refusal = "Not installed: python~3.11. Installed: git, python~3.12."
    assert shelf.error("search", query="join", docsets=["git", "python~3.11"]) == refusal


def test_search_falls_back_to_page_text(backend, start):
    shelf = start()
    shelf.ok("install_docset", slug="git")
    lines = shelf.ok("search", query="rebase --onto").text.split("\n")
    assert lines[1] == "git\tPatching\tgit-rebase › --onto <newbase>\tgit-rebase#onto"
    assert lines[-1] == "[no name matches, so page text was searched]"


def test_read_takes_a_path_however_it_is_written(install):
    call = install("python")
    for path in (
        "library/os.path",
        "/library/os.path.html",
        "Library/OS.path/",
        "python~3.12/library/os.path",
        "https://devdocs.io/python~3.12/library/os.path",
    ):
        assert call("read", f"{path}#os.path.join") == JOIN
    assert call("read", "").startswith("# Python")


def test_links_can_be_passed_back(install):
    call = install("python")
    links = re.findall(r"\]\((.*?)\)", call("read", "library/os.path#os.path.split"))
    assert links == ["library/os.path#os.path.join", "library/subprocess#subprocess.run"]
    assert "Run a shell command" in call("read", links[1])


def test_through_the_docs_tools_links_name_their_docset(install, devdocs, shelf):
    body = '<p><a href="index">top</a> and <a href="a%20b">odd</a></p>' * 300
    for slug in ("one", "two"):
        devdocs.publish(slug, {"page": body, "index": f"<p>In {slug}.</p>", "a%20b": f"<p>In {slug}.</p>"})
        call = install(slug)
    first = shelf.ok("read_docs_batch", urls="two/page", maxChars=1000).text
    rest = shelf.ok("read_doc", url="two/page", offset=re.search(r"offset: (\d+)", first)[1], maxChars=50_000).text
    text = "".join(re.search(r"<page-\w+>\n(.*)\n</page", part, re.DOTALL)[1] for part in (first, rest))
    links = re.findall(r"\]\((.*?)\)", text)
    assert len(links) == 600 and all("In two." in shelf.ok("read_doc", url=link).text for link in set(links))
    start = call("read", "page")
    short = start + call("read", "page", offset=re.search(r"offset=(\d+)", start)[1])
    assert re.findall(r"\]\((.*?)\)", short) == ["index", "a%20b"] * 300


def test_a_missing_anchor_gives_the_page_with_a_note(install):
    call = install("python")
    note, _, rest = call("read", "library/os.path#gone").partition("\n\n")
    assert note.startswith('Note: No anchor "gone" on python~3.12/library/os.path, so this is the whole page.')
    assert rest == call("read", "library/os.path")


@pytest.mark.parametrize(
    ("path", "nearest"),
    [("library/os.pth", "library/os.path"), ("defaultdict", "library/collections#collections.defaultdict")],
)
def test_an_unknown_path_names_the_nearest(install, path, nearest):
    assert install("python")("read", path).startswith(f'Unknown path "{path}" in python~3.12. Nearest paths: {nearest}')


@pytest.mark.parametrize(
    "path", ["constructor", "../../records.sqlite", "https://[x", "a\0b", "https://a.example/index"]
)
def test_no_path_leaves_the_docset(install, path):
    assert install("git")("read", path).startswith("Unknown path")


def test_a_long_page_comes_in_parts_that_follow_on(install, devdocs):
    devdocs.publish("long", {"page": "".join(f"<p>Line {number} of many.</p>" for number in range(1000)), "blank": ""})
    call, offset, numbers = install("long"), 0, []
    while offset is not None:
        text = call("read", "page", offset=offset)
        assert len(text) < 8400
        numbers += map(int, re.findall(r"Line (\d+) of many\.", text))
        more = re.search(r"\[truncated — call read again with offset=(\d+) for more \(18888 chars total\)\]$", text)
        offset = more and int(more[1])
    assert numbers == list(range(1000))
    assert call("read", "page", offset=20000) == "offset 20000 is past the end of long/page (18888 chars)."
    assert call("read", "blank").startswith("(empty page: long/blank)")
    assert call("toc", "page") == "No headings on long/page — read it directly."


def test_odd_paths_are_pages_of_their_own(install, devdocs, shelf):
    paths = ["option/index", "option", "function*", "a%20b", "a b", "what?", "c_plus__plus_", "größe"]
    devdocs.publish("odd", {path: f"<p>Page {number}.</p>" for number, path in enumerate(paths)})
    call, source = install("odd"), shelf.runtime.docsets.find("odd")
    for number, path in enumerate(paths):
        assert call("read", path).startswith(f"Page {number}.")
        assert f"Page {number}." in shelf.ok("read_doc", url=source.url(path)).text
    assert call("read", "c++").startswith("Page 6.")


def test_a_page_of_links_can_be_read_but_is_not_searched(install, devdocs, shelf):
    devdocs.publish("zoo", {"all": '<p><a href="cage">walrus tusks</a></p>' * 200, "cage": "<p>The walrus tusks.</p>"})
    assert install("zoo")("read", "all").startswith("[walrus tusks](cage)")
    assert [row["path"] for row in shelf.ok("search_docs", query="walrus tusks").data["results"]] == ["cage"]
    assert "[walrus tusks](https://devdocs.io/zoo/cage)" in shelf.ok("read_doc", url="zoo/all").text


def test_toc_lists_headings_and_entries_with_working_anchors(install, devdocs):
    html = '<h1>Box</h1><p id="index-1">Hi.</p><h2>Use</h2>' + entry("box.open", "open()", "Opens.")
    html += '<table><tr><th>Name<th>Size<tr id="box.BIG"><td>BIG<td>9</table>'
    entries = [("box.BIG", "page#box.BIG", "Box"), ("greeting", "page#index-1", "Box")]
    devdocs.publish("box", {"page": html}, entries)
    call = install("box")
    header, *rows, _ = call("toc", "page#use").split("\n")
    assert header == 'level\ttitle\tanchor (read "page#anchor" for one section)'
    assert rows == ["h1\tBox\t#box", "h2\tUse\t#use", "h3\topen()\t#box.open", "h4\tbox.BIG\t#box.BIG"]
    starts = [call("read", "page" + row.split("\t")[2]).split("\n")[0] for row in rows]
    assert starts == ["# Box", "## Use", "### `open()`", "| Name | Size |"]


def test_a_long_toc_says_how_to_go_on(install, devdocs, monkeypatch):
    monkeypatch.setattr("docshelf.tools.toc.LIST_CHARS", 100)
    devdocs.publish("many", {"page": "".join(f"<h2>Part {number}</h2>" for number in range(20))})
    call, path, titles = install("many"), "page", []
    while path:
        text = call("toc", path)
        titles += re.findall(r"h2\t(.*)\t", text)
        path = (more := re.search(r'call toc again with path "(.*)"', text)) and more[1]
    assert titles == [f"Part {number}" for number in range(20)]


def test_a_docset_is_a_source_like_any_other(backend, start):
    shelf = start()
    shelf.ok("install_docset", slug="python")
    excerpt = shelf.ok("search_docs", query="glue path segments", source="py").data["excerpts"][0]
    assert (excerpt["url"], excerpt["anchor"]) == ("https://devdocs.io/python~3.12/library/os.path", "os.path.join")
    text = shelf.ok("read_doc", url=f"{excerpt['url']}#{excerpt['anchor']}").text
    assert "Glue segments" in text and "Undo" not in text and "MIT License" in text


def test_the_six_tools_are_declared_briefly(start):
    tools = tool_list.offered(start().runtime.config, tool_list.DEVDOCS)
    schemas = [json.dumps(input_schema(tool.arguments)) for tool in tools]
    assert sum(len(tool.name + tool.description) for tool in tools) + sum(map(len, schemas)) < 2500
    assert tool_list.offered(start("devdocs = false").runtime.config, tool_list.DEVDOCS) == []


def test_an_mcp_client_installs_with_progress_and_reads(shelf):
    reports = []

    async def report(done, total, message):
        reports.append(message)

    async def use(client):
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        await client.call_tool("install_docset", {"slug": "python"}, progress_callback=report)
        return hints, await client.call_tool("read", {"docset": "py", "path": "library/os.path#os.path.join"})

    hints, answer = over_stdio(use, "--tools", "devdocs")
    assert answer.content[0].text == JOIN
    assert any("python~3.12" in message for message in reports)
    assert [name for name in tool_list.DEVDOCS if not hints[name].read_only_hint] == ["install_docset", "remove_docset"]
    assert hints["remove_docset"].destructive_hint and not hints["install_docset"].destructive_hint
