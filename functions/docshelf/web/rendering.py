"""Documentation as HTML that can run nothing and load nothing."""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import nh3
import pyromark

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_GFM
)
_VOID = {"br", "hr", "img"}
_END_IS_OPTIONAL = {"dd", "dt", "li", "p", "tbody", "td", "th", "thead", "tr"}
_SHOWN = {
    *_VOID,
    *_END_IS_OPTIONAL,
    *("a", "b", "blockquote", "code", "del", "details", "div", "dl", "em", "i", "kbd", "ol", "pre", "strong"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "sub", "summary", "sup", "table", "ul"),
}
_DROPPED = {"center", "figcaption", "figure", "picture", "section", "small", "span", "u"}  # Their text stays.
_KNOWN = _SHOWN | _DROPPED
_ATTRIBUTES = {"a": {"href"}, "img": {"alt"}, "ol": {"start"}, "td": {"colspan", "rowspan"}, "*": set()}
_CLASSES = {
    "blockquote": {f"markdown-alert-{kind}" for kind in ("note", "tip", "important", "warning", "caution")},
    "div": {"footnote-definition"},
    "sup": {"footnote-reference", "footnote-definition-label"},
}
_TAG = re.compile(rb"<(/?)([A-Za-z][\w.:-]*+)")
_IMAGE = re.compile(r'<img(?: alt="([^"]*+)")?>')
_ENDS_INLINE_TEXT = {"Paragraph", "Heading", "TableCell", "Item"}
_MAX_TAGS = 25_000  # The sanitiser's time grows with the square of the depth.


class _RawTag(NamedTuple):
    offset: int  # In bytes.
    name: str
    is_closing: bool


def rendered(markdown: str, link_schemes: set[str]) -> str:
    """Links keep their address only if it is relative, on the web, or has one of these schemes."""
    markup = pyromark.html(_with_stray_tags_escaped(markdown), options=_OPTIONS)
    if markup.count("<") > _MAX_TAGS:
        return f"<pre>{html.escape(markdown)}</pre>"
    schemes = {"http", "https", *link_schemes}
    clean = nh3.clean(markup, tags=_SHOWN, attributes=_ATTRIBUTES, allowed_classes=_CLASSES, url_schemes=schemes)
    return _IMAGE.sub(_picture_as_text, clean)


def _picture_as_text(image: re.Match[str]) -> str:
    description = html.escape(html.unescape(image[1] or ""))
    return f"<i>[Picture: {description}]</i>" if description else "<i>[Picture]</i>"


def _with_stray_tags_escaped(markdown: str) -> str:
    """A tag is markup only if it is known and closed. Any other, as in `Vec<i>` or "a <table> element", is text."""
    source = markdown.encode(errors="replace")
    stray = sorted(offset for tags in _runs_of_tags(source) for offset in _stray_offsets(tags))
    pieces = [source[start + 1 : end] for start, end in zip([-1, *stray], [*stray, len(source)], strict=True)]
    return b"&lt;".join(pieces).decode()


def _runs_of_tags(source: bytes) -> Iterator[list[_RawTag]]:
    """The tags that may close each other: those of one paragraph, and then those of all HTML blocks."""
    inline: list[_RawTag] = []
    in_blocks: list[_RawTag] = []
    events: Any = pyromark.events_with_range(source.decode(), options=_OPTIONS)
    for event, extent in events:
        if not isinstance(event, dict):
            continue
        if "InlineHtml" in event or "Html" in event:
            found = _TAG.finditer(source, extent["start"], extent["end"])
            run = in_blocks if "Html" in event else inline
            run += [_RawTag(tag.start(), tag[2].decode(), bool(tag[1])) for tag in found]
        elif "End" in event and _kind(event["End"]) in _ENDS_INLINE_TEXT:
            yield inline
            inline = []
    yield inline
    yield in_blocks


def _kind(element: str | dict[str, Any]) -> str:
    """The parser gives an element as its name, or as its name with its details."""
    return element if isinstance(element, str) else next(iter(element))


def _stray_offsets(tags: list[_RawTag]) -> Iterator[int]:
    unclosed: list[_RawTag] = []
    open_names: dict[str, int] = {}
    for tag in tags:
        if tag.name in _VOID:
            continue
        if tag.name not in _KNOWN or (tag.is_closing and not open_names.get(tag.name)):
            yield tag.offset
        elif not tag.is_closing:
            unclosed.append(tag)
            open_names[tag.name] = open_names.get(tag.name, 0) + 1
        else:
            while True:
                inner = unclosed.pop()
                open_names[inner.name] -= 1
                if inner.name == tag.name:
                    break
                if inner.name not in _END_IS_OPTIONAL:
                    yield inner.offset
    yield from (tag.offset for tag in unclosed)
