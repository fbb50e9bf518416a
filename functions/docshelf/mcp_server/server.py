"""The MCP server, apart from its transport."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import mcp_types as types
from mcp.server.caching import CacheHint
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from docshelf import __version__
from docshelf.mcp_server.instructions import instructions
from docshelf.toolkit import tool_list
from docshelf.toolkit.arguments import input_schema, output_schema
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


def create_server(
    runtime: Runtime,
    names: Sequence[str] = tool_list.NAMES,
    make_job: JobMaker | None = None,
    *,
    public: bool = False,
    may_change: bool = True,
    text_only: bool = False,
) -> Server[Any]:
    """With `text_only`, answers have no structured content, which some clients show their model in place of text."""
    handlers = _Handlers(runtime, names, make_job or (lambda _, seconds: runtime.job(seconds)), may_change, text_only)
    scope: Any = "public" if public else "private"
    hint = CacheHint(_LIST_TTL_MS, scope)
    server = Server(
        "docshelf",
        version=__version__,
        instructions=instructions(runtime, names),
        cache_hints={
            "server/discover": hint,
            "tools/list": hint,
            "resources/list": hint,
            "resources/templates/list": hint,
            "resources/read": CacheHint(0, scope),
        },
        get_tool_input_schema=lambda name: input_schema(tool_list.declared(name).arguments) if name in names else None,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
    )
    server.middleware.clear()  # the default is tracing, which nothing here exports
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
    def __init__(
        self, runtime: Runtime, names: Sequence[str], make_job: JobMaker, may_change: bool, text_only: bool
    ) -> None:
        self._runtime, self._names, self._make_job, self._may_change = runtime, names, make_job, may_change
        self._text_only = text_only

    @property
    def _indexes(self) -> dict[str, Source]:
        return {source.index_url: source for source in self._runtime.configured if source.index_url}

    async def list_tools(self, _context: Context, _params: object) -> types.ListToolsResult:
        config = self._runtime.config
        offered = tool_list.offered(config, self._names)
        return types.ListToolsResult(tools=[describe(tool, config, text_only=self._text_only) for tool in offered])

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            tool = tool_list.find(params.name, self._runtime.config, self._names)
            if not (tool.read_only or self._may_change):
                raise BadInput(NEEDS_TOKEN)
        except BadInput as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        job = self._make_job(context, tool.local_seconds)
        if context.meta and context.meta.get("progress_token") is not None:
            job = replace(job, progress=_reporter(context))
        answer = await on_worker(lambda: tool.call(self._runtime, params.arguments or {}, job))
        result = types.CallToolResult(content=[types.TextContent(text=answer.text)], is_error=answer.error is not None)
        if answer.data is not None and not self._text_only:
            result.structured_content = answer.data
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
        if (site := self._indexes.get(params.uri)) is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown resource {one_line(params.uri)}", {"uri": params.uri})
        job = self._make_job(context, CALL_SECONDS)
        try:
            index = await on_worker(lambda: site.index_file(job))
        except DocshelfError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        fresh_seconds = 0 if index.stale else max(0, index.checked_at - job.fresh_after)
        warning = f"> Stale copy, which could not be confirmed: {one_line(index.stale, 300)}\n\n" if index.stale else ""
        contents = types.TextResourceContents(uri=params.uri, mime_type="text/markdown", text=warning + index.text)
        ttl_ms = int(min(fresh_seconds, self._runtime.settings.fresh_seconds) * 1000)
        return types.ReadResourceResult(contents=[contents], ttl_ms=ttl_ms)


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
