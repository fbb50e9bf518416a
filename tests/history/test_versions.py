"""get_changes between two versions."""

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docshelf_core.history.announcements import announced
from docshelf_core.versions import parse_version
from tests.harness import Docshelf, write_folder

GUIDES = ["2.9.0", "2.27.0", "3.0.0", "3.1.0", "3.1.3", "3.10.0"]
CHANGELOG = "# Changelog\n\n## [Unreleased]\n\nSoon.\n\n" + "".join(
    f"## [{version}] - 2026-01-09\n\n### Added\n\nA sextant in {version}.\n\n### Fixed\n\nAnchors in {version}.\n\n"
    for version in ["3.1.3", "3.1.0", "3.1.0-rc.1", "3.0.0", "2.27.0"]
)


def guide(version):
    return f"migration/to-{version.replace('.', '-')}"


@pytest.fixture
def docshelf(origin):
    cards = "".join(f"## [Migrate to {each}](/{guide(each)}.md)\n\nWhat breaks.\n\n" for each in GUIDES)
    pages = {"changelog": CHANGELOG, "migration": f"# Migration guide\n\n{cards}"}
    pages["setup"] = "# Setup\n\n## 3.1 Install it\n\nA chapter.\n\n## Kotlin 3.0\n\nAnother product.\n"
    for each in sorted(GUIDES):
        pages[guide(each)] = f"# Migrate to {each}\n\n## Needs Dart 3.0.5\n\n" + f"A step of guide {each}.\n" * 200
    return Docshelf(f"sdk={origin.publish(pages)}")


def sections(docshelf, first, last, **arguments):
    text = docshelf.ok("get_changes", fromVersion=first, toVersion=last, **arguments).text
    return re.findall(r"^=== (.+) — \S+/([^/#\s]+)\S* \(source", text, re.MULTILINE)


def test_a_range_leaves_out_its_start_and_later_patches(docshelf):
    assert sections(docshelf, "2.27", "3.1", source="sdk") == [
        ("3.0.0", "to-3-0-0"),
        ("3.0.0", "changelog"),
        ("3.1.0-rc.1", "changelog"),
        ("3.1.0", "to-3-1-0"),
        ("3.1.0", "changelog"),
    ]
    answer = docshelf.ok("get_changes", fromVersion="2.27", toVersion="3.1")
    assert "A step of guide 3.0.0." in answer.text and "A sextant in 3.1.0." in answer.text
    assert "2.27.0" not in answer.text and "3.1.3" not in answer.text and answer.data is None
    for version, address in re.findall(r"^=== (\S+) — (\S+)", answer.text, re.MULTILINE):
        read = docshelf.ok("read_doc", url=address).text
        assert version in read and "3.1.3" not in read


def test_an_open_range_a_page_and_a_query(docshelf):
    assert [version for version, _ in sections(docshelf, "v3.1.0", None)] == ["3.1.3", "3.1.3", "3.10.0"]
    assert sections(docshelf, None, "2.9") == [("2.9.0", "to-2-9-0")]
    assert sections(docshelf, "3.1", "latest", url="/changelog") == [("3.1.3", "changelog")]
    text = docshelf.ok("get_changes", fromVersion="2.27", toVersion="3", query="the anchor").text
    assert "## [3.0.0] - 2026-01-09\n\n### Fixed\n\nAnchors in 3.0.0." in text
    assert "sextant" not in text and "A step" not in text
    assert "None of the 2 sections" in docshelf.ok("get_changes", fromVersion="2.27", toVersion="3", query="kelp").text


def test_a_missing_version_is_reported_with_those_that_exist():
    docshelf = Docshelf(write_folder({"news.md": "# Releases\n\n## 6.0\n\nSix.\n\n## 5.0\n\nFive.\n"}))
    text = docshelf.ok("get_changes", fromVersion="5.0", toVersion="5.2").text
    assert "no section for version 5.2. They have: 5.0, 6.0." in text
    assert "Six." not in text and "Five." not in text and "Checked " in text


def test_a_series_stands_for_its_last_release(docshelf):
    assert {version for version, _ in sections(docshelf, "2.x", "3.1.x")} == {"3.0.0", "3.1.0-rc.1", "3.1.0", "3.1.3"}
    assert "no section" not in docshelf.ok("get_changes", fromVersion="2.x", toVersion="3.0.X").text
    assert "no section for version 1.x" in docshelf.ok("get_changes", fromVersion="1.x").text
    assert parse_version("2.x") < announced("Migrating from version 2", among_changes=False)


def test_a_date_in_the_future_is_refused(docshelf):
    assert "is in the future" in docshelf.error("get_changes", since="2999-01-01")


def test_bad_ranges(docshelf):
    assert "older" in docshelf.error("get_changes", fromVersion="3.1", toVersion="2.27")
    assert '"3.1"' in docshelf.error("get_changes", fromVersion="newish")
    assert "not both" in docshelf.error("get_changes", fromVersion="3", days=2)
    assert "beyond the end" in docshelf.error("get_changes", fromVersion="3", offset=10**6)


