"""What may be asked of which index, with which credential, and what is accepted from it."""

import base64
import io
import tarfile
from pathlib import Path

import pytest

from docshelf_core.errors import SourceError
from docshelf_core.job import Job
from docshelf_core.sources.packages import archives, downloads
from docshelf_core.sources.packages.ecosystem import PackageIndex
from tests.harness import run, write_folder
from tests.packages.python_packages import (  # noqa: F401
    docshelf,
    install,
    own_python_settings,
    publish,
    tarred,
    zipped,
)

KIT = {"kit/__init__.py": 'def hoist():\n    """Raise the sail."""\n'}
PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = ["kit"]\n'
ASKED = {"query": "hoist", "source": "pypi:kit"}


def test_a_bare_name_or_a_word_of_a_query_causes_no_request(origin):
    install("kit", "1.0", KIT)
    write_folder({"requirements.txt": "locked-only==1.0\n"}, ".")
    shelf = docshelf(f'[[sources]]\npath = "{write_folder({"a.md": "# Notes"}).as_posix()}"')
    assert "Raise the sail" in shelf.ok("search_docs", query="hoist", source="kit").text
    assert "Unknown source" in shelf.error("search_docs", query="a", source="secret-name")
    assert '"pypi:locked-only"' in shelf.error("search_docs", query="a", source="locked-only")
    assert '"pypi:kit"' in shelf.error("get_changes", source="kit", toVersion="2.0")
    shelf.ok("search_docs", query="pypi:other secret-name notes")
    assert origin.log == []


def test_a_bare_name_of_both_ecosystems_is_an_error():
    install("kit", "1.0", KIT)
    write_folder({"node_modules/kit/package.json": '{"name": "kit", "version": "1.0.0"}', "package.json": "{}"}, ".")
    assert "pypi:kit or npm:kit" in docshelf().error("search_docs", query="a", source="kit")


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PROJECT + "[tool.uv.sources]\nkit = { workspace = true }"},
        {"requirements.txt": "kit @ git+https://code.example/kit.git"},
        {"requirements.txt": "-e git+https://code.example/kit.git#egg=kit"},
        {"uv.lock": '[[package]]\nname = "kit"\nversion = "1"\nsource = { directory = "../kit" }'},
        {"packages/kit/pyproject.toml": '[project]\nname = "kit"'},
    ],
)
def test_a_package_from_a_path_git_or_a_workspace_is_never_looked_up(origin, files):
    write_folder(files, ".")
    assert "no index is asked" in docshelf().error("search_docs", **ASKED)
    assert origin.log == []


def test_downloads_can_be_turned_off(origin):
    assert "package_downloads" in docshelf("package_downloads = false").error("search_docs", **ASKED)
    assert origin.log == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.toml", 'index-url = "{url}"'),
        ("pyproject.toml", PROJECT + '[[tool.uv.index]]\nurl = "{url}"'),
        ("pyproject.toml", PROJECT + '[[tool.poetry.source]]\nname = "own"\nurl = "{url}"'),
        ("requirements.txt", "--extra-index-url {url}\nkit"),
    ],
)
def test_no_index_is_asked_until_the_projects_own_is_trusted(origin, other_origin, monkeypatch, name, text):
    monkeypatch.delenv("DOCSHELF_TRUSTED")
    publish(other_origin, "kit", "1.0", KIT)
    Path(name).write_text(text.format(url=f"{other_origin.url}/simple"))
    shelf = docshelf()
    assert "docshelf trust" in shelf.error("search_docs", **ASKED)
    assert origin.log == other_origin.log == []
    assert other_origin.url in run("trust", "--yes").stdout
    assert "Raise the sail" in shelf.ok("search_docs", **ASKED).text
    assert origin.log == []


