"""From a site's answer to the text to keep. A bad answer raises, so that it never replaces a good copy."""

import html
import re
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from docshelf_core.errors import SourceError, one_line
from docshelf_core.fetch.access import is_sign_in, origin_of
from docshelf_core.fetch.response import Moved, Response
from docshelf_core.formats.base import Surroundings, UnreadableFile
from docshelf_core.formats.markdown.fences import fenced
from docshelf_core.formats.markdown.front_matter import front_matter_at
from docshelf_core.formats.markdown.prepare import plain_newlines
from docshelf_core.formats.table import format_of
from docshelf_core.sources.site.converted import ConvertedPage
from docshelf_core.sources.site.urls import file_name, inner_address, is_document, is_full_text, is_markdown

if TYPE_CHECKING:
    from docshelf_core.formats.html.web_page import WebPage

ANSWERED = 200  # The status of an error for an answer that came, and is not what was asked for.
NOT_FOUND_TITLE = re.compile(
    r"\W*+(?:(?:error )?404\W*+(?:(?:page )?not found)?|page not found"
    r"|(?:this )?page (?:could not be found|does not exist))"
    r"\W*+(?:(?<=[|·–—-] ).*)?",
    re.IGNORECASE,
)
MAX_LINKS = 50_000
SHORT_PAGE = 2000  # Characters. A longer page is about a 404, and is not one itself.
_FORM_PAGE = 600  # Characters. A page with a password field and more text than this is about such forms.
_BARE_PAGE = 80
_CURT_WORDS = 8
_APOLOGY = re.compile(r"\b(?:page|sorry|oops|looking for)\b", re.IGNORECASE)
_NAMES_404 = re.compile(r"(?<!\d)404(?!\d)|not.?found", re.IGNORECASE)
_HTML_DOCUMENT = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+|<!--.{0,2000}?-->\s*+){0,5}+<(?:!doctype html|html|head|body|meta|title)\b",
    re.I | re.DOTALL,
)
_HTML_FRAGMENT = re.compile(r"\s*+<(?:div|script|main|article|section|h1|p|link|noscript|nav|a|ul|form)\b")
_PASSWORD_FIELD = re.compile(r"""<input\s[^<>]{0,500}?type=["']?password""", re.IGNORECASE)
_SIGN_IN_TITLE = re.compile(r"(?:sign|log).?(?:in|on)\b", re.IGNORECASE)
_PREFORMATTED = re.compile(r"<body[^<>]*+>\s*+<pre[^<>]*+>", re.IGNORECASE)
_JSON_OBJECT = re.compile(r'\s*+\{\s*+(?:"[^"\n]*+"\s*+:|\})')
_CODE_SUFFIXES = {"json", "yaml", "yml", "toml", "xml", "py", "js", "ts", "sh", "rs", "go", "graphql", "proto"}
_SUFFIX_OF_TYPE = {"json": ".json", "yaml": ".yaml", "pdf": ".pdf"}


class SignInPage(SourceError):
    """The site asks the reader to sign in."""

    def __init__(self, url: str) -> None:
        super().__init__(f"{one_line(url, 300)} leads to a sign-in page; see `headers_from_env`", "file", ANSWERED)


class EmptyPage(SourceError):
    """A web page has no content of its own."""

    def __init__(self, url: str) -> None:
        message = f"Not a documentation page (an empty HTML shell, which may need JavaScript) for {one_line(url, 300)}"
        super().__init__(message, "file", ANSWERED)


def not_a_page(url: str, why: str) -> SourceError:
    return SourceError(f"Not a documentation page ({why}) for {one_line(url, 300)}", "file", ANSWERED)


def too_many_links(url: str) -> SourceError:
    return SourceError(f"{url} takes the source past {MAX_LINKS:,} links; choose a smaller index", "file")


def listing_text(asked: str, response: Response) -> str:
    """The text of an index or a full text."""
    # A list of far too many links is refused before it is decoded and stored, which takes three times its size.
    if not is_full_text(asked) and response.body.count(b"](") > max(MAX_LINKS, 0.9 * response.body.count(b"\n")):
        raise too_many_links(asked)
    text = _text(asked, response)
    if not _is_html(text, response):
        _refuse_json(asked, text)
        return text
    unwrapped = _from_pre(text)
    if unwrapped:
        return unwrapped
    _web_page(asked, response)
    if response.url != asked:
        raise SourceError(f"{asked} is gone: it leads to the web page {one_line(response.url, 300)}", "file", ANSWERED)
    raise not_a_page(asked, "HTML response")


