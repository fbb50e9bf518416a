"""Git's smart HTTP protocol, in versions 2 and 0, over the fetch module. One commit is fetched, without history."""

import io
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple, cast

from docshelf_core.errors import AccessDenied, SourceError, one_line
from docshelf_core.fetch.access import Access, is_sign_in
from docshelf_core.fetch.client import Fetcher
from docshelf_core.job import Job
from docshelf_core.sources.git.address import GitAddress
from docshelf_core.sources.git.repository import ObjectReader, Repository, Revision

MAX_DOWNLOAD_BYTES = 500_000_000
MAX_REFS_BYTES = 50_000_000
_SERVICE = "git-upload-pack"
_VERSION_2 = {"Git-Protocol": "version=2"}
_FLUSH, _DELIMITER = b"0000", b"0001"
_PACK_BAND, _ERROR_BAND = b"\x01", b"\x03"
_REF_LINE = re.compile(r"([0-9a-f]{40}) ([^\s\0]+)")


class _Advertisement(NamedTuple):
    """A server's first answer."""

    url: str  # Where further requests go, after any redirect.
    is_version_2: bool
    capabilities: set[str]
    refs: dict[str, str]  # Version 2 lists them only when asked.


class RemoteRepository(Repository):
    """A repository behind an http:// or https:// address. It is made for one build or one check."""

    def __init__(self, address: GitAddress, access: Access, fetcher: Fetcher) -> None:
        super().__init__(address)
        self._access = access
        self._fetcher = fetcher
        self._advertisement: _Advertisement | None = None

    def refs(self, job: Job) -> Mapping[str, str]:
        server = self._greet(job)
        if not server.is_version_2:
            return server.refs
        prefixes = [f"ref-prefix {name}" for name in self.address.ref_names]
        answer = io.BytesIO()
        self._post(_command("ls-refs", prefixes), answer, MAX_REFS_BYTES, job)
        return _refs_in(self._lines(answer))

    @contextmanager
    def objects(self, revision: Revision, scratch: Path, job: Job) -> Iterator[ObjectReader]:
        from docshelf_core.sources.git.packfile import open_packfile

        path = scratch / "commit.pack"
        with tempfile.TemporaryFile(dir=scratch) as answer, path.open("wb") as packfile:
            self._post(_fetch_request(self._greet(job), revision), answer, MAX_DOWNLOAD_BYTES, job)
            for packet in self._packets(answer):
                if packet.startswith(_PACK_BAND):
                    packfile.write(packet[1:])
        with open_packfile(path, job) as read:
            yield read

    def _greet(self, job: Job) -> _Advertisement:
        if self._advertisement:
            return self._advertisement
        repository = self.address.repository
        url = f"{repository}/info/refs?service={_SERVICE}"
        try:
            response = self._fetcher.get(url, self._access, job, MAX_REFS_BYTES, headers=_VERSION_2 | {"Accept": "*/*"})
        except SourceError as error:
            # Git hosts hide a private repository from an account that has lost its access.
            if self._access.has_secrets and error.status in {403, 404}:
                raise AccessDenied(f"{error}, so the credential gives no access to it", error.status) from None
            raise
        if response.content_type != f"application/x-{_SERVICE}-advertisement":
            if self._access.has_secrets and is_sign_in(response.url):
                raise AccessDenied(f"{repository} leads to a sign-in page, so it does not accept the credential")
            raise SourceError(f"{repository} is not a Git repository that speaks the smart HTTP protocol", "file")
        lines = [line for line in self._lines(io.BytesIO(response.body)) if not line.startswith("# service=")]
        is_version_2 = lines[:1] == ["version 2"]
        if is_version_2:
            capabilities = set(" ".join(lines).replace("fetch=", "").split())
        else:
            capabilities = set(" ".join(line.partition("\0")[2] for line in lines[:2]).split())
        if "object-format=sha256" in capabilities:
            raise SourceError(f"{repository} names its objects by SHA-256, which docshelf cannot read", "file")
        service = f"{response.url.partition('/info/refs')[0]}/{_SERVICE}"
        self._advertisement = _Advertisement(service, is_version_2, capabilities, _refs_in(lines))
        return self._advertisement

    def _post(self, body: bytes, into: IO[bytes], max_bytes: int, job: Job) -> None:
        server = self._greet(job)
        headers = {"Content-Type": f"application/x-{_SERVICE}-request", "Accept": f"application/x-{_SERVICE}-result"}
        if server.is_version_2:
            headers |= _VERSION_2
        self._fetcher.post(server.url, self._access, job, body, cast(BinaryIO, into), max_bytes, headers)

    def _lines(self, answer: IO[bytes]) -> list[str]:
        return [packet.decode(errors="replace").removesuffix("\n") for packet in self._packets(answer)]

    def _packets(self, answer: IO[bytes]) -> Iterator[bytes]:
        """Each packet starts with its length in four hexadecimal digits. A length under four is only a separator."""
        repository = self.address.repository
        answer.seek(0)
        for header in iter(lambda: answer.read(4), b""):
            size = max(0, int(header, 16) - 4) if re.fullmatch(rb"[0-9a-fA-F]{4}", header) else -1
            packet = answer.read(max(0, size))
            if len(packet) != size:
                raise SourceError(f"{repository} sent a damaged or incomplete answer", "unreachable")
            if packet.startswith((b"ERR ", _ERROR_BAND)):
                reason = packet.removeprefix(b"ERR ").removeprefix(_ERROR_BAND).decode(errors="replace")
                raise SourceError(f"{repository} refused the request: {one_line(reason)}", "file")
            if packet:
                yield packet


def _refs_in(lines: list[str]) -> dict[str, str]:
    return {found[2]: found[1] for found in map(_REF_LINE.match, lines) if found}


def _fetch_request(server: _Advertisement, revision: Revision) -> bytes:
    want = f"want {revision.object_id}"
    depth = ["deepen 1"] if "shallow" in server.capabilities else []
    if server.is_version_2:
        return _command("fetch", [want, *depth, "ofs-delta", "no-progress", "done"])
    # Servers offer the side band, which frames the pack. Some insist on thin-pack, which changes nothing here.
    wishes = [each for each in ("thin-pack", "ofs-delta", "shallow", "no-progress") if each in server.capabilities]
    return _packed([" ".join([want, "side-band-64k", *wishes]), *depth]) + _FLUSH + _packed(["done"])


def _command(name: str, arguments: list[str]) -> bytes:
    return _packed([f"command={name}"]) + _DELIMITER + _packed(arguments) + _FLUSH


def _packed(lines: list[str]) -> bytes:
    encoded = [f"{line}\n".encode() for line in lines]
    return b"".join(b"%04x%s" % (len(line) + 4, line) for line in encoded)
