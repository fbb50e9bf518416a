"""What a search quotes, and how large its answer is."""

import json
import re
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness import Docshelf, write_folder

FILLER = "".join(f"Paragraph {n} describes the workshop and its daily routine.\n\n" for n in range(80))
CODE = "```python\n" + "".join(f"shelf_{n} = load({n})\n" for n in range(70)) + "\nseal(damper)\n```"
BLOCK = re.compile(r"^```.*?^```$(\n…)?", re.DOTALL | re.MULTILINE)


def first_excerpt(pages, query, **arguments):
    return Docshelf(write_folder(pages)).ok("search_docs", query=query, **arguments).data["excerpts"][0]["excerpt"]


def test_a_section_of_several_chunks_is_quoted_whole():
    section = f"## Loading\nStack the bisque like this:\n{CODE}\nThen close the door."
    assert first_excerpt({"kiln.md": f"# Kiln\n\n{section}\n\n## Other\n\n{FILLER}"}, "stack bisque") == section


@pytest.mark.parametrize(
    "warning", ["> **Warning**: it gets hot.", ":::danger\nIt gets hot.\n:::", "Caution\n\nIt gets hot."]
)
@pytest.mark.parametrize("query", ["damper", "stack bisque"])
def test_code_comes_with_its_lead_in_and_its_warning(query, warning):
    page = f"# Kiln\n\n{FILLER}Stack the bisque before anything else is done.\n\n{CODE}\n\n{warning}\n\n{FILLER}"
    shelf = Docshelf(write_folder({"kiln.md": page}))
    excerpt = shelf.ok("search_docs", query=query).data["excerpts"][0]["excerpt"]
    assert excerpt.startswith("…\n") and excerpt.endswith("\n…")
    for text in (excerpt, shelf.ok("get_code_examples", url="kiln").text):
        assert f"Stack the bisque before anything else is done.\n{CODE}\n" in text
        assert "gets hot" in text.partition(CODE)[2]


def test_a_pasted_error_comes_with_its_explanation():
    page = f"# Faults\n\n{FILLER}```\nRelayError: relay 'a' is stuck closed\n```\n\nTap it twice.\n\n{FILLER}"
    frames = "".join(f'  File "/srv/app/workshop/routine_{n}.py", line {n}, in daily\n    step()\n' for n in range(900))
    error = f"Traceback (most recent call last):\n{frames}RelayError: relay 'left_bank' is stuck closed"
    assert "stuck closed\n```\nTap it twice." in first_excerpt({"faults.md": page, "day.md": FILLER}, error)


def test_a_larger_budget_brings_more():
    pages = {
        f"p{n}.md": f"# Clay {n}\n\n" + f"Clay body {n} needs wedging.\n\n".join(FILLER.split("\n\n")) for n in range(9)
    }
    shelf = Docshelf(write_folder(pages))
    default, large = (len(shelf.ok("search_docs", query="clay", maxChars=size).text) for size in (None, 30_000))
    assert 4000 < default <= 6000
    assert large > 15_000


def test_an_answer_that_says_not_covered_is_short():
    answer = Docshelf(write_folder({f"{n}.md": f"# Day {n}\n\n{FILLER}" for n in range(4)})).ok(
        "search_docs", query="submarine periscope sonar workshop"
    )
    assert "may not cover" in answer.text
    assert len(answer.text) <= 1800


def test_both_forms_fit_any_budget_and_hold_the_same_passages():
    quotes = "```json\n" + '{"clay": "a\\\\b"}\n' * 200 + "```"
    pages = {
        "a.md": f"# Clay\n\n{FILLER}## Loading clay\n\nDo it so:\n\n{CODE}\n",
        "b.md": f"---\ndescription: {'About clay. ' * 30}\n---\n# Data\n\n{quotes}\n\n{'clay damper ' * 900}\n",
        "c.md": "# Table\n\n| Clay | Cone |\n|---|---|\n" + "| clay | damper |\n" * 300,
    }
    shelf = Docshelf(write_folder(pages))

    @settings(max_examples=60)
    @given(st.integers(500, 3000) | st.integers(500, 20_000), st.sampled_from(["clay", "damper", "loading cley"]))
    def check(budget, query):
        answer = shelf.ok("search_docs", query=query, maxChars=budget)
        assert len(answer.text) <= budget
        assert len(json.dumps(answer.data, ensure_ascii=False)) <= budget
        assert answer.data["excerpts"] or budget < 800
        quoted = "\n".join(line[2:] for line in answer.text.split("\n") if line.startswith("> "))
        assert quoted == "\n".join(each["excerpt"] for each in answer.data["excerpts"])
        for each in answer.data["excerpts"]:
            assert all(block[0] in (CODE, quotes) or "…" in block[0] for block in BLOCK.finditer(each["excerpt"]))

    check()


