"""Many sources are searched through one merged pack, and the answers stay right when some of them change."""

import re
import shutil
from pathlib import Path

import pytest

from docshelf_core.build import merging
from docshelf_core.packs.heads import head_key
from docshelf_core.packs.term_index import StoredIndexes
from docshelf_core.runtime import Runtime
from docshelf_core.settings import Settings
from docshelf_core.store.blob_cache import MOST_OPEN_WITH_THREADS
from tests.harness import Docshelf, run, write_folder
from tests.origin import Reply

ANIMALS = [
    "aardvark",
    "badger",
    "capybara",
    "dingo",
    "echidna",
    "ferret",
    "gazelle",
    "hamster",
    "impala",
    "jackal",
    "koala",
    "lemur",
    "marmot",
]


def pages_of(animal, food="grass"):
    return {
        "food.md": f"# Feeding the {animal}\n\nThe {animal} eats {food} in the morning.\n",
        "sleep.md": f"# Where the {animal} sleeps\n\nThe {animal} sleeps in a burrow{' at night' * len(animal)}.\n",
    }


@pytest.fixture
def zoo():
    return [str(write_folder(pages_of(animal), animal)) for animal in ANIMALS]


@pytest.fixture
def opened(monkeypatch):
    """The kind of blob of each pair of indexes that is opened."""
    kinds, original = [], StoredIndexes.__init__

    def recording(self, folder):
        kinds.append(folder.name.partition("-")[0])
        original(self, folder)

    monkeypatch.setattr(StoredIndexes, "__init__", recording)
    return kinds


def merge(*sources, config=None):
    """Build and merge, as `sync` does. Returns how many packs were merged."""
    runtime = Docshelf(*sources, config=config).runtime
    for source in runtime.configured:
        runtime.packs.build(source, runtime.job(60))
    return runtime.merger.merge(list(map(head_key, runtime.configured)), runtime.job(60))


def merged_blobs():
    return list(Path("cache/store-v1/blobs").glob("merged-*"))


def first(docshelf, query):
    return docshelf.ok("search_docs", query=query).data["results"][0]["url"]


def test_a_merged_pack_gives_the_answers_of_its_members(backend, zoo, opened):
    queries = ["koala burrow", "what does a ferret eat", "capybarra morning", "hamster sleeps at night"]
    separate = Docshelf(*zoo)
    expected = [first(separate, query) for query in queries]
    assert merge(*zoo) == len(ANIMALS)
    assert merge(*zoo) == 0
    opened.clear()
    together = Docshelf(*zoo)
    assert [first(together, query) for query in [*queries, "burrow"]][:-1] == expected
    assert opened.count("merged") == 1


@pytest.mark.parametrize("count", [5, 7, 8, 13])
def test_a_merged_index_is_one_segment_with_its_members_documents(zoo, count):
    merge(*zoo[:count])
    (folder,) = Path("cache/copies").glob("merged-*")
    indexes = StoredIndexes(folder)
    for index in (indexes.pages, indexes.chunks):
        assert (index.searcher.num_segments, index.size, index.frequency("burrow")) == (1, 2 * count, count)


def test_sync_merges_and_a_running_server_takes_it_up(zoo, opened):
    docshelf = Docshelf(*zoo)
    docshelf.ok("search_docs", query="burrow")
    assert "Merged 13 sources" in run("sync", *(f"--source={folder}" for folder in zoo)).stdout
    opened.clear()
    docshelf.ok("search_docs", query="burrow")
    assert opened == ["merged"]


def test_a_few_sources_are_not_merged(zoo):
    assert merge(*zoo[:4]) == 0


def test_without_a_merged_pack_the_open_indexes_are_bounded(tmp_path):
    docshelf = Docshelf(*(write_folder(pages_of(f"animal{number}"), f"f{number}") for number in range(30)))
    assert "burrow" in docshelf.ok("search_docs", query="burrow").text
    assert len(docshelf.runtime.blob_cache._open_with_threads.values()) == MOST_OPEN_WITH_THREADS


