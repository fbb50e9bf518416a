"""A Git repository, as `docshelf.toml` describes it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import AfterValidator, model_validator

from docshelf_core.sources.folder import Exclude
from docshelf_core.sources.git.address import PREFIX, GitAddress, parse_address
from docshelf_core.sources.spec import ConfiguredSpec, Reach, SecretHeaders, as_id

if TYPE_CHECKING:
    from docshelf_core.sources.base import Source
    from docshelf_core.sources.context import SourceContext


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
