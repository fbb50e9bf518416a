"""Directives as nodes. One that is not known keeps its text."""

import csv
import re
from collections.abc import Callable
from textwrap import dedent
from typing import NamedTuple, Self

from docutils import nodes
from docutils.parsers.rst.directives import unicode_code
from docutils.statemachine import string2lines

from docshelf_core.formats import sphinx
from docshelf_core.formats.base import Surroundings
from docshelf_core.formats.includes import MAX_NESTING, language_of, missing_note, part_by_options
from docshelf_core.formats.markdown.wrapper_forms import WrapperKind, kind_named
from docshelf_core.formats.rst.nodes import Anchor, Callout, DefaultLanguage, Described, Role, Tab, Verbatim
from docshelf_core.formats.rst.objects import ObjectNames, is_object_directive

_OPTION = re.compile(r":([\w-][\w .-]*+):(?:\s++(.*)|$)")
_NOT_FOR_THE_WEB = re.compile(r"not html|(?:latex|man|texinfo|epub|pdf| or )++")
_CODE_START = re.compile(
    r">>> |\$ |@[\w.]++[(\n]|import \w|from \S++ import |(?:def|class) \w++[(:]|[\w.]++(?: = |\([^)])"
)
_ONE_NAME = re.compile(r"\S{1,100}+(?: ?[(\[<].*)?")
_CODE_LANGUAGES = {"doctest": "pycon", "testcode": "python", "ipython": "python", "plot": "python", "digraph": "dot"}
_CODE_LANGUAGES |= {"jupyter-execute": "python", "testoutput": "text", "parsed-literal": "text", "graphviz": "dot"}
_NAMING_A_LANGUAGE = {"code", "code-block", "sourcecode", "code-cell", "code-tab", "prompt"}
_LAYOUT_OPTIONS = {"class", "name", "noindex", "no-index", "align", "width", "height", "hidden", "caption"}

Nodes = list[nodes.Node]


class Directive(NamedTuple):
    """One directive, as it is written."""

    name: str
    arguments: list[str]  # The lines before its options and its first blank line.
    options: dict[str, str]
    content: list[str]
    parse: Callable[[list[str]], Nodes]

    @classmethod
    def of(cls, name: str, lines: list[str], parse: Callable[[list[str]], Nodes]) -> Self:
        if len(lines) > 2 and not (lines[0].strip() or lines[1]) and _OPTION.match(lines[2]):
            lines = lines[1:]  # A blank line has slipped in before the options.
        head_end = next((number for number in range(1, len(lines)) if not lines[number].strip()), len(lines))
        arguments: list[str] = []
        options: dict[str, str] = {}
        last_option = ""
        for line in lines[:head_end]:
            option = _OPTION.match(line)
            if option:
                last_option = option[1].lower()
                options[last_option] = option[2] or ""
            elif last_option:
                options[last_option] += " " + line.strip()
            else:
                arguments.append(line)
        content = dedent("\n".join(lines[head_end + 1 :])).split("\n")
        return cls(name.lower(), arguments, options, content, parse)

    @property
    def argument(self) -> str:
        return " ".join(" ".join(self.arguments).split())

    def body(self) -> Nodes:
        return self.parse(self.content) if any(self.content) else []

    def whole_body(self, skip: int = 0) -> Nodes:
        """Its content, for a directive whose text may start on its first line."""
        return self.parse([*self.arguments[skip:], "", *self.content])

    def inline(self, text: str) -> Nodes:
        """Text with its inline markup. The escaped blank keeps it from being read as a list or another block."""
        return [child for block in self.parse(["\\ " + text]) for child in block.children]

    def substitute(self) -> Nodes:
        """What stands for a substitution that this directive defines."""
        if self.name == "replace":
            return self.inline(" ".join([self.argument, *self.content]))
        if self.name == "unicode":
            try:
                text = "".join(map(unicode_code, self.argument.partition(" .. ")[0].split()))
            except ValueError:
                text = self.argument
            return [nodes.Text(text.encode(errors="replace").decode())]
        return [nodes.Text(self.options.get("alt", ""))]


