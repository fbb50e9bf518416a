"""Pages inside tags: `<page>`, `<doc title="...">`."""

import html
import re

from docshelf_core.sources.site.fulltext.raw_pages import CodeTracker, RawPage, code_lines, commonest, raw_page

_NAMES = "doc|document|page|file|article|entry"
_OPENING = re.compile(rf"""\n[ \t]*+(?:</?\w++(?:\s[^<>]*+)?>){{0,3}}?<({_NAMES})((?:\s(?:"[^"\n]*+"|[^<>"])*+)?)>""")
_GLUED = re.compile(rf"</(?:{_NAMES})>(?=<)")
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)=(?:"([^"]*+)"|'([^']*+)')""")
_CHILD = re.compile(r"\s*+<(title|url|source|path|description)>([^<>]*+)</\1>")
_CONTENT = re.compile(r"\s*+<((?:document_)?contents?)>")
_LAYOUT_TAG = re.compile(r"</?\w++(?:\s[^<>]*+)?>")


def split_by_wrappers(text: str) -> list[RawPage]:
    """Nothing, unless one kind of tag wraps nearly all the text. A tag can be glued to a fence, so code counts too."""
    text = _GLUED.sub("\\g<0>\n", "\n" + text)
    openings = list(_OPENING.finditer(text))
    name = commonest(opening[1] for opening in openings)
    openings = [opening for opening in openings if opening[1] == name]
    if not openings or CodeTracker(code_lines(text[: openings[0].end()])).inside(openings[0].end()):
        return []
    spans = []
    opened = None
    for opening, following in zip(openings, [*(each.start() for each in openings[1:]), len(text)], strict=True):
        opened = opened or opening
        end = text.rfind(f"</{name}>", opening.end(), following)
        # A closing tag that more text follows is an example in a page.
        if end >= 0 and (following == len(text) or not _outside(text[end:following])):
            spans.append((opened, end))
            opened = None
    if not spans:
        return []
    before, after = _outside(text[: spans[0][0].start()]), _outside(text[spans[-1][1] :])
    if len(before) + len(after) > len(text) / 2 or "\n#" in after or before.count("\n# ") > 1:
        return []
    pages = [_unwrap(opening[2], text[opening.end() : end]) for opening, end in spans]
    return [raw_page(before, guessed=True), *pages, raw_page(after, guessed=True)]


def _outside(text: str) -> str:
    return _LAYOUT_TAG.sub("", text).strip()


def _unwrap(attributes: str, inside: str) -> RawPage:
    fields = {
        re.sub("[-_]", "", name.lower()): html.unescape(double or single)
        for name, double, single in _ATTRIBUTE.findall(attributes)
    }
    if "desc" in fields:
        fields["description"] = fields["desc"]
    start = 0
    while child := _CHILD.match(inside, start):
        fields[child[1]], start = html.unescape(child[2].strip()), child.end()
    content = _CONTENT.match(inside, start)
    if content:
        return raw_page(inside[content.end() :].rstrip().removesuffix(f"</{content[1]}>"), fields)
    return raw_page(inside[start:], fields)
