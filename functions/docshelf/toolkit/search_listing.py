"""The text of a search answer: each page once, with its passages, inside a budget."""

from dataclasses import dataclass

from docshelf_core.errors import one_line
from docshelf_core.search.engine import Hit
from docshelf_core.search.passages import Passage

_DESCRIPTION_CHARS = 110


@dataclass
class _Entry:
    hit: Hit
    lead: str
    quotes: list[tuple[Passage, str]]
    about: str

    def text(self) -> str:
        if self.quotes:
            return self.lead + "".join([quote for _, quote in self.quotes])
        return f"{self.lead} — {self.hit.info.url}{self.about}"


def fitted(
    hits: list[Hit], passages: list[Passage], room: int, name_sources: bool
) -> tuple[str, list[Hit], list[Passage]]:
    """The listing, and the hits and passages in it. To fit, descriptions go first, then the last passages and pages."""
    entries = [_entry(place, hit, passages, name_sources) for place, hit in enumerate(hits, 1)]
    while len(text := "\n\n".join([entry.text() for entry in entries])) > room and entries:
        quoted = [entry for entry in entries for _ in entry.quotes]
        if any(entry.about for entry in entries):
            for entry in entries:
                entry.about = ""
        elif quoted and (len(quoted) > max(1, len(entries) // 3) or len(entries) == 1):
            quoted[-1].quotes.pop()
        elif len(entries) > 1:
            entries.pop()
        else:
            return f"1. {hits[0].info.url}", hits[:1], []
    return text, hits[: len(entries)], [passage for entry in entries for passage, _ in entry.quotes]


def _entry(place: int, hit: Hit, passages: list[Passage], name_sources: bool) -> _Entry:
    info, own = hit.info, [passage for passage in passages if passage.hit is hit]
    lead = f"{place}. **{one_line(info.title)}**" + (f" ({hit.indexed.source.id})" if name_sources else "")
    quotes = []
    for position, passage in enumerate(own):
        if position and passage.anchor == own[position - 1].anchor:
            opening = "\n> …"
        else:
            # A passage that starts its section shows that heading itself.
            above = passage.heading.split(" › ")[: -1 if passage.text.startswith("##") else None]
            heading = "".join([f" › {one_line(title, 80)}" for title in above[-2:] if title])
            address = f"{info.url}#{passage.anchor}" if passage.anchor else info.url
            opening = "\nAlso" * bool(position) + f"{heading} — {address}"
        # Quoted line by line, so that no page can pass its words off as ours.
        quotes.append((passage, "\n> ".join([opening, *passage.text.splitlines()])))
    about = f"\n   {one_line(info.description, _DESCRIPTION_CHARS)}" if info.description and not own else ""
    return _Entry(hit, lead, quotes, about)
