"""A whole web page: its main content as Markdown, and what a crawler needs. Import this only to convert."""

import re
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docshelf_core.formats.base import Conversion, Surroundings
from docshelf_core.formats.html.convert import convert_tree
from docshelf_core.formats.html.dom import previous_element, remove_all, words_of
from docshelf_core.formats.html.render import HEADINGS, parse, read_tree
from docshelf_core.formats.html.widgets import simplify_widgets
from docshelf_core.formats.markdown.anchor_table import with_anchor_table
from docshelf_core.formats.markdown.prose import is_hidden

_MAIN = (
    *("main article", "[role=main] article", "main [role=main]", "main", "[role=main]", "article"),
    *("#content, #main-content, .content", "#content", "#main-content"),
)
_NOT_CONTENT = (
    "template, noscript, nav, footer, dialog, button:not([role=tab]), [role=navigation], [role=banner],"
    "[role=contentinfo], [role=search], .sr-only, .visually-hidden"
)
_AROUND_CONTENT = "aside, .sidebar, #sidebar, header:not(:has(h1))"
_NAMED_LIKE_MENUS = (
    ":is(div, ul):is([class*=menu], [id*=menu], [class*=nav], [id*=nav], .breadcrumbs, .footer, #footer)"
)
_REFRESH = re.compile(r"""\s*+\d\s*+[;,]\s*+(?:url\s*+=\s*+)?["']?([^"'\s]++)""", re.IGNORECASE)
_SCRIPTED_REDIRECT = re.compile(r"""location(?:\.href)?\s*+(?:=|\.replace\(|\.assign\()\s*+["']([^"'\s]++)["']""")
_PLACEHOLDER = re.compile(
    r"|loading.{0,20}|redirecting|please wait|just a moment|.{0,60}(?:enable|requires?) javascript.{0,60}", re.I
)
_TEMPLATE_TAG = re.compile(
    rb"\{%-? *(?:extends|block|load|include|if|for)\b|\{\{-? *(?:define|partial|range)\b|<%[=-]? "
)
_LONGEST_REDIRECT_TEXT = 300
_LONGEST_REDIRECT_SCRIPT = 1000


class WebPage(NamedTuple):
    """What a web page holds. Its addresses are absolute, but the links in its Markdown are as they were written."""

    markdown: str  # For `read_file`, which recovers the ids. Empty for a shell that scripts would fill.
    titles: list[str]  # Its first `<h1>` and its `<title>`, where it has them.
    text_length: int  # The characters of text in its main content.
    links: list[str]  # Those of the whole page, each once and without its anchor.
    redirect: str  # Where it sends the browser, if it does nothing else.
    canonical: str
    language: str  # Its `lang` attribute.
    robots: str  # Its robots meta element, in lower case.
    has_scripts: bool


def read_web_page(html: bytes | str, url: str) -> WebPage:
    """Give the bytes, so that the page's own declaration decodes them, unless a header names the encoding."""
    tree = read_tree(html)
    base = _absolute(url, _attribute(tree, "base[href]", "href")) or url
    written_links = dict.fromkeys((link.attrs.get("href") or "").partition("#")[0] for link in tree.css("a[href]"))
    links = dict.fromkeys(_absolute(base, link) for link in written_links)
    titles = [words_of(node).rstrip("¶ ") for node in map(tree.css_first, ("h1", "title")) if node]
    redirect = _absolute(base, _redirect(tree))
    page = WebPage(
        markdown="",
        titles=titles,
        text_length=0,
        links=[link for link in links if link],
        redirect="" if redirect == url else redirect,
        canonical=_absolute(base, _attribute(tree, 'link[rel="canonical" i]', "href")),
        language=_attribute(tree, "html", "lang"),
        robots=_attribute(tree, 'meta[name="robots" i]', "content").lower(),
        has_scripts=tree.css_first("script") is not None,
    )
    if base != url:
        for link in tree.css("a[href]"):
            link.attrs["href"] = _joined(base, link.attrs.get("href") or "")
    main = _main_content(tree)
    if main is None:
        return page
    words = " ".join(main.text(separator=" ").split())
    heading = main.css_first("h1")
    beyond_title = words.replace(" ".join(heading.text(separator=" ").split()), "", 1) if heading else words
    if _PLACEHOLDER.fullmatch(beyond_title.strip(" .…!")):
        return page._replace(text_length=len(words))
    markdown = _to_markdown(main)
    if titles and not heading:
        markdown = f"# {titles[0]}\n\n{markdown}"
    return page._replace(markdown=markdown, text_length=len(words))


