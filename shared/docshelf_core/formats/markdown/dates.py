"""A page's "Last updated" note: the day that it gives, and the page without it."""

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
_CHANGED = (
    r"last[ -](?:updated?|modified|edited)|^[*_>\- ]{0,4}(?:updated|modified)(?= on|[*_]{0,2}:)"
    r"|最終更新日?|最后更新(?:时间|于)?|最後更新(?:時間|於)?"
)
# These are renewed whenever a site is published, so they do not say when the page changed.
_RENEWED = r"last[ -](?:reviewed|published|generated)|^[*_>\- ]{0,4}(?:updated|modified|generated|published)"
_HINTS = ("update", "modified", "edited", "reviewed", "published", "generated", "更新")
_TAG = r"<[^<>]{0,200}>"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_GAP = rf"(?:[\s:：*_|`]|{_TAG}|(?:on|at|{_WEEKDAY})\b,?){{0,40}}+"
_DATE_WORD = (
    "|".join(f"{month}|{month[:3]}" for month in _MONTHS)
    + rf"|sept|{_WEEKDAY}|st|nd|rd|th|of|at|[ap]m|utc|gmt|[tz]|(?:second|min|minute|hour|day|week|month|year)s?"
    + r"|an?|ago|today|yesterday|read"
)
_HOLDS_DATE = r"(?=[^\n]{0,60}?(?:\b(?:19|20)\d\d|\d/\d\d?/\d|\b(?:ago|today|yesterday)\b))"
_WHEN = rf"{_HOLDS_DATE}(?:[\d ,./:|·•*_()+年月日-]|{_TAG}|(?:{_DATE_WORD})(?![a-z])){{1,120}}+"
_READING_TIME_AND_AUTHOR = rf"(?:{_GAP}\d++ min\w*+ read)?(?:by [^\n]{{1,60}}+$)?"
_CHANGE_LABEL = re.compile(rf"(?:{_CHANGED}){_GAP}", re.MULTILINE)
_NOTE = re.compile(rf"(?:{_CHANGED}|{_RENEWED}){_GAP}{_WHEN}{_READING_TIME_AND_AUTHOR}", re.IGNORECASE | re.MULTILINE)
NOTE_LINES = 10  # A note may be spread over this many lines.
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
_LINE_END = re.compile(r"[*_. ]*+(?:\n|$)")
_TOP_CHARS = 400


def page_date(fields: Mapping[str, str], document: Document) -> str:
    """yyyy-mm-dd from the front matter, else from the first "Last updated" outside code; empty if there is none."""
    for name in _FIELDS:
        day = _date_at(re.sub(f"^{_GAP}", "", fields[name].lower()), 0) if name in fields else ""
        if day:
            return day
    starts = [0, *(fence.end for fence in document.fences)]
    ends = [*(fence.start for fence in document.fences), len(document.text)]
    prose = "".join("\n" + document.text[start:end] for start, end in zip(starts, ends, strict=True)).lower()
    return next(filter(None, (_date_at(prose, label.end()) for label in _CHANGE_LABEL.finditer(prose))), "")


def may_hold_date_note(text: str) -> bool:
    """This is far quicker than the search for one."""
    lowered = text.lower()
    return any(word in lowered for word in _HINTS)


def without_top_date_note(text: str) -> str:
    """A page without a note that fills whole lines near its top."""
    note = _NOTE.search(text, 0, _TOP_CHARS) if may_hold_date_note(text[:_TOP_CHARS]) else None
    if note is None:
        return text
    start = text.rfind("\n", 0, note.start()) + 1
    rest = _LINE_END.match(text, note.end())
    if rest is None or text[start : note.start()].strip("*_> "):
        return text
    return text[:start] + text[rest.end() :]


def lines_without_date_notes(text: str) -> list[str]:
    """Two texts give the same lines if they differ only in such notes and in blank lines."""
    if may_hold_date_note(text):
        text = _NOTE.sub("", text)
    return [line.rstrip() for line in text.split("\n") if line.strip("*_> ")]


def _date_at(text: str, position: int) -> str:
    found = next(filter(None, (spelling.match(text, position) for spelling in _SPELLINGS)), None)
    if found is None:
        return ""
    named = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(found["month"]))
    day, month = int(found["day"]), int(found["month"]) if found["month"].isdigit() else next(named, 0)
    if "either" in found.groupdict():
        if day != month and max(day, month) <= 12:  # 03/04/2026 is March in some countries and April in others.
            return ""
        month, day = sorted((day, month))
    try:
        return date(int(found["year"]), month, day).isoformat()
    except ValueError:
        return ""


def differ_only_in_date_notes(old: str, new: str) -> bool:
    return lines_without_date_notes(old) == lines_without_date_notes(new)
