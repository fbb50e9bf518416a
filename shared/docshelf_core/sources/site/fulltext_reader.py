"""Reading a site's full texts, and giving each page in them to its draft."""

import re
from collections.abc import Sequence

from docshelf_core.errors import AccessDenied, SourceError
from docshelf_core.formats.base import UnreadableFile
from docshelf_core.formats.markdown.anchor_table import split_anchor_table
from docshelf_core.formats.markdown.headings import slug
from docshelf_core.formats.table import HEAD_BYTES, format_of
from docshelf_core.sources.addresses import last_name, page_key
from docshelf_core.sources.base import Missing
from docshelf_core.sources.sections import name_from_slug
from docshelf_core.sources.site.converted import ConvertedPage
from docshelf_core.sources.site.crawler import Draft
from docshelf_core.sources.site.discovery.base import Discovery, IndexFile
from docshelf_core.sources.site.discovery.llms_txt import resolve
from docshelf_core.sources.site.files import is_absent
from docshelf_core.sources.site.fulltext.addressing import address_pages
from docshelf_core.sources.site.fulltext.raw_pages import RawPage, lines_before, trim
from docshelf_core.sources.site.index import ListedPage
from docshelf_core.sources.site.inputs import Inputs, attempt
from docshelf_core.sources.site.urls import folder_of, inner_address

MAX_TEXT = 200_000_000  # Characters, over all of a site's full texts.
MAX_HEADINGS = 500_000  # In one full text.
MAX_FILES = 1000  # Full texts and their parts.
_NOT_WORDS = re.compile(r"\]\([^()]*+\)|[^\w\n]++|_")
_ADDRESS = re.compile(r"""[^\s()<>\[\]"'`*]*+""")


