"""Each parser that docshelf has of its own, as a function of one text, with the tokens that mean something to it."""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from docshelf_core.config.loading import load_config
from docshelf_core.errors import DocshelfError
from docshelf_core.fetch.response import Moved, Response
from docshelf_core.formats.html.convert import convert_page, is_link_index
from docshelf_core.formats.markdown.article import read_file
from docshelf_core.formats.markdown.code_blocks import code_blocks
from docshelf_core.formats.markdown.dates import differ_only_in_date_notes, page_date
from docshelf_core.formats.markdown.document import Document
from docshelf_core.formats.markdown.front_matter import front_matter_at
from docshelf_core.formats.markdown.prepare import plain_newlines, prepare
from docshelf_core.history.diffs import difference
from docshelf_core.history.releases import releases
from docshelf_core.packs.chunks import chunks_of
from docshelf_core.packs.page_kinds import is_link_list
from docshelf_core.packs.terms import Vocabulary, units, without_markup
from docshelf_core.project import jsonc
from docshelf_core.project.manifests.base import Project
from docshelf_core.project.manifests.survey import uses_of
from docshelf_core.search.blocks import blocks_of, grouped
from docshelf_core.search.long_queries import bounded, split_query
from docshelf_core.search.routing import route
from docshelf_core.sources.base import Page, PageInfo
from docshelf_core.sources.site.decoding import listing_text, page_text
from docshelf_core.sources.site.fulltext.split import split
from docshelf_core.sources.site.index import link_share, parse_index


def _tokens(text):
    return [token.replace("␣", " ").replace("↵", "\n") for token in text.split()]


_PLAIN = [*"\n\t\r \"'\\/.,:;=-_*#()[]{}<>|@&!?~^`aA1é漢\0\u2028\u0130²٣", "\n\n", "    ", "word ", "9" * 30]
_MARKDOWN = _PLAIN + _tokens("""
    ↵#␣ ↵##␣ ↵###␣A↵ ↵#␣Start↵ ↵##␣1.2.3↵ ↵```↵ ↵```js↵ ↵~~~ `` ↵---↵ ↵===↵ ↵+++↵ ↵-␣ ↵1.␣ ↵>␣ >␣ -␣ ↵| |␣---␣ ** ![
    ]( ](/a.md) ↵-␣[Start](/a.md) [a]:␣ http:// https://a.example/b {#id} <!-- --> {/* */} <div> </div> <Tabs> </Tabs>
    <a␣ <a␣href=" <a␣id="x"> <TabItem␣label="A"> </TabItem> <script> <span␣hidden> /> ↵:::note↵ ↵:::↵ ↵import␣
    ↵export␣const␣ {% %} &amp; &#x110000; ↵title:␣ ↵url:␣ ↵date:␣ ↵Source:␣https://a.example/b↵ ↵URL:␣ <page> </page>
    <doc␣title="A"> </doc> Last␣updated␣ 2024-02-30 March␣5,␣2024 12:30 v1.2 Changelog Migrate␣to␣ getURLName
    snake_case
""")
_HTML = _PLAIN + _tokens("""
    <div> </div> <div␣id=a> <p> </p> <span> </span> <b> </b> <em> <em>* <a␣href="b#c"> <a␣name=n> </a> <h1> </h1>
    <h2␣id=x> </h2> <dl> </dl> <dt␣id=t> <dd> <ul> </ul> <ol␣start=9999999999> <li> <table> </table> <tr> <td> <th>
    <td␣colspan=1000␣rowspan=1000> <pre> </pre> <code> </code> <br> <hr> <img␣src=a> <blockquote> <details> <summary>
    <section␣id=s> <svg> <script> </script> <!-- --> &lt;a ``` <nav> <main> <article> <header> <template>
    <div␣class=note> <pre␣class=code-header> <span␣class=rightside> <div␣class=_attribution> <i␣id=§> <h3␣id=§>
    <dt␣id=§> <div␣id=§> <b␣class=§> <meta␣http-equiv=refresh␣content="0;url=/a"> <frameset> <select> <sup>
""")
_MANIFEST = _PLAIN + _tokens("""
    ↵[project]↵ ↵[dependencies]↵ ↵[[package]]↵ ↵[tool.poetry.dependencies]↵ ↵[options]↵ ↵name␣=␣ ↵version␣=␣
    ↵dependencies␣=␣ ↵install_requires␣=␣ ↵package␣=␣ "a" "1.2" ["a>=1"] [1] {} [] null true "dependencies":
    "packages": "version": "engines": "node_modules/a": {"a":␣"^1"} /* */ // ↵require␣( ↵go␣1.22 a␣v1.2.3 ↵-r␣ == >=
    ↵␣␣version␣ a@^1: ↵␣␣/a@1.2: ↵python␣3.12 \\↵
""")
_MANIFEST_FILES = """
    pyproject.toml requirements.txt setup.cfg Pipfile Pipfile.lock uv.lock poetry.lock .python-version .tool-versions
    .nvmrc package.json package-lock.json yarn.lock pnpm-lock.yaml bun.lock Cargo.toml Cargo.lock go.mod
"""
_WHOLE_MANIFESTS = {
    "package.json": '{"dependencies": {"a": "^1"}}',
    "requirements.txt": "a>=1",
    "Cargo.toml": '[dependencies]\na = "1"',
}
_PAGE = PageInfo("https://a.example/changelog", "/changelog.md", "Changelog")


