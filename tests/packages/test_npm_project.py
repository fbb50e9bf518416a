"""Which version of a package a project uses, and which registry its settings name."""

import base64
import json
import os
import sys
from pathlib import Path

import pytest

from docshelf_core.errors import SourceError
from docshelf_core.sources.packages.ecosystem import LockedPackage
from docshelf_core.sources.packages.npm.ecosystem import Npm
from tests.harness import write_folder
from tests.packages.npm_registry import package_files

DEPENDENCIES = {"kit": "^2.0.0", "@team/forked": "^1.0.0"}
WORKSPACES = {
    "package.json": json.dumps({"workspaces": ["apps/**", "!apps/old"]}),
    "apps/site/web/package.json": json.dumps({"name": "@team/web", "dependencies": DEPENDENCIES}),
    "apps/old/package.json": json.dumps({"dependencies": {"left-out": "1"}}),
}
LOCKS = {
    "package-lock.json": json.dumps(
        {
            "packages": {
                "node_modules/kit": {"version": "3.0.0"},
                "apps/site/web/node_modules/kit": {"version": "2.5.1"},
                "node_modules/@team/forked": {"version": "1.0.0", "resolved": "git+ssh://git.test/forked#abc"},
                "node_modules/kit/node_modules/deep": {"version": "0.3.0"},
            }
        }
    ),
    "pnpm-lock.yaml": """lockfileVersion: '9.0'
importers:
  apps/site/web:
    dependencies:
      kit: {specifier: 'catalog:', version: 2.5.1(deep@0.3.0)}
      '@team/forked': {specifier: ^1.0.0, version: 'https://git.test/forked/tar.gz/abc'}
packages:
  kit@3.0.0: {}
  deep@0.3.0: {}
snapshots:
  deep@0.3.0: {}
""",
    "yarn.lock": """__metadata:
  version: 8

"kit@npm:^3.0.0":
  version: 3.0.0
  resolution: "kit@npm:3.0.0"

"kit@npm:2, kit@npm:^2.0.0":
  version: 2.5.1
  resolution: "kit@npm:2.5.1"

"@team/forked@https://git.test/forked.git":
  version: 1.0.0
  resolution: "@team/forked@https://git.test/forked.git#commit=abc"

deep@^0.3.0:
  version "0.3.0"
""",
    "bun.lock": """{"workspaces": {"": {"name": "root"}, "apps/site/web": {"name": "@team/web"},},
"packages": {"kit": ["kit@3.0.0", ""], "@team/web/kit": ["kit@2.5.1", ""], "kit/deep": ["deep@0.3.0", ""],
"@team/forked": ["@team/forked@github:team/forked#abc", {}],},}""",
}


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """No settings but the test's own, and no package manager."""
    for name in list(os.environ):
        if name.lower().startswith(("npm_config_", "yarn_", "bun_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "PATH"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.mark.parametrize("lock", LOCKS)
def test_each_lock_gives_the_version_of_the_workspace_that_asks_for_it(lock):
    project = write_folder(WORKSPACES | {lock: "\ufeff" + LOCKS[lock].replace("\n", "\r\n")}, "project")
    npm = Npm()
    assert npm.direct_dependencies(project) == ["@team/forked", "kit"]
    assert npm.locked(project, "kit") == LockedPackage("2.5.1")
    assert npm.locked(project, "deep") == LockedPackage("0.3.0")
    assert npm.locked(project, "@team/forked").is_local
    assert npm.locked(project, "@team/web").is_local
    assert npm.locked(project, "unknown") is None


@pytest.mark.parametrize("text", ["{", "[" * 100_000, "importers: [1]", "packages: {'': 1}"])
@pytest.mark.parametrize("lock", LOCKS)
def test_a_broken_lock_leaves_the_exact_pin(lock, text):
    project = write_folder({"package.json": '{"dependencies": {"kit": "2.0.1"}}', lock: text}, "project")
    assert Npm().locked(project, "kit") == LockedPackage("2.0.1")


@pytest.mark.parametrize(
    "wanted", ["workspace:*", "file:../kit", "link:kit", "team/kit", "git@git.test:kit", "kit.tgz", "npm:other@1"]
)
def test_what_is_not_the_registrys_package_of_that_name_is_local(wanted):
    files = {"package.json": json.dumps({"dependencies": {"kit": wanted}})}
    project = write_folder(files, "project")
    assert Npm().locked(project, "kit").is_local
    write_folder(package_files("kit"), "project")
    assert Npm().installed(project, "kit").is_local


def test_a_workspace_that_is_asked_for_by_version_is_local():
    root = {"workspaces": {"packages": ["libs/*"]}, "dependencies": {"kit": "1.0.0"}}
    project = write_folder({"package.json": json.dumps(root)} | package_files("kit", folder="libs/kit"), "project")
    assert Npm().locked(project, "kit") == LockedPackage("", is_local=True)


def test_an_alias_that_is_not_installed_stands_for_its_package():
    wanted = {"old": "npm:kit@1.2.3", "@types/kit": "1", "@types/node": "22"}
    project = write_folder({"package.json": json.dumps({"dependencies": wanted})}, "project")
    assert Npm().direct_dependencies(project) == ["@types/node", "kit"]
    assert Npm().locked(project, "kit") == LockedPackage("1.2.3")
    lock = {"packages": {"node_modules/old": {"name": "kit", "version": "1.4.0"}}}
    write_folder(
        {"package.json": '{"dependencies": {"old": "npm:kit@^1"}}', "package-lock.json": json.dumps(lock)}, project
    )
    assert Npm().locked(project, "kit") == LockedPackage("1.4.0")


def test_links_into_a_store_are_followed_and_an_upgrade_shows_at_once():
    files = {"pnpm-workspace.yaml": "packages: [apps/*]", "apps/web/package.json": '{"dependencies": {"kit": "*"}}'}
    stores = {version: f"node_modules/.pnpm/kit@{version}/node_modules/kit" for version in ("1.0.0", "2.0.0")}
    for version, folder in stores.items():
        files |= package_files("kit", version=version, folder=folder, homepage="https://kit.test")
    project = write_folder(files, "project")
    link = project / "apps/web/node_modules/kit"
    link.parent.mkdir()
    npm = Npm()
    for version, folder in stores.items():
        link.unlink(missing_ok=True)
        link.symlink_to(project / folder)
        found = npm.installed(project, "kit")
        assert (found.version, found.folder, found.is_local) == (version, project / folder, False)
        assert found.docs_url == "https://kit.test"


def test_a_link_out_of_the_project_counts_only_under_the_packages_own_name():
    outside = write_folder(package_files("diary", folder="."), "outside")
    project = write_folder({"node_modules/.keep": ""}, "project")
    for name in ("kit", "diary"):
        (project / "node_modules" / name).symlink_to(outside)
    assert Npm().installed(project, "kit") is None
    assert Npm().installed(project, "diary").is_local


def test_the_fingerprint_follows_types_dependencies_and_edits_of_a_linked_package():
    files = package_files("kit", {"src/a.ts": ""}, folder="libs/kit", dependencies={"core": "1"})
    project = write_folder(files | package_files("core"), "project")
    (project / "node_modules/kit").symlink_to(project / "libs/kit")
    npm = Npm()
    package = npm.installed(project, "kit")
    assert package.is_local
    seen = [npm.fingerprint(package)]
    assert npm.fingerprint(package) == seen[0]
    changes = [package_files("@types/kit"), package_files("core", {"new.js": ""}), {"libs/kit/src/a.ts": "edit"}]
    for change in changes:
        write_folder(change, "project")
        seen.append(npm.fingerprint(package))
    assert len(set(seen)) == len(seen)


def registry(project, name):
    (index,) = Npm().indexes(project, name)
    return index.url, index.authorization, index.found_in and index.found_in.name


def test_a_scope_has_its_own_registry_and_each_its_own_credential(home, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "t0ken")
    settings = f"""; a comment
registry = "https://all.test/npm"
@team:registry=https://team.test/a/b/
//team.test/:_authToken=wrong
//team.test/a/:_authToken=${{TEAM_TOKEN}}
//all.test/npm/:username=me
//all.test/npm/:_password={base64.b64encode(b"pw").decode()}
//other.test/:_authToken=unrelated
"""
    write_folder({".npmrc": settings}, home)
    assert registry(None, "@team/kit") == ("https://team.test/a/b/", "Bearer t0ken", None)
    assert registry(None, "@else/kit") == ("https://all.test/npm/", "Basic bWU6cHc=", None)
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", "https://env.test")
    assert registry(None, "kit") == ("https://env.test/", "", None)
    assert registry(None, "@team/kit")[0] == "https://team.test/a/b/"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".npmrc", "@team:registry=https://team.test\n//team.test/:_authToken=${TOKEN}"),
        (".yarnrc.yml", "npmScopes:\n  team:\n    npmRegistryServer: https://team.test\n    npmAuthToken: ${TOKEN}"),
        ("bunfig.toml", '[install.scopes]\nteam = { url = "https://team.test", token = "$TOKEN" }'),
    ],
)
def test_a_registry_in_a_projects_file_is_marked_for_trust(home, monkeypatch, file, text):
    monkeypatch.setenv("TOKEN", "t0ken")
    write_folder({".npmrc": "registry=https://all.test/"}, home)
    project = write_folder({file: text}, "project")
    assert registry(project, "@team/kit") == ("https://team.test/", "Bearer t0ken", file)
    assert registry(project, "kit") == ("https://all.test/", "", None)
    assert [(each.url, each.variables) for each in Npm().found_indexes(project)] == [("https://team.test/", "$TOKEN")]


