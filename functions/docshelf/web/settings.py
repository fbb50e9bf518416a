"""Where the HTTP app listens and whom it lets in, from environment variables."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from docshelf_core.errors import ConfigError, one_line
from docshelf_core.fetch.access import origin_of
from docshelf_core.validation import from_environment

_HOST = r"([a-z0-9_]([a-z0-9_.-]*[a-z0-9])?|\[[0-9a-f:.]+\])(:\d{1,5})?"
_TAKEN_PATHS = {"", "health", "ready", "tools", "docs", "page", "gaps", "openapi.json", ".well-known"}
_NEAR_ENOUGH = 0.85  # DOCSHELF_TOKN is this near to DOCSHELF_TOKEN, and DOCSHELF_TOOLS is not.
_OWN_PREFIXES = ("DOCSHELF", "MCP")
_QUOTABLE = r"[!#-\[\]-~]+"  # What can stand between quotes in a header.


def _items(value: str) -> list[str]:
    return value.lower().replace(",", " ").split()


def _hosts(value: str) -> list[str]:
    for host in _items(value):
        if not re.fullmatch(_HOST, host):
            raise ValueError(f'"{one_line(host)}" is not a host; write docs.example.com or docs.example.com:8443')
    return _items(value)


def _origins(value: str) -> list[str]:
    origins = [re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", each.rstrip("/")) for each in _items(value)]
    for origin in origins:
        if origin != "*" and not re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_HOST}", origin):
            raise ValueError(f'"{one_line(origin)}" is not an origin; write https://app.example.com, or *')
    return origins


def _networks(value: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(each, strict=False) for each in _items(value)]


def _path(value: str) -> str:
    if not re.fullmatch(r"(/[\w.~-]+)+/?", value, re.ASCII) or value.split("/")[1] in _TAKEN_PATHS:
        raise ValueError("must be a path such as /mcp that no other route has")
    return value.rstrip("/")


def _secret(value: str) -> str:
    if not re.fullmatch(r"[!-~]+", value):
        raise ValueError("must be ASCII without spaces, since it travels in a header")
    return value


def _secure_address(value: str) -> str:
    if not is_secure_address(value) or "?" in value:
        raise ValueError("must be an https:// address without a query; http:// is for loopback only")
    return value


def _scope(value: str) -> str:
    if not re.fullmatch(_QUOTABLE, value):
        raise ValueError("must be one scope, without spaces or quotes")
    return value


_Secret = Annotated[str, AfterValidator(_secret)]
_SecureAddress = Annotated[str, AfterValidator(_secure_address)]
_Scope = Annotated[str, AfterValidator(_scope)]


class HttpSettings(BaseModel):
    """The environment variables of `serve` and of the functions behind the gateway. Each alias is a variable."""

    model_config = ConfigDict(frozen=True)

    host: str = Field("127.0.0.1", alias="MCP_HTTP_HOST")
    port: int = Field(3000, ge=0, le=65535, alias="MCP_HTTP_PORT")
    path: Annotated[str, AfterValidator(_path)] = Field("/mcp", alias="MCP_HTTP_PATH")
    token: _Secret | None = Field(None, alias="DOCSHELF_TOKEN", repr=False)
    public: bool = Field(False, alias="DOCSHELF_PUBLIC")
    cors_origins: Annotated[tuple[str, ...], BeforeValidator(_origins)] = Field((), alias="MCP_CORS_ORIGIN")
    allowed_hosts: Annotated[tuple[str, ...], BeforeValidator(_hosts)] = Field((), alias="MCP_ALLOWED_HOSTS")
    checks_host: bool = Field(True, alias="MCP_DNS_REBINDING_PROTECTION")
    proxies: Annotated[tuple[IPv4Network | IPv6Network, ...], BeforeValidator(_networks)] = Field(
        (), alias="MCP_TRUSTED_PROXIES"
    )
    proxy_hops: int = Field(0, ge=0, le=100, alias="TRUSTED_PROXY_HOPS")
    edge_secret: _Secret | None = Field(None, alias="DOCSHELF_EDGE_SECRET", repr=False)
    public_builds: bool = Field(False, alias="DOCSHELF_PUBLIC_BUILDS")
    issuer: _SecureAddress | None = Field(None, alias="DOCSHELF_OAUTH_ISSUER")
    audience: str | None = Field(None, alias="DOCSHELF_OAUTH_AUDIENCE")
    resource: _SecureAddress | None = Field(None, alias="DOCSHELF_OAUTH_RESOURCE")
    read_scope: _Scope | None = Field(None, alias="DOCSHELF_OAUTH_READ_SCOPE")
    read_group: str | None = Field(None, alias="DOCSHELF_OAUTH_READ_GROUP")
    change_scope: _Scope | None = Field(None, alias="DOCSHELF_OAUTH_CHANGE_SCOPE")
    change_group: str | None = Field(None, alias="DOCSHELF_OAUTH_CHANGE_GROUP")

    @model_validator(mode="after")
    def _whole_sign_in(self) -> Self:
        rules = (self.resource, self.read_scope, self.read_group, self.change_scope, self.change_group)
        if any((self.issuer, self.audience, *rules)) and not (self.issuer and self.audience):
            raise ValueError("Sign-in needs both DOCSHELF_OAUTH_ISSUER and DOCSHELF_OAUTH_AUDIENCE")
        if self.public and (self.read_scope or self.read_group):
            raise ValueError("DOCSHELF_PUBLIC lets anyone read, so a scope or group for reading cannot be required too")
        return self

    @classmethod
    def load(cls, environ: Mapping[str, str] = os.environ) -> Self:
        _refuse_misspelt({str(field.alias) for field in cls.model_fields.values()}, environ)
        port = environ.get("MCP_HTTP_PORT", "").strip() or environ.get("PORT", "")
        return from_environment(cls, {**environ, "MCP_HTTP_PORT": port})

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_secure_address(url: str) -> bool:
    """Whether it is a plain web address that nobody on the network can answer for: HTTPS, or HTTP on loopback."""
    if not origin_of(url) or not re.fullmatch(_QUOTABLE, url) or "#" in url:
        return False
    parts = urlsplit(url)
    return parts.scheme == "https" or is_loopback(parts.hostname or "")


def _refuse_misspelt(known: set[str], environ: Mapping[str, str]) -> None:
    """A misspelt name would leave a guard off without a word. Other programs' variables are not judged."""
    unset = [name for name in known if not environ.get(name, "").strip()]
    for name in environ.keys() - known:
        if not environ[name].strip() or not get_close_matches(name.upper().partition("_")[0], _OWN_PREFIXES, 1, 0.75):
            continue
        meant = get_close_matches(name.upper(), unset, 1, _NEAR_ENOUGH)
        if meant:
            raise ConfigError(f"{one_line(name)} is not a setting. Did you mean {meant[0]}? Rename it or unset it.")
