"""The one version type: Python's versions (PEP 440), semantic versions, and the loose ones of docsets and headings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import packaging.version

_LONGEST = 200
_ABOVE_ANY = 10**30
_PREFIX = re.compile(r"(?:version |[v^~=@ ])*+", re.IGNORECASE)
_NUMBERS = r"(?P<numbers>[0-9]++(?:\.[0-9]++)*+)"
_SERIES = re.compile(rf"{_NUMBERS}(?:\.[x*])++", re.IGNORECASE)
_SEMANTIC = re.compile(rf"{_NUMBERS}(?:-(?P<labels>[\w.-]++))?(?:\+[\w.-]++)?", re.ASCII)
_SPACED_STAGE = re.compile(r" (?=[a-z])|(?<=[a-z]) ")
_STAGES = {"a": "alpha", "b": "beta", "rc": "rc"}
_DEVELOPMENT, _PRERELEASE, _FINAL = range(3)

_Label = tuple[bool, int, str]  # Numbers sort before words, as semantic versioning says.


@dataclass(frozen=True, order=True)
class Version:
    """A version that sorts and compares by meaning, so 3.1 equals 3.1.0. `str()` gives it as it was written."""

    _epoch: int
    _release: tuple[int, ...]  # It has no trailing zeros.
    _phase: int = _FINAL
    _labels: tuple[_Label, ...] = ()
    _post: int = -1
    _dev: int = _ABOVE_ANY
    _local: str = ""
    text: str = field(default="", compare=False)
    numbers: tuple[int, ...] = field(default=(), compare=False)  # They are as written, such as (3, 1, 0).

    def __str__(self) -> str:
        return self.text

    @property
    def is_prerelease(self) -> bool:
        return self._phase != _FINAL or self._dev != _ABOVE_ANY

    @property
    def is_series(self) -> bool:
        """Whether it stands for the last release of a series, as "1.x" does."""
        return self._release[-1:] == (_ABOVE_ANY,)

    def covers(self, other: "Version") -> bool:
        """Whether it is that version, or a series that has it."""
        if not self.is_series:
            return self == other
        padded = other._release + (0,) * len(self.numbers)
        return padded[: len(self.numbers)] == self.numbers

    def after_series(self) -> Self:
        """A point after every release that starts with these numbers, which is where a guide to leaving them sorts."""
        return replace(self, _release=(*self.numbers, _ABOVE_ANY + 1), text=f"after {self.text}")


def parse_version(text: str, *, semantic: bool = False) -> Version | None:
    """None if the text is no version. A leading `v`, `^` or `=` is ignored, and "1.x" is a series.

    Python's rules come first. They differ from npm's in reading `1.0.0-1` as later than `1.0.0`: `semantic` turns
    them off.
    """
    if len(text) > _LONGEST:
        return None
    text = _PREFIX.sub("", text.strip(), count=1)
    if series := _SERIES.fullmatch(text):
        numbers = _numbers(series)
        return Version(0, (*numbers, _ABOVE_ANY), text=text, numbers=numbers)
    if semantic:
        return _semantic_version(text, text)
    joined = _SPACED_STAGE.sub("-", text.lower())  # Headings write "2.0 Beta 1".
    return _python_version(joined, text) or _semantic_version(joined, text)


def nearest_versions(wanted: Version, known: Iterable[Version], count: int = 6) -> list[Version]:
    """The known versions on either side of one, in order. Prereleases count only if it is one, or nothing else is."""
    ordered = sorted(set(known))
    if not wanted.is_prerelease:
        ordered = [version for version in ordered if not version.is_prerelease] or ordered
    position = sum(version < wanted for version in ordered)
    start = max(0, min(position - count // 2, len(ordered) - count))
    return ordered[start : start + count]


def _python_version(normalized: str, text: str) -> Version | None:
    try:
        parsed = packaging.version.Version(normalized)
    except packaging.version.InvalidVersion:
        return None
    phase = _FINAL
    labels: tuple[_Label, ...] = ()
    if parsed.pre:
        phase, labels = _PRERELEASE, (_label(_STAGES[parsed.pre[0]]), _label(str(parsed.pre[1])))
    elif parsed.dev is not None and parsed.post is None:
        phase = _DEVELOPMENT
    post = -1 if parsed.post is None else parsed.post
    dev = _ABOVE_ANY if parsed.dev is None else parsed.dev
    release = _without_trailing_zeros(parsed.release)
    return Version(parsed.epoch, release, phase, labels, post, dev, parsed.local or "", text, parsed.release)


def _semantic_version(normalized: str, text: str) -> Version | None:
    match = _SEMANTIC.fullmatch(normalized)
    if not match:
        return None
    numbers = _numbers(match)
    final = Version(0, _without_trailing_zeros(numbers), text=text, numbers=numbers)
    if not match["labels"]:
        return final
    return replace(final, _phase=_PRERELEASE, _labels=tuple(map(_label, match["labels"].split("."))))


def _numbers(match: re.Match[str]) -> tuple[int, ...]:
    return tuple(map(int, match["numbers"].split(".")))


def _label(text: str) -> _Label:
    if text.isdecimal():
        return False, int(text), ""
    return True, 0, text


def _without_trailing_zeros(numbers: tuple[int, ...]) -> tuple[int, ...]:
    while numbers and numbers[-1] == 0:
        numbers = numbers[:-1]
    return numbers
