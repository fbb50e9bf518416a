"""What changed between two versions: by the docs' own guides and changelogs, or by two docsets' entries."""

from collections.abc import Iterator

from docshelf.toolkit.changes_since import Report, has_words
from docshelf.toolkit.listing import closing, counted, fitting
from docshelf.toolkit.named_pages import names_of
from docshelf.toolkit.provenance import stale_notes
from docshelf_core.errors import NotFound, one_line
from docshelf_core.history.releases import Release, releases
from docshelf_core.history.versions import Version
from docshelf_core.search.query import content_words
from docshelf_core.shelf import ALL, Shelf
from docshelf_core.sources.base import Source

_VERSIONS_CHARS = 800


def between_versions(
    shelf: Shelf, source: str, url: str, first: Version | None, last: Version | None, query: str
) -> Report:
    reading = shelf.read(url) if url else None
    sources = [reading.source] if reading else shelf.sources(source)
    missing = ""
    if not reading and (source.lower() != ALL or len({each.product_names[:1] for each in sources}) == 1):
        try:
            old = sources[0].at_version(first.text, shelf.job) if first else None
            new = sources[0].at_version(last.text, shelf.job) if last else sources[0]
        except NotFound as error:
            missing = str(error)
        else:
            if old and new:
                return _symbols(shelf, old, new, query)
            sources = [new] if new and last else sources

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


def _symbols(shelf: Shelf, old: Source, new: Source, query: str) -> Report:
    """By name, so a symbol that only moved to another page is neither added nor removed."""
    before, after = ({symbol.name: symbol for symbol in names_of(shelf, each).pack.symbols} for each in (old, new))
    counts, lines = [], []
    for kind, own, other in (("added", after, before), ("removed", before, after)):
        kept = [each for name, each in own.items() if name not in other and has_words(f"{name} {each.kind}", query)]
        counts.append(f"{len(kept)} {kind}")
        if kept:
            lines.append(f"## {kind.capitalize()}")
        for symbol in kept:
            anchor = f"#{symbol.anchor.replace(' ', '%20')}" if symbol.anchor else ""
            lines.append(f"- {one_line(symbol.name, 200)} — {symbol.page}{anchor}")
    narrowed = f' with "{one_line(query)}"' if query else ""
    heading = f"# Entries{narrowed} from {old.name} to {new.name}\n{', '.join(counts)}."
    return Report(heading, "\n".join(lines), f"\n\n{new.credit}", [])
