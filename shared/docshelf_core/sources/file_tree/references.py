"""How a page reaches the rest of its tree: links, labels and includes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

from docshelf_core.digests import digest
from docshelf_core.formats.base import IncludedFile, Link, Surroundings, UnreadableFile, decode
from docshelf_core.formats.labels import Label, first_title, labels_in
from docshelf_core.formats.table import suffix_of
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.file_tree.addresses import SCHEME, TWIN_MARK, address_of, page_path
from docshelf_core.sources.file_tree.includes import PageIncludes, TreeIncludes
from docshelf_core.sources.file_tree.listing import DocumentFile, TreeBounds

FOLDER_PAGES = ("readme", "_index")  # Where a folder has no index file, a link to it means one of these.
_ORDER_PREFIX = re.compile(r"(?<![^/])\d{1,3}[-_.](?=[^/\d])")
_LABEL_NAME = re.compile(r"[\w-]++")  # In MyST, a link may name a label.


class PageDirectory:
    """The address of each of a tree's files, and the ways in which pages name each other."""

    def __init__(self, root: str, bounds: TreeBounds, files: Sequence[DocumentFile]) -> None:
        self.folder = bounds.folder
        self.includes = TreeIncludes(bounds)
        self.files = {file.path: file for file in files}
        self.addresses: dict[str, str] = {}
        self.twins: list[str] = []  # The files whose usual address is taken, as guide.mdx is beside guide.md.
        self.page_keys: set[str] = set()
        for file in files:
            address = address_of(root, file.path)
            if page_key(address) in self.page_keys:
                address = address_of(root, file.path + TWIN_MARK)
                self.twins.append(file.path)
            self.page_keys.add(page_key(address))
            self.addresses[file.path] = address
        self._marks: dict[str, tuple[str, list[Label]]] = {}

    def file_at(self, path: str) -> str | None:
        """The file that a path names, with any suffix or none."""
        if path in self.addresses:
            return path
        spellings = self._spellings
        for name in (path, page_path(path).rstrip("/")):
            found = spellings.get(name) or spellings.get(name.lower())
            if found:
                return found
        return None

    def file_named(self, name: str) -> str | None:
        """The file nearest the top whose path ends with a name, as in a wiki."""
        return self._endings.get(page_path(name).lower().replace(" ", "-"))

    def title_of(self, path: str) -> str:
        return self._marks_in(path)[0]

    def label_digest(self, path: str) -> str:
        """It changes with a file's title and labels, which are all that other pages show of it."""
        return digest(self._marks_in(path))

    @cached_property
    def labels(self) -> dict[str, tuple[str, Label]]:
        """Each Sphinx label with its file. The files are read for them only when a page refers to one."""
        labels: dict[str, tuple[str, Label]] = {}
        for file in self.files.values():
            for label in self._marks_in(file.path)[1]:
                labels.setdefault(label.name, (file.path, label))
        return labels

    @cached_property
    def _spellings(self) -> dict[str, str]:
        pages = {path: page_path(path).rstrip("/") for path in self.addresses}
        spellings = {name: path for path, name in reversed(pages.items())}
        for path, name in pages.items():
            # Site generators drop the numbers that put files in order, and many write addresses in lower case.
            spellings.setdefault(name.lower(), path)
            spellings.setdefault(_ORDER_PREFIX.sub("", name.lower()), path)
            if posixpath.basename(name).lower() in FOLDER_PAGES:
                spellings.setdefault(posixpath.dirname(name), path)
        return spellings

    @cached_property
    def _endings(self) -> dict[str, str]:
        endings: dict[str, str] = {}
        for path in sorted(self.addresses, key=lambda path: path.count("/")):
            parts = page_path(path).rstrip("/").lower().replace(" ", "-").split("/")
            for first in range(len(parts)):
                endings.setdefault("/".join(parts[first:]), path)
        return endings

    def _marks_in(self, path: str) -> tuple[str, list[Label]]:
        """A file's title and labels."""
        if path not in self._marks:
            file, text = self.files[path], ""
            if file.format.has_labels and file.size <= file.format.max_bytes:
                with suppress(OSError, UnreadableFile):
                    text = decode((self.folder / path).read_bytes())
            self._marks[path] = first_title(text), list(labels_in(text))
        return self._marks[path]


class PageSurroundings(Surroundings):
    """The tree as one page sees it."""

    has_files = True

    def __init__(self, path: str, directory: PageDirectory) -> None:
        self.includes = PageIncludes(directory.includes)
        self.uses_labels = False
        self._path, self._directory = path, directory

    def link(self, target: str) -> str:
        """A link to another page of the tree becomes that page's address."""
        written, mark, anchor = target.partition("#")
        if not written or SCHEME.match(written):
            return target
        file = self._linked_file(unquote(written.partition("?")[0]))
        if file:
            return self._directory.addresses[file] + mark + anchor
        label = self.label_named(written) if _LABEL_NAME.fullmatch(target) else None
        return label.address if label else target

    def page_named(self, name: str) -> Link | None:
        self.uses_labels = True
        file = self._linked_file(name) or self._directory.file_named(name)
        return Link(self._directory.addresses[file], self._directory.title_of(file)) if file else None

    def label_named(self, name: str) -> Link | None:
        self.uses_labels = True
        found = self._directory.labels.get(" ".join(name.lower().split()))
        if found is None:
            return None
        file, label = found
        page = "" if file == self._path else self._directory.addresses[file]
        return Link(f"{page}#{quote(label.anchor)}", label.title)

    def subpage_address(self, name: str) -> str:
        address = f"{self._directory.addresses[self._path].rstrip('/')}/{quote(name)}"
        return address + TWIN_MARK if page_key(address) in self._directory.page_keys else address

    def include(self, target: str, beside: str = "") -> IncludedFile | None:
        return self.includes.read(target, Path(beside) if beside else self._directory.folder / self._path)

    def _linked_file(self, path: str) -> str | None:
        for candidate in self._link_candidates(path):
            normal = posixpath.normpath(candidate)
            file = self._directory.file_at("" if normal == "." else normal)
            if file:
                return file
        return None

    def _link_candidates(self, path: str) -> Iterator[str]:
        folders = self._path.split("/")[:-1]
        if not path.startswith("/"):
            yield posixpath.join(*folders, path)
            if not suffix_of(path):  # On the built site, each page is a folder of its own.
                yield posixpath.join(page_path(self._path), path)
            yield path
            return
        # The site's root may be any folder above the page, or lie above the tree.
        parts = path.strip("/").split("/")
        for depth in range(len(folders) + 1):
            yield posixpath.join(*folders[:depth], *parts)
        for dropped in range(1, min(len(parts), 4)):
            if dropped == 1 or parts[dropped - 1] == self._directory.folder.name:
                yield posixpath.join(*parts[dropped:])
