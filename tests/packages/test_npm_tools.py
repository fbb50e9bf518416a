"""npm packages through the tools, with a registry on loopback."""

import json
import zipfile
from pathlib import Path

import pytest

from docshelf_core.sources.packages.ecosystem import Archive, PackageIndex, Release
from docshelf_core.sources.packages.npm.registry import best_in_range, nearest_types
from docshelf_core.versions import parse_version
from tests.harness import Docshelf, write_folder
from tests.packages.npm_registry import package_files, publish

KIT = {"README.md": "# Kit\n\nA kit.", "index.d.ts": "/** Opens a store. */\nexport function open(path: string): void"}


@pytest.fixture
def registry(origin, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("NPM_CONFIG_REGISTRY", raising=False)
    monkeypatch.setenv("npm_config_registry", origin.url)
    write_folder({".git/HEAD": ""}, ".")
    return origin


def search(source, query):
    return Docshelf(config="packages = true").ok("search_docs", source=source, query=query).text


def asked(origin):
    return [hit.path for hit in origin.log]


def test_an_installed_package_needs_no_request_and_an_upgrade_shows_in_the_next_call(registry):
    write_folder(package_files("@team/kit", KIT, "1.2.0") | {"package.json": "{}"}, ".")
    docshelf = Docshelf(config="packages = true")
    answer = docshelf.ok("search_docs", source="npm:@team/kit", query="open").text
    assert "1.2.0" in answer and "function open(path: string): void" in answer
    write_folder(package_files("@team/kit", {"index.d.ts": "export function open(url: URL): void"}, "2.0.0"), ".")
    answer = docshelf.ok("search_docs", source="npm:@team/kit", query="open").text
    assert "2.0.0" in answer and "open(url: URL)" in answer
    assert asked(registry) == []


def test_a_functions_entry_names_its_options(registry):
    types = """
export interface Store { size: number }
export interface Shared { timeout?: number }
export interface Settings extends Shared { create?: boolean }
export function open(store: Store, settings?: Settings): void;
"""
    write_folder(package_files("kit", {"index.d.ts": types}) | {"package.json": "{}"}, ".")
    entry = Docshelf().ok("search_docs", source="npm:kit", query="open").data["excerpts"][0]["excerpt"]
    assert "`Settings` has `create`, `timeout`." in entry and "size" not in entry


def test_yarns_zipped_packages_are_read_without_a_request(registry):
    packages = {"kit": KIT | {"index.d.ts": 'export * from "core"'}, "core": KIT}
    Path("cache").mkdir()
    for name, files in packages.items():
        with zipfile.ZipFile(f"cache/{name}.zip", "w") as archive:
            for path, text in package_files(name, files, "1.2.0").items():
                archive.writestr(path, text)
    virtual = "./.yarn/__virtual__/kit-virtual-1/1/cache/kit.zip/node_modules/kit/"
    entries = [
        [None, [[None, {"packageLocation": "./", "packageDependencies": [["kit", "virtual:1"]]}]]],
        ["kit", [["virtual:1", {"packageLocation": virtual, "packageDependencies": [["core", "npm:1"]]}]]],
        ["core", [["npm:1", {"packageLocation": "./cache/core.zip/node_modules/core/", "packageDependencies": []}]]],
    ]
    state = json.dumps({"__info": ["it\\'s made"], "packageRegistryData": entries}, indent=1).replace("\\\\'", "\\'")
    write_folder({".pnp.cjs": "const RAW_RUNTIME_STATE =\n'" + state.replace("\n", "\\\n") + "';"}, ".")
    answer = search("npm:kit", "open")
    assert "Opens a store" in answer and "1.2.0, the installed" in answer
    assert "A kit." in search("npm:kit", "kit")
    assert asked(registry) == []


def test_only_the_dependencies_that_the_api_draws_on_are_downloaded(registry):
    for version in ("1.0.0", "1.4.0", "2.0.0"):
        publish(registry, "core", version, {"index.d.ts": f"/** Made in {version}. */ export function ref(): void"})
    files = {"index.d.ts": 'import "unused"; export * from "core"; export * from "undeclared"; export * from "forked"'}
    publish(registry, "kit", "1.0.0", files, dependencies={"core": "^1.0.0", "unused": "1", "forked": "team/forked"})
    assert "Made in 1.4.0" in search("npm:kit", "ref")
    assert set(asked(registry)) == {"/kit", "/kit/-/1.0.0.tgz", "/core", "/core/-/1.4.0.tgz"}


def test_a_version_without_types_takes_the_nearest_types_package(registry):
    for version in ("4.1.0", "5.0.0"):
        publish(registry, "kit", version, {"index.js": ""})
    for version in ("4.1.9", "4.2.0", "5.0.1"):
        publish(registry, "@types/kit", version, KIT)
    answer = search("npm:kit@4.1.0", "open")
    assert "Opens a store" in answer
    assert asked(registry)[-1] == "/@types/kit/-/4.1.9.tgz"


def test_a_tarball_that_does_not_match_its_hash_is_refused(registry):
    path = publish(registry, "kit", "1.0.0", KIT)
    registry.files[path] = registry.files[publish(registry, "kit", "2.0.0", KIT)]
    error = Docshelf(config="packages = true").error("search_docs", source="npm:kit@1.0.0", query="open")
    assert "does not match the sha512 hash" in error


def test_a_scopes_name_and_token_reach_only_its_own_registry(registry, other_origin):
    publish(other_origin, "@team/kit", "1.0.0", {"index.js": "exports.open = function (path) {}"})
    place = other_origin.url.removeprefix("http:")
    write_folder({".npmrc": f"@team:registry={other_origin.url}\n{place}/:_authToken=t0ken"}, "home")
    assert "function open(path)" in search("npm:@team/kit", "open")
    assert {hit.headers["Authorization"] for hit in other_origin.log} == {"Bearer t0ken"}
    assert asked(registry) == []


def test_a_projects_registry_waits_for_trust_and_no_other_is_asked(registry, other_origin, monkeypatch):
    monkeypatch.delenv("DOCSHELF_TRUSTED")
    write_folder({".npmrc": f"@team:registry={other_origin.url}"}, ".")
    error = Docshelf(config="packages = true").error("search_docs", source="npm:@team/kit", query="open")
    assert "docshelf trust" in error
    assert asked(registry) == asked(other_origin) == []


def test_a_package_from_git_is_never_looked_up(registry):
    write_folder({"package.json": json.dumps({"dependencies": {"kit": "github:team/kit"}})}, ".")
    docshelf = Docshelf(config="packages = true")
    for source in ("npm:kit", "npm:kit@1.0.0"):
        assert "Git" in docshelf.error("search_docs", source=source, query="open")
    assert asked(registry) == []


def releases(*versions, latest=""):
    archive = Archive("", PackageIndex(""))
    return [Release("kit", parse_version(each, semantic=True), archive, is_latest=each == latest) for each in versions]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [("^1", "1.2.0"), ("~1.3.0", "1.3.1"), ("0.x || >=2", "2.0.0"), ("", "1.2.0"), ("^3", None), ("a tag", None)],
)
def test_a_range_takes_the_latest_if_it_fits_else_the_highest(wanted, expected):
    found = best_in_range(wanted, releases("0.9.0", "1.2.0", "1.3.1", "2.0.0", "3.0.0-beta.1", latest="1.2.0"))
    assert (found and str(found.version)) == expected


@pytest.mark.parametrize(
    ("version", "expected"), [("4.17.1", "4.17.20"), ("4.18.0", "4.17.20"), ("5.0.0", "5.2.0"), ("9.0.0", "5.3.0")]
)
def test_the_nearest_types_share_the_major_and_minor_number(version, expected):
    found = nearest_types(parse_version(version), releases("4.14.0", "4.17.3", "4.17.20", "5.2.0", "5.3.0"))
    assert str(found.version) == expected
