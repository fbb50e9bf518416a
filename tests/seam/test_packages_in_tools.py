"""A package is a source in every tool, under the same rules."""

import time
from dataclasses import replace

import pytest

from docshelf.toolkit import tool_list
from docshelf_core.errors import BadInput
from tests.builders import dispatching
from tests.harness import write_folder
from tests.origin import Reply
from tests.packages.python_packages import docshelf, install, own_python_settings, publish  # noqa: F401

KIT = {"kit/__init__.py": 'def hoist():\n    """Raise the sail."""\n'}


@pytest.mark.parametrize("source", ["pypi:kit", "kit", "npm:rig"])
def test_each_answer_says_which_version_it_is_from(source):
    install("kit", "1.7.3", KIT, readme="# Kit")
    manifest = '{"name": "rig", "version": "1.7.3"}'
    files = {"package.json": manifest, "index.d.ts": "export function hoist(): void;", "README.md": "# Rig"}
    write_folder(files, "node_modules/rig")
    shelf = docshelf()
    for answer in (
        shelf.ok("search", query="hoist", docsets=[source]),
        shelf.ok("search", query="zzzqqq", docsets=[source]),
        shelf.ok("read", docset=source, path="README"),
        shelf.ok("toc", docset=source, path="README"),
        shelf.ok("list_docs", source=source),
    ):
        assert "1.7.3, the installed version" in answer.text


def test_names_are_found_beside_a_docset_and_a_package_that_cannot_be_had(origin, devdocs):
    origin.files["/simple/other/"] = Reply("Down", 503)
    install("kit", "1.0", KIT)
    write_folder({"requirements.txt": "kit\nother==1.0\n"}, ".")
    text = docshelf('packages = true\ndocsets = ["git"]').ok("search", query="hoist").text
    assert "pypi:kit\tfunction\tkit.hoist" in text and "pypi:other" in text


def test_a_caller_who_may_not_start_a_build_orders_none(origin):
    def refuse():
        raise BadInput("This needs the token")

    publish(origin, "kit", "1.0", KIT)
    orders = []
    runtime = dispatching(docshelf(), orders.extend)
    job = replace(runtime.job(10), admit_build=refuse)
    answer = tool_list.find("read", runtime).call(runtime, {"docset": "pypi:kit@1.0", "path": "README"}, job)
    assert "needs the token" in answer.text and orders == []


def test_a_dependency_that_is_never_looked_up_is_no_outage():
    install("kit", "1.0", KIT)
    write_folder({"requirements.txt": "kit\nown @ git+https://code.example/own.git\n"}, ".")
    text = docshelf("packages = true").ok("search_docs", query="hoist").text
    assert "pypi:own" in text and "retry" not in text


def test_a_package_with_a_copy_does_not_wait_again_soon_for_an_index_that_is_down(origin, monkeypatch):
    publish(origin, "kit", "1.0", KIT)
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    shelf, now = docshelf(), time.monotonic
    shelf.ok("search_docs", query="hoist", source="pypi:kit")
    origin.files["*"] = Reply("Down", 503, delay=0.4)
    shelf.ok("search_docs", query="hoist", source="pypi:kit")
    origin.log.clear()
    monkeypatch.setattr(time, "monotonic", lambda: now() + 60)
    assert "when its index last answered" in shelf.ok("search_docs", query="hoist", source="pypi:kit").text
    assert origin.log == []
