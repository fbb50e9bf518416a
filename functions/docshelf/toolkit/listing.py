"""Lists of pages and long texts, in parts that a client accepts."""

from collections.abc import Iterable

from docshelf.toolkit.provenance import checked, chosen_version, not_loaded
from docshelf_core.errors import BadInput, counted, one_line
from docshelf_core.packs.store import Opened
from docshelf_core.sources.base import PageInfo, Source

LIST_CHARS = 46_000  # Clients accept 50,000, and a heading and notes need the rest.
_DESCRIPTION_CHARS = 200


def fitting(entries: Iterable[str], room: int) -> list[str]:
    """The first entries, as many as fit on lines of their own, and at least one."""
    kept: list[str] = []
    for entry in entries:
        room -= len(entry) + 1
        if room < 0 and kept:
            break
        kept.append(entry)
    return kept


def cut(text: str, start: int, budget: int) -> int:
    """Where the part from `start` ends: within the budget, and at a line's end if one is near."""
    limit = start + max(1, budget)
    if limit >= len(text):
        return len(text)
    # Only a little is given up for a clean cut, so a caller who steps by nearly the budget misses nothing.
    return text.rfind("\n", limit - min(budget // 8, 800), limit) + 1 or limit


def require_offset(offset: int, total: int, what: str) -> None:
    if offset and offset >= total:
        raise BadInput(f"offset {offset} is beyond the end of the list ({counted(total, what)}); start from offset 0.")


def progress(offset: int, shown: int, total: int, what: str) -> str:
    """Which part of a list this is, and how to go on."""
    end = offset + shown
    if shown == total:
        return f"{counted(total, what)}."
    rest = f"{total - end} remain: call again with offset: {end}" if end < total else "This is the last part"
    return f"Showing {offset + 1}–{end} of {counted(total, what)}. {rest}."


def source_title(source: Source) -> str:
    return f"{chosen_version(source) or source.name} (source: {source.id})"


def page_link(info: PageInfo) -> str:
    title = one_line(info.title, 200).replace("[", r"\[").replace("]", r"\]")
    return f"[{title}]({info.url})" + (f" — {shortened(info.description)}" if info.description else "")


def shortened(description: str) -> str:
    """A long description's first sentence, or as many words as fit."""
    if len(description) <= _DESCRIPTION_CHARS:
        return description
    room = description[:_DESCRIPTION_CHARS]
    ends = [at for mark in (". ", "! ", "? ", "。") if (at := room.find(mark, 20)) > 0]
    if ends:
        return room[: min(ends) + 1]
    space = room.rfind(" ", _DESCRIPTION_CHARS // 2)
    return (room[:space] if space > 0 else room[:-1]) + "…"


def closing(opened: Opened) -> str:
    return f"\n\nChecked {checked(opened.indexed_sources)}.{not_loaded(opened.failures)}"
