"""Docstrings to Markdown, whether they are written in Markdown or in Sphinx's, NumPy's or Google's style.

A docstring is rarely valid reStructuredText, and a package has megabytes of them, so this works line by line.
"""

import re
from functools import cached_property
from textwrap import dedent

from docshelf_core.formats.markdown.fences import Fence, fenced, opening_fence

_DEEPEST = 12
_UNDERLINE = re.compile(r"([-=~^*+#])\1{2,}+")
_DIRECTIVE = re.compile(r"\.\. ++([\w:-]+?) ?::(?: ++(.*))?")
_ADMONITION = re.compile(r"(?:!!!|\?\?\?\+?) ++([\w-]++) *+(.*)")
_OPTION = re.compile(r":[\w-]++:(?: .*)?")
_FIELD = re.compile(r":(\w++)(?: ++((?:[^:`]|:\w++:`[^`]*+`)++))?:(?: ++(.*))?")
_TYPE_FIELD = re.compile(r"^:(?:var)?type ([^:\n]++):(.*+(?:\n .*+)*+)", re.MULTILINE)
_NUMPY_ENTRY = re.compile(r"((?:\\?\*){0,2}[\w.]++(?:, ?(?:\\?\*){0,2}[\w.]++)*+)(?: ?: ?(.*))?")
_GOOGLE_ENTRY = re.compile(r"(\*{0,2}[\w.]++)(?: ?\((.*?)\))?:(?: ++(.*))?")
_ROLE = re.compile(r"(?<![\w`]):((?:[\w-]++:)++)`([^`]++)`")
_LINK = re.compile(r"`([^`<]++)<([^`<>]++)>`__?")
_DEFAULT_ROLE = re.compile(r"(?<!`)`([^`<\n]++)(?<= )<\w++(?:\.\w++)++>`(?![`_])")  # `title <module.name>`
_LITERAL = re.compile(r"(?<!`)``([^`]++)``(?!`)")
_LIST_SECTIONS = re.compile(
    r"(?:other |keyword |type )?(?:param(?:eter)?s|arg(?:ument)?s)|attributes|returns|yields|raises|warns|methods",
    re.IGNORECASE,
)
_TEXT_SECTIONS = re.compile(r"(?:examples?|notes?|warnings?|see also|references|todo|usage|return)", re.IGNORECASE)
_CODE_DIRECTIVES = {"code", "code-block", "sourcecode", "doctest", "testcode", "ipython", "plot", "math"}
_HIDDEN_DIRECTIVES = {"currentmodule", "module", "index", "image", "figure", "toctree", "testsetup", "highlight"}
_LABELS = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
    "seealso": "See also",
    "rtype": "Return type",
    "return": "Returns",
}
_NAMED_FIELDS = {"param", "parameter", "arg", "argument", "key", "keyword", "var", "ivar", "cvar"}


def to_markdown(docstring: str) -> str:
    if "\n" not in docstring and not docstring.startswith((":", "..", ">>>")):
        return _inline(docstring.strip())
    lines = [line.rstrip() for line in docstring.split("\n")]
    return "\n".join(_Converter(lines).convert())