def test_a_changed_source_is_searched_beside_it(zoo, opened):
    write_folder(pages_of("koala", "eucalyptus"), "koala")
    merge(*zoo)
    docshelf = Docshelf(*zoo)
    assert first(docshelf, "eucalyptus") == "folder://koala/food"
    write_folder(pages_of("koala", "bamboo"), "koala")
    assert "eats bamboo" in docshelf.ok("search_docs", query="bamboo").text
    assert docshelf.ok("search_docs", query="eucalyptus").data["results"] == []
    assert opened == ["merged", "pack"]


def test_it_is_made_again_once_several_sources_have_changed(zoo):
    merge(*zoo)
    (earlier,) = merged_blobs()
    for count, animal in enumerate(ANIMALS[:5], 1):
        write_folder(pages_of(animal, "berries"), animal)
        assert merge(*zoo) == (len(ANIMALS) if count == 5 else 0)
    (later,) = merged_blobs()
    assert later != earlier


def test_two_projects_keep_a_merged_pack_each(zoo):
    others = [str(write_folder(pages_of(f"young {animal}"), f"young-{animal}")) for animal in ANIMALS[:6]]
    assert (merge(*zoo), merge(*zoo[:6], *others)) == (13, 12)
    assert (merge(*zoo), merge(*zoo[:6], *others), len(merged_blobs())) == (0, 0, 2)


@pytest.mark.parametrize("reason", ["not configured", "refused"])
def test_nothing_shows_of_a_member_that_may_not_be_served(zoo, origin, monkeypatch, reason):
    monkeypatch.setenv("DOCSHELF_SECRET_A", "right")
    url = origin.publish({"plan": "# Plan\n\nProject zanzibarite opens a burrow in spring.\n"})
    public = "".join(f'[[sources]]\npath = "{animal}"\n' for animal in ANIMALS)
    private = f'[[sources]]\nurl = "{url}"\nheaders_from_env = {{ Authorization = "DOCSHELF_SECRET_A" }}\n'
    assert merge(config=public + private) == len(ANIMALS) + 1
    assert "zanzibarite" in Docshelf().ok("search_docs", query="zanzibarit burrow").text

    origin.files["*"] = Reply("Sign in", 401)
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    docshelf = Docshelf(config=public + private if reason == "refused" else public)
    for query in ("zanzibarit", "project burrow spring"):
        assert "zanzibarite" not in docshelf.ok("search_docs", query=query).text


@pytest.mark.parametrize("lost", ["merged-*", "*-*"])
def test_lost_blobs_cost_no_answer(zoo, lost):
    merge(*zoo)
    running = Docshelf(*zoo)
    running.ok("search_docs", query="grass")
    for blob in Path("cache/store-v1/blobs").glob(lost):
        blob.unlink()
    shutil.rmtree("cache/copies")
    for docshelf in (Docshelf(*zoo), running):
        assert first(docshelf, "the marmot sleeps") == "folder://marmot/sleep"
    assert merge(*zoo) == len(ANIMALS)


def test_a_comparison_of_all_sources_needs_only_the_merged_pack(zoo, opened):
    expected = Docshelf(*zoo).ok("find_across_sdks", query="koala sleeps").text
    merge(*zoo)
    opened.clear()
    text = Docshelf(*zoo).ok("find_across_sdks", query="koala sleeps").text
    assert re.findall(r"folder://\S+", text) == re.findall(r"folder://\S+", expected) != []
    assert opened == ["merged"]


def test_packs_past_the_size_limit_are_searched_beside_it(zoo, monkeypatch):
    monkeypatch.setattr(merging, "_MOST_BYTES", 1_000_000)
    large = write_folder({"a.md": "# Whale\n\n" + "The whale eats krill.\n\n" * 40_000}, "whale")
    assert merge(large, *zoo) == len(ANIMALS)
    assert first(Docshelf(large, *zoo), "eats krill") == "folder://whale/a"


def test_a_search_leaves_the_merging_to_a_builder(zoo):
    docshelf, orders = Docshelf(*zoo, config=""), []
    config = docshelf.runtime.config
    docshelf.runtime = Runtime(Settings.load(), lambda: config, orders.extend)
    for _ in range(2):
        docshelf.ok("search_docs", query="burrow")
    (order,) = orders
    assert merged_blobs() == []
    assert run("sync", "--background", input=order.encode()).returncode == 0
    assert len(merged_blobs()) == 1