class FullTextReader:
    """Gives `drafts`, which are by page key, the text that the site's full texts have for them, and adds the rest."""

    def __init__(self, discovery: Discovery, inputs: Inputs, drafts: dict[str, Draft]) -> None:
        self.doubtful: set[str] = set()  # The keys of pages whose text may be another page's, or end too early.
        self.unreached: set[str] = set()  # The keys of listed pages whose full text could not be reached.
        self.missing: list[Missing] = []
        self.guesses_missing: list[Missing] = []  # Full texts that could not be reached, and may not exist.
        self._discovery, self._inputs, self._drafts, self._urls = discovery, inputs, drafts, discovery.urls
        self._numbers: dict[str, int] = {}
        self._known_lines: dict[str, set[int]] = {}  # Those under each title of the main full text.
        self._characters = self._files_read = 0

    def read_all(self) -> None:
        if not self._discovery.indexes:
            return
        top, *nested = self._discovery.indexes
        everything = [draft.listed for draft in self._drafts.values()]
        self._read(top, everything)
        for draft in self._drafts.values() if nested else ():
            if draft.raw:
                self._known_lines.setdefault(draft.raw.title, set()).update(_line_hashes(draft.raw.body))
        for index in nested:
            drafts = [self._drafts[key] for key in dict.fromkeys(self._urls.key(page.url) for page in index.pages)]
            if not drafts:
                self._read(index, [page for page in everything if page.url.startswith(folder_of(index.url))])
            elif not all(draft.raw for draft in drafts):
                self._read(index, [draft.listed for draft in drafts])

    def drop_fetched_text(self) -> None:
        """Text without an address is not needed once it has come with a fetched page."""
        loose = {key: draft.raw for key, draft in self._drafts.items() if draft.inner_name and draft.raw}
        fetched: set[int] = set()
        for draft in self._drafts.values() if loose else ():
            if draft.copy:
                fetched |= _line_hashes(ConvertedPage.from_text(draft.copy.text).markdown)
        for key, raw in loose.items() if fetched else ():
            if _line_hashes(raw.body.partition("\n")[2] if raw.title else raw.body) <= fetched:
                del self._drafts[key]

    def _read(self, index: IndexFile, listed: Sequence[ListedPage]) -> None:
        url, text = self._load(index, listed)
        other_format = format_of("full.txt", text[:HEAD_BYTES].encode(errors="replace"))
        if "\n.. " not in "\n" + text:
            other_format = None  # Markdown may underline its titles too, but it has no directives.
        if other_format and listed and self._discovery.fetches_pages:
            return  # It marks no pages, so each page's own file is the better text.
        if other_format:
            try:
                conversion = other_format.convert(text.encode(errors="replace"))
            except UnreadableFile as error:
                raise SourceError(f"{url} {error}", "file") from None
            text = split_anchor_table(conversion.markdown)[0] if conversion else text
        if text.count("\n#") + text.count("\n---") > MAX_HEADINGS:
            raise SourceError(f"{url} has more than {MAX_HEADINGS:,} headings and rules; choose a smaller part", "file")
        if text:
            self._inputs.job.progress(0, None, "Splitting the full text")
            found = address_pages(text, listed, lambda link: resolve(self._urls, index, link), self._urls.key)
            self.doubtful.update(map(self._urls.key, found.doubtful))
            self._give_out(url, found.pages)

    def _give_out(self, url: str, addressed: list[tuple[RawPage, str | None]]) -> None:
        own = {raw for raw, _ in addressed}
        sections: dict[RawPage, list[str]] = {}  # Some full texts repeat a page's address for each of its anchors.
        for raw, address in addressed:
            if address is None:
                self._add_inner_page(url, raw)
                continue
            draft = self._drafts.setdefault(self._urls.key(address), Draft(ListedPage(address, raw.title)))
            if draft.raw is None:
                draft.raw = raw
            elif draft.raw not in own or draft.raw.body == raw.body:
                continue
            elif "#" in raw.target:
                sections.setdefault(draft.raw, []).append("#" + raw.body if raw.body.startswith("# ") else raw.body)
            else:
                self._add_inner_page(url, raw)
        for raw, bodies in sections.items():
            raw.body = "\n\n".join([raw.body, *bodies])

    def _load(self, index: IndexFile, listed: Sequence[ListedPage]) -> tuple[str, str]:
        """The first of an index's full texts that the site has. Both are empty if there is none."""
        error = None
        for position, url in enumerate(index.full_texts):
            result = attempt(self._load_part, url)
            if isinstance(result, str):
                return url, self._with_later_parts(index, url, result, listed)
            error = result
            later = index.full_texts[position + 1 :]
            if error.kind == "unreachable" and not any(
                self._inputs.files.stored(each, self._inputs.job) for each in later
            ):
                break
        if isinstance(error, AccessDenied) and not self._discovery.fetches_pages:
            raise error
        if error and (index.promised or not is_absent(error)):
            self._note_failure(index, error, listed, is_guess=not index.promised)
        return "", ""

    def _load_part(self, url: str) -> str:
        if self._characters > MAX_TEXT:
            raise SourceError(f"{url} is past the limit of {MAX_TEXT // 10**6} MB of full text", "file")
        if self._files_read >= MAX_FILES:
            raise SourceError(f"{url} is past the limit of {MAX_FILES:,} files of full text", "file")
        text = self._inputs.load(url).text
        self._files_read += 1
        self._characters += len(text)
        return text

    def _with_later_parts(self, index: IndexFile, first: str, text: str, listed: Sequence[ListedPage]) -> str:
        """A full text may come in parts, each of which names the next in its last line."""
        parts, seen = [], {first}
        while True:
            text, following = self._cut_next_part(first, text)
            parts.append(text)
            if following is None or following in seen:
                return "\n\n".join(parts)
            seen.add(following)
            loaded = attempt(self._load_part, following)
            if isinstance(loaded, SourceError):
                self._note_failure(index, loaded, listed, is_guess=False)
                return "\n\n".join(parts)
            text = loaded

    def _cut_next_part(self, first: str, text: str) -> tuple[str, str | None]:
        """The text without a last line that names another part, and that part's address."""
        last = next(lines_before(text, len(text)), None)
        for link in _ADDRESS.findall(last.text) if last and len(last.text) < 500 else ():
            url = resolve(self._urls, IndexFile(first), link) if "llms" in link and "." in link else None
            is_numbered = url and url != first and re.search(r"\d(?:\.\w+)?$", url)
            if last and url and is_numbered and self._urls.is_listing(url):
                return trim(text[: last.start]), url
        return text, None

    def _note_failure(
        self, index: IndexFile, error: SourceError, listed: Sequence[ListedPage], *, is_guess: bool
    ) -> None:
        if error.kind == "file":
            self.missing.append(Missing("full-text", str(error), error.kind))
            return
        outage = Missing("full-text", str(error), error.kind, (folder_of(index.url),))
        (self.guesses_missing if is_guess else self.missing).append(outage)
        self.unreached.update(self._urls.key(page.url) for page in listed)

    def _add_inner_page(self, url: str, raw: RawPage) -> None:
        if raw.title in self._known_lines:
            lines = _line_hashes(raw.body)
            if 2 * len(lines & self._known_lines[raw.title]) > len(lines):
                return  # A smaller full text repeats a page of the main one.
        title = raw.title or name_from_slug(last_name("file:///" + raw.target))
        title = title or self._discovery.title or "Introduction"
        name = re.sub("-+", "-", slug(title))[:40].strip("-")
        name = base = name if name and not name.isdigit() else f"page-{name}".rstrip("-")
        while page_key(inner_address(url, name)) in self._drafts:
            self._numbers[base] = self._numbers.get(base, 1) + 1
            name = f"{base}-{self._numbers[base]}"
        self._drafts[page_key(inner_address(url, name))] = Draft(
            ListedPage(url, title, section=raw.section), raw, inner_name=name
        )


def _line_hashes(text: str) -> set[int]:
    """A hash of each line, whatever its markup and link targets."""
    return set(map(hash, _NOT_WORDS.sub("", text).split()))
