"""The nodes that docutils lacks. Directives make them, and the writer turns them into Markdown."""

from docutils import nodes


class Title(nodes.TextElement):
    """A section's title, with its `level`. Sections are not nested, so that titles in an odd order lose nothing."""


class Callout(nodes.Element):
    """A note or warning. Its first child is its label."""


class Tab(nodes.Element):
    """One of a run of tabs. Its first child is its label."""


class Described(nodes.Element):
    """A documented object, with its `signatures`, and its `anchors`. Its children describe it."""


class Anchor(nodes.Element):
    """Gives its `name` to what follows."""


class Verbatim(nodes.Element):
    """Blocks that are already `markdown`."""


class Role(nodes.Inline, nodes.TextElement):
    """Interpreted text, with the `name` of its role."""


class DefaultLanguage(nodes.Element):
    """Sets the `name` of the language of the literal blocks that follow."""
