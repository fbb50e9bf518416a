"""MyST's directives and roles as plain Markdown."""

import re
from typing import NamedTuple, Self

from docshelf_core.formats import sphinx
from docshelf_core.formats.base import Surroundings
from docshelf_core.formats.markdown.fences import fenced, inline_code
from docshelf_core.formats.markdown.wrapper_forms import Wrapper, WrapperKind, kind_named

DIRECTIVE_NAME = re.compile(r"[ \t]*+\{([a-z][\w:-]*+)\}(.*)")
_OPTION = re.compile(r"\s*+:([\w-]++):(?:\s++(.*))?$")
_YAML_OPTION = re.compile(r"([\w-]++):\s*+(.*)")
# The first branch steps over a span of code.
_ROLE = re.compile(r"(?<!`)(`++)[^`\n]*+\1|(?<![\w$}])\{(?P<role>[a-z][\w:-]{0,40}+)\}`(?P<content>[^`]{1,500}+)`")
_OBJECTS = {"function", "class", "method", "attribute", "data", "exception", "option", "envvar", "confval", "describe"}
_SILENT = {*sphinx.SILENT_DIRECTIVES, "currentmodule", "module", "highlight"}
_FINAL = {*sphinx.CODE_DIRECTIVES, *_SILENT, "toctree", "eval-rst"}
_OTHERS = {"image", "figure", "list-table", "include", "literalinclude", "epigraph"}
_KNOWN = {*_FINAL, *sphinx.LAYOUT_DIRECTIVES, *sphinx.LABELLED_DIRECTIVES}
_KNOWN |= {*sphinx.CALLOUTS, *sphinx.TITLED_CALLOUTS, *sphinx.VERSION_NOTES, *_OBJECTS, *_OTHERS}


class MystDirective(NamedTuple):
    """A fenced directive, with its options apart from its content."""

    name: str
    argument: str
    options: dict[str, str]
    content: list[str]

    @classmethod
    def of(cls, info: str, lines: list[str]) -> Self | None:
        """None for a fence that is no directive, such as Quarto's `{python}`."""
        named = DIRECTIVE_NAME.match(info)
        if named is None or not (named[1] in _KNOWN or ":" in named[1]):
            return None
        if lines[:1] == ["---"] and "---" in lines[1:]:
            end = lines.index("---", 1) + 1
            written = [_YAML_OPTION.match(line) for line in lines[:end]]
        else:
            end = next((number for number, line in enumerate(lines) if not _OPTION.match(line)), len(lines))
            written = [_OPTION.match(line) for line in lines[:end]]
        options = {option[1]: _unquoted(option[2] or "") for option in written if option}
        return cls(named[1], named[2].strip(), options, lines[end:])

    @property
    def is_final(self) -> bool:
        """Whether its content is something other than Markdown, and so holds no further wrappers."""
        return self.name in _FINAL

    def final_markdown(self) -> str:
        text = "\n".join(self.content)
        if self.name in _SILENT or "hidden" in self.options:
            return ""
        if self.name in sphinx.CODE_DIRECTIVES:
            language = self.argument.partition(" ")[0] if self.name.startswith(("code", "source")) else self.name
            language = "python" if language.startswith("ipython") else language
            caption = self.options.get("caption", "").replace('"', "'")
            return fenced(text, f'{language} title="{caption}"' if caption else language)
        if self.name == "toctree":
            entries = [line.strip().rstrip(">").rpartition("<") for line in self.content if line.strip()]
            return "\n".join(f"- [{title.strip() or target}]({target})" for title, _, target in entries)
        from docshelf_core.formats.rst.convert import rst_to_markdown

        return rst_to_markdown(text)

    def wrapper(self) -> tuple[Wrapper, list[str]]:
        """The wrapper that it stands for, and the lines inside that."""
        name, title, lines = self.name, self.argument, self.content
        if name in sphinx.CALLOUTS:
            return Wrapper(WrapperKind.CALLOUT, name, {}), [title, *lines]
        if name in sphinx.VERSION_NOTES:
            version, _, rest = title.partition(" ")
            return Wrapper(WrapperKind.CALLOUT, "admonition", {"title": f"{sphinx.VERSION_NOTES[name]} {version}"}), [
                rest,
                *lines,
            ]
        if name in sphinx.TITLED_CALLOUTS:
            return Wrapper(WrapperKind.CALLOUT, "admonition", {"title": title}), lines
        if name in {"image", "figure"}:
            return Wrapper(WrapperKind.LAYOUT, name, {}), [f"![{self.options.get('alt', '')}]({title})", "", *lines]
        if name in {"include", "literalinclude"}:  # On a site, the file is out of reach.
            return Wrapper(WrapperKind.LAYOUT, name, {}), [f"Includes {inline_code(title)}."]
        if name in sphinx.LAYOUT_DIRECTIVES:
            title = ""
        elif name in _OBJECTS or ":" in name:
            title = inline_code(title)
        return Wrapper(kind_named(name) or WrapperKind.LAYOUT, name, {"title": title}), lines


def with_plain_roles(prose: str, surroundings: Surroundings) -> str:
    if "}`" not in prose:
        return prose

    def plain(found: re.Match[str]) -> str:
        return sphinx.role_markdown(found["role"], found["content"], surroundings) if found["role"] else found[0]

    return _ROLE.sub(plain, prose)


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value
