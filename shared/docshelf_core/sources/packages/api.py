"""A package's public API in any language."""

import re
from dataclasses import dataclass, field


@dataclass(eq=False)
class Definition:
    """A function, class, type, value or module that a package offers, or a member of one.

    A reader makes one object for each definition, however many names lead to it. Objects compare by identity, which
    is how each comes to be written once.
    """

    name: str  # An export has its whole public name, such as "httpx.Client". A member has only its own, "get".
    kind: str  # a word of the language: function, class, method, property, interface, type, module...
    signature: str = ""  # as code, with each overload on lines of its own
    docs: str = ""  # Markdown. Any headings in it are shown as bold lines.
    parameters: list[str] = field(default_factory=list)  # of all overloads; a class has those of its constructor
    aliases: list[str] = field(default_factory=list)  # its other whole public names
    module: str = ""  # where an export is imported from
    members: list["Definition"] = field(default_factory=list)  # its own, without the inherited ones
    bases: list["Definition"] = field(default_factory=list)  # nearest first; they need not be exports


def fenced(code: str, language: str) -> str:
    """Code as a Markdown block, with a fence that nothing in it can close."""
    longest = max(map(len, re.findall("``+", code)), default=0)
    marks = "`" * max(3, longest + 1)
    return f"{marks}{language}\n{code}\n{marks}"
