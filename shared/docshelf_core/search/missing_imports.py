"""Names that quoted code imports from a package, and that the version in use does not have."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from docshelf_core.formats.markdown.blocks import blocks_of
from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.quotes import Passage

_UNLISTED_KINDS = ("compiled module", "value")  # What these hold cannot be read from the package.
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
            names = [name for name in source.imported_names(code) if _lacks(indexed, name, code)]
            if names:
                found.append(MissingImports(source.name, names))
    return found


def _lacks(indexed: IndexedSource, name: str, code: str) -> bool:
    """Whether a name is the package's to have, and it does not."""
    symbols = indexed.pack.symbols
    if symbols.named(name):
        return False
    parts = name.split(".")
    if len(parts) == 1:
        return not re.search(rf"\bimport {re.escape(name)}\b", code)  # That statement imports a whole package.
    for length in reversed(range(1, len(parts))):
        parent = ".".join(parts[:length])
        for symbol in symbols.named(parent):
            if parent in (symbol.name, *symbol.aliases):
                return symbol.kind.partition(",")[0] not in _UNLISTED_KINDS
    # Code imports from other packages too.
    return parts[0].partition("/")[0] in indexed.source.product_names or parts[0].startswith("@")