def convert(data: bytes, surroundings: Surroundings) -> Conversion | None:
    """The HTML format. A program's templates and shells are not documentation."""
    page = read_web_page(data, "")
    is_template = _TEMPLATE_TAG.search(data) and b"<pre" not in data and b"<code" not in data
    if is_template or page.redirect or not page.markdown:
        return None
    return Conversion(page.markdown)


def _attribute(tree: LexborHTMLParser, selector: str, name: str) -> str:
    node = tree.css_first(selector)
    return (node.attrs.get(name) or "").strip() if node else ""


def _joined(base: str, link: str) -> str:
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return ""


def _absolute(base: str, link: str) -> str:
    return _joined(base, link).partition("#")[0] if link else ""


def _redirect(tree: LexborHTMLParser) -> str:
    found = _REFRESH.match(_attribute(tree, 'meta[http-equiv="refresh" i]:not(noscript *)', "content"))
    scripts = " ".join(script.text() for script in tree.css("script"))
    if not found and len(scripts) < _LONGEST_REDIRECT_SCRIPT:
        found = _SCRIPTED_REDIRECT.search(scripts)
    if not found:
        return ""
    visible = tree.clone()
    visible.strip_tags(["script", "style"])
    text = visible.body.text(strip=True) if visible.body else ""
    return found[1] if len(text) < _LONGEST_REDIRECT_TEXT else ""


def _main_content(tree: LexborHTMLParser) -> LexborNode | None:
    simplify_widgets(tree)
    remove_all(tree.css(_NOT_CONTENT))
    remove_all([node for node in tree.css("body :is(script, style, [hidden], [style])") if _is_hidden(node)])
    for selector in _MAIN:
        found = tree.css(selector)
        if len(found) == 1:  # Several articles on a page are cards or posts, and not its content.
            return _with_title_block(found[0])
    remove_all(tree.css(_AROUND_CONTENT))
    remove_all([node for node in tree.css(_NAMED_LIKE_MENUS) if _is_mostly_links(node)])
    return tree.body


def _with_title_block(main: LexborNode) -> LexborNode:
    """Some pages have their title and summary in a block just before their content."""
    before = previous_element(main)
    if before and main.first_child and not main.css_first("h1") and before.css_first("h1 ~ * p, h1 ~ p"):
        main.first_child.insert_before(before, move=True)
    return main


def _is_mostly_links(node: LexborNode) -> bool:
    linked = sum(len(link.text(strip=True)) for link in node.css("a"))
    return 2 * linked > len(node.text(strip=True)) and not node.css_first(f"{HEADINGS},pre")


def _is_hidden(node: LexborNode) -> bool:
    return is_hidden(node.tag or "", {name: value or "" for name, value in node.attributes.items()})


def _to_markdown(main: LexborNode) -> str:
    for heading in main.css(f":is({HEADINGS}):not([id])"):
        # Some sites set a heading's id by script, and only its self-link tells what it will be.
        self_link = heading.css_first('a[href^="#"]:not(.toc-backref)')
        if self_link:
            heading.attrs["id"] = (self_link.attrs.get("href") or "")[1:]
    document = convert_tree(parse(main.html or ""), {})
    own = {each.anchor: document.targets[each.anchor] for each in document.headings if each.anchor in document.targets}
    return with_anchor_table(document.text, own | dict(document.targets))
