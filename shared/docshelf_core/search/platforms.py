"""Platform words in a query. Each source's configuration says which words name it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from docshelf_core.packs.derived import per_pack
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.english import STOP_WORDS
from docshelf_core.sources.base import Source

_PRODUCT_WORDS = r"(?:\s+(?:sdks?|apis?))"
_LEAD_IN = re.compile(r"(?i)(?:\b(?:in|on|for|with|using|from|vs\.?|and|or) )?(?:\b(?:the|an?) )?$")
_LEFT_OVER = re.compile(r"\( *\)| +(?=[?.,] *$)|^[ ,:]+|(?i:^ *(?:vs|and|or)\b)")
_NEXT_WORD = re.compile(r" +(\w+)")

Cut = tuple[int, int]  # The start and end of words to leave out of a query.


@dataclass
class Platforms:
    """What a query says about platforms. Sources are given by id."""

    named: list[str] = field(default_factory=list)
    hinted: list[str] = field(default_factory=list)  # Only by an everyday word.
    companions: list[str] = field(default_factory=list)  # They share the query's topic with every platform.
    others: list[str] = field(default_factory=list)  # The platforms that a named one stands in for.
    cuts: list[Cut] = field(default_factory=list)
    unverified: list[tuple[str, str]] = field(default_factory=list)  # A word, and its source that did not load.


class _SourcePatterns(NamedTuple):
    source: Source
    words: list[str]  # A query that has none of these matches no pattern.
    naming: str
    hinting: str
    sharing: str


@lru_cache(8)
def _patterns(sources: tuple[Source, ...]) -> list[_SourcePatterns]:
    """For each source whose configuration has words for platforms."""

    def any_of(words: tuple[str, ...]) -> str:
        return "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True)) or "(?!)"

    def whole(pattern: str) -> str:
        return rf"(?i)(?<![\w./-])(?:{pattern})(?![\w+/-]|\.\w)"

    found = []
    for source in sources:
        config = source.configuration
        words = config.platform_words + config.everyday_words + config.shared_topics if config else ()
        if config and words:
            everyday = any_of(config.everyday_words)
            naming = f"(?:{any_of(config.platform_words)}){_PRODUCT_WORDS}?|(?:{everyday}){_PRODUCT_WORDS}"
            patterns = whole(naming), whole(everyday), whole(any_of(config.shared_topics))
            found.append(_SourcePatterns(source, [word.lower() for word in words], *patterns))
    return found


def platforms_in(query: str, sources: tuple[Source, ...], opened: Sequence[IndexedSource]) -> Platforms:
    """`opened` are those of the sources that could be loaded."""
    found, lowered = Platforms(), query.lower()
    mentions: list[re.Match[str]] = []
    for source, words, naming, hinting, sharing in _patterns(sources):
        if not any(word in lowered for word in words):
            continue
        if re.search(sharing, query):
            found.companions.append(source.id)
        pack = next((indexed.pack for indexed in opened if indexed.source.id == source.id), None)
        own = [match for match in re.finditer(naming, query) if not (pack and starts_title(query, match.span(), pack))]
        if own:
            found.named.append(source.id)
            mentions += own
        elif re.search(hinting, query):
            found.hinted.append(source.id)
        if pack is None:
            found.unverified += [(match[0], source.id) for match in own if _next_word(query, match.end())]
    for match in mentions:
        # In "rest api key" the product word also begins the shared topic.
        product = re.search(f"(?i){_PRODUCT_WORDS}$", match[0]) if found.companions else None
        found.cuts.append((match.start(), match.end() - (len(product[0]) if product else 0)))
    if found.named:
        kept = found.named + found.companions
        found.others = [each.source.id for each in _patterns(sources) if each.source.id not in kept]
    return found


def _next_word(query: str, position: int) -> str:
    following = _NEXT_WORD.match(query, position)
    word = following[1].lower() if following else ""
    return "" if word in STOP_WORDS else word


@per_pack
def _titles(pack: Pack) -> str:
    return "".join(f" {page.title} \n" for page in pack.pages).lower().replace("`", "")


def has_title_with(words: str, pack: Pack) -> bool:
    return f" {words.lower()} " in _titles(pack)


def starts_title(query: str, name: Cut, pack: Pack) -> bool:
    """Whether a name and the next word stand together in a page's title, and so name a feature or a command."""
    start, end = name
    following = _next_word(query, end)
    return bool(following) and has_title_with(f"{query[start:end]} {following}", pack)


def without(query: str, cuts: Sequence[Cut]) -> str:
    """A query without some names and the words that lead up to them. It stays whole if nothing else would be left."""
    if not cuts:
        return query
    parts, position = [], 0
    for start, end in sorted(cuts):
        parts.append(_LEAD_IN.sub("", query[position:start]))
        position = max(position, end)
    topic = re.sub(r"[ \t]+", " ", _LEFT_OVER.sub("", " ".join([*parts, query[position:]]))).strip()
    if any(word.strip(".,?!") not in STOP_WORDS for word in topic.lower().split()):
        return topic
    return query
