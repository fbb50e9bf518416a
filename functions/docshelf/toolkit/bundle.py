"""Several pages in one answer, under one budget."""

import json
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from docshelf.toolkit.listing import cut
from docshelf.toolkit.provenance import set_apart, source_line
from docshelf.toolkit.selection import selection
from docshelf_core.errors import BadInput, Busy, DocshelfError, OutOfTime, SourceError, one_line
from docshelf_core.packs.pack import PackDamaged
from docshelf_core.reader import Reading
from docshelf_core.shelf import Shelf

DEFAULT_CHARS, MOST_CHARS = 32_000, 120_000
_FAIR_SHARE = 2000  # No page is cut below this to end on a whole line.
_LEAST_SHARE = 200
_RANGE_NOTE_CHARS = 110
_LIST_SHARE = 4  # A list of what to ask for again may take a quarter of the budget.
_AT_ONCE = 6
_LOOK_SECONDS = 0.03
_CACHED_PACE = 4  # Pages read between two looks. Fewer means that they are being fetched.
_BETWEEN = "\n\n---\n\n"

T = TypeVar("T")
Outcome = Reading | DocshelfError


class Item(NamedTuple):
    """One page of a bundle."""

    heading: str
    reference: str
    outcome: Outcome | str  # A text is shown in place of a page.


def read_each(shelf: Shelf, wanted: Sequence[T], read: Callable[[T], Reading]) -> list[Outcome]:
    """An error only when none could be read."""
    if len(wanted) == 1:
        return [read(wanted[0])]
    outcomes = _attempts(wanted, read)
    errors = [outcome for outcome in outcomes if isinstance(outcome, DocshelfError)]
    shelf.complete &= not errors
    if len(errors) == len(outcomes):
        raise _all_failed(errors)
    return outcomes


def _attempts(wanted: Sequence[T], read: Callable[[T], Reading]) -> list[Outcome]:
    """Other threads join in only once the reading proves slow: on cached pages they would treble the CPU time."""
    waiting, all_taken = deque(enumerate(wanted)), threading.Event()
    outcomes: dict[int, Outcome] = {}

    def join_in() -> None:
        due = _CACHED_PACE
        while not all_taken.wait(_LOOK_SECONDS) and len(outcomes) >= due:
            due += _CACHED_PACE
        with ThreadPoolExecutor(_AT_ONCE - 1) as pool:
            list(pool.map(lambda _: work(), range(min(_AT_ONCE - 1, len(waiting)))))

    def work() -> None:
        while True:
            try:
                at, one = waiting.popleft()
            except IndexError:
                return all_taken.set()
            try:
                outcomes[at] = read(one)
            except PackDamaged:
                raise
            except DocshelfError as error:
                outcomes[at] = error

    with ThreadPoolExecutor(1) as watcher:
        others = watcher.submit(join_in)
        work()
    others.result()
    return [outcomes[at] for at in range(len(wanted))]


def _all_failed(errors: list[DocshelfError]) -> DocshelfError:
    message = "No page could be read. " + " ".join(
        f"({at}) {one_line(error, 600)}" for at, error in enumerate(errors, 1)
    )
    waits = [error.retry_after for error in errors if isinstance(error, Busy)]
    if waits:
        return Busy(message, max(waits))
    outages = [error for error in errors if not isinstance(error, BadInput)]
    if not outages:
        return BadInput(message)
    return SourceError(message, outages[0].kind if isinstance(outages[0], SourceError) else "unreachable")


def bundle(items: Sequence[Item], budget: int, most_each: int = MOST_CHARS) -> str:
    """Short pages come whole, and the longer ones split what is left evenly. Those with no room are named."""
    parts, lengths = [_part(item, 0) for item in items], [_length(item) for item in items]
    for count in range(len(items), 0, -1):
        ending = _ending(items[:count], items[count:], budget // _LIST_SHARE)
        room = budget - len(ending) - sum(len(part) + len(_BETWEEN) for part in parts[:count])
        if room >= sum(min(length, _LEAST_SHARE) for length in lengths[:count]):
            break
    shortest_first = sorted(
        (at for at in range(count) if isinstance(items[at].outcome, Reading)), key=lengths.__getitem__
    )
    for done, at in enumerate(shortest_first):
        share = max(_LEAST_SHARE, min(most_each, room // (len(shortest_first) - done)))
        part = _part(items[at], share)
        room -= len(part) - len(parts[at])
        parts[at] = part
    return _BETWEEN.join(parts[:count]) + ending


def _length(item: Item) -> int:
    reading = item.outcome
    return len(reading.document.text_of(selection(reading).span)) if isinstance(reading, Reading) else 0


def _ending(shown: Sequence[Item], left: Sequence[Item], room: int) -> str:
    """What to ask for again: by name, if the names take no more than `room`."""
    late = [item for item in shown if isinstance(item.outcome, OutOfTime | Busy)]
    ending = ""
    for reason, again, in_short in (
        ("Not loaded in time", late, f"the {len(late)} marked so above"),
        ("No room in maxChars", left, f"the last {len(left)}"),
    ):
        if again:
            names = json.dumps([item.reference for item in again], ensure_ascii=False)
            if len(names) > room:
                names = in_short
            ending += f"{_BETWEEN}{reason}; ask again for: {names}"
    return ending


def _part(item: Item, share: int) -> str:
    """A page with its heading and notes. A share of 0 gives no text, to measure what the rest takes."""
    heading, _, reading = item
    if isinstance(reading, str):
        return f"{heading}\n{reading}"
    if not isinstance(reading, Reading):
        return f"{heading}\nERROR: {one_line(reading, 600)}"
    _, span, notes = selection(reading)
    revision = reading.document.revision
    text = reading.document.text_of(span) if share else ""
    end = max(cut(text, 0, share), min(share, _FAIR_SHARE))
    lines = [heading, *(f"Note: {note}" for note in notes), source_line(reading)]
    if not share:
        lines.append(" " * _RANGE_NOTE_CHARS)
    elif end < len(text):
        lines.append(
            f'(First {end} of {len(text)} characters. Continue with read_doc, offset: {end}, revision: "{revision}".)'
        )
    return "\n".join([*lines, set_apart(text[:end], revision)])
