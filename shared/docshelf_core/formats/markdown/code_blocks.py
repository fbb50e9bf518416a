"""A page's code blocks, fenced and indented, each with its language and the label that the page gives it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from textwrap import dedent
from typing import Any, NamedTuple

import pyromark

from docshelf_core.formats.markdown.captions import captions
from docshelf_core.formats.markdown.document import Span
from docshelf_core.formats.markdown.fences import opening_fence
from docshelf_core.formats.markdown.structure import find_structure

PLAIN = "text"
_SPELLINGS = """
text txt plain plaintext none | typescript ts mts cts | javascript js mjs cjs node | kotlin kt kts | cpp c++ cxx cc hpp
| yaml yml | bash sh zsh console shell shellscript shell-session terminal | objective-c objc objectivec obj-c
| python py python3 py3 | ruby rb | rust rs | csharp cs c# | fsharp fs f# | go golang | markdown md | html htm
| powershell ps1 pwsh | dockerfile docker | protobuf proto | graphql gql | makefile make | elixir ex exs | batch bat cmd
| haskell hs | perl pl | terraform tf hcl
"""
_USUAL = {spelling: group.split()[0] for group in _SPELLINGS.split("|") for spelling in group.split()}
# Asking for the language finds these too, but not the other way round.
_DIALECTS = {
    **dict.fromkeys(("tsx", "dts"), "typescript"),
    **dict.fromkeys(("jsonc", "json5"), "json"),
    "jsx": "javascript",
    "pycon": "python",
    "mdx": "markdown",
}
_LANGUAGE = re.compile(r"[{. ]*+(?:language-|lang-)?([\w+#-]{1,40}+)(?![\w=])")


class CodeBlock(NamedTuple):
    """A block of code, without its fence and margin."""

    start: int  # Of its first line.
    language: str  # As the page spells it, in lower case.
    caption: str
    code: str


def is_language(tag: str, wanted: str) -> bool:
    wanted = wanted.lower().lstrip(".")
    host = re.sub(r"\+\w+$", "", tag)  # Sphinx writes python+sql for Python that holds SQL.
    return _USUAL.get(wanted, wanted) in {tag, _USUAL.get(host, host), _DIALECTS.get(host)}


@lru_cache(8)
def code_blocks(markdown: str) -> list[CodeBlock]:
    """The blocks that hold more than white space, in order."""
    text = markdown if markdown.endswith("\n") else markdown + "\n"
    structure = find_structure(text)
    fences = set(structure.fences)
    spans = [span for span in structure.code if text[span.end - 1] == "\n"]
    parsed = dict(_commonmark_blocks(text)) if spans else {}
    contents = [parsed.get((span, span in fences)) or _inside_component(text[span.start : span.end]) for span in spans]
    languages, remarks = [], []
    for info, _ in contents:
        tag = _LANGUAGE.match(info)
        languages.append(tag[1].lower() if tag else PLAIN)
        remarks.append(info[tag.end() :] if tag else info)
    blocks = zip(spans, languages, captions(text, spans, remarks), contents, strict=True)
    return [
        CodeBlock(span.start, language, caption, code) for span, language, caption, (_, code) in blocks if code.strip()
    ]


def _commonmark_blocks(text: str) -> Iterator[tuple[tuple[Span, bool], tuple[str, str]]]:
    """By its lines and whether it is fenced, each block's info string and its code without list or quote marks."""
    data = text.encode(errors="replace")
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    line = counted_to = 0
    pieces: list[str] | None = None
    kind: Any = None
    events: Any = pyromark.events_with_range(data.decode(), options=pyromark.Options.ENABLE_TABLES, merge_text=True)
    for event, where in events:
        if pieces is None:
            if "Start" in event and "CodeBlock" in event["Start"]:
                pieces, kind = [], event["Start"]["CodeBlock"]
        elif "Text" in event:
            pieces.append(event["Text"])
        else:
            line += data.count(b"\n", counted_to, where["start"])  # The parser counts bytes.
            counted_to = where["start"]
            last = line + data.count(b"\n", counted_to, where["end"] - 1)
            span, is_fenced = Span(line_starts[line], line_starts[last + 1]), kind != "Indented"
            yield (span, is_fenced), (kind["Fenced"] if is_fenced else "", "".join(pieces))
            pieces = None


def _inside_component(block: str) -> tuple[str, str]:
    """A block that only MDX's rules find. Its code is as far indented as its fence."""
    first, *lines = block[:-1].split("\n")
    fence = opening_fence(first)
    if fence is None:
        return "", dedent(block)
    if lines and fence.is_closed_by(lines[-1]):
        lines.pop()
    margin = re.compile(rf"[ \t]{{0,{len(fence.margin)}}}")
    return fence.info.strip(), "".join(margin.sub("", line, count=1) + "\n" for line in lines)
