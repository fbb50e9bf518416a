"""What a pack stores for search: each page's terms, and the traits that ranking and quoting ask about."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

from docshelf_core.formats.markdown.document import Document
from docshelf_core.packs import page_kinds
from docshelf_core.packs.chunking import chunks_of
from docshelf_core.packs.chunks import Chunk
from docshelf_core.packs.languages import other_language
from docshelf_core.packs.layout import PAGE_SHIFT
from docshelf_core.packs.repeated import find_repeated_lines
from docshelf_core.packs.terms import Vocabulary, short_terms
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import Page, PageInfo

# Repeating a field's terms weighs it inside one BM25 score, so its IDF is the whole document's.
_PAGE_TITLE, _PAGE_SECTION, _CHUNK_TITLE, _CHUNK_HEADING = 6, 3, 2, 2
_SAMPLE_CHARS, _SAMPLE_PAGES = 4_000_000, 2000  # Repeated lines are looked for in this much of a source.


@dataclass
class Traits:
    """What was learned about a pack's pages while they were indexed. Pages are given by number."""

    link_lists: set[int] = field(default_factory=set)
    past_pages: set[int] = field(default_factory=set)
    empty_pages: set[int] = field(default_factory=set)
    other_versions: dict[int, int] = field(default_factory=dict)  # A copy for another version, and the current page.
    repeated_lines: set[str] = field(default_factory=set)
    languages: set[str] = field(default_factory=set)  # In the Latin script, besides English.

    @cached_property
    def special_pages(self) -> set[int]:
        """Those that are of any of these kinds. Ask only once the pack is written."""
        return self.link_lists.union(self.past_pages, self.empty_pages, self.other_versions)

    def as_json(self) -> dict[str, Any]:
        sets = {each.name: sorted(getattr(self, each.name)) for each in fields(self)}
        return sets | {"other_versions": sorted(self.other_versions.items())}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        sets: dict[str, Any] = {name: set(value) for name, value in stored.items() if name != "other_versions"}
        return cls(other_versions=dict(stored["other_versions"]), **sets)


class PageTerms(NamedTuple):
    """The documents that one page adds to the two indexes. Each is a list of texts made of terms."""

    page: list[str]
    chunks: dict[int, list[str]]  # By the chunk's id.


class PageIndexer:
    """Makes the terms of one pack's pages.

    Take the pages through `read_ahead`. Call `observe` for each page of the pack, and `chunks` and `terms` for each
    that is to be indexed. Then store `traits()` and `spellings`. To update a pack, give its earlier traits.
    """

    def __init__(self, earlier: Traits | None = None) -> None:
        self._is_update = earlier is not None
        self._traits = Traits()
        if earlier:
            self._traits = Traits(repeated_lines=earlier.repeated_lines, languages=set(earlier.languages))
        self._infos: dict[int, PageInfo] = {}
        self._vocabulary = Vocabulary()
        self.spellings = self._vocabulary.spellings

    def read_ahead(self, pages: Iterable[Page]) -> Iterator[Page]:
        """The same pages, once the first of them have shown which lines the source repeats."""
        remaining = iter(pages)
        if self._is_update:
            return remaining
        sample, characters = [], 0
        for page in remaining:
            sample.append(page)
            characters += len(page.document.text)
            if characters > _SAMPLE_CHARS or len(sample) == _SAMPLE_PAGES:
                break
        self._traits.repeated_lines = find_repeated_lines(sample)
        return chain(sample, remaining)

    def observe(self, number: int, page: Page) -> None:
        self._infos[number] = page.info
        if not page.document.searchable or page_kinds.is_link_list(page):
            self._traits.link_lists.add(number)
        if page_kinds.is_past(page):
            self._traits.past_pages.add(number)
        if page_kinds.is_empty(page):
            self._traits.empty_pages.add(number)

    def chunks(self, page: Page) -> list[Chunk]:
        return list(chunks_of(page.document, self._traits.repeated_lines))

    def terms(self, number: int, page: Page, chunks: Sequence[Chunk]) -> PageTerms:
        info, document = page
        terms = self._vocabulary.terms
        slug = re.split("[/?]", page_key(info.url))[-1].replace("_", " ")
        name = " ".join(dict.fromkeys(f"{terms(info.title)} {terms(slug)}".split()))
        weighted_name = [name] * _CHUNK_TITLE  # Words are repeated to give them more weight.
        section = terms(info.section)
        if not document.searchable:
            chunks, document = [], Document("")
        by_chunk: dict[int, list[str]] = {}
        bodies: list[str] = []
        for chunk_id, chunk in enumerate(chunks, number << PAGE_SHIFT):
            prose, code = chunk.prose_and_code()
            if not bodies:
                self._traits.languages |= {other_language(prose)} - {""}
            body = [terms(chunk.text), short_terms(f"{chunk.heading}\n{prose}", code)]
            weighted_heading = [terms(chunk.heading)] * _CHUNK_HEADING
            by_chunk[chunk_id] = [*weighted_name, *weighted_heading, section, *body]
            bodies += body
        if not by_chunk:
            by_chunk[number << PAGE_SHIFT] = [*weighted_name, terms(info.description)]
        titles = dict.fromkeys(title for chunk in chunks for title in chunk.heading.split(" › "))
        headings = terms(" ".join([document.title, *titles]))
        about = " ".join([terms(info.description), *[section] * _PAGE_SECTION])
        return PageTerms([*[name] * _PAGE_TITLE, headings, about, " ".join(bodies)], by_chunk)

    def traits(self) -> Traits:
        self._traits.other_versions = page_kinds.other_versions(self._infos)
        return self._traits
