import json
import re
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docshelf.toolkit import tool_list
from tests.harness import Docshelf, write_folder
from tests.origin import Reply


def page(name, size):
    return f"# {name}\n\n" + "".join(f"Line {n} of {name} 🙂.\n" for n in range(size // 18))


def texts(answer):
    return [text for _, text in re.findall(r"<page-(\w+)>\n(.*?)\n</page-\1>", answer, re.DOTALL)]


def test_pages_come_in_order_with_a_duplicate_once_and_a_failure_in_its_place(origin):
    docshelf = Docshelf(origin.publish({"a": "# A\n\nAlpha.\n\n## Deep\n\nBelow.\n", "b": "# B\n\nBeta.\n"}))
    text = docshelf.ok("read_docs_batch", urls=["/b", "/gone", f"{origin.url}/b.md", "/a#deep"]).text
    assert re.findall(r"^# Document (\d): (\S+)", text, re.MULTILINE) == [
        ("1", f"{origin.url}/b"),
        ("2", "/gone"),
        ("3", f"{origin.url}/b"),
        ("4", f"{origin.url}/a#deep"),
    ]
    assert texts(text) == ["# B\n\nBeta.\n", "## Deep\n\nBelow.\n"]
    assert "\nERROR: " in text and "same as document 1" in text


def test_it_is_an_error_only_when_every_page_failed(origin):
    docshelf = Docshelf(origin.publish({"a": "# A\n\nAlpha.\n"}))
    message = docshelf.error("read_docs_batch", urls=["/x", "/y"])
    assert "/x" in message and "/y" in message


def test_a_refused_password_is_not_repeated(origin):
    docshelf = Docshelf(origin.publish({"a": "# A\n\nAlpha.\n"}))
    assert "hunter2" not in docshelf.ok("read_docs_batch", urls=["/a", origin.url.replace("//", "//me:hunter2@")]).text
    crowded = ["/a"] * 19 + [origin.url.replace("//", "//me:hunter2@")]
    answer = docshelf.ok("read_docs_batch", urls=crowded, maxChars=1400).text
    assert "ask again for: [" in answer and "hunter2" not in answer


def test_limits_and_forms_of_the_list():
    docshelf = Docshelf(write_folder({"a.md": "# A\n\nAlpha.\n"}))
    assert "20" in docshelf.error("read_docs_batch", urls=["a"] * 21)
    assert "urls" in docshelf.error("read_docs_batch", urls=[])
    assert docshelf.ok("read_docs_batch", urls="a").data is None
    assert "Alpha." in docshelf.ok("read_docs_batch", urls='["a"]').text


def test_twenty_long_pages_fit_one_answer_and_each_gets_its_share():
    files = {f"guide/{'long-name-' * 6}{n}.md": page(f"P{n}", 30_000) for n in range(20)}
    docshelf = Docshelf(write_folder(files))
    text = docshelf.ok("read_docs_batch", urls=list(files)).text
    assert len(text) <= 32_000
    assert len(texts(text)) == 20 and min(map(len, texts(text))) >= 1200
    assert 115_000 < len(docshelf.ok("read_docs_batch", urls=list(files), maxChars=500_000).text) <= 120_100


def test_short_pages_leave_their_share_to_the_others():
    files = {"short.md": page("Short", 500), "long.md": page("Long", 90_000), "longer.md": page("Longer", 99_000)}
    short, long, longer = texts(Docshelf(write_folder(files)).ok("read_docs_batch", urls=list(files)).text)
    assert short == files["short.md"]
    assert min(len(long), len(longer)) > 15_000


def test_read_doc_continues_each_cut_page_exactly():
    files = {f"p{size}.md": page(f"P{size}", size) for size in (40, 900, 3000, 8000, 20_000)}
    docshelf = Docshelf(write_folder(files))

    @settings(max_examples=40)
    @given(st.lists(st.sampled_from(list(files)), min_size=1, unique=True), st.integers(3000, 30_000))
    def check(names, budget):
        answer = docshelf.ok("read_docs_batch", urls=names, maxChars=budget).text
        assert len(answer) <= budget
        for name, part in zip(names, answer.split("\n\n---\n\n"), strict=True):
            (whole,) = texts(part)
            if more := re.search(r'offset: (\d+), revision: "(\w+)"', part):
                url = re.search(r"# Document \d: (\S+)", part)[1]
                whole += texts(docshelf.ok("read_doc", url=url, offset=more[1], revision=more[2]).text)[0]
            assert whole == files[name]

    check()


def test_slow_pages_are_fetched_side_by_side(origin):
    docshelf = Docshelf(origin.publish({"a": "# A\n\nAlpha.\n"}))
    together = threading.Barrier(3, timeout=10)

    def answer_together(handler):
        together.wait()
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/markdown\r\nContent-Length: 9\r\n\r\n# X\n\nMet.")

    origin.files.update({f"/{name}.md": answer_together for name in "xyz"})
    assert docshelf.ok("read_docs_batch", urls=["/x", "/y", "/z"]).text.count("Met.") == 3


def test_pages_that_did_not_load_in_time_are_listed_last(origin):
    docshelf = Docshelf(origin.publish({"a": "# A\n\nAlpha.\n"}))
    docshelf.ok("list_docs")
    docshelf.ok("read_doc", url="/a")
    origin.files["/slow.md"] = Reply("# Slow\n\nLate.\n", delay=3)
    answer = tool_list.declared("read_docs_batch").call(
        docshelf.runtime, {"urls": ["/a", "/slow"]}, docshelf.runtime.job(1)
    )
    assert "Alpha." in answer.text
    assert json.loads(answer.text.rpartition("ask again for: ")[2]) == ["/slow"]
    assert answer.fresh_until == 0


@pytest.mark.parametrize("budget", [1000, 2500, 6000])
def test_pages_with_no_room_are_left_for_another_call(budget):
    files = {f"{'long-name-' * 3}{n}.md": page(f"P{n}", 3000) for n in range(20)}
    docshelf, urls, titles = Docshelf(write_folder(files)), list(files), []
    while urls:
        answer = docshelf.ok("read_docs_batch", urls=urls, maxChars=budget).text
        assert len(answer) <= budget and min(map(len, texts(answer))) >= 200
        titles += [text.split("\n")[0] for text in texts(answer)]
        again = answer.partition("No room in maxChars; ask again for: ")[2] or "[]"
        urls = urls[-int(again.split()[-1]) :] if again.startswith("the last ") else json.loads(again)
    assert titles == [f"# P{n}" for n in range(20)]
