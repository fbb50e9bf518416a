"""Where a query names a source. The names are its id, product names and aliases, and the title of its docs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from docshelf_core.search.english import STOP_WORDS, is_english
from docshelf_core.sources.base import Source

_LONGEST_NAME = 5  # In words.
_START = 2  # In letters. No key is shorter.
_TOKEN = re.compile(r"(?<![\w/\\.-])@?\w[\w+#]*+(?:(?:[./@-]|:(?=[\w@])|::)@?\w[\w+#]*+)*+")
_NOT_IN_KEY = re.compile(r"[^\w+#]|_")
_VERSION_SUFFIX = re.compile(r"(?<=\w)[@~].*")
_TITLE_END = re.compile(r" [-–—|·] |[:(,]| v?\d")
_ABOUT_DOCS = r"api|apis|developers?|doc|docs|documentation|guides?|manual|notes|official|reference|sdk|site|the|user"
_DOCS_WORDS = re.compile(rf"(?i)^(?:(?:{_ABOUT_DOCS})(?:\s+|$))+|(?:\s+(?:{_ABOUT_DOCS}))+$")
_LEAD_IN = re.compile(r"(?i)\b(?:in|on|for|with|using|from|vs\.?|versus) (?:the )?$")
_CLAUSE_END = re.compile(r"(?i)\s*(?:$|[,.?!:;)]|v?\d|(?:sdk|api|docs|documentation|library|package)\b)")
_BETWEEN_NAMES = re.compile(r"(?i)\s*(?:[,/+&]|and|or|vs\.?|versus|with)?\s*")
_PREFIX_END = re.compile(r"\.|::|(?<=\w)/")
_PLATFORMS = """
android aws bash cpp c++ c# css dart docker flutter html http https ios java javascript js json kotlin linux macos node
nodejs npm php python ruby sql ts typescript xml yaml
"""
_PLATFORM_WORDS = frozenset(_PLATFORMS.split())


class Mention(NamedTuple):
    """A place in a query that has the name of some sources."""

    start: int
    end: int
    sources: Sequence[Source]
    is_everyday: bool  # The name is also an English word or a platform, so it may mean something else.
    is_platform: bool
    is_set_apart: bool  # It stands where a name would: first, after "in" or "with", or beside another name.
    is_label: bool  # It starts the query, and a colon follows.
    is_prefix: bool  # It starts an identifier, as in `httpx.Client`.


class NameTable(NamedTuple):
    """Sources by the key of each of their names."""

    sources: dict[str, list[Source]]
    starts: set[str]  # The first letters of those keys, by which most words are seen at once to be no name.


@lru_cache(8)
def name_table(sources: tuple[Source, ...], titles: tuple[str, ...] = ()) -> NameTable:
    """`titles` are those of the sources' packs, once they are open."""
    table: dict[str, list[Source]] = defaultdict(list)
    for source, title in zip(sources, titles or [""] * len(sources), strict=True):
        for key in {_key(name) for name in _names(source, title)}:
            if len(key) > 1 and not key.isdigit():
                table[key].append(source)
    return NameTable(dict(table), {key[:length] for key in table for length in range(_START + 1)})


def _names(source: Source, title: str) -> Iterator[str]:
    configuration = source.configuration
    yield from source.product_names
    if configuration:
        yield from configuration.aliases
    for identifier in (source.id, configuration.package if configuration else ""):
        unversioned = _VERSION_SUFFIX.sub("", identifier)
        yield unversioned
        yield _DOCS_WORDS.sub("", unversioned.rpartition(":")[2].replace("-", " "))
    for words in (source.name, title):
        yield _DOCS_WORDS.sub("", _TITLE_END.split(words)[0].strip())


def _key(name: str) -> str:
    """The same for every way to write a name, such as "Next.js" and "nextjs"."""
    return _NOT_IN_KEY.sub("", name.lower())


@lru_cache(8)
def _tokens(text: str) -> tuple[list[re.Match[str]], list[str]]:
    """A query's words and their keys. A search looks for names both before and after it opens its sources."""
    tokens = list(_TOKEN.finditer(text))
    return tokens, [_key(_VERSION_SUFFIX.sub("", token[0])) for token in tokens]


def mentions_in(text: str, table: NameTable) -> list[Mention]:
    """In order. Where names overlap, the longest counts."""
    tokens, keys = _tokens(text)
    mentions: list[Mention] = []
    for first, token in enumerate(tokens):
        if mentions and token.start() < mentions[-1].end:
            continue
        if keys[first][:_START] not in table.starts:
            continue
        for last in reversed(range(first, min(first + _LONGEST_NAME, len(tokens)))):
            sources = table.sources.get("".join(keys[first : last + 1]))
            if sources and (first == last or not {keys[first], keys[last]} & STOP_WORDS):
                mentions.append(_mention(text, token.start(), tokens[last].end(), sources, mentions))
                break
        else:
            prefix = _PREFIX_END.split(token[0])[0]
            if prefix != token[0] and _key(prefix) in table.sources:
                mention = _mention(
                    text, token.start(), token.start() + len(prefix), table.sources[_key(prefix)], mentions
                )
                mentions.append(mention._replace(is_prefix=True))
    return [mention for mention in mentions if not _DOCS_WORDS.fullmatch(text[mention.start : mention.end])]


def _mention(text: str, start: int, end: int, sources: list[Source], earlier: list[Mention]) -> Mention:
    word = text[start:end].lower()
    is_platform = word in _PLATFORM_WORDS
    is_first = not text[:start].strip(" \n`*[(")
    follows_name = bool(earlier and earlier[-1].is_set_apart and _BETWEEN_NAMES.fullmatch(text, earlier[-1].end, start))
    ends_clause = bool(_LEAD_IN.search(text, max(0, start - 16), start) and _CLAUSE_END.match(text, end))
    return Mention(
        start,
        end,
        sources,
        is_everyday=is_platform or is_english(word),
        is_platform=is_platform,
        is_set_apart=is_first or follows_name or ends_clause,
        is_label=is_first and text.startswith(": ", end),
        is_prefix=False,
    )
