"""What changes a page's rank besides how well it matches: its kind, its source, and the pages listed before it."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection

from docshelf_core.packs.pack import Pack
from docshelf_core.packs.page_kinds import version_in
from docshelf_core.search.hits import Hit, best_first
from docshelf_core.search.query import Query

# What a page's score is multiplied by.
FAVOURED = 1.25
REPEATED_TITLE = 0.92  # Another source's page of that title is listed already. After several, it is far less.
LINK_LIST = 0.85
PAST = 0.88  # A changelog or a legacy page, unless the query asks about change.
EMPTY = 0.7
OTHER_VERSION = 0.9  # A copy of a page for another version, unless the query names that version.

SOURCE_SHARE = 0.25  # So much of a page's score depends on how good its source's best pages are.
SUPPORTING_PAGES = 8  # So many of a source's pages count, if they are among the best of all.
SUPPORT_DEPTH = 24


def weigh_kinds(hits: Collection[Hit], query: Query, favoured: Collection[str]) -> None:
    for hit in hits:
        if favoured and hit.indexed.source.id in favoured:
            hit.score *= FAVOURED
        if hit.number in hit.indexed.pack.traits.special_pages:
            hit.score *= weight_of_kind(hit, query)


def weight_of_kind(hit: Hit, query: Query) -> float:
    traits, weight = hit.indexed.pack.traits, 1.0
    if hit.number in traits.empty_pages:
        weight *= EMPTY
    elif hit.number in traits.link_lists:
        weight *= LINK_LIST
    if hit.number in traits.past_pages and not query.is_about_change:
        weight *= PAST
    if hit.number in traits.other_versions:
        weight *= FAVOURED if query.names_version(version_in(hit.info.url)) else OTHER_VERSION
    return weight


def weigh_sources(hits: Collection[Hit]) -> None:
    """A source with several good pages on a topic is more likely the one meant than a source with a single match."""
    scores: dict[Pack, dict[int, float]] = defaultdict(dict)  # By page. A page's versions count once.
    for hit in best_first(hits)[:SUPPORT_DEPTH]:
        pack = hit.indexed.pack
        if len(scores[pack]) < SUPPORTING_PAGES:
            scores[pack].setdefault(pack.traits.other_versions.get(hit.number, hit.number), hit.score)
    support = {pack: sum(own.values()) for pack, own in scores.items()}
    most = max(support.values(), default=0) or 1
    for hit in hits:
        hit.score *= 1 - SOURCE_SHARE * (1 - support.get(hit.indexed.pack, 0) / most)


def diversified(hits: list[Hit], limit: int) -> list[Hit]:
    """Keep one page from filling the list, whether several SDKs repeat it or a site keeps it for each version."""
    chosen: list[Hit] = []
    copies: list[Hit] = []
    pages: set[tuple[str, int]] = set()
    sources_by_title: dict[str, set[str]] = {}
    for hit in hits:
        if len(chosen) >= limit and hit.score <= chosen[limit - 1].score:
            break
        source_id = hit.indexed.source.id
        page = source_id, hit.indexed.pack.traits.other_versions.get(hit.number, hit.number)
        if page in pages:
            hit.is_other_version = True
            copies.append(hit)
            continue
        pages.add(page)
        sources = sources_by_title.setdefault(hit.info.title.casefold(), set())
        sources.add(source_id)
        hit.score *= REPEATED_TITLE ** ((len(sources) - 1) ** 2)
        insort(chosen, hit, key=lambda each: -each.score)
    return (chosen + copies)[:limit]
