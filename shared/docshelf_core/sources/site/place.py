"""Where a site is: which addresses are its own, and what a reference or a link means there. No I/O."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import parse_qs, quote, unquote, urljoin, urlsplit

from docshelf_core.fetch.access import Access, origin_of
from docshelf_core.sources.addresses import MARKDOWN_SUFFIXES, PAGE_PARAMETER, page_key, web_url
from docshelf_core.sources.site.spec import SiteSpec

INDEX_NAME = "llms.txt"
FULL_TEXT_NAME = "llms-full.txt"
_WHOLE_SITE = re.compile(r"llms[-_.](?:full|all|complete|ctx|ctx-full|medium|small)\.\w+", re.IGNORECASE)
_LISTING = re.compile(r"/[._]?llms[^/]*(?:/[^/]+){0,2}\.txt$|[-_]llms(?:-full)?\.txt$", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_HOST = re.compile(
    r"(?:[\w-]++\.)++(?!(?:js|ts|md|mdx|html?|txt)\b)[a-z]{2,}+/|\d++(?:\.\d++){3}(?:/|$)", re.IGNORECASE
)
_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]|/\.\.;")
_TRACKING = re.compile(r"utm|ref=", re.IGNORECASE)
_PATH_SAFE = "/:@!$&'*+,;=~"
_LONGEST_ADDRESS = 2000


def file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]


def folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


def is_markdown(url: str) -> bool:
    return file_name(url).lower().endswith(MARKDOWN_SUFFIXES)


def is_whole_site(url: str) -> bool:
    """By its name, a full text or an abridgement of one."""
    return bool(_WHOLE_SITE.fullmatch(file_name(url)))


class Place:
    def __init__(self, config: SiteSpec) -> None:
        parts = urlsplit(config.url)
        self._origin = origin_of(config.url)
        self._fold_case = config.fold_case
        name = file_name(parts.path).lower()
        self.names_file = name.endswith((".txt", *MARKDOWN_SUFFIXES)) or name.startswith("llms")
        self.url = self._origin + _tidy(parts.path) + (f"?{parts.query}" if parts.query else "")
        as_folder = self.names_file or name.endswith((".html", ".htm"))
        self.root = folder_of(self.url) if as_folder else self._origin + _tidy(parts.path + "/")
        self.base = self.root  # the index's folder after redirects, once that is known
        self.full_text_url = config.full_text_url
        origins = [self._origin, *([origin_of(config.full_text_url)] if config.full_text_url else [])]
        for host in config.allow_hosts:
            origins += [
                origin_of(host if "://" in host else f"{scheme}://{host}") for scheme in (parts.scheme, "https")
            ]
        self.access = Access(frozenset(origins), config.headers_from_env, self._origin, public_only=config.public_only)
        self._by_host = {origin.partition("://")[2]: origin for origin in reversed(origins)}
        self._apart: set[str] = set()  # keys of the listed pages whose query counts
        self.key = lru_cache(maxsize=4096)(self._key)
        self._link_page = lru_cache(maxsize=4096)(self._page_of_link)

    def is_listing(self, url: str) -> bool:
        """An index or a full text, rather than a page."""
        return (
            url == self.full_text_url
            or (self.names_file and url == self.url)
            or bool(_LISTING.search(url.partition("?")[0][-300:]))
        )

    def own(self, url: str) -> str | None:
        """The one spelling of an address on an allowed origin, without its anchor; None for any other address."""
        if len(url) > _LONGEST_ADDRESS or _UNSAFE.search(unquote(url)):
            return None
        try:
            parts = urlsplit(url)
        except ValueError:
            return None
        host = parts.netloc.lower().removesuffix({"http": ":80", "https": ":443"}.get(parts.scheme, ""))
        origin = f"{parts.scheme}://{host}"
        if origin not in self.access.origins:
            origin = self._by_host.get(host, "") if parts.scheme == "http" else ""
        return origin + _tidy(parts.path) + (f"?{parts.query}" if parts.query else "") if origin else None

    def address(self, url: str) -> str:
        """What answers print for one of the site's own files."""
        bare, query = web_url(self._fold(url.partition("?")[0])), _query(url) if self._apart else ""
        return bare + query if query and page_key(bare + query) in self._apart else bare

    def tell_apart(self, listed: Iterable[str]) -> None:
        """From now on a query counts where nothing else tells listed pages apart."""
        urls = list(listed)
        queries = defaultdict(set)
        for url in urls if any("?" in url for url in urls) else ():
            queries[self.address(url.partition("?")[0])].add(_query(url))
        self._apart = {page_key(bare + query) for bare, each in queries.items() if len(each) > 1 for query in each}
        self.key.cache_clear()

    def is_inner(self, address: str) -> bool:
        """Whether it names a page inside a full text."""
        file, _, query = address.partition("?")
        return query.startswith(f"{PAGE_PARAMETER}=") and self.is_listing(file)

    def locate(self, reference: str) -> list[str]:
        reference = reference.strip()
        if origin := self._by_host.get(re.split("[/?]", reference.lstrip("/"), maxsplit=1)[0].lower()):
            reference = f"{origin.partition('://')[0]}://{reference.lstrip('/')}"
        if _SCHEME.match(reference):
            spellings = [reference]
        elif _HOST.match(reference.lstrip("/")) or _UNSAFE.search(reference):
            return []
        elif reference.startswith("/"):
            spellings = self._from_origin(reference)
        elif self._starts_like_root("/" + reference):
            spellings = [f"{self._origin}/{reference}", self.base + reference]
        else:
            spellings = [self.base + reference, self.root + reference, *self._from_origin("/" + reference)]
        return list(dict.fromkeys(each for url in map(self.own, spellings) if url for each in self._located(url)))

    def link(self, base: str, target: str) -> str:
        """A link on the page at `base`, as an address that can be read without knowing that page."""
        page, mark, anchor = target.partition("#")
        if not page or page.startswith("?"):
            return target
        relative = not (page.startswith("/") or _SCHEME.match(page))
        absolute = self._link_page(folder_of(base) if relative else "/".join(base.split("/", 3)[:3]), page)
        return absolute + mark + anchor

    def _key(self, url: str) -> str:
        return page_key(self.address(url))

    def _page_of_link(self, base: str, page: str) -> str:
        if _SCHEME.match(page) and not (is_markdown(page) and self.own(page)):
            return page
        try:
            url = urljoin(base, page)
        except ValueError:
            return page
        return web_url(url) if "/".join(url.split("/", 3)[:3]) in self.access.origins else url

    def _starts_like_root(self, path: str) -> bool:
        top = self.root.removeprefix(self._origin).split("/")[1]
        return bool(top) and self._fold(_tidy(path) + "/").startswith(self._fold(f"/{top}/"))

    def _from_origin(self, path: str) -> list[str]:
        """A path may leave out the start of the root: under /docs/sdk/, both /sdk/setup and /setup."""
        if self._starts_like_root(path) or (self.base != self.root and (self._origin + path).startswith(self.base)):
            return [self._origin + path]
        folders = self.root.removeprefix(self._origin).split("/")[1:-1]
        prefixes = ["".join(f"/{name}" for name in folders[:depth]) for depth in range(1, len(folders) + 1)]
        spellings = [self._origin + prefix + path for prefix in prefixes]
        overlapping = [url for url in spellings[:-1] if self._fold(url + "/").startswith(self._fold(self.root))]
        return [*overlapping, *spellings[:1], *spellings[-1:], self._origin + path]

    def _located(self, url: str) -> list[str]:
        file, _, query = url.partition("?")
        inner = parse_qs(query).get(PAGE_PARAMETER) if query and self.is_listing(file) else None
        if inner and not inner[0].isdigit():
            return [f"{file}?{PAGE_PARAMETER}={quote(inner[0], safe='')}"]
        return [self._fold(file) + ("" if self.is_listing(file) else _query(url)), self._fold(file)]

    def _fold(self, url: str) -> str:
        return quote(unquote(url).lower(), safe=_PATH_SAFE + "[]") if self._fold_case else url


def _query(url: str) -> str:
    """With its question mark, in one order, and without what only tracks visitors."""
    pairs = sorted(pair for pair in url.partition("?")[2].split("&") if pair and not _TRACKING.match(pair))
    return "?" + quote("&".join(pairs), safe=_PATH_SAFE + "%") if pairs else ""


def _tidy(path: str) -> str:
    """Without doubled slashes, dot segments and needless percent-encoding."""
    plain = "/" + unquote(path, errors="surrogateescape").lstrip("/")
    tidy = posixpath.normpath(plain)
    slash = "/" if plain.endswith(("/", "/.", "/..")) and tidy != "/" else ""
    return quote(tidy + slash, safe=_PATH_SAFE, errors="surrogateescape")