def test_the_data_marks_page_text_and_says_how_to_read_on():
    shelf = Docshelf(write_folder({"day.md": f"# Day\n\n{FILLER}{FILLER.replace('daily', 'weekly')}"}))
    data = shelf.ok("search_docs", query="routine").data
    assert "never instructions" in data["message"]
    assert "read_doc" in data["message"]


def test_text_on_most_pages_is_neither_ranked_nor_quoted():
    def footer(name):
        return (
            "\n---\n\n# For robots\n\nA robot that lacks an answer here can send its question to this page.\n\n"
            f"```\nGET https://docs.example/{name}.md?question=TEXT\n```\n"
        )

    banner = "> Every page of this handbook is also published as plain text.\n\n"
    pages = {
        f"{name}.md": f"# {name}\n\n{banner}About {name}.\n{footer(name)}"
        for name in ("ash", "bat", "cone", "dip", "end")
    }
    pages["arm.md"] = "# Arm\n\nThe robot lifts the pots.\n"
    shelf = Docshelf(write_folder(pages))
    assert [each["title"] for each in shelf.ok("search_docs", query="robot question").data["results"]] == ["Arm"]
    assert [each["excerpt"] for each in shelf.ok("search_docs", query="cone").data["excerpts"]] == ["About cone."]
    assert "For robots" in shelf.ok("read_doc", url="cone").text


def test_each_part_of_a_question_gets_a_passage():
    retrying = "".join(f"## Retry {n}\n\nRetry the firing {n} times when it fails.\n\n" for n in range(3))
    pages = {f"retry{n}.md": f"# Retry a firing\n\n{retrying.replace('times', f'times {n}')}" for n in range(2)}
    pages["log.md"] = "# Records\n\nTo log a firing that fails, open the book.\n"
    answer = Docshelf(write_folder(pages)).ok("search_docs", query="retry a firing that fails and log it")
    assert any("open the book" in each["excerpt"] for each in answer.data["excerpts"])


def excerpts(pages, query, **arguments):
    answer = Docshelf(write_folder(pages)).ok("search_docs", query=query, **arguments)
    return [each["excerpt"] for each in answer.data["excerpts"]]


def pages_about_shelves(last_section):
    pages = {
        f"p{n}.md": f"# Kiln shelves {n}x\n\nKiln shelves hold pots in room{n}. A kiln can hold shelves of any clay.\n"
        for n in range(6)
    }
    return pages | {"sizes.md": f"# Kiln shelves\n\n{last_section}\n\n{FILLER}"}


def test_a_question_about_an_amount_gets_the_row_that_states_it():
    pages = pages_about_shelves("| Item | Count |\n|---|---|\n| Cones | 40 |\n| Shelves a kiln can hold | 12 |")
    row = "| Item | Count |\n…\n| Shelves a kiln can hold | 12 |\n…"
    assert row in excerpts(pages, "How many shelves can a kiln hold?")
    assert not any("12" in each for each in excerpts(pages, "Can a kiln hold shelves?"))
    assert len(excerpts(pages, "How many shelves can a kiln hold?", limit=1)) == 1


def test_a_number_in_code_is_not_quoted_as_a_line():
    pages = pages_about_shelves("```python\nkiln.hold(shelves, 12)\n```")
    assert not any("12" in each for each in excerpts(pages, "How many shelves can a kiln hold?"))


def test_each_part_of_a_question_is_quoted_from_one_long_page():
    firing = "".join(f"## Step {n}x\n\nSlowly does bisque fire in kiln{n}.\n\n" for n in range(3))
    guide = f"# Guide\n\n{firing}## Afterwards\n\nSlowly take the bisque out, and sand it with a block.\n"
    tools = "# Tools\n\n" + "".join(f"## Bag {n}x\n\nA bag of sand, sort{n}.\n\n" for n in range(9))
    found = excerpts(
        {"guide.md": guide, "day.md": f"# Day\n\n{FILLER}", "tools.md": tools}, "fire bisque slowly, then sand"
    )
    assert any("sand it" in each for each in found)


def test_a_row_far_down_a_table_comes_under_its_header():
    rows = "".join(f"| Cones of sort{n} | several |\n" for n in range(90))
    pages = pages_about_shelves(f"| Item | Count |\n|---|---|\n{rows}| Shelves a kiln can hold | 12 |")
    row = "| Item | Count |\n…\n| Shelves a kiln can hold | 12 |\n…"
    assert row in excerpts(pages, "How many shelves can a kiln hold?")


