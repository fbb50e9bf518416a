import random

import pytest

from tests.formats.trees import ROOT, documents, snapshot_of, write

CODE = "one\n# --8<-- [start:a]\n// ANCHOR: a\n// #region a\ntwo\n// #endregion\n// ANCHOR_END: a\n# --8<-- [end:a]\n"
FILES = {"src/a.py": CODE, "src/plain.py": "one\ntwo\n", "docs/_part.md": "---\ntitle: Part\n---\nShared {props.who}\n"}
TWO = "```py\ntwo\n```\n"
SHARED = "Shared {props.who}\n"
FORMS = {
    '```py\n--8<-- "src/a.py:a"\n```': TWO,
    '```py\n--8<-- "src/plain.py:2"\n```': TWO,
    "--8<--\n_part.md\n; skipped.md\n--8<--": SHARED,
    "```py\n{{#include ../src/a.py:a}}\n```": TWO,
    "```py\n{{#include ../src/plain.py:2:2}}\n```": TWO,
    "{* ../src/plain.py ln[2] hl[1] *}": TWO,
    "```py\n{!> ../src/plain.py [ln:2-2]!}\n```": TWO,
    "<<< @/src/a.py#a{1}": TWO,
    "```{literalinclude} ../src/plain.py\n:start-after: one\n```": TWO,
    "```py file=../src/plain.py#L2\n```": "```py file=../src/plain.py#L2\ntwo\n```\n",
    "```{include} _part.md\n```": SHARED,
    '{%\n  include-markdown "_part.md"\n%}': SHARED,
    "<!--@include: ./_part.md-->": SHARED,
    "{{< include _part.md >}}": SHARED,
    "import Part from './_part.md'\n\n<Part who=\"oars\" />": "Shared oars\n",
    "import A from '!!raw-loader!../src/plain.py';\n\n<CodeBlock>{A}</CodeBlock>": "```py\none\ntwo\n```\n",
    '!!! note\n    --8<-- "_part.md"': f"> **Note:** {SHARED}",
    '--8<-- "src/a.py:b"': "[Missing include: src/a.py]\n",
    '```md\n--8<-- "sample.md"\n```': '```md\n--8<-- "sample.md"\n```\n',
    '```html\n{% include "_part.md" %}\n```': '```html\n{% include "_part.md" %}\n```\n',
}


@pytest.mark.parametrize(("written", "expanded"), FORMS.items())
def test_forms(tmp_path, written, expanded):
    assert documents(tmp_path, FILES | {"docs/page.md": written}, "docs")["page"].text == expanded


def test_includes_nest_but_do_not_loop(tmp_path):
    files = {"a.md": '--8<-- "in/b.txt"', "in/b.txt": 'B\n--8<-- "c.txt"', "in/c.txt": 'C\n--8<-- "b.txt"'}
    assert documents(tmp_path, files)["a"].text == "B\nC\n[Missing include: b.txt]\n"


def test_included_text_cannot_end_its_block(tmp_path):
    files = {"a.md": '```\n--8<-- "b.py"\n```\n', "b.py": "```\n# Not a heading\n"}
    assert documents(tmp_path, files)["a"].headings == []


def test_a_partial_is_no_page_of_its_own(tmp_path):
    assert list(documents(tmp_path, {"a.md": '--8<-- "_b.md"', "_b.md": "B", "_c.md": "C"})) == ["_c", "a"]


@pytest.mark.parametrize(
    "target", ["../../secret.txt", ".env", "../.git/config", "../out/key.txt", "link.txt", "{top}"]
)
def test_an_include_reaches_nothing_outside_hidden_or_ignored(tmp_path, target):
    project = tmp_path / "project"
    write(tmp_path, {"secret.txt": "Secret"})
    write(project, dict.fromkeys(("docs/.env", ".git/config", "out/key.txt"), "Secret") | {".gitignore": "out/"})
    (project / "docs/link.txt").symlink_to(tmp_path / "secret.txt")
    target = target.format(top=tmp_path / "secret.txt")
    text = documents(project, {"docs/a.md": f'--8<-- "{target}"'}, "docs")["a"].text
    assert text.startswith("[Missing include: ")


def test_includes_that_multiply_are_refused(tmp_path):
    files = {f"{n}.txt": f'--8<-- "{n + 1}.txt"\n' * 9 + "x" * 50_000 for n in range(9)} | {"a.md": '--8<-- "0.txt"'}
    assert "a.md includes more than 10 MB" in snapshot_of(tmp_path, files).missing[0].reason


LINKS = {
    "[a](./tides#noon)": "[a]({}guide/tides#noon)",
    "[a](tides.html)": "[a]({}guide/tides)",
    "[a](../tides/)": "[a]({}guide/tides)",
    "[a](/guide/tides)": "[a]({}guide/tides)",
    "[a](/docs/crew/pay)": "[a]({}01-crew/02-pay)",
    "[a](../api/)": "[a]({}api/README)",
    "[a](slack-water)": "[a]({}guide/tides#slack-water)",
    "[[Tides#High water|when]]": "[when]({}guide/tides#high-water)",
    "{ref}`slack-water`": "[High water]({}guide/tides#slack-water)",
    "[[nothing]] `[[Tides]]` [a](boat.png)": "[[nothing]] `[[Tides]]` [a](boat.png)",
}


@pytest.mark.parametrize(("written", "resolved"), LINKS.items())
def test_links_become_addresses(tmp_path, written, resolved):
    files = {"guide/tides.md": "(slack-water)=\n## High water", "01-crew/02-pay.md": "", "api/README.md": ""}
    assert documents(tmp_path, files | {"guide/start.md": written})["guide/start"].text == resolved.format(ROOT) + "\n"


@pytest.mark.parametrize("name", ["a.md", "a.rst"])
def test_any_mixture_of_markup_gives_a_page_with_sound_anchors(tmp_path, name):
    pieces = [
        *("<Tip>", "</Tip>", '<Tab title="a">', "!!! note", ":::tip", ":::", "```", "```{note}", "(a)=", "# A", "- "),
        *('--8<-- "b.txt"', "{* b.txt *}", "[[a]]", ".. note:: ", ".. class:: A", ".. odd::", ".. include:: b.txt"),
        *(".. _a:", "A\n===", "::", "a_ ", "|a|", ":ref:`a`", ".. list-table::", "* - a", "== ==", "   ", "word"),
        *["\n", "\n\n"] * 8,
    ]
    chance = random.Random(0)
    for _ in range(150):
        text = "".join(chance.choices(pieces, k=25))
        document = documents(tmp_path, {name: text, "b.txt": "b\n"})["a"]
        assert all(0 <= start <= end <= len(document.text) for start, end in document.targets.values()), text
        assert all(document.section(heading.anchor) for heading in document.headings), text
