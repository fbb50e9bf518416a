import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.project import jsonc

TEXT = st.text('ab/*",}]\\\né', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(TEXT, VALUES), st.dictionaries(TEXT, VALUES), TEXT, VALUES, st.sampled_from([None, 2, "\t"]))
def test_an_edit_changes_one_member_and_keeps_every_comment(others, servers, name, value, indent):
    before = {"servers": servers} | others
    text = '/* "top", } */' + json.dumps(before, indent=indent)[:-1] + ', // a "note" {\n} // end'
    edited = jsonc.with_value(text, ("servers", name), value)
    assert jsonc.loads(edited) == before | {"servers": servers | {name: value}}
    assert all(comment in edited for comment in ('/* "top", } */', '// a "note" {', "// end"))


def test_missing_objects_are_created():
    assert jsonc.with_value("{}\n", ("a", "b"), 1) == '{\n  "a": {\n    "b": 1\n  }\n}\n'
    assert jsonc.with_value('{"x": 1 // one\n}', ("a",), 2) == '{"x": 1, // one\n  "a": 2\n}'


@pytest.mark.parametrize("text", ["", "{} /* open", '{"a": "open}', "{}{}", '{"a": 1}'])
def test_what_cannot_be_edited_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.with_value(text, ("a", "b"), 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": 1, "b": [1, 2], "c": 3}', '{"a": 1, "c": 3}'),
        ('{\n  "a": 1, // kept\n  "b": {"x": 1}}', '{\n  "a": 1 // kept\n  }'),
        ('{\n  "a": 1,\n  "b": 2\n}', '{\n  "a": 1\n}'),
        ('{"b": 2,}', "{}"),
    ],
)
def test_a_member_is_removed_with_one_comma(text, expected):
    assert jsonc.without(text, ["b"]) == expected
