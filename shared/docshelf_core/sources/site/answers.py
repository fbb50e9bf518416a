"""From a site's answer to the text to keep. A bad answer raises, so that it never replaces a good copy."""

import html
import re
from collections.abc import Callable
from urllib.parse import urlsplit

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.response import Response
from docshelf_core.formats.markdown.front_matter import front_matter_at
from docshelf_core.formats.markdown.prepare import plain_newlines
from docshelf_core.sources.site.place import file_name, is_markdown, is_whole_site

ANSWERED = 200  # the status of an error for an answer that came, and is not what was asked for
NOT_FOUND_TITLE = re.compile(
    r"\W*+(?:(?:error )?404\W*+(?:(?:page )?not found)?|page not found"
    r"|(?:this )?page (?:could not be found|does not exist))"
    r"\W*+(?:(?<=[|·–—-] ).*)?",
    re.IGNORECASE,
)
MAX_LINKS = 50_000
SHORT_PAGE = 2000  # characters; a longer page is about a 404, not one itself
_CURT_WORDS = 8
_APOLOGY = re.compile(r"\b(?:page|sorry|oops|looking for)\b", re.IGNORECASE)
_NAMES_404 = re.compile(r"(?<!\d)404(?!\d)|not.?found", re.IGNORECASE)
_HTML_DOCUMENT = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+|<!--.{0,2000}?-->\s*+){0,5}+<(?:!doctype html|html|head|body|meta|title)\b",
    re.I | re.DOTALL,
)
_HTML_FRAGMENT = re.compile(r"\s*+<(?:div|script|main|article|section|h1|p|link|noscript)\b")
_PREFORMATTED = re.compile(r"<body[^<>]*+>\s*+<pre[^<>]*+>", re.IGNORECASE)
_CODE_SUFFIXES = {"json", "yaml", "yml", "toml", "xml", "py", "js", "ts", "sh", "rs", "go", "graphql", "proto"}


def not_a_page(url: str, why: str) -> SourceError:
    return SourceError(f"Not a documentation page ({why}) for {one_line(url, 300)}", "file", ANSWERED)


def too_many_links(url: str) -> SourceError:
    return SourceError(f"{url} takes the source past {MAX_LINKS:,} links; choose a smaller index", "file")


def listing_text(asked: str, response: Response) -> str:
    """An index or a full text."""
    # A sheer list that is far too long is refused before it is decoded and stored, which takes thrice its size.
    if not is_whole_site(asked) and response.body.count(b"](") > max(MAX_LINKS, 0.9 * response.body.count(b"\n")):
        raise too_many_links(asked)
    text = _text(asked, response)
    if not _is_html(text, response):
        return text
    if unwrapped := _from_pre(text):
        return unwrapped
    from docshelf_core.sources.site.html_page import follow_redirect

    follow_redirect(text, response.url)
    if response.url != asked:
        raise SourceError(f"{asked} is gone: it leads to the web page {one_line(response.url, 300)}", "file", ANSWERED)
    raise not_a_page(asked, "HTML response")


def page_text(asked: str, response: Response, has_real_404s: Callable[[], bool] = lambda: False) -> str:
    """A page's Markdown. HTML is converted, unless a Markdown or text file was asked for."""
    text = _text(asked, response)
    suffix = file_name(asked).rpartition(".")[2].lower()
    if _is_html(text, response):
        from docshelf_core.sources.site.html_page import follow_redirect, main_content

        follow_redirect(text, response.url)
        if is_markdown(asked) or suffix == "txt":
            text = _from_pre(text)
            if not text:
                raise not_a_page(asked, "HTML response")
        else:
            text = main_content(text, asked)
    elif suffix in _CODE_SUFFIXES and "markdown" not in response.content_type and not text.startswith(("# ", "---")):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}{suffix}\n{text.rstrip()}\n{fence}\n"
    if _is_front_page(response.url) and not _is_front_page(asked) and file_name(response.url) == "":
        raise not_a_page(asked, "it leads to the site's front page")
    fields, end = front_matter_at(text)
    heading = re.search(r"^# (.*)", text[end:SHORT_PAGE], re.MULTILINE)
    title = heading[1] if heading else fields.get("title", text[:100])
    if len(text) < SHORT_PAGE and NOT_FOUND_TITLE.fullmatch(title) and not documents_404(asked, title):
        # An error page is curt, or speaks of the page, or is what the site answers for any address.
        explains = len(text[end:].split()) > len(title.split()) + _CURT_WORDS and not _APOLOGY.search(text)
        if not (explains and has_real_404s()):
            raise not_a_page(asked, "it says that the page was not found")
    return text


def documents_404(url: str, title: str) -> bool:
    """Whether the error is the page's subject, by its address. A site's own /404 is its error page."""
    path = urlsplit(url).path
    return bool(_NAMES_404.search(path)) and path.partition(".")[0].strip("/") != "404" and not _APOLOGY.search(title)


def _text(asked: str, response: Response) -> str:
    text = plain_newlines(response.text)
    if not text or text.isspace():
        raise SourceError(f"{one_line(asked, 300)} was published empty", "file")
    if "\0" in text[:2000]:
        raise not_a_page(asked, "not text")
    return text


def _is_html(text: str, response: Response) -> bool:
    """By its content, because sites label Markdown as HTML, and their HTML frame as Markdown."""
    return bool(_HTML_DOCUMENT.match(text) or ("html" in response.content_type and _HTML_FRAGMENT.match(text)))


def _from_pre(text: str) -> str:
    """Some hosts send a text file as a page with nothing but one `<pre>`, and do not always escape it."""
    opening, end = _PREFORMATTED.search(text, 0, 20_000), text.rfind("</pre>")
    inside = text[opening.end() : end] if opening and end >= 0 else ""
    if not re.search(r"^#|\]\(", inside, re.MULTILINE):
        return ""
    return inside if "<" in inside else html.unescape(inside)


def _is_front_page(url: str) -> bool:
    return urlsplit(url).path.partition(".")[0] in {"", "/", "/index"}
