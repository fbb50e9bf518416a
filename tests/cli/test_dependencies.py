"""What `init`, `add` and `remove` do about packages, their sites and docsets."""

import json
import tomllib
from pathlib import Path

import pytest

from benchmarks.corpus import Corpus
from docshelf.setup.naming import id_of_site, product_of_site
from tests.harness import write_folder
from tests.origin import Reply
from tests.packages.npm_registry import package_files, publish

FILE = Path("docshelf.toml")
API = {"README.md": "# A package\n\nIt helps.", "index.d.ts": "/** Opens a store. */ export function open(): void"}


@pytest.fixture(autouse=True)
def web(home, devdocs, other_origin, monkeypatch, tmp_path):
    """Public sites behind a proxy on loopback, and a registry. Nothing is trusted."""
    monkeypatch.delenv("DOCSHELF_TRUSTED")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("DOCSHELF_NPM_REGISTRY", other_origin.url)
    monkeypatch.setenv("DOCSHELF_PYPI_REGISTRY", f"{other_origin.url}/simple")
    with Corpus(tmp_path / "web") as sites:
        for name, value in sites.env.items():
            monkeypatch.setenv(name, value)
        sites.files["/orm.kit.example/llms.txt"] = "# Kit ORM Docs\n\n- [Stores](https://orm.kit.example/stores.md)\n"
        sites.files["/orm.kit.example/stores.md"] = "# Stores\n\nA store keeps marmalade.\n"
        yield sites


def install(packages, **manifest):
    """Each package's name, with its home page."""
    files = {"package.json": json.dumps({"dependencies": dict.fromkeys(packages, "^1")} | manifest)}
    for name, homepage in packages.items():
        files |= package_files(name, API, "1.2.0", homepage=homepage)
    write_folder(files, ".")


def written():
    return tomllib.loads(FILE.read_text())


def rows(said):
    return {line.split("\t")[0]: line.split("\t")[1:] for line in said.splitlines() if "\t" in line}


def test_init_gives_each_dependency_a_row_and_proposes_its_site(cli, web, origin):
    for name in ("", "a.html", "b.html"):
        links = '<a href="a.html">A</a> <a href="b.html">B</a>'
        body = f"<html><title>Page {name}</title><body><main><h1>Page {name}</h1><p>{'Plain words. ' * 40}{links}</p>"
        web.files[f"/plain.example/{name}"] = Reply(body, headers={"Content-Type": "text/html"})
    homes = {
        "kit-tools": "https://orm.kit.example",
        "kit": "https://orm.kit.example/#readme",
        "@plain/core": "https://plain.example/",
        "gone": "https://gone.example",
        "inside": origin.publish({"a": "# A\n\nAlpha.\n"}),
        "silent": "",
    }
    install(homes, devDependencies={"later": "^2"})
    write_folder({"Cargo.toml": '[dependencies]\nserde = "1.0"\n'}, ".")
    origin.log.clear()

    table = rows(cli("init", "--yes").stdout)
    assert table.keys() == {"dependency", "npm:later", "cargo:serde", *(f"npm:{name}" for name in homes)}
    assert table["npm:kit"] == table["npm:kit-tools"] == ["1.2.0", "API and README; its site, as kit"]
    assert "found no docs site" in table["npm:gone"][1] and "names no docs site" in table["npm:silent"][1]
    assert table["npm:later"][0] == "the newest" and table["cargo:serde"][1].startswith("none")
    assert written() == {
        "version": 1,
        "packages": True,
        "sources": [
            {"id": "kit", "url": "https://orm.kit.example/llms.txt", "package": "npm:kit"},
            {"id": "plain", "url": "https://plain.example/", "package": "npm:@plain/core"},
        ],
    }
    assert not any("llms" in hit.path for hit in origin.log)
    assert "marmalade" in cli("search", "marmalade", "--in", "npm:kit").stdout
    assert "already set up" in cli("init").stdout


def test_init_keeps_a_choice_of_packages_and_can_leave_sites_alone(cli, web):
    install({"kit": "https://orm.kit.example"}, devDependencies={"later": "^2"})
    FILE.write_text("packages = false\npackage_downloads = false\n")
    assert "package_downloads" in rows(cli("init", "--yes", "--no-sites").stdout)["npm:later"][1]
    assert written() == {"packages": False, "package_downloads": False} and web.log == []


