"""What is read of an installed Python package."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.sources.packages.pypi.docstrings import to_markdown
from tests.packages.python_packages import docshelf, first_excerpt, install, own_python_settings  # noqa: F401

KIT = {
    "kit/__init__.py": """
        import os
        from typing import TYPE_CHECKING
        from engine import Engine as Engine
        from ._client import *
        from .connect import connect
        if TYPE_CHECKING:
            from ._lazy import Lazy
        open("ran", "w")
        """,
    "kit/_client.py": '''
        from typing import Annotated, TypedDict, Unpack, overload
        from .parts.base import Base

        __all__ = ["Client", "Options"]
        __all__ += ["first"]

        class Options(TypedDict):
            retries: int

        class Client(Base[int]):
            """Talks to a server."""

            def __init__(self, url: Annotated[str, Doc("""Where the server is.""")], *, timeout=5):
                #: How long to wait.
                self.timeout = timeout

            async def send(self, body: bytes,  # the payload
                           **options: Unpack[Options]) -> None:
                """Send a body."""

            def close(self): ...

        def first[T = int](items: list[T]) -> T:
            """The first item."""
            return t"{items}"

        def unlisted(): ...
        ''',
    "kit/parts/base.py": '''
        class Base:
            def route(self, path):
                """Register a path."""
            def close(self):
                """Let go of the connection."""
        ''',
    "kit/connect.py": 'def connect(host, port=80):\n    """Open a connection."""\n',
    "kit/_lazy.py": 'class Lazy:\n    """Imported on first use."""\n',
    "kit/maths.py": 'def mean(values):\n    """The average."""\ndef nanmean(values):\n    """Skips gaps."""\n',
    "kit/maths.pyi": "def mean(values: list[float]) -> float: ...\nnanmean = mean\n",
    "kit/fast.pyi": "def crunch(data: bytes, level: int = 3) -> bytes: ...\n",
    "kit/fast.abi3.so": "\0\0crunch(data, level=3)\n--\n\nCompress the data.\0",
    "kit/opaque.abi3.so": "",
    "kit/tests/test_all.py": "def test_it(): ...\n",
    "kit/.agents/skills/kit/SKILL.md": "# Using kit\n\nAlways moor the client before sending.\n",
}


@pytest.fixture
def shelf():
    engine = 'class Engine:\n    def start(self, fuel):\n        """Turn the key."""\n'
    install("engine", "1.0", {"engine.py": engine})
    install("kit", "2.0", KIT, requires=["engine"], readme="# Kit\n\nA kit for sailors.")
    return docshelf("package_downloads = false")


def entry(shelf, name):
    found = first_excerpt(shelf, name, "pypi:kit")
    return shelf.ok("read_doc", url=f"{found['url'].partition('#')[0]}#{found['anchor']}".rstrip("#")).text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kit.Client", ["def __init__(self, url: str, *, timeout=5)", "- `url`: Where the server is."]),
        ("kit.Client.send", ["async def send(", "retries: int", "Send a body."]),
        ("kit.Client.timeout", ["How long to wait."]),
        ("kit.Client.route", ["def route(self, path)", "Register a path."]),
        ("kit.Client.close", ["## Client.close", "Let go of the connection."]),
        ("kit.first", ["items: list[T]", "The first item."]),
        ("kit.connect", ["def connect(host, port=80)"]),
        ("kit.Lazy", ["Imported on first use."]),
        ("kit.Engine.start", ["def start(self, fuel)", "Turn the key."]),
        ("kit.maths.mean", ["values: list[float]", "The average."]),
        ("kit.maths.nanmean", ["Skips gaps."]),
        ("kit.fast.crunch", ["level: int = 3", "Compress the data."]),
        ("kit.opaque", ["compiled and has no stub"]),
    ],
)
def test_an_exact_name_gives_its_entry(shelf, name, expected):
    text = entry(shelf, name)
    assert [each for each in expected if each not in text] == []
    assert not Path("ran").exists()


def test_only_the_public_names_are_listed_and_each_definition_is_written_once(shelf):
    pack = shelf.runtime.packs.build(
        shelf.runtime.registry.find("pypi:kit", shelf.runtime.job(9)), shelf.runtime.job(9)
    ).pack
    for name in ("kit.os", "unlisted", "test_it", "kit.TYPE_CHECKING", "kit.overload"):
        assert pack.symbols.named(name) == []
    text = "".join(pack.document(number).text for number in range(pack.page_count))
    assert text.count("Register a path.") == text.count("Open a connection.") == 1


def test_the_readme_and_bundled_guides_are_pages(shelf):
    assert first_excerpt(shelf, "sailors", "pypi:kit")["url"].startswith("pypi://kit@2.0/README")
    assert "moor the client" in first_excerpt(shelf, "moor", "pypi:kit")["excerpt"]


def test_a_package_without_guides_says_so(shelf):
    assert "engine 1.0 ships no guides" in shelf.ok("search_docs", query="key", source="pypi:engine").text


def test_files_as_people_save_them_and_circles():
    files = {
        "kit/__init__.py": "from .a import *\nfrom .a import Loop\nname = name.strip()\n",
        "kit/a.py": "from kit import *\nclass Loop(Other): ...\nclass Other(Loop): ...\ndef broken(:\n",
    }
    site = install("kit", "1", files)
    (site / "kit/__init__.py").write_bytes(
        b'\xef\xbb\xbfdef saved(x):\r\n    """One.\r\n\r\n    Two \xe9."""\r\n' + files["kit/__init__.py"].encode()
    )
    shelf = docshelf("package_downloads = false")
    assert "One.\n\nTwo" in entry(shelf, "kit.saved") and "class Loop(Other)" in entry(shelf, "kit.Loop")


def test_a_link_to_another_kind_of_file_is_not_read(tmp_path):
    site = install("kit", "1", {"kit/__init__.py": "def fine(): ...", "kit/keys.py": ""})
    (tmp_path / "credentials").write_text("password = hunter2\n")
    (site / "kit/keys.py").unlink()
    (site / "kit/keys.py").symlink_to(tmp_path / "credentials")
    text = docshelf("package_downloads = false").ok("search_docs", query="fine password", source="pypi:kit").text
    assert "hunter2" not in text and "Could not read kit.keys" in text


def test_a_distribution_without_code_has_the_package_of_its_name():
    install("kit-core", "1", {"kit/__init__.py": 'def hoist():\n    """Raise the sail."""\n'})
    install("kit", "1", {}, requires=["kit-core"])
    assert "Raise the sail." in entry(docshelf("package_downloads = false"), "kit.hoist")


@pytest.mark.parametrize(
    ("docstring", "markdown"),
    [
        ("See :class:`~a.b.C` and ``x``.", "See `C` and `x`."),
        ("A `Boat <kit.Boat>`, ``a <b.c>`` and `D <d.test>`_.", "A `Boat`, `a <b.c>` and [D](d.test)."),
        (
            "Sum.\n\nParameters\n----------\na : int\n    First.\nb\n    Second.",
            "Sum.\n\n**Parameters**\n\n- `a` (int): First.\n- `b`: Second.",
        ),
        (
            "Args:\n    a (int): First,\n        still.\n    b: Second.",
            "**Args**\n\n- `a` (int): First,\n  still.\n- `b`: Second.",
        ),
        (":type a: int\n:param a: First.\n:returns: It.", "- `a` (int): First.\n- Returns: It."),
        ("Like this::\n\n    # set up\n    go()\n\nDone.", "Like this:\n\n```python\n# set up\ngo()\n```\n\nDone."),
        (">>> go()\n1\n\n>>> stop()\n\nDone.", "```pycon\n>>> go()\n1\n\n>>> stop()\n```\n\nDone."),
        (".. deprecated:: 2.0\n    Use :func:`go`.", "**Deprecated since version 2.0:** Use `go`."),
        ("Run:\n\n```sh\n# a comment\n:x: y\n```", "Run:\n\n```sh\n# a comment\n:x: y\n```"),
    ],
)
def test_docstrings_become_markdown(docstring, markdown):
    assert to_markdown(docstring) == markdown


LINES = [
    "",
    "word",
    "    word",
    "  - word",
    "Args:",
    "-----",
    "```",
    ">>> word",
    "word::",
    ".. note::",
    ":param a:",
    "\t",
]


@given(st.lists(st.sampled_from(LINES), max_size=12))
def test_no_docstring_loses_its_words(lines):
    assert to_markdown("\n".join(lines)).count("word") == "".join(lines).count("word")


def test_a_file_that_defeats_the_parser_is_left_out():
    install("kit", "1", {"kit/__init__.py": "def fine(): ...", "kit/noise.py": '"\\N{' * 60_000})
    text = docshelf("package_downloads = false").ok("search_docs", query="fine", source="pypi:kit").text
    assert "def fine()" in text and "Could not read kit.noise" in text


def test_a_link_to_a_folder_elsewhere_gives_no_guides(tmp_path):
    site = install("kit", "1", {"kit/__init__.py": "def fine(): ...", "kit/docs/diary.md": "# Diary\n\nhunter2"})
    (site / "kit/docs").rename(tmp_path / "private")
    (site / "kit/docs").symlink_to(tmp_path / "private")
    text = docshelf("package_downloads = false").ok("search_docs", query="fine diary", source="pypi:kit").text
    assert "def fine()" in text and "hunter2" not in text
