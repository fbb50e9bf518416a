"""The pages of a site that has no llms.txt: from its sitemap, its Sphinx inventory, and the links under its address."""

import mimetypes
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from docshelf_core.errors import AccessDenied, SourceError
from docshelf_core.fetch.cache import Cached
from docshelf_core.sources.base import Missing
from docshelf_core.sources.problems import pages, summary
from docshelf_core.sources.site.converted import ConvertedPage
from docshelf_core.sources.site.decoding import EmptyPage, title_of
from docshelf_core.sources.site.discovery import inventory, robots, sitemap
from docshelf_core.sources.site.discovery.base import Discovery
from docshelf_core.sources.site.discovery.editions import other_editions
from docshelf_core.sources.site.files import is_absent
from docshelf_core.sources.site.index import ListedPage
from docshelf_core.sources.site.inputs import Inputs, attempt
from docshelf_core.sources.site.urls import SiteUrls, file_name, folder_of, folders_above, is_document, is_markdown

MAX_SITEMAPS = 50
MAX_KNOWN_PAGES = 200_000
# What generators add to a site: indexes, search forms, source listings, tag lists and the whole book on one page.
_GENERATED = re.compile(
    r"(?:^|/)(?:genindex[\w-]*|py-modindex|\w+-routingtable|index-all|all(?:classes|packages)[\w-]*)(?:\.html|/)?$"
    r"|(?:^|/)(?:_(?:modules|sources|static|images|downloads)|class-use|cdn-cgi)/"
    r"|(?:^|/)page/\d+/?$|(?:_source|-members|\.rs)\.html$"
    r"|^(?:[\w.-]+/){0,2}?(?:search|print)\.html$|^(?:404(?:\.html|/)?$|tags/[^/]*/?$)"
)
_DATE = re.compile(r"(?<!\d)(?:19|2[01])\d\d(?:[-/_]?\d\d?){0,2}(?=[-/_.]|$)")
_WANTED_DOCUMENT = re.compile(r"(?:openapi|swagger)[\w.-]*\.(?:json|ya?ml)|.*\.(?:pdf|ipynb|rst)", re.IGNORECASE)
_DOWNLOAD = re.compile(r"\.(?:gz|tgz|bz2|xz|zst|7z|whl|jar|dmg|deb|rpm|epub|woff2?|ttf|webp|inv|asc|rss|atom)$")
_INDEX_FILE = re.compile(r"(?:^|/)index\.\w+$")
_MOST_REPEATS = 2  # A relative link that a site answers at any depth repeats a folder's name for ever.


def needs_javascript(url: str) -> SourceError:
    return SourceError(
        f"{url} has no text without JavaScript, which docshelf does not run. Use the site's llms.txt if it has one,"
        " or the folder or Git repository that the site is built from",
        "file",
    )


