"""The indexes that pip, uv, Poetry, PDM and Pipenv are set to use, from their files and variables. None is started."""

import base64
import configparser
import netrc
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from docshelf_core.project.environments import read_small
from docshelf_core.project.manifests import python
from docshelf_core.project.manifests.base import Project, items, table
from docshelf_core.sources.packages.ecosystem import PackageIndex
from docshelf_core.sources.packages.pypi.project import PythonProject

_INDEX_OPTION = re.compile(r"(-i|--index-url|--extra-index-url)[ =]+(\S+)")
_TRUE = {"1", "true", "yes", "on"}


class _Setting(NamedTuple):
    """An index as a tool's settings give it."""

    url: str
    is_default: bool = False  # It takes the place of the tool's built-in index.
    name: str = ""
    is_explicit: bool = False  # It serves only the packages that name it.
    file: Path | None = None  # Set only for a file of the project.


def indexes_for(project: PythonProject | None, package: str) -> list[PackageIndex]:
    """The project's indexes, then the user's extra ones, then the default. A private name meets a public index last."""
    own = list(_user_settings())
    found = _found_settings(project) if project else []
    pinned_to = _index_named_for(project, package) if project else ""
    chosen = [setting for setting in (*found, *own) if pinned_to and setting.name == pinned_to][:1]
    if not chosen:
        chosen = [setting for setting in (*found, *own) if not setting.is_default and not setting.is_explicit]
        defaults = [setting for setting in (*found, *own) if setting.is_default]
        if defaults or not _is_index_off():
            chosen.append(defaults[0] if defaults else _Setting(_built_in_index()))
    indexes = []
    for setting in chosen:
        if not setting.url.lower().startswith(("http://", "https://")):
            continue  # It is a folder of wheels.
        index = _index(setting)
        if setting.file:
            # A project's file that repeats one of the user's own indexes asks for nothing new.
            known = (_index(each) for each in (*own, _Setting(_built_in_index())))
            index = next((each for each in known if each.url == index.url), index)
        indexes.append(index)
    return list(dict.fromkeys(indexes))


@cache
def _built_in_index() -> str:
    from unearth import PackageFinder

    return PackageFinder().sources[0]["url"]


def _is_index_off() -> bool:
    return os.environ.get("PIP_NO_INDEX", "").lower() in _TRUE


def _user_settings() -> Iterator[_Setting]:
    """From the variables and then the files, each with uv's before pip's."""
    for variable in ("UV_INDEX", "UV_EXTRA_INDEX_URL", "PIP_EXTRA_INDEX_URL"):
        yield from map(_named_address, os.environ.get(variable, "").split())
    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
        if os.environ.get(variable, "").strip():
            yield _named_address(os.environ[variable].strip())._replace(is_default=True)
    for file in _uv_files():
        yield from _uv_settings(Project(file.parent).toml(file))
    for file in _pip_files():
        yield from _pip_settings(file)


@lru_cache(8)
def _found_settings(project: PythonProject) -> list[_Setting]:
    """A changed file gives a new `PythonProject`, so this is never out of date."""
    return list(_project_settings(project))


def _project_settings(project: PythonProject) -> Iterator[_Setting]:
    files = project.files
    above = [folder for folder in project.root.parents if folder.is_relative_to(files.root)]
    for folder in (*project.folders, *above):
        pyproject = folder / "pyproject.toml"
        tools = table(files.toml(pyproject), "tool")
        yield from _in_file(folder / "uv.toml", _uv_settings(files.toml(folder / "uv.toml")))
        yield from _in_file(pyproject, _uv_settings(table(tools, "uv")))
        yield from _in_file(pyproject, _poetry_settings(table(tools, "poetry")))
        yield from _in_file(pyproject, _source_tables(table(tools, "pdm").get("source"), first_is_default=False))
        pipfile = files.toml(folder / "Pipfile")
        yield from _in_file(folder / "Pipfile", _source_tables(pipfile.get("source"), first_is_default=True))
        for file in python.requirement_files(folder):
            options = filter(None, map(_INDEX_OPTION.match, python.requirement_lines(files, file)))
            yield from _in_file(file, (_Setting(option[2], "extra" not in option[1]) for option in options))
    for environment in project.own_environments:
        for name in ("pip.conf", "pip.ini"):
            yield from _in_file(environment / name, _pip_settings(environment / name))


def _in_file(file: Path, settings: Iterable[_Setting]) -> Iterator[_Setting]:
    return (setting._replace(file=file) for setting in settings if setting.url)


def _index_named_for(project: PythonProject, package: str) -> str:
    """The name of the index that a manifest ties a package to."""
    for folder in project.folders:
        tools = table(project.files.toml(folder / "pyproject.toml"), "tool")
        pipfile = project.files.toml(folder / "Pipfile")
        poetry = table(tools, "poetry")
        tables = [table(tools, "uv", "sources"), table(pipfile, "packages"), table(pipfile, "dev-packages")]
        tables += [table(group, "dependencies") for group in (poetry, *table(poetry, "group").values())]
        entries = [entry for each in tables for name, entry in each.items() if canonicalize_name(name) == package]
        for entry in entries:
            first = table((items(entry) or [entry])[0])
            if index := first.get("index") or first.get("source"):
                return str(index)
    return ""


