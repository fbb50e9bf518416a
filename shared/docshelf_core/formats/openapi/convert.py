"""The OpenAPI format. It also reads Swagger 2, which differs only in where bodies stand."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

from docshelf_core.formats.base import Conversion, DescribedName, Surroundings, UnreadableFile, decode
from docshelf_core.formats.markdown.fences import fenced, inline_code
from docshelf_core.formats.openapi.loading import JsonObject, References, as_list, as_object, load, text_of
from docshelf_core.formats.openapi.schemas import Field, SchemaWriter, as_json

MAX_OPERATIONS = 20_000
MAX_CHARS = 100_000_000  # Of Markdown. References can make it far longer than the file.
_METHODS = {"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}
_LONGEST_EXAMPLE = 2000


class _Operation(NamedTuple):
    request_line: str  # Such as "POST /orders".
    details: JsonObject  # With the parameters and servers of its path.

    @property
    def id(self) -> str:
        return text_of(self.details.get("operationId"))

    @property
    def title(self) -> str:
        return " ".join(text_of(self.details.get("summary")).split()) or self.id or self.request_line


def convert(data: bytes, surroundings: Surroundings) -> Conversion | None:
    api = as_object(load(decode(data)))
    if not text_of(api.get("openapi") or api.get("swagger")):
        return None
    writer = _ApiWriter(api, References(api, surroundings))
    has_subpages = bool(surroundings.subpage_address("operation"))
    texts: dict[str, str] = {}
    names: list[DescribedName] = []
    links_by_tag: dict[str, list[str]] = {}
    length = 0
    for operation in writer.operations():
        name = _free_name(operation, texts)
        texts[name] = writer.operation(operation, "#" if has_subpages else "##", name)
        length += len(texts[name])
        if length > MAX_CHARS or len(texts) > MAX_OPERATIONS:
            raise UnreadableFile(f"has more than {MAX_OPERATIONS:,} operations, or {MAX_CHARS // 10**6} MB of text")
        line, anchor, subpage = operation.request_line, *(("", name) if has_subpages else (name, ""))
        names.append(DescribedName(operation.id or line, anchor, "operation", line, (line,), subpage))
        address = surroundings.subpage_address(name) or f"#{name}"
        tag = text_of(next(iter(as_list(operation.details.get("tags"))), ""))
        links_by_tag.setdefault(tag, []).append(f"- [{inline_code(line)}]({address})")
    overview = writer.overview(links_by_tag)
    if has_subpages:
        return Conversion(overview, names, texts)
    return Conversion("\n".join([overview, *texts.values()]), names)


def _free_name(operation: _Operation, taken: dict[str, str]) -> str:
    wanted = normalize("NFKC", operation.id)
    if not (wanted and wanted.isascii()):
        wanted = operation.request_line.lower()
    name = re.sub(r"\W+", "-", wanted, flags=re.ASCII).strip("-")[:100] or "operation"
    # In an address, "index" stands for the page above.
    while name in taken or name.lower() == "index":
        name = f"{name}-{len(taken)}"
    return name


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(block.strip("\n") for block in blocks if block.strip()).encode(errors="replace").decode() + "\n"


class _ApiWriter:
    """Writes the pages of one description."""

    def __init__(self, api: JsonObject, references: References) -> None:
        self._api, self._references = api, references
        self._schemas = SchemaWriter(references)
        self._components = as_object(api.get("components"))
        self._security_schemes = as_object(self._components.get("securitySchemes") or api.get("securityDefinitions"))

    def operations(self) -> Iterator[_Operation]:
        for group, prefix in (("paths", ""), ("webhooks", "webhook ")):
            for path, written in self._resolved(self._api.get(group)).items():
                shared = self._resolved(written)
                for method in shared:
                    if method.lower() not in _METHODS:
                        continue
                    own = self._resolved(shared[method])
                    inherited = {key: shared[key] for key in ("summary", "description", "servers") if key in shared}
                    parameters = as_list(shared.get("parameters")) + as_list(own.get("parameters"))
                    yield _Operation(f"{method.upper()} {prefix}{path}", inherited | own | {"parameters": parameters})

    def operation(self, operation: _Operation, marks: str, anchor: str) -> str:
        """What a call needs stands under one heading, so that one excerpt can show it."""
        details = operation.details
        facts = [inline_code(operation.request_line), inline_code(operation.id)]
        if details.get("deprecated") is True:
            facts.append("**deprecated**")
        blocks = [f"{marks} {operation.title} {{#{anchor}}}", " · ".join(filter(None, facts))]
        blocks.append(text_of(details.get("description")))
        blocks += self._parameters(details["parameters"])
        body = self._resolved(details.get("requestBody"))
        if body:
            required = " (required)" if body.get("required") is True else ""
            blocks += [f"**Request body{required}:** {text_of(body.get('description'))}".rstrip(), *self._content(body)]
        blocks += [self._servers(details)[:500], self._security(details.get("security", self._api.get("security")))]
        responses = as_object(details.get("responses"))
        if responses:
            blocks.append(f"{marks}# Responses")
        for status, written in responses.items():
            response = self._resolved(written)
            if response:
                blocks += [f"**{status}** {text_of(response.get('description'))}".rstrip(), *self._content(response)]
                headers = [
                    self._parameter(name, each, "header") for name, each in as_object(response.get("headers")).items()
                ]
                blocks.append("\n".join(self._schemas.lines(headers)))
        return _joined(blocks)

    def overview(self, links_by_tag: dict[str, list[str]]) -> str:
        """Call it last: it also has the schemas that no operation had room for."""
        info = as_object(self._api.get("info"))
        version = text_of(info.get("version"))
        blocks = [f"# {' '.join(text_of(info.get('title')).split()) or 'API'}", version and f"Version {version}"]
        blocks += [text_of(info.get("summary")), text_of(info.get("description")), self._servers({})]
        if self._security_schemes:
            blocks.append("## Authentication")
        for name, scheme in self._security_schemes.items():
            blocks += [self._scheme(name), text_of(self._resolved(scheme).get("description"))]
            for flow, addresses in as_object(self._resolved(scheme).get("flows")).items():
                blocks.append(f"Flow {flow}:\n\n{fenced(as_json(addresses, _LONGEST_EXAMPLE, 2), 'json')}")
        tags = {text_of(tag.get("name")): tag for tag in map(as_object, as_list(self._api.get("tags")))}
        for tag in tags | links_by_tag:
            description = text_of(tags.get(tag, {}).get("description"))
            blocks += [f"## {tag or 'Operations'}", description, "\n".join(links_by_tag.get(tag, ()))]
        schemas = as_object(self._components.get("schemas") or self._api.get("definitions"))
        left_out = [name for name in schemas if name not in self._schemas.shown]
        if left_out:
            blocks.append("## Other schemas")
        for name in left_out:
            blocks += [f"### {name}", "\n".join(self._schemas.lines([Field(inline_code(name), schemas[name])], 1))]
        return _joined(blocks)

    def _resolved(self, value: Any) -> JsonObject:
        return self._references.resolve(value)[0]

    def _parameters(self, written: list[Any]) -> list[str]:
        fields = {}  # An operation's own parameter replaces its path's.
        for parameter in map(self._resolved, written):
            name, place = text_of(parameter.get("name")), text_of(parameter.get("in"))
            fields[name, place] = self._parameter(name, parameter, place)
        return ["**Parameters:**", "\n".join(self._schemas.lines(list(fields.values())))] if fields else []

    def _parameter(self, name: str, written: Any, place: str) -> Field:
        parameter = self._resolved(written)
        facts = [place and f"in {place}", *(flag for flag in ("required", "deprecated") if parameter.get(flag) is True)]
        media = as_object(next(iter(as_object(parameter.get("content")).values()), None))
        own_schema = {key: value for key, value in parameter.items() if key != "deprecated"}
        schema = parameter.get("schema") or media.get("schema") or own_schema
        return Field(inline_code(name), schema, facts, text_of(parameter.get("description")))

    def _content(self, message: JsonObject) -> list[str]:
        """The body of a request or response. Media types that share a schema share a list."""
        contents = as_object(message.get("content"))
        if "schema" in message:
            contents = {"body": message}
        fields: dict[str, Field] = {}
        example = None
        for media_type, written in contents.items():
            media = as_object(written)
            key = as_json(media.get("schema"), _LONGEST_EXAMPLE)
            if key in fields:
                fields[key].label += f", {inline_code(media_type)}"
            else:
                fields[key] = Field(inline_code(media_type), media.get("schema"))
            first_named = self._resolved(next(iter(as_object(media.get("examples")).values()), None))
            example = example or media.get("example") or first_named.get("value")
        blocks = ["\n".join(self._schemas.lines(list(fields.values())))]
        if isinstance(example, str):
            blocks += ["Example:", fenced(example[:_LONGEST_EXAMPLE])]
        elif example:
            blocks += ["Example:", fenced(as_json(example, _LONGEST_EXAMPLE, 2), "json")]
        return blocks

    def _servers(self, details: JsonObject) -> str:
        servers = as_list(details.get("servers") or self._api.get("servers"))
        addresses = [text_of(as_object(server).get("url")) for server in servers]
        addresses.append(text_of(self._api.get("host")) + text_of(self._api.get("basePath")))
        listed = ", ".join(inline_code(address) for address in addresses if address)
        return listed and f"Server: {listed}"

    def _security(self, requirements: Any) -> str:
        alternatives = []
        for requirement in map(as_object, as_list(requirements)):
            parts = [
                " ".join([self._scheme(name), *map(text_of, as_list(scopes))]) for name, scopes in requirement.items()
            ]
            alternatives.append(" and ".join(parts) or "none")
        return f"Authentication: {', or '.join(alternatives)}" if alternatives else ""

    def _scheme(self, name: str) -> str:
        scheme = self._resolved(self._security_schemes.get(name))
        facts = " ".join(filter(None, (text_of(scheme.get(key)) for key in ("type", "scheme", "in", "name"))))
        return f"{inline_code(name)} ({facts})" if facts else inline_code(name)
