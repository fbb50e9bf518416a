"""The names and ids that Sphinx gives to described objects."""

import re

from docshelf_core.formats.base import DescribedName

_PYTHON_KINDS = {
    *("function", "class", "exception", "method", "classmethod", "staticmethod", "attribute", "property"),
    *("data", "decorator", "decoratormethod", "type", "coroutinefunction", "coroutinemethod"),
}
_NAME = re.compile(r"[\w$][\w.$:~]*+")
_OPTION = re.compile(r"(?:^|, ?)(--?\w[\w-]*+)")


def is_object_directive(name: str) -> bool:
    return name in _PYTHON_KINDS or ":" in name or name.endswith("option") or name in {"describe", "object"}


class ObjectNames:
    """Follows the current module and class through a page, and collects what the page describes."""

    def __init__(self) -> None:
        self.module = ""
        self.owners: list[str] = []  # The classes whose descriptions are open, each by its name in the module.
        self.found: dict[str, DescribedName] = {}  # By anchor.

    def describe(self, directive: str, signature: str, module: str | None = None, is_indexed: bool = True) -> str:
        """Note an object, and return its anchor."""
        domain, _, kind = directive.rpartition(":")
        aliases: tuple[str, ...] = ()
        if kind in _PYTHON_KINDS and domain in {"", "py", "js"}:
            name = anchor = self.full_name(signature, module)
        elif domain in {"c", "cpp"}:
            name = _last_name(signature.partition("(")[0])
            anchor = f"{domain}.{name}"
        elif kind.endswith("option") and _OPTION.match(signature):
            name, *others = sorted(_OPTION.findall(signature), key=len, reverse=True)
            aliases, anchor = tuple(others), f"cmdoption-{name.lstrip('-')}"
        else:
            name = f"{kind.upper()} {signature}" if domain == "http" else signature.partition("(")[0].strip()
            anchor = f"{kind}-{'-'.join(name.split())}"
        if name and is_indexed:
            self.found.setdefault(anchor, DescribedName(name, anchor, kind, signature, aliases))
        return anchor

    def full_name(self, signature: str, module: str | None = None) -> str:
        module = self.module if module is None else module
        name = self.local_name(signature)
        return f"{module}.{name}" if module and not name.startswith(module + ".") else name

    def local_name(self, signature: str) -> str:
        name = _last_name(re.split(r"[(\[=]|: ", signature, maxsplit=1)[0])
        if self.owners and not name.startswith(self.owners[-1] + "."):
            return f"{self.owners[-1]}.{name}"
        return name


def _last_name(declaration: str) -> str:
    """The declared name, which follows any types and keywords. It is empty if there is none."""
    names: list[str] = _NAME.findall(declaration)
    return names[-1] if names else ""
