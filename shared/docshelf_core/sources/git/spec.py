"""A Git repository, as `docshelf.toml` describes it."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, model_validator

from docshelf_core.fetch.access import origin_of
from docshelf_core.sources.folder import Exclude
from docshelf_core.sources.spec import ConfiguredSpec, Reach, SecretHeaders, as_id

if TYPE_CHECKING:
    from docshelf_core.sources.base import Source
    from docshelf_core.sources.context import SourceContext

PREFIX = "git+"
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|//|^[/.]|/$|/\.")


class GitAddress(NamedTuple):
    """The parts of `git+URL@REF#subdirectory=docs`."""

    repository: str  # a web address, or a folder's path
    ref: str  # a branch, a tag or a commit; empty for the default branch
    subdirectory: str
    is_local: bool

    @property
    def names_commit(self) -> bool:
        return bool(re.fullmatch(r"[0-9a-fA-F]{40}", self.ref))

    @property
    def ref_names(self) -> list[str]:
        """The whole names that the ref may stand for. As in Git, a tag comes before a branch."""
        if self.ref in {"", "HEAD"} or self.ref.startswith("refs/"):
            return [self.ref or "HEAD"]
        return [f"refs/tags/{self.ref}", f"refs/heads/{self.ref}"]


def parse_address(url: str) -> GitAddress:
    """Raises ValueError with the rest of a sentence about the address."""
    parts = urlsplit(url.removeprefix(PREFIX))
    path, _, ref = parts.path.rpartition("@") if "@" in parts.path else (parts.path, "", "")
    # A folder such as /work/@team/docs has no ref.
    if path.endswith("/") and "/" in ref:
        path, ref = parts.path, ""
    if parts.scheme == "file" and parts.netloc in {"", "localhost"} and path.startswith("/"):
        repository = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(path))
    elif parts.scheme not in {"https", "http"}:
        raise ValueError("must start with git+https:// or git+file:///; for a repository on SSH, use its https address")
    elif "@" in parts.netloc:
        raise ValueError("must not hold credentials; use `headers_from_env`")
    elif origin_of(parts.geturl()) and not parts.query:
        repository = origin_of(parts.geturl()) + path.rstrip("/")
    else:
        raise ValueError("must be a repository's address, such as git+https://example.com/team/handbook.git@main")
    if _BAD_REF.search(unquote(ref)) or len(ref) > 255 or "\0" in repository:
        raise ValueError("must name a branch, a tag or a commit after its @")
    return GitAddress(repository, unquote(ref), _subdirectory(parts.fragment), parts.scheme == "file")


def _subdirectory(fragment: str) -> str:
    options = {key: value for key, _, value in (each.partition("=") for each in fragment.split("&") if each)}
    if options.keys() - {"subdirectory", "egg"}:
        raise ValueError("takes only #subdirectory=FOLDER at its end")
    names = [name for name in re.split(r"[/\\]", unquote(options.get("subdirectory", ""))) if name not in {"", "."}]
    if ".." in names or any("\0" in name or ":" in name for name in names):
        raise ValueError("must name a subdirectory inside the repository")
    return "/".join(names)


def _git_url(value: str) -> str:
    parse_address(value)
    return value


class GitSpec(ConfiguredSpec):
    """A `[[sources]]` table whose address starts with `git+`, as pip spells it."""

    kind: ClassVar[str] = "git"

    url: Annotated[str, AfterValidator(_git_url)]
    exclude: Exclude = ()
    headers_from_env: SecretHeaders = {}  # noqa: RUF012 (pydantic copies a default)

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_repository(cls, table: dict[str, Any]) -> dict[str, Any]:
        name = ""
        with suppress(ValueError):  # The field's own validation reports it.
            name = parse_address(str(table.get("url", "")).strip()).repository
        return {"id": as_id(name.rstrip("/").removesuffix(".git").rstrip("/").rpartition("/")[2])} | table

    @property
    def address(self) -> GitAddress:
        return parse_address(self.url)

    def reach(self) -> Reach:
        if self.address.is_local:
            return Reach(paths=_folders_of(Path(self.address.repository)))
        return Reach(addresses=(self.url.removeprefix(PREFIX),), secret_headers=self.headers_from_env)

    def open(self, context: "SourceContext") -> "Source":
        from docshelf_core.sources.git.source import GitSource

        return GitSource(self, context.fetcher, context.blob_cache)


def _folders_of(repository: Path) -> tuple[Path, ...]:
    """A repository, and any other places that it takes objects from. A worktree's are in another repository."""
    control = next(iter(_paths_in(repository / ".git", repository)), repository / ".git")
    if not os.path.isdir(control):  # noqa: PTH112 (never raises)
        control = repository
    objects = next(iter(_paths_in(control / "commondir", control)), control) / "objects"
    places = [control, objects, *_paths_in(objects / "info" / "alternates", objects)]
    with suppress(OSError), os.scandir(objects) as entries:
        places += [Path(entry) for entry in entries if entry.is_symlink()]
    real = dict.fromkeys(Path(os.path.realpath(place)) for place in places)
    inside = Path(os.path.realpath(repository))
    return repository, *(place for place in real if not place.is_relative_to(inside))


def _paths_in(file: Path, start: Path) -> list[Path]:
    """The paths that one of Git's small files lists."""
    try:
        lines = file.read_text(errors="replace").replace("\0", "").splitlines() if file.is_file() else []
    except OSError:
        return []
    return [start / line.removeprefix("gitdir: ") for line in lines if line and not line.startswith("#")]
