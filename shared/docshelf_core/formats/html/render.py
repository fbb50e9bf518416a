"""HTML to Markdown: selectolax tidies the tree, html-to-markdown writes it. Import this only to convert."""

import re
from itertools import islice

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from selectolax.lexbor import LexborHTMLParser, LexborNode

from docshelf_core.formats.html.dom import ancestors, remove_all
from docshelf_core.formats.html.nesting import shallow
from docshelf_core.formats.html.widgets import simplify_widgets

HEADINGS = "h1,h2,h3,h4,h5,h6"
MARK_START = "\ufdd0"  # A noncharacter, which `convert` plants in the text to find its places again.
_OPTIONS = ConversionOptions(
    autolinks=False,
    compact_tables=True,
    expand_abbreviations=False,
    extract_metadata=False,
    hidden_content="reachable",
    highlight_style="none",
    infer_dimensions=False,
    inline_data_media="alt_text_only",
    preprocessing=PreprocessingOptions(enabled=False),
    sup_symbol="^",
)
_NOT_TEXT = "script,style,template,noscript,svg,iframe,object,embed,video,audio,canvas,.viewcode-link"
_PERMALINK_SIGNS = "¶#§🔗\uf0c1\u200b \n"
_LANGUAGE_CLASS = re.compile(r"(?:^|\s)(?:language|lang|highlight)-([\w+#.-]+)")
_NOT_LANGUAGES = {"default", "none"}
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
# Runs on serialised HTML, where every element is closed. The first branch steps over code.
_TAG_LOOKALIKE = re.compile(r"(<(pre|code|kbd|samp)[ >].*?(?:</\2>|\Z))|&lt;(?=[A-Za-z/!?])", re.DOTALL)
_STARRED_NAME = re.compile(r"<em>(\*[^<]*+)</em>")  # The star of *args would join the emphasis.
_ESCAPED_BRACKET = "\ufdd2"  # A noncharacter, which the converter passes on untouched.


def to_markdown(html: str) -> str:
    return render(parse(html))


def read_tree(html: str | bytes) -> LexborHTMLParser:
    """Bytes are decoded as the page declares."""
    if isinstance(html, str):
        return LexborHTMLParser(shallow(html))
    # Latin-1 keeps every byte as it is, and the tags are ASCII.
    return LexborHTMLParser(shallow(html.decode("latin-1")).encode("latin-1"), encoding=True)


def parse(html: str) -> LexborHTMLParser:
    """The page's tree, without what is only decoration or layout. Ids stay."""
    tree = read_tree(html.replace(_ESCAPED_BRACKET, "").replace(MARK_START, ""))
    simplify_widgets(tree)
    remove_all(tree.css(_NOT_TEXT))
    for link in tree.css(f":is({HEADINGS},dt) a[href]"):
        if not link.text().strip(_PERMALINK_SIGNS):
            link.inner_html = ""
            del link.attrs["href"]
    for table in reversed(tree.css(f"table:has({HEADINGS},pre)")):
        if _is_layout(table):
            for part in reversed(table.css("table,caption,thead,tbody,tfoot,tr,th,td")):
                retag(tree, part, "div")
    for items in reversed(tree.css(f":is(ul,ol):has({HEADINGS})")):
        for part in [*(child for child in items.iter() if child.tag == "li"), items]:
            retag(tree, part, "div")
    for summary in reversed(tree.css("summary")):
        retag(tree, summary, "div")  # The converter makes a summary bold, which breaks the blocks in it.
    return tree


def render(tree: LexborHTMLParser) -> str:
    for block in reversed(tree.css("pre")):
        _simplify_code(tree, block)
    for node in tree.css("a[title],img[title]"):
        del node.attrs["title"]
    for link in tree.css('a[href^="data:" i],a[href^="javascript:" i],a[href]:empty'):
        del link.attrs["href"]
    html = (tree.body.inner_html if tree.body else "") or ""
    html = _STARRED_NAME.sub(r"<code>\1</code>", html)
    html = html.replace("</em><em>", "").replace("</strong><strong>", "")  # Their marks would run together.
    # A bare <name> in Markdown would be read as a tag, and vanish.
    html = _TAG_LOOKALIKE.sub(lambda found: found[1] or _ESCAPED_BRACKET, html)
    return (convert(html, _OPTIONS).content or "").replace(_ESCAPED_BRACKET, "\\<")


def retag(tree: LexborHTMLParser, node: LexborNode, tag: str) -> LexborNode:
    """Put an element of another kind in a node's place, with the same id and children."""
    other = tree.create_node(tag)
    if node.id:
        other.attrs["id"] = node.id
    node.insert_before(other, move=True)
    while child := node.first_child:
        other.insert_child(child, move=True)
    node.remove(recursive=False)
    return other


def _is_layout(table: LexborNode) -> bool:
    """A Markdown cell is one line, so a table that only arranges headings or code is better as plain blocks."""
    if table.css_first(HEADINGS):
        return True
    has_columns = table.css_first("th + th") is not None
    return not has_columns and any("\n" in block.text().strip() for block in table.css("pre"))


def _simplify_code(tree: LexborHTMLParser, block: LexborNode) -> None:
    language = _language(block)
    for line_end in block.css("br"):
        line_end.replace_with("\n")
    for line in block.css("pre > div, code > div"):
        following = line.next
        if not line.text().endswith("\n") and not (following and following.text().startswith("\n")):
            line.insert_after("\n")
    plain = tree.create_node("pre")
    if language:
        plain.attrs["class"] = f"language-{language}"
    plain.insert_child(block.text().strip("\n"))
    block.replace_with(plain, move=True)


def _language(block: LexborNode) -> str:
    for node in (block, block.css_first("code"), *islice(ancestors(block), 3)):
        if node is None or not node.is_element_node:
            continue
        by_class = _LANGUAGE_CLASS.search(node.attrs.get("class") or "")
        named = node.attrs.get("data-language") or node.attrs.get("data-lang") or (by_class[1] if by_class else "")
        if _LANGUAGE.fullmatch(named) and named not in _NOT_LANGUAGES:
            return named
    return ""
