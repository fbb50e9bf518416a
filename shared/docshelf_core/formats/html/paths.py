"""A docset's page paths, as keys, as links and as people write them."""

import posixpath
import re
from urllib.parse import quote, unquote

LINK_SAFE = "%/:?#[]@!$&'*+,;=~"  # These may stay as they are inside a Markdown link.
_WEB_SCHEMES = ("http:", "https:", "mailto:", "ftp:")


def resolve_link(page: str, link: str, root: str = "") -> str | None:
    """A link on a page as a path after the docset's `root`, or as the address it is. None if it leaves the docset."""
    link = link.strip()
    if link.lower().startswith(_WEB_SCHEMES) or "://" in link[:20]:
        return quote(link, safe=LINK_SAFE)
    if link.startswith("/") or link.lower().startswith(("data:", "javascript:")):
        return None
    path, mark, anchor = link.partition("#")
    path = path.partition("?")[0]
    target = posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
    if target.partition("/")[0] == "..":
        return None
    if target == "." or path.endswith("/"):
        target = posixpath.normpath(f"{target}/index")
    return root + quote(target + mark + anchor if anchor else target, safe=LINK_SAFE)


def url_path(path: str) -> str:
    """A page's path inside a URL."""
    return quote(path, safe="/:@!$&'*+,;=~")


def spellings(written: str) -> list[str]:
    """The page paths that a written one may mean, best first."""
    forms = []
    for form in (written.strip(), unquote(written.strip())):
        path = form.removeprefix("./").strip("/") or "index"
        for cased in (path, path.lower()):
            bare = re.sub(r"\.(?:html?|md)$", "", cased)
            forms += [cased, bare, f"{bare}/index", bare.removesuffix("/index")]
    # Some docsets decode their paths, and then replace the signs that a file name should not have.
    plain = re.sub("[!;:]", "-", forms[-3]).replace("+", "_plus_")
    return list(dict.fromkeys([*forms, plain]))
