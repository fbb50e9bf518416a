"""Changing a record without losing another writer's change."""

import random
import time
from collections.abc import Callable

from docshelf_core.errors import StoreError, one_line
from docshelf_core.store.base import Record, Records

_ATTEMPTS = 40


def update_record(
    records: Records, key: str, change: Callable[[Record | None], bytes | None], keep_until: float | None = None
) -> Record | None:
    """Write `change(what is there)` and return the new record. If it gives None, write nothing and return None.

    `change` runs again if another writer came first.
    """
    for attempt in range(_ATTEMPTS):
        record = records.get(key)
        value = change(record)
        if value is None:
            return None
        if written := records.replace(key, value, record.version if record else None, keep_until):
            return written
        time.sleep(random.uniform(0, 0.005 * (attempt + 1)))
    raise StoreError(f"Too many writers are changing the cache's record {one_line(key)}; try again")
