"""A documentation site as a source. What only a build or a read needs is imported when one starts."""

from typing import TYPE_CHECKING

from docshelf_core.bounded_cache import BoundedCache
from docshelf_core.digests import digest
from docshelf_core.fetch.cache import Cached, PageCache
from docshelf_core.job import Job
from docshelf_core.sources.base import Check, LivePage, PackView, Page, Routes, Snapshot, Source
from docshelf_core.sources.site.urls import INDEX_NAME, SiteUrls, is_full_text
from docshelf_core.sources.spec import site_id
from docshelf_core.store.base import Records

if TYPE_CHECKING:
    from docshelf_core.sources.site.inputs import Inputs
    from docshelf_core.sources.site.newer_pages import NewerPages
    from docshelf_core.sources.site.spec import SiteSpec

_PREPARED_CHARACTERS = 4_000_000


class SiteSource(Source):
    """The pages under a web address, found through an llms.txt, a sitemap, a Sphinx inventory or links."""

    expires = True
    spec: "SiteSpec"

    def __init__(self, spec: "SiteSpec", cache: PageCache, records: Records, page_limit: int) -> None:
        self.spec, self.id, self.name = spec, spec.id, spec.name or spec.id
        self._cache, self._records, self._page_limit = cache, records, page_limit
        self._urls = self._routed_urls = urls = SiteUrls(spec, {})
        self.root, self.location = urls.root, spec.url
        self.private = bool(spec.headers_from_env)
        self.product_names = _product_names(spec, urls.root)
        if urls.names_listing and not is_full_text(urls.url):
            self.index_url = urls.url
        elif not (urls.names_listing or urls.names_document):
            self.index_url = urls.root + INDEX_NAME

        self.history_key = urls.url
        settings = [spec.full_text_url, sorted(spec.allow_hosts), spec.fold_case, spec.public_only, page_limit]
        if self.private:
            self.history_key += f" as {digest(sorted(spec.headers_from_env.items()))}"
            settings.append(urls.access.credential_values())
        self._fingerprint = digest(settings)
        self.key = f"site {self.history_key} {self._fingerprint}"
        self._prepared: BoundedCache[Page] = BoundedCache(_PREPARED_CHARACTERS)

    def fingerprint(self) -> str:
        return self._fingerprint

    def locate(self, reference: str, routes: Routes) -> list[str]:
        return self._urls_with(routes).locate(reference)

    def owns_file(self, url: str) -> bool:
        """Whether a fetched file lies under the source's address. Its pack's inputs name those that lie elsewhere."""
        return url == self.spec.full_text_url or f"{self._urls.own(url)}/".startswith(self.root)

    def delete_records(self) -> None:
        self._newer_pages().delete()

    def collect(self, job: Job) -> Snapshot:
        from docshelf_core.sources.site.assembly import SiteBuild

        return SiteBuild(self._urls, self._inputs(job)).complete(self._page_limit, self._newer_pages().read())

    def outline(self, job: Job) -> Snapshot | None:
        from docshelf_core.sources.site.assembly import SiteBuild

        return SiteBuild(self._urls, self._inputs(job)).outline() if self.index_url else None

    def check(self, pack: PackView, job: Job) -> Check:
        from docshelf_core.sources.site.checking import check_inputs

        if "entrance" not in pack.routes:
            return Check(True, 0)
        check = check_inputs(pack.inputs, self._urls_with(pack.routes), self._inputs(job))
        if check.changed or check.stale:
            return check
        return check._replace(changed=self._newer_pages().outdate(pack))

    def index_file(self, job: Job) -> Cached:
        from docshelf_core.sources.site.discovery.choice import find_listing, no_listing
        from docshelf_core.sources.site.live import refuse_full_text

        found = find_listing(self._urls, self._inputs(job), [])
        if found is None:
            raise no_listing(self._urls)
        url, copy = found
        refuse_full_text(self._urls, url, len(copy.text))
        return copy

    def live(self, address: str, pack: PackView | None, job: Job) -> LivePage | None:
        from docshelf_core.sources.site.files import SiteFiles
        from docshelf_core.sources.site.live import LiveRead

        urls = self._urls_with(pack.routes if pack else {})
        read = LiveRead(urls, SiteFiles(urls, self._cache), self._newer_pages(), self._prepared, pack, job)
        return read.page(address)

    def _urls_with(self, routes: Routes) -> SiteUrls:
        """The last result is kept, because every read asks for it."""
        if not routes:
            return self._urls
        routed = self._routed_urls
        if routed.routes is not routes:
            routed = self._routed_urls = SiteUrls(self.spec, routes)
        return routed

    def _inputs(self, job: Job) -> "Inputs":
        from docshelf_core.sources.site.files import SiteFiles
        from docshelf_core.sources.site.inputs import Inputs

        return Inputs(SiteFiles(self._urls, self._cache), job)

    def _newer_pages(self) -> "NewerPages":
        from docshelf_core.sources.site.newer_pages import NewerPages

        return NewerPages(self._records, self.key)


def _product_names(spec: "SiteSpec", root: str) -> tuple[str, ...]:
    """The host names the product only where the source is the whole site's documentation."""
    names = [*spec.aliases, spec.package.rpartition(":")[2]]
    host_name = site_id(root)
    if root.split("/", 3)[3] in {"", "docs/"} and host_name[0].isalpha() and host_name != "localhost":
        names.append(host_name)
    return tuple(dict.fromkeys(name.lower() for name in names if name))
