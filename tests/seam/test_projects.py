"""Sources and projects that share a name, an address or a cache stay apart."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from tests.harness import Docshelf, write_folder
from tests.origin import Reply


def project(name, config=""):
    Path(name).mkdir(exist_ok=True)
    with chdir(name):
        return Docshelf(config=config)


@pytest.fixture
def versions(devdocs):
    for version in (1, 2):
        page = {"index": f"<h1>Lib</h1><p>Kettles boil in edition{version}.</p>"}
        devdocs.publish(f"lib~{version}", page, [("boil", "index", "Lib")], release=f"{version}.0")


def test_a_folder_keeps_its_id_beside_a_docset_of_that_name(devdocs):
    write_folder({"ours.md": "# Our workflow\n\nWe rebase on Fridays.\n"})
    docshelf = Docshelf(config='docsets = ["git"]\n[[sources]]\nid = "git"\npath = "docs"')
    assert "working tree" in docshelf.ok("read", docset="git", path="git-status").text
    assert "Fridays" in docshelf.ok("read", docset="git", path="ours").text

    def sources_of(**arguments):
        return {row["source"] for row in docshelf.ok("search_docs", query="rebase", **arguments).data["results"]}

    assert sources_of(source="git") == {"git"}
    assert sources_of(source="docset:git") == {"docset:git"}
    assert sources_of() == {"git", "docset:git"}
    assert "docset:git\tPatching\tgit rebase\tgit-rebase" in docshelf.ok("search", query="git rebase").text


def test_each_project_gets_the_version_that_it_lists(versions):
    b = project("b", 'docsets = ["lib~2"]')
    assert "edition2" in b.ok("search_docs", query="kettles").text
    a = project("a", 'docsets = ["lib~1"]')
    for docshelf, own, other in ((a, "edition1", "edition2"), (b, "edition2", "edition1")):
        named = docshelf.ok("search_docs", query="kettles", source="lib").text
        for text in (named, docshelf.ok("search_docs", query="kettles").text):
            assert own in text and other not in text
        assert own in docshelf.ok("read", docset="lib", path="index").text


def test_another_projects_old_version_does_not_stand_in_for_a_listed_product(versions, devdocs):
    newest = next(slug for slug in devdocs.catalog if slug.startswith("lib~"))
    project("a").ok("install_docset", slug="lib~1" if newest == "lib~2" else "lib~2")
    assert f"edition{newest[-1]}" in project("b", 'docsets = ["lib"]').ok("read", docset="lib", path="index").text


def test_a_project_cannot_remove_what_another_lists(versions, devdocs):
    a, b = project("a", 'docsets = ["lib~1"]'), project("b")
    a.ok("list_docsets")
    assert "another project" in b.error("remove_docset", slug="lib~1")
    b.ok("install_docset", slug="lib~1")
    assert "its files stay" in b.ok("remove_docset", slug="lib~1").text
    assert "No docsets installed" in b.error("search", query="boil")
    devdocs.go_down()
    assert "edition1" in project("a", 'docsets = ["lib~1"]').ok("read", docset="lib", path="index").text

    shutil.rmtree("a")
    assert b.ok("remove_docset", slug="lib~1").text == "Removed lib~1."


def test_another_projects_docset_can_be_named_but_is_not_searched_unasked(versions):
    project("a").ok("install_docset", slug="lib~1")
    write_folder({"notes.md": "# Notes\n\nKettles rust.\n"}, "b/docs")
    b = project("b", '[[sources]]\npath = "docs"')
    assert "edition1" not in b.ok("search_docs", query="kettles").text
    assert "edition1" in b.ok("search_docs", query="kettles", source="lib").text
    assert "Other projects have lib~1" in b.ok("list_docsets").text


def test_two_settings_of_one_site_keep_their_own_packs_and_changes(origin, monkeypatch):
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    site = f'[[sources]]\nid = "site"\nurl = "{origin.publish({"ferry": "# Ferry" + chr(10) + "Goats."})}"\n'
    both = project("a", site), project("b", site + "fold_case = true")

    def packs():
        for each in both:
            each.ok("search_docs", query="ferry")
        return [each.runtime.packs.held(each.runtime.configured[0]).head.pack for each in both]

    assert packs() == packs()
    origin.publish({"ferry": "# Ferry\nLlamas."})
    for each in both:
        assert each.ok("get_changes", url="ferry").text.count("+Llamas.") == 1


def test_a_new_process_reads_by_the_folder_that_the_index_redirected_to(origin):
    origin.publish({"setup": "# Setup\n\nPlug it in.\n"}, root="/en/v2/")
    origin.files["/llms.txt"] = Reply(status=302, headers={"Location": "/en/v2/llms.txt"})
    for _process in range(2):
        assert "Plug it in." in Docshelf(f"{origin.url}/llms.txt").ok("read_doc", url="setup.md").text


def test_the_name_tools_serve_a_site(origin):
    pages = {"guide/ferry": "# Ferry\n\nIt sails.\n\n## Cargo limits\n\nOne goat at dawn.\n"}
    docshelf = Docshelf(f"boats={origin.publish(pages)}")
    source, _, _, path = docshelf.ok("search", query="goat dawn").text.split("\n")[1].split("\t")
    assert (source, path) == ("boats", "guide/ferry#cargo-limits")
    assert docshelf.ok("read", docset=source, path=path).text.startswith("## Cargo limits")
    assert "h2\tCargo limits\t#cargo-limits" in docshelf.ok("toc", docset="boats", path="guide/ferry").text
    assert "\tFerry\tguide/ferry" in docshelf.ok("toc", docset="boats").text


def test_a_file_is_reported_as_added_beside_one_that_cannot_be_read():
    folder = write_folder({"kept.md": "# Kept\n\nText.\n", "flaky.md": "# Flaky\n\nText.\n"})
    (folder / "latin.md").write_bytes(b"# Caf\xe9")
    docshelf = Docshelf(folder)
    docshelf.ok("list_docs")
    write_folder({"files.md": "# Files\n\nNew.\n"})
    (folder / "flaky.md").write_bytes(b"# Flak\xe9")
    text = docshelf.ok("get_changes").text
    assert "1 page added." in text and "**Files**" in text and "Flaky" not in text


@pytest.mark.parametrize("between", [{"a": "# A\n\nOther text.\n"}, {}])
def test_a_page_that_changed_and_changed_back_is_not_listed(origin, monkeypatch, between):
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    kept, first = {"kept": "# Kept\n\nSame.\n"}, {"a": "# A\n\nText.\n"}
    docshelf = Docshelf(origin.publish(kept | first))
    for pages in (first, between, first):
        origin.publish(kept | pages)
        text = docshelf.ok("get_changes").text
    assert "no change seen" in text
    assert "2 changes seen" in docshelf.ok("get_changes", url="/a").text


def test_a_page_that_is_newer_than_the_full_text_reaches_search_and_history(origin):
    docshelf = Docshelf(origin.publish({"ferry": "# Ferry\n\nThe ferry carries one goat at dawn.\n"}))
    docshelf.ok("search_docs", query="ferry")
    origin.files["/ferry.md"] = "# Ferry\n\nThe ferry carries two llamas at noon.\n"
    assert "llamas" in docshelf.ok("read_doc", url="ferry").text
    assert "llamas" in Docshelf(f"{origin.url}/llms.txt").ok("search_docs", query="ferry").text
    assert "+The ferry carries two llamas" in docshelf.ok("get_changes", url="ferry").text


def test_the_id_of_a_packages_site_also_means_the_package(origin):
    manifest = '{"name": "kettle", "version": "1.2.3"}'
    write_folder({"package.json": manifest, "index.d.ts": "export function boil(): void;"}, "node_modules/kettle")
    Path("package.json").write_text('{"dependencies": {"kettle": "1"}}')
    url = origin.publish({"tea": "# Tea\n\nFirst boil the water.\n"})
    site = f'[[sources]]\nid = "kettle"\npackage = "npm:kettle"\nurl = "{url}"'
    docshelf = Docshelf(config=f"package_downloads = false\n{site}")
    found = docshelf.ok("search_docs", query="boil", source="kettle").data["results"]
    assert {row["source"] for row in found} == {"npm:kettle", "kettle"}
    assert "npm:kettle\tfunction\tboil" in docshelf.ok("search", query="boil", docsets=["kettle"]).text
