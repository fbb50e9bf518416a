"""What describes a source before it is opened. Each kind has its own subclass, which `kinds` lists."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator

from docshelf_core.options import PackageId, SecretName, Table, Words

if TYPE_CHECKING:
    from docshelf_core.sources.base import Source
    from docshelf_core.sources.context import SourceContext

ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


def _source_id(value: str) -> str:
    if not re.fullmatch(ID_PATTERN, value) or value.lower() == "all":
        raise ValueError('use up to 64 letters, digits, dots, dashes and underscores, and not "all"')
    return value.lower()


def _header_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", value):
        raise ValueError("is not the name of a header")
    return value


SecretHeaders = dict[Annotated[str, AfterValidator(_header_name)], SecretName]


def as_id(name: str) -> str:
    """A host's or a folder's name, as a valid id."""
    return re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip("-._")[:64] or "docs"


def site_id(url: str) -> str:
    """The id of a site that is given none: `https://docs.example.com/llms.txt` is `example`."""
    host = urlsplit(url).hostname or ""
    labels = [label for label in host.split(".")[:-1] if label not in {"www", "docs", "developer", "developers"}]
    return as_id(labels[0] if labels and not labels[0].isdigit() else host)


class Reach(NamedTuple):
    """What a source touches outside docshelf. Trust, `status` and a deployment judge a source by it."""

    paths: tuple[Path, ...] = ()
    addresses: tuple[str, ...] = ()
    secret_headers: Mapping[str, str] = {}  # Each header's variable. They go to the first address's origin.


class SourceSpec(Table):
    """All that is needed to open a source in any process. A build order carries one as JSON."""

    kind: ClassVar[str]  # Its row in `KINDS`.

    @abstractmethod
    def open(self, context: "SourceContext") -> "Source":
        """Make the source. This reads nothing and sends no request."""


class ConfiguredSpec(SourceSpec):
    """A `[[sources]]` table. Pydantic's validation context is the folder where a relative path starts."""

    id: Annotated[str, AfterValidator(_source_id)]
    name: str = ""
    package: PackageId = ""  # Such as "npm:zod": the source holds that package's guides.
    aliases: Words = ()  # The names of its product, by which a query may call it besides its id.
    platform_words: Words = ()  # In a query, these narrow the search to this source.
    everyday_words: Words = ()  # These only favour it, unless "sdk" or "api" follows.
    shared_topics: Words = ()  # These keep this source in a search that is narrowed to another.
    public_only: bool = False  # Never connect to a loopback or private address, whatever a host name resolves to.

    @abstractmethod
    def reach(self) -> Reach:
        """What the source will read, and which secrets it will send."""
