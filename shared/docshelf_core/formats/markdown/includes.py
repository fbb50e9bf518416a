"""The includes of MkDocs, mdBook, MyST, Quarto, VitePress and MDX, replaced by what they name."""

import re
from collections.abc import Callable
from textwrap import dedent
from typing import NamedTuple

from docshelf_core.formats.base import Surroundings
from docshelf_core.formats.includes import (
    MAX_NESTING,
    language_of,
    missing_note,
    named_part,
    numbered_lines,
    part_by_options,
    without_part_marks,
)
from docshelf_core.formats.markdown.fences import Fence, Stretch, fenced, split_at_fences
from docshelf_core.formats.markdown.front_matter import front_matter_at
from docshelf_core.formats.markdown.myst import MystDirective

_SIGNS = ("8<", "{{#", "{*", "{!", "{%", "include", "<<< ", "import ", "<Snippet", "file=")
_SAMPLE_LANGUAGES = ("md", "markdown", "mdx", "hbs", "handlebars")
_SNIPPET_BLOCK = re.compile(r"^([ \t]*+)-++8<-++[ \t]*+\n((?:.*+\n){0,100}?)\1-++8<-++[ \t]*+$", re.MULTILINE)
_IMPORTED_FILE = re.compile(
    r"""^import (\w++) from ["'](?:!!raw-loader!([^"'\n]++)|([^"'\n?]++)\?raw|([^"'\n]+\.mdx?))["'];?[ \t]*+$""", re.M
)
_MARGIN = r"^(?P<margin>[ \t>]*+)"
_FILE_OPTION = re.compile(r"""\bfile=["']?(?:<rootDir>)?([^\s"'#]++)(?:#L(\d++)(-?)L?(\d*+))?["']?""")


class _Include(NamedTuple):
    """What an include asks for."""

    target: str
    choose: Callable[[str], str | None] = without_part_marks  # The part of the file's text, if it is there.
    fence_info: str | None = None  # Set if the text is shown as a block of code.


def _part(name: str) -> Callable[[str], str | None]:
    """A part is named by its lines' numbers, or by marks in the file."""
    if not name:
        return without_part_marks
    if re.fullmatch(r"[\d\s:,-]+", name):
        return lambda text: numbered_lines(text, name)
    return lambda text: named_part(text, name)


def _code_info(target: str, title: str = "") -> str:
    return f'{language_of(target)} title="{title}"' if title else language_of(target)


def _mkdocs_snippet(found: re.Match[str]) -> _Include:
    target, _, part = found["target"].partition(":")
    if part.startswith("//"):
        return _Include(found["target"])
    return _Include(target, _part(part + ":" if part.isdigit() else part))


def _mdbook(found: re.Match[str]) -> _Include:
    target, _, part = found["target"].partition(":")
    return _Include(target, _part(part), _code_info(target) if found["verb"] == "playground" else None)


def _code_include(found: re.Match[str]) -> _Include:
    lines = re.search(r"ln\[([^\]]*+)\]", found["options"])
    title = re.search(r"""title\[["']?([^\]"']*+)""", found["options"])
    return _Include(
        found["target"], _part(lines[1] if lines else ""), _code_info(found["target"], title[1] if title else "")
    )


def _markdown_include(found: re.Match[str]) -> _Include:
    return _Include(found["target"], _part(found["lines"] or ""))


def _template_include(found: re.Match[str]) -> _Include:
    marks = {name: value for name, _, value in re.findall(r"""\b(start|end)=(["'])(.*?)\2""", found["options"])}
    options = {"start-after": marks.get("start", ""), "end-before": marks.get("end", "")}
    target = found["target"]
    if found["verb"] == "include" and not found["quote"]:  # This is Jekyll's form, which names a file in one folder.
        target = f"_includes/{target}"
    return _Include(target, lambda text: part_by_options(text, options))


def _vitepress_code(found: re.Match[str]) -> _Include:
    return _Include(found["target"], _part(found["part"] or ""), _code_info(found["target"], found["title"] or ""))


