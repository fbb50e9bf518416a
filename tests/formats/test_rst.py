import pytest

from docshelf_core.formats.rst.convert import rst_to_markdown
from docshelf_core.formats.table import format_of
from tests.formats.trees import ROOT, documents, section_text, snapshot_of

GOLDEN = {
    "titles in an order that docutils refuses": (
        "A\n===\n\nB\n---\n\nC\n===\n\nD\n~~~\n",
        "# A\n\n## B\n\n# C\n\n### D\n",
    ),
    "inline markup": ("*a* **b**\n``c`d`` <e> class_", "*a* **b** `` c`d `` \\<e> class_\n"),
    "roles": (
        ":class:`~a.B`, :py:meth:`.C.run`, :term:`tides <tide>`, :pep:`8`, :bug:`12`, :odd:`x`, `y`",
        "`B`, `C.run()`, tides, PEP 8, bug 12, `x`, `y`\n",
    ),
    "a reference in the default role": ("`run <kit.Boat.run>`, `sail <port>`", "`run`, `sail <port>`\n"),
    "links": (
        "`A <http://a.test>`_ B_ `C`__\n\n.. _B: http://b.test\n__ http://c.test",
        "[A](http://a.test) [B](http://b.test) [C](http://c.test)\n",
    ),
    "substitutions": ("|p| |q|\n\n.. |p| replace:: *Ferry* |p|", "*Ferry* |p| |q|\n"),
    "a literal block's language is guessed": ("Run::\n\n  sail(3)\n", "Run:\n\n```python\nsail(3)\n```\n"),
    "a quoted literal block": ("::\n\n> a\n> b", "```\n> a\n> b\n```\n"),
    "a language that is set": (".. highlight:: c\n\n::\n\n  sail(3)\n", "```c\nsail(3)\n```\n"),
    "code with options": (
        ".. code-block:: toml\n   :caption: a.toml\n   :linenos:\n\n   a = 1\n",
        '```toml title="a.toml"\na = 1\n```\n',
    ),
    "a callout's code is not quoted": (
        ".. warning:: Ice\n   ahead::\n\n      $ stop\n\n   Slowly.",
        "> **Warning:** Ice ahead:\n\n```console\n$ stop\n```\n\n> Slowly.\n",
    ),
    "a version note": (".. versionadded:: 2.1 For tugs.", "> **Added in version 2.1:** For tugs.\n"),
    "nested lists": ("#. a\n\n   - b\n   - c\n#. d", "1. a\n\n   - b\n   - c\n\n2. d\n"),
    "fields": (
        ":param knots: How fast.\n:type knots: int\n:returns: Hours.",
        "- `knots` (int): How fast.\n- Returns: Hours.\n",
    ),
    "a table": ("=== ===\nA   B\n=== ===\n1   x|y\n=== ===", "| A | B |\n| --- | --- |\n| 1 | x\\|y |\n"),
    "a list table": (
        ".. list-table::\n   :header-rows: 1\n\n   * - A\n     - B\n   * - 1\n     - 2",
        "| A | B |\n| --- | --- |\n| 1 | 2 |\n",
    ),
    "a CSV table": ('.. csv-table::\n   :header: A, B\n\n   1, "2, 3"', "| A | B |\n| --- | --- |\n| 1 | 2, 3 |\n"),
    "a broken table keeps its text": ("+---+\n| a |\n| b", "```\n+---+\n| a |\n| b\n```\n"),
    "tabs": (".. tab:: A\n\n   One\n\n.. tab:: B\n\n   Two", "**Tab: A**\n\nOne\n\n**Tab: B**\n\nTwo\n\n---\n"),
    "an unknown directive keeps its text": (
        ".. entry::\n   :by: me\n\n   Mended *it*.",
        "- Mended *it*.\n\n  (by: me)\n",
    ),
    "or its code": (".. demo::\n\n   def f():\n       pass", "```python\ndef f():\n    pass\n```\n"),
    "comments and settings go": (":orphan:\n\n.. private\n\n.. only:: latex\n\n   Print.\n\nText", "Text\n"),
    "a file is never opened by docutils": (
        ".. include:: /etc/hostname\n\n.. raw:: html\n   :file: /etc/hostname",
        "[Missing include: /etc/hostname]\n",
    ),
}


