"""Which addresses a source may fetch, and which credentials go with them."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from docshelf_core.errors import SourceError, one_line

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST_AND_PORT = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::\d*)?")


def origin_of(url: str) -> str:
    """`scheme://host[:port]` in lower case, without a default port. Empty for anything but a plain web address."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return ""
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or not _HOST_AND_PORT.fullmatch(parts.netloc):
        return ""
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}" + ("" if port in {None, _DEFAULT_PORTS[parts.scheme]} else f":{port}")


@dataclass(frozen=True)
class Access:
    origins: frozenset[str]  # as `origin_of` spells them
    secret_headers: Mapping[str, str] = field(default_factory=dict, hash=False)  # header -> environment variable
    secret_origin: str = ""  # the only one that gets them
    setting: str = "allow_hosts"  # what a refusal tells the operator to change; empty if nothing can

    def allows(self, url: str) -> bool:
        origin = origin_of(url)
        return bool(origin) and origin in self.origins

    def require(self, url: str) -> None:
        if self.allows(url):
            return
        if not (origin := origin_of(url)):
            # The address is not quoted, because it may hold a password.
            raise SourceError("Only http:// and https:// addresses without credentials are fetched", "file")
        advice = f"; to allow it, add it to `{self.setting}`" if self.setting else ""
        raise SourceError(f"{one_line(origin)} is not a host that this source may fetch from{advice}", "file")

    def headers_for(self, url: str) -> dict[str, str]:
        return self.secrets() if self.secret_headers and origin_of(url) == self.secret_origin else {}

    def secrets(self) -> dict[str, str]:
        """The secret headers, with the values that the environment has now."""
        return {header: _secret(header, variable) for header, variable in self.secret_headers.items()}


def _secret(header: str, variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise SourceError(f"Set the environment variable {variable}: it holds this source's {header} header", "file")
    if not (value.isascii() and value.isprintable()):
        raise SourceError(f"The environment variable {variable} must be one line of ASCII to go in a header", "file")
    return value
