"""Search by meaning, as the rest of docshelf sees it. The model and numpy load only when a query needs them."""

import hashlib
import logging
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from docshelf_core.errors import DocshelfError
from docshelf_core.job import Job
from docshelf_core.packs.pack import Pack
from docshelf_core.packs.store import IndexedSource
from docshelf_core.search.likeness import Similar
from docshelf_core.search.model_files import ModelFiles
from docshelf_core.settings import Settings
from docshelf_core.store.blob_cache import BlobCache

if TYPE_CHECKING:
    from docshelf_core.search.embedder import Embedder
    from docshelf_core.search.vectors import Vectors

log = logging.getLogger(__name__)


class SemanticSearch:
    def __init__(self, settings: Settings, blob_cache: BlobCache) -> None:
        self.enabled = settings.model.lower() != "off"
        self.files = ModelFiles(settings.model, settings.cache_dir / "models")
        self.model_name = Path(settings.model).name  # the same from the hub, a folder or the Lambda layer
        self._blob_cache = blob_cache
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self._vectors: WeakKeyDictionary[Pack, Vectors] = WeakKeyDictionary()
        self._lost: set[str] = set()

    def _blob(self, indexed: IndexedSource) -> str | None:
        pack, blob = indexed.head.vectors.get(self.model_name, ("", ""))
        return blob if pack == indexed.head.pack else None

    def is_due(self, indexed: IndexedSource, *, verify: bool = False) -> bool:
        """Whether a builder has work to do here. `verify` also looks that the vectors and the model are there."""
        if not self.enabled or indexed.head.partial or not indexed.pack.characters:
            return False
        blob = self._blob(indexed)
        if blob and verify:
            return not (self._blob_cache.folder(blob) and self.files.present())
        return blob is None or blob in self._lost

    def _load(self) -> "Embedder":
        with self._lock:
            if self._embedder is None:
                # Idle BLAS threads spin, and cost more CPU than these small products do.
                os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
                from docshelf_core.search.embedder import Embedder

                self._embedder = Embedder(*self.files.paths())
            return self._embedder

    def embed(self, indexed: IndexedSource, job: Job) -> str:
        """Build a pack's vectors, reusing those of its unchanged chunks. Returns their blob's name."""
        self.files.obtain()
        embedder = self._load()
        from docshelf_core.search.vectors import write_vectors

        _, earlier = indexed.head.vectors.get(self.model_name, ("", ""))
        name = "vectors-" + hashlib.sha256(f"{indexed.head.pack} {self.model_name}".encode()).hexdigest()[:32]
        with self._blob_cache.workspace() as folder:
            write_vectors(indexed.pack, embedder, self._blob_cache.folder(earlier) if earlier else None, folder, job)
            self._blob_cache.publish(name, folder)
        return name

    def similar(
        self, indexed_sources: Sequence[IndexedSource], text: str, candidates: Sequence[tuple[int, int]]
    ) -> Similar:
        """The candidates and the pages nearest in meaning. Nothing where there are no vectors."""
        opened = [self._open(indexed) if self.enabled else None for indexed in indexed_sources]
        if not any(opened):
            return {}
        from docshelf_core.search.vectors import similarities

        return similarities(opened, self._load().embed(text), candidates)

    def _open(self, indexed: IndexedSource) -> "Vectors | None":
        if (vectors := self._vectors.get(indexed.pack)) or not (blob := self._blob(indexed)):
            return vectors
        try:
            if folder := self._blob_cache.folder(blob):
                self._load()
                from docshelf_core.search.vectors import Vectors

                vectors = self._vectors[indexed.pack] = Vectors(folder)
        except DocshelfError as error:
            log.warning("Searching %s by words only: %s", indexed.source.id, error)
        (self._lost.discard if vectors else self._lost.add)(blob)
        return vectors