@pytest.mark.parametrize("place", ["address", "netrc", "uv variables", "pip.conf"])
def test_a_credential_goes_only_to_its_index(origin, other_origin, monkeypatch, place):
    publish(origin, "kit", "1.0", KIT, host=other_origin)
    with_login = origin.url.replace("//", "//me:s%40fe@") + "/simple"
    monkeypatch.setenv("PIP_INDEX_URL", with_login if place == "address" else f"{origin.url}/simple")
    if place == "netrc":
        monkeypatch.setenv("NETRC", str(write_folder({"netrc": "machine 127.0.0.1 login me password s@fe"}) / "netrc"))
    elif place == "uv variables":
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"our-index={origin.url}/simple")
        monkeypatch.setenv("UV_INDEX_OUR_INDEX_USERNAME", "me")
        monkeypatch.setenv("UV_INDEX_OUR_INDEX_PASSWORD", "s@fe")
    elif place == "pip.conf":
        monkeypatch.delenv("PIP_INDEX_URL")
        settings = f"[global]\nindex-url = {with_login}\nextra-index-url = file:///wheels"
        monkeypatch.setenv("PIP_CONFIG_FILE", str(write_folder({"pip.conf": settings}) / "pip.conf"))
    assert "Raise the sail" in docshelf().ok("search_docs", **ASKED).text
    assert {hit.headers.get("Authorization") for hit in origin.log} == {
        "Basic " + base64.b64encode(b"me:s@fe").decode()
    }
    assert {hit.headers.get("Authorization") for hit in other_origin.log} == {None}


def test_an_archive_that_does_not_match_its_hash_is_refused(origin):
    publish(origin, "kit", "1.0", KIT)
    origin.files["/files/kit-1.0-py3-none-any.whl"] = zipped({"kit/__init__.py": "def hoist(): ..."})
    assert "does not match the sha256 hash" in docshelf().error("search_docs", **ASKED)


def test_an_oversized_sdist_is_a_note(origin, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 3)
    publish(origin, "kit", "1.0", KIT, sdist={f"docs/{number}.md": "# Page" for number in range(5)})
    text = docshelf().ok("search_docs", **ASKED).text
    assert "Raise the sail" in text and "larger than the limit of 3 entries" in text


def unpack(content):
    Path("out").mkdir()
    archives.unpack(io.BytesIO(content), "kit", Path("out"), lambda path: True, Job.lasting(9, 0))


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("path", ["../escaped", "/escaped", "a/../../escaped", "..\\escaped", "C:/escaped"])
def test_no_path_leads_out_of_an_archive(pack, path):
    with pytest.raises(SourceError, match="leads outside"):
        unpack(pack({path: "text"}))
    assert not Path("escaped").exists()


def test_links_are_not_unpacked():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, kind in (("soft", tarfile.SYMTYPE), ("hard", tarfile.LNKTYPE)):
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, ".."
            tar.addfile(link)
        tar.addfile(tarfile.TarInfo("plain"), io.BytesIO())
    unpack(content.getvalue())
    assert [path.name for path in Path("out").iterdir()] == ["plain"]


@pytest.mark.parametrize("content", [b"", b"PK broken", tarred({"a": "text" * 9999})[:60]], ids=["empty", "zip", "tar"])
def test_a_damaged_archive_is_an_error(content):
    with pytest.raises(SourceError, match="not a readable archive"):
        unpack(content)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_refused_before_it_fills_the_disk(pack, monkeypatch):
    monkeypatch.setattr(archives, "MAX_KEPT_BYTES", 1_000_000)
    with pytest.raises(SourceError, match="limit of 1 MB"):
        unpack(pack({"large": "0" * 1_000_001}))
    assert list(Path("out").iterdir()) == []


@pytest.mark.parametrize(
    ("url", "has_hash", "may_be_private"),
    [
        ("https://files.example/kit.whl", True, True),
        ("https://files.example/kit.whl", False, False),
        ("http://files.example/kit.whl", True, False),
        ("https://127.0.0.1/kit.whl", True, False),
    ],
)
def test_which_hosts_of_files_may_resolve_to_a_private_cache(url, has_hash, may_be_private):
    access = downloads._access(PackageIndex("https://index.example/simple/"), url, has_hash=has_hash)
    assert access.must_be_public(url) != may_be_private
    assert access.must_be_public("https://redirected.example/kit.whl")
