"""The tools as plain HTTP: /tools/<name>, and pages at /docs/<source>/<page>."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from pydantic_core import from_json, to_json
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from docshelf.toolkit import tool_list
from docshelf.toolkit.arguments import input_schema
from docshelf.toolkit.declaration import NEEDS_TOKEN, Answer, Tool
from docshelf.web.access import AccessRules, caller_of
from docshelf.web.caching import edge_headers, validated
from docshelf.web.refusal import NeedsToken, Refusal, too_busy
from docshelf.web.traffic import Traffic
from docshelf.workers import on_worker
from docshelf_core.errors import BadInput, Busy, DocshelfError, NotFound, SourceError, StoreError
from docshelf_core.job import Job
from docshelf_core.runtime import Runtime
from docshelf_core.shelf import ALL, Shelf


class ToolRoutes:
    """The handlers of the tools' own routes."""

    def __init__(self, runtime: Runtime, names: Sequence[str], access: AccessRules, traffic: Traffic) -> None:
        self._runtime, self._names, self._access, self._traffic = runtime, names, access, traffic

    async def tool(self, request: Request) -> Response:
        tool, caller = self.find(request.path_params["name"]), caller_of(request.scope)
        if not tool.read_only and request.method != "POST":
            raise Refusal(405, f"{tool.name} changes what is installed, so it takes POST.", {"Allow": "POST"})
        if not tool.read_only and not caller.may_change:
            raise self._access.refuse_change(request.scope, NEEDS_TOKEN)
        if request.method == "POST":
            if request.query_params:
                raise Refusal(400, "A POST takes its arguments in the JSON body, not in the query.")
            async with self._traffic.bodies.read(request, caller.client) as body:
                answer = await self.call(request, tool, _from_body(body))
        else:
            answer = await self.call(request, tool, _from_query(request.query_params, tool))
        return self._respond(request, answer, to_json({**(answer.data or {}), "text": answer.text}), "application/json")

    async def page(self, request: Request) -> Response:
        tool = self.find("read_doc")
        given = _from_query(request.query_params, tool)
        name, page = request.path_params["source"], quote(request.path_params["page"], "/:@!$&'()*+,;=")
        anchor = f"#{given.pop('anchor')}" if "anchor" in given else ""
        if "url" in given:
            raise Refusal(400, "The path names the page here. To pass a url, use /tools/read_doc.")

        def read(job: Job) -> Answer:
            try:
                if name.strip().lower() in (ALL, ""):
                    raise BadInput("Name one source: /docs/SOURCE/PAGE.")
                root = Shelf(self._runtime, job).sources(name)[0].root
            except DocshelfError as error:
                return Answer(str(error), error=NotFound() if isinstance(error, BadInput) else error)
            return tool.call(self._runtime, given | {"url": root + page + anchor}, job)

        answer = await self._run(request, tool, read)
        return self._respond(request, answer, answer.text.encode(), "text/markdown")

    def find(self, name: str) -> Tool[Any]:
        try:
            return tool_list.find(name, self._runtime, self._names)
        except BadInput as error:
            raise Refusal(404, str(error)) from None

    async def call(self, request: Request, tool: Tool[Any], given: Mapping[str, Any]) -> Answer:
        """The tool's answer, within the caller's limits. An error is raised as its refusal."""
        return await self._run(request, tool, lambda job: tool.call(self._runtime, given, job))

    async def _run(self, request: Request, tool: Tool[Any], work: Callable[[Job], Answer]) -> Answer:
        async with self._traffic.turn(request.scope, tool.cost):
            job = self._traffic.job(request.scope, tool.local_seconds)
            answer = await on_worker(lambda: work(job))
        if isinstance(answer.error, NeedsToken):
            raise self._access.refuse_anonymous(request.scope, answer.text)
        if answer.error:
            raise _refusal(answer.error, answer.text)
        return answer

    def _respond(self, request: Request, answer: Answer, body: bytes, media_type: str) -> Response:
        is_shared = self._access.is_public and request.method != "POST"
        return validated(request, body, media_type, edge_headers(answer.fresh_until) if is_shared else None)


def _from_query(query: QueryParams, tool: Tool[Any]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    properties = input_schema(tool.arguments)["properties"]
    for name, value in query.multi_items():
        if name not in given:
            given[name] = value
        elif properties.get(name, {}).get("type") != "array":
            raise Refusal(400, "Only an argument that is a list can be given more than once.")
        elif isinstance(given[name], str):
            given[name] = query.getlist(name)
    return given


def _from_body(body: bytes) -> dict[str, Any]:
    try:
        given = from_json(body.removeprefix(b"\xef\xbb\xbf").strip() or b"{}")
    except ValueError as error:
        raise Refusal(400, f"The body is not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise Refusal(400, "The body must be a JSON object of the tool's arguments.")
    return given


def _refusal(error: Exception, text: str) -> Refusal:
    if isinstance(error, Busy):
        return too_busy(error)
    if isinstance(error, NotFound) or (isinstance(error, SourceError) and error.status in (404, 410)):
        return Refusal(404, text)
    if isinstance(error, BadInput):
        return Refusal(400, text)
    if isinstance(error, SourceError) and error.kind == "file":
        return Refusal(502, text)
    if isinstance(error, SourceError | StoreError):
        return Refusal(503, text, {"Retry-After": "5"})
    return Refusal(500, text)
