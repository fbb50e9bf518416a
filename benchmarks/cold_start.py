"""Cold starts of the built artifact under Lambda's emulator, and the AWS requests that calls make.

    bash .ci/install && bash .ci/artifact
    uv run python -m benchmarks.cold_start CORPUS

CORPUS is laid out as <host>/<path> and has the default sources. DynamoDB, S3 and SQS are moto, on loopback.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urljoin

from benchmarks import inputs
from benchmarks.corpus import Corpus
from benchmarks.ways import Stdio
from docshelf.web.issuer import Issuer
from docshelf.web.settings import HttpSettings
from docshelf_core.config.loading import DEFAULTS, load_config
from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.settings import Settings
from docshelf_core.store.opening import open_stores
from tests.aws import moto_server
from tests.deploy.cloud import Cloud
from tests.deploy.instances import LAYER, Emulated, runtime
from tests.issuer import FakeIssuer
from tests.origin import Origin, Reply

BARE_SERVER = """
from mcp.server import MCPServer
server = MCPServer("bare", log_level="ERROR")
@server.tool(structured_output=False)
async def echo(query: str) -> str:
    return query
server.run()
"""
SEARCHES = ("McpFunction", "SearchDocsFunction")
BY_WORDS, BY_MEANING = "calculate route", "how can the app keep working without a connection"
WARM = {"warm": True}


class Stack:
    """One deployment of a configuration."""

    def __init__(self, cloud, web, config, **variables):
        self.cloud, self._variables = cloud, web.env | {"DOCSHELF_CONFIG": str(config)} | variables
        self.sources = load_config(config).sources

    def start(self, function, **variables):
        return Emulated(function, self.cloud.environment(function) | self._variables | variables)

    def build(self):
        with self.start("BuildFunction") as builder:
            for source in self.sources:
                built = builder.invoke({"Records": [{"body": json.dumps({"version": 1, "source": source.id})}]})
                assert built.get(source.id, "").endswith(" pages"), built
            self._fill_orders(builder)  # The builder queues the chunk vectors for itself.
            with self.start("WarmUpFunction") as warm_up:
                warm_up.invoke(WARM)  # It orders the merged pack.
            self._fill_orders(builder)

    def _fill_orders(self, builder):
        while orders := self.cloud.take_orders():
            for order in orders:
                assert "errorType" not in builder.invoke(order), builder.log

    def cold(self, function, tool, arguments, token=None, **variables):
        """The emulator starts the runtime at the first event, so both figures include the start."""
        with self.start(function, **variables) as instance:
            instance.token = token or instance.token
            instance.connect().close()
            began = time.perf_counter()
            instance.call(tool, **arguments)
            return instance.cpu_ms(), (time.perf_counter() - began) * 1000

    def requests(self, work, calls=1):
        self.cloud.calls.clear()
        work()
        counts = Counter(call.action for call in self.cloud.calls)
        return ", ".join(f"{count / calls:.3g} {action}" for action, count in sorted(counts.items())) or "none"


def bare():
    """The same Python and the same compiled libraries, from spawn to the first answer."""
    began = time.perf_counter()
    with Stdio({"PYTHONPATH": str(LAYER / "python")}, [runtime()[0], "-S", "-c", BARE_SERVER]) as server:
        server.call("echo", {"query": BY_WORDS})
        return server.cpu_ms(), (time.perf_counter() - began) * 1000


def compare(cases, runs):
    """The cases take turns, so that a busy moment falls on all of them. Ratios are to the first."""
    rounds = [{name: case() for name, case in cases.items()} for _ in range(runs)]
    figures = {name: [median(each[name][at] for each in rounds) for at in (0, 1)] for name in cases}
    base = next(iter(figures.values()))
    print("\n| | CPU ms | ratio | wall ms | ratio |\n|---|---|---|---|---|")
    for name, (cpu, wall) in figures.items():
        print(f"| {name} | {cpu:.0f} | {cpu / base[0]:.2f} | {wall:.0f} | {wall / base[1]:.2f} |", flush=True)


def starts(stack, page, runs):
    cases = {"bare MCP server": bare}
    for function in SEARCHES:
        search = partial(stack.cold, function, "search_docs")
        cases[f"{function}, search"] = partial(search, {"query": BY_WORDS})
        cases[f"{function}, search that loads the model"] = partial(search, {"query": BY_MEANING})
        cases[f"{function}, search, all expired"] = partial(search, {"query": BY_WORDS}, DOCSHELF_FRESH_SECONDS="0")
    stack.cold("ReadDocFunction", "read_doc", {"url": page})
    cases["ReadDocFunction, read"] = partial(stack.cold, "ReadDocFunction", "read_doc", {"url": page})
    compare(cases, runs)


def requests(stack, page):
    print("\n| | AWS requests a call |\n|---|---|")
    for tool, arguments in (("search_docs", {"query": BY_WORDS}), ("read_doc", {"url": page})):
        with stack.start("McpFunction") as function:
            call = partial(function.call, tool, **arguments)
            print(f"| cold {tool} | {stack.requests(call)} |")
            before = function.cpu_ms()
            warm = stack.requests(lambda call=call: [call() for _ in range(50)], 50)
            print(f"| warm {tool}, {(function.cpu_ms() - before) / 50:.1f} CPU ms | {warm} |")
    for label, name, variables in (
        ("warm-up, nothing due", "WarmUpFunction", {}),
        ("warm-up, renewing everything", "WarmUpFunction", {"DOCSHELF_FRESH_SECONDS": "0"}),
        ("a function being warmed", "McpFunction", {}),
    ):
        with stack.start(name, **variables) as function:
            function.invoke(WARM)
            before, made = function.cpu_ms(), stack.requests(partial(function.invoke, WARM))
            print(f"| {label}, {function.cpu_ms() - before:.0f} CPU ms | {made} |", flush=True)


def sign_in(stack, scratch, runs):
    """What checking an issuer's token adds: to a cold search, and to each warm request."""
    with Origin() as origin:
        issuer = FakeIssuer(origin)
        for function in SEARCHES:
            search = partial(stack.cold, function, "search_docs", {"query": BY_WORDS})
            signed_in = partial(search, issuer.token(), **issuer.variables)
            signed_in()
            origin.log.clear()
            compare({f"{function}, static token": search, f"{function}, issuer's token": signed_in}, runs)
            print(f"Requests to the issuer: {len(origin.log)}")

        pages = PageCache(open_stores(Settings.load({"DOCSHELF_CACHE_DIR": str(scratch / "keys")})), Fetcher())
        checker = Issuer(HttpSettings.load(issuer.variables), pages, 3600)
        tokens = [issuer.token(sub=str(number)) for number in range(200)]

        async def check_each():
            await checker.user_of(issuer.token())
            began = time.process_time()
            for token in tokens:
                await checker.user_of(token)
            return (time.process_time() - began) * 1000 / len(tokens)

        print(f"\nA warm check of a new RS256 token: {asyncio.run(check_each()):.2f} CPU ms", flush=True)


