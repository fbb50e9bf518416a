"""Kinds of page that match many queries and answer few."""

import re
from collections import defaultdict
from collections.abc import Mapping

from docshelf_core.sources.base import Page, PageInfo

_ABOUT_CHANGE = r"change-?log|release[ _-]?notes?|releases|migrat\w+|upgrad\w+|what'?s[ _-]?new|legacy|deprecat\w+"
_PAST = re.compile(rf"(?<![a-z])(?:{_ABOUT_CHANGE})(?![a-z])", re.IGNORECASE)
_ASKS_ABOUT_CHANGE = re.compile(
    rf"\b(?:{_ABOUT_CHANGE}|replace[ds]|replacement|renamed|removed|changed|changes|breaking|versions?|v?\d+\.\d+)\b",
    re.IGNORECASE,
)
_LINK_LINE = re.compile(r"^(?:#+ | *[-*+] | *\d+\. )?[*_]{0,2}\[[^\n]*\]\(", re.MULTILINE)
_TEXT_LINE = re.compile(r"^[^#\n]", re.MULTILINE)
_VERSION_FOLDER = re.compile(
    r"(?<=/)(?:(?:version|release)[-_]?|v)?(?P<number>\d{1,4}(?:\.(?:\d{1,4}|x)){0,3})/"
    r"|(?<=/)(?:(?P<current>latest|stable|current)|next|dev|nightly|canary|main|master)/"
    r"|(?<=/)(?P<container>(?:versioned[-_])?docs|versions|archive)/",
    re.IGNORECASE,
)


def is_link_list(page: Page) -> bool:
    """A page that is mostly links to others, with at most a sentence on each."""
    text = page.document.text
    if page.document.fences or text.count("](") * 600 < len(text):
        return False
    links = len(_LINK_LINE.findall(text))
    return links >= 2 and links * 2.5 >= sum(bool(line.strip()) for line in text.split("\n"))


def is_empty(page: Page) -> bool:
    """A page that has no text, or only its title."""
    return len(page.document.headings) < 2 and not _TEXT_LINE.search(page.document.text)


def is_past(page: Page) -> bool:
    """A changelog, a migration guide or a page about what is deprecated."""
    return bool(_PAST.search(f"{page.info.title} {page.info.path}"))


def asks_about_change(query: str) -> bool:
    return bool(_ASKS_ABOUT_CHANGE.search(query))


def version_in(url: str) -> str:
    """The version number that a folder in an address gives, such as "2.0" for `version-2.0/`."""
    return next((folder["number"] for folder in _VERSION_FOLDER.finditer(url) if folder["number"]), "")


def other_versions(pages: Mapping[int, PageInfo]) -> dict[int, int]:
    """For each copy of a page that is kept for another version, the number of the current page.

    Copies have one title, and addresses that differ only in the folders that name a version.
    """
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number, info in pages.items():
        groups[_VERSION_FOLDER.sub("", info.url), info.title].append(number)
    copies: dict[int, int] = {}
    for numbers in groups.values():
        if len(numbers) > 1:
            current = max(numbers, key=lambda number: _recency(pages[number].url))
            copies |= {number: current for number in numbers if number != current}
    return copies


def _recency(url: str) -> tuple[int, list[int]]:
    """An address with no version, or with "latest", comes before the highest number, and that before a preview."""
    folders = [folder for folder in _VERSION_FOLDER.finditer(url) if not folder["container"]]
    if not folders or folders[-1]["current"]:
        return 2, []
    if not folders[-1]["number"]:
        return 0, []
    return 1, [int(digits) for digits in re.findall(r"\d+", folders[-1]["number"])]