def page_text(asked: str, response: Response, has_real_404s: Callable[[], bool] = lambda: False) -> str:
    """A page, as `ConvertedPage.from_text` reads it. HTML is refused where a Markdown or text file was asked for."""
    document = _document(asked, response)
    if document:
        return document.to_text()
    if _is_front_page(response.url) and not _is_front_page(asked) and file_name(response.url) == "":
        raise not_a_page(asked, "it leads to the site's front page")
    text = _text(asked, response)
    suffix = file_name(asked).rpartition(".")[2].lower()
    if _is_html(text, response):
        page = _web_page(asked, response)
        if not (is_markdown(asked) or is_document(asked) or suffix == "txt"):
            return _main_content(asked, response, page).to_text()
        text = _from_pre(text)
        if not text:
            raise not_a_page(asked, "HTML response")
    elif suffix in _CODE_SUFFIXES and "markdown" not in response.content_type and not text.startswith(("# ", "---")):
        return fenced(text, suffix)
    was_sent_away = is_sign_in(response.url) and not is_sign_in(asked)
    if was_sent_away and len(text) < _FORM_PAGE and "```" not in text:
        raise SignInPage(asked)
    _refuse_json(asked, text)
    _refuse_not_found(asked, text, has_real_404s)
    return text


def title_of(markdown: str) -> str:
    """The first H1 near the top, or else the title in the front matter. Empty if there is neither."""
    fields, end = front_matter_at(markdown)
    heading = re.search(r"^# (.*)", markdown[end : end + SHORT_PAGE], re.MULTILINE)
    return heading[1] if heading else fields.get("title", "")


class _InOneFile(Surroundings):
    def __init__(self, url: str) -> None:
        self._url = url

    def subpage_address(self, name: str) -> str:
        return inner_address(self._url, name)


def _document(asked: str, response: Response) -> ConvertedPage | None:
    """A file in another format than Markdown or HTML, by its name or else by its declared type."""
    name = file_name(asked)
    if not is_document(name):
        name += next((suffix for word, suffix in _SUFFIX_OF_TYPE.items() if word in response.content_type), "")
    found = format_of(name, response.body)
    if found is None or found.name in {"Markdown", "HTML"}:
        return None
    if _HTML_DOCUMENT.match(response.body[:4000].decode(errors="replace")):
        return None
    try:
        is_recoded = response.charset and response.content_type.startswith("text/") and found.name != "PDF"
        conversion = found.convert(response.text.encode() if is_recoded else response.body, _InOneFile(response.url))
    except UnreadableFile as error:
        raise SourceError(f"{one_line(asked, 300)} {error}", "file", ANSWERED) from None
    if conversion is None:
        return None
    return ConvertedPage(conversion.markdown, subpages=conversion.subpages, names=conversion.names)


def _web_page(asked: str, response: Response) -> "WebPage":
    """Raises Moved for a page that only sends the browser elsewhere, and SignInPage."""
    from docshelf_core.formats.html.web_page import read_web_page

    page = read_web_page(response.text if response.charset else response.body, response.url)
    if page.redirect:
        raise Moved(page.redirect)
    was_sent_away = is_sign_in(response.url) and not is_sign_in(asked) and page.text_length < SHORT_PAGE
    if was_sent_away or (_may_be_a_form(page) and _PASSWORD_FIELD.search(response.text)):
        raise SignInPage(asked)
    return page


def _may_be_a_form(page: "WebPage") -> bool:
    """A site may have a password field around every page, so it counts only on one that says little else."""
    is_titled_so = any(map(_SIGN_IN_TITLE.search, page.titles[:1])) and "```" not in page.markdown
    return page.text_length < (_FORM_PAGE if is_titled_so else _BARE_PAGE)


def _main_content(asked: str, response: Response, page: "WebPage") -> ConvertedPage:
    for title in page.titles if page.text_length < SHORT_PAGE else ():
        says_not_found = NOT_FOUND_TITLE.fullmatch(title[:200]) or title.lower() == "not found"
        if says_not_found and not _is_about_404(asked, title):
            raise not_a_page(asked, "it says that the page was not found")
    site = urlsplit(origin_of(response.url)).netloc.removeprefix("www.")
    links = [link for link in page.links if site in link[: len(site) + len("https://www.")].lower()]
    if not page.markdown and not links:
        raise EmptyPage(asked)
    return ConvertedPage(page.markdown, links)


def _refuse_json(asked: str, text: str) -> None:
    if _JSON_OBJECT.match(text) and text.rstrip().endswith("}"):
        raise not_a_page(asked, f"it answered {one_line(text, 60)}")


def _refuse_not_found(asked: str, text: str, has_real_404s: Callable[[], bool]) -> None:
    title = title_of(text) or text[:100]
    if len(text) >= SHORT_PAGE or not NOT_FOUND_TITLE.fullmatch(title) or _is_about_404(asked, title):
        return
    # An error page is curt, or speaks of the page, or is what the site answers for any address.
    body = text[front_matter_at(text)[1] :]
    explains = len(body.split()) > len(title.split()) + _CURT_WORDS and not _APOLOGY.search(text)
    if not (explains and has_real_404s()):
        raise not_a_page(asked, "it says that the page was not found")


def _is_about_404(url: str, title: str) -> bool:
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
    """It goes by the content, because sites label Markdown as HTML, and their HTML frame as Markdown."""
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
