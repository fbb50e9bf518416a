"""A package's prose: its README, the guides that it bundles, and the manual and changelog in its source archive."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from docshelf_core.errors import OutOfTime, SourceError
from docshelf_core.formats.base import UnreadableFile
from docshelf_core.formats.markdown.article import read_file
from docshelf_core.formats.table import format_of, suffix_of
from docshelf_core.job import Job
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import Page, PageInfo, Snapshot
from docshelf_core.sources.file_tree.previous import INCLUDED_PREFIX
from docshelf_core.sources.file_tree.tree import FileTree
from docshelf_core.sources.packages.ecosystem import PackageContents

_CHANGELOG = re.compile(r"change[-_]?log|changes|history|news|release[-_]?notes|releases?", re.IGNORECASE)
_ABOUT_THE_PROJECT = [
    f"{spelling}*"
    for name in ("license", "licence", "copying", "notice", "authors", "code_of_conduct", "contributing", "third")
    for spelling in (name.upper(), f"/{name}.")
]
_NOT_PROSE = ("*.html", "*.htm", "*.json", "*.yaml", "*.yml", "*.pdf", "*.ipynb")
_NOT_GUIDES = (*_NOT_PROSE, *_ABOUT_THE_PROJECT, "*.txt", "/SECURITY.md", "test/", "tests/", "templates/", "_vendor/")
_NOT_MANUAL = (*_NOT_PROSE[:-1], "_templates/", "_themes/", "_theme/", "_static/", "_build/", "requirements*")
_MANUAL_FOLDERS = ("docs", "doc", "documentation")
_NO_INCLUDE = re.compile(
    r".*\.(?:png|jpe?g|gif|svg|webp|ico|pdf|mp4|woff2?|ttf|eot|[mp]o|so|dll|whl|zip|gz|npy|npz|c|h|cpp|hpp|rs)",
    re.IGNORECASE,
)


@dataclass
class Guides:
    """Collects a package's prose as pages."""

    root: str
    job: Job
    pages: list[Page] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _keys: set[str] = field(default_factory=set)

    @property
    def has_guides(self) -> bool:
        """Whether there is more than a README and a changelog."""
        names = (Path(page.info.path).stem for page in self.pages)
        return any(not name.lower().startswith("readme") and not _CHANGELOG.fullmatch(name) for name in names)

    def add_bundled(self, contents: PackageContents) -> None:
        if contents.readme:
            self._add_text("README", contents.readme.encode(errors="replace"), contents.readme_suffix)
        names = [folder.name for folder in contents.guides]
        for position, folder in enumerate(contents.guides):
            name = folder.name if names.count(folder.name) == 1 else f"{folder.parent.name}-{folder.name}"
            is_whole_package = position == 0 and not contents.readme
            self._add_tree(
                folder, "" if is_whole_package else f"guides/{quote(name.lstrip('.'))}/", folder, _NOT_GUIDES
            )

    def add_source_archive(self, top: Path) -> None:
        """The manual and the changelog of an unpacked sdist."""
        manual = manual_folder(top)
        snapshot = self._add_tree(manual, "docs/", top, _NOT_MANUAL) if manual else None
        for file in sorted(top.iterdir()):
            is_in_manual = snapshot is not None and INCLUDED_PREFIX + file.name in snapshot.inputs
            if _is_changelog(file.name) and file.is_file() and not file.is_symlink() and not is_in_manual:
                suffix = ".md" if file.suffix.lower() == ".md" else ".rst"
                self._add_text(file.stem, file.read_bytes(), suffix)

    def _add_text(self, name: str, text: bytes, suffix: str) -> None:
        text_format = format_of(name + suffix) or format_of(f"{name}.md")
        assert text_format
        try:
            text_format.check_size(len(text))
            conversion = text_format.convert(text)
        except UnreadableFile as error:
            self.notes.append(f"Its {name} {error}.")
            return
        if conversion:
            article = read_file(conversion.markdown, lambda target: target)
            # A README's first heading is often a logo or a slogan, and a changelog's may be its latest version.
            title = name if name == "README" else "Changelog"
            self._add(
                Page(PageInfo(self.root + name, f"/{name}{suffix}", title, article.description), article.document)
            )

    def _add_tree(self, folder: Path, prefix: str, boundary: Path, exclude: tuple[str, ...]) -> Snapshot | None:
        try:
            snapshot = FileTree(folder, self.root + prefix, boundary, exclude).snapshot(self.job)
        except OutOfTime:
            raise
        except SourceError as error:
            self.notes.append(f"Some of its guides were left out: {error}.")
            return None
        for info, document in snapshot.pages:
            self._add(Page(info._replace(path=f"/{prefix}{info.path[1:]}"), document))
        return snapshot

    def _add(self, page: Page) -> None:
        if page_key(page.info.url) not in self._keys:
            self._keys.add(page_key(page.info.url))
            self.pages.append(page)


def is_wanted_from_source(path: str) -> bool:
    """Whether to unpack a file of an sdist. A manual may include examples and code from anywhere in it."""
    return "/." not in path and not _NO_INCLUDE.fullmatch(path)


def manual_folder(top: Path) -> Path | None:
    """Where a manual's pages start: beside Sphinx's `conf.py`, or in the English part of a translated one."""
    for name in _MANUAL_FOLDERS:
        folder = top / name
        if folder.is_dir():
            # Beside the manual there may be a smaller site, such as one of proposals.
            sites = [file.parent for file in (*folder.glob("conf.py"), *folder.glob("*/conf.py"))]
            sites.sort(key=lambda site: sum(1 for _ in site.rglob("*")), reverse=True)
            candidates = [folder / "en" / "docs", folder / "en", *sites, folder]
            return next(candidate for candidate in candidates if candidate.is_dir())
    return None


def _is_changelog(name: str) -> bool:
    stem = name.removesuffix(suffix_of(name)) if "." in name else name
    return bool(_CHANGELOG.fullmatch(stem.removesuffix(".txt")))
