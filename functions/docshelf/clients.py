"""The MCP clients that docshelf knows: where each keeps its servers, and how it wants one written."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

SERVER_NAME = "docshelf"
_TOKEN = "DOCSHELF_TOKEN"
_TOKEN_BY_HAND = "YOUR_TOKEN"  # For a client that cannot take it from a variable.
ServerEntry = dict[str, Any]  # One server in a client's file.


@dataclass(frozen=True)
class Launch:
    """How a client starts docshelf on stdio."""

    project: str
    program: tuple[str, ...] = ("docshelf",)
    env: Mapping[str, str] = field(default_factory=dict)

    @property
    def options(self) -> dict[str, str]:
        # Some clients show an agent only the structured form of an answer, and others both forms.
        return {"--project": self.project, "--output": "text"}

    @property
    def args(self) -> list[str]:
        return [*self.program[1:], "mcp", *(word for option in self.options.items() for word in option)]


@dataclass(frozen=True)
class Client:
    """An application that starts or calls MCP servers for an agent."""

    id: str
    name: str
    file: str  # In the project, unless `is_global`.
    key: str  # Of its table of servers.
    http_entry: Callable[[str, bool], ServerEntry]  # It is given the URL, and whether that needs the token.
    traces: tuple[str, ...] = ()  # In the project or the home folder, these show that it is in use.
    project_folder: str = "."  # How its file names the project on any machine.
    names_transport: bool = False
    is_global: bool = False  # One file, outside any project, serves them all.
    token_prompt: Mapping[str, Any] = field(default_factory=dict)  # Top-level keys that make it ask for the token.

    @property
    def is_toml(self) -> bool:
        return self.file.endswith(".toml")

    def stdio_entry(self, launch: Launch) -> ServerEntry:
        entry: ServerEntry = {"command": launch.program[0], "args": launch.args}
        if self.names_transport:
            entry = {"type": "stdio"} | entry
        if launch.env:
            entry["env"] = dict(launch.env)
        return entry

    def stdio_snippet(self, launch: Launch) -> str:
        return self._written({self.key: {SERVER_NAME: self.stdio_entry(launch)}})

    def http_snippet(self, url: str, *, token: bool) -> str:
        """The token itself is never in it."""
        document: dict[str, Any] = {self.key: {SERVER_NAME: self.http_entry(url, token)}}
        if token:
            document |= self.token_prompt
        return self._written(document)

    def _written(self, document: dict[str, Any]) -> str:
        if not self.is_toml:
            return json.dumps(document, indent=2, ensure_ascii=False)
        import tomlkit

        return tomlkit.dumps(document).strip()


def _with_header(placeholder: str, url_key: str = "url", **keys: str) -> Callable[[str, bool], ServerEntry]:
    def http_entry(url: str, token: bool) -> ServerEntry:
        entry: ServerEntry = {**keys, url_key: url}
        if token:
            entry["headers"] = {"Authorization": f"Bearer {placeholder}"}
        return entry

    return http_entry


def _through_mcp_remote(url: str, token: bool) -> ServerEntry:
    """Claude Desktop's file takes only commands. On Windows it splits an argument at a space, hence the variable."""
    args = ["-y", "mcp-remote", url]
    if url.startswith("http://"):
        args.append("--allow-http")
    if not token:
        return {"command": "npx", "args": args}
    args += ["--header", "Authorization:${AUTH_HEADER}"]
    return {"command": "npx", "args": args, "env": {"AUTH_HEADER": f"Bearer {_TOKEN_BY_HAND}"}}


def _codex(url: str, token: bool) -> ServerEntry:
    return {"url": url, "bearer_token_env_var": _TOKEN} if token else {"url": url}


_VS_CODE_INPUT = {"type": "promptString", "id": "docshelf-token", "description": "docshelf token", "password": True}

CLIENTS = (
    Client(
        id="claude-code",
        name="Claude Code",
        file=".mcp.json",
        key="mcpServers",
        http_entry=_with_header(f"${{{_TOKEN}}}", type="http"),
        traces=(".mcp.json", ".claude", ".claude.json", "CLAUDE.md"),
        names_transport=True,
    ),
    Client(
        id="claude-desktop",
        name="Claude Desktop",
        file="claude_desktop_config.json",
        key="mcpServers",
        http_entry=_through_mcp_remote,
        is_global=True,
    ),
    Client(
        id="cursor",
        name="Cursor",
        file=".cursor/mcp.json",
        key="mcpServers",
        http_entry=_with_header(f"${{env:{_TOKEN}}}"),
        traces=(".cursor",),
        project_folder="${workspaceFolder}",
        names_transport=True,
    ),
    Client(
        id="vscode",
        name="VS Code",
        file=".vscode/mcp.json",
        key="servers",
        http_entry=_with_header("${input:docshelf-token}", type="http"),
        traces=(".vscode",),
        project_folder="${workspaceFolder}",
        names_transport=True,
        token_prompt={"inputs": [_VS_CODE_INPUT]},
    ),
    Client(
        id="codex", name="Codex", file=".codex/config.toml", key="mcp_servers", http_entry=_codex, traces=(".codex",)
    ),
    Client(
        id="gemini",
        name="Gemini CLI",
        file=".gemini/settings.json",
        key="mcpServers",
        http_entry=_with_header(f"${{{_TOKEN}}}", "httpUrl"),
        traces=(".gemini", "GEMINI.md"),
    ),
    Client(
        id="windsurf",
        name="Windsurf",
        file="mcp_config.json",
        key="mcpServers",
        http_entry=_with_header(f"${{env:{_TOKEN}}}", "serverUrl"),
        is_global=True,
    ),
    Client(
        id="zed",
        name="Zed",
        file=".zed/settings.json",
        key="context_servers",
        http_entry=_with_header(_TOKEN_BY_HAND),
        traces=(".zed", ".config/zed", "AppData/Roaming/Zed"),
    ),
)


class Snippets(NamedTuple):
    """What to put in one client's file, for each way to connect."""

    name: str
    file: str
    stdio: str
    http: str


def client_snippets(url: str, *, token: bool) -> list[Snippets]:
    """For readers on any machine, so an absolute path is a placeholder."""
    snippets = []
    for client in CLIENTS:
        launch = Launch(client.project_folder)
        if client.is_global:
            launch = Launch("/path/to/project", ("/path/to/docshelf",))
        http = client.http_snippet(f"{url}?output=text", token=token)
        snippets.append(Snippets(client.name, client.file, client.stdio_snippet(launch), http))
    return snippets
