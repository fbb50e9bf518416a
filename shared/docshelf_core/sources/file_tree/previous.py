"""Taking the pages of unchanged files from the last pack, so that one edit does not cost a whole build."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from docshelf_core.sources.base import PackView, Page, Symbol
from docshelf_core.sources.file_tree.addresses import page_path
from docshelf_core.sources.file_tree.includes import any_has_changed
from docshelf_core.sources.file_tree.listing import DocumentFile, TreeBounds
from docshelf_core.sources.file_tree.references import FOLDER_PAGES, PageDirectory

INCLUDED_PREFIX = "/"  # In a snapshot's inputs, it comes before an included file's path from the boundary.
_MOST_NEW_NAMES = 20  # Looking for more of them in every page would cost as much as reading the pages again.


class FilePages(NamedTuple):
    """What one file gives, and what else that depends on."""

    pages: list[Page]  # Its own page, then any subpages. Their sections are set later.
    symbols: list[Symbol]
    included: Mapping[str, str]  # The state of each file that it looked for, by its path from the boundary.
    uses_labels: bool = False  # It asked for other pages' labels or titles.


def routes_of(results: Mapping[str, FilePages], directory: PageDirectory, labels: Mapping[str, str]) -> dict[str, Any]:
    """What a pack must keep for `PreviousBuild`, `locate` and a folder's watching."""
    return {
        "twins": directory.twins,
        "included": {path: dict(result.included) for path, result in results.items() if result.included},
        "subpages": {
            path: [page.info.url for page in result.pages[1:]] for path, result in results.items() if result.pages[1:]
        },
        "label_users": [path for path, result in results.items() if result.uses_labels],
        "labels": dict(labels),
    }


class PreviousBuild:
    """A pack of the same tree, compared with the tree as it is now."""

    def __init__(self, pack: PackView, files: list[DocumentFile], bounds: TreeBounds, directory: PageDirectory) -> None:
        self._pack, self._bounds, self._directory = pack, bounds, directory
        self._inputs, self._routes = pack.inputs, pack.routes
        edited = {file.path for file in files if self._inputs.get(file.path) != file.state}
        old_paths = {path for path in self._inputs if not path.startswith(INCLUDED_PREFIX)}
        added_or_gone = old_paths ^ directory.addresses.keys()
        old_labels = self._routes.get("labels", {})
        # The digests of the files' labels and titles that still hold.
        self.labels = {path: old_labels[path] for path in (old_labels.keys() & directory.addresses.keys()) - edited}
        self._outdated = set(edited)
        self._label_users = set(self._routes.get("label_users", ()))
        if old_labels and (added_or_gone or any(directory.label_digest(path) != old_labels[path] for path in edited)):
            self._outdated |= self._label_users
        self._new_names = {_word_in_links(path) for path in added_or_gone}
        if len(self._new_names) > _MOST_NEW_NAMES or directory.twins != self._routes.get("twins"):
            self._new_names = {""}  # Every text holds it.
        self._symbols: defaultdict[str, list[Symbol]] = defaultdict(list)
        for symbol in pack.symbols:
            self._symbols[symbol.page].append(symbol)

    def unchanged(self, path: str) -> FilePages | None:
        """A file's pages from the pack, or None if reading it might now give others."""
        included = self._routes.get("included", {}).get(path, {})
        if path in self._outdated or any_has_changed(self._bounds, included):
            return None
        pages = []
        for address in (self._directory.addresses[path], *self._routes.get("subpages", {}).get(path, ())):
            number = self._pack.find(address)
            if number is None:
                return None
            page = Page(self._pack.info(number), self._pack.document(number))
            text = page.document.text.lower() if self._new_names else ""
            if any(name in text for name in self._new_names):
                return None
            pages.append(page)
        symbols = [symbol for page in pages for symbol in self._symbols.get(page.info.url, ())]
        return FilePages(pages, symbols, included, path in self._label_users)


def _word_in_links(path: str) -> str:
    """A word that every link to a file holds, however it is spelled. Empty if there is none, as for an index file."""
    name = posixpath.basename(page_path(path)).lower()
    if name in FOLDER_PAGES:
        return ""
    return max(re.findall(r"[a-z]+", name), key=len, default="")
