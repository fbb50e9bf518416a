"""Go: go.mod, whose versions are already exact."""

import re
from collections.abc import Iterator
from pathlib import Path

from docshelf_core.project.manifests.base import Project, Use, version_in

_REQUIREMENT = re.compile(r"^[ \t]*+(?:require[ \t]++)?(\S++)[ \t]++(v\d\S*+)(?!.*(?:// indirect|=>))", re.MULTILINE)


def read(project: Project, folder: Path) -> Iterator[Use]:
    if not (folder / "go.mod").is_file():
        return
    text = project.text(folder / "go.mod")
    language = re.search(r"^go[ \t]+(\S+)", text, re.MULTILINE)
    yield Use("go", "go", version_in(language and language[1]), is_language=True)
    for module, version in _REQUIREMENT.findall(text):
        path = re.sub(r"/v\d+$", "", module)
        yield Use("go", path.rpartition("/")[2], version_in(version), f"https://{path}")
