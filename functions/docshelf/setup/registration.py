"""docshelf's entry in an MCP client's file: writing a new one, and repairing an old one."""

import os
import re
import shutil
import sys
import sysconfig
import tomllib
from itertools import pairwise
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import tomlkit

from docshelf.clients import SERVER_NAME, Client, Launch, ServerEntry
from docshelf.setup.text_file import appended
from docshelf_core.config.loading import FILE_NAME
from docshelf_core.project import jsonc
from docshelf_core.settings import Settings

_CONFIG, _CACHE, _MODEL = "DOCSHELF_CONFIG", "DOCSHELF_CACHE_DIR", "DOCSHELF_MODEL"


def launch_for(client: Client, project: Path, settings: Settings) -> Launch:
    """A file in the project is committed, so it holds nothing of this machine."""
    if not client.is_global:
        return Launch(client.project_folder)
    # A client with one file starts its servers from any folder, without the shell's PATH or variables.
    env = {}
    if settings.chosen_cache_dir:
        env[_CACHE] = str(settings.chosen_cache_dir)
    if "model" in settings.model_fields_set:
        folder = Path(settings.model).expanduser()
        env[_MODEL] = str(folder.absolute()) if folder.is_dir() else settings.model
    script = shutil.which("docshelf", path=sysconfig.get_path("scripts"))
    program = (script,) if script else (sys.executable, "-P", "-m", "docshelf")
    return Launch(str(project), program, env)


def is_on_path() -> bool:
    """Whether a client would find `docshelf`. A virtual environment is on the PATH only while it is active."""
    folders = os.get_exec_path()
    if sys.prefix != sys.base_prefix:
        folders = [folder for folder in folders if Path(folder) != Path(sysconfig.get_path("scripts"))]
    return bool(shutil.which("docshelf", path=os.pathsep.join(folders)))


def registered(text: str, client: Client, launch: Launch, project: Path) -> str:
    """A client's file with this server in it. Raises ValueError if that cannot be done safely."""
    parse = tomllib.loads if client.is_toml else jsonc.loads
    if not client.is_toml and not text.strip():
        text = "{}\n"
    before = parse(text)
    servers = _table(before, client.key)
    name = _server_name(servers, project) if client.is_global else SERVER_NAME

    if name in servers:
        old = _table(servers, name)
        entry = _repaired(old, client, launch, project)
        if entry == old:
            return text
        for key in old | entry:
            if entry.get(key) != old.get(key):
                text = _with_value(text, client, (client.key, name, key), entry.get(key))
    else:
        entry = client.stdio_entry(launch)
        if client.is_toml:  # A new table goes last, where it parts no comment from what that is about.
            text = appended(text, tomlkit.dumps({client.key: {name: entry}}))
        else:
            text = jsonc.with_value(text, (client.key, name), entry)

    if parse(text) != before | {client.key: servers | {name: entry}}:
        raise ValueError("the edit would change other settings")
    return text


def _server_name(servers: dict[str, Any], project: Path) -> str:
    """A client with one file for all projects gets one server for each."""
    for name, entry in servers.items():
        args = _args(entry)
        is_new_form = "mcp" in args and ("--project", str(project)) in pairwise(args)
        if is_new_form or _table(entry, "env").get(_CONFIG) == str(project / FILE_NAME):
            return name
    folder = re.sub(r"[^a-z0-9]+", "-", project.name.lower()).strip("-")[:20] or "project"
    numbered = [f"{SERVER_NAME}-{folder}-{number + 2}" for number in range(len(servers))]
    return next(name for name in [SERVER_NAME, f"{SERVER_NAME}-{folder}", *numbered] if name not in servers)


def _repaired(entry: ServerEntry, client: Client, launch: Launch, project: Path) -> ServerEntry:
    """An entry is its owner's. It changes only if it trusts the project's file unasked, or its paths lead nowhere."""
    args, env = _args(entry), dict(_table(entry, "env"))
    if "mcp" not in args:
        return entry
    position = args.index("mcp")
    program, options = [entry.get("command"), *args[:position]], args[position + 1 :]
    config = str(env.get(_CONFIG, ""))
    config = config.replace(client.project_folder, ".", 1)
    names_config = bool(config) and (_leads_nowhere(config) or (project / config).resolve() == project / FILE_NAME)
    if not names_config and not any(map(_leads_nowhere, [*program, *options, *env.values()])):
        return entry

    def is_unfit(value: object) -> bool:
        return _leads_nowhere(value) or (not client.is_global and _is_absolute(value))

    if any(map(is_unfit, program)):
        program = list(launch.program)
    for option, value in launch.options.items():
        if option in options[:-1] and is_unfit(options[options.index(option) + 1]):
            options[options.index(option) + 1] = value
        elif not any(word.partition("=")[0] == option for word in options):
            options += [option, value]
    if names_config:
        del env[_CONFIG]
    env = {name: value for name, value in env.items() if not (name in {_CACHE, _MODEL} and is_unfit(value))}

    repaired = entry | {"command": program[0], "args": [*program[1:], "mcp", *options], "env": env}
    if not env:
        del repaired["env"]
    return repaired


def _is_absolute(value: object) -> bool:
    """On any system, since a teammate's may be another."""
    return isinstance(value, str) and (PurePosixPath(value).is_absolute() or PureWindowsPath(value).is_absolute())


def _leads_nowhere(value: object) -> bool:
    return _is_absolute(value) and not os.path.lexists(str(value))


def _table(parent: Any, key: str) -> dict[str, Any]:
    found = parent.get(key) if isinstance(parent, dict) else None
    return found if isinstance(found, dict) else {}


def _args(entry: Any) -> list[str]:
    found = entry.get("args") if isinstance(entry, dict) else None
    return [str(word) for word in found] if isinstance(found, list) else []


def _with_value(text: str, client: Client, path: tuple[str, str, str], value: Any) -> str:
    """Set one key of an entry, or with None remove it."""
    if not client.is_toml:
        return jsonc.without(text, path) if value is None else jsonc.with_value(text, path, value)
    document: Any = tomlkit.parse(text)
    servers, name, key = path
    entry = document[servers][name]
    if value is None:
        del entry[key]
    elif isinstance(value, dict):  # Variables are only ever removed, and the rest keep their layout.
        for variable in entry[key].keys() - value.keys():
            del entry[key][variable]
    else:
        entry[key] = value
    return str(document.as_string())
