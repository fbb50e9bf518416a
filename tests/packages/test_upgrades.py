"""get_changes between two versions of a package."""

import re

import pytest

from tests.packages.python_packages import docshelf, install, own_python_settings, publish  # noqa: F401

OLD = {
    "kit/__init__.py": "from .boat import Boat, Crew\nfrom .tools import melt, knot\nclass Flag:\n    colour: str",
    "kit/tools.py": "def melt(): ...\ndef knot(rope, loops=1, *rest): ...\ndef splice(): ...\n",
    "kit/boat.py": """
        class Boat:
            def __init__(self, name, proxies=None): ...
            def sail(self, speed: Optional[int] = None): ...
            def row(self) -> int: ...
            def sink(self): ...
        class Crew(dict):
            def get(self, key): ...
        """,
}
NEW = {
    "kit/__init__.py": "from ._boat import Boat, Crew\nfrom .tools import unpivot, knot\nFlag = int | str",
    "kit/tools.py": "def unpivot(): ...\ndef knot(rope, loops=2, *others, tight=False): ...\n",
    "kit/ropes.py": "def splice(): ...\n",
    "kit/_boat.py": """
        class _Hull:
            def sail(self, speed: int | None = None): ...
        class Boat(_Hull):
            def __init__(self, name): ...
            def row(self) -> float: ...
        class Crew(dict): ...
        """,
}
CHANGELOG = "".join(f"# {version}\n\nNews of {version}.\n\n" for version in ("2.0.post1", "2.0", "1.1", "1.0"))


@pytest.fixture
def shelf(origin):
    publish(origin, "kit", "1.0", OLD)
    publish(origin, "kit", "2.0", NEW, sdist={"CHANGELOG.md": CHANGELOG})
    publish(origin, "kit", "2.0.post1", NEW, sdist={"CHANGELOG.md": CHANGELOG})
    return docshelf()


def test_removals_come_first_and_what_moved_or_is_inherited_is_not_removed(shelf):
    text = shelf.ok("get_changes", source="pypi:kit", fromVersion="1.0", toVersion="2.0").text
    assert re.findall(r"^(?:Removed|Changed|Added|News) .*", text, re.MULTILINE) == [
        "Removed function `kit.melt`",
        "Removed module `kit.boat`",
        "Removed parameter `proxies` of `kit.Boat`",
        "Removed method `kit.Boat.sink`",
        "Changed value `kit.Flag`: it was a class; now `Flag = int | str`",
        "Changed parameter `loops` of `kit.knot`: its default is now `2` (it was `1`)",
        "Changed function `kit.tools.splice`: moved to `kit.ropes.splice`",
        "Added function `kit.unpivot`",
        "Added module `kit.ropes`",
        "Added parameter `tight` of `kit.knot`",
        "News of 1.1.",
        "News of 2.0.",
        "Changed method `kit.Boat.row`: now `def row(self) -> float`",
    ]


def test_many_additions_leave_the_changelog_in_the_first_part(origin):
    publish(origin, "kit", "1.0", {"kit/__init__.py": "def melt(): ..."})
    grown = {"kit/__init__.py": "".join(f"def tool_{number}(): ...\n" for number in range(200))}
    publish(origin, "kit", "2.0", grown, sdist={"CHANGELOG.md": CHANGELOG})
    text = docshelf().ok("get_changes", source="pypi:kit", fromVersion="1.0", maxChars=2000).text
    assert text.index("Removed function") < text.index("News of 2.0.") < text.index("Added function")


def test_the_range_goes_from_the_version_in_use_to_the_newest(shelf):
    install("kit", "1.0", OLD)
    text = shelf.ok("get_changes", source="pypi:kit").text
    assert "from kit 1.0 to 2.0.post1" in text and "the installed version" in text and "kit.melt" in text
    narrowed = shelf.ok("get_changes", source="pypi:kit", toVersion="2.x", query="knot").text
    assert "to 2.0.post1" in narrowed and "`tight`" in narrowed and "melt" not in narrowed


def test_ranges_that_cannot_be_given(shelf):
    assert "The nearest are 1.0, 2.0" in shelf.error("get_changes", source="pypi:kit", fromVersion="1.5")
    assert "older" in shelf.error("get_changes", source="pypi:kit", toVersion="1.0")
    assert "nothing between" in shelf.ok("get_changes", source="pypi:kit").text
