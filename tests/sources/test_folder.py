import json
import os
import random
from pathlib import Path

import pytest

from docshelf_core.errors import SourceError
from docshelf_core.sources import folder
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.file_tree import listing
from docshelf_core.sources.folder import FolderSource, FolderSpec
from tests.formats.trees import write
from tests.harness import Docshelf, write_folder
from tests.sources.reading import collect, job, texts


@pytest.fixture
def docs(tmp_path):
    def make(files):
        for name, text in files.items():
            file = tmp_path / "docs" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return FolderSource(FolderSpec(id="notes", path=tmp_path / "docs"))

    return make


def test_pages_have_addresses_sections_and_links(docs):
    page = "\ufeff---\r\ntitle: Set up\r\ndescription: How\r\n---\r\n[Top](../read%20me.MD#a) [Code](../a.py)\r\n"
    files = {"read me.MD": "Text", "how-to/index.md": "# Guides", "how-to/setup.mdx": page}
    pages = collect(docs(files | {".git/a.md": "No", "node_modules/b/c.md": "No", "d.txt": "No"}))[1]
    assert list(pages) == ["/how-to/", "/how-to/setup", "/read%20me"]
    info, document = pages["/how-to/setup"]
    assert info[:5] == ("folder://notes/how-to/setup", "/how-to/setup.mdx", "Set up", "How", "Guides")
    assert document.text == "# Set up\n\n[Top](folder://notes/read%20me#a) [Code](../a.py)\n"
    assert pages["/read%20me"].info.title == "Read Me"


def test_every_file_has_an_address_that_leads_back_to_it(docs):
    names = ["a.md", "a.mdx", "a/index.md", "index.md", "c#?.md", "100%25.md", "日本 (1).markdown", "b.md.md", "b.md"]
    source = docs({name: name for name in names})
    pages = {page_key(page.info.url): page for page in collect(source)[1].values()}
    assert len(pages) == len(names)
    assert all(pages[page_key(source.locate(page.info.url, {})[0])] is page for page in pages.values())


def test_reference_forms(docs, tmp_path):
    source = docs({"a/b.md": "Text"})
    for reference in ("a/b", "./a/b.md", "/a/b.md", "a\\b.md", "docs/a/b.md", f"{tmp_path}/docs/a/b.md"):
        assert "folder://notes/a/b" in source.locate(reference, {})
    for reference in (
        "../secret.md",
        "folder://notes/%2e%2e/secret",
        "folder://other/a",
        "https://a.test/a",
        "file:///a",
    ):
        assert source.locate(reference, {}) == []


def test_nothing_outside_is_read(docs, tmp_path):
    source = docs({"a.md": "Inside", ".env": "Secret"})
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.md").write_text("Secret")
    links = {
        "file.md": "../outside/secret.md",
        "dir": "../outside",
        "env.md": ".env",
        "loop.md": "loop.md",
        "b.md": "a.md",
    }
    for name, target in links.items():
        (tmp_path / "docs" / name).symlink_to(target)
    os.mkfifo(tmp_path / "docs/pipe.md")
    assert texts(source) == {"/a": "Inside\n", "/b": "Inside\n"}


def test_the_fingerprint_follows_edits(docs, tmp_path):
    source = docs({"a.md": "One"})
    fingerprints = [source.fingerprint()]
    assert source.fingerprint() == fingerprints[0]
    for change in (lambda: docs({"a.md": "Three"}), lambda: docs({"b.md": ""}), (tmp_path / "docs/a.md").unlink):
        change()
        fingerprints.append(source.fingerprint())
    assert len(set(fingerprints)) == 4


def test_a_sealed_folder_goes_by_its_seal_and_not_by_file_times(docs, tmp_path):
    source = docs({"a.md": "One", folder.SEAL: "first"})
    before = source.fingerprint(), collect(source)[0].inputs
    os.utime(tmp_path / "docs/a.md", (0, 0))
    assert (source.fingerprint(), collect(source)[0].inputs) == before
    assert docs({folder.SEAL: "second"}).fingerprint() != before[0]


def test_a_bad_file_is_named_and_the_rest_are_read(docs):
    snapshot, pages = collect(
        docs({"good.md": "Text", "latin.md": "café".encode("latin-1"), "long.md": "x" * 10_000_001})
    )
    assert list(pages) == ["/good"]
    assert all(
        words in snapshot.missing[0].reason for words in ("1 of 3", "latin.md is not UTF-8", "long.md is larger")
    )


def test_an_unreadable_subfolder_is_named_and_the_rest_is_read(docs, monkeypatch):
    source, scandir = docs({"a.md": "Text", "locked/b.md": "Text"}), os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    snapshot, pages = collect(source)
    assert list(pages) == ["/a"]
    assert snapshot.missing[0].part == "files"
    assert "locked: Permission denied" in snapshot.missing[0].reason


