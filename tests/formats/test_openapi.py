import json

import pytest
import yaml

from docshelf_core.formats.table import format_of
from tests.formats.trees import ROOT, documents, snapshot_of

API = """
openapi: 3.0.3
info: {title: Harbour, version: "1.10"}
servers: [{url: "https://harbour.test"}]
security: [{key: []}]
paths:
  /boats/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    put:
      operationId: saveBoat
      summary: Save a boat
      tags: [Boats]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Boat"}, example: {name: Gull}}
      responses:
        "200":
          description: Saved
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Gone"}}}}
    delete: {deprecated: true}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
  schemas:
    Named: {required: [name], properties: {name: {type: string, description: On the bow}}}
    Boat:
      allOf:
        - $ref: "#/components/schemas/Named"
        - properties:
            flag: {type: string, enum: [se, "no"], default: se}
            tender: {anyOf: [{$ref: "#/components/schemas/Boat"}, {type: "null"}]}
"""
SAVE = """# Save a boat

`PUT /boats/{id}` · `saveBoat`

**Parameters:**

- `id` (string; in path; required)

**Request body (required):**

- `application/json` (Boat)
  - `name` (string; required): On the bow
  - `flag` (string; default `se`; one of `se`, `no`)
  - `tender` (Boat or null)

Example:

```json
{
  "name": "Gull"
}
```

Server: `https://harbour.test`

Authentication: `key` (apiKey header X-Key)

## Responses

**200** Saved

- `application/json` (array of Gone): [Missing reference: #/components/schemas/Gone]
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("api.yaml", API),
        ("api.YML", "\ufeff" + API.replace('"no"', "no").replace('"200"', "200").replace("\n", "\r\n")),
        ("api.json", json.dumps(yaml.safe_load(API))),
    ],
)
def test_each_operation_is_a_page(tmp_path, name, text):
    snapshot = snapshot_of(tmp_path, {name: text, "package.json": "{}", "ci.yml": "on: push"})
    overview, save, delete = snapshot.pages
    assert save.document.text == SAVE
    assert (save.info.url, save.info.section) == (f"{ROOT}api/saveBoat", "Harbour")
    assert "**deprecated**" in delete.document.text
    assert f"## Boats\n\n- [`PUT /boats/{{id}}`]({save.info.url})" in overview.document.text
    assert [(symbol.name, symbol.page) for symbol in snapshot.symbols] == [
        ("saveBoat", save.info.url),
        ("DELETE /boats/{id}", delete.info.url),
    ]


def test_an_operation_does_not_take_a_files_address(tmp_path):
    pages = documents(tmp_path, {"api.yaml": API, "api/saveBoat.md": "Notes"})
    assert (pages["api/saveBoat"].text, pages["api/saveBoat~"].text) == ("Notes\n", SAVE)


def test_alone_it_is_one_page():
    conversion = format_of("api.yaml").convert(API.encode())
    assert "## Save a boat {#saveBoat}" in conversion.markdown
    assert not conversion.subpages


def test_references_reach_other_files_of_the_tree(tmp_path):
    files = {
        "api.yaml": "openapi: 3.1.0\npaths: {/a: {$ref: 'paths/a.yaml'}}",
        "paths/a.yaml": "get: {operationId: a, parameters: [{$ref: '#/x-own'}, {$ref: '../.env'}]}\n"
        "x-own: {name: depth, in: query, schema: {$ref: 'kinds.yaml#/Metres'}}",
        "paths/kinds.yaml": "Metres: {type: number}",
        ".env": "name: secret",
    }
    text = documents(tmp_path, files)["api/a"].text
    assert "`depth` (Metres, number; in query)" in text
    assert "secret" not in text


def test_schemas_that_multiply_stay_short(tmp_path):
    def schema(number):
        return {"properties": {f"p{each}": {"$ref": f"#/components/schemas/S{number + each}"} for each in range(1, 30)}}

    body = {"content": {"application/json": {"schema": schema(0)}}}
    api = {"openapi": "3.1.0", "paths": {"/a": {"post": {"requestBody": body}}}}
    api["components"] = {"schemas": {f"S{number}": schema(number) for number in range(200)}}
    pages = documents(tmp_path, {"api.json": json.dumps(api)})
    assert pages["api/post-a"].text.count("\n") < 200
    assert "### S150" in pages["api"].text


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("a: [", "is not valid YAML"),
        ("a: " + "[" * 100_000, "nest"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)),
            "more than 5,000,000",
        ),
    ],
    ids=["broken", "deep", "aliases"],
)
def test_a_bad_description_is_named(tmp_path, rest, words):
    assert words in snapshot_of(tmp_path, {"api.yaml": "openapi: 3.1.0\n" + rest}).missing[0].reason
