"""Which names of a Python package are public, and what each stands for."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from docshelf_core.sources.packages.pypi.declarations import Class, Function, Import, ModuleFile, Variable
from docshelf_core.sources.packages.pypi.modules import Module, Modules, Target, is_standard

MAX_SOURCE_BYTES = 40_000_000
_NOT_PUBLIC = re.compile(r"_.*|tests|conftest|test_.*|.*_test|setup|vendor(?:ed)?|third_party|extern(?:als)?")
_MACHINERY = re.compile(r"(?:\w+\.)*(?:TypeVar|TypeVarTuple|ParamSpec|getLogger|get_logger)\(")


class PublicName(NamedTuple):
    """A name by which users can import something."""

    module: str
    name: str  # It is empty for the module itself.
    target: Target | None  # It is None if it is compiled, computed, or from a package that is not there.

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module


class PublicNames:
    """Walks a package's public modules, the shallowest first."""

    def __init__(self, modules: Modules, top_names: list[str], owns: Callable[[str], bool]) -> None:
        """`owns` says whether a module is in the package. Under a namespace such as `google`, only some are."""
        self.unread: list[str] = []  # The modules that were left when the limit was reached.
        self._modules = modules
        self._top_names = top_names
        self._owns = owns

    def __iter__(self) -> Iterator[PublicName]:
        waiting = deque((name, name) for name in self._top_names if _is_public(name))
        seen = set()
        while waiting:
            public_name, real_name = waiting.popleft()
            if self._modules.parsed_bytes > MAX_SOURCE_BYTES:
                self.unread.append(public_name)
                continue
            module = self._modules.module(real_name, may_download=False)
            if module is None or real_name in seen:
                continue
            seen.add(real_name)
            yield PublicName(public_name, "", module)
            for name in self._names_in(module):
                target = self._modules.attribute(module, name)
                if not isinstance(target, Module) or self._is_walked(target.name):
                    yield PublicName(public_name, name, target)
                else:
                    waiting.append((f"{public_name}.{name}", target.name))
            for name in self._modules.submodules(module):
                if self._is_walked(f"{real_name}.{name}"):
                    waiting.append((f"{real_name}.{name}", f"{real_name}.{name}"))

    def _is_walked(self, module: str) -> bool:
        """Whether a module is public under its own name."""
        return self._owns(module) and all(map(_is_public, module.split(".")))

    def _names_in(self, module: Module) -> list[str]:
        names = self._modules.listed_exports(module)
        for file in module.files:
            if self._modules.lists_all_exports(module):
                # `__all__` often leaves out functions and classes that users import all the same.
                names += (name for name, found in file.scope.names.items() if isinstance(found[0], Function | Class))
            else:
                names += (name for name in file.scope.names if self._is_offered(module, file, name))
                for starred in self._modules.starred(file):
                    names += (name for name in self._modules.star_exports(starred) if self._is_passed_on(starred, name))
        return [name for name in dict.fromkeys(names) if name.isidentifier() and not name.startswith("_")]

    def _is_offered(self, module: Module, file: ModuleFile, name: str) -> bool:
        """For a module without `__all__`: whether a name is for its users, and not only for its own code."""
        first = file.scope.names[name][0]
        if isinstance(first, Variable):
            return not _MACHINERY.match(first.value) and name != "TYPE_CHECKING"
        if not isinstance(first, Import):
            return True
        if is_standard(first.module):
            return False
        if first.is_explicit:
            return True
        if not first.name:
            return False
        return name in file.unused_imports or (module.is_package and self._owns(first.module))

    def _is_passed_on(self, module: Module, name: str) -> bool:
        """A star import also binds all that its module imported for itself, which is no part of an API."""
        if self._modules.lists_all_exports(module):
            return True
        files = [file for file in module.files if name in file.scope.names]
        if files:
            return any(self._is_offered(module, file, name) for file in files)
        return self._modules.attribute(module, name) is not None


def _is_public(name: str) -> bool:
    return not _NOT_PUBLIC.fullmatch(name)
