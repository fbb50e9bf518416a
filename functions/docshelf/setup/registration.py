"""Registering this docshelf with the MCP clients on this machine."""

import os
import re
import shutil
import sys
import sysconfig
import tomllib
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import tomlkit
from platformdirs import user_config_path

from docshelf.clients import SERVER_NAME, Client, Entry, Launch
from docshelf.setup.text_file import appended
from docshelf_core.project import jsonc
from docshelf_core.project.manifests.base import items, table
from docshelf_core.settings import Settings

_CONFIG = "DOCSHELF_CONFIG"
# What shows that a client is in use: a file or folder in the project, or in the home folder.
_TRACES = {
    "claude-code": (".mcp.json", ".claude", ".claude.json", "CLAUDE.md"),
    "cursor": (".cursor",),
    "vscode": (".vscode",),
    "codex": (".codex",),
}


def launch_for(config_file: Path, settings: Settings) -> Launch:
    """Clients start it from any folder, without the shell's PATH or variables."""
    env = {_CONFIG: str(config_file)}
    if settings.chosen_cache_dir:
        env["DOCSHELF_CACHE_DIR"] = str(settings.chosen_cache_dir)
    if "model" in settings.model_fields_set:
        folder = Path(settings.model).expanduser()
        env["DOCSHELF_MODEL"] = str(folder.absolute()) if folder.is_dir() else settings.model
    if script := shutil.which("docshelf", path=sysconfig.get_path("scripts")):
        return Launch(script, env=env)
    return Launch(sys.executable, ("-P", "-m", "docshelf", "mcp"), env)


def file_of(client: Client, project: Path) -> Path:
    folder = user_config_path("Claude", appauthor=False, roaming=True) if client.is_global else project
    return folder / client.file


def is_in_use(client: Client, project: Path) -> bool:
    if client.is_global:
        return file_of(client, project).parent.is_dir()
    return any(os.path.lexists(folder / name) for folder in (project, Path.home()) for name in _TRACES[client.id])


def registered(text: str, client: Client, launch: Launch) -> str:
    """A client's file with this server in it. Raises ValueError if that cannot be done safely."""
    parse = tomllib.loads if client.is_toml else jsonc.loads
    text = text if text.strip() or client.is_toml else "{}\n"
    before = parse(text)
    servers = table(before, client.key)
    name = _name(servers, client, launch)
    changes = _repairs(table(servers, name), launch) if name in servers else {(): client.stdio_entry(launch)}
    for keys, value in changes.items():
        text = (_toml_with_value if client.is_toml else jsonc.with_value)(text, (client.key, name, *keys), value)
    after = parse(text)
    others = {key: entry for key, entry in servers.items() if key != name}
    if name not in table(after, client.key) or after != before | {client.key: others | {name: after[client.key][name]}}:
        raise ValueError("the edit would change other settings")
    return text


def _name(servers: Entry, client: Client, launch: Launch) -> str:
    """A client with one file for all projects gets one server for each."""
    file, name = Path(launch.env[_CONFIG]), SERVER_NAME
    if not client.is_global:
        return name
    own = [key for key, entry in servers.items() if table(entry, "env").get(_CONFIG) == str(file)]
    folder = re.sub(r"[^a-z0-9]+", "-", file.parent.name.lower()).strip("-")[:20] or "project"
    names = [name, f"{name}-{folder}", *(f"{name}-{folder}-{number + 2}" for number in range(len(servers)))]
    return own[0] if own else next(name for name in names if name not in servers)


def _repairs(entry: Entry, launch: Launch) -> dict[tuple[str, ...], Any]:
    """An entry is its owner's, and only paths that lead nowhere on this machine are replaced."""
    repairs: dict[tuple[str, ...], Any] = {}
    config, args = table(entry, "env").get(_CONFIG), items(entry.get("args"))
    if _is_dead(config) and config != launch.env[_CONFIG]:
        repairs["env", _CONFIG] = launch.env[_CONFIG]
    if _is_dead(entry.get("command")) and "mcp" in args:
        repairs[("command",)] = launch.command
        if (wanted := [*launch.args, *args[args.index("mcp") + 1 :]]) != args:
            repairs[("args",)] = wanted
    return repairs


def _is_dead(path: object) -> bool:
    return isinstance(path, str) and Path(path).is_absolute() and not os.path.lexists(path)


def _toml_with_value(text: str, path: tuple[str, ...], value: Any) -> str:
    if isinstance(value, dict):  # a new table goes last, where it parts no comment from what that is about
        return appended(text, tomlkit.dumps({path[0]: {path[1]: value}}))
    document = tomlkit.parse(text)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return document.as_string()
