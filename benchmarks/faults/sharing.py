"""Eight `docshelf mcp` on one cache, while the sources change and a docset is installed and removed."""

import os
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.faults.stage import DOCSET, FAULT, WideStage, Wrong, over_mcp, report, staged
from benchmarks.ways import DOCSHELF, Stdio

CHANGE_SECONDS = 2
_OLD_AFTER_EDITIONS = 2  # An answer that is further behind must say that it is stale.


def _use(stage, seed, seconds):
    choices, counts = random.Random(seed), Counter()
    with Stdio(os.environ, [*DOCSHELF, "mcp", *stage.options]) as server:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            change = choices.choices(["", "install_docset", "remove_docset"], [90, 8, 2])[0]
            tool, arguments = (change, {"slug": DOCSET}) if change else choices.choice(stage.questions())
            oldest = stage.edition - _OLD_AFTER_EDITIONS
            text, is_error = over_mcp(server, tool, arguments)
            if "stale" in text.lower() or arguments.get("source") not in ("site", "notes", "handbook"):
                oldest = 1
            try:
                counts[tool if change and not is_error else stage.outcome(tool, text, is_error, oldest)] += 1
            except Wrong as wrong:
                counts[f"WRONG {wrong}"] += 1
            time.sleep(choices.uniform(0, 0.1))
    return counts


def share(stage, processes, seconds):
    with ThreadPoolExecutor(processes) as pool:
        users = [pool.submit(_use, stage, seed, seconds) for seed in range(processes)]
        while not all(user.done() for user in users):
            time.sleep(CHANGE_SECONDS)
            stage.advance()
    stage.wait_for_builders()
    return sum((user.result() for user in users), Counter())


def main():
    with staged(pages=60, kind=WideStage, DOCSHELF_FRESH_SECONDS="1") as stage:
        counts = share(stage, 8, 60)
        report(counts)
        stage.build()
        last = stage.ask(stage.open(), oldest=stage.edition)
        print(f"{stage.edition} editions; afterwards {set(last)}, {len(stage.scratch_files())} scratch files")
    sys.exit(any(what.startswith("WRONG") or FAULT in what for what in counts) or set(last) != {"whole"})


if __name__ == "__main__":
    main()
