"""`kill -9` at random moments of an install, and of a sync of each kind of source."""

import io
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stdout

from benchmarks.faults.indexes import PACKAGES
from benchmarks.faults.stage import DOCSET, WideStage, report, staged
from docshelf.building import open_runtime
from docshelf.cli.sync import sync_command

WORKS = ("install", "site", "notes", "handbook", *PACKAGES)
# Workers are forked from a process that has loaded their code, so that every moment is one of real work.
_PRELOADED = [
    __name__,
    "docshelf_core.history.comparison",
    "docshelf_core.packs.writer",
    "docshelf_core.sources.git.packfile",
    "docshelf_core.sources.packages.npm.typescript.reader",
    "docshelf_core.sources.packages.pypi.reader",
    "docshelf_core.sources.packages.pypi.releases",
    "docshelf_core.sources.site.source",
    "filelock",
    "httpcore",
]


def _worker(work, options, variables):
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = variables["TMPDIR"]
    if work == "install":
        runtime = open_runtime([option.partition("=")[2] for option in options], builds_elsewhere=False)
        runtime.packs.build(runtime.docsets.install(DOCSET, runtime.job(60)).source, runtime.job(60))
    else:
        with redirect_stdout(io.StringIO()):
            sync_command([work, *options])


def _work(stage, work, kill_after=None):
    """How long it ran, or None if it was killed."""
    stage.advance()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    worker = context.Process(target=_worker, args=(work, stage.options, dict(os.environ)))
    worker.start()
    began = time.monotonic()
    worker.join(kill_after)
    if worker.is_alive():
        worker.kill()
        worker.join()
        return None
    assert worker.exitcode == 0
    return time.monotonic() - began


def _editions_in(runtime, name):
    """How many of a source's stored pages name each edition."""
    indexed = runtime.packs.held(runtime.registry.find(name, runtime.job(10)))
    texts = [indexed.pack.document(number).text for number in range(indexed.pack.page_count)] if indexed else []
    return Counter(text.rpartition("edition")[2].split()[0] for text in texts if "edition" in text)


def _check_what_is_left(stage, work):
    """A package's new version has no older pack to stand in, so it may have none until its index is back."""
    if work in PACKAGES:
        with stage.offline():
            assert list(_editions_in(stage.open().runtime, work).values()) in ([], [stage.pages])
        stage.open().ok("search_docs", query="ferry", source=work)
    with stage.offline():
        docshelf = stage.open()
        if work not in {"install", "notes"}:
            assert list(_editions_in(docshelf.runtime, work).values()) == [stage.pages]
        return stage.ask(docshelf)


def kill(stage, works, times):
    """Kill each work so many times."""
    stage.build()
    moments, counts = random.Random(1), Counter()
    for work in works:
        seconds = _work(stage, work)
        while counts[f"killed in {work}"] < times:
            if finished_in := _work(stage, work, moments.uniform(0, seconds)):
                seconds = finished_in
                continue
            counts[f"killed in {work}"] += 1
            counts["most scratch files at once"] = max(counts["most scratch files at once"], len(stage.scratch_files()))
            counts.update(_check_what_is_left(stage, work))
    stage.build()
    counts.update(stage.ask(stage.open(), oldest=stage.edition))
    assert stage.scratch_files() == [], stage.scratch_files()
    return counts


def main():
    with staged(pages=100, kind=WideStage) as stage:
        counts = kill(stage, WORKS, int(sys.argv[1]) if sys.argv[1:] else 15)
        report(counts)
        print(f"{len(stage.blobs('docset'))} docset blobs; those not in use wait for the sweep")
    sys.exit(any(what.startswith("error") for what in counts))


if __name__ == "__main__":
    main()
