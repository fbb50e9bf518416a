"""Every source gets one vector a page before any gets vectors of its chunks."""

import pytest
from click.testing import CliRunner

from docshelf.cli import docshelf as command
from docshelf_core.search import vectors
from docshelf_core.search.semantic import SemanticSearch
from tests.harness import Docshelf, write_folder
from tests.search.test_model import PAGES, model_folder, with_model  # noqa: F401

pytestmark = pytest.mark.usefixtures("with_model")


def sync(*folders):
    result = CliRunner().invoke(command, ["sync", *(f"--source={folder}" for folder in folders)])
    assert result.exit_code == 0, result.output


def test_page_vectors_already_find_a_paraphrase():
    runtime = (docshelf := Docshelf("docs")).runtime
    indexed = runtime.packs.build(runtime.configured[0], runtime.job(60))
    assert runtime.semantic.is_unfinished(runtime.builder.add_vectors(indexed, runtime.job(60), pages_only=True))
    answer = docshelf.ok("search_docs", query="make the app silent")
    assert answer.data["results"][0]["title"] == "Sound"
    assert "Lower the volume" in answer.text


def test_sync_embeds_all_pages_first_and_only_changed_chunks_later(monkeypatch):
    made, original = [], SemanticSearch.embed

    def recording(self, indexed, job, *, pages_only):
        name = original(self, indexed, job, pages_only=pages_only)
        made.append((indexed.source.id, "pages" in name))
        return name

    monkeypatch.setattr(SemanticSearch, "embed", recording)
    write_folder({"a.md": "# Ferry\n\nIt takes one goat.\n"}, "other")
    sync("docs", "other")
    write_folder({"a.md": "# Ferry\n\nIt takes two goats.\n"}, "other")
    sync("docs", "other")
    assert made == [("docs", True), ("other", True), ("docs", False), ("other", False), ("other", False)]


def test_a_merged_pack_holds_its_members_vectors(monkeypatch):
    fillers = [write_folder({"a.md": f"# Ferry\n\nIt takes {number} goats.\n"}, f"f{number}") for number in range(10)]
    sync(*fillers, "docs")
    opened, original = [], vectors.Vectors.__init__
    monkeypatch.setattr(vectors.Vectors, "__init__", lambda self, at: opened.append(at.name) or original(self, at))
    found = Docshelf(*fillers, "docs").ok("search_docs", query="make the app silent").data["results"]
    assert (found[0]["url"], opened) == ("folder://docs/sound", ["vectors"])
    found = Docshelf(*fillers).ok("search_docs", query="a ferry that is silent and quiet").data["results"]
    assert {page["title"] for page in found} == {"Ferry"}
