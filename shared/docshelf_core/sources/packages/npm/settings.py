"""The registry that the user's own tools would ask for a package, and its credentials."""

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from docshelf_core.errors import SourceError
from docshelf_core.fetch.access import origin_of
from docshelf_core.project.manifests.base import Project, table
from docshelf_core.project.manifests.npm_locks import read_yaml
from docshelf_core.sources.packages.ecosystem import PackageIndex

_ASK_SECONDS = 10
_VARIABLE = re.compile(r"\$\{(\w+)(?:\?|:?-([^}]*))?\}|^\$(\w+)$")
_NPMRC_LINE = re.compile(r"""^[ \t]*"?([^\s;#="]++)"?[ \t=]++(?:"([^"\n]*)"|'([^'\n]*)'|([^\s;#]*))""", re.MULTILINE)
_QUESTIONS = {"npm": "config list --json", "pnpm": "config list --json", "yarn": "config get registry"}


@dataclass(frozen=True)
class ScopeRegistry(PackageIndex):
    """A registry that the settings name for one scope. Its packages may be private."""


class _SettingsLayer(NamedTuple):
    """One place that holds settings, with the keys that .npmrc would use. Variables are not yet expanded."""

    values: Mapping[str, str]
    found_in: Path | None = None  # It is set for a file of the project.

    @property
    def variables(self) -> set[str]:
        """Those that a project's file names. Trust covers them, so that it cannot later send another one."""
        text = Project(self.found_in.parent).text(self.found_in) if self.found_in else ""
        return {f"${name}" for name in re.findall(r"\$\{?(\w+)", text)}


def registry_for(project: Path | None, name: str) -> PackageIndex | None:
    """A scope's own registry comes before the default one, wherever either is set."""
    layers = list(_layers(project))
    scope = name.partition("/")[0] if name.startswith("@") else ""
    for key in [f"{scope}:registry", "registry"] if scope else ["registry"]:
        naming = _first_with(key, layers, project)
        if naming:
            return _registry(key, naming, layers, project)
    return None


def found_registries(project: Path) -> list[PackageIndex]:
    """Those whose address or credential comes from the project's own files."""
    layers = list(_layers(project))
    if not any(layer.found_in and layer.values for layer in layers):
        return []
    scopes = {key.removesuffix(":registry") for layer in layers for key in layer.values if key.endswith(":registry")}
    registries = []
    for scope in ["", *sorted(scopes)]:
        with suppress(SourceError):  # An address that is not valid is never used, so it needs no trust.
            registries.append(registry_for(project, f"{scope}/"))
    return [each for each in dict.fromkeys(registries) if each and each.found_in]


def _first_with(key: str, layers: list[_SettingsLayer], project: Path | None) -> _SettingsLayer | None:
    for layer in layers:
        if layer.values.get(key):
            return layer
    asked = _ask_package_manager(_safe_path(project))
    return _SettingsLayer(asked) if asked.get(key) else None


def _registry(key: str, naming: _SettingsLayer, layers: list[_SettingsLayer], project: Path | None) -> PackageIndex:
    url, authorization = _address(naming.values[key])
    if not url:
        place = naming.found_in.name if naming.found_in else "your npm settings"
        raise SourceError(f"`{key}` in {place} must be an http:// or https:// address", "file")
    found_in, variables = naming.found_in, naming.variables
    # Many projects only repeat the registry that the user has anyway, which needs no trust.
    if found_in and not authorization:
        own = [layer for layer in layers if not layer.found_in]
        usual = filter(None, (_first_with(each, own, project) for each in (key, "registry")))
        if any(_address(layer.values.get(key) or layer.values["registry"])[0] == url for layer in usual):
            found_in = None
    for layer in [] if authorization else layers:
        authorization = _authorization(layer.values, url)
        if authorization:
            found_in = found_in or layer.found_in
            variables |= layer.variables
            break
    kind = PackageIndex if key == "registry" else ScopeRegistry
    return kind(url, authorization, found_in, ", ".join(sorted(variables)))


def _address(setting: str) -> tuple[str, str]:
    """A registry's address without credentials, and those as a header. The address is empty if it is not valid."""
    try:
        parts = urlsplit(_expanded(setting))
    except ValueError:
        return "", ""
    url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}/"
    authorization = _basic(f"{unquote(parts.username)}:{unquote(parts.password or '')}") if parts.username else ""
    return url if origin_of(url) else "", authorization


def _authorization(values: Mapping[str, str], url: str) -> str:
    """npm ties credentials to an address without its scheme, and takes those of the longest one that fits."""
    place = url.partition(":")[2]
    values = {_expanded(key): value for key, value in values.items()}
    while len(place) > len("//"):
        token, pair, user, password = (
            _expanded(values.get(f"{place}:{key}", "")) for key in ("_authToken", "_auth", "username", "_password")
        )
        if token:
            return f"Bearer {token}"
        if pair:
            return f"Basic {pair}"
        if user and password:
            with suppress(ValueError):
                return _basic(f"{user}:{base64.b64decode(password).decode()}")
        place = place[:-1] if place.endswith("/") else place[: place.rindex("/") + 1]
    return ""


def _basic(pair: str) -> str:
    return "Basic " + base64.b64encode(pair.encode()).decode()


