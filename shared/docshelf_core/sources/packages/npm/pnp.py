"""Yarn's Plug'n'Play layout: a map, which is read and never run, says where each package is. Most are zipped."""

import json
import os
import re
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from docshelf_core.errors import SourceError, one_line
from docshelf_core.project.environments import modified
from docshelf_core.project.manifests.base import Project
from docshelf_core.sources.packages.npm.folder import MAX_MANIFEST_BYTES, parse_manifest

_FILES = (".pnp.data.json", ".pnp.cjs")
_QUOTED_STATE = re.compile(r"'(\{\\\n(?:[^'\\]++|\\.)*+)'", re.DOTALL)
_VIRTUAL = re.compile(r"/(?:__virtual__|\$\$virtual)/[^/]+/(\d{1,2})/")


class PnpMap:
    """Where the dependencies of each package are. A place inside a zip file is written as if that were a folder."""

    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            self._dependencies = self._read(_state_in(Project(file.parent).text(file)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self._dependencies = {}  # Its packages then count as not installed, and the lock gives their versions.

    def find(self, name: str, importer: Path) -> Path | None:
        place = self._dependencies.get(str(importer), {}).get(name)
        return Path(place) if place else None

    def _read(self, state: Any) -> dict[str, dict[str, str | None]]:
        packages = {(name, key): about for name, copies in state["packageRegistryData"] for key, about in copies}
        places = {key: self._place(about["packageLocation"]) for key, about in packages.items()}
        dependencies: dict[str, dict[str, str | None]] = {}
        for key, about in packages.items():
            known = dependencies.setdefault(places[key], {})
            for name, target in about["packageDependencies"]:
                # An alias's target is a pair of the real name and a version.
                known[name] = known.get(name) or places.get(
                    tuple(target) if isinstance(target, list) else (name, target)
                )
        return dependencies

    def _place(self, location: str) -> str:
        """A virtual folder's number says how far up the real path starts."""
        real = _VIRTUAL.sub(lambda found: "/" + "../" * int(found[1]), location)
        return os.path.normpath(self.file.parent / real)


def map_for(folder: Path) -> PnpMap | None:
    for place in (folder, *folder.parents):
        for name in _FILES:
            if os.path.isfile(f"{place}/{name}"):  # noqa: PTH113 (never raises)
                return _map_in(place / name, modified(place / name))
    return None


def archive_of(folder: Path) -> Path | None:
    """The zip file that a package is in, if it is in one."""
    return next((each for each in folder.parents[1:3] if each.suffix == ".zip" and each.is_file()), None)


def zipped_manifest(archive: Path, folder: Path) -> dict[str, Any]:
    path = (folder / "package.json").relative_to(archive).as_posix()
    try:
        with zipfile.ZipFile(archive) as zipped, zipped.open(path) as file:
            return parse_manifest(file.read(MAX_MANIFEST_BYTES + 1), folder.name)
    except (OSError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise SourceError(f"Cannot read {one_line(archive.name)}: {one_line(error)}", "file") from None


@lru_cache(maxsize=4)
def _map_in(file: Path, state: tuple[int, ...]) -> PnpMap:
    """The file's state is an argument so that a changed one is read again."""
    return PnpMap(file)


def _state_in(text: str) -> Any:
    """The map is JSON: in a file of its own, in a JavaScript string, or before Yarn 4, as an argument."""
    quoted = _QUOTED_STATE.search(text)
    if quoted:
        return json.loads(re.sub(r"\\(?:\n|(.))", r"\1", quoted[1]))
    return json.JSONDecoder().raw_decode(text, text.rindex("{", 0, text.index('"__info"')))[0]
