"""Queries as agents write them, and pages that must not crowd out the answer."""

import pytest

from tests.harness import Docshelf, write_folder


def search(pages, query, **arguments):
    return Docshelf(write_folder(pages)).ok("search_docs", query=query, **arguments)


def paths(answer):
    return [result["url"].removeprefix("folder://docs/") for result in answer.data["results"]]


NAMES = {"names.md": "# Names\n\nThe log is backed up. Set `fire_time`, `setCoolingRate` and `user_timer` here.\n"}


@pytest.mark.parametrize("name", ["useTimer", "hireTime", "backend"])
def test_a_name_that_the_docs_lack_is_a_gap_and_no_typo(name):
    answer = search(NAMES, f"set {name}")
    assert "Corrected" not in answer.text
    assert f'No page that was searched has "{name}"' in answer.text


def test_a_misspelt_word_in_an_identifier_is_corrected():
    assert '"setColingRate" to "setcoolingrate"' in search(NAMES, "setColingRate").text


def test_a_story_is_searched_for_its_last_question():
    pages = {
        "market.md": "# Selling\n\nAt a weekend market, customers like mugs, bowls and plates on a wooden table.\n",
        "cracks.md": "# Cracks\n\nA handle cracks when it dries faster than the body.\n",
    }
    story = "I sell mugs, bowls and plates to customers at a weekend market, and it has all gone well so far. " * 5
    assert paths(search(pages, f"{story}Why does the handle crack as it dries? Any ideas?"))[0] == "cracks"
    assert paths(search(pages, story * 500))[0] == "market"


@pytest.mark.parametrize("query", ["|>", "what does |> do", "`%`"])
def test_signs_find_the_page_that_has_them_as_code(query):
    pages = {
        "pipes.md": "# Chains\n\nWrite `x |> f`, or use `%`.\n",
        "other.md": "# Other\n\nWhat does 5% | more > do?\n",
    }
    assert paths(search(pages, query)) == ["pipes"]


@pytest.mark.parametrize(
    ("query", "page"), [("Glasuren", "de"), ("esmaltar", "es"), ("печами", "ru"), ("흙", "ko"), ("窯", "ja")]
)
def test_another_form_of_a_word_finds_its_page(query, page):
    pages = {
        "de.md": "# Auftrag\n\nDie Glasur wird mit dem Pinsel auf den Ton gegeben.\n",
        "es.md": "# Piezas\n\nLas piezas se dejan esmaltadas en el horno por la noche.\n",
        "ru.md": "# Обжиг\n\nПечи остывают всю ночь.\n",
        "ko.md": "# 준비\n\n흙을 먼저 반죽합니다.\n",
        "ja.md": "# 準備\n\nまず窯を温めます。\n",
    }
    assert paths(search(pages, query)) == [page]


def test_old_versions_of_a_page_come_after_other_pages():
    page = "# Venting\n\nOpen the vent early. The vent lets the fumes out of the room.\n"
    pages = {f"v{major}.{minor}/vent.md": page for major in range(1, 7) for minor in range(8)}
    pages |= {
        "latest/vent.md": page,
        "latest/safety.md": "# Safety\n\nWear gloves, tie back hair, and check the vent.\n",
    }
    answer = search(pages, "vent", limit=3, maxChars=6000)
    assert paths(answer)[:2] == ["latest/vent", "latest/safety"]
    assert len(answer.data["excerpts"]) == 2
    assert paths(search(pages, "vent in 2.3"))[0] == "v2.3/vent"


@pytest.mark.parametrize(("query", "page"), [("a kiln, then the shelf", "a"), ("a shelf, then the kiln", "b")])
def test_of_two_pages_with_the_same_words_their_order_decides(query, page):
    pages = {
        "a.md": "# Moving\n\nCarry pots out from a kiln to the shelf.\n",
        "b.md": "# Moving\n\nCarry pots out from a shelf to the kiln.\n",
    }
    assert paths(search(pages, query))[0] == page


def test_a_question_about_an_amount_prefers_a_page_of_limits():
    pages = {
        f"{name}.md": f"# {name}\n\nShelves in a kiln are listed here.\n" for name in ("Drawings", "Quotas", "Tips")
    }
    assert paths(search(pages, "How many shelves go in a kiln?"))[0] == "Quotas"


def test_a_page_with_no_text_comes_after_one_that_answers():
    pages = {
        "vents.md": "# Vents\n",
        "kiln.md": "# Kiln\n\n## Vents\n\nOpen the vents early.\n",
        "x.md": "# X\n\nText.\n",
    }
    assert paths(search(pages, "vents")) == ["kiln", "vents"]
