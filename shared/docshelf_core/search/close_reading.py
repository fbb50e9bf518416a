"""A closer look at the few pages that lead, for what BM25 and the model do not see."""

import re
from itertools import pairwise

from docshelf_core.search.coverage import Fragments, coverage, folded
from docshelf_core.search.hits import Hit
from docshelf_core.search.lines import best_amount_worth
from docshelf_core.search.query import Query

# The share that a page's score gains by having all of each.
TITLE = 0.2  # The query's words, in its title or in the name of its section of the site.
PAIRS = 0.35  # The query's pairs of words, function words too, in its best chunk.
SECOND_CHUNK = 0.3  # A second chunk that fits as well as the best of all.
AMOUNT = 0.4  # For a question about an amount, the query's words on a line with a number.

LENGTH_POWER = 0.02  # A long page has more of everything by chance.
CLOSE = 0.8  # A page under this share of the best score is not read.
MOST_READ = 5
_SHORT_PAGE_CHARS = 1000
_FEWEST_PAIRS = 6  # A query of a few keywords has no order to speak of, and so gains less.
_LONE_CHUNK = 0.6  # Where no second chunk matched, one is taken to fit this share as well as the first.
_WORD = re.compile(r"\w+")


def read_closely(hits: list[Hit], query: Query, fragments: Fragments) -> None:
    """Change the scores of pages that are close. The hits are given best first, and those not read stay behind.

    An API reference is left as it is, since it is scored entry by entry.
    """
    close = [hit for hit in hits[:MOST_READ] if hit.score >= CLOSE * hits[0].score]
    if len(close) < 2 or any(hit.indexed.pack.is_reference for hit in close):
        return
    pairs = {f"{first} {second}" for first, second in pairwise(_WORD.findall(folded(query.text)))}
    weights = [_weight(hit, query, fragments, pairs) for hit in close]
    least, most = min(weights), max(weights)
    for hit, weight in zip(close, weights, strict=True):
        hit.score *= weight / most
    for hit in hits[len(close) :]:
        hit.score *= least / most


def _weight(hit: Hit, query: Query, fragments: Fragments, pairs: set[str]) -> float:
    info, text = hit.info, hit.folded_text(hit.best_chunk)
    # A page with no text must not pass one that answers on the strength of its title.
    gain = TITLE * coverage(f"{info.title} {info.section}", fragments) if text else 0
    gain += PAIRS * sum([pair in text for pair in pairs]) / max(len(pairs), _FEWEST_PAIRS)
    fits = sorted(hit.chunks.values(), reverse=True) or [0]
    gain += SECOND_CHUNK * (fits[1] if len(fits) > 1 else _LONE_CHUNK * fits[0])
    if query.asks_for_amount:
        gain += AMOUNT * best_amount_worth(hit, fragments)
    return float((1 + gain) / (hit.indexed.pack.length(hit.number) + _SHORT_PAGE_CHARS) ** LENGTH_POWER)
