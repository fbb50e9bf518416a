import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.packs.names import NameIndex, search_names

NAMES = [
    "os.path",
    "os.path.join()",
    "os.path.normpath()",
    "str.join()",
    "collections.defaultdict",
    "typing.DefaultDict",
    "std::vec::Vec::push",
    "fs.readFile()",
    "Array#each_slice",
    "git cherry-pick",
    "draggable (attribute)",
    "open()",
    "Open",
    "+=",
    "Größe",
    *(f"operator{first}{second}" for first in "+-*/<>&|^%!~" for second in "=<>+-*&|^%!~"),
]
INDEX = NameIndex(NAMES, lambda: [f"pages/number{number}" for number in range(len(NAMES))])


def found(query):
    return [NAMES[match.entry] for match, _ in search_names([INDEX], query)]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("os.path", "os.path"),
        ("open", "open()"),
        ("Open", "Open"),
        ("OS.PATH.JOIN", "os.path.join()"),
        ("os path join", "os.path.join()"),
        ("vec.push", "std::vec::Vec::push"),
        ("read_file", "fs.readFile()"),
        ("each_slice", "Array#each_slice"),
        ("DefaultDict", "typing.DefaultDict"),
        ("defaultdict", "collections.defaultdict"),
        ("cherry", "git cherry-pick"),
        ("draggable", "draggable (attribute)"),
        ("+=", "+="),
        ("operator~~", "operator~~"),
        ("größe", "Größe"),
        ("os.path.jion", "os.path.join()"),
        ("defualtdict", "collections.defaultdict"),
        ("path.nrmpath", "os.path.normpath()"),
        ("draglable", "draggable (attribute)"),
        ("push vec", "std::vec::Vec::push"),
        ("nrmpth", "os.path.normpath()"),
        ("pages/number6", "std::vec::Vec::push"),
    ],
)
def test_the_meant_name_comes_first(query, name):
    assert found(query)[0] == name


def test_a_last_component_finds_every_owner():
    assert found("join") == ["str.join()", "os.path.join()"]


@pytest.mark.parametrize("query", ["run a shell command", "cherry-pick --abort", "zzzz", "???"])
def test_what_is_no_name_matches_none(query):
    assert found(query) == []


def test_a_right_spelling_in_one_docset_beats_a_typo_in_another():
    indexes = [NameIndex(["parse"], lambda: ["a"]), NameIndex(["long.module.sparse"], lambda: ["b"])]
    assert [position for _, position in search_names(indexes, "sparse")] == [1]


NAME = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(".() _"), min_size=1, max_size=12)


@given(st.lists(NAME.map(lambda name: " ".join(name.split())).filter(bool), min_size=1, max_size=8), st.text())
def test_every_name_finds_itself_and_no_query_fails(names, query):
    index = NameIndex(names, lambda: names)
    for name in names:
        assert names[search_names([index], name)[0][0].entry] == name
    assert all(0 <= match.entry < len(names) for match, _ in search_names([index], query))
