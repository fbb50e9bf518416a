"""The part of `docshelf init` that finds docs for what a project uses: packages, their sites, and docsets."""

from collections.abc import Mapping, Sequence
from functools import partial

from docshelf.cli import output
from docshelf.cli.builds import Builds
from docshelf.cli.proposals import Proposals
from docshelf.setup.config_file import ConfigFile
from docshelf.setup.dependencies import DependencyRow, add_sites, direct_dependencies, find_sites, is_crawled
from docshelf.setup.matching import Pick, pick_docsets
from docshelf_core.project.manifests.base import Project, Use, version_in
from docshelf_core.project.manifests.survey import uses_of
from docshelf_core.sources.devdocs.catalog import Docset, match, resolve

_PREFIXES = {"python": "pypi"}  # Where a manifest's ecosystem and a package's id name it differently.
_WITHOUT_PACKAGES = {"cargo", "go"}


def choose_docs(
    file: ConfigFile, extra_docsets: Sequence[str], builds: Builds, proposals: Proposals, *, sites: bool
) -> None:
    """Edit the file's text, and show a row for each direct dependency."""
    context = builds.runtime.registry.context
    project = Project(context.project)
    uses, dependencies = uses_of(project), direct_dependencies(context)
    for warning in project.warnings:
        output.complain(warning)
    if not (uses or dependencies or extra_docsets):
        output.say("Found no Python, npm, Cargo or Go dependencies here. Add documentation with `docshelf add`.")
        return
    if dependencies and "packages" not in file.config().model_fields_set:
        file.set("packages", True)

    docsets = _choose_docsets(file, uses, extra_docsets, builds, proposals) if file.config().devdocs else {}
    found: dict[str, str] = {}
    if sites:
        found = builds.attempt("docs sites", partial(find_sites, dependencies, file, context)) or {}
    # A docset holds the same pages as a crawl would, and for the version in use.
    found = {package: url for package, url in found.items() if not (is_crawled(url) and package in docsets)}
    guides = add_sites(found, file)

    rows = [_package_row(each, docsets, guides, looked_for_site=sites) for each in dependencies]
    rows += [_other_row(use, docsets) for use in uses if use.ecosystem in _WITHOUT_PACKAGES and not use.is_language]
    if rows:
        output.say()
        output.print_table(("dependency", "version", "docs"), rows)
        output.say()
    if sites and any(not each.is_installed for each in dependencies):
        output.say("Only an installed package names its docs site. Install the others, and run init again.")


def _package_row(
    dependency: DependencyRow, docsets: Mapping[str, str], guides: Mapping[str, str], *, looked_for_site: bool
) -> tuple[str, str, str]:
    if dependency.is_installed:
        version, docs = dependency.version, ["API and README"]
    elif dependency.version:
        version, docs = f"{dependency.version} (locked)", ["API and README, downloaded"]
    else:
        version, docs = "the newest", ["API and README, downloaded"]
    if dependency.problem:
        docs = [f"no API: {dependency.problem}"]
    if dependency.id in docsets:
        docs.append(f"the docset {docsets[dependency.id]}")
    if dependency.id in guides:
        docs.append(f"its site, as {guides[dependency.id]}")
    elif looked_for_site and dependency.is_installed and dependency.id not in docsets:
        docs.append("found no docs site to read" if dependency.docs_url else "it names no docs site")
    return dependency.id, version, "; ".join(docs)


def _other_row(use: Use, docsets: Mapping[str, str]) -> tuple[str, str, str]:
    docs = "none: only Python and npm packages are read, and no docset fits"
    if _id_of(use) in docsets:
        docs = f"the docset {docsets[_id_of(use)]}"
    return _id_of(use), _version_of(use) or "any", docs


def _id_of(use: Use) -> str:
    return f"{_PREFIXES.get(use.ecosystem, use.ecosystem)}:{use.name}"


def _version_of(use: Use) -> str:
    return ".".join(map(str, use.version))


def _choose_docsets(
    file: ConfigFile, uses: Sequence[Use], extra: Sequence[str], builds: Builds, proposals: Proposals
) -> dict[str, str]:
    """Returns the slug and release of the docset that each dependency gets, by its id."""
    catalog = builds.attempt("the DevDocs catalog", builds.runtime.docsets.catalog)
    if catalog is None:
        return {}
    if catalog.stale:
        output.complain(f"Using a stale copy of the DevDocs catalog: {catalog.stale}")
    listed = list(filter(None, (match(catalog.docsets, name) for name in file.config().docsets)))
    chosen = [resolve(catalog.docsets, name) for name in extra]
    picks = pick_docsets(uses, catalog.docsets)
    if uses and not picks:
        output.say("DevDocs has no docset for what this project uses.")
    for pick in picks:
        output.say(_described(pick, listed + chosen), fg=None if pick.fits else "yellow")
        may_ask = proposals.can_ask and pick.docset not in listed + chosen
        if pick.fits or (may_ask and proposals.agreed(f"  Use {pick.docset.slug} anyway?", default=False)):
            chosen.append(pick.docset)
    for docset in dict.fromkeys(chosen):
        if docset not in listed:
            file.add_to("docsets", docset.slug)
    for old in listed:
        if old not in chosen and any(pick.fits and pick.docset.product == old.product for pick in picks):
            output.say(f"{old.slug} is listed too, but is not the version in use: `docshelf remove {old.slug}`.")
    return {
        _id_of(pick.use): f"{pick.docset.slug} ({pick.docset.label})"
        for pick in picks
        if pick.docset in listed + chosen
    }


def _described(pick: Pick, wanted: Sequence[Docset]) -> str:
    use, docset = pick.use, pick.docset
    used, offered = f"{use.name} {_version_of(use)}".strip(), f"{docset.slug} ({docset.label})"
    if not pick.fits:
        only = "another version" if pick.is_sure else "another version, or another project of that name"
        advice = "" if docset in wanted else f" To use it anyway: --docset {docset.slug}"
        return f"{used}: DevDocs has only {only}: {offered}.{advice}"
    if not use.version and docset.release:
        return f"{used}: {offered}, the newest, since no version is fixed"
    release = version_in(docset.release)[:2]
    if release[: len(use.version)] != use.version[: len(release)]:
        return f"{used}: {offered}, which is another minor version"
    return f"{used}: {offered}"
