"""The one crawler: it fetches the pages that discovery found, and those that they lead to."""

from dataclasses import dataclass

from docshelf_core.errors import AccessDenied, SourceError
from docshelf_core.fetch.cache import Cached
from docshelf_core.sources.base import Missing
from docshelf_core.sources.problems import pages, summary
from docshelf_core.sources.site.converted import ConvertedPage
from docshelf_core.sources.site.decoding import EmptyPage
from docshelf_core.sources.site.discovery.base import Discovery
from docshelf_core.sources.site.files import forms
from docshelf_core.sources.site.fulltext.raw_pages import RawPage
from docshelf_core.sources.site.index import ListedPage
from docshelf_core.sources.site.inputs import Inputs
from docshelf_core.sources.site.urls import is_markdown

MAX_DEPTH = 50  # Links from a page that a listing names.


@dataclass
class Draft:
    """A page on its way into a snapshot. Its text is its own file's if that was fetched, and else a full text's."""

    listed: ListedPage  # Its address is that of the file that the page comes from.
    raw: RawPage | None = None
    copy: Cached | None = None
    inner_name: str = ""  # Set for a page that has no address but its full text's.

    @property
    def has_text(self) -> bool:
        return bool(self.raw or self.copy)


class Crawler:
    """Fills in `drafts`, which are by page key. It goes level by level, so that timing cannot alter the result."""

    def __init__(self, discovery: Discovery, inputs: Inputs, drafts: dict[str, Draft], limit: int) -> None:
        self.moved: dict[str, str] = {}  # The keys of pages that turned out to be another page, with that page's.
        self.failures: dict[str, SourceError] = {}
        self._discovery, self._inputs, self._drafts, self._urls = discovery, inputs, drafts, discovery.urls
        self._limit = self._room = limit
        self._tried: set[str] = set()
        self._by_text: dict[int, str] = {}

    def crawl(self, keys: list[str]) -> list[Missing]:
        """Fetch these pages, and what they lead to. Returns what could not be had."""
        waiting = keys
        for _ in range(MAX_DEPTH + 1):
            batch = self._wanted(waiting, is_final=False)[: self._room]
            if not batch:
                break
            self._room -= len(batch)
            self._tried.update(batch)
            files = {self._drafts[key].listed.url: key for key in batch}
            results = self._inputs.each(files, self._fetch, "Fetching pages")
            waiting = [key for key in waiting if key not in self._tried]
            for url, key in files.items():
                waiting += self._take(key, results[url])
        return self._finish(self._wanted(waiting, is_final=True))

    def _wanted(self, keys: list[str], *, is_final: bool) -> list[str]:
        known = {draft.listed.url: key for key, draft in self._drafts.items()}
        unwanted = {known[url] for url in self._discovery.unwanted(known, is_final=is_final)}
        for key in unwanted if is_final else ():
            self.failures.pop(key, None)
            url = self._drafts.pop(key).listed.url
            self._inputs.forget({url} - {self._inputs.entrance})
        return [key for key in keys if key not in unwanted and key not in self._tried]

    def _fetch(self, url: str) -> tuple[str, Cached]:
        # A page of a full text is compared only with Markdown, which is what it was made from.
        has_raw_page = self._drafts[self._urls.key(url)].raw is not None
        tried = forms(url, html=False) if has_raw_page else self._discovery.files_of(url)
        found, copy = self._inputs.files.first(tried, self._inputs.job, self._inputs.load)
        self._inputs.forget(set(tried) - {found})
        return found, copy

    def _take(self, key: str, result: tuple[str, Cached] | SourceError) -> list[str]:
        """Returns the keys of the new pages that a fetched page leads to."""
        draft = self._drafts[key]
        if draft.copy:
            return []  # A redirect has brought it already.
        if isinstance(result, SourceError):
            if not draft.raw:
                self.failures[key] = result
            return []
        found, copy = result
        draft.listed = draft.listed._replace(url=found)
        linked = self._discovery.pages_linked_from(copy)
        # Only a converted page can be empty or a duplicate, and Markdown is not read twice for nothing.
        markdown = None if is_markdown(found) else ConvertedPage.from_text(copy.text).markdown
        copy.unload()
        if markdown == "":
            self.failures[key] = EmptyPage(found)
        elif not self._keep(key, draft, copy, markdown):
            return []
        new = []
        for page in linked:
            linked_key = self._urls.key(page.url)
            if linked_key not in self._drafts and linked_key not in self._tried:
                self._drafts[linked_key] = Draft(page)
                new.append(linked_key)
        return new

    def _keep(self, key: str, draft: Draft, copy: Cached, markdown: str | None) -> bool:
        """File a page under the address where it was found. False if it is a page that is there already."""
        final = self._urls.key(copy.url)
        if markdown and not self._discovery.lists_pages:
            final = self._by_text.setdefault(hash(markdown), final)
        if final != key and draft.raw and final in self._drafts:
            final = key
        if final != key:
            self.moved[key] = final
            del self._drafts[key]
            draft = self._drafts.setdefault(final, draft)
            if draft.has_text and (draft.copy or self._urls.key(draft.listed.url) == final):
                return False
            self._tried.add(final)
            self.failures.pop(final, None)
        if final != key or not self._discovery.lists_pages:
            draft.listed = draft.listed._replace(url=self._urls.own(copy.url) or copy.url)
        draft.copy = copy
        return True

    def _finish(self, unfetched: list[str]) -> list[Missing]:
        if not any(draft.has_text for draft in self._drafts.values()):
            for failure in self.failures.values():
                if isinstance(failure, AccessDenied):
                    raise failure
        missing = self._past_limit([key for key in unfetched if not self._drafts[key].raw])
        failures = self.failures
        if not self._discovery.lists_pages:
            failures = {key: failure for key, failure in failures.items() if not isinstance(failure, EmptyPage)}
        loaded = sum(draft.has_text for draft in self._drafts.values())
        for kind, headline in [("unreachable", f"Loaded {loaded} of {pages(len(self._drafts))}"), ("file", "")]:
            failed = {self._address(key): failure for key, failure in failures.items() if failure.kind == kind}
            missing += summary(
                "full-text", list(failed.values()), headline or f"Could not read {pages(len(failed))}", failed
            )
        for kind in ("unreachable", "file"):
            stale = {url: error for url, error in sorted(self._inputs.unconfirmed.items()) if error.kind == kind}
            addresses = (self._urls.address(url).rstrip("/") for url in stale)
            missing += summary(
                "full-text", list(stale.values()), f"Using a stale copy of {pages(len(stale))}", addresses
            )
        if not self._discovery.lists_pages:
            for key in [key for key, draft in self._drafts.items() if not draft.has_text]:
                del self._drafts[key]
        return missing

    def _past_limit(self, keys: list[str]) -> list[Missing]:
        if not keys:
            return []
        if self._room:
            reason = f"Did not fetch {pages(len(keys))} that lie more than {MAX_DEPTH} links deep"
        else:
            reason = f"Did not fetch {pages(len(keys))}; raise limits.site_pages from {self._limit}"
        return [Missing("full-text", reason, "file", tuple(map(self._address, keys[: self._limit])))]

    def _address(self, key: str) -> str:
        """It has no last slash, with which it would stand for a whole folder."""
        return self._urls.address(self._drafts[key].listed.url).rstrip("/")