def _expanded(value: str) -> str:
    return _VARIABLE.sub(lambda found: os.environ.get(found[1] or found[3]) or found[2] or "", value).strip()


def _layers(project: Path | None) -> Iterator[_SettingsLayer]:
    """In order of precedence."""
    variables = {name[11:]: value for name, value in os.environ.items() if name.lower().startswith("npm_config_")}
    variables = {name if name.startswith("//") else name.lower(): value for name, value in variables.items()}
    for name in ("YARN_NPM_REGISTRY_SERVER", "BUN_CONFIG_REGISTRY"):
        variables.setdefault("registry", os.environ.get(name, ""))
    yield _SettingsLayer(variables)
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (never raises)
    for folder in _project_folders(project, home):
        yield from (
            _SettingsLayer(values, file) for file, values in _files_in(folder, folder / ".npmrc", "bunfig.toml")
        )
    user_file = Path(variables.get("userconfig") or home / ".npmrc")
    yield from (_SettingsLayer(values) for _, values in _files_in(home, user_file, ".bunfig.toml"))


def _project_folders(project: Path | None, home: Path) -> list[Path]:
    """The project, and if it is part of a repository, the folders up to that one's root."""
    if project is None:
        return []
    folders = [project, *project.parents]
    roots = [position for position, folder in enumerate(folders) if os.path.exists(folder / ".git")]  # noqa: PTH110
    return [folder for folder in folders[: min(roots, default=0) + 1] if folder != home]


def _files_in(folder: Path, npmrc: Path, bunfig: str) -> Iterator[tuple[Path, dict[str, str]]]:
    files = Project(folder)
    yarn = folder / ".yarnrc.yml"
    if files.text(yarn):
        yield yarn, _yarn_values(read_yaml(files, yarn, files.text(yarn)))
    yield folder / bunfig, _bun_values(table(files.toml(folder / bunfig), "install"))
    for file in (npmrc, folder / ".yarnrc"):
        lines = _NPMRC_LINE.findall(Project(file.parent).text(file))
        yield file, {key: "".join(spellings) for key, *spellings in lines}


def _yarn_values(settings: Mapping[str, object]) -> dict[str, str]:
    groups = {"registry": settings} | {f"@{name}:registry": each for name, each in table(settings, "npmScopes").items()}
    groups |= {url: table(each) | {"npmRegistryServer": url} for url, each in table(settings, "npmRegistries").items()}
    values: dict[str, str] = {}
    for key, group in groups.items():
        url, token, pair = (
            str(table(group).get(each, "")) for each in ("npmRegistryServer", "npmAuthToken", "npmAuthIdent")
        )
        values |= _registry_values(key, url, token, _expanded(pair))
    return values


def _bun_values(install: Mapping[str, object]) -> dict[str, str]:
    groups = {f"@{name.removeprefix('@')}:registry": each for name, each in table(install, "scopes").items()}
    values: dict[str, str] = {}
    for key, group in ({"registry": install.get("registry", "")} | groups).items():
        about = group if isinstance(group, dict) else {"url": group}
        url, token, user, password = (str(about.get(each, "")) for each in ("url", "token", "username", "password"))
        values |= _registry_values(key, url, token, f"{_expanded(user)}:{_expanded(password)}" if user else "")
    return values


def _registry_values(key: str, url: str, token: str, pair: str) -> dict[str, str]:
    """One registry of Yarn or Bun, as .npmrc would spell it."""
    place = "//" + _expanded(url).rpartition("//")[2].rstrip("/") + "/"
    encoded = _basic(pair).removeprefix("Basic ") if ":" in pair else pair
    return {
        name: value
        for name, value in {key: url, f"{place}:_authToken": token, f"{place}:_auth": encoded}.items()
        if value
    }


def _safe_path(project: Path | None) -> str:
    """PATH without the folders where a project could have put its own `npm`."""
    folders = [Path(each) for each in os.environ.get("PATH", "").split(os.pathsep)]
    is_home = project is not None and Path(os.path.expanduser("~")).is_relative_to(project)  # noqa: PTH111
    if project and not is_home:
        folders = [each for each in folders if not each.is_relative_to(project)]
    return os.pathsep.join(str(each) for each in folders if each.is_absolute() and "node_modules" not in each.parts)


@cache
def _ask_package_manager(path: str) -> dict[str, str]:
    """Its built-in and machine-wide registries. It runs in an empty folder, where no project's settings apply."""
    environment = os.environ | {"PATH": path, "COREPACK_ENABLE_NETWORK": "0", "npm_config_update_notifier": "false"}
    for name, question in _QUESTIONS.items():
        program = shutil.which(name, path=path)
        if program is None or not Path(program).is_absolute():
            continue
        with suppress(OSError, subprocess.SubprocessError, ValueError), tempfile.TemporaryDirectory() as folder:
            Path(folder, "package.json").write_text("{}")
            answer = subprocess.check_output(
                [program, *question.split()],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                text=True,
                timeout=_ASK_SECONDS,
            )
            values = table(json.loads(answer)) if "--json" in question else {"registry": answer.strip()}
            registries = {key: str(value) for key, value in values.items() if key.endswith("registry")}
            if "://" in registries.get("registry", ""):
                return registries
    return {}
