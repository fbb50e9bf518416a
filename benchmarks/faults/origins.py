"""Sites that misbehave, through `docshelf mcp`: how soon each is refused, in what words, and at what peak of memory."""

import gzip
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.faults.stage import FAULT, over_mcp, staged
from benchmarks.ways import DOCSHELF, Stdio
from tests.origin import Origin, Reply

_OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"


def _stream(start, piece, pause, handler):
    handler.wfile.write(start)
    end = time.monotonic() + 40
    while time.monotonic() < end:
        handler.wfile.write(piece)
        time.sleep(pause)


hang = partial(_stream, b"", b"", 1)
stream_without_end = partial(_stream, _OK + b"\r\n", b"words and more\n" * 10_000, 0)


def bomb(megabytes):
    return Reply(gzip.compress(b"a" * 1_000_000) * megabytes, headers={"Content-Encoding": "gzip"})


def links(count):
    return "# Site\n\n" + "".join(f"- [Page {number}](/docs/page-{number}.md)\n" for number in range(count))


def faults():
    return {
        "hangs": hang,
        "drips its headers": partial(_stream, _OK + b"X-Slow: ", b"a", 0.5),
        "drips its body": partial(_stream, _OK + b"\r\n", b"a", 0.5),
        "never ends": stream_without_end,
        "redirects in a loop": Reply(status=302, headers={"Location": "/llms.txt"}),
        "gzip bomb of 10 GB": bomb(10_000),
        "gzip bomb of 90 MB": bomb(90),
        "a million links": links(1_000_000),
    }


def is_refused(server, name, source, words=""):
    """Search a source twice, and print what that cost. `words` are expected in the first refusal."""
    seconds, answers = [], []
    for _ in range(2):
        began = time.monotonic()
        answers.append(over_mcp(server, "search_docs", {"query": "ferry", "source": source}))
        seconds.append(time.monotonic() - began)
    first = answers[0][0]
    print(f"{name}: {seconds[0]:.1f} s, again {seconds[1]:.2f} s, {server.peak_mb():.0f} MB\n    {first[:260]}")
    return words in first and all(is_error and FAULT not in text for text, is_error in answers)


def meet(name, reply):
    with (
        Origin({"*": reply}) as origin,
        Stdio(os.environ, [*DOCSHELF, "mcp", f"--source=bad={origin.url}/llms.txt"]) as server,
    ):
        return is_refused(server, name, "bad")


def main():
    replies = faults()
    with staged(), ThreadPoolExecutor(3) as pool:
        slow = list(pool.map(lambda name: meet(name, replies.pop(name)), list(replies)[:3]))
        sys.exit(not all([*slow, *map(meet, replies, replies.values())]))


if __name__ == "__main__":
    main()
