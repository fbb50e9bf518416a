"""A package on disk: its manifest, its entry points, and the file that an import leads to."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from docshelf_core.errors import SourceError, one_line
from docshelf_core.project.manifests.base import table

MAX_MANIFEST_BYTES = 10_000_000
CODE_SUFFIXES = (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx")
_READABLE_ENDINGS = (*CODE_SUFFIXES, ".md", ".mdx", ".markdown", ".rst", ".txt", "/readme", "/package.json")
_TYPED_SUFFIXES = (".d.ts", ".ts", ".tsx", ".d.mts", ".mts", ".d.cts", ".cts")
_UNTYPED_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx")
_CODE_SUFFIX = re.compile(r"(?:\.d)?\.([cm]?)[jt]sx?$")
# They are in order of preference. Any other comes last.
_CONDITIONS = ("types", "import", "node", "default", "require")
_INTERNAL_NAMES = {
    *(
        "dist",
        "build",
        "out",
        "lib",
        "libs",
        "src",
        "esm",
        "es",
        "cjs",
        "umd",
        "bin",
        "internal",
        "vendor",
        "node_modules",
    ),
    *("test", "tests", "spec", "example", "examples", "bench", "benchmark", "benchmarks", "scripts", "docs"),
}
# A private name, declarations for older compilers, or a variant of a bundle.
_INTERNAL_PATTERN = re.compile(r"^_|^ts\d|\.|-(?:min|esm|umd|cjs)\b")


class PackageFolder:
    """No method gives a file outside the folder, whatever the manifest, an import or a link says.

    A subpath is what follows the package's name in an import: "." for none, or such as "./middleware".
    """

    def __init__(self, root: Path, manifest: dict[str, Any] | None = None) -> None:
        self.root = root.resolve()
        self.manifest = read_manifest(self.root / "package.json") if manifest is None else manifest
        self.name = self.text("name")
        self.version = self.text("version")

    def text(self, key: str) -> str:
        value = self.manifest.get(key)
        return value if isinstance(value, str) else ""

    def table(self, key: str) -> dict[str, Any]:
        return table(self.manifest, key)

    @cached_property
    def has_types(self) -> bool:
        if self.module(".", typed=True):
            return True
        if self.module(".", typed=False):
            return False
        return next(self.entry_points(typed=True), None) is not None

    def entry_points(self, *, typed: bool) -> Iterator[tuple[str, Path]]:
        """The subpaths that are meant for users, with their files. The main one is first, then the shortest."""
        if self._exports:
            subpaths = {subpath for key in self._exports for subpath in self._expand(key)}
        else:
            subpaths = {".", *self._public_subpaths()}
        for subpath in sorted(subpaths, key=lambda each: (each.count("/"), each)):
            file = self.module(subpath, typed=typed)
            if file:
                yield subpath, file

    def module(self, subpath: str, *, typed: bool) -> Path | None:
        """The file that importing a subpath gives: its declarations if `typed`, else its JavaScript."""
        if self._exports:
            targets = _mapped(self._exports, subpath)
            if subpath == ".":
                targets += _main_files(self.manifest)
        elif subpath == ".":
            targets = [target for main in _main_files(self.manifest) for target in self._versioned(main)]
        else:
            targets = self._versioned(subpath)
        return self._first_file(targets, typed)

    def private_module(self, specifier: str, *, typed: bool) -> Path | None:
        """The file behind an import that starts with `#`."""
        return self._first_file(_mapped(self.table("imports"), specifier), typed)

    def file(self, path: Path, *, typed: bool) -> Path | None:
        """The file that a path means, which may lack its suffix, have another one, or name a folder."""
        name = os.path.normpath(path)
        return self._with_suffix(name, typed) or self._in_folder(name, typed)

    @cached_property
    def _exports(self) -> dict[str, Any]:
        exports = self.manifest.get("exports")
        if isinstance(exports, dict) and any(key.startswith(".") for key in exports):
            return {key: value for key, value in exports.items() if key.startswith(".")}
        return {".": exports} if exports else {}

    def _first_file(self, targets: list[str], typed: bool) -> Path | None:
        files = (self.file(self.root / target, typed=typed) for target in targets)
        return next(filter(None, files), None)

    def _with_suffix(self, path: str, typed: bool) -> Path | None:
        suffixes: tuple[str, ...] = _TYPED_SUFFIXES if typed else _UNTYPED_SUFFIXES
        candidates = [path + suffix for suffix in suffixes]
        written = _CODE_SUFFIX.search(path)
        if written:
            stem = path[: written.start()]
            closest = f".d.{written[1]}ts" if typed else written[0]
            candidates = [stem + suffix for suffix in (closest, *suffixes) if suffix in suffixes] + candidates
        return next(filter(None, map(self._inside, candidates)), None)

    def _in_folder(self, folder: str, typed: bool) -> Path | None:
        manifest = self._inside(f"{folder}/package.json")
        try:
            mains = _main_files(read_manifest(manifest) if manifest else {})
        except SourceError:
            mains = _main_files({})
        files = (self._with_suffix(os.path.normpath(f"{folder}/{main}"), typed) for main in mains)
        return next(filter(None, files), None)

    def _inside(self, path: str) -> Path | None:
        if not os.path.isfile(path):  # noqa: PTH113 (unlike Path.is_file, it never raises)
            return None
        real = os.path.realpath(path)
        return Path(real) if real.startswith(f"{self.root}{os.sep}") else None

    def _versioned(self, path: str) -> list[str]:
        """A path as `typesVersions` maps it for a current compiler, and then as it is."""
        for compilers, mapping in self.table("typesVersions").items():
            if "<" not in compilers and isinstance(mapping, dict):
                return [*_mapped(mapping, path.removeprefix("./")), path]
        return [path]

    def _expand(self, key: str) -> Iterator[str]:
        """The subpaths that a key of `exports` stands for."""
        if "*" not in key:
            yield key
            return
        if _is_internal(key.removeprefix("./").replace("*", "any").removesuffix(".js")):
            return
        # The last target is the code that runs. Declarations with no code beside them cannot be imported.
        for target in list(_targets(self._exports[key]))[-1:]:
            before, _, after = target.removeprefix("./").partition("*")
            folder, _, start = before.rpartition("/")
            if not (self.root / folder).resolve().is_relative_to(self.root):
                continue
            pattern = re.compile(f"{re.escape(start)}(.+){re.escape(after)}")
            for path in _code_files(self.root / folder):
                found = pattern.fullmatch(path)
                if found and found[1] != "index" and not _is_internal(_CODE_SUFFIX.sub("", found[1])):
                    yield key.replace("*", re.sub(r"\.d\.([cm]?)ts$", r".\1js", found[1]))

    def _public_subpaths(self) -> Iterator[str]:
        """Without `exports`, any file can be imported. Those outside the usual build folders are taken as public.

        In a package that has code, declarations with no code behind them are only parts of other declarations.
        """
        has_code = self.module(".", typed=False) is not None
        for stem in {_CODE_SUFFIX.sub("", path) for path in _code_files(self.root, skip_internal=True)}:
            subpath = f"./{stem}".removesuffix("/index")
            if not _is_internal(stem) and (not has_code or self.module(subpath, typed=False)):
                yield subpath


def read_manifest(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as opened:
            return parse_manifest(opened.read(MAX_MANIFEST_BYTES + 1), file.parent.name)
    except OSError as error:
        raise _unreadable(file.parent.name, error.strerror) from None


def parse_manifest(content: bytes, package: str) -> dict[str, Any]:
    if len(content) > MAX_MANIFEST_BYTES:
        raise _unreadable(package, f"it is larger than {MAX_MANIFEST_BYTES // 10**6} MB")
    try:
        return table(json.loads(content))
    except (ValueError, RecursionError) as error:
        raise _unreadable(package, error) from None


def is_readable(path: str) -> bool:
    """Whether a file of a package is code, a document or a manifest."""
    return f"/{path}".lower().endswith(_READABLE_ENDINGS)


def split_specifier(specifier: str) -> tuple[str, str]:
    """The package's name and the subpath: "@scope/name/part" gives "@scope/name" and "./part"."""
    parts = specifier.split("/")
    count = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:count]), "/".join([".", *parts[count:]])