def _vitepress_text(found: re.Match[str]) -> _Include:
    return _Include(found["target"], _part(found["part"] or (found["lines"] or "").replace(",", ":")))


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"{_MARGIN}{pattern}[ \t]*+$", re.MULTILINE)


_Forms = list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], _Include]]]
# Each form has a sign, without which a text is not searched for it. These also work inside a block of code.
_FORMS_IN_CODE: _Forms = [
    ("8<", _form(r"""-++8<-++[ \t]++["'](?P<target>[^"'\n]++)["']"""), _mkdocs_snippet),
    ("{{#", _form(r"\{\{#(?P<verb>include|rustdoc_include|playground) ++(?P<target>[^\s{}]++)[^{}\n]*+\}\}"), _mdbook),
    (
        "{!",
        _form(r"\{!>? *+(?P<target>[^\s!{}]++) *+(?:\[ln:(?P<lines>[\d,-]++)\] *+)?!(?:lines=[\d -]++)?\}"),
        _markdown_include,
    ),
]
_FORMS: _Forms = [
    *_FORMS_IN_CODE,
    ("{*", _form(r"\{\* ++(?P<target>\S++)(?P<options>[^\n]{0,500}?)\*\}"), _code_include),
    (
        "{%",
        _form(
            r"\{%-?\s*+(?P<verb>include(?:-markdown|_relative)?)\s++(?P<quote>[\"']?)(?P<target>[^\s\"'%]++)[\"']?"
            r"(?P<options>[^%]{0,500}+)%\}"
        ),
        _template_include,
    ),
    (
        "<<< ",
        _form(r"<<< (?P<target>[^\s#{]++)(?:#(?P<part>[\w-]++))? ?(?:\{[^{}\n]*+\})? ?(?:\[(?P<title>[^\]\"\n]*+)\])?"),
        _vitepress_code,
    ),
    (
        "@include",
        _form(r"<!-- ?@include: ?(?P<target>[^\s#{]+?)(?:#(?P<part>[\w-]++))?(?:\{(?P<lines>\d*+,\d*+)\})? ?-->"),
        _vitepress_text,
    ),
    ("{{<", _form(r"""\{\{< include ["']?(?P<target>[^\s"']++)["']? >\}\}"""), lambda found: _Include(found["target"])),
    (
        "<Snippet",
        _form(r"""<Snippet file=["']/?(?:snippets/)?(?P<target>[^"'\n]++)["'] ?/>"""),
        lambda found: _Include("snippets/" + found["target"]),
    ),
]


def with_includes(markdown: str, surroundings: Surroundings) -> str:
    return _Expander(surroundings, ()).markdown(markdown)


