"""Who is calling, what they may do, and how a refusal tells them to sign in."""

import logging
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Scope

from docshelf.web.addresses import check_host_and_origin, client_address, host_name, is_secret
from docshelf.web.refusal import Refusal
from docshelf.web.settings import HttpSettings, is_loopback, is_secure_address
from docshelf_core.config.schema import Config
from docshelf_core.errors import Busy, ConfigError, SourceError, one_line
from docshelf_core.runtime import Runtime

if TYPE_CHECKING:
    from docshelf.web.issuer import Issuer, User

log = logging.getLogger(__name__)

METADATA_PATH = "/.well-known/oauth-protected-resource"


class Caller(NamedTuple):
    """Who sent a request, and their rights."""

    client: str  # What the limits count by: the user who signed in, or else the address.
    may_read: bool
    may_change: bool  # Install and remove docsets, and see the recorded gaps.
    is_anonymous: bool = True  # They have no valid token, and are not trusted for being local.
    user: "User | None" = None
    token_refusal: Refusal | None = None  # The answer to a token that the issuer's keys did not confirm.


def caller_of(scope: Scope) -> Caller:
    caller: Caller = scope["docshelf.caller"]
    return caller


def check_publishable(settings: HttpSettings, config: Config) -> None:
    """Refuse to serve to anyone what is fetched with credentials. It judges each edit of the configuration too."""
    if not settings.public:
        return
    for source in config.sources:
        if source.reach().secret_headers:
            raise ConfigError(
                f"Source {source.id} is fetched with credentials, so it cannot be public: "
                "unset DOCSHELF_PUBLIC, or remove the source."
            )
    for ecosystem, registry in config.registries:
        if registry and registry.authorization_from_env:
            raise ConfigError(
                f"The {ecosystem} index is read with the credentials in {registry.authorization_from_env}, "
                "so its packages cannot be public: unset DOCSHELF_PUBLIC, or use an index that needs none."
            )


