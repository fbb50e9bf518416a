"""Records that hold a JSON object, and changing one without losing another writer's change."""

import json
import random
import time
from collections.abc import Callable
from typing import Any

from docshelf_core.errors import StoreError, one_line
from docshelf_core.store.base import Record, Records

Json = dict[str, Any]
_ATTEMPTS = 40


def parse_json(key: str, record: Record) -> Json:
    try:
        return dict(json.loads(record.value))
    except (ValueError, TypeError):
        raise StoreError(f"The cache's record {one_line(key)} is damaged") from None


def update_json(
    records: Records, key: str, change: Callable[[Json | None], Json], keep_until: float | None = None
) -> Json:
    """Write `change(what is there)`, and return it. `change` runs again if another writer came first."""
    for attempt in range(_ATTEMPTS):
        record = records.get(key)
        value = change(parse_json(key, record) if record else None)
        encoded = json.dumps(value, separators=(",", ":")).encode()
        if records.replace(key, encoded, record.version if record else None, keep_until):
            return value
        time.sleep(random.uniform(0, 0.005 * (attempt + 1)))
    raise StoreError(f"Too many writers are changing the cache's record {one_line(key)}; try again")
