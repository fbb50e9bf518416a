"""What a site lists in its llms.txt: its pages, the indexes below that, and the full texts that they point to."""

import re
from collections import Counter
from urllib.parse import urljoin, urlsplit

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.cache import PAGE_BYTES, Cached
from docshelf_core.sources.addresses import last_name
from docshelf_core.sources.base import Missing
from docshelf_core.sources.problems import pages, summary
from docshelf_core.sources.sections import name_from_slug
from docshelf_core.sources.site.decoding import MAX_LINKS, too_many_links
from docshelf_core.sources.site.discovery.base import Discovery, IndexFile
from docshelf_core.sources.site.files import forms
from docshelf_core.sources.site.index import ListedPage, link_share, parse_index, with_plain_links
from docshelf_core.sources.site.inputs import Inputs, attempt
from docshelf_core.sources.site.urls import (
    FULL_TEXT_NAME,
    INDEX_NAME,
    SiteUrls,
    file_name,
    folder_of,
    is_full_text,
    is_markdown,
)

MAX_NESTED_FILES = 1000
MAX_DEPTH = 8
_SHEER_LIST = 0.7  # The share of lines with links that makes a listed page an index.
_HASH_ROUTE = re.compile(r"(?:^|(?<=/))#!?/")  # An application that routes in the browser reads the file at that path.
_ONE_SLASH = re.compile(r"^(https?:)/(?!/)")
_NAMELESS_FILE = re.compile(r"/(\.mdx?)(?=$|[?#])")
_NOT_TEXT = re.compile(r"\.(?:zip|gz|tgz|png|jpe?g|gif|svg|webp|ico|mp[34]|webm|whl|exe|dmg|rss|xml|csv)$", re.I)


def is_index(url: str, text: str) -> bool:
    """Names mislead: an llms.txt can be a full text. Much prose around a few links is an index only under that name."""
    if is_full_text(url):
        return False
    share = link_share(text)
    one_page = text.count("\n# ") < 2 and text.count("\n---\n") < 3
    if share > 0.5 or (one_page and share > (0.02 if file_name(url) == INDEX_NAME else 0.25)):
        return True
    # Prose and full texts also give addresses in the looser forms, so it takes more of those.
    return len(text) < PAGE_BYTES and link_share(with_plain_links(text)) > (0.25 if one_page else 0.5)


def resolve(urls: SiteUrls, index: IndexFile, link: str) -> str | None:
    """The site's own address that a link in an index or its full text means. Generators' slips are mended."""
    if link.startswith("/") and not link.startswith(("//", index.prefix + "/")):
        link = index.prefix + link
    link = _ONE_SLASH.sub(r"\1//", _HASH_ROUTE.sub("", link, count=1))
    try:
        url = urls.own(link if link.startswith(("https://", "http://")) else urljoin(index.url, link))
    except ValueError:
        return None
    if url and "/.md" in url:
        return _NAMELESS_FILE.sub(r"\1" if url.count("/") > 3 else r"/index\1", url)
    return url


