"""What a site answered."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from docshelf_core.errors import SourceError, one_line


class Validators(NamedTuple):
    url: str  # the address that gave them, and the only one that is asked about them
    etag: str = ""
    last_modified: str = ""

    def headers_for(self, url: str) -> dict[str, str]:
        headers = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in headers.items() if value and url == self.url}


@dataclass(frozen=True)
class Response:
    url: str  # after redirects
    body: bytes = b""  # empty if it was downloaded into a file
    content_type: str = ""  # in lower case, without parameters
    charset: str = "utf-8"
    etag: str = ""
    last_modified: str = ""
    not_modified: bool = False
    redirects: int = 0

    @cached_property
    def text(self) -> str:
        try:
            return self.body.decode(self.charset, errors="replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise SourceError(
                f"{one_line(self.url)} declares {one_line(self.charset)}, not a text encoding", "file"
            ) from None


class Moved(Exception):
    """Raised by a decoder for a page that holds only a browser-side redirect. The address may be relative."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url
