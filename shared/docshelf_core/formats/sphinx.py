"""What Sphinx's roles and directives mean, in reStructuredText and in MyST alike."""

import re

from docshelf_core.formats.base import Surroundings
from docshelf_core.formats.markdown.fences import inline_code

CODE_DIRECTIVES = {
    *("code", "code-block", "sourcecode", "code-cell", "code-tab", "console", "prompt", "parsed-literal"),
    *("doctest", "testcode", "testoutput", "ipython", "jupyter-execute", "plot", "productionlist"),
    *("math", "mermaid", "graphviz", "digraph", "uml"),
}
# These only steer a build, or make lists that a reader of one page has no use for.
SILENT_DIRECTIVES = {
    *("contents", "index", "meta", "sectnum", "role", "default-role", "default-domain", "tabularcolumns", "rst-class"),
    *("cssclass", "testsetup", "testcleanup", "title", "header", "footer", "target-notes", "sectionauthor"),
    *("moduleauthor", "codeauthor", "spelling", "spelling:word-list", "program", "inheritance-diagram", "todolist"),
}
# Their argument is about layout, and only their content is shown.
LAYOUT_DIRECTIVES = {
    *("container", "div", "compound", "only", "ifconfig", "hlist", "tabs", "tab-set", "tab-set-code", "grid"),
    *("grid-item", "card-carousel", "panels", "glossary", "margin"),
}
# Their argument is a label that stands above their content.
LABELLED_DIRECTIVES = {
    *("tab", "tab-item", "group-tab", "tabbed", "dropdown", "collapse", "details", "toggle", "card", "grid-item-card"),
    *("rubric", "table", "centered"),
}
TITLED_CALLOUTS = {"admonition", "topic", "sidebar"}
CALLOUTS = {
    **{name: name.title() for name in ("note", "tip", "hint", "important", "attention", "caution", "warning")},
    **{name: name.title() for name in ("danger", "error", "todo")},
    "seealso": "See also",
}
VERSION_NOTES = {
    **dict.fromkeys(("versionadded", "version-added"), "Added in version"),
    **dict.fromkeys(("versionchanged", "version-changed"), "Changed in version"),
    **dict.fromkeys(("versionremoved", "version-removed"), "Removed in version"),
    **dict.fromkeys(("deprecated", "version-deprecated", "deprecated-removed"), "Deprecated since version"),
}

_PLAIN_ROLES = {"term", "abbr", "dfn", "title-reference", "t", "sub", "subscript", "index", "user", "download"}
_FORMS = {
    **dict.fromkeys(("strong", "guilabel", "menuselection"), "**{}**"),
    **dict.fromkeys(("sup", "superscript"), "^{}"),
    **dict.fromkeys(("pep", "pep-reference"), "PEP {}"),
    **dict.fromkeys(("rfc", "rfc-reference"), "RFC {}"),
    "cve": "CVE-{}",
    "emphasis": "*{}*",
    "math": "${}$",
}
_LITERAL_ROLES = {"", "code", "literal", "samp", "file", "kbd", "regexp", "command"}
_PRIVATE_MODULE = re.compile(r"^_[a-z]++\.(?=\w)")  # Nobody imports from it, and manuals hide it.
_SEVERAL_WORDS = re.compile(r"\w[\w'-]*+ [\w' ,.-]++")
_TITLED_OBJECT = re.compile(r"\S <\w++(?:\.\w++)++>$")
_TITLE_AND_TARGET = re.compile(r"(.*\S)\s*+<([^<>]++)>", re.DOTALL)


def role_markdown(role: str, content: str, surroundings: Surroundings) -> str:
    """A role such as :class:`~a.B`, given as "class" and "~a.B". One that is not known is shown as code."""
    role, content = role.lower().rpartition(":")[2], " ".join(content.split())
    is_reference = not role and _TITLED_OBJECT.search(content)  # A project may make references its default role.
    if role in _LITERAL_ROLES and not is_reference:
        return inline_code(content)
    titled = _TITLE_AND_TARGET.fullmatch(content) if role != "math" and len(content) < 1000 else None
    title, target = titled.groups() if titled else ("", content)
    if role in {"ref", "numref", "doc"}:
        link = surroundings.page_named(target) if role == "doc" else surroundings.label_named(target)
        if link is None:
            return title or target
        return f"[{title or link.title or target}]({link.address})"
    if role in _PLAIN_ROLES:
        return title or target
    if role in _FORMS:
        return title or _FORMS[role].format(target)
    if title:
        return title if _SEVERAL_WORDS.fullmatch(title) else inline_code(title)
    if target.isdigit():
        return f"{role} {target}"  # A ticket, an issue or the like.
    name = target.lstrip("!~.")
    if "~" in target[:2]:
        name = name.rpartition(".")[2]
    elif role != "mod":
        name = _PRIVATE_MODULE.sub("", name)
    if role in {"func", "meth"} and not name.endswith(")"):
        name += "()"
    return inline_code(name or target)
