"""`kill -9` at random moments of a sync and of an install."""

import random
import subprocess
import sys
import time
from collections import Counter

from benchmarks.faults.stage import DOCSET, report, staged

# Loads its code first and then says so, so that every moment is one of real work.
_WORKER = """
import sys
import docshelf.cli.sync, docshelf.tools.install_docset, docshelf_core.formats.html.convert
import docshelf_core.history.comparison, docshelf_core.packs.writer, docshelf_core.sources.site.source
import filelock, httpcore, ijson, zipfile
from docshelf.building import open_runtime
from docshelf.cli import docshelf
print(flush=True)
work, slug, *options = sys.argv[1:]
if work == "sync":
    docshelf(["sync", *options], standalone_mode=False)
runtime = open_runtime([option.partition("=")[2] for option in options], builds_elsewhere=False)
runtime.packs.build(runtime.docsets.install(slug, runtime.job(60)).source, runtime.job(60))
"""


def _work(stage, work, kill_after=None):
    """How long it ran, or None if it was killed."""
    stage.advance()
    command = [sys.executable, "-c", _WORKER, work, DOCSET, *stage.options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as worker:
        worker.stdout.readline()
        began = time.monotonic()
        try:
            _, complaints = worker.communicate(timeout=kill_after)
        except subprocess.TimeoutExpired:
            worker.kill()
            return None
    assert worker.returncode == 0, complaints
    return time.monotonic() - began


def kill(stage, times):
    stage.build()
    moments, counts = random.Random(1), Counter()
    seconds = {work: _work(stage, work) for work in ("sync", "install")}
    while counts["killed in sync"] + counts["killed in install"] < times:
        work = moments.choice(["sync", "install"])
        if finished_in := _work(stage, work, moments.uniform(0, seconds[work])):
            seconds[work] = finished_in
            continue
        counts[f"killed in {work}"] += 1
        counts["kills that left scratch files"] += bool(left := len(stage.scratch_files()))
        counts["most scratch files at once"] = max(counts["most scratch files at once"], left)
        with stage.offline():
            docshelf = stage.open()
            site = docshelf.runtime.packs.held(docshelf.runtime.configured[0]).pack
            editions = {site.document(number).text.split("edition")[-1] for number in range(site.page_count)}
            assert (site.page_count, len(editions)) == (stage.pages, 1)
            counts.update(stage.ask(docshelf))
    stage.build()
    counts.update(stage.ask(stage.open(), oldest=stage.edition))
    assert stage.scratch_files() == []
    return counts


def main():
    with staged(pages=100) as stage:
        counts = kill(stage, 100)
        report(counts)
        print(f"{len(stage.blobs('docset'))} docset blobs, of which 2 are in use; the others wait for the sweep")
    sys.exit(any(what.startswith("error") for what in counts))


if __name__ == "__main__":
    main()
