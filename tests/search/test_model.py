import json
import os
import subprocess
import sys
import time

import pytest

from docshelf_core.errors import DocshelfError
from docshelf_core.search.embedder import Embedder
from docshelf_core.search.model_files import ModelFiles
from docshelf_core.settings import DEFAULT_MODEL
from tests.harness import Docshelf, run, write_folder
from tests.needs import missing

PAGES = {
    "offline.md": "# Offline use\n\nThe app runs with no internet access once its data is downloaded.\n",
    "theme.md": "# Themes\n\nThe app can change colours. Call `setNightTheme` for dark ones.\n",
    "sound.md": "# Sound\n\nThe app plays a chime. Lower the volume to keep it quiet.\n",
    "print.md": "# Printing\n\nThe app sends pages to a printer.\n",
}
PARAPHRASE = "use the app when there is no wifi signal"


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    files = ModelFiles(DEFAULT_MODEL, tmp_path_factory.mktemp("models"))
    try:
        files.obtain()
    except DocshelfError as error:
        missing(str(error))
    return files.folder


@pytest.fixture
def with_model(model_folder, monkeypatch):
    monkeypatch.setenv("DOCSHELF_MODEL", str(model_folder))
    write_folder(PAGES)


def embed(shelf):
    runtime = shelf.runtime
    return runtime.builder.add_vectors(runtime.packs.build(runtime.configured[0], runtime.job(60)), runtime.job(60))


def test_search_is_lexical_and_says_so_until_there_are_vectors(with_model):
    shelf = Docshelf("docs")
    before = shelf.ok("search_docs", query="make the app silent")
    assert "Lexical search only" in before.text
    assert before.fresh_until == 0
    embed(shelf)
    after = shelf.ok("search_docs", query="make the app silent")
    assert "Lexical" not in after.text
    assert after.data["results"][0]["title"] == "Sound"
    assert shelf.ok("search_docs", query=PARAPHRASE).data["results"][0]["title"] == "Offline use"


def test_only_changed_chunks_are_embedded_again(with_model, monkeypatch):
    embed(Docshelf("docs"))
    write_folder({"print.md": "# Printing\n\nThe app sends pages to a plotter.\n"})
    embedded, original = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: embedded.append(text) or original(self, text))
    embed(Docshelf("docs"))
    assert len(embedded) == 1
    assert "plotter" in embedded[0]


def test_a_lone_identifier_loads_no_heavy_library(with_model):
    embed(Docshelf("docs"))
    script = (
        "import sys; from docshelf.building import open_runtime; from docshelf.tools.search_docs import TOOL\n"
        "runtime = open_runtime(['docs'])\n"
        "assert 'dark ones' in TOOL.call(runtime, {'query': 'setNightTheme'}, runtime.job(20)).text\n"
        "print({'onnxruntime', 'numpy', 'httpx', 'boto3', 'fastapi', 'mcp'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_a_search_has_vectors_built_in_the_background(with_model):
    def search():
        arguments = json.dumps({"query": "make the app silent"})
        return run("call", "search_docs", arguments, "--source", "docs").stdout

    assert "Lexical search only" in search()
    shelf, deadline = Docshelf("docs"), time.monotonic() + 120
    while shelf.runtime.semantic.is_due(shelf.runtime.packs.reload(shelf.runtime.configured[0])):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert search().startswith("1. **Sound**")


def test_a_broken_model_leaves_search_lexical(with_model, monkeypatch, model_folder):
    embed(Docshelf("docs"))
    broken = write_folder({"tokenizer.json": "{", "model.onnx": ""}, os.path.join("broken", model_folder.name))  # noqa: PTH118
    monkeypatch.setenv("DOCSHELF_MODEL", str(broken))
    assert "Lexical search only" in Docshelf("docs").ok("search_docs", query="make the app silent").text


# Python's own connections are logged. The library's native code could connect unseen, so it is never imported unless
# its telemetry is off, and its device id would show in the home folder.
WATCHED_RUN = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime" and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
        os._exit(70)
    if event == "socket.getaddrinfo":
        print("host", arguments[0], file=sys.stderr)
    if event == "socket.connect":
        print("host", arguments[1][0], file=sys.stderr)
sys.addaudithook(watch)
from docshelf.cli import main
main()
"""


def test_a_whole_run_with_the_model_contacts_only_its_source(with_model, origin, tmp_path):
    index = origin.publish({name.removesuffix(".md"): text for name, text in PAGES.items()})
    home = tmp_path / "home"
    home.mkdir()
    # The library is quiet by itself where variables such as CI are set, so it gets none of them.
    kept = ("DOCSHELF_", "PATH", "SYSTEMROOT", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    environment = {name: value for name, value in os.environ.items() if name.upper().startswith(kept)}
    environment |= {"HOME": str(home), "USERPROFILE": str(home)}
    hosts = set()
    for command in (["sync"], ["search", "make the app silent"]):
        arguments = [sys.executable, "-c", WATCHED_RUN, *command, "--source", index]
        done = subprocess.run(arguments, env=environment, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0, done.stderr
        hosts.update(line.split()[1] for line in done.stderr.splitlines() if line.startswith("host "))
    assert done.stdout.startswith("1. **Sound**")
    assert hosts == {"127.0.0.1"}
    assert list(home.rglob("*")) == []


def test_without_the_models_library_search_is_by_words_and_says_why(monkeypatch):
    monkeypatch.setenv("DOCSHELF_MODEL", DEFAULT_MODEL)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    answer = Docshelf(write_folder(PAGES)).ok("search_docs", query="lower the volume")
    assert answer.data["results"][0]["title"] == "Sound"
    assert "Lexical search only: the embedding model needs onnxruntime, which is not installed." in answer.text


def test_among_many_sources_a_mention_of_the_topic_does_not_cover_it(with_model):
    write_folder(
        {"logs.md": "# Logs\n\n## Quartz\n\nQuartz workers mix their logs up. Give each job its own logger.\n"}
    )
    others = [write_folder({"a.md": text}, f"other{n}") for n, text in enumerate(PAGES.values())]
    shelf = Docshelf("docs", *others)
    runtime = shelf.runtime
    for source in runtime.configured:
        runtime.builder.add_vectors(runtime.packs.build(source, runtime.job(60)), runtime.job(60))
    assert "may not cover" in shelf.ok("search_docs", query="schedule a nightly job with a quartz trigger").text
    assert "may not cover" not in shelf.ok("search_docs", query="quartz workers mix up logs").text
