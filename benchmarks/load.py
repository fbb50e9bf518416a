"""Many clients at once on `docshelf serve`, with its default limits. Everything is on loopback, and generated.

Ordinary clients search and read throughout. Halfway, others join: some read from a site that hangs, and some stall.
"""

import argparse
import asyncio
import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import chdir, suppress

import psutil

from tests.origin import Origin
from tests.serving import Server, until

PAGES, HANGING_CLIENTS, STALLING_CLIENTS = 500, 60, 20
EXPECTED = {200, 429, 503}
MEMORY_GROWTH = 1.05  # allowed over the last quarter of the run
chance = random.Random(1)
WORDS = ["".join(chance.choices("bcdfglmnprst" + "aeiou" * 2, k=chance.randint(4, 9))) for _ in range(5000)]
COMMONNESS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(count):
    return " ".join(chance.choices(WORDS, cum_weights=COMMONNESS, k=count))


def page():
    return f"# {words(3)}\n" + "".join(f"\n## {words(2)}\n\n{words(120)}.\n" for _ in range(6))


def request(client, path, message=None):
    body = json.dumps(message).encode() if message else b""
    head = (
        f"{'POST' if message else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\nAccept: application/json\r\n"
        f"X-Forwarded-For: 10.0.{client // 256}.{client % 256}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def tool_call(client, name, **arguments):
    params = {"name": name, "arguments": arguments}
    return request(client, "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def ordinary(client):
    address = f"page/{chance.randrange(PAGES)}"
    choices = [
        tool_call(client, "search_docs", query=words(3), source="site"),
        request(client, f"/tools/search_docs?source=site&query={words(3).replace(' ', '+')}"),
        request(client, f"/docs/site/{address}"),
    ]
    return chance.choice(choices)


def hanging(client):
    return request(client, f"/docs/hanging/unlisted/{chance.randrange(10**6)}")


class Run:
    def __init__(self, server, seconds):
        self.port, self.process = server.port, psutil.Process(server.process.pid)
        self.seconds, self.start = seconds, time.monotonic()
        self.statuses, self.waits, self.memory = defaultdict(Counter), defaultdict(list), []

    def elapsed(self):
        return time.monotonic() - self.start

    async def client(self, number, next_request):
        """Asks again as soon as it has an answer, and a second after a refusal."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        while (asked := self.elapsed()) < self.seconds:
            is_late = asked >= self.seconds / 2
            group = f"{next_request.__name__}, {'second' if is_late else 'first'} half"
            writer.write(next_request(number + 1000 * is_late))  # a new address, so that the halves have equal budgets
            try:
                head = (await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 60)).lower()
                body = await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
            except (OSError, EOFError) as error:
                self.statuses[group][type(error).__name__] += 1
                break
            status = "tool error" if b'"isError":true' in body else int(head.split()[1])
            self.statuses[group][status] += 1
            if status == 200:
                self.waits[group].append(self.elapsed() - asked)
            else:
                await asyncio.sleep(1)
        writer.close()

    async def stall(self, number):
        """Stops in its headers or in its body, and starts again when it is dropped."""
        while self.elapsed() < self.seconds:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            writer.write(tool_call(number, "search_docs", query="never sent")[: 30 if number % 2 else -5])
            with suppress(OSError):
                await asyncio.wait_for(reader.read(), self.seconds - self.elapsed())
            writer.close()

    async def trouble(self, first):
        await asyncio.sleep(self.seconds / 2)
        await asyncio.gather(
            *(self.client(first + number, hanging) for number in range(HANGING_CLIENTS)),
            *(self.stall(first + HANGING_CLIENTS + number) for number in range(STALLING_CLIENTS)),
        )

    async def watch_memory(self):
        for _ in range(12):
            await asyncio.sleep(self.seconds / 12)
            self.memory.append(self.process.memory_info().rss / 2**20)

    async def all(self, clients):
        everyone = (self.client(number, ordinary) for number in range(clients))
        await asyncio.gather(self.watch_memory(), self.trouble(clients), *everyone)


def report(run, cpu_seconds):
    print("| clients | statuses | answers a second | median ms | 99th percentile ms |\n|---|---|---|---|---|")
    for group, statuses in run.statuses.items():
        counts = ", ".join(f"{status}: {count}" for status, count in sorted(statuses.items(), key=str))
        waits = run.waits[group]
        cuts = statistics.quantiles(waits, n=100) if len(waits) > 1 else None
        times = f"{cuts[49] * 1000:.0f} | {cuts[98] * 1000:.0f}" if cuts else " | "
        print(f"| {group} | {counts} | {len(waits) / run.seconds * 2:.0f} | {times} |")
    print(f"\nResident MiB, every {run.seconds / 12:.0f} s:", *(f"{size:.0f}" for size in run.memory))
    print(f"Server CPU: {cpu_seconds:.1f} s, {cpu_seconds * 1000 / sum(map(len, run.waits.values())):.1f} ms an answer")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200, choices=range(1, 501), metavar="1..500")
    parser.add_argument("--seconds", type=int, default=60, choices=range(12, 3601), metavar="12..3600")
    options = parser.parse_args()
    with Origin() as site, Origin() as hangs, tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        sources = [
            f"--source=site={site.publish({f'page/{number}': page() for number in range(PAGES)})}",
            f"--source=hanging={hangs.publish({'start': page()})}",
        ]
        variables = {"DOCSHELF_CACHE_DIR": scratch, "DOCSHELF_MODEL": "off", "no_proxy": "127.0.0.1"}
        with Server(*sources, MCP_TRUSTED_PROXIES="127.0.0.1", TRUSTED_PROXY_HOPS="1", **variables) as server:
            until(lambda: server.health()["fullText"]["sources"] == 2)
            hangs.files["*"] = lambda _: time.sleep(60)
            run = Run(server, options.seconds)
            before = sum(run.process.cpu_times()[:2])
            asyncio.run(run.all(options.clients))
            report(run, sum(run.process.cpu_times()[:2]) - before)
            health, log = server.health(), server.log()
    faults = {
        "another status": any(statuses.keys() - EXPECTED for statuses in run.statuses.values()),
        "memory still grows": run.memory[-1] > run.memory[-4] * MEMORY_GROWTH,
        "slots left taken": health["inFlightRequests"] or health["queuedRequests"],
        f"the server logged: {log[:2000]}": log,
    }
    sys.exit("; ".join(fault for fault, found in faults.items() if found) or None)


if __name__ == "__main__":
    main()
