"""A local folder of Markdown files."""

import os
import posixpath
import re
import stat
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, ValidationInfo, model_validator

from docshelf_core.errors import SourceError, one_line
from docshelf_core.job import Job
from docshelf_core.sources.addresses import LONGEST_PRINTED, MARKDOWN_SUFFIXES, page_key, web_url
from docshelf_core.sources.base import Page, PageInfo, Routes, Snapshot, Source, digest
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.problems import summary
from docshelf_core.sources.sections import name_from_slug, section_of
from docshelf_core.sources.spec import ConfiguredSpec, Reach, as_id

SEAL = ".docshelf-seal"  # in a deployed copy, whose file times mean nothing: a hash of its contents
MAX_FILES = 20_000
MAX_ENTRIES = 500_000  # files and folders of any kind
MAX_FILE_BYTES = 10_000_000
MAX_TOTAL_BYTES = 200_000_000
_REST_PER_WALK = 20  # a stamp is reused for this many times what it cost
_SHORT_WALK_SECONDS = 0.002  # a cheaper one is never reused
_TWIN = "~"  # after the whole name of a file whose usual address is taken
_SITE_KEYS = {"full_text_url", "allow_hosts", "headers_from_env", "fold_case"}
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)


class _File(NamedTuple):
    path: str  # inside the folder, with forward slashes
    size: int
    changed: tuple[int, int]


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


