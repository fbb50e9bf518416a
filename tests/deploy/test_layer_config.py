"""How docshelf.toml and its folders get into the layer."""

import os
import shutil
from pathlib import Path

import pytest

from docshelf_core.config.loading import DEFAULTS, load_config
from docshelf_core.errors import DocshelfError
from docshelf_core.sources.folder import FolderSource
from shared.build_layer import deploy_config
from tests.harness import write_folder


def deployed(text):
    Path("docshelf.toml").write_text(text, encoding="utf-8-sig")
    shutil.rmtree("layer", ignore_errors=True)
    deploy_config(None, Path("layer"))
    return load_config(Path("layer/docshelf.toml").resolve())


def test_without_a_file_the_default_sources_are_deployed():
    deploy_config(None, Path("layer"))
    assert load_config(Path("layer/docshelf.toml")) == load_config(DEFAULTS)


def test_a_folder_is_deployed_with_its_markdown_and_nothing_else():
    write_folder({"a.md": "# A", "deep/b.mdx": "# B", ".env": "KEY=1", ".private/c.md": "# C", "key.pem": "-"}, "Notes")
    Path("outside.md").write_text("# Secret")
    Path("Notes/link.md").symlink_to("../outside.md")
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
        (
            '[[sources]]\nurl = "https://docs.test"\nheaders_from_env = {Authorization = "DOCSHELF_SECRET_EXAMPLE"}',
            "needs DOCSHELF_SECRET_EXAMPLE: add it to the variables under Globals",
        ),
    ],
)
def test_what_could_not_work_is_refused_at_build_time(text, message):
    with pytest.raises(DocshelfError, match=message):
        deployed(text)
