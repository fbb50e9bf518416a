"""A whole kind of source: a dictionary of tides, written in docshelf.toml itself."""

import time
from typing import ClassVar

from docshelf_core.digests import digest
from docshelf_core.formats.markdown.prepare import prepare
from docshelf_core.sources.base import Page, PageInfo, Snapshot, Source, Symbol
from docshelf_core.sources.spec import ConfiguredSpec, Reach


class ToySpec(ConfiguredSpec):
    kind: ClassVar[str] = "toy"
    terms: dict[str, str]

    def reach(self):
        return Reach()

    def open(self, context):
        return ToySource(self)


class ToySource(Source):
    def __init__(self, spec):
        self.spec, self.id, self.name = spec, spec.id, spec.id
        self.key = self.root = f"toy://{spec.id}/"

    def fingerprint(self):
        return digest(self.spec.terms)

    def collect(self, job):
        terms = self.spec.terms
        pages = [Page(PageInfo(self.root + term, term, term), prepare(terms[term], title=term)) for term in terms]
        symbols = [Symbol(term, self.root + term, kind="term") for term in terms]
        return Snapshot({self.key: self.fingerprint()}, pages, time.time(), symbols=symbols)

    def locate(self, reference, routes):
        return [self.root + reference.removeprefix(self.root)]
