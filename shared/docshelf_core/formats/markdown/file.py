"""The Markdown format: a file, with what it takes from the files around it."""

import re

from docshelf_core.formats.base import Conversion, Surroundings, decode
from docshelf_core.formats.markdown.fences import split_at_fences
from docshelf_core.formats.markdown.headings import slug
from docshelf_core.formats.markdown.includes import with_includes
from docshelf_core.formats.markdown.myst import MystDirective, with_plain_roles

# The first branch steps over a span of code.
_WIKI_LINK = re.compile(
    r"(?<!`)(`++)[^`\n]*+\1"
    r"|!?\[\[(?P<page>[^\[\]|#\n\\]{0,200}+)(?:#(?P<heading>[^\[\]|\n\\]{1,200}+))?(?:\\?\|(?P<text>[^\[\]\n]{1,200}+))?\]\]"
)


def convert(data: bytes, surroundings: Surroundings) -> Conversion:
    text = decode(data)
    if surroundings.has_files:
        text = with_references(with_includes(text, surroundings), surroundings)
    return Conversion(text)


def with_references(text: str, surroundings: Surroundings) -> str:
    """Wiki links and MyST's roles become links."""
    if "[[" not in text and "}`" not in text:
        return text
    pieces = []
    for stretch in split_at_fences(text):
        piece = text[stretch.start : stretch.end]
        if stretch.fence is None or _holds_prose(stretch.fence.info):
            piece = with_plain_roles(piece, surroundings)
            piece = _WIKI_LINK.sub(lambda link: _plain_link(link, surroundings), piece)
        pieces.append(piece)
    return "".join(pieces)


def _holds_prose(fence_info: str) -> bool:
    directive = MystDirective.of(fence_info, [])
    return directive is not None and not directive.is_final


def _plain_link(link: re.Match[str], surroundings: Surroundings) -> str:
    if link["page"] is None:
        return link[0]
    name, text = link["page"].strip(), link["text"] or ""
    anchor = f"#{slug(link['heading'])}" if link["heading"] else ""
    page = surroundings.page_named(name) if name else None
    if page is None and text:  # GitHub's wikis put the text first.
        name, text = text.strip(), name
        page = surroundings.page_named(name)
    if page is None and (link["page"] or not anchor):
        return link[0]
    return f"[{text or name or link['heading']}]({page.address if page else ''}{anchor})"
