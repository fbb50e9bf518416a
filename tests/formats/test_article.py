import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.formats.markdown.article import read_file


def read(text):
    return read_file(text, str)


@pytest.mark.parametrize(
    "block",
    [
        "---\ntitle: Setup: it's easy\ndescription: Two lines\n---",
        '---\nTitle: "Setup: it\'s easy" # note\ndescription: >-\n  Two\n  lines\ntags:\n- a\n---',
        "\ufeff---\r\ntitle: 'Setup: it''s easy'\r\ndescription:\r\n  Two\r\n\r\n  lines\r\n---",
        '+++\ntitle = "Setup: it\'s easy"\ndescription = "Two\\nlines"\n[extra]\n+++',
        '---\nsidebar:\n  title: Other\ntitle: Setup: it\'s easy\ndescription: "Two <!-- hidden --> lines"\n---',
    ],
)
def test_front_matter_as_people_write_it(block):
    article = read(f"{block}\n\nText\n")
    assert (article.title, article.description) == ("Setup: it's easy", "Two lines")
    assert article.document.text == "# Setup: it's easy\n\nText\n"


@pytest.mark.parametrize("text", ["---\n\nA rule, then text.\n\n---\n", "---\ntitle: never closed\n"])
def test_rules_are_not_front_matter(text):
    assert read(text).document.text == text


@pytest.mark.parametrize(
    "text",
    [
        "Last updated: March 14, 2026 | 2 minutes read",
        "Last updated:\n\n<!-- -->\n\nMarch 14, 2026\n\n|",
        "*Last updated on **Mar 14, 2026** by someone*",
        "**LAST MODIFIED:** 14th March 2026",
        "Last updated: Saturday, Mar. 14 2026",
        "Updated: 2026-03-14T10:00:00Z",
        'Last updated <time datetime="x">2026/3/14</time>',
        "Last updated: 14.03.2026",
        "Last updated: 3/14/2026",
        "最終更新日：2026年3月14日",
        "```\nLast updated: 2001-01-01\n```\n\nLast updated: 14-Mar-2026",
        "---\ndate: 2020-01-01\nlastUpdated: 2026-03-14T23:25:05.000Z\n---\n",
        "---\nlast_update:\n  date: 'March 14, 2026'\n---\n",
        "---\nlastUpdated: true\n---\nLast updated: 2026-03-14",
    ],
)
def test_date_spellings(text):
    assert read(text).date == "2026-03-14"


@pytest.mark.parametrize(
    "text",
    ["Last updated: 03/04/2026", "Last updated: February 30, 2026", "Last updated: a year ago", "Born March 4, 2026"],
)
def test_a_date_is_never_guessed(text):
    assert read(text).date == ""


@given(st.lists(st.sampled_from(["---\n", "title", "date", ": ", "\n", "  ", '"', "\\", "ud800", "'", ">", "1", "-"])))
def test_any_front_matter_gives_text_that_can_be_stored(scraps):
    article = read("---\ntitle: " + "".join(scraps) + "\n---\nEnd")
    assert article.document.text.encode().endswith(b"End\n")