class Directives:
    """Runs the directives of one page, and keeps what they set for the rest of it."""

    def __init__(self, surroundings: Surroundings) -> None:
        self.objects = ObjectNames()
        self._surroundings = surroundings
        self._open_includes: list[str] = []

    def run(self, directive: Directive) -> Nodes:
        name = directive.name.removeprefix("py:").removeprefix("std:")
        directive = directive._replace(name=name)
        made = self._handler(name)(directive)
        if directive.options.get("name"):
            made.insert(0, nodes.target(names=[directive.options["name"].lower()]))
        return made

    def _handler(self, name: str) -> Callable[[Directive], Nodes]:
        if name in sphinx.SILENT_DIRECTIVES:
            return lambda directive: []
        if name in sphinx.CODE_DIRECTIVES:
            return _code
        if name in sphinx.CALLOUTS or name in sphinx.TITLED_CALLOUTS or name in sphinx.VERSION_NOTES:
            return _callout
        if name in sphinx.LABELLED_DIRECTIVES:
            return _labelled
        if name in _HANDLERS:
            return _HANDLERS[name]
        own = {
            "include": self._include,
            "mdinclude": self._include,
            "literalinclude": self._include,
            "module": self._module,
            "currentmodule": self._module,
            "glossary": self._glossary,
        }
        if name in own:
            return own[name]
        if name in sphinx.LAYOUT_DIRECTIVES:
            return _layout
        if name.startswith("auto"):
            return self._generated
        return self._described if is_object_directive(name) else self._unknown

    def _include(self, directive: Directive) -> Nodes:
        target, options = directive.argument, directive.options
        if target.startswith("<"):  # One of docutils' own lists of characters.
            return []
        file = self._surroundings.include(target, self._open_includes[-1] if self._open_includes else "")
        text = file and part_by_options(file.text, options)
        if not file or text is None or file.path in self._open_includes or len(self._open_includes) >= MAX_NESTING:
            return [nodes.paragraph("", missing_note(target))]
        if directive.name == "literalinclude" or "code" in options or "literal" in options:
            language = options.get("language") or options.get("code") or language_of(target)
            return [nodes.literal_block("", dedent(text), language=language, caption=options.get("caption", ""))]
        if directive.name == "mdinclude" or target.lower().endswith(".md"):
            return [Verbatim(markdown=text)]
        self._open_includes.append(file.path)
        included = directive.parse(string2lines(text, convert_whitespace=True))
        self._open_includes.pop()
        return included

    def _module(self, directive: Directive) -> Nodes:
        name = directive.argument
        self.objects.module = "" if name == "None" else name
        if directive.name == "currentmodule":
            return []
        return [Anchor(name=self.objects.describe("module", name)), *directive.body()]

    def _glossary(self, directive: Directive) -> Nodes:
        made: Nodes = []
        for block in directive.whole_body():
            if not isinstance(block, nodes.definition_list):
                made.append(block)
                continue
            for item in block.children:
                term = item.children[0].astext()
                anchor = self.objects.describe("term", term)
                made.append(Described("", *item.children[-1].children, title=term, signatures=[], anchors=[anchor]))
        return made

    def _generated(self, directive: Directive) -> Nodes:
        """autodoc takes its text from the running code, which is never run here. The name is all that is known."""
        if directive.name == "autosummary":
            names = [Role("", line.strip(), name="obj") for line in directive.content if line.strip()]
            return [_bullets([[nodes.paragraph("", "", name)] for name in names])]
        kind = directive.name.removeprefix("auto")
        if kind == "module":
            self.objects.module = name = directive.argument
        elif any(directive.content) and is_object_directive(kind):
            return self._described(directive._replace(name=kind))
        elif re.match(r"[a-z_]\w*\.", directive.argument):  # It starts with its module.
            name = directive.argument
        else:
            name = self.objects.full_name(directive.argument)
        mention = nodes.paragraph("", f"API reference ({kind}): ", nodes.literal("", name))
        return [Anchor(name=name), mention, *directive.body()]

    def _described(self, directive: Directive) -> Nodes:
        joined = re.sub(r"(?:(?<=[,(])|\\)\n\s*+", " ", "\n".join(directive.arguments))
        signatures = [line.strip() for line in joined.split("\n") if line.strip()]
        if not signatures:
            return self._unknown(directive)
        options = directive.options
        is_indexed = "noindex" not in options and "no-index" not in options
        anchors = [
            self.objects.describe(directive.name, each, options.get("module"), is_indexed) for each in signatures
        ]
        holds_members = directive.name.endswith(("class", "exception"))
        if holds_members:
            self.objects.owners.append(self.objects.local_name(signatures[0]))
        facts = [f"{key.title()}: ``{options[key]}``" for key in ("type", "default", "value") if options.get(key)]
        body = [nodes.paragraph("", "", *directive.inline(fact.replace("````", "``"))) for fact in facts]
        children = [*body, *directive.body()]
        if holds_members:
            self.objects.owners.pop()
            signatures = [f"{directive.name.rpartition(':')[2]} {each}" for each in signatures]
        return [Described("", *children, title="", signatures=signatures, anchors=anchors if is_indexed else [])]

    def _unknown(self, directive: Directive) -> Nodes:
        """Projects define directives of their own. Their shape tells what they are."""
        argument, options = directive.argument, directive.options
        if _ONE_NAME.fullmatch(argument) and directive.arguments[0].strip():
            if any(directive.content):
                return self._described(directive)
            return [Anchor(name=self.objects.describe(directive.name, argument), label=argument)]
        unindented = [line for line in directive.content if line[:1].strip()]
        if unindented and not argument and all(line.startswith(".. include::") for line in unindented):
            return []  # An extension takes its data from these files, and does not show them.
        if not argument and _CODE_START.match("\n".join(directive.content[:3]).strip()):
            return [nodes.literal_block("", "\n".join(directive.content))]
        facts = [f"{key}: {value}" for key, value in options.items() if value and key not in _LAYOUT_OPTIONS]
        made = directive.whole_body()
        if facts:
            made.append(nodes.paragraph("", f"({'; '.join(facts)})"))
        if options.get("version") and not argument:  # It is one release in a changelog.
            return [Described("", made.pop(), *made, title=options["version"], signatures=[], anchors=[])]
        return [_bullets([made])] if facts else made  # As an item, it is clear which text the facts belong to.


