import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness import Docshelf, write_folder

EXAMPLE = re.compile(
    r"^## Example (\d+) \((.*?)\)(?: — (.*?))?\n(?:.+\n)??(`{3,}|~{3,})[^\n]*\n((?s:.*?))\n\4$", re.MULTILINE
)


def examples(markdown, **arguments):
    """The language, label and code of each block."""
    docshelf = Docshelf(write_folder({"page.md": f"# Page\n\n{markdown}\n"}))
    text = docshelf.ok("get_code_examples", url="page", **arguments).text
    return [(language, label, code) for _, language, label, _, code in EXAMPLE.findall(text)]


FENCED = {
    "backticks": ("```\n<a>\n &\n```", [("text", "<a>\n &")]),
    "tildes": ("~~~go\nx\n~~~", [("go", "x")]),
    "two marks are no fence": ("``\nx\n``", []),
    "the other mark does not close": ("```\nx\n~~~\n```", [("text", "x\n~~~")]),
    "a shorter fence does not close": ("````md\n```js\nx\n```\n``````", [("md", "```js\nx\n```")]),
    "unclosed runs to the end": ("```c\nx\n\ny", [("c", "x\n\ny")]),
    "unclosed ends with its quote": ("> ```\n> x\n\nprose", [("text", "x")]),
    "the fence's indent comes off": ("  ```\nx\n y\n   z\n  ```", [("text", "x\ny\n z")]),
    "a closing fence may be indented": ("```\nx\n   ```\nprose", [("text", "x")]),
    "but not by four": ("```\nx\n    ```\n```", [("text", "x\n    ```")]),
    "a closing fence has no info": ("```\nx\n``` y\n```", [("text", "x\n``` y")]),
    "nor inner spaces": ("~~~~\nx\n~~ ~~\n~~~~", [("text", "x\n~~ ~~")]),
    "it interrupts a paragraph": ("before\n```sh\nx\n```\nafter", [("sh", "x")]),
    "the first word is the language": ("~~~   Ruby startline=3\nx\n~~~", [("ruby", "x")]),
    "backticks in a backtick info make a span": ("``` a ```\nx", []),
    "but not in a tilde info": ("~~~ a ```\nx\n~~~", [("a", "x")]),
    "in a list item": ("1. Step\n\n   ```py\n   if x:\n       y\n   ```", [("py", "if x:\n    y")]),
    "on the item's own line": ("- ```py\n  x\n  ```", [("py", "x")]),
    "in nested lists and quotes": ("> - a\n>   - b\n>\n>     ```js\n>     é🙂\n>     ```", [("js", "é🙂")]),
    "inside pre it is HTML": ("<pre>\n```\nx\n```\n</pre>", []),
    "an empty block is no example": ("```js\n```", []),
}
INDENTED = {
    "four spaces": ("    x\n      y", [("text", "x\n  y")]),
    "a tab": ("\tx\ty", [("text", "x\ty")]),
    "chunks join over blank lines": ("    x\n\n\n    y", [("text", "x\n\n\ny")]),
    "blank lines around it are not part": ("    \n    x\n    \nprose", [("text", "x")]),
    "it cannot interrupt a paragraph": ("prose\n    more prose", []),
    "less indent ends it": ("    x\nprose", [("text", "x")]),
    "right after a heading": ("## H\n    x", [("text", "x")]),
    "a list item's paragraph is not code": ("- item\n\n    more", []),
    "nor is a nested list": ("1.  item\n\n    - inner", []),
    "four beyond the item is": ("- item\n\n      x\n       y", [("text", "x\n y")]),
    "in a quote": (">     x", [("text", "x")]),
    "a fence indented by four is its text": ("    ```\n    x\n    ```", [("text", "```\nx\n```")]),
    "Markdown in it stays text": ("    # no heading\n    - no list", [("text", "# no heading\n- no list")]),
}
MDX = {
    "directly after a tag": ("<CodeGroup>\n```js\nx\n```\n</CodeGroup>", [("js", "x")]),
    "indented in components": (
        "<Steps>\n  <Step>\n    Prose here.\n\n    ```py\n    if x:\n        y\n\n    z\n    ```\n  </Step>\n</Steps>",
        [("py", "if x:\n    y\n\nz")],
    ),
    "in an admonition": ("!!! note\n\n    Prose.\n\n    ```sh\n    x\n    ```", [("sh", "x")]),
    "attributes on the fence": ("```{.rust}\nx\n```\n\n```rust,ignore\ny\n```", [("rust", "x"), ("rust", "y")]),
}
CASES = FENCED | INDENTED | MDX


