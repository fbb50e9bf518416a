"""The addresses of a tree's pages."""

import posixpath
import re
from collections.abc import Container
from urllib.parse import quote, unquote

from docshelf_core.digests import digest
from docshelf_core.formats.table import suffix_of
from docshelf_core.sources.addresses import LONGEST_PRINTED, page_key
from docshelf_core.sources.base import Routes

TWIN_MARK = "~"  # It follows the whole name of a file whose usual address another file has.
SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)


def page_path(path: str) -> str:
    """A file's path without its suffix. A folder's index file stands for the folder."""
    suffix = suffix_of(path)
    if not suffix:
        return path
    stem = path[: -len(suffix)]
    if posixpath.basename(stem).lower() == "index":
        return stem[: -len("index")]
    return stem


def address_of(root: str, path: str) -> str:
    """The address of a file, or of a path that already lacks its suffix."""
    address = root + quote(page_path(path), errors="replace")
    if len(address) > LONGEST_PRINTED:
        return root + digest(page_key(address))
    return address


def locate_in_tree(root: str, reference: str, routes: Routes) -> list[str]:
    """`Source.locate` for a source whose pages and routes come from a `FileTree` with this root."""
    path = path_in_tree(root, reference)
    return [] if path is None else addresses_for(root, [path], routes.get("twins", ()))


def path_in_tree(root: str, reference: str) -> str | None:
    """The path that an address or a bare path names. None if it lies outside the tree."""
    path = reference.strip().replace("\\", "/")
    if (path.lower() + "/").startswith(root.lower()):
        path = path[len(root) :]
    elif SCHEME.match(path):
        return None
    path = posixpath.normpath(unquote(path).lstrip("/"))
    if path.partition("/")[0] == "..":
        return None
    return "" if path == "." else path


def addresses_for(root: str, paths: list[str], twins: Container[str]) -> list[str]:
    """The addresses that these paths may have, best first."""
    twin_addresses = [address_of(root, path + TWIN_MARK) for path in paths if path in twins]
    usual = [address_of(root, path) for path in paths]
    # What looks like a suffix may be part of a page's name, as in config.json.md.
    whole = [address_of(root, path + ".md") for path in paths if suffix_of(path)]
    return list(dict.fromkeys([*twin_addresses, *usual, *whole]))
