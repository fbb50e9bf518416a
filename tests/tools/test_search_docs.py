import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import Docshelf, write_folder
from tests.origin import Reply

FILLER = "".join(f"Paragraph {n} describes the workshop and its daily routine.\n\n" for n in range(40))
PAGES = {
    "kiln.md": f"# Kiln\n\n{FILLER}## Cooling\n\nOpen the lid below 90 degrees.\n\n"
    "## Firing\n\nRaise the heat slowly.\n",
    "glaze.md": "# Glaze\n\nCall `mixGlazeBatch` or set `max_dip_seconds`. A rail holds the tongs.\n",
    "wheel.md": "# Wheel\n\n## Script\n\n```python\n"
    + "".join(f"step_{n} = spin({n})\n" for n in range(150))
    + "trim(footring)\n```\n",
    "one.md": "# Changes in 2.1.0\n\nThe pedal is quieter.\n",
    "two.md": "# Changes in 1.2.0\n\nThe pedal is wider.\n",
    "zh.md": "# 陶轮\n\n调整转速以后再放上黏土。\n",
    "ja.md": "# 釉薬\n\nうわぐすりは筆で薄く塗ります。\n",
}


@pytest.fixture
def shelf():
    return Docshelf(write_folder(PAGES))


def titles(answer):
    return [result["title"] for result in answer.data["results"]]


def test_the_excerpt_is_the_passage_that_answers_and_its_address_reads(shelf):
    answer = shelf.ok("search_docs", query="when can I open the lid?")
    excerpt = answer.data["excerpts"][0]
    assert (excerpt["heading"], excerpt["anchor"]) == ("Cooling", "cooling")
    assert excerpt["excerpt"] == "## Cooling\nOpen the lid below 90 degrees."
    address = re.search(r"— (\S+#cooling)\n> ## Cooling\n> Open the lid", answer.text)[1]
    assert "Complete section" in shelf.ok("read_doc", url=address).text


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("mixGlazeBatch", "Glaze"),
        ("mix batch", "Glaze"),
        ("maxDipSeconds", "Glaze"),
        ("fired slow", "Kiln"),
        ("2.1.0", "Changes in 2.1.0"),
        ("pedal v1.2", "Changes in 1.2.0"),
        ("转速", "陶轮"),
        ("薄く塗り", "釉薬"),
    ],
)
def test_words_identifiers_versions_and_cjk_are_found(shelf, query, title):
    assert titles(shelf.ok("search_docs", query=query))[0] == title


def test_a_typo_is_corrected_and_said(shelf):
    answer = shelf.ok("search_docs", query="colling degerees")
    assert titles(answer)[0] == "Kiln"
    assert '"degerees" to "degrees"' in answer.text
    assert '"degerees" to "degrees"' in answer.data["notes"][0]


def test_an_ordinary_word_is_not_a_typo(shelf):
    answer = shelf.ok("search_docs", query="rain")
    assert titles(answer) == []
    assert "No page matches" in answer.text


def test_a_topic_that_the_docs_lack_gets_a_warning(shelf):
    assert "may not cover" in shelf.ok("search_docs", query="submarine periscope sonar workshop").text
    assert "may not cover" not in shelf.ok("search_docs", query="open the kiln lid").text


def test_code_cut_from_a_long_block_stays_fenced(shelf):
    excerpt = shelf.ok("search_docs", query="footring", maxChars=2000).data["excerpts"][0]["excerpt"]
    assert "… (code cut: read_doc gives all of it)\n```python\n…\n" in excerpt
    assert excerpt.endswith("trim(footring)\n```")
    assert excerpt.count("```") == 2


def test_excerpts_can_be_left_out(shelf):
    answer = shelf.ok("search_docs", query="lid", includeFullText=False)
    assert titles(answer) == ["Kiln"]
    assert answer.data["excerpts"] == []


@pytest.mark.parametrize("budget", [500, 900, 2500])
def test_max_chars_bounds_the_whole_answer(budget):
    pages = {f"p{n}.md": f"# Clay {n}\n\n" + f"Clay body {n} needs wedging before use. " * 60 for n in range(30)}
    answer = Docshelf(write_folder(pages)).ok("search_docs", query="clay wedgng", limit=99, maxChars=budget)
    assert len(answer.text) <= budget
    assert len(json.dumps(answer.data, ensure_ascii=False)) <= budget
    assert answer.data["results"]
    assert all(result["url"] in answer.text for result in answer.data["results"])


