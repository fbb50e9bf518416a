"""Which version of a Python package answers, and from where."""

import json
from pathlib import Path

import pytest

from tests.harness import write_folder
from tests.origin import Reply
from tests.packages.python_packages import (  # noqa: F401
    docshelf,
    first_excerpt,
    install,
    install_editable,
    own_python_settings,
    publish,
)

PYPROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = ["Kit[extra]>=1"]\n'


def kit(word):
    return {"kit/__init__.py": f'def hoist():\n    """Raise the {word}."""\n'}


def answer(shelf, source="pypi:kit"):
    return shelf.ok("search_docs", query="hoist", source=source).text


def test_the_installed_version_then_the_locked_then_the_newest(origin):
    for version in ("1.0", "2.0", "3.0", "4.0rc1"):
        publish(origin, "kit", version, kit(f"sail {version}"))
    publish(origin, "kit", "3.1", kit("yanked"), attributes='data-yanked=""')
    shelf = docshelf()
    assert "sail 3.0" in answer(shelf) and "kit 3.0, the newest version" in answer(shelf)
    write_folder({"pyproject.toml": PYPROJECT, "uv.lock": '[[package]]\nname = "kit"\nversion = "2.0"\n'}, ".")
    assert "sail 2.0" in answer(shelf) and "kit 2.0, the locked version" in answer(shelf)
    install("kit", "1.0", kit("patched sail"))
    assert "patched sail" in answer(shelf) and "kit 1.0, the installed version" in answer(shelf)
    install("kit", "1.5", kit("upgraded sail"))
    assert "upgraded sail" in answer(shelf, "kit") and "sail 2.0" in answer(shelf, "PyPI:Kit@2")


def test_an_unknown_version_or_package_is_an_error(origin):
    for version in ("1.0", "1.2", "2.0"):
        publish(origin, "kit", version, kit("sail"))
    shelf = docshelf()
    assert "no version 1.1. The nearest are 1.0, 1.2, 2.0" in shelf.error(
        "search_docs", query="a", source="pypi:kit@1.1"
    )
    assert "no package named other" in shelf.error("search_docs", query="a", source="pypi:other")
    assert "is not the name" in shelf.error("search_docs", query="a", source="pypi:../admin")


def test_a_built_version_needs_no_request_again(origin):
    publish(origin, "kit", "1.0", kit("sail"))
    page = first_excerpt(docshelf(), "hoist", "pypi:kit@1.0")["url"]
    origin.log.clear()
    restarted = docshelf()
    assert "Raise the sail" in answer(restarted, "pypi:kit@1.0")
    assert "Raise the sail" in restarted.ok("read_doc", url=page).text
    assert origin.log == []


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "\ufeffkit==1.0 \\\r\n    --hash=sha256:00  # pinned\r\n"},
        {"pyproject.toml": PYPROJECT, "poetry.lock": '[[package]]\nname = "Kit"\nversion = "1.0"\n'},
        {"pyproject.toml": PYPROJECT, "pylock.toml": '[[packages]]\nname = "kit"\nversion = "1.0"\n'},
        {"Pipfile": '[packages]\nkit = "*"', "Pipfile.lock": '{"default": {"kit": {"version": "==1.0"}}}'},
        {
            "api/pyproject.toml": PYPROJECT,
            ".python-version": "3.11",
            "uv.lock": "".join(
                f'[[package]]\nname = "kit"\nversion = "{version}"\n'
                f'resolution-markers = ["python_full_version {test}"]\n'
                for version, test in (("1.0", "< '3.12'"), ("2.0", ">= '3.12'"))
            ),
        },
    ],
)
def test_locks_and_pins(origin, files):
    for version in ("1.0", "2.0"):
        publish(origin, "kit", version, kit(f"sail {version}"))
    write_folder(files, ".")
    assert "kit 1.0, the locked version" in answer(docshelf("packages = true"), "all")


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_an_active_environment_comes_after_the_projects_own(monkeypatch, variable):
    install("kit", "1.0", kit("active sail"), environment=".elsewhere")
    monkeypatch.setenv(variable, str(Path(".elsewhere").resolve()))
    shelf = docshelf("package_downloads = false")
    assert "active sail" in answer(shelf)
    install("kit", "2.0", kit("own sail"))
    assert "own sail" in answer(shelf)


def test_an_upgraded_dependency_shows_in_the_next_call():
    install("base", "1", {"base.py": 'def hoist():\n    """Old."""\n'})
    install("kit", "1", {"kit/__init__.py": "from base import hoist"}, requires=["base"])
    shelf = docshelf("package_downloads = false")
    assert "Old." in answer(shelf)
    install("base", "2", {"base.py": 'def hoist():\n    """New."""\n'})
    assert "New." in answer(shelf)


