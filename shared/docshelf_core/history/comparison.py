"""What a source's authors changed between two packs, as opposed to what a failed or different fetch did."""

from collections.abc import Mapping
from typing import NamedTuple

from docshelf_core.formats.markdown.document import Document
from docshelf_core.history.diffs import difference, text_digest
from docshelf_core.history.ledger import Change, Held
from docshelf_core.packs.pack import Pack
from docshelf_core.sources.addresses import MARKDOWN_SUFFIXES, page_key
from docshelf_core.sources.base import ABSENT, NEWER_PAGES, UNREACHED, PageInfo


class _NumberedPage(NamedTuple):
    number: int
    info: PageInfo
    revision: str | None  # It is None for a page without text.
    form: str  # A page's own Markdown, its HTML and its part of a full text all differ in small ways.


class _Side:
    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.failed = {url for url, state in pack.inputs.items() if state in {ABSENT, UNREACHED}}
        # A site's failures are known by its inputs, and its pages stay listed without them.
        unread = [address for missing in pack.missing if missing.part == "files" for address in missing.addresses]
        self._unread = set(map(page_key, unread))
        self._unread_folders = tuple(f"{page_key(address)}/" for address in unread if address.endswith("/"))
        self.newer = set(map(page_key, pack.routes.get(NEWER_PAGES, ())))
        loaded = pack.inputs.keys() - self.failed
        self.shared = loaded - {info.upstream for info in pack.pages}  # These are indexes and full texts.
        self.pages = {
            page_key(info.url): _NumberedPage(
                number, info, revision, _form(info.upstream) if info.upstream in loaded else ""
            )
            for number, (info, revision) in enumerate(zip(pack.pages, pack.revisions(), strict=True))
        }

    def seen(self, key: str) -> Held | None:
        page = self.pages.get(key)
        if page is None or page.revision is None:
            return None
        return Held(page.info.url, page.info.title, page.form, self.pack.document(page.number), [])

    def may_lack(self, url: str) -> bool:
        """Whether this page's file, or a folder above it, could not be read."""
        key = page_key(url)
        return key in self._unread or key.startswith(self._unread_folders)


def _form(file: str) -> str:
    return "markdown" if file.lower().endswith(MARKDOWN_SUFFIXES) else "html"


class PackComparison:
    """Compares two packs of one source. `held` has the pages that an earlier comparison had to leave open."""

    def __init__(self, old: Pack, new: Pack, held: Mapping[str, Held]) -> None:
        self.changes: list[Change] = []
        self.held: dict[str, Held | None] = {}  # Pages to hold from now on, and None for those to release.
        self.uncompared = 0  # Pages whose text now comes from another kind of file.
        self._old, self._new, self._earlier = _Side(old), _Side(new), held
        self._lost = sorted(self._old.shared & self._new.failed)
        # A file that loads for the first time brings pages that may have been there all along.
        self._sees_more = bool(
            (self._new.shared & self._old.failed) - {f for page in held.values() for f in page.files}
        )
        for key, page in self._new.pages.items():
            if key not in self._old.pages and key not in held:
                self._appeared(key, page)
            elif page.revision:
                self._compare(key, page)
            elif key not in held and (before := self._old.seen(key)):
                self.held[key] = before
        for key in {**self._old.pages, **held}:
            if key not in self._new.pages:
                self._vanished(key)

    def _appeared(self, key: str, page: _NumberedPage) -> None:
        if self._sees_more or self._old.may_lack(page.info.url):
            return
        if page.revision:
            self._added(key, page)
        else:
            self.held[key] = Held(page.info.url, page.info.title, "", Document(""), [])

    def _compare(self, key: str, page: _NumberedPage) -> None:
        kept, was = self._earlier.get(key), self._old.pages.get(key)
        if kept and not kept.document.text:
            self._added(key, page)
        elif kept and (kept.form == page.form or kept.document.revision == page.revision):
            self.held[key] = None
            self._edit(key, page, kept)
        elif was and was.revision == page.revision:
            return
        elif (before := self._old.seen(key)) and (before.form == page.form or key in self._new.newer):
            self._edit(key, page, before)
        elif before or kept:
            self.uncompared += 1
            if before:
                self.held[key] = before

    def _edit(self, key: str, page: _NumberedPage, before: Held) -> None:
        after = self._new.pack.document(page.number)
        if found := difference(before.document, after):
            change = Change(key, "edited", page.info.url, page.info.title, found.sections, found.diff)
            self._record(change._replace(before=text_digest(before.document), after=text_digest(after)))

    def _vanished(self, key: str) -> None:
        kept = self._earlier.get(key)
        last = kept or self._old.seen(key)
        if last is None:
            return
        if key in self._old.pages and self._lost:
            self.held[key] = last._replace(files=self._lost)
        elif self._new.may_lack(last.url) or self._new.failed.intersection(last.files):
            if not kept:
                self.held[key] = last
        elif last.document.text:
            self._record(Change(key, "removed", last.url, last.title, [], before=text_digest(last.document)))
        else:
            self.held[key] = None

    def _added(self, key: str, page: _NumberedPage) -> None:
        after = text_digest(self._new.pack.document(page.number))
        self._record(Change(key, "added", page.info.url, page.info.title, [], after=after))

    def _record(self, change: Change) -> None:
        self.changes.append(change)
        if change.key in self._earlier:
            self.held[change.key] = None
