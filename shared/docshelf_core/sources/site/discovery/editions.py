"""Finding the folders that hold another version or language of a site. Nothing here does I/O.

A name alone misleads: /api/v1/ may be the only reference there is, and /dev/ a guide for contributors. So a folder is
another edition where the crawl starts in its sibling, where its pages are also found elsewhere, or where it is at the
top and its name can mean nothing else.
"""

import re
from collections import defaultdict
from collections.abc import Collection

_NUMBERED = re.compile(
    r"(?:v|version-?)\d++(?:\.(?:\d++|x))*+(?:-?[a-z]++\d*+)?|\d++(?:\.(?:\d++|x))++(?:-?[a-z]++\d*+)?"
)
_CURRENT = ("stable", "current", "latest")
_UNRELEASED = ("main", "master", "dev", "devel", "develop", "next", "nightly", "canary", "beta", "unstable", "legacy")
_CLEAR_LANGUAGES = "en ar bg bn ca da de el es fa fi fr he hu ja ko nl pl pt ro ru sk sv th tr uk vi zh"
_LANGUAGE = re.compile(
    rf"(?:{'|'.join([*_CLEAR_LANGUAGES.split(), 'cs', 'hi', 'id', 'it', 'no'])})(?:[-_](?:[a-z]{{2}}|han[st]|\d{{3}}))?"
)
_ABOUT_RELEASES = re.compile(r"release|change|whats-?new|migrat|upgrad|news|blog")
_FEW_PAGES = 5


def other_editions(paths: Collection[str], start: str, *, is_final: bool) -> list[str]:
    """The folders to leave out, each ending in a slash. Paths start below the crawl's folder.

    Until `is_final`, a version that may be the only one is kept, so that its pages can tell.
    """
    inside: dict[tuple[str, str], set[str]] = defaultdict(set)  # The paths in each folder, by its parent and name.
    for path in paths:
        names = path.split("/")
        for depth, name in enumerate(names):
            if _kind(name):
                inside["".join(each + "/" for each in names[:depth]), name].add("/".join(names[depth + 1 :]))
    siblings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for parent, name in inside:
        if not _ABOUT_RELEASES.search(parent):
            siblings[parent, _kind(name)].append(name)

    others = []
    for (parent, _), names in siblings.items():
        started_in = next((name for name in names if f"{start}/".startswith(f"{parent}{name}/")), None)
        best = started_in or max(names, key=_rank)
        outside = len(paths) - sum(len(inside[parent, name]) for name in names)
        for name in set(names) - {started_in}:
            pages = inside[parent, name] - {""}
            in_best = inside[parent, best] if name != best else set()
            copies = sum(parent + page in paths or page in in_best for page in pages)
            if started_in or (pages and 2 * copies >= len(pages)):
                others.append(f"{parent}{name}/")
            elif _is_top(parent) and _is_clear(name):
                is_translation = _kind(name) == "language" and not name.startswith("en") and outside > 1
                is_minor = is_final and len(pages) < min(_FEW_PAGES, outside)
                if (name != best and _is_clear(best)) or is_translation or is_minor:
                    others.append(f"{parent}{name}/")
    outermost: list[str] = []
    for folder in sorted(others):
        if not (outermost and folder.startswith(outermost[-1])):
            outermost.append(folder)
    return outermost


def _kind(name: str) -> str:
    if len(name) > 20:
        return ""
    if name in _CURRENT or name in _UNRELEASED or _NUMBERED.fullmatch(name):
        return "version"
    return "language" if _LANGUAGE.fullmatch(name) else ""


def _is_clear(name: str) -> bool:
    if _kind(name) == "language":
        return len(name) > 2 or name in _CLEAR_LANGUAGES.split()
    return name not in _UNRELEASED


def _is_top(parent: str) -> bool:
    """A language's folder may hold the versions, and the other way round."""
    return all(_kind(name) or name == "docs" for name in parent.split("/")[:-1])


def _rank(name: str) -> tuple[int, list[int], str]:
    """The edition that a reader most likely wants ranks highest."""
    if name in _CURRENT:
        return 4 - _CURRENT.index(name), [], name
    if name.startswith("en"):
        return 2, [-len(name)], name
    return int(_is_clear(name)), [int(number) for number in re.findall(r"\d+", name)], name
