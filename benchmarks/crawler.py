"""The crawler on a made-up site, small and at ten times the size.

    python -m benchmarks.crawler [--pages 200]

The site is served from another process, so the figures are docshelf's own CPU in ms for each page: the first crawl
with its conversion, a check that finds no change, and a second build from the stored pages. Indexing is not included.
"""

import argparse
import multiprocessing
import os
import random
import tempfile
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.job import Job
from docshelf_core.settings import Settings
from docshelf_core.sources.site.source import SiteSource
from docshelf_core.sources.site.spec import SiteSpec
from docshelf_core.store.opening import open_stores

MENU_LINKS = 60
WORDS = ["ferry", "harbour", "tide", "route", "ticket", "cabin", "signal", "anchor", "crew", "cargo", "north", "night"]


def path_of(number):
    return f"/part-{number // 20}/topic-{number}.html" if number else "/"


def web_page(number, pages):
    """About 15 KB: a menu that every page has, links to five pages below it, and ten sections with code."""
    chance = random.Random(number)
    linked = [*range(MENU_LINKS), *range(5 * number + 1, 5 * number + 6)]
    menu = "".join(f'<li><a href="{path_of(each)}">Topic {each}</a></li>' for each in linked if each < pages)
    sections = "".join(
        f'<h2 id="s{part}">Section {part}</h2><p>{" ".join(chance.choices(WORDS, k=150))}</p><pre>sail({part})</pre>'
        for part in range(10)
    )
    return f"<!doctype html><nav><ul>{menu}</ul></nav><main><h1>Topic {number}</h1>{sections}</main>"


def serve(pages, has_sitemap, requests, pipe):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            with requests.get_lock():
                requests.value += 1
            body = files.get(self.path, "").encode()
            is_unchanged = self.headers["If-None-Match"] is not None
            self.send_response(304 if is_unchanged else 200 if body else 404)
            self.send_header("ETag", '"1"')
            self.send_header("Content-Length", "0" if is_unchanged else str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if is_unchanged else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        files = {path_of(number): web_page(number, pages) for number in range(pages)}
        if has_sitemap:
            items = "".join(f"<url><loc>{url}{path}</loc><lastmod>2020-01-01</lastmod></url>" for path in files)
            files["/sitemap.xml"] = f"<urlset>{items}</urlset>"
        pipe.send(url)
        server.serve_forever()


@contextmanager
def site(pages, has_sitemap):
    """The site's address, and its count of requests."""
    requests, (receiver, sender) = multiprocessing.Value("i", 0), multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=serve, args=(pages, has_sitemap, requests, sender))
    process.start()
    try:
        yield receiver.recv(), requests
    finally:
        process.kill()
        process.join()


def measure(pages, has_sitemap):
    with site(pages, has_sitemap) as (url, requests), tempfile.TemporaryDirectory() as cache:
        stores = open_stores(Settings.load({"DOCSHELF_CACHE_DIR": cache}))
        cells = []

        def timed(step):
            """Each step has a page cache of its own, as a new process would."""
            source = SiteSource(SiteSpec(url=url), PageCache(stores, Fetcher()), stores.records, pages)
            began, asked = time.process_time(), requests.value
            result = step(source)
            cells.append(f"{(time.process_time() - began) * 1000 / pages:.2f} | {requests.value - asked}")
            return result

        def build(source):
            snapshot = source.collect(Job.lasting(3600, 3600))
            assert sum(bool(page.document.text) for page in snapshot.pages) == pages
            return snapshot

        snapshot = timed(build)
        assert not timed(lambda source: source.check(snapshot, Job.lasting(3600, 0))).changed
        timed(build)
        return f"| {'sitemap' if has_sitemap else 'links'} | {pages} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=200)
    pages = parser.parse_args().pages
    os.environ["no_proxy"] = "127.0.0.1"
    measure(5, has_sitemap=True)  # The imports are not to be counted.
    print("| found by | pages | crawl | requests | check | requests | rebuild | requests |\n" + "|---" * 8 + "|")
    for has_sitemap in (False, True):
        for size in (pages, 10 * pages):
            print(measure(size, has_sitemap), flush=True)


if __name__ == "__main__":
    main()
