"""Names that quoted code imports from a package, and that the version in use does not have."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.blocks import blocks_of
from docshelf_core.search.passages import Passage

_IMPORT = re.compile(r"\bimport\b|\brequire\(")


@runtime_checkable
class ReadsImports(Protocol):
    """A source that can tell which of its names some code imports."""

    def imported_names(self, code: str) -> list[str]: ...


class MissingImports(NamedTuple):
    """The names that one package lacks."""

    package: str  # Its name and version.
    names: list[str]


def importing_code(passages: Iterable[Passage]) -> str:
    """The code blocks that import something."""
    texts = [passage.text for passage in passages if "import" in passage.text or "require(" in passage.text]
    code = [block.text for text in texts for block in blocks_of(text) if block.kind == "code"]
    return "\n".join(filter(_IMPORT.search, code))


def missing_imports(code: str, packages: Sequence[IndexedSource]) -> list[MissingImports]:
    found = []
    for indexed in packages:
        source = indexed.source
        # A package whose API could not be read has no symbols, and may well have the name.
        if not any(name in code for name in source.product_names) or not indexed.pack.symbols:
            continue
        if isinstance(source, ReadsImports):
            names = [name for name in source.imported_names(code) if _lacks(indexed, name)]
            if names:
                found.append(MissingImports(source.name, names))
    return found


def _lacks(indexed: IndexedSource, name: str) -> bool:
    """Whether a name is the package's to have, and it does not. Code imports from other packages too."""
    module, dot, _ = name.partition(".")
    is_own = not dot or "/" in module or module in indexed.source.product_names or indexed.pack.symbols.named(module)
    return bool(is_own) and not indexed.pack.symbols.named(name)
