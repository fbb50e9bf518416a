"""Which sources a query is meant for, and which of its words are left to search them with."""

from collections.abc import Sequence
from dataclasses import dataclass

from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.platforms import Cut, Platforms, platforms_in, starts_title, without
from docshelf_core.search.product_names import Mention, mentions_in, name_table
from docshelf_core.sources.base import Source


@dataclass
class Route:
    """Where to search, and for what."""

    searched: list[IndexedSource]
    topic: str  # The query without the names that chose those sources.
    is_chosen: bool  # A product's name chose them.
    preferred: set[str]  # The ids of those that an everyday word or a platform word seems to name.
    preferred_topic: str  # The topic without that word too.
    preferring_words: list[str]
    favoured: set[str]  # The ids of those that a word hints at, which rank a little higher.
    platforms: Platforms


def sources_to_open(query: str, sources: Sequence[Source]) -> Sequence[Source]:
    """The sources that a query's names choose, or all of them. No pack is needed to tell."""
    choosing = _choosing(mentions_in(query, name_table(tuple(sources))))
    return _sources_of(choosing) or sources


def route(query: str, sources: Sequence[Source], opened: list[IndexedSource]) -> Route:
    """`opened` are those of the sources that could be loaded. The titles of their docs are names too."""
    table = name_table(tuple([each.source for each in opened]), tuple([each.pack.title for each in opened]))
    mentions = mentions_in(query, table)
    platforms = platforms_in(query, tuple(sources), opened)
    # Where a source's configuration gives a word a meaning, that meaning holds.
    configured = {*platforms.named, *platforms.hinted}
    mentions = [mention for mention in mentions if not _is_platform_word(mention, platforms, configured)]
    choosing = _choosing(mentions)
    if choosing:
        sources = _sources_of(choosing)
        opened = _among(opened, {source.id for source in sources})
        platforms = platforms_in(query, tuple(sources), opened)
        cuts = _cuts(query, choosing, opened) + platforms.cuts
        searched = _without_other_platforms(opened, platforms)
        topic = without(query, cuts)
        return Route(searched, topic, True, set(), topic, [], set(platforms.hinted), platforms)

    searched = _without_other_platforms(opened, platforms)
    preferring = [mention for mention in mentions if mention.is_set_apart or mention.is_prefix]
    named = {*platforms.named, *(source.id for source in _sources_of(preferring))}
    favoured = {*named, *platforms.hinted, *(source.id for source in _sources_of(mentions))}
    preferred = _among(searched, {*named, *platforms.companions}) if named else []
    topic = without(query, _cuts(query, preferring, preferred) + platforms.cuts)
    if len(preferred) in (0, len(searched)):
        return Route(searched, topic, False, set(), topic, [], favoured - named, platforms)
    spans = [mention[:2] for mention in preferring] + platforms.cuts
    words = [query[start:end].split()[0].lower() for start, end in spans]
    return Route(searched, query, False, {each.source.id for each in preferred}, topic, words, favoured, platforms)


def _choosing(mentions: list[Mention]) -> list[Mention]:
    """The mentions that choose sources. An everyday word does so only beside a name that can mean nothing else."""
    if mentions and mentions[0].is_label:
        return mentions[:1]
    if all(mention.is_everyday for mention in mentions):
        return []
    return [each for each in mentions if not each.is_everyday or (each.is_set_apart and not each.is_platform)]


def _is_platform_word(mention: Mention, platforms: Platforms, configured: set[str]) -> bool:
    if not all(source.id in configured for source in mention.sources):
        return False
    overlaps = any(start < mention.end and mention.start < end for start, end in platforms.cuts)
    return overlaps or mention.is_everyday


def _sources_of(mentions: list[Mention]) -> list[Source]:
    return list(dict.fromkeys(source for mention in mentions for source in mention.sources))


def _among(opened: list[IndexedSource], ids: set[str]) -> list[IndexedSource]:
    return [indexed for indexed in opened if indexed.source.id in ids]


def _without_other_platforms(opened: list[IndexedSource], platforms: Platforms) -> list[IndexedSource]:
    """A platform word hides the other platforms, if its own has loaded, and never a source that is no platform."""
    if not platforms.named or not _among(opened, set(platforms.named)):
        return opened
    return [indexed for indexed in opened if indexed.source.id not in platforms.others]


def _cuts(query: str, mentions: list[Mention], opened: list[IndexedSource]) -> list[Cut]:
    """A name stays in the query where it starts an identifier, or a page's title such as "bun install"."""
    cuts = []
    for mention in mentions:
        span = mention.start, mention.end
        packs = [indexed.pack for indexed in opened if indexed.source in mention.sources]
        if not mention.is_prefix and not any(starts_title(query, span, pack) for pack in packs):
            cuts.append(span)
    return cuts
