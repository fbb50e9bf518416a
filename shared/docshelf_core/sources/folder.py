"""A local folder of documents, or a single file."""

import hashlib
import os
import re
import shutil
import time
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar
from urllib.parse import unquote

from pydantic import AfterValidator, BeforeValidator, ValidationInfo, model_validator

from docshelf_core.digests import digest
from docshelf_core.errors import SourceError, one_line
from docshelf_core.formats.table import SUFFIXES, format_of, suffix_of
from docshelf_core.job import Job
from docshelf_core.options import OneOrMany
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import LivePage, PackView, Page, PageInfo, Routes, Snapshot, Source
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.file_tree.addresses import addresses_for, path_in_tree
from docshelf_core.sources.file_tree.ignoring import invalid_patterns
from docshelf_core.sources.file_tree.includes import any_has_changed, was_included
from docshelf_core.sources.file_tree.listing import current_state
from docshelf_core.sources.file_tree.tree import FileTree
from docshelf_core.sources.spec import ConfiguredSpec, Reach, as_id

SEAL = ".docshelf-seal"  # A deployed copy's file times mean nothing, so this file holds a hash of its contents.
_SHORT_WALK_SECONDS = 0.002
_SITE_KEYS = {"full_text_url", "allow_hosts", "headers_from_env", "fold_case"}
_PACKAGE_FILES = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "mkdocs.yml", "book.toml")


def _folder(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str):
        return value
    if "://" in value:
        raise ValueError("must be a folder; an address goes in `url`")
    if not value.strip() or re.search(r"[\x00-\x1f]", value):
        raise ValueError("must name a folder; write it with / between its parts")
    return _from_start(value, info).resolve()


def _from_start(path: str, info: ValidationInfo) -> Path:
    # These functions of os.path never raise, while pathlib's do for an unknown user.
    return Path(os.path.abspath(Path(info.context or "", os.path.expanduser(path.strip()))))  # noqa: PTH100, PTH111


def _valid_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    for pattern in invalid_patterns(patterns):
        raise ValueError(f'"{one_line(pattern)}" is not a pattern as in .gitignore')
    return patterns


Exclude = Annotated[tuple[str, ...], OneOrMany, AfterValidator(_valid_patterns)]


