"""How near a page is to a query in meaning. It is apart from `vectors`, so that naming it does not load numpy."""

from dataclasses import dataclass

from docshelf_core.packs.layout import PAGE_SHIFT

WHOLE_PAGE = (1 << PAGE_SHIFT) - 1  # In place of a chunk's place on its page, for a vector of the whole page.


@dataclass(slots=True)
class Likeness:
    """One page's nearness to a query."""

    ids: list[int]  # Of its vectors.
    cosines: list[float]  # Of each of them.
    nearest: float  # The greatest of those.
    scaled: float  # The page's own nearness, where the mean page is 0 and the nearest 1.
    chunk_scale: tuple[float, float] = (0, 1)  # The mean page's cosine, and how far above it the nearest chunk's is.

    def nearest_chunk(self) -> int | None:
        """None while the page has only one vector for all of its text."""
        vector_id = self.ids[self.cosines.index(self.nearest)]
        return None if vector_id & WHOLE_PAGE == WHOLE_PAGE else vector_id

    def of_chunks(self) -> dict[int, float]:
        """Each chunk's nearness by id, where the nearest of all is 1. A whole page's vector stands for the first."""
        mean, spread = self.chunk_scale
        ids = [each - WHOLE_PAGE if each & WHOLE_PAGE == WHOLE_PAGE else each for each in self.ids]
        return {chunk_id: max(0, (cosine - mean) / spread) for chunk_id, cosine in zip(ids, self.cosines, strict=True)}


Similar = dict[tuple[int, int], Likeness]  # By a pack's position and a page's number.
