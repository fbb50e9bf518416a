"""A project's direct dependencies, and the docs sites that their metadata names."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from docshelf.setup.config_file import ConfigFile
from docshelf.setup.naming import free_id, id_of_package
from docshelf_core.errors import SourceError
from docshelf_core.job import Job
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.packages.ecosystem import ECOSYSTEMS, Ecosystem, ecosystem_named
from docshelf_core.sources.packages.indexes import Indexes
from docshelf_core.sources.site.probe import find_documentation

_SECONDS_FOR_A_SITE = 15
_SITES_AT_ONCE = 8


class DependencyRow(NamedTuple):
    """A Python or npm package, as far as the project's own files describe it."""

    ecosystem: str
    name: str
    version: str = ""  # Empty if it is neither installed nor locked.
    is_installed: bool = False
    docs_url: str = ""  # Only an installed package gives one.
    problem: str = ""  # Why it cannot be read.

    @property
    def id(self) -> str:
        return f"{self.ecosystem}:{self.name}"


def direct_dependencies(context: SourceContext) -> list[DependencyRow]:
    """It sends no request."""
    return [
        dependency_named(ecosystem, name, context)
        for ecosystem in map(ecosystem_named, ECOSYSTEMS)
        for name in sorted(ecosystem.direct_dependencies(context.project))
    ]


def dependency_named(ecosystem: Ecosystem, name: str, context: SourceContext) -> DependencyRow:
    installed = ecosystem.installed(context.project, name)
    if installed:
        return DependencyRow(ecosystem.name, name, installed.version, is_installed=True, docs_url=installed.docs_url)
    locked = ecosystem.locked(context.project, name)
    dependency = DependencyRow(ecosystem.name, name, locked.version if locked else "")
    try:
        Indexes(ecosystem, context).allowed_for(name)
    except SourceError as error:
        return dependency._replace(problem=f"It is not installed. {error}")
    return dependency


def find_sites(
    dependencies: Sequence[DependencyRow], file: ConfigFile, context: SourceContext, job: Job
) -> dict[str, str]:
    """The address of each package's docs site, by the package's id. One that has a source already is not looked for."""
    covered = {source.package for source in file.config().sources}
    wanted = [each for each in dependencies if each.docs_url and each.id not in covered]
    addresses = list(dict.fromkeys(each.docs_url for each in wanted))

    def find(address: str) -> str | None:
        return find_documentation(
            address, context.pages, Job.lasting(_SECONDS_FOR_A_SITE, context.settings.fresh_seconds)
        )

    found = {}
    with ThreadPoolExecutor(_SITES_AT_ONCE) as pool:
        for number, url in enumerate(pool.map(find, addresses)):
            if url:
                found[addresses[number]] = url
            job.progress(number + 1, len(addresses), "Looking for them")
    return {each.id: found[each.docs_url] for each in wanted if each.docs_url in found}


def add_sites(sites: dict[str, str], file: ConfigFile) -> dict[str, str]:
    """Give each site one source, unless it has one. Returns the id of the source with each package's guides."""
    sources = file.config().sources
    guides = {source.package: source.id for source in reversed(sources) if source.package}
    by_address = {address: source.id for source in sources for address in source.reach().addresses[:1]}
    taken = {source.id for source in sources}
    # Of the packages that share a site, the one with the shortest name is likely to be the main one.
    for package in sorted(sites, key=len):
        url = sites[package]
        if url not in by_address:
            by_address[url] = free_id(id_of_package(package.partition(":")[2]), taken)
            taken.add(by_address[url])
            file.add_source({"id": by_address[url], "url": url, "package": package})
        guides[package] = by_address[url]
    return guides


def is_crawled(url: str) -> bool:
    """Whether a site that was found has no llms.txt, so that its pages are fetched one by one."""
    return not url.endswith(".txt")