class Parser(NamedTuple):
    parse: Callable[[str], object]
    tokens: list[str]
    starts: tuple[str, ...] = ("",)  # that lead into its deeper parts


def numbered(text):
    """Each § becomes a number of its own, because parsers pass over an id that they have seen."""
    numbers = iter(range(len(text)))
    return re.sub("§", lambda _: f"n{next(numbers)}", text)


def _prepared(text):
    document = read_file(text, str).document
    assert all(0 <= heading.start < len(document.text) for heading in document.headings)
    assert len({heading.anchor for heading in document.headings}) == len(document.headings)


def _chunked(text):
    document = prepare(text)
    chunks = list(chunks_of(document))
    assert "".join(chunk.text for chunk in chunks) == document.text
    is_link_list(Page(_PAGE, document))
    return [grouped(blocks_of(chunk.text)) for chunk in chunks]


class _OnePage:
    def __init__(self, text):
        self.pages, self.document, self.find = [_PAGE], lambda _: prepare(text), lambda _: None


def _compared(text):
    other = text[: len(text) // 2].replace("1", "2") + "\nx\n" + text[len(text) // 2 :][::-1]
    return difference(prepare(text), prepare(other)), differ_only_in_date_notes(text, text.replace("1", "2"))


class _Configured:
    def __init__(self, spec):
        self.id, self.configuration = spec.id, spec


@cache
def _default_sources():
    return list(map(_Configured, load_config(None, ()).sources))


def _answer(decode, text):
    with suppress(DocshelfError, Moved):
        decode("https://a.example/b", Response("https://a.example/b", text.encode(), "text/html"))


def _docset_page(text):
    with suppress(DocshelfError):
        is_link_index(text)
        document = convert_page("a/b", text, {"a": "word", "t": "word()", "n1": "word"}).document
        assert all(0 <= start <= end <= len(document.text) for start, end in document.targets.values())


def _manifests(text):
    """The first line says which file the rest is."""
    name, _, content = text.partition("\n")
    with tempfile.TemporaryDirectory() as folder:
        for file, written in (_WHOLE_MANIFESTS | {name: content}).items():
            Path(folder, file).write_text(written, encoding="utf-8")
        uses_of(Project(Path(folder)))


def _jsonc(text):
    with suppress(ValueError, RecursionError):
        jsonc.loads(text)


PARSERS = {
    "index": Parser(lambda text: (link_share(text), parse_index(text)), _MARKDOWN, ("", "- ")),
    "full text": Parser(lambda text: [split(plain_newlines(text), each) for each in ([], ["Start", "A"])], _MARKDOWN),
    "front matter": Parser(front_matter_at, _MARKDOWN, ("---\n", "---\ntitle: ", "+++\n")),
    "dates": Parser(lambda text: page_date({"date": text}, Document(text)), _MARKDOWN, ("", "Last updated ")),
    "prepare": Parser(_prepared, _MARKDOWN, ("", "# ")),
    "code blocks": Parser(lambda text: code_blocks(plain_newlines(text)), _MARKDOWN),
    "terms": Parser(lambda text: (Vocabulary().terms(text), units(text), without_markup(text)), _MARKDOWN),
    "chunks and blocks": Parser(_chunked, _MARKDOWN, ("", "```\n")),
    "routing": Parser(lambda text: route(bounded(text), _default_sources(), []), [*_PLAIN, "rest ", "ios ", "api "]),
    "long queries": Parser(lambda text: split_query(bounded(text)), [*_PLAIN, "Error: ", "at a/b", "? "]),
    "history diffs": Parser(_compared, _MARKDOWN),
    "history releases": Parser(lambda text: releases(_OnePage(text)), _MARKDOWN, ("", "## ")),
    "web page": Parser(lambda text: [_answer(each, text) for each in (page_text, listing_text)], _HTML, ("<html>",)),
    "docset page": Parser(_docset_page, _HTML),
    "manifests": Parser(_manifests, _MANIFEST, tuple(f"{name}\n" for name in _MANIFEST_FILES.split())),
    "jsonc": Parser(_jsonc, _MANIFEST, ("", "{")),
}
