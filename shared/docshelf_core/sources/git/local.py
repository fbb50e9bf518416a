"""A repository on this machine. Only what is committed is read, never its working files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from dulwich.errors import NotGitRepository
from dulwich.refs import Ref
from dulwich.repo import Repo

from docshelf_core.errors import SourceError, one_line
from docshelf_core.job import Job
from docshelf_core.sources.git.checkout import DAMAGE
from docshelf_core.sources.git.repository import ObjectReader, Repository, Revision


class LocalRepository(Repository):
    """A clone, a worktree or a bare repository."""

    def refs(self, job: Job) -> Mapping[str, str]:
        found = {}
        with self._open() as repository:
            for name in self.address.ref_names:
                with suppress(KeyError):
                    found[name] = repository.refs[Ref(name.encode())].decode()
        return found

    @contextmanager
    def objects(self, revision: Revision, scratch: Path, job: Job) -> Iterator[ObjectReader]:
        with self._open() as repository:
            yield repository.object_store.__getitem__

    @contextmanager
    def _open(self) -> Iterator[Repo]:
        folder = self.address.repository
        try:
            with Repo(folder) as repository:
                yield repository
        except NotGitRepository:
            advice = "for a folder inside one, add #subdirectory=FOLDER to the repository's own address"
            raise SourceError(f"{folder} is not a Git repository; {advice}", "file") from None
        except (OSError, *DAMAGE) as error:
            raise SourceError(f"Cannot read the Git repository {folder}: {one_line(error)}", "file") from None