class _Expander:
    """Expands the includes of one file. `chain` has the files that led to it, and ends with its own path."""

    def __init__(self, surroundings: Surroundings, chain: tuple[str, ...], depth: int = 0) -> None:
        self._surroundings, self._chain, self._depth = surroundings, chain, depth
        self._imports: dict[str, _Include] = {}

    def markdown(self, text: str) -> str:
        if not any(sign in text for sign in _SIGNS):
            return text
        pieces = []
        for stretch in split_at_fences(text):
            if stretch.fence is None:
                pieces.append(self._expand(self._partials(stretch.text), _FORMS))
            else:
                pieces.append(self._block(text[stretch.start : stretch.end], stretch, stretch.fence))
        return "".join(pieces)

    def _block(self, written: str, stretch: Stretch, fence: Fence) -> str:
        margin = re.sub(r"[^\t>]", " ", fence.margin)
        directive = MystDirective.of(fence.info, dedent(stretch.text).splitlines()) if "{" in fence.info else None
        if directive and directive.name in {"include", "literalinclude"}:
            return _at_margin(self._text(_myst_include(directive)), margin) + "\n"
        option = _FILE_OPTION.search(fence.info)
        if option and not stretch.text.strip():
            part = _part("".join(filter(None, option.groups()[1:])))
            code = _at_margin(self._text(_Include(option[1], part), in_code=True), margin) + "\n"
        elif directive and not directive.is_final and self._depth < MAX_NESTING:
            code = _Expander(self._surroundings, self._chain, self._depth + 1).markdown(stretch.text)
        else:
            is_sample = fence.info.strip().startswith(_SAMPLE_LANGUAGES)
            code = self._expand(stretch.text, _FORMS_IN_CODE, in_code=True, keep_missing=is_sample)
        if code == stretch.text:
            return written
        # The included text must not end the block.
        marks = max([fence.marks, *(run + run[0] for run in re.findall(f"{fence.marks[0]}{{3,}}", code))], key=len)
        return f"{fence.margin}{marks}{fence.info}\n{code}{margin}{marks}\n"

    def _expand(self, text: str, forms: _Forms, in_code: bool = False, keep_missing: bool = False) -> str:
        if "8<" in text:
            text = _SNIPPET_BLOCK.sub(_as_single_snippets, text)
        found = [(each, read) for sign, pattern, read in forms if sign in text for each in pattern.finditer(text)]
        pieces, position = [], 0
        for written, read in sorted(found, key=lambda pair: pair[0].start()):
            include = read(written)
            included = self._text(include, in_code)
            if written.start() >= position and not (keep_missing and included == missing_note(include.target)):
                pieces += [text[position : written.start()], _at_margin(included, written["margin"])]
                position = written.end()
        return "".join(pieces) + text[position:]

    def _partials(self, text: str) -> str:
        """MDX imports a file under a name, and shows it as a component or as a code block's content."""
        for statement in _IMPORTED_FILE.finditer(text) if "import " in text else ():
            target = statement[2] or statement[3] or statement[4]
            self._imports[statement[1]] = _Include(target, fence_info=None if statement[4] else _code_info(target))
        if not self._imports:
            return text
        return _PARTIAL_USE.sub(self._partial, _IMPORTED_FILE.sub("", text))

    def _partial(self, use: re.Match[str]) -> str:
        include = self._imports.get(use["code"] or use["component"] or use["content"])
        if include is None:
            return use[0]
        text = self._text(include)
        for name, value in re.findall(r'(\w++)="([^"]*+)"', use["properties"] or ""):
            text = text.replace(f"{{props.{name}}}", value)
        return _at_margin(text, use["margin"])

    def _text(self, include: _Include, in_code: bool = False) -> str:
        file = self._surroundings.include(include.target, self._chain[-1] if self._chain else "")
        text = file and include.choose(file.text)
        if not file or text is None or file.path in self._chain or len(self._chain) >= MAX_NESTING:
            return missing_note(include.target)
        if include.fence_info is not None and not in_code:
            return fenced(dedent(text), include.fence_info)
        inner = _Expander(self._surroundings, (*self._chain, file.path))
        if in_code:
            return inner._expand(text, _FORMS_IN_CODE, in_code=True, keep_missing=True)
        if file.path.lower().endswith(".rst"):
            from docshelf_core.formats.rst.convert import rst_to_markdown

            return rst_to_markdown(text, self._surroundings)
        return inner.markdown(text[front_matter_at(text)[1] :])


_PARTIAL_USE = _form(
    r"(?:<(?P<component>[A-Z]\w*+)(?P<properties>[^<>]{0,1000}?)(?:\scode=\{(?P<code>\w++)\}[^<>]{0,500}?)?"
    r"(?:/>|></(?P=component)>)|<CodeBlock[^<>]{0,500}+>\s*+\{(?P<content>\w++)\}\s*+</CodeBlock>)"
)


def _myst_include(directive: MystDirective) -> _Include:
    options, info = directive.options, None
    if directive.name == "literalinclude" or "literal" in options or "code" in options:
        info = options.get("language") or options.get("code") or language_of(directive.argument)
    return _Include(directive.argument, lambda text: part_by_options(text, options), info)


def _as_single_snippets(block: re.Match[str]) -> str:
    names = [line.strip() for line in block[2].splitlines()]
    return "\n".join(f'{block[1]}--8<-- "{name}"' if name else "" for name in names if not name.startswith(";"))


def _at_margin(text: str, margin: str) -> str:
    return "\n".join(margin + line if line else margin.rstrip() for line in text.strip("\n").split("\n"))
