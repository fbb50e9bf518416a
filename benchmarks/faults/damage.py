"""Damaged files in the cache, between runs and under a running server."""

import argparse
import itertools
import os
import random
import shutil
import sys
import time
from collections import Counter
from contextlib import ExitStack

from benchmarks.faults.stage import WideStage, Wrong, over_mcp, report, staged
from benchmarks.ways import DOCSHELF, Stdio
from docshelf_core.store.manifest import LOOK_AGAIN_SECONDS


def _both(kind):
    return [f"copies/{kind}-*/**/*", f"store-*/blobs/{kind}-*"]


PARTS = {
    "pack copies": _both("pack")[:1],
    "pack copies and blobs": _both("pack"),
    "merged copies": _both("merged")[:1],
    "merged copies and blobs": _both("merged"),
    "vectors copies and blobs": _both("vectors"),
    "docset copies": _both("docset")[:1],
    "docset blobs": _both("docset")[1:],
    "docset copies and blobs": _both("docset"),
    "database": ["store-*/records.sqlite", "store-*/records.sqlite-wal"],
    "root files": ["store-*/roots/*"],
}


def _overwrite(file):
    with file.open("r+b") as opened:
        opened.write(random.Random(1).randbytes(file.stat().st_size))


def _spatter(file):
    places, size = random.Random(1), file.stat().st_size
    with file.open("r+b") as opened:
        for _ in range(size and 1 + size // 500):
            opened.seek(places.randrange(size))
            opened.write(places.randbytes(1))


HARMS = {
    "overwritten": _overwrite,
    "spattered": _spatter,
    "cut": lambda file: os.truncate(file, file.stat().st_size // 2),
    "deleted": lambda file: file.unlink(),
}


def harm(stage, part, how):
    """Returns the number of files damaged."""
    files = [file for pattern in PARTS[part] for file in stage.cache.glob(pattern) if file.is_file()]
    for file in files:
        HARMS[how](file)
    time.sleep(LOOK_AGAIN_SECONDS)
    return len(files)


def _ask(stage, server):
    try:
        return [stage.outcome(tool, *over_mcp(server, tool, arguments)) for tool, arguments in stage.questions()]
    except Wrong as wrong:
        return [f"WRONG {wrong}"]
    except (ValueError, BrokenPipeError):
        return [f"WRONG the server ended with {server.process.wait()}"]


def trial(stage, part, how, running):
    command = [*DOCSHELF, "mcp", *stage.options]
    with ExitStack() as stack:
        if running:
            server = stack.enter_context(Stdio(os.environ, command))
            _ask(stage, server)
        if not harm(stage, part, how):
            return []
        outcomes = _ask(stage, server if running else stack.enter_context(Stdio(os.environ, command)))
    stage.wait_for_builders()
    assert stage.open().runtime.docsets.sources(), "the docset is no longer installed"
    stage.build()
    assert set(stage.ask(stage.open())) == {"whole"}
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--model", default="off", help="a model's folder; without one, vectors are left out")
    options = parser.parse_args()
    counts = Counter()
    with staged(pages=10, kind=WideStage, DOCSHELF_MODEL=options.model) as stage:
        stage.build()
        whole = shutil.copytree(stage.cache, stage.folder / "whole")
        for part, how, running in itertools.product(options.parts or PARTS, HARMS, (False, True)):
            shutil.rmtree(stage.cache)
            shutil.copytree(whole, stage.cache)
            for outcome in trial(stage, part, how, running):
                counts[f"{part}: {outcome}" + (f" ({how}, {running=})" if "WRONG" in outcome else "")] += 1
    report(counts)
    sys.exit(any("WRONG" in what for what in counts))


if __name__ == "__main__":
    main()