@pytest.mark.parametrize("case", CASES)
def test_blocks_are_found_by_commonmarks_and_mdxs_rules(case):
    markdown, expected = CASES[case]
    assert [(language, code) for language, _, code in examples(markdown)] == expected


@pytest.mark.parametrize(
    ("markdown", "labels"),
    [
        ("Two\nlines\n---\n\n```\nx\n```", ["Two lines"]),
        ("## Closed ##\n\n```\n# comment\n```\n\n```\nx\n```", ["Closed", "Closed"]),
        ("## Login\n\n### Example\n\n```\nx\n```", ["Login › Example"]),
        ("* **Request Body:**\n\n```json\nx\n```", ["Page · Request Body"]),
        ("* **Response:** (code `200 OK`)\n```\nx\n```", ["Page · Response: (code 200 OK)"]),
        ("2. Run it\n```\nx\n```\n\nThen type:\n```\nx\n```", ["Page · Run it", "Page · Then type"]),
        ("A plain sentence.\n\n```\nx\n```\n\n" + "long " * 30 + ":\n```\nx\n```", ["Page", "Page"]),
        ("* Kotlin\n* Java\n\n```kt\nx\n```\n\n```java\nx\n```", ["Page · Kotlin", "Page · Java"]),
        ("* One\n* Two\n\n```\nx\n```\n\nProse.\n\n```\nx\n```", ["Page · Two", "Page"]),
        (
            '<Tabs>\n<TabItem value="a" label="Apt">\n\n```\nx\n```\n\nOr so.\n\n```\nx\n```\n</TabItem>\n'
            "</Tabs>\n\n```\nx\n```",
            ["Page · Apt", "Page · Apt", "Page"],
        ),
        ('=== "Pip"\n\n    ```\n    x\n    ```\n\n```\nx\n```', ["Page · Pip", "Page"]),
        ('{% tab title="Curl" %}\n```\nx\n```\n{% endtab %}', ["Page · Curl"]),
        ('```py title="__init__.py"\nx\n```\n```sh [npm]\nx\n```', ["Page · __init__.py", "Page · npm"]),
        ('```ts app.ts icon="file"\nx\n```', ["Page · app.ts"]),
    ],
)
def test_each_block_is_labelled(markdown, labels):
    assert [label for _, label, _ in examples(markdown)] == labels


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("TypeScript", ["ts", "tsx"]),
        ("tsx", ["tsx"]),
        ("js", ["javascript"]),
        ("kt", ["kotlin"]),
        ("c++", ["cpp"]),
        ("yml", ["yaml"]),
        ("zsh", ["console", "sh"]),
        ("objective-c", ["objc"]),
        ("text", ["text", "text"]),
        ("zig", ["zig"]),
    ],
)
def test_languages_go_by_any_of_their_names(wanted, expected):
    tags = ["ts", "tsx", "javascript", "kotlin", "cpp", "c", "yaml", "console", "sh", "objc", "zig", ""]
    markdown = "".join(f"```{tag}\nx\n```\n\n" for tag in tags) + "    x"
    assert [language for language, _, _ in examples(markdown, language=wanted)] == expected