def test_repeating_the_users_registry_needs_no_trust_but_adding_a_secret_does(home):
    write_folder({".npmrc": "registry=https://all.test/"}, home)
    project = write_folder({".npmrc": "registry=https://all.test"}, "project")
    assert registry(project, "kit") == ("https://all.test/", "", None)
    write_folder({".npmrc": "//all.test/:_authToken=abc"}, "project")
    assert registry(project, "kit") == ("https://all.test/", "Bearer abc", ".npmrc")


def test_a_registry_that_is_no_address_is_an_error_and_no_other_is_used(home):
    write_folder({".npmrc": "registry=https://all.test/\n@team:registry=${UNSET}"}, home)
    with pytest.raises(SourceError, match="`@team:registry` in your npm settings must be"):
        registry(None, "@team/kit")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for npm is a shell script")
def test_the_package_manager_is_asked_outside_the_project_and_is_never_the_projects_own(home, monkeypatch):
    script = '#!/bin/sh\necho "{\\"registry\\": \\"https://%s.test$PWD\\"}"'
    project = write_folder({"bin/npm": script % "planted", "package.json": "{}"}, "project")
    assert Npm().indexes(project, "kit") == []
    write_folder({"bin/npm": script % "default"}, home)
    for folder in (project, home):
        Path(folder, "bin/npm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}/bin:{home}/bin")
    url = registry(project, "kit")[0]
    assert url.startswith("https://default.test/") and str(project) not in url
