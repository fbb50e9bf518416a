"""Text as index terms: word stems, identifiers whole and in parts, versions whole, and CJK bigrams."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W{_CJK}]|[\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e])"  # Some scripts spell with marks.
_PART = re.compile(r"[A-Z]+(?![a-z]{2})|[A-Z]?[^\W_A-Z\d]+|\d+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*(?: \"[^\"\n]{0,200}\")?\)")
_MARKUP = re.compile(r"</?(?:a|br|div|img|li|p|span|td|th|tr|ul)\b[^<>\n]{0,300}>|</[A-Z]\w{0,40}>")
_LONGEST = 80
_LANGUAGE_OF_SCRIPT = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "TAMIL": "tamil"}
_SIGN = r"[!#$%&*+\-./:<=>?@\\^|~]"
SIGNS = re.compile(rf"{_SIGN}{{1,4}}")
_OPERATOR = re.compile(rf"{_SIGN}{{2,}}")
_INLINE_CODE = re.compile(r"(?<!`)`([^`\n]{1,80})`")
_CHARACTER_WORD = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]|(?<![\uac00-\ud7af])[\uac00-\ud7af]")


class Unit(NamedTuple):
    """One thing that a writer named: a word, an identifier, a pair of dotted names or a version."""

    spelling: str  # In lower case.
    term: str
    parts: tuple[str, ...] = ()  # The stems of an identifier's words.
    is_code: bool = False


@cache
def _unit_pattern(is_ascii: bool) -> re.Pattern[str]:
    """Most text is ASCII, where plain classes compile and match several times faster."""
    cjk, letter = ("(?!)", r"\w") if is_ascii else (f"[{_CJK}]+", _LETTER)
    return re.compile(
        rf"(?P<cjk>{cjk})|[vV]?(?P<version>\d+(?:\.\d+)+)|(?P<flag>(?<![\w-])--[a-z][a-z0-9-]*)"
        rf"|(?P<name>[A-Za-z](?:\+\+|#)|{letter}+(?:(?:\.|::){letter}+)*)"
    )


@cache
def stemmer(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).filter(Filter.stemmer(language)).build()


def stem(word: str) -> str:
    """The stem of a word in lower case. Its script chooses the language, and the Latin one is taken for English."""
    if word.isascii():
        return stemmer("english").analyze(word)[0]
    script = unicodedata.name(word[0], "").partition(" ")[0]
    return stemmer(_LANGUAGE_OF_SCRIPT.get(script, "english")).analyze(word)[0]


def units(text: str) -> list[Unit]:
    found: list[Unit] = []
    for match in _unit_pattern(text.isascii()).finditer(unicodedata.normalize("NFKC", text)):
        kind = match.lastgroup or ""
        written = match[kind]
        if kind == "cjk":
            pairs = [first + second for first, second in pairwise(written)]
            found += [Unit(pair, pair) for pair in pairs or [written]]
        elif kind == "version":
            minor = ".".join(written.split(".")[:2])
            found.append(Unit(written, written, () if minor == written else (minor,), is_code=True))
        elif kind == "flag":
            found += [Unit(written, written, is_code=True), *(_word(word) for word in written.split("-") if word)]
        elif written.isalnum():
            found.append(_word(written))
        else:
            names = [each for each in written.replace("::", ".").split(".") if each.strip("_")]
            found += map(_word, names)
            found += [Unit(pair, pair, is_code=True) for pair in (f"{a}.{b}".lower() for a, b in pairwise(names))]
    return [unit for unit in found if len(unit.term) <= _LONGEST]


@lru_cache(16384)
def _word(word: str) -> Unit:
    spelling = word.lower()
    plain = word.isalpha() and (word[1:] == spelling[1:] or word.isupper())
    parts = () if plain or not word.isascii() else _PART.findall(word)
    if len(parts) < 2:
        return Unit(spelling, stem(spelling.strip("_")))
    whole = stem(spelling.replace("_", ""))  # This lets max_size find maxSize.
    is_code = "_" in word or word[1:] != spelling[1:]
    return Unit(spelling, whole, tuple(stem(part.lower()) for part in parts if len(part) > 1), is_code)


def identifier_words(identifier: str) -> list[str]:
    """The words of a name such as `maxSize` or `max_size`, in lower case."""
    return [part.lower() for part in _PART.findall(identifier)]


def short_terms(markdown: str, code: str) -> str:
    """Terms that are too short to keep their place in a phrase: operators in code, and words of one CJK character.

    An operator counts each time that the prose quotes it, and once for all the code blocks.
    """
    found = list(dict.fromkeys(_OPERATOR.findall(code)))
    for quoted in _INLINE_CODE.findall(markdown):
        if not quoted.isidentifier():
            found += [quoted] if SIGNS.fullmatch(quoted) else _OPERATOR.findall(quoted)
    if not markdown.isascii():
        found += dict.fromkeys(_CHARACTER_WORD.findall(markdown))
    return " ".join(term for term in found if len(term) <= 4 and term != "//")


def without_link_targets(markdown: str) -> str:
    return _LINK_TARGET.sub("]", markdown) if "](" in markdown else markdown


def without_markup(markdown: str) -> str:
    """The words that a reader sees."""
    text = without_link_targets(markdown).replace("\\_", "_")
    return _MARKUP.sub(" ", text) if "<" in text else text


class Vocabulary(dict[str, str]):
    """Turns a source's text into terms, analysing each distinct token once, and collects its spellings."""

    _REMEMBERED = 300_000

    def __init__(self) -> None:
        self.spellings: set[str] = set()

    def __missing__(self, token: str) -> str:
        if len(self) > self._REMEMBERED:
            self.clear()
        terms = []
        for unit in units(token):
            terms += [unit.term, *unit.parts]
            if unit.spelling.replace("_", "").isalpha() and len(unit.spelling) > 2:
                self.spellings.add(unit.spelling)
        self[token] = joined = " ".join(terms)
        return joined

    def terms(self, markdown: str) -> str:
        return " ".join(map(self.__getitem__, without_markup(markdown).split()))
