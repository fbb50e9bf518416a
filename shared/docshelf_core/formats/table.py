"""The formats that are read. A format is one function, which is imported when its first file is converted:

def convert(data: bytes, surroundings: Surroundings) -> Conversion | None

It returns None for a file that turns out not to be documentation, and raises UnreadableFile for a bad one.
"""

import re
from codecs import BOM_UTF8
from pkgutil import resolve_name
from typing import NamedTuple

from docshelf_core.formats.base import Conversion, Surroundings, UnreadableFile

HEAD_BYTES = 8192  # So much of a file decides whether it has a format whose suffix other files share.


class Format(NamedTuple):
    """A kind of file, and how to tell it."""

    name: str
    suffixes: tuple[str, ...]
    function: str  # As `module:function`, in this package.
    max_bytes: int = 10_000_000
    signature: re.Pattern[bytes] | None = None  # If it has one, only files whose start matches have this format.
    has_labels: bool = False  # Other pages can refer to its title and its Sphinx labels.

    def convert(self, data: bytes, surroundings: Surroundings | None = None) -> Conversion | None:
        """Raises UnreadableFile."""
        self.check_size(len(data))
        function = resolve_name(f"{__package__}.{self.function}")
        try:
            conversion: Conversion | None = function(data, surroundings or Surroundings())
        except RecursionError:
            raise UnreadableFile("is nested too deeply") from None
        return conversion

    def check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise UnreadableFile(f"is larger than {self.max_bytes // 10**6} MB")


# Other text files do not have a directive or an underlined title, and Markdown has signs of its own.
_RST_SIGNS = re.compile(
    rb"\A(?!(?s:.*)(?:^#{1,6} \w|^```\w|\]\(http))(?s:.*?)"
    rb"(?:^\.\. (?:_[^\n]{1,200}:|[\w:-]++::)|^[^\s=~#-].{0,200}+\n(?:={3,}+|[-~*]{3,}+ *+\r?\n) *+\r?\n)",
    re.MULTILINE,
)
# The version need not be the first key, and may then stand far down.
_OPENAPI_SIGNS = re.compile(
    rb"""(?:openapi|swagger)["']?\s*+:\s*+["']?[23]\b"""
    rb"""|\A\W{0,20}+(?:components|info|paths|servers|tags)["']?\s*+:(?s:.*)(?:schemas?|title|responses)\b"""
)
MARKDOWN = Format("Markdown", (".md", ".mdx", ".markdown", ".qmd", ".rmd"), "markdown.file:convert", has_labels=True)
# Where two files have one address, the one whose format comes first here keeps it.
FORMATS = (
    MARKDOWN,
    Format("reStructuredText", (".rst", ".rst.txt"), "rst.convert:convert", 5_000_000, has_labels=True),
    Format("reStructuredText", (".txt",), "rst.convert:convert", 5_000_000, _RST_SIGNS, has_labels=True),
    Format("notebook", (".ipynb",), "notebook:convert", 50_000_000),
    Format("OpenAPI", (".yaml", ".yml", ".json"), "openapi.convert:convert", 30_000_000, _OPENAPI_SIGNS),
    Format("HTML", (".html", ".htm"), "html.web_page:convert", signature=re.compile(rb"(?i)<(?:html|body|h1)\b")),
    Format("PDF", (".pdf",), "pdf:convert", 50_000_000),
)
# These look like documentation, but no format reads them.
UNREAD_SUFFIXES = (".adoc", ".asciidoc", ".org", ".textile", ".rdoc", ".pod", ".tex", ".texi", ".dita", ".docx", ".odt")
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
SUFFIXES = tuple(_BY_SUFFIX)


def suffix_of(name: str) -> str:
    """The suffix by which a file may have a format, in lower case. Empty if there is none."""
    lowered = name.lower()
    for suffix in SUFFIXES:
        if lowered.endswith(suffix):
            return suffix
    return ""


def format_of(name: str, data: bytes | None = None) -> Format | None:
    """A file's format. Without its bytes, or the first `HEAD_BYTES` of them, only the name is judged."""
    found = _BY_SUFFIX.get(suffix_of(name))
    if (
        found
        and found.signature
        and data is not None
        and not found.signature.search(data[:HEAD_BYTES].removeprefix(BOM_UTF8))
    ):
        return None
    return found
