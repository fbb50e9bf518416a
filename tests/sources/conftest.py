import pytest

from docshelf_core.fetch.cache import PageCache
from docshelf_core.fetch.client import Fetcher
from docshelf_core.settings import Settings
from docshelf_core.sources.site.source import SiteSource
from docshelf_core.sources.site.spec import SiteSpec
from docshelf_core.store.opening import open_stores


@pytest.fixture
def site(origin):
    """Makes a source as a new process would: it shares only the store with the others."""
    fetcher = Fetcher()

    def make(url="/llms.txt", site_pages=5000, **options):
        config = SiteSpec(url=origin.url + url if url.startswith("/") else url, **options)
        stores = open_stores(Settings.load())
        return SiteSource(config, PageCache(stores, fetcher), stores.records, site_pages)

    return make
