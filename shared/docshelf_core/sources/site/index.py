"""Reading an llms.txt: a list of links, however loosely it keeps to the proposal."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docshelf_core.formats.markdown.article import label, plain_label
from docshelf_core.formats.markdown.prepare import prepare
from docshelf_core.formats.markdown.prose import LINK_END, TARGET
from docshelf_core.sources.sections import SEPARATOR

# Generators leave the spaces in a file's name as they are. A quote opens the link's title.
_SPACED_PART = rf"(?: (?![\"']){TARGET}){{1,15}}+"
_LINK = re.compile(
    rf"(?<!!)\[(?P<title>(?:[^\[\]\\]|\\.|\[[^\[\]]{{0,200}}+\]){{0,500}}+)\]"
    rf"\( *+(?:<(?P<spaced>[^<>]*+)>|(?P<url>{TARGET}(?:{_SPACED_PART})?)){LINK_END}"
)
_ADDRESS = r"<?(?P<url>https?://[^\s<>]*[^\s<>:,.)]|/[^\s<>()]*\.mdx?)>?"
_BARE_ITEM = re.compile(
    r"^(?: *+(?:[-*+•|]|\d{1,9}[.)]) ++(?:(?P<title>[^<>\[\]\n]{1,200}?)(?:: | [-–—|] | \())? *+|(?=<?http\S++ *+$))"
    rf"{_ADDRESS}\)?(?=[:\s]|$)",
    re.MULTILINE,
)
_LABELLED = re.compile(
    r"^(?:#{2,6}|[-*+]|title:) ++(?P<title>[^\[\]\n]{1,200}+)\n\n?[-* ]*+(?:url|link|source)\**+:[* ]*+"
    rf"{_ADDRESS} *+$",
    re.IGNORECASE | re.MULTILINE,
)
_HTML_ITEM = re.compile(
    r"""(?:<li>|^ *+[-*+] )\s*+<a [^<>]{0,200}?href=["'](?P<url>[^"'<>\s]++)[^<>]*+>(?P<title>[^<>\[\]\n]*+)</a>"""
    r"(?P<rest>[^<\n]*+)(?:</li>)?",
    re.MULTILINE,
)
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]++)\]: *+<?([^\s<>]++).*", re.MULTILINE)
_REFERENCE = re.compile(r"\[([^\[\]\n]++)\](?:\[([^\[\]\n]*+)\]|(?!\())")
_BULLET = re.compile(r"\s*+(?:[-*+•|]|\d{1,9}[.)])\s*?(?=[\s\[])\s*+")
_LINK_LINE = re.compile(r"\n[ \t]*+(?:[-*+|]|\d++[.)])?[^\n\[]{0,80}+\[[^\n]*?(?:\]\([^\n]*+|(?=\n))|\n[-* ]*+http.*")
_LONGEST_LINE = 10_000
# These two bound how much one long target, used again and again, can add.
_LONGEST_TARGET = 500
_MOST_REFERENCES = 60_000


class ListedPage(NamedTuple):
    """A page as an index, a sitemap or a link names it."""

    url: str
    title: str
    description: str = ""
    section: str = ""  # The headings above it in its index.


class ParsedIndex(NamedTuple):
    """An llms.txt's title and entries, with their links as they were written."""

    title: str
    entries: list[ListedPage]


def link_share(text: str) -> float:
    """How much of a text is lines that list a link: most of an index, little of a full text."""
    return sum(found.end() - found.start() for found in _LINK_LINE.finditer("\n" + text)) / (len(text) + 1)


def with_plain_links(text: str) -> str:
    """Other ways to list a page, as inline links: a bare or labelled address, an HTML item, a reference link."""
    targets = {name.lower(): url for name, url in _DEFINITION.findall(text) if len(url) < _LONGEST_TARGET}
    if targets:

        def inline(link: re.Match[str]) -> str:
            url = targets.get((link[2] or link[1]).lower())
            return f"[{link[1]}](<{url}>)" if url else link[0]

        text = _REFERENCE.sub(inline, _DEFINITION.sub("", text), count=_MOST_REFERENCES)
    text = _HTML_ITEM.sub(r"\n- [\g<title>](<\g<url>>)\g<rest>", text)
    for form in (_LABELLED, _BARE_ITEM):
        text = form.sub(r"- [\g<title>](<\g<url>>)", text)
    return text


def parse_index(text: str) -> ParsedIndex:
    """Links in running text are not entries, and neither are those inside a description."""
    document = prepare(with_plain_links(text))
    trails = {heading.start: trail for heading, trail in zip(document.headings, document.trails(), strict=True)}
    fence_ends = dict(document.fences)
    entries: list[ListedPage] = []
    section = ""
    position = code_until = 0
    for line in document.text.split("\n"):
        code_until = fence_ends.get(position, code_until)
        is_heading = position in trails and line.lstrip().startswith("#")
        if is_heading:
            section = SEPARATOR.join(heading.title for heading in trails[position])
        if position >= code_until:
            entries += _entries((line.lstrip("# ") if is_heading else line)[:_LONGEST_LINE], section)
        position += len(line) + 1
    return ParsedIndex(document.title, entries)


def _entries(line: str, section: str) -> Iterator[ListedPage]:
    bullet = _BULLET.match(line)
    item = line[bullet.end() if bullet else 0 :].strip()
    leading = _LINK.match(item, len(item) - len(item.lstrip("*_")))
    if not (leading or bullet):
        return
    links = [leading] if leading else list(_LINK.finditer(item))
    for link in links:
        description = _description(item[link.end() :]) if len(links) == 1 else ""
        yield ListedPage(link["spaced"] or link["url"] or "", plain_label(link["title"]), description, section)


def _description(rest: str) -> str:
    words = _LINK.sub(r"\g<title>", rest.lstrip("*_").lstrip(" \t:：-–—|").rstrip(" |"))
    return label(words) if words.strip(".") else ""
