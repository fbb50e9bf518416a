"""MCP over Streamable HTTP, without sessions."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http import check_accept_headers
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import from_json
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from docshelf.mcp_server import OUTPUTS
from docshelf.mcp_server.server import Context, ServerOptions, create_server
from docshelf.toolkit import tool_list
from docshelf.toolkit.declaration import CALL_SECONDS, NEEDS_TOKEN
from docshelf.web.access import AccessRules, caller_of
from docshelf.web.refusal import INVALID_REQUEST, Refusal
from docshelf.web.traffic import Traffic
from docshelf_core.errors import BadInput
from docshelf_core.job import Job
from docshelf_core.runtime import Runtime

_PARSE_ERROR = -32700


class McpRoute:
    """The ASGI app of the MCP endpoint. `output` is the form of answers to callers who ask for none."""

    def __init__(
        self, runtime: Runtime, names: Sequence[str], access: AccessRules, traffic: Traffic, output: str
    ) -> None:
        self._runtime, self._names, self._access, self._traffic = runtime, tuple(names), access, traffic
        self._output = output
        self._registry = runtime.registry
        self._servers = lru_cache(32)(partial(create_server, runtime, make_job=self._job))

    def _server(self, options: ServerOptions) -> Server[Any]:
        registry = self._runtime.registry
        if registry is not self._registry:  # A server's instructions name the sources, which have changed.
            self._registry = registry
            self._servers.cache_clear()
        return self._servers(options)

    def _job(self, context: Context, seconds: float) -> Job:
        assert context.request is not None
        return self._traffic.job(context.request.scope, seconds)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, caller = Request(scope, receive), caller_of(scope)
        names, text_only = self._wanted(request), self._wants_text_only(request)
        takes_json, takes_events = check_accept_headers(request)
        if not takes_json:
            raise Refusal(406, "Send the header Accept: application/json, text/event-stream.")
        async with self._traffic.bodies.read(request, caller.client) as body:
            method, params = _call(body)
            is_call = method == "tools/call" and params.get("name") in names
            tool = tool_list.declared(params["name"]) if is_call else None
            if tool and not (tool.read_only or caller.may_change) and self._access.could_gain_change(caller):
                # Given this refusal in place of a tool's error, a client asks the issuer for the scope and retries.
                raise self._access.refuse_change(scope, NEEDS_TOKEN)
            # Only a stream can carry progress, and only a long call that no gateway buffers has use for it.
            is_long = tool and tool.local_seconds > CALL_SECONDS and not self._runtime.settings.lambda_function
            stream = bool(is_long and takes_events and _wants_progress(params))
            server = self._server(ServerOptions(names, text_only, self._access.is_public, caller.may_change))
            if tool or method == "resources/read":
                async with self._traffic.turn(scope, tool.cost if tool else 1):
                    await _exchange(server, scope, body, send, stream=stream)
            else:
                await _exchange(server, scope, body, send, stream=False)

    def _wants_text_only(self, request: Request) -> bool:
        output = request.query_params.get("output", self._output).lower()
        if output not in OUTPUTS:
            raise Refusal(400, f"output must be {' or '.join(OUTPUTS)}.", code=INVALID_REQUEST)
        return output == "text"

    def _wanted(self, request: Request) -> tuple[str, ...]:
        if "tools" not in request.query_params:
            return self._names
        try:
            wanted = tool_list.select(",".join(request.query_params.getlist("tools")))
        except BadInput as error:
            raise Refusal(400, str(error), code=INVALID_REQUEST) from None
        return tuple(name for name in self._names if name in wanted)


def _call(body: bytes) -> tuple[object, dict[str, Any]]:
    """The method and parameters, as far as the limits need them. The SDK judges the rest."""
    try:
        message = from_json(body)
    except ValueError as error:
        raise Refusal(400, f"The body is not JSON: {error}.", code=_PARSE_ERROR) from None
    if not isinstance(message, dict):
        raise Refusal(400, "Send one JSON-RPC message a request; batches are not served.", code=INVALID_REQUEST)
    params = message.get("params")
    return message.get("method"), params if isinstance(params, dict) else {}


def _wants_progress(params: dict[str, Any]) -> bool:
    meta = params.get("_meta")
    return isinstance(meta, dict) and "progressToken" in meta


async def _exchange(server: Server[Any], scope: Scope, body: bytes, send: Send, *, stream: bool) -> None:
    # The SDK never hears of a disconnect: a tool's thread cannot be cancelled, so it keeps its slot until it ends.
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})
    # A manager runs only once, and Lambda has no lifespan to keep one in. Host and Origin are the gate's to check.
    manager = StreamableHTTPSessionManager(
        server, json_response=not stream, stateless=True, max_request_body_size=len(body)
    )
    async with manager.run():
        await manager.handle_request(scope, incoming.get, send)