class FolderSpec(ConfiguredSpec):
    """A `[[sources]]` table with a path on this machine."""

    kind: ClassVar[str] = "folder"

    path: Annotated[Path, BeforeValidator(_folder)]

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_folder(cls, table: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        # Version 1 of the file allows a site's keys on a folder, where they have no effect.
        own = {key: value for key, value in table.items() if key not in _SITE_KEYS}
        return {"id": as_id(_from_start(str(table.get("path", "")), info).name)} | own

    def reach(self) -> Reach:
        return Reach(paths=(self.path,))

    def open(self, context: SourceContext) -> Source:
        return FolderSource(self)


class FolderSource(Source):
    """The documents in a local folder. An edit shows in the next call."""

    is_watched = True

    def __init__(self, spec: FolderSpec) -> None:
        self.spec, self.id, self.name = spec, spec.id, spec.name or spec.id
        self._folder = spec.path.resolve()
        self.location = str(self._folder)
        self.root = f"folder://{self.id}/"
        self.key = f"{self.root}{self._folder}"
        self._fingerprint, self._fingerprint_until = "", 0.0

    def fingerprint(self) -> str:
        if time.monotonic() >= self._fingerprint_until:
            began = time.thread_time()
            try:
                self._fingerprint = self._seal() or digest(self.files())
            except SourceError as error:
                self._fingerprint = digest(str(error))  # no pack has this stamp, so `gather` is called and says why
            cost = time.thread_time() - began
            self._fingerprint_until = time.monotonic() + (cost * _REST_PER_WALK if cost > _SHORT_WALK_SECONDS else 0)
        return self._fingerprint

    def fingerprint_time(self) -> float:
        return time.time()

    def collect(self, job: Job) -> Snapshot:
        failures: list[SourceError] = []
        checked_at, files = time.time(), self.files(failures)
        if not files:
            raise SourceError(f"The folder {self._folder} has no .md, .mdx or .markdown files", "file")
        pages: dict[str, Page] = {}
        for done, file in enumerate(files):
            job.check()
            job.progress(done, len(files), f"Reading {self.id}")
            try:
                page = self._page(file)
            except SourceError as error:
                failures.append(error)
                continue
            if page_key(page.info.url) in pages:  # guide.md beside guide.mdx or guide/index.md
                page = page._replace(info=page.info._replace(url=self._address(file.path + _TWIN)))
            pages[page_key(page.info.url)] = page
        titles = {key.partition("/")[2]: page.info.title for key, page in pages.items()}
        placed = []
        for info, document in pages.values():
            section, path = section_of(info.path.split("/")[1:-1], titles), quote(info.path)
            path = path if len(path) <= LONGEST_PRINTED else info.url[len(self.root) - 1 :]
            placed.append(Page(info._replace(section=section, path=path), document))
        problems = summary("files", failures, f"Read {len(pages)} of {len(files)} files")
        return Snapshot({self.key: self._seal() or digest(files)}, placed, checked_at, self.name, problems)

    def locate(self, reference: str, routes: Routes) -> list[str]:
        path = reference.strip().replace("\\", "/")
        if path.lower().startswith(self.root):
            path = path[len(self.root) :]
        elif path.startswith(folder := self._folder.as_posix() + "/"):
            path = path[len(folder) :]
        elif _SCHEME.match(path):
            return []
        path = posixpath.normpath(unquote(path).lstrip("/"))
        if path.partition("/")[0] == "..":
            return []
        # People also write the path from the folder's parent: docs/setup.md.
        paths = dict.fromkeys([path, path.removeprefix(self._folder.name + "/")])
        twins = [each + _TWIN for each in paths if self._is_file(each)]
        return [self._address("" if each == "." else each) for each in (*twins, *paths)]

    def _is_file(self, path: str) -> bool:
        try:
            file = self._folder / path
            return path.lower().endswith(MARKDOWN_SUFFIXES) and file.is_file() and file.resolve() == file
        except OSError:  # such as a name that is too long
            return False

    def _address(self, path: str) -> str:
        address = web_url(self.root + quote(path, errors="replace"))
        return address if len(address) <= LONGEST_PRINTED else self.root + digest(page_key(address))

    def _page(self, file: _File) -> Page:
        from docshelf_core.formats.markdown.article import read_file

        name = one_line(file.path)
        if file.size > MAX_FILE_BYTES:
            raise SourceError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB", "file")
        try:
            text = (self._folder / file.path).read_text(encoding="utf-8-sig")
        except OSError as error:
            raise SourceError(f"{name}: {error.strerror}", "file") from None
        except UnicodeDecodeError:
            raise SourceError(f"{name} is not UTF-8; save it as UTF-8", "file") from None
        path = "/" + file.path.encode(errors="replace").decode()
        article = read_file(text, partial(self._link, posixpath.dirname(path)))
        title = article.title or name_from_slug(Path(path).stem)
        info = PageInfo(self._address(path[1:]), path, title, article.description, date=article.date)
        return Page(info, article.document)

    def _link(self, folder: str, target: str) -> str:
        """A link to another file of the folder becomes that page's address."""
        path, mark, anchor = target.partition("#")
        if _SCHEME.match(path) or not path.lower().endswith(MARKDOWN_SUFFIXES):
            return target
        path = posixpath.normpath(posixpath.join(folder, unquote(path)).lstrip("/"))
        return target if path.startswith("../") else self._address(path) + mark + anchor

    def _seal(self) -> str:
        seal = self._folder / SEAL
        try:
            return digest(seal.read_bytes()) if stat.S_ISREG(seal.lstat().st_mode) else ""
        except OSError:
            return ""

    def files(self, failures: list[SourceError] | None = None) -> list[_File]:
        """The Markdown files, in order. Subfolders that cannot be read are added to `failures`."""
        files: list[_File] = []
        for seen, (path, entry) in enumerate(self._entries([] if failures is None else failures)):
            if seen >= MAX_ENTRIES or len(files) > MAX_FILES:
                raise self._too_large(f"{MAX_FILES:,} Markdown files or {MAX_ENTRIES:,} entries")
            if path.lower().endswith(MARKDOWN_SUFFIXES) and (status := self._status(entry)):
                files.append(_File(path, status.st_size, (status.st_mtime_ns, status.st_ctime_ns)))
        if sum(file.size for file in files if file.size <= MAX_FILE_BYTES) > MAX_TOTAL_BYTES:
            raise self._too_large(f"{MAX_TOTAL_BYTES // 10**6} MB of Markdown")
        return sorted(files, key=lambda file: (file.path.rpartition(".")[0].removesuffix("index").split("/"), file))

    def _entries(self, failures: list[SourceError]) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Links to folders are not followed: what is inside is met anyway, and the rest is out of bounds."""
        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            try:
                with os.scandir(self._folder / prefix) as entries:
                    for entry in entries:
                        if entry.name.startswith(".") or entry.name == "node_modules":
                            continue
                        if entry.is_dir(follow_symlinks=False):
                            waiting.append(f"{prefix}{entry.name}/")
                        yield prefix + entry.name, entry
            except OSError as error:
                failures.append(
                    SourceError(f"Cannot read the folder {self._folder / prefix}: {error.strerror}", "file")
                )
                if not prefix:
                    raise failures[-1] from None

    def _status(self, entry: os.DirEntry[str]) -> os.stat_result | None:
        """None unless it is a regular file, or a link to a Markdown file inside the folder."""
        try:
            if entry.is_symlink():
                real = Path(os.path.realpath(entry))
                if not (real.is_relative_to(self._folder) and real.name.lower().endswith(MARKDOWN_SUFFIXES)):
                    return None
            status = entry.stat()
        except OSError:
            return None
        return status if stat.S_ISREG(status.st_mode) else None

    def _too_large(self, limit: str) -> SourceError:
        return SourceError(f"The folder {self._folder} has more than {limit}; choose a smaller one", "file")
