"""Writing Python declarations as code."""

import re
from textwrap import indent

from docshelf_core.sources.packages.pypi.declarations import Function, Signature, Variable

_WIDTH = 100
_MOST_OVERLOADS = 4
# Other decorators are a package's own machinery, and tell its users nothing.
_TELLING_DECORATOR = re.compile(
    r"@?[\w.]*(?:staticmethod|classmethod|property|contextmanager|abstractmethod|dataclass|deprecat\w*+|fixture)\b",
    re.IGNORECASE,
)


def shown_signatures(function: Function) -> list[Signature]:
    """The implementation if it names its parameters, or else the first overloads and those that add a parameter."""
    implementation = function.implementation
    if implementation and (implementation.names_parameters or not function.overloads):
        covered = set(implementation.names)
        shown = [implementation]
    else:
        shown = function.overloads[:_MOST_OVERLOADS]
        covered = {name for signature in shown for name in signature.names}
    for overload in function.overloads:
        if not covered.issuperset(overload.names):
            shown.append(overload)
            covered.update(overload.names)
    return shown


def parameters_of(function: Function) -> list[str]:
    """Each as `name` or `name=default`, without `self`."""
    parameters: dict[str, str] = {}
    for signature in shown_signatures(function):
        for name, default in zip(signature.names, signature.defaults, strict=True):
            parameters.setdefault(name, f"{name}={default}" if default else name)
    is_method = function.scope.is_class and next(iter(parameters), "") in {"self", "cls"}
    return list(parameters.values())[1:] if is_method else list(parameters.values())


def function_code(function: Function, name: str, *, is_bound: bool = False) -> str:
    """`is_bound` leaves out `self`, for a method that is offered as a function."""
    return "\n".join(_def_lines(signature, name, is_bound) for signature in shown_signatures(function))


def variable_code(variable: Variable, name: str) -> str:
    code = f"self.{name}" if variable.is_set_in_method else name
    if variable.annotation:
        code += f": {variable.annotation}"
    if variable.value:
        code += f" = {variable.value}"
    return code


def class_code(header: str, body: list[str]) -> str:
    *decorators, line = header.split("\n")
    lines = [*filter(_TELLING_DECORATOR.match, decorators), line]
    if body:
        lines[-1] += ":"
        lines += [indent(each, "    ") for each in body]
    return "\n".join(lines)


def _def_lines(signature: Signature, name: str, is_bound: bool) -> str:
    parameters = list(signature.parameters)
    if is_bound and signature.names[:1] in (("self",), ("cls",)):
        parameters = parameters[2:] if parameters[1:2] == ["/"] else parameters[1:]
    start = f"def {name}{signature.type_parameters}("
    if signature.is_async:
        start = f"async {start}"
    end = f") -> {signature.returns}" if signature.returns else ")"
    code = start + ", ".join(parameters) + end
    if len(code) > _WIDTH and parameters:
        code = "\n".join([start, *(f"    {parameter}," for parameter in parameters), end])
    decorators = [f"@{decorator}" for decorator in signature.decorators if _TELLING_DECORATOR.match(decorator)]
    return "\n".join([*decorators, code])
