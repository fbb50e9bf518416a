import re

import pytest

from docshelf.toolkit import tool_list
from tests.harness import Docshelf, write_folder
from tests.origin import Reply

SITES = {
    "robot": {
        "guides/introduction": "# Robot Kit\n\nWhat the kit does.\n",
        "guides/add-pins": "# Add Pins\n\nPlace a pin on the chart.\n",
        "guides/pin-colours-and-shapes": "# Pin colours and shapes\n\nStyle a pin.\n",
        "guides/robot-dash": "# Robot Dash\n\nShow the chart in a car.\n",
        "guides/options": (
            "# Trip options\n\nSet `skipFerryLines` to stay on land.\n\n| skipFerryLines | Skip ferries on the way |\n"
        ),
        "guides/changelog": "# Changelog\n\n## 1.1.0\n\nA lighthouse layer. The lighthouse layer is new.\n",
    },
    "pear": {
        "examples/basics": "# Basics\n\nA first app, with a dash of colour. One can even skip the tour.\n",
        "guides/overview": "# About\n\nWhat this is. Ferries and a barometer are named here in passing.\n",
        "examples/pins": "# Pins\n\nPlace a pin.\n",
        "examples/tides": "# Tide tables\n\nThey come from a barometer, hourly.\n",
    },
    "wire": {"lookup": "# Lookup\n\nFind a harbour by name.\n"},
}
WORDS = {
    "robot": 'platform_words = ["robot"]',
    "pear": 'platform_words = ["pear"]',
    "wire": 'everyday_words = ["wire"]',
}


@pytest.fixture
def docshelf(origin):
    return Docshelf(
        config="".join(
            f'[[sources]]\nid = "{name}"\nname = "{name.title()} Kit"\n'
            f'url = "{origin.publish(pages, f"/{name}/")}"\n{WORDS[name]}\n'
            for name, pages in SITES.items()
        )
    )


def found(docshelf, query, **arguments):
    rows = docshelf.ok("find_across_sdks", query=query, **arguments).data["sources"]
    assert [row["source"] for row in rows] == list(SITES)
    return {row["source"]: [match["title"] for match in row["matches"]] for row in rows if row["matches"]}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("add pins", {"robot": ["Add Pins"], "pear": ["Pins"]}),
        ("How do I add a pin on Pear vs Robot?", {"robot": ["Add Pins"], "pear": ["Pins"]}),
        ("Which SDKs document tide tables, and where?", {"pear": ["Tide tables"]}),
        ("Find the lookup/tide page in each SDK", {"pear": ["Tide tables"], "wire": ["Lookup"]}),
        ("Where are tide tables covered?", {"pear": ["Tide tables"]}),
        ("wire lookup", {"wire": ["Lookup"]}),
        ("hourly tide tables", {"pear": ["Tide tables"]}),
        ("Robot Dash", {"robot": ["Robot Dash"]}),
        ("robot vs pear", {"robot": ["Robot Kit"], "pear": ["About"]}),
        ("wire api", {"wire": ["Lookup"]}),
        ("skip ferries", {"robot": ["Trip options"]}),
        ("barometer", {}),
        ("lighthouse layer", {}),
        ("pin invoices", {}),
        ("???", {}),
    ],
)
def test_each_source_gives_its_page_on_the_topic_or_none(docshelf, query, expected):
    assert found(docshelf, query) == expected


def test_both_forms_say_everything(docshelf, origin):
    answer = docshelf.ok("find_across_sdks", query="skip ferries on pear")
    robot, pear, _ = answer.data["sources"]
    assert (answer.data["topic"], robot["status"], pear["status"]) == ("skip ferries", "matched", "no match")
    assert robot["matches"][0]["onlyInText"] == ["skip", "ferries"]
    assert "1 of 3 sources" in answer.data["message"]
    assert f"({origin.url}/robot/guides/options) (only in its text: skip, ferries)" in answer.text
    assert "## Pear Kit (source: pear)\n(no match)" in answer.text


def test_more_matches_for_each_source_and_each_can_be_read(docshelf):
    assert found(docshelf, "add pins", limitPerSource=2)["robot"] == ["Add Pins", "Pin colours and shapes"]
    addresses = re.findall(r"\]\((\S+)\)", docshelf.ok("find_across_sdks", query="pins", limitPerSource=5).text)
    assert len(addresses) == 3 and all(docshelf.ok("read_doc", url=address) for address in addresses)


def test_an_outage_is_not_a_gap(docshelf, origin):
    origin.files["/robot/llms.txt"] = Reply("Down", 503)
    answer = docshelf.ok("find_across_sdks", query="robot pins")
    robot = answer.data["sources"][0]
    assert robot["status"] == "index not loaded" and "503" in robot["reason"]
    assert answer.data["unverified"] == [{"word": "robot", "source": "robot"}]
    assert answer.data["failedSources"][0]["source"] == "robot"
    assert "(index not loaded: " in answer.text and "feature name" in answer.text


def test_it_costs_as_much_as_a_search():
    assert tool_list.declared("find_across_sdks").cost == tool_list.declared("search_docs").cost


def titles(query, **folders):
    """Each folder is a source, given as its pages' title, description and text."""
    sources = []
    for name, pages in folders.items():
        files = {f"p{n}.md": "---\ntitle: {}\ndescription: {}\n---\n{}\n".format(*page) for n, page in enumerate(pages)}
        sources.append(f"{name}={write_folder(files, name)}")
    rows = Docshelf(*sources).ok("find_across_sdks", query=query).data["sources"]
    return {row["source"]: row["matches"][0]["title"] for row in rows if row["matches"]}


def test_a_word_of_manner_does_not_outweigh_the_topic():
    pages = [("Radio link", "Sends step-by-step docking data.", "Text."), ("Docking", "Come alongside.", "Text.")]
    assert titles("step-by-step docking", kit=pages) == {"kit": "Docking"}


def test_an_introduction_that_lists_features_is_no_match():
    listing = "It has pins, tides, paper tickets, and charts."
    introduction = [("Charts kit", listing, f"{listing}\n\n- Paper charts")]
    other = [("Printing", "Make paper charts.", "Text."), ("Scales", "Of charts.", "Text.")]
    assert titles("paper charts", kit=introduction, other=other) == {"other": "Printing"}


def test_a_word_that_titles_a_page_needs_a_heading_in_other_sources():
    unrelated = [("Merging", "Joins.", "## Long conflict buoys\n\nThese buoys end at other buoys.")]
    sibling = [("Drawing", "Shapes.", "## Adding buoys\n\nCall it.")]
    kit = [("Buoys", "They float.", "Text.")]
    assert titles("add buoys", kit=kit, sibling=sibling, unrelated=unrelated) == {"kit": "Buoys", "sibling": "Drawing"}
    assert titles("add buoys", unrelated=unrelated) == {"unrelated": "Merging"}
