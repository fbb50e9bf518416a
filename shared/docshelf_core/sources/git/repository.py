"""What a Git source needs of a repository, wherever that is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docshelf_core.errors import SourceError, one_line
from docshelf_core.job import Job
from docshelf_core.sources.git.address import GitAddress

if TYPE_CHECKING:
    from dulwich.objects import ObjectID, ShaFile

ObjectReader = Callable[["ObjectID"], "ShaFile"]


class Revision(NamedTuple):
    """What an address's ref stands for now."""

    ref: str  # Its whole name, such as refs/tags/v1. It is empty for a commit.
    object_id: str  # The id of a commit, or of an annotated tag.

    @property
    def is_fixed(self) -> bool:
        return not self.ref or self.ref.startswith("refs/tags/")


class Repository(ABC):
    """A repository on the web or on this machine. Its methods raise SourceError."""

    def __init__(self, address: GitAddress) -> None:
        self.address = address

    def resolve(self, job: Job) -> Revision:
        """This downloads none of the repository's files."""
        address = self.address
        if address.names_commit:
            return Revision("", address.ref.lower())
        refs = self.refs(job)
        for name in address.ref_names:
            if name in refs:
                return Revision(name, refs[name])
        if not address.ref:
            raise SourceError(f"{address.repository} has no commits on its default branch", "file")
        advice = "; write a commit with all 40 digits" if re.fullmatch(r"[0-9a-f]{6,}", address.ref) else ""
        raise SourceError(f'{address.repository} has no branch or tag "{one_line(address.ref)}"{advice}', "file")

    @abstractmethod
    def refs(self, job: Job) -> Mapping[str, str]:
        """The object of each of the address's `ref_names` that exists, and maybe of other refs."""

    @abstractmethod
    def objects(self, revision: Revision, scratch: Path, job: Job) -> AbstractContextManager[ObjectReader]:
        """The commit, with its trees and files. A download goes into the folder `scratch`."""
