from docshelf_core.sources.site.fulltext.split import split


def test_a_long_fence_that_is_never_closed_hides_no_later_page():
    bodies = ["````\nA stray fence.", *["```\ncode\n```"] * 200]
    text = "".join(f"# Page {n}\nSource: https://docs.example/p{n}\n\n{body}\n\n" for n, body in enumerate(bodies))
    assert [page.title for page in split(text)] == [f"Page {n}" for n in range(len(bodies))]
