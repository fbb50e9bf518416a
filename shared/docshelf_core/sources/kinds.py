"""The kinds of source. A kind's code is imported when it is first used, because start-up time counts."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from docshelf_core.sources.spec import SourceSpec


class Kind(NamedTuple):
    """Where a kind's classes are, as `module:Class`, and how the configuration selects it."""

    spec: str
    key: str = ""  # A `[[sources]]` table with this key is of this kind,
    prefix: str = ""  # if its value starts with this.
    finder: str = ""  # For a kind whose sources are named at run time: its `Finder`.


KINDS = {
    "site": Kind("docshelf_core.sources.site.spec:SiteSpec", key="url"),
    "folder": Kind("docshelf_core.sources.folder:FolderSpec", key="path"),
    "git": Kind("docshelf_core.sources.git.spec:GitSpec", key="url", prefix="git+"),
    "docset": Kind(
        "docshelf_core.sources.devdocs.source:DocsetSpec", finder="docshelf_core.sources.devdocs.manager:Docsets"
    ),
    "package": Kind(
        "docshelf_core.sources.packages.source:PackageSpec",
        finder="docshelf_core.sources.packages.finder:PackageFinder",
    ),
}


def spec_class(kind: str) -> type[SourceSpec]:
    found: type[SourceSpec] = resolve_name(KINDS[kind].spec)
    return found


def finder_class(kind: str) -> Any:
    return resolve_name(KINDS[kind].finder)


def kind_of(table: Mapping[str, Any]) -> str:
    """The kind that a `[[sources]]` table describes. Raises ValueError if it describes none, or several."""
    # A key in the wrong letter case still selects its kind, whose validation then names the mistake.
    values = {key.lower(): str(value).strip() for key, value in table.items()}
    rows = {name: row for name, row in KINDS.items() if row.key in values and values[row.key].startswith(row.prefix)}
    if len({row.key for row in rows.values()}) != 1:
        keys = dict.fromkeys(f"`{row.key}`" for row in KINDS.values() if row.key)
        raise ValueError(f"needs either {' or '.join(keys)}")
    return max(rows, key=lambda name: len(rows[name].prefix))
