"""Which addresses are a site's own, and what a reference or a link means there. Nothing here does I/O."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, quote, unquote, urljoin, urlsplit

from docshelf_core.fetch.access import Access, origin_of
from docshelf_core.sources.addresses import MARKDOWN_SUFFIXES, PAGE_PARAMETER, page_key, web_url
from docshelf_core.sources.base import Routes

if TYPE_CHECKING:
    from docshelf_core.sources.site.spec import SiteSpec

INDEX_NAME = "llms.txt"
FULL_TEXT_NAME = "llms-full.txt"
_FULL_TEXT = re.compile(
    r"/llms[-_.](?:full|all|complete|ctx|ctx-full|medium|small)(?:[-_.]?(?:part-?)?\d+)?\.\w+(?:/\d+)?$", re.IGNORECASE
)
_LISTING = re.compile(
    r"/[._]?llms[^/]*(?:/.+)?\.txt(?:/\d+)?$|/[._]llms/.+\.md$|[-_]llms(?:-full)?\.txt$", re.IGNORECASE
)
_DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml", ".rst", ".rst.txt", ".ipynb", ".pdf")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_HOST = re.compile(
    r"(?:[\w-]++\.)++(?!(?:js|ts|md|mdx|html?|txt)\b)[a-z]{2,}+/|\d++(?:\.\d++){3}(?:/|$)", re.IGNORECASE
)
_NAMED_ORIGIN = re.compile(r"(https?://)(www\.)?((?:[\w-]+\.)+[a-z][\w-]*(?::\d+)?)")
_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]|/\.\.;")
_TRACKING = re.compile(r"utm|ref=", re.IGNORECASE)
_PATH_SAFE = "/:@!$&'*+,;=~"
_LONGEST_ADDRESS = 2000


def file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]


def folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


def folders_above(url: str) -> list[str]:
    """The folder that an address lies in, and each one above it."""
    folders = [folder_of(url)]
    while folders[-1].count("/") > 3:
        folders.append(folder_of(folders[-1][:-1]))
    return folders


def is_markdown(url: str) -> bool:
    return file_name(url).lower().endswith(MARKDOWN_SUFFIXES)


def is_document(url: str) -> bool:
    """Whether its name says that it may be a document in another format than Markdown or HTML."""
    return file_name(url).lower().endswith(_DOCUMENT_SUFFIXES)


def is_full_text(url: str) -> bool:
    """Whether its name says that it is a full text, a part of one, or an abridgement."""
    return bool(_FULL_TEXT.search(url.partition("?")[0][-300:]))


def inner_address(file: str, name: str) -> str:
    """The address of a page that is only a part of a file."""
    return f"{file.partition('?')[0]}?{PAGE_PARAMETER}={quote(name, safe='')}"


class SiteUrls:
    """A site's addresses, given its configuration and what a build has learned. It never changes.

    It reads three routes, each of which may be absent: `origin`, where the site uses its `www.` twin; `base`, the
    folder of its index or first page after redirects; and `queries`, the keys of pages that only a query tells apart.
    """

    def __init__(self, spec: "SiteSpec", routes: Routes) -> None:
        self.routes, self._spec = routes, spec
        parts, configured = urlsplit(spec.url), origin_of(spec.url)
        name = file_name(parts.path).lower()
        self.url = configured + _tidy(parts.path) + (f"?{parts.query}" if parts.query else "")
        self.names_document = is_document(name)
        self.names_listing = not self.names_document and (
            name.endswith((".txt", *MARKDOWN_SUFFIXES)) or name.startswith("llms")
        )
        if self.names_listing or self.names_document or name.endswith((".html", ".htm")):
            self.root = folder_of(self.url)
        else:
            self.root = configured + _tidy(parts.path + "/")
        self.full_text_url = spec.full_text_url

        others = [origin_of(spec.full_text_url)] if spec.full_text_url else []
        for host in spec.allow_hosts:
            others += [origin_of(host if "://" in host else f"{scheme}://{host}") for scheme in (parts.scheme, "https")]
        self.twins = [configured, *(twin for twin in _twins(configured) if twin not in others)]
        self.origin: str = routes.get("origin", configured)
        self.base: str = self._at_origin(routes.get("base", self.root))
        origins = [*self.twins, *others]
        self.access = Access(frozenset(origins), spec.headers_from_env, configured, public_only=spec.public_only)
        self._by_host = {origin.partition("://")[2]: origin for origin in reversed(origins)}
        self._with_query = frozenset(routes.get("queries", ()))
        self.key = lru_cache(maxsize=4096)(self._key)
        self.locate = lru_cache(maxsize=512)(self._locate)
        self._link_page = lru_cache(maxsize=4096)(self._page_of_link)

    def learn(self, **routes: object) -> "SiteUrls":
        return SiteUrls(self._spec, {**self.routes, **routes})

    def based_at(self, folder: str, text: str = "") -> "SiteUrls":
        """The site once its first file was found in this folder. `text` is that file's, and may prefer a twin."""
        found = origin_of(folder)
        if found == self.twins[0]:
            found = max(self.twins, key=lambda twin: text.count(twin + "/"))
        return self.learn(base=folder, origin=found if found in self.twins else self.origin)

    def telling_apart(self, listed: Iterable[str]) -> "SiteUrls":
        """The site once its pages are listed. A query counts where nothing else tells them apart."""
        urls = list(listed)
        if not any("?" in url for url in urls):
            return self
        queries = defaultdict(set)
        for url in urls:
            queries[self.address(url.partition("?")[0])].add(_query(url))
        keys = {page_key(bare + query) for bare, each in queries.items() if len(each) > 1 for query in each}
        return self.learn(queries=sorted(keys))

    def is_listing(self, url: str) -> bool:
        """Whether it is an index or a full text, rather than a page."""
        return (
            url == self.full_text_url
            or (self.names_listing and url == self.url)
            or bool(_LISTING.search(url.partition("?")[0][-300:]))
        )

    def is_inner(self, address: str) -> bool:
        """Whether it names a page inside a full text or a document."""
        file, _, query = address.partition("?")
        return query.startswith(f"{PAGE_PARAMETER}=") and self._has_inner_pages(file)

    def own(self, url: str) -> str | None:
        """The one spelling of an address on an allowed origin, without its anchor. None for any other address."""
        if len(url) > _LONGEST_ADDRESS or _UNSAFE.search(unquote(url)):
            return None
        try:
            parts = urlsplit(url)
        except ValueError:
            return None
        host = parts.netloc.lower().removesuffix({"http": ":80", "https": ":443"}.get(parts.scheme, ""))
        origin = f"{parts.scheme}://{host}"
        if origin not in self.access.origins:
            if parts.scheme != "http" or host not in self._by_host:
                return None
            origin = self._by_host[host]
        return self._at_origin(origin + _tidy(parts.path) + (f"?{parts.query}" if parts.query else ""))

    def address(self, url: str) -> str:
        """What answers print for one of the site's own files."""
        bare = web_url(self._fold(self._at_origin(url).partition("?")[0]))
        query = _query(url) if self._with_query else ""
        return bare + query if query and page_key(bare + query) in self._with_query else bare

    def _locate(self, reference: str) -> list[str]:
        """The addresses that a reference may mean, best first."""
        reference = reference.strip()
        host = re.split("[/?]", reference.lstrip("/"), maxsplit=1)[0].lower()
        if host in self._by_host:
            reference = f"{self._by_host[host].partition('://')[0]}://{reference.lstrip('/')}"
        if _SCHEME.match(reference):
            spellings = [reference]
        elif _HOST.match(reference.lstrip("/")) or _UNSAFE.search(reference):
            return []
        elif reference.startswith("/"):
            spellings = self._from_origin(reference)
        elif self._starts_like_root("/" + reference):
            spellings = [f"{self.origin}/{reference}", self.base + reference]
        else:
            spellings = [self.base + reference, self.root + reference, *self._from_origin("/" + reference)]
        return list(dict.fromkeys(each for url in map(self.own, spellings) if url for each in self._located(url)))

    def link(self, base: str, target: str) -> str:
        """A link on the page at `base`, as an address that can be read without knowing that page."""
        page, mark, anchor = target.partition("#")
        if not page or page.startswith("?"):
            return target
        is_relative = not (page.startswith("/") or _SCHEME.match(page))
        return self._link_page(folder_of(base) if is_relative else _origin_part(base), page) + mark + anchor

    def _key(self, url: str) -> str:
        return page_key(self.address(url))

    def _at_origin(self, url: str) -> str:
        written = _origin_part(url)
        return self.origin + url[len(written) :] if written in self.twins else url

    def _has_inner_pages(self, file: str) -> bool:
        return self.is_listing(file) or is_document(file) or file == self.routes.get("document")

    def _page_of_link(self, base: str, page: str) -> str:
        if _SCHEME.match(page) and not (is_markdown(page) and self.own(page)):
            return page
        try:
            url = urljoin(base, page)
        except ValueError:
            return page
        return web_url(url) if _origin_part(url) in self.access.origins else url

    def _starts_like_root(self, path: str) -> bool:
        top = self.root.split("/")[3]
        return bool(top) and self._fold(_tidy(path) + "/").startswith(self._fold(f"/{top}/"))

    def _from_origin(self, path: str) -> list[str]:
        """A path may leave out the start of the root: under /docs/sdk/, both /sdk/setup and /setup."""
        root = self._at_origin(self.root)
        if self._starts_like_root(path) or (self.base != root and (self.origin + path).startswith(self.base)):
            return [self.origin + path]
        spellings = [folder[:-1] + path for folder in reversed(folders_above(root)[:-1])]
        overlapping = [url for url in spellings[:-1] if self._fold(url + "/").startswith(self._fold(root))]
        return [*overlapping, *spellings[:1], *spellings[-1:], self.origin + path]

    def _located(self, url: str) -> list[str]:
        file, _, query = url.partition("?")
        inner = parse_qs(query).get(PAGE_PARAMETER) if query and self._has_inner_pages(file) else None
        if inner and not (inner[0].isdigit() and self.is_listing(file)):
            return [inner_address(file, inner[0])]
        return [self._fold(file) + ("" if self.is_listing(file) else _query(url)), self._fold(file)]

    def _fold(self, url: str) -> str:
        return quote(unquote(url).lower(), safe=_PATH_SAFE + "[]") if self._spec.fold_case else url


def _origin_part(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def _twins(origin: str) -> list[str]:
    """The origins that are the same site to its readers: with or without `www.`, and over HTTPS."""
    named = _NAMED_ORIGIN.fullmatch(origin)
    if not named:
        return []
    twins = [scheme + www + named[3] for scheme in dict.fromkeys([named[1], "https://"]) for www in ("", "www.")]
    return [twin for twin in twins if twin != origin]


def _query(url: str) -> str:
    """The query with its question mark, in one order, and without what only tracks visitors."""
    pairs = sorted(pair for pair in url.partition("?")[2].split("&") if pair and not _TRACKING.match(pair))
    return "?" + quote("&".join(pairs), safe=_PATH_SAFE + "%") if pairs else ""


def _tidy(path: str) -> str:
    """The path without doubled slashes, dot segments and needless percent-encoding."""
    plain = "/" + unquote(path, errors="surrogateescape").lstrip("/")
    tidy = posixpath.normpath(plain)
    slash = "/" if plain.endswith(("/", "/.", "/..")) and tidy != "/" else ""
    return quote(tidy + slash, safe=_PATH_SAFE, errors="surrogateescape")
