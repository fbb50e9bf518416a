"""The checks that every request passes, and the headers that every response gets."""

import logging

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from docshelf.web.access import AccessRules
from docshelf.web.refusal import INTERNAL_ERROR, Refusal, too_busy
from docshelf.web.settings import HttpSettings
from docshelf.web.traffic import Traffic
from docshelf_core.errors import Busy

log = logging.getLogger(__name__)

PROBES = ("/health", "/ready")
_COMMON = {
    "cache-control": "private, no-store",
    "x-content-type-options": "nosniff",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, OPTIONS",
    "Access-Control-Allow-Headers": (
        "Accept, Authorization, Content-Type, If-None-Match, Mcp-Method, Mcp-Name, Mcp-Protocol-Version"
    ),
    "Access-Control-Max-Age": "600",
}


class Gate:
    """Middleware that identifies the caller, refuses those who may not read, and adds the common headers."""

    def __init__(self, app: ASGIApp, settings: HttpSettings, access: AccessRules, traffic: Traffic) -> None:
        self._app, self._settings, self._access, self._traffic = app, settings, access, traffic

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, started = Headers(scope=scope), False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                self._complete(MutableHeaders(scope=message), headers.get("origin"))
            await send(message)

        self._traffic.open_requests += 1
        try:
            if scope["method"] == "OPTIONS":
                await Response(None, 204, _PREFLIGHT)(scope, receive, send_with_headers)
            else:
                await self._admit(scope, headers)
                await self._app(scope, receive, send_with_headers)
        except Exception as error:
            if started:
                raise
            response = _refusal(error).response(json_rpc=scope["path"] in (self._settings.path, *PROBES))
            await response(scope, receive, send_with_headers)
        finally:
            self._traffic.open_requests -= 1

    async def _admit(self, scope: Scope, headers: Headers) -> None:
        path = scope["path"]
        caller = scope["docshelf.caller"] = await self._access.identify(scope, headers)
        if path in PROBES:
            self._traffic.probes.spend(caller.client)
            return
        if self._traffic.draining:
            raise Refusal(503, "The server is shutting down.", {"Retry-After": "1", "Connection": "close"})
        if path == "/" or path.startswith("/page/open/"):
            return  # The page must load for a caller who has no token or no budget, so that it can say so.
        self._traffic.rate.spend(caller.client)  # This comes before the refusal, so that guesses count.
        if not caller.may_read and not path.startswith("/.well-known/"):
            raise self._access.refuse_read(scope)

    def _complete(self, response: MutableHeaders, origin: str | None) -> None:
        for name, value in _COMMON.items():
            response.setdefault(name, value)
        allowed = self._settings.cors_origins
        if "*" in allowed:  # Every response has it, so that a cached one suits any page.
            response["access-control-allow-origin"] = "*"
        else:
            response.add_vary_header("Origin")
            if origin and origin.lower() in allowed:
                response["access-control-allow-origin"] = origin
        if "access-control-allow-origin" in response:
            response["access-control-expose-headers"] = "ETag, Retry-After, WWW-Authenticate"


def _refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, Busy):
        return too_busy(error)
    log.error("A request failed", exc_info=error)
    return Refusal(500, "The request failed on a fault in docshelf; see its log.", code=INTERNAL_ERROR)
