"""A file's title and Sphinx labels, found without converting it, so that other pages can link to them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ADORNMENT = r"""[-=~^"'`#*+.:_]{3,}+[ \t]*+$"""
_TITLE = rf"(?:\#++[ ]++(?P<marked>.++)|(?:{_ADORNMENT}\n[ ]*+)?(?P<underlined>\S.*+)\n{_ADORNMENT})"
_LABEL = re.compile(r"^[ \t]*+(?:\.\. _`?(?P<rst>[^`\n]{1,200}?)`?:|\((?P<myst>[^()\s]{1,200}+)\)=)[ \t]*+$", re.M)
_TITLE_BELOW = re.compile(rf"(?:\s*+(?:\.\. _.++|\(\S++)){{0,20}}+\s*+{_TITLE}", re.MULTILINE)
_FIRST_TITLE = re.compile(rf"^(?:title:[ ]++(?P<field>.++)|(?!---$){_TITLE})", re.MULTILINE)
_ROLE = re.compile(r":[\w:-]++(?=`)")


class Label(NamedTuple):
    """A name that any page may refer to."""

    name: str  # In lower case.
    anchor: str
    title: str  # Of the section that it stands above, if any.


def label_anchor(name: str) -> str:
    """The id that Sphinx gives a label or a section's title."""
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


def labels_in(text: str) -> Iterator[Label]:
    if ".. _" not in text and ")=" not in text:
        return
    for label in _LABEL.finditer(text):
        name = " ".join((label["rst"] or label["myst"]).lower().split())
        yield Label(name, label_anchor(name), _plain(_TITLE_BELOW.match(text, label.end())))


def first_title(text: str) -> str:
    return _plain(_FIRST_TITLE.search(text, 0, 5000))


def _plain(title: re.Match[str] | None) -> str:
    if title is None:
        return ""
    return _ROLE.sub("", title[title.lastgroup or 0]).replace("``", "`").strip("\"' \t")
