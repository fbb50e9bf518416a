"""What a site answered."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from docshelf_core.errors import SourceError, one_line


class Validators(NamedTuple):
    """What makes a request conditional."""

    url: str  # The address that gave them, and the only one that they are sent to.
    etag: str = ""
    last_modified: str = ""

    def headers_for(self, url: str) -> dict[str, str]:
        headers = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in headers.items() if value and url == self.url}

    def are_contradicted_by(self, not_modified: "Response") -> bool:
        """A 304 that gives another date than the one that was sent is about an older file, as after a rollback."""
        return not self.etag and not_modified.last_modified not in {"", self.last_modified}


@dataclass(frozen=True)
class Response:
    """A successful answer, or a 304."""

    url: str  # After redirects.
    body: bytes = b""  # Empty if it was downloaded into a file.
    content_type: str = ""  # In lower case, without parameters.
    charset: str = ""  # As the Content-Type header declares it, if Python knows it.
    etag: str = ""
    last_modified: str = ""
    not_modified: bool = False
    redirects: int = 0
    private_address: bool = False  # It came straight from a loopback or private address.

    @cached_property
    def text(self) -> str:
        try:
            return self.body.decode(self.charset or "utf-8", errors="replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise SourceError(
                f"{one_line(self.url)} declares {one_line(self.charset)}, not a text encoding", "file"
            ) from None


def http_time(header: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        date = parsedate_tz(header)
        return mktime_tz(date) if date else None
    except (ValueError, OverflowError):
        return None


class Moved(Exception):
    """Raised by a decoder for a page that holds only a browser-side redirect. The address may be relative."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url
