"""The routes, behind the gate."""

from collections.abc import Sequence
from functools import partial

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from docshelf.toolkit import tool_list
from docshelf.web.access import METADATA_PATH, AccessRules
from docshelf.web.gate import PROBES, Gate
from docshelf.web.settings import HttpSettings
from docshelf.web.tool_routes import ToolRoutes
from docshelf.web.traffic import Traffic
from docshelf_core.runtime import Runtime


def create_app(
    runtime: Runtime,
    http_settings: HttpSettings,
    names: Sequence[str] = tool_list.NAMES,
    *,
    mcp: bool = True,
    output: str = "structured",
) -> FastAPI:
    """Without `mcp`, only the named tools' own routes, and none of the imports that the others need."""
    access, traffic = AccessRules(runtime, http_settings), Traffic(runtime, http_settings)
    app = FastAPI(
        openapi_url="/openapi.json" if mcp else None,
        docs_url=None,  # Swagger and ReDoc load their scripts from a third party.
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _no_route},
    )
    app.add_middleware(Gate, http_settings, access, traffic)
    tools = ToolRoutes(runtime, names, access, traffic)
    app.add_route("/tools/{name}", tools.tool, ["GET", "POST"])
    if "read_doc" in names:
        app.add_route("/docs/{source}/{page:path}", tools.page)
    app.state.access = access
    if not mcp:
        return app

    from docshelf.web.gaps import list_gaps
    from docshelf.web.health import Health
    from docshelf.web.mcp_route import McpRoute
    from docshelf.web.openapi import describe
    from docshelf.web.page import PageRoutes

    endpoint = McpRoute(runtime, names, access, traffic, output)
    app.router.routes.insert(0, Route(http_settings.path, endpoint, methods=["POST"]))
    if access.issuer:
        app.add_route(METADATA_PATH, access.metadata)
        app.add_route(METADATA_PATH + "/{path:path}", access.metadata)
    app.add_route("/gaps", partial(list_gaps, runtime, access))
    health = Health(runtime, traffic)
    for path in PROBES:
        app.add_route(path, health.probe)
    page = PageRoutes(tools, health, names, http_settings.path, access.needs_token)
    app.add_route("/", page.index)
    app.add_route("/page/open/clients", page.clients)
    app.add_route("/page/open/{name}", page.static)
    app.add_route("/page/sources", page.sources)
    app.add_route("/page/views/{name}", page.view)
    app.openapi = lambda: describe(  # type: ignore[method-assign]
        tool_list.offered(runtime.config, names), needs_token=access.needs_token
    )
    app.state.traffic, app.state.health = traffic, health
    return app


async def _no_route(_request: Request, error: HTTPException) -> Response:
    if error.status_code == 404:
        return JSONResponse({"error": "Not found. The page at / gives the MCP endpoint, by default /mcp."}, 404)
    return Response(None, error.status_code, error.headers)
