"""get_code_examples: a page's code blocks, each with only the prose that belongs to it."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.listing import cut, fitting, page_link, progress, require_offset
from docshelf.toolkit.nearby_code import nearby_code
from docshelf.toolkit.provenance import set_apart, source_line
from docshelf.toolkit.selection import selection
from docshelf_core.errors import counted, one_line
from docshelf_core.formats.markdown.blocks import prose_beside
from docshelf_core.formats.markdown.code_blocks import CodeBlock, code_blocks, is_language
from docshelf_core.formats.markdown.document import Document
from docshelf_core.reader import Reading
from docshelf_core.shelf import Shelf

_HEADER_CHARS = 200
_LEAST_PART_CHARS = 2000
_GENERIC_HEADING = re.compile(
    r"(?:(?:basic|code|full|complete|sample|examples?|usage|syntax|request|response|output|result|snippet|\d++)\W*+)+",
    re.IGNORECASE,
)


class GetCodeExamples(Arguments):
    """The arguments of `get_code_examples`."""

    url: str = Field(min_length=1, max_length=500, description="URL or path; add #anchor for one section")
    language: str = Field("", max_length=64)
    caption: str = Field("", max_length=64, description='Part of a block\'s label, such as "request"')
    offset: int = Field(0, ge=0, description="Blocks to skip")
    max_chars: int = Field(24_000, ge=1, le=50_000)

    def wants(self, language: str, caption: str) -> bool:
        in_language = not self.language or is_language(language, self.language)
        return in_language and self.caption.casefold() in caption.casefold()


class _BlockPart(NamedTuple):
    number: int
    block: CodeBlock
    code: str
    is_first: bool
    is_last: bool
    place: str  # Which part of a split block it is.


def get_code_examples(shelf: Shelf, arguments: GetCodeExamples) -> Result:
    reading = shelf.read(arguments.url)
    document, offset = reading.document, arguments.offset
    address, span, notes = selection(reading)
    blocks = [block for block in code_blocks(document.text) if span.start <= block.start < span.end]
    wanted = [block for block in blocks if arguments.wants(block.language, block.caption)]
    title = f"# Code examples from {address}"
    if not wanted:
        return Result(
            "\n".join([title, source_line(reading), *_no_match(shelf, reading, blocks, arguments)]), notes=notes
        )
    parts = list(_parts(wanted, max(_LEAST_PART_CHARS, arguments.max_chars - _HEADER_CHARS)))
    what = "code block" if len(parts) == len(wanted) else "code block part"
    require_offset(offset, len(parts), what)
    shown = fitting((_example(part, document) for part in parts[offset:]), arguments.max_chars)
    lines = [title, progress(offset, len(shown), len(parts), what), source_line(reading)]
    return Result("\n".join([*lines, set_apart("\n".join(shown).rstrip(), document.revision)]), notes=notes)


def _parts(blocks: list[CodeBlock], size: int) -> Iterator[_BlockPart]:
    for number, block in enumerate(blocks, 1):
        ends = [0]
        while ends[-1] < len(block.code):
            ends.append(cut(block.code, ends[-1], size))
        count = len(ends) - 1
        for at, (start, end) in enumerate(pairwise(ends), 1):
            place = f", part {at} of {count}" if count > 1 else ""
            yield _BlockPart(number, block, block.code[start:end], at == 1, at == count, place)


def _example(part: _BlockPart, document: Document) -> str:
    block = part.block
    label = " · ".join(filter(None, [_heading_above(block.start, document), one_line(block.caption, 200)]))
    fence = min((_fence(mark, part.code) for mark in "`~"), key=len)
    header = f"## Example {part.number} ({block.language}{part.place})" + (f" — {label}" if label else "")
    code = part.code.removesuffix("\n")
    before, after = prose_beside(document, block.start)
    if not part.is_first or _is_caption(before, block.caption):
        before = ""
    lines = [header, before, f"{fence}{block.language}\n{code}\n{fence}", after if part.is_last else ""]
    return "".join(f"{line}\n" for line in lines if line)


def _is_caption(prose: str, caption: str) -> bool:
    """Whether the header has said all of it already."""
    return re.sub(r"^\d+|[\W_]", "", prose) in re.sub(r"[\W_]", "", caption)


def _fence(mark: str, code: str) -> str:
    """Longer than any in the code."""
    return mark * max(3, 1 + max(map(len, re.findall(f"{mark}{{3,}}", code)), default=0))


def _heading_above(position: int, document: Document) -> str:
    """A heading that says little by itself comes after its parent's."""
    above = bisect_right(document.headings, position, key=lambda heading: heading.start)
    if not above:
        return ""
    heading = document.headings[above - 1]
    title = one_line(heading.title)
    if len(title) < 24 and _GENERIC_HEADING.fullmatch(title):
        earlier = (document.headings[at] for at in range(above - 2, -1, -1))
        parent = next((each for each in earlier if each.level < heading.level), None)
        if parent:
            return f"{one_line(parent.title)} › {title}"
    return title


def _no_match(shelf: Shelf, reading: Reading, blocks: list[CodeBlock], arguments: GetCodeExamples) -> Iterator[str]:
    if blocks:
        languages = Counter(block.language for block in blocks).most_common(20)
        yield f"No code block matches. Languages here: {', '.join(f'{name} ({count})' for name, count in languages)}."
        captions = dict.fromkeys(block.caption for block in blocks if block.caption)
        if arguments.caption and captions:
            yield f"Captions here: {one_line('; '.join(captions), 600)}"
    else:
        yield "No code blocks here."
    nearby, label = nearby_code(shelf, reading, arguments.wants), "Nearby pages with such code:"
    if not nearby and not blocks and (arguments.language or arguments.caption):
        nearby, label = nearby_code(shelf, reading, lambda *_: True), "Nearby pages have only other code:"
    if nearby:
        yield f"\n{label}"
    for info, tally in nearby:
        names = one_line(", ".join(dict.fromkeys(language for language, _ in tally)))
        yield f"- {page_link(info._replace(description=''))} — {counted(tally.total(), 'block')} ({names})"


TOOL = Tool(
    name="get_code_examples",
    title="Get a page's code",
    description="Get only a page's code blocks, each with its heading, lead-in and any warning. Cheaper than read_doc.",
    arguments=GetCodeExamples,
    run=get_code_examples,
)
