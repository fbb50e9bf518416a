"""Finds the wrappers of MDX, Material, MyST, VitePress, GitBook and Hugo, and leaves plain Markdown in their place."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from docshelf_core.formats.base import Surroundings
from docshelf_core.formats.labels import label_anchor
from docshelf_core.formats.markdown.fences import Fence, opening_fence, split_at_fences
from docshelf_core.formats.markdown.myst import MystDirective, with_plain_roles
from docshelf_core.formats.markdown.wrapper_forms import (
    TABS_END,
    LineOrCode,
    Wrapper,
    WrapperKind,
    indent_of,
    indented,
    is_blank,
    is_list_item,
    kind_named,
    outdented,
    without_indentation,
)

MAX_DEPTH = 20  # Deeper wrappers stay as they are written.
_LINES_IN_A_TAG = 60
_LOOK_BACK = 100
_ROLE_SIGN = re.compile(r"\{(?<![\w$`/]\{)[a-z][\w:-]*+\}`\S")
_WRAPPER_SIGN = re.compile(
    r"\n[ \t]*+(?:<[A-Z]|:::|!!! |\?\?\?|===[+!]? |///|\{%|\{\{[<%]|(?:```++|~~~++) ?\{[a-z]|\(\S++(?<=\)=)"
    r"|(?<=\n)import [^\n]*+(?<=[\"';{])|(?<=\n)export (?:const|default|function) )"
)
_MAY_MATTER = re.compile(r"[ \t]*+(?:[<:!?=/{(`~]|import |export |[-*+\d.) ]++[`~])|.*</[A-Z]")
_BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
_COMPONENT_NAME = re.compile(r"<([A-Z][\w.]{0,60}+)(?![^\s/>])")
_COMPONENT = re.compile(rf"""<[\w.]++(?P<attributes>(?:"[^"]*+"|'[^']*+'|{_BRACES}|[^<>{{"'])*+)>""")
_COMPONENT_END = re.compile(r"`[^`]*+`|</([A-Z][\w.]*+)>")
_TEMPLATE_TAG = re.compile(
    r"\{(?:%-?|\{[<%]) *+(?P<end>end|/)?(?P<name>[a-z][\w-]*+)(?P<attributes>.*?)(?:[>%]\}|-?%)\}"
)
_ATTRIBUTE = re.compile(rf"""([\w-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|({_BRACES})|([^\s/]++)))?""")
_MARKED = re.compile(r"(?P<marks>:{3,}+|/{3,}+)[ \t]*+(?P<rest>.*)")
_MARKED_NAME = re.compile(r"(?:\{[^{}]*?\.)?(?:callout-)?(?P<name>[a-zA-Z][\w-]*+)(?![.:/])[ |]*+(?P<title>.*)")
_MATERIAL = re.compile(r"""(?:!!!|\?\?\?\+?) ++(?P<name>[\w-]++)[^"]*+(?:"(?P<title>.*)")?|===[+!]* ++"(?P<tab>.*)\"""")
_TAB_OPENING = re.compile(r"=== |[<{%:/ ]++\w{0,20}[Tt]ab")
_MYST_LABEL = re.compile(r"\(([^()\s]{1,200}+)\)=")
_VERBATIM = re.compile(r"<(pre|script|style|textarea)(?![^\s>])|<!--")
_IMPORT = re.compile(r"""import (?:(?P<names>[\w\s{},*$]{1,2000}?)\sfrom )?["'][^"'\n]++["'];?[ \t]*+(?=\n|\Z)""")
_EXPORT = re.compile(r"export (?:const \w++ = (?![\"'\d])|default |function )")


def without_wrappers(markdown: str) -> str:
    """Tabs keep their labels, callouts become quotes, and MDX's import lines go. Code is not changed."""
    if not _may_have_wrappers(markdown):
        return markdown
    lines: list[str] = []
    for item in _Scanner(markdown.split("\n"), depth=0).items():
        if isinstance(item, str):
            lines.append(item)
        else:
            lines += item
    return "\n".join(lines)


def _may_have_wrappers(markdown: str) -> bool:
    """Most pages have none, or only code that looks like one, and are not read line by line."""
    if not _has_sign(markdown):
        return False
    for stretch in split_at_fences(markdown):
        if stretch.fence is None:
            if _has_sign(stretch.text):
                return True
        elif stretch.fence.info.lstrip().startswith("{"):
            return True
    return False


def _has_sign(text: str) -> bool:
    return _WRAPPER_SIGN.search("\n" + text) is not None or ("}`" in text and _ROLE_SIGN.search(text) is not None)


@dataclass
class _Open:
    """A wrapper whose end has not come yet."""

    wrapper: Wrapper
    end: str  # The name in its closing tag, or the first of its closing marks.
    margin: str
    seen: Counter[WrapperKind] = field(default_factory=Counter)  # The wrappers directly inside it.


class _Scanner:
    """Goes through the lines once. A wrapper's items move to the one around it when it ends."""

    def __init__(self, lines: list[str], depth: int) -> None:
        self._lines, self._next, self._depth = lines, 0, depth
        self._stack = [_Open(Wrapper(WrapperKind.LAYOUT, "", {}), "", "")]
        self._rest_of_line: str | None = None  # What followed a tag is read as a line of its own.
        self._after_wrapper = False
        self._in_preamble = depth == 0  # Only titles and quotes have come so far.

    def items(self) -> list[LineOrCode]:
        while self._rest_of_line is not None or self._next < len(self._lines):
            line, self._rest_of_line = self._rest_of_line, None
            if line is None:
                line = self._lines[self._next]
                self._next += 1
            if not (_MAY_MATTER.match(line) and self._read(line)):
                self._add_prose(line)
        while len(self._stack) > 1:
            self._close()
        return self._items

    @property
    def _items(self) -> list[LineOrCode]:
        return self._stack[-1].wrapper.items

    @cached_property
    def _text(self) -> str:
        return "\n".join(self._lines)

    @cached_property
    def _endings(self) -> set[str]:
        """What the page closes somewhere. A wrapper that is never closed is only a mention."""
        pattern = (
            r"</([A-Z][\w.]*+)>|\{(?:%-?|\{[<%]) *+(?:end|/)([\w-]++)|\n[ \t]*+(?:(:)::++|(/)//++)[ \t]*+(?![^\n])"
        )
        return {found[found.lastindex or 0] for found in re.finditer(pattern, self._text)}

    @cached_property
    def _components(self) -> set[str]:
        return set(re.findall(r"[<{]([A-Za-z]\w*+)", self._text))

    def _add_prose(self, line: str) -> None:
        if line.strip():
            self._in_preamble = self._in_preamble and line[0] in "#>"
            self._after_wrapper = False
            self._items.append(with_plain_roles(line, Surroundings()) if self._is_role_line(line) else line)
        elif not self._after_wrapper:
            self._items.append(line)

    def _is_role_line(self, line: str) -> bool:
        return "}`" in line and not line.startswith(">") and not self._is_indented_code(line)

    def _add(self, items: list[LineOrCode], margin: str = "") -> None:
        """Add what stands for a wrapper, without piling up blank lines."""
        for item in indented(items, margin) if margin else items:
            if item != "" or (self._items and not is_blank(self._items[-1])):
                self._items.append(item)
        self._after_wrapper = items[-1:] == [""]

    def _read(self, line: str) -> bool:
        """Deal with a line that is code or part of a wrapper, and say whether it was."""
        content = line.lstrip(" \t")
        margin = line[: len(line) - len(content)]
        if self._is_indented_code(line):
            return False
        fence = opening_fence(line)
        if fence and ">" not in fence.margin:
            self._code(line, fence)
            return True
        if self._verbatim(line, content) or (not margin and self._script(line)):
            return True
        if self._depth + len(self._stack) <= MAX_DEPTH:
            readers = (self._component, self._template_tag, self._marked, self._material, self._label)
            if any(read(content.rstrip(), margin) for read in readers):
                return True
        return self._component_end(line)

    def _is_indented_code(self, line: str) -> bool:
        if len(self._stack) > 1 or not line.startswith(("    ", "\t")):
            return False
        above = self._line_above(4 if line[0] == " " else 1)
        return not (is_list_item(above) or above.lstrip().startswith("<"))

    def _line_above(self, indent: int) -> str:
        """The nearest line that is indented less, or the list item that it continues."""
        nearest = ""
        for item in reversed(self._items[-_LOOK_BACK:]):
            if isinstance(item, str) and item.strip() and indent_of(item) < indent:
                nearest = nearest or item
                if is_list_item(item):
                    return item
                if not indent_of(item):
                    break
        return nearest

    def _take_until(self, end: str, fence: Fence | None = None) -> list[str]:
        """The following lines, through the one that holds an ending. With a fence, that line must also close it."""
        start, self._next = self._next, len(self._lines)
        for number in range(start, len(self._lines)):
            if end in self._lines[number] and (fence is None or fence.is_closed_by(self._lines[number])):
                self._next = number + 1
                break
        return self._lines[start : self._next]

    def _code(self, line: str, fence: Fence) -> None:
        lines = self._take_until(fence.marks, fence)
        self._in_preamble = False
        if not ("{" in fence.info and self._directive(fence, lines)):
            self._add([[line, *lines]])

    def _directive(self, fence: Fence, lines: list[str]) -> bool:
        inside = lines[:-1] if lines and fence.is_closed_by(lines[-1]) else lines
        directive = MystDirective.of(fence.info, list(outdented(inside, len(fence.margin))))
        if directive is None or fence.margin.strip() or self._depth >= MAX_DEPTH:
            return False
        if directive.is_final:
            markdown = directive.final_markdown().strip("\n")
            self._add(["", markdown.split("\n"), ""] if markdown else [""], fence.margin)
        else:
            self._add_whole(*directive.wrapper(), fence.margin)
        return True

    def _add_whole(self, wrapper: Wrapper, lines: list[str], margin: str) -> None:
        wrapper.items = _Scanner(lines, self._depth + len(self._stack)).items()
        self._add(wrapper.plain(), margin)

    def _verbatim(self, line: str, content: str) -> bool:
        opening = _VERBATIM.match(content)
        if opening is None:
            return False
        end = f"</{opening[1]}>" if opening[1] else "-->"
        if end in content or self._last_lines_with.get(end, -1) < self._next:
            return False
        self._add([[line, *self._take_until(end)]])
        return True

    @cached_property
    def _last_lines_with(self) -> dict[str, int]:
        ends = ("-->", "</pre>", "</script>", "</style>", "</textarea>")
        return {end: self._text.count("\n", 0, self._text.rfind(end)) for end in ends if end in self._text}

    def _script(self, line: str) -> bool:
        """Drop MDX's imports, and the components that a page defines before its text."""
        if line.startswith("import "):
            statement = _IMPORT.match(line) or _IMPORT.match(self._with_following_lines(line))
            if statement is None:
                return False
            names = re.findall(r"\w+", statement["names"] or "")
            if not (self._in_preamble or any(name in self._components for name in names)):
                return False
            self._next += statement[0].count("\n")
        elif not (self._in_preamble and _EXPORT.match(line) and self._skip_export()):
            return False
        self._add([""])
        return True

    def _skip_export(self) -> bool:
        depth = 0
        for number in range(self._next - 1, len(self._lines)):
            line = self._lines[number]
            depth += sum(map(line.count, "{([")) - sum(map(line.count, "})]"))
            if depth <= 0:
                self._next = number + 1
                return True
            if line.startswith(("# ", "## ", "```")):
                break
        return False

    def _with_following_lines(self, line: str) -> str:
        return "\n".join([line, *(each[:2000] for each in self._lines[self._next : self._next + _LINES_IN_A_TAG])])

    def _component(self, content: str, margin: str) -> bool:
        named = _COMPONENT_NAME.match(content)
        tag = named and (_COMPONENT.match(content) or _COMPONENT.match(self._with_following_lines(content)))
        if not (named and tag) or len(content) > 20_000:
            return False
        name, attributes = named[1], _attributes(tag["attributes"])
        is_empty = tag[0].endswith("/>")
        kind = kind_named(name)
        if kind is None and not is_empty and attributes.keys() & {"title", "label"}:
            kind = WrapperKind.LAYOUT
        # An empty component of an unknown use may hold its content in its attributes.
        is_understood = kind is WrapperKind.FIELD or "title" in attributes if is_empty else name in self._endings
        if kind is None or not is_understood or (name == "Code" and kind is WrapperKind.LAYOUT):
            return False
        self._next += tag[0].count("\n")
        self._open(Wrapper(kind, name, attributes), name, margin)
        if is_empty:
            self._close()
        self._continue_with(margin, tag.string[tag.end() :].partition("\n")[0])
        return True

    def _component_end(self, line: str) -> bool:
        for tag in _COMPONENT_END.finditer(line) if len(self._stack) > 1 else ():
            if any(each.end == tag[1] for each in self._stack):
                if line[: tag.start()].strip():
                    self._add_prose(line[: tag.start()].rstrip())
                self._close_through(tag[1])
                self._continue_with(line[: indent_of(line)], line[tag.end() :])
                return True
        return False

    def _template_tag(self, content: str, margin: str) -> bool:
        tag = _TEMPLATE_TAG.match(content[:2000])
        if tag is None:
            return False
        name, attributes = tag["name"], _attributes(tag["attributes"])
        kind = kind_named(name)
        if name == "embed" and "url" in attributes:
            self._add(["", attributes["url"], ""], margin)
        elif tag["end"]:
            if not self._close_through(name) and name != "embed":
                return False
        elif kind and name in self._endings:
            first_word = tag["attributes"].strip().strip("\"'")
            if "=" not in first_word:  # Hugo's shortcodes also take a value without a name.
                attributes = {"type" if kind is WrapperKind.CALLOUT else "name": first_word}
            self._open(Wrapper(kind, name, attributes), name, margin)
        else:
            return False
        self._continue_with(margin, content[tag.end() :])
        return True

    def _marked(self, content: str, margin: str) -> bool:
        """A block between lines of colons or slashes."""
        marked = _MARKED.match(content[:2000])
        if marked is None:
            return False
        marks, rest = marked.groups()
        if not rest:
            return self._close_through(marks[0])
        if marks[0] == ":" and MystDirective.of(rest, []):
            fence = Fence(margin, marks, rest)
            return self._directive(fence, self._take_until(fence.marks, fence))
        named = _MARKED_NAME.match(rest)
        if marks[0] not in self._endings or not (named or rest.startswith("{")):
            return False
        name, title = named.groups() if named else ("", "")
        kind = kind_named(name)
        if rest.startswith("{") or title.startswith("{"):
            title = _attributes(title).get("title", "")
        elif kind is None:
            if marks[0] == "/":  # It is a comment in code that has no fence.
                return False
            title = title or name
        title = title[1:-1] if title[:1] + title[-1:] in {"[]", '""'} else title
        self._open(Wrapper(kind or WrapperKind.LAYOUT, name, {"title": title}), marks[0], margin)
        while marks[0] == "/" and re.match(rf"{margin} {{4}}\w+: ", "".join(self._lines[self._next : self._next + 1])):
            self._next += 1  # These are its options.
        return True

    def _material(self, content: str, margin: str) -> bool:
        """A block whose content is indented under its first line."""
        opening = _MATERIAL.fullmatch(content)
        if opening is None:
            return False
        lines = []
        for number in range(self._next, len(self._lines)):
            line = self._lines[number]
            if line.strip() and indent_of(line) <= len(margin):
                break
            lines.append(line)
        self._next += len(lines)
        lines = list(outdented(lines, min((indent_of(line) for line in lines if line.strip()), default=0)))
        if opening["name"]:
            self._add_whole(
                Wrapper(WrapperKind.CALLOUT, opening["name"], {"title": opening["title"] or ""}), lines, margin
            )
        else:
            self._add_whole(Wrapper(WrapperKind.TAB, "tab", {"title": opening["tab"]}), lines, margin)
            self._end_lone_tabs(margin)
        return True

    def _end_lone_tabs(self, margin: str) -> None:
        """Tabs that have no group around them end with the last of them."""
        following = (line.strip() for line in self._lines[self._next : self._next + 5])
        if not _TAB_OPENING.match(next(filter(None, following), "")):
            self._add([TABS_END, ""], margin)

    def _label(self, content: str, margin: str) -> bool:
        label = _MYST_LABEL.fullmatch(content)
        if label:
            self._add(["", f'<a id="{label_anchor(label[1])}"></a>', ""], margin)
        return label is not None

    def _continue_with(self, margin: str, rest: str) -> None:
        self._rest_of_line = margin + rest.strip() if rest.strip() else None

    def _open(self, wrapper: Wrapper, end: str, margin: str) -> None:
        outer = self._stack[-1]
        wrapper.position = outer.seen[wrapper.kind]
        wrapper.listed_names = outer.wrapper.attributes.get("items", "")
        outer.seen[wrapper.kind] += 1
        if len(self._stack) == 1 and not is_list_item(self._line_above(len(margin))):
            margin = ""
        self._stack.append(_Open(wrapper, end, margin))
        self._in_preamble = False

    def _close_through(self, end: str) -> bool:
        if not any(each.end == end for each in self._stack):
            return False
        while self._close().end != end:
            pass
        return True

    def _close(self) -> _Open:
        closed = self._stack.pop()
        wrapper = closed.wrapper
        if closed.end in {":", "/"}:  # Between such marks, indentation has its usual meaning.
            wrapper.items = [outdented(item, len(closed.margin)) for item in wrapper.items]
        else:
            wrapper.items = without_indentation(wrapper.items)
        if closed.seen[WrapperKind.TAB] and wrapper.kind is WrapperKind.LAYOUT and not wrapper.attributes.get("title"):
            wrapper.kind = WrapperKind.TABS
        self._add(wrapper.plain(), closed.margin)
        if wrapper.kind is WrapperKind.TAB and len(self._stack) == 1:
            self._end_lone_tabs(closed.margin)
        return closed


def _attributes(written: str) -> dict[str, str]:
    attributes = {}
    for found in _ATTRIBUTE.finditer(written):
        value = found[2] or found[3] or found[5] or ""
        if found[4]:  # An expression: a string loses its quotes, and a piece of JSX its tags.
            value = found[4][1:-1].strip()
            value = re.sub(r"</?\w*+>", "", value) if value.startswith("<") else value.strip("\"'`")
        attributes[found[1].lower()] = value
    return attributes
