"""A search from end to end: route the query to its sources, rank their pages, and quote the best sections."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from docshelf_core.errors import BadInput, SourceError
from docshelf_core.packs.store import Failure, IndexedSource, Opened
from docshelf_core.search.coverage import coverage, folded, share_in
from docshelf_core.search.hits import Hit
from docshelf_core.search.long_queries import bounded
from docshelf_core.search.missing_imports import MissingImports, importing_code, missing_imports
from docshelf_core.search.passages import quote
from docshelf_core.search.quotes import Passage, Room
from docshelf_core.search.ranking import Ranking, rank
from docshelf_core.search.routing import Route, route, sources_to_open
from docshelf_core.search.semantic import SemanticSearch
from docshelf_core.sources.base import Source

_CLEARLY_MORE = 0.25  # How much more of the query another source must hold to pass a preferred one.
_WELL_COVERED = 0.6
_NOT_PREFERRED = 0.75  # The most that another source's page scores, as a share of the best preferred one.
_LEAST_SHARE = 0.4


class SourceAccess(Protocol):
    """What a search needs of the shelf."""

    semantic: SemanticSearch
    complete: bool

    def sources(self, names: Sequence[str]) -> list[Source]: ...

    def namesakes(self, name: str) -> list[Source]: ...

    def open(self, sources: Sequence[Source]) -> Opened: ...

    def with_vectors(self, indexed_sources: list[IndexedSource]) -> list[IndexedSource]: ...

    def record_gap(self, query: str, source_ids: Sequence[str]) -> None: ...


@dataclass
class Search:
    """What a search found, and how it read the query."""

    shelf: SourceAccess
    query: str
    sources: Sequence[Source]  # Those that the caller asked for.
    route: Route
    ranking: Ranking
    searched: list[IndexedSource]
    failures: list[Failure]
    is_named: bool  # The caller or the query named the sources that were searched.
    not_covering: list[str] = field(default_factory=list)  # The query named these, so all were searched after them.
    elsewhere: list[str] = field(default_factory=list)  # Other platforms with a page on a topic that this one lacks.

    def passages(self, pages: int, room: Room) -> list[Passage]:
        """The sections to quote from so many of the best pages."""
        return quote(self.ranking, self.ranking.hits[:pages], room)

    def missing_imports(self, passages: Sequence[Passage]) -> list[MissingImports]:
        """What their code imports in vain, from a package that was searched or whose site is quoted."""
        code = importing_code(passages)
        if not code:
            return []
        packages = [indexed for indexed in self.searched if indexed.source.version]
        configurations = [passage.hit.indexed.source.configuration for passage in passages]
        for package in {each.package for each in configurations if each and each.package}:
            if not any(_is_package(indexed.source, package) for indexed in packages):
                packages += self._in_use(package)
        return missing_imports(code, packages)

    def _in_use(self, package: str) -> list[IndexedSource]:
        """The project's version of a package, if it has one. A name without its ecosystem asks no index."""
        try:
            sources = [each for each in self.shelf.namesakes(package.partition(":")[2]) if _is_package(each, package)]
            return self.shelf.open(sources).indexed_sources if sources else []
        except (SourceError, BadInput):
            return []


def _is_package(source: Source, package: str) -> bool:
    return f"{source.id}@".startswith(f"{package}@")


def search(shelf: SourceAccess, query: str, names: Sequence[str], limit: int) -> Search:
    """Search the sources of these names, or with none, all of the project's."""
    query = bounded(query)
    sources = shelf.sources(names)
    candidates, opened = _open(shelf, query, sources)
    routed = route(query, candidates, opened.indexed_sources)
    _require_platform(routed, opened)
    searched = shelf.with_vectors(routed.searched)
    ranking = _rank(shelf, query, routed, searched, limit)
    failures = [failure for failure in opened.failures if failure.source not in routed.platforms.others]
    is_named = bool(names or routed.is_chosen or routed.platforms.named)
    found = Search(shelf, query, sources, routed, ranking, searched, failures, is_named)

    is_missed = ranking.seems_absent or not ranking.hits
    if routed.platforms.others and (is_missed or _lacks_titled_page(ranking)):
        others = [indexed for indexed in opened.indexed_sources if indexed.source.id in routed.platforms.others]
        found.elsewhere = _titled_with(others, routed.preferred_topic)
    if is_missed and routed.is_chosen and len(searched) + len(routed.platforms.others) < len(sources):
        _search_all(shelf, found, limit)

    if found.ranking.lacked_vectors:
        shelf.complete = False
    if (found.ranking.seems_absent or not found.ranking.hits) and not found.failures:
        shelf.record_gap(query, [indexed.source.id for indexed in searched] if is_named else ())
    return found


