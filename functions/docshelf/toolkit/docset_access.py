"""What the DevDocs tools share: finding installed docsets by name."""

import time

from docshelf_core.config.schema import Config
from docshelf_core.errors import NotFound, one_line
from docshelf_core.shelf import Shelf
from docshelf_core.sources.devdocs.installed import REMEMBERED_SECONDS
from docshelf_core.sources.devdocs.source import DocsetSource

FIRST_USE_SECONDS = 600  # a call may have to install what the configuration lists


def serves_docsets(config: Config) -> bool:
    return config.devdocs


def prepare(shelf: Shelf) -> list[str]:
    """Install what the configuration lists. Returns a note on each that failed."""
    shelf.fresh_until = min(shelf.fresh_until, time.time() + REMEMBERED_SECONDS)  # an install changes the answer
    outcomes = shelf.runtime.docsets.install_pending(shelf.job)
    shelf.runtime.builder.request(*(each.source for each in outcomes if each.source))
    failed = [each for each in outcomes if each.state == "failed"]
    shelf.complete &= not failed
    return [
        f"{one_line(each.name)}, listed in docshelf.toml, could not be installed: {each.problem}" for each in failed
    ]


def one_docset(shelf: Shelf, name: str) -> DocsetSource:
    problems = prepare(shelf)
    if source := shelf.runtime.docsets.find(name):
        return source
    refusal = f'Docset "{one_line(name)}" is not installed. Installed: {installed_slugs(shelf)}. Use install_docset.'
    raise NotFound(" ".join([refusal, *problems]))


def installed_slugs(shelf: Shelf) -> str:
    return ", ".join(source.id for source in shelf.runtime.docsets.sources()) or "(none)"


def cache_place(shelf: Shelf) -> str:
    is_shared = shelf.runtime.stores.remote or shelf.job.public
    return "the shared cache" if is_shared else str(shelf.runtime.settings.cache_dir)
