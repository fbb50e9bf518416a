"""Search by meaning, as the rest of docshelf sees it. The model and numpy load only when a query needs them."""

import logging
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from docshelf_core.digests import hex_digest
from docshelf_core.errors import DocshelfError
from docshelf_core.job import Job
from docshelf_core.packs.heads import Head
from docshelf_core.packs.merged import MOST_LEFT_OUT, MergedPack
from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.likeness import Similar
from docshelf_core.search.model_files import ModelFiles, why_model_is_off
from docshelf_core.settings import Settings
from docshelf_core.store.blob_cache import BlobCache

if TYPE_CHECKING:
    from docshelf_core.search.embedder import Embedder
    from docshelf_core.search.vectors import SearchedVectors, Vectors

log = logging.getLogger(__name__)

VECTORS_PREFIX = "vectors-"
_PAGE_VECTORS_PREFIX = f"{VECTORS_PREFIX}pages-"
_IN_MERGED_PACK = "vectors"


class SemanticSearch:
    """Makes a pack's vectors, and compares them with a query.

    A pack first gets one vector a page, which is far quicker to make. Vectors of its chunks replace those later.
    """

    def __init__(self, settings: Settings, blob_cache: BlobCache) -> None:
        self.why_off = why_model_is_off(settings.model)
        self.enabled = not self.why_off
        self.files = ModelFiles(settings.model, settings.cache_dir / "models")
        self.model_name = Path(settings.model).name  # It is the same from the hub, a folder or the Lambda layer.
        self._blob_cache = blob_cache
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self._lost: set[str] = set()

    def blob_of(self, head: Head) -> str:
        """The name of the vectors of a head's pack. It is empty if there are none."""
        pack, blob = head.vectors.get(self.model_name, ("", ""))
        return blob if self.enabled and pack == head.pack else ""

    def is_due(self, indexed: IndexedSource, *, verify: bool = False) -> bool:
        """Whether a pack should have vectors and has none. `verify` also looks that they and the model are there."""
        if not self.enabled or indexed.head.partial or not indexed.pack.characters:
            return False
        blob = self.blob_of(indexed.head)
        if blob and verify:
            return not (self._blob_cache.folder(blob) and self.files.present())
        return not blob or blob in self._lost

    def is_unfinished(self, indexed: IndexedSource, *, verify: bool = False) -> bool:
        """As `is_due`, and also while a pack has only one vector a page."""
        return self.is_due(indexed, verify=verify) or self.blob_of(indexed.head).startswith(_PAGE_VECTORS_PREFIX)

    def embed(self, indexed: IndexedSource, job: Job, *, pages_only: bool) -> str:
        """Build a pack's vectors, reusing those of unchanged text. Returns their blob's name."""
        self.files.obtain()
        embedder = self._load_model()
        from docshelf_core.search.vector_writer import chunk_texts, page_texts, write_vectors

        _, earlier_blob = indexed.head.vectors.get(self.model_name, ("", ""))
        earlier = self._blob_cache.folder(earlier_blob) if earlier_blob else None
        # Once a source has chunk vectors, bringing them up to date costs less than a vector for each page.
        has_chunk_vectors = earlier is not None and not earlier_blob.startswith(_PAGE_VECTORS_PREFIX)
        if pages_only and not has_chunk_vectors:
            prefix, texts = _PAGE_VECTORS_PREFIX, page_texts(indexed.pack)
        else:
            prefix, texts = VECTORS_PREFIX, chunk_texts(indexed.pack)
        name = prefix + hex_digest(f"{indexed.head.pack} {self.model_name}", 32)
        with self._blob_cache.workspace() as folder:
            write_vectors(texts, embedder, earlier, folder, job)
            self._blob_cache.publish(name, folder)
        self._lost.discard(name)
        return name

    def merge(self, copies: Iterable[tuple[str, Path]], merged_pack: Path) -> None:
        """Copy vectors, each given with its blob's name, into the folder of a new merged pack."""
        from docshelf_core.search.vector_writer import merge_vectors

        merge_vectors(copies, merged_pack / _IN_MERGED_PACK)

    def similar(
        self, indexed_sources: Sequence[IndexedSource], text: str, candidates: Sequence[tuple[int, int]]
    ) -> Similar:
        """The candidates and the pages nearest in meaning. Nothing where there are no vectors."""
        blobs = {position: self.blob_of(indexed.head) for position, indexed in enumerate(indexed_sources)}
        blobs = {position: blob for position, blob in blobs.items() if blob}
        if not blobs:
            return {}
        try:
            embedder = self._load_model()
            searched = self._open(indexed_sources, blobs)
        except DocshelfError as error:
            log.warning("Searching by words only: %s", error)
            self._lost.update(blobs.values())
            return {}
        from docshelf_core.search.vectors import similarities

        return similarities(searched, embedder.embed(text), candidates) if searched else {}

    def _load_model(self) -> "Embedder":
        with self._lock:
            if self._embedder is None:
                # Idle BLAS threads spin, and cost more CPU than these small products do.
                os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
                from docshelf_core.search.embedder import Embedder

                self._embedder = Embedder(*self.files.paths())
            return self._embedder

    def _open(self, indexed_sources: Sequence[IndexedSource], blobs: dict[int, str]) -> list["SearchedVectors"]:
        """The vectors in these blobs, by position: from a merged pack that has enough of them, or from their own."""
        from docshelf_core.search.vectors import SearchedVectors, Vectors

        self._lost.difference_update(blobs.values())
        groups: dict[MergedPack | None, list[int]] = defaultdict(list)
        for position, blob in blobs.items():
            pack = indexed_sources[position].pack
            is_merged = pack.merged and pack.merged.has(pack.name, blob)
            groups[pack.merged if is_merged else None].append(position)
        searched = []
        for merged, positions in groups.items():
            if merged and len(positions) > MOST_LEFT_OUT:
                vectors = self._blob_cache.open(merged.name, _merged_vectors, Vectors.OPEN_FILES)
                if vectors:
                    searched.append(SearchedVectors(vectors, {vectors.members[blobs[at]]: at for at in positions}))
                    continue
            for position in positions:
                if vectors := self._blob_cache.open(blobs[position], Vectors, Vectors.OPEN_FILES):
                    searched.append(SearchedVectors(vectors, {0: position}))
                else:
                    self._lost.add(blobs[position])
        return searched


def _merged_vectors(folder: Path) -> "Vectors":
    from docshelf_core.search.vectors import Vectors

    return Vectors(folder / _IN_MERGED_PACK)
