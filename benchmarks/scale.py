"""How cost follows the work: the same generated text as one site and as many, and one edit in a folder of it.

python -m benchmarks.scale [--pages 2500] [--sources 200]
"""

import argparse
import random
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import psutil

from benchmarks.ways import Stdio, environment, run
from tests.origin import Origin

WORDS = ["".join(random.Random(number).choices("bcdfghklmnprstvaeiou", k=7)) for number in range(30_000)]
FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))  # As in a real language.
LOOPBACK = SimpleNamespace(env={"no_proxy": "127.0.0.1", "DOCSHELF_MODEL": "off"})
QUERIES, EDITS = 100, 5


def words(chance, count):
    return " ".join(chance.choices(WORDS, cum_weights=FREQUENCIES, k=count))


def page(number):
    """About 8,000 characters in eight sections."""
    chance = random.Random(number)
    sections = [f"## {words(chance, 2)}\n\n{words(chance, 60)}.\n\n{words(chance, 60)}.\n" for _ in range(8)]
    return f"# {words(chance, 3)} {number}\n\n" + "\n".join(sections)


def searching(origin, folder, pages, count):
    config = ""
    for source in range(count):
        own = {f"p{number}": pages[number] for number in range(source, len(pages), count)}
        config += f'[[sources]]\nid = "s{source}"\nurl = "{origin.publish(own, f"/{count}/{source}/")}"\n'
    env, chance = environment(LOOPBACK, folder, config), random.Random(0)
    sync_ms, _ = run(env, "sync")
    with Stdio(env) as server:
        server.call("search_docs", {"query": words(chance, 4)})
        start_ms = server.cpu_ms()
        for _ in range(QUERIES):
            server.call("search_docs", {"query": words(chance, 4)})
        search_ms, process = (server.cpu_ms() - start_ms) / QUERIES, psutil.Process(server.process.pid)
        cells = f"{sync_ms / 1000:.1f} | {start_ms:.0f} | {search_ms:.1f} | {server.peak_mb():.0f}"
        print(f"| {count} | {cells} | {process.num_threads()} | {process.num_fds()} |", flush=True)


def editing(folder, pages):
    env = environment(LOOPBACK, folder, '[[sources]]\npath = "docs"\n')
    (folder / "docs").mkdir()
    for number, text in enumerate(pages):
        (folder / f"docs/p{number}.md").write_text(text)
    build_ms, _ = run(env, "sync")
    costs = []
    with Stdio(env) as server:
        server.call("search_docs", {"query": WORDS[0]})
        for number in range(EDITS):
            (folder / f"docs/p{number}.md").write_text(f"{pages[number]}\nA quokka{number}x lives here.\n")
            time.sleep(1)
            before = server.cpu_ms()
            if f"quokka{number}x lives" not in server.call("search_docs", {"query": f"quokka{number}x"}):
                raise SystemExit("A search did not find the edit before it.")
            costs.append(server.cpu_ms() - before)
    print(f"\nAs a folder: {build_ms:.0f} ms of CPU to build, and {mean(costs):.0f} ms for a search after an edit.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=2500)
    parser.add_argument("--sources", type=int, default=200)
    options = parser.parse_args()
    pages = list(map(page, range(options.pages)))
    print("| Sources | `sync`, CPU s | First answer, CPU ms | A search, CPU ms | Peak MB | Threads | Open files |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder, Origin() as origin:
        for count in (1, options.sources):
            searching(origin, Path(folder, str(count)), pages, count)
        editing(Path(folder, "edits"), pages)


if __name__ == "__main__":
    main()
