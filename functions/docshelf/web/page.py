"""The page at /, and what its script asks for."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from docshelf import __version__
from docshelf.web.caching import validated
from docshelf.web.health import Health
from docshelf.web.refusal import Refusal
from docshelf.web.tool_routes import ToolRoutes
from docshelf_core.errors import one_line

_FOLDER = Path(__file__).with_name("static")
# Each file's media type, and what it is made of. One script takes one request, and so one cold start at most.
_FILES = {
    "page.js": ("text/javascript", [f"script/{part}.js" for part in ("basics", "views", "sidebar", "navigation")]),
    "page.css": ("text/css", ["page.css"]),
    "icon.svg": ("image/svg+xml", ["icon.svg"]),
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "Referrer-Policy": "no-referrer"}


class PageRoutes:
    """The handlers of the page's files and views."""

    def __init__(
        self, tools: ToolRoutes, health: Health, names: Sequence[str], mcp_path: str, needs_token: bool
    ) -> None:
        self._tools, self._health, self._names = tools, health, names
        self._mcp_path, self._needs_token = mcp_path, needs_token

    async def index(self, request: Request) -> Response:
        return validated(request, (_FOLDER / "index.html").read_bytes(), "text/html", _HEADERS)

    async def static(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in _FILES:
            raise Refusal(404, "The page has no such file.")
        media_type, parts = _FILES[name]
        return validated(request, b"\n".join((_FOLDER / part).read_bytes() for part in parts), media_type)

    async def clients(self, request: Request) -> Response:
        """How to connect. Behind a proxy only the browser knows the server's address, so it passes that."""
        from docshelf.clients import client_snippets

        url = one_line(request.query_params.get("base", request.base_url), 300).rstrip("/") + self._mcp_path
        clients = [snippets._asdict() for snippets in client_snippets(url, token=self._needs_token)]
        return JSONResponse({"version": __version__, "url": url, "needsToken": self._needs_token, "clients": clients})

    async def sources(self, _request: Request) -> Response:
        sources = list(map(asdict, (await self._health.look()).sources))
        for source in sources:
            if not source["place"].startswith(("http:", "https:")):
                source["place"] = ""  # A path on the server is no caller's business.
        return JSONResponse({"sources": sources, "tools": self._names})

    async def view(self, request: Request) -> Response:
        from docshelf.web.page_views import VIEWS

        if (name := self._tools.find(request.path_params["name"]).name) not in VIEWS:
            raise Refusal(404, f"The page has no view of {name}.")
        return JSONResponse((await self._tools.call(request, VIEWS[name], request.query_params)).data)
