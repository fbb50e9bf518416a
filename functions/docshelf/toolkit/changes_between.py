"""What changed between two versions: by the docs' own guides and changelogs, or by two docsets' entries."""

from collections.abc import Iterator
from functools import lru_cache

from docshelf.toolkit.changes_since import Report, has_words
from docshelf.toolkit.listing import closing, counted, fitting
from docshelf.toolkit.provenance import stale_notes
from docshelf_core.errors import NotFound, one_line
from docshelf_core.history.entries import entry_changes, installed_version
from docshelf_core.history.releases import Release, releases
from docshelf_core.history.versions import Version
from docshelf_core.search.query import content_words
from docshelf_core.shelf import ALL, Shelf
from docshelf_core.sources.devdocs.source import DocsetSource

_VERSIONS_CHARS = 800


def between_versions(
    shelf: Shelf, source: str, url: str, first: Version | None, last: Version | None, query: str
) -> Report:
    reading = shelf.read(url) if url else None
    sources = [reading.source] if reading else shelf.sources(source)
    missing = ""
    if isinstance(docset := sources[0], DocsetSource) and len({each.id.partition("~")[0] for each in sources}) == 1:
        installed = [each for each in shelf.runtime.docsets.sources() if each.docset.product == docset.docset.product]
        old = installed_version(installed, first) if first else None
        new = installed_version(installed, last) if last else docset
        if old and new and not reading:
            return _entries(old, new, query)
        if not reading:
            absent = [version.text for version, held in ((first, old), (last, new)) if version and not held]
            missing = _not_installed(docset, absent, installed)
            sources = [new or docset]

    opened = shelf.open(sources)
    found = [
        (indexed.source.id, release)
        for indexed in opened.indexed_sources
        for release in releases(indexed.pack)
        if not reading or release.page.url == reading.info.url
    ]
    in_range = [(name, release) for name, release in found if _is_between(release.version, first, last)]
    if missing and not in_range:
        raise NotFound(missing)
    terms = {word.term for word in content_words(query)}
    shown = [(name, release, text) for name, release in in_range for text in [release.about(terms)] if text]
    heading = f"# Changes {f'after {first.text} ' if first else ''}up to {last.text if last else 'the newest version'}"
    narrowed = f' on "{one_line(query)}"' if query else ""
    if shown:
        tally = (
            f"{counted(len(shown), 'section')}{narrowed}, oldest first: {_versions([each for _, each, _ in shown])}."
        )
    elif in_range:
        tally = f"None of the {counted(len(in_range), 'section')} in that range has a part{narrowed}. Try fewer words."
    elif found:
        tally = "No migration guide or changelog entry is in that range."
    else:
        tally = "No title or heading here announces a version. Try search_docs for a changelog, or pass `since`."
    notes = stale_notes(opened.indexed_sources) + [missing] * bool(missing)
    notes += _unknown_versions([release for _, release in found], first, last)
    if len(names := dict.fromkeys(name for name, _, _ in shown)) > 1 and source.lower() == ALL:
        notes.append(
            f"These sources each have versions in that range; pass one as source: {one_line(', '.join(names), 600)}."
        )
    credit = "".join(f"\n{each.credit}" for each in sources[:1] if each.credit)
    body = "\n".join(_section(*each) for each in shown)
    return Report(f"{heading}\n{tally}", body, closing(opened) + credit, notes)


def _is_between(version: Version, first: Version | None, last: Version | None) -> bool:
    return (not first or first.order < version.order) and (not last or version.order <= last.order)


def _section(source: str, release: Release, text: str) -> str:
    address = release.page.url + (f"#{release.anchor}" if release.anchor else "")
    return f"=== {release.version.text} — {address} (source: {source})\n{text.rstrip()}\n"


def _versions(found: list[Release]) -> str:
    """As many of the newest as fit."""
    texts = list({each.version.order: each.version.text for each in sorted(found, key=lambda r: r.version)}.values())
    shown = fitting(reversed(texts), _VERSIONS_CHARS)[::-1]
    return ", ".join([f"{texts[0]}, …"] * (len(shown) < len(texts)) + shown)


def _unknown_versions(found: list[Release], *asked: Version | None) -> Iterator[str]:
    unknown = [each.text for each in asked if each and not any(each.covers(release.version) for release in found)]
    if found and unknown:
        yield f"The docs have no section for version {' or '.join(unknown)}. They have: {_versions(found)}."


def _not_installed(docset: DocsetSource, absent: list[str], installed: list[DocsetSource]) -> str:
    product = docset.docset.product
    held = ", ".join(f"{each.id} ({each.docset.release})" if each.docset.release else each.id for each in installed)
    if not absent:
        return f"To compare entries, pass fromVersion too. Installed: {held}."
    return (
        f"{product} {' and '.join(absent)} {'is' if len(absent) == 1 else 'are'} not installed, so entries cannot be "
        f'compared. Installed: {held}. Add a version with install_docset, as "{product}~{absent[0]}".'
    )


def _entries(old: DocsetSource, new: DocsetSource, query: str) -> Report:
    tally, body = _entry_lists(old, new, query)
    narrowed = f' with "{one_line(query)}"' if query else ""
    return Report(f"# Entries{narrowed} from {old.name} to {new.name}\n{tally}", body, f"\n\n{new.credit}", [])


@lru_cache(4)
def _entry_lists(old: DocsetSource, new: DocsetSource, query: str) -> tuple[str, str]:
    counts, lines = [], []
    for kind, source, entries in zip(("added", "removed"), (new, old), entry_changes(old, new), strict=True):
        kept = [entry for entry in entries if has_words(f"{entry.name} {entry.type}", query)]
        counts.append(f"{len(kept)} {kind}")
        lines += [f"## {kind.capitalize()}"] * bool(kept)
        for entry in kept:
            page, mark, anchor = entry.path.partition("#")
            lines.append(f"- {one_line(entry.name, 200)} — {source.url(page)}{mark}{anchor.replace(' ', '%20')}")
    return f"{', '.join(counts)}.", "\n".join(lines)