def test_a_missing_empty_or_huge_folder_is_refused(docs, monkeypatch):
    for files, words in (
        ({}, "Cannot read the folder"),
        ({"a.txt": ""}, "has no .md"),
        ({"a.md": "", "b.md": ""}, "more than 1"),
    ):
        monkeypatch.setattr(listing, "MAX_FILES", 1)
        source = docs(files)
        assert source.fingerprint()
        with pytest.raises(SourceError, match=words):
            collect(source)


def test_a_files_path_leads_back_to_it(docs):
    names = ["x.md", "x.mdx", "x/index.md", "c#.md", "a b.md", "a%20b.md", "back\\s.md", "日本語/" * 20 + "a.md"]
    source = docs({name: name for name in names})
    pages = {page_key(page.info.url): page for page in collect(source)[1].values()}
    assert len(pages) == len(names)
    for page in pages.values():
        for reference in (page.info.url, page.info.path):
            assert len(reference) < 500
            keys = map(page_key, source.locate(reference.partition("#")[0], {}))
            assert next(pages[key] for key in keys if key in pages) is page


def paths_in(tmp_path, files, served, **settings):
    write(tmp_path, files)
    return list(texts(FolderSource(FolderSpec(id="notes", path=tmp_path / served, **settings))))


def test_what_gitignore_and_exclude_name_is_not_served(tmp_path):
    files = {
        ".git/HEAD": "",
        ".gitignore": "\ufeffvenv/\r\n/docs/private\r\n*.draft.md\r\n!\r\n",
        "docs/a/.gitignore": "!kept.draft.md\nlocal.md",
    }
    names = ["venv/x.md", "private/x.md", "x.draft.md", "a/kept.draft.md", "a/local.md", "local.md", "old/x.md"]
    files |= {f"docs/{name}": "Text" for name in names}
    assert paths_in(tmp_path, files, "docs", exclude="/old") == ["/a/kept.draft", "/local"]


@pytest.mark.parametrize("pattern", ["vendor", "vendor/**", "vendor/x/docs/*", "*"])
def test_a_named_folder_is_served_though_an_outer_gitignore_names_it(tmp_path, pattern):
    files = {".git/HEAD": "", ".gitignore": pattern, "vendor/x/docs/.gitignore": "b.md"}
    files |= {"vendor/x/docs/a.md": "Text", "vendor/x/docs/b.md": "Text"}
    assert paths_in(tmp_path, files, "vendor/x/docs") == ["/a"]


def test_a_link_does_not_lead_to_an_ignored_file(docs, tmp_path):
    source = docs({".gitignore": "private/", "private/keys.md": "Secret", "a.md": "Text"})
    (tmp_path / "docs/b.md").symlink_to("private/keys.md")
    assert list(texts(source)) == ["/a"]


def test_includes_stop_at_the_project_and_never_reach_the_home_folder(tmp_path, monkeypatch):
    page = '--8<-- "near.txt"\n\n--8<-- "far.txt"'
    write(tmp_path, {".git/HEAD": "", "far.txt": "Far", "project/near.txt": "Near", "project/docs/a.md": page})
    spec = FolderSpec(id="notes", path=tmp_path / "project/docs")
    assert texts(FolderSource(spec))["/a"] == "Near\n\nFar\n"
    assert texts(FolderSource(spec, tmp_path / "project"))["/a"] == "Near\n\n[Missing include: far.txt]\n"
    monkeypatch.setenv("HOME", str(tmp_path))
    assert texts(FolderSource(spec, tmp_path))["/a"].count("Missing include") == 2


def test_settings_change_the_key_but_not_the_history(tmp_path):
    plain, narrow = (FolderSource(FolderSpec(id="notes", path=tmp_path, exclude=each)) for each in ((), "old/"))
    assert plain.key != narrow.key
    assert plain.history_key == narrow.history_key == f"folder://notes/{tmp_path}"


def test_titles_come_from_names_where_pages_have_none(docs):
    pages = collect(docs({"setTarget.md": "", "first-steps.md": "", "glazes/_index.md": ""}))[1]
    assert [page.info.title for page in pages.values()] == ["First Steps", "Glazes", "setTarget"]


def test_a_single_file_is_a_source():
    write_folder({"Tide table.rst": "Tides\n=====\n\nAt noon.", "other.md": "At noon."})
    docshelf = Docshelf("docs/Tide table.rst")
    assert [page["title"] for page in docshelf.ok("list_docs", source="tide-table").data["pages"]] == ["Tides"]
    assert "At noon" in docshelf.ok("read_doc", url="folder://tide-table/Tide%20table.rst").text


