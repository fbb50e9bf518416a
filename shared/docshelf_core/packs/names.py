"""Finding entries by name, forgiving of case, separators and typos."""

import re
import string
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

_CANDIDATES = 120  # This is for each kind of match. Keys are kept shortest first, so these are the closest.
_SEPARATORS = (string.punctuation + " \t").encode()
_TYPOGRAPHY = re.compile("[\xa0\u2000-\u206f]")
_QUALIFIER = re.compile(r" \([^()\n]*\)$", re.MULTILINE)  # As in "draggable (attribute)".
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_COMPONENT_ENDS = (".", ":", ": ", "#", "/", "\\", "->", ". ")


class Fit(IntEnum):
    """How a name matches a query, best first."""

    EXACT = 0
    ANY_CASE = 1
    ANY_SEPARATORS = 2
    LAST_COMPONENT = 3
    LAST_WORDS = 4
    PREFIX = 5
    WORD_START = 6
    TYPO = 7
    ALL_WORDS = 8
    INSIDE = 9
    PATH = 10
    ABBREVIATION = 11


class NameMatch(NamedTuple):
    """One name that fits a query. Better matches sort first."""

    fit: Fit
    flaws: tuple[int, ...]  # They decide the order among matches of one fit.
    entry: int


def _squash(text: str) -> bytes:
    """Lower case without separators, so that every way to join the same words gives one key."""
    return _TYPOGRAPHY.sub("", text).lower().encode(errors="replace").translate(None, _SEPARATORS)


def _bare(name: str) -> str:
    return name.replace("()", "")


def _word_starts(name: str) -> list[bytes]:
    """A name's key from each of its words on."""
    return [_squash(name[word.start() :]) for word in _WORD.finditer(name)]


class _Lines:
    """Many short keys in one string, which is searched at the speed of `bytes.find`."""

    def __init__(self, text: bytes) -> None:
        self.text = b"\n" + text + b"\n"
        self.keys = text.split(b"\n")
        self._starts = list(accumulate((len(key) + 1 for key in self.keys), initial=0))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def holding(self, part: bytes) -> Iterator[int]:
        offset = self.text.find(part)
        while offset >= 0 and (line := self.line_at(offset if part[:1] == b"\n" else offset - 1)) < len(self.keys):
            yield line
            offset = self.text.find(part, self._starts[line + 1])

    def near(self, part: bytes) -> set[int]:
        """The shortest keys that end with a part, start with it, or just hold it."""
        forms = (part + b"\n", b"\n" + part, part) if part else ()
        return {line for form in forms for line in islice(self.holding(form), _CANDIDATES)}