def stampede(stack, web, instances):
    """A source's full text has changed, and its pack has expired."""
    source, fresh_seconds = stack.sources[1], 30  # long enough that what one instance confirms holds for the others
    url, expired_at = source.url.replace("llms.txt", "llms-full.txt"), time.monotonic() + fresh_seconds
    web.files[url.removeprefix("https:/")] = Reply(web.text(url) + "\nOne more line.\n", delay=0.04)
    with ExitStack() as running, ThreadPoolExecutor(instances) as pool:
        start = partial(stack.start, "SearchDocsFunction", DOCSHELF_FRESH_SECONDS=str(fresh_seconds))
        cold = [running.enter_context(start()) for _ in range(instances)]
        for each in cold:  # each has a CPU of its own on Lambda, but not here: Python starts first, one at a time
            assert each.get("/")["statusCode"] == 404
        time.sleep(max(0, expired_at - time.monotonic()))
        web.log.clear()
        list(pool.map(lambda each: each.call("search_docs", query=BY_WORDS, source=source.id), cold))
    downloads = Counter(hit.path for hit in web.log if hit.status == 200)
    print(f"\n{instances} cold instances, one file changed: downloads {dict(downloads)};", end=" ")
    print(f"answers {dict(Counter(web.statuses()))}", flush=True)


def growth(new_stack, web, scratch, runs):
    """The largest site against its first tenth. With the pack already in /tmp, its transfer is left out."""
    full_text = inputs.largest(web, "llms-full.txt")
    large = full_text.replace("llms-full.txt", "llms.txt")
    query = {"query": inputs.links(web, large)[0][0]}
    stacks = {}
    print(f"\nThe largest site has {len(web.text(full_text)) / 1e6:.0f} MB of text.")
    for label, url in (("a tenth", inputs.publish_tenth(web, large)), ("all", large)):
        config = scratch / f"{label}.toml"
        config.write_text(f'[[sources]]\nid = "site"\nurl = "{url}"\n')
        stacks[label] = new_stack(config, DOCSHELF_MODEL="off")
    for function in SEARCHES:
        cases = {}
        for label, stack in stacks.items():
            search = partial(stack.cold, function, "search_docs", query)
            cases[f"{function}, {label}, pack in /tmp"] = held = partial(
                search, DOCSHELF_CACHE_DIR=str(scratch / label)
            )
            cases[f"{function}, {label}, pack from S3"] = search
            held()
        compare(cases, runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--instances", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=["starts", "requests", "sign-in", "stampede", "growth"])
    options = parser.parse_args()
    with ExitStack() as running:
        moto_url, web = running.enter_context(moto_server()), running.enter_context(Corpus(options.corpus, delay=0.04))
        scratch = Path(running.enter_context(tempfile.TemporaryDirectory()))

        def new_stack(config, **variables):
            stack = Stack(running.enter_context(Cloud(moto_url)), web, config, **variables)
            stack.build()
            return stack

        stack = new_stack(DEFAULTS)
        index = stack.sources[1].url
        page = urljoin(index, inputs.links(web, index)[0][1])
        parts = {
            "starts": partial(starts, stack, page, options.runs),
            "requests": partial(requests, stack, page),
            "sign-in": partial(sign_in, stack, scratch, options.runs),
            "stampede": partial(stampede, stack, web, options.instances),
            "growth": partial(growth, new_stack, web, scratch, options.runs),
        }
        for name in options.only or parts:
            parts[name]()


if __name__ == "__main__":
    main()
