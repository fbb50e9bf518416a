"""Telling a real change from an outage that answers 200, by comparing a stored text with a new one.

A loss is why the new text is believed only once it has lasted, or nothing. A text that is never to be believed raises.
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
_WORD = re.compile(r"\w+")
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
    if _has_shrunk_to_a_notice(before, after, lost_its_links=_has_collapsed(len(old.links), len(new.links))):
        return f'now holds only "{one_line(after, 60)}"'
    return ""


def is_stand_in(packed: str, fetched: str) -> bool:
    """Whether a page's own file is a notice in place of the page that the full text has."""
    if not _has_shrunk_to_a_notice(packed, fetched) or _shares_a_line(packed, fetched):
        return False
    # Some sites leave the title out of a page's own file. After an edit, that still has most of the old words.
    words = set(_WORD.findall(fetched.lower()))
    kept = words.intersection(_WORD.findall(packed.lower()))
    return 2 * len(kept) <= len(words) or bool(_NOTICE.search(fetched))


def _has_shrunk_to_a_notice(before: str, after: str, *, lost_its_links: bool = False) -> bool:
    if len(after) >= _NOTICE_CHARACTERS or title_of(before) == title_of(after) != "":
        return False
    lost_its_title = bool(title_of(before)) and not title_of(after)
    has_collapsed = len(before) > max(_NOTICE_CHARACTERS, 3 * len(after))
    return lost_its_title or lost_its_links or has_collapsed or _became_a_notice(before, after)


def _has_collapsed(before: int, after: int) -> bool:
    return before - after > _FEW and 3 * after < before


def _became_a_notice(old: str, new: str) -> bool:
    """It speaks of an outage, as the old text did not, and has kept none of that text's lines."""
    notice = _NOTICE.search(new)
    if not notice or notice[0].lower() in old.lower():
        return False
    return not _shares_a_line(old, new)


def _shares_a_line(old: str, new: str) -> bool:
    old_lines = {line.strip() for line in old.split("\n")}
    return any(line.strip() in old_lines for line in new.split("\n") if line.strip())
