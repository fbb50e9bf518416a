import pytest

from docshelf_core.formats.markdown.article import read_file
from docshelf_core.formats.markdown.code_blocks import code_blocks
from docshelf_core.formats.markdown.fences import split_at_fences

TABS = "**Tab: A**\n\nOne\n\n**Tab: B**\n\nTwo\n\n---"
TIP = "> **Tip:** Row."
GOLDEN = {
    "Mintlify's tabs": ('<Tabs>\n  <Tab title="A">\n    One\n  </Tab>\n  <Tab title="B">Two</Tab>\n</Tabs>', TABS),
    "Docusaurus' tabs": (
        "import Tabs from '@theme/Tabs';\nimport {\n  TabItem\n} from 'x';\n\n<Tabs groupId={{a: 1}}>\n"
        '<TabItem value="a"\n  label="A">\n\nOne\n\n</TabItem>\n<TabItem value="B">\nTwo\n</TabItem>\n</Tabs>',
        TABS,
    ),
    "tabs named by their group": (
        "<Tabs items={['A', 'B']}>\n<Tabs.Tab>One</Tabs.Tab>\n<Tabs.Tab>Two</Tabs.Tab>\n</Tabs>",
        TABS,
    ),
    "Material's tabs": ('=== "A"\n\n    One\n\n=== "B"\n\tTwo', TABS),
    "tabs between slashes": ("//// tab | A\nOne\n////\n\n//// tab | B\nTwo\n////", TABS),
    "GitBook's tabs": (
        '{% tabs %}\n{% tab title="A" %}\nOne\n{% endtab %}\n\n{% tab title="B" %}\nTwo\n{% endtab %}\n{% endtabs %}',
        TABS,
    ),
    "MyST's tabs": ("::::{tab-set}\n:::{tab-item} A\n:sync: a\nOne\n:::\n:::{tab-item} B\nTwo\n:::\n::::", TABS),
    "a component": ("<Tip>Row.</Tip>", TIP),
    "a typed component": ('<Callout type="tip">\n  Row.\n</Callout>', TIP),
    "colons": (":::tip\n\nRow.\n\n:::", TIP),
    "colons with a title": (":::warning[Ice]\nRow.\n:::", "> **Warning: Ice:** Row."),
    "Material": ("!!! tip\n    Row.\n\nAfter", f"{TIP}\n\nAfter"),
    "GitBook": ('{% hint style="tip" %}\nRow.\n{% endhint %}', TIP),
    "Hugo": ("{{% notice tip %}}\nRow.\n{{% /notice %}}", TIP),
    "MyST": ("```{tip}\nRow.\n```", TIP),
    "Quarto": ("::: {.callout-tip}\nRow.\n:::\n\n```{r}\nx\n```", f"{TIP}\n\n```{{r}}\nx\n```"),
    "a callout's code is not quoted": (
        "<Tip>\n  Row.\n  ```\n    </Tip>\n  ```\n</Tip>",
        f"{TIP}\n\n```\n  </Tip>\n```",
    ),
    "a callout in a list": ("1. Go\n\n    <Tip>Row.</Tip>\n2. Stop", f"1. Go\n\n    {TIP}\n\n2. Stop"),
    "a list in a step": (
        '<Steps>\n  <Step title="Load <b>">\n    - a\n      - b\n  </Step>\n</Steps>',
        "**Step 1: Load \\<b>**\n\n- a\n  - b",
    ),
    "a parameter": (
        '<ParamField path="--port" type="number" default={80} required>\n  Where.\n</ParamField>',
        "- `--port` (number, required, default `80`): Where.",
    ),
    "a card": ('<Card title="Go" href="/go" icon="x" />', "**[Go](/go)**"),
    "a group of code": ("::: code-group\n```sh [npm]\na\n```\n:::", "```sh [npm]\na\n```"),
    "components that a page defines": ("export const A = () => {\n\n  return 1\n}\n\nText", "Text"),
    "a role": ("Call {py:func}`~a.go`, not `{x}`.", "Call `go()`, not `{x}`."),
}
UNCHANGED = [
    "```jsx\nimport A from 'a'\n<Note>x</Note>\n```",
    "Text\n\n    <Tabs>\n      <Tab title='a'>x</Tab>\n    </Tabs>",
    "<Note> is a tag that is never closed.",
    "<Chart data={[1, 2]} />",
    "::: package.module\n    options: {}",
    "Write\n\nimport fs from 'fs'",
]


def text_of(markdown):
    return read_file(markdown, lambda link: link).document.text.rstrip("\n")


@pytest.mark.parametrize(("written", "plain"), GOLDEN.values(), ids=GOLDEN)
def test_wrappers_become_plain_markdown(written, plain):
    assert text_of(written) == plain


@pytest.mark.parametrize("markdown", UNCHANGED)
def test_what_only_looks_like_a_wrapper_stays(markdown):
    assert text_of(markdown) == markdown


def test_a_tab_names_its_own_code_only():
    page = '=== "Linux"\n\n    First this.\n\n    ```\n    a\n    ```\n\nThen, anywhere.\n\n```\nb\n```\n'
    assert [block.caption for block in code_blocks(text_of(page))] == ["Linux", ""]


def test_wrappers_past_the_depth_limit_keep_their_text():
    assert "Row." in text_of("<Tip>\n" * 500 + "Row.\n" + "</Tip>\n" * 500)


def test_anchors_forgive_another_generators_spelling():
    document = read_file("(oars)=\n## Bun.serve() & friends\n\nA\n\n## 2. Größe {wide=true}\n\nB\n", str).document
    first, second = (document.section(heading.anchor) for heading in document.headings)
    assert [document.section(name) for name in ("oars", "bun-serve-%26-friends", "bunserve-and-friends")] == [first] * 3
    assert document.section("grosse") == second
    assert document.section("bun") is None


def test_the_fence_scanner_follows_commonmark():
    text = "a\n````md\n```\n````\n> ~~~\n> b\n> ~~~\n``` `span` ```\n```\nopen"
    stretches = [(each.text, each.fence and each.fence.marks) for each in split_at_fences(text)]
    assert stretches == [
        ("a\n", None),
        ("```\n", "````"),
        ("> b\n", "~~~"),
        ("``` `span` ```\n", None),
        ("open", "```"),
    ]
