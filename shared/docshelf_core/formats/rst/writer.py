"""A parsed document's blocks as Markdown."""

import re
from collections.abc import Sequence

from docutils import nodes

from docshelf_core.formats.base import Surroundings
from docshelf_core.formats.labels import label_anchor
from docshelf_core.formats.markdown.fences import fenced, inline_code
from docshelf_core.formats.markdown.wrapper_forms import TAB_LABEL, TABS_END
from docshelf_core.formats.rst.inline import InlineWriter, is_label
from docshelf_core.formats.rst.nodes import Anchor, Callout, DefaultLanguage, Described, Tab, Title, Verbatim
from docshelf_core.formats.rst.output import Output

_BLOCK_LOOKALIKE = re.compile(r"#{1,6} |>|~~~|[-=_*]{3,}+$")
_PYTHON_CODE = re.compile(r"^\s*+(?:import \w|from \S+ import |(?:async )?def \w|class \w|@\w|[\w.]++(?: = |\())", re.M)
_OTHER_CODE = re.compile(r"\{%|;$|\A\s*+<", re.MULTILINE)
_FILE_SETTINGS = {"orphan", "tocdepth", "nosearch", "no-search", "nocomments", "meta", "hide-toc"}
_PARAMETER_FIELDS = {"param", "parameter", "arg", "argument", "key", "keyword", "var", "ivar", "cvar"}
_FIELD_NAMES = {"rtype": "Return type", "return": "Returns", "raise": "Raises"}


