"""A site's snapshot: its pages from its full texts where they have them, and else from the crawler."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from urllib.parse import urlsplit

from docshelf_core.errors import SourceError
from docshelf_core.formats.markdown.article import Article, read_body, read_file
from docshelf_core.formats.markdown.document import Document
from docshelf_core.sources.addresses import LONGEST_PRINTED, last_name
from docshelf_core.sources.base import NEWER_PAGES, Missing, Page, PageInfo, Snapshot, Symbol
from docshelf_core.sources.problems import pages, summary
from docshelf_core.sources.sections import name_from_slug, section_of
from docshelf_core.sources.site.converted import ConvertedPage
from docshelf_core.sources.site.crawler import Crawler, Draft
from docshelf_core.sources.site.decoding import EmptyPage
from docshelf_core.sources.site.discovery.choice import discover
from docshelf_core.sources.site.discovery.links import needs_javascript
from docshelf_core.sources.site.fulltext_reader import FullTextReader
from docshelf_core.sources.site.index import ListedPage
from docshelf_core.sources.site.inputs import Inputs
from docshelf_core.sources.site.newer_pages import NewerPage, words_digest
from docshelf_core.sources.site.urls import SiteUrls, inner_address, is_markdown

_LONGEST_SIGNATURE = 300


class SiteBuild:
    """One build of a site. Making it runs discovery, and either method then gives the snapshot, once."""

    def __init__(self, urls: SiteUrls, inputs: Inputs) -> None:
        self._inputs = inputs
        self._discovery = discover(urls, inputs)
        self._urls = self._discovery.urls
        self._drafts: dict[str, Draft] = {}  # By page key.
        self._missing: list[Missing] = []
        self._moved: dict[str, str] = {}
        self._symbols: list[Symbol] = []
        self._routes = {**self._urls.routes, "entrance": inputs.entrance}
        clashes = {}
        for page in self._discovery.pages:
            first = self._drafts.setdefault(self._urls.key(page.url), Draft(page)).listed
            if _are_two_pages(first, page):
                clashes[page.url] = SourceError(f"{page.url} has the address of {first.url}", "file")
        self._missing += summary("index", list(clashes.values()), f"Left out {pages(len(clashes))}")

    def outline(self) -> Snapshot | None:
        """The listed pages without their text."""
        unwanted = self._discovery.unwanted([draft.listed.url for draft in self._drafts.values()], is_final=False)
        self._drafts = {key: draft for key, draft in self._drafts.items() if draft.listed.url not in unwanted}
        if len(self._drafts) <= (0 if self._discovery.lists_pages else 1) or not self._discovery.fetches_pages:
            return None
        return self._snapshot()

    def complete(self, page_limit: int, newer_pages: Mapping[str, NewerPage]) -> Snapshot:
        full_texts = FullTextReader(self._discovery, self._inputs, self._drafts)
        full_texts.read_all()
        self._missing += full_texts.missing
        wanted = self._outdated(newer_pages)
        if self._discovery.fetches_pages:
            lacking = [key for key, draft in self._drafts.items() if not draft.raw]
            # While a full text is down, its pages are not all fetched in its place. Those that once were are used.
            lacking = [key for key in lacking if key not in full_texts.unreached or self._is_stored(key)]
            wanted = list(dict.fromkeys([*wanted, *lacking, *sorted(full_texts.doubtful)]))
        else:
            for key in [key for key, draft in self._drafts.items() if not draft.raw]:
                del self._drafts[key]
        crawler = Crawler(self._discovery, self._inputs, self._drafts, page_limit)
        self._missing += crawler.crawl(wanted)
        self._moved = crawler.moved
        full_texts.drop_fetched_text()
        if not all(draft.has_text for draft in self._drafts.values()) or not self._drafts:
            self._missing[:0] = full_texts.guesses_missing
        if not self._drafts:
            if any(isinstance(failure, EmptyPage) for failure in crawler.failures.values()):
                raise needs_javascript(self._urls.url)
            first = next(iter(self._discovery.missing + self._missing), Missing("index", "it lists none", "file"))
            raise SourceError(f"No pages could be read from {self._inputs.entrance}: {first.reason}", first.kind)
        return self._snapshot()

    def _is_stored(self, key: str) -> bool:
        files = self._discovery.files_of(self._drafts[key].listed.url)
        return any(self._inputs.files.stored(file, self._inputs.job) for file in files)

    def _outdated(self, newer_pages: Mapping[str, NewerPage]) -> list[str]:
        """The keys of the pages whose own file was seen to be newer than the text that the full text still has."""
        keys = {}
        for address, newer in newer_pages.items():
            key = self._urls.key(address)
            draft = self._drafts.get(key)
            if draft and draft.raw and words_digest(self._article(draft).document) == newer.old_words:
                draft.listed = draft.listed._replace(url=newer.file)
                keys[key] = address
        if keys:
            self._routes[NEWER_PAGES] = sorted(keys.values())
        return list(keys)

    def _snapshot(self) -> Snapshot:
        inputs = self._inputs
        # These are no outage, but a search must not pass their text as current.
        removed = [error for _, error in sorted(inputs.unconfirmed.items()) if error.kind == "file"]
        return Snapshot(
            inputs=dict(sorted(inputs.states.items())),
            pages=self._pages(),
            checked_at=inputs.checked_at,
            title=self._discovery.title,
            missing=self._discovery.missing + self._missing,
            stale=inputs.stale,
            symbols=self._symbols,
            routes=self._routes,
            notes=[
                each.reason for each in summary("full-text", removed, f"Using a stale copy of {pages(len(removed))}")
            ],
        )

    def _pages(self) -> Iterator[Page]:
        """Each draft is dropped once its page is made. The list of symbols grows meanwhile."""
        root = self._urls.key(self._urls.base) + "/"
        paths = {key: key.removeprefix(root) if key.startswith(root) else key.partition("/")[2] for key in self._drafts}
        parents = {path.rpartition("/")[0] for path in paths.values()}
        titles = {paths[key]: draft.listed.title for key, draft in self._drafts.items()}
        for key, draft in self._drafts.items():
            if paths[key] in parents and not draft.listed.title:  # A folder's own page names its section.
                titles[paths[key]] = self._article(draft).title
        has_headings = len({draft.listed.section for draft in self._drafts.values()}) > 1
        symbols = defaultdict(list)
        for symbol in self._discovery.symbols:
            key = self._urls.key(symbol.page)
            symbols[self._moved.get(key, key)].append(symbol)
        for key in list(self._drafts):
            draft = self._drafts.pop(key)
            listed, article = draft.listed, self._article(draft)
            folders = [] if draft.inner_name or key + "/" == root else paths[key].partition("?")[0].split("/")[:-1]
            url, path = self._address_and_path(draft)
            # A live read prefers the full text's page to a file that is not Markdown.
            has_upstream = not draft.inner_name and (draft.copy or not draft.raw or is_markdown(listed.url))
            info = PageInfo(
                url=url,
                path=path,
                title=listed.title or article.title or name_from_slug(last_name(listed.url)) or self._discovery.title,
                description=listed.description or article.description,
                section=section_of(folders, titles) or (listed.section if has_headings else ""),
                date=article.date,
                upstream=listed.url if has_upstream else "",
            )
            self._symbols += [_on_page(symbol, url, article.document) for symbol in symbols[key]]
            yield Page(info, article.document)
            if draft.copy and not is_markdown(draft.copy.url):
                yield from self._subpages(info, draft.copy.url, ConvertedPage.from_text(draft.copy.text))

    def _subpages(self, parent: PageInfo, file: str, converted: ConvertedPage) -> Iterator[Page]:
        """The further pages of a document, such as the operations of an API."""
        for name in converted.names:
            page = inner_address(file, name.subpage) if name.subpage else parent.url
            self._symbols.append(Symbol(name.name, page, name.anchor, name.kind, name.signature, tuple(name.aliases)))
        for subpage, markdown in converted.subpages.items():
            article, url = read_file(markdown, partial(self._urls.link, file)), inner_address(file, subpage)
            info = PageInfo(
                url, "/" + url.split("/", 3)[3], article.title or subpage, article.description, parent.title
            )
            yield Page(info, article.document)

    def _address_and_path(self, draft: Draft) -> tuple[str, str]:
        file = draft.listed.url
        url = inner_address(file, draft.inner_name) if draft.inner_name else self._urls.address(file)
        if len(url) > LONGEST_PRINTED:
            file = self._discovery.indexes[0].url if self._discovery.indexes else self._urls.base + "llms.txt"
            url = inner_address(file, f"page-{zlib.crc32(url.encode()):x}")
        return url, urlsplit(file).path + "".join(url.partition("?")[1:])

    def _article(self, draft: Draft) -> Article:
        if draft.copy:
            return read_file(
                ConvertedPage.from_text(draft.copy.text).markdown, partial(self._urls.link, draft.copy.url)
            )
        if draft.raw:
            raw = draft.raw
            fields = raw.fields | {"title": raw.title} if "title" in raw.fields else raw.fields
            return read_body(raw.body, fields, partial(self._urls.link, draft.listed.url), raw.lift)
        return Article(Document(""))


def _are_two_pages(first: ListedPage, second: ListedPage) -> bool:
    """Whether two entries with one address are different files, such as guide.md and guide/index.md."""
    files = {page.url.partition("?")[0].lower() for page in (first, second)}
    return first.title != second.title and len(files) == 2 and all(map(is_markdown, files))


def _on_page(symbol: Symbol, url: str, document: Document) -> Symbol:
    """An inventory's entry with its page's address, and with its signature if that is the first line at its anchor."""
    span = document.targets.get(symbol.anchor)
    line = document.text[span.start : span.start + _LONGEST_SIGNATURE].partition("\n")[0] if span else ""
    is_signature = "(" in line and "](" not in line and symbol.name.rpartition(".")[2] + "(" in line
    return symbol._replace(page=url, signature=line.strip("#*` ") if is_signature else "")
