"""Who is calling, and what they may do."""

import hmac
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import NamedTuple

from starlette.datastructures import Headers
from starlette.types import Scope

from docshelf.web.refusal import Refusal
from docshelf.web.settings import HttpSettings, is_loopback
from docshelf_core.errors import ConfigError, one_line
from docshelf_core.runtime import Runtime


class Caller(NamedTuple):
    client: str  # an IPv4 address or an IPv6 /64: what the limits count by
    may_read: bool
    may_change: bool  # install and remove docsets


class Access:
    def __init__(self, runtime: Runtime, settings: HttpSettings) -> None:
        on_lambda = bool(runtime.settings.lambda_function)
        is_local = runtime.settings.sam_local if on_lambda else settings.on_loopback
        self._settings = settings
        # `sam local invoke` fills the token's variable with a reference that it cannot resolve.
        self._token = None if on_lambda and is_local else settings.token
        self._trusts_all = is_local and not self._token and (on_lambda or not settings.public)
        self.needs_token = not (self._trusts_all or settings.public)
        self._hosts = {*settings.allowed_hosts, *_bound_names(settings.host)}
        if not (is_local or settings.token or settings.public):
            place = "A deployed function" if on_lambda else f"A server on {one_line(settings.host)}"
            raise ConfigError(
                f"{place} can be reached by others: set DOCSHELF_TOKEN, or DOCSHELF_PUBLIC=true to let anyone read."
            )
        guarded = [source.id for source in runtime.config.sources if source.reach().secret_headers]
        if settings.public and guarded:
            raise ConfigError(
                f"Source {guarded[0]} is fetched with credentials, so it cannot be public: "
                "unset DOCSHELF_PUBLIC, or remove the source."
            )

    def admit(self, scope: Scope, headers: Headers) -> Caller:
        """The caller of a request whose Host and Origin are allowed."""
        host, origin = ",".join(headers.getlist("host")).lower(), ",".join(headers.getlist("origin")).lower()
        is_our_name = self._is_our_name(host, scope)
        if self._settings.checks_host and not is_our_name:
            raise Refusal(403, f'Host "{one_line(host)}" is not allowed. The operator can add it to MCP_ALLOWED_HOSTS.')
        # A rebound name is its own origin too, so being the same counts only under a name of ours.
        is_own_page = is_our_name and origin in (f"http://{host}", f"https://{host}")
        is_stranger = "origin" in headers and not is_own_page and origin not in self._settings.cors_origins
        if is_stranger and "*" not in self._settings.cors_origins:
            raise Refusal(
                403, f'Origin "{one_line(origin)}" is not allowed. The operator can add it to MCP_CORS_ORIGIN.'
            )
        scheme, _, token = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and _matches(token.strip(), self._token)
        return Caller(
            self._client(scope, headers),
            may_read=has_token or not self.needs_token,
            may_change=has_token or (self._trusts_all and not is_stranger and not self._settings.proxies),
        )

    def _is_our_name(self, host: str, scope: Scope) -> bool:
        name, colon, port = host.rpartition(":")
        name = name if colon and port.isdigit() else host
        if name in self._hosts or host in self._hosts or is_loopback(name):
            return True
        gateway = scope.get("aws.event", {}).get("requestContext", {}).get("domainName")
        return bool(gateway) and name == gateway.lower()

    def _client(self, scope: Scope, headers: Headers) -> str:
        settings, peer = self._settings, _address((scope.get("client") or [""])[0] or "")
        named = None
        if _matches(headers.get("x-docshelf-edge", ""), settings.edge_secret):
            named = _address(headers.get("cloudfront-viewer-address", "").rpartition(":")[0])
        elif settings.proxy_hops and peer and any(peer in network for network in settings.proxies):
            # Each proxy appends the address that it saw. What stands further left is the client's own claim.
            hops = ",".join(headers.getlist("x-forwarded-for")).split(",")
            named = _forwarded(hops[-settings.proxy_hops].strip()) if len(hops) >= settings.proxy_hops else None
        address = named or peer
        return str(IPv6Network((int(address), 64), strict=False) if isinstance(address, IPv6Address) else address)


def _bound_names(host: str) -> list[str]:
    address = _address(host)
    if address and address.is_unspecified:
        return []
    return [f"[{address}]" if isinstance(address, IPv6Address) else host.lower()]


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip("[]"))
    except ValueError:
        return None
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def _forwarded(hop: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the client's port."""
    return _address(hop) or _address(hop.rpartition(":")[0])


def _matches(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.encode())
