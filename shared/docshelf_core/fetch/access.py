"""Which addresses a source may fetch, and which credentials go with them."""

import ipaddress
import os
import re
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from docshelf_core.errors import AccessDenied, SourceError, one_line

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST_AND_PORT = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::\d*)?")
_SIGN_IN = re.compile(
    r"(?:^|[/.])(?:log[-_]?[io]n|sign[-_]?in|sso|saml|authorize|authenticate)(?:[/.]|$)", re.IGNORECASE
)
_TRANSLATED_IPV4 = ipaddress.ip_network("64:ff9b::/96")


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
    if port in {None, _DEFAULT_PORTS[parts.scheme]}:
        return f"{parts.scheme}://{host}"
    return f"{parts.scheme}://{host}:{port}"


def is_private_host(host: str) -> bool:
    """Whether a host is `localhost`, or a literal address that is not public. Names are not resolved."""
    host = host.lower().rstrip(".")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    address: ipaddress.IPv4Address | ipaddress.IPv6Address
    try:
        # Resolvers also take short and numeric forms such as 127.1, which `ipaddress` does not.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (ValueError, OSError):
        return False
    if isinstance(address, ipaddress.IPv6Address) and (address.ipv4_mapped or address in _TRANSLATED_IPV4):
        address = ipaddress.IPv4Address(address.packed[-4:])
    return not address.is_global or address.is_multicast


def is_sign_in(url: str) -> bool:
    """Whether an address is named like a place to sign in."""
    return bool(_SIGN_IN.search(url.partition("?")[0]))


def not_public(origin: str) -> SourceError:
    return SourceError(
        f"{one_line(origin)} is a loopback or private address, and this source may use only public ones;"
        " if a project's file names it, the user can run `docshelf trust`",
        "file",
    )


@dataclass(frozen=True)
class Access:
    """The origins that a source may fetch from, and its credentials. Every redirect is checked against it."""

    origins: frozenset[str]  # As `origin_of` spells them.
    secret_headers: Mapping[str, str] = field(default_factory=dict, hash=False)  # Each header's environment variable.
    secret_origin: str = ""  # The only origin that gets the secrets.
    setting: str = "allow_hosts"  # What a refusal tells the operator to change. Empty if nothing can.
    secret_values: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False, kw_only=True)
    public_only: bool = field(default=False, kw_only=True)  # Not even `origins` may be loopback or private.
    any_public_https: bool = field(default=False, kw_only=True)  # Such addresses are allowed besides `origins`.

    @property
    def has_secrets(self) -> bool:
        return bool(self.secret_headers or self.secret_values)

    def allows(self, url: str) -> bool:
        return self._refusal(url) is None

    def require(self, url: str) -> None:
        refusal = self._refusal(url)
        if refusal:
            raise refusal

    def must_be_public(self, url: str) -> bool:
        """Whether the address's host has to resolve to public addresses."""
        return self.public_only or origin_of(url) not in self.origins

    def headers_for(self, url: str) -> dict[str, str]:
        return self.secrets() if origin_of(url) == self.secret_origin else {}

    def secrets(self) -> dict[str, str]:
        """The secret headers, with the values that the environment has now. Raises AccessDenied if one is unset."""
        from_environment = {header: _secret(header, variable) for header, variable in self.secret_headers.items()}
        if not all(map(_fits_header, self.secret_values.values())):
            raise AccessDenied(f"The credential for {self.secret_origin} must be one line of ASCII to go in a header")
        return {**self.secret_values, **from_environment}

    def credential_values(self) -> list[str]:
        """For a source's key, so that a pack is found only by those who hold the credential that fetched it."""
        return [os.environ.get(variable, "").strip() for _, variable in sorted(self.secret_headers.items())]

    def _refusal(self, url: str) -> SourceError | None:
        origin = origin_of(url)
        if not origin:
            # The address is not quoted, because it may hold a password.
            return SourceError("Only http:// and https:// addresses without credentials are fetched", "file")
        if origin not in self.origins and not (self.any_public_https and origin.startswith("https:")):
            advice = f"; to allow it, add it to `{self.setting}`" if self.setting else ""
            return SourceError(f"{one_line(origin)} is not a host that this source may fetch from{advice}", "file")
        if self.must_be_public(url) and is_private_host(urlsplit(url).hostname or ""):
            return not_public(origin)
        return None


def _secret(header: str, variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise AccessDenied(f"Set the environment variable {variable}: it holds this source's {header} header")
    if not _fits_header(value):
        raise AccessDenied(f"The environment variable {variable} must be one line of ASCII to go in a header")
    return value


def _fits_header(value: str) -> bool:
    return value.isascii() and value.isprintable()
