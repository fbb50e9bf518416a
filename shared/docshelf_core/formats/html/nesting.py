"""Bounding how deeply HTML nests. Parsing takes time in the square of the depth, and conversion drops deep text."""

import re

MAX_DEPTH = 100
_FEW_TAGS = 500
_MARKUP = re.compile(
    r"""<(?:!--.*?(?:-->|\Z)|(script|style|textarea)[\s>].*?(?:</\1|\Z)"""
    r"""|(/?)([a-z][^\s/>]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+>?)""",
    re.IGNORECASE | re.DOTALL,
)
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
# Elements that need no end tag, by the start tag that ends them.
_ENDS = {"p": {"p"}, "li": {"p", "li"}, "option": {"option"}, "tr": {"p", "td", "th", "tr"}}
_ENDS |= {"dt": {"p", "dt", "dd"}, "dd": {"p", "dt", "dd"}, "td": {"p", "td", "th"}, "th": {"p", "td", "th"}}


def shallow(html: str) -> str:
    """The same HTML or, if it may nest too deeply, its text with every element ended and the deepest left out."""
    if html.count("<") < _FEW_TAGS:
        return html
    stack: list[str] = []
    edits: list[tuple[int, int, str]] = []
    never_ended = 0  # A parser may keep such elements open, or open them again.
    is_deep = False
    for tag in _MARKUP.finditer(html):
        _, slash, name = tag.groups()
        if not name or (name := name.lower()) in _VOID:
            continue
        if not slash:
            while name in _ENDS and stack and stack[-1] in _ENDS[name]:
                stack.pop()
            is_deep = is_deep or len(stack) + never_ended >= MAX_DEPTH
            if len(stack) >= MAX_DEPTH:
                edits.append((*tag.span(), " "))
            elif not (html[tag.end() - 2] == "/" and (name == "svg" or "svg" in stack)):
                stack.append(name)
        elif stack and stack[-1] == name:
            stack.pop()
        elif name in stack:
            inner = list(iter(stack.pop, name))
            never_ended += sum(each not in _ENDS for each in inner)
            edits.append((tag.start(), tag.start(), "".join(f"</{each}>" for each in inner)))
    return _edited(html, edits) if is_deep else html


def _edited(html: str, edits: list[tuple[int, int, str]]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += (html[position:start], replacement)
        position = end
    return "".join(pieces) + html[position:]
