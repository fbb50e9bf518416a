"""A package's entry points, and the names that each exports."""

import gc
import re
from collections import defaultdict, deque
from itertools import islice

from docshelf_core.job import Job
from docshelf_core.sources.packages.api import Definition
from docshelf_core.sources.packages.npm.folder import PackageFolder, public_name, split_specifier
from docshelf_core.sources.packages.npm.typescript.bindings import Binding
from docshelf_core.sources.packages.npm.typescript.definitions import Describer, ExportedName
from docshelf_core.sources.packages.npm.typescript.loader import Dependencies, Loader
from docshelf_core.sources.packages.npm.typescript.program import Program
from docshelf_core.sources.packages.npm.typescript.statements import ScriptModule

MAX_ENTRY_POINTS = 2000
_FEW_NODES = 50_000
_MOST_NAMES = 200_000  # Past this many, the names inside further namespaces are not listed.


def read_api(
    name: str, package: PackageFolder, dependencies: Dependencies, job: Job
) -> tuple[list[Definition], list[str]]:
    """The exports of the package that is imported as `name`, and sentences on what could not be read.

    `package` holds its declarations, and so may be its `@types` package. One with none is read as JavaScript.
    """
    loader = Loader(dependencies, job)
    try:
        result = _ApiReader(name, package, loader, job).read()
    except RecursionError:
        result = [], ["Its API is missing: its declarations are nested too deeply to read."]
    # Bindings form cycles that hold the syntax trees. Python does not see how large those are, and would keep them.
    if loader.node_count > _FEW_NODES:
        del loader
        gc.collect()
    return result


class _ApiReader:
    def __init__(self, name: str, package: PackageFolder, loader: Loader, job: Job) -> None:
        self._gaps: list[str] = []
        self._name = name
        self._additions: dict[Binding, str] = {}  # What an optional entry point adds, with that one's specifier.
        self._package = package
        self._loader = loader
        self._program = Program(self._loader, job)

    def read(self) -> tuple[list[Definition], list[str]]:
        entries = self._load_entries()
        self._program.forget()
        described = Describer(self._program, self._public_names(entries), self._package).exports()
        if self._loader.skipped:
            self._gaps.append(
                f"Part of the API is missing: {len(self._loader.skipped):,} of its files could not be read,"
                " or are past the limits on the size of one file or of all."
            )
        return self._with_additions_apart(described), self._gaps

    def _with_additions_apart(self, described: dict[Binding, Definition]) -> list[Definition]:
        """What an entry point adds to another module cannot be imported from it, so it is documented but no export."""
        exports = [definition for binding, definition in described.items() if binding not in self._additions]
        modules: dict[str, Definition] = {}
        for binding, specifier in self._additions.items():
            docs = f"Importing this adds to the types of `{self._name}`."
            module = modules.setdefault(specifier, Definition(specifier, "module", docs=docs, module=specifier))
            if binding in described:
                module.uses.append(described[binding])
        return [*exports, *modules.values()]

    def _load_entries(self) -> list[tuple[str, Binding]]:
        """Each import specifier with the namespaces that it offers. Augmentations are merged on the way."""
        files = self._package.entry_points(typed=self._package.has_types)
        entries: list[tuple[str, Binding]] = []
        for subpath, path in islice(files, MAX_ENTRY_POINTS):
            global_names = set(self._loader.global_names.exports)
            module = self._loader.load(path, self._package)
            if module:
                entries += self._offered_by(self._name + subpath[1:], module, global_names)
        if next(files, None):
            self._gaps.append(f"Only the first {MAX_ENTRY_POINTS:,} entry points were read.")
        return entries

    def _offered_by(self, specifier: str, module: ScriptModule, earlier_globals: set[str]) -> list[tuple[str, Binding]]:
        is_main = specifier == self._name
        main = self._loader.ambient_modules.get(specifier) if module.is_script else module.binding
        offered = [(specifier, main)] if main else []
        # Following the exports loads the files that may hold augmentations.
        names = [self._program.follow(each) for each in self._program.exports(main).values()] if main else []
        self._merge_augmentations(is_main=is_main)
        for _, block in [] if module.is_script else module.declared_modules:
            if not self._is_own(block.name):
                offered.append((specifier, block))
            elif block.opened().augments is None:
                offered.append((specifier, block))
                self._additions |= dict.fromkeys(block.opened().exports.values(), specifier)
        if not names and not (main and self._program.assigned(main)):
            added = Binding("")
            global_names = self._loader.global_names.exports
            added.opened().exports = {name: global_names[name] for name in global_names if name not in earlier_globals}
            offered.append((specifier, added))
        if is_main and module.is_script:
            offered += [(name, block) for name, block in self._loader.ambient_modules.items() if "*" not in name]
        return offered

    def _merge_augmentations(self, *, is_main: bool) -> None:
        """What another entry point adds to the package's own modules, such as a plugin, is not there by default."""
        while self._loader.augmentations:
            reference, block = self._loader.augmentations.pop(0)
            if is_main or not self._is_own(reference.specifier):
                target = self._loader.imported(reference.specifier, reference.scope.file)
                if target:
                    self._program.merge(block, target)

    def _is_own(self, specifier: str) -> bool:
        return specifier.startswith(".") or split_specifier(specifier)[0] == self._name

    def _public_names(self, entries: list[tuple[str, Binding]]) -> dict[Binding, list[ExportedName]]:
        """Every name of each export. Its first is the one in the first entry point, outside any namespace."""
        names: dict[Binding, list[ExportedName]] = defaultdict(list)
        taken: set[str] = set()
        opened: set[tuple[str, Binding]] = set()
        waiting = deque((specifier, "", module) for specifier, module in entries)
        while waiting:
            specifier, prefix, namespace = waiting.popleft()
            for name, binding in self._named_exports(specifier, namespace, is_entry=not prefix):
                whole = public_name(self._name, specifier, prefix + name)
                if whole in taken:
                    continue
                taken.add(whole)
                if binding.namespace and (specifier, binding) not in opened and len(taken) < _MOST_NAMES:
                    opened.add((specifier, binding))
                    waiting.append((specifier, f"{prefix}{name}.", binding))
                names[binding].append(ExportedName(specifier, whole))
        return dict(names)

    def _named_exports(self, specifier: str, namespace: Binding, *, is_entry: bool) -> list[tuple[str, Binding]]:
        """A default export is listed under the name that its declaration gives it, and then as `default`."""
        exports = {name: self._program.follow(each) for name, each in self._program.exports(namespace).items()}
        # Of two names for one thing, the declared one comes first.
        declared = {each for name, each in exports.items() if name == each.name}
        exports = dict(sorted(exports.items(), key=lambda pair: pair[1] in declared and pair[0] != pair[1].name))
        default = exports.pop("default", None)
        if not is_entry:
            return list(exports.items())
        default = default or self._program.assigned(namespace)
        if default is None:
            return list(exports.items())
        names = [default.name, "default"]
        if default in exports.values():
            names = ["default"]
        elif default.name in {"", "default", "_default", "exports"}:
            names[0] = re.sub(r"[^\w$]+(.?)", lambda found: found[1].upper(), specifier.rpartition("/")[2])
        return [*exports.items(), *((name, default) for name in names)]
