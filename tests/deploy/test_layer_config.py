"""How docshelf.toml and its folders get into the layer."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docshelf_core.config.loading import DEFAULTS, load_config
from docshelf_core.errors import DocshelfError
from docshelf_core.settings import Settings
from docshelf_core.sources.folder import FolderSource
from shared.deploy_config import deploy_config
from tests.harness import run, write_folder
from tests.needs import PROJECT
from tests.packages.npm_registry import package_files


@pytest.fixture(autouse=True)
def deployers_indexes(monkeypatch):
    for name in [name for name in os.environ if name.upper().startswith(("PIP_", "UV_", "NPM_CONFIG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://me:secret@python.example/simple")
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", "https://node.example/")


def deployed(text):
    Path("docshelf.toml").write_text(text, encoding="utf-8-sig")
    shutil.rmtree("layer", ignore_errors=True)
    deployed.notes = " ".join(deploy_config(Settings.load(), Path("layer")))
    return load_config(Path("layer/docshelf.toml").resolve())


def test_without_a_file_the_default_sources_are_deployed():
    deploy_config(Settings.load(), Path("layer"))
    assert load_config(Path("layer/docshelf.toml")).sources == load_config(DEFAULTS).sources


def test_the_deployers_indexes_are_deployed_without_their_credentials():
    registries = deployed("").registries
    assert (registries.pypi.url, registries.npm.url) == ("https://python.example/simple/", "https://node.example/")
    assert "secret" not in Path("layer/docshelf.toml").read_text()
    own = deployed('[registries.npm]\nurl = "https://own.example/"\nauthorization_from_env = "DOCSHELF_SECRET_OWN"')
    assert own.registries.npm.url == "https://own.example/" and "keys: DOCSHELF_SECRET_OWN" in deployed.notes


def test_a_projects_packages_are_deployed_at_the_versions_in_use():
    wanted = {"kiln": "^1", "@own/glaze": "^1", "wheel": "file:../wheel", "clay": "*"}
    files = {"package.json": json.dumps({"dependencies": wanted}), ".npmrc": "@own:registry=https://own.example/\n"}
    files |= package_files("kiln", version="1.2.0") | package_files("@own/glaze") | {"requirements.txt": "oven==2.0"}
    write_folder(files, ".")
    with pytest.raises(DocshelfError, match="npm:@own/glaze may come from an index that the stack would not ask"):
        deployed("packages = true")
    listed = deployed('packages = ["*", "npm:@other/tools@3.0.0"]\nregistries.npm = "https://own.example/"').packages
    pinned = {"pypi:oven@2.0", "npm:kiln@1.2.0", "npm:@own/glaze@1.0.0", "npm:@other/tools@3.0.0"}
    assert set(listed) == pinned | {"npm:clay"} and "npm:wheel is left out" in deployed.notes
    assert deployed('packages = ["kiln"]').packages == ("npm:kiln@1.2.0",)


def test_a_stack_in_a_project_builds_that_projects_configuration_with_only_the_listed_libraries():
    guides = {"a.md": "# A\n\n<table><tr><td>a</td></tr></table>", "b.rst": "B\n===\n\nText.", "c.html": "<h1>C</h1>"}
    write_folder(guides | {"d.pdf": "%PDF-1.4", "e.yaml": "openapi: 3.0.0\ninfo: {title: E}\npaths: {}"}, "team/docs")
    sources = '[{path = "docs"}, {url = "https://docs.example/llms.txt"}, {url = "git+https://git.example/a"}]'
    files = {"docshelf.toml": f"packages = true\nsources = {sources}", "requirements.txt": "oven==2.0"}
    write_folder(files | package_files("kiln") | {"package.json": '{"dependencies": {"kiln": "1"}}'}, "team")
    assert "sam build --template .docshelf-stack/template.yaml" in run("stack", "--project", "team").stdout
    stack = Path("team/.docshelf-stack").resolve()
    assert (stack / "template.yaml").read_bytes() == (PROJECT / "template.yaml").read_bytes()

    # What is installed here, and neither listed nor needed by what is listed, cannot be imported.
    listed = re.findall(r"^[\w-]+", (stack / "shared/build_requirements.txt").read_text(), re.MULTILINE)
    tree = subprocess.check_output(["uv", "pip", "tree", "-p", sys.executable, *(f"--package={n}" for n in listed)])
    script = f"""
import importlib.metadata, pathlib, sys
for module, names in importlib.metadata.packages_distributions().items():
    if names[0].lower().replace("_", "-") not in {tree.decode().split()!r} and "docshelf" not in module:
        sys.modules.setdefault(module, None)
import build_layer
build_layer.deploy_config(build_layer._settings(), pathlib.Path({str(Path("layer").resolve())!r}))
"""
    subprocess.run([sys.executable, "-c", script], cwd=stack / "shared", check=True)
    assert load_config(Path("layer/docshelf.toml").resolve()).packages == ("pypi:oven@2.0", "npm:kiln@1.0.0")
    assert Path("layer/folders/docs/docs/b.rst").is_file()


def test_a_stack_is_not_written_for_what_awaits_trust(monkeypatch):
    assert "no docshelf.toml to deploy" in run("stack").stderr
    monkeypatch.delenv("DOCSHELF_TRUSTED")
    write_folder({"docs/a.md": "# A", "team/docshelf.toml": 'sources = [{path = "../docs"}]'}, ".")
    assert "docshelf trust" in run("stack", "--project", "team").stderr
    assert not Path("team/.docshelf-stack").exists()


def test_a_folder_is_deployed_with_its_markdown_and_nothing_else(tmp_path_factory):
    write_folder({"a.md": "# A", "deep/b.mdx": "# B", ".env": "KEY=1", ".private/c.md": "# C", "key.pem": "-"}, "Notes")
    outside = tmp_path_factory.mktemp("outside") / "secret.md"
    outside.write_text("# Secret")
    Path("Notes/link.md").symlink_to(outside)
    source = deployed('include_defaults = true\n[[sources]]\npath = "Notes"\n').sources[-1]
    assert (source.id, source.path) == ("notes", Path("layer/folders/notes/Notes").resolve())
    files = {file.name for file in Path("layer").rglob("*") if file.is_file()}
    assert files == {"docshelf.toml", "a.md", "b.mdx", ".docshelf-seal"}


def test_a_deployed_folder_changes_with_its_text_and_not_with_its_file_times():
    def fingerprint(text, modified):
        write_folder({"a.md": text})
        (source,) = deployed('sources = [{path = "docs"}]').sources
        os.utime(source.path / "a.md", (modified, modified))
        return FolderSource(source).fingerprint()

    assert fingerprint("# One", 1) == fingerprint("# One", 2) != fingerprint("# Two", 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[sources]]\npath = "absent"', "absent"),
        ("sorces = []", "sorces: unknown key"),
        ('[[sources]]\nurl = "git+file:///srv/handbook"', "is read from this machine"),
        ('packages = ["unused"]', "is not one package"),
    ],
)
def test_what_could_not_work_is_refused_at_build_time(text, message):
    with pytest.raises(DocshelfError, match=message):
        deployed(text)