class _Converter:
    """Converts lines that are not indented. What is indented under one goes to another converter."""

    def __init__(self, lines: list[str], depth: int = 0, entry: re.Pattern[str] | None = None) -> None:
        self._lines = lines
        self._depth = depth
        self._entry = entry  # How an item starts, within a section that lists parameters.
        self._position = 0
        self._output: list[str] = []
        self._paragraph: list[str] = []

    @cached_property
    def _types(self) -> dict[str, str]:
        """The `:type name:` fields, each of which joins the item of its parameter."""
        fields = _TYPE_FIELD.findall("\n".join(self._lines))
        return {name.replace("\\", ""): " ".join(text.split()) for name, text in fields}

    @cached_property
    def _described(self) -> set[str]:
        fields = filter(None, map(_FIELD.fullmatch, self._lines))
        return {(field[2] or "").replace("\\", "") for field in fields if field[1] in _NAMED_FIELDS}

    def convert(self) -> list[str]:
        if self._depth > _DEEPEST:
            return self._lines
        while self._position < len(self._lines):
            line = self._lines[self._position]
            if line.startswith(" "):
                self._indented_text()
                continue
            self._position += 1
            if line:
                self._convert_line(line)
            else:
                self._end_block()
        self._end_block()
        return self._output[:-1]

    def _convert_line(self, line: str) -> None:
        following = self._peek()
        if fence := opening_fence(line):
            self._copy_fence(line, fence)
        elif line.startswith(">>>"):
            self._doctest(line)
        elif _UNDERLINE.fullmatch(following) and len(following) >= min(len(line), 4) and not self._paragraph:
            self._position += 1
            self._add_block([f"**{_inline(line)}**"])
            self._entry = _NUMPY_ENTRY if _LIST_SECTIONS.fullmatch(line) else None
        elif directive := _DIRECTIVE.fullmatch(line) or _ADMONITION.fullmatch(line):
            self._directive(directive[1].lower(), directive[2] or "")
        elif line.startswith(".. ") and not line.startswith(".. ["):
            self._take_indented()  # It is a comment or a link's target.
        elif field := _FIELD.fullmatch(line):
            self._field(field[1], field[2] or "", field[3] or "")
        elif self._entry and (entry := self._entry.fullmatch(line)):
            self._list_entry(entry)
        elif line.endswith("::"):
            self._literal_block(line)
        elif line.endswith(":") and following.startswith(" ") and _is_section(line[:-1]):
            entries = _GOOGLE_ENTRY if _LIST_SECTIONS.fullmatch(line[:-1]) else None
            self._add_block([f"**{line[:-1]}**"])
            self._add_block(self._nested(self._take_indented(), entries))
        else:
            self._paragraph.append(line)

    def _copy_fence(self, line: str, fence: Fence) -> None:
        if _UNDERLINE.fullmatch(line) and self._paragraph and fence.marks[0] == "~":
            return
        start = self._position
        while self._position < len(self._lines) and not fence.is_closed_by(self._lines[self._position]):
            self._position += 1
        self._add_block([line, *self._lines[start : self._position], fence.marks])
        self._position += 1

    def _doctest(self, first: str) -> None:
        code = [first]
        while self._peek() or self._peek(1).startswith(">>>"):
            code.append(self._peek())
            self._position += 1
        self._add_code([re.sub(r" *# doctest: .*", "", line) for line in code], "pycon")

    def _directive(self, name: str, argument: str) -> None:
        body = self._take_indented()
        while body and _OPTION.fullmatch(body[0]) and not _FIELD.fullmatch(argument):
            del body[0]
        if name in {"math", "plot"}:
            self._add_code([argument, *body], "")
        elif name in _CODE_DIRECTIVES:
            self._add_code(body, argument.partition("+")[0] or "python")
        elif name not in _HIDDEN_DIRECTIVES:
            label = _LABELS.get(name, name.replace("_", " ").capitalize())
            if label.endswith("version"):
                version, _, argument = argument.partition(" ")
                label += f" {version}"
            self._add_block(_led_by(f"**{label}:**", self._nested([argument, *body])))

    def _field(self, name: str, argument: str, text: str) -> None:
        argument = argument.replace("\\", "").strip()
        if name in _NAMED_FIELDS and argument:
            kind, _, parameter = argument.rpartition(" ")
            lead = _item_lead(parameter, kind or self._types.get(parameter, ""))
        elif name in {"type", "vartype"} and argument in self._described:
            self._take_indented()
            return
        elif name == "meta":
            return
        else:
            lead = f"- {_LABELS.get(name, name.capitalize())} {_inline(argument)}".rstrip() + ":"
        self._add_item(lead, text)

    def _list_entry(self, entry: re.Match[str]) -> None:
        text = entry[3] if entry.re is _GOOGLE_ENTRY else ""
        self._add_item(_item_lead(entry[1].replace("\\", ""), entry[2] or ""), text or "")

    def _add_item(self, lead: str, text: str) -> None:
        lines = _led_by(lead, self._nested([text, *self._take_indented()]))
        self._end_block()
        if self._output[-2:-1] and self._output[-2].startswith(("- ", "  ")):
            self._output.pop()  # Items of one list need no blank line between them.
        self._output += [lines[0].removesuffix(":"), *(f"  {line}".rstrip() for line in lines[1:]), ""]

    def _literal_block(self, line: str) -> None:
        if line != "::":
            self._paragraph.append(line[:-3] if line.endswith(" ::") else line[:-1])
        self._add_code(self._take_indented(), "python")

    def _indented_text(self) -> None:
        """After a blank line and a sentence that ends in a colon, it is most often code."""
        follows_blank_line = not self._paragraph
        before = "".join(self._output[-2:-1])
        body = self._take_indented()
        is_marked_up = body[0].startswith(("- ", "* ", "```", ">>>", "..", ":", "1.", "|"))
        if follows_blank_line and not is_marked_up and not before.startswith(("- ", "* ", "  ")):
            self._add_code(body, "")
        elif is_marked_up or follows_blank_line:
            margin = "  " if (self._paragraph or [before])[-1].startswith(("- ", "* ")) else ""
            self._add_block([(margin + line).rstrip() for line in self._nested(body)])
        else:
            self._continue_paragraph(body)

    def _continue_paragraph(self, body: list[str]) -> None:
        """Lines that hang under a list item or a term."""
        end = body.index("") if "" in body else len(body)
        self._paragraph += [f"  {line}" for line in body[:end]]
        if body[end:]:
            self._add_block([f"  {line}".rstrip() for line in self._nested(body[end:])])

    def _peek(self, ahead: int = 0) -> str:
        position = self._position + ahead
        return self._lines[position] if position < len(self._lines) else ""

    def _take_indented(self) -> list[str]:
        """The indented lines that follow, without their margin. Blank lines after them are left."""
        start = end = self._position
        for position in range(start, len(self._lines)):
            if self._lines[position].startswith(" "):
                end = position + 1
            elif self._lines[position]:
                break
        self._position = end
        return dedent("\n".join(self._lines[start:end])).split("\n") if end > start else []

    def _nested(self, lines: list[str], entry: re.Pattern[str] | None = None) -> list[str]:
        return _Converter(lines, self._depth + 1, entry).convert()

    def _add_code(self, lines: list[str], language: str) -> None:
        code = "\n".join(lines).strip("\n")
        if code:
            self._add_block(fenced(code, language).rstrip().split("\n"))

    def _add_block(self, lines: list[str]) -> None:
        self._end_block()
        if lines:
            self._output += [*lines, ""]

    def _end_block(self) -> None:
        if self._paragraph:
            self._output += [*_inline("\n".join(self._paragraph)).split("\n"), ""]
            self._paragraph = []


