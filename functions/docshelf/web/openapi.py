"""The OpenAPI description of the tools' routes, from their declarations. Made when first asked for."""

from collections.abc import Sequence
from typing import Any

from docshelf import __version__
from docshelf.toolkit.arguments import Schema, input_schema, output_schema
from docshelf.toolkit.declaration import Tool

_TEXT = {"type": "string"}
_ERROR = {"type": "object", "properties": {"error": _TEXT}, "required": ["error"]}
_REFUSED = {
    "description": "Refused or failed. 429 and 503 come with Retry-After.",
    "content": {"application/json": {"schema": _ERROR}},
}
_UNCHANGED = {"304": {"description": "The answer still has the ETag in If-None-Match."}}


def describe(tools: Sequence[Tool[Any]], *, needs_token: bool) -> Schema:
    paths = {}
    for tool in tools:
        paths[f"/tools/{tool.name}"] = _tool_route(tool)
        if tool.name == "read_doc":
            paths["/docs/{source}/{page}"] = _page_route(tool)
    return {
        "openapi": "3.1.0",
        "info": {"title": "docshelf", "version": __version__},
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}] + ([] if needs_token else [{}]),
    }


def _tool_route(tool: Tool[Any]) -> Schema:
    arguments = input_schema(tool.arguments)
    data = output_schema(tool.output) if tool.output else {}
    answer = {
        "type": "object",
        "properties": {**data.get("properties", {}), "text": _TEXT},
        "required": [*data.get("required", ()), "text"],
    }
    about = {"summary": tool.title, "description": tool.description}
    responses = _responses("application/json", answer)
    body = {"required": True, "content": {"application/json": {"schema": arguments}}}
    route: Schema = {"post": {"operationId": tool.name, **about, "requestBody": body, "responses": responses}}
    if tool.read_only:
        query = {"parameters": _query(arguments), "responses": responses | _UNCHANGED}
        route["get"] = {"operationId": f"{tool.name}_by_query", **about, **query}
    return route


def _page_route(read_doc: Tool[Any]) -> Schema:
    parameters = [
        *({"name": name, "in": "path", "required": True, "schema": _TEXT} for name in ("source", "page")),
        {"name": "anchor", "in": "query", "schema": _TEXT, "description": "Only this section"},
        *(each for each in _query(input_schema(read_doc.arguments)) if each["name"] != "url"),
    ]
    about = {"operationId": "read_page", "summary": "Read a page by its path under a source, as Markdown"}
    return {"get": {**about, "parameters": parameters, "responses": _responses("text/markdown", _TEXT) | _UNCHANGED}}


def _query(arguments: Schema) -> list[Schema]:
    return [
        {"name": name, "in": "query", "required": name in arguments.get("required", ()), "schema": schema}
        for name, schema in arguments["properties"].items()
    ]


def _responses(media_type: str, schema: Schema) -> Schema:
    return {"200": {"description": "The answer.", "content": {media_type: {"schema": schema}}}, "default": _REFUSED}
