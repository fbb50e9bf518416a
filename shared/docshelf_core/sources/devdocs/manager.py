"""A project's docsets: finding, installing and removing them. An install's last step is its one write to the list."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from docshelf_core.errors import DocshelfError, NotFound, SourceError, StoreError, one_line
from docshelf_core.job import Job
from docshelf_core.sources.base import Finder, Listed, Source
from docshelf_core.sources.context import SourceContext
from docshelf_core.sources.devdocs.archive import Obtain, StoredBlob, store_entries, store_pages
from docshelf_core.sources.devdocs.catalog import Docset, match, newest_first, resolve
from docshelf_core.sources.devdocs.client import (
    CATALOG_SECONDS,
    MAX_DB_BYTES,
    MAX_INDEX_BYTES,
    MISSING,
    DevDocs,
    DocsetCatalog,
    require_size,
)
from docshelf_core.sources.devdocs.installed import EVERY_PROJECT, BySlug, Installed, InstalledDocsets
from docshelf_core.sources.devdocs.source import SITE, DocsetSource, DocsetSpec
from docshelf_core.store.locking import locked

_RETRY_SECONDS = 60  # A listed docset that could not be installed is tried again after this long.
_SLOW_SECONDS, _RETRY_SLOW_SECONDS = 1, 600  # An attempt that kept its caller waiting is repeated less often.


class InstallOutcome(NamedTuple):
    """What became of one docset in an install or an update."""

    name: str  # The slug, where it is known.
    state: Literal["installed", "updated", "current", "failed"]
    source: DocsetSource | None = None  # None if it failed.
    problem: str = ""  # Why it failed, or why DevDocs could not confirm that it is current.


class _View(NamedTuple):
    installed: BySlug
    everything: dict[str, DocsetSource]  # By product, newest version first.
    own: list[DocsetSource]  # Those that the project lists or has installed.


class Docsets(Finder):
    """The docsets of one project. Their files are shared with other projects, which nothing done here affects."""

    def __init__(self, context: SourceContext) -> None:
        self._context, self._stores, self._blob_cache = context, context.stores, context.blob_cache
        self._wanted = context.options.docsets if context.options.devdocs else ()
        self._project = EVERY_PROJECT if context.stores.remote else str(context.project)
        self._installed, self._devdocs = context.shared(InstalledDocsets), context.shared(DevDocs)
        self._last_view = _View({}, {}, [])
        self._failures: dict[str, tuple[float, str]] = {}

    def sources(self) -> list[DocsetSource]:
        """The project's own, in every version."""
        return self._view().own

    def listed(self, job: Job | None) -> Listed:
        failures = {}
        for name in self.pending():
            outcome = self._install_pending(name, job) if job else InstallOutcome(name, "failed")
            if outcome.state == "failed":
                failures[name] = outcome.problem
        chosen = self._chosen(self._view())
        if job:
            self._claim(chosen)
        products = {source.docset.product for source in chosen}
        # What the project lists decides a product's version.
        return Listed(
            [each for each in self.sources() if each in chosen or each.docset.product not in products], failures
        )

    def update(self, job: Job) -> Listed:
        problems = {outcome.name: outcome.problem for outcome in self.update_all(job) if outcome.problem}
        return Listed(self.listed(None).sources, problems)

    def find(self, name: str, job: Job | None = None) -> DocsetSource | None:
        """One of the project's docsets by slug, product or alias. Without a version: the listed one, or the newest."""
        name = name.lower().removeprefix(f"{DocsetSpec.kind}:")
        if ":" in name:
            return None
        for fresh in (False, True):
            view = self._view(fresh=fresh)
            awaited = [wanted for wanted in self._wanted if not _listed_as(view, wanted)]
            found = _named(self._chosen(view), name) or _named(view.own, name)
            if found and (found.id == name or not any(_product(wanted) in found.product_names for wanted in awaited)):
                return found
        return None

    def find_elsewhere(self, name: str) -> DocsetSource | None:
        name = name.lower().removeprefix(f"{DocsetSpec.kind}:")
        found = _named(self._view().everything.values(), name)
        # Another project's version must not stand in for the one that this project lists.
        is_listed = found and found.id != name and any(_product(each) in found.product_names for each in self._wanted)
        return None if is_listed else found

    def owner_of(self, address: str, job: Job) -> Source | None:
        if not address.startswith(SITE):
            return None
        return self._view().everything.get(address.removeprefix(SITE).partition("/")[0])

    def others(self) -> list[DocsetSource]:
        """The installed docsets that only other projects use."""
        view = self._view()
        return [source for source in view.everything.values() if source not in view.own]

    def catalog(self, job: Job) -> DocsetCatalog:
        return self._devdocs.catalog(job, CATALOG_SECONDS if self._context.settings.fresh_seconds else 0)

    def pending(self) -> list[str]:
        """What the configuration lists and is not installed."""
        missing = [name for name in self._wanted if not _listed_as(self._view(), name)]
        return [name for name in missing if not _listed_as(self._view(fresh=True), name)]

    def install(self, name: str, job: Job) -> InstallOutcome:
        """Install or update, by the catalog as it is now. Raises where other methods give a failed outcome."""
        return self._install(name, self._devdocs.catalog(job, 0), job)

    def update_all(self, job: Job) -> list[InstallOutcome]:
        """Install what the configuration lists, and update the project's docsets."""
        wanted = [*self._wanted, *(source.id for source in self._view(fresh=True).own)]
        if not wanted:
            return []
        try:
            catalog = self._devdocs.catalog(job, time.time() - job.fresh_after)
        except DocshelfError as error:
            return [self._unconfirmed(name, str(error)) for name in dict.fromkeys(wanted)]
        outcomes: dict[str, InstallOutcome] = {}
        for name in wanted:
            docset, held = match(catalog.docsets, name), self.find(name)
            slug = docset.slug if docset else name
            if held and (docset is None or (held.id == name and slug != name)):
                # DevDocs has dropped this version, so it stays as it is.
                outcomes.setdefault(held.id, InstallOutcome(held.id, "current", held))
            elif slug not in outcomes:
                outcomes[slug] = _attempt(slug, partial(self._install, slug, catalog, job))
        return list(outcomes.values())

    def adopt(self, folder: Path | None, job: Job) -> list[InstallOutcome]:
        """Take over the docsets in a devdocs-mcp cache, without a request. As there, every project has them."""
        from docshelf_core.sources.devdocs import adoption

        cache = folder or adoption.usual_folder()
        catalog = adoption.saved_catalog(cache)

        def adopt_one(saved: Path) -> InstallOutcome:
            docset = adoption.describe(saved, catalog)
            require_size(docset, (saved / "db.json").stat().st_size)
            return self._put(docset, lambda _: saved / "index.json", lambda _: saved / "db.json", job, EVERY_PROJECT)

        return [_attempt(saved.name, partial(adopt_one, saved)) for saved in adoption.docset_folders(cache)]

    def remove(self, name: str) -> tuple[DocsetSource, bool]:
        """Take a docset from this project. Returns it, and whether it was deleted because no other project uses it."""
        name = name.strip().lower().removeprefix(f"{DocsetSpec.kind}:")
        view = self._view(fresh=True)
        candidates = view.own if _named(view.own, name) else list(view.everything.values())
        source = _named(candidates, name)
        if source is None:
            raise NotFound(f"{one_line(name)} is not installed — nothing removed.")
        other = _named([each for each in candidates if each is not source], name)
        if other and name != source.id:
            raise NotFound(
                f"{one_line(name)} could be {source.id} or {other.id} — nothing removed. Give the whole slug."
            )
        if source not in view.own and self._other_projects(source.installed):
            raise NotFound(f"{source.id} is installed for another project only — nothing removed.")

        def without_this_project(installed: Installed | None) -> Installed | None:
            others = self._other_projects(installed) if installed else None
            return installed._replace(projects=others) if installed and others else None

        before = self._installed.change(source.id, without_this_project)
        is_deleted = source.id not in self._installed.read()
        if is_deleted:
            self._release(before)
        return source, is_deleted

    def _other_projects(self, installed: Installed) -> frozenset[str]:
        """A project whose folder is gone holds nothing back."""
        return frozenset(each for each in installed.projects - {self._project, EVERY_PROJECT} if Path(each).is_dir())

    def _view(self, *, fresh: bool = False) -> _View:
        if not self._context.options.devdocs:
            return self._last_view
        installed, last = self._installed.read(fresh=fresh), self._last_view
        if installed is last.installed:
            return last
        everything = {}
        for docset in newest_first([each.docset for each in installed.values()]):
            source = last.everything.get(docset.slug)
            if source is None or not source.is_of(installed[docset.slug]):
                source = DocsetSource(installed[docset.slug], self._context)
            everything[docset.slug] = source
        users = {self._project, EVERY_PROJECT}
        claimed = [source for slug, source in everything.items() if installed[slug].projects & users]
        chosen = self._chosen(_View(installed, everything, claimed))
        own = [source for source in everything.values() if source in claimed or source in chosen]
        self._last_view = _View(installed, everything, own)
        return self._last_view

    def _chosen(self, view: _View) -> list[DocsetSource]:
        """The installed docsets that the configuration lists."""
        found = (_listed_as(view, name) for name in self._wanted)
        return [source for source in found if source]

    def _claim(self, sources: list[DocsetSource]) -> None:
        """Record that this project lists them, so that no other project's removal deletes them."""
        for source in sources:
            if self._project not in source.installed.projects:
                with suppress(StoreError):  # A read-only cache still serves them.
                    self._installed.change(source.id, partial(_used_by, self._project))

    def _install_pending(self, name: str, job: Job) -> InstallOutcome:
        """A failure is repeated for a while without another attempt."""
        retry_at, problem = self._failures.get(name, (0, ""))
        if time.monotonic() < retry_at:
            return InstallOutcome(name, "failed", problem=problem)
        began = time.monotonic()
        outcome = _attempt(name, partial(self.install, name, job))
        if outcome.state == "failed":
            # One that only ran out of time may succeed in a call that has more.
            was_slow = time.monotonic() - began > _SLOW_SECONDS and job.remaining() > 0
            rest = _RETRY_SLOW_SECONDS if was_slow else _RETRY_SECONDS
            self._failures[name] = (time.monotonic() + rest, outcome.problem)
        return outcome

    def _unconfirmed(self, name: str, problem: str) -> InstallOutcome:
        if source := self.find(name):
            return InstallOutcome(source.id, "current", source, problem)
        return InstallOutcome(name, "failed", problem=problem)

    def _install(self, name: str, catalog: DocsetCatalog, job: Job) -> InstallOutcome:
        docset = resolve(catalog.docsets, name)
        require_size(docset, docset.db_size)
        index = partial(self._devdocs.download, docset, "index.json", job=job, max_bytes=MAX_INDEX_BYTES)
        pages = partial(self._devdocs.download, docset, "db.json", job=job, max_bytes=MAX_DB_BYTES)
        try:
            # A function has no time for the pages, so the builder fetches them.
            outcome = self._put(docset, index, None if self._stores.remote else pages, job, self._project)
        except SourceError as error:
            if error.status not in MISSING:
                raise
            others = [each.slug for each in catalog.docsets if each.product == docset.product and each != docset]
            advice = f"Try later, or another version: {', '.join(others)}" if others else "Try later"
            message = f"DevDocs lists {docset.slug}, but has no files for it (HTTP {error.status}). {advice}."
            raise SourceError(message, error.kind, error.status) from None
        return outcome._replace(problem=catalog.stale)

    def _put(self, docset: Docset, index: Obtain, pages: Obtain | None, job: Job, project: str) -> InstallOutcome:
        slug = docset.slug
        with locked(self._stores.locks, f"install/{slug}", job):
            view = self._view(fresh=True)
            held = view.everything.get(slug)
            if held and held.docset.mtime >= docset.mtime and self._is_whole(held.installed):
                if not held.installed.projects & {project, EVERY_PROJECT}:
                    self._installed.change(slug, partial(_used_by, project))
                return InstallOutcome(slug, "current" if held in view.own else "installed", held)
            entries = store_entries(self._blob_cache, slug, index)
            try:
                stored = store_pages(self._blob_cache, slug, pages, job) if pages else StoredBlob("", 0)
            except BaseException:
                self._blob_cache.release(entries.blob)
                raise
            new = Installed(docset, *entries, *stored, time.time(), frozenset([project]))

            def replacing(old: Installed | None) -> Installed:
                return new._replace(projects=new.projects | old.projects) if old else new

            self._release(self._installed.change(slug, replacing))
        source = self._view().everything.get(slug)
        if source is None:
            raise NotFound(f"{slug} was removed by another call as soon as it was installed.")
        return InstallOutcome(slug, "updated" if held else "installed", source)

    def _is_whole(self, installed: Installed) -> bool:
        needed = [installed.entries_blob] if self._stores.remote else installed.blobs
        return all(map(self._blob_cache.folder, needed))

    def _release(self, old: Installed | None) -> None:
        for name in old.blobs if old else ():
            self._blob_cache.release(name)


def _used_by(project: str, installed: Installed | None) -> Installed | None:
    return installed._replace(projects=installed.projects | {project}) if installed else None


def _product(name: str) -> str:
    return name.lower().replace("@", "~").partition("~")[0]


def _named(sources: Iterable[DocsetSource], name: str) -> DocsetSource | None:
    by_docset = {source.docset: source for source in sources}
    docset = match(list(by_docset), name)
    return by_docset[docset] if docset else None


def _listed_as(view: _View, name: str) -> DocsetSource | None:
    """What a listed name means. Another project's docset counts only by its whole slug, as it may be an old version."""
    return _named(view.own, name) or view.everything.get(name.lower())


def _attempt(name: str, step: Callable[[], InstallOutcome]) -> InstallOutcome:
    try:
        return step()
    except DocshelfError as error:
        return InstallOutcome(name, "failed", problem=str(error))
