"""Finding modules in folders, and following a name through imports, stubs and aliases to what it stands for."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from docshelf_core.job import Job
from docshelf_core.sources.packages.api import with_ancestors
from docshelf_core.sources.packages.pypi.compiled import add_compiled_docs
from docshelf_core.sources.packages.pypi.declarations import (
    Class,
    Declaration,
    ExportsOf,
    Function,
    Import,
    ModuleFile,
    Named,
    Scope,
    Variable,
)
from docshelf_core.sources.packages.pypi.parsing import parse_module
from docshelf_core.sources.packages.syntax_trees import TooHardToParse

MAX_FILE_BYTES = 5_000_000
COMPILED_SUFFIXES = (".so", ".pyd")
_MODULE_SUFFIXES = (".py", ".pyi", *COMPILED_SUFFIXES)
_STANDARD = sys.stdlib_module_names | {"typing_extensions", "_typeshed"}


@dataclass(eq=False)
class Module:
    """A module, read from its stub and its source together."""

    name: str
    files: list[ModuleFile]  # The stub is first.
    folders: list[Path]  # Where its submodules are.
    is_package: bool = False
    binary: Path | None = None  # Its compiled file.
    resolved: dict[str, "Target | None"] = field(default_factory=dict)

    @property
    def docs(self) -> str:
        return next((file.docs for file in reversed(self.files) if file.docs), "")


Target = Module | Function | Class | Variable


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in _STANDARD


class Modules:
    """The modules under some folders, as Python would import them. Each is parsed when it is first needed."""

    def __init__(self, roots: Sequence[Path], add_root: Callable[[str], Path | None], job: Job) -> None:
        """`add_root` is asked for another folder when a module is in none of the `roots`."""
        self.parsed_bytes = 0
        self.skipped: list[str] = []  # Modules with a file that could not be read.
        self._roots = list(roots)
        self._add_root = add_root
        self._job = job
        self._modules: dict[str, Module | None] = {}
        self._listings: dict[Path, set[str]] = {}
        self._compiled: dict[Path, list[str]] = {}
        self._same_as: dict[Named, Named] = {}
        self._members: dict[tuple[Scope, str], Target | None] = {}
        self._classes: dict[Variable, Class | None] = {}
        self._bases: dict[Class, list[Class]] = {}
        self._exports: dict[Module, list[str]] = {}

    def module(self, name: str, *, may_download: bool = True) -> Module | None:
        """None for a module of the standard library, and for one that is not there."""
        if name not in self._modules:
            found = self._load(name)
            if found is None and not may_download:
                return None
            if found is None and not is_standard(name) and (root := self._add_root(name)):
                self._roots.append(root)
                found = self._load(name)
            self._modules[name] = found
        return self._modules[name]

    def loaded(self) -> list[Module]:
        return [module for module in self._modules.values() if module]

    def submodules(self, module: Module) -> list[str]:
        names = set()
        for folder in module.folders:
            for entry in self._listing(folder):
                stem, _, suffix = entry.partition(".")
                if stem.isidentifier() and (
                    entry.endswith(_MODULE_SUFFIXES) or (not suffix and self._has_code(folder / stem))
                ):
                    names.add(stem)
        return sorted(names)

    def attribute(self, owner: Target | None, name: str) -> Target | None:
        """What `owner.name` stands for."""
        if isinstance(owner, Module):
            if name not in owner.resolved:
                owner.resolved[name] = None  # This ends an import circle.
                owner.resolved[name] = self._module_attribute(owner, name)
            return self._current(owner.resolved[name])
        if isinstance(owner, Variable):
            owner = self.class_of(owner)
        if isinstance(owner, Class):
            for ancestor in self.ancestors(owner):
                if name in ancestor.body.names:
                    return self.member(ancestor, name)
        return None

    def member(self, owner: Class, name: str) -> Target | None:
        """One of a class's own members."""
        key = (owner.body, name)
        if key not in self._members:
            self._members[key] = None
            self._members[key] = self._choose(name, owner.body.names[name])
        return self._current(self._members[key])

    def lookup(self, scope: Scope, dotted: str) -> Target | None:
        """What a dotted name stands for in the module of a scope."""
        target: Target | None = self.module(scope.module)
        for name in dotted.split("."):
            target = self.attribute(target, name)
        return target

    def class_of(self, variable: Variable) -> Class | None:
        """The class that a variable is an instance of, or that it names with type arguments: `Base = Model[int]`."""
        if variable not in self._classes:
            self._classes[variable] = None  # This ends a circle such as `name = name.strip()`.
            generic, bracket, _ = variable.value.partition("[")
            names = filter(None, [variable.instance_of, bracket and generic])
            targets = (self.lookup(variable.scope, dotted) for dotted in names)
            self._classes[variable] = next((target for target in targets if isinstance(target, Class)), None)
        return self._classes[variable]

    def bases(self, declared: Class) -> list[Class]:
        """The base classes that can be read."""
        if declared not in self._bases:
            self._bases[declared] = []
            found = (self._base(declared, name) for name in declared.bases)
            self._bases[declared] = [base for base in found if isinstance(base, Class) and base is not declared]
        return self._bases[declared]

    def ancestors(self, declared: Class) -> list[Class]:
        return with_ancestors(declared, self.bases)

    def star_exports(self, module: Module) -> list[str]:
        """The names that `from module import *` binds."""
        if module not in self._exports:
            self._exports[module] = []
            names = self.listed_exports(module)
            if not self.lists_all_exports(module):
                for file in module.files:
                    names += (name for name in file.scope.names if not name.startswith("_"))
                    for starred in self.starred(file):
                        names += self.star_exports(starred)
            self._exports[module] = list(dict.fromkeys(names))
        return self._exports[module]

    def listed_exports(self, module: Module) -> list[str]:
        """The names in a module's `__all__`."""
        names = []
        for file in module.files:
            for entry in file.all or []:
                if not isinstance(entry, ExportsOf):
                    names.append(entry)
                elif isinstance(other := self.lookup(file.scope, entry.module), Module):
                    names += self.star_exports(other)
        return names

    def is_fully_read(self, module: Module) -> bool:
        """False if compiled code gives it names that no stub declares."""
        if not module.files:
            return module.binary is None
        if self.lists_all_exports(module) or len(module.files) > 1:
            return True
        return all(starred.files or not starred.binary for starred in self.starred(module.files[0]))

    def lists_all_exports(self, module: Module) -> bool:
        return any(file.all and not file.all_is_computed for file in module.files)

    def starred(self, file: ModuleFile) -> Iterator[Module]:
        for name in reversed(file.star_imports):
            if module := self.module(name):
                yield module

    def _base(self, declared: Class, dotted: str) -> Target | None:
        base = self.lookup(declared.scope, dotted)
        return self.class_of(base) if isinstance(base, Variable) and not base.value.endswith(")") else base

    def _module_attribute(self, module: Module, name: str) -> Target | None:
        declarations = [each for file in module.files for each in file.scope.names.get(name, [])]
        for file in module.files:
            if name not in file.scope.names:
                origins = (starred for starred in self.starred(file) if name in self.star_exports(starred))
                declarations += [Import(origin.name, name) for origin in origins][:1]
        chosen = self._choose(name, declarations)
        if chosen is None and module.is_package:
            return self.module(f"{module.name}.{name}", may_download=not module.files)
        return chosen

    def _choose(self, name: str, declarations: list[Declaration]) -> Target | None:
        """The first declaration that is more than a variable, with what the others of its name add to it.

        One that has this name itself comes before an alias, because a stub may declare a function as another one that
        has the same types.
        """
        targets = list(dict.fromkeys(filter(None, map(self._follow, declarations))))
        if not targets:
            return None
        chosen = min(targets, key=lambda target: (isinstance(target, Variable), target.name != name))
        for other in targets:
            if (
                other is not chosen
                and isinstance(chosen, Named)
                and isinstance(other, Named)
                and other.name == chosen.name
            ):
                self._merge(chosen, other)
        return chosen

    def _follow(self, declaration: Declaration) -> Target | None:
        if isinstance(declaration, Import):
            module = self.module(declaration.module)
            if module is None or not declaration.name:
                return module
            submodule = f"{declaration.module}.{declaration.name}"
            return self.attribute(module, declaration.name) or self.module(submodule, may_download=False)
        if isinstance(declaration, Variable) and declaration.refers_to:
            return self._aliased(declaration) or declaration
        return self._current(declaration)

    def _aliased(self, variable: Variable) -> Target | None:
        """What a variable is another name for. In a class, only a method counts: anything else is a default value."""
        if not variable.scope.is_class:
            target = self.lookup(variable.scope, variable.refers_to)
            return None if isinstance(target, Variable) else target
        siblings = variable.scope.names.get(variable.refers_to, [])
        return next((self._current(each) for each in siblings if isinstance(each, Function)), None)

    def _merge(self, chosen: Named, other: Named) -> None:
        """Add what another declaration of the same name knows. A stub has the types, and its source has the docs."""
        chosen.docs = chosen.docs or other.docs
        if isinstance(chosen, Function) and isinstance(other, Function):
            chosen.implementation = chosen.implementation or other.implementation
            chosen.parameter_docs = other.parameter_docs | chosen.parameter_docs
        elif isinstance(chosen, Class) and isinstance(other, Class):
            for name, declarations in other.body.names.items():
                chosen.body.names.setdefault(name, []).extend(declarations)
                self._members.pop((chosen.body, name), None)
        elif isinstance(chosen, Variable) and isinstance(other, Variable):
            chosen.annotation = chosen.annotation or other.annotation
            chosen.instance_of = chosen.instance_of or other.instance_of
            if chosen.value in {"", "..."}:
                chosen.value = other.value
        if type(chosen) is type(other) and self._current(chosen) is not other:
            self._same_as[other] = chosen

    def _current(self, target: Target | Named | None) -> Target | None:
        """The declaration that one was merged into, if it was."""
        while isinstance(target, Named) and target in self._same_as:
            target = self._same_as[target]
        assert target is None or isinstance(target, Target)
        return target

    def _load(self, name: str) -> Module | None:
        parts = name.split(".")
        if not all(part.isidentifier() for part in parts):
            return None
        paths, folders, binary = self._locate(parts)
        if not paths and not folders and not binary:
            return None
        files = list(filter(None, (self._parse(path, name, is_package=bool(folders)) for path in paths)))
        if binary and files:
            add_compiled_docs(files[0].scope, binary)
        return Module(name, files, folders, bool(folders), binary)

    def _locate(self, parts: list[str]) -> tuple[list[Path], list[Path], Path | None]:
        """A module's stub and source, its folders, and its compiled file. A folder needs no `__init__.py`."""
        parents = self._roots
        folders: list[Path] = []
        for depth, part in enumerate(parts):
            names = [part] if depth else [f"{part}-stubs", part]
            if depth:
                parents = folders
            folders = [parent / name for name in names for parent in parents if name in self._listing(parent)]
        folders = [folder for folder in folders if self._has_code(folder)]
        paths = []
        for suffix in (".pyi", ".py"):
            candidates = [folder / f"__init__{suffix}" for folder in folders]
            candidates += [parent / f"{parts[-1]}{suffix}" for parent in parents]
            paths += [path for path in candidates if path.name in self._listing(path.parent)][:1]
        binaries = (parent / entry for parent in parents for entry in self._compiled_in(parent))
        return paths, folders, next((path for path in binaries if path.name.partition(".")[0] == parts[-1]), None)

    def _compiled_in(self, folder: Path) -> list[str]:
        if folder not in self._compiled:
            self._compiled[folder] = sorted(
                entry for entry in self._listing(folder) if entry.endswith(COMPILED_SUFFIXES)
            )
        return self._compiled[folder]

    def _has_code(self, folder: Path) -> bool:
        entries = self._listing(folder)
        if any(entry.endswith((".py", ".pyi")) for entry in entries):
            return True
        subfolders = (folder / entry for entry in entries if entry.isidentifier() and entry != "__pycache__")
        return any(not subfolder.is_symlink() and self._has_code(subfolder) for subfolder in subfolders)

    def _listing(self, folder: Path) -> set[str]:
        """Names are compared with a listing, so that their letter case counts on every file system."""
        if folder not in self._listings:
            try:
                self._listings[folder] = set(os.listdir(folder))  # noqa: PTH208 (only the names are needed)
            except OSError:
                self._listings[folder] = set()
        return self._listings[folder]

    def _parse(self, path: Path, name: str, *, is_package: bool) -> ModuleFile | None:
        self._job.check()
        try:
            # Some installers link each file from their cache. A link to any other kind of file could hold a secret.
            is_code = not path.is_symlink() or path.resolve().name == path.name
            if is_code and path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                source = path.read_bytes()
                self.parsed_bytes += len(source)
                return parse_module(source, name, is_package=is_package)
        except (OSError, RecursionError, TooHardToParse):
            pass
        self.skipped.append(name)
        return None
