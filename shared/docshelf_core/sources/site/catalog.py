"""What a site lists: its index, the indexes below that, and the full texts that they point to."""

import re
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit

from docshelf_core.errors import OutOfTime, SourceError, one_line
from docshelf_core.fetch.cache import PAGE_BYTES, Cached
from docshelf_core.sources.addresses import last_name
from docshelf_core.sources.base import Missing
from docshelf_core.sources.problems import pages, summary
from docshelf_core.sources.sections import name_from_slug
from docshelf_core.sources.site.answers import MAX_LINKS, too_many_links
from docshelf_core.sources.site.files import forms, is_absent
from docshelf_core.sources.site.index import Entry, link_share, parse_index, with_plain_links
from docshelf_core.sources.site.inputs import Inputs
from docshelf_core.sources.site.place import FULL_TEXT_NAME, INDEX_NAME, Place, file_name, folder_of, is_whole_site

MAX_NESTED_FILES = 300
MAX_DEPTH = 3
_HASH_ROUTE = re.compile(r"(?:^|(?<=/))#!?/")  # an application that routes in the browser reads the file at that path
_NOT_TEXT = re.compile(r"\.(?:pdf|zip|gz|tgz|png|jpe?g|gif|svg|webp|ico|mp[34]|webm|whl|exe|dmg|rss|xml|csv)$", re.I)


@dataclass
class Listing:
    """One index with its pages, or none for a full text that stands alone."""

    url: str
    entries: list[Entry] = field(default_factory=list)
    full_texts: list[str] = field(default_factory=list)  # the first that the site has is the one to read
    promised: bool = False  # the full text was named, and is not only a guess
    prefix: str = ""  # what the index's root-relative links leave out


def find_entrance(inputs: Inputs) -> tuple[str, Cached]:
    """The configured file; for a site's address, the nearest index or full text."""
    place = inputs.files.place
    if place.names_file:
        return place.url, inputs.load(place.url)
    folders = [place.root]
    while folders[-1].count("/") > 3:
        folders.append(folder_of(folders[-1][:-1]))
    folders += [folders[-1] + "docs/", folders[-1] + ".well-known/"]
    errors = []
    for url in dict.fromkeys(folder + name for folder in folders for name in (INDEX_NAME, FULL_TEXT_NAME)):
        try:
            return url, inputs.load(url)
        except SourceError as error:
            if not is_absent(error):
                raise
            errors.append(error)
            inputs.forget([url])
    if place.full_text_url:
        return place.full_text_url, inputs.load(place.full_text_url)
    raise SourceError(f"No {INDEX_NAME} was found for {place.url} ({errors[0]}); give its address", "file")


def is_index(url: str, text: str) -> bool:
    """Names mislead: an llms.txt can be a full text. Much prose around a few links is an index only under that name."""
    if is_whole_site(url):
        return False
    share = link_share(text)
    one_page = text.count("\n# ") < 2 and text.count("\n---\n") < 3
    if share > 0.5 or (one_page and share > (0.02 if file_name(url) == INDEX_NAME else 0.25)):
        return True
    # Prose and full texts also give addresses in the looser forms, so it takes more of those.
    return len(text) < PAGE_BYTES and link_share(with_plain_links(text)) > (0.25 if one_page else 0.5)


