"""The MCP server, apart from its transport."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import mcp_types as types
from mcp.server.caching import CacheHint
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from docshelf import __version__
from docshelf.mcp_server.instructions import instructions
from docshelf.toolkit import tool_list
from docshelf.toolkit.arguments import Schema, input_schema, output_schema
from docshelf.toolkit.declaration import CALL_SECONDS, NEEDS_TOKEN, Tool
from docshelf.workers import on_worker
from docshelf_core.config.schema import Config
from docshelf_core.errors import BadInput, DocshelfError, one_line
from docshelf_core.job import Job, Progress
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source

Context = ServerRequestContext[Any]
# Given a request and the seconds that its work may take, the job to do it under.
JobMaker = Callable[[Context, float], Job]

_LIST_TTL_MS = 3600_000
_PROGRESS_SECONDS = 0.2


@dataclass(frozen=True)
class ServerOptions:
    """What one MCP server offers. Over HTTP, callers with different rights or wishes get different servers."""

    names: tuple[str, ...] = tool_list.NAMES
    text_only: bool = False  # Some clients show their model the structured content in place of the text.
    public: bool = False
    may_change: bool = True


def create_server(runtime: Runtime, options: ServerOptions, make_job: JobMaker | None = None) -> Server[Any]:
    handlers = _Handlers(runtime, options, make_job or (lambda _, seconds: runtime.job(seconds)))
    scope: Any = "public" if options.public else "private"
    hint = CacheHint(_LIST_TTL_MS, scope)
    server = Server(
        "docshelf",
        version=__version__,
        instructions=instructions(runtime, options.names),
        cache_hints={
            "server/discover": hint,
            "tools/list": hint,
            "resources/list": hint,
            "resources/templates/list": hint,
            "resources/read": CacheHint(0, scope),
        },
        get_tool_input_schema=handlers.input_schema,
        on_list_tools=handlers.list_tools,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
    )
    server.add_request_handler("tools/call", types.CallToolRequestParams, handlers.call_tool)
    server.middleware.clear()  # The default is tracing, which nothing here exports.
    return server


def describe(tool: Tool[Any], config: Config, *, text_only: bool = False) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=f"{tool.description} {tool.choices(config)}".rstrip(),
        input_schema=input_schema(tool.arguments),
        output_schema=output_schema(tool.output) if tool.output and not text_only else None,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only, destructive_hint=tool.destructive, idempotent_hint=True, open_world_hint=True
        ),
    )


class _Handlers:
    """The answers to MCP's requests. Each reads the configuration as it is at that moment."""

    def __init__(self, runtime: Runtime, options: ServerOptions, make_job: JobMaker) -> None:
        self._runtime, self._options, self._make_job = runtime, options, make_job

    def input_schema(self, name: str) -> Schema | None:
        if name not in self._options.names:
            return None
        return input_schema(tool_list.declared(name).arguments)

    @property
    def _indexes(self) -> dict[str, Source]:
        return {source.index_url: source for source in self._runtime.configured if source.index_url}

    async def list_tools(self, _context: Context, _params: object) -> types.ListToolsResult:
        config = self._runtime.config
        offered = tool_list.offered(config, self._options.names)
        return types.ListToolsResult(
            tools=[describe(tool, config, text_only=self._options.text_only) for tool in offered]
        )

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> dict[str, Any]:
        try:
            tool = tool_list.find(params.name, self._runtime, self._options.names)
            if not (tool.read_only or self._options.may_change):
                raise BadInput(NEEDS_TOKEN)
        except BadInput as error:
            return _tool_result(str(error), is_error=True)
        job = self._make_job(context, tool.local_seconds)
        if context.meta and context.meta.get("progress_token") is not None:
            job = replace(job, progress=_reporter(context))
        answer = await on_worker(lambda: tool.call(self._runtime, params.arguments or {}, job))
        result = _tool_result(answer.text, is_error=answer.error is not None)
        if answer.data is not None and not self._options.text_only:
            result["structuredContent"] = answer.data
        return result

    async def list_resources(self, _context: Context, _params: object) -> types.ListResourcesResult:
        resources = [
            types.Resource(uri=url, name=f"llms-txt-{site.id}", title=f"{site.name} index", mime_type="text/markdown")
            for url, site in self._indexes.items()
        ]
        return types.ListResourcesResult(resources=resources)

    async def list_resource_templates(self, _context: Context, _params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        site = self._indexes.get(params.uri)
        if site is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown resource {one_line(params.uri)}", {"uri": params.uri})
        job = self._make_job(context, CALL_SECONDS)
        try:
            index = await on_worker(lambda: site.index_file(job))
        except DocshelfError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        text, fresh_seconds = index.text, max(0, index.checked_at - job.fresh_after)
        if index.stale:
            text = f"> Stale copy, which could not be confirmed: {one_line(index.stale, 300)}\n\n{text}"
            fresh_seconds = 0
        contents = types.TextResourceContents(uri=params.uri, mime_type="text/markdown", text=text)
        ttl_ms = int(min(fresh_seconds, self._runtime.settings.fresh_seconds) * 1000)
        return types.ReadResourceResult(contents=[contents], ttl_ms=ttl_ms)


def _tool_result(text: str, *, is_error: bool) -> dict[str, Any]:
    """As it is sent. The SDK checks this form, and would first copy a whole `CallToolResult` to get it."""
    return {"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": is_error}


def _reporter(context: Context) -> Progress:
    """Progress from a worker thread. MCP wants a number that only rises, while each stage of work counts anew."""
    loop = asyncio.get_running_loop()
    sent, sent_at, stage = 0, 0.0, ""

    def report(done: float, total: float | None, what: str) -> None:
        nonlocal sent, sent_at, stage
        if what == stage and time.monotonic() - sent_at < _PROGRESS_SECONDS:
            return
        sent, sent_at, stage = sent + 1, time.monotonic(), what
        message = f"{what}: {min(done / total, 1):.0%}" if total else f"{what}: {done:,.0f}"
        asyncio.run_coroutine_threadsafe(context.session.report_progress(sent, None, message), loop)

    return report