def test_the_caption_filter_and_an_anchor_narrow_the_blocks():
    markdown = "## A\n\n**Request Body**\n```\none\n```\n**Response**\n```\ntwo\n```\n## B\n\n```\nthree\n```"
    assert [code for *_, code in examples(markdown, caption="request")] == ["one"]
    assert len(examples(markdown, caption=" ")) == 3
    answer = Docshelf(write_folder({})).ok("get_code_examples", url="page#b")
    assert [found[4] for found in EXAMPLE.findall(answer.text)] == ["three"] and answer.data is None


def test_no_match_names_the_languages_and_nearby_pages_that_can_be_read(origin):
    code = "\n```dart\nx\n```\n"
    pages = {
        "maps": "# Maps\n\nSee [pins](/pins.md).\n\n```yaml\nx\n```\n",
        "maps/draw": f"# Draw\n{code}{code}",
        "maps/theory": "# Theory\n\nNo code.\n",
        "pins": f"# Pins\n{code}",
        "other/styled": f"# Styled maps\n{code}",
        "billing": f"# Billing\n{code}",
    }
    docshelf = Docshelf(origin.publish(pages))
    text = docshelf.ok("get_code_examples", url="/maps", language="dart").text
    assert "yaml (1)" in text
    nearby = re.findall(r"\]\((\S+)\) — (\d) block", text)
    assert nearby == [
        (f"{origin.url}/{name}", n) for name, n in [("maps/draw", "2"), ("pins", "1"), ("other/styled", "1")]
    ]
    assert not origin.statuses("/maps/draw.md")
    assert all(docshelf.ok("read_doc", url=url) for url, _ in nearby)


def test_paging_gives_all_the_code_once():
    sizes = [1, 700, 3, 40, 1500, 2, 2, 90]
    blocks = ["".join(f"block {n} line {line} 🙂\n" for line in range(size)) for n, size in enumerate(sizes)]
    docshelf = Docshelf(write_folder({"page.md": "# Page\n" + "".join(f"\n```c\n{code}```\n" for code in blocks)}))

    @settings(max_examples=30)
    @given(st.integers(1, 50_000))
    def check(budget):
        seen, offset = [""] * len(blocks), "0"
        while offset:
            text = docshelf.ok("get_code_examples", url="page", offset=offset, maxChars=budget).text
            assert len(text) < max(budget, 2100) + 400
            for number, _, _, _, code in EXAMPLE.findall(text):
                seen[int(number) - 1] += code + "\n"
            offset = "".join(re.findall(r"call again with offset: (\d+)", text))
        assert seen == blocks

    check()
    assert "beyond the end" in docshelf.error("get_code_examples", url="page", offset=99)


@pytest.mark.parametrize(
    "code", ["x" * 400_000, "a" + "`" * 100_000, "x\n```\n\n```\n" * 20_000], ids=["line", "marks", "many"]
)
def test_no_page_makes_a_default_answer_too_long(code):
    docshelf = Docshelf(write_folder({"page.md": f"# Page\n\n```\n{code}\n```\n"}))
    assert 20_000 < len(docshelf.ok("get_code_examples", url="page").text) < 50_000


def test_a_docset_page_has_examples_and_its_version(devdocs):
    docshelf = Docshelf(write_folder({"a.md": "# A"}))
    docshelf.ok("install_docset", slug="python~3.12")
    text = docshelf.ok("get_code_examples", url="https://devdocs.io/python~3.12/library/subprocess", language="py").text
    assert 'subprocess.run(["ls", "-l"])' in text and "3.12.1" in text


def test_a_page_without_code_names_the_languages_nearby():
    files = {"maps.md": "# Maps\n\nProse.\n", "maps/draw.md": "# Draw\n\n```dart\nx\n```\n"}
    text = Docshelf(write_folder(files)).ok("get_code_examples", url="maps", language="kt").text
    assert re.search(r"only other code:\n- \[Draw\]\(\S+\) — 1 block \(dart\)$", text)
