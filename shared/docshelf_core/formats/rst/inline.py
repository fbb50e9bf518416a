"""Inline nodes as Markdown, with their references resolved."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from docutils import nodes

from docshelf_core.formats.base import Surroundings, UnreadableFile
from docshelf_core.formats.html.paths import LINK_SAFE
from docshelf_core.formats.labels import label_anchor
from docshelf_core.formats.markdown.fences import inline_code
from docshelf_core.formats.rst.nodes import Role
from docshelf_core.formats.sphinx import role_markdown

MAX_SUBSTITUTED_CHARS = 5_000_000
_TAG_LOOKALIKE = re.compile(r"<(?=[A-Za-z/!?])")
_BLANKS = re.compile(r"[ \n]{2,}+")
_MOST_INDIRECTIONS = 10


class InlineWriter:
    """Writes the text of one document's paragraphs, titles and cells."""

    def __init__(self, document: nodes.document, surroundings: Surroundings) -> None:
        self._document, self._surroundings = document, surroundings
        self._targets: dict[str, nodes.target] = {}
        anonymous = []
        for target in document.findall(nodes.target):
            if target.get("anonymous"):
                anonymous.append(target)
            for name in (*target["names"], *target["dupnames"]):
                self._targets.setdefault(name, target)
        self._anonymous = iter(anonymous)
        self._substituted: dict[str, str] = {}
        self._substituted_chars = 0
        self._unnamed_footnotes: Counter[str] = Counter()

    def labels(self) -> set[str]:
        """The anchors of the targets that mark a place in the page."""
        return {label_anchor(name) for name, target in self._targets.items() if is_label(target)}

    def line(self, children: Iterable[nodes.Node]) -> str:
        return "".join(map(self._markdown, children)).replace("\n", " ").strip()

    def footnote_label(self, node: nodes.Element) -> str:
        """Of a footnote or citation, or of a reference to one. Those without a name are paired by their order."""
        name = node.get("refname") or next(iter(node["names"]), "")
        if not name:
            self._unnamed_footnotes[node.tagname] += 1
            name = f"note-{self._unnamed_footnotes[node.tagname]}"
        return f"[^{name}]"

    def _markdown(self, node: nodes.Node) -> str:
        if not isinstance(node, nodes.Element):
            return _TAG_LOOKALIKE.sub(r"\\<", _BLANKS.sub(" ", node.astext()))
        match node:
            case Role():
                return role_markdown(node["name"], node.astext(), self._surroundings)
            case nodes.literal():
                return inline_code(node.astext())
            case nodes.emphasis():
                return f"*{self.line(node.children)}*"
            case nodes.strong():
                return f"**{self.line(node.children)}**"
            case nodes.reference():
                return self._reference(node)
            case nodes.substitution_reference():
                return self._substitution(node["refname"])
            case nodes.footnote_reference() | nodes.citation_reference():
                return self.footnote_label(node)
            case nodes.image():
                return f"![{node['alt']}]({quote(node['uri'], safe=LINK_SAFE)})"
        return "".join(map(self._markdown, node.children))

    def _reference(self, node: nodes.reference) -> str:
        text = self.line(node.children)
        target: nodes.Element | None = node
        if node.get("anonymous"):
            target = next(self._anonymous, None)
        name = ""
        for _ in range(_MOST_INDIRECTIONS):
            if target is None or "refname" not in target:
                break
            name = target["refname"]
            target = self._targets.get(name)
        if not text:
            return ""
        if target is not None and "refuri" in target:
            return f"[{text}]({quote(target['refuri'], safe=LINK_SAFE)})"
        if target is None and "`" not in node.rawsource:
            return node.rawsource or text  # It is only a name that ends in an underscore, such as class_.
        return f"[{text}](#{quote(label_anchor(name))})" if name else text

    def _substitution(self, name: str) -> str:
        if name not in self._substituted:
            definition = self._document.substitution_defs.get(self._document.substitution_names.get(name.lower(), ""))
            self._substituted[name] = f"|{name}|"  # It stays so if it is not defined, and inside its own definition.
            if definition is not None:
                self._substituted[name] = "".join(map(self._markdown, definition.children))
        self._substituted_chars += len(self._substituted[name])
        if self._substituted_chars > MAX_SUBSTITUTED_CHARS:
            raise UnreadableFile(f"substitutes more than {MAX_SUBSTITUTED_CHARS:,} characters")
        return self._substituted[name]


def is_label(target: nodes.Element) -> bool:
    return "refuri" not in target and "refname" not in target