class IndexDiscovery(Discovery):
    """Starts at an llms.txt or a full text, and follows its links to further ones."""

    def __init__(self, urls: SiteUrls, inputs: Inputs, url: str, copy: Cached) -> None:
        super().__init__(urls.based_at(folder_of(copy.url), copy.text[:100_000]))
        inputs.enter(url, copy)
        self._inputs = inputs
        self._links = 0
        self._other_hosts: Counter[str] = Counter()
        self._seen = {url, copy.url}
        if is_index(url, copy.text):
            self._follow(self._add_index(copy))
            top = self.indexes[0]
            if urls.full_text_url:
                top.full_texts, top.promised = [urls.full_text_url], True
            elif len(self.indexes) == 1 and not top.pages and link_share(copy.text) < 0.5:
                top.full_texts.append(url)  # It has no pages to list, so its own text is the documentation.
            self._report_other_hosts()
        else:
            self._add_lone_full_text(url)
        if not url.startswith(urls.root) and url != urls.full_text_url:
            self.title = f"{self.title} (from {urlsplit(url).path})".lstrip()  # It is more than was asked for.
        self.pages = [page for index in self.indexes for page in index.pages]
        self.urls = self.urls.telling_apart(page.url for page in self.pages)
        self._listed = {self.urls.key(page.url) for page in self.pages}

    def files_of(self, url: str) -> list[str]:
        return forms(url, html=True)

    def pages_linked_from(self, copy: Cached) -> list[ListedPage]:
        """A listed file that only lists Markdown files, most of them new, is an index whatever its name."""
        is_text = is_markdown(copy.url) or file_name(copy.url).endswith(".txt")
        if not (self.fetches_pages and is_text and link_share(copy.text) > _SHEER_LIST):
            return []
        linked = self._own_pages(IndexFile(copy.url), parse_index(copy.text).entries)
        new = [page for page in linked if is_markdown(page.url) and self.urls.key(page.url) not in self._listed]
        return [page for page in new if page.url.startswith(self.urls.base)] if 2 * len(new) > len(linked) else []

    def _add_lone_full_text(self, url: str) -> None:
        self.fetches_pages = False
        sibling = folder_of(url) + INDEX_NAME
        result = attempt(self._inputs.load, sibling) if sibling != url else None
        if isinstance(result, Cached) and is_index(sibling, result.text):
            self._add_index(result)
        elif isinstance(result, SourceError) and result.kind == "unreachable":
            self.missing.append(Missing("index", str(result), result.kind, (folder_of(url),)))
        self.indexes = self.indexes or [IndexFile(url)]
        beside = [folder_of(url) + FULL_TEXT_NAME] if file_name(url) == INDEX_NAME else []
        self.indexes[0].full_texts = [self.urls.full_text_url] if self.urls.full_text_url else [*beside, url]
        self.indexes[0].promised = True

    def _add_index(self, copy: Cached) -> list[str]:
        """Returns the other indexes and full texts that it links to."""
        text = copy.text
        self._links += max(map(text.count, ("](", "://", "]: ", "href=", ": /")))
        if self._links > MAX_LINKS:
            raise too_many_links(copy.url)
        parsed = parse_index(text)
        self.title = self.title or parsed.title
        index = IndexFile(copy.url, prefix=self._missing_prefix(copy.url, parsed.entries))
        if not self.indexes or file_name(copy.url) == INDEX_NAME:
            index.full_texts.append(folder_of(copy.url) + FULL_TEXT_NAME)
        listed = self._own_pages(index, parsed.entries)
        linked = [page.url for page in listed if self.urls.is_listing(page.url)]
        index.pages = [page for page in listed if not self.urls.is_listing(page.url)]
        beside = [url for url in linked if is_full_text(url) and folder_of(url) == folder_of(copy.url)]
        index.full_texts += sorted(set(beside) - set(index.full_texts), key=lambda url: ("full" not in url, url))
        index.promised = bool(beside)
        self._seen.update(index.full_texts)
        self.indexes.append(index)
        return linked

    def _own_pages(self, index: IndexFile, entries: list[ListedPage]) -> list[ListedPage]:
        own = []
        for entry in entries:
            url = resolve(self.urls, index, entry.url)
            if url is None:
                self._note_other_host(entry.url)
            elif not _NOT_TEXT.search(file_name(url)):
                own.append(entry._replace(url=url, title=entry.title or name_from_slug(last_name(url))))
        return own

    def _follow(self, linked: list[str]) -> None:
        failures: list[SourceError] = []
        room = MAX_NESTED_FILES
        for depth in range(MAX_DEPTH + 1):
            urls = [url for url in dict.fromkeys(linked) if url not in self._seen and not self._is_above(url)]
            self._seen.update(urls)
            allowed = urls[: room if depth < MAX_DEPTH else 0]
            limit = f"past the limit of {MAX_DEPTH} levels and {MAX_NESTED_FILES} files"
            failures += [SourceError(f"{url} is {limit}", "file") for url in urls[len(allowed) :]]
            room -= len(allowed)
            results = self._inputs.each(
                [url for url in allowed if not is_full_text(url)], self._inputs.load, "Reading indexes"
            )
            linked = []
            for url in allowed:
                result = results.get(url)
                if isinstance(result, SourceError):
                    failures.append(result)
                elif result and is_index(url, result.text):
                    linked += self._add_index(result)
                else:
                    self._add_linked_full_text(url)
        headline = f"Could not read {len(failures)} of the indexes that it links to"
        # What an index that is only down would have listed is not known, so no page counts as removed meanwhile.
        is_outage = any(failure.kind == "unreachable" for failure in failures)
        self.missing += summary("index", failures, headline, [self.urls.base] if is_outage else [])

    def _add_linked_full_text(self, url: str) -> None:
        """An abridgement stands in only for a missing full text of the same folder."""
        for index in self.indexes if is_full_text(url) else ():
            if folder_of(index.url) == folder_of(url):
                index.full_texts = sorted({*index.full_texts, url}, key=lambda url: ("full" not in file_name(url), url))
                return
        self.indexes.append(IndexFile(url, full_texts=[url], promised=True))

    def _is_above(self, url: str) -> bool:
        """A link back up would bring in the whole site."""
        return self.urls.base.startswith(folder_of(url)) and self.urls.base != folder_of(url)

    def _missing_prefix(self, index_url: str, entries: list[ListedPage]) -> str:
        """A site built for a subfolder may write its links as if it were at the top. One of its pages tells."""
        folder = urlsplit(folder_of(index_url)).path
        paths = [entry.url for entry in entries if entry.url.startswith("/") and not entry.url.startswith("//")]
        if folder == "/" or "llms" in folder or not paths or any(f"{path}/".startswith(folder) for path in paths):
            return ""
        samples = [self.urls.own(folder_of(index_url) + path) for path in paths[:2]]
        tried = [forms(url, html=False)[0] for url in samples if url]
        found = self._inputs.each(tried, self._inputs.load, "Reading indexes")
        return folder[:-1] if any(isinstance(result, Cached) for result in found.values()) else ""

    def _note_other_host(self, url: str) -> None:
        host = re.match(r"(?:https?:)?//([\w.:-]{1,100})(?=[/?#]|$)", url, re.IGNORECASE)
        if host:
            self._other_hosts[host[1].lower()] += 1

    def _report_other_hosts(self) -> None:
        if self._other_hosts:
            hosts = ", ".join(f'"{one_line(host)}"' for host, _ in self._other_hosts.most_common(5))
            reason = f"Left out {pages(self._other_hosts.total())} on other hosts; set allow_hosts = [{hosts}]"
            self.missing.append(Missing("index", reason, "file"))