class LinkDiscovery(Discovery):
    """Starts at the source's address, and keeps to the folder where that leads and to what robots.txt allows."""

    lists_pages = False

    def __init__(self, urls: SiteUrls, inputs: Inputs) -> None:
        super().__init__(urls)
        self._inputs = inputs
        self._robots = cache(self._load_robots)
        self._wanted = cache(self._wanted_address)
        self._disallowed: set[str] = set()
        self._start = urls.url
        if not self._robots(robots.robots_url(urls.url)).allows(urls.url):
            raise robots.disallowed(urls.url)
        first = attempt(inputs.load, urls.url)
        if isinstance(first, Cached):
            self._start_at(first)
        elif isinstance(first, AccessDenied) or not is_absent(first):
            raise first
        self.urls = self.urls.learn(crawled=True)
        if isinstance(first, Cached) and ConvertedPage.from_text(first.text).subpages:
            self.urls = self.urls.learn(document=self.urls.own(first.url.partition("?")[0]))
            return
        self._read_sitemaps()
        self._read_inventory()
        if isinstance(first, EmptyPage) and not self.pages:
            raise needs_javascript(urls.url)
        if isinstance(first, SourceError) and not self.pages:
            raise SourceError(
                f"No llms.txt, sitemap or web page was found for {urls.url} ({first})", "file", first.status
            )
        self.urls = self.urls.telling_apart(page.url for page in self.pages)

    def pages_linked_from(self, copy: Cached) -> list[ListedPage]:
        """A link's query is dropped, and a dated page leads to no other date: both can go on for ever."""
        if self._wanted.cache_info().currsize > MAX_KNOWN_PAGES:
            return []
        found = [self._wanted(link.partition("?")[0]) for link in ConvertedPage.from_text(copy.text).links]
        date = self._date_in(copy.url)
        return [ListedPage(url, "") for url in found if url and not (date and self._date_in(url) not in {"", date})]

    def unwanted(self, urls: Iterable[str], *, is_final: bool) -> set[str]:
        paths = {url: self._path(url) for url in urls}
        editions = tuple(other_editions(set(paths.values()), self._path(self._start), is_final=is_final))
        if is_final:
            self._report_left_out(editions)
        # A redirect may lead where no link would be followed.
        strays = {url for url in paths if url not in {self._start, self.urls.url} and not self._wanted(url)}
        return strays | {url for url, path in paths.items() if f"{path}/".startswith(editions)}

    def _start_at(self, first: Cached) -> None:
        self._inputs.enter(self.urls.url, first)
        self.pages.append(ListedPage(self.urls.url, ""))
        page = ConvertedPage.from_text(first.text)
        self.title = title_of(page.markdown)
        moved = self.urls.based_at(folder_of(first.url))
        self._start = moved.own(first.url) or first.url
        folder = moved.own(self.urls.root) or self.urls.root
        if not f"{self._start}/".startswith(folder):
            folder = folder_of(self._start)
        elif f"{self._start}/" == folder and not any((moved.own(link) or "").startswith(folder) for link in page.links):
            # The address is a page and not a folder, so the source is the pages beside it, if not the whole host.
            folder = folder_of(self._start) if self._start.count("/") > 3 else folder
        self.urls = moved.learn(base=folder)

    def _load_robots(self, url: str) -> robots.Robots:
        """RFC 9309: a file that is refused or absent allows everything, and one that cannot be reached nothing."""
        result = attempt(self._inputs.load, url)
        if isinstance(result, SourceError):
            if result.kind == "unreachable":
                self._inputs.stop(result)
            return robots.Robots("")
        rules = robots.Robots(result.text)
        self._inputs.delay = max(self._inputs.delay, rules.delay)
        return rules

    def _read_sitemaps(self) -> None:
        named = [self.urls.own(url) for url in self._robots(robots.robots_url(self._start)).sitemaps]
        named_sitemaps = [url for url in named if url and sitemap.is_sitemap(url)]
        guesses = [folder + sitemap.NAME for folder in self._folders()]
        own = self._first_of([url for url in guesses if url.startswith(self.urls.base) or not named_sitemaps])
        waiting = [own[0]] if own else named_sitemaps
        seen = set(waiting)
        failures = {}
        for _ in range(MAX_SITEMAPS):
            if not waiting or len(self.pages) > MAX_KNOWN_PAGES:
                break
            url = waiting.pop(0)
            result = attempt(self._inputs.load, url)
            if isinstance(result, SourceError):
                failures[url] = result
                continue
            self._enter_if_first(url, result)
            self._inputs.listed_dates |= sitemap.settled_dates(result.text, self.urls)
            for address, _ in sitemap.entries(result.text, self.urls):
                if sitemap.is_sitemap(address) and address not in seen:
                    seen.add(address)
                    waiting.append(address)
                elif self._wanted(address):
                    self.pages.append(ListedPage(address, ""))
            waiting.sort(key=lambda each: not each.startswith(self.urls.base))
        self.missing += summary("index", list(failures.values()), "Could not read a sitemap")
        if waiting:
            self.missing.append(Missing("index", f"Did not read {len(waiting)} sitemaps past the limit", "file"))

    def _read_inventory(self) -> None:
        found = self._first_of([folder + inventory.NAME for folder in self._folders()])
        if found is None:
            return
        url, copy = found
        self.symbols = [
            each for each in inventory.symbols_in(copy.text, copy.url, self.urls) if self._wanted(each.page)
        ]
        if self.symbols:
            self._enter_if_first(url, copy)
            self.title = inventory.project_of(copy.text) or self.title
            self.pages += [ListedPage(page, "") for page in dict.fromkeys(symbol.page for symbol in self.symbols)]

    def _folders(self) -> list[str]:
        """Where a site's own sitemap and inventory may lie, nearest first."""
        return list(
            dict.fromkeys(folders_above(self.urls.base if self.urls.base.startswith(self._start) else self._start))
        )

    def _first_of(self, guesses: list[str]) -> tuple[str, Cached] | None:
        rules = self._robots(robots.robots_url(self._start))
        for url in filter(rules.allows, guesses):
            result = attempt(self._inputs.load, url)
            if isinstance(result, Cached):
                return url, result
            if result.kind == "file" and url != guesses[0]:
                self._inputs.forget([url])
        return None

    def _enter_if_first(self, url: str, copy: Cached) -> None:
        if not self._inputs.entrance:
            self._inputs.enter(url, copy)

    def _wanted_address(self, link: str) -> str | None:
        """The link's one spelling, if it leads to a page that is to be fetched."""
        url = self.urls.own(link)
        if url is None or not url.startswith(self.urls.base) or not self._inputs.files.is_page(url):
            return None
        path = url.partition("?")[0].removeprefix(self.urls.base)
        repeats = max(Counter(path.split("/")).values())
        if _GENERATED.search(path) or not _may_be_page(file_name(url)) or repeats > _MOST_REPEATS:
            return None
        if not self._robots(robots.robots_url(url)).allows(url):
            self._disallowed.add(url)
            return None
        return url

    def _path(self, url: str) -> str:
        """It keeps a file's suffix, by which `v2.html` is a page and not a version's folder."""
        return _INDEX_FILE.sub("", url.partition("?")[0].removeprefix(self.urls.base)).strip("/").lower()

    def _date_in(self, url: str) -> str:
        date = _DATE.search(url.removeprefix(self.urls.base))
        return date[0] if date else ""

    def _report_left_out(self, editions: tuple[str, ...]) -> None:
        if editions:
            folders = ", ".join(editions[:5]) + (", …" if len(editions) > 5 else "")
            self.missing.append(Missing("index", f"Left out other versions and languages: {folders}", "file"))
        if self._disallowed:
            self.missing.append(
                Missing("index", f"Left out {pages(len(self._disallowed))} that robots.txt disallows", "file")
            )


@cache
def _known_types() -> dict[str, str]:
    """Python's own table, which unlike the machine's is the same everywhere."""
    return mimetypes.MimeTypes().types_map[True]


def _may_be_page(name: str) -> bool:
    """A name with an unknown suffix, such as `os.path` or `1.2`, may be a page."""
    name = name.lower()
    if is_markdown(name) or "." not in name:
        return True
    if is_document(name):
        return bool(_WANTED_DOCUMENT.fullmatch(name))
    return "html" in _known_types().get("." + name.rpartition(".")[2], "html") and not _DOWNLOAD.search(name)