class Catalog:
    def __init__(self, inputs: Inputs) -> None:
        self.title = ""
        self.listings: list[Listing] = []
        self.problems: list[Missing] = []
        self.crawls = True  # whether listed pages that no full text has belong to the source
        self._inputs, self._place = inputs, inputs.files.place
        self._links = 0
        self._other_hosts: Counter[str] = Counter()
        url, copy = find_entrance(inputs)
        self._seen = {url, copy.url}
        if is_index(url, copy.text):
            self._place.base = folder_of(copy.url)
            self._follow(self._add_index(copy))
            if self._place.full_text_url:
                self.listings[0].full_texts, self.listings[0].promised = [self._place.full_text_url], True
            elif len(self.listings) == 1 and not self.listings[0].entries and link_share(copy.text) < 0.5:
                self.listings[0].full_texts.append(url)  # it has no pages to list, so its own text is the documentation
            self._report_other_hosts()
        else:
            self._add_lone_full_text(url)
        if not url.startswith(self._place.root) and url != self._place.full_text_url:
            self.title = f"{self.title} (from {urlsplit(url).path})".lstrip()  # more than was asked for
        self._place.tell_apart(entry.url for listing in self.listings for entry in listing.entries)

    def _add_lone_full_text(self, url: str) -> None:
        self.crawls = False
        sibling = folder_of(url) + INDEX_NAME
        try:
            if sibling != url and is_index(sibling, (copy := self._inputs.load(sibling)).text):
                self._add_index(copy)
        except OutOfTime:
            raise
        except SourceError as error:
            self.problems += [] if error.kind == "file" else [Missing("index", str(error), error.kind)]
        self.listings = self.listings or [Listing(url)]
        beside = [folder_of(url) + FULL_TEXT_NAME] if file_name(url) == INDEX_NAME else []
        self.listings[0].full_texts = [self._place.full_text_url] if self._place.full_text_url else [*beside, url]
        self.listings[0].promised = True

    def _add_index(self, copy: Cached) -> list[str]:
        """Returns the other indexes and full texts that it links to."""
        text = copy.text
        self._links += max(map(text.count, ("](", "://", "]: ", "href=", ": /")))
        if self._links > MAX_LINKS:
            raise too_many_links(copy.url)
        index = parse_index(text)
        self.title = self.title or index.title
        listing = Listing(copy.url, full_texts=[folder_of(copy.url) + FULL_TEXT_NAME])
        listing.prefix = self._missing_prefix(copy.url, index.entries)
        linked = []
        for entry in index.entries:
            url = resolve(self._place, listing, entry.url)
            if url is None:
                self._note_other_host(entry.url)
            elif self._place.is_listing(url):
                linked.append(url)
            elif not _NOT_TEXT.search(file_name(url)):
                title = entry.title or name_from_slug(last_name(url))
                listing.entries.append(entry._replace(url=url, title=title))
        beside = [url for url in linked if is_whole_site(url) and folder_of(url) == folder_of(copy.url)]
        listing.full_texts += sorted(set(beside) - set(listing.full_texts), key=lambda url: ("full" not in url, url))
        listing.promised = bool(beside)
        self._seen.update(listing.full_texts)
        self.listings.append(listing)
        return linked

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
            indexes = [url for url in allowed if not is_whole_site(url)]
            blob_cache, linked = self._inputs.each(indexes, self._inputs.load, "Reading indexes"), []
            for url in allowed:
                copy = blob_cache.get(url)
                if isinstance(copy, SourceError):
                    failures.append(copy)
                elif copy and is_index(url, copy.text):
                    linked += self._add_index(copy)
                else:
                    self._add_linked_full_text(url)
        self.problems += summary("index", failures, f"Could not read {len(failures)} of the indexes that it links to")

    def _add_linked_full_text(self, url: str) -> None:
        """An abridgement stands in only for a missing full text of the same folder."""
        for listing in self.listings if is_whole_site(url) else ():
            if folder_of(listing.url) == folder_of(url):
                listing.full_texts = sorted({*listing.full_texts, url}, key=lambda url: "full" not in file_name(url))
                return
        self.listings.append(Listing(url, full_texts=[url], promised=True))

    def _is_above(self, url: str) -> bool:
        """A link back up would bring in the whole site."""
        return self._place.base.startswith(folder_of(url)) and self._place.base != folder_of(url)

    def _missing_prefix(self, index_url: str, entries: list[Entry]) -> str:
        """A site built for a subfolder may write its links as if it were at the top. One of its pages tells."""
        folder = urlsplit(folder_of(index_url)).path
        paths = [entry.url for entry in entries if entry.url.startswith("/") and not entry.url.startswith("//")]
        if folder == "/" or not paths or any(f"{path}/".startswith(folder) for path in paths):
            return ""
        samples = [self._place.own(folder_of(index_url) + path) for path in paths[:2]]
        tried = [forms(url, html=False)[0] for url in samples if url]
        found = self._inputs.each(tried, self._inputs.load, "Reading indexes")
        return folder[:-1] if any(not isinstance(copy, SourceError) for copy in found.values()) else ""

    def _note_other_host(self, url: str) -> None:
        if found := re.match(r"(?:https?:)?//([\w.:-]{1,100})(?=[/?#]|$)", url, re.IGNORECASE):
            self._other_hosts[found[1].lower()] += 1

    def _report_other_hosts(self) -> None:
        if self._other_hosts:
            hosts = ", ".join(f'"{one_line(host)}"' for host, _ in self._other_hosts.most_common(5))
            reason = f"Left out {pages(self._other_hosts.total())} on other hosts; set allow_hosts = [{hosts}]"
            self.problems.append(Missing("index", reason, "file"))


def resolve(place: Place, listing: Listing, link: str) -> str | None:
    """The site's own address that a link in an index or its full text means."""
    if link.startswith("/") and not link.startswith(("//", listing.prefix + "/")):
        link = listing.prefix + link
    link = _HASH_ROUTE.sub("", link, count=1) if "#" in link else link
    try:
        return place.own(link if link.startswith(("https://", "http://")) else urljoin(listing.url, link))
    except ValueError:
        return None
