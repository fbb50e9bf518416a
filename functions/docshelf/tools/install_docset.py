"""install_docset: download a docset, or update it."""

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.declaration import Result, Tool
from docshelf.toolkit.named_pages import serves_docsets
from docshelf_core.shelf import Shelf
from docshelf_core.sources.devdocs.manager import InstallOutcome


class InstallDocset(Arguments):
    """The arguments of `install_docset`."""

    slug: str = Field(min_length=1, max_length=100, description="Such as python~3.12; without a version, the newest")


def install_docset(shelf: Shelf, arguments: InstallDocset) -> Result:
    outcome = shelf.docsets.install(arguments.slug, shelf.job)
    source = outcome.source
    if source:
        shelf.build_later(source)
    place = "" if outcome.state == "current" else f" Cache: {shelf.cache_place}"
    unsure = f"DevDocs could not be asked for a newer release: {outcome.problem}"
    return Result(describe(outcome) + place, notes=[unsure] if outcome.problem else [])


def describe(outcome: InstallOutcome) -> str:
    if (source := outcome.source) is None:
        return f"{outcome.name} failed: {outcome.problem}"
    # Until its pages are downloaded, only those that have entries can be counted.
    pages = source.installed.pages or len(source.entries.by_page)
    what, size = f"{source.id} ({source.name})", f"{source.installed.entries} entries, {pages} pages."
    if outcome.state != "current":
        return f"{outcome.state} {what} — {size}"
    if outcome.problem:
        return f"{what} stays as installed — {size}"
    return f"{what} already up to date — {size}"


TOOL = Tool(
    name="install_docset",
    title="Install a docset",
    description="Download a DevDocs docset (a language's or library's reference), or update it.",
    arguments=InstallDocset,
    run=install_docset,
    available=serves_docsets,
    read_only=False,
    cost=20,
    local_seconds=1800,
)
