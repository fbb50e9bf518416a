"""Each family of documentation, reduced to its markup."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.formats.html.convert import convert_page, is_link_index
from docshelf_core.formats.html.paths import resolve_link


def document(html, **names):
    return convert_page("lib/page", html, names).document


def section(html, anchor, names=None):
    converted = document(html, **(names or {}))
    return converted.text_of(converted.section(anchor)).strip()


SPHINX = """<span id="module-box"></span><h1>box</h1>
<section id="classes"><span id="old-name"></span><h2>Classes<a class="headerlink" href="#classes">¶</a></h2>
<dl><dt id="box.Box"><code>class box.Box(size)</code></dt><dd><p>Holds things.</p>
  <dl><dt id="box.Box.open"><code>open(*args)</code></dt><dd><p>Opens it.</p><h2>Notes</h2><p>Gently.</p></dd></dl>
  <p>Changed in 2.0.</p></dd></dl>
<dl><dt id="box.BIG"><code>box.BIG</code></dt><dt id="box.SMALL"><code>box.SMALL</code></dt><dd><p>Sizes.</p></dd></dl>
<p>Prose after the entries.</p></section>
<section id="limits"><h2>Limits</h2><p>None.</p></section>"""
OPEN = "#### `open(*args)`\n\nOpens it.\n\n##### Notes\n\nGently."
RUSTDOC = """<h1>Struct Jar</h1><h2 id="implementations">Implementations</h2>
<details><summary><section id="impl-Jar%3CT%3E"><{0} class="code-header">impl&lt;T&gt; Jar&lt;T&gt;</{0}>
</section></summary>
<div><details><summary><section id="method.fill"><span class="rightside"><a href="https://a.example/src">source</a>
<span class="since">1.2.0</span></span><{1} class="code-header">pub fn <a href="#method.fill">fill</a>(&amp;self)</{1}>
</section></summary><div class="docblock"><p>Fills it.</p><h5 id="panics">Panics</h5><p>When full.</p></div></details>
<section id="method.drain"><{1} class="code-header">pub fn drain()</{1}></section></div></details>"""
FILL = "#### `pub fn fill(&self)`\n\nSince 1.2.0.\n\nFills it.\n\n##### Panics\n\nWhen full."
DOCBOOK = """<h1>Settings</h1><div class="sect2" id="MEMORY"><div class="titlepage"><div><h3>Memory</h3></div></div>
<dl><dt id="GUC-WORK"><span><code>work_mem</code> (<code>integer</code>) <a id="id-1.2"></a></span></dt>
<dd><p>Memory for sorts.</p></dd></dl></div>
<h3 id="DISK">Disk</h3><p>Before.</p><div class="note"><h3>Note</h3><p>Careful.</p></div><h3>Network</h3>"""
JAVADOC = """<h1>Class Bag</h1><ul><li><section id="method-detail"><h2>Method Details</h2><ul>
<li><section class="detail" id="add(int,E)"><h3>add</h3><pre data-language="java">void add(int at, E item)</pre>
<div class="block">Inserts it.</div><dl><dt>Throws:</dt><dd>Never.</dd></dl></section></li>
<li><a name="clear--"><!-- --></a><ul><li><h4>clear</h4><div class="block">Empties it.</div></li></ul></li>
</ul></section></li></ul>"""
TABLE = """<table><thead><tr><th>Name<th>Meaning</thead><tr id="a"><td>a<td>First<tr><td><a id="b"></a>b<td>Second
<tr><td>c<td><dl><dt id="c">Third</dt></dl></table><p>After.</p>"""
HEADER = "| Name | Meaning |\n| --- | --- |\n"
LONG = "This sentence is long enough to stand by itself, so it needs no help from the paragraph that comes after it."

SECTIONS = {
    "a term and its definition": (SPHINX, "box.Box.open", OPEN),
    "a class with its members": (
        SPHINX,
        "box.Box",
        f"### `class box.Box(size)`\n\nHolds things.\n\n{OPEN}\n\nChanged in 2.0.",
    ),
    "terms that share a definition": (SPHINX, "box.SMALL", "### `box.BIG`\n\n`box.SMALL`\n\nSizes."),
    "a section by its container": (SPHINX, "limits", "## Limits\n\nNone."),
    "rustdoc": (RUSTDOC.format("h3", "h4"), "method.fill", FILL),
    "rustdoc with signatures as code": (RUSTDOC.format("pre", "pre"), "method.fill", FILL),
    "rustdoc without docs": (RUSTDOC.format("h3", "h4"), "method.drain", "#### `pub fn drain()`"),
    "an id with percent signs": (
        RUSTDOC.format("h3", "h4"),
        "impl-Jar%3CT%3E",
        f"### `impl<T> Jar<T>`\n\n{FILL}\n\n#### `pub fn drain()`",
    ),
    "an anchor inside a term": (DOCBOOK, "id-1.2", "#### `work_mem` (`integer`)\n\nMemory for sorts."),
    "a note does not end a section": (DOCBOOK, "DISK", "### Disk\n\nBefore.\n\nNote\n\nCareful."),
    "javadoc, percent-encoded": (
        JAVADOC,
        "add%28int,E%29",
        "### add\n\n```java\nvoid add(int at, E item)\n```\n\nInserts it.\n\nThrows:\n\nNever.",
    ),
    "a named anchor before a heading": (JAVADOC, "clear--", "#### clear\n\nEmpties it."),
    "a row": (TABLE, "a", f"{HEADER}| a | First |"),
    "an anchor in a cell": (TABLE, "b", f"{HEADER}| b | Second |"),
    "a term in a cell": (TABLE, "c", f"{HEADER}| c | Third |"),
    "an inline anchor": (f'<p>No.</p><p>{LONG} <b id="x">Yes.</b></p><p>No.</p>', "x", f"{LONG} **Yes.**"),
    "an empty anchor before a block": (f'<p>No.</p><span id="x"></span><p>{LONG}</p><p>No.</p>', "x", LONG),
    "an empty anchor after bare text": (f'<div>{LONG}<a id="x"></a></div><p>No.</p>', "x", LONG),
    "a lead-in": ('<p id="x">Like so:</p><pre>a\n\nb</pre><p>No.</p>', "x", "Like so:\n\n```\na\n\nb\n```"),
    "a lead-in stops at a heading": ('<p id="x">Short.</p><h2>No</h2>', "x", "Short."),
    "inside code": (
        '<pre>A = 1\n<span id="B">B</span> = 2</pre><p>Sizes.</p>',
        "B",
        "```\nA = 1\nB = 2\n```\n\nSizes.",
    ),
    "a list item": ('<ul><li>a<li id="x">b<ul><li>c</ul><li>d</ul>', "x", "- b\n  * c"),
    "a footnote": ('<dl><dt id="x">[1]</dt><dd>Aside.</dd></dl><p>No.</p>', "x", "[1]\n\nAside."),
    "the first of two equal ids": ('<h2 id="x">A</h2><h2 id="x">B</h2>', "x", "## A"),
}


@pytest.mark.parametrize(("html", "anchor", "expected"), SECTIONS.values(), ids=SECTIONS)
def test_an_anchor_gives_its_explanation_and_no_more(html, anchor, expected):
    assert section(html, anchor) == expected


def test_entries_are_headings_with_their_own_ids():
    assert [heading[:3] for heading in document(SPHINX).headings] == [
        (1, "box", "module-box"),
        (2, "Classes", "classes"),
        (3, "class box.Box(size)", "box.Box"),
        (4, "open(*args)", "box.Box.open"),
        (5, "Notes", "notes"),
        (3, "box.BIG, box.SMALL", "box.BIG"),
        (2, "Limits", "limits"),
    ]
    assert section(SPHINX, "old-name") == section(SPHINX, "classes")


def test_a_listed_signature_becomes_an_entry():
    html = '<h1>M</h1><p><a id="v:map">map</a> :: a</p><p>Maps.</p><p>All.</p><pre id="fold">fold f</pre><p>Folds.</p>'
    names = {"v:map": "map", "fold": "List.fold"}
    assert section(html, "v:map", names) == "## map\n\nmap :: a\n\nMaps.\n\nAll."
    assert section(html, "fold", names) == "## List.fold\n\n```\nfold f\n```\n\nFolds."


def test_a_derived_anchor_does_not_take_another_id():
    converted = document('<h2>Use</h2><p id="use">Text.</p><h2>Use</h2>')
    assert [heading.anchor for heading in converted.headings] == ["use-1", "use-2"]


def test_marks_do_not_change_the_text():
    html = '<p id="a"># not a heading</p><p id="b">1. not a list</p><p><em id="c"> spaced </em>out</p>'
    assert document(html).text == document(html.replace(" id=", " x=")).text


def test_the_footer_becomes_the_upstream_address():
    html = '<h1>T</h1><div class="_attribution">MIT <a class="_attribution-link" href="https://a.example/t">t</a></div>'
    converted = convert_page("t", html + '<p><a href="/other">o</a></p>', {})
    assert converted[1:] == ("T", "https://a.example/t")
    assert converted.document.text == "# T\n\n[o](https://a.example/other)\n"


@pytest.mark.parametrize(
    ("link", "resolved"),
    [
        ("os#os.getcwd", "lib/os#os.getcwd"),
        ("#add(int, E)", "lib/page#add%28int,%20E%29"),
        ("../glossary", "glossary"),
        ("sub/", "lib/sub/index"),
        ("..", "index"),
        ("std::vector", "lib/std::vector"),
        ("https://a.example/x?y=1#z", "https://a.example/x?y=1#z"),
        ("../../outside", None),
        ("javascript:go()", None),
    ],
)
def test_links_start_at_the_top_of_the_docset(link, resolved):
    assert resolve_link("lib/page", link) == resolved


def test_a_list_of_links_is_told_from_a_page_with_many_links():
    assert is_link_index("<ul>" + '<li><a href="p">a page</a></li>' * 200 + "</ul>")
    assert not is_link_index('<p><a href="p">a page</a> is explained here at some length.</p>' * 200)


TAGS = [
    "h1",
    "h2",
    "h4",
    "p",
    "div",
    "section",
    "dl",
    "dt",
    "dd",
    "ul",
    "ol",
    "li",
    "table",
    "tr",
    "th",
    "td",
    "pre",
    "code",
    "a",
    "span",
    "em",
    "blockquote",
    "summary",
    "br",
]
ATTRIBUTES = ["", ' id="a"', ' id="b"', ' id="c d"', ' name="n"', ' href="#a"', ' class="code-header"', " hidden"]
ATTRIBUTES += [' class="rightside"', ' class="_attribution"', ' class="note"', ' href="//[x"']
TEXTS = [
    "a",
    " b c ",
    "\n",
    "x\ny",
    "```",
    "# h",
    "|",
    "&lt;t&gt;",
    "\xa0",
    "日本",
    "\ufdd0" + "2\ufdd1",
    "&#xfdd0;",
    "\0",
]
OPENING = st.builds("<{}{}>".format, st.sampled_from(TAGS), st.sampled_from(ATTRIBUTES))
SOUP = st.lists(OPENING | st.sampled_from([f"</{tag}>" for tag in TAGS]) | st.sampled_from(TEXTS), max_size=60)


@given(SOUP.map("".join))
def test_any_markup_gives_a_consistent_document(html):
    converted = document(html, a="a", b="b")
    text, headings = converted.text, converted.headings
    assert len({heading.anchor for heading in headings}) == len(headings)
    assert all(first.start <= second.start for first, second in pairwise(headings))
    for heading in headings:
        start, end = converted.section(heading.anchor)
        assert start <= heading.start < end
    for start, end in [*converted.targets.values(), *converted.fences]:
        assert 0 <= start < end <= len(text)
        assert text[end - 1] == "\n" and (start == 0 or text[start - 1] == "\n")
