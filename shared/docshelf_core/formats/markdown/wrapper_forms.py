"""The wrappers of site generators, such as tabs and callouts, and the plain Markdown that each becomes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from docshelf_core.formats.markdown.fences import inline_code

TAB_LABEL = "**Tab: {}**"
TABS_END = "---"  # Nothing else would show where the last tab stops.

# One line of prose, or all the lines of a block of code.
LineOrCode = str | list[str]


class WrapperKind(Enum):
    """What a wrapper does for the reader."""

    LAYOUT = auto()  # Nothing, unless it has a title.
    CALLOUT = auto()
    TABS = auto()
    TAB = auto()
    STEP = auto()
    FIELD = auto()  # A parameter or property of an API.
    RELEASE = auto()  # An entry in a changelog.


_NAMES = {
    WrapperKind.CALLOUT: (
        r"note|tip|hint|info|warning|caution|danger|important|attention|error|check|success|question|bug"
        r"|example|abstract|failure|todo|seealso|quote|callout|admonition|aside|alert|notice|banner"
    ),
    WrapperKind.TABS: r"\w{0,20}tabs|tab-?(?:set|group|pane)|panel-tabset",
    WrapperKind.TAB: r"\w{0,20}-?tab|tabs?[.-]?(?:item|panel|content|tab)",
    WrapperKind.STEP: r"step",
    WrapperKind.FIELD: r"(?:param|response)field",
    WrapperKind.RELEASE: r"update",
    WrapperKind.LAYOUT: (
        r"\w{1,20}-?(?:group|grid|wrapper)|(?:link)?cards?|cards\.card|accordions?|steps|stepper|frame|panel"
        r"|columns?|expandable|collapsible|collapse|details|(?:request|response)example|filetree|content-ref|code"
        r"|(?:browser|client)only|v-pre|tiles?|caption"
    ),
}
_KINDS = re.compile("|".join(f"(?P<{kind.name}>{names})" for kind, names in _NAMES.items()), re.IGNORECASE)
_GENERAL_CALLOUTS = {"callout", "admonition", "aside", "alert", "notice", "banner", "hint"}
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t]")
_PARAGRAPH_START = re.compile(r"(?![-*+] |\d{1,9}[.)] |<[^a]|!\[)[^\s#|>]")
_TAG_LOOKALIKE = re.compile(r"(`[^`]*+`)|<(?=[A-Za-z/!])")  # The first branch steps over a span of code.
_QUOTED = re.compile(r"""["']([^"']{1,100}+)["']""")


def kind_named(name: str) -> WrapperKind | None:
    found = _KINDS.fullmatch(name)
    return WrapperKind[found.lastgroup or ""] if found else None


@dataclass
class Wrapper:
    """A wrapper and what it holds."""

    kind: WrapperKind
    name: str
    attributes: Mapping[str, str]
    items: list[LineOrCode] = field(default_factory=list)
    position: int = 0  # Among the wrappers of its kind in the one that holds it.
    listed_names: str = ""  # Some groups of tabs list the labels of their tabs.

    def plain(self) -> list[LineOrCode]:
        """Its Markdown, with a blank line on either side."""
        body = _trimmed(self.items)
        title = self._attribute("title", "label", "summary", "header", "caption", "tabtitle")
        title = _TAG_LOOKALIKE.sub(lambda found: found[1] or "\\<", title)
        match self.kind:
            case WrapperKind.CALLOUT:
                body = _quoted(_led_by(self._callout_label(title, has_body=bool(body)), body))
            case WrapperKind.TABS:
                body = [*body, "", TABS_END] if any(map(_is_tab_label, body)) else body
            case WrapperKind.TAB:
                body = [TAB_LABEL.format(title or self._tab_name()), "", *body]
            case WrapperKind.STEP:
                if not re.match(r"\d|Step ", title):
                    title = f"Step {self.position + 1}: {title}".rstrip(": ")
                body = [f"**{title}**", "", *body]
            case WrapperKind.FIELD:
                first, *rest = _led_by(self._field_label(has_body=bool(body)), body)
                body = [f"- {first}", *indented(rest, "  ")]
            case WrapperKind.RELEASE if title:
                body = [f"## {title}", "", self._attribute("description"), "", *body]
            case _:
                body = [*self._heading(title), *body]
        return ["", *body, ""]

    def _attribute(self, *names: str) -> str:
        return next((" ".join(self.attributes[name].split()) for name in names if self.attributes.get(name)), "")

    def _callout_label(self, title: str, has_body: bool) -> str:
        word = self.name.lower()
        if word in _GENERAL_CALLOUTS:
            word = self._attribute("type", "variant", "kind", "severity") or "note"
            if re.fullmatch(r"\w+", self._attribute("style")):
                word = self._attribute("style")
        word = "See also" if word == "seealso" else word.capitalize()
        if title and word.lower() not in title.lower() and self.name != "admonition":
            title = f"{word}: {title}"
        label = title or word
        return f"**{label}:**" if has_body and label[-1] not in ".?!:" else f"**{label}**"

    def _tab_name(self) -> str:
        listed = _QUOTED.findall(self.listed_names)[self.position : self.position + 1]
        return self._attribute("name", "value") or "".join(listed) or str(self.position + 1)

    def _field_label(self, has_body: bool) -> str:
        facts = [self._attribute("type")]
        facts += [flag for flag in ("required", "deprecated") if self.attributes.get(flag, "false") != "false"]
        if self._attribute("default"):
            facts.append(f"default {inline_code(self._attribute('default'))}")
        label = inline_code(self._attribute("name", "path", "query", "body", "header"))
        if any(facts):
            label += f" ({', '.join(filter(None, facts))})"
        return label + ":" if has_body else label

    def _heading(self, title: str) -> list[LineOrCode]:
        address = self._attribute("href") if " " not in self._attribute("href") else ""
        if address:
            title = f"[{title or address}]({address})"
        lines: list[LineOrCode] = [f"**{title}**", ""] if title else []
        description = self._attribute("description")
        return [*lines, description, ""] if description else lines


def indent_of(item: LineOrCode) -> int:
    line = item if isinstance(item, str) else item[0]
    return len(line) - len(line.lstrip(" \t"))


def is_blank(item: LineOrCode) -> bool:
    return isinstance(item, str) and not item.strip()


def is_list_item(item: LineOrCode) -> bool:
    line = item if isinstance(item, str) else item[0]
    return _LIST_ITEM.match(line, indent_of(line)) is not None


def indented(items: list[LineOrCode], margin: str) -> list[LineOrCode]:
    shifted: list[LineOrCode] = []
    for item in items:
        if isinstance(item, str):
            shifted.append(item and margin + item)
        else:
            shifted.append([line and margin + line for line in item])
    return shifted


def outdented(item: LineOrCode, width: int) -> LineOrCode:
    if isinstance(item, str):
        return item[min(width, indent_of(item)) :]
    return [line[min(width, indent_of(line)) :] for line in item]


def without_indentation(items: list[LineOrCode]) -> list[LineOrCode]:
    """Inside a component, indentation means something only under a list item."""
    plain = []
    list_indent = None
    for item in items:
        indent = indent_of(item)
        if not is_blank(item) and (list_indent is None or indent <= list_indent):
            list_indent = indent if is_list_item(item) else None
        plain.append(outdented(item, indent if list_indent is None else list_indent))
    return plain


def _is_tab_label(item: LineOrCode) -> bool:
    return isinstance(item, str) and item.startswith(TAB_LABEL.partition("{")[0])


def _trimmed(items: list[LineOrCode]) -> list[LineOrCode]:
    filled = [position for position, item in enumerate(items) if not is_blank(item)]
    return items[filled[0] : filled[-1] + 1] if filled else []


def _led_by(label: str, body: list[LineOrCode]) -> list[LineOrCode]:
    if body and isinstance(body[0], str) and _PARAGRAPH_START.match(body[0]):
        return [f"{label} {body[0]}", *body[1:]]
    return [label, "", *body] if body else [label]


def _quoted(items: list[LineOrCode]) -> list[LineOrCode]:
    """Code stays outside the quote marks, so that it can be copied as it is."""
    quoted: list[LineOrCode] = []
    for item in items:
        if not isinstance(item, str):
            if quoted[-1] == ">":
                quoted.pop()
            quoted += (
                ["", outdented(item, indent_of(item)), ""] if quoted[-1] else [outdented(item, indent_of(item)), ""]
            )
        elif item.strip():
            quoted.append(f"> {item}")
        elif quoted[-1] not in ("", ">"):
            quoted.append(">")
    return _trimmed(quoted)
