"""A JSDoc or TSDoc comment as Markdown."""

import re
import textwrap

from docshelf_core.formats.markdown.fences import Fence, fenced, opening_fence

_MARGIN = re.compile(r"^[ \t]*(?:\*|//+) ?", re.MULTILINE)
_TAG = re.compile(r"[ \t]*@([a-zA-Z]+)(?:[ \t]+|$)")
_LINK = re.compile(r"\{@(?:link|linkcode|linkplain)\s+([^\s|{}]++)[\s|]*+([^{}]*+)\}")
_EMBEDDED_IMAGE = re.compile(r"!\[[^\[\]\n]*+\]\(data:[^()\s]*+\)")
_PARAMETER = re.compile(r"(\[[^\]\n]*\]+|\S+)\s*(?:[-–:]\s+)?(.*)", re.DOTALL)
_LIST_TAGS = {"param", "arg", "argument", "property", "prop"}
_PROSE_TAGS = {"", "description", "desc", "summary", "remarks", "classdesc"}
_LABELS = {"return": "Returns", "defaultValue": "Default", "exception": "Throws"}
_SILENT_TAGS = {
    *("name", "category", "group", "module", "memberof", "memberOf", "static", "public", "api", "access", "export"),
    *("function", "func", "method", "class", "constructor", "constant", "const", "instance", "override", "inheritdoc"),
    *("template", "typeParam", "typeparam", "typedef", "callback", "import", "author", "privateRemarks", "ignore"),
}


def to_markdown(comment: str, deprecated_label: str = "Deprecated") -> str:
    """A deprecation comes first, then the description, the parameters, and the other tags in their order."""
    prose: list[str] = []
    warnings, parameters, others = [], [], []
    for tag, text in _sections(comment):
        if tag == "example":
            others.append(_example(text))
            continue
        text = _LINK.sub(_link, _EMBEDDED_IMAGE.sub("", text).strip())
        if tag in _PROSE_TAGS:
            if prose and text.startswith(prose[-1]):  # A description often repeats the summary.
                prose.pop()
            prose.append(text)
        elif tag == "deprecated":
            warnings.append(f"**{deprecated_label}.** {text}".rstrip())
        elif tag in _LIST_TAGS:
            parameters.append(_parameter(text))
        elif tag not in _SILENT_TAGS:
            others.append(_labelled(tag, text))
    return "\n\n".join(filter(None, [*warnings, *prose, "\n".join(filter(None, parameters)), *others]))


def _sections(comment: str) -> list[tuple[str, str]]:
    """Each tag with its text. The description has an empty tag."""
    if comment.startswith("/*"):
        comment = comment[3:].removesuffix("*/").rstrip("* \t")
    first, _, rest = comment.partition("\n")
    first = first.lstrip("/ \t")
    rest = _MARGIN.sub("", rest) if _MARGIN.match(rest.lstrip("\n")) else textwrap.dedent(rest)
    sections: list[tuple[str, list[str]]] = [("", [])]
    fence: Fence | None = None
    for line in [first, *rest.split("\n")]:
        tag = None if fence else _TAG.match(line)
        if tag:
            line = line[tag.end() :]
            sections.append((tag[1], []))
        if fence is None:
            fence = opening_fence(line)
        elif fence.is_closed_by(line):
            fence = None
        sections[-1][1].append(line.rstrip())
    if fence:
        sections[-1][1].append(fence.marks)
    return [(tag, "\n".join(lines)) for tag, lines in sections]


def _link(found: re.Match[str]) -> str:
    target, label = found[1], found[2].strip()
    if "://" in target:
        return f"[{label}]({target})" if label else target
    return label or f"`{target}`"


def _example(text: str) -> str:
    if "```" in text or "~~~" in text:
        return f"Example:\n{text.strip()}"
    code = textwrap.dedent(re.sub(r"<caption>(.{0,300}?)</caption>", r"// \1", text)).strip("\n")
    return fenced(code, "js").rstrip() if code else ""


def _parameter(text: str) -> str:
    kind, text = _split_type(text)
    found = _PARAMETER.match(text)
    if found is None or not (kind or found[2]):
        return ""
    line = f"- `{found[1]}` (`{kind}`)" if kind else f"- `{found[1]}`"
    return line + ": " + found[2].replace("\n", "\n  ") if found[2] else line


def _labelled(tag: str, text: str) -> str:
    label = _LABELS.get(tag, tag[0].upper() + tag[1:])
    if label in {"Returns", "Throws", "Type"}:
        kind, text = _split_type(text)
        text = f"`{kind}` {text}".rstrip() if kind else text
    if not text:
        return "" if label == "Returns" else f"{label}."
    return f"{label}:\n{text}" if opening_fence(text) else f"{label}: {text}"


def _split_type(text: str) -> tuple[str, str]:
    """The `{type}` at the start of a tag's text, and the rest."""
    if text.startswith("{"):
        depth = 0
        for position, character in enumerate(text):
            depth += {"{": 1, "}": -1}.get(character, 0)
            if depth == 0:
                return " ".join(text[1:position].split()), text[position + 1 :].strip()
    return "", text
