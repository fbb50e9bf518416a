"""Each parser that docshelf has of its own, as a function of one text, with the tokens that mean something to it."""

import re
import tempfile
import zlib
from collections.abc import Callable
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

from benchmarks.faults import samples, tokens
from docshelf.web.rendering import rendered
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
from docshelf_core.job import Job
from docshelf_core.packs.chunking import MOST_CHUNK_CHARS, chunks_of
from docshelf_core.packs.page_kinds import is_link_list
from docshelf_core.packs.terms import Vocabulary, units, without_markup
from docshelf_core.project import jsonc
from docshelf_core.project.manifests.base import Project
from docshelf_core.project.manifests.survey import uses_of
from docshelf_core.search.cutting import Narrower
from docshelf_core.search.long_queries import bounded, split_query
from docshelf_core.search.pieces import marked, parts_of
from docshelf_core.search.routing import route
from docshelf_core.sources.base import Page, PageInfo
from docshelf_core.sources.file_tree.tree import FileTree
from docshelf_core.sources.git.address import parse_address
from docshelf_core.sources.git.remote import RemoteRepository
from docshelf_core.sources.packages.api_pages import ApiPages
from docshelf_core.sources.packages.downloads import newest
from docshelf_core.sources.packages.ecosystem import InstalledPackage, PackageIndex, Release
from docshelf_core.sources.packages.npm.ecosystem import Npm
from docshelf_core.sources.packages.npm.registry import best_in_range
from docshelf_core.sources.packages.npm.typescript import jsdoc
from docshelf_core.sources.packages.pypi import docstrings
from docshelf_core.sources.packages.pypi.ecosystem import PyPI
from docshelf_core.sources.site.decoding import listing_text, page_text
from docshelf_core.sources.site.discovery.inventory import inventory_text, symbols_in
from docshelf_core.sources.site.discovery.robots import Robots
from docshelf_core.sources.site.discovery.sitemap import settled_dates, sitemap_text
from docshelf_core.sources.site.fulltext.split import split
from docshelf_core.sources.site.index import link_share, parse_index
from docshelf_core.sources.site.spec import SiteSpec
from docshelf_core.sources.site.urls import SiteUrls
from docshelf_core.versions import nearest_versions, parse_version
from tests.harness import write_folder

_MANIFEST_FILES = """
    pyproject.toml requirements.txt setup.cfg Pipfile Pipfile.lock uv.lock poetry.lock .python-version .tool-versions
    .nvmrc package.json package-lock.json yarn.lock pnpm-lock.yaml bun.lock Cargo.toml Cargo.lock go.mod
"""
_WHOLE_MANIFESTS = {
    "package.json": '{"dependencies": {"a": "^1"}}',
    "requirements.txt": "a>=1",
    "Cargo.toml": '[dependencies]\na = "1"',
}
_SETTINGS_FILES = ".npmrc .yarnrc.yml bunfig.toml uv.toml pyproject.toml requirements.txt Pipfile"
_NEIGHBOURS = {"part.md": "# Part\n", "part.rst": "A part.\n", "code.py": "# ANCHOR: a\ndef f():\n    pass\n"}
_SITE = "https://a.example/"
_PAGE = PageInfo("https://a.example/changelog", "/changelog.md", "Changelog")


class Parser(NamedTuple):
    parse: Callable[[str], object]
    tokens: list[str]
    starts: tuple[str, ...] = ("",)  # that lead into its deeper parts


