"""The main content of a web page, for sites that have no Markdown. Import this only to convert."""

import re
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docshelf_core.fetch.cache import Moved
from docshelf_core.formats.html.render import HEADINGS, read_tree, to_markdown
from docshelf_core.formats.markdown.prose import is_hidden
from docshelf_core.sources.site.answers import NOT_FOUND_TITLE, SHORT_PAGE, documents_404, not_a_page

_MAIN = ("main article", "[role=main] article", "main", "[role=main]", "article", "#content, #main-content, .content")
_FURNITURE = (
    "template, noscript, nav, footer, dialog, button:not([role=tab]), [role=navigation], [role=banner],"
    "[role=contentinfo], [role=search], .sr-only, .visually-hidden"
)
_AROUND_CONTENT = "aside, .sidebar, #sidebar, header:not(:has(h1))"
_REFRESH = re.compile(r"""\s*+\d\s*+[;,]\s*+(?:url\s*+=\s*+)?["']?([^"'\s]++)""", re.IGNORECASE)
_SCRIPTED = re.compile(r"""location(?:\.href)?\s*+(?:=|\.replace\(|\.assign\()\s*+["']([^"'\s]++)["']""")
_PLACEHOLDER = re.compile(
    r"|loading.{0,20}|redirecting|please wait|just a moment|.{0,60}(?:enable|requires?) javascript.{0,60}", re.I
)
_STUB_WORDS = 300  # characters of text


def follow_redirect(html: str, url: str) -> None:
    """Raise Moved if the page does nothing but send the browser elsewhere."""
    tree = read_tree(html)
    refresh = tree.css_first('meta[http-equiv="refresh" i]:not(noscript *)')
    found = _REFRESH.match(refresh.attrs.get("content") or "") if refresh else None
    scripts = " ".join(script.text() for script in tree.css("script"))
    if not found and len(scripts) < 1000:
        found = _SCRIPTED.search(scripts)
    tree.strip_tags(["script", "style"])
    if found and len(tree.body.text(strip=True) if tree.body else "") < _STUB_WORDS:
        try:
            target = urljoin(url, found[1]).partition("#")[0]
        except ValueError:
            return
        if target != url:
            raise Moved(target)


def main_content(html: str, url: str) -> str:
    tree = read_tree(html)
    titles = [" ".join(node.text().split()) for selector in ("h1", "title") if (node := tree.css_first(selector))]
    _remove(tree.css(_FURNITURE))
    _remove([node for node in tree.css("body :is(script, style, [hidden], [style])") if _is_hidden(node)])
    main = _main(tree)
    if main is None:
        _remove(tree.css(_AROUND_CONTENT))
        main = tree.body
    words = " ".join(main.text(separator=" ").split()) if main else ""
    if len(words) < SHORT_PAGE and any(
        (NOT_FOUND_TITLE.fullmatch(title[:200]) or title.lower() == "not found") and not documents_404(url, title)
        for title in titles
    ):
        raise not_a_page(url, "it says that the page was not found")
    heading = main.css_first("h1") if main else None
    beyond_title = words.replace(" ".join(heading.text(separator=" ").split()), "", 1) if heading else words
    if main is None or _PLACEHOLDER.fullmatch(beyond_title.strip(" .…!")):
        raise not_a_page(url, "an empty HTML shell")
    _write_out_anchors(main)
    markdown = to_markdown(main.html or "")
    return markdown if heading or not titles else f"# {titles[0]}\n\n{markdown}"


def _main(tree: LexborHTMLParser) -> LexborNode | None:
    """Several articles on a page are cards or posts, not its content."""
    return next((found[0] for selector in _MAIN if len(found := tree.css(selector)) == 1), None)


def _write_out_anchors(main: LexborNode) -> None:
    """As `{#id}` after each heading, so that the site's own links to a section still work."""
    for heading in main.css(HEADINGS):
        self_link = heading.css_first('a[href^="#"]')
        anchor = heading.id or ((self_link.attrs.get("href") or "")[1:] if self_link else "")
        if re.fullmatch(r"[\w.:%-]+", anchor):
            heading.insert_child(f" {{#{anchor}}}")


def _is_hidden(node: LexborNode) -> bool:
    return is_hidden(node.tag or "", {name: value or "" for name, value in node.attributes.items()})


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):
        node.decompose()
