"""What a pack's folder holds, for its writer and its reader."""

import json
from collections.abc import Mapping
from pathlib import Path

# Raise it with any change to what a build makes of the same input: older packs are then built again.
PACK_FORMAT = 7
PACK_PREFIX = "pack-"

DATABASE = "pages.sqlite"
PAGE_INDEX = "page-index"
CHUNK_INDEX = "chunk-index"
INDEX_META = "meta.json"  # Tantivy's list of an index's segments.
_SLOTS = "slots.json"

# A chunk's id is its page's number, then its place on the page.
PAGE_SHIFT = 24

TABLES = """
create table meta (key text primary key, value text);
create table pages (
    number integer primary key, key text unique,
    url text, path text, title text, description text, section text, date text, upstream text,
    length integer, revision text, digest text, slot integer
);
create table documents (number integer primary key, structure text, deflated_text blob);
create table chunks (
    id integer primary key, anchor text, heading text, text text, opening text, closing text,
    before integer, after integer
);
"""


def chunk_ids(number: int) -> tuple[int, int]:
    """The first and last ids that a page's chunks can have."""
    return number << PAGE_SHIFT, ((number + 1) << PAGE_SHIFT) - 1


def write_slots(index: Path, numbers: Mapping[int, list[int]]) -> None:
    """For each pack in an index, by its tag, the number of the page in each slot. No list means they are the same."""
    (index / _SLOTS).write_text(json.dumps(list(numbers.items())), encoding="utf-8")


def read_slots(index: Path) -> dict[int, list[int]]:
    return dict(json.loads((index / _SLOTS).read_bytes()))
