"""Where a request comes from and whom it is addressed to: its client's address, its Host and its Origin."""

import hmac
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from starlette.datastructures import Headers
from starlette.types import Scope

from docshelf.web.refusal import Refusal
from docshelf.web.settings import HttpSettings, is_loopback
from docshelf_core.errors import one_line

Address = IPv4Address | IPv6Address


def check_host_and_origin(settings: HttpSettings, scope: Scope, headers: Headers) -> bool:
    """Refuse a Host or an Origin that is not allowed. True for a web page that only `*` lets in."""
    host = ",".join(headers.getlist("host")).lower()
    origin = ",".join(headers.getlist("origin")).lower()
    is_our_name = _is_our_name(settings, host, scope)
    if settings.checks_host and not is_our_name:
        raise Refusal(403, f'Host "{one_line(host)}" is not allowed. The operator can add it to MCP_ALLOWED_HOSTS.')
    # After DNS rebinding an attacker's page has the same origin as the Host, so that counts only for our own names.
    is_own_page = is_our_name and origin in (f"http://{host}", f"https://{host}")
    if "origin" not in headers or is_own_page or origin in settings.cors_origins:
        return False
    if "*" not in settings.cors_origins:
        raise Refusal(403, f'Origin "{one_line(origin)}" is not allowed. The operator can add it to MCP_CORS_ORIGIN.')
    return True


def client_address(settings: HttpSettings, scope: Scope, headers: Headers) -> str:
    """An IPv4 address, or an IPv6 /64, since one machine can use a whole such network."""
    peer = _parse((scope.get("client") or [""])[0] or "")
    address = _address_behind_proxy(settings, peer, headers) or peer
    if isinstance(address, IPv6Address):
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address)


def host_name(host: str) -> str:
    """A Host header without its port."""
    name, colon, port = host.rpartition(":")
    return name if colon and port.isdigit() else host


def is_secret(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.encode())


def _is_our_name(settings: HttpSettings, host: str, scope: Scope) -> bool:
    name = host_name(host)
    if name in settings.allowed_hosts or host in settings.allowed_hosts or is_loopback(name):
        return True
    gateway = scope.get("aws.event", {}).get("requestContext", {}).get("domainName") or ""
    return bool(name) and name in (gateway.lower(), _listening_name(settings.host))


def _listening_name(host: str) -> str:
    """As a Host header would spell it. Empty for a server that listens on every address."""
    address = _parse(host)
    if address and address.is_unspecified:
        return ""
    if isinstance(address, IPv6Address):
        return f"[{address}]"
    return host.lower()


def _address_behind_proxy(settings: HttpSettings, peer: Address | None, headers: Headers) -> Address | None:
    if is_secret(headers.get("x-docshelf-edge", ""), settings.edge_secret):
        return _parse(headers.get("cloudfront-viewer-address", "").rpartition(":")[0])
    if not (settings.proxy_hops and peer and any(peer in network for network in settings.proxies)):
        return None
    # Each proxy appends the address that it saw. What stands further left is the client's own claim.
    hops = ",".join(headers.getlist("x-forwarded-for")).split(",")
    if len(hops) < settings.proxy_hops:
        return None
    hop = hops[-settings.proxy_hops].strip()
    return _parse(hop) or _parse(hop.rpartition(":")[0])  # Some proxies add the client's port.


def _parse(text: str) -> Address | None:
    try:
        address = ip_address(text.strip("[]"))
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        return address.ipv4_mapped or address
    return address
