"""What changes outside code: text that no reader of the page sees goes, and links are rewritten."""

import re
from bisect import bisect_left
from collections.abc import Callable

from docshelf_core.formats.markdown.edits import Edit, indent_before, removal
from docshelf_core.formats.markdown.structure import Structure

TARGET = r"(?:[^\s()\\]|\\.|\([^\s()]{0,500}+\)){1,2000}+"
LINK_END = r"""(?:[ \t]++(?:"(?:[^"\\\n]|\\.){0,500}+"|'[^'\n]{0,500}+'))?[ \t]*+\)"""
_ATTRIBUTES = r"""(?:="[^"<]*+"|='[^'<]*+'|[^<>])*+"""
# Each alternative starts with a plain character, which lets the regex engine skip ahead quickly.
_TOKEN = re.compile(
    r"<(?P<comment>!--)"
    r"|\{(?P<mdx_comment>[ ]?/\*)"
    rf"|<(?P<tag>[A-Za-z][\w.-]{{0,60}}+(?=[\s>/]){_ATTRIBUTES}>)"
    r"|!\[(?P<embedded>[^\[\]\n]*+)\]\(<?data:(?:[^()\n]|\([^()\n]*+\))*+\)"
    rf"|\](?<!\\\])\([ \t]*+(?P<target><[^<>\n]*+>|{TARGET})(?={LINK_END})"
    r"|\[(?P<remark>[^\[\]\n]*+)\]:[ \t]*+(?:#|<>)[ \t]++[\"'(].*"
    r"|\[(?!\^)[^\[\]\n]++\]:[ \t]*+(?P<definition>[^\s\[]++)(?=[ \t]*+(?:[\"'(]|\n|\Z))"
    r"|\[(?P<skip_link>Skip to (?:main )?content)\]\(#[^()\s]*+\)"
    r"|&(?P<space>#x20;)"
)
_TAG_NAME = re.compile(r"[\w.-]+")
_ATTRIBUTE = re.compile(
    r"""([\w:@.-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\{[^{}]*+\}|\{\{[^{}]*+\}\}|[^\s>]++)))?"""
)
_HIDING_STYLE = re.compile(
    r"""(?:display["']?\s*+:\s*+["']?none|visibility["']?\s*+:\s*+["']?hidden"""
    r"""|(?<![\w-])(?:font-?size|opacity)\s*+:\s*+["']?0(?![.\d]))""",
    re.IGNORECASE,
)
# Flag emoji are made of tag characters too, and stay.
_INVISIBLE = re.compile(
    "[\\U0001f3f4\\U000e0000-\\U000e007f\\u200b\\u2060-\\u2064\\ufeff\\u202d\\u202e]"
    "(?:(?<=\\U0001f3f4)((?:[\\U000e0061-\\U000e007a]{5}\\U000e007f)?)|[\\U000e0000-\\U000e007f]*+)"
)
_ELEMENT_TAG = re.compile(rf"<(/?)([A-Za-z][\w.-]{{0,60}}+)(?=[\s>]){_ATTRIBUTES}(?<!/)>")
_COMMENT_ENDS = {"comment": re.compile("-->"), "mdx_comment": re.compile(r"\*/ ?\}")}
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")