def _is_section(title: str) -> bool:
    return bool(_LIST_SECTIONS.fullmatch(title) or _TEXT_SECTIONS.fullmatch(title))


def _item_lead(name: str, kind: str) -> str:
    return f"- `{name}` ({_inline(kind)}):" if kind else f"- `{name}`:"


def _led_by(lead: str, lines: list[str]) -> list[str]:
    """The lead joins the first line, unless that starts a block of its own."""
    if not lines or lines[0].startswith(("```", "- ", "* ")):
        return [lead, *lines]
    return [f"{lead} {lines[0]}", *lines[1:]]


def _inline(text: str) -> str:
    if "`" not in text:
        return text
    text = _DEFAULT_ROLE.sub(lambda role: f"`{role[1].strip()}`", _ROLE.sub(_role, text))
    text = _LITERAL.sub(r"`\1`", text)
    return _LINK.sub(lambda link: f"[{link[1].strip()}]({link[2]})", text)


def _role(role: re.Match[str]) -> str:
    """A cross-reference as Sphinx shows it."""
    title, _, target = role[2].partition("<")
    shown = title.strip() if target.endswith(">") and title else role[2]
    if role[1] in {"ref:", "doc:", "term:"}:
        return shown
    if role[1] in {"pep:", "rfc:"}:
        return f"{role[1][:-1].upper()} {shown}"
    if shown.startswith("~"):
        shown = shown[1:].rpartition(".")[2]
    return f"`{shown.lstrip('.!')}`"