class FolderSpec(ConfiguredSpec):
    """A `[[sources]]` table with a path on this machine."""

    kind: ClassVar[str] = "folder"

    path: Annotated[Path, BeforeValidator(_folder)]
    exclude: Exclude = ()

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_path(cls, table: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        # Version 1 of the file allows a site's keys on a folder, where they have no effect.
        own = {key: value for key, value in table.items() if key not in _SITE_KEYS}
        path = _from_start(str(table.get("path", "")), info)
        is_document = suffix_of(path.name) and os.path.isfile(path)  # noqa: PTH113
        return {"id": as_id(path.stem if is_document else path.name)} | own

    def reach(self) -> Reach:
        return Reach(paths=(self.path,))

    def open(self, context: SourceContext) -> Source:
        return FolderSource(self, context.project)


class FolderSource(Source):
    """The documents in a local folder. An edit shows in the next call."""

    is_watched = True

    def __init__(self, spec: FolderSpec, project: Path | None = None) -> None:
        self.spec, self.id, self.name = spec, spec.id, spec.name or spec.id
        self._path = spec.path.resolve()
        self.location = str(self._path)
        self.root = f"folder://{self.id}/"
        boundary = _include_boundary(self._path, project and project.resolve())
        repository = _nearest_with(self._path, (".git", SEAL)) or boundary
        self.tree = FileTree(self._path, self.root, boundary, spec.exclude, min(boundary, repository))
        self.history_key = f"{self.root}{self._path}"
        self.key = f"{self.history_key}#{digest((str(boundary), spec.exclude, self.name))}"
        self._fingerprint = ""
        self._fingerprint_time = self._reuse_until = 0.0

    def fingerprint(self) -> str:
        if time.monotonic() >= self._reuse_until:
            started_at, cpu_before = time.time(), time.thread_time()
            self._fingerprint, self._fingerprint_time = self._seal or self._walk_digest(), started_at
            cost = time.thread_time() - cpu_before
            self._reuse_until = time.monotonic() + _reuse_seconds(cost)
        return self._fingerprint

    def fingerprint_time(self) -> float:
        return self._fingerprint_time

    def has_changed(self, pack: PackView) -> bool:
        """Whether an included file has changed. Only a build finds those, so the fingerprint lacks them."""
        states: dict[str, str] = {}
        for own in pack.routes.get("included", {}).values():
            states |= own
        return not self._seal and any_has_changed(self.tree.bounds, states)

    def collect(self, job: Job) -> Snapshot:
        return self._finished(self.tree.snapshot(job))

    def recollect(self, previous: PackView, job: Job) -> Snapshot:
        return self._finished(self.tree.snapshot(job, None if self._seal else previous))

    def _finished(self, snapshot: Snapshot) -> Snapshot:
        if not snapshot.pages:
            raise self._nothing_to_read(snapshot)
        snapshot.title = self.name
        if self._seal:
            snapshot.inputs = {SEAL: self._seal}
        return snapshot

    def locate(self, reference: str, routes: Routes) -> list[str]:
        folder = self.tree.bounds.folder
        path = path_in_tree(self.root, reference.strip().replace("\\", "/").removeprefix(folder.as_posix() + "/"))
        if path is None:
            return []
        # People also write the path from the folder's parent: docs/setup.md.
        paths = list(dict.fromkeys([path, path.removeprefix(folder.name + "/")]))
        twins = routes.get("twins")
        if twins is None:  # Until there is a pack, any file may be one.
            twins = [each for each in paths if suffix_of(each) and os.path.isfile(folder / each)]  # noqa: PTH113
        return addresses_for(self.root, paths, twins)

    def live(self, address: str, pack: PackView | None, job: Job) -> LivePage | None:
        """A page as its file is now, however old the fingerprint is."""
        if self._seal or pack is None:
            return None
        checked_at, number = time.time(), pack.find(address)
        if number is not None:
            info = pack.info(number)
            path = _file_of(info, pack)
            if path and self._is_unchanged(path, pack):
                return LivePage(Page(info, pack.document(number)), checked_at)
            page = self._read_again(path, address) if path else None
            if page:
                self._reuse_until = 0
                page = page._replace(info=page.info._replace(section=info.section))
                return LivePage(page, checked_at, outdates_pack=True)
        self._reuse_until = 0  # The file may be new or gone, which the next fingerprint will show.
        return None

    def copy_to(self, target: Path) -> Path:
        """Copy the documents and what they include into an empty folder. Returns the path to configure for the copy."""
        bounds = self.tree.bounds
        snapshot = self.collect(Job.lasting(3600, 0))
        served = {page.info.url for page in snapshot.pages}
        addresses = self.tree.directory(self.tree.listing()).addresses
        files = {bounds.folder / path for path, address in addresses.items() if address in served}
        for states in snapshot.routes["included"].values():
            files.update(bounds.boundary / path for path, state in states.items() if was_included(state))
        top = Path(os.path.commonpath([bounds.folder, *files]))
        copy, contents = target / top.name, hashlib.sha256()
        for file in sorted(files):
            path = file.relative_to(top).as_posix()
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy / path)
            contents.update(repr((path, file.read_bytes())).encode())
        (copy / SEAL).write_text(contents.hexdigest())
        return copy / self._path.relative_to(top)

    @cached_property
    def _seal(self) -> str:
        seal = self.tree.bounds.boundary / SEAL
        try:
            return digest(seal.read_bytes()) if seal.is_file() and not seal.is_symlink() else ""
        except OSError:
            return ""

    def _walk_digest(self) -> str:
        try:
            listing = self.tree.listing()
        except SourceError as error:
            return digest(str(error))  # No pack has this fingerprint, so `collect` is called and says why.
        states = sorted(f"{file.path}:{file.state}" for file in listing.files)
        return digest((states, sorted(listing.unread_suffixes.items()), sorted(listing.closed_folders)))

    def _is_unchanged(self, path: str, pack: PackView) -> bool:
        bounds = self.tree.bounds
        file = bounds.folder / path
        if current_state(str(file)) != pack.inputs[path] or not bounds.allows(file):
            return False
        return not any_has_changed(bounds, pack.routes.get("included", {}).get(path, {}))

    def _read_again(self, path: str, address: str) -> Page | None:
        directory = self.tree.directory(self.tree.listing())
        if path not in directory.files:
            return None
        pages = self.tree.read(directory.files[path], directory).pages
        return next((page for page in pages if page_key(page.info.url) == page_key(address)), None)

    def _nothing_to_read(self, snapshot: Snapshot) -> SourceError:
        reasons = "".join(f". {each.reason}" for each in snapshot.missing)
        if not self._path.is_file():
            return SourceError(
                f"The folder {self._path} has no .md or other documents that can be read{reasons}", "file"
            )
        if format_of(self._path.name) is None:
            return SourceError(f"Cannot read {self._path}: its suffix is not one of {', '.join(SUFFIXES)}", "file")
        return SourceError(f"The file {self._path} is not a document that can be read{reasons}", "file")


def _reuse_seconds(cost: float) -> float:
    """How long a fingerprint is reused, so that walking a large folder takes only a small share of a server's time."""
    if cost < _SHORT_WALK_SECONDS:
        return 0
    return min(20 * cost, max(0.5, 5 * cost))


def _file_of(info: PageInfo, pack: PackView) -> str | None:
    """The file that a page came from."""
    path = unquote(info.path[1:])
    if path in pack.inputs:
        return path
    return next((file for file, addresses in pack.routes.get("subpages", {}).items() if info.url in addresses), None)


def _include_boundary(path: Path, project: Path | None) -> Path:
    """The repository or project that a folder is in, whichever is nearer; else its package; else the folder."""
    around = [_nearest_with(path, (".git", SEAL))]
    if project and path.is_relative_to(project) and not _holds_home(project):
        around.append(project)
    return max(filter(None, around), default=None) or _nearest_with(path, _PACKAGE_FILES) or path


def _nearest_with(path: Path, names: tuple[str, ...]) -> Path | None:
    for folder in (path, *path.parents):
        if _holds_home(folder):
            break
        if any(os.path.lexists(folder / name) for name in names):
            return folder
    return None


def _holds_home(folder: Path) -> bool:
    """The home folder is nobody's project, even where it is a repository of settings."""
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)  # noqa: PTH111
