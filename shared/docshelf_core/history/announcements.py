"""The titles and headings that announce a version's changes."""

import re
from dataclasses import replace

from docshelf_core.versions import Version, parse_version

_NUMBERS = r"(?P<numbers>[0-9]{1,9}+(?:\.[0-9]{1,9}+){0,4}+)(?:\.[x*])?"
_STAGE = r"(?:[-. ]?(?P<stage>dev|alpha|a(?=\d)|beta|b(?=\d)|canary|next|preview|pre|rc|post)[-. ]?(?P<step>[0-9]+)?)?"
_WRITTEN = re.compile(
    rf"(?<![a-z\d._/#-])(?P<named>v\.?|version ){{0,2}}{_NUMBERS}{_STAGE}(?![a-z\d%']|[-/]\d)", re.IGNORECASE
)
CHANGE_WORDS = re.compile(
    r"migrat|upgrad|change[ _-]?log|release|what.{0,2}s[ _-]?new|breaking|\b(?:changes|history|news|porting|new in)\b"
    r"|移行|迁移|遷移|升级|升級|更新日志|更新履歴|変更履歴|リリース",
    re.IGNORECASE,
)
_COUNTS_STEPS = re.compile(r"(?:step|part|phase|option|example|chapter|stage|tutorial|scenario)\W*$", re.IGNORECASE)
_NAMES_VERSION = re.compile(r"(?:\b(?:to|from|in)|[A-Z][\w.]*+) $")
_FROM = re.compile(r"\b(?:from|since) (?:\S+ )?$|从 ?$", re.IGNORECASE)


def announced(title: str, *, among_changes: bool, is_page: bool = False) -> Version | None:
    """The version whose changes a title or heading introduces. `among_changes` says that what is above it is such."""
    title = title[:200]
    says_so = bool(CHANGE_WORDS.search(title))
    matches = [match for match in _WRITTEN.finditer(title) if _is_version(match, says_so)]
    if not matches:
        return None
    highest = max(map(_version, matches))
    before, after = title[: matches[0].start()], title[matches[-1].end() :].strip()
    if says_so or (among_changes and is_page):
        is_leaving = len(matches) == 1 and _FROM.search(before)
        return highest.after_series() if is_leaving else highest
    words_before = sum(_has_letters(word) for word in before.split())
    is_sentence = words_before > 2 or (words_before and after[:1].isalpha())
    if among_changes and not is_sentence:
        return highest
    if is_page and not before.strip() and not _has_letters(after):
        return _version(matches[0])
    return None


def _version(match: re.Match[str]) -> Version:
    """A title that names a series, such as "Upgrading to 3.x", announces its first release."""
    spelled = match["numbers"]
    if match["stage"]:
        spelled += f"-{match['stage']}" + (f".{match['step']}" if match["step"] else "")
    version = parse_version(spelled) or parse_version(match["numbers"])
    assert version is not None
    return replace(version, text=match.string[match.start("numbers") : match.end()].strip())


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _is_version(match: re.Match[str], among_change_words: bool) -> bool:
    """Not the number of a step or a chapter, or a count."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    dots = match["numbers"].count(".")
    if _COUNTS_STEPS.search(before):
        return False
    if match["named"] or dots > 1:
        return True
    if dots:
        return bool(before) or not re.match(r"\.? [^\W\d]", after) or bool(CHANGE_WORDS.match(after.strip()))
    is_count = bool(re.match(r" [a-z]++(?<=s)", after)) and not CHANGE_WORDS.search(after)
    return among_change_words and len(match["numbers"]) < 4 and not is_count and bool(_NAMES_VERSION.search(before))