@pytest.mark.parametrize(("rst", "markdown"), GOLDEN.values(), ids=GOLDEN)
def test_golden_conversion(rst, markdown):
    assert rst_to_markdown(rst) == markdown


API = """
API
===

.. module:: harbour

.. class:: Ferry(name)

   A boat.

   .. method:: sail(*ports, knots=3)

      Leaves the quay.

That was all about boats.

.. setting:: MAX_TIDE

``MAX_TIDE``
------------

In metres.

.. option:: -q, --quiet

   No horn.
"""


def test_described_objects_are_symbols_with_their_own_text(tmp_path):
    snapshot = snapshot_of(tmp_path, {"api.rst": API})
    document = snapshot.pages[0].document
    texts = {symbol.name: section_text(document, symbol.anchor) for symbol in snapshot.symbols}
    assert list(texts) == ["harbour", "harbour.Ferry", "harbour.Ferry.sail", "MAX_TIDE", "--quiet"]
    assert texts["harbour.Ferry.sail"] == "### `sail(*ports, knots=3)`\n\nLeaves the quay.\n"
    assert "all about boats" not in texts["harbour.Ferry"]
    assert texts["MAX_TIDE"].startswith("## `MAX_TIDE`\n\nIn metres.")


def test_references_lead_to_other_pages(tmp_path):
    files = {
        "index.rst": "See :ref:`Tide_Table`, :doc:`/guide/tides` and :ref:`gone`.\n\n.. toctree::\n\n   guide/tides\n",
        "guide/tides.txt": "=====\nTides\n=====\n\n.. _tide_table:\n\nHigh water\n----------\n\nAt noon.\n",
    }
    pages = documents(tmp_path, files)
    page = f"{ROOT}guide/tides"
    assert pages[""].text == f"See [High water]({page}#tide-table), [Tides]({page}) and gone.\n\n- [Tides]({page})\n"
    assert section_text(pages["guide/tides"], "tide_table") == "## High water\n\nAt noon.\n"


def test_includes_take_parts_and_nest(tmp_path):
    files = {
        "docs/a.rst": ".. include:: ../NEWS.rst\n   :start-after: cut here\n\n"
        ".. literalinclude:: /../src/boat.py\n   :pyobject: Boat.stop\n",
        "NEWS.rst": "Badges\n\n.. cut here\n\nNews\n====\n\n.. include:: NEWS.rst\n",
        "src/boat.py": "class Boat:\n    def go(self): ...\n\n    @final\n    def stop(self):\n        pass\n\nx = 1\n",
    }
    text = documents(tmp_path, files, "docs")["a"].text
    assert text == "# News\n\n[Missing include: NEWS.rst]\n\n```py\n@final\ndef stop(self):\n    pass\n```\n"


def test_a_long_file_reads_as_its_parts_do():
    part = "Title\n=====\n\n- a\n- b\n\n.. note:: c\n\nSub\n---\n\nd::\n\n   e\n\n"
    assert rst_to_markdown(part * 60) == "\n".join([rst_to_markdown(part)] * 60)


@pytest.mark.parametrize(
    ("text", "is_rst"),
    [
        ("Tides\r\n=====\r\n\r\nText", True),
        ("\ufeff.. _top:\n\nText", True),
        ("Tides\n=====\nText", True),
        ("httpx>=1\n# ------\n", False),
        ("Tides\n=====\n\n## Markdown\n", False),
    ],
)
def test_a_text_file_is_read_only_if_it_is_restructuredtext(text, is_rst):
    assert (format_of("a.txt", text.encode()) is not None) == is_rst


def test_limits(tmp_path):
    doubling = "".join(f".. |a{n}| replace:: |a{n + 1}| |a{n + 1}|\n" for n in range(40))
    files = {"deep.rst": "".join(f"{' ' * n}- a\n\n" for n in range(0, 1000, 2)), "wide.rst": f"|a0|\n\n{doubling}"}
    reason = snapshot_of(tmp_path, files).missing[0].reason
    assert "deep.rst is nested too deeply" in reason
    assert "wide.rst substitutes more than" in reason
