"""Which tools there are, and which of them a configuration or a caller wants. A tool is imported when first named."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

from docshelf.toolkit.declaration import Tool
from docshelf_core.config.schema import Config
from docshelf_core.errors import BadInput, one_line
from docshelf_core.runtime import Runtime

DOCS = (
    "search_docs",
    "read_doc",
    "read_docs_batch",
    "list_docs",
    "get_code_examples",
    "find_across_sdks",
    "list_recent_updates",
    "get_product_guide",
    "get_changes",
)
DEVDOCS = ("list_docsets", "install_docset", "remove_docset", "search", "read", "toc")
NAMES = DOCS + DEVDOCS
GROUPS = {
    "all": NAMES,
    "core": ("search_docs", "read_doc", "list_docs", "get_code_examples"),
    "docs": DOCS,
    "devdocs": DEVDOCS,
}


@cache
def declared(name: str) -> Tool[Any]:
    tool: Tool[Any] = import_module(f"docshelf.tools.{name}").TOOL
    return tool


def select(choice: str | None) -> tuple[str, ...]:
    """The names that a comma list of groups and tools stands for, in their fixed order."""
    wanted: set[str] = set()
    for word in (choice or "").lower().replace(",", " ").split() or ["all"]:
        if word not in GROUPS and word not in NAMES:
            raise BadInput(f'Unknown tool or group "{one_line(word)}". Valid: {", ".join([*GROUPS, *NAMES])}.')
        wanted.update(GROUPS.get(word, [word]))
    return tuple(name for name in NAMES if name in wanted)


def offered(config: Config, names: Sequence[str] = NAMES) -> list[Tool[Any]]:
    return [tool for tool in map(declared, names) if tool.available is None or tool.available(config)]


def find(name: str, runtime: Runtime, names: Sequence[str] = NAMES) -> Tool[Any]:
    """The configuration is a file to read, so it is asked for only if it matters."""
    tool = declared(name) if name in names else None
    if tool and (tool.available is None or tool.available(runtime.config)):
        return tool
    valid = ", ".join(tool.name for tool in offered(runtime.config, names))
    raise BadInput(f'Unknown tool "{one_line(name)}". Valid tools: {valid}.')
