"""Asking a site whether the files that a pack was made from still hold."""

from collections.abc import Mapping

from docshelf_core.errors import AccessDenied, SourceError
from docshelf_core.sources.base import ABSENT, UNREACHED, Check
from docshelf_core.sources.site.decoding import ANSWERED
from docshelf_core.sources.site.discovery import robots, sitemap
from docshelf_core.sources.site.inputs import UNCONFIRMED, Inputs, attempt
from docshelf_core.sources.site.urls import SiteUrls


def check_inputs(before: Mapping[str, str], urls: SiteUrls, inputs: Inputs) -> Check:
    """The entrance goes first, as in a build. If it or another listing has changed, the pages need not be asked."""
    entrance = urls.routes["entrance"]
    listings = [url for url in before if url != entrance and not inputs.files.is_page(url)]
    pages = [url for url in before if url != entrance and inputs.files.is_page(url)]

    first = attempt(inputs.load, entrance)
    if isinstance(first, AccessDenied):
        raise first
    if isinstance(first, SourceError):
        return Check(False, inputs.checked_at, str(first))
    if first.stale:
        if first.stale.status == ANSWERED:
            # The other listings may have shrunk too, and the time for which that must last has to start now.
            inputs.each([url for url in listings if _was_loaded(before[url])], inputs.load, "Checking for changes")
        return Check(False, first.checked_at, str(first.stale))
    inputs.enter(entrance, first)
    if first.digest != before[entrance]:
        return Check(True, inputs.checked_at)

    failure = ""
    for batch in (listings, pages):
        for url, result in inputs.each(batch, inputs.load, "Checking for changes").items():
            if _has_changed(before[url], inputs.states[url], in_outage=bool(inputs.stopped or inputs.stale)):
                return Check(True, inputs.checked_at, inputs.stale)
            if isinstance(result, SourceError):
                if _was_loaded(before[url]):
                    failure = failure or str(result)
            elif robots.is_robots_file(url):
                inputs.delay = robots.Robots(result.text).delay
            elif sitemap.is_sitemap(url):
                inputs.listed_dates |= sitemap.settled_dates(result.text, urls)
    if inputs.stopped and inputs.unconfirmed:
        failure = str(inputs.stopped)
    return Check(False, inputs.checked_at, inputs.stale or failure)


def _has_changed(before: str, now: str, *, in_outage: bool) -> bool:
    """In an outage, a page that has only become stale, or is no longer so, is not worth a new pack."""
    if in_outage:
        before, now = before.removesuffix(UNCONFIRMED), now.removesuffix(UNCONFIRMED)
    return now not in {before, UNREACHED}


def _was_loaded(state: str) -> bool:
    return state not in {ABSENT, UNREACHED}
