"""A job's progress as one line on a terminal, erased when the work ends."""

import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, NoReturn

from docshelf.cli.output import is_terminal, plain
from docshelf_core.job import Job

if TYPE_CHECKING:
    from tqdm import tqdm

_WITH_TOTAL = "{percentage:3.0f}% |{bar:20}| {desc}"
_WITHOUT_TOTAL = "{desc}"


@contextmanager
def shown(job: Job, label: str = "") -> Iterator[Job]:
    """The same job, with a bar if stderr is a terminal."""
    if not is_terminal(sys.stderr):
        yield job
        return
    with closing(_ProgressBar(label)) as bar:
        yield replace(job, progress=bar.report)


class _ProgressBar:
    """The phases of a job share one bar, which appears at the first report. Several threads may report."""

    def __init__(self, label: str) -> None:
        self._prefix = f"{label}: " if label else ""
        self._bar: tqdm[NoReturn] | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def report(self, done: float, total: float | None, what: str) -> None:
        from tqdm import tqdm

        text = " ".join(plain(self._prefix + what).split())
        if done and not total:
            text += f" {done:,.0f}"
        layout = _WITH_TOTAL if total else _WITHOUT_TOTAL
        done = min(done, total or 0)
        with self._lock:
            if self._is_closed:  # A download may outlive the call that gave up on it.
                return
            if self._bar is None:
                columns, rows = shutil.get_terminal_size()  # tqdm draws nothing where a terminal gives no size.
                self._bar = tqdm(
                    desc=text,
                    total=total,
                    initial=done,
                    bar_format=layout,
                    leave=False,
                    miniters=0,
                    ncols=columns - 1,
                    nrows=rows,
                )
            self._bar.desc, self._bar.total, self._bar.bar_format = text, total, layout
            self._bar.n = self._bar.last_print_n = done
            self._bar.update(0)  # It redraws at most ten times a second.

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._bar is not None:
                self._bar.close()
