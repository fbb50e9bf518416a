"""Sources of each kind that change together, and telling whether an answer holds one whole edition."""

import os
import random
import re
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks.faults import indexes
from docshelf_core.packs.merged import MOST_UNMERGED
from tests.devdocs_site import DevDocsSite
from tests.harness import Docshelf, run, write_folder
from tests.origin import Origin, Reply
from tests.sources.test_git import GitServer, Repository

DOCSET = "tides"
FAULT = "fault in docshelf"
_EDITION = re.compile(r"edition(\d+)")


class Wrong(AssertionError):
    """An answer that is neither a whole edition nor a clear error."""


class Stage:
    """A site, a folder and a docset. It closes its servers with `cleanup`."""

    def __init__(self, folder, pages, cleanup):
        self.folder, self.pages = folder, pages
        self.site = cleanup.enter_context(Origin())
        self.devdocs = DevDocsSite(cleanup.enter_context(Origin()))
        self.cache = folder / "cache"
        self.edition = 0
        write_folder({f"q{number}.md": self._words(number) for number in range(pages)}, folder / "notes")
        (folder / "temporary").mkdir()
        (folder / "docshelf.toml").write_text("")
        self.options = [f"--source=site={self.site.url}/llms.txt", f"--source=notes={folder / 'notes'}"]
        self.variables = self.devdocs.environment | {
            "DOCSHELF_CONFIG": str(folder / "docshelf.toml"),
            "DOCSHELF_CACHE_DIR": str(self.cache),
            "DOCSHELF_MODEL": "off",
            "TMPDIR": str(folder / "temporary"),
            "no_proxy": "127.0.0.1",
        }

    def advance(self):
        """Publish the next edition of everything. Each page names it at its start and at its end."""
        self.edition += 1
        self._publish({f"p{number}": self._text(number) for number in range(self.pages)})

    def _publish(self, texts):
        self.site.publish({name: f"# Harbour {name}\n\n{text}\n" for name, text in texts.items()})
        self.devdocs.publish(DOCSET, {name: f"<h1>Harbour {name}</h1><p>{text}</p>" for name, text in texts.items()})
        (self.folder / "draft").write_text(f"# Harbour p0\n\n{texts['p0']}\n")
        (self.folder / "draft").replace(self.folder / "notes" / "p0.md")
        # A page that comes and goes gives the others new numbers when the folder's pack is updated.
        if self.edition % 2:
            write_folder({"a.md": "# Notice"}, self.folder / "notes")
        else:
            (self.folder / "notes" / "a.md").unlink()

    def _words(self, number):
        return " ".join(f"w{word}" for word in random.Random(number).choices(range(20_000), k=300))

    def _text(self, number):
        return f"The ferry edition{self.edition} leaves. {self._words(number)}. The ferry edition{self.edition} lands."

    def open(self):
        return Docshelf(*(option.removeprefix("--source=") for option in self.options))

    def names(self):
        return [DOCSET, *(option.split("=")[1] for option in self.options)]

    def build(self):
        """Install, update and build everything."""
        self.open().ok("install_docset", slug=DOCSET)
        finished = run("sync", *self.names(), *self.options)
        assert finished.returncode == 0, finished.stdout + finished.stderr

    def questions(self):
        last = f"p{self.pages - 1}"
        return [
            *(("search_docs", {"query": "ferry leaves", "source": source}) for source in ("site", "notes", DOCSET)),
            ("read_doc", {"url": f"{self.site.url}/{last}"}),
            ("read", {"docset": DOCSET, "path": last}),
            ("search", {"query": last, "docsets": [DOCSET]}),
        ]

    def outcome(self, tool, text, is_error, oldest=1):
        """What kind of answer this is, or Wrong."""
        if FAULT in text or (is_error and "\n" in text):
            raise Wrong(f"{tool}: {text}")
        if is_error:
            return "error: " + re.sub(r"/\S+|\d+", "…", text)[:150]
        named = [int(number) for number in _EDITION.findall(text)]
        if tool == "search" and f"\tp{self.pages - 1}\t" in text:
            return "whole"
        if not named and "only its titles" in text:
            return "titles only, and says so"
        is_cut = tool != "search_docs" and len(named) != 2
        if is_cut or len(set(named)) != 1 or not oldest <= named[0] <= self.edition:
            raise Wrong(f"{tool}: {text[:600]}")
        return "whole"

    def ask(self, docshelf, oldest=1):
        answers = [(tool, docshelf.call(tool, **arguments)) for tool, arguments in self.questions()]
        return [self.outcome(tool, answer.text, answer.error is not None, oldest) for tool, answer in answers]

    @contextmanager
    def offline(self):
        """So that a check cannot mend by a download what it was meant to find."""
        self.site.files["*"] = self.devdocs.files["*"] = Reply("Down", 404)
        try:
            yield
        finally:
            del self.site.files["*"], self.devdocs.files["*"]

    def scratch_files(self):
        places = ("cache/copies/.scratch/*", "cache/store-*/scratch/*", "temporary/*")
        return [file for place in places for file in self.folder.glob(place)]

    def blobs(self, kind=""):
        return sorted(self.cache.glob(f"store-*/blobs/{kind}*"))

    def wait_for_builders(self, seconds=60):
        """Servers start detached builders, which must not outlive the cache."""
        builders = []
        for process in psutil.process_iter(["cmdline"]):
            with suppress(psutil.Error):
                is_builder = "--background" in (process.info["cmdline"] or ())
                if is_builder and process.environ().get("DOCSHELF_CACHE_DIR") == str(self.cache):
                    builders.append(process)
        psutil.wait_procs(builders, timeout=seconds)


