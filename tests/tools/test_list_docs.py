import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docshelf.toolkit.listing import shortened
from tests.harness import Docshelf, write_folder
from tests.origin import Reply

PAGES = {
    "start": "# Start\n\nFirst steps.\n",
    "guides/routing/cars": "# Cars\n\nDrive.\n",
    "guides/search": "# Search\n\nLook.\n",
    "guides/routing/deep/bikes": "# Bikes [beta]\n\nRide.\n",
    "guides/routing/vans": "# Vans\n\nCarry.\n",
}


@pytest.fixture
def docshelf(origin):
    return Docshelf(f"site={origin.publish(PAGES)}", f"notes={write_folder({'todo.md': '# Todo'})}")


def titles(answer):
    return [page["title"] for page in answer.data["pages"]]


def test_without_a_filter_it_gives_the_sections(docshelf):
    answer = docshelf.ok("list_docs")
    assert (answer.data["mode"], answer.data["total"], answer.data["pages"]) == ("sections", 6, [])
    assert answer.data["sections"][:2] == [
        {"source": "site", "section": "", "pages": 1},
        {"source": "site", "section": "Guides › Routing", "pages": 2},
    ]
    assert "# site (source: site)\n- (top level) — 1 page\n- Guides › Routing — 2 pages" in answer.text
    assert answer.data["checked"] in answer.text


def test_a_source_gives_its_pages_grouped_by_section(docshelf, origin):
    answer = docshelf.ok("list_docs", source="Site")
    assert titles(answer) == ["Start", "Cars", "Vans", "Search", "Bikes [beta]"]
    assert answer.data["pages"][1] == {
        "title": "Cars",
        "url": f"{origin.url}/guides/routing/cars",
        "path": "/guides/routing/cars.md",
        "description": "",
        "source": "site",
        "section": "Guides › Routing",
    }
    assert answer.text.count("## Guides › Routing\n") == 1 and "nextOffset" not in answer.data


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("ROUTING", ["Cars", "Vans", "Bikes [beta]"]),
        ("routing › deep", ["Bikes [beta]"]),
        ("routing>deep", ["Bikes [beta]"]),
        ("(top level)", ["Start", "Todo"]),
        ("nothing like it", []),
    ],
)
def test_the_section_filter(docshelf, section, expected):
    assert titles(docshelf.ok("list_docs", section=section)) == expected


def test_bad_input_says_what_is_valid(docshelf):
    assert "5 pages" in docshelf.error("list_docs", source="site", offset=5)
    assert "site, notes" in docshelf.error("list_docs", source="other")
    assert "sections" in docshelf.error("list_docs", mode="tree")


def test_every_address_listed_can_be_read(docshelf):
    answer = docshelf.ok("list_docs", mode="pages")
    addresses = re.findall(r"\]\((\S+)\)", answer.text)
    assert addresses == [page["url"] for page in answer.data["pages"]]
    for page in answer.data["pages"]:
        for address in (page["url"], page["path"]):
            assert f"# {page['title']}" in docshelf.ok("read_doc", url=address).text


def test_a_source_that_did_not_load_is_named(origin, other_origin):
    other_origin.files["*"] = Reply("Down", 503)
    answer = Docshelf(f"up={origin.publish(PAGES)}", f"down={other_origin.url}/llms.txt").ok("list_docs")
    assert [(each["source"], each["kind"]) for each in answer.data["failedSources"]] == [("down", "unreachable")]
    assert "Sources not loaded" in answer.text


def test_paging_loses_and_repeats_nothing():
    docshelf = Docshelf(write_folder({f"s{n % 7}/p{n}.md": f"# Page {n}\n" for n in range(130)}))
    assert len(titles(docshelf.ok("list_docs", mode="pages"))) == 50

    @settings(max_examples=30)
    @given(st.lists(st.integers(1, 100), min_size=1))
    def check(limits):
        seen, offset = [], 0
        while offset is not None:
            answer = docshelf.ok("list_docs", mode="pages", offset=offset, limit=limits[len(seen) % len(limits)])
            seen += titles(answer)
            offset = answer.data.get("nextOffset")
            assert offset is None or f"offset: {offset}" in answer.text
        assert sorted(seen) == sorted(f"Page {n}" for n in range(130))

    check()


def test_a_table_of_three_thousand_sections_comes_in_parts(origin):
    pages = {f"a-section-with-a-long-name-{n}/page": f"# Page {n}\n\nText.\n" for n in range(3000)}
    docshelf, seen, offset = Docshelf(origin.publish(pages)), [], 0
    while offset is not None:
        answer = docshelf.ok("list_docs", offset=offset)
        assert len(answer.text) < 50_000
        seen += [each["section"] for each in answer.data["sections"]]
        offset = answer.data.get("nextOffset")
    assert len(seen) == len(set(seen)) == 3000


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Short. And whole.", "Short. And whole."),
        ("The first sentence is this one. " + "More words " * 30, "The first sentence is this one."),
        ("word " * 60, "word " * 39 + "word…"),
        ("a " + "x" * 300, "a " + "x" * 197 + "…"),
    ],
)
def test_a_long_description_is_cut(description, expected):
    assert shortened(description) == expected
