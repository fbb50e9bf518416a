"""A repository's address, as pip spells it."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from docshelf_core.fetch.access import origin_of

PREFIX = "git+"
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|//|^[/.]|/$|/\.")


class GitAddress(NamedTuple):
    """The parts of `git+URL@REF#subdirectory=docs`."""

    repository: str  # A web address, or a folder's path.
    ref: str  # A branch, a tag or a commit. It is empty for the default branch.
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
    # A folder such as /srv/@team/docs has no ref.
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
