import os
import re
import shlex
import sys
from importlib.metadata import version

import pytest

from docshelf_core.formats.markdown.prepare import prepare
from scripts import tool_docs
from tests.harness import run
from tests.needs import PROJECT

PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def test_the_tools_page_matches_the_declarations():
    assert tool_docs.PAGE.read_text(encoding="utf-8") == tool_docs.page(), "run python -m scripts.tool_docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = []
    prepare(page.read_text(encoding="utf-8"), lambda target: targets.append(target) or target)
    for path, _, anchor in (target.partition("#") for target in targets if "://" not in target):
        file = page.parent / path if path else page
        assert file.exists(), path
        assert not anchor or prepare(file.read_text(encoding="utf-8")).section(anchor), f"{path}#{anchor}"


def test_the_readme_search_works_offline():
    """It compares the entry and its first line of code, which a new release of the dependency is unlikely to change."""
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    command = re.search(r"^uv run docshelf (search .*)$", readme, re.MULTILINE)[1]
    entry = re.search(r"^1\. .*pypi://(?P<package>.+)@(?P<version>.+?)/.*\n.*\n.*\n", readme, re.MULTILINE)
    installed = version(entry["package"])

    # `uv run` sets the variable. The tests' proxy refuses every request.
    finished = run(*shlex.split(command), cwd=PROJECT, env=os.environ | {"VIRTUAL_ENV": sys.prefix})
    assert finished.returncode == 0, finished.stderr
    assert entry[0].replace(entry["version"], installed) in finished.stdout
    assert f"{entry['package']} {installed}, the installed version" in finished.stdout
