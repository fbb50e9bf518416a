"""Valid JSON documents, and altering one value in them. Random tokens would hardly ever get past the JSON parser."""

import copy
import json

_REFERENCE = {"$ref": "#/components/schemas/A"}
_SCHEMA = {
    "type": "object",
    "required": ["a"],
    "properties": {
        "a": {"type": "string", "format": "date", "enum": ["x"], "default": "x", "description": "A."},
        "b": {"type": "array", "items": _REFERENCE},
    },
    "allOf": [_REFERENCE],
    "oneOf": [{"title": "B", "additionalProperties": _REFERENCE}],
}
OPENAPI = {
    "openapi": "3.1.0",
    "info": {"title": "A", "version": "1", "description": "A."},
    "servers": [{"url": "https://a.example/{v}", "variables": {"v": {"default": "1"}}}],
    "tags": [{"name": "a", "description": "A."}],
    "paths": {
        "/a/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}],
            "post": {
                "operationId": "make",
                "summary": "Make",
                "tags": ["a"],
                "security": [{"key": ["write"]}],
                "requestBody": {
                    "content": {"application/json": {"schema": _REFERENCE, "examples": {"a": {"value": 1}}}}
                },
                "responses": {"200": {"description": "A.", "headers": {"a": {"schema": _REFERENCE}}}},
            },
        }
    },
    "components": {"schemas": {"A": _SCHEMA}, "securitySchemes": {"key": {"type": "apiKey", "name": "a"}}},
}
SWAGGER = {
    "swagger": "2.0",
    "host": "a.example",
    "basePath": "/a",
    "schemes": ["https"],
    "consumes": ["application/json"],
    "paths": {
        "/a": {
            "put": {
                "parameters": [{"name": "a", "in": "body", "schema": {"$ref": "#/definitions/A"}}],
                "responses": {"200": {"schema": {"type": "string"}, "examples": {"text/plain": "a"}}},
            }
        }
    },
    "definitions": {"A": {"type": "string"}},
}
NOTEBOOK = {
    "nbformat": 4,
    "metadata": {"kernelspec": {"language": "python"}, "language_info": {"name": "python"}},
    "cells": [
        {"cell_type": "markdown", "source": ["# A\n"], "metadata": {"tags": ["a"]}},
        {
            "cell_type": "code",
            "source": "a",
            "outputs": [
                {"output_type": "stream", "text": ["a"]},
                {"output_type": "execute_result", "data": {"text/plain": ["a"]}},
                {"output_type": "error", "ename": "A", "evalue": "a", "traceback": ["a"]},
            ],
        },
    ],
}
NPM_MANIFEST = {
    "name": "kit",
    "version": "1.0.0",
    "types": "lib/a.d.ts",
    "main": "lib/a.js",
    "exports": {".": {"types": "./lib/a.d.ts", "default": ["./lib/a.js"]}, "./*": "./lib/*.js"},
    "typesVersions": {"*": {"*": ["lib/*"]}},
}
PYPI_RELEASES = {
    "meta": {"api-version": "1.1"},
    "files": [
        {
            "url": "kit-1.0-py3-none-any.whl",
            "hashes": {"sha256": "ab"},
            "yanked": False,
            "requires-python": ">=3",
            "upload-time": "2024-01-01T00:00:00Z",
        }
    ],
}
NPM_RELEASES = {
    "dist-tags": {"latest": "1.0.0"},
    "versions": {"1.0.0": {"deprecated": "", "dist": {"tarball": "a.tgz", "integrity": "sha512-ab==", "shasum": "a"}}},
}

_REPLACEMENTS = {
    "text": lambda text: text,
    "list": lambda text: [text, None, [text], {}],
    "table": lambda text: {text: text, "a": None, "$ref": "#/" + text},
    "number": len,
    "null": lambda _: None,
}


def alterations(sample):
    """The first lines that `altered` understands: one for each place in the sample and each kind of value."""
    return tuple(f"{place} {kind}\n" for kind in _REPLACEMENTS for place in range(len(list(_places(sample)))))


def altered(sample, text):
    """The sample as JSON, with the value that the text's first line names made from the rest of the text."""
    first_line, _, rest = text.partition("\n")
    place, kind = first_line.split()
    document = copy.deepcopy(sample)
    holder, key = list(_places(document))[int(place)]
    holder[key] = _REPLACEMENTS[kind](rest)
    return json.dumps(document)


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
