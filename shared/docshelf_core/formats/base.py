"""What a format is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class UnreadableFile(Exception):
    """A file is damaged, or past a limit. The message follows the file's name: "is not UTF-8"."""


class DescribedName(NamedTuple):
    """Something that a page documents by name, such as a function or an API operation."""

    name: str
    anchor: str = ""
    kind: str = ""
    signature: str = ""
    aliases: tuple[str, ...] = ()
    subpage: str = ""  # Where it is, if not on the file's own page.


class Conversion(NamedTuple):
    """A file as Markdown, which `read_file` turns into a page."""

    markdown: str
    names: Sequence[DescribedName] = ()
    subpages: Mapping[str, str] = {}  # Further pages' Markdown, by a name that is safe in an address.


class IncludedFile(NamedTuple):
    """A file that a page includes."""

    path: str  # Pass it as `beside` for the includes in this file.
    text: str


class Link(NamedTuple):
    """Where a reference leads."""

    address: str
    title: str = ""


class Surroundings:
    """What a file may ask of the files around it. This class is for a file that stands alone, such as a web page."""

    has_files = False  # Without files, what looks like an include is left as it is written.

    def include(self, target: str, beside: str = "") -> IncludedFile | None:
        """A file that the page names, or None if it is missing or out of bounds."""
        return None

    def page_named(self, name: str) -> Link | None:
        """The page that a wiki link or Sphinx's `doc` role names."""
        return None

    def label_named(self, name: str) -> Link | None:
        """The place that a Sphinx label marks, on any page."""
        return None

    def subpage_address(self, name: str) -> str:
        """The address that one of the file's subpages will have. Empty if subpages become part of the one page."""
        return ""


def decode(data: bytes) -> str:
    """A text file's text, with plain line ends."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UnreadableFile("is not UTF-8; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
