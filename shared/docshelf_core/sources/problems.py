"""Many failures, reported as one."""

from collections.abc import Iterable, Sequence

from docshelf_core.errors import SourceError, counted, one_line
from docshelf_core.sources.base import Missing, Part

_REASONS_SHOWN = 3


def pages(count: int) -> str:
    return counted(count, "page")


def summary(part: Part, failures: Sequence[SourceError], headline: str, addresses: Iterable[str] = ()) -> list[Missing]:
    """The headline with the first few reasons. It may pass if any of the failures may."""
    if not failures:
        return []
    reasons = list(dict.fromkeys(one_line(failure, 240) for failure in failures))
    shown = "; ".join(reasons[:_REASONS_SHOWN]) + ("; …" if len(reasons) > _REASONS_SHOWN else "")
    may_pass = any(failure.kind == "unreachable" for failure in failures)
    return [Missing(part, f"{headline}: {shown}", "unreachable" if may_pass else "file", tuple(addresses))]
