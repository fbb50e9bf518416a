"""Telling a real change from an outage that answers 200. Each function compares a stored text with a new one.

It returns why the new text is believed only once it has lasted, or nothing. It raises if it is never to be believed.
"""

import re

from docshelf_core.errors import SourceError, one_line
from docshelf_core.formats.markdown.anchor_table import split_anchor_table
from docshelf_core.sources.site.converted import ConvertedPage
from docshelf_core.sources.site.decoding import ANSWERED, EmptyPage, title_of

_FEW = 8  # Losing no more lines or links than this is an ordinary edit.
_NOTICE_CHARACTERS = 600
_NOTICE = re.compile(
    r"maintenance|rate.?limit|too many requests|unavailable|try again|(?:be|come|check) back|back (?:soon|shortly)"
    r"|went wrong|bad gateway|server error|access denied|(?:sign|log).?in\b|captcha|are (?:a )?human",
    re.IGNORECASE,
)
_STRUCTURE = re.compile(r"^#{1,6} |^[=~-]{3,}+$|\]\(|https?://", re.MULTILINE)
_ITEM = re.compile(r"\]\(|^[^\n]{0,200}?(?:https?://|/\S+\.mdx?\b)", re.MULTILINE)


def listing_loss(url: str, old: str, new: str) -> str:
    """For an index, a full text or a sitemap."""
    if len(new) < _NOTICE_CHARACTERS:
        lost_its_items = _ITEM.search(old) and not _ITEM.search(new) and len(new) < len(old)
        lost_its_form = _STRUCTURE.search(old) and not _STRUCTURE.search(new)
        if lost_its_items or lost_its_form or _became_a_notice(old, new):
            raise SourceError(f'{one_line(url, 300)} now holds only "{one_line(new, 60)}"', "unreachable", ANSWERED)
    if _has_collapsed(old.count("\n"), new.count("\n")):
        return "has lost most of its text"
    return ""


def page_loss(url: str, old_text: str, new_text: str) -> str:
    old, new = ConvertedPage.from_text(old_text), ConvertedPage.from_text(new_text)
    if old.markdown and not new.markdown:
        raise EmptyPage(url)
    if old.subpages and not new.subpages:
        raise SourceError(f"{one_line(url, 300)} is no longer the document that it was", "unreachable", ANSWERED)
    if _has_collapsed(len(old.subpages), len(new.subpages)):
        return "has lost most of its text"
    before, after = split_anchor_table(old.markdown)[0], split_anchor_table(new.markdown)[0]
    if len(after) >= _NOTICE_CHARACTERS or title_of(before) == title_of(after) != "":
        return ""
    lost_its_title = title_of(before) and not title_of(after)
    has_collapsed = len(before) > max(_NOTICE_CHARACTERS, 3 * len(after)) or _has_collapsed(
        len(old.links), len(new.links)
    )
    if lost_its_title or has_collapsed or _became_a_notice(before, after):
        return f'now holds only "{one_line(after, 60)}"'
    return ""


def _has_collapsed(before: int, after: int) -> bool:
    return before - after > _FEW and 3 * after < before


def _became_a_notice(old: str, new: str) -> bool:
    """It speaks of an outage, as the old text did not, and has kept none of that text's lines."""
    notice = _NOTICE.search(new)
    if not notice or notice[0].lower() in old.lower():
        return False
    return not any(line in old for line in new.split("\n") if line.strip())
