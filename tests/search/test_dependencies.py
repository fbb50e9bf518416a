"""Searching all of a project's dependencies, without naming one."""

import json

import pytest

from tests.harness import Docshelf, write_folder
from tests.packages.npm_registry import package_files

TYPES = """
export declare namespace stores {
  /** Forgets after a while. */
  class TTLStore {
    constructor(seconds: number);
    /** Empties the TTLStore. */
    clear(): void;
  }
}
"""


@pytest.fixture
def shelf():
    names = ["keepix", *(f"other{number}" for number in range(5))]
    for name in names:
        types = TYPES if name == "keepix" else "export function run(): void"
        write_folder(package_files(name, {"index.d.ts": types}), ".")
    write_folder({"package.json": json.dumps({"dependencies": dict.fromkeys(names, "*")})}, ".")
    return Docshelf(config="packages = true")


def test_a_name_that_starts_with_an_acronym_gives_its_entry(shelf):
    assert "seconds: number" in shelf.ok("search_docs", query="TTLStore").data["excerpts"][0]["excerpt"]


def test_a_miss_says_how_to_reach_another_library(shelf):
    advice = "pass source pypi:NAME or npm:NAME"
    assert advice in shelf.ok("search_docs", query="submarine periscope").text
    assert advice not in shelf.ok("search_docs", query="submarine periscope", source="keepix").text


def test_a_narrowed_search_says_so_without_repeating_the_query(shelf):
    text = shelf.ok("search_docs", query="[keepix] empties the store").text
    assert "Searched only npm:keepix" in text and "[ ]" not in text
