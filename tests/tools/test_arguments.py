import json

import pytest

from docshelf.toolkit import tool_list
from docshelf.toolkit.arguments import input_schema
from docshelf_core.config.loading import load_config
from docshelf_core.errors import BadInput
from tests.harness import Docshelf, write_folder


def parse(tool, **given):
    return tool_list.declared(tool).arguments.parse(given)


def test_numbers_as_strings_and_null_as_absent():
    arguments, notes = parse("search_docs", query="clay", limit="4", source=None, includeFullText="false")
    assert (arguments.limit, arguments.source, arguments.include_full_text, notes) == (4, [], False, [])


@pytest.mark.parametrize("urls", ["a.md", '["a.md"]', ["a.md"]])
def test_one_string_or_json_text_for_a_list(urls):
    assert list(parse("read_docs_batch", urls=urls)[0].urls) == ["a.md"]


def test_a_number_out_of_range_is_brought_inside_and_said():
    answer = Docshelf(write_folder({"a.md": "# Clay\n"})).ok("search_docs", query="clay", limit=400)
    assert "limit 400 is out of range; used 25." in answer.text
    assert "limit 400 is out of range; used 25." in answer.data["notes"]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({}, "query"),
        ({"query": "  "}, "query"),
        ({"query": "x", "limit": "many"}, "limit"),
        ({"query": "x", "limit": "nan"}, "limit"),
        ({"query": ["x"]}, "query"),
    ],
)
def test_nonsense_is_refused_in_one_line_with_an_example(given, named):
    with pytest.raises(BadInput) as refusal:
        parse("search_docs", **given)
    message, _, example = str(refusal.value).partition("Example: ")
    assert named in message
    assert "\n" not in str(refusal.value)
    parse("search_docs", **json.loads(example))


def test_an_unknown_argument_lists_the_valid_ones():
    with pytest.raises(BadInput, match=r'"limt"\. Valid arguments: query, source, limit'):
        parse("search_docs", query="x", limt=3)


@pytest.mark.parametrize("name", tool_list.NAMES)
def test_schemas_are_flat(name):
    schema = input_schema(tool_list.declared(name).arguments)
    assert len(f"mcp__docshelf__{name}") <= 64
    for declared in schema["properties"].values():
        assert declared["type"] in {"string", "integer", "boolean", "array"}
        assert not {"anyOf", "oneOf", "allOf", "$ref", "const", "format"} & set(declared)
        assert declared["type"] != "array" or declared["items"]["type"] == "string"


@pytest.mark.parametrize(("group", "most"), [("all", 9000), ("core", 3500)])
def test_definitions_are_short(group, most):
    tools = tool_list.offered(load_config(), tool_list.select(group))
    definitions = [
        {"name": tool.name, "description": tool.description, "inputSchema": input_schema(tool.arguments)}
        for tool in tools
    ]
    assert len(tools) == len(tool_list.GROUPS[group])
    assert len(json.dumps(definitions)) < most


@pytest.mark.parametrize(
    ("tool", "given", "message"),
    [
        ("read_docs_batch", {"urls": ["a"] * 21}, "urls: must have at most 20 items, not 21"),
        ("read_docs_batch", {"urls": []}, "urls: must not be empty"),
        ("read_docs_batch", {"urls": {"a": 1}}, "urls: must be a list"),
        ("read_docs_batch", {"urls": ["a", {}]}, "urls[1]: must be text"),
        ("read_doc", {}, "url: must be given"),
        ("read_doc", {"url": "x" * 501}, "url: must have at most 500 characters"),
        ("read_doc", {"url": "a", "maxChars": True}, "maxChars: must be a whole number"),
        ("read_doc", {"url": "a", "offset": "far"}, "offset: must be a whole number"),
        ("list_docsets", {"installed": "maybe"}, "installed: must be true or false"),
        ("list_docs", {"mode": "all"}, "mode: must be 'sections' or 'pages'"),
    ],
)
def test_refusals_are_in_plain_words(tool, given, message):
    with pytest.raises(BadInput) as refusal:
        parse(tool, **given)
    assert str(refusal.value).partition(". Example: ")[0] == message


def test_a_number_with_only_a_lower_bound_is_brought_inside_too():
    arguments, notes = parse("read_doc", url="a", offset=-1)
    assert (arguments.offset, notes) == (0, ["offset -1 is out of range; used 0."])