def test_init_asks_about_trust_and_its_yes_grants_none(cli, on_terminal, monkeypatch):
    monkeypatch.delenv("DOCSHELF_NPM_REGISTRY")
    FILE.write_text('[[sources]]\npath = "~"\n')
    Path(".npmrc").write_text("registry=https://index.example/npm/\n")
    said = cli("init", "--yes").stdout
    assert "https://index.example/npm/" in said and "until you run `docshelf trust`" in said
    assert "await your trust" in cli("trust", "--dry-run").stdout
    assert "Allow all of this?" in on_terminal("init", typed="y\n")
    assert "Nothing in" in cli("trust").stdout


def test_add_and_remove_a_package_with_its_site_keep_agents_md_true(cli, other_origin):
    install({"kit": "https://orm.kit.example"})
    write_folder({"AGENTS.md": "Ours.\n<!-- docshelf:begin -->\n<!-- docshelf:end -->\n"}, ".")
    assert "the installed version" in cli("add", "kit").stdout
    assert written()["packages"] == ["npm:kit"] and written()["sources"][0]["package"] == "npm:kit"
    assert "`npm:kit`" in Path("AGENTS.md").read_text() and other_origin.log == []
    before = FILE.read_text()
    assert "already" in cli("add", "npm:kit").stdout and FILE.read_text() == before
    cli("remove", "kit")
    assert written() == {"version": 1} and "kit" not in Path("AGENTS.md").read_text()
    assert Path("AGENTS.md").read_text().startswith("Ours.\n")


def test_a_package_from_the_index_joins_the_dependencies(cli, other_origin):
    install({"kit": ""})
    publish(other_origin, "extra", "3.0.0", {"index.d.ts": "/** Bakes scones. */ export function bake(): void"})
    FILE.write_text("packages = true  # ours\n")
    assert "already" in cli("add", "kit").stdout
    assert "3.0.0" in cli("add", "extra").stdout
    assert "scones" in cli("search", "bake").stdout and "Opens a store" in cli("search", "open store").stdout
    assert "list those in `packages`" in cli("remove", "kit", code=2).stderr
    cli("remove", "npm:extra")
    assert FILE.read_text() == "packages = true  # ours\n"


def test_a_name_that_is_no_package_of_the_project_may_be_a_docset(cli, other_origin):
    assert "the docset git" in cli("add", "git").stdout and other_origin.log == []
    cli("add", "python~3.11")
    assert "already" in cli("add", "docset:git").stdout
    assert "is no folder, file, docset or" in cli("add", "nonesuch", code=2).stderr
    assert "takes no options" in cli("add", "git", "--id", "scm", code=2).stderr
    assert written() == {"version": 1, "docsets": ["git", "python~3.11"]}


def test_add_names_a_site_after_its_product_and_builds_it_once(cli, web):
    cli("add", "orm.kit.example")
    (source,) = written()["sources"]
    assert (source["id"], source["aliases"]) == ("kit-orm", ["Kit ORM"])
    web.log.clear()
    assert "marmalade" in cli("search", "marmalade").stdout and web.log == []


@pytest.mark.parametrize(
    ("url", "title", "expected"),
    [
        ("https://orm.acme.example/llms.txt", "", "acme"),
        ("https://sdk.acme.example/llms.txt", "SDK Documentation", "acme"),
        ("https://docs.acme.co.uk/", "Getting started", "acme"),
        ("https://docs.acme.example/rocket/llms.txt", "Rocket", "rocket"),
        ("https://acmejs.example/docs/llms.txt", "Acme.js Documentation", "acmejs"),
        ("https://ai.acme.example/", "Overview | Acme AI", "acme-ai"),
        ("https://someone.github.io/rocket/", "", "rocket"),
        ("https://rocket.readthedocs.io/en/stable/", "Welcome to Rocket’s documentation! — Rocket 2.1", "rocket"),
        ("https://acme.example/", "文档", "acme"),
        ("http://127.0.0.1:8000/", "Team Handbook", "team-handbook"),
    ],
)
def test_a_sites_id(url, title, expected):
    assert id_of_site(url, product_of_site(url, title)) == expected
