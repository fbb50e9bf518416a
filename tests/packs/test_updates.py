"""After an edit to a folder, only the changed pages are indexed, and the pack is as a new one would be."""

import random
import time
from pathlib import Path

import pytest

from docshelf_core.build import cache
from docshelf_core.packs.heads import head_key
from docshelf_core.packs.indexing import PageIndexer
from docshelf_core.search.word_index import WordIndex
from tests.harness import Docshelf, write_folder

PAGES = 60


def text_of(word):
    return (
        f"# About {word}\n\nA page that mentions {word}.\n\n## Details\n\n{'More words. ' * 150}\n\nLast{word} ends.\n"
    )


@pytest.fixture
def folder(monkeypatch):
    monkeypatch.setattr(time, "thread_time", lambda: 0)  # A walk that cost nothing is never reused.
    return write_folder({f"p{number:02}.md": text_of(f"word{number}x") for number in range(PAGES)})


@pytest.fixture
def indexed_titles(monkeypatch):
    titles, original = [], PageIndexer.terms

    def recording(self, number, page, chunks):
        titles.append(page.info.title)
        return original(self, number, page, chunks)

    monkeypatch.setattr(PageIndexer, "terms", recording)
    return titles


def build(docshelf):
    runtime = docshelf.runtime
    return runtime.packs.build(runtime.configured[0], runtime.job(60)).pack


def contents(pack, words, others=()):
    """Every page, and the chunks and pages that each word finds."""
    index = WordIndex([pack, *others])
    found = [
        (
            index.frequency(word),
            sorted(hit[1:] for hit in index.best_chunks({word: 1}, {}, 20)),
            sorted(hit[1:] for hit in index.best_pages({word: 1}, 20)),
        )
        for word in words
    ]
    return pack.pages, [list(pack.chunks(number)) for number in range(pack.page_count)], pack.traits, found


def test_one_edit_indexes_one_page_and_keeps_one_pack(folder, indexed_titles):
    docshelf = Docshelf(folder)
    build(docshelf)
    indexed_titles.clear()
    write_folder({"p07.md": text_of("quokka")})
    assert "mentions quokka" in docshelf.ok("search_docs", query="quokka").text
    assert indexed_titles == ["About quokka"]
    assert "+A page that mentions quokka" in docshelf.ok("get_changes", url="folder://docs/p07").text
    assert len(list(Path("cache").glob("**/pack-*"))) == 2  # The blob and its copy.


def test_when_much_has_changed_everything_is_indexed_again(folder, indexed_titles):
    docshelf = Docshelf(folder)
    build(docshelf)
    indexed_titles.clear()
    write_folder({f"p{number:02}.md": text_of(f"new{number}x") for number in range(20)})
    assert build(docshelf).slot_count == len(indexed_titles) == PAGES


def test_a_run_of_edits_additions_and_removals_gives_the_pack_of_a_new_build(folder, monkeypatch, tmp_path):
    chance, docshelf = random.Random(3), Docshelf(folder)
    words = [f"word{number}x" for number in range(PAGES)]
    build(docshelf)
    for step in range(12):
        words.append(f"added{step}x")
        if step % 3 == 0:
            chance.choice(sorted(folder.iterdir())).unlink()
        name = f"p{chance.randrange(PAGES):02}{chance.choice(['', 'b'])}.md"
        write_folder({name: text_of(words[-1])})
        updated = build(docshelf)
    assert updated.slot_count > updated.page_count
    monkeypatch.setenv("DOCSHELF_CACHE_DIR", str(tmp_path / "other"))
    assert contents(updated, words) == contents(build(Docshelf(folder)), words)


def test_an_updated_pack_can_be_merged(folder):
    others = [write_folder({"a.md": text_of(f"other{number}x")}, f"other{number}") for number in range(9)]
    runtime = (docshelf := Docshelf(folder, *others)).runtime
    build(docshelf)
    write_folder({"a.md": text_of("quokka"), "p07.md": text_of("numbat")})
    pack, *other_packs = [runtime.packs.build(source, runtime.job(60)).pack for source in runtime.configured]
    words = ["quokka", "numbat", "word7x", "word8x", "other3x"]
    expected = contents(pack, words, other_packs)
    assert runtime.merger.merge(list(map(head_key, runtime.configured)), runtime.job(60)) == 10
    docshelf.ok("search_docs", query="page")
    assert pack.merged is not None
    assert contents(pack, words, other_packs) == expected


@pytest.mark.parametrize("is_own_work", [False, True])
def test_a_caller_gives_up_an_update_for_its_cost_and_not_for_a_busy_machine(folder, monkeypatch, is_own_work):
    docshelf, original, spent = Docshelf(folder), PageIndexer.terms, []
    build(docshelf)

    def slow(*arguments):
        time.sleep(0.6)
        if is_own_work:
            spent.append(0.6)
        return original(*arguments)

    monkeypatch.setattr(cache, "REFRESH_SECONDS", 0.5)
    monkeypatch.setattr(PageIndexer, "terms", slow)
    monkeypatch.setattr(time, "thread_time", lambda: sum(spent))
    write_folder({"p07.md": text_of("quokka")})
    text = docshelf.ok("search_docs", query="page mentions quokka").text
    assert ("being indexed" in text, "mentions quokka." in text) == (is_own_work, not is_own_work)
