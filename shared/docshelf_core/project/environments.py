"""Python environments and what is installed in them, read as files. No interpreter is started."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from email.parser import HeaderParser
from functools import lru_cache
from pathlib import Path
from textwrap import dedent

from packaging.utils import canonicalize_name

_USUAL_FOLDERS = (".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default")
_ACTIVE_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX")
_MAX_METADATA_BYTES = 10_000_000


@dataclass(frozen=True)
class Metadata:
    """A distribution's `METADATA` or `PKG-INFO`."""

    name: str
    version: str
    summary: str
    links: dict[str, str]  # Each address by its label, in lower case.
    requirements: list[str]
    readme: str
    readme_type: str


def find_environments(folders: Iterable[Path]) -> list[Path]:
    """The environments that lie in these folders, in their order."""
    names = [*filter(None, [os.environ.get("UV_PROJECT_ENVIRONMENT")]), *_USUAL_FOLDERS]
    candidates = dict.fromkeys(folder / name for folder in folders for name in names)
    return [candidate for candidate in candidates if _is_environment(candidate)]


def active_environments() -> list[Path]:
    """Those that the shell which started this process had activated."""
    return [Path(os.environ[name]).absolute() for name in _ACTIVE_VARIABLES if os.environ.get(name)]


def site_folders(environment: Path) -> list[Path]:
    found = [*sorted(environment.glob("lib*/py*/site-packages")), *environment.glob("Lib/site-packages")]
    return list(dict.fromkeys(folder.resolve() for folder in found))


def python_version_of(environment: Path) -> str:
    for record in environment.glob("conda-meta/python-[0-9]*.json"):
        return record.name.split("-")[1]
    stated = re.search(r"^version(?:_info)? *=(.*)", read_small(environment / "pyvenv.cfg"), re.MULTILINE)
    return stated[1].strip() if stated else ""


def installed_in(environment: Path) -> dict[str, Path]:
    """The metadata folder of each distribution, by its normalized name."""
    found: dict[str, Path] = {}
    for site in site_folders(environment):
        found = distributions_in(site) | found
    return found


def distributions_in(site: Path) -> dict[str, Path]:
    """As `installed_in`, for one folder. Where an upgrade left the old metadata behind, the later one counts."""
    found: dict[str, Path] = {}
    try:
        for name in sorted(os.listdir(site)):  # noqa: PTH208 - A Path for each entry would double the cost.
            if name.endswith((".dist-info", ".egg-info")):
                key = canonicalize_name(name.rpartition(".")[0].partition("-")[0])
                if key not in found or modified(site / name) > modified(found[key]):
                    found[key] = site / name
    except OSError:
        return {}
    return found


def read_metadata(folder: Path) -> Metadata:
    """The metadata in a `.dist-info`, an `.egg-info` or an unpacked sdist."""
    file = folder / "METADATA" if folder.suffix == ".dist-info" else folder / "PKG-INFO"
    if folder.is_file():  # An old `.egg-info` is the file itself.
        file = folder
    return _parse_metadata(file, modified(file))


def direct_origin(folder: Path) -> dict[str, object]:
    """Where a distribution came from, if that was not an index."""
    # conda's packages keep the path on the machine that built them.
    if read_small(folder / "INSTALLER").strip() == "conda":
        return {}
    text = read_small(folder / "direct_url.json")
    try:
        return dict(json.loads(text)) if text else {}
    except (ValueError, TypeError):
        return {"url": ""}


def read_small(file: Path) -> str:
    """A small text file, or nothing if it cannot be read."""
    try:
        if file.is_file() and file.stat().st_size <= _MAX_METADATA_BYTES:
            return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        pass
    return ""


def modified(path: Path | str) -> tuple[int, ...]:
    """A value that changes when a file is written or replaced, or when a folder gains or loses an entry.

    It starts with the time of the last change, and is empty if the path cannot be reached.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 - It also takes a string, which is quicker.
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino


def _is_environment(folder: Path) -> bool:
    return bool(modified(folder / "pyvenv.cfg") or modified(folder / "conda-meta"))


@lru_cache(512)
def _parse_metadata(file: Path, state: object) -> Metadata:
    """The state is an argument so that a changed file is read again."""
    headers, _, body = read_small(file).partition("\n\n")
    message = HeaderParser().parsestr(headers)
    links = {}
    for link in message.get_all("Project-URL", []):
        label, _, address = link.partition(",")
        links[label.strip().lower()] = address.strip()
    if message["Home-page"]:
        links.setdefault("homepage", message["Home-page"])
    return Metadata(
        canonicalize_name(message.get("Name", "")),
        message.get("Version", "").strip(),
        message.get("Summary", ""),
        links,
        message.get_all("Requires-Dist", []),
        body.strip() or dedent(" " * 8 + message.get("Description", "")).strip(),
        message.get("Description-Content-Type", "text/x-rst"),
    )
