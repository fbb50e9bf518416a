"""Everything that a project uses, in its own folder and in those of its parts."""

import os
from collections.abc import Iterator
from pathlib import Path

from docshelf_core.errors import one_line
from docshelf_core.project.manifests import cargo, go, npm, python
from docshelf_core.project.manifests.base import Project, Use

_DEPTH = 2  # This reaches folders such as frontend/ and packages/app/.
_NOT_PARTS = {
    *("node_modules", "vendor", "third_party", "venv", "env", "target", "build", "dist"),
    *("test", "tests", "testdata", "fixtures", "example", "examples", "doc", "docs"),
}


def uses_of(project: Project) -> list[Use]:
    """A mention without a version counts only where no other states one."""
    uses = []
    for folder in part_folders(project.root):
        for reader in (python, npm, cargo, go):
            try:
                uses += reader.read(project, folder)
            except (OSError, ValueError) as error:
                project.warnings.append(f"Skipped part of {folder}: {one_line(error)}")
    stated = {(use.ecosystem, use.name) for use in uses if use.version}
    return [use for use in dict.fromkeys(uses) if use.version or (use.ecosystem, use.name) not in stated]


def part_folders(root: Path) -> Iterator[Path]:
    for folder, children, _ in os.walk(root):
        is_deepest = len(Path(folder).relative_to(root).parts) >= _DEPTH
        children[:] = (
            [] if is_deepest else sorted(name for name in children if name[0] != "." and name not in _NOT_PARTS)
        )
        yield Path(folder)
