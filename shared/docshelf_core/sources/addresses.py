"""The spellings of one page's address."""

import re
from urllib.parse import quote, unquote, urlsplit

PAGE_PARAMETER = "page"  # It names a page inside a file, as in llms-full.txt?page=getting-started.
LONGEST_PRINTED = 450  # Tools take 500 characters, and an anchor may follow.
MARKDOWN_SUFFIXES = (".md", ".mdx", ".markdown")
_MARKDOWN_SUFFIX = re.compile(r"(?:(?<=/)index(?:\.html)?)?\.(?:md|mdx|markdown)$", re.IGNORECASE)
_ANY_SUFFIX = re.compile(r"(?:/index)?(?:\.html?)?(?:\.(?:md|mdx|markdown))?/?$", re.IGNORECASE)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def web_url(url: str) -> str:
    """The address that answers print: without the Markdown suffix, and safe inside a Markdown link."""
    page, mark, anchor = url.partition("#")
    return quote(_MARKDOWN_SUFFIX.sub("", page) + mark + anchor, safe="%/:?#[]@!$&'*+,;=~")


def page_key(url: str) -> str:
    """One key for every spelling: suffix, anchor, doubled slashes and percent-encoding do not count."""
    parts = urlsplit(url)
    host = parts.netloc.lower().removesuffix(_DEFAULT_PORTS.get(parts.scheme, ""))
    path = _ANY_SUFFIX.sub("", re.sub("/{2,}", "/", unquote(parts.path)), count=1)
    query = unquote(parts.query).removeprefix(f"{PAGE_PARAMETER}=")
    return f"{host}{path}?{query}" if query else host + path


def last_name(url: str) -> str:
    """The end of a page's path, without its suffix."""
    return page_key(url.partition("?")[0]).rpartition("/")[2]
