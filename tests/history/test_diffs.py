import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.formats.markdown.prepare import prepare
from docshelf_core.history import diffs


def compare(old, new):
    return diffs.difference(prepare(f"# Page\n\n{old}\n"), prepare(f"# Page\n\n{new}\n"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Last updated: March 11, 2026 | 2 minutes read", "Last updated: May 2, 2026 | 1 minute read"),
        (
            "Last updated:\n\nMarch 11, 2026\n\n|\n\n2 minutes read",
            "Last updated:\n\nMay 2, 2026\n\n|\n\n1 minute read",
        ),
        ("*Last modified 03/04/2026 10:15 AM*", "*Last modified 05/04/2026 9:00 PM*"),
        ("Last updated on **Jan 3, 2026** by **ann**", "Last updated on **Feb 9, 2026** by **bo**"),
        ("Last updated 3 days ago", "Last updated a month ago"),
        ("Updated: 2026-01-01T10:00:00Z", "Updated: 2026-02-02T11:30:00Z"),
        ("最終更新日: 2026年1月3日", "最終更新日: 2026年2月9日"),
        ("Text.", "Last updated: May 2, 2026\n\nText."),
    ],
)
def test_a_stamp_is_no_difference(old, new):
    assert compare(f"{old}\n\nBody.", f"{new}\n\nBody.") is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Support ends on March 11, 2026.", "Support ends on May 2, 2026."),
        ("Last updated: May 2, 2026\n\n10 stops at most.", "Last updated: May 2, 2026\n\n25 stops at most."),
        ("Last updated: May 2, 2026. The limit is 10.", "Last updated: May 3, 2026. The limit is 25."),
        ("Updated 10 endpoints.", "Updated 25 endpoints."),
        ("```py\nif a:\n    b\nc\n```", "```py\nif a:\n    b\n    c\n```"),
    ],
)
def test_any_other_date_or_number_is_one(old, new):
    assert compare(old, new).sections == [("edited", "(top)", "")]


def test_a_stamp_beside_a_real_edit_is_left_out():
    found = compare("Last updated: May 2, 2026\n\n## A\n\nOld.", "Last updated: May 9, 2026\n\n## A\n\nNew.")
    assert found == ([("edited", "A", "a")], "@@ A @@\n ## A\n \n-Old.\n+New.")


def test_a_new_changelog_entry_does_not_disturb_the_others():
    entry = "## {0}\n\n### Fixed\n\nBug {0}.\n\n".format
    found = compare(entry("1.1") + entry("1.0"), entry("1.2") + entry("1.1"))
    assert [(kind, title) for kind, title, _ in found.sections] == [
        ("added", "1.2"),
        ("added", "1.2 › Fixed"),
        ("removed", "1.0"),
        ("removed", "1.0 › Fixed"),
    ]


def test_moved_sections_are_an_edit():
    assert "order" in compare("## A\n\nOne.\n\n## B\n\nTwo.", "## B\n\nTwo.\n\n## A\n\nOne.").diff


@pytest.mark.parametrize("most_pairs", [diffs._MOST_LINE_PAIRS, 0])
def test_a_diff_holds_every_line_that_came_or_went(monkeypatch, most_pairs):
    monkeypatch.setattr(diffs, "_MOST_LINE_PAIRS", most_pairs)
    lines = st.lists(st.sampled_from([f"line {n}" for n in range(12)]), min_size=1, max_size=30)

    @given(lines, lines)
    def check(old, new):
        found = compare("\n".join(old), "\n".join(new))
        assert (found is None) == (old == new)
        shown = found.diff.split("\n") if found else []
        for line in {*old, *new}:
            assert shown.count(f"+{line}") - shown.count(f"-{line}") == new.count(line) - old.count(line)

    check()
