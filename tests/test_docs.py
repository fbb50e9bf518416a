import re
import shlex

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
    command = re.search(r"^uv run docshelf (search .*?)(?: +#.*)?$", (PROJECT / "README.md").read_text("utf-8"), re.M)[
        1
    ]
    finished = run(*shlex.split(command), cwd=PROJECT)
    assert finished.returncode == 0
    assert re.search(r"^1\. .*folder://docs/sources#private-sites", finished.stdout, re.M), finished.stdout
