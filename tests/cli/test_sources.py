import json
import sys
from pathlib import Path

import pytest
from dulwich import porcelain

from docshelf.setup.text_file import TextFile
from docshelf_core.config.loading import load_config
from docshelf_core.errors import ConfigError
from tests.harness import write_folder
from tests.origin import Reply

FILE = Path("docshelf.toml")
COMMENTED = """\
# Our docs
docsets = [
    "git",  # for hooks
    "python~3.11",
]

[[sources]]
path = "first"  # the first

[sources.headers_from_env]
A = "DOCSHELF_SECRET_A"

# About the second
[[sources]]
path = "second"

# About limits
[limits]
site_pages = 9
"""


def ids():
    return [source.id for source in load_config().sources]


def test_add_finds_a_sites_index_and_reports_its_pages(cli, origin):
    origin.publish({"a": "# A\n\nAlpha.\n", "b": "# B\n\nBeta.\n"})
    said = cli("add", origin.url, "--id", "kit", "--allow-host", "cdn.example").stdout
    assert "2 pages" in said and "replaces the default sources" in said
    (source,) = load_config().sources
    assert (source.id, source.name, source.allow_hosts) == ("kit", "Test site", ("cdn.example",))
    origin.log.clear()
    assert "Alpha" in cli("search", "alpha").stdout and origin.log == []
    assert cli("sources").stdout == f"id\tkind\tname\tplace\nkit\tsite\tTest site\t{origin.url}\n"


def test_add_writes_nothing_for_what_is_not_documentation(cli, origin):
    origin.files["*"] = Reply("<!doctype html><html><body><div id=app></div></body></html>")
    Path("empty").mkdir()
    for place in (origin.url, "empty", "./missing", "missing.md"):
        assert "Nothing was added" in cli("add", place, code=1).stderr
    assert "http://" in cli("add", "ftp://127.0.0.1/docs", code=2).stderr
    assert not FILE.exists()


def test_add_sends_a_header_and_stores_only_its_variable(cli, origin):
    url = origin.publish({"a": "# A\n\nAlpha.\n"})
    assert "hunter2" not in cli("add", url, "--header", "Authorization: hunter2==", code=2).output
    cli("add", url, "--header", "Authorization=DOCSHELF_SECRET_KIT", env={"DOCSHELF_SECRET_KIT": "hunter2"})
    assert origin.log[0].headers["Authorization"] == "hunter2" and "hunter2" not in FILE.read_text()
    assert load_config().sources[0].headers_from_env == {"Authorization": "DOCSHELF_SECRET_KIT"}


def test_adding_twice_changes_nothing_and_ids_stay_distinct(cli, docs):
    cli("add", docs)
    written = FILE.read_text()
    assert 'path = "docs"' in written
    assert "already" in cli("add", "./docs/").stdout and FILE.read_text() == written
    other = write_folder({"a.md": "# A\n"}, "api/docs")
    assert "already a source" in cli("add", other, "--id", "docs", code=2).stderr
    cli("add", other)
    cli("add", write_folder({"a.md": "# A\n"}, "other/api"))
    assert ids() == ["docs", "api", "api-2"]


def test_a_first_file_keeps_default_sources_that_have_been_used(cli, site, docs, monkeypatch):
    defaults = FILE.resolve().rename(Path("../default.toml").resolve())
    for module in ("docshelf_core.config.loading", "docshelf.setup.defaults"):
        monkeypatch.setattr(f"{module}.DEFAULTS", defaults)
    for flags, synced, expected in [
        ([], False, ["docs"]),
        (["--keep-defaults"], False, ["kit", "docs"]),
        ([], True, ["kit", "docs"]),
        (["--no-defaults"], True, ["docs"]),
    ]:
        if synced:
            cli("sync")
        assert "default sources (kit)" in cli("add", docs, *flags).stdout
        assert ids() == expected
        FILE.unlink()


def test_removing_a_default_source_keeps_the_others(cli):
    before = ids()
    cli("remove", before[1])
    cli("remove", before[2].upper())
    assert ids() == [before[0], *before[3:]] and load_config().guides
    assert [each["id"] for each in json.loads(cli("sources", "--json").stdout)["sources"]] == ids()


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_edits_keep_comments_the_byte_order_mark_and_line_ends(cli, docs, mark, line_end):
    def saved(text):
        return (mark + text).replace("\n", line_end).encode()

    FILE.write_bytes(saved(COMMENTED))
    cli("add", docs)
    assert FILE.read_bytes() == saved(COMMENTED + '\n[[sources]]\nid = "docs"\npath = "docs"\n')
    cli("remove", "docs")
    assert FILE.read_bytes() == saved(COMMENTED)
    cli("remove", "first", "python~3.11")
    first = COMMENTED[COMMENTED.index("[[sources]]") : COMMENTED.index("# About the second")]
    assert FILE.read_bytes() == saved(COMMENTED.replace(first, "").replace('    "python~3.11",\n', ""))


def test_a_file_with_an_inline_list_of_sources(cli, docs):
    FILE.write_text('sources = [{ path = "first" }]  # short')
    cli("add", docs)
    cli("remove", "first")
    assert ids() == ["docs"] and "# short" in FILE.read_text()


def test_a_refused_edit_changes_nothing(cli, docs):
    FILE.write_text(COMMENTED)
    assert "first, second, git" in cli("remove", "first", "third", code=2).stderr
    assert FILE.read_text() == COMMENTED
    FILE.write_text("docset = []")
    assert "`docsets`" in cli("add", docs, code=2).stderr and FILE.read_text() == "docset = []"


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_a_write_keeps_links_and_modes_and_loses_no_concurrent_edit():
    real = Path("real.toml")
    real.write_text("one")
    real.chmod(0o600)
    FILE.symlink_to(real)
    late = TextFile(FILE)
    TextFile(FILE).write("two")
    with pytest.raises(ConfigError, match="changed since"):
        late.write("three")
    assert FILE.is_symlink() and real.read_text() == "two" and real.stat().st_mode & 0o777 == 0o600
    assert sorted(Path().iterdir()) == [FILE, real]


def test_a_source_named_after_the_project_is_removed_from_a_subfolder(cli, docs, monkeypatch):
    FILE.write_text("[[sources]]\npath = '.'\n")
    Path(".git").mkdir()
    monkeypatch.chdir(docs)
    cli("remove", "project")
    assert ids() == []


def test_add_takes_a_single_file_and_exclude_and_counts_what_it_cannot_read(cli):
    files = {"a.md": "# A\n\nAlpha.\n", "drafts/b.md": "# B\n\nBeta.\n", "c.adoc": "= C\n", "d.adoc": "= D\n"}
    folder = write_folder(files, "vendor/rocket/dist/docs")
    said = cli("add", folder, "--exclude", "drafts/").output
    assert "1 page." in said and "2 .adoc" in said
    assert "1 page." in cli("add", folder / "drafts/b.md").stdout
    assert ids() == ["rocket", "b"] and load_config().sources[0].exclude == ("drafts/",)


def test_add_takes_two_folders_of_one_repository(cli):
    folder = write_folder({"docs/a.md": "# A\n\nAlpha.\n", "ops/b.md": "# B\n\nBeta.\n"}, "../rocket")
    with porcelain.init(folder) as repository:
        porcelain.add(repository)
        porcelain.commit(repository, b"Start", author=b"A <a@example.com>", committer=b"A <a@example.com>")
    for name in ("docs", "ops", "ops"):
        cli("add", f"git+{folder.as_uri()}#subdirectory={name}")
    assert ids() == ["rocket", "rocket-2"] and "Beta" in cli("search", "beta").stdout
