"""What a page calls a code block: its tab, the title on its fence, or the label on the line above."""

import re
from collections.abc import Sequence

from docshelf_core.formats.markdown.document import Span
from docshelf_core.formats.markdown.headings import plain_title
from docshelf_core.formats.markdown.wrapper_forms import TAB_LABEL, TABS_END

_LONGEST = 120
_LONGEST_TAB = 40
_LOOK_BACK = 2000
_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t]++")
_BOLD = re.compile(r"(\*\*|__)[^*_].*\1")
_TAG_LINE = re.compile(r"</?[A-Za-z][^<>]*+>|\{%.*%\}|:::.*")
_TITLE = re.compile(
    r"""\b(?:title|file|filename|name|label|tab|package)=(?:"([^"]*+)"|'([^']*+)'|(\S++))|\[([^\[\]]++)\]""", re.I
)
_NOT_A_TITLE = re.compile(r"""[\w-]++=(?:"[^"]*+"|'[^']*+'|\S*+)|\{[^{}]*+\}|^,\S*+|\b\w*LineNumbers\b|[{}]""")
_TAB_LABEL = "(.*)".join(map(re.escape, TAB_LABEL.split("{}")))
# A tab's label, or the rule that ends a group of tabs.
_TAB_MARK = re.compile(rf"^[ \t>]*+(?:{_TAB_LABEL}|{TABS_END})$", re.MULTILINE)


def captions(text: str, blocks: Sequence[Span], remarks: Sequence[str]) -> list[str]:
    """`remarks` are what follows the language on each block's fence."""
    gaps = [text[before.end : block.start] for before, block in zip([Span(0, 0), *blocks], blocks, strict=False)]
    found: list[str] = []
    listed: list[str] = []
    tab = ""
    for position, (gap, block) in enumerate(zip(gaps, blocks, strict=True)):
        depth = _depth(text[block.start : block.start + 200])
        for mark in _TAB_MARK.finditer(gap):
            tab = mark[1] or ""
        lines = [line for line in gap[-_LOOK_BACK:].split("\n") if line.strip(" \t>")]
        if lines:
            listed = _listed_tabs(lines, depth)
            following = gaps[position + 1 : position + len(listed)]
            if len(following) < len(listed) - 1 or any(map(str.strip, following)):
                listed = []
        label = listed.pop(0) if listed else _label(lines)
        names = (plain_title(f"# {name}").rstrip(":： ")[:_LONGEST] for name in (label, tab, _title(remarks[position])))
        found.append(" · ".join(dict.fromkeys(filter(None, names))))
    return found


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _listed_tabs(lines: list[str], depth: int) -> list[str]:
    """Some generators write a tab group as a list of the tabs' names, then one block for each."""
    names: list[str] = []
    for line in reversed(lines):
        content = line.strip()
        if content[:2] not in {"* ", "- ", "+ "} or len(content) > _LONGEST_TAB or _depth(line) < depth:
            break
        names.append(content[2:])
    return names[::-1]


def _label(lines: list[str]) -> str:
    prose = (line.strip().lstrip("> ") for line in reversed(lines))
    line = next((line for line in prose if not _TAG_LINE.fullmatch(line)), "")
    item = _ITEM.match(line)
    words = line[item.end() :] if item else line
    if line.startswith(("#", "|")) or _TAB_MARK.match(line) or len(plain_title(f"# {words}")) > _LONGEST:
        return ""
    return words if item or _BOLD.match(words) or words.rstrip("*_").endswith((":", "：")) else ""


def _title(remark: str) -> str:
    remark = remark[:_LOOK_BACK]
    named = [match[match.lastindex or 0] for match in _TITLE.finditer(remark)]
    title = " ".join(named) or _NOT_A_TITLE.sub("", remark).strip(" :")
    return re.sub(r"([\\`*_\[<&])", r"\\\1", title)  # It is not Markdown: __init__.py keeps its underscores.
