"""toc: a docset page's headings and API entries, each with an anchor for `read`."""

import re
from bisect import bisect_right
from urllib.parse import unquote

from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.docset_access import FIRST_USE_SECONDS, serves_docsets
from docshelf.toolkit.docset_pages import DocsetPage, PageArguments, open_page
from docshelf.toolkit.listing import LIST_CHARS, fitting
from docshelf_core.formats.markdown.document import Heading
from docshelf_core.shelf import Shelf

_TITLE_CHARS = 100
_WORD = re.compile(r"[^\W\d_]{2,}")


def toc(shelf: Shelf, arguments: PageArguments) -> Result:
    page = open_page(shelf, arguments)
    headings = sorted([*page.document.headings, *_other_entries(page)], key=lambda heading: heading.start)
    if not headings:
        return Result(f"No headings on {page.label} — read it directly.")
    rows = [f"h{level}\t{_clipped(title)}\t#{anchor}" for level, title, anchor, _ in headings]
    first = 0
    if page.anchor and len(fitting(rows, LIST_CHARS)) < len(rows):
        first = next((number for number, heading in enumerate(headings) if heading.anchor == page.anchor), 0)
    end = first + len(fitting(rows[first:], LIST_CHARS))
    lines = [f'level\ttitle\tanchor (read "{page.info.path}#anchor" for one section)', *rows[first:end], page.credit]
    if end < len(rows):
        lines.append(f'[{len(rows) - end} more — call toc again with path "{page.info.path}#{headings[end].anchor}"]')
    return Result("\n".join(lines))


def _other_entries(page: DocsetPage) -> list[Heading]:
    """Entries that have no heading of their own, such as a table's rows, or a name that shares its definition."""
    headings, targets = page.document.headings, page.document.targets
    shown, starts = {heading.anchor for heading in headings}, [heading.start for heading in headings]
    others = []
    for name, path, _ in page.source.index.on(page.info.path):
        anchor = unquote(path.partition("#")[2])
        if anchor in shown or anchor not in targets:
            continue
        # An API entry's anchor is made of its name. One like "index-12" only marks where a word is mentioned.
        words = _WORD.findall(anchor.lower())
        if words and words[-1] in name.lower():
            shown.add(anchor)
            start = targets[anchor].start
            above = headings[position - 1] if (position := bisect_right(starts, start)) else None
            others.append(Heading(min(6, above.level + (above.start < start)) if above else 2, name, anchor, start))
    return others


def _clipped(title: str) -> str:
    return title if len(title) <= _TITLE_CHARS else title[:_TITLE_CHARS] + "…"


TOOL = Tool(
    name="toc",
    title="Outline a docset page",
    description="List a docset page's headings and API entries, with anchors for read.",
    arguments=PageArguments,
    run=toc,
    available=serves_docsets,
    local_seconds=FIRST_USE_SECONDS,
)
