"""Every tool through every way in, cold and warm, on a small and a large source, and what building them costs.

    python -m benchmarks.tools CORPUS [--only sites|docsets|builds]

Figures are the CPU of docshelf's process in ms, on a built cache, as cold / new / again: a new process through its
first answer; the mean of the calls after that, each with other arguments; and the same calls a second time.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import inputs
from benchmarks.corpus import Corpus
from benchmarks.ways import Http, Lambda, Stdio, environment, run

CALLS = 100
_TIME_HISTORY = """
import time
from docshelf.building import open_runtime
from docshelf_core.history.recorder import History
record, spent = History.record, []
def timed(*arguments):
    began = time.process_time(); record(*arguments); spent.append(time.process_time() - began)
History.record = timed
runtime = open_runtime(builds_elsewhere=False)
runtime.packs.build(runtime.configured[0], runtime.job(600))
print(sum(spent) / (time.process_time() - sum(spent)))
"""


def site_config(index, page):
    guide = f'[[guides]]\nproduct = "guide"\n[[guides.sections]]\nid = "a"\ntitle = "A"\npaths = ["{page}"]\n'
    return f'[[sources]]\nid = "site"\nurl = "{index}"\n{guide}'


def per_call(server, tool, calls):
    before = server.cpu_ms()
    for arguments in calls:
        server.call(tool, arguments)
    return (server.cpu_ms() - before) / len(calls)


def table(title, env, calls):
    print(f"\n### {title}\n\n| tool | stdio | HTTP | Lambda | CLI | peak MB |\n|---|---|---|---|---|---|")
    for label, each in calls.items():
        tool, cells, peak = label.split()[0], [], 0
        with Stdio(env) as filling:  # so that no figure includes a page's first download
            for arguments in each:
                filling.call(tool, arguments)
        for way in (Stdio, Http, Lambda):
            with way(env) as server:
                server.call(tool, each[0])
                cold = server.cpu_ms()
                if tool == "search_docs":  # leaves out the model's one load
                    server.call(tool, {"query": "how would someone keep things working when the connection is lost"})
                new, again = (per_call(server, tool, each[1:]) for _ in range(2))
                cells.append(f"{cold:.0f} / {new:.1f} / {again:.1f}")
                peak = max(peak, server.peak_mb())
        command, _ = run(env, "call", tool, json.dumps(each[0]))
        print(f"| `{label}` | {' | '.join(cells)} | {command:.0f} | {peak:.0f} |", flush=True)


def sizes(web):
    """The largest site and a tenth of it: each one's name, index, pages and size in MB."""
    large = inputs.largest(web, "llms-full.txt").replace("llms-full.txt", "llms.txt")
    small, pages = inputs.publish_tenth(web, large), inputs.links(web, large)
    megabytes = len(web.text(large.replace("llms.txt", "llms-full.txt"))) / 1e6
    listed = web.files[small.removeprefix("https:/")]
    moved = [(title, url.replace(large.split("/")[2], inputs.SMALL_HOST), about) for title, url, about in pages]
    return [
        ("small", small, [page for page in moved if page[1] in listed], megabytes / 10),
        ("large", large, pages, megabytes),
    ]


def sites(web, scratch):
    for name, index, pages, megabytes in sizes(web):
        env = environment(web, scratch / name, site_config(index, pages[0][1]))
        cpu, _ = run(env, "sync")
        title = f"{megabytes:.0f} MB, {len(pages)} pages; built with its vectors in {cpu / 1000:.0f} s"
        table(title, env, inputs.site_calls(pages, CALLS))


def docsets(web, scratch):
    slug = inputs.largest(web, "db.json").split("/")[3]
    env = environment(web, scratch / "docset", f'docsets = ["{slug}"]\n', DOCSHELF_MODEL="off")
    run(env, "sync")
    table(f"Docset {slug}", env, inputs.docset_calls(web, slug, CALLS))
    print(f"\n`remove_docset` by the CLI: {run(env, 'call', 'remove_docset', json.dumps({'slug': slug}))[0]:.0f} ms")

    env = environment(web, scratch / "install", "sources = []\n", DOCSHELF_MODEL="off")
    first_calls = inputs.docset_calls(web, slug, 1)
    with Stdio(env) as server:
        began = time.monotonic()
        server.call("install_docset", {"slug": slug})
        for tool, calls in list(first_calls.items())[:2]:
            server.call(tool.split()[0], calls[0])
        print(f"Install with its download, a name search and a read: {time.monotonic() - began:.2f} s of wall time")
    run(env, "sync")  # waits for the background build, which must not outlive the corpus


def builds(web, scratch):
    print("\n### Lexical builds\n\n| source | CPU s | peak MB | history's share of a rebuild |\n|---|---|---|---|")
    for name, index, pages, megabytes in sizes(web):
        config = site_config(index, pages[0][1])
        env = environment(web, scratch / f"build-{name}", config, DOCSHELF_MODEL="off", DOCSHELF_FRESH_SECONDS="0")
        cpu, peak = run(env, "sync")
        path = index.removeprefix("https:/").replace("llms.txt", "llms-full.txt")
        text = web.files.get(path) if path in web.files else web.text("https:/" + path)
        web.files[path] = text.replace(" example, ", " instance, ", len(pages) // 10)
        share = float(subprocess.check_output([sys.executable, "-c", _TIME_HISTORY], env=env))
        print(f"| site, {megabytes:.0f} MB | {cpu / 1000:.1f} | {peak:.0f} | {share:.0%} |", flush=True)
    slug = inputs.largest(web, "db.json").split("/")[3]
    for each in (slug, inputs.publish_tenfold(web, slug)):
        env = environment(web, scratch / f"build-{each}", f'docsets = ["{each}"]\n', DOCSHELF_MODEL="off")
        cpu, peak = run(env, "sync")
        print(f"| docset {each} | {cpu / 1000:.1f} | {peak:.0f} | |", flush=True)


def main():
    parts = {part.__name__: part for part in (sites, docsets, builds)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--keep", type=Path, help="a folder for the caches, so that a second run builds nothing")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else parts:
            with Corpus(arguments.corpus) as web:
                parts[name](web, arguments.keep if arguments.keep and name == "sites" else Path(scratch))


if __name__ == "__main__":
    main()