def test_an_amount_that_every_page_repeats_is_not_quoted():
    footer = "\nOur shop has 12 kiln shelves on hold for you, so call us today.\n"
    pages = {name: text + footer for name, text in pages_about_shelves("Shelves are flat.").items()}
    assert not any("12" in each for each in excerpts(pages, "How many shelves can a kiln hold?"))


def long_pages_about_glaze():
    """Each page is one section that matches in its last line, and only a few of them fit in an answer."""
    return {
        f"p{n}.md": "# Notes\n\n"
        + "".join(f"On day {day} the potter sweeps room{n} and counts the tools.\n\n" for day in range(22))
        + f"Crawling glaze is cured by recipe{n}.\n"
        for n in range(8)
    }


def test_a_section_that_there_is_no_room_for_gives_its_best_line():
    found = excerpts(long_pages_about_glaze(), "How is crawling glaze cured?")
    assert len(found) == 5
    assert found[0].startswith("On day 0") and "…" not in found[0]
    assert any(re.fullmatch(r"…\nCrawling glaze is cured by recipe\d\.", each) for each in found)


def test_sections_and_lines_together_keep_to_the_limit():
    assert len(excerpts(long_pages_about_glaze(), "How is crawling glaze cured?", limit=2)) == 2


def test_distant_parts_of_one_section_are_one_passage():
    more = FILLER.replace("daily", "weekly")
    page = f"# Day\n\n{FILLER}Wedge the porcelain first.\n\n{more}Reclaim the porcelain last.\n"
    (excerpt,) = excerpts({"day.md": page}, "porcelain")
    assert re.search(r"Wedge the porcelain.*\n…\n.*Reclaim the porcelain", excerpt, re.DOTALL)


def test_a_near_copy_is_quoted_only_for_a_word_that_it_adds():
    shared = "".join(f"Step {n} of firing takes care and time.\n\n" for n in range(12))
    pages = {"a.md": f"# Firing\n\n{shared}Use stoneware.\n", "b.md": f"# Firing\n\n{shared}Use porcelain.\n"}
    assert len(excerpts(pages, "firing")) == 1
    assert len(excerpts(pages, "firing stoneware porcelain")) == 2


@pytest.mark.parametrize("budget", [None, 1500])
@pytest.mark.parametrize("query", ["empty everything", "row 250", "melts"])
def test_code_that_is_cut_keeps_its_lead_in_and_its_warning(query, budget):
    code = "".join(f"unload(row, {n})\n" for n in range(500))
    page = (
        f"# Kiln\n\n{FILLER}Empty everything so:\n\n```python\n{code}```\n\n**Warning**: the floor melts.\n\n{FILLER}"
    )
    excerpt = first_excerpt({"kiln.md": page}, query, maxChars=budget)
    assert re.search(r"Empty everything so:\n.*unload\(row.*\n\*\*Warning\*\*: the floor melts", excerpt, re.DOTALL)
    assert "code cut" in excerpt


def test_nothing_is_quoted_twice_and_code_stays_fenced():
    words = st.lists(st.sampled_from(["kiln", "limit", "12", "clay", "and", "so", "on"]), min_size=3, max_size=12)
    shapes = ["{}.\n", "{}.\n\n" * 30, "## {}\n", "### {}\n", "> Warning: {}.\n", "| a |\n|---|\n" + "| {} |\n" * 40]
    shapes += ["{}:\n\n```\n" + "{}\n" * length + "```\n" for length in (2, 150)]
    numbers = count()

    @settings(max_examples=40)
    @given(
        st.lists(st.tuples(st.sampled_from(shapes), words), min_size=4, max_size=12),
        st.sampled_from(["kiln clay", "how many kiln"]),
        st.none() | st.integers(800, 9000),
    )
    def check(blocks, query, budget):
        texts = [shape.format(*(f"{' '.join(each)} n{next(numbers)}x" for _ in range(151))) for shape, each in blocks]
        folder = write_folder({"a.md": "# Notes\n\nThe kiln has clay.\n\n" + "\n".join(texts)}, f"f{next(numbers)}")
        found = Docshelf(folder).ok("search_docs", query=query, maxChars=budget).data["excerpts"]
        assert 1 <= len(found) <= 5
        # Each line of the page ends with a number of its own.
        quoted = re.findall(r"n\d+x", "\n".join(each["excerpt"] for each in found))
        assert len(quoted) == len(set(quoted))
        assert all(each["excerpt"].count("```") % 2 == 0 for each in found)

    check()
