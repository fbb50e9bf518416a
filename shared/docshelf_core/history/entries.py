"""Two installed versions of one docset."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from docshelf_core.history.versions import Version, parse_version
from docshelf_core.sources.devdocs.archive import Entry
from docshelf_core.sources.devdocs.source import DocsetSource


class EntryChanges(NamedTuple):
    added: list[Entry]
    removed: list[Entry]


def installed_version(versions: Sequence[DocsetSource], wanted: Version) -> DocsetSource | None:
    """By the version in its slug, else by its release: 19 and 19.1 both mean release 19.1.0."""
    for source in versions:
        named = parse_version(source.id.partition("~")[2].partition("_")[0])
        if named and wanted.covers(named):
            return source
    return next((each for each in versions if f"{each.docset.release}.".startswith(f"{wanted.text}.")), None)


@lru_cache(4)
def entry_changes(old: DocsetSource, new: DocsetSource) -> EntryChanges:
    """By name, so an entry that only moved to another page is neither."""
    before, after = ({entry.name: entry for entry in source.entries()} for source in (old, new))
    return EntryChanges(
        [entry for name, entry in after.items() if name not in before],
        [entry for name, entry in before.items() if name not in after],
    )