class ProseEdits:
    """Reads a page once, and holds the edits to make and the anchors that they take out."""

    def __init__(self, text: str, structure: Structure, link: Callable[[str], str] | None) -> None:
        self.edits: list[Edit] = []
        self.anchors: list[tuple[int, str]] = []
        self._text, self._structure, self._link = text, structure, link
        self._matches: dict[re.Pattern[str], list[tuple[int, int]]] = {}
        self._element_ends: dict[int, int] | None = None
        self._verbatim_until = 0
        position = 0
        while token := _TOKEN.search(text, position):
            code = structure.code_at(token.start())
            position = code.end if code else self._read(token)
        if not text.isascii():
            hidden = (match for match in _INVISIBLE.finditer(text) if match[1] is None)
            self.edits += [Edit(*match.span()) for match in hidden if not structure.code_at(match.start())]

    def _read(self, token: re.Match[str]) -> int:
        """Deal with a token, and say where to go on."""
        kind, (start, end) = token.lastgroup or "", token.span()
        if kind == "target":
            self._relink(*token.span(kind))
        elif self._text[start - 1 : start] == "\\":
            return start + 1
        elif kind in _COMMENT_ENDS:
            return self._hide(start, self._next(_COMMENT_ENDS[kind], start + 2)) or end
        elif kind == "tag":
            return self._tag(token)
        elif kind == "embedded":
            self.edits.append(Edit(start, end, token[kind]) if token[kind] else removal(self._text, start, end))
        elif kind == "space":
            self.edits.append(Edit(start, end, " "))
        elif indent_before(self._text, start) is None:
            return start + 1
        elif kind == "definition" and not token[kind].startswith("data:"):
            if re.search(r"/|\.\w", token[kind]):  # Otherwise it may be a label and a word.
                self._relink(*token.span(kind))
        else:
            self.edits.append(removal(self._text, start, end))
        return end

    def _tag(self, token: re.Match[str]) -> int:
        start, end = token.span()
        name, *_ = _TAG_NAME.findall(token["tag"][:64])
        found = {match[1].lower(): match for match in _ATTRIBUTE.finditer(self._text, start + 1 + len(name), end)}
        values = {key: match[2] or match[3] or match[4] or "" for key, match in found.items()}
        if is_hidden(name, values) and (hidden_end := self._hide(start, self._element_end(start))):
            return hidden_end
        if name in {"pre", "code"}:
            self._verbatim_until = max(self._verbatim_until, self._element_end(start) or 0)
        anchor = values.get("id") or values.get("name")
        if anchor and name in {"a", "span", "div"}:
            closing = f"</{name}>"
            if token[0].endswith("/>") or self._text.startswith(closing, end):
                end += 0 if token[0].endswith("/>") else len(closing)
                self.edits.append(removal(self._text, start, end))
                self.anchors.append((start, anchor))
                return end
        for key in ("href", "src"):
            if values.get(key, "").startswith("data:"):
                self.edits.append(Edit(*found[key].span()))
            elif key in found and found[key].lastindex in {2, 3}:
                self._relink(*found[key].span(found[key].lastindex or 0))
        return start + 1  # An attribute may hold Markdown.

    def _relink(self, start: int, end: int) -> None:
        written = self._text[start:end]
        if self._link and start >= self._verbatim_until:
            target = written[1:-1] if written[:1] + written[-1:] == "<>" else written
            target = re.sub(r"\\([^\w\s]|_)", r"\1", target) if "\\" in target else target
            if (rewritten := self._link(target)) != target:
                self.edits.append(Edit(start, end, rewritten))

    def _hide(self, start: int, end: int | None) -> int | None:
        """Something opened in mid-line and not closed within its paragraph is only a mention, and stays."""
        if end is None:
            return None
        if indent_before(self._text, start) is None and (self._next(_BLANK_LINE, start) or end) < end:
            return None
        if (code := self._structure.code_at(end - 1)) and code.end > end:
            return None
        self.edits.append(removal(self._text, start, end))
        return end

    def _next(self, pattern: re.Pattern[str], position: int) -> int | None:
        """The end of the next match. All are found at once, so that openers without a closer stay cheap."""
        if pattern not in self._matches:
            self._matches[pattern] = [match.span() for match in pattern.finditer(self._text)]
        spans = self._matches[pattern]
        after = bisect_left(spans, (position, 0))
        return spans[after][1] if after < len(spans) else None

    def _element_end(self, start: int) -> int | None:
        if self._element_ends is None:
            self._element_ends = {}
            unclosed: dict[str, list[int]] = {}
            for tag in _ELEMENT_TAG.finditer(self._text):
                if self._structure.code_at(tag.start()):
                    continue
                starts = unclosed.setdefault(tag[2].lower(), [])
                if not tag[1]:
                    starts.append(tag.start())
                elif starts:
                    self._element_ends[starts.pop()] = tag.end()
        return self._element_ends.get(start)


def is_hidden(name: str, attributes: dict[str, str]) -> bool:
    """Whether an element's text is hidden from readers. A tab's is not, and a component's attributes do not tell."""
    if name.istitle() or attributes.get("role") == "tabpanel":
        return False
    return (
        name.lower() in {"script", "style"}
        or attributes.get("hidden", "{false}") not in {"{false}", "until-found"}
        or bool(_HIDING_STYLE.search(attributes.get("style", "")))
    )
