"""The block in AGENTS.md that tells agents which docs there are, and how to look them up."""

from docshelf.setup.text_file import appended
from docshelf_core.config.schema import Config

_BEGIN, _END = "<!-- docshelf:begin -->", "<!-- docshelf:end -->"


def note(config: Config) -> str:
    names = [*(source.id for source in config.sources), *(config.docsets if config.devdocs else ())]
    lines = ["## Documentation", ""]
    if names:
        lines += [f"The `docshelf` MCP server has these docs: {', '.join(f'`{name}`' for name in names)}."]
    lines += [
        "Look an API up in docshelf before you write code against it, rather than trusting memory or the web.",
        "",
        "- For a question, call `search_docs`, then `read_doc` with a result's `url#anchor` for that section alone.",
    ]
    if config.devdocs and config.docsets:
        lines += ["- For a name that you know, call `search`, then `read` with the row's docset and path."]
    lines += ["- For working code, call `get_code_examples`. Before an upgrade, call `get_changes`."]
    return "\n".join([_BEGIN, *lines, _END, ""])


def with_note(text: str, block: str) -> str:
    """Raises ValueError if the file's markers are not one pair."""
    if _BEGIN not in text and _END not in text:
        return appended(text, block)
    if text.count(_BEGIN) != 1 or text.count(_END) != 1 or text.index(_END) < text.index(_BEGIN):
        raise ValueError(f"it needs one {_BEGIN} and then one {_END}")
    return text.partition(_BEGIN)[0] + block.rstrip() + text.partition(_END)[2]
