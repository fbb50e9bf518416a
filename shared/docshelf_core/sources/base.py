"""The seam between the kinds of documentation and everything above them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from docshelf_core.errors import FailureKind
from docshelf_core.formats.markdown.document import Document
from docshelf_core.job import Job
from docshelf_core.sources.spec import ConfiguredSpec, SourceSpec

if TYPE_CHECKING:
    from docshelf_core.fetch.cached import Cached

Part = Literal["index", "full-text", "files"]
Routes = Mapping[str, Any]  # What a build learned about a source's addresses, as JSON. Only that kind reads it.

# A snapshot's inputs hold one of these in place of the digest of a file that could not be loaded.
UNREACHED = ""
ABSENT = "absent"
# History reads this one key of the routes. It lists pages whose own file was newer than their part of a full text.
NEWER_PAGES = "newer"


class PageInfo(NamedTuple):
    """What is known of a page without its text."""

    url: str  # As answers print it. `page_key(url)` is unique in a source.
    path: str  # The file's path, with its suffix.
    title: str
    description: str = ""
    section: str = ""  # Its levels are joined by " › ".
    date: str = ""  # yyyy-mm-dd, if the page gives one.
    upstream: str = ""  # Where the page comes from: a site's Markdown file, or a docset page's original.


class Page(NamedTuple):
    """A page with its text, which is empty for a listed page that could not be loaded."""

    info: PageInfo
    document: Document


class Symbol(NamedTuple):
    """A name that a source documents, such as a function, a docset's entry or an object in a Sphinx inventory."""

    name: str
    page: str  # Its page's `PageInfo.url`.
    anchor: str = ""
    kind: str = ""
    signature: str = ""
    aliases: tuple[str, ...] = ()  # Other public names of the same thing.
    parameters: tuple[str, ...] = ()  # Their names, so that two versions can be compared.


class Missing(NamedTuple):
    """Something that a build failed to load, or skipped.

    An `unreachable` one is an outage: answers mention it, and it is tried again. A `file` one, such as a dead link,
    lasts until the source changes, so only `status`, `sync`, `add` and `list_docs` mention it.
    """

    part: Part
    reason: str
    kind: FailureKind
    addresses: tuple[str, ...] = ()  # The pages concerned. One that ends in a slash stands for all under it.


@dataclass
class Snapshot:
    """A source as it stands, ready to be written as a pack."""

    inputs: Mapping[str, str]  # Each file that it came from, and its digest. Equal inputs give equal pages.
    pages: Iterable[Page]  # It may be lazy. It is read once, and the fields below are read after it.
    checked_at: float  # When the oldest input was last confirmed.
    title: str = ""
    missing: list[Missing] = field(default_factory=list)
    stale: str = ""  # Why an input could not be confirmed.
    symbols: Iterable[Symbol] = ()
    routes: Routes = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # Short sentences for a search of this source to show.


class Check(NamedTuple):
    """The result of asking a source's origin whether a pack still holds."""

    changed: bool
    checked_at: float
    stale: str = ""


class LivePage(NamedTuple):
    """A page that was read from its origin, and not from a pack."""

    page: Page
    checked_at: float
    stale: str = ""
    changed_at: float | None = None  # When its text was last seen to change.
    outdates_pack: bool = False  # The pack holds older text, and the source's next `check` will say so.


class PackView(Protocol):
    """What a source may ask of its own last pack. Pages are numbered."""

    @property
    def inputs(self) -> Mapping[str, str]: ...

    @property
    def routes(self) -> Routes: ...

    @property
    def symbols(self) -> Iterable[Symbol]: ...

    def find(self, address: str) -> int | None: ...

    def info(self, number: int) -> PageInfo: ...

    def has_text(self, number: int) -> bool: ...

    def document(self, number: int) -> Document: ...


