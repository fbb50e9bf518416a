import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from benchmarks.faults.fuzz import texts
from benchmarks.faults.origins import bomb, links
from benchmarks.faults.parsers import PARSERS, numbered
from docshelf_core.formats.html import anchors
from docshelf_core.formats.html.convert import convert_page
from docshelf_core.formats.html.dom import ancestors, first_text
from docshelf_core.formats.html.nesting import MAX_DEPTH, shallow
from docshelf_core.formats.html.render import to_markdown
from tests.harness import Docshelf


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=25)
@given(data=st.data())
def test_no_text_crashes_a_parser_or_breaks_what_it_promises(name, data):
    PARSERS[name].parse(data.draw(texts(PARSERS[name])))


@pytest.mark.parametrize(
    "unit", ["<div>", "<ul><li>", "<span><div></span></div>", "<p><b class=§>x</p>", '<div title="></div>">', "<div/>"]
)
def test_html_of_any_depth_is_bounded_and_keeps_its_text(unit):
    html = numbered(unit * 2000) + "innermost"
    assert max(len(list(ancestors(node))) for node in LexborHTMLParser(shallow(html)).css("*")) <= MAX_DEPTH + 3
    assert "innermost" in to_markdown(html)


@pytest.mark.parametrize("unit", ["<p>a<br>", "<li><p>a", "<tr><td>a<td>b", "<svg><path/></svg>", "<!-- <div> -->"])
def test_long_ordinary_html_is_left_alone(unit):
    assert shallow(unit * 2000) == unit * 2000


def test_a_block_of_empty_anchors_is_searched_for_text_once(monkeypatch):
    searched = []
    monkeypatch.setattr(anchors, "first_text", lambda node: searched.append(node.tag) or first_text(node))
    convert_page("a", numbered(f"<p>{'<a id=§></a>' * 50}</p><h2>After</h2>"), {})
    assert searched.count("p") == 1


def test_a_gzip_bomb_is_refused_even_below_the_size_limit(origin):
    origin.files["/llms.txt"] = bomb(90)
    assert "times its compressed size" in Docshelf(f"{origin.url}/llms.txt").error("search_docs", query="a")


def test_an_index_with_too_many_links_is_not_kept(origin):
    origin.files["/llms.txt"] = links(60_000)
    docshelf = Docshelf(f"{origin.url}/llms.txt")
    assert "past 50,000 links" in docshelf.error("search_docs", query="a")
    assert docshelf.runtime.pages.stats()["entries"] == 0
