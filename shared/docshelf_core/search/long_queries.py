"""Finding what a pasted error or a long story asks about."""

import re
from typing import NamedTuple

from docshelf_core.search.english import STOP_WORDS

_LONG_WORDS = 20
_END_CHARS = 4000  # Of a longer query, this much is read at each end. The middle of a log repeats itself.
_FOCUS_CHARS = 400
_LEAST_QUESTION_WORDS = 3  # "Any ideas?" names no topic.
_FRAME = re.compile(r"""^\s*(?:File ["'].*, line \d+|at \S.*[:(]\d*.*|#\d+ .*|Traceback \(.*|[\^~\s]+$).*""", re.M)
_PLACE = re.compile(r"(?<!\S)(?=\S*[/\\]\S*[/\\])\S+|\b0x[0-9a-f]+\b|\b\d{4}-\d\d-\d\d\S*|\b\d\d:\d\d:\d\d\S*")
_ERROR = re.compile(r"(?:Error|Exception|Warning)\b[^\n:]{0,20}:|(?i:\b(?:error|fatal|panic|failed)\b ?[:\[])|\bERR_")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")


class QueryParts(NamedTuple):
    """A query in two parts: what it asks, and what it tells besides. Either can be empty."""

    focus: str
    background: str


def bounded(text: str) -> str:
    if len(text) <= 2 * _END_CHARS:
        return text
    return f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"


def split_query(text: str) -> QueryParts:
    """The focus of a long query is its last error message and its last question. A short query is all focus."""
    if "\n" not in text and len(text.split()) <= _LONG_WORDS:
        return QueryParts(text, "")
    told = _PLACE.sub(" ", _FRAME.sub("", text)).strip() or text
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(told) if sentence.strip()]
    errors = [sentence for sentence in sentences if _ERROR.search(sentence)]
    questions = [sentence for sentence in sentences if _is_question(sentence)]
    focus = list(dict.fromkeys(errors[-1:] + questions[-1:]))
    if not focus and len(told.split()) <= 2 * _LONG_WORDS:
        return QueryParts(told, "")
    background = [sentence for sentence in sentences if sentence not in focus or len(sentence) > _FOCUS_CHARS]
    return QueryParts("\n".join(sentence[:_FOCUS_CHARS] for sentence in focus), " ".join(background))


def _is_question(sentence: str) -> bool:
    if not sentence.endswith("?"):
        return False
    words = [word for word in re.findall(r"\w+", sentence.lower()) if word not in STOP_WORDS]
    return len(words) >= _LEAST_QUESTION_WORDS
