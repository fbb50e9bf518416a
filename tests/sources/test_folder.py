import os

import pytest

from docshelf_core.errors import SourceError
from docshelf_core.sources import folder
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.file_tree import listing
from docshelf_core.sources.folder import FolderSource, FolderSpec
from tests.sources.reading import collect, texts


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


def test_the_stamp_follows_edits(docs, tmp_path):
    source = docs({"a.md": "One"})
    stamps = [source.fingerprint()]
    assert source.fingerprint() == stamps[0]
    for change in (lambda: docs({"a.md": "Three"}), lambda: docs({"b.md": ""}), (tmp_path / "docs/a.md").unlink):
        change()
        stamps.append(source.fingerprint())
    assert len(set(stamps)) == 4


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