def test_an_editable_install_follows_its_files_and_is_never_looked_up(origin):
    folder = write_folder({"pyproject.toml": "", "src/kit/__init__.py": kit("jib")["kit/__init__.py"]}, "library")
    install_editable("kit", "0.1", folder)
    shelf = docshelf()
    assert "Raise the jib" in answer(shelf)
    write_folder(kit("spinnaker"), "library/src")
    assert "Raise the spinnaker" in answer(shelf)
    assert "no index is asked" in shelf.error("search_docs", query="a", source="pypi:kit@0.2")
    assert origin.log == []


def test_a_download_reads_the_dependencies_that_its_api_draws_on(origin):
    for version in ("1.0", "2.0"):
        publish(
            origin, "py-base", version, {"base.py": f'class Base:\n    def hoist(self):\n        """From {version}."""'}
        )
    files = {"kit/__init__.py": "import unused\nfrom base import Base\nclass Boat(Base): ...\n"}
    publish(origin, "kit", "1.0", files, requires=["py-base<2", "unused"])
    assert "From 1.0." in answer(docshelf())
    assert not [hit for hit in origin.log if "unused" in hit.path]


def test_a_release_without_a_wheel_is_read_from_its_sdist(origin):
    files = {
        "PKG-INFO": "Name: kit\nVersion: 1.0\n",
        "setup.py": "raise SystemExit",
        "src/kit/__init__.py": "def hoist(rope): ...",
    }
    publish(origin, "kit", "1.0", sdist=files)
    assert "def hoist(rope)" in answer(docshelf())


def test_an_index_that_answers_in_json(origin):
    publish(origin, "kit", "1.0", kit("sail"))
    listing = {
        "files": [{"filename": "kit-1.0-py3-none-any.whl", "url": "/files/kit-1.0-py3-none-any.whl", "hashes": {}}]
    }
    origin.files["/simple/kit/"] = Reply(
        json.dumps(listing), headers={"Content-Type": "application/vnd.pypi.simple.v1+json"}
    )
    assert "Raise the sail" in answer(docshelf())


SDIST = {
    "CHANGES.rst": "Version 1.0\n-----------\n\nThe keel is new.\n",
    "docs/conf.py": "",
    "docs/index.rst": "Manual\n======\n\nHow to reef in a storm.\n\n.. literalinclude:: ../examples/reef.py\n",
    "examples/reef.py": "reef(points=2)\n",
}


def test_the_manual_and_changelog_come_from_the_sdist(origin):
    publish(origin, "kit", "1.0", sdist=SDIST)
    install("kit", "1.0", kit("sail"))
    shelf = docshelf()
    assert "reef(points=2)" in first_excerpt(shelf, "storm", "pypi:kit")["excerpt"]
    assert "keel" in first_excerpt(shelf, "keel", "pypi:kit")["excerpt"]
    assert "no guides" not in answer(shelf)


def test_a_manual_that_could_not_be_fetched_is_a_note_and_is_fetched_later(origin, monkeypatch):
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    install("kit", "1.0", kit("sail"))
    origin.files["*"] = Reply(status=503)
    shelf = docshelf()
    assert "Raise the sail" in answer(shelf) and "may hold a manual, was not read" in answer(shelf)
    del origin.files["*"]
    publish(origin, "kit", "1.0", sdist=SDIST)
    assert "storm" in first_excerpt(shelf, "storm", "pypi:kit")["excerpt"]


def test_an_index_that_is_down_is_not_asked_about_each_dependency(origin):
    write_folder({"requirements.txt": "kit\n" + "".join(f"other{number}\n" for number in range(10))}, ".")
    install("kit", "1.0", kit("sail"), direct_url_json='{"url": "file:///kit.whl"}')
    origin.files["*"] = Reply(status=503)
    assert "Raise the sail" in answer(docshelf("packages = true"), "all")
    assert {hit.path for hit in origin.log} == {"/simple/other0/"}


@pytest.mark.parametrize(
    "reply",
    [
        Reply("<p>Sign in to the network</p>"),
        Reply('{"error": "slow down"}', headers={"Content-Type": "application/json"}),
        Reply('{"files": [{"url": "kit-2.0.tar.gz", "hashes": "x"}]}', headers={"Content-Type": "application/json"}),
    ],
)
def test_a_bad_answer_does_not_replace_the_known_versions(origin, monkeypatch, reply):
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    publish(origin, "kit", "1.0", kit("sail"))
    shelf = docshelf()
    answer(shelf)
    origin.files["/simple/kit/"] = reply
    assert "kit 1.0, the newest version when its index last answered" in answer(shelf)
    assert "Raise the sail" in answer(shelf, "pypi:kit@1.0")