def test_a_named_text_file_is_markdown_unless_it_is_restructuredtext(tmp_path):
    write(tmp_path, {"notes.txt": "# Tides\n\n```sh\nebb\n```\n"})
    assert texts(FolderSource(FolderSpec(path=tmp_path / "notes.txt"))) == {"/notes": "# Tides\n\n```sh\nebb\n```\n"}


def test_files_that_cannot_be_read_are_counted():
    docshelf = Docshelf(f"notes={write_folder({'a.md': 'Text', 'b.adoc': '', 'c.ADOC': '', 'd.docx': ''})}")
    assert "2 .adoc, 1 .docx" in docshelf.ok("list_docs", source="notes").text


def test_a_read_just_after_an_edit_is_never_old(monkeypatch):
    monkeypatch.setattr(folder, "_reuse_seconds", lambda cost: 3600)  # As if the folder were very slow to walk.
    docshelf = Docshelf(f"notes={write_folder({'a.md': 'Alpaca', 'b.md': 'Bison'})}")
    docshelf.ok("search_docs", query="alpaca")
    docs = write_folder({"a.md": "Antelope"})
    assert "Antelope" in docshelf.ok("read_doc", url="folder://notes/a").text
    assert "Antelope" in docshelf.ok("search_docs", query="antelope").text
    write_folder({"c.md": "Camel"})
    assert "Camel" in docshelf.ok("read_doc", url="folder://notes/c").text
    Path(docs, "b.md").unlink()
    assert "No page" in docshelf.error("read_doc", url="folder://notes/b")


def test_an_edit_to_an_included_file_shows():
    docshelf = Docshelf(f"notes={write_folder({'a.md': '{* code.py *}'})}")
    assert "Missing include" in docshelf.ok("read_doc", url="folder://notes/a").text
    for word in ("alpaca", "antelope"):
        write_folder({"code.py": word})
        assert "folder://notes/a" in docshelf.ok("search_docs", query=word).text
    write_folder({".gitignore": "code.py"})
    assert "Missing include" in docshelf.ok("read_doc", url="folder://notes/a").text


class PackOf:
    """A snapshot as a pack."""

    def __init__(self, snapshot):
        self.inputs, self.symbols, self._pages = snapshot.inputs, snapshot.symbols, snapshot.pages
        self.routes = json.loads(json.dumps(snapshot.routes))

    def find(self, address):
        return next((number for number, page in enumerate(self._pages) if page.info.url == address), None)

    def info(self, number):
        return self._pages[number].info

    def document(self, number):
        return self._pages[number].document


def test_collecting_again_gives_what_a_whole_build_gives(docs, tmp_path):
    versions = {
        "boats.md": ["# Boats\n[Oars](kit/oars) [Up](.) [[Tides]]", '# Ships\n--8<-- "part.txt"'],
        "tides.rst": [".. _slack:\n\nTides\n=====\n\n.. function:: ebb()", "Tides\n=====", "Flood\n====="],
        "uses.rst": [":ref:`slack` :doc:`boats`"],
        "kit/oars.md": ["Oars"],
        "kit/oars.mdx": ["Other oars"],
        "kit/index.md": ["# Kit", "# Gear"],
        "index.md": ["Top"],
        "part.txt": ["One", "Three"],
        "api.yaml": ["openapi: 3.1.0\npaths: {/a: {get: {}}}", "openapi: 3.1.0\npaths: {/bb: {get: {}}}"],
    }
    source, chance = docs({"plain.md": "Plain"}), random.Random(0)
    last = source.collect(job())
    for _ in range(150):
        name = chance.choice(list(versions))
        (tmp_path / "docs" / name).unlink(missing_ok=True)
        if chance.random() < 0.8:
            docs({name: chance.choice(versions[name])})
        last, whole = source.recollect(PackOf(last), job()), source.collect(job())
        assert (last.pages, last.symbols, last.inputs) == (whole.pages, whole.symbols, whole.inputs)
    docs({"boats.md": "Edited"})
    documents = [page.document for page in last.pages]
    again = source.recollect(PackOf(last), job())
    assert any(page.document is each for page in again.pages for each in documents if each.text == "Plain\n")


def test_a_copy_has_the_documents_and_what_they_include(tmp_path):
    write(tmp_path / "repo", {".git/HEAD": "", "docs/a.md": "{* src/a.py *}", "src/a.py": "go()", "src/b.py": ""})
    write(tmp_path / "repo", {"docs/settings.yaml": "tools: {openapi: 3}"})
    source = FolderSource(FolderSpec(id="notes", path=tmp_path / "repo/docs"))
    copy = source.copy_to(tmp_path / "copy")
    assert texts(FolderSource(FolderSpec(id="notes", path=copy))) == texts(source) == {"/a": "```py\ngo()\n```\n"}
    assert {file.name for file in copy.parent.rglob("*.*")} == {"a.md", "a.py", folder.SEAL}
