"""A site without an llms.txt whose every page links to ten new ones. The crawl must end, and keep the real pages."""

import os
import sys
import time

from benchmarks.faults.stage import over_mcp, staged
from benchmarks.ways import DOCSHELF, Stdio, run
from tests.fetch.faults import raw
from tests.origin import Origin

REAL_PAGES = ("timetable", "tickets", "parking")
QUESTION = {"query": "ferry parking"}


def trap(handler):
    """The first page links to the maze before it links to the real pages."""
    name = handler.path.removeprefix("/")
    if name.removeprefix("maze/").isdigit():
        text, links = f"Room {name} of the maze.", [f"{name}{digit}" for digit in range(10)]
    elif name in {"", *REAL_PAGES}:
        text, links = f"All about the ferry and its {name or 'harbour'}.", ["maze/1", *REAL_PAGES]
    else:
        handler.wfile.write(raw(404))
        return
    anchors = "".join(f'<a href="/{link}">On</a>' for link in links)
    page = f"<html><body><nav>{anchors}</nav><main><h1>Page {name}</h1><p>{text * 5}</p></main></body></html>"
    handler.wfile.write(raw(body=page.encode(), headers={"Content-Type": "text/html"}))


def main():
    with Origin({"*": trap}) as origin, staged() as stage:
        option = f"--source=trap={origin.url}/"
        with Stdio(os.environ, [*DOCSHELF, "mcp", option]) as server:
            began = time.monotonic()
            first, _ = over_mcp(server, "search_docs", QUESTION)
            print(f"The first answer, after {time.monotonic() - began:.1f} s:\n{first[:500]}\n")
            stage.wait_for_builders(600)
            last, _ = over_mcp(server, "search_docs", QUESTION)
            print(f"After {time.monotonic() - began:.0f} s and {len(origin.log)} requests:\n{last[:500]}\n")
        origin.log.clear()
        cpu_ms, peak_mb = run(
            os.environ | {"DOCSHELF_CACHE_DIR": str(stage.folder / "other")}, "sync", option, check=False
        )
        print(f"A sync from nothing: {len(origin.log)} requests, {cpu_ms / 1000:.0f} s of CPU, {peak_mb:.0f} MB")
    sys.exit(f"{origin.url}/parking" not in last)


if __name__ == "__main__":
    main()
