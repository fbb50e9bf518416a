"""A site's pages: from its full texts where they have them, and else one by one."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote, urlsplit

from docshelf_core.errors import OutOfTime, SourceError
from docshelf_core.fetch.cache import Cached
from docshelf_core.formats.markdown.article import Article, read_body, read_file
from docshelf_core.formats.markdown.document import Document
from docshelf_core.formats.markdown.headings import slug
from docshelf_core.sources.addresses import LONGEST_PRINTED, PAGE_PARAMETER, last_name, page_key
from docshelf_core.sources.base import Missing, Page, PageInfo, Snapshot
from docshelf_core.sources.problems import pages, summary
from docshelf_core.sources.sections import name_from_slug, section_of
from docshelf_core.sources.site.catalog import Catalog, Listing
from docshelf_core.sources.site.files import forms, is_absent
from docshelf_core.sources.site.fulltext.pieces import Piece
from docshelf_core.sources.site.index import Entry
from docshelf_core.sources.site.inputs import Inputs
from docshelf_core.sources.site.place import is_markdown
from docshelf_core.sources.site.placing import place_pieces

MAX_TEXT = 200_000_000  # characters, over all of a site's full texts
MAX_HEADINGS = 500_000  # in one full text
_NOT_WORDS = re.compile(r"\]\([^()]*+\)|[^\w\n]++|_")


@dataclass
class _Draft:
    entry: Entry  # its url is the file that the page comes from
    piece: Piece | None = None
    copy: Cached | None = None
    inner: str = ""  # the name of a page that has no address but the full text's


class Assembly:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._place = inputs, inputs.files.place
        self._catalog = Catalog(inputs)
        self._problems = self._catalog.problems
        self._drafts: dict[str, _Draft] = {}
        self._doubtful: set[str] = set()
        self._waiting: set[str] = set()  # listed pages whose full text could not be reached
        self._numbers: dict[str, int] = {}
        self._text_read = 0
        clashes = {}
        for entry in (entry for listing in self._catalog.listings for entry in listing.entries):
            first = self._drafts.setdefault(self._place.key(entry.url), _Draft(entry)).entry
            if _are_two_pages(first, entry):
                clashes[entry.url] = SourceError(f"{entry.url} has the address of {first.url}", "file")
        self._problems += summary("index", list(clashes.values()), f"Left out {pages(len(clashes))}")

    def outline(self) -> Snapshot | None:
        return self._snapshot() if self._drafts and self._catalog.crawls else None

    def complete(self, page_limit: int) -> Snapshot:
        top, *nested = self._catalog.listings
        everything = [draft.entry for draft in self._drafts.values()]
        self._read_full_text(top, everything, {})
        known: dict[str, set[int]] = {}
        for piece in (draft.piece for draft in self._drafts.values() if nested and draft.piece):
            known.setdefault(piece.title, set()).update(_line_prints(piece.body))
        for listing in nested:
            drafts = [
                self._drafts[key] for key in dict.fromkeys(self._place.key(entry.url) for entry in listing.entries)
            ]
            if not drafts or not all(draft.piece for draft in drafts):
                below = [entry for entry in everything if entry.url.startswith(listing.url.rpartition("/")[0] + "/")]
                self._read_full_text(listing, [draft.entry for draft in drafts] or below, known)
        if self._catalog.crawls:
            self._crawl(page_limit)
        else:
            self._drafts = {key: draft for key, draft in self._drafts.items() if draft.piece}
        if not self._drafts:
            first = next(iter(self._problems), Missing("index", "it lists none", "file"))
            raise SourceError(f"No pages could be read from {top.url}: {first.reason}", first.kind)
        return self._snapshot()

    def _read_full_text(self, listing: Listing, entries: list[Entry], known: dict[str, set[int]]) -> None:
        """`known` has the lines under each title of the site's main full text, which smaller ones tend to repeat."""
        found = self._load_full_text(listing, entries)
        if found is None:
            return
        url, text = found
        if text.count("\n#") + text.count("\n---") > MAX_HEADINGS:
            raise SourceError(f"{url} has more than {MAX_HEADINGS:,} headings and rules; choose a smaller part", "file")
        self._inputs.job.progress(0, None, "Splitting the full text")
        placed = place_pieces(text, self._place, listing, entries)
        self._doubtful.update(map(self._place.key, placed.doubtful))
        own = {piece for piece, _ in placed.pieces}
        sections: dict[Piece, list[str]] = {}  # of pages that come as one piece for each anchor
        for piece, address in placed.pieces:
            draft = (
                self._drafts.setdefault(self._place.key(address), _Draft(Entry(address, piece.title)))
                if address
                else None
            )
            if draft and not draft.piece:
                draft.piece = piece
            elif draft and draft.piece and (draft.piece not in own or draft.piece.body == piece.body):
                continue
            elif draft and draft.piece and "#" in piece.target:
                sections.setdefault(draft.piece, []).append("#" * piece.body.startswith("# ") + piece.body)
            elif not (piece.title in known and _mostly_in(_line_prints(piece.body), known[piece.title])):
                self._add_inner_page(url, piece)
        for piece, bodies in sections.items():
            piece.body = "\n\n".join([piece.body, *bodies])

    def _load_full_text(self, listing: Listing, entries: list[Entry]) -> tuple[str, str] | None:
        errors = []
        for url in listing.full_texts:
            try:
                if self._text_read > MAX_TEXT:
                    raise SourceError(f"{url} is past the limit of {MAX_TEXT // 10**6} MB of full text", "file")
                text = self._inputs.load(url).text
            except OutOfTime:
                raise
            except SourceError as error:
                errors.append(error)
                if error.kind == "unreachable":
                    self._waiting.update(self._place.key(entry.url) for entry in entries)
                    break
            else:
                self._text_read += len(text)
                return url, text
        if listing.promised or not is_absent(errors[-1]):
            self._problems.append(Missing("full-text", str(errors[-1]), errors[-1].kind))
        return None

    def _add_inner_page(self, url: str, piece: Piece) -> None:
        title = piece.title or name_from_slug(last_name("file:///" + piece.target))
        title = title or self._catalog.title or "Introduction"
        name = re.sub("-+", "-", slug(title))[:40].strip("-")
        name = base = name if name and not name.isdigit() else f"page-{name}".rstrip("-")
        while (key := page_key(_inner_address(url, name))) in self._drafts:
            self._numbers[base] = self._numbers.get(base, 1) + 1
            name = f"{base}-{self._numbers[base]}"
        self._drafts[key] = _Draft(Entry(url, title, section=piece.section), piece, inner=name)

    def _crawl(self, limit: int) -> None:
        missing = [key for key, draft in self._drafts.items() if not draft.piece and key not in self._waiting]
        if len(missing) > limit:
            reason = f"Did not fetch {pages(len(missing) - limit)}; raise limits.site_pages from {limit}"
            self._problems.append(Missing("full-text", reason, "file"))
        wanted = {self._drafts[key].entry.url: key for key in [*missing, *sorted(self._doubtful)][:limit]}
        results = self._inputs.each(wanted, self._fetch_page, "Fetching pages")
        failures = []
        for url, key in wanted.items():
            draft, result = self._drafts[key], results[url]
            if not isinstance(result, SourceError):
                self._keep(key, draft, *result)
            elif not draft.piece:
                failures.append(result)
        self._drop_fetched_pieces()
        loaded = sum(bool(draft.piece or draft.copy) for draft in self._drafts.values())
        self._problems += summary("full-text", failures, f"Loaded {loaded} of {pages(len(self._drafts))}")
        stale = self._inputs.unconfirmed_pages
        self._problems += summary("full-text", stale, f"Using a stale copy of {pages(len(stale))}")

    def _fetch_page(self, url: str) -> tuple[str, Cached]:
        # A full text's piece is checked only against Markdown, which is what it was made from.
        tried = forms(url, html=self._place.key(url) not in self._doubtful)
        found, copy = self._inputs.files.first(tried, self._inputs.load)
        self._inputs.forget(set(tried) - {found})
        return found, copy

    def _keep(self, key: str, draft: _Draft, found: str, copy: Cached) -> None:
        draft.copy, draft.entry = copy, draft.entry._replace(url=found)
        if (moved := self._place.key(copy.url)) != key and moved not in self._drafts:
            draft.entry = draft.entry._replace(url=copy.url)
            self._drafts[moved] = self._drafts.pop(key)
        elif moved != key and not draft.piece:
            del self._drafts[key]  # it leads to a page that is listed too

    def _drop_fetched_pieces(self) -> None:
        """A piece without an address is not needed once its text has come with a page."""
        loose = {key: draft.piece for key, draft in self._drafts.items() if draft.inner and draft.piece}
        blob_cache = [draft.copy for draft in self._drafts.values() if draft.copy] if loose else []
        fetched = {line for copy in blob_cache for line in _line_prints(copy.text)}
        for key, piece in loose.items() if fetched else ():
            if _line_prints(piece.body.partition("\n")[2] if piece.title else piece.body) <= fetched:
                del self._drafts[key]

    def _snapshot(self) -> Snapshot:
        inputs = self._inputs
        return Snapshot(
            inputs.digests, self._pages(), inputs.checked_at, self._catalog.title, self._problems, inputs.stale
        )

    def _pages(self) -> Iterator[Page]:
        root = self._place.key(self._place.base) + "/"
        paths = {key: key.removeprefix(root) if key.startswith(root) else key.partition("/")[2] for key in self._drafts}
        titles = {paths[key]: draft.entry.title for key, draft in self._drafts.items()}
        has_headings = len({draft.entry.section for draft in self._drafts.values()}) > 1
        for key in list(self._drafts):
            draft = self._drafts.pop(key)
            entry, article = draft.entry, self._article(draft)
            folders = [] if draft.inner else paths[key].partition("?")[0].split("/")[:-1]
            url, path = self._address_and_path(draft)
            # An upstream that is not Markdown is read as it is, which the full text's page is better than.
            is_upstream = not draft.inner and (draft.copy or not draft.piece or is_markdown(entry.url))
            info = PageInfo(
                url=url,
                path=path,
                title=entry.title or article.title or name_from_slug(last_name(entry.url)),
                description=entry.description or article.description,
                section=section_of(folders, titles) or (entry.section if has_headings else ""),
                date=article.date,
                upstream=entry.url if is_upstream else "",
            )
            yield Page(info, article.document)

    def _address_and_path(self, draft: _Draft) -> tuple[str, str]:
        file = draft.entry.url
        url = _inner_address(file, draft.inner) if draft.inner else self._place.address(file)
        if len(url) > LONGEST_PRINTED:
            file = self._catalog.listings[0].url
            url = _inner_address(file, f"page-{zlib.crc32(url.encode()):x}")
        return url, urlsplit(file).path + "".join(url.partition("?")[1:])

    def _article(self, draft: _Draft) -> Article:
        if draft.copy:
            return read_file(draft.copy.text, partial(self._place.link, draft.copy.url))
        if piece := draft.piece:
            fields = piece.fields | {"title": piece.title} if "title" in piece.fields else piece.fields
            return read_body(piece.body, fields, partial(self._place.link, draft.entry.url), piece.lift)
        return Article(Document(""))


def _are_two_pages(first: Entry, second: Entry) -> bool:
    """Of two entries with one address, such as guide.md and guide/index.md."""
    files = {entry.url.partition("?")[0].lower() for entry in (first, second)}
    return first.title != second.title and len(files) == 2 and all(map(is_markdown, files))


def _inner_address(full_text: str, name: str) -> str:
    return f"{full_text.partition('?')[0]}?{PAGE_PARAMETER}={quote(name)}"


def _mostly_in(lines: set[int], others: set[int]) -> bool:
    return 2 * len(lines & others) > len(lines)


def _line_prints(text: str) -> set[int]:
    """Its lines, whatever their markup and link targets."""
    return set(map(hash, _NOT_WORDS.sub("", text).split()))
