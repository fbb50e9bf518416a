"""Failures whose message is written for the caller: one line, the cause, and what to do."""

from typing import Literal

FailureKind = Literal["unreachable", "file"]


class DocshelfError(Exception):
    """The base of every expected failure."""


class BadInput(DocshelfError):
    """The caller asked for something that cannot be given; the same call will fail again."""


class NotFound(BadInput):
    """No such page, section or docset."""


class ConfigError(DocshelfError):
    """A setting or the configuration file is wrong. The message names the key."""


class Busy(DocshelfError):
    """A budget or queue is full for now."""

    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StoreError(DocshelfError):
    """The cache cannot be read or written: an outage, throttling, a full disk, no permission."""


class SourceError(DocshelfError):
    """A source could not give a file: `unreachable` may pass, `file` will not until the site changes."""

    def __init__(self, message: str, kind: FailureKind, status: int | None = None) -> None:
        super().__init__(message)
        self.kind: FailureKind = kind
        self.status = status


class AccessDenied(SourceError):
    """A credential is unset, or its site refuses it. No copy that it fetched may be served."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message, "file", status)


class OutOfTime(SourceError):
    """The job's deadline came first."""

    def __init__(self, message: str = "The time allowed for this call ran out") -> None:
        super().__init__(message, "unreachable")


def one_line(value: object, limit: int = 120) -> str:
    """A caller's or a site's words, made safe to quote inside one line of ours."""
    line = " ".join(str(value)[: limit * 8].split()).encode(errors="replace").decode()
    return line if len(line) <= limit else line[:limit] + "…"


def counted(number: int, noun: str, number_format: str = "") -> str:
    """A number with its noun, for a message: "1 page", "2 pages"."""
    ending = "" if number == 1 else "s"
    return f"{number:{number_format}} {noun}{ending}"
