"""Loading YAML that may be hostile. Import this only to load some."""

from typing import Any

import yaml

MAX_DEPTH = 200
MAX_VALUES = 5_000_000  # With each use of an alias counted.


def load_yaml(text: str, loader: type[yaml.CBaseLoader | yaml.CSafeLoader] = yaml.CBaseLoader) -> Any:
    """The first document in a text. With the default loader, every scalar is a string. Raises yaml.YAMLError."""
    _check_size(text)
    return next(yaml.load_all(text, loader), None)


def _check_size(text: str) -> None:
    """Deep nesting overflows the stack of PyYAML's C code, and aliases of aliases multiply."""
    count = 0
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CBaseLoader):
        count += 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, count))
            if len(open_collections) > MAX_DEPTH:
                raise yaml.YAMLError("it is nested too deeply")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = count - start
        elif isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 0)
            if count > MAX_VALUES:
                raise yaml.YAMLError(f"it has more than {MAX_VALUES:,} values")
