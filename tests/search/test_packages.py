"""Searching a package: its exact names, its version, and a site that documents another version."""

import json

import pytest

from tests.harness import Docshelf, write_folder

TYPES = """
/** Opens the lid. See also fire, which can fire again after a fire. */
export declare function open(): void;
/** Heats up. */
export declare function fire(cone: number): void;
export { fire as bake };
export declare class Kiln {
  /** Lets the heat out. */
  vent(minutes: number): void;
}
"""
GUIDE = (
    '# Cooling\n\nCool it slowly:\n\n```ts\nimport { fire, coolDown } from "kilnix";\nimport { z } from "other";\n```\n'
)


@pytest.fixture
def shelf(origin):
    manifest = {"name": "kilnix", "version": "1.4.2", "types": "index.d.ts"}
    files = {"package.json": json.dumps(manifest), "index.d.ts": TYPES, "README.md": "# Vent\n\nVent and vent. Bake.\n"}
    write_folder(files, "node_modules/kilnix")
    write_folder({"package.json": '{"dependencies": {"kilnix": "^1"}}'}, ".")
    site = f'[[sources]]\nid = "guides"\nurl = "{origin.publish({"cooling": GUIDE})}"\npackage = "npm:kilnix"\n'
    return Docshelf(config=f"packages = true\n{site}")


@pytest.mark.parametrize(
    ("query", "docs"),
    [
        ("fire", "Heats up."),
        ("kilnix bake", "Heats up."),
        ("Kiln.vent", "Lets the heat out."),
        ("`vent()`", "Lets the"),
    ],
)
def test_an_exact_name_gives_its_entry_first(shelf, query, docs):
    answer = shelf.ok("search_docs", query=query, source="npm:kilnix")
    first = answer.data["excerpts"][0]
    assert docs in first["excerpt"]
    assert docs in shelf.ok("read_doc", url=f"{first['url']}#{first['anchor']}".rstrip("#")).text


def test_every_answer_gives_the_version(shelf):
    for query in ("lid", "periscope"):
        answer = shelf.ok("search_docs", query=query, source="npm:kilnix")
        assert "kilnix 1.4.2, the installed version" in answer.text
        assert "kilnix 1.4.2, the installed version." in answer.data["credits"]


@pytest.mark.parametrize(
    "arguments", [{"source": "npm:kilnix"}, {"source": "guides"}, {}, {"query": "kilnix cool it slowly"}]
)
def test_the_site_is_marked_and_an_import_that_the_version_lacks_is_named(shelf, arguments):
    answer = shelf.ok("search_docs", **{"query": "cool it slowly", **arguments})
    assert answer.data["excerpts"][0]["source"] == "guides"
    for form in (answer.text, json.dumps(answer.data)):
        assert "not tied to the version" in form
        assert "imports coolDown, which the public API of kilnix 1.4.2 does not have" in form
