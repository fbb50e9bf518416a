"""The day on which a page says that it was last changed."""

import re
from collections.abc import Mapping
from datetime import date

from docshelf_core.formats.markdown.document import Document

_FIELDS = (
    *("lastupdated", "lastupdate", "lastupdate.date", "lastmodified", "lastmodifiedat", "lastmod"),
    *("updated", "updatedat", "dateupdated", "modified", "datemodified", "date"),
)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_LABELS = re.compile(
    r"last[ -](?:updated?|modified|edited)(?: on| at)?|\n[*_> ]{0,4}(?:updated|modified)(?: on|(?=[*_]{0,2}:))"
    r"|最終更新日?|最后更新(?:时间|于)?|最後更新(?:時間|於)?"
)
_GAP = re.compile(
    r"(?:[\s:：*_|`]|<[^<>]{0,200}>|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b,?){0,40}+"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_SPELLINGS = tuple(
    re.compile(pattern + r"(?!\d)")
    for pattern in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d{1,2}) ?[-/.月] ?(?P<day>\d{1,2})",
        rf"(?P<month>[a-z]{{3,9}})\.?\s+{_DAY},?\s+(?P<year>\d{{4}})",
        rf"{_DAY}\.?[\s-]+(?:of )?(?P<month>[a-z]{{3,9}})\.?,?[\s-]+(?P<year>\d{{4}})",
        r"(?P<day>\d{1,2})(?P<either>[-/.])(?P<month>\d{1,2})[-/.](?P<year>\d{4})",
    )
)
_READING_TIME = re.compile(r"(?:[\s|·•]*+\d++ min\w*+ read)?[*_. ]*+(?:\n|$)")
_TOP_CHARS = 400


def page_date(fields: Mapping[str, str], document: Document) -> str:
    """yyyy-mm-dd from the front matter, else from the first "Last updated" outside code; empty if there is none."""
    for name in _FIELDS:
        if name in fields and (day := _date_at(fields[name].lower(), 0)):
            return day
    starts = [0, *(fence.end for fence in document.fences)]
    ends = [*(fence.start for fence in document.fences), len(document.text)]
    prose = "".join("\n" + document.text[start:end] for start, end in zip(starts, ends, strict=True)).lower()
    return next(filter(None, (_date_at(prose, label.end()) for label in _LABELS.finditer(prose))), "")


def without_stamp(text: str) -> str:
    """Without a "Last updated" that opens a line near the top, its date, and a reading time after it."""
    top = text[:_TOP_CHARS].lower()
    label = _LABELS.search(top) if len(top) == len(text[:_TOP_CHARS]) else None
    start = top.rfind("\n", 0, label.start() + 1) + 1 if label else 0
    if not label or top[start : label.start()].strip("*_> ") or not (found := _spelled_at(top, label.end())):
        return text
    rest = _READING_TIME.match(top, found.end())
    return text[:start] + text[rest.end() :] if rest else text


def _spelled_at(text: str, position: int) -> re.Match[str] | None:
    gap = _GAP.match(text, position)
    return next(filter(None, (each.match(text, gap.end() if gap else position) for each in _SPELLINGS)), None)


def _date_at(text: str, position: int) -> str:
    if not (found := _spelled_at(text, position)):
        return ""
    named = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(found["month"]))
    day, month = int(found["day"]), int(found["month"]) if found["month"].isdigit() else next(named, 0)
    if "either" in found.groupdict():
        if day != month and max(day, month) <= 12:  # 03/04/2026 is March in some countries and April in others
            return ""
        month, day = sorted((day, month))
    try:
        return date(int(found["year"]), month, day).isoformat()
    except ValueError:
        return ""
