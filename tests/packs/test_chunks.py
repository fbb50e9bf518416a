"""How a page is cut into the chunks that are ranked and quoted."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.formats.markdown.prepare import prepare
from docshelf_core.packs.chunking import MOST_CHUNK_CHARS, chunks_of
from docshelf_core.packs.chunks import EDGE, LOOSE, TIED

PIECES = ["## Part\n", "### Bit\n", "\n", "```py\nfire()\n```\n", "word " * 90 + "\n", "x" * 1600 + "\n", "é🏺\n"]


def chunks(markdown):
    return list(chunks_of(prepare(markdown)))


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_chunks_are_bounded_and_lose_no_text(markdown):
    document = prepare(markdown)
    found = list(chunks_of(document))
    assert "".join(chunk.text for chunk in found).split() == document.text.split()
    assert all(0 < len(chunk.text) <= MOST_CHUNK_CHARS for chunk in found)
    assert all(document.section(chunk.anchor) for chunk in found if chunk.anchor)
    assert all(first.after == second.before for first, second in pairwise(found))


def test_a_chunk_knows_the_headings_above_it():
    found = chunks("# Kiln\n\nIntro.\n\n## Loading\n\n### Shelves\n\nCoat them.\n\n## Cooling\n\nWait.\n")
    assert [(chunk.heading, chunk.anchor) for chunk in found] == [
        ("", ""),
        ("Loading › Shelves", "shelves"),
        ("Cooling", "cooling"),
    ]


def test_a_chunk_lacks_what_only_costs_tokens():
    page = "# Kiln\n\nSee [the cones](cones.md). ![A kiln](k.png)\n\n|  a  |\n|-------|\n"
    assert [chunk.text.split("\n") for chunk in chunks(page)] == [["See the cones. ", "| a |", "|---|", ""]]


def test_long_code_is_tied_to_its_lead_in_and_each_part_knows_its_fence():
    code = "".join(f"shelf_{n} = load({n})\n" for n in range(150))
    first, *middle, last, prose = chunks(f"Load it so:\n\n~~~python\n{code}~~~\n\n{'Then wait. ' * 60}\n")
    assert first.text.startswith("Load it so:\n~~~python\n")
    assert (first.before, first.opening, first.closing, first.after) == (EDGE, "", "~~~", TIED)
    assert {(part.before, part.opening, part.closing, part.after) for part in middle} == {
        (TIED, "~~~python", "~~~", TIED)
    }
    assert (last.opening, last.closing, last.after) == ("~~~python", "", LOOSE)
    assert (prose.opening, prose.after) == ("", EDGE)


def test_each_later_part_of_a_table_knows_its_header():
    first, *others = chunks("| Cone | Heat |\n|---|---|\n" + "".join(f"| {n} | hot |\n" for n in range(300)))
    assert first.opening == ""
    assert {part.opening for part in others} == {"| Cone | Heat |"}


@pytest.mark.parametrize(
    ("markdown", "kept"),
    [
        ("Call only these:\n\n- [Get](#get)\n- Put\n", "- Get\n- Put\n"),
        ("Call `kilns[name](heat)` now.\n", "`kilns[name](heat)`"),
        ("Call it:\n\n    kilns[name](heat)\n", "kilns[name](heat)"),
        ("Levels:\n\n- error\n- warning\n", "- warning\n"),
    ],
)
def test_text_that_looks_like_markup_is_kept(markdown, kept):
    assert kept in chunks(markdown)[0].text


@pytest.mark.parametrize("margin", ["", "   "])
def test_a_table_straight_after_another_keeps_its_own_header(margin):
    rows = ["| Bisque | Heat |", "|---|---|", "| a | b |", "", "| Glaze | Price |", "|---|---|", *["| c | d |"] * 300]
    assert chunks("".join(f"{margin}{row}\n" for row in rows))[-1].opening == "| Glaze | Price |"


@pytest.mark.parametrize("start", ["| cone " * 3000 + "|\n|---|\n", "`" * 20_000 + "\n"], ids=["header", "fence"])
def test_a_huge_first_line_is_not_copied_into_every_part(start):
    assert max(len(part.opening + part.closing) for part in chunks(start + "| a |\n" * 1000)) < 1000
