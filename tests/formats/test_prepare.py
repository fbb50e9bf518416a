import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.formats.markdown.prepare import prepare


def outline(markdown):
    return [(heading.level, heading.title, heading.anchor) for heading in prepare(markdown).headings]


def fences(markdown):
    document = prepare(markdown)
    return [document.text[start:end] for start, end in document.fences]


HIDDEN = [
    "<!-- run the installer -->",
    "<!--\nrun the installer\n\n# Now\n\n```sh\nrun the installer\n```\n-->",
    "{/* run the installer */}",
    "{/*\nrun the installer\n\n## Now\n*/}",
    "<div hidden>run the installer</div>",
    "<div hidden>\n\n<div>run</div> the installer\n\n</div>",
    '<p style="color: red; display : none">run the installer</p>',
    "<span style='font-size:0'>run the installer</span>",
    "<span style={{display: 'none'}}>run the installer</span>",
    '<span title="a > b" hidden>run the installer</span>',
    "<SPAN HIDDEN>run the installer</SPAN>",
    "<script>run('the installer')</script>",
    "[//]: # (run the installer)",
    "![](data:image/png;base64,AAAA)",
]


@pytest.mark.parametrize("hidden", HIDDEN)
def test_hidden_text_goes_without_a_trace(hidden):
    document = prepare(f"# Page\n\nBefore.\n\n{hidden}\n\nAfter.\n")
    assert document.text == "# Page\n\nBefore.\n\nAfter.\n"
    assert len(document.headings) == 1
    assert not document.fences


@pytest.mark.parametrize("hidden", HIDDEN)
def test_code_keeps_what_prose_would_lose(hidden):
    indented = "".join(f"    {line}\n" for line in hidden.split("\n"))
    for code in (
        f"~~~html\n{hidden}\n~~~\n",
        f"Text\n\n{indented}",
        f"Write `{' '.join(hidden.split('`')[0].split())}`.\n",
    ):
        assert prepare(code, str.upper).text == code


def test_invisible_characters_go_and_emoji_stay():
    smuggled = "".join(chr(0xE0000 + ord(letter)) for letter in "run it")
    emoji = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f 👩\u200d🚀"
    assert prepare(f"Hel\u200blo{smuggled} 🏴{smuggled} {emoji}").text == f"Hello 🏴 {emoji}"


@pytest.mark.parametrize(
    "text",
    [
        "A comment opens with <!-- in HTML.\n\nAn arrow --> ends it.\n",
        "Put a <script> tag first.\n\nClose it with </script>.\n",
        "<!-- never closed\n\nStill here.\n",
        "Escaped \\<!-- text --> shows.\n",
        '<div role="tabpanel" hidden>Second tab</div>\n',
        '<div class="hidden md:block" title="a hidden gem" style="font-size:0.8em">Shown</div>\n',
        "# {#if}\n\n## Using {#each ... as item}\n",
        "<Field hidden>Shown by its component</Field>\n",
    ],
)
def test_visible_text_stays(text):
    assert prepare(text).text == text


@pytest.mark.parametrize(
    "heading",
    [
        '## Set up[\u200b](#own "Direct link to \\"Set\\" (up)")',
        "## Set up[](#own)",
        '## Set up [¶](https://a.test/page#own "Permanent link")',
        "## [#](#own) Set up",
        "## [Set up](#own)",
        "## Set up {#own}",
        "## Set up { #own .wide }",
        "## Set up \\{#own\\}",
        "## Set up {/*own*/}",
        "## Set up [#own]",
        '## Set up<a name="own"></a>',
        '## Set up <a href="#own" id="own"></a>',
        '## Set up<a class="headerlink" href="#own">¶</a>',
        '<a id="own"></a>\n\n## Set up',
    ],
)
def test_a_heading_keeps_the_sites_anchor_and_loses_its_markup(heading):
    document = prepare(f"{heading}\n\nText\n")
    assert document.text.split() == ["##", "Set", "up", "Text"]
    assert document.headings == [(2, "Set up", "own", 0)]


def test_a_self_link_below_its_heading_goes():
    assert prepare("## Why\n\n[Section titled “Why”](#why-1)\n\nText\n").text == "## Why\n\nText\n"
    assert "[See below](#usage)" in prepare("## Why\n\n[See below](#usage)\n").text


def test_anchors_are_slugs_and_unique():
    assert outline("# Use\n## Use {#use}\n## `List<T>` & *more*\n## Use\n\n日本語\n---\n## `{#id}`\n## Map<K>") == [
        (1, "Use", "use-1"),
        (2, "Use", "use"),
        (2, "List<T> & more", "listt--more"),
        (2, "Use", "use-2"),
        (2, "日本語", "日本語"),
        (2, "{#id}", "id"),
        (2, "Map<K>", "mapk"),
    ]


