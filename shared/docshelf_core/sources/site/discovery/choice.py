"""Chooses how a site's pages are found: by the file that was named, by the nearest llms.txt, or else by crawling."""

from urllib.parse import urlsplit

from docshelf_core.errors import AccessDenied, OutOfTime, SourceError
from docshelf_core.fetch.cache import Cached
from docshelf_core.sources.problems import summary
from docshelf_core.sources.site.discovery.base import Discovery
from docshelf_core.sources.site.discovery.links import LinkDiscovery
from docshelf_core.sources.site.discovery.llms_txt import IndexDiscovery
from docshelf_core.sources.site.files import is_absent
from docshelf_core.sources.site.index import ListedPage
from docshelf_core.sources.site.inputs import Inputs, attempt
from docshelf_core.sources.site.urls import FULL_TEXT_NAME, INDEX_NAME, SiteUrls, folder_of, folders_above


def discover(urls: SiteUrls, inputs: Inputs) -> Discovery:
    """Raises SourceError if no page can be found."""
    try:
        return _discover(urls, inputs)
    except SourceError as error:
        if error.status == 403 and urls.access.has_secrets:
            raise AccessDenied(str(error), 403) from None
        raise


def no_listing(urls: SiteUrls) -> SourceError:
    return SourceError(f"No {INDEX_NAME} was found for {urls.url}", "file")


def find_listing(urls: SiteUrls, inputs: Inputs, unusable: list[SourceError]) -> tuple[str, Cached] | None:
    """The configured file, or for a site's address the nearest index or full text.

    One that is there but cannot be used, because it is too large or on another host, is added to `unusable`.
    """
    if urls.names_listing:
        return urls.url, inputs.load(urls.url)
    folders = folders_above(urls.root)
    folders += [folders[-1] + "docs/", folders[-1] + ".well-known/"]
    for url in dict.fromkeys(folder + name for folder in folders for name in (INDEX_NAME, FULL_TEXT_NAME)):
        result = attempt(inputs.load, url)
        if isinstance(result, Cached):
            return url, result
        if url != urls.root + INDEX_NAME:  # A check asks for that one again, in case the site gains it.
            inputs.forget([url])
        if not url.startswith(urls.root) and result.status is not None:
            continue  # What lies outside the source's address may be closed to it, or broken.
        if result.kind == "unreachable":
            inputs.stop(result)  # A stored copy may still show which file the site has.
        elif isinstance(result, AccessDenied) or result.status == 401:
            raise result
        elif not is_absent(result):
            unusable.append(result)
    if urls.full_text_url:
        return urls.full_text_url, inputs.load(urls.full_text_url)
    return None


def is_about_root(urls: SiteUrls, url: str, copy: Cached) -> bool:
    """False for a listing from elsewhere on the host that names nothing under the source's address."""
    if url.startswith(urls.root) or url == urls.full_text_url or not url.endswith(INDEX_NAME):
        return True
    below = urls.root.removeprefix(folder_of(url)).rstrip("/")
    return any(path in copy.text for path in (urlsplit(urls.root).path.rstrip("/"), f"({below}"))


def _discover(urls: SiteUrls, inputs: Inputs) -> Discovery:
    if urls.names_document:
        copy = inputs.load(urls.url)
        inputs.enter(urls.url, copy)
        return Discovery(urls.based_at(folder_of(copy.url)), [ListedPage(urls.url, "")])
    unusable: list[SourceError] = []
    listing = find_listing(urls, inputs, unusable)
    if listing and is_about_root(urls, *listing):
        return IndexDiscovery(urls, inputs, *listing)
    known = set(inputs.states)
    try:
        discovery = LinkDiscovery(urls, inputs)
    except (OutOfTime, AccessDenied):
        raise
    except SourceError as error:
        if listing is None:
            raise unusable[0] if unusable else error from None
        inputs.forget(inputs.states.keys() - known - {urls.url})
        return IndexDiscovery(urls, inputs, *listing)
    discovery.missing += summary("index", unusable[:1], f"Crawled, because its {INDEX_NAME} cannot be used")
    return discovery
