"""The `.env` file of `docshelf serve`. It is only found, so it may be a stranger's, or another program's."""

import io
import logging
import os
import re
from pathlib import Path

from dotenv.parser import parse_stream

from docshelf.web.settings import HttpSettings, is_loopback
from docshelf_core.config.loading import project_folder
from docshelf_core.config.parsing import read_text
from docshelf_core.digests import hex_digest
from docshelf_core.errors import ConfigError
from docshelf_core.options import SECRET_PREFIX
from docshelf_core.project.trust import Grant, Trust
from docshelf_core.settings import Settings

log = logging.getLogger(__name__)

_OWN_PREFIX = "DOCSHELF_"
_SIGN_IN_PREFIX = "DOCSHELF_OAUTH_"
_HTTP_NAMES = {str(field.alias) for field in HttpSettings.model_fields.values()} | {"PORT"}
_LIKE_OWN_NAME = re.compile(r"\bDOCS[HELF]{3,5}_|\bMCP_|\bTRUSTED_PROXY_HOPS\b", re.IGNORECASE)
_NEVER_READ = {"DOCSHELF_PROJECT", "DOCSHELF_TRUSTED"}  # They decide what is trusted.
_SECRET_NAME = re.compile(r"SECRET|TOKEN|PASSWORD|KEY")
# The values that loosen no guard, and choose no host or file. Any other, and any other name, needs trust.
_HARMLESS = {
    "MCP_HTTP_PORT": r".*",
    "PORT": r".*",
    "MCP_HTTP_PATH": r".*",
    "MCP_DNS_REBINDING_PROTECTION": r"true|yes|on|1",
    "TRUSTED_PROXY_HOPS": r"0",
    "VERBOSE": r".*",
    "DOCSHELF_TOKEN": r".*",
    "DOCSHELF_PUBLIC": r"false|no|off|0",
    "DOCSHELF_PUBLIC_BUILDS": r"false|no|off|0",
    "DOCSHELF_FRESH_SECONDS": r".*",
    "DOCSHELF_MODEL": r"off",
}


def load_env_file(file: Path | None = None) -> dict[str, str]:
    """Export docshelf's variables, and return the environment with the HTTP settings too. The environment wins.

    A variable that awaits trust is left out, with a warning. No other program's variable is ever exported, so the
    file cannot set PYTHONPATH or the like for the builds that docshelf starts.
    """
    settings = Settings.load()
    values = _unset_in_environment(_read(file or env_file_of(settings)))
    trust = Trust(settings, project_folder(settings))
    # A misspelt name stops the start, since going on without it could leave a guard off.
    HttpSettings.load({**os.environ, **values})
    values = {name: value for name, value in values.items() if _is_own(name)}
    for name, grant in _grants(values).items():
        if trust.allows(grant):
            continue
        if name.startswith(_SIGN_IN_PREFIX):  # Without it, the server would let in those whom it is meant to refuse.
            raise ConfigError(f".env asks to {grant.action}. Run `docshelf trust` here, or take sign-in out of it.")
        del values[name]
        log.warning(".env asks to %s. That is left out until you run `docshelf trust` here.", grant.action)
    os.environ.update({name: value for name, value in values.items() if name.startswith((_OWN_PREFIX, "VERBOSE"))})
    return {**os.environ, **values}


def env_file_of(settings: Settings) -> Path:
    return (settings.project or Path()) / ".env"


def env_file_grants(file: Path) -> list[Grant]:
    """What a file asks for."""
    return list(_grants({name: value for name, value in _read(file).items() if _is_own(name)}).values())


def _is_own(name: str) -> bool:
    return (name.startswith(_OWN_PREFIX) or name in _HTTP_NAMES or name == "VERBOSE") and name not in _NEVER_READ


def _names_a_setting(text: str) -> bool:
    """Other programs have variables that start with MCP_ too."""
    names = (name for name in re.findall(r"\w+", text.upper()) if _LIKE_OWN_NAME.match(name))
    return any(_is_own(name) or not name.startswith("MCP_") for name in names)


def _unset_in_environment(values: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if not os.environ.get(name, "").strip()}


def _grants(values: dict[str, str]) -> dict[str, Grant]:
    return {name: _grant(name, value) for name, value in values.items() if not _is_harmless(name, value)}


def _is_harmless(name: str, value: str) -> bool:
    if name.startswith(SECRET_PREFIX):  # Sending it anywhere is a grant of its own.
        return True
    if name == "MCP_HTTP_HOST":
        return is_loopback(value)
    return name in _HARMLESS and bool(re.fullmatch(_HARMLESS[name], value, re.IGNORECASE))


def _grant(name: str, value: str) -> Grant:
    if _SECRET_NAME.search(name):
        return Grant(f"set {name}", hidden=value)
    if name == "DOCSHELF_CONFIG":  # That file is then taken at its word, so each edit to it is asked about again.
        contents = hex_digest(read_text(Path(value).expanduser()))
        return Grant(f"set {name} to {value!r}, and trust all that this file now says", hidden=contents)
    return Grant(f"set {name} to {value!r}")


def _read(file: Path) -> dict[str, str]:
    """The variables that may be meant for docshelf. What else the file holds, or gets wrong, does not matter here."""
    if not file.is_file():  # Some projects keep a virtual environment under that name.
        return {}
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}") from None
    if "\0" in text and _LIKE_OWN_NAME.search(text.replace("\0", "")):
        raise ConfigError(f"{file} is not UTF-8; save it as UTF-8")

    values = {}
    for line in parse_stream(io.StringIO(text)):
        written = line.original.string
        if line.key and line.value is not None:
            values[line.key] = line.value.strip()
        elif (line.error or line.key) and _names_a_setting(written):  # Skipping it could leave out a token.
            blank_lines = written.count("\n", 0, len(written) - len(written.lstrip()))
            raise ConfigError(f"{file}, line {line.original.line + blank_lines}: write it as NAME=value")
    if not values.get("PORT", "").isdigit():  # Other programs read this name too, and may expand ${NAME} in it.
        values.pop("PORT", None)
    return {name: value for name, value in values.items() if value and (_is_own(name) or _LIKE_OWN_NAME.match(name))}
