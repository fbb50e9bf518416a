"""The documents in one branch, tag or commit of a Git repository."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from docshelf_core.digests import digest
from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.access import Access, origin_of
from docshelf_core.fetch.client import Fetcher
from docshelf_core.job import Job
from docshelf_core.sources.base import Check, Missing, PackView, Routes, Snapshot, Source
from docshelf_core.sources.file_tree.addresses import addresses_for, path_in_tree
from docshelf_core.sources.file_tree.tree import FileTree
from docshelf_core.sources.git.remote import RemoteRepository
from docshelf_core.sources.git.repository import Repository, Revision
from docshelf_core.store.blob_cache import BlobCache

if TYPE_CHECKING:
    from docshelf_core.sources.git.spec import GitSpec

_MOST_PATHS_SHOWN = 5
_FINGERPRINT_SECONDS = 5


class GitSource(Source):
    """A tag or a commit is built once. A branch is confirmed by asking where it points, without a download."""

    spec: "GitSpec"

    def __init__(self, spec: "GitSpec", fetcher: Fetcher, blob_cache: BlobCache) -> None:
        self.spec, self.id, self.name = spec, spec.id, spec.name or spec.id
        self._address = address = spec.address
        self._fetcher = fetcher
        self._blob_cache = blob_cache
        origin = origin_of(address.repository)
        self._access = Access(frozenset({origin}), spec.headers_from_env, origin, "", public_only=spec.public_only)
        self.root = f"git://{self.id}/"
        self.location = spec.url
        self.private = bool(spec.headers_from_env) and not address.is_local
        self.is_watched = address.is_local
        self.expires = not address.is_local and (self.private or not address.names_commit)
        if address.ref:
            self.credit = f"{self.name} at {address.ref[:12] if address.names_commit else address.ref}"
        self.history_key = self.root + digest((tuple(address), sorted(spec.headers_from_env.items())))
        settings = spec.exclude, self.name, spec.public_only, *self._access.credential_values()
        self.key = f"{self.history_key}#{digest(settings)}"
        self._fingerprint_time = 0.0

    def fingerprint(self) -> str:
        if not self._address.is_local:
            return ""
        self._fingerprint_time = time.time()
        try:
            return self._repository().resolve(Job.lasting(_FINGERPRINT_SECONDS, 0)).object_id
        except SourceError as error:
            return digest(str(error))  # No pack has this fingerprint, so `collect` is called and says why.

    def fingerprint_time(self) -> float:
        return self._fingerprint_time

    def check(self, pack: PackView, job: Job) -> Check:
        checked_at = time.time()
        ((ref, object_id),) = pack.inputs.items()
        built = Revision(ref, object_id)
        if not built.is_fixed:
            return Check(self._repository().resolve(job) != built, checked_at)
        if self.private:
            self._repository().refs(job)  # A credential that was withdrawn must stop the answers.
        return Check(False, checked_at)

    def collect(self, job: Job) -> Snapshot:
        from docshelf_core.sources.git.checkout import Checkout

        checked_at, repository = time.time(), self._repository()
        revision = repository.resolve(job)
        with self._blob_cache.workspace() as scratch:
            folder = scratch.resolve() / "checkout"
            folder.mkdir()
            with repository.objects(revision, scratch, job) as read:
                checkout = Checkout(read, folder, self._address.subdirectory, job)
                checkout.write(revision.object_id)
            snapshot = self._read(folder, job)
        if checkout.left_out:
            snapshot.missing.append(_left_out(checkout.left_out))
        if not snapshot.pages:
            reasons = "".join(f". {each.reason}" for each in snapshot.missing)
            raise SourceError(f"{self.location} has no documents that can be read{reasons}", "file")
        snapshot.inputs = {revision.ref: revision.object_id}
        snapshot.routes = {"twins": snapshot.routes.get("twins", [])}
        snapshot.checked_at, snapshot.title = checked_at, self.name
        return snapshot

    def locate(self, reference: str, routes: Routes) -> list[str]:
        path = path_in_tree(self.root, reference)
        if path is None:
            return []
        # People also write the path from the repository's root: docs/setup.md.
        paths = [path, path.removeprefix(f"{self._address.subdirectory}/")]
        return addresses_for(self.root, list(dict.fromkeys(paths)), routes.get("twins", ()))

    def _repository(self) -> Repository:
        if self._address.is_local:
            from docshelf_core.sources.git.local import LocalRepository

            return LocalRepository(self._address)
        return RemoteRepository(self._address, self._access, self._fetcher)

    def _read(self, folder: Path, job: Job) -> Snapshot:
        served = folder / self._address.subdirectory
        if not served.exists():
            reason = f'It has no folder "{one_line(self._address.subdirectory)}" with text in it'
            return Snapshot({}, [], 0, missing=[Missing("files", reason, "file")])
        try:
            return FileTree(served, self.root, folder, self.spec.exclude).snapshot(job)
        except SourceError as error:
            error.args = (str(error).replace(str(folder), self._address.repository),)
            raise


def _left_out(paths: list[str]) -> Missing:
    reason = f"Left out {', '.join(paths[:_MOST_PATHS_SHOWN])}"
    if len(paths) > _MOST_PATHS_SHOWN:
        reason += f" and {len(paths) - _MOST_PATHS_SHOWN} more"
    return Missing("files", reason, "file")
