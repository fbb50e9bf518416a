"""`docshelf add NAME`: a package or a docset."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from docshelf.cli import output
from docshelf.cli.builds import Builds
from docshelf.cli.editing import build_first, report_added
from docshelf.cli.progress import shown
from docshelf.setup.config_file import ConfigFile
from docshelf.setup.dependencies import add_sites, dependency_named, find_sites
from docshelf_core.config.parsing import is_file_name, source_from_option
from docshelf_core.errors import BadInput, ConfigError, NotFound, SourceError, one_line
from docshelf_core.job import Job
from docshelf_core.options import PACKAGE_NAME
from docshelf_core.packs.store import IndexedSource
from docshelf_core.runtime import Runtime
from docshelf_core.sources.devdocs.catalog import match, resolve
from docshelf_core.sources.packages.ecosystem import ECOSYSTEMS, Ecosystem, ecosystem_named
from docshelf_core.sources.packages.finder import PackageFinder
from docshelf_core.sources.packages.source import PackageSource

_DOCSET = "docset:"


def is_name(place: str, runtime: Runtime) -> bool:
    """A path that exists is a path. A name such as `chart.js` is a host, unless the project has that package."""
    if place.lower().startswith(_DOCSET):
        return True
    parts = PACKAGE_NAME.fullmatch(place)
    if not parts or Path(place).exists():
        return False
    if parts["ecosystem"] or not (is_file_name(place) or "url" in source_from_option(place)):
        return True
    return bool(_ecosystems_using(parts["name"], runtime.project))


def add_by_name(name: str, file: ConfigFile, runtime: Runtime) -> IndexedSource | None:
    """A bare name is a package of the project, else a docset, else a package in an index. None if nothing changed."""
    builds = Builds(runtime, runtime.settings.fresh_seconds)
    parts = PACKAGE_NAME.fullmatch(name)
    if parts is None:
        return _add_docset(name[len(_DOCSET) :], file, builds)
    if parts["ecosystem"]:
        ecosystems = [ecosystem_named(parts["ecosystem"].lower())]
    else:
        ecosystems = _ecosystems_using(parts["name"], runtime.project)
    if not ecosystems and _is_docset(name, builds):
        return _add_docset(name, file, builds)
    with shown(builds.job, name) as job:
        source = _package(parts["name"], parts["version"] or "", ecosystems, runtime, job)
    return _add_package(source, file, builds)


def _ecosystems_using(name: str, project: Path) -> list[Ecosystem]:
    """Those in which the project asks for the name, else those in which it is installed."""
    names = {ecosystem: ecosystem.normalize(name) or "" for ecosystem in map(ecosystem_named, ECOSYSTEMS)}
    direct = [ecosystem for ecosystem, own in names.items() if own in ecosystem.direct_dependencies(project)]
    return direct or [ecosystem for ecosystem, own in names.items() if own and ecosystem.installed(project, own)]


def _is_docset(name: str, builds: Builds) -> bool:
    if not builds.runtime.config.devdocs:
        return False
    try:
        catalog = builds.runtime.docsets.catalog(builds.job)
    except SourceError as error:
        advice = f"For a package, write pypi:{name} or npm:{name}"
        raise SourceError(
            f"Nothing was added: cannot tell if that is a docset. {error}. {advice}", error.kind
        ) from None
    return "~" in name or match(catalog.docsets, name) is not None


def _package(name: str, version: str, ecosystems: list[Ecosystem], runtime: Runtime, job: Job) -> PackageSource:
    """The one package of that name. Without `ecosystems`, those that the project uses at all are tried."""
    finder = runtime.registry.context.shared(PackageFinder)
    every = list(map(ecosystem_named, ECOSYSTEMS))
    candidates = ecosystems or [each for each in every if each.direct_dependencies(runtime.project)] or every
    found = []
    for ecosystem in candidates:
        normalized = ecosystem.normalize(name)
        if normalized and len(ecosystems) == 1:
            return finder.package(ecosystem, normalized, version, job)
        if normalized:
            with suppress(NotFound):
                found.append(finder.package(ecosystem, normalized, version, job))
    if len(found) > 1:
        raise BadInput(f"{name} could be {' or '.join(source.id for source in found)}. Add one of those.")
    if not found:
        tried = " or ".join(ecosystem.name for ecosystem in candidates)
        wanted = one_line(f"{name}@{version}" if version else name)
        raise NotFound(f'Nothing was added: "{wanted}" is no folder, file, docset or {tried} package.')
    return found[0]


def _add_package(source: PackageSource, file: ConfigFile, builds: Builds) -> IndexedSource | None:
    runtime, config = builds.runtime, file.config()
    context, ecosystem = runtime.registry.context, ecosystem_named(source.spec.ecosystem)
    is_direct = not source.spec.is_pinned and source.spec.name in ecosystem.direct_dependencies(runtime.project)
    indexed = None
    if source.id in config.named_packages or (config.serves_dependencies and is_direct):
        output.say(f"{source.id} is served already: {source.credit}.")
    else:
        indexed = build_first(source, runtime, runtime.settings.fresh_seconds)
        file.add_package(source.id)
        report_added(source.id, indexed, file)
        output.say(f"It is {source.credit}.")

    dependency = dependency_named(ecosystem, source.spec.name, context)
    sites = builds.attempt("docs site", partial(find_sites, [dependency], file, context))
    before = file.text
    guides = add_sites(sites or {}, file)
    if sites and file.text != before:
        file.save()
        output.say(f"Added its site as {guides[dependency.id]}, to be read at its first use: {sites[dependency.id]}")
    return indexed


def _add_docset(name: str, file: ConfigFile, builds: Builds) -> IndexedSource | None:
    runtime = builds.runtime
    if not runtime.config.devdocs:
        raise ConfigError("Docsets are turned off: remove `devdocs = false` from docshelf.toml")
    catalog = runtime.docsets.catalog(builds.job).docsets
    docset = resolve(catalog, name)
    if any(match(catalog, listed) == docset for listed in file.config().docsets):
        output.say(f"The docset {docset.slug} is listed already; {file.path.name} is unchanged.")
        return None
    with shown(builds.job, docset.slug) as job:
        source = runtime.docsets.install(docset.slug, job).source
    assert source is not None  # `install` raises where it fails.
    indexed = build_first(source, runtime, runtime.settings.fresh_seconds)
    file.add_to("docsets", docset.slug)
    report_added(f"the docset {docset.slug}", indexed, file)
    return indexed
