"""Which docsets document what a project uses. A shared name is not enough: each ecosystem has its own `babel`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from docshelf.setup.naming import letters_of
from docshelf_core.project.manifests.base import Ecosystem, Use, VersionNumbers, version_in
from docshelf_core.sources.devdocs.catalog import Docset

# What a docset's name or links say about the ecosystem that it belongs to.
_SIGNS: dict[Ecosystem, re.Pattern[str]] = {
    "python": re.compile(r"\bpy|py\b|python|readthedocs"),
    "npm": re.compile(r"js\b|javascript"),
    "cargo": re.compile(r"[.-]rs\b|\brust\b"),
    "go": re.compile(r"golang"),
}
_PYTHON_GENERATORS = {"sphinx", "mkdocs"}
_LINK = re.compile(r"//(?:\w++@)?(?:www\.)?([a-z0-9.-]++)(/[\w.-]++/[\w.-]++)?")
_FORGES = {"github.com", "gitlab.com", "codeberg.org", "bitbucket.org"}


class Pick(NamedTuple):
    """The docset that comes nearest to something that a project uses."""

    use: Use
    docset: Docset
    fits: bool  # If false, it documents another version.
    is_sure: bool = True  # If false, it may be another project of that name.


def pick_docsets(uses: Sequence[Use], catalog: Sequence[Docset]) -> list[Pick]:
    products: dict[str, list[Docset]] = {}
    for docset in catalog:
        if not re.search(r"~\D", docset.slug):  # Such a slug is an edition for some language, and no version.
            products.setdefault(docset.product, []).append(docset)
    named: dict[str, list[list[Docset]]] = {}
    for versions in products.values():
        for name in _docset_names(versions[0]):
            named.setdefault(name, []).append(versions)

    picks: dict[tuple[str, bool], Pick] = {}
    for use in uses:
        found = []
        if not use.is_language:
            candidates = (versions for name in _package_names(use) for versions in named.get(name, ()))
            found = list(filter(None, (_judged(use, versions) for versions in candidates)))
        elif use.name in products:
            found = [_best_version(use, products[use.name])]
        if found:
            best = max(found, key=lambda pick: (pick.fits, pick.is_sure))
            picks.setdefault((best.docset.slug, best.fits), best)
    return list(picks.values())


def _docset_names(docset: Docset) -> set[str]:
    """`Next.js` is the package `next`, and `PyTorch` is `torch`."""
    names = {letters_of(docset.product), letters_of(docset.name)}
    shorter = {name.removesuffix("js") for name in names} | {name.removeprefix("py") for name in names if len(name) > 6}
    return (names | shorter | {letters_of(docset.alias)}) - {""}


def _package_names(use: Use) -> list[str]:
    """`@scope/core` is its scope, `jinja2` is Jinja, and `name-dom` or `name-es` is a build of `name`."""
    name = re.sub(r"^@([^/]+)/(?:core|test|\1)$", r"\1", use.name)
    return list(dict.fromkeys(map(letters_of, (name, re.sub(r"(?<=[a-z]{4})\d$|-(?:dom|es)$", "", name)))))


def _judged(use: Use, versions: list[Docset]) -> Pick | None:
    """The package's own links settle it; else signs of the docset's ecosystem; else that the versions agree."""
    docset, pick = versions[0], _best_version(use, versions)
    if _homes(use.links) & _homes(docset.links):
        return pick
    signs = {name for name, sign in _SIGNS.items() if sign.search(f"{docset.name} {docset.links}".lower())}
    is_pythonic = docset.kind in _PYTHON_GENERATORS
    only_by_alias = not _docset_names(docset._replace(alias="")).intersection(_package_names(use))
    if use.ecosystem == "go" or only_by_alias:  # A Go module's path is its link, and an alias proves nothing.
        return None
    if use.ecosystem in signs or (use.ecosystem == "python" and is_pythonic and "npm" not in signs):
        return pick
    if signs or not any(map(_release, versions)):  # Without releases it is a standard, such as HTTP.
        return None
    if use.version and pick.fits:
        return pick
    if is_pythonic:
        return None
    return pick._replace(fits=pick.fits and not _homes(use.links), is_sure=False)


def _homes(links: str) -> set[str]:
    """Each link's host, or on a forge its repository."""
    found = _LINK.findall(links.lower())
    return {host + path.removesuffix(".git") if host in _FORGES else host for host, path in found} - _FORGES


def _slug_version(docset: Docset) -> VersionNumbers:
    """The versions that its slug says it covers."""
    return version_in(docset.slug.partition("~")[2])


def _release(docset: Docset) -> VersionNumbers:
    return version_in(docset.release) or _slug_version(docset)


def _best_version(use: Use, versions: list[Docset]) -> Pick:
    """`versions` are newest first. A slug without a version covers as much as its siblings do, or a major version."""
    if not use.version:
        return Pick(use, versions[0], True)
    precision = next((len(version) for version in map(_slug_version, versions) if version), 1)
    for docset in versions:
        covered = _slug_version(docset) or _release(docset)[:precision]
        if covered and covered[: len(use.version)] == use.version[: len(covered)]:
            return Pick(use, docset, True)
    return Pick(use, min(versions, key=lambda docset: _distance(use.version, _release(docset))), False)


def _distance(one: VersionNumbers, other: VersionNumbers) -> tuple[int, int]:
    major, minor, *_ = (*one, 0, 0)
    other_major, other_minor, *_ = (*other, 0, 0)
    if major != other_major:
        return abs(major - other_major), 0
    return 0, abs(minor - other_minor)
