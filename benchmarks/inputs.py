"""What to measure on, chosen from a corpus by size alone, with calls made mechanically from its own titles."""

import json
import random
import re

SMALL_HOST = "tenth.example"
_LINK = re.compile(r"^- \[([^\]]+)\]\((\S+)\)(?:: (.*))?", re.MULTILINE)


def _address(web, file):
    return "https://" + str(file.relative_to(web.folder)).removesuffix(".gz")


def largest(web, name):
    return max((_address(web, file) for file in web.folder.rglob(name + "*")), key=lambda url: len(web.text(url)))


def site_with_most_page_files(web):
    indexes = [file.with_name("llms.txt") for file in web.folder.rglob("llms-full.txt")]
    indexes = [file for file in indexes if file.exists() and len(list(file.parent.rglob("llms.txt"))) == 1]
    return _address(web, max(indexes, key=lambda file: sum(page.stat().st_size for page in file.parent.rglob("*.md"))))


def links(web, index):
    return _LINK.findall(web.text(index))


def publish_tenth(web, index):
    """Serve the first tenth of a site on another host, and return its index's address."""
    host = index.split("/")[2]
    full = web.text(index.replace("llms.txt", "llms-full.txt"))
    kept = full[: full.find("\n# ", len(full) // 10)]
    lines = [line for line in web.text(index).splitlines() if not (link := _LINK.match(line)) or link[2] in kept]
    small = index.replace(host, SMALL_HOST)
    for _, url, _ in _LINK.findall("\n".join(lines)):  # A page may be listed only because a kept one links to it.
        if page_file := web.files.read(url.removeprefix("https:/")):
            web.files[url.replace(host, SMALL_HOST).removeprefix("https:/")] = page_file
    web.files[small.removeprefix("https:/")] = "\n".join(lines).replace(host, SMALL_HOST)
    web.files[small.removeprefix("https:/").replace("llms.txt", "llms-full.txt")] = kept.replace(host, SMALL_HOST)
    return small


def publish_tenfold(web, slug):
    """Serve a docset with every page and entry ten times, and return its slug."""
    base, big = f"https://documents.devdocs.io/{slug}/", "tenfold"
    pages, entries = web.json(base + "db.json"), web.json(base + "index.json")["entries"]
    copies = [f"copy{n}/" for n in range(10)]
    index = {
        "entries": [entry | {"path": copy + entry["path"]} for copy in copies for entry in entries],
        "types": [],
    }
    web.files[f"/documents.devdocs.io/{big}/index.json"] = json.dumps(index)
    web.files[f"/documents.devdocs.io/{big}/db.json"] = json.dumps(
        {copy + path: html for copy in copies for path, html in pages.items()}
    )
    row = {"name": "Tenfold", "slug": big, "type": "simple", "mtime": 1, "db_size": 0}
    catalog = json.dumps([*web.json("https://devdocs.io/docs.json"), row])
    web.files["/devdocs.io/docs.json"] = web.files["/devdocs.io/docs/docs.json"] = catalog
    return big


def site_calls(pages, count):
    """For each tool, `count` different calls. Queries are by turns a title and the start of a description."""
    sample = random.Random(0).choices(pages, k=count)
    urls = [url for _, url, _ in sample]
    queries = [" ".join(about.split()[:9]) if n % 2 and about else title for n, (title, _, about) in enumerate(sample)]
    return {
        "search_docs": [{"query": query} for query in queries],
        "read_doc": [{"url": url} for url in urls],
        "read_docs_batch": [{"urls": (urls * 2)[n : n + 5]} for n in range(count)],
        "list_docs": [{"mode": "pages", "offset": n} if n % 2 else {} for n in range(count)],
        "get_code_examples": [{"url": url} for url in urls],
        "find_across_sdks": [{"query": title} for title, _, _ in sample],
        "list_recent_updates": [{"days": 30 + n} for n in range(count)],
        "get_product_guide": [{"product": "guide"}] * count,
        "get_changes": [{"days": 30 + n} for n in range(count)],
    }


def docset_calls(web, slug, count):
    entries = web.json(f"https://documents.devdocs.io/{slug}/index.json")["entries"]
    sample = random.Random(0).sample(entries, count)
    pages = [{"docset": slug, "path": entry["path"].partition("#")[0]} for entry in sample]
    return {
        "search": [{"query": entry["name"]} for entry in sample],
        "read (anchor)": [{"docset": slug, "path": entry["path"]} for entry in sample],
        "read (page)": pages,
        "toc": pages,
        "list_docsets": [{}] * count,
        "install_docset": [{"slug": slug}] * count,
    }