def _first_lines(names):
    return tuple(f"{name}\n" for name in names.split())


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
    assert all(0 < len(chunk.text) <= MOST_CHUNK_CHARS for chunk in chunks)
    is_link_list(Page(_PAGE, document))
    if not chunks:
        return ""
    read = chunks.__getitem__
    return marked(parts_of(read, Narrower(read, len(chunks) // 2, {}).pieces(200)))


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


def _full_text(text):
    return [split(plain_newlines(text), titles) for titles in ([], ["Start", "A"])]


def _web_page(text):
    for decode in (page_text, listing_text):
        with suppress(DocshelfError, Moved):
            decode(_SITE + "b", Response(_SITE + "b", text.encode(), "text/html"))


def _docset_page(text):
    with suppress(DocshelfError):
        is_link_index(text)
        document = convert_page("a/b", text, {"a": "word", "t": "word()", "n1": "word"}).document
        assert all(0 <= start <= end <= len(document.text) for start, end in document.targets.values())


@contextmanager
def _folder_of(files):
    with tempfile.TemporaryDirectory() as folder:
        yield write_folder(files, folder)


def _project_with(text):
    """The first line says which file the rest is."""
    name, _, content = text.partition("\n")
    return _folder_of(_WHOLE_MANIFESTS | {name: content})


def _manifests(text):
    with _project_with(text) as project:
        uses_of(Project(project))
        for ecosystem in (PyPI(), Npm()):
            ecosystem.direct_dependencies(project)
            ecosystem.locked(project, "a")


def _index_settings(text):
    with _project_with(text) as project, suppress(DocshelfError):
        for ecosystem in (PyPI(), Npm()):
            ecosystem.found_indexes(project)


def _file_among_others(name):
    def parse(text):
        with _folder_of(_NEIGHBOURS | {name: text}) as folder:
            tree = FileTree(folder, "file://docs/")
            listing = tree.listing()
            with suppress(DocshelfError):
                for file in listing.files:
                    if file.path == name:
                        tree.read(file, tree.directory(listing))

    return parse


def _json_parser(parse, sample):
    return Parser(lambda text: parse(samples.altered(sample, text)), tokens.MARKDOWN, samples.alterations(sample))


def _read_package(ecosystem, files, metadata_folder=""):
    with _folder_of(files) as folder, suppress(DocshelfError):
        contents = ecosystem.read_installed(InstalledPackage("kit", "1", folder / metadata_folder), None, _job())
        return list(ApiPages(contents.exports, contents.language, "kit://kit@1/").pages())


def _python_api(text):
    files = {"kit/__init__.py": text, "kit/other.py": "from kit import *\nclass A: ..."}
    files |= {"kit-1.dist-info/METADATA": "Name: kit\nVersion: 1\n", "kit-1.dist-info/RECORD": ",,\n".join(files)}
    return _read_package(PyPI(), files, "kit-1.dist-info")


def _npm_api(suffix):
    others = {"package.json": "{}", f"other{suffix}": 'export * from "."; export class A {}'}
    return lambda text: _read_package(Npm(), others | {f"index{suffix}": text})


def _npm_manifest(text):
    return _read_package(Npm(), {"package.json": text, "lib/a.d.ts": "export class A {}"})


class _Answering:
    """Stands for whatever fetches, and answers every request with one text."""

    def __init__(self, text, content_type):
        self._response = Response(_SITE, text.encode(), content_type)

    def get(self, *_, **__):
        return self._response


def _releases(ecosystem):
    def parse(text):
        with suppress(DocshelfError):
            index = _Answering(text, "application/vnd.pypi.simple.v1+json")
            newest(ecosystem.releases("kit", PackageIndex(_SITE), index))

    return parse


def _versions(text):
    versions = [parse_version(each, semantic=semantic) for each in (text, "1.2.3") for semantic in (False, True)]
    nearest_versions(versions[-1], filter(None, versions))
    best_in_range(text, [Release("kit", versions[-1], None)])


def _git_lines(text):
    server = _Answering(text, "application/x-git-upload-pack-advertisement")
    server.post = lambda url, access, job, body, into, *_: into.write(text.encode())
    with suppress(DocshelfError):
        RemoteRepository(parse_address(f"git+{_SITE}a"), None, server).resolve(_job())


def _git_address(text):
    with suppress(ValueError):
        parse_address(text)


def _sitemap(text):
    for body in (text, f"<urlset><url><loc>{_SITE}{text}</loc><lastmod>{text}</lastmod></url></urlset>"):
        with suppress(DocshelfError):
            settled_dates(sitemap_text(Response(_SITE, body.encode())), _site_urls())


def _inventory(text):
    body = b"# Sphinx inventory version 2\n\n\n\n" + zlib.compress(text.encode())
    with suppress(DocshelfError):
        list(symbols_in(inventory_text(Response(_SITE, body)), f"{_SITE}objects.inv", _site_urls()))


def _site_urls():
    return SiteUrls(SiteSpec(url=_SITE), {})


def _job():
    return Job.lasting(600, 0)


def _jsonc(text):
    with suppress(ValueError, RecursionError):
        jsonc.loads(text)


PARSERS = {
    "index": Parser(lambda text: (link_share(text), parse_index(text)), tokens.MARKDOWN, ("", "- ")),
    "full text": Parser(_full_text, tokens.MARKDOWN),
    "front matter": Parser(front_matter_at, tokens.MARKDOWN, ("---\n", "---\ntitle: ", "+++\n")),
    "dates": Parser(lambda text: page_date({"date": text}, Document(text)), tokens.MARKDOWN, ("", "Last updated ")),
    "prepare": Parser(_prepared, tokens.MARKDOWN, ("", "# ")),
    "code blocks": Parser(lambda text: code_blocks(plain_newlines(text)), tokens.MARKDOWN),
    "terms": Parser(lambda text: (Vocabulary().terms(text), units(text), without_markup(text)), tokens.MARKDOWN),
    "chunks and blocks": Parser(_chunked, tokens.MARKDOWN, ("", "```\n")),
    "routing": Parser(lambda text: route(bounded(text), _default_sources(), []), tokens.QUERY),
    "long queries": Parser(lambda text: split_query(bounded(text)), tokens.QUERY),
    "history diffs": Parser(_compared, tokens.MARKDOWN),
    "history releases": Parser(lambda text: releases(_OnePage(text)), tokens.MARKDOWN, ("", "## ")),
    "web page": Parser(_web_page, tokens.HTML, ("<html>",)),
    "docset page": Parser(_docset_page, tokens.HTML),
    "manifests and locks": Parser(_manifests, tokens.SETTINGS, _first_lines(_MANIFEST_FILES)),
    "index settings": Parser(_index_settings, tokens.SETTINGS, _first_lines(_SETTINGS_FILES)),
    "jsonc": Parser(_jsonc, tokens.MANIFEST, ("", "{")),
    "wrappers": Parser(_prepared, tokens.WRAPPERS),
    "myst": Parser(_file_among_others("page.md"), tokens.MYST),
    "includes": Parser(_file_among_others("page.md"), tokens.INCLUDES),
    "rst": Parser(_file_among_others("page.rst"), tokens.RST),
    "notebook": _json_parser(_file_among_others("page.ipynb"), samples.NOTEBOOK),
    "openapi": _json_parser(_file_among_others("api.json"), samples.OPENAPI),
    "swagger": _json_parser(_file_among_others("api.json"), samples.SWAGGER),
    "openapi yaml": Parser(_file_among_others("api.yaml"), tokens.SETTINGS, ("openapi: 3.0.0\npaths:\n  /a: ",)),
    "sitemap": Parser(_sitemap, tokens.SITEMAP, ("", "<urlset>")),
    "inventory": Parser(_inventory, tokens.INVENTORY),
    "robots": Parser(lambda text: Robots(text).allows(_SITE + "a" * 200), tokens.ROBOTS, ("User-agent: *\nAllow: /",)),
    "python api": Parser(_python_api, tokens.PYTHON, ("", "class A:\n    a = ", "def f(a: ")),
    "typescript api": Parser(_npm_api(".d.ts"), tokens.TYPESCRIPT, ("", "export interface A { ", "export const a: ")),
    "javascript api": Parser(_npm_api(".js"), tokens.TYPESCRIPT, ("", "module.exports = ")),
    "package.json": _json_parser(_npm_manifest, samples.NPM_MANIFEST),
    "docstring": Parser(docstrings.to_markdown, tokens.DOCSTRING, ("", "A.\n\nArgs:\n    ")),
    "jsdoc": Parser(jsdoc.to_markdown, tokens.JSDOC, ("/** ", "/** @param ")),
    "imports": Parser(lambda text: [each.imported_names(text, "kit") for each in (PyPI(), Npm())], tokens.QUERY),
    "pypi releases": _json_parser(_releases(PyPI()), samples.PYPI_RELEASES),
    "npm releases": _json_parser(_releases(Npm()), samples.NPM_RELEASES),
    "versions": Parser(_versions, tokens.VERSIONS),
    "git lines": Parser(_git_lines, tokens.GIT, ("", "000eversion 2\n")),
    "git address": Parser(_git_address, tokens.ADDRESSES, ("git+https://a.example/", "")),
    "renderer": Parser(lambda text: rendered(text, {"file"}), [*tokens.MARKDOWN, "<i>", "</i>", "[^a]", "<li>"]),
}
