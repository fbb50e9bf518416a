"""Names and platform words in a query choose where it is searched."""

import pytest

from tests.harness import Docshelf, write_folder
from tests.origin import Reply


def titles(answer):
    return [result["title"] for result in answer.data["results"]]


PLATFORMS = """
[[sources]]
id = "guides"
path = "guides"
shared_topics = ["api key"]
[[sources]]
id = "robot"
path = "robot"
platform_words = ["robot"]
[[sources]]
id = "browser"
path = "browser"
platform_words = ["browser"]
everyday_words = ["web"]
"""


@pytest.fixture
def platforms():
    pins = "# Add pins\n\nAdd pins to the board.\n"
    write_folder({"key.md": "# API key\n\nCreate an API key in the portal.\n"}, "guides")
    write_folder({"pins.md": pins, "auto.md": "# Robot Auto\n\nShow the board in a car.\n"}, "robot")
    write_folder(
        {"pins.md": pins, "print.md": "# Printing\n\nPrint the board.\n", "lift.md": "# Lifting\n\nLift pins off.\n"},
        "browser",
    )
    return Docshelf(config=PLATFORMS)


def sources(answer):
    return [result["source"] for result in answer.data["results"]]


def test_a_platform_word_narrows_the_search(platforms):
    answer = platforms.ok("search_docs", query="add pins with the Robot SDK")
    assert sources(answer) == ["robot"]
    assert answer.data["searched"] == {"query": "add pins", "sources": ["robot"]}


def test_a_feature_named_after_a_platform_does_not(platforms):
    answer = platforms.ok("search_docs", query="robot auto")
    assert "searched" not in answer.data
    assert titles(answer)[0] == "Robot Auto"


def test_an_everyday_word_only_favours_its_platform(platforms):
    answer = platforms.ok("search_docs", query="add pins on the web")
    assert answer.data["preferred"] == ["browser"]
    assert sources(answer)[0] == "browser"
    assert "robot" in sources(answer)


def test_a_shared_topic_keeps_its_source_in_a_narrowed_search(platforms):
    answer = platforms.ok("search_docs", query="web api key")
    assert answer.data["searched"] == {"query": "api key", "sources": ["guides", "browser"]}
    assert titles(answer)[0] == "API key"


def test_a_topic_that_only_another_platform_has_is_pointed_to(platforms):
    assert platforms.ok("search_docs", query="robot printing").data["elsewhere"] == ["browser"]


def test_a_platform_word_that_cannot_be_checked_is_reported(platforms):
    shelf = Docshelf(config=PLATFORMS.replace('path = "robot"', 'path = "missing"'))
    assert shelf.ok("search_docs", query="robot pins").data["unverified"] == {"word": "robot", "source": "robot"}
    assert "outage" in shelf.error("search_docs", query="pins for robot")


def test_a_platform_word_never_hides_another_product(platforms):
    write_folder({"paths.md": "# Path aliases\n\nMap a browser import to a folder with path aliases.\n"}, "zephyrix")
    shelf = Docshelf(config=PLATFORMS + '[[sources]]\nid = "zephyrix"\npath = "zephyrix"\n')
    for query in ("Zephyrix browser path aliases", "browser path aliases"):
        assert titles(shelf.ok("search_docs", query=query))[0] == "Path aliases"
    assert set(sources(shelf.ok("search_docs", query="browser add pins"))) == {"browser"}


PRODUCTS = {
    "kilnix": {
        "about.md": "# About Kilnix\n\nKilnix is Kilnix. Kilnix has a timeout.\n",
        "timeout.md": "# Timeout\n\nSet a timeout for a firing.\n",
        "install.md": "# kilnix install\n\nThis command adds a program.\n",
        "setup.md": "# Installation\n\nInstall it, then install the lid.\n",
    },
    "glazor": {"timeout.md": "# Timeout\n\nSet a timeout for a dip.\n", "rinse.md": "# Rinsing\n\nRinse the tongs.\n"},
    "requests": {
        "timeout.md": "# Timeouts\n\nPass a timeout to each call.\n",
        "leave.md": "# Pools\n\nLeave it open.\n",
    },
    "staff": {"leave.md": "# Time off\n\nLeave requests are approved by your manager. Requests have no timeout.\n"},
}


@pytest.fixture
def products():
    tables = [
        f'[[sources]]\nid = "{name}"\npath = "{write_folder(pages, name).name}"\n' for name, pages in PRODUCTS.items()
    ]
    tables[1] += 'aliases = ["Dip Master"]\n'
    return Docshelf(config="".join(tables))


@pytest.mark.parametrize(
    ("query", "searched"),
    [
        ("Kilnix timeout", ["kilnix"]),
        ("timeout in kilnix", ["kilnix"]),
        ("dip-master timeout", ["glazor"]),
        ("kilnix vs Dip Master timeout", ["kilnix", "glazor"]),
        ("requests: timeout", ["requests"]),
    ],
)
def test_a_name_chooses_its_sources_and_stops_counting_as_a_word(products, query, searched):
    answer = products.ok("search_docs", query=query)
    assert answer.data["searched"] == {"query": "timeout", "sources": searched}
    assert titles(answer)[0].startswith("Timeout")


def test_a_name_that_starts_a_title_stays(products):
    assert titles(products.ok("search_docs", query="kilnix install"))[0] == "kilnix install"


def test_a_name_that_is_an_english_word_only_prefers_its_source(products):
    preferring = products.ok("search_docs", query="requests timeout")
    assert sources(preferring)[0] == "requests"
    assert "glazor" in sources(preferring)
    assert sources(products.ok("search_docs", query="who approves leave requests"))[0] == "staff"
    assert sources(products.ok("search_docs", query="requests for leave approved by a manager"))[0] == "staff"


def test_all_are_searched_when_the_named_source_does_not_cover_the_query(products):
    answer = products.ok("search_docs", query="kilnix rinse the tongs")
    assert titles(answer)[0] == "Rinsing"
    assert "kilnix may not cover this, so all sources were searched" in answer.text


@pytest.mark.parametrize("source", [["glazor", "staff"], "glazor, staff", '["glazor", "staff"]'])
def test_source_takes_several(products, source):
    assert set(sources(products.ok("search_docs", query="timeout", source=source))) == {"glazor", "staff"}


def test_the_title_of_the_docs_is_a_name(origin):
    index = origin.publish({"timeout": "# Timeout\n\nSet a timeout.\n"})
    origin.files["/llms.txt"] = origin.files["/llms.txt"].replace("Test site", "Slip Trail Documentation")
    shelf = Docshelf(f"one={index}", write_folder(PRODUCTS["glazor"]))
    assert shelf.ok("search_docs", query="Slip Trail timeout").data["searched"] == {
        "query": "timeout",
        "sources": ["one"],
    }


def test_sources_that_the_query_does_not_name_are_not_opened(origin):
    origin.files["*"] = Reply(status=500)
    shelf = Docshelf(write_folder(PRODUCTS["glazor"], "glazor"), f"other={origin.url}/llms.txt")
    assert shelf.ok("search_docs", query="glazor timeout").data["failedSources"] == []
    assert origin.log == []
