"""Finding and parsing the files that imports lead to, each at its first use."""

from pathlib import Path
from typing import Protocol

from docshelf_core.job import Job
from docshelf_core.sources.packages.npm.folder import PackageFolder, split_specifier
from docshelf_core.sources.packages.npm.typescript.bindings import Binding, Namespace, Reference
from docshelf_core.sources.packages.npm.typescript.statements import ScriptModule
from docshelf_core.sources.packages.npm.typescript.syntax import SourceFile
from docshelf_core.sources.packages.syntax_trees import TooHardToParse

MAX_FILE_BYTES = 8_000_000
MAX_TOTAL_BYTES = 50_000_000
MAX_NODES = 2_000_000  # This counts the syntax trees of all files, which then take about 200 MB.


class Dependencies(Protocol):
    """Where the packages that a package imports are: in `node_modules`, or in a registry."""

    def find(self, name: str, importer: PackageFolder) -> PackageFolder | None:
        """The copy of a package that `importer` gets."""

    def find_types(self, name: str, importer: PackageFolder) -> PackageFolder | None:
        """The `@types` package for a package that has no declarations of its own."""


class Loader:
    """The modules of one package, and of those that it draws on."""

    def __init__(self, dependencies: Dependencies, job: Job) -> None:
        self.global_names = Namespace()
        self.ambient_modules: dict[str, Binding] = {}  # Those that a script declares with `declare module`.
        self.augmentations: list[tuple[Reference, Binding]] = []  # Blocks that add to a module; not merged yet.
        self.skipped: set[Path] = set()  # Files that are unreadable or past a limit.
        self.node_count = 0
        self._dependencies = dependencies
        self._job = job
        self._modules: dict[Path, ScriptModule | None] = {}
        self._imports: dict[tuple[Path, str], Binding | None] = {}
        self._bytes_read = 0

    def load(self, path: Path, package: PackageFolder) -> ScriptModule | None:
        waiting = [path]
        while waiting:
            current = waiting.pop()
            if current in self._modules:
                continue
            module = self._modules[current] = self._parse(current, package)
            if module:
                self._register_blocks(module)
                files = [package.file(current.parent / each, typed=True) for each in module.loaded_paths]
                waiting += filter(None, reversed(files))
        return self._modules[path]

    def imported(self, specifier: str, importer: SourceFile) -> Binding | None:
        """The module that an import names."""
        if specifier in self.ambient_modules:
            return self.ambient_modules[specifier]
        key = importer.path, specifier
        if key not in self._imports:
            found = self._locate(specifier, importer)
            module = self.load(*found) if found else None
            self._imports[key] = module.binding if module else None
        return self.ambient_modules.get(specifier) or self._imports[key]

    def _locate(self, specifier: str, importer: SourceFile) -> tuple[Path, PackageFolder] | None:
        package = importer.package
        name, subpath = split_specifier(specifier)
        if not specifier.startswith((".", "#")) and name != package.name:
            return self._locate_dependency(name, subpath, importer)
        for typed in (importer.is_typed, not importer.is_typed):
            if specifier.startswith("."):
                file = package.file(importer.path.parent / specifier, typed=typed)
            elif specifier.startswith("#"):
                file = package.private_module(specifier, typed=typed)
            else:
                file = package.module(subpath, typed=typed)
            if file:
                return file, package
        return None

    def _locate_dependency(self, name: str, subpath: str, importer: SourceFile) -> tuple[Path, PackageFolder] | None:
        is_own_subject = importer.package.name.startswith("@types/") and importer.package.name[7:] == name
        package = importer.package if is_own_subject else self._dependencies.find(name, importer.package)
        file = package.module(subpath, typed=True) if package else None
        if file is None and importer.is_typed:
            package = self._dependencies.find_types(name, importer.package)
            file = package.module(subpath, typed=True) if package else None
        elif file is None and package:
            file = package.module(subpath, typed=False)
        return (file, package) if file and package else None

    def _parse(self, path: Path, package: PackageFolder) -> ScriptModule | None:
        self._job.check()
        try:
            size = path.stat().st_size
            if size <= MAX_FILE_BYTES and self.node_count < MAX_NODES and self._bytes_read < MAX_TOTAL_BYTES:
                file = SourceFile(path, package, path.read_bytes())
                self.node_count += file.root.descendant_count
                self._bytes_read += size
                return ScriptModule(file, self.global_names)
        except (OSError, RecursionError, TooHardToParse):
            pass
        self.skipped.add(path)
        return None

    def _register_blocks(self, module: ScriptModule) -> None:
        for reference, block in module.declared_modules:
            if module.is_script and block.name not in self.ambient_modules:
                self.ambient_modules[block.name] = block
            else:
                self.augmentations.append((reference, block))
