"""Text that a source repeats on most of its pages, such as a footer. Search neither ranks nor quotes it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from docshelf_core.formats.markdown.fences import split_at_fences
from docshelf_core.sources.base import Page

_LEAST_PAGES = 5
_SENTENCE_CHARS = 40  # A shorter line, such as "Returns:", belongs to the text around it.
_ADDRESS = re.compile(r"\]\([^()\s]*\)|https?://\S+")


def find_repeated_lines(pages: Sequence[Page]) -> set[str]:
    """The lines that over half of the pages have, or none if no sentence is among them."""
    # Pages with one title count once, since they are usually versions of one page.
    texts = {page.info.title: page.document.text for page in pages if page.document.text}
    counts: Counter[str] = Counter()
    for text in texts.values():
        counts.update(set(_keys(text)))
    least = max(_LEAST_PAGES, len(texts) // 2 + 1)
    lines = {line for line, count in counts.items() if count >= least}
    return lines if any(map(_is_sentence, lines)) else set()


def without_repeated(markdown: str, repeated_lines: Collection[str]) -> str:
    """A section without repeated sentences. Its code and short lines go too if every one of them is repeated."""
    if not repeated_lines:
        return markdown
    keys = _keys(markdown)
    sentences = {key for key in keys if key in repeated_lines and _is_sentence(key)}
    if not sentences:
        return markdown
    if all(key in repeated_lines for key in keys if key):
        return ""
    kept = []
    for stretch in split_at_fences(markdown):
        text = markdown[stretch.start : stretch.end]
        if not stretch.fence:
            text = "\n".join(line for line in text.split("\n") if _keys(line)[0] not in sentences)
        kept.append(text)
    return "".join(kept)


def _keys(text: str) -> list[str]:
    """Each line without its addresses, which often name the page that the line is on."""
    return [line.strip() for line in _ADDRESS.sub("", text).split("\n")]


def _is_sentence(line: str) -> bool:
    return len(line) >= _SENTENCE_CHARS and not line.startswith(("|", "#"))