def _code(directive: Directive) -> Nodes:
    name, lines = directive.name, directive.content
    language = _CODE_LANGUAGES.get(name, name)
    if name in _NAMING_A_LANGUAGE:
        language = directive.arguments[0].strip().partition(" ")[0] if directive.arguments else ""
    # Authors often leave out the blank line before the code.
    first_lines = directive.arguments if name == "math" else directive.arguments[1:]
    code = "\n".join([*first_lines, "", *lines])
    if "hide" in directive.options or not code.strip():
        return []
    return [nodes.literal_block("", code, language=language, caption=directive.options.get("caption", ""))]


def _callout(directive: Directive) -> Nodes:
    name = directive.name
    if name in sphinx.TITLED_CALLOUTS:
        label, body = directive.inline(directive.argument), directive.body()
    elif name in sphinx.VERSION_NOTES:
        first, *others = directive.arguments or [""]
        version, _, rest = first.strip().partition(" ")
        label = [nodes.Text(f"{sphinx.VERSION_NOTES[name]} {version}")]
        body = directive._replace(arguments=[rest.strip(), *(line.strip() for line in others)]).whole_body()
    else:
        label, body = [nodes.Text(sphinx.CALLOUTS[name])], directive.whole_body()
    return [Callout("", nodes.inline("", "", *label), *body)]


def _labelled(directive: Directive) -> Nodes:
    if not directive.argument:
        return directive.body()
    label = directive.inline(directive.argument)
    if kind_named(directive.name) is WrapperKind.TAB:
        return [Tab("", nodes.inline("", "", *label), *directive.body())]
    return [nodes.rubric("", "", *label), *directive.body()]


def _layout(directive: Directive) -> Nodes:
    if directive.name == "only" and _NOT_FOR_THE_WEB.fullmatch(directive.argument):
        return []
    return directive.body()


def _highlight(directive: Directive) -> Nodes:
    return [DefaultLanguage(name=directive.argument)]


def _image(directive: Directive) -> Nodes:
    image = nodes.image(uri="".join(directive.argument.split()), alt=directive.options.get("alt", ""))
    return [nodes.paragraph("", "", image), *directive.body()]


def _raw(directive: Directive) -> Nodes:
    if "html" not in directive.argument.split():
        return []
    from docshelf_core.formats.html.render import to_markdown

    return [Verbatim(markdown=to_markdown("\n".join(directive.content)))]


def _quotation(directive: Directive) -> Nodes:
    return [nodes.block_quote("", *directive.whole_body())]


def _toctree(directive: Directive) -> Nodes:
    if "hidden" in directive.options:
        return []
    names = [line.strip() for line in directive.content if line.strip() and "*" not in line]
    links = _bullets([[nodes.paragraph("", "", Role("", name, name="doc"))] for name in names if name != "self"])
    caption = directive.options.get("caption")
    return [nodes.rubric("", caption), links] if caption else [links]


def _list_table(directive: Directive) -> Nodes:
    body = directive.body()
    items = [item for block in body if isinstance(block, nodes.bullet_list) for item in block.children]
    if len(body) != 1 or not all(len(item.children) == 1 for item in items):
        return body
    rows = [[list(cell.children) for cell in item.children[0].children] for item in items]
    return _table(directive, rows, has_header=directive.options.get("header-rows", "0") != "0")


def _csv_table(directive: Directive) -> Nodes:
    header = directive.options.get("header")
    lines = [line + "\n" for line in ([header] if header else []) + directive.content]
    delimiter = directive.options.get("delim", ",")
    try:
        written = list(csv.reader(lines, delimiter=delimiter if len(delimiter) == 1 else "\t", skipinitialspace=True))
    except (csv.Error, ValueError):
        return [nodes.literal_block("", "".join(lines), language="csv")]
    rows = [[directive.parse(cell.split("\n")) for cell in row] for row in written if row]
    return _table(directive, rows, has_header=bool(header) or directive.options.get("header-rows", "0") != "0")


def _table(directive: Directive, rows: list[list[Nodes]], has_header: bool) -> Nodes:
    made = [nodes.row("", *(nodes.entry("", *cell) for cell in row)) for row in rows]
    header_rows = int(has_header)
    group = nodes.tgroup("", nodes.thead("", *made[:header_rows]), nodes.tbody("", *made[header_rows:]))
    return [*_labelled(directive._replace(content=[])), nodes.table("", group)]


def _bullets(items: list[Nodes]) -> nodes.bullet_list:
    return nodes.bullet_list("", *(nodes.list_item("", *item) for item in items))


_HANDLERS = {
    **dict.fromkeys(("image", "figure"), _image),
    **dict.fromkeys(("epigraph", "highlights", "pull-quote"), _quotation),
    "highlight": _highlight,
    "raw": _raw,
    "toctree": _toctree,
    "list-table": _list_table,
    "csv-table": _csv_table,
}
