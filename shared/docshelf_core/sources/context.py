"""What a source is given when it is opened."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.options import Options
from docshelf_core.settings import Settings
from docshelf_core.store.base import Stores
from docshelf_core.store.blob_cache import BlobCache

T = TypeVar("T")


@dataclass(frozen=True)
class SourceContext:
    """The options, the caches and the way out to the network. A changed configuration gets a new one."""

    settings: Settings
    options: Options
    project: Path  # The project's folder.
    stores: Stores
    blob_cache: BlobCache
    fetcher: Fetcher
    pages: PageCache
    _shared: dict[object, Any] = field(default_factory=dict, init=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)

    def shared(self, make: Callable[[Self], T]) -> T:
        """The one `make(self)` that all sources of a kind use, such as the list of installed docsets."""
        with self._lock:
            if make not in self._shared:
                self._shared[make] = make(self)
            made: T = self._shared[make]
            return made
