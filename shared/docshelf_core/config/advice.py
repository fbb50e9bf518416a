"""What the author of a mistaken docshelf.toml probably meant."""

from difflib import get_close_matches

from pydantic import ValidationError

from docshelf_core.config.schema import Config, Guide, GuideSection
from docshelf_core.options import IndexSetting, Limits, Registries
from docshelf_core.sources.kinds import KINDS, spec_class

_SPECS = [spec_class(name) for name, kind in KINDS.items() if kind.key]
# The keys that each table may hold.
TABLES = {
    "": list(Config.model_fields),
    "sources": list(dict.fromkeys(key for spec in _SPECS for key in spec.model_fields)),
    "guides": list(Guide.model_fields),
    "sections": list(GuideSection.model_fields),
    "registries": list(Registries.model_fields),
    **{ecosystem: list(IndexSetting.model_fields) for ecosystem in Registries.model_fields},
    "limits": list(Limits.model_fields),
}


def advice(error: ValidationError) -> str:
    """Sentences to follow the findings."""
    hints = []
    for found in error.errors()[:5]:
        names = [part for part in found["loc"] if isinstance(part, str)]
        *_, table, key = ["", "", *names]
        if found["type"] == "extra_forbidden":
            hints.append(_for_unknown(key, table))
        elif found["type"] == "tuple_type" and key in TABLES:
            hints.append(f"Start each of the {key} with [[{'.'.join(names)}]], in double brackets.")
    if not hints:
        return ""
    return ". " + " ".join(dict.fromkeys(hints))


def _for_unknown(key: str, table: str) -> str:
    if key in Config.model_fields:
        return f"Move `{key}` above the first [table]."
    valid = [name for name in TABLES.get(table, ()) if name != key]
    close = get_close_matches(key.lower()[:100], valid, 1)
    if close:
        return f"Did you mean `{close[0]}`?"
    for other_table, keys in TABLES.items():
        if key in keys and other_table != table:
            return f"`{key}` belongs under `{other_table}`."
    return f"Valid keys there: {', '.join(valid)}."
