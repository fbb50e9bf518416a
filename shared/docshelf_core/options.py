"""The options of `docshelf.toml` that sources read, and the types that its tables share."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _web_address(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in {"http", "https"} or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http:// or https:// address; a folder goes in `path`")
    if "@" in parts.netloc:
        raise ValueError("must not hold credentials; use `headers_from_env`")
    return parts._replace(netloc=parts.netloc.lower(), fragment="").geturl()


WebAddress = Annotated[str, AfterValidator(_web_address)]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Words = Annotated[tuple[str, ...], OneOrMany]


class Table(BaseModel):
    """A table of `docshelf.toml`. It refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)


class Limits(Table):
    """The `[limits]` table."""

    rate_units_per_minute: int = Field(300, ge=1)
    uncached_pages_per_minute: int = Field(120, ge=1)
    concurrent_requests: int = Field(32, ge=1)
    concurrent_requests_per_client: int = Field(4, ge=1)
    slow_requests: int = Field(128, ge=0, le=192)  # These wait on a site, and have handed their slots on.
    queued_requests: int = Field(64, ge=0)
    queued_requests_per_client: int = Field(4, ge=0)
    body_bytes: int = Field(256 * 1024, ge=1024)
    site_pages: int = Field(5000, ge=1)  # Pages that are fetched one by one, where no full text has them.


class Options(Table):
    """The part of the configuration that sources may read."""

    devdocs: bool = True
    docsets: Words = ()
    packages: bool | Words = False  # True stands for the project's direct dependencies.
    limits: Limits = Field(default_factory=lambda: Limits.model_validate({}))
