"""Pages that say where they are from: in front matter, in their heading, or on a line such as `Source:`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from docshelf_core.formats.markdown.front_matter import front_matter_at
from docshelf_core.sources.site.fulltext.headers import LABEL, ListedTitles, PageHeader, headers_around
from docshelf_core.sources.site.fulltext.raw_pages import (
    URL_FIELDS,
    CodeTracker,
    RawPage,
    is_target,
    raw_page,
)

_FRONT_MATTER = re.compile(r"\n(?=(?:-{3,}+|\+\+\+)[ \t]*+\n[\w\"'$@][^\n:=]{0,40}+[:=])")
_LABEL_LINE = re.compile(rf"\n(?=[^\n:]{{3,40}}+:){LABEL}(?=\n|\Z)", re.IGNORECASE)
_ADDRESSED_HEADING = re.compile(
    r"\n(?P<marks>#{1,2}|={2,}+|-{2,}+|<!--) ++(?:"
    r"(?i:(?:begin|start)(?: of)?(?: file| page)?:? )?(?P<name>(?:https?://|[\w.-]*+/)[^\n]{1,300}?\.mdx?|https?://\S++|[\w./-]+\.mdx?)"
    r"(?: ++[-=>]++|(?P<banner> llms-full\.txt))?"
    r"|\[(?P<text>[^\[\]\n]++)\]\((?P<link>[^\n()]++)\)"
    r"|(?P<title>[^\n]{1,200}) \((?P<path>(?:/|https?://)[^\n()]*+)\)"
    r"|(?P<above>[^\n]{1,200}+)\n\n?<?(?P<under>https?://[^\n<>]++)>?"
    r")[ \t]*+(?=\n|\Z)"
)
_LINE_WITH_ADDRESS = re.compile(
    r"(?P<address>(?:https?:/|(?<=[ (<`]))/[^\n<>()`\"*]{0,500}+)(?P<after>.{0,40}+)(?=\n|\Z)"
)
_POINTS_ELSEWHERE = re.compile(r"prev|next|see also|related|back|parent|\bup\b|^\s*+(?:[-+|]|\* |\d)", re.IGNORECASE)
_PAGE_SUFFIXES = (".md", ".mdx", ".html")
_MOST = 0.6


def labellings(text: str, listed: ListedTitles) -> Iterator[list[PageHeader]]:
    """Each way in which lines of this text might be labelling its pages."""
    padded = "\n" + text  # A match's start in it is the start of a line in `text`.
    yield list(_front_matter(text, padded))
    styles: dict[str, list[PageHeader]] = defaultdict(list)
    for found in _ADDRESSED_HEADING.finditer(padded):
        target = found["name"] or found["link"] or found["path"] or found["under"]
        title = found["text"] or found["title"] or found["above"]
        if _is_label_target(target, listed):
            mark = PageHeader(found.start(), found.end(), target, {}, f"# {title}\n" if title else "")
            styles[f"{found['marks']} {found.lastgroup}"].append(mark)
    # One such line alone names the whole site.
    yield from (marks for style, marks in styles.items() if len(marks) > 1 or not style.endswith(("banner", "under")))
    labels: dict[str, list[PageHeader]] = defaultdict(list)
    for found in _LABEL_LINE.finditer(padded):
        target = found["link"] or found["bare"]
        if _is_label_target(target, listed):
            labels[found["style"].lower()].append(PageHeader(found.start(), found.end(), target, {}))
    for marks in labels.values():
        yield headers_around(text, marks, listed)


def listed_address_lines(text: str, listed: ListedTitles, page_count: int) -> Iterator[list[PageHeader]]:
    """Labels in any words: lines that differ only in a listed address, and name most of the pages once each."""
    styles: dict[tuple[str, str], list[PageHeader]] = defaultdict(list)
    for found in _LINE_WITH_ADDRESS.finditer(text):
        reach = max(0, found.start() - 80)
        start = text.rfind("\n", reach, found.start()) + 1
        if start or not reach:
            address = found["address"].rstrip(" -=_].")
            style = text[start : found.start()], text[found.start() + len(address) : found.end()]
            styles[style].append(PageHeader(start, found.end() + 1, address, {}))
    for (before, after), labels in styles.items():
        if len(labels) < max(2, _MOST * page_count) or _POINTS_ELSEWHERE.search(before + after):
            continue
        if len({label.target for label in labels if listed(label.target)}) >= _MOST * max(len(labels), page_count):
            yield headers_around(text, labels, listed)


def _is_label_target(target: str, listed: ListedTitles) -> bool:
    """Words after an address may be the rest of its name, or a remark on a citation."""
    return is_target(target) and (" " not in target or target.endswith(_PAGE_SUFFIXES) or bool(listed(target)))


def outside_code(marks: list[PageHeader], fences: CodeTracker, is_listed: Callable[[str], bool]) -> list[PageHeader]:
    """A mark in a fence is an example, unless the page before it left the fence open."""
    names = [mark.target or mark.fields["title"] for mark in marks]
    uses = Counter(names)
    real = []
    for mark, name in zip(marks, names, strict=True):
        if not fences.inside(mark.start) or (uses[name] == 1 and (fences.left_open() or is_listed(name))):
            real.append(mark)
            fences.close()
    return real


def split_at_marks(text: str, marks: list[PageHeader]) -> list[RawPage]:
    pages = [raw_page(text[: marks[0].start], guessed=True)]
    for mark, end in zip(marks, [*(mark.start for mark in marks[1:]), len(text)], strict=True):
        rest = text[mark.end : end].lstrip("\n")
        pages.append(raw_page(f"{mark.kept}\n{rest}", mark.fields))
        pages[-1].target = mark.target
    return pages


def _front_matter(text: str, padded: str) -> Iterator[PageHeader]:
    end = 0
    for found in _FRONT_MATTER.finditer(padded):
        if found.start() >= end:
            fields, block_end = front_matter_at(text, found.start())
            target = next((fields[name] for name in URL_FIELDS if is_target(fields.get(name, ""))), "")
            if target or "title" in fields:
                end = block_end
                yield PageHeader(found.start(), end, target, fields)