def test_any_query_text_is_safe(shelf):
    @given(
        st.text(min_size=1, max_size=300).filter(str.strip)
        | st.sampled_from(['"lid', "a:b AND (", "🏺", "*", "\ud800"])
    )
    def search(query):
        answer = shelf.call("search_docs", query=query)
        assert answer.error is None or "query: must not be empty" in answer.text

    search()


def test_an_edit_to_a_folder_is_picked_up(shelf):
    assert titles(shelf.ok("search_docs", query="raku")) == []
    write_folder({"raku.md": "# Raku\n\nPull the pot while it glows.\n"})
    assert titles(Docshelf("docs").ok("search_docs", query="raku")) == ["Raku"]


def test_an_unknown_source_lists_the_valid_ones(shelf):
    assert "Valid sources: all, docs" in shelf.error("search_docs", query="lid", source="nope")
    assert titles(shelf.ok("search_docs", query="lid", source="DOCS")) == ["Kiln"]


def test_a_dead_source_is_named_and_the_good_one_works(origin, other_origin):
    other_origin.files["*"] = Reply(status=500)
    shelf = Docshelf(f"good={origin.publish({'kiln': PAGES['kiln.md']})}", f"dead={other_origin.url}/llms.txt")
    answer = shelf.ok("search_docs", query="lid")
    assert titles(answer) == ["Kiln"]
    assert [(each["source"], each["part"], each["kind"]) for each in answer.data["failedSources"]] == [
        ("dead", "index", "unreachable")
    ]
    assert "Sources not loaded" in answer.text
    assert answer.fresh_until == 0
    error = shelf.error("search_docs", query="lid", source="dead")
    assert "outage" in error
    assert "retry shortly" in error


def test_one_page_repeated_by_many_sources_does_not_fill_the_list():
    same = {"pins.md": "# Pins\n\nPins mark places on the board.\n", "other.md": "# Other\n\nNothing.\n"}
    folders = [write_folder(same, f"sdk{n}") for n in range(5)]
    folders.append(write_folder({"groups.md": "# Grouping pins\n\nGroup pins that are close on the board.\n"}, "extra"))
    assert "Grouping pins" in titles(Docshelf(*folders).ok("search_docs", query="pins", limit=3))


@pytest.mark.parametrize("stamp", ["Last updated: May 4, 2026 | 2 minutes read", "*Last updated:*\n\n2026-05-04"])
def test_an_excerpt_leaves_out_the_date_stamp(stamp):
    shelf = Docshelf(write_folder({"slip.md": f"# Slip\n\n{stamp}\n\nSlip is liquid clay.\n"}))
    assert shelf.ok("search_docs", query="slip").data["excerpts"][0]["excerpt"] == "Slip is liquid clay."


def test_a_quoted_message_finds_the_page_that_has_it_word_for_word():
    pages = {f"{n}.md": "# Heat and the kiln\n\nA kiln must reach its heat. Reach for heat gloves.\n" for n in range(5)}
    pages["errors.md"] = f"# Errors\n\n{FILLER}The display may say: the kiln did not reach its heat.\n"
    assert (
        titles(Docshelf(write_folder(pages)).ok("search_docs", query="the kiln did not reach its heat"))[0] == "Errors"
    )


@pytest.mark.parametrize("row", [3, 45, 190])
def test_rows_from_a_long_table_come_under_its_header(row):
    rows = "".join(f"| cone{n} | {1000 + n} degrees |\n" for n in range(200))
    shelf = Docshelf(write_folder({"cones.md": f"# Cones\n\n| Name | Melts at |\n|---|---|\n{rows}"}))
    excerpt = shelf.ok("search_docs", query=f"cone{row}").data["excerpts"][0]["excerpt"]
    assert excerpt.startswith("| Name | Melts at |\n")
    assert f"| cone{row} | {1000 + row} degrees |" in excerpt


def test_a_small_budget_still_quotes_more_than_a_heading():
    shelf = Docshelf(write_folder({"slip.md": "# Slip\n\n## Mix slip\n\n" + "Stir in water until it pours. " * 5}))
    assert "Stir in water" in shelf.ok("search_docs", query="mix slip", maxChars=500).text