class Writer:
    """Writes one document to its `output`."""

    def __init__(self, document: nodes.document, surroundings: Surroundings) -> None:
        self.output = Output()
        self._inline = InlineWriter(document, surroundings)
        self._labels = self._inline.labels()
        self._level = 1  # Of the heading that the text is under.
        self._language = ""

    def write(self, blocks: Sequence[nodes.Node]) -> None:
        for position, block in enumerate(blocks):
            if isinstance(block, nodes.Element):
                self._write_block(block)
            if isinstance(block, Anchor) and "label" in block and not _is_beside_title(blocks, position):
                self._bold(inline_code(block["label"]))
            if isinstance(block, Tab) and not any(
                isinstance(each, Tab) for each in blocks[position + 1 : position + 2]
            ):
                self.output.block(TABS_END)

    def _write_block(self, node: nodes.Element) -> None:
        match node:
            case nodes.paragraph() | nodes.line() | nodes.attribution():
                self._paragraph(self._inline.line(node.children))
            case nodes.literal_block() | nodes.doctest_block():
                self._code(node)
            case Title():
                self._title(node)
            case Described():
                self._described(node)
            case Callout():
                with self.output.nested("> ", "> "):
                    label, *body = node.children
                    colon = ":" if body else ""
                    self._labelled(f"**{self._inline.line(label.children)}{colon}**", body)
            case nodes.rubric() | nodes.term():
                self._bold(self._inline.line(node.children))
            case nodes.bullet_list() | nodes.enumerated_list() | nodes.option_list():
                self._list(node)
            case nodes.field_list():
                self._fields(node)
            case nodes.block_quote():
                self._quote(node)
            case nodes.table():
                self._table(node)
            case _:
                self._write_other(node)

    def _write_other(self, node: nodes.Element) -> None:
        match node:
            case Anchor():
                self.output.anchor(node["name"])
            case nodes.target():
                for name in node["names"] if is_label(node) else ():
                    self.output.anchor(label_anchor(name))
            case Tab():
                self.output.block(TAB_LABEL.format(self._inline.line(node.children[0].children)))
                self.write(node.children[1:])
            case DefaultLanguage():
                self._language = node["name"]
            case Verbatim():
                self.output.block(node["markdown"])
            case nodes.footnote() | nodes.citation():
                blocks = [child for child in node.children if not isinstance(child, nodes.label)]
                self._labelled(f"{self._inline.footnote_label(node)}:", blocks)
            case nodes.classifier():
                self._paragraph(f"*{self._inline.line(node.children)}*")
            case nodes.system_message():
                # docutils quotes what it could not parse, such as a broken table. Milder messages drop no text.
                if node["level"] > 2:
                    self.write([child for child in node.children if isinstance(child, nodes.literal_block)])
            case nodes.comment() | nodes.substitution_definition():
                pass
            case _:
                self.write(node.children)

    def _paragraph(self, text: str) -> None:
        self.output.block("\\" + text if _BLOCK_LOOKALIKE.match(text) else text)

    def _bold(self, text: str) -> None:
        self.output.block(text if text.startswith("*") or not text else f"**{text}**")

    def _labelled(self, label: str, blocks: Sequence[nodes.Node]) -> None:
        """A label, on one line with the paragraph that follows it."""
        if blocks and isinstance(blocks[0], nodes.paragraph):
            label, blocks = f"{label} {self._inline.line(blocks[0].children)}", blocks[1:]
        self.output.block(label)
        self.write(blocks)

    def _code(self, node: nodes.Element) -> None:
        code = node.astext()
        language = node.get("language") or self._guess_language(code)
        caption = node.get("caption", "").replace('"', "'")
        self.output.code(fenced(code, f'{language} title="{caption}"' if caption else language))

    def _guess_language(self, code: str) -> str:
        """Sphinx takes a block without a language for Python, if it reads as Python."""
        if code.lstrip().startswith(">>>"):
            return "pycon"
        if self._language not in {"", "default"}:
            return self._language
        if code.lstrip().startswith("$ "):
            return "console"
        return "python" if _PYTHON_CODE.search(code[:2000]) and not _OTHER_CODE.search(code) else ""

    def _title(self, node: Title) -> None:
        self._level = node["level"]
        title = self._inline.line(node.children)
        anchor = label_anchor(re.sub(r"\]\([^()\s]*+\)", "", title))
        # Other pages link to a label, so it keeps its name where a title has the same one.
        self.output.heading(self._level, title, [anchor] if anchor and anchor not in self._labels else [])

    def _described(self, node: Described) -> None:
        outer_level = self._level
        self._level = level = outer_level + 1
        signatures = [inline_code(each) for each in node["signatures"]]
        self.output.heading(level, "".join(signatures[:1]) or node["title"], node["anchors"])
        for signature in signatures[1:]:
            self.output.block(signature)
        self.write(node.children)
        self.output.end_sections(level)
        self._level = outer_level

    def _list(self, node: nodes.Element) -> None:
        for position, item in enumerate(node.children):
            marker = f"{node.get('start', 1) + position}. " if isinstance(node, nodes.enumerated_list) else "- "
            if position and len(node.children[position - 1].children) == 1:
                self.output.no_gap()
            with self.output.nested(marker, " " * len(marker)):
                if isinstance(item, nodes.option_list_item):
                    self._labelled(f"{inline_code(item.children[0].astext())}:", item.children[1].children)
                else:
                    self.write(item.children)

    def _fields(self, node: nodes.field_list) -> None:
        fields = [(field.children[0].astext().split() or [""], field.children[1].children) for field in node.children]
        types = {words[-1]: body for words, body in fields if words[0] in {"type", "vartype"} and len(words) > 1}
        described = {words[-1] for words, _ in fields if words[0] in _PARAMETER_FIELDS}
        is_first = True
        for (kind, *words), body in fields:
            if kind in _FILE_SETTINGS or (kind in {"type", "vartype"} and words and words[-1] in described):
                continue
            if kind in _PARAMETER_FIELDS and words:
                type_name = " ".join(words[:-1]) or self._one_line(types.get(words[-1], ()))
                label = inline_code(words[-1]) + (f" ({type_name})" if type_name else "")
            else:
                label = " ".join([_FIELD_NAMES.get(kind, kind[:1].upper() + kind[1:]), *words])
            if not is_first:
                self.output.no_gap()
            is_first = False
            with self.output.nested("- ", "  "):
                self._labelled(f"{label}:", body)

    def _quote(self, node: nodes.block_quote) -> None:
        """Authors also indent lists and directives, which are then no quotation."""
        if all(isinstance(child, nodes.paragraph | nodes.attribution) for child in node.children):
            with self.output.nested("> ", "> "):
                self.write(node.children)
        else:
            self.write(node.children)

    def _table(self, node: nodes.table) -> None:
        parts = [part for group in node.children for part in group.children if part.children]
        rows = [[cell.children for cell in row.children] for part in parts for row in part.children]
        if not rows:
            return
        blocks = (block for row in rows for cell in row for block in cell)
        has_header = isinstance(parts[0], nodes.thead)
        if any(isinstance(block, nodes.table) or "\n" in _code_of(block) for block in blocks):
            self._rows_as_list(rows[1:] if has_header else rows, rows[0] if has_header else [])
            return
        lines = [[self._one_line(cell).replace("|", "\\|") for cell in row] for row in rows]
        width = max(map(len, lines))
        header = lines.pop(0) if has_header else []
        lines[:0] = [header + [""] * (width - len(header)), ["---"] * width]
        self.output.block("\n".join(f"| {' | '.join(cells)} |" for cells in lines))

    def _rows_as_list(self, rows: list[list[Sequence[nodes.Node]]], header: list[Sequence[nodes.Node]]) -> None:
        """A Markdown cell is one line, which cannot hold a block of code."""
        names = [self._one_line(cell) for cell in header]
        for row in rows:
            with self.output.nested("- ", "  "):
                for column, cell in enumerate(row):
                    if cell and column < len(names) and names[column]:
                        self._labelled(f"{names[column]}:", cell)
                    else:
                        self.write(cell)

    def _one_line(self, blocks: Sequence[nodes.Node]) -> str:
        pieces = []
        for block in blocks:
            if isinstance(block, nodes.literal_block | nodes.doctest_block):
                pieces.append(inline_code(block.astext()))
            elif isinstance(block, nodes.comment | nodes.system_message):
                continue
            elif isinstance(block, nodes.TextElement):
                pieces.append(self._inline.line(block.children))
            else:
                pieces.append(self._one_line(block.children))
        return " ".join(pieces)


def _is_beside_title(blocks: Sequence[nodes.Node], position: int) -> bool:
    """Whether only other anchors stand between a block and a title, which then says what the anchors name."""
    for side in (reversed(blocks[max(0, position - 10) : position]), blocks[position : position + 10]):
        nearest = next((block for block in side if not isinstance(block, Anchor | nodes.target)), None)
        if isinstance(nearest, Title):
            return True
    return False


def _code_of(block: nodes.Node) -> str:
    return block.astext().strip() if isinstance(block, nodes.literal_block | nodes.doctest_block) else ""