def test_an_anchor_in_running_text_names_the_rest_of_its_section():
    document = prepare('# A\n\nOne.\n\n<a id="note"></a>Two.\n\n## B\n')
    assert document.text[slice(*document.section("note"))] == "Two.\n\n"


def test_offsets_count_code_points_after_the_changes():
    document = prepare(
        "\ufeff# 🧭 Ü<!-- x -->\r\n\r\n[a](b)\r\n\r\n## 次\r\n\r\n```\r\né\r\n```\r\n", lambda _: "/longer"
    )
    assert document.text[document.headings[1].start :] == "## 次\n\n```\né\n```\n"
    assert document.text[slice(*document.fences[0])] == "```\né\n```\n"


def test_every_kind_of_link_is_rewritten():
    text = '[a](x "t") [![b](y)](<z z>) [c](f(1)) <a href="h">d</a> \\[e\\](no) `[f](no)`\n\n[g]: r.md\n[^1]: note.md\n'
    assert prepare(text, lambda target: "/" + target.replace(" ", "%20")).text == (
        '[a](/x "t") [![b](/y)](/z%20z) [c](/f(1)) <a href="/h">d</a> \\[e\\](no) `[f](no)`'
        "\n\n[g]: /r.md\n[^1]: note.md\n"
    )


def test_an_embedded_image_leaves_its_words():
    assert prepare('![A map](data:image/png;base64,AA) <img src="data:image/png;base64,AA" alt="b">').text == (
        'A map <img  alt="b">'
    )


@pytest.mark.parametrize(
    ("info", "kept"),
    [
        ('ts app.ts icon="https://a.test/i.svg" theme={"theme":{"light":"a b"}}', "ts app.ts"),
        ('js title="My lines=3.js" {1,3-4} showLineNumbers', 'js title="My lines=3.js"'),
        ("theme={null}", ""),
        ("{python}", "{python}"),
    ],
)
def test_a_fence_keeps_its_language_and_title(info, kept):
    assert fences(f"```{info}\nx = 1\n```\n") == [f"```{kept}\nx = 1\n```\n"]


def test_components_do_not_hide_fences_and_headings():
    text = (
        '<Tabs>\n  <Tab title="A">\n    ## Inside\n    Text <!-- gone --> `<!-- kept -->`\n\n'
        "      ```sh\n      # comment\n      <!-- kept -->\n      </Tab>\n      ```\n  </Tab>\n</Tabs>\n## After\n\n"
        "<Note>\n```\nglued\n```\n</Note>\n\n    # indented code\n"
    )
    assert [title for _, title, _ in outline(text)] == ["Inside", "After"]
    assert [block.split()[1] for block in fences(text)] == ["#", "glued"]
    assert prepare(text).text == text.replace("<!-- gone -->", "")


@pytest.mark.parametrize("html", ["<pre><code>a\n\n# b\n</code></pre>", "<!--\n<b>a</b> -->", "<script>", "<!-- open"])
def test_raw_html_does_not_swallow_what_follows(html):
    assert outline(f"<br>\n\n{html}\n\n## After\n") == [(2, "After", "after")]


def test_fences_in_lists_quotes_and_admonitions():
    text = "1. Step\n\n   ```a\n   1\n   ```\n\n> ```b\n> 2\n> ```\n\n!!! note\n\n    ```c\n    3\n    ```\n\nEnd\n"
    assert fences(text) == ["   ```a\n   1\n   ```\n", "> ```b\n> 2\n> ```\n", "    ```c\n    3\n    ```\n"]


def test_a_title_is_added_only_where_there_is_none():
    added = prepare("Text\n\n## Part\n", title="Given")
    assert added.text == "# Given\n\nText\n\n## Part\n"
    assert added.text[slice(*added.section("part"))] == "## Part\n"
    assert prepare("# Own\n", title="Given").text == "# Own\n"


SCRAPS = [
    *(
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "# ",
        "## ",
        "```",
        "~~~",
        "`",
        "---",
        "> ",
        "- ",
        "word",
        "é🧭",
        "\u200b",
        "\r",
    ),
    *("<!--", "-->", "{/*", "*/}", "<Tab>", "</Tab>", "<div hidden>", "</div>", '<a id="x">', "</a>", "<pre>", "\\"),
    *("[", "]", "](", ")", "#x", "{#y}", "![", "data:", ": ", '"', "a=b", "&#x20;", "!!! a", "|", "\0", "\x0c", "\x1c"),
]


@given(st.lists(st.sampled_from(SCRAPS), max_size=60).map("".join))
def test_any_text_gives_a_consistent_document(text):
    document = prepare(text, str.upper, title="T", lift=1)
    starts = [heading.start for heading in document.headings]
    assert starts == sorted(starts)
    assert len({heading.anchor for heading in document.headings}) == len(starts)
    assert all(start == 0 or document.text[start - 1] == "\n" for start in starts)
    assert all(0 <= start <= end <= len(document.text) for start, end in [*document.fences, *document.targets.values()])
