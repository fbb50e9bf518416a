"""Tabs, formulas and numbered code, which need a browser's styles to make sense, as plain elements."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docshelf_core.formats.html.dom import ancestors, next_element, remove_all, words_of
from docshelf_core.formats.markdown.wrapper_forms import TAB_LABEL

_TAB_BARS = "[role=tablist], .tabbed-labels, .vp-code-group > .tabs"
_PANELS = "[role=tabpanel], .tabbed-block, .vp-code-group > .blocks > div"
_LINE_NUMBERS = (
    "pre :is(.linenos, .lineno, .line-number, .line-numbers-rows, .linenumber, .lnt, .ln, .gutter),"
    "td:is(.linenos, .gutter, .rouge-gutter, .lntd:first-child, .hljs-ln-numbers, .blob-num, .line-numbers),"
    ".line-numbers-wrapper, pre.lineno"
)
_MOST_BARS_WITHOUT_PANELS = 50  # The search for the panels of such a bar may cover the whole page.
_ONLY_NUMBERS = re.compile(r"[\d\s.:|]*+")


def simplify_widgets(tree: LexborHTMLParser) -> None:
    _write_out_formulas(tree)
    _remove_line_numbers(tree)
    failures = 0
    for bar in reversed(tree.css(_TAB_BARS)):
        if failures < _MOST_BARS_WITHOUT_PANELS and not _label_panels(tree, bar):
            failures += 1
    # In this form, each label stands just before its own panel.
    for label in reversed(tree.css("input[type=radio] + label:has(+ [class*=tab][class*=content])")):
        panel = next_element(label)
        if panel:
            _label_panel(tree, panel, words_of(label), is_last=next_element(panel) is None)
            label.decompose()
    remove_all(tree.css("input[type=radio]"))


def _write_out_formulas(tree: LexborHTMLParser) -> None:
    """A page holds a formula in several forms, of which the TeX is the one to keep."""
    remove_all(tree.css(".MathJax_Preview"))
    for node in reversed(tree.css('script[type^="math/tex"], math, .katex')):
        annotation = node.css_first('annotation[encoding*="tex" i]')
        tex = node.attrs.get("alttext") or ""
        if node.tag == "script" or annotation:
            tex = words_of(annotation or node)
        is_shown_by_parent = node.tag == "math" and any(map(_is_katex, islice(ancestors(node), 2)))
        if tex and not is_shown_by_parent:
            node.replace_with(f"${tex}$")


def _is_katex(node: LexborNode) -> bool:
    return node.is_element_node and "katex" in (node.attrs.get("class") or "").split()


def _remove_line_numbers(tree: LexborHTMLParser) -> None:
    for numbers in reversed(tree.css(_LINE_NUMBERS)):
        if not _ONLY_NUMBERS.fullmatch(numbers.text()):
            continue
        table = next((each for each in islice(ancestors(numbers), 3) if each.tag == "table"), None)
        numbers.decompose()
        if table is None or next_element(table.css_first("tr") or table):
            continue
        code = table.css_first("td:only-child pre")
        if code:  # The table had only the numbers and the code.
            table.replace_with(code)


def _label_panels(tree: LexborHTMLParser, bar: LexborNode) -> bool:
    """Put each tab's name above its panel, and say whether that could be done."""
    tabs = bar.css("[role=tab], label")
    panels = next(filter(None, (each.css(_PANELS) for each in islice(ancestors(bar), 3))), [])
    if len(panels) == 1:  # Scripts fill in the others.
        tabs = [tab for tab in tabs if tab.attrs.get("aria-selected") == "true"] or tabs
    if not tabs or len(tabs) != len(panels):
        for tab in tabs:
            tab.insert_after(" ")
        return False
    for position, (tab, panel) in enumerate(zip(tabs, panels, strict=True), 1):
        _label_panel(tree, panel, words_of(tab), is_last=position == len(panels))
    bar.inner_html = ""
    return True


def _label_panel(tree: LexborHTMLParser, panel: LexborNode, name: str, is_last: bool) -> None:
    label, bold = tree.create_node("p"), tree.create_node("strong")
    bold.insert_child(TAB_LABEL.strip("*").format(name))
    label.insert_child(bold, move=True)
    panel.insert_before(label, move=True)
    if is_last:
        panel.insert_after(tree.create_node("hr"), move=True)
    # Now it is neither hidden, nor a panel of an outer group.
    classes = (panel.attrs.get("class") or "").replace("tabbed-block", "")
    for attribute in ("role", "hidden", "style", "class"):
        if attribute in panel.attrs:
            del panel.attrs[attribute]
    panel.attrs["class"] = classes
