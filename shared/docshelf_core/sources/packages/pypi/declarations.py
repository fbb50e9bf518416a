"""What one Python file declares, before any name in it is followed to another."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Signature(NamedTuple):
    """One `def` line."""

    parameters: tuple[str, ...]  # Each is as written, and the `/` and `*` marks are among them.
    names: tuple[str, ...]  # The parameters' names, with the stars of `*args` and `**kwargs`.
    defaults: tuple[str, ...]  # One for each name. It is empty where it has none.
    returns: str = ""
    decorators: tuple[str, ...] = ()
    is_async: bool = False
    type_parameters: str = ""

    @property
    def names_parameters(self) -> bool:
        """False for a signature that only passes on `*args` or `**kwargs`."""
        own = [name for name in self.names if name not in {"self", "cls"}]
        return not own or any(not name.startswith("*") for name in own)


@dataclass(eq=False)
class Scope:
    """The names of a module or a class. A name has several declarations where branches or a stub repeat it."""

    module: str
    names: dict[str, list["Declaration"]] = field(default_factory=dict)
    is_class: bool = False


@dataclass(eq=False)
class Named:
    """What functions, classes and variables have in common."""

    name: str
    scope: Scope
    docs: str = ""  # It is kept as written.


@dataclass(eq=False)
class Function(Named):
    """A function, method or property."""

    implementation: Signature | None = None
    overloads: list[Signature] = field(default_factory=list)
    parameter_docs: dict[str, str] = field(default_factory=dict)  # They come from `Doc()` annotations.
    is_property: bool = False


@dataclass(eq=False, kw_only=True)
class Class(Named):
    """A class, with its bases as written."""

    header: str  # Its decorators and `class` line.
    bases: list[str]  # Dotted names.
    body: Scope


@dataclass(eq=False)
class Variable(Named):
    """An assignment, an annotated name, or a `type` statement."""

    annotation: str = ""
    value: str = ""  # It is as written, but shortened.
    refers_to: str = ""  # The dotted name that the value is, if it is one.
    instance_of: str = ""  # The dotted name in its annotation, or else the one that its value calls.
    is_set_in_method: bool = False


class Import(NamedTuple):
    """A name that an import binds."""

    module: str  # It is absolute, never relative.
    name: str = ""  # It is empty where the module itself is bound.
    is_explicit: bool = False  # `import x as x`, the usual way to say that it is re-exported


Declaration = Function | Class | Variable | Import


class ExportsOf(NamedTuple):
    """Stands in an `__all__` for that of another module."""

    module: str  # A dotted name in the scope of the file.


@dataclass
class ModuleFile:
    """One `.py` or `.pyi` file."""

    scope: Scope
    docs: str = ""
    star_imports: list[str] = field(default_factory=list)
    all: list[str | ExportsOf] | None = None
    all_is_computed: bool = False  # Part of `__all__` is known only when the code runs.
    unused_imports: set[str] = field(default_factory=set)
    assigned_docs: list[tuple[str, str]] = field(default_factory=list)  # Dotted name and docstring, set by a statement.
