"""What the tools print about a source's pages is true, and can be passed back."""

import pytest

from tests.harness import Docshelf, write_folder
from tests.origin import Reply
from tests.sources.reading import index


def listed(docshelf):
    return docshelf.ok("list_docs", source="site").data["pages"]


def assert_each_reads_back(docshelf, words):
    pages = listed(docshelf)
    assert [page["title"] for page in pages] == list(words)
    for page in pages:
        for reference in (page["url"], page["path"]):
            answer = docshelf.ok("read_doc", url=reference).text
            assert words[page["title"]] in answer
            assert page["url"] in answer


def test_a_query_that_tells_pages_apart_is_kept(origin):
    def view(handler):
        body = f"<html><main><h1>View</h1><p>Asked for {handler.path}.</p></main>".encode()
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % len(body) + body)

    targets = {"Home": "/view", "One": "/view?id=1", "Two": "/view?page=two"}
    origin.files |= {"/llms.txt": index(*targets.items()), "/view": view}
    source = f"site={origin.url}/llms.txt"
    assert [page["path"] for page in listed(Docshelf(source))] == list(targets.values())
    restarted = Docshelf(source)
    assert_each_reads_back(restarted, {title: f"Asked for {target}." for title, target in targets.items()})
    assert "Asked for /view." in restarted.ok("read_doc", url="/view?other=1").text


def test_a_very_long_address_is_printed_in_a_form_that_reads(origin):
    source = origin.publish({"deep/" * 110 + "end": "# Deep\n\nAt the bottom.\n"}, full_text=False)
    assert_each_reads_back(Docshelf(f"site={source}"), {"Deep": "At the bottom."})


def test_files_of_one_name_each_read(origin):
    words = {"c#.md": "sharp", "x.md": "plain", "x.mdx": "extended", "x/index.md": "inner"}
    folder = write_folder({name: f"# {word}\n\nThe {word} one.\n" for name, word in words.items()})
    assert_each_reads_back(Docshelf(f"site={folder}"), {word: f"The {word} one." for word in words.values()})


def test_a_removed_page_never_reads_as_current(origin, monkeypatch):
    source = "site=" + origin.publish({"a": "# A\n\nAlpaca.\n", "b": "# B\n\nBison.\n"}, full_text=False)
    listed(Docshelf(source))
    del origin.files["/b.md"]
    for still_listed in (True, False):
        if not still_listed:
            origin.files["/llms.txt"] = index(("A", "/a.md"))
        with monkeypatch.context() as patch:
            patch.setenv("DOCSHELF_FRESH_SECONDS", "0")
            found = Docshelf(source).ok("search_docs", query="alpaca").text
        assert "stale copy of site" not in found
        assert ("b.md answered HTTP 404" in found) == still_listed
        assert "now answers HTTP 404" in Docshelf(source).ok("read_doc", url="/b").text


@pytest.mark.parametrize("notice", ["Wartungsarbeiten", "# Maintenance\n\nWe are upgrading.", '[{"error": "limit"}]'])
def test_a_notice_does_not_stand_in_for_a_page_that_was_never_read(origin, notice):
    docshelf = Docshelf(origin.publish({"ferry": "# Ferry\n\nThe ferry carries one goat at dawn.\n"}))
    docshelf.ok("search_docs", query="ferry")
    origin.files["/ferry.md"] = notice
    assert "one goat" in docshelf.ok("read_doc", url="ferry").text
    assert "one goat" in docshelf.ok("search_docs", query="ferry").text
    assert "no change seen" in docshelf.ok("get_changes").text


def test_an_edit_to_a_short_page_without_a_title_is_no_notice(origin):
    docshelf = Docshelf(origin.publish({"ferry": "# Ferry\n\nThe ferry carries one goat at dawn.\n"}))
    docshelf.ok("search_docs", query="ferry")
    origin.files["/ferry.md"] = "The ferry carries two llamas at dawn.\n"
    assert "two llamas" in docshelf.ok("read_doc", url="ferry").text


def test_a_sign_in_page_in_markdown_is_no_document(origin):
    docshelf = Docshelf(origin.publish({"ferry": "# Ferry\n\nIt sails.\n"}))
    origin.files["/ferry.md"] = origin.files["/new.md"] = Reply(status=302, headers={"Location": "/login"})
    origin.files["/login"] = Reply("# Sign in\n\nWho are you?", headers={"Content-Type": "text/markdown"})
    assert "It sails." in docshelf.ok("read_doc", url="ferry").text
    assert "sign-in page" in docshelf.error("read_doc", url="new")