class WideStage(Stage):
    """It also has a Git repository, a package of each ecosystem, and so many folders that their packs are merged."""

    def __init__(self, folder, pages, cleanup):
        super().__init__(folder, pages, cleanup)
        self.index = cleanup.enter_context(Origin())
        self.variables |= indexes.variables(self.index)
        self.repository = Repository(folder / "served" / "handbook")
        self.repository.git("config", "gc.auto", "0")  # Its background process would outlive the stage.
        self.git = cleanup.enter_context(GitServer(folder / "served"))
        cleanup.callback(self.git.shutdown)
        self.git.handle_error = self.site.handle_error  # Killed clients hang up.
        self.options.append(f"--source=handbook={self.git.url}#subdirectory=pages")
        self.folders = [f"folder{number}" for number in range(MOST_UNMERGED + 1)]
        for name in self.folders:
            written = write_folder({"a.md": f"# Quay of {name}\n\nThe mooring of {name} is free."}, folder / name)
            self.options.append(f"--source={name}={written}")

    def _publish(self, texts):
        super()._publish(texts)
        self.repository.commit({f"pages/{name}.md": f"# Harbour {name}\n\n{text}\n" for name, text in texts.items()})
        version = f"{self.edition}.0.0"
        for package in indexes.PACKAGES:
            indexes.offer(self.index, package, version, indexes.archive_of(package, version, texts))

    def names(self):
        return [*super().names(), *indexes.PACKAGES]

    def questions(self):
        sources = ("handbook", *indexes.PACKAGES, ["notes", *self.folders])
        return [
            *super().questions(),
            *(("search_docs", {"query": "ferry leaves", "source": source}) for source in sources),
            ("search_docs", {"query": "mooring", "source": self.folders}),
        ]

    def outcome(self, tool, text, is_error, oldest=1):
        if not is_error and re.search(r"folder://(\w+)/a\n> The mooring of \1 is free", text):
            return "whole"
        return super().outcome(tool, text, is_error, oldest)

    @contextmanager
    def offline(self):
        served = self.git.folder
        self.index.files["*"], self.git.folder = Reply("Down", 404), self.folder / "nowhere"
        try:
            with super().offline():
                yield
        finally:
            del self.index.files["*"]
            self.git.folder = served


@contextmanager
def staged(pages=20, kind=Stage, **variables):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as cleanup:
        stage = kind(Path(folder).resolve(), pages, cleanup)
        stage.advance()
        others = {name: value for name, value in os.environ.items() if not name.startswith("DOCSHELF_")}
        with patch.dict(os.environ, others | stage.variables | variables, clear=True):
            try:
                yield stage
            finally:
                stage.wait_for_builders()


def over_mcp(server, tool, arguments):
    """The answer's text, and whether it is an error."""
    try:
        return server.call(tool, arguments), False
    except RuntimeError as error:
        return str(error), True


def report(counts):
    for what, count in counts.most_common():
        print(f"{count:6}  {what}")