class Source(ABC):
    """One body of documentation. A kind sets the first five attributes and writes the three abstract methods.

    Methods that take a job raise SourceError, and OutOfTime at the job's deadline.
    """

    spec: SourceSpec
    id: str  # What callers name it.
    name: str
    key: str  # The kind, and every setting that affects a build. Sources with one key share their packs.
    root: str  # The start of its pages' addresses, ending in a slash.

    location = ""  # The address or folder that `status` shows, if that is not the root.
    history_key = ""  # Where sources that differ only in their settings hand their history on, if not under `key`.
    product_names: tuple[str, ...] = ()  # What a query may call it, besides its id.
    version = ""  # Of the product that it documents, if it is tied to one.
    credit = ""  # The version and attribution, which every answer that quotes it shows.
    private = False  # It is fetched with a credential.
    index_url: str | None = None  # An llms.txt to offer as an MCP resource.
    expires = False  # A pack must be confirmed by `check` once it is no longer fresh.
    is_watched = False  # Its fingerprint follows its content, which may change at any moment.
    has_releases = False  # `at_version` can fetch any released version, and takes "latest" for the newest.
    pinned = False  # The caller named an exact version, whose text never changes.
    outline_first = False  # Callers take its outline at once, and leave the complete build to the background.
    outline_lacks = "only its titles are indexed so far"

    @cached_property
    def configuration(self) -> ConfiguredSpec | None:
        """Its `[[sources]]` table, if it has one."""
        return self.spec if isinstance(self.spec, ConfiguredSpec) else None

    @abstractmethod
    def fingerprint(self) -> str:
        """What can be known without a request. A pack made under another one is out of date. Called at each use."""

    @abstractmethod
    def collect(self, job: Job) -> Snapshot:
        """Every page with its text. What was fetched before an OutOfTime is not lost to the next attempt."""

    @abstractmethod
    def locate(self, reference: str, routes: Routes) -> list[str]:
        """The addresses in this source that a reference without an anchor may mean, best first. Sends no request."""

    def recollect(self, previous: PackView, job: Job) -> Snapshot:
        """As `collect`, for a watched source. It may take an unchanged file's page from its last pack."""
        return self.collect(job)

    def owns_file(self, url: str) -> bool:
        """Whether a fetched file is this source's, so that forgetting the source deletes it."""
        return False

    def delete_records(self) -> None:
        """Delete any records that this kind keeps of the source itself. Forgetting the source calls it."""
        return

    def short_path(self, url: str) -> str:
        """A page's address for a caller who has named this source. `locate` takes it back."""
        return url.removeprefix(self.root) or "/"

    def fingerprint_time(self) -> float:
        """For a watched source: when the last fingerprint was taken."""
        return 0

    def has_changed(self, pack: PackView) -> bool:
        """Whether a pack is out of date in a way that no fingerprint shows. It is called at each use."""
        return False

    def is_large(self) -> bool:
        """Whether a build is known to take more memory than a server should."""
        return False

    def outline(self, job: Job) -> Snapshot | None:
        """The part that is quick to have, such as the titles and symbols, for use until `collect` has finished."""
        return None

    def check(self, pack: PackView, job: Job) -> Check:
        """Whether a pack's inputs still hold. It is called only on a source that expires."""
        raise NotImplementedError

    def index_file(self, job: Job) -> "Cached":
        """The file at `index_url`."""
        raise NotImplementedError

    def live(self, address: str, pack: PackView | None, job: Job) -> LivePage | None:
        """One page from its origin, or None where the pack's copy is the one to read."""
        return None

    def at_version(self, version: str, job: Job) -> "Source | None":
        """The same product at another version. None for a kind that has no versions; NotFound for an unknown one."""
        return None


class Listed(NamedTuple):
    """The sources of one kind that a project uses."""

    sources: Sequence[Source]
    failures: Mapping[str, str] = {}  # Why each of the other names that it lists cannot be used.
    lasting: Collection[str] = ()  # Those of these names that no retry will help.


class Finder(ABC):
    """Gives the sources of a kind that is named at run time. It is made once, from a `SourceContext`."""

    @abstractmethod
    def listed(self, job: Job | None) -> Listed:
        """Those that join unscoped searches and `sync`. Without a job, it installs nothing and sends no request."""

    @abstractmethod
    def find(self, name: str, job: Job) -> Source | None:
        """The source that a caller names, or None if the name is not one of this kind's. Called at each use."""

    def find_elsewhere(self, name: str) -> Source | None:
        """A source of that name that only another project uses. It is asked after every kind's `find`."""
        return None

    def owner_of(self, address: str, job: Job) -> Source | None:
        """The source, listed or not, that a whole page address belongs to."""
        return None

    def update(self, job: Job) -> Listed:
        """As `listed`, after asking the origin for newer releases. `sync` and the warm-up call it."""
        return self.listed(job)


def listing_in(pack: PackView | None, address: str) -> tuple[PageInfo | None, bool]:
    """What a pack lists at an address, and whether it has that page's text."""
    number = pack.find(address) if pack else None
    if pack is None or number is None:
        return None, False
    return pack.info(number), pack.has_text(number)
