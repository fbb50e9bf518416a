from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.formats.markdown.prepare import prepare
from docshelf_core.packs.chunks import CHUNK_CHARS, chunks_of

PIECES = ["# Top\n", "## Part\n", "### Bit\n", "\n", "```py\n", "```\n", "word " * 90 + "\n", "x" * 1500, "é🏺\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_chunks_are_bounded_and_join_into_the_page(markdown):
    document = prepare(markdown)
    chunks = list(chunks_of(document))
    assert "".join(chunk.text for chunk in chunks) == document.text
    assert all(0 < len(chunk.text) <= CHUNK_CHARS for chunk in chunks)
    assert all(document.section(chunk.anchor) for chunk in chunks if chunk.anchor)


def test_a_chunk_knows_the_headings_above_it():
    document = prepare("# Kiln\n\nIntro.\n\n## Loading\n\n### Shelves\n\nCoat them.\n\n## Cooling\n\nWait.\n")
    assert [(chunk.heading, chunk.anchor) for chunk in chunks_of(document)] == [
        ("", ""),
        ("Loading › Shelves", "shelves"),
        ("Cooling", "cooling"),
    ]
