"""How much of a query a text holds. Stems are looked for as substrings, which costs far less than analysing."""

from collections.abc import Mapping

Fragments = dict[str, float]  # For each term of a query, the letters that all its forms have, and its weight.


def fragments_of(weights: Mapping[str, float]) -> Fragments:
    """A stem can end in a letter that some forms lack: "queri" is not in "query", but "quer" is."""
    fragments = {}
    for term, weight in weights.items():
        has_loose_end = len(term) > 3 and term[-1] in "ie"
        fragments[term[:-1] if has_loose_end else term] = weight
    return fragments


def folded(text: str) -> str:
    """A text as fragments are looked for in it."""
    return text.lower().replace("_", "").replace("\\", "").replace("::", ".")


def weight_in(text: str, fragments: Fragments) -> float:
    """The weight of the fragments that a folded text has."""
    return sum([weight for fragment, weight in fragments.items() if fragment in text])


def share_in(text: str, fragments: Fragments) -> float:
    """The share of the query's weight that a folded text has."""
    return weight_in(text, fragments) / (sum(fragments.values()) or 1)


def coverage(text: str, fragments: Fragments) -> float:
    """The same for a text as it is written."""
    return share_in(folded(text), fragments)
