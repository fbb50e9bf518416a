"""A quick look at an address from a package's metadata, to tell whether it would make a good source."""

from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from docshelf_core.errors import Busy, SourceError
from docshelf_core.fetch.access import Access
from docshelf_core.fetch.cache import PageCache
from docshelf_core.job import Job
from docshelf_core.sources.site.converted import ConvertedPage
from docshelf_core.sources.site.decoding import page_text
from docshelf_core.sources.site.discovery.choice import find_listing, is_about_root
from docshelf_core.sources.site.discovery.links import LinkDiscovery
from docshelf_core.sources.site.files import SiteFiles
from docshelf_core.sources.site.inputs import Inputs
from docshelf_core.sources.site.spec import SiteSpec
from docshelf_core.sources.site.urls import SiteUrls, file_name, folder_of

# Their pages are about a repository, and their llms.txt is about themselves.
_CODE_HOSTS = {"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "sourceforge.net"}
_ANY_PUBLIC_HTTPS = Access(frozenset(), setting="", any_public_https=True)
_FEWEST_PAGES = 3


def find_documentation(address: str, cache: PageCache, job: Job) -> str | None:
    """The `url` for a source: an llms.txt, or else a site that can be crawled. None if there is neither in time.

    Only public HTTPS addresses are asked, at each redirect. It takes about a dozen requests at most.
    """
    with suppress(SourceError, Busy, ValueError):
        address = address.strip().partition("#")[0].replace("http://", "https://", 1)
        _ANY_PUBLIC_HTTPS.require(address)
        if _is_code_host(address):
            return None
        with suppress(SourceError):  # A site that needs JavaScript may still have an llms.txt.
            address = _after_moving_host(address, cache, job)
        return None if _is_code_host(address) else _source_at(address, cache, job)
    return None


def _is_code_host(address: str) -> bool:
    return (urlsplit(address).hostname or "").removeprefix("www.") in _CODE_HOSTS


def _after_moving_host(address: str, cache: PageCache, job: Job) -> str:
    """A redirect within the host is left for the source to follow, because it may lead to a later version one day."""
    final = cache.get(address, _ANY_PUBLIC_HTTPS, job, partial(page_text, address)).url
    if urlsplit(final).netloc == urlsplit(address).netloc:
        return address
    return folder_of(final) if "." in file_name(final) else final


def _source_at(address: str, cache: PageCache, job: Job) -> str | None:
    urls = SiteUrls(SiteSpec.model_validate({"url": address, "public_only": True}), {})
    inputs = Inputs(SiteFiles(urls, cache), job)
    listing = find_listing(urls, inputs, [])
    if listing and is_about_root(urls, *listing):
        return listing[0]
    discovery = LinkDiscovery(urls, inputs)
    first = inputs.load(urls.url)
    found = {page.url for page in (*discovery.pages, *discovery.pages_linked_from(first))}
    return urls.url if len(found) >= _FEWEST_PAGES and ConvertedPage.from_text(first.text).markdown else None
