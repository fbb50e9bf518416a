"""DevDocs' list of docsets, and what a name means in it."""

import html
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from docshelf_core.errors import NotFound, one_line
from docshelf_core.versions import Version, parse_version

_SLUG = re.compile(r"[a-z0-9][a-z0-9._~+-]{0,79}")
_TAG = re.compile(r"<[^<>]*+>")
_BREAK = re.compile(r"\.?\s?<br\s?/?>", re.IGNORECASE)
_VERSIONED = re.compile(r"(.+?)[~@ ]v?(\d.*)")
_LONGEST_NAME = 100


class Docset(NamedTuple):
    """One row of the catalog: one product at one version."""

    slug: str
    name: str
    release: str = ""
    mtime: int = 0  # When DevDocs made it.
    db_size: int = 0
    alias: str = ""
    attribution: str = ""  # It is plain text.
    links: str = ""  # The product's home page and repository, joined by spaces.
    kind: str = ""  # The family of its markup, such as "sphinx".

    @property
    def product(self) -> str:
        """The slug without its version."""
        return self.slug.partition("~")[0]

    @property
    def slug_version(self) -> Version | None:
        """The version after the tilde, without an ending such as `_lts`."""
        return parse_version(self.slug.partition("~")[2].partition("_")[0])

    @property
    def label(self) -> str:
        return f"{self.name} {self.release}".strip()


def docset_from(row: Any) -> Docset | None:
    """A row of the catalog, or a docset's meta.json. None if it has no usable slug."""
    if not (isinstance(row, dict) and isinstance(slug := row.get("slug"), str) and _SLUG.fullmatch(slug)):
        return None
    name, release, alias, kind = (one_line(row.get(key) or "", 60) for key in ("name", "release", "alias", "type"))
    mtime, db_size = (value if isinstance(value := row.get(key), int) else 0 for key in ("mtime", "db_size"))
    attribution = plain_attribution(str(row.get("attribution") or ""))
    links = one_line(" ".join(map(str, row["links"].values())), 300) if isinstance(row.get("links"), dict) else ""
    return Docset(slug, name or slug, release, mtime, db_size, alias.lower(), attribution, links, kind)


def plain_attribution(markup: str) -> str:
    return one_line(html.unescape(_TAG.sub("", _BREAK.sub(". ", markup[:2000]))), 240)


def parse_catalog(text: str | bytes) -> list[Docset]:
    """Each slug once, in the catalog's order: a product's newest version first. Raises ValueError."""
    rows = load_json(text)
    docsets: dict[str, Docset] = {}
    for docset in filter(None, map(docset_from, rows if isinstance(rows, list) else ())):
        if docset.slug not in docsets or docset.mtime > docsets[docset.slug].mtime:
            docsets[docset.slug] = docset
    if not docsets:
        raise ValueError("it lists no docsets")
    return list(docsets.values())


def load_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None


def newest_first(docsets: Sequence[Docset]) -> list[Docset]:
    """The catalog's order, for docsets taken out of it. A slug without a version is the current one."""

    def recency(docset: Docset) -> tuple[bool, Version]:
        return "~" not in docset.slug, docset.slug_version or Version(0, ())

    return sorted(sorted(docsets, key=recency, reverse=True), key=lambda docset: docset.product)


def at_version(versions: Sequence[Docset], text: str) -> Docset | None:
    """By the version in its slug, else by its release: 19 and 19.1 both mean release 19.1.0."""
    wanted = parse_version(text)
    for docset in versions:
        if wanted and docset.slug_version and wanted.covers(docset.slug_version):
            return docset
    return next((docset for docset in versions if f"{docset.release}.".startswith(f"{wanted or text}.")), None)


def match(docsets: Sequence[Docset], name: str) -> Docset | None:
    """By slug; or by product, alias or title, with a version or else meaning the first listed."""
    versions, version = _versions(docsets, name)
    if not version:
        return versions[0] if versions else None
    spelt = (version, f"{version}_lts")
    return next((each for suffix in spelt for each in versions if each.slug == f"{each.product}~{suffix}"), None)


def resolve(catalog: Sequence[Docset], name: str) -> Docset:
    if docset := match(catalog, name):
        return docset
    unknown = f'Unknown docset "{one_line(name)}".'
    if versions := _versions(catalog, name)[0]:
        choices = (each.slug if "~" in each.slug else f"{each.slug} ({each.release or 'current'})" for each in versions)
        raise NotFound(f"{unknown} That version does not exist. Did you mean: {', '.join(choices)}?")
    if similar := _similar(catalog, name.strip().lower()[:_LONGEST_NAME]):
        raise NotFound(f"{unknown} Did you mean: {', '.join(similar)}?")
    raise NotFound(f"{unknown} Use list_docsets with installed=false to search the catalog.")


def filtered(docsets: Sequence[Docset], words: str) -> list[Docset]:
    """Those that hold every word; the product of that very name first."""
    wanted = words.lower().split()
    found = [each for each in docsets if all(word in _searchable(each) for word in wanted)]
    return sorted(found, key=lambda each: not {each.product, each.alias, each.name.lower()} & set(wanted))


def _searchable(docset: Docset) -> str:
    return f"{docset.slug} {docset.label} {docset.alias}".lower()


def _versions(docsets: Sequence[Docset], name: str) -> tuple[list[Docset], str]:
    """The docsets of the product that a name means, and the version that it asks for."""
    wanted = name.strip().lower()[:_LONGEST_NAME]
    if exact := [each for each in docsets if each.slug == wanted]:
        return exact, ""
    product, _, version = wanted.partition("~")
    if not version and (versioned := _VERSIONED.fullmatch(wanted)):
        product, version = versioned[1], versioned[2]
    named = [each for each in docsets if each.product == product]
    return named or [each for each in docsets if product and product in (each.alias, each.name.lower())], version


def _similar(catalog: Sequence[Docset], name: str) -> list[str]:
    from difflib import get_close_matches

    newest: dict[str, str] = {}
    for docset in catalog:
        newest.setdefault(docset.product, docset.slug)
    product = name.partition("~")[0]
    close = get_close_matches(product, newest, 5, 0.7) + [each for each in newest if product and product in each]
    return [newest[each] for each in dict.fromkeys(close)][:5]
