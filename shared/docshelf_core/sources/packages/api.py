"""A package's public API in any language."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")

# These end the kind of a symbol whose coming or going is no change to an API.
NOT_EXPORTED = ", not exported"  # It is documented only because signatures name it.
OVERRIDES_STANDARD = ", overriding the standard library's"


@dataclass(eq=False)
class Definition:
    """A function, class, type, value or module that a package offers, or a member of one.

    A reader makes one object for each definition, however many names lead to it. Objects compare by identity, which
    is how each comes to be written once.
    """

    name: str  # An export has its whole public name, such as "httpx.Client". A member has only its own, "get".
    kind: str  # a word of the language: function, class, method, property, interface, type, module...
    signature: str = ""  # It is code, with each overload on lines of its own.
    docs: str = ""  # Markdown. Any headings in it are shown as bold lines.
    parameters: list[str] = field(default_factory=list)  # "name" or "name=default"; a class has its constructor's
    aliases: list[str] = field(default_factory=list)  # Its other whole public names.
    module: str = ""  # Where an export is imported from.
    members: list["Definition"] = field(default_factory=list)  # Its own members, without the inherited ones.
    bases: list["Definition"] = field(default_factory=list)  # The nearest is first. They need not be exports.
    uses: list["Definition"] = field(default_factory=list)  # Types that its signature names and nobody exports.
    options: list["Definition"] = field(default_factory=list)  # Exported types of a function's last parameter.


def with_ancestors(start: T, bases_of: Callable[[T], Sequence[T]]) -> list[T]:
    """A class and all its bases, in the order in which a member is looked up: each before its own bases."""
    ordered: list[T] = []
    seen = set()

    def visit(current: T) -> None:
        seen.add(current)
        for base in reversed(bases_of(current)):
            if base not in seen:
                visit(base)
        ordered.append(current)

    visit(start)
    return ordered[::-1]