def test_paging_loses_and_repeats_nothing(docshelf):
    def read(budget):
        body, offset = "", "0"
        while offset:
            text = docshelf.ok("get_changes", fromVersion="1", offset=offset, maxChars=budget).text
            body += re.search(r"<page-(\w+)>\n(.*)\n</page-\1>", text, re.DOTALL)[2]
            offset = "".join(re.findall(r"call again with offset: (\d+)", text))
        return body

    whole = read(50_000)
    assert whole.count("A step of guide") == 200 * len(GUIDES)

    @settings(max_examples=25)
    @given(st.integers(1000, 30_000))
    def check(budget):
        assert read(budget) == whole

    check()


def test_a_changelog_inside_another_page_and_patches_below_their_minor():
    readme = "# Tool\n\n## Use\n\n### 1.5\n\nNo.\n\n"
    readme += "## Changelog\n\n### v1.2.0\n\nA.\n\n#### 1.1.1\n\nB.\n\n## Licence\n\nC.\n"
    docshelf = Docshelf(write_folder({"readme.md": readme}))
    assert [version for version, _ in sections(docshelf, "1", "2")] == ["1.1.1", "1.2.0"]
    assert "Licence" not in docshelf.ok("get_changes", fromVersion="1").text


@pytest.mark.parametrize(
    ("title", "among_changes", "expected"),
    [
        ("Migrate from Tool v2 to v3", False, "3"),
        ("Widget 5 migration guide", False, "5"),
        ("What’s New In Python 3.12", False, "3.12"),
        ("Migrating from Version 2", False, "after 2"),
        ("Changes since Widget 2.6", False, "after 2.6"),
        ("v2.0からv2.1への移行", False, "2.1"),
        ("升级到 1.4.0", False, "1.4.0"),
        ("Version 15", True, "15"),
        ("1.2.0 (2026-01-09)", True, "1.2.0"),
        ("2026-01-09, Version 22.1.0 (Current)", True, "22.1.0"),
        ("widget@2.0.0-beta.3", True, "2.0.0-beta.3"),
        ("1.2.0", False, None),
        ("2026-01-09", True, None),
        ("1. Migrate your projects", True, None),
        ("2.1 Update the file", True, None),
        ("Step 2: Upgrade the cluster", True, None),
        ("Migrate 3 servers from EC2", True, None),
        ("Node.js 18.17 is required", True, None),
    ],
)
def test_which_headings_announce_a_version(title, among_changes, expected):
    version = announced(title, among_changes=among_changes)
    assert (version and version.text) == expected


def test_versions_sort_by_number():
    texts = [
        "0.9",
        "2",
        "2.9.1",
        "2.10",
        "3.0.0-alpha.2",
        "3.0.0-beta.2",
        "3.0.0-beta.10",
        "3.0.0rc1",
        "v3.0.0",
        "3.0.1",
    ]
    assert all(parse_version(older) < parse_version(newer) for older, newer in pairwise(texts))


@pytest.fixture
def pythons(devdocs):
    docshelf = Docshelf(write_folder({"a.md": "# A"}))
    pages = {"index": "<h1>Python</h1>", "library/imp": '<h1>imp</h1><h2 id="imp.reload">reload</h2><p>Old.</p>'}
    kept = ("os.path", "index", "Files")
    devdocs.publish("python~3.11", pages, [kept, ("imp.reload()", "library/imp#imp.reload", "Importing")])
    for slug in ("python~3.11", "python~3.12"):
        docshelf.ok("install_docset", slug=slug)
    return docshelf


def test_two_docset_versions_give_the_entries_added_and_removed(pythons):
    text = pythons.ok("get_changes", source="python", fromVersion="3.11", toVersion="3.12").text
    added, removed = (dict(re.findall(r"^- (\S+) — (\S+)", part, re.M)) for part in text.split("## Removed"))
    assert "6 added, 1 removed." in text and "os.path" not in added and "subprocess.run()" in added
    assert removed == {"imp.reload()": "https://devdocs.io/python~3.11/library/imp#imp.reload"}
    for address in [*added.values(), *removed.values()]:
        assert "Note:" not in pythons.ok("read_doc", url=address).text
    assert (
        "2 added, 0 removed." in pythons.ok("get_changes", source="py", fromVersion="3.11.9", query="collections").text
    )


def test_a_docset_version_that_is_not_installed_is_reported_with_those_that_are(pythons):
    message = pythons.error("get_changes", source="python", fromVersion="3.9", toVersion="3.12")
    assert "3.9 is not installed" in message and "python~3.12 (3.12.1), python~3.11 (3.11.9)" in message


def test_one_installed_version_answers_from_its_own_release_notes(devdocs):
    devdocs.publish("tool~2", {"index": "<h1>Tool</h1>", "new": "<h1>What’s new in Tool 2.0</h1><p>Wings.</p>"})
    docshelf = Docshelf(write_folder({"a.md": "# A"}))
    docshelf.ok("install_docset", slug="tool~2")
    text = docshelf.ok("get_changes", source="tool", fromVersion="1", toVersion="2").text
    assert "Wings." in text and "tool 1 is not installed" in text
