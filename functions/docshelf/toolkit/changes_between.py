"""What changed between two versions: by the docs' own guides and changelogs, and by the symbols of both versions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from docshelf.toolkit.changes_since import Report, has_words
from docshelf.toolkit.listing import closing, fitting
from docshelf.toolkit.named_pages import names_of
from docshelf.toolkit.provenance import stale_notes
from docshelf_core.errors import BadInput, NotFound, OutOfTime, counted, one_line
from docshelf_core.history.releases import ReleaseNotes, releases
from docshelf_core.history.symbol_changes import SymbolChange, symbol_changes
from docshelf_core.search.query import content_words
from docshelf_core.shelf import ALL, Shelf
from docshelf_core.sources.base import Source
from docshelf_core.versions import Version, parse_version

_VERSIONS_CHARS = 800
_NAMES_SHOWN = 3
_FEW_ADDITIONS_CHARS = 3000


class _ChangelogSection(NamedTuple):
    source: str
    release: ReleaseNotes
    text: str

    def __str__(self) -> str:
        release = self.release
        address = release.page.url + (f"#{release.anchor}" if release.anchor else "")
        return f"=== {release.version} — {address} (source: {self.source})\n{self.text.rstrip()}\n"


def between_versions(
    shelf: Shelf, source: str, url: str, first: Version | None, last: Version | None, query: str
) -> Report:
    reading = shelf.read(url) if url else None
    sources = [reading.source] if reading else shelf.sources(source)
    is_one_product = source.lower() != ALL or len({each.product_names[:1] for each in sources}) == 1
    if reading or not is_one_product:
        return _release_notes(shelf, sources, reading.info.url if reading else "", first, last, query)
    product = sources[0]
    if product.has_releases:
        return _upgrade(shelf, product, first, last, query)
    try:
        old = product.at_version(first.text, shelf.job) if first else None
        new = product.at_version(last.text, shelf.job) if last else product
    except NotFound as error:
        return _release_notes(shelf, sources, "", first, last, query, missing=error)
    if old and new:
        return _entries(shelf, old, new, query)
    return _release_notes(shelf, [new] if new and last else sources, "", first, last, query)


def _upgrade(shelf: Shelf, package: Source, first: Version | None, last: Version | None, query: str) -> Report:
    """The API's differences, then the changelog, and last the signatures that differ only in their types."""
    old = package.at_version(first.text, shelf.job) if first else package
    new = package.at_version(last.text if last else "latest", shelf.job)
    assert old is not None and new is not None
    first, last = parse_version(old.version), parse_version(new.version)
    if first and last and first > last:
        raise BadInput(f"{new.name} is older than {old.credit}. Pass an older fromVersion.")
    if first == last:
        return Report(f"# {old.name}\nThere is nothing between {old.credit}, and {new.credit}.", "", "", [])

    try:
        before = names_of(shelf, old)
    except OutOfTime:
        shelf.build_later(old)
        shelf.build_later(new)
        raise OutOfTime(f"{old.name} and {new.version} are still being fetched and indexed; retry shortly") from None
    opened = shelf.open([new])
    after = opened.indexed_sources[0]
    changes = symbol_changes(before.pack.symbols, after.pack.symbols)
    changes = [change for change in changes if has_words(f"{_line(change)} {' '.join(change.names)}", query)]
    found = [(new.id, release) for release in releases(after.pack)]
    sections = _sections([each for each in found if _is_between(each[1].version, first, last)], query)

    counts = Counter(change.verb for change in changes if not change.is_minor)
    tally = f"API: {', '.join(f'{counts[verb]} {verb.lower()}' for verb in ('Removed', 'Changed', 'Added'))}."
    major = [change for change in changes if not change.is_minor]
    breaking = "\n".join(_line(change) for change in major if change.verb != "Added")
    added = "\n".join(_line(change) for change in major if change.verb == "Added")
    changelog = "\n\n".join(str(section).rstrip() for section in sections)
    # A long list of additions must not push a shorter changelog, which says how to upgrade, into a later call.
    is_changelog_first = len(added) > max(len(changelog), _FEW_ADDITIONS_CHARS)
    if sections:
        place = "Before the additions," if is_changelog_first else "Then"
        tally += f" {place} {counted(len(sections), 'section')} of its changelog, oldest first."
    elif not after.head.partial:
        tally += f" {new.name} ships no changelog entry for this range."
    minor = [_line(change) for change in changes if change.is_minor]
    if minor:
        tally += f" Last, {counted(len(minor), 'signature')} whose types differ."
    parts = [breaking, changelog, added] if is_changelog_first else [breaking, added, changelog]
    parts.append("\n".join(minor))
    narrowed = f' on "{one_line(query)}"' if query else ""
    gaps = [f"{each.source.name}: {missing.reason}" for each in (before, after) for missing in each.pack.missing]
    return Report(
        f"# Changes{narrowed} from {old.name} to {new.version}\n{tally}",
        "\n\n".join(part.rstrip() for part in parts if part),
        f"{closing(opened)}\nFrom {old.credit}. To {new.credit}.",
        stale_notes([after]) + gaps,
    )


