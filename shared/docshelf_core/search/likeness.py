"""How near a page is to a query in meaning. It is apart from `vectors`, so that naming it does not load numpy."""

from collections.abc import Callable
from typing import NamedTuple


class Likeness(NamedTuple):
    """One page's nearness to a query."""

    scaled: float  # The mean page is 0, and the nearest 1.
    nearest: float  # The cosine of its nearest vector.
    chunk: int | None  # The chunk with that vector. None while the page has only one vector for all of its text.
    chunks: Callable[[], dict[int, float]]  # Gives each of its chunks' nearness by id, where the nearest of all is 1.


Similar = dict[tuple[int, int], Likeness]  # By a pack's position and a page's number.
