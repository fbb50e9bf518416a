"""The wiring of everything that one process shares between calls."""

from collections.abc import Callable

from docshelf_core.build.builder import Builder
from docshelf_core.build.cache import PackCache
from docshelf_core.build.merging import Merger
from docshelf_core.build.orders import Dispatch, OrderSender
from docshelf_core.config.loading import project_folder
from docshelf_core.config.schema import Config
from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.history.recorder import History
from docshelf_core.job import Job
from docshelf_core.packs.store import PackStore
from docshelf_core.registry import Registry
from docshelf_core.search.semantic import SemanticSearch
from docshelf_core.settings import Settings
from docshelf_core.sources.base import Source
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.devdocs.manager import Docsets
from docshelf_core.store.blob_cache import BlobCache
from docshelf_core.store.opening import open_stores

_BLOB_CACHE_BYTES = 4 * 2**30
_BLOB_CACHE_BYTES_ON_LAMBDA = 400 * 2**20  # /tmp holds 512 MB unless the stack asks for more.


class Runtime:
    """The stores, the caches, the sources and their packs. Making one touches none of them.

    `current_config` gives the configuration in force. Without `dispatch`, nothing is built in the background.
    """

    def __init__(
        self, settings: Settings, current_config: Callable[[], Config], dispatch: Dispatch | None = None
    ) -> None:
        self.settings, self._current_config = settings, current_config
        self.project = project_folder(settings)
        self.stores = open_stores(settings)
        room = _BLOB_CACHE_BYTES_ON_LAMBDA if settings.lambda_function else _BLOB_CACHE_BYTES
        self.blob_cache = BlobCache(self.stores.blobs, settings.cache_dir / "copies", room)
        self.fetcher = Fetcher()
        self.pages = PageCache(self.stores, self.fetcher)
        self.semantic = SemanticSearch(settings, self.blob_cache)
        pack_store = PackStore(self.stores, self.blob_cache)
        self.history = History(self.stores.records, self.blob_cache, pack_store)
        self.builder = Builder(self.stores, pack_store, self.history, self.semantic)
        self.merger = Merger(self.stores, pack_store, self.blob_cache, self.semantic)
        orders = OrderSender(dispatch) if dispatch else None
        self.packs = PackCache(self.stores, pack_store, self.builder, self.merger, orders)
        self._registry = self._new_registry(current_config())

    @property
    def registry(self) -> Registry:
        """The sources of the configuration as it is now."""
        config = self._current_config()
        if config is not self._registry.config:
            self._registry = self._new_registry(config)
        return self._registry

    @property
    def config(self) -> Config:
        return self.registry.config

    @property
    def configured(self) -> list[Source]:
        return self.registry.configured

    @property
    def docsets(self) -> Docsets:
        """For the tools and commands that install and remove docsets."""
        return self.registry.context.shared(Docsets)

    def job(self, seconds: float) -> Job:
        return Job.lasting(seconds, self.settings.fresh_seconds)

    def _new_registry(self, config: Config) -> Registry:
        shared = (self.stores, self.blob_cache, self.fetcher, self.pages)
        return Registry(config, SourceContext(self.settings, config, self.project, *shared))