def _named_address(value: str) -> _Setting:
    """uv takes `name=address` too."""
    named = re.fullmatch(r"([\w.-]+)=(.+)", value)
    return _Setting(named[2], name=named[1]) if named else _Setting(value)


def _uv_settings(settings: dict[str, Any]) -> Iterator[_Setting]:
    for index in map(table, items(settings.get("index"))):
        url, name = str(index.get("url", "")), str(index.get("name", ""))
        yield _Setting(url, bool(index.get("default")), name, bool(index.get("explicit")))
    for part in (settings, table(settings, "pip")):
        yield from (_Setting(str(url)) for url in items(part.get("extra-index-url")))
        if part.get("index-url"):
            yield _Setting(str(part["index-url"]), is_default=True)


def _poetry_settings(settings: dict[str, Any]) -> Iterator[_Setting]:
    """A primary source turns the built-in index off, unless that is listed too, which is done without an address."""
    sources = list(map(table, items(settings.get("source"))))
    primary = [source for source in sources if source.get("priority", "primary") in {"primary", "default"}]
    for source in sources:
        is_default = all(each.get("url") for each in primary) and [source] == primary[-1:]
        is_explicit = source.get("priority") == "explicit"
        yield _Setting(str(source.get("url", "")), is_default, str(source.get("name", "")), is_explicit)


def _source_tables(sources: object, *, first_is_default: bool) -> Iterator[_Setting]:
    for position, source in enumerate(map(table, items(sources))):
        name = str(source.get("name", ""))
        yield _Setting(str(source.get("url", "")), position == 0 if first_is_default else name == "pypi", name)


def _pip_settings(file: Path) -> Iterator[_Setting]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(read_small(file))
    except configparser.Error:
        return
    for section in filter(parser.has_section, ("install", "global")):
        for key, value in parser.items(section):
            option = key.replace("_", "-")
            if option in {"index-url", "extra-index-url"}:
                yield from (_Setting(url, option == "index-url") for url in value.split())


def _uv_files() -> list[Path]:
    if os.environ.get("UV_CONFIG_FILE"):
        return [Path(os.environ["UV_CONFIG_FILE"]).absolute()]
    if os.environ.get("UV_NO_CONFIG", "").lower() in _TRUE:
        return []
    return [folder / "uv" / "uv.toml" for folder in _settings_folders()]


def _pip_files() -> list[Path]:
    """Those that win come first."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - It never raises.
    user, *system = _settings_folders()
    folders = [home / "Library/Application Support/pip", user / "pip", home / ".pip", home / "pip"]
    folders += [*(folder / "pip" for folder in system), Path("/Library/Application Support/pip"), Path("/etc")]
    return [*map(Path, filter(None, [chosen])), *(folder / name for folder in folders)]


def _settings_folders() -> list[Path]:
    """The user's, and then the machine's."""
    if sys.platform == "win32":
        return [Path(os.environ.get("APPDATA", "~")), Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"))]
    user = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111 - It never raises.
    machine = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    return [Path(folder) for folder in (user, *machine, "/etc")]


def _index(setting: _Setting) -> PackageIndex:
    """The credential is the one in the address, else that of the tool's variables, else the one in `.netrc`."""
    scheme, _, rest = setting.url.strip().partition("://")
    authority, slash, path = rest.partition("/")
    login, _, host = authority.rpartition("@")
    url = f"{scheme}://{host}{slash}{path}".rstrip("/") + "/"
    user, _, password = os.path.expandvars(login).partition(":")
    credential = (unquote(user), unquote(password))
    if not password:
        credential = _from_variables(setting.name) or _from_netrc(url) or credential
    authorization = "Basic " + base64.b64encode(":".join(credential).encode()).decode() if any(credential) else ""
    variables = re.findall(r"[$%]\{?(\w+)", login) if os.path.expandvars(login) != login else []
    return PackageIndex(url, authorization, setting.file, " and ".join(f"${name}" for name in variables))


def _from_variables(index_name: str) -> tuple[str, str] | None:
    name = re.sub(r"\W", "_", index_name).upper()
    for prefix in (f"UV_INDEX_{name}", f"POETRY_HTTP_BASIC_{name}"):
        credential = os.environ.get(f"{prefix}_USERNAME", ""), os.environ.get(f"{prefix}_PASSWORD", "")
        if any(credential):
            return credential
    return None


def _from_netrc(url: str) -> tuple[str, str] | None:
    try:
        entry = netrc.netrc(os.environ.get("NETRC")).hosts.get(urlsplit(url).hostname or "")
    except (OSError, ValueError, netrc.NetrcParseError):
        return None
    return (entry[0], entry[2] or "") if entry else None
