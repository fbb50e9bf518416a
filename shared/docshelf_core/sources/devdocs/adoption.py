"""Reading the cache folder of devdocs-mcp, which is never written to."""

import os
import re
from contextlib import suppress
from pathlib import Path

from docshelf_core.errors import BadInput, SourceError
from docshelf_core.sources.devdocs.catalog import Docset, docset_from, load_json, parse_catalog, plain_attribution

_FILES = ("index.json", "db.json", "meta.json")
_FOOTER = re.compile(r'class=\\"_attribution-p\\">(.{1,1000}?)(?:<a [^<>]*_attribution-link|</p>)')


def usual_folder() -> Path:
    return Path(os.environ.get("DEVDOCS_CACHE_DIR") or "~/.cache/devdocs-mcp").expanduser()


def docset_folders(cache: Path) -> list[Path]:
    """An install that failed there leaves an empty folder, which is not one."""
    folders = sorted({file.parent for name in _FILES for file in cache.glob(f"*/{name}")})
    if not folders:
        raise BadInput(f"No devdocs-mcp docsets in {cache}; name its cache folder, which holds <slug>/db.json")
    return folders


def saved_catalog(cache: Path) -> dict[str, Docset]:
    with suppress(OSError, ValueError):
        return {docset.slug: docset for docset in parse_catalog((cache / "docs.json").read_bytes())}
    return {}


def describe(folder: Path, catalog: dict[str, Docset]) -> Docset:
    """Its meta.json has the release, but only the catalog or the pages have the alias and attribution."""
    if unusable := [name for name in _FILES if not ((folder / name).is_file() and os.access(folder / name, os.R_OK))]:
        raise SourceError(f"{folder.name}/{unusable[0]} is missing or cannot be read", "file")
    try:
        meta = load_json((folder / "meta.json").read_bytes())
    except ValueError as error:
        raise SourceError(f"{folder.name}/meta.json cannot be used: {error}", "file") from None
    if (docset := docset_from(meta)) is None:
        raise SourceError(f"{folder.name}/meta.json cannot be used: it has no valid slug", "file")
    listed = catalog.get(docset.slug, docset)
    return docset._replace(alias=listed.alias, attribution=listed.attribution or _attribution(folder / "db.json"))


def _attribution(db: Path) -> str:
    with db.open("rb") as file:
        footer = _FOOTER.search(file.read(4 << 20).decode(errors="replace"))
    with suppress(ValueError):
        return plain_attribution(load_json(f'"{footer[1]}"')) if footer else ""
    return ""
