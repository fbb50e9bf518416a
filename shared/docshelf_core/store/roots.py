"""Records that hold a JSON object, and changing one without losing another writer's change."""

import json
from collections.abc import Callable
from typing import Any

from docshelf_core.errors import StoreError, one_line
from docshelf_core.store.base import Record, Records
from docshelf_core.store.updating import update_record

Json = dict[str, Any]


def parse_json(key: str, record: Record) -> Json:
    try:
        return dict(json.loads(record.value))
    except (ValueError, TypeError):
        raise StoreError(f"The cache's record {one_line(key)} is damaged") from None


def update_json(
    records: Records, key: str, change: Callable[[Json | None], Json], keep_until: float | None = None
) -> Json:
    """Write `change(what is there)`, and return it. `change` runs again if another writer came first."""

    def encode(record: Record | None) -> bytes:
        value = change(parse_json(key, record) if record else None)
        return json.dumps(value, separators=(",", ":")).encode()

    written = update_record(records, key, encode, keep_until)
    assert written is not None
    return parse_json(key, written)