class NameIndex:
    """Each method is a stage: a caller goes on to the next only while it has no good match."""

    def __init__(self, names: Sequence[str], paths: Callable[[], Sequence[str]]) -> None:
        """There is at least one name, and none holds a line break. `paths` gives each one's path, if that is needed."""
        lengths = list(map(len, _squash("\n".join(names)).split(b"\n")))
        self._entries = sorted(range(len(names)), key=lengths.__getitem__)
        self._names = [names[entry] for entry in self._entries]
        self._paths = paths
        self._text = "\n".join(self._names)
        self._keys = _Lines(_squash(self._text))

    def literal(self, query: str) -> list[NameMatch]:
        key, bare = _squash(query), _bare(query) or query
        lines = self._keys.near(key)
        if not key or len(lines) >= _CANDIDATES:  # Only their signs tell operator+= from operator-=.
            lines |= self._spellings.near(bare.lower().encode(errors="replace"))
        return self._matches((line, *_literal_fit(self._names[line], query, bare, key)) for line in lines)

    def forgiving(self, query: str) -> list[NameMatch]:
        return [*self._misspelt(query), *self._reordered(query)]

    def guesses(self, query: str) -> list[NameMatch]:
        """Paths that hold the query, and names that it abbreviates."""
        key = _squash(query)
        if " " in query or len(key) < 3:
            return []
        paths = _Lines("\n".join(self._paths()).lower().encode())
        holders = islice(paths.holding(query.lower().encode(errors="replace")), _CANDIDATES)
        letters = [re.escape(bytes([letter])) for letter in key]
        pattern = re.compile(letters[0] + b"".join(b"[^%b\\n]{0,4}+%b" % (each, each) for each in letters[1:]))
        spread = {self._keys.line_at(hit.start()) for hit in islice(pattern.finditer(self._keys.text), _CANDIDATES)}
        return [NameMatch(Fit.PATH, (len(paths.keys[entry]),), entry) for entry in holders] + self._matches(
            (line, Fit.ABBREVIATION, ()) for line in spread if any(map(pattern.match, _word_starts(self._names[line])))
        )

    @cached_property
    def _spellings(self) -> _Lines:
        return _Lines(self._text.lower().encode())

    @cached_property
    def _unqualified(self) -> list[bytes]:
        return _squash(_QUALIFIER.sub("", self._text)).split(b"\n")

    def _matches(self, found: Iterable[tuple[int, Fit, tuple[int, ...]]]) -> list[NameMatch]:
        return [NameMatch(fit, (*flaws, len(self._names[line])), self._entries[line]) for line, fit, flaws in found]

    def _misspelt(self, query: str) -> list[NameMatch]:
        key = _squash(query)
        if len(key) < 3:
            return []
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        def close(keys: list[bytes], first: int, edits: int) -> list[tuple[int, int]]:
            near = extract(key, keys, scorer=OSA.distance, score_cutoff=edits, limit=_CANDIDATES)
            return [(first + position, distance) for _, distance, position in near]

        allowed, keys = 1 if len(key) < 9 else 2, self._keys.keys
        first, end = bisect_left(keys, len(key) - allowed, key=len), bisect_right(keys, len(key) + allowed, key=len)
        found = {line: (edits, 0) for line, edits in close(keys[first:end], first, allowed)}
        if len(key) > 3 and (1, 0) not in found.values():
            # A dropped or added letter shifts where the ending starts, which costs one more edit here.
            size = -len(key)
            for line, _ in close([name[size:] for name in self._unqualified[first:]], first, allowed + 1):
                endings = _word_starts(_QUALIFIER.sub("", self._names[line]))
                edits = min((OSA.distance(key, ending) for ending in endings), default=allowed + 1)
                if edits <= allowed:
                    found[line] = min(found.get(line, (edits, 1)), (edits, 1))
        written = _bare(query)  # Letter case and separators decide between equal matches.
        return self._matches(
            (line, Fit.TYPO, (edits, part, OSA.distance(written, _bare(self._names[line])[-len(written) * part :])))
            for line, (edits, part) in found.items()
        )

    def _reordered(self, query: str) -> list[NameMatch]:
        """Names with every word of the query, in any order: `push vec` finds `std::vec::Vec::push`."""
        words = list(dict.fromkeys(filter(None, map(_squash, re.findall(r"[^\W_]+", query)))))
        if len(words) < 2:
            return []
        holders = self._keys.holding(min(words, key=self._keys.text.count))
        with_all = (line for line in holders if all(word in self._keys.keys[line] for word in words))
        found = []
        for line in islice(with_all, _CANDIDATES):
            starts = _word_starts(self._names[line])
            if all(any(start.startswith(word) for start in starts) for word in words):
                found.append((line, Fit.ALL_WORDS, (int(not self._keys.keys[line].endswith(tuple(words))),)))
        return self._matches(found)


def _literal_fit(name: str, query: str, bare_query: str, key: bytes) -> tuple[Fit, tuple[int, ...]]:
    bare, wanted = _bare(name), bare_query.lower()
    if name == query or bare == bare_query:
        return Fit.EXACT, (name != query,)
    if bare.lower() == wanted:
        return Fit.ANY_CASE, (name.lower() != query.lower(),)
    head = _QUALIFIER.sub("", bare) if bare.endswith(")") else bare
    lowered = head.lower()
    if lowered == wanted:
        return Fit.ANY_CASE, (2, head != bare_query)
    if key and key in (_squash(name), head_key := _squash(head)):
        other_words = re.findall(r"[^\W_]+", bare.lower()) != re.findall(r"[^\W_]+", wanted)
        return Fit.ANY_SEPARATORS, (other_words, _WORD.findall(bare) != _WORD.findall(bare_query))
    if lowered.endswith(wanted) and lowered[: -len(wanted)].endswith(_COMPONENT_ENDS):
        return Fit.LAST_COMPONENT, (not head.endswith(bare_query),)
    if not key:
        return (Fit.PREFIX if lowered.startswith(wanted) else Fit.WORD_START), ()
    if head_key.endswith(key) and key in _word_starts(head):
        return Fit.LAST_WORDS, (not lowered.endswith(wanted),)
    if _squash(name).startswith(key):
        return Fit.PREFIX, ()
    at_word = any(start.startswith(key) for start in _word_starts(name))
    return (Fit.WORD_START if at_word else Fit.INSIDE), ()


def search_names(indexes: Sequence[NameIndex], query: str) -> list[tuple[NameMatch, int]]:
    """Matches, best first, each with the position of its index."""
    query = " ".join(query.split())
    stages = ((NameIndex.literal, Fit.LAST_WORDS), (NameIndex.forgiving, Fit.INSIDE), (NameIndex.guesses, Fit.PATH))
    found: list[tuple[NameMatch, int]] = []
    for stage, good_enough in stages:
        found += [(match, position) for position, index in enumerate(indexes) for match in stage(index, query)]
        if any(match.fit <= good_enough for match, _ in found):
            break
    best: dict[tuple[int, int], tuple[NameMatch, int]] = {}
    for match, position in sorted(found):
        best.setdefault((position, match.entry), (match, position))
    return list(best.values())