def public_name(package: str, specifier: str, name: str) -> str:
    """An export of the main entry point has only its own name. Any other is such as `kit/plugins.persist`."""
    return name if specifier == package else f"{specifier}.{name}"


def types_package_of(name: str) -> str:
    """The name under which DefinitelyTyped publishes a package's declarations."""
    return "@types/" + name.removeprefix("@").replace("/", "__")


def _unreadable(package: str, reason: object) -> SourceError:
    return SourceError(f"Cannot read the package.json of {one_line(package)}: {one_line(reason)}", "file")


def _main_files(manifest: Mapping[str, Any]) -> list[str]:
    named = [manifest.get(key) for key in ("types", "typings", "module", "main")]
    return [*(each for each in named if isinstance(each, str) and each), "index"]


def _mapped(mapping: Mapping[str, Any], path: str) -> list[str]:
    """The targets of a path's own key, or else of the most specific pattern that matches it."""
    if path in mapping:
        return list(_targets(mapping[path]))
    patterns = sorted((key for key in mapping if "*" in key), key=lambda key: (key.index("*"), len(key)), reverse=True)
    for key in patterns:
        before, _, after = key.partition("*")
        if path.startswith(before) and path.endswith(after) and len(path) >= len(key):
            star = path[len(before) : len(path) - len(after)]
            return [target.replace("*", star) for target in _targets(mapping[key])]
    return []


def _targets(value: object) -> Iterator[str]:
    """The paths under nested conditions and fallbacks, best first."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _targets(each)
    elif isinstance(value, dict):
        for condition in [each for each in _CONDITIONS if each in value] or value:
            yield from _targets(value[condition])


def _code_files(folder: Path, *, skip_internal: bool = False) -> Iterator[str]:
    """Paths from the folder, with slashes."""
    for parent, children, names in os.walk(folder):
        children[:] = [
            name for name in children if name != "node_modules" and not (skip_internal and _is_internal(name))
        ]
        prefix = Path(parent).relative_to(folder).as_posix()
        yield from (f"{prefix}/{name}".removeprefix("./") for name in names if name.endswith(CODE_SUFFIXES))


def _is_internal(stem: str) -> bool:
    """Whether a path without its suffix names build output, tests, or a private file."""
    return any(part in _INTERNAL_NAMES or _INTERNAL_PATTERN.search(part) for part in stem.split("/"))
