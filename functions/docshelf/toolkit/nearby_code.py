"""Where to look when a page lacks the code that was asked for. Only the pack is read, so no page is fetched."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from docshelf_core.errors import SourceError
from docshelf_core.formats.markdown.code_blocks import code_blocks
from docshelf_core.packs.derived import per_pack
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.store import IndexedSource
from docshelf_core.reader import Reading
from docshelf_core.search.ranking import rank
from docshelf_core.shelf import Shelf
from docshelf_core.sources.base import PageInfo

_SHOWN = 5
_LOOKED_AT = 12  # Of each kind of neighbour.
_WAIT_SECONDS = 2
_LINK = re.compile(r"\]\(([^()\s#]++)")

Tally = Counter[tuple[str, str]]  # The number of blocks, by language and caption.


def nearby_code(shelf: Shelf, reading: Reading, wants: Callable[[str, str], bool]) -> list[tuple[PageInfo, Tally]]:
    """Pages with wanted blocks, each with its tally of those."""
    indexed = shelf.held(reading.source)
    try:
        indexed = indexed or shelf.within(_WAIT_SECONDS).open([reading.source]).indexed_sources[0]
    except SourceError:
        indexed = None
    if indexed is None or indexed.head.partial:
        shelf.complete = False
        return []
    pack, found = indexed.pack, []
    seen = {pack.find(reading.info.url), None}
    for number in _neighbours(indexed, reading):
        if number in seen or number is None:
            continue
        seen.add(number)
        tally = Counter({kind: count for kind, count in _tally(pack, number).items() if wants(*kind)})
        if tally:
            found.append((pack.info(number), tally))
        if len(found) == _SHOWN:
            break
    return found


def _neighbours(indexed: IndexedSource, reading: Reading) -> Iterator[int | None]:
    """The pages below it, those that it links to, then those on its topic."""
    pack, folder = indexed.pack, reading.info.url.rstrip("/") + "/"
    yield from islice((number for number, page in enumerate(pack.pages) if page.url.startswith(folder)), _LOOKED_AT)
    links = (link[1] for link in _LINK.finditer(reading.document.text) if link[1].startswith(indexed.source.root))
    yield from map(pack.find, islice(links, _LOOKED_AT))
    yield from (hit.number for hit in rank([indexed], reading.info.title[:300], _LOOKED_AT).hits)


@per_pack
def _tallies(pack: Pack) -> dict[int, Tally]:
    return {}


def _tally(pack: Pack, number: int) -> Tally:
    tallies = _tallies(pack)
    if number not in tallies:
        tallies[number] = Counter((block.language, block.caption) for block in code_blocks(pack.document(number).text))
    return tallies[number]
