"""Kinds of page that match many queries and answer few."""

import re

from docshelf_core.sources.base import Page

_ABOUT_CHANGE = r"change-?log|release[ _-]?notes?|releases|migrat\w+|upgrad\w+|what'?s[ _-]?new|legacy|deprecat\w+"
_PAST = re.compile(rf"(?<![a-z])(?:{_ABOUT_CHANGE})(?![a-z])", re.IGNORECASE)
_ASKS_ABOUT_CHANGE = re.compile(
    rf"\b(?:{_ABOUT_CHANGE}|replace[ds]|replacement|renamed|removed|changed|changes|breaking|versions?|v?\d+\.\d+)\b",
    re.IGNORECASE,
)
_LINK_LINE = re.compile(r"^(?:#+ | *[-*+] | *\d+\. )?[*_]{0,2}\[[^\n]*\]\(", re.MULTILINE)


def is_signpost(page: Page) -> bool:
    """A page that is mostly links to others, with at most a sentence on each."""
    text = page.document.text
    if page.document.fences or text.count("](") * 600 < len(text):
        return False
    links = len(_LINK_LINE.findall(text))
    return links >= 2 and links * 2.5 >= sum(bool(line.strip()) for line in text.split("\n"))


def is_past(page: Page) -> bool:
    """A changelog, a migration guide or a page kept for an old version."""
    return bool(_PAST.search(f"{page.info.title} {page.info.path}"))


def asks_about_change(query: str) -> bool:
    return bool(_ASKS_ABOUT_CHANGE.search(query))
