"""A site's robots.txt, which binds the crawl of a site that has no llms.txt."""

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.response import Response

AGENT = "docshelf"
LONGEST_DELAY_SECONDS = 30
_MAX_CHARACTERS = 500 * 1024  # RFC 9309 lets a crawler ignore what follows.


def robots_url(url: str) -> str:
    return "/".join(url.split("/", 3)[:3]) + "/robots.txt"


def is_robots_file(url: str) -> bool:
    return url.endswith("/robots.txt") and url == robots_url(url)


def robots_text(response: Response) -> str:
    """Some sites answer any address with a web page, which holds no rules and may differ each time."""
    return "\n" if response.text.lstrip().startswith("<") else response.text[:_MAX_CHARACTERS] + "\n"


def disallowed(url: str) -> SourceError:
    return SourceError(f"The site's robots.txt does not allow {AGENT} to fetch {one_line(url, 300)}", "file")


class Robots:
    """The rules that a robots.txt has for docshelf."""

    def __init__(self, text: str) -> None:
        from protego import Protego

        self._rules = Protego.parse(text)
        self.sitemaps = list(self._rules.sitemaps)
        asked = self._rules.crawl_delay(AGENT) or 0
        self.delay = min(asked, LONGEST_DELAY_SECONDS) if asked > 0 else 0

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, AGENT)
