import pytest

from docshelf_core.formats.html.web_page import read_web_page
from docshelf_core.formats.markdown.article import read_file
from tests.formats.trees import ROOT, documents, section_text

URL = "https://a.test/docs/page"
TABS = "**Tab: A**\n\nOne\n\n**Tab: B**\n\nTwo\n\n---\n"
CODE = "```c\na;\nb;\n```\n"
GOLDEN = {
    "tabs by role": (
        "<div><nav role=tablist><button role=tab>A</button><button role=tab>B</button></nav>"
        "<div><div role=tabpanel>One</div><div role=tabpanel hidden>Two</div></div></div>",
        TABS,
    ),
    "tabs with their labels first": (
        "<div><input type=radio><div class=tabbed-labels><label>A</label><label>B</label></div>"
        "<div><div class=tabbed-block>One</div><div class=tabbed-block>Two</div></div></div>",
        TABS,
    ),
    "each label before its tab": (
        "<div><input type=radio><label>A</label><div class=sd-tab-content>One</div>"
        "<input type=radio><label>B</label><div class=sd-tab-content>Two</div></div>",
        TABS,
    ),
    "numbers in the lines": (
        "<div class=highlight-c><div><pre><span class=linenos>1</span>a;\n"
        "<span class=linenos>2</span>b;</pre></div></div>",
        CODE,
    ),
    "numbers in a column": (
        "<div class=language-c><table>\n<tr><td class=gutter><pre>1\n2</pre><td><pre>a;\nb;</pre></tr>\n</table></div>",
        CODE,
    ),
    "a name that only shares a class with them": ("<pre><span class=ln>log</span>(2)</pre>", "```\nlog(2)\n```\n"),
    "formulas": (
        '<p><span class=katex><math><mi>x</mi><annotation encoding="application/x-tex">x_1</annotation></math>'
        '<span>x1</span></span> or <script type="math/tex">y^2</script></p>',
        "$x_1$ or $y^2$\n",
    ),
    "menus around a page without a main part": ("<ul class=topmenu><li><a href=/>Home</a></ul><p>Text</p>", "Text\n"),
}


def document_of(html):
    return read_file(read_web_page(html, URL).markdown, lambda link: link.upper()).document


@pytest.mark.parametrize(("html", "markdown"), GOLDEN.values(), ids=GOLDEN)
def test_golden_conversion(html, markdown):
    assert document_of(html).text == markdown


def test_ids_keep_their_extents_through_the_stored_text():
    document = document_of(
        "<title>Boats</title><main><p><a href='a/long/link'>Link</a></p><section id=api><h2>API</h2>"
        "<dl><dt id=go>go(*ports)</dt><dd>Sails.</dd></dl><p>After.</p></section>"
        "<table><tr><th>Key<tr id=--><td>one<tr><td>two</table></main>".replace("id=-->", 'id="-->">')
    )
    assert [heading.anchor for heading in document.headings] == ["boats", "api", "go"]
    assert section_text(document, "go") == "### `go(*ports)`\n\nSails.\n"
    assert section_text(document, "-->") == "| Key |\n| --- |\n| one |\n"
    assert "anchors" not in document.text


def test_a_page_is_decoded_as_it_declares():
    assert document_of('<meta charset="koi8-r"><p>Паром</p>'.encode("koi8-r")).text == "Паром\n"


def test_what_a_crawler_needs():
    page = read_web_page(
        "<html lang=sv><base href=/v2/><link rel=canonical href=/c><nav><a href='b#x'>B</a><a href=b>B</a></nav>"
        "<svg><a xlink:href=d></a></svg><div id=root></div><script src=app.js></script>",
        URL,
    )
    assert (page.links, page.canonical, page.language) == (["https://a.test/v2/b"], "https://a.test/c", "sv")
    assert (page.markdown, page.has_scripts) == ("", True)
    assert read_web_page('<meta http-equiv=refresh content="0; url=new">', URL).redirect == "https://a.test/docs/new"


def test_a_folders_html_is_read_but_not_its_templates(tmp_path):
    files = {
        "a.html": "<h1>A</h1><p><a href='b.html'>B</a></p>",
        "b.htm": "<body><p>B</p></body>",
        "base.html": "<body>{% block content %}Text{% endblock %}</body>",
        "app.html": "<body><div id=app></div></body>",
    }
    pages = documents(tmp_path, files)
    assert list(pages) == ["a", "b"]
    assert pages["a"].text == f"# A\n\n[B]({ROOT}b)\n"
