"""Reading a tree of files into pages."""

import posixpath
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from docshelf_core.errors import SourceError, one_line
from docshelf_core.formats.base import Conversion, UnreadableFile
from docshelf_core.job import Job
from docshelf_core.sources.addresses import LONGEST_PRINTED
from docshelf_core.sources.base import ABSENT, Missing, PackView, Page, PageInfo, Snapshot, Symbol
from docshelf_core.sources.file_tree.addresses import address_of, page_path
from docshelf_core.sources.file_tree.includes import was_included
from docshelf_core.sources.file_tree.listing import DocumentFile, FileListing, TreeBounds, list_files
from docshelf_core.sources.file_tree.previous import INCLUDED_PREFIX, FilePages, PreviousBuild, routes_of
from docshelf_core.sources.file_tree.references import PageDirectory, PageSurroundings
from docshelf_core.sources.problems import summary
from docshelf_core.sources.sections import name_from_slug, section_of


class FileTree:
    """The documents in a folder on disk, or one document.

        tree = FileTree(checkout / "docs", "git://handbook/", boundary=checkout)
        snapshot = tree.snapshot(job)

    `root` starts every address. Includes may reach any file under `boundary` that is neither hidden nor ignored.
    `exclude` has patterns as in a `.gitignore` of the served folder. The `.gitignore` files count from `ignore_top`
    down, which is the boundary unless it is given.
    """

    def __init__(
        self,
        served: Path,
        root: str,
        boundary: Path | None = None,
        exclude: Sequence[str] = (),
        ignore_top: Path | None = None,
    ) -> None:
        served = served.resolve()
        boundary = boundary.resolve() if boundary else served
        if boundary.is_file():
            boundary = boundary.parent
        if not served.is_relative_to(boundary):
            raise SourceError(f"{one_line(served.name)} is a link that leads out of its project", "file")
        self.root = root
        self.bounds = TreeBounds(served, boundary, tuple(exclude), ignore_top or boundary)

    def listing(self) -> FileListing:
        """Walk the tree. Raises SourceError if it cannot be read, or is past a limit."""
        return list_files(self.bounds)

    def directory(self, listing: FileListing) -> PageDirectory:
        return PageDirectory(self.root, self.bounds, listing.in_reading_order())

    def snapshot(self, job: Job, pack: PackView | None = None) -> Snapshot:
        """All pages, in a list that may be empty, so the files may be deleted afterwards.

        With an earlier pack of the same tree, only the files that may have changed are read.
        """
        checked_at, listing = time.time(), self.listing()
        directory = self.directory(listing)
        previous = PreviousBuild(pack, listing.files, self.bounds, directory) if pack else None
        results: dict[str, FilePages] = {}
        failures: dict[str, SourceError] = {}
        for done, file in enumerate(directory.files.values()):
            job.check()
            job.progress(done, len(listing.files), f"Reading {self.root}")
            try:
                results[file.path] = (previous and previous.unchanged(file.path)) or self.read(file, directory)
            except SourceError as error:
                failures[directory.addresses[file.path]] = error
        labels = {}
        if any(result.uses_labels for result in results.values()):
            known = previous.labels if previous else {}
            labels = {path: known.get(path) or directory.label_digest(path) for path in directory.addresses}
        inputs = {file.path: file.state for file in listing.files}
        for result in results.values():
            inputs |= {INCLUDED_PREFIX + path: state for path, state in result.included.items()}
        shown = self._without_partials(results, inputs)
        return Snapshot(
            inputs,
            self._with_sections(shown),
            checked_at,
            missing=self._missing(listing, failures),
            symbols=[symbol for result in shown.values() for symbol in result.symbols],
            routes=routes_of(results, directory, labels),
        )

    def read(self, file: DocumentFile, directory: PageDirectory) -> FilePages:
        """One file, apart from the rest. Raises SourceError if it cannot be read."""
        surroundings = PageSurroundings(file.path, directory)
        try:
            file.format.check_size(file.size)
            conversion = file.format.convert((directory.folder / file.path).read_bytes(), surroundings)
        except OSError as error:
            raise SourceError(f"{one_line(file.path)}: {error.strerror}", "file") from None
        except UnreadableFile as error:
            raise SourceError(f"{one_line(file.path)} {error}", "file") from None
        if conversion is None:
            return FilePages([], [], {})
        address = directory.addresses[file.path]
        symbols = []
        for name in conversion.names:
            page = surroundings.subpage_address(name.subpage) if name.subpage else address
            symbols.append(Symbol(name.name, page, name.anchor, name.kind, name.signature, name.aliases))
        pages = self._pages(file, address, conversion, surroundings)
        return FilePages(pages, symbols, surroundings.includes.states, surroundings.uses_labels)

    def _pages(
        self, file: DocumentFile, address: str, conversion: Conversion, surroundings: PageSurroundings
    ) -> list[Page]:
        from docshelf_core.formats.markdown.article import read_file

        texts = {address: conversion.markdown}
        texts |= {surroundings.subpage_address(name): text for name, text in conversion.subpages.items()}
        pages = []
        for url, markdown in texts.items():
            article = read_file(markdown, surroundings.link)
            path = quote("/" + file.path, errors="replace")
            if url != address or len(path) > LONGEST_PRINTED:
                path = url[len(self.root) - 1 :]
            title = article.title or self._title_from_name(file.path)
            pages.append(Page(PageInfo(url, path, title, article.description, date=article.date), article.document))
        return pages

    def _title_from_name(self, path: str) -> str:
        """An index file is named after its folder. An identifier, such as setTarget, keeps its spelling."""
        folder, name = posixpath.split(page_path(path.encode(errors="replace").decode()))
        if name in {"", "_index"}:
            name = posixpath.basename(folder) or "index"
        if name[:1].islower() and not name.islower():
            return name
        return name_from_slug(name)

    def _without_partials(self, results: dict[str, FilePages], inputs: Mapping[str, str]) -> dict[str, FilePages]:
        """An included file whose name or folder starts with an underscore is only a part of other pages."""
        prefix = self.bounds.folder.relative_to(self.bounds.boundary)
        shown = {}
        for path, result in results.items():
            state = inputs.get(INCLUDED_PREFIX + (prefix / path).as_posix(), ABSENT)
            is_partial = "/_" in f"/{path}" and was_included(state)
            if result.pages and not is_partial:
                shown[path] = result
        return shown

    def _with_sections(self, results: Mapping[str, FilePages]) -> list[Page]:
        titles: dict[str, str] = {}
        for path, result in results.items():
            titles.setdefault(page_path(path).removesuffix("/_index").rstrip("/"), result.pages[0].info.title)
        pages = []
        for path, result in results.items():
            folders = path.encode(errors="replace").decode().split("/")[:-1]
            for position, (info, document) in enumerate(result.pages):
                above = page_path(path).rstrip("/").split("/") if position else folders
                pages.append(Page(info._replace(section=section_of(above, titles)), document))
        return pages

    def _missing(self, listing: FileListing, failures: dict[str, SourceError]) -> list[Missing]:
        headline = f"Read {len(listing.files) - len(failures)} of {len(listing.files)} files"
        closed = {address_of(self.root, path): SourceError(why, "file") for path, why in listing.closed_folders.items()}
        failures = closed | failures
        missing = [
            each._replace(addresses=tuple(failures)) for each in summary("files", [*failures.values()], headline)
        ]
        if listing.unread_suffixes:
            counts = ", ".join(f"{count} {suffix}" for suffix, count in listing.unread_suffixes.most_common())
            missing.append(Missing("files", f"Left out files in formats that cannot be read: {counts}", "file"))
        return missing