class AccessRules:
    """The operator's rules: loopback, the static token, public reading, and sign-in through an issuer."""

    def __init__(self, runtime: Runtime, settings: HttpSettings) -> None:
        on_lambda = bool(runtime.settings.lambda_function)
        is_local = runtime.settings.sam_local if on_lambda else settings.on_loopback
        if not (is_local or settings.token or settings.public or settings.issuer):
            place = "A deployed function" if on_lambda else f"A server on {one_line(settings.host)}"
            raise ConfigError(
                f"{place} can be reached by others: set DOCSHELF_TOKEN, or DOCSHELF_PUBLIC=true to let anyone read, "
                "or DOCSHELF_OAUTH_ISSUER to have people sign in."
            )
        self._settings = settings
        self._token = settings.token
        self._trusts_all = is_local and not (settings.token or settings.public or settings.issuer)
        if on_lambda and is_local:
            # `sam local invoke` fills the token's variable with a reference that it cannot resolve.
            self._token, self._trusts_all = None, not settings.issuer
        self.is_public = settings.public
        self.needs_token = not (self._trusts_all or settings.public)
        self.issuer: Issuer | None = None
        if settings.issuer:
            from docshelf.web import issuer  # Only sign-in pays for loading the cryptography.

            self.issuer = issuer.Issuer(settings, runtime.pages, runtime.settings.fresh_seconds)

    async def identify(self, scope: Scope, headers: Headers) -> Caller:
        """The caller of a request. Raises a Refusal only for a Host or an Origin that is not allowed."""
        settings = self._settings
        is_foreign_page = check_host_and_origin(settings, scope, headers)
        address = client_address(settings, scope, headers)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        is_trusted = self._trusts_all and not is_foreign_page and not settings.proxies
        if is_trusted or is_secret(token, self._token):
            return Caller(address, may_read=True, may_change=True, is_anonymous=False)
        if not (token and self.issuer):
            return Caller(address, may_read=not self.needs_token, may_change=False)
        try:
            user = await self._user_of(self.issuer, token, scope)
        except Refusal as refusal:
            return Caller(address, may_read=False, may_change=False, token_refusal=refusal)
        may_read = user.has(settings.read_scope, settings.read_group)
        can_be_granted = bool(settings.change_scope or settings.change_group)
        may_change = may_read and can_be_granted and user.has(settings.change_scope, settings.change_group)
        client = f"user {user.subject}" if user.subject else address
        return Caller(client, may_read, may_change, is_anonymous=False, user=user)

    async def _user_of(self, issuer: "Issuer", token: str, scope: Scope) -> "User":
        from docshelf.web.issuer import InvalidToken

        try:
            return await issuer.user_of(token)
        except InvalidToken as error:
            raise self._challenge(scope, 401, str(error), "invalid_token") from None
        except (SourceError, Busy) as error:
            log.error("Cannot load the issuer's keys: %s", error)
            # A 401 would make the client discard a token that may be good.
            raise Refusal(503, f"Cannot check the token: {error}", {"Retry-After": "30"}) from None

    def refuse_read(self, scope: Scope) -> Refusal:
        caller, settings = caller_of(scope), self._settings
        if caller.token_refusal:
            return caller.token_refusal
        if caller.user:
            return self._refuse_user(scope, caller.user, "Reading", settings.read_scope, settings.read_group)
        if self.issuer:
            return self.refuse_anonymous(scope, "Sign in, and send the header Authorization: Bearer TOKEN.")
        return self.refuse_anonymous(scope, "This server needs its token: send the header Authorization: Bearer TOKEN.")

    def refuse_anonymous(self, scope: Scope, message: str) -> Refusal:
        return self._challenge(scope, 401, message)

    def refuse_change(self, scope: Scope, needs_token: str) -> Refusal:
        """`needs_token` is the message for a caller whom no scope or group would help."""
        user, settings = caller_of(scope).user, self._settings
        if user is None:
            return self._challenge(scope, 401, needs_token, more_scope=settings.change_scope)
        if not (settings.change_scope or settings.change_group):
            return Refusal(403, needs_token)
        return self._refuse_user(scope, user, "This", settings.change_scope, settings.change_group)

    def could_gain_change(self, caller: Caller) -> bool:
        """Whether asking the issuer for one more scope is what stands between a caller and changing things."""
        needed = self._settings.change_scope
        return needed is not None and not (caller.user and needed in caller.user.scopes)

    def _refuse_user(self, scope: Scope, user: "User", action: str, needed: str | None, group: str | None) -> Refusal:
        if needed and needed not in user.scopes:
            return self._challenge(scope, 403, f"{action} needs the scope {needed}.", "insufficient_scope", needed)
        return Refusal(403, f"{action} is for the group {group}, which your token does not name. Ask the operator.")

    def _challenge(
        self, scope: Scope, status: int, message: str, error: str | None = None, more_scope: str | None = None
    ) -> Refusal:
        """A refusal with the WWW-Authenticate header of RFC 6750, from which an MCP client starts to sign in."""
        parameters = {"realm": "docshelf", "error": error}
        if self.issuer:
            resource = urlsplit(self._resource(scope))
            path = resource.path.rstrip("/")
            parameters["resource_metadata"] = f"{resource.scheme}://{resource.netloc}{METADATA_PATH}{path}"
            parameters["scope"] = " ".join(_distinct(self._settings.read_scope, more_scope))
        header = "Bearer " + ", ".join(f'{name}="{value}"' for name, value in parameters.items() if value)
        return Refusal(status, message, {"WWW-Authenticate": header})

    async def metadata(self, request: Request) -> Response:
        """The protected-resource metadata of RFC 9728, which names the issuer."""
        from mcp.shared.auth import ProtectedResourceMetadata

        settings = self._settings
        metadata = ProtectedResourceMetadata.model_validate(
            {
                "resource": self._resource(request.scope),
                "authorization_servers": [settings.issuer],
                "scopes_supported": _distinct(settings.read_scope, settings.change_scope) or None,
                "resource_name": "docshelf",
            }
        )
        return JSONResponse(metadata.model_dump(mode="json", exclude_none=True))

    def _resource(self, scope: Scope) -> str:
        """The MCP endpoint's address as clients know it. Behind a proxy, only the operator can tell."""
        for address in (self._settings.resource, self._settings.audience):
            if address and is_secure_address(address):
                return address
        host = Headers(scope=scope).get("host", "")
        scheme = "http" if is_loopback(host_name(host)) else "https"
        address = f"{scheme}://{host}{self._settings.path}"
        if not is_secure_address(address):
            raise Refusal(400, "The Host header is not a host's name.")
        return address


def _distinct(*scopes: str | None) -> list[str]:
    return [scope for scope in dict.fromkeys(scopes) if scope]
