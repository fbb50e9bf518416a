import json

import pytest

from tests.formats.pdfs import pdf_of
from tests.formats.trees import ROOT, documents, section_text, snapshot_of


def test_a_notebook_keeps_prose_code_and_text_outputs(tmp_path):
    outputs = [
        {"output_type": "stream", "text": ["\x1b[1m3.2\x1b[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": "QUJD", "text/plain": ["<Figure size 6x4>"]}},
        {"output_type": "error", "ename": "Aground", "evalue": "too shallow", "traceback": ["long"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Depth\r\n", "[Next](b.md)"]},
        {"cell_type": "code", "source": "sound()", "outputs": outputs},
        {"cell_type": "code", "source": []},
    ]
    notebook = json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "R"}}})
    assert documents(tmp_path, {"a.ipynb": "\ufeff" + notebook, "b.md": ""})["a"].text == (
        f'# Depth\n[Next]({ROOT}b)\n\n```r\nsound()\n```\n\n```text title="Output"\n3.2\nAground: too shallow\n```\n'
    )


def test_a_pdf_has_a_section_for_each_page(tmp_path):
    pdf = pdf_of([["Cast off."], ["# 2 is the <stern> line"]], title="Mooring")
    document = documents(tmp_path, {"a.pdf": pdf, "images/figure.pdf": pdf_of([[]])})["a"]
    assert [heading.title for heading in document.headings] == ["Mooring", "Page 1: Start", "Page 2"]
    assert section_text(document, "page=2") == "## Page 2\n\n\\# 2 is the \\<stern> line\n"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.ipynb", "{", "is not valid JSON"),
        ("a.ipynb", '{"worksheets": []}', "is not a notebook of version 4"),
        ("a.ipynb", "[" * 100_000, "is nested too deeply"),
        ("a.pdf", "Not one", "is not a PDF"),
        ("a.pdf", pdf_of([[]]), "has no text"),
        ("a.pdf", pdf_of([["Text"]], password="oar"), "needs a password"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_address(tmp_path, name, content, words):
    (missing,) = snapshot_of(tmp_path, {name: content}).missing
    assert f"{name} {words}" in missing.reason
    assert missing.addresses == (f"{ROOT}a",)
