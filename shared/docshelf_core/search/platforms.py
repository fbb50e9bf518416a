"""Platform words in a query. Each source's configuration says which words name it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.query import STOP_WORDS, content_words
from docshelf_core.sources.base import Source

_PRODUCT_WORDS = r"(?:\s+(?:sdks?|apis?))"
_LEAD_IN = re.compile(r"(?i)(?:\b(?:in|on|for|with|using|from|vs\.?|and|or) )?(?:\b(?:the|an?) )?$")
_LEFT_OVER = re.compile(r"\( *\)| +(?=[?.,] *$)|(?i:^ *(?:vs|and|or)\b)")


@dataclass
class Scope:
    topic: str  # the query without the words that name a platform
    named: list[str] = field(default_factory=list)  # ids of the sources that it names
    favoured: list[str] = field(default_factory=list)  # ids of those that an everyday word hints at
    companions: list[str] = field(default_factory=list)  # ids of those that share the topic with every platform
    unverified: list[tuple[str, str]] = field(default_factory=list)  # word and source id, where titles were missing


class _Patterns(NamedTuple):
    naming: re.Pattern[str]
    hinting: re.Pattern[str]
    sharing: re.Pattern[str]


@cache
def _patterns(platform_words: tuple[str, ...], everyday_words: tuple[str, ...], topics: tuple[str, ...]) -> _Patterns:
    def any_of(words: tuple[str, ...]) -> str:
        return "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True)) or "(?!)"

    def whole(pattern: str) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w.-])(?:{pattern})(?![\w+-]|\.\w)", re.IGNORECASE)

    naming = f"(?:{any_of(platform_words)}){_PRODUCT_WORDS}?|(?:{any_of(everyday_words)}){_PRODUCT_WORDS}"
    return _Patterns(whole(naming), whole(any_of(everyday_words)), whole(any_of(topics)))


def scope(query: str, sources: Sequence[Source], indexed_sources: Sequence[IndexedSource]) -> Scope:
    """What a query says about platforms. `volumes` are those of `sources` that could be opened."""
    found, lowered = Scope(query), query.lower()
    loaded = {indexed.source.id: indexed for indexed in indexed_sources}
    cuts: list[tuple[int, int]] = []
    for source in sources:
        config = source.configuration
        words = config.platform_words + config.everyday_words + config.shared_topics if config else ()
        if not config or not [word for word in words if word.lower() in lowered]:
            continue
        patterns = _patterns(config.platform_words, config.everyday_words, config.shared_topics)
        if patterns.sharing.search(query):
            found.companions.append(source.id)
        indexed = loaded.get(source.id)
        mentions = [match for match in patterns.naming.finditer(query) if not _names_feature(match, indexed)]
        if mentions:
            found.named.append(source.id)
            cuts += [match.span() for match in mentions]
            found.unverified += [(match[0], source.id) for match in mentions if indexed is None and _next_word(match)]
        elif patterns.hinting.search(query):
            found.favoured.append(source.id)
    topic = query
    for start, end in sorted(cuts, reverse=True):
        # In "rest api key" the product word also begins the topic.
        kept = re.search(_PRODUCT_WORDS + "$", query[start:end], re.IGNORECASE) if found.companions else None
        topic = (topic[:start] + kept[0] if kept else _LEAD_IN.sub("", topic[:start]) + " ") + topic[end:]
    if cuts and any(word.spelling not in STOP_WORDS for word in content_words(topic)):
        found.topic = " ".join(_LEFT_OVER.sub("", topic).split())
    return found


def _next_word(match: re.Match[str]) -> str:
    following = re.match(r" +(\w+)", match.string[match.end() :])
    return following[1].lower() if following and following[1].lower() not in STOP_WORDS else ""


def _names_feature(match: re.Match[str], indexed: IndexedSource | None) -> bool:
    """A platform word and the next one are a feature's name when a page's title has them together."""
    if indexed is None or not (following := _next_word(match)):
        return False
    name = f" {match[0].lower()} {following} "
    return any(name in f" {page.title.lower()} " for page in indexed.pack.pages)
