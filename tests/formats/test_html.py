import pytest

from docshelf_core.formats.html.render import to_markdown

GOLDEN = {
    "code keeps its language and loses its markup": (
        '<pre data-language="py"><b>if</b> a &lt;b:<br>  <a href="x">go</a>()</pre>',
        "```py\nif a <b:\n  go()\n```\n",
    ),
    "language from a class, lines from divs": (
        '<pre><code class="hl language-c++"><div>a;</div><div>b;</div></code></pre>',
        "```c++\na;\nb;\n```\n",
    ),
    "a fence inside code": ("<pre>```\nx\n```</pre>", "````\n```\nx\n```\n````\n"),
    "a language cannot break the fence": ('<pre data-language="a`b\nc">x</pre>', "```\nx\n```\n"),
    "paragraphs in a cell stay in the cell": (
        "<table><tr><th>A<th>B<tr><td><p>one</p><p>two</p><td><code>a|b</code></table>",
        "| A | B |\n| --- | --- |\n| one two | `a\\|b` |\n",
    ),
    "a table that only holds code": ("<table><tr><td><pre>a\nb</pre></table>", "```\na\nb\n```\n"),
    "a list that only holds sections": ("<ul><li><h3>add</h3><p>Adds.</p></ul>", "### add\n\nAdds.\n"),
    "inline images go, linked ones stay": (
        '<p><img alt="Chart" src="data:image/png;base64,AAAA"> <img alt="Map" src="https://a.example/m.png"></p>',
        "Chart ![Map](https://a.example/m.png)\n",
    ),
    "a placeholder is not a tag": ("<p>Use &lt;name&gt; or <code>&lt;id&gt;</code></p>", "Use \\<name> or `<id>`\n"),
    "permalinks, titles and scripts go": (
        '<h2>Use<a href="#use">¶</a></h2><script>x()</script><p><a href="b" title="B">b</a></p>',
        "## Use\n\n[b](b)\n",
    ),
    "a summary is not made bold": ("<details><summary><pre>a</pre></summary>b</details>", "```\na\n```\n\nb\n"),
    "a starred name": ("<em>*args</em> and <em>rest</em>", "`*args` and *rest*\n"),
    "emphasis in pieces": ("<em>List</em><em>[</em><em>int</em><em>]</em>", "*List[int]*\n"),
    "nothing": ("", ""),
}


@pytest.mark.parametrize(("html", "markdown"), GOLDEN.values(), ids=GOLDEN)
def test_golden_conversion(html, markdown):
    assert to_markdown(html) == markdown
