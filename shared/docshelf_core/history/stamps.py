"""Date stamps, which many sites renew on every page whenever they publish."""

import re

_LABEL = (
    r"last[ -](?:updated?|modified|edited|reviewed|published|generated)"
    r"|^[*_>\- ]{0,4}(?:updated|modified|generated|published)"
    r"|最終更新日?|最后更新(?:时间|于)?|最後更新(?:時間|於)?"
)
_HINTS = ("update", "modified", "edited", "reviewed", "published", "generated", "更新")
_TAG = r"<[^<>]{0,200}>"
_GAP = rf"(?:[\s:：*_|`]|{_TAG}|(?:on|at)\b){{0,40}}+"
_WORDS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|(?:nov|dec)(?:ember)?|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|st|nd|rd|th|of|at|[ap]m"
    "|utc|gmt|[tz]|(?:second|min|minute|hour|day|week|month|year)s?|an?|ago|today|yesterday|read"
)
_IS_DATE = r"(?=[^\n]{0,60}?(?:\b(?:19|20)\d\d|\d/\d\d?/\d|\b(?:ago|today|yesterday)\b))"
_WHEN = rf"{_IS_DATE}(?:[\d ,./:|·*_()+年月日-]|{_TAG}|(?:{_WORDS})(?![a-z])){{1,120}}+"
_READING_TIME = rf"(?:{_GAP}\d++ min\w*+ read)?"
_STAMP = re.compile(rf"(?:{_LABEL}){_GAP}{_WHEN}{_READING_TIME}(?:by [^\n]{{1,60}}+$)?", re.IGNORECASE | re.MULTILINE)
STAMP_LINES = 10  # a stamp may be spread over this many


def may_hold_stamp(text: str) -> bool:
    """Far quicker than the search itself."""
    lowered = text.lower()
    return any(word in lowered for word in _HINTS)


def has_only_new_stamps(old: str, new: str) -> bool:
    """Whether two texts are the same but for blank lines and "Last updated", with the reading time or author by it."""
    return without_stamps(old) == without_stamps(new)


def without_stamps(text: str) -> list[str]:
    text = _STAMP.sub("", text) if may_hold_stamp(text) else text
    return [line.rstrip() for line in text.split("\n") if line.strip("*_> ")]