def _open(shelf: SourceAccess, query: str, sources: Sequence[Source]) -> tuple[Sequence[Source], Opened]:
    """Only the sources that the query names are opened, unless none of them loads."""
    named = sources_to_open(query, sources)
    try:
        return named, shelf.open(named)
    except SourceError:
        if len(named) == len(sources):
            raise
        return sources, shelf.open(sources)


def _require_platform(routed: Route, opened: Opened) -> None:
    """Another platform's pages are no answer to a query for one that did not load."""
    platforms = routed.platforms
    if platforms.unverified or any(indexed.source.id in platforms.named for indexed in opened.indexed_sources):
        return
    for failure in opened.failures:
        if failure.source in platforms.named:
            message = f"The query names {failure.source}, which could not be loaded: {failure.reason}. "
            raise SourceError(message + "This is an outage, not a gap in the docs.", failure.kind)


def _rank(shelf: SourceAccess, query: str, routed: Route, searched: list[IndexedSource], limit: int) -> Ranking:
    """A word that may be a name is tried both ways: as the name of the preferred sources, and as a word of the rest."""
    if not routed.preferred:
        return rank(searched, routed.topic, limit, shelf.semantic, routed.favoured, query)
    preferred = [indexed for indexed in searched if indexed.source.id in routed.preferred]
    as_name = rank(preferred, routed.preferred_topic, limit, shelf.semantic, original=query)
    as_word = rank(searched, routed.topic, limit, shelf.semantic, routed.favoured)
    rivals = [hit for hit in as_word.hits if hit.indexed.source.id not in routed.preferred]
    if not as_name.hits or (as_name.seems_absent and not as_word.seems_absent):
        return as_word
    if not rivals:
        return as_name
    rival_text = rivals[0].best_text()
    rival_covers = share_in(rival_text, as_name.fragments)
    has_word = any(word in rival_text for word in routed.preferring_words)
    if rival_covers > as_name.covered + _CLEARLY_MORE * (1 if has_word else 2):
        return as_word
    share = _NOT_PREFERRED * min(1, rival_covers / (as_name.covered or 1))
    if share >= _LEAST_SHARE:
        as_name.hits = _merged(as_name.hits, rivals, share, limit)
    return as_name


def _merged(hits: list[Hit], others: list[Hit], share: float, limit: int) -> list[Hit]:
    """Two rankings as one, where the best of the others gets this share of the best score."""
    scale = share * hits[0].score / (others[0].score or 1)
    for hit in others:
        hit.score *= scale
    return sorted(hits + others, key=lambda hit: (hit.is_other_version, -hit.score))[:limit]


def _search_all(shelf: SourceAccess, found: Search, limit: int) -> None:
    """The named sources do not cover the query. Use the pages of all sources instead, if one of the others does."""
    opened = shelf.open(found.sources)
    named = [indexed.source.id for indexed in found.searched]
    hidden = found.route.platforms.others
    everything = shelf.with_vectors([indexed for indexed in opened.indexed_sources if indexed.source.id not in hidden])
    ranking = rank(everything, found.route.topic, limit, shelf.semantic, named)
    if ranking.seems_absent or ranking.covered < _WELL_COVERED:
        return
    found.ranking, found.searched, found.failures = ranking, everything, opened.failures
    found.is_named, found.not_covering = False, named


def _lacks_titled_page(ranking: Ranking) -> bool:
    """The topic is a short name that none of the best pages is titled or described with."""
    if len(ranking.query.text.split()) > 2:
        return False
    return all(coverage(f"{hit.info.title} {hit.info.description}", ranking.fragments) < 1 for hit in ranking.hits[:3])


def _titled_with(indexed_sources: list[IndexedSource], topic: str) -> list[str]:
    """The sources whose best page for a topic has its rarest word in the title."""
    if not indexed_sources:
        return []
    ranking = rank(indexed_sources, topic, 25)
    rarest = max(ranking.fragments, key=ranking.fragments.__getitem__, default="")
    best = {hit.indexed.source.id: hit for hit in reversed(ranking.hits)}
    ids = [indexed.source.id for indexed in indexed_sources]
    return [source for source in ids if source in best and rarest in folded(best[source].info.title)]
