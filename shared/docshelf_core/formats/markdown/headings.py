"""Headings' titles and anchors, and the self-links that sites attach to them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import pyromark

from docshelf_core.formats.markdown.document import Span
from docshelf_core.formats.markdown.edits import Edit, removal
from docshelf_core.formats.markdown.prose import LINK_END
from docshelf_core.formats.markdown.structure import Structure

_LONGEST = 2000  # A longer heading is a paragraph gone wrong, and is not searched for anchors.
_NAME = r"(?:[^\s()]|\([^\s()]*+\))++"
_SELF_LINK = re.compile(
    rf" ?\[(?:[^\w\[\]]{{0,4}}|(?:Direct link|Permalink|Permanent link|Copy link|Link to this)[^\[\]]*+)\]"
    rf"\([^\s()#]*+#(?P<link>{_NAME}){LINK_END}"
    r"""| ?<a\s[^<>]*?href=["']#(?P<element>[^"'<>]++)["'][^<>]*+>(?:[^\w<]{0,4}|&\w+;)</a>"""
    r"|(?<=[^#\s]) *+\\?\{:? *+\\?#(?P<attribute>[^\s{}\\]++)(?: ++(?:\.[\w-]++|[\w-]++=[^{}]*+))*+ *+\\?\}(?=[ #]*+$)"
    r"""|(?<=[^#\s]) ++\{:? *+(?P<no_anchor>)(?:(?:\.[\w-]++|[\w-]++=(?:"[^"]*+"|[^\s{}]++)) *+)++\}(?=[ #]*+$)"""
    r"| ?\{/\* ?#?(?P<comment>[\w-]++) ?\*/\}(?=[ #]*+$)"
    r"| \\?\[#(?P<bracket>[^\W\d][\w.-]*+)\](?= *+$)",
    re.MULTILINE,
)
_ONLY_A_LINK = rf"\[(?P<title>(?:[^\[\]\n]|\[[^\[\]\n]*+\])++)\]\(#(?P<anchor>{_NAME}){LINK_END}[ \t]*+$"
_LINKED_TITLE = re.compile(rf"#++ ++(?P<link>{_ONLY_A_LINK})", re.MULTILINE)
_LINK_BELOW = re.compile(rf"\s{{0,8}}+(?P<link>{_ONLY_A_LINK})", re.MULTILINE)
_MARKUP = re.compile(r"[\\`*_\[<&\n]|#$")
_FORMATTING = re.compile(
    r"</?(?:a|abbr|b|br|code|del|div|em|font|i|img|ins|kbd|mark|s|small|span|strong|sub|sup|svg|path|tt|u|var)\b"
    r"|<!--|</|<\w+\s[^>]*=|<[^>]*/>"
)


def own_anchor(text: str, heading: Span, structure: Structure) -> tuple[str, list[Edit]]:
    """The anchor that the site gave a heading, if any, and the edits that take its markup out."""
    anchor = ""
    edits: list[Edit] = []
    if heading.end - heading.start > _LONGEST:
        return anchor, edits
    written = text[heading.start : heading.end]
    if "[" in written or "{" in written or "href" in written:
        for match in _SELF_LINK.finditer(text, *heading):
            if not structure.code_at(match.start() + 1):
                anchor = match[match.lastgroup or 0] or anchor
                start = match.start()
                if match[0][0] == " " and not text[heading.start : start].strip("# "):
                    start += 1  # The blank after the heading's marks must stay.
                edits.append(Edit(start, match.end()))
        if not edits and (linked := _LINKED_TITLE.match(text, *heading)):
            anchor, edits = linked["anchor"], [Edit(*linked.span("link"), linked["title"])]
    below = _LINK_BELOW.match(text, heading.end)
    if below and not structure.code_at(below.start("link")):
        title = slug(plain_title(written))
        if title and title in slug(below["title"]) and slug(unquote(below["anchor"])).startswith(title):
            anchor = below["anchor"]
            edits.append(removal(text, *below.span("link")))
    return unquote(anchor), edits


def plain_title(heading: str) -> str:
    """The words of a heading, given as Markdown."""
    heading = heading.strip()[:_LONGEST]
    if heading.startswith("#") and not _MARKUP.search(heading):
        return " ".join(heading.lstrip("#").split())
    words = []
    events: Any = pyromark.events(heading)
    for event in events:
        if isinstance(event, str):
            words.append(" ")
        elif (tag := event.get("InlineHtml")) and not _FORMATTING.match(tag):
            words.append(tag)  # It is a type's parameter, as in List<T>.
        else:
            words.append(event.get("Text") or event.get("Code") or "")
    return " ".join("".join(words).split())


def slug(title: str) -> str:
    """An anchor as GitHub and most site generators derive it."""
    return re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")


def unique_anchors(titles: Sequence[str], given: Sequence[str]) -> list[str]:
    """An anchor for each heading: the given one, else its title's slug, numbered where it is taken."""
    reserved, taken = set(given), set()
    repeats: Counter[str] = Counter()
    anchors = []
    for title, own in zip(titles, given, strict=True):
        anchor = base = own or slug(title) or "section"
        while anchor in taken or (anchor != own and anchor in reserved):
            repeats[base] += 1
            anchor = f"{base}-{repeats[base]}"
        taken.add(anchor)
        anchors.append(anchor)
    return anchors
