import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.errors import NotFound
from docshelf_core.sources.devdocs.archive import parse_index
from docshelf_core.sources.devdocs.catalog import Docset, match, newest_first, parse_catalog, resolve

CATALOG = [
    Docset("cpp", "C++", alias="c++"),
    Docset("node", "Node.js", "26.1"),
    Docset("node~22_lts", "Node.js"),
    Docset("python~3.12", "Python", alias="py"),
    Docset("python~3.9", "Python", alias="py"),
    Docset("python~2.7", "Python", alias="py"),
]


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("python", "python~3.12"),
        (" PY ", "python~3.12"),
        ("Python~3.9", "python~3.9"),
        ("py@3.9", "python~3.9"),
        ("python 2.7", "python~2.7"),
        ("node.js", "node"),
        ("node~22", "node~22_lts"),
        ("C++", "cpp"),
    ],
)
def test_a_name_means_one_docset(name, slug):
    assert resolve(CATALOG, name).slug == slug


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("python~3.1", "Did you mean: python~3.12, python~3.9, python~2.7?"),
        ("node~26", "Did you mean: node (26.1), node~22_lts?"),
        ("pyhton", "Did you mean: python~3.12?"),
        ("../../etc", "Use list_docsets with installed=false to search the catalog."),
    ],
)
def test_an_unknown_name_is_never_swapped(name, advice):
    assert match(CATALOG, name) is None
    with pytest.raises(NotFound) as refusal:
        resolve(CATALOG, name)
    assert str(refusal.value).startswith(f'Unknown docset "{name}".')
    assert str(refusal.value).endswith(advice)


def test_versions_are_ordered_as_numbers():
    assert newest_first(CATALOG[::-1]) == CATALOG


def test_rows_are_cleaned():
    rows = [
        {"slug": "bun", "name": "Old", "mtime": 1},
        {"slug": "bun", "name": "B\tun", "mtime": 2, "alias": None, "attribution": "&copy; <a>Us</a><br />\n  MIT."},
        {"slug": "../up", "name": "Bad"},
        "noise",
    ]
    assert parse_catalog(json.dumps(rows)) == [Docset("bun", "B un", mtime=2, attribution="© Us. MIT.")]


KEYS = st.sampled_from(["slug", "name", "mtime", "alias", "attribution", "entries", "path", "type"])
VALUES = st.none() | st.integers() | st.text(max_size=5) | st.just("git")
ANY_JSON = st.recursive(VALUES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))
ROWS = st.lists(st.dictionaries(KEYS, VALUES, min_size=4))


@given(ANY_JSON | ROWS | ROWS.map(lambda rows: {"entries": rows}))
def test_any_json_is_refused_or_gives_clean_cells(value):
    for parse in (parse_catalog, parse_index):
        with suppress(ValueError):
            assert not any(set("\t\n") & set(str(cell)) for row in parse(json.dumps(value).encode()) for cell in row)