def _line(change: SymbolChange) -> str:
    name, *others = (one_line(name, 200) for name in change.names)
    if change.parameter:
        line = f"{change.verb} parameter `{change.parameter}` of `{name}`"
    else:
        line = f"{change.verb} {change.symbol.kind.partition(',')[0]} `{name}`"
    if others:
        owners = [other.rpartition(".")[0].rpartition(".")[2] for other in others[:_NAMES_SHOWN]]
        more = f" and {len(others) - _NAMES_SHOWN} more" if others[_NAMES_SHOWN:] else ""
        line += f" (also in {', '.join(owners)}{more})"
    return f"{line}: {change.detail}" if change.detail else line


def _entries(shelf: Shelf, old: Source, new: Source, query: str) -> Report:
    """For two versions whose symbols are only names, such as docsets."""
    changes = symbol_changes(names_of(shelf, old).pack.symbols, names_of(shelf, new).pack.symbols)
    counts, lines = [], []
    for verb in ("Added", "Removed"):
        symbols = [change.symbol for change in changes if change.verb == verb]
        kept = [symbol for symbol in symbols if has_words(f"{symbol.name} {symbol.kind}", query)]
        counts.append(f"{len(kept)} {verb.lower()}")
        if kept:
            lines.append(f"## {verb}")
        for symbol in kept:
            anchor = f"#{symbol.anchor.replace(' ', '%20')}" if symbol.anchor else ""
            lines.append(f"- {one_line(symbol.name, 200)} — {symbol.page}{anchor}")
    narrowed = f' with "{one_line(query)}"' if query else ""
    heading = f"# Entries{narrowed} from {old.name} to {new.name}\n{', '.join(counts)}."
    return Report(heading, "\n".join(lines), f"\n\n{new.credit}", [])


def _release_notes(
    shelf: Shelf,
    sources: Sequence[Source],
    url: str,
    first: Version | None,
    last: Version | None,
    query: str,
    missing: NotFound | None = None,
) -> Report:
    """The guides and changelog entries in a range. `missing` says why the versions themselves cannot be compared."""
    opened = shelf.open(sources)
    found = [
        (indexed.source.id, release)
        for indexed in opened.indexed_sources
        for release in releases(indexed.pack)
        if not url or release.page.url == url
    ]
    in_range = [(name, release) for name, release in found if _is_between(release.version, first, last)]
    if missing and not in_range:
        raise missing
    shown = _sections(in_range, query)
    after = f"after {first} " if first else ""
    heading = f"# Changes {after}up to {last or 'the newest version'}"
    narrowed = f' on "{one_line(query)}"' if query else ""
    if shown:
        versions = _versions([section.release for section in shown])
        tally = f"{counted(len(shown), 'section')}{narrowed}, oldest first: {versions}."
    elif in_range:
        tally = f"None of the {counted(len(in_range), 'section')} in that range has a part{narrowed}. Try fewer words."
    elif found:
        tally = "No migration guide or changelog entry is in that range."
    else:
        tally = "No title or heading here announces a version. Try search_docs for a changelog, or pass `since`."
    notes = stale_notes(opened.indexed_sources)
    if missing:
        notes.append(str(missing))
    notes += _unknown_versions([release for _, release in found], first, last)
    names = dict.fromkeys(section.source for section in shown)
    if len(names) > 1:
        listed = one_line(", ".join(names), 600)
        notes.append(f"These sources each have versions in that range; pass one as source: {listed}.")
    credit = f"\n{sources[0].credit}" if sources[0].credit else ""
    return Report(f"{heading}\n{tally}", "\n".join(map(str, shown)), closing(opened) + credit, notes)


def _sections(found: list[tuple[str, ReleaseNotes]], query: str) -> list[_ChangelogSection]:
    terms = {word.term for word in content_words(query)}
    sections = (_ChangelogSection(source, release, release.about(terms)) for source, release in found)
    return [section for section in sections if section.text]


def _is_between(version: Version, first: Version | None, last: Version | None) -> bool:
    return (first is None or first < version) and (last is None or version <= last)


def _versions(found: list[ReleaseNotes]) -> str:
    """As many of the newest as fit."""
    texts = [version.text for version in sorted({release.version for release in found})]
    shown = fitting(reversed(texts), _VERSIONS_CHARS)[::-1]
    if len(shown) < len(texts):
        shown.insert(0, f"{texts[0]}, …")
    return ", ".join(shown)


def _unknown_versions(found: list[ReleaseNotes], *asked: Version | None) -> Iterator[str]:
    unknown = [each.text for each in asked if each and not any(each.covers(release.version) for release in found)]
    if found and unknown:
        yield f"The docs have no section for version {' or '.join(unknown)}. They have: {_versions(found)}."
